"""`CountVectorizer`: documents to counts of the terms of a vocabulary."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from itertools import pairwise
from numbers import Integral
from operator import add
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array, metadata_routing
from sklearn.utils._param_validation import HasMethods, Interval, RealNotInt

from termwise.analysis.word_rule import AUTO_PATTERN
from termwise.docstrings import borrows_from
from termwise.engine.csr.assemble import OutputFormat, stack
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.doc_freq import canonical
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.runtime.backend import warms_up
from termwise.engine.runtime.dtypes import Array, Counts, Ids
from termwise.engine.runtime.rollback import all_or_nothing
from termwise.engine.runtime.threads import thread_limit
from termwise.engine.termdict.term_counts import TermCounts
from termwise.errors import InputError
from termwise.state import State, keep_parameters
from termwise.vectorizers import overrides
from termwise.vectorizers.base import TextVectorizer
from termwise.vectorizers.counting import passes
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.counting.samples import SAMPLE_BATCH, SAMPLE_TEXTS
from termwise.vectorizers.inputs.containers import refuse_single_text
from termwise.vectorizers.vocabulary.dead_terms import warn_of_dead_terms
from termwise.vectorizers.vocabulary.fitted import FittedVocabulary
from termwise.vectorizers.vocabulary.pruning import EmptyVocabularyError, Pruning
from termwise.vectorizers.vocabulary.terms import Vocabulary, fixed_vocabulary

_POSITIVE = Interval(Integral, 1, None, closed="left")
_DOCUMENT_LIMIT = [Interval(RealNotInt, 0, 1, closed="both"), _POSITIVE]


class CountVectorizer(TextVectorizer):
    """Count the words, or the n-grams of words or characters, in each document.

    It takes the place of scikit-learn's class of the same name. The default words differ from
    scikit-learn's only outside ASCII, where they follow Unicode's rules.

    Parameters
    ----------
    input : {"content", "filename", "file", "tokens"}, default="content"
        What a document is: text or bytes, the path of a file, an object with a `read` method, or a
        list of str. Tokens are still lowered, stopped, stemmed and joined into n-grams.
    encoding : str, default="utf-8"
        The encoding of documents that come as bytes or as files.
    decode_error : {"strict", "ignore", "replace"}, default="strict"
        Whether bytes that do not fit `encoding` raise, are dropped, or become U+FFFD.
    strip_accents : {"unicode", "ascii"} or callable, default=None
        Removes accents after lowering. "unicode" drops all combining marks, and "ascii" also drops
        every character that has no ASCII form. A callable takes and returns a text.
    lowercase : bool, default=True
        Whether text is lowered before it is cut.
    preprocessor : callable, default=None
        A function from a decoded document to a text, in place of `lowercase` and `strip_accents`.
    tokenizer : callable, default=None
        A function from a text to its tokens, in place of `token_pattern`. Only for words.
    stop_words : str or list of str, default=None
        Words that are dropped before n-grams are formed: a list, or a language's name or code, such
        as "english" or "zh", for a built-in list.
    token_pattern : str or None, default="auto"
        What a word is. "auto" finds words of two or more letters in any script; "auto+symbols" also
        keeps one-letter words, punctuation and emoji. Anything else is a regular expression, whose
        group is the token if it has one. The two names read back as regular expressions that give
        the same tokens on ASCII.
    ngram_range : tuple of (int, int), default=(1, 1)
        The shortest and the longest n-gram, up to 128. (1, 2) gives words and pairs of words.
    analyzer : {"word", "char", "char_wb"} or callable, default="word"
        Whether n-grams are made of words or of characters. "char_wb" takes characters only inside
        words, which it pads with a space. A callable gives the terms of a decoded document, in
        place of all other analysis.
    max_df : int or float, default=1.0
        Drops the terms that are in more than this many documents, or this share of them if it is a
        float.
    min_df : int or float, default=1
        Drops the terms that are in fewer than this many documents, or this share of them if it is a
        float.
    max_features : int, default=None
        Keeps only this many of the remaining terms, the most frequent ones. Of equally frequent
        terms, the one that sorts first wins.
    vocabulary : mapping or iterable, default=None
        Fixed terms, as a mapping to their columns or in the order of their columns. They need no
        fit and are never pruned.
    binary : bool, default=False
        Whether every count above zero becomes 1.
    dtype : dtype, default=numpy.int64
        The type of the matrix's values. A count that does not fit it is an error.
    segmenter : {"auto", "chinese", "bigrams"} or None, default="auto"
        How the two "auto" patterns cut Han characters: by a Chinese dictionary, into overlapping
        pairs, or as each document suggests. Other scripts without spaces become pairs. None leaves
        the runs of all of them whole.
    user_words : list of str, default=None
        More words for this estimator's Chinese dictionary.
    stem_language : str, default=None
        The name of a Snowball stemmer, such as "english". Stop words are dropped before stemming.
    missing : {"error", "empty"}, default="error"
        Whether None, NaN and nulls raise, or count as empty documents.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores, or one inside a joblib or Dask worker, and None is
        one. The output never depends on it.
    verbose : bool, default=False
        Whether a progress bar is shown on standard error.

    Attributes
    ----------
    vocabulary_ : dict
        From each term to its column, in column order. Editing it and assigning to it take effect.
    fixed_vocabulary_ : bool
        Whether the terms were given as `vocabulary`.
    term_counts_ : ndarray of shape (n_features,)
        How often each term occurred in the fitted documents.
    document_counts_ : ndarray of shape (n_features,)
        How many of the fitted documents hold each term.
    n_documents_ : int
        How many documents were fitted.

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
        "max_features": [_POSITIVE, None],
        "vocabulary": [Mapping, HasMethods("__iter__"), None],
    }
    _fitted: FittedVocabulary | None = None
    _partial_counts: TermCounts | None = None
    """Every term that `partial_fit` has seen. `_fitted` is chosen from them when next needed.
    With a fixed vocabulary this stays None, and the counts are in `_fitted`."""
    _limit_features = overrides.limit_features  # A fit calls it only if a subclass overrides it.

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
        """Learn the vocabulary. Only counts are held, never the documents or their matrix.

        Parameters
        ----------
        raw_documents : iterable
            The documents, of the kind that `input` names: any iterable, a one-column frame, or a
            NumPy, pandas, Polars or Arrow column. They are read once.
        y : object, default=None
            Ignored. A Pipeline passes it.

        Returns
        -------
        self : object
            This vectorizer.
        """
        if self._is_override(self.fit_transform, "fit_transform"):
            self.fit_transform(raw_documents)
        else:
            self._fit(raw_documents)
        return self

    @borrows_from(fit)
    @all_or_nothing
    def fit_transform(self, raw_documents: Any, y: Any = None) -> Matrix:
        """Learn the vocabulary and count its terms, in one pass over the documents.

        Parameters
        ----------
        {raw_documents, y}

        Returns
        -------
        counts : sparse matrix of shape (n_documents, n_features)
            A CSR matrix with a sorted row for each document. It is a sparse array if
            `sklearn.set_config(sparse_interface="sparray")` asks for one.
        """
        return self._fit(raw_documents, self._counts_format)

    @borrows_from(fit)
    @all_or_nothing
    def partial_fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Add documents to those seen so far. The result equals one `fit` on all of them.

        Unless the vocabulary is fixed, a term's column can move from one call to the next.

        Parameters
        ----------
        {raw_documents, y}

        Returns
        -------
        {self}
        """
        earlier, new = self._statistics_so_far(), self.collect_statistics(raw_documents)
        if self.vocabulary is None:
            with thread_limit(self.n_jobs):
                self._partial_counts = new if earlier is None else earlier.extended(new)
            self._fitted = None
        elif earlier is None:
            self._set_fixed_totals(*new)
        else:
            self._set_fixed_totals(*map(add, earlier, new))
        return self

    @borrows_from(fit_transform)
    def transform(self, raw_documents: Any) -> Matrix:
        """Count the vocabulary's terms in each document. Other terms are left out.

        Parameters
        ----------
        {raw_documents}

        Returns
        -------
        {counts}
        """
        return self._transform(raw_documents, self._counts_format())

    def inverse_transform(self, X: Any) -> list[Array]:
        """Name the terms that each row of a matrix holds.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_features)
            Rows such as `transform` gives.

        Returns
        -------
        terms : list of ndarray
            For each row, the terms whose entry is not zero, in the order of their columns.
        """
        terms = CountVectorizer.get_feature_names_out(self)  # A subclass may rename its columns.
        rows = canonical(configured_csr(check_array(X, accept_sparse="csr", ensure_min_samples=0)))
        found = [terms[rows.indices[start:end]] for start, end in pairwise(rows.indptr)]
        if not self.current_vocabulary().is_text:
            return found
        # NumPy's own strings would drop a NUL at the end of a term.
        return [row if "\0" in "".join(row) else row.astype(str) for row in found]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns.

        Parameters
        ----------
        input_features : object, default=None
            Ignored. A Pipeline passes it.

        Returns
        -------
        names : ndarray of shape (n_features,)
            The terms as objects, in the order of their columns.
        """
        vocabulary = self.current_vocabulary()
        return np.fromiter(vocabulary.terms, object, vocabulary.size)

    @property
    def vocabulary_(self) -> Any:
        return self._require_fitted().vocabulary.mapping

    @vocabulary_.setter
    def vocabulary_(self, mapping: Mapping[Any, int]) -> None:
        vocabulary, is_fitted = Vocabulary.of_mapping(mapping), self.__sklearn_is_fitted__()
        fitted = self._require_fitted() if is_fitted else FittedVocabulary(vocabulary)
        self._fitted = fitted._replace(vocabulary=vocabulary, is_complete=False)

    @vocabulary_.deleter
    @all_or_nothing
    def vocabulary_(self) -> None:
        self._fitted = self._partial_counts = None

    @property
    def term_counts_(self) -> Counts:
        return self._require_fitted().totals_for("term_counts_")[:, 0]

    @property
    def document_counts_(self) -> Counts:
        return self._require_fitted().totals_for("document_counts_")[:, 1]

    @property
    def n_documents_(self) -> int:
        self._require_fitted().totals_for("n_documents_")
        return self._require_fitted().n_documents

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None or self._partial_counts is not None

    def __copy__(self) -> Self:
        """Give a shallow copy counts of its own, since `partial_fit` reuses their memory."""
        twin = object.__new__(type(self))
        twin.__dict__ = {**vars(self), "_partial_counts": deepcopy(self._partial_counts)}
        return twin

    def current_vocabulary(self) -> Vocabulary:
        """Return the vocabulary as it is now: a fixed one needs no fit, and its dict may be edited.

        Returns
        -------
        vocabulary : Vocabulary
            The terms in the form that termwise's other packages use. It may change in any release.
        """
        if not self.__sklearn_is_fitted__():
            self._use_fixed_vocabulary()
        fitted = self._require_fitted()
        vocabulary = fitted.vocabulary.current()
        if vocabulary is not fitted.vocabulary:
            self._fitted = fitted._replace(vocabulary=vocabulary, is_complete=False)
        if not vocabulary.size:
            raise InputError("Vocabulary is empty")
        return vocabulary

    def collect_statistics(self, documents: Any, y: Any = None) -> Any:
        """Return the documents' `TermCounts` or, for a fixed vocabulary, their `count_totals`."""
        if self.vocabulary is None and self._is_override(self._limit_features, "_limit_features"):
            raise TypeError(
                f"{type(self).__name__} overrides _limit_features, which needs the whole matrix, so "
                "it cannot learn in parts: use fit."
            )
        with thread_limit(self.n_jobs):
            job = Job(self.execution_plan(), documents)
            if self.vocabulary is None:
                return passes.learn_terms(job, keep_rows=False).counts
            return passes.count_totals(job, self.current_vocabulary(), None)

    @all_or_nothing
    def fit_statistics(self, statistics: Any) -> None:
        """Finish as `fit` would, from the sum of the statistics of all the documents."""
        self._check_parameters()
        self._use_fixed_vocabulary()
        if self.fixed_vocabulary_:
            self._set_fixed_totals(*statistics)
        else:
            self._choose_terms(statistics, self._pruning())
            self._partial_counts = None

    def get_state(self) -> State:
        """Return the vocabulary with its counts, and all that `partial_fit` has counted."""
        state = {**super().get_state(), "fitted": None, "tally": None}
        if self._fitted is not None:
            self.current_vocabulary()  # Takes in any edits of `vocabulary_`.
            state["fitted"] = self._fitted.saved()
        if (counts := self._partial_counts) is not None:
            with thread_limit(
                self.n_jobs
            ):  # Sorted, so that no byte depends on threads or batches.
                everything = FittedVocabulary.chosen_from(counts, counts.seen_ids(), False)
            state["tally"] = everything.saved()
        return state

    def set_state(self, state: State) -> None:
        """Check and take back what `get_state` returned."""
        super().set_state(state)
        if state["fitted"] is not None:
            self._fitted = FittedVocabulary.restored(state["fitted"])
        if state["tally"] is not None:
            self._partial_counts = FittedVocabulary.restored(state["tally"]).as_term_counts()
        if self.__sklearn_is_fitted__():
            self.fixed_vocabulary_ = self.vocabulary is not None

    def _transform(self, documents: Any, output: OutputFormat) -> Matrix:
        refuse_single_text(documents)
        return passes.count_matrix(self, documents, self.current_vocabulary(), output)

    def _fit(self, documents: Any, get_format: Callable[[], OutputFormat] | None = None) -> Matrix:
        """Fit. With `get_format`, which is called after that, also return the documents' matrix."""
        self._check_parameters()
        self._saved_stop_words = self._partial_counts = None
        self._use_fixed_vocabulary()
        job, keep_rows = Job(self.execution_plan(), documents), get_format is not None
        rows: list[Block] = []
        with thread_limit(self.n_jobs):
            if self.fixed_vocabulary_:
                vocabulary, kept = self.current_vocabulary(), rows if keep_rows else None
                self._set_fixed_totals(*passes.count_totals(job, vocabulary, kept))
            elif self._is_override(self._limit_features, "_limit_features"):
                rows = [self._fit_with_overridden_pruning(job)]
            else:
                learned = passes.learn_terms(job, keep_rows)
                chosen = self._choose_terms(learned.counts, self._pruning(), job)
                rows = learned.rows(chosen, job.compiled) if keep_rows else []
            if get_format is None:
                return None
            return stack(rows, self._require_fitted().vocabulary.size, get_format(), job.compiled)

    def _fit_with_overridden_pruning(self, job: Job) -> Block:
        """Count every term, and let `_limit_features` choose among the matrix's columns."""
        learned = passes.learn_terms(job, keep_rows=True)
        ids = self._choose_terms(learned.counts, Pruning(), job)
        rows = learned.rows(ids, job.compiled)
        counts = stack(rows, len(ids), self._counts_format(), job.compiled)
        counts, terms = overrides.pruned_by_override(
            self._limit_features, counts, learned.counts.index.terms(ids), self._pruning()
        )
        totals = overrides.column_totals(counts)
        self._set_fitted(FittedVocabulary(Vocabulary(terms), totals, counts.shape[0]))
        return Block(counts.indptr.astype(np.int64), counts.indices.astype(np.int32), counts.data)

    def _choose_terms(self, counts: TermCounts, pruning: Pruning, job: Job | None = None) -> Ids:
        """Set the vocabulary, and return its ids. Without their `job`, the counts may still grow."""
        if not counts.totals[:, 1].max(initial=0):
            raise EmptyVocabularyError(
                "empty vocabulary; perhaps the documents only contain stop words. "
                + passes.why_no_terms(job, counts.n_documents)
            )
        chosen = pruning.choose(counts)
        with thread_limit(self.n_jobs):
            self._set_fitted(FittedVocabulary.chosen_from(counts, chosen, job is not None))
        return chosen

    def _require_fitted(self) -> FittedVocabulary:
        """Return `_fitted`, choosing the terms first if `partial_fit` has put that off."""
        if self._fitted is None and self._partial_counts is not None:
            self._choose_terms(self._partial_counts, self._pruning())
        if self._fitted is None:
            raise NotFittedError("Vocabulary not fitted or provided")
        return self._fitted

    def _set_fitted(self, fitted: FittedVocabulary) -> None:
        self._fitted = fitted

    @all_or_nothing
    def _use_fixed_vocabulary(self) -> None:
        self.fixed_vocabulary_ = self.vocabulary is not None
        if self.fixed_vocabulary_:
            self._fitted = FittedVocabulary(fixed_vocabulary(self.vocabulary))
            warn_of_dead_terms(self._fitted.vocabulary.terms, self.build_analyzer())

    def _set_fixed_totals(self, totals: Counts, n_documents: int) -> None:
        self._set_fitted(FittedVocabulary(self.current_vocabulary(), totals, n_documents, True))
        self._partial_counts = None

    def _statistics_so_far(self) -> Any:
        """Prepare for `partial_fit`. Return earlier fits' statistics, or None if there are none."""
        if self._partial_counts is not None and self.vocabulary is None:
            return self._partial_counts
        self._check_parameters()
        if not self.__sklearn_is_fitted__():
            self._use_fixed_vocabulary()
            return None
        self.current_vocabulary()  # Takes in any edits of `vocabulary_`.
        fitted = self._require_fitted()
        if self.vocabulary is None:
            return fitted.as_term_counts()
        return None if fitted.totals is None else (fitted.complete_totals(), fitted.n_documents)

    def _pruning(self) -> Pruning:
        return Pruning(self.min_df, self.max_df, self.max_features, self.binary)

    def _counts_format(self) -> OutputFormat:
        return OutputFormat(np.dtype(self.dtype), self.binary)

    @staticmethod
    def _is_override(method: Any, name: str) -> bool:
        """Say whether a bound method was put in the place of this class's own method of that name."""
        return getattr(method, "__func__", method) is not _BUILT_IN_METHODS[name]


_BUILT_IN_METHODS = dict(vars(CountVectorizer))


@warms_up("word", "tokens", "terms")
def warm_up_words() -> None:
    vectorizer = CountVectorizer(ngram_range=(1, 2))
    vectorizer.fit_transform(SAMPLE_TEXTS)
    CountVectorizer().fit(SAMPLE_BATCH)
    CountVectorizer(analyzer=str.split).fit(SAMPLE_TEXTS)
    vectorizer = CountVectorizer(ngram_range=(1, 2), stop_words=["au"])
    vectorizer.partial_fit(SAMPLE_TEXTS).partial_fit(SAMPLE_TEXTS).transform(SAMPLE_TEXTS)


@warms_up("word")
def warm_up_one_document() -> None:
    CountVectorizer(vocabulary=["one"]).transform(["One document, 猫"])


@warms_up("char", "char_wb")
def warm_up_characters() -> None:
    for analyzer in ("char", "char_wb"):
        vectorizer = CountVectorizer(analyzer=analyzer, ngram_range=(1, 2))
        vectorizer.partial_fit(SAMPLE_TEXTS).partial_fit(SAMPLE_TEXTS).transform(SAMPLE_TEXTS * 51)
