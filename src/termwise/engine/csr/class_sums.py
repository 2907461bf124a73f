"""Adding up a matrix's rows by class, into sparse tables of classes by terms."""

import numpy as np
from scipy import sparse

from termwise.engine.csr.matrix import Matrix, index_dtype
from termwise.engine.jit.decorators import kernel
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import Array, Floats, Ids, Offsets, offsets_of
from termwise.engine.runtime.memory import zeros

_Csr = tuple[Array, ...]


@kernel
def _fill_cells(counts: _Csr, members: _Csr, state: Offsets, classes: Ids, sums: Floats) -> None:
    """Visit the rows class by class, opening a cell for each new class of a term.

    `state[term]` is its latest class plus one, and its next cell. With no room in `classes`, cells
    are only counted.
    """
    (indptr, indices, data), (class_starts, rows, weights) = counts, members
    for label in range(class_starts.size - 1):
        for member in range(class_starts[label], class_starts[label + 1]):
            row, weight = rows[member], weights[member]
            for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                term = np.uint64(indices[at])
                state[term, 1] += state[term, 0] != label + 1
                state[term, 0] = label + 1
                if classes.size:
                    cell, size = np.uint64(state[term, 1] - 1), abs(np.float64(data[at]))
                    classes[cell] = label
                    sums[cell, 0] += weight * size
                    if sums.shape[1] > 1:
                        sums[cell, 1] += weight
                        sums[cell, 2] += weight * size * size


def _sums(counts: Matrix, members: Matrix, n_tables: int) -> list[Matrix]:
    compiled = use_kernels("class sums", counts.nnz)
    fill = _fill_cells if compiled else _fill_cells.function
    shape = members.shape[0], counts.shape[1]
    starts, rows = members.indptr.astype(np.int64), members.indices.astype(np.int64)
    state = zeros((shape[1], 2), np.int64)
    weights = members.data.astype(np.float64)
    given = (counts.indptr, counts.indices, counts.data), (starts, rows, weights), state
    fill(*given, np.zeros(0, np.int32), np.zeros((0, n_tables)))
    offsets = offsets_of(state[:, 1])
    state[:, 0], state[:, 1] = 0, offsets[:-1]
    n_cells = int(offsets[-1])
    classes, sums = zeros(n_cells, np.int32), zeros((n_cells, n_tables), np.float64)
    fill(*given, classes, sums)
    indptr = offsets.astype(index_dtype(n_cells))
    columns = map(np.ascontiguousarray, sums.T)
    return [sparse.csc_array((column, classes, indptr), shape) for column in columns]


def sums_by_class(counts: Matrix, members: Matrix) -> Matrix:
    """Return `members @ abs(counts)` as CSC, given a CSR table of classes by rows."""
    return _sums(counts, members, 1)[0]


def power_sums_by_class(counts: Matrix, members: Matrix) -> tuple[Matrix, ...]:
    """Return the same for the powers 0, 1 and 2 of the stored counts."""
    totals, presences, squares = _sums(counts, members, 3)
    return presences, totals, squares
