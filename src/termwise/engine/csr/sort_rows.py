"""Putting the rows of a block in the order of their columns."""

import numpy as np

from termwise.engine.csr.count_rows import Block
from termwise.engine.jit.decorators import inlined, intrinsics, kernel
from termwise.engine.runtime.dtypes import Array, Bytes, Ids, Keys, Offsets

_Space = tuple[Array, Array, tuple[Keys, Bytes, Keys, Keys]]
"""Scratch for one row: its `columns` and the values `held` for them, then what `_rank_words` takes."""

_FEW = 192
_LANES = 16
_MOST_BITS = 2**26
_ONE, _SIX = np.uint64(1), np.uint64(6)
_AHEAD = np.uint64(48)
_AS_THEY_ARE = np.zeros(0, np.int32)


@inlined
def _bit(position: int) -> np.uint64:
    return _ONE << np.uint64(position & 63)


@inlined
def _rank_words(bitset: Keys, touched: Bytes, ranked: Keys, groups: Keys) -> int:
    """Move each touched word of a bitset to `ranked`, followed by the number of bits before it.

    Return how many bits there were.
    """
    n_groups = total = 0
    for first in range(0, touched.size, 64):
        words = intrinsics.bytes_between(touched, first, 1, 1)
        groups[np.uint64(n_groups)], groups[np.uint64(n_groups + 1)] = first, words
        n_groups += 2 * (words != 0)
    for at in range(0, n_groups, 2):
        words = groups[at + 1]
        while words:
            word = groups[at] + np.uint64(intrinsics.lowest_bit(words))
            ranked[word << _ONE], ranked[word << _ONE | _ONE] = bitset[word], total
            total += intrinsics.count_bits(bitset[word])
            bitset[word] = touched[word] = 0
            words &= words - _ONE
    return total


@inlined
def _place_few(columns: Array, held: Array, kept: int, ids: Ids, values: Array, size: int) -> bool:
    """Write a short row by counting the smaller columns. Give up if a column is repeated."""
    places, total = intrinsics.on_stack(np.int32, _FEW), 0
    for first in range(0, kept, _LANES):
        intrinsics.count_smaller(places, columns, first, kept)
    for entry in range(kept):
        place = np.uint64(size + places[entry])
        ids[place], values[place] = columns[entry], held[entry]
        total += places[entry]
    if total == kept * (kept - 1) // 2:
        return True
    for entry in range(kept):
        values[size + entry] = 0
    return False


@inlined
def _place_many(space: _Space, kept: int, ids: Ids, values: Array, size: int) -> int:
    """Add a row to zeroed values, and return its number of distinct columns.

    Nothing is compared. The columns are set in a bitset, and an entry's place is the number of bits
    before its own. A flag for each word of the bitset lets the empty ones be skipped.
    """
    columns, held, (bitset, touched, ranked, groups) = space
    for entry in range(kept):
        word = np.uint32(columns[entry]) >> _SIX
        bitset[word] |= _bit(columns[entry])
        touched[word] = 1
    distinct = _rank_words(bitset, touched, ranked, groups)
    for entry in range(kept):
        word, below = np.uint32(columns[entry]) >> _SIX << _ONE, _bit(columns[entry]) - _ONE
        place = np.uint64(size + intrinsics.count_bits(ranked[word] & below)) + ranked[word | _ONE]
        ids[place] = columns[entry]
        values[place] += held[entry]
    return distinct


def sorting_space(values: Array, n_columns: int) -> _Space:
    """Make what `sort_in_place` works in."""
    columns = np.empty(values.size + _LANES, np.int32)
    held = np.empty(values.size + 1, values.dtype)
    n_words = ((n_columns >> 12) + 1) << 6
    bitset, touched = np.zeros(n_words, np.uint64), np.zeros(n_words, np.uint8)
    ranked, groups = np.empty(2 * n_words, np.uint64), np.empty(n_words // 32 + 2, np.uint64)
    return columns, held, (bitset, touched, ranked, groups)


@kernel
def sort_in_place(offsets: Offsets, ids: Ids, values: Array, column_of: Ids, space: _Space) -> int:
    """Do `sorted_rows` in place, and return how many entries are left."""
    columns, held, _ = space
    size = start = 0
    for row in range(offsets.size - 1):
        kept = 0
        for at in range(np.uint64(start), np.uint64(offsets[row + 1])):
            if at + _AHEAD < np.uint64(ids.size):
                intrinsics.prefetch(column_of, ids[at + _AHEAD])
            column = column_of[np.uint32(ids[at])] if column_of.size else ids[at]
            columns[np.uint64(kept)], held[np.uint64(kept)] = column, values[at]
            values[at] = 0
            kept += column >= 0
        distinct = kept
        if kept > _FEW or not _place_few(columns, held, kept, ids, values, size):
            distinct = _place_many(space, kept, ids, values, size)
        size, start = size + distinct, offsets[row + 1]
        offsets[row + 1] = size
    return size


def sorted_rows(
    block: Block, n_columns: int, compiled: bool, column_of: Ids = _AS_THEY_ARE
) -> Block:
    """Sort each row by column, sum repeated columns in their order, and drop the column -1.

    Ids are columns unless `column_of` has an entry for each. The block given is used up.
    """
    # The bitset costs a step a row for every 4,096 columns, which huge hash spaces do not repay.
    suits_bitset = (n_columns >> 12) * len(block.offsets) <= 100 * len(block.ids) + 2**12
    if compiled and suits_bitset and n_columns <= _MOST_BITS:
        size = sort_in_place(*block, column_of, sorting_space(block.values, n_columns))
        return Block(block.offsets, block.ids[:size], block.values[:size])
    if len(column_of):
        block = block._replace(ids=column_of[block.ids])
    keys, entry_of = np.unique(_entry_keys(block.ids, block.offsets), return_inverse=True)
    sums = np.zeros(len(keys), block.values.dtype)
    np.add.at(sums, entry_of, block.values[block.ids >= 0])
    return _block_of_keys(keys, sums, block.offsets)


def counted_rows(ids: Ids, offsets: Offsets) -> Block:
    """Count each row's ids without kernels, and drop the id -1. Counting needs only a plain sort."""
    keys = _entry_keys(ids, offsets)
    keys.sort()
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    counts = np.diff(firsts, append=len(keys)).astype(np.int32)
    return _block_of_keys(keys[firsts], counts, offsets)


def _entry_keys(ids: Ids, offsets: Offsets) -> Array:
    """Return each entry's row and id as one integer, leaving out the id -1."""
    row_keys = np.arange(len(offsets) - 1, dtype=np.int64) << 32
    return (row_keys.repeat(np.diff(offsets)) | ids)[ids >= 0]


def _block_of_keys(keys: Array, values: Array, offsets: Offsets) -> Block:
    """Turn sorted, distinct keys back into as many rows as `offsets` had."""
    row_keys = np.arange(len(offsets), dtype=np.int64) << 32
    return Block(keys.searchsorted(row_keys), keys.astype(np.int32), values)
