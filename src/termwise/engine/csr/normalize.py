"""Turning rows of counts into rows of weights: sublinear tf, a weight for each column, and the norm."""

import math
from copy import copy as shallow_copy
from dataclasses import dataclass

import numpy as np

from termwise.engine.csr.matrix import Matrix, row_slabs
from termwise.engine.jit.decorators import intrinsics, kernel
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import Array, Floats, Offsets
from termwise.engine.runtime.threads import thread_map
from termwise.errors import InputError

POWERS = {None: 0, "l1": 1, "l2": 2}
_AHEAD = np.uint64(64)


@kernel
def scale_rows(indptr: Offsets, indices: Array, data: Floats, weights: Floats, power: int) -> None:
    """Multiply by the columns' weights, if there are any; then divide each row by its norm.

    Sums run in the row's order, so that both routes give the same bits.
    """
    last = np.uint64(indptr[-1])
    for row in range(indptr.size - 1):
        start, end, norm = np.uint64(indptr[row]), np.uint64(indptr[row + 1]), 0.0
        for slot in range(start, end):
            if weights.size:
                if slot + _AHEAD < last:
                    intrinsics.prefetch(weights, indices[slot + _AHEAD])
                data[slot] *= weights[np.uint64(indices[slot])]
            norm += data[slot] * data[slot] if power == 2 else abs(data[slot])
        if power and norm:
            norm = math.sqrt(norm) if power == 2 else norm
            for slot in range(start, end):
                data[slot] /= norm


@dataclass(frozen=True)
class Scaling:
    """What happens to each row of counts. `weights` has an entry for every column, or is None."""

    weights: Floats | None = None
    sublinear: bool = False
    norm: str | None = None

    def check(self, n_columns: int) -> None:
        if self.weights is not None and self.weights.shape != (n_columns,):
            size = self.weights.size
            raise InputError(f"idf length = {size} must be equal to vocabulary size = {n_columns}")

    def apply(self, indptr: Array, indices: Array, data: Floats, compiled: bool) -> None:
        """Scale in place the rows that `indptr` delimits, which may be a part of a matrix."""
        entries = slice(indptr[0], indptr[-1])
        values, power = data[entries], POWERS[self.norm]
        if self.sublinear:
            np.log(values, out=values)
            values += 1
        if compiled:
            weights = data[:0] if self.weights is None else self.weights
            scale_rows(indptr.astype(np.int64, copy=False), indices, data, weights, power)
            return
        if self.weights is not None:
            values *= self.weights[indices[entries]]
        if power:
            rows = np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))
            norms = np.bincount(rows, np.abs(values) ** power) ** (1 / power)
            values /= np.where(norms == 0, 1, norms)[rows]


def scaled(counts: Matrix, scaling: Scaling, copy: bool = True) -> Matrix:
    """Scale a CSR matrix that repeats no entry. The result is float32 for float32 counts, else float64.

    With `copy=False` a writable float matrix is changed in place and returned.
    """
    scaling.check(counts.shape[1])
    dtype = np.float32 if counts.dtype == np.float32 else np.float64
    result = counts
    if copy or counts.dtype != dtype or not counts.data.flags.writeable:
        result = shallow_copy(counts)
        result.data, result.indptr = np.empty(counts.nnz, dtype), counts.indptr.copy()
        result.indices = np.empty(counts.nnz, counts.indices.dtype)
    compiled = use_kernels("scaling", counts.nnz)

    def scale(rows: slice) -> None:
        indptr = result.indptr[rows.start : rows.stop + 1]
        if result is not counts:
            entries = slice(indptr[0], indptr[-1])
            result.data[entries] = counts.data[entries]
            result.indices[entries] = counts.indices[entries]
        scaling.apply(indptr, result.indices, result.data, compiled)

    list(thread_map(scale, row_slabs(counts.indptr)))
    return result
