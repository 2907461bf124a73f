"""Blocks of sparse rows: counting ids into them, and adding them up by id."""

from typing import NamedTuple

import numpy as np

from termwise.engine.jit.decorators import intrinsics, kernel
from termwise.engine.runtime.dtypes import Array, Counts, Ids, Offsets
from termwise.engine.runtime.memory import with_room
from termwise.engine.runtime.scratch import Buffer, copied

_IDS_IN_CACHE = 2**17


class Block(NamedTuple):
    """Row r has the ids and values from `offsets[r]` up to `offsets[r + 1]`."""

    offsets: Offsets
    ids: Ids
    values: Array

    def copied(self) -> "Block":
        """Copy a block of counts out of the buffers that it was made in."""
        return Block(self.offsets, copied(self.ids), copied(self.values))


@kernel
def count_ids(
    ngrams: Ids, offsets: Offsets, seen: Ids, bounds: Offsets, ids: Ids, counts: Ids
) -> int:
    """Count each row's ids, over all the n-gram lengths in `ngrams`. Return how many entries.

    `seen[id + 1]` is the running count, zero before and after. Its first entry takes the -1s,
    so the loop needs no branch.
    """
    bounds[0], size = 0, np.uint64(0)
    for row in range(offsets.size - 1):
        seen[0], first = 1, size
        start, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        for level in range(np.uint64(len(ngrams))):
            if seen.size > _IDS_IN_CACHE:
                for at in range(start, end):
                    intrinsics.prefetch(seen, ngrams[level, at] + 1)
            for at in range(start, end):
                term = ngrams[level, at]
                so_far = seen[np.uint32(term + 1)]
                seen[np.uint32(term + 1)], ids[size] = so_far + 1, term
                size += np.uint64(so_far == 0)
        for at in range(first, size):
            place = np.uint32(ids[at] + 1)
            counts[at], seen[place] = seen[place], 0
        bounds[row + 1] = size
    return int(bounds[-1])


class RowCounter:
    """Counts one thread's ids by row. Each block is valid until the next is asked for."""

    def __init__(self) -> None:
        self._seen = np.zeros(0, np.int32)
        self._ids, self._counts = Buffer(np.int32), Buffer(np.int32)

    def __call__(self, ngrams: Ids, offsets: Offsets, n_ids: int) -> Block:
        self._seen, bounds = with_room(self._seen, n_ids + 1), np.empty_like(offsets)
        ids, counts = self._ids(ngrams.size + 1), self._counts(ngrams.size)
        size = count_ids(ngrams, offsets, self._seen, bounds, ids, counts)
        return Block(bounds, ids[:size], counts[:size])


@kernel
def _add_totals(ids: Ids, counts: Ids, totals: Counts) -> None:
    """`totals` is flat: each id's count, then its number of rows."""
    for at in range(ids.size):
        if at + 32 < ids.size:
            intrinsics.prefetch(totals, 2 * ids[np.uint64(at + 32)])
        place = np.uint64(np.uint32(ids[at])) * np.uint64(2)
        totals[place] += counts[at]
        totals[place + np.uint64(1)] += 1


def add_totals(block: Block, totals: Counts, compiled: bool) -> None:
    """Add to `totals[id]` the id's count and the number of rows that hold it."""
    if compiled:
        _add_totals(block.ids, block.values, totals.reshape(-1))
    else:
        np.add.at(totals[:, 0], block.ids, block.values.astype(np.int64))
        np.add.at(totals[:, 1], block.ids, 1)
