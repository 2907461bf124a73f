"""`TfidfVectorizer`: counting and tf-idf in one pass."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import assert_all_finite

from termwise.engine.csr.assemble import Output
from termwise.engine.csr.doc_freq import canonical
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.csr.normalize import Scaling, scaled
from termwise.engine.runtime.dtypes import Counts, Floats
from termwise.engine.runtime.rollback import all_or_nothing
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.state import State, keep_parameters, require, saved_array
from termwise.vectorizers.base import AUTO_PATTERN
from termwise.vectorizers.count import CountVectorizer
from termwise.vectorizers.overrides import column_totals, refuse_private_overrides
from termwise.vectorizers.vocabulary.fitted import Fitted
from termwise.weighting.tfidf import (
    TFIDF_CONSTRAINTS,
    as_weights,
    float_type,
    inverse_document_frequency,
)


def _saved_scaling(scaling: Scaling) -> State:
    return {"weights": scaling.weights, "sublinear": scaling.sublinear, "norm": scaling.norm}


class TfidfVectorizer(CountVectorizer):
    """Turn documents into rows of tf-idf weights.

    It takes the parameters of `CountVectorizer` and of `TfidfTransformer`, and has the attributes
    of both. With a fixed `vocabulary`, assigning `idf_` makes it usable without a fit.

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

    @all_or_nothing
    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learn the vocabulary and the idf. Neither the documents nor their matrix are held."""
        if self._has_own(super().fit_transform, "fit_transform"):
            TfidfVectorizer.fit_transform(self, raw_documents)
        else:
            self._fit(raw_documents, keep_rows=False)
        return self

    @all_or_nothing
    def fit_transform(self, raw_documents: Any, y: Any = None) -> Matrix:
        """Learn the vocabulary and the idf, and return the documents' weights, reading them once."""
        if self._has_own(super().fit_transform, "fit_transform"):
            counts = super().fit_transform(raw_documents)
            self._scaling = self._scaling_for(column_totals(counts), counts.shape[0])
            return self._weigh(counts)
        job, blocks = self._fit(raw_documents, keep_rows=True)
        return self._stack(job, blocks, self._state().vocabulary, self._weights_output())

    def transform(self, raw_documents: Any) -> Matrix:
        """Return a CSR matrix with a sorted row of weights for each document."""
        output = self._weights_output()
        if self._has_own(super().transform, "transform"):
            weights = self._weigh(super().transform(raw_documents))
        else:
            weights = self._transform(raw_documents, output)
        if self.norm and not self.smooth_idf:
            assert_all_finite(weights.data)  # A fixed term that the fit never saw has no idf.
        return weights

    @property
    def idf_(self) -> Floats:
        weights = self._fitted_scaling().weights
        if weights is None:
            raise AttributeError("There is no idf_, since use_idf=False.")
        return weights

    @idf_.setter
    def idf_(self, value: Any) -> None:
        if not self.use_idf:
            raise InputError("`idf_` cannot be set when `user_idf=False`.")
        has_terms = self.vocabulary is not None or self.__sklearn_is_fitted__()
        size = self._vocabulary().size if has_terms else len(value)
        scaling = replace(self._scaling or self._new_scaling(None), weights=as_weights(value))
        scaling.check(size)
        self._scaling = scaling

    def _fitted_scaling(self) -> Scaling:
        if self._tally is not None:
            self._state()
        if self._scaling is None:
            raise NotFittedError("The TF-IDF vectorizer is not fitted")
        return self._scaling

    def _new_scaling(self, idf: Floats | None) -> Scaling:
        return Scaling(idf, bool(self.sublinear_tf), self.norm)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if np.dtype(self.dtype).kind != "f":
            warnings.warn(
                f"Only a float 'dtype' should be used. {self.dtype} gives float64.", stacklevel=3
            )

    def _scaling_for(self, totals: Counts, n_documents: int) -> Scaling:
        if not self.use_idf:
            return self._new_scaling(None)
        dtype = float_type(np.dtype(self.dtype))
        return self._new_scaling(
            inverse_document_frequency(totals[:, 1], n_documents, self.smooth_idf, dtype)
        )

    def _set_fitted(self, fitted: Fitted) -> None:
        self._scaling = self._scaling_for(fitted.counted("idf_"), fitted.n_documents)
        self._fitted = fitted

    def _weights_output(self) -> Output:
        refuse_private_overrides(self, ["_tfidf"], "assign idf_ instead")
        return Output(float_type(np.dtype(self.dtype)), self.binary, self._fitted_scaling())

    def _weigh(self, counts: Matrix) -> Matrix:
        counts = canonical(configured_csr(counts))
        with thread_limit(self.n_jobs):
            return scaled(counts, self._fitted_scaling())

    def get_state(self) -> State:
        is_stale = self._fitted is None and self._tally is not None
        scaling = None if self._scaling is None or is_stale else _saved_scaling(self._scaling)
        return {**super().get_state(), "scaling": scaling}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if (saved := state["scaling"]) is not None:
            require(saved["norm"] in ("l1", "l2", None), "the norm")
            has_idf = saved["weights"] is not None
            idf = saved_array(saved, "weights", "float32 float64", None) if has_idf else None
            self._scaling = Scaling(idf, bool(saved["sublinear"]), saved["norm"])
