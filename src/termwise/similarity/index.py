"""`TextIndex`: search over raw text, by BM25 or by cosine."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils._param_validation import StrOptions

from termwise.analysis.word_rule import AUTO_PATTERN
from termwise.docstrings import borrows_from
from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.neighbors import Neighbors
from termwise.engine.runtime.dtypes import Floats, Offsets
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.similarity.nearest import check_k
from termwise.similarity.segmenting import common_segmenter
from termwise.similarity.weighing import fit_scheme
from termwise.state import State, keep_parameters, require
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.inputs.containers import as_column
from termwise.weighting.fitted_scheme import FittedScheme
from termwise.weighting.weights import SchemeConfig


class _Fitted(NamedTuple):
    vectorizer: CountVectorizer
    scheme: FittedScheme
    counts: Matrix
    """They are what is saved, since they compress far better than weights."""
    neighbors: Neighbors

    @classmethod
    def of(cls, vectorizer: CountVectorizer, scheme: FittedScheme, counts: Matrix) -> "_Fitted":
        return cls(vectorizer, scheme, counts, Neighbors(scheme.apply(counts)))

    def weigh_queries(self, queries: Any) -> Matrix:
        """Under BM25 a query is its counts: the documents' weights hold the idf already."""
        counts = self.vectorizer.transform(queries)
        return self.scheme.apply(counts) if self.scheme.mean_length is None else counts


@borrows_from(CountVectorizer)
class TextIndex(BaseEstimator):
    """Find the documents that best answer a query. It keeps their terms, and not their text.

    Parameters
    ----------
    scheme : {"bm25", "tfidf"}, default="bm25"
        "bm25" is Lucene's, with k1 = 1.2 and b = 0.75, and suits short queries. "tfidf" gives the
        cosine of `TfidfVectorizer`'s rows, from 0 to 1, and suits queries that are documents too.
    sublinear_tf : bool, default=False
        Use 1 + ln(count) in place of each count that the scheme weighs.
    {input, encoding, decode_error, strip_accents, lowercase, preprocessor, tokenizer, analyzer}
    {stop_words, token_pattern, ngram_range, max_df, min_df, max_features, vocabulary, binary}
    segmenter : {"auto", "chinese", "bigrams"} or None, default="auto"
        How to cut scripts without spaces, as in `CountVectorizer`. Here "auto" chooses once, from the
        first documents, so that queries are cut as the documents were.
    {user_words, stem_language, missing, n_jobs, verbose}

    Attributes
    ----------
    vectorizer_ : CountVectorizer
        What turns documents and queries into terms.
    n_documents_ : int
        How many documents there are.

    Examples
    --------
    >>> index = TextIndex().fit(["red wine", "red apple", "green apple pie"])
    >>> rows, scores = index.search(["apple pie"], k=3)
    >>> rows, scores.round(2)
    (array([[ 2,  1, -1]]), array([[0.59, 0.23, 0.  ]]))
    """

    _parameter_constraints: dict[str, Any] = {
        **CountVectorizer._parameter_constraints,
        "scheme": [StrOptions({"bm25", "tfidf"})],
        "sublinear_tf": ["boolean"],
    }
    _fitted: _Fitted | None = None

    def __init__(
        self,
        scheme: str = "bm25",
        *,
        sublinear_tf: bool = False,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[Any], str] | None = None,
        tokenizer: Callable[[str], Iterable[Any]] | None = None,
        analyzer: str | Callable[[Any], Iterable[Any]] = "word",
        stop_words: str | Iterable[str] | None = None,
        token_pattern: str | None = AUTO_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Mapping[Any, int] | Iterable[Any] | None = None,
        binary: bool = False,
        segmenter: str | None = "auto",
        user_words: Iterable[str] | None = None,
        stem_language: str | None = None,
        missing: str = "error",
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        keep_parameters(self, locals())

    def fit(self, texts: Any, y: Any = None) -> Self:
        """Index some documents, in the place of any earlier ones.

        Parameters
        ----------
        texts : iterable
            The documents, as a vectorizer takes them. They are numbered from 0.
        y : object, default=None
            Ignored.

        Returns
        -------
        self : object
            This index.
        """
        self._validate_params()
        options = self.get_params(deep=False)
        config = SchemeConfig(options.pop("scheme"), sublinear=options.pop("sublinear_tf"))
        if (self.segmenter, self.input, self.analyzer) == ("auto", "content", "word"):
            texts = list(texts) if isinstance(texts, Iterator) else texts
            options["segmenter"] = common_segmenter(as_column(texts))
        vectorizer = CountVectorizer(**options, dtype=np.int32)
        with thread_limit(self.n_jobs):
            counts = vectorizer.fit_transform(texts)
            scheme = fit_scheme(config, counts, vectorizer.document_counts_)
            self._fitted = _Fitted.of(
                vectorizer.set_params(n_jobs=-1, verbose=False), scheme, counts
            )
        return self

    def search(self, queries: Any, k: int = 10) -> tuple[Offsets, Floats]:
        """Find each query's best documents, among those that share a term with it.

        Parameters
        ----------
        queries : iterable
            Texts, of the kind that `fit` took. Put a single query in a list.
        k : int, default=10
            The most documents to give for a query.

        Returns
        -------
        rows : ndarray of shape (n_queries, k)
            The documents' numbers, best first, and -1 where they run out. Ties go to the lower one.
        scores : ndarray of shape (n_queries, k)
            Their scores, and 0 where they run out.
        """
        check_k(k)
        fitted, width = self._require_fitted(), min(int(k), self.n_documents_)
        with thread_limit(self.n_jobs):
            hits = fitted.neighbors.search(fitted.weigh_queries(queries), width)
        shape = len(hits.rows), k
        rows, scores = np.full(shape, -1, np.int64), np.zeros(shape)
        rows[:, :width], scores[:, :width] = hits
        return rows, scores

    def explain(self, query: Any, row: int) -> list[tuple[str, float]]:
        """Say which terms made a document's score for a query.

        Parameters
        ----------
        query : str
            One query.
        row : int
            A document's number, such as `search` gives.

        Returns
        -------
        terms : list of (str, float)
            Each term that they share and its part of the score, largest first.
        """
        fitted = self._require_fitted()
        if not isinstance(row, Integral) or not 0 <= row < self.n_documents_:
            raise InputError(
                f"There is no row {row}: give one from 0 to {self.n_documents_ - 1:,}. In the "
                "result of search, -1 means no hit."
            )
        parts = fitted.weigh_queries([query]).multiply(fitted.neighbors.matrix[[row]]).tocsr()
        order = np.argsort(-parts.data, kind="stable")
        terms = fitted.vectorizer.current_vocabulary().terms
        return [(terms[parts.indices[at]], float(parts.data[at])) for at in order]

    @property
    def vectorizer_(self) -> CountVectorizer:
        return self._require_fitted().vectorizer

    @property
    def n_documents_(self) -> int:
        return int(self._require_fitted().counts.shape[0])

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def get_state(self) -> State:
        """Return the vectorizer, the scheme and the documents' counts, for the model file."""
        if self._fitted is None:
            return {}
        vectorizer, scheme, counts, _ = self._fitted
        return {
            "vectorizer": vectorizer,
            "scheme": scheme.saved(),
            "counts": sparse.csr_array(counts),
        }

    def set_state(self, state: State) -> None:
        """Check and take back what `get_state` returned."""
        if not state:
            return
        vectorizer, counts = state["vectorizer"], state["counts"]
        is_ours = type(vectorizer) is CountVectorizer and vectorizer.dtype is np.int32
        require(is_ours, "the index's vectorizer")
        vectorizer.execution_plan().config.stop_and_stem(
            ["test"]
        )  # It raises if a parameter is wrong.
        n_terms = vectorizer.current_vocabulary().size
        require(isinstance(counts, sparse.csr_array) and counts.dtype == np.int32, "the counts")
        require(counts.shape[0] > 0 and counts.shape[1:] == (n_terms,), "the shape of the counts")
        require(counts.has_canonical_format and counts.data.min(initial=1) > 0, "the counts")
        fitted = _Fitted.of(vectorizer, FittedScheme.restored(state["scheme"], n_terms), counts)
        require(np.isfinite(fitted.neighbors.matrix.data).all(), "the weights")
        self._fitted = fitted

    def _require_fitted(self) -> _Fitted:
        if self._fitted is None:
            raise NotFittedError("This TextIndex has no documents yet: call fit first.")
        return self._fitted
