"""`CountVectorizer`: documents to counts of the terms of a vocabulary."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array, metadata_routing
from sklearn.utils._param_validation import HasMethods, Interval, RealNotInt

from termwise.engine.csr.assemble import Output, stack
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.doc_freq import canonical
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.runtime.dtypes import Array, Counts, Ids
from termwise.engine.runtime.rollback import all_or_nothing
from termwise.engine.runtime.threads import thread_limit
from termwise.engine.termdict.term_counts import TermCounts
from termwise.errors import InputError
from termwise.state import State, keep_parameters
from termwise.vectorizers.base import AUTO_PATTERN, TextVectorizer
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.counting.one_document import count_single
from termwise.vectorizers.counting.passes import count_terms, learn_terms, why_no_terms
from termwise.vectorizers.inputs.containers import refuse_single_text
from termwise.vectorizers.overrides import (
    column_totals,
    is_override,
    limit_features,
    pruned_by_override,
)
from termwise.vectorizers.vocabulary.dead_terms import warn_of_dead_terms
from termwise.vectorizers.vocabulary.fitted import Fitted, restored_tally, saved_tally
from termwise.vectorizers.vocabulary.pruning import EmptyVocabularyError, Pruning
from termwise.vectorizers.vocabulary.terms import Vocabulary, fixed_vocabulary

_DOCUMENT_LIMIT = [
    Interval(RealNotInt, 0, 1, closed="both"),
    Interval(Integral, 1, None, closed="left"),
]
_EMPTY = "empty vocabulary; perhaps the documents only contain stop words"


def _refuse_no_terms(tally: TermCounts, job: Job | None) -> None:
    if not tally.totals[:, 1].max(initial=0):
        raise EmptyVocabularyError(f"{_EMPTY}. {why_no_terms(job, tally.n_documents)}")


class CountVectorizer(TextVectorizer):
    """Count the words, or the n-grams of words or characters, in each document.

    Documents may be any iterable, a one-column frame, or a NumPy, pandas, Polars or Arrow column.

    Parameters
    ----------
    input : "content", "filename", "file" or "tokens"
        What a document is: text or bytes, a path, an open file, or a list of tokens.
    encoding, decode_error : str
        How bytes become text, as in `bytes.decode`.
    strip_accents : "unicode", "ascii", callable or None
    lowercase : bool
    preprocessor, tokenizer : callable or None
        Replace the lowering and stripping, or the cutting into tokens.
    stop_words : language name or code, list or None
    token_pattern : str
        "auto", the default, is the word rule for every script; "auto+symbols" also keeps one-letter
        words, punctuation and emoji. Anything else is a regular expression with at most one group.
        The two names read back as regular expressions that give the same tokens on ASCII.
    ngram_range : (shortest, longest)
    analyzer : "word", "char", "char_wb" or callable
        "char_wb" takes n-grams inside words, which it pads with a space.
    max_df, min_df : int or float
        Keep the terms that are in this many documents, or in this share of them.
    max_features : int or None
        Then keep the most frequent. Of equals, the term that sorts first wins.
    vocabulary : mapping, iterable or None
        Fixed terms, which need no fit and are never pruned.
    binary : bool
        Write 1 for every count.
    dtype : type
    segmenter : "auto", "chinese", "bigrams" or None
        How scripts without spaces are cut.
    user_words : list or None
        More words for this estimator's Chinese dictionary.
    stem_language : str or None
        The name of a Snowball stemmer.
    missing : "error" or "empty"
        What a null document is.
    n_jobs : int or None
        Threads. The output never depends on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    vocabulary_ : dict
        From term to column, in column order. Assigning to it and editing it both take effect.
    fixed_vocabulary_ : bool
    term_counts_, document_counts_ : array of shape (n_features,)
        How often each term occurred, and in how many of the `n_documents_` documents.

    Examples
    --------
    >>> vectorizer = CountVectorizer()
    >>> vectorizer.fit_transform(["Rain, rain, go away", "雨停了"]).toarray()
    array([[1, 1, 2, 0, 0],
           [0, 0, 0, 1, 1]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['away', 'go', 'rain', '了', '雨停']
    """

    __metadata_request__fit = {"raw_documents": metadata_routing.UNUSED}
    __metadata_request__partial_fit = {"raw_documents": metadata_routing.UNUSED}
    __metadata_request__transform = {"raw_documents": metadata_routing.UNUSED}

    _parameter_constraints = {
        **TextVectorizer._parameter_constraints,
        "max_df": _DOCUMENT_LIMIT,
        "min_df": _DOCUMENT_LIMIT,
        "max_features": [Interval(Integral, 1, None, closed="left"), None],
        "vocabulary": [Mapping, HasMethods("__iter__"), None],
    }
    _fitted: Fitted | None = None
    _tally: TermCounts | None = None
    """Every term that `partial_fit` has seen. `_fitted` is chosen from it when next needed.
    A fixed vocabulary has no such tally: its counts are all in `_fitted`."""

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[Any], str] | None = None,
        tokenizer: Callable[[str], Iterable[Any]] | None = None,
        stop_words: str | Iterable[str] | None = None,
        token_pattern: str | None = AUTO_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: str | Callable[[Any], Iterable[Any]] = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Mapping[Any, int] | Iterable[Any] | None = None,
        binary: bool = False,
        dtype: Any = np.int64,
        segmenter: str | None = "auto",
        user_words: Iterable[str] | None = None,
        stem_language: str | None = None,
        missing: str = "error",
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        keep_parameters(self, locals())

    @all_or_nothing
    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learn the vocabulary. Only counts are held, never the documents or their matrix."""
        if self._has_own(self.fit_transform, "fit_transform"):
            self.fit_transform(raw_documents)
        else:
            self._fit(raw_documents, keep_rows=False)
        return self

    @all_or_nothing
    def fit_transform(self, raw_documents: Any, y: Any = None) -> Matrix:
        """Learn the vocabulary and return the documents' matrix, reading them once."""
        job, blocks = self._fit(raw_documents, keep_rows=True)
        return self._stack(job, blocks, self._state().vocabulary, self._counts_output())

    @all_or_nothing
    def partial_fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Add documents to those seen so far. The result equals one `fit` on all of them.

        Unless the vocabulary is fixed, a term's column can move from one call to the next.
        """
        earlier, tally = self._counts_so_far(), self.collect_statistics(raw_documents)
        if self.vocabulary is None:
            with thread_limit(self.n_jobs):
                self._tally = tally if earlier is None else earlier.extended(tally)
            self._fitted = None
        else:
            if earlier is not None:
                tally.absorb(earlier)
            self._set_fixed_counts(tally)
        return self

    def transform(self, raw_documents: Any) -> Matrix:
        """Return a CSR matrix with a sorted row for each document."""
        return self._transform(raw_documents, self._counts_output())

    def inverse_transform(self, X: Any) -> list[Array]:
        """Return, for each row, the terms whose entry is not zero."""
        terms = CountVectorizer.get_feature_names_out(self)  # A subclass may rename its columns.
        rows = canonical(configured_csr(check_array(X, accept_sparse="csr", ensure_min_samples=0)))
        found = [terms[rows.indices[start:end]] for start, end in pairwise(rows.indptr)]
        if not self._vocabulary().is_text:
            return found
        # NumPy's own strings would drop a NUL at the end of a term.
        return [own if "\0" in "".join(own) else own.astype(str) for own in found]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the terms in the order of their columns."""
        vocabulary = self._vocabulary()
        return np.fromiter(vocabulary.terms, object, vocabulary.size)

    @property
    def vocabulary_(self) -> Any:
        return self._state().vocabulary.mapping

    @vocabulary_.setter
    def vocabulary_(self, mapping: Mapping[Any, int]) -> None:
        fitted = self._state() if self.__sklearn_is_fitted__() else Fitted(Vocabulary(0))
        self._fitted = fitted._replace(vocabulary=Vocabulary.of_mapping(mapping), is_complete=False)

    @vocabulary_.deleter
    @all_or_nothing
    def vocabulary_(self) -> None:
        self._fitted = self._tally = None

    @property
    def term_counts_(self) -> Counts:
        return self._state().counted("term_counts_")[:, 0]

    @property
    def document_counts_(self) -> Counts:
        return self._state().counted("document_counts_")[:, 1]

    @property
    def n_documents_(self) -> int:
        self._state().counted("n_documents_")
        return self._state().n_documents

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None or self._tally is not None

    def __copy__(self) -> Self:
        """Give a shallow copy a tally of its own, since `partial_fit` reuses the tally's memory."""
        twin = object.__new__(type(self))
        twin.__dict__ = {**vars(self), "_tally": deepcopy(self._tally)}
        return twin

    def _state(self) -> Fitted:
        if self._fitted is None:
            if self._tally is None:
                raise NotFittedError("Vocabulary not fitted or provided")
            self._adopt(self._tally, None)
        assert self._fitted is not None
        return self._fitted

    def _vocabulary(self) -> Vocabulary:
        """Return the vocabulary as it is now: fixed ones need no fit, and dicts may be edited."""
        if not self.__sklearn_is_fitted__():
            self._use_fixed_vocabulary()
        fitted = self._state()
        vocabulary = fitted.vocabulary.current()
        if vocabulary is not fitted.vocabulary:
            self._fitted = fitted._replace(vocabulary=vocabulary, is_complete=False)
        if not vocabulary.size:
            raise InputError("Vocabulary is empty")
        return vocabulary

    @all_or_nothing
    def _use_fixed_vocabulary(self) -> None:
        self.fixed_vocabulary_ = self.vocabulary is not None
        if self.fixed_vocabulary_:
            self._fitted = Fitted(fixed_vocabulary(self.vocabulary))
            warn_of_dead_terms(self._fitted.vocabulary.terms, self.build_analyzer())

    def _counts_so_far(self) -> TermCounts | None:
        """Prepare for `partial_fit`, and return the counts of earlier fits if there were any."""
        if self._tally is not None and self.vocabulary is None:
            return self._tally
        self._check_parameters()
        if not self.__sklearn_is_fitted__():
            self._use_fixed_vocabulary()
        elif self._state().totals is not None or self.vocabulary is None:
            self._vocabulary()
            return self._state().as_tally(fixed=self.vocabulary is not None)
        return None

    def collect_statistics(self, documents: Any, y: Any = None) -> TermCounts:
        """Tally documents, changing nothing."""
        job = Job(self._plan(), documents)
        if self.vocabulary is None and self._has_own(self._limit_features, "_limit_features"):
            raise TypeError(
                f"{type(self).__name__} overrides _limit_features, which needs the whole matrix, so "
                "it cannot learn in parts: use fit."
            )
        with thread_limit(self.n_jobs):
            if self.vocabulary is not None:
                return self._tally_fixed(job, keep_rows=False)[0]
            return learn_terms(job, keep_rows=False).tally

    @all_or_nothing
    def fit_statistics(self, tally: TermCounts) -> None:
        """Finish as `fit` would, from the merged tallies of all the documents."""
        self._check_parameters()
        self._use_fixed_vocabulary()
        if self.fixed_vocabulary_:
            self._set_fixed_counts(tally)
        else:
            self._adopt(tally, None)
            self._tally = None

    def _set_fixed_counts(self, tally: TermCounts) -> None:
        self._set_fitted(Fitted(self._vocabulary(), tally.totals, tally.n_documents, True))
        self._tally = None

    def _tally_fixed(self, job: Job, keep_rows: bool) -> tuple[TermCounts, list[Block]]:
        vocabulary = self._vocabulary()
        tally, blocks = TermCounts(None, vocabulary.size), []
        for block in count_terms(job, vocabulary):
            tally.add(block, job.compiled)
            blocks += [block] * keep_rows
        return tally, blocks

    def _fit(self, documents: Any, keep_rows: bool) -> tuple[Job, list[Block]]:
        self._check_parameters()
        self._saved_stop_words = self._tally = None
        self._use_fixed_vocabulary()
        job = Job(self._plan(), documents)
        with thread_limit(self.n_jobs):
            if self.fixed_vocabulary_:
                tally, blocks = self._tally_fixed(job, keep_rows)
                self._set_fixed_counts(tally)
            elif self._has_own(self._limit_features, "_limit_features"):
                blocks = [self._fit_with_own_pruning(job)]
            else:
                learned = learn_terms(job, keep_rows)
                chosen = self._adopt(learned.tally, job)
                blocks = learned.in_columns(chosen, job) if keep_rows else []
        return job, blocks

    def _adopt(self, tally: TermCounts, job: Job | None) -> Ids:
        """Choose the vocabulary from a finished job's tally, or a growing one; return its ids."""
        _refuse_no_terms(tally, job)
        chosen = self._pruning().choose(tally)
        with thread_limit(self.n_jobs):
            self._set_fitted(Fitted.chosen_from(tally, chosen, job is not None))
        return chosen

    def _pruning(self) -> Pruning:
        return Pruning(self.min_df, self.max_df, self.max_features, self.binary)

    @staticmethod
    def _has_own(method: Any, name: str) -> bool:
        return is_override(method, _BUILT_IN_METHODS[name])

    def _limit_features(
        self,
        X: Matrix,
        vocabulary: dict[Any, int],
        high: float | None = None,
        low: float | None = None,
        limit: int | None = None,
    ) -> Matrix:
        """scikit-learn's private pruning step. A fit calls it only if a subclass overrides it."""
        return limit_features(X, vocabulary, high, low, limit)

    def _fit_with_own_pruning(self, job: Job) -> Block:
        """Count every term, and let the override choose among the matrix's columns."""
        learned = learn_terms(job, keep_rows=True)
        _refuse_no_terms(learned.tally, job)
        ids = Pruning(1, 1.0, None, self.binary).choose(learned.tally)
        everything = Fitted.chosen_from(learned.tally, ids, True).vocabulary
        counts = self._stack(job, learned.in_columns(ids, job), everything, self._counts_output())
        counts, terms = pruned_by_override(
            self._limit_features, counts, everything.terms, self._pruning()
        )
        vocabulary = Vocabulary(len(terms), terms=terms)
        self._set_fitted(Fitted(vocabulary, column_totals(counts), counts.shape[0]))
        return Block(counts.indptr.astype(np.int64), counts.indices.astype(np.int32), counts.data)

    def _set_fitted(self, fitted: Fitted) -> None:
        self._fitted = fitted

    def _counts_output(self) -> Output:
        return Output(np.dtype(self.dtype), self.binary)

    def _transform(self, documents: Any, output: Output) -> Matrix:
        refuse_single_text(documents)
        vocabulary = self._vocabulary()
        if (block := count_single(self, documents, vocabulary)) is not None:
            return stack([block], vocabulary.size, output, compiled=True)
        job = Job(self._plan(), documents)
        with thread_limit(self.n_jobs):
            return self._stack(job, list(count_terms(job, vocabulary)), vocabulary, output)

    def _stack(
        self, job: Job, blocks: list[Block], vocabulary: Vocabulary, output: Output
    ) -> Matrix:
        with thread_limit(self.n_jobs):
            return stack(blocks, vocabulary.size, output, job.compiled)

    def get_state(self) -> State:
        is_chosen = self._fitted is not None
        if is_chosen:
            self._vocabulary()
        with thread_limit(self.n_jobs):
            tally = None if self._tally is None else saved_tally(self._tally)
        return {
            **super().get_state(),
            "fitted": self._state().saved() if is_chosen else None,
            "tally": tally,
        }

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state["fitted"] is not None:
            self._fitted = Fitted.restored(state["fitted"])
        if state["tally"] is not None:
            self._tally = restored_tally(state["tally"])
        if self.__sklearn_is_fitted__():
            self.fixed_vocabulary_ = self.vocabulary is not None


_BUILT_IN_METHODS = dict(vars(CountVectorizer))
