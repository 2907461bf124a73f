"""Wrapping arrays as the CSR type that scikit-learn's configuration asks for."""

import sys
from functools import cache
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from termwise.engine.runtime.dtypes import INT32_MAX, Array

Matrix: TypeAlias = Any
"""A SciPy `csr_matrix` or `csr_array`."""

_ENTRIES_PER_SLAB = 2**18


def sparse_interface() -> str | None:
    """Return what `sklearn.set_config(sparse_interface=...)` asks for: "spmatrix" or "sparray".

    Before scikit-learn 1.9 it is None. New results are then matrices, and a given array stays one.
    """
    # If scikit-learn has not been imported, which is slow, nobody has configured it.
    get_config = getattr(sys.modules.get("sklearn"), "get_config", None)
    return "spmatrix" if get_config is None else get_config().get("sparse_interface")


def index_dtype(*sizes: int) -> type[np.signedinteger[Any]]:
    """Return int32 whenever it holds these sizes, since many learners refuse int64."""
    return np.int32 if max(sizes) <= INT32_MAX else np.int64


@cache
def _blank_attributes(kind: type, is_canonical: bool, dtype: Any) -> dict[str, Any]:
    blank = kind((1, 1), dtype=dtype)
    blank.has_canonical_format = is_canonical
    return vars(blank)


def unchecked(kind: Any, parts: dict[str, Any], is_canonical: bool, dtype: Any = None) -> Matrix:
    """Make a SciPy sparse matrix from its arrays and its `_shape`, which must be consistent.

    The constructor is skipped, because its checks cost more than vectorising a document does. If
    `dtype` is given, SciPy still refuses one that it cannot hold.
    """
    matrix = kind.__new__(kind)
    matrix.__dict__ = _blank_attributes(kind, is_canonical, dtype) | parts
    return matrix


def sorted_csr(data: Array, indices: Array, indptr: Array, n_columns: int) -> Matrix:
    """Wrap rows that are sorted and free of duplicates, with both index arrays of one type."""
    kind = sparse.csr_array if sparse_interface() == "sparray" else sparse.csr_matrix
    shape = len(indptr) - 1, n_columns
    parts = {"data": data, "indices": indices, "indptr": indptr, "_shape": shape}
    return unchecked(kind, parts, is_canonical=True)


def configured_csr(matrix: Any) -> Matrix:
    """Return any matrix as the configured CSR type, sharing its arrays where possible."""
    wanted = sparse_interface()
    is_array = wanted == "sparray" if wanted else isinstance(matrix, sparse.sparray)
    kind = sparse.csr_array if is_array else sparse.csr_matrix
    return matrix if isinstance(matrix, kind) else kind(matrix)


def row_slabs(indptr: Array) -> list[slice]:
    """Cut a matrix's rows into runs of about equal work, for threads."""
    if indptr[-1] <= _ENTRIES_PER_SLAB:
        return [slice(0, len(indptr) - 1)]
    cuts = np.searchsorted(indptr, np.arange(_ENTRIES_PER_SLAB, indptr[-1], _ENTRIES_PER_SLAB))
    return [slice(*pair) for pair in pairwise(sorted({0, *cuts.tolist(), len(indptr) - 1}))]
