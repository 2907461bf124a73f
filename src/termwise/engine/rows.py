"""Blocks of sparse rows: counting ids into them, sorting them, and stacking them as a matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.arrays import Array, Counts, Ids, Offsets, offsets_of
from termwise.engine.jit import inlined, kernel
from termwise.engine.matrix import Matrix, index_dtype, sorted_csr
from termwise.engine.scaling import Scaling
from termwise.engine.threads import thread_map

_ENTRIES_IN_CACHE = 2**13
_DIGIT_BITS = 11


class Block(NamedTuple):
    """Row r has the ids and values from `offsets[r]` up to `offsets[r + 1]`."""

    offsets: Offsets
    ids: Ids
    values: Array


@kernel
def _count(grams: Ids, offsets: Offsets, seen: Ids) -> tuple[Offsets, Ids, Ids]:
    """Count each row's ids over all levels of `grams`, without a branch.

    `seen[id + 1]` is the running count, zero before and after. Its first entry takes the -1s.
    """
    ids, counts = np.empty(grams.size + 1, np.int32), np.empty(grams.size, np.int32)
    bounds = np.empty(offsets.size, np.int64)
    bounds[0] = size = 0
    for row in range(offsets.size - 1):
        seen[0] = 1
        for level in range(len(grams)):
            for term in grams[level, offsets[row] : offsets[row + 1]]:
                so_far = seen[np.uint32(term + 1)]
                seen[np.uint32(term + 1)] = so_far + 1
                ids[np.uint64(size)] = term
                size += so_far == 0
        for at in range(np.uint64(bounds[row]), np.uint64(size)):
            counts[at] = seen[np.uint32(ids[at] + 1)]
            seen[np.uint32(ids[at] + 1)] = 0
        bounds[row + 1] = size
    return bounds, ids[:size], counts[:size]


def count_rows(grams: Ids, offsets: Offsets, seen: Ids) -> Block:
    """Count ids by row. `seen` is zeroed scratch space with one entry more than there are ids."""
    return Block(*_count(grams, offsets, seen))


@inlined
def _sort_by_column(keys: Array, spare: Array, places: Array, n_bits: int) -> tuple[Array, Array]:
    """Radix-sort keys by their upper half. Return the sorted array, then the other one."""
    passes = -(-n_bits // _DIGIT_BITS)
    width = -(-n_bits // passes)
    mask = np.uint64((1 << width) - 1)
    for digit in range(passes):
        shift = np.uint64(32 + digit * width)
        for bucket in range(1 << width):
            places[bucket] = 0
        for key in keys:
            places[key >> shift & mask] += 1
        total = 0
        for bucket in range(1 << width):
            places[bucket], total = total, total + places[bucket]
        for key in keys:
            bucket = key >> shift & mask
            spare[places[bucket]] = key
            places[bucket] += 1
        keys, spare = spare, keys
    return keys, spare


@kernel
def _sort(offsets: Offsets, ids: Ids, values: Array, n_bits: int) -> tuple[Offsets, Ids, Array]:
    """Sort rows by id, sum repeated ids in their order, and drop negative ones.

    As many rows as fit in the cache are radix-sorted together and then dealt back to their rows,
    which costs the same for short rows and long, whatever the number of columns.
    """
    n_rows, room = offsets.size - 1, min(_ENTRIES_IN_CACHE, ids.size)
    for row in range(n_rows):
        room = max(room, offsets[row + 1] - offsets[row])
    scratch, owners = np.empty((2, room), np.uint64), np.empty(room, np.uint32)
    places, cursors = np.empty(1 << _DIGIT_BITS, np.uint32), np.empty(n_rows, np.uint32)
    bounds, columns, sums = np.empty_like(offsets), np.empty_like(ids), np.empty_like(values)
    bounds[0] = size = row = 0
    while row < n_rows:
        first, base, kept = row, offsets[row], 0
        while row < n_rows and offsets[row + 1] - base <= room:
            cursors[row] = kept
            for at in range(np.uint64(offsets[row] - base), np.uint64(offsets[row + 1] - base)):
                term = np.int64(ids[np.uint64(base) + at])
                scratch[0, np.uint64(kept)], owners[at] = np.uint64(term << 32) | at, row
                kept += term >= 0
            row += 1
        keys, dealt = _sort_by_column(scratch[0, :kept], scratch[1, :kept], places, n_bits)
        for key in keys:
            owner = owners[np.uint32(key)]
            dealt[cursors[owner]] = key
            cursors[owner] += 1
        for done in range(first, row):
            previous = -1
            for key in dealt[cursors[done - 1] if done > first else 0 : cursors[done]]:
                term, value = (
                    np.int32(key >> np.uint64(32)),
                    values[np.uint64(base) + np.uint32(key)],
                )
                if term == previous:
                    sums[size - 1] += value
                else:
                    columns[np.uint64(size)], sums[np.uint64(size)] = term, value
                    previous, size = term, size + 1
            bounds[done + 1] = size
    return bounds, columns[:size], sums[:size]


def sorted_rows(block: Block, n_columns: int, compiled: bool) -> Block:
    """Sort each row by id, sum the values of repeated ids, and drop the entries of id -1."""
    if compiled:
        return Block(*_sort(*block, max(1, (n_columns - 1).bit_length())))
    n_rows, kept = len(block.offsets) - 1, block.ids >= 0
    keys = (np.arange(n_rows).repeat(np.diff(block.offsets)) << 32 | block.ids)[kept]
    keys, entry_of = np.unique(keys, return_inverse=True)
    sums = np.zeros(len(keys), block.values.dtype)
    np.add.at(sums, entry_of, block.values[kept])
    return Block(keys.searchsorted(np.arange(n_rows + 1) << 32), keys.astype(np.int32), sums)


@kernel
def _add_totals(ids: Ids, counts: Ids, totals: Counts) -> None:
    for at in range(ids.size):
        totals[np.uint32(ids[at]), 0] += counts[at]
        totals[np.uint32(ids[at]), 1] += 1


def add_totals(block: Block, totals: Counts, compiled: bool) -> None:
    """Add to `totals[id]` the id's count and the number of rows that hold it."""
    if compiled:
        _add_totals(block.ids, block.values, totals)
    else:
        np.add.at(totals[:, 0], block.ids, block.values.astype(np.int64))
        np.add.at(totals[:, 1], block.ids, 1)


def check_fits(values: Array, dtype: np.dtype[Any]) -> None:
    """Refuse values that an integer type would wrap around."""
    if dtype.kind in "iu" and values.size and not np.can_cast(values.dtype, dtype):
        limits = np.iinfo(dtype)
        for value in values[[values.argmin(), values.argmax()]].tolist():
            if not limits.min - 1 < value < limits.max + 1:
                raise ValueError(f"The value {value} does not fit dtype={dtype}: use a wider type.")


def summable(numbers: Array, dtype: np.dtype[Any]) -> Array:
    """Round numbers as `dtype` would, but hold them in a type whose sums cannot wrap unseen."""
    if dtype.kind not in "iu":
        return numbers.astype(dtype).astype(np.result_type(dtype, np.float32), copy=False)
    check_fits(numbers, dtype)
    return numbers.astype(dtype if dtype.itemsize == 8 else np.int64)


class Output(NamedTuple):
    """How counts become the values of a matrix."""

    dtype: np.dtype[Any]
    binary: bool = False
    scaling: Scaling | None = None


def stack(
    blocks: Sequence[Block], n_columns: int, output: Output, compiled: bool, n_jobs: int | None = -1
) -> Matrix:
    """Join sorted blocks as one matrix. Each is converted and scaled while it is in the cache."""

    if output.scaling is not None:
        output.scaling.check(n_columns)

    def fill(block: Block, values: Array) -> None:
        if not output.binary:
            check_fits(block.values, output.dtype)
        values[:] = 1 if output.binary else block.values
        if output.scaling is not None:
            output.scaling.apply(block.offsets, block.ids, values, compiled)

    if len(blocks) == 1:
        data = np.empty(len(blocks[0].ids), output.dtype)
        fill(blocks[0], data)
        index = index_dtype(len(data), len(blocks[0].offsets), n_columns)
        return sorted_csr(
            data, blocks[0].ids.astype(index), blocks[0].offsets.astype(index), n_columns
        )

    entries = offsets_of(np.array([len(block.ids) for block in blocks], np.int64))
    rows = offsets_of(np.array([len(block.offsets) - 1 for block in blocks], np.int64))
    index = index_dtype(entries[-1], rows[-1], n_columns)
    data, indices = np.empty(entries[-1], output.dtype), np.empty(entries[-1], index)
    indptr = np.zeros(rows[-1] + 1, index)

    def place(number: int) -> None:
        block, own = blocks[number], slice(entries[number], entries[number + 1])
        indptr[rows[number] + 1 : rows[number + 1] + 1] = block.offsets[1:] + own.start
        indices[own] = block.ids
        fill(block, data[own])

    list(thread_map(place, range(len(blocks)), n_jobs))
    return sorted_csr(data, indices, indptr, n_columns)
