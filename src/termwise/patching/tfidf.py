"""`TfidfTransformer.fit` and `transform`, which `TfidfVectorizer` calls too.

The gain comes from threads, and from not validating a plain CSR matrix again and again. Norms are
summed by scikit-learn's own routines: on Arm, their compiler fuses each multiplication and addition.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import _fit_context
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs_fast import (
    inplace_csr_row_normalize_l1,
    inplace_csr_row_normalize_l2,
)

from termwise.engine.csr.assemble import OutputFormat, stack
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.matrix import Matrix, configured_csr, row_slabs
from termwise.engine.csr.sort_rows import sorted_rows
from termwise.engine.runtime.backend import use_kernels, warms_up
from termwise.engine.runtime.dtypes import Array
from termwise.engine.runtime.threads import thread_map
from termwise.patching.replacement import Replacement, Unsupported
from termwise.weighting.tfidf import float_type, inverse_document_frequency

_NORMALIZERS = {"l1": inplace_csr_row_normalize_l1, "l2": inplace_csr_row_normalize_l2}
_ENTRIES_AT_ONCE = 2**18


def _is_finite(values: Array) -> bool:
    return values.dtype.kind != "f" or bool(np.isfinite(values).all())


def _check_plain(counts: Any) -> None:
    """Hand back any matrix that scikit-learn's validation might convert, or refuse."""
    if type(counts) not in (sparse.csr_matrix, sparse.csr_array) or len(counts.shape) != 2:
        raise Unsupported("the counts are not a CSR matrix")
    if counts.dtype.char not in "?bBhHiIlLqQfd" or not counts.data.flags.writeable:
        raise Unsupported(f"the counts are read-only, or of the type {counts.dtype}")
    if 0 in counts.shape or not _is_finite(counts.data):
        raise Unsupported("the counts are empty, or not all finite")


def _parts(size: int, least: int = _ENTRIES_AT_ONCE) -> list[slice]:
    return [slice(start, start + least) for start in range(0, size, least)]


def normalize_in_place(rows: Matrix, norm: Any) -> Matrix:
    """Do what `sklearn.preprocessing.normalize` does to a CSR matrix, without its slow checks."""
    if norm not in ("l1", "l2") or rows.dtype.char not in "fd" or not _is_finite(rows.data):
        return normalize(rows, norm=norm, copy=False)
    _NORMALIZERS[norm](rows)
    return rows


def fit(original: Any, self: Any, X: Any, y: Any = None) -> Any:
    _check_plain(X)
    if hasattr(self, "feature_names_in_"):
        raise Unsupported("it was fitted on named columns")
    return _learn(self, X)


@_fit_context(prefer_skip_nested_validation=True)
def _learn(transformer: Any, counts: Matrix) -> Any:
    n_documents, n_columns = counts.shape
    transformer.n_features_in_ = n_columns
    if transformer.use_idf:
        # Stored zeros and repeated entries count, as they do in scikit-learn.
        parts = _parts(len(counts.indices), max(_ENTRIES_AT_ONCE, 2 * n_columns))
        documents = np.zeros(n_columns, np.int64)
        for found in thread_map(
            lambda part: np.bincount(counts.indices[part], None, n_columns), parts
        ):
            documents += found
        smooth, dtype = transformer.smooth_idf, float_type(counts.dtype)
        transformer.idf_ = inverse_document_frequency(documents, n_documents, smooth, dtype)
    return transformer


def _as_floats(counts: Matrix) -> Matrix:
    """Do `counts.astype(float64)`, which also sorts the rows and so decides how their norms round."""
    if (
        counts.nnz < _ENTRIES_AT_ONCE
        or counts.indices.dtype != np.int32
        or counts.has_canonical_format
    ):
        return counts.astype(np.float64)
    n_columns, indptr = counts.shape[1], counts.indptr
    is_sound = 0 <= counts.indices.min() <= counts.indices.max() < n_columns and not indptr[0]
    is_sound = is_sound and indptr[-1] == len(counts.data) and (indptr[1:] >= indptr[:-1]).all()
    if not (is_sound and use_kernels("scaling", counts.nnz)):
        return counts.astype(np.float64)

    def sort(rows: slice) -> Block:
        offsets = indptr[rows.start : rows.stop + 1].astype(np.int64)
        part = slice(offsets[0], offsets[-1])
        ids, values = counts.indices[part].copy(), counts.data[part].astype(np.float64)
        return sorted_rows(Block(offsets - part.start, ids, values), n_columns, compiled=True)

    blocks = list(thread_map(sort, row_slabs(indptr)))
    return type(counts)(stack(blocks, n_columns, OutputFormat(np.dtype(np.float64)), compiled=True))


def transform(original: Any, self: Any, X: Any, copy: bool = True) -> Matrix:
    _check_plain(X)
    if X.shape[1] != getattr(self, "n_features_in_", None) or hasattr(self, "feature_names_in_"):
        raise Unsupported("it was not fitted on such a matrix")
    idf = getattr(self, "idf_", None)
    if hasattr(self, "idf_") and (type(idf) is not np.ndarray or idf.shape != X.shape[1:]):
        raise Unsupported("idf_ is not an array with a weight for each column")

    weights = (X.copy() if copy else X) if X.dtype.char in "fd" else _as_floats(X)
    if self.sublinear_tf:
        np.log(weights.data, out=weights.data)
        weights.data += 1
    if idf is not None:

        def weigh(part: slice) -> None:
            weights.data[part] *= idf.take(weights.indices[part])

        list(thread_map(weigh, _parts(len(weights.data))))
    if self.norm is not None:
        weights = normalize_in_place(weights, self.norm)
    return configured_csr(weights)


@warms_up("scaling")
def warm_up() -> None:
    row = Block(np.array([0, 1], np.int64), np.zeros(1, np.int32), np.ones(1))
    sorted_rows(row, 1, use_kernels("scaling"))


REPLACEMENTS = (
    Replacement(TfidfTransformer, "fit", fit),
    Replacement(TfidfTransformer, "transform", transform),
)
