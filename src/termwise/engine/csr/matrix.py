"""Wrapping arrays as the CSR type that scikit-learn's configuration asks for."""

from functools import cache
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn import get_config

from termwise.engine.runtime.dtypes import INT32_MAX, Array

Matrix: TypeAlias = Any
"""A SciPy `csr_matrix` or `csr_array`."""

_ENTRIES_PER_SLAB = 2**18


def wants_sparse_arrays() -> bool:
    """Say whether `sklearn.set_config(sparse_interface=...)` asks for arrays, not matrices."""
    return get_config()["sparse_interface"] == "sparray"


def index_dtype(*sizes: int) -> type[np.signedinteger[Any]]:
    """Return int32 whenever it holds these sizes, since many learners refuse int64."""
    return np.int32 if max(sizes) <= INT32_MAX else np.int64


@cache
def _blank(kind: type) -> dict[str, Any]:
    blank = kind((1, 1))
    blank.has_canonical_format = True
    return vars(blank)


def sorted_csr(data: Array, indices: Array, indptr: Array, n_columns: int) -> Matrix:
    """Wrap rows that are sorted and free of duplicates, with both index arrays of one type.

    SciPy's constructor is skipped: its checks cost more than vectorising a document.
    """
    kind = sparse.csr_array if wants_sparse_arrays() else sparse.csr_matrix
    matrix = kind.__new__(kind)
    shape = (len(indptr) - 1, n_columns)
    vars(matrix).update(_blank(kind), data=data, indices=indices, indptr=indptr, _shape=shape)
    return matrix


def configured_csr(matrix: Any) -> Matrix:
    """Return any matrix as the configured CSR type, sharing its arrays where possible."""
    kind = sparse.csr_array if wants_sparse_arrays() else sparse.csr_matrix
    return matrix if isinstance(matrix, kind) else kind(matrix)


def row_slabs(indptr: Array) -> list[slice]:
    """Cut a matrix's rows into runs of about equal work, for threads."""
    cuts = np.searchsorted(indptr, np.arange(_ENTRIES_PER_SLAB, indptr[-1], _ENTRIES_PER_SLAB))
    return [slice(*pair) for pair in pairwise(sorted({0, *cuts.tolist(), len(indptr) - 1}))]
