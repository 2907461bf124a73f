"""Joining blocks of rows as one matrix of the wanted type."""

from operator import mul
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.matrix import Matrix, index_dtype, sorted_csr
from termwise.engine.csr.normalize import Scaling
from termwise.engine.jit.decorators import kernel
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import Array, offsets_of
from termwise.engine.runtime.threads import thread_map
from termwise.errors import InputError

_WORTH_A_KERNEL = 2**18
_FREED = Block(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0))


def check_fits(values: Array, dtype: np.dtype[Any]) -> None:
    """Refuse values that an integer type would wrap around."""
    if dtype.kind in "iu" and values.size and not np.can_cast(values.dtype, dtype):
        limits = np.iinfo(dtype)
        for value in values[[values.argmin(), values.argmax()]].tolist():
            plain = value.item() if isinstance(value, np.generic) else value
            if not limits.min - 1 < plain < limits.max + 1:
                raise InputError(f"The value {value} does not fit dtype={dtype}: use a wider type.")


def summable(numbers: Array, dtype: np.dtype[Any]) -> Array:
    """Round numbers as `dtype` would, but hold them in a type whose sums cannot wrap unseen."""
    if dtype.kind not in "iu":
        return numbers.astype(dtype).astype(np.result_type(dtype, np.float32), copy=False)
    check_fits(numbers, dtype)
    return numbers.astype(dtype if dtype.itemsize == 8 else np.int64)


class OutputFormat(NamedTuple):
    """How counts become the values of a matrix."""

    dtype: np.dtype[Any]
    binary: bool = False
    scaling: Scaling | None = None

    def fill(self, block: Block, values: Array, compiled: bool) -> None:
        """Write the matrix's values for one block of counts."""
        if not self.binary:
            check_fits(block.values, self.dtype)
        values[:] = 1 if self.binary else block.values
        if self.scaling is not None:
            self.scaling.apply(block.offsets, block.ids, values, compiled)


@kernel
def _copy_rows(part: tuple[Array, ...], first: int, factor: float, ends: Array, out: Any) -> None:
    """Append each row of a CSR matrix at its place in `ends`, which moves on."""
    (indptr, indices, data), (out_indices, out_data) = part, out
    for row in range(ends.size):
        start, size, to = (
            np.uint64(indptr[row]),
            indptr[row + 1] - indptr[row],
            np.uint64(ends[row]),
        )
        for at in range(np.uint64(size)):
            out_indices[to + at] = indices[start + at] + first
        for at in range(np.uint64(size)):
            out_data[to + at] = data[start + at] * factor
        ends[row] += size


def side_by_side(parts: list[Matrix], factors: list[float]) -> Matrix:
    """Join the columns of CSR matrices of one float type, each times its factor."""
    dtype, size = parts[0].dtype, sum(part.nnz for part in parts)
    if dtype != np.float32 or size < _WORTH_A_KERNEL or not use_kernels("scaling", size):
        return sparse.hstack(list(map(mul, parts, map(dtype.type, factors))), "csr")
    firsts = offsets_of(np.array([part.shape[1] for part in parts]))
    index = index_dtype(size, firsts[-1])
    indptr = np.sum([part.indptr for part in parts], axis=0, dtype=index)
    ends, out = indptr[:-1].copy(), (np.empty(size, index), np.empty(size, dtype))
    for part, first, factor in zip(parts, firsts.tolist(), factors, strict=False):
        _copy_rows((part.indptr, part.indices, part.data), first, dtype.type(factor), ends, out)
    return sorted_csr(out[1], out[0], indptr, int(firsts[-1]))


def stack(blocks: list[Block], n_columns: int, output: OutputFormat, compiled: bool) -> Matrix:
    """Join sorted blocks as one matrix. Each is converted, scaled while it is in the cache, and freed."""
    if output.scaling is not None:
        output.scaling.check(n_columns)
    if len(blocks) == 1:
        offsets, ids, _ = blocks[0]
        data = np.empty(len(ids), output.dtype)
        output.fill(blocks[0], data, compiled)
        index = index_dtype(len(ids), len(offsets), n_columns)
        return sorted_csr(data, ids.astype(index), offsets.astype(index), n_columns)

    entries = offsets_of(np.array([len(block.ids) for block in blocks], np.int64))
    rows = offsets_of(np.array([len(block.offsets) - 1 for block in blocks], np.int64))
    index = index_dtype(entries[-1], rows[-1], n_columns)
    data, indices = np.empty(entries[-1], output.dtype), np.empty(entries[-1], index)
    indptr = np.zeros(rows[-1] + 1, index)

    def place(number: int) -> None:
        block, part = blocks[number], slice(entries[number], entries[number + 1])
        indptr[rows[number] + 1 : rows[number + 1] + 1] = block.offsets[1:] + part.start
        indices[part] = block.ids
        output.fill(block, data[part], compiled)
        blocks[number] = _FREED

    list(thread_map(place, range(len(blocks)), -1 if compiled else 1))
    return sorted_csr(data, indices, indptr, n_columns)
