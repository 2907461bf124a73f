"""Dropping small coefficients. With many classes, nine in ten of them change no prediction."""

from typing import Any

import numpy as np
from scipy import sparse

from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Floats

MOST_DENSE_CLASSES = 16
"""With no more classes, a dense table is about as small as a pruned one, and quicker."""

WHILE_LEARNING, IN_THE_MODEL = 0.25, 0.5
"""A coefficient is dropped if it is under this share of its class's root mean square."""


def pruned_dense(table: Floats) -> Matrix:
    """Return the larger values of a dense table of features by classes, as CSR."""
    n_used = int(np.count_nonzero(np.einsum("ij,ij->i", table, table))) or 1
    least = WHILE_LEARNING * np.sqrt(np.einsum("ij,ij->j", table, table) / np.float32(n_used))
    is_kept = np.abs(table) > least
    rows, classes = np.divmod(np.flatnonzero(is_kept), table.shape[1])
    indptr = np.append(0, np.bincount(rows, minlength=len(table)).cumsum())
    parts = table[rows, classes], classes.astype(np.int32), indptr.astype(np.int32)
    return sparse.csr_array(parts, table.shape)


def pruned_for_model(table: Any, n_used: int) -> Any:
    """Prune a sparse table further, and round it to 11 bits, which halves its size in a file."""
    if not sparse.issparse(table):
        return table
    table = sparse.csr_array(table, copy=True)
    squares = np.square(table.data)
    totals = np.bincount(table.indices, squares, table.shape[1])
    least = (IN_THE_MODEL**2 * totals / max(n_used, 1)).astype(np.float32)
    table.data[squares < least[table.indices]] = 0
    table.eliminate_zeros()
    # The kernels take sorted 32-bit indices, and would otherwise work on a copy.
    table.sort_indices()
    table.indices, table.indptr = table.indices.astype(np.int32), table.indptr.astype(np.int32)
    bits = table.data.view(np.uint32)
    bits += 2**12  # Round to the nearest, and then clear the last 13 bits of the mantissa.
    bits &= 2**32 - 2**13
    return table
