"""`TfidfVectorizer`: counting and tf-idf in one pass."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import assert_all_finite

from termwise.analysis.word_rule import AUTO_PATTERN
from termwise.docstrings import borrows_from
from termwise.engine.csr.assemble import OutputFormat
from termwise.engine.csr.doc_freq import canonical
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.csr.normalize import Scaling, scaled
from termwise.engine.runtime.backend import warms_up
from termwise.engine.runtime.dtypes import Counts, Floats
from termwise.engine.runtime.rollback import all_or_nothing
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.state import State, keep_parameters, require, saved_array
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.counting.samples import SAMPLE_TEXTS, TEXT_JOBS
from termwise.vectorizers.overrides import column_totals, refuse_private_overrides
from termwise.vectorizers.vocabulary.fitted import FittedVocabulary
from termwise.weighting.tfidf import (
    TFIDF_CONSTRAINTS,
    TfidfTransformer,
    as_weights,
    float_type,
    inverse_document_frequency,
)


@borrows_from(CountVectorizer, TfidfTransformer)
class TfidfVectorizer(CountVectorizer):
    """Turn documents into rows of tf-idf weights.

    It gives what a `CountVectorizer` followed by a `TfidfTransformer` gives, in one pass.

    Parameters
    ----------
    {input, encoding, decode_error, strip_accents, lowercase, preprocessor, tokenizer, analyzer}
    {stop_words, token_pattern, ngram_range, max_df, min_df, max_features, vocabulary, binary}
    dtype : dtype, default=numpy.float64
        The type of the weights. Any type but float32 gives float64.
    {norm, use_idf, smooth_idf, sublinear_tf}
    {segmenter, user_words, stem_language, missing, n_jobs, verbose}

    Attributes
    ----------
    idf_ : ndarray of shape (n_features,)
        Each term's inverse document frequency, if `use_idf`. With a fixed `vocabulary`, assigning
        it makes the vectorizer usable without a fit.
    {vocabulary_, fixed_vocabulary_, term_counts_, document_counts_, n_documents_}

    Examples
    --------
    >>> TfidfVectorizer().fit_transform(["red apple", "red wine"]).toarray().round(2)
    array([[0.81, 0.58, 0.  ],
           [0.  , 0.58, 0.81]])
    """

    _parameter_constraints = {**CountVectorizer._parameter_constraints, **TFIDF_CONSTRAINTS}
    _scaling: Scaling | None = None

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
        analyzer: str | Callable[[Any], Iterable[Any]] = "word",
        stop_words: str | Iterable[str] | None = None,
        token_pattern: str | None = AUTO_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Mapping[Any, int] | Iterable[Any] | None = None,
        binary: bool = False,
        dtype: Any = np.float64,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        segmenter: str | None = "auto",
        user_words: Iterable[str] | None = None,
        stem_language: str | None = None,
        missing: str = "error",
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        keep_parameters(self, locals())

    # As in scikit-learn, `CountVectorizer`'s methods give counts even on this class. Counting and
    # weighing are one pass, unless a subclass has put another class between the two.

    @borrows_from(CountVectorizer.fit)
    @all_or_nothing
    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learn the vocabulary and the idf. Neither the documents nor their matrix are held.

        Parameters
        ----------
        {raw_documents, y}

        Returns
        -------
        {self}
        """
        if self._is_override(super().fit_transform, "fit_transform"):
            TfidfVectorizer.fit_transform(self, raw_documents)
        else:
            self._fit(raw_documents)
        return self

    @borrows_from(fit)
    @all_or_nothing
    def fit_transform(self, raw_documents: Any, y: Any = None) -> Matrix:
        """Learn the vocabulary and the idf, and weigh the documents, in one pass over them.

        Parameters
        ----------
        {raw_documents, y}

        Returns
        -------
        weights : sparse matrix of shape (n_documents, n_features)
            A CSR matrix with a sorted row of tf-idf weights for each document.
        """
        if not self._is_override(super().fit_transform, "fit_transform"):
            return self._fit(raw_documents, self._weights_format)
        counts = super().fit_transform(raw_documents)
        self._fit_idf(column_totals(counts), counts.shape[0])
        return self._weigh(counts)

    @borrows_from(fit_transform)
    def transform(self, raw_documents: Any) -> Matrix:
        """Weigh the vocabulary's terms in each document, by the idf that was fitted.

        Parameters
        ----------
        {raw_documents}

        Returns
        -------
        {weights}
        """
        output = self._weights_format()
        if self._is_override(super().transform, "transform"):
            weights = self._weigh(super().transform(raw_documents))
        else:
            weights = self._transform(raw_documents, output)
        if self.norm and not self.smooth_idf:
            assert_all_finite(weights.data)  # A fixed term that the fit never saw has no idf.
        return weights

    @property
    def idf_(self) -> Floats:
        if (weights := self.fitted_scaling().weights) is None:
            raise AttributeError("There is no idf_, since use_idf=False.")
        return weights

    @idf_.setter
    def idf_(self, value: Any) -> None:
        if not self.use_idf:
            raise InputError("`idf_` cannot be set when `user_idf=False`.")
        has_terms = self.vocabulary is not None or self.__sklearn_is_fitted__()
        size = self.current_vocabulary().size if has_terms else len(value)
        scaling = self._scaling or Scaling(None, bool(self.sublinear_tf), self.norm)
        scaling = replace(scaling, weights=as_weights(value))
        scaling.check(size)
        self._scaling = scaling

    def fitted_scaling(self) -> Scaling:
        """Return how counts become weights. Parameters that changed since the fit do not count.

        Returns
        -------
        scaling : Scaling
            The idf, `sublinear_tf` and `norm`, for termwise's other packages. It may change in any
            release.
        """
        if self._partial_counts is not None:
            self._require_fitted()
        if self._scaling is None:
            raise NotFittedError("The TF-IDF vectorizer is not fitted")
        return self._scaling

    def set_scaling(self, scaling: Scaling) -> None:
        """Take the idf, `sublinear_tf` and `norm` from a vectorizer that was fitted elsewhere.

        Parameters
        ----------
        scaling : Scaling
            What `fitted_scaling` is to return.
        """
        self._scaling = scaling

    def get_state(self) -> State:
        """Return `CountVectorizer`'s state, and the scaling unless `partial_fit` has outdated it."""
        is_outdated = self._fitted is None and self._partial_counts is not None
        scaling, saved = self._scaling, None
        if scaling is not None and not is_outdated:
            saved = {key: getattr(scaling, key) for key in ("weights", "sublinear", "norm")}
        return {**super().get_state(), "scaling": saved}

    def set_state(self, state: State) -> None:
        """Check and take back what `get_state` returned."""
        super().set_state(state)
        if (saved := state["scaling"]) is not None:
            require(saved["norm"] in ("l1", "l2", None), "the norm")
            has_idf = saved["weights"] is not None
            idf = saved_array(saved, "weights", "float32 float64", None) if has_idf else None
            self._scaling = Scaling(idf, bool(saved["sublinear"]), saved["norm"])

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if np.dtype(self.dtype).kind != "f":
            message = f"Only a float 'dtype' should be used. {self.dtype} gives float64."
            warnings.warn(message, stacklevel=3)

    def _set_fitted(self, fitted: FittedVocabulary) -> None:
        self._fit_idf(fitted.totals_for("idf_"), fitted.n_documents)
        self._fitted = fitted

    def _fit_idf(self, totals: Counts, n_documents: int) -> None:
        idf, dtype = None, float_type(np.dtype(self.dtype))
        if self.use_idf:
            idf = inverse_document_frequency(totals[:, 1], n_documents, self.smooth_idf, dtype)
        self._scaling = Scaling(idf, bool(self.sublinear_tf), self.norm)

    def _weights_format(self) -> OutputFormat:
        refuse_private_overrides(self, ["_tfidf"], "assign idf_ instead")
        return OutputFormat(float_type(np.dtype(self.dtype)), self.binary, self.fitted_scaling())

    def _weigh(self, counts: Matrix) -> Matrix:
        with thread_limit(self.n_jobs):
            return scaled(canonical(configured_csr(counts)), self.fitted_scaling())


@warms_up(*TEXT_JOBS)
def warm_up() -> None:
    for dtype in (np.float32, np.float64):
        TfidfVectorizer(dtype=dtype, vocabulary=["one"]).fit_transform(SAMPLE_TEXTS)
