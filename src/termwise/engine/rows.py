"""Blocks of sparse rows: counting ids into them, and adding them up by id."""

from typing import NamedTuple

import numpy as np

from termwise.engine.arrays import Array, Counts, Ids, Offsets
from termwise.engine.jit import bits, kernel
from termwise.engine.memory import Buffer, Store, with_room

_IDS_IN_CACHE = 2**17


class Block(NamedTuple):
    """Row r has the ids and values from `offsets[r]` up to `offsets[r + 1]`."""

    offsets: Offsets
    ids: Ids
    values: Array

    def kept_in(self, store: Store) -> "Block":
        """Copy a block of counts out of the buffers that it was made in."""
        return Block(self.offsets, store.keep(self.ids), store.keep(self.values))


@kernel
def _count(grams: Ids, offsets: Offsets, seen: Ids, bounds: Offsets, ids: Ids, counts: Ids) -> int:
    """Count each row's ids over all levels of `grams`, without a branch. Return how many entries.

    `seen[id + 1]` is the running count, zero before and after. Its first entry takes the -1s.
    """
    bounds[0] = size = 0
    for row in range(offsets.size - 1):
        seen[0] = 1
        for level in range(len(grams)):
            terms = grams[level, offsets[row] : offsets[row + 1]]
            if seen.size > _IDS_IN_CACHE:
                for at in range(terms.size):
                    bits.prefetch(seen, terms[at] + 1)
            for at in range(terms.size):
                so_far = seen[np.uint32(terms[at] + 1)]
                seen[np.uint32(terms[at] + 1)] = so_far + 1
                ids[np.uint64(size)] = terms[at]
                size += so_far == 0
        for at in range(np.uint64(bounds[row]), np.uint64(size)):
            counts[at] = seen[np.uint32(ids[at] + 1)]
            seen[np.uint32(ids[at] + 1)] = 0
        bounds[row + 1] = size
    return size


class RowCounter:
    """Counts one thread's ids by row. Each block is valid until the next is asked for."""

    def __init__(self) -> None:
        self._seen, self._ids, self._counts = (
            np.zeros(0, np.int32),
            Buffer(np.int32),
            Buffer(np.int32),
        )

    def __call__(self, grams: Ids, offsets: Offsets, n_ids: int) -> Block:
        self._seen, bounds = with_room(self._seen, n_ids + 1), np.empty_like(offsets)
        ids, counts = self._ids(grams.size + 1), self._counts(grams.size)
        size = _count(grams, offsets, self._seen, bounds, ids, counts)
        return Block(bounds, ids[:size], counts[:size])


@kernel
def _add_totals(ids: Ids, counts: Ids, totals: Counts) -> None:
    flat = totals.reshape(-1)
    for at in range(ids.size):
        bits.prefetch(flat, 2 * np.int64(ids[np.uint64(min(at + 32, ids.size - 1))]))
        place = np.uint64(np.uint32(ids[at])) * np.uint64(2)
        flat[place] += counts[at]
        flat[place + np.uint64(1)] += 1


def add_totals(block: Block, totals: Counts, compiled: bool) -> None:
    """Add to `totals[id]` the id's count and the number of rows that hold it."""
    if compiled:
        _add_totals(block.ids, block.values, totals)
    else:
        np.add.at(totals[:, 0], block.ids, block.values.astype(np.int64))
        np.add.at(totals[:, 1], block.ids, 1)
