"""scikit-learn's tf-idf, as a transformer over a count matrix."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from termwise.docstrings import borrows_from
from termwise.engine.csr.doc_freq import with_presence, without_repeats
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.csr.normalize import Scaling, scaled
from termwise.engine.runtime.backend import warms_up
from termwise.engine.runtime.dtypes import Array, Counts, Floats
from termwise.engine.runtime.memory import zeros
from termwise.engine.runtime.rollback import all_or_nothing
from termwise.state import State, saved_array, saved_count

TFIDF_CONSTRAINTS: dict[str, Any] = {
    "norm": [StrOptions({"l1", "l2"}), None],
    "use_idf": ["boolean"],
    "smooth_idf": ["boolean"],
    "sublinear_tf": ["boolean"],
}


def inverse_document_frequency(
    documents: Array, n_documents: int, smooth: bool = True, dtype: Any = np.float64
) -> Floats:
    """Return 1 + ln(N / df), computed in `dtype`. Smoothing adds one document that has every term."""
    idf = np.add(documents, int(smooth), out=zeros(len(documents), dtype))
    np.divide(idf.dtype.type(n_documents + int(smooth)), idf, out=idf)
    np.log(idf, out=idf)
    idf += 1
    return idf


def float_type(dtype: Any) -> np.dtype[Any]:
    """Weights are float32 for float32 counts, and float64 for all others."""
    return np.dtype(np.float32 if dtype == np.float32 else np.float64)


def as_weights(values: Any) -> Floats:
    """Return an assigned `idf_` as the contiguous, writable floats that kernels take."""
    values = np.asarray(values)
    return np.require(values, float_type(values.dtype), ["C", "W"])


class CountsTransformer(  # type: ignore[call-arg]
    OneToOneFeatureMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None
):
    """The base of transformers that weigh a count matrix and keep its columns."""

    def _checked(self, X: Any, reset: bool, least_rows: int = 0) -> Matrix:
        """Validate a count matrix as scikit-learn does, and return it as CSR."""
        X = validate_data(self, X, accept_sparse="csr", reset=reset, ensure_min_samples=least_rows)
        # By size, since `longdouble` equals float64 on Windows and on Apple silicon.
        if X.dtype.kind == "f" and X.dtype.itemsize not in (4, 8):
            X = X.astype(np.float64)
        return X if sparse.issparse(X) else configured_csr(X)

    def _saved_columns(self) -> State:
        """Return what `_checked` recorded about the columns."""
        names = getattr(self, "feature_names_in_", None)
        return {
            "n_features_in": getattr(self, "n_features_in_", None),
            "feature_names_in": None if names is None else names.tolist(),
        }

    def _restore_columns(self, state: State) -> None:
        if state["n_features_in"] is not None:
            self.n_features_in_ = saved_count(state, "n_features_in")
        if state["feature_names_in"] is not None:
            self.feature_names_in_ = np.array(list(map(str, state["feature_names_in"])), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class TfidfTransformer(CountsTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Weigh a count matrix by tf-idf.

    Parameters
    ----------
    norm : {"l1", "l2"} or None, default="l2"
        Scale each row so that its absolute values ("l1") or its squares ("l2") sum to 1. None leaves
        rows as they are.
    use_idf : bool, default=True
        Multiply each column by its inverse document frequency, 1 + ln(N / df).
    smooth_idf : bool, default=True
        Add 1 to both N and df, as if one more document held every term. An unseen term then has a
        finite idf.
    sublinear_tf : bool, default=False
        Use 1 + ln(count) in place of each count.

    Attributes
    ----------
    idf_ : ndarray of shape (n_features,)
        Each column's inverse document frequency, if `use_idf`. It can be assigned.
    document_counts_ : ndarray of shape (n_features,)
        How many of the fitted rows hold each column.
    n_documents_ : int
        How many rows were fitted.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns' names, if `X` was a frame whose names are all text.

    Examples
    --------
    >>> TfidfTransformer().fit([[1, 2], [3, 0]]).idf_.round(3)
    array([1.   , 1.405])
    """

    _parameter_constraints = TFIDF_CONSTRAINTS

    def __init__(
        self,
        *,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
    ) -> None:
        self.norm = norm
        self.use_idf = use_idf
        self.smooth_idf = smooth_idf
        self.sublinear_tf = sublinear_tf

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the idf of each column.

        Parameters
        ----------
        X : sparse matrix or array-like of shape (n_samples, n_features)
            Term counts.
        y : object, default=None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        self._learn(X, reset=True)
        return self

    @borrows_from(fit)
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows to those seen so far. The result equals one `fit` on all of them.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        {self}
        """
        self._learn(X, reset=not hasattr(self, "document_counts_"))
        return self

    @borrows_from(fit)
    @all_or_nothing
    def fit_transform(self, X: Any, y: Any = None) -> Matrix:
        """Learn the idf, and weigh the same rows.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        weights : CSR matrix of shape (n_samples, n_features)
            They are float32 if `X` is, and otherwise float64.
        """
        kind = type(self)
        if kind.fit is not TfidfTransformer.fit or kind.transform is not TfidfTransformer.transform:
            return self.fit(X, y).transform(X)  # A subclass's own methods must run.
        return self._weigh(self._learn(X, reset=True), copy=True)

    @borrows_from(fit_transform)
    def transform(self, X: Any, copy: bool = True) -> Matrix:
        """Weigh rows of counts.

        Parameters
        ----------
        {X}
        copy : bool, default=True
            With False, a CSR matrix of floats is changed in place.

        Returns
        -------
        {weights}
        """
        check_is_fitted(self)
        return self._weigh(without_repeats(self._checked(X, reset=False)), copy)

    @all_or_nothing
    def _learn(self, X: Any, reset: bool) -> Matrix:
        self._validate_params()
        counts, documents = with_presence(self._checked(X, reset, least_rows=int(reset)))
        n_documents = counts.shape[0]
        if not reset:
            documents = documents + self.document_counts_
            n_documents += self.n_documents_
        self.fit_statistics((documents, n_documents), counts.dtype)
        return counts

    def collect_statistics(self, X: Any, y: Any = None) -> tuple[Counts, int]:
        """Return each column's document frequency, and the number of rows."""
        return with_presence(self._checked(X, reset=True))[1], X.shape[0]

    @all_or_nothing
    def fit_statistics(self, statistics: tuple[Counts, int], dtype: Any = np.float64) -> None:
        """Compute the idf from merged document frequencies. `dtype` is that of the counts."""
        self.document_counts_, self.n_documents_ = statistics
        self.n_features_in_ = len(self.document_counts_)
        self.__dict__.pop("idf_", None)
        if self.use_idf:
            self.idf_ = inverse_document_frequency(*statistics, self.smooth_idf, float_type(dtype))

    def _weigh(self, counts: Matrix, copy: bool) -> Matrix:
        idf = as_weights(self.idf_) if hasattr(self, "idf_") else None
        weights = scaled(counts, Scaling(idf, self.sublinear_tf, self.norm), copy)
        if self.norm and (self.sublinear_tf or not self.smooth_idf):
            assert_all_finite(weights.data)  # Negative counts have no log; unseen terms no idf.
        return configured_csr(weights)

    def get_state(self) -> State:
        """Return the idf and the document frequencies, for the model file."""
        return {
            **self._saved_columns(),
            "idf": as_weights(self.idf_) if hasattr(self, "idf_") else None,
            "document_counts": getattr(self, "document_counts_", None),
            "n_documents": getattr(self, "n_documents_", None),
        }

    def set_state(self, state: State) -> None:
        """Check and take back what `get_state` returned."""
        self._restore_columns(state)
        size = state["n_features_in"]
        if state["idf"] is not None:
            self.idf_ = saved_array(state, "idf", "float32 float64", size)
        if state["document_counts"] is not None:
            self.document_counts_ = saved_array(state, "document_counts", "int64", size)
            self.n_documents_ = saved_count(state, "n_documents")


@warms_up("scaling", "document frequencies")
def warm_up() -> None:
    for dtype in (np.int64, np.float32, np.float64):
        TfidfTransformer().fit_transform(np.ones((3, 2), dtype))
