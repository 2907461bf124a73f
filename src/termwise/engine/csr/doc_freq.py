"""Checking a user's count matrix, and counting the rows that hold each column."""

from itertools import pairwise

import numpy as np

from termwise.engine.csr.matrix import Matrix
from termwise.engine.jit.decorators import kernel
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import Array, Counts
from termwise.engine.runtime.threads import thread_count, thread_map
from termwise.errors import InputError

_ENTRIES_PER_THREAD = 2**18


@kernel
def _count_presence(indptr: Array, indices: Array, data: Array, out: Counts) -> bool:
    """Count rows in `out[:, 0]`. Return False on a stored zero, a repeat or a stray column."""
    clean = True
    for row in range(1, indptr.size):
        for slot in range(np.uint64(indptr[row - 1]), np.uint64(indptr[row])):
            column = np.uint64(indices[slot])
            if column >= np.uint64(len(out)):
                return False
            clean &= (out[column, 1] != row) & (data[slot] != 0)
            out[column, 0] += 1
            out[column, 1] = row
    return clean


def _check_rows(counts: Matrix) -> None:
    indptr = counts.indptr
    if indptr[0] or (np.diff(indptr) < 0).any() or indptr[-1] > len(counts.data):
        raise InputError("The sparse matrix has an invalid indptr.")


def canonical(counts: Matrix) -> Matrix:
    """Return a CSR matrix with sorted rows and no repeated entry or stored zero, copying if need be."""
    _check_rows(counts)
    last = counts.shape[1] - 1
    if counts.nnz and not 0 <= counts.indices.min() <= counts.indices.max() <= last:
        raise InputError(f"The sparse matrix has a column index outside 0 to {last}.")
    if counts.has_canonical_format and counts.data.all():
        return counts
    counts = counts.astype(np.float64 if counts.dtype.itemsize < 4 else counts.dtype)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts


def with_presence(counts: Matrix) -> tuple[Matrix, Counts]:
    """Return a CSR matrix without repeated entries or stored zeros, and each column's row count.

    Rows that are merely unsorted, as scikit-learn's are, need no copy on the compiled route.
    """
    indptr, (n_rows, n_columns) = counts.indptr, counts.shape
    _check_rows(counts)
    if counts.nnz > n_columns and use_kernels("document frequencies", counts.nnz):
        parts = min(thread_count(), 1 + counts.nnz // _ENTRIES_PER_THREAD)

        def count(rows: tuple[int, int]) -> Counts | None:
            out = np.zeros((n_columns, 2), np.int64)
            clean = _count_presence(indptr[rows[0] : rows[1] + 1], counts.indices, counts.data, out)
            return out[:, 0] if clean else None

        cuts = [n_rows * part // parts for part in range(parts + 1)]
        clean = [found for found in thread_map(count, pairwise(cuts)) if found is not None]
        if len(clean) == parts:
            return counts, np.sum(clean, axis=0)
    counts = canonical(counts)
    return counts, np.bincount(counts.indices, minlength=n_columns)


def without_repeats(counts: Matrix) -> Matrix:
    """Return a CSR matrix without repeated entries or stored zeros, sorted or not."""
    return canonical(counts) if counts.nnz <= counts.shape[1] else with_presence(counts)[0]
