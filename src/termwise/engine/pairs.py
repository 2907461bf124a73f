"""A hash table that numbers pairs of integers in the order it first sees them."""

import numpy as np

from termwise.engine.arrays import Ids, Keys, Offsets, with_room
from termwise.engine.jit import bits, inlined, kernel
from termwise.engine.table import random_seeds, slots_for

ROOT = 2**31 - 1
"""The left half of a pair that extends nothing."""

_AHEAD = 12
_STRIDE = 2**16


@inlined
def _home(left: int, right: int, slots: Ids, seeds: Keys) -> np.uint64:
    key = np.uint64(np.int64(left) << 32 | np.int64(right))
    return bits.mix(key ^ seeds[0], seeds[1]) & np.uint64(slots.size - 1)


@inlined
def _slot(left: int, right: int, slots: Ids, pairs: Ids, seeds: Keys) -> np.uint64:
    """Return the slot that holds a pair, or the empty one where it belongs."""
    slot = _home(left, right, slots, seeds)
    while slots[slot]:
        entry = np.uint32(slots[slot] - 1)
        if (pairs[entry, 0] == left) & (pairs[entry, 1] == right):
            break
        slot = (slot + np.uint64(1)) & np.uint64(slots.size - 1)
    return slot


@inlined
def _add(left: int, right: int, slot: np.uint64, slots: Ids, pairs: Ids, size: int) -> int:
    pairs[size, 0], pairs[size, 1], slots[slot] = left, right, size + 1
    return size + 1


@kernel
def _number(
    lefts: Ids, rights: Ids, out: Ids, slots: Ids, pairs: Ids, seeds: Keys, size: int, learn: bool
) -> int:
    """Write each pair's id, or -1 if a half is. Return the table's size; it has room for all.

    A large table misses the cache twice a pair, so slots and then entries are fetched ahead.
    """
    last = out.size - 1
    for at in range(out.size):
        if size > _STRIDE:
            far, near = np.uint64(min(at + 2 * _AHEAD, last)), np.uint64(min(at + _AHEAD, last))
            bits.prefetch(slots, _home(lefts[far], rights[far], slots, seeds))
            bits.prefetch(pairs, 2 * (slots[_home(lefts[near], rights[near], slots, seeds)] - 1))
        left, right = lefts[at], rights[at]
        if (left | right) < 0:
            out[at] = -1
            continue
        slot = _slot(left, right, slots, pairs, seeds)
        if slots[slot] == 0 and learn:
            size = _add(left, right, slot, slots, pairs, size)
        out[at] = slots[slot] - 1
    return size


@kernel
def _chain(
    links: Ids,
    offsets: Offsets,
    out: Ids,
    slots: Ids,
    pairs: Ids,
    seeds: Keys,
    size: int,
    learn: bool,
) -> int:
    """Fold each row of links into one id, pair by pair. The table has room for all."""
    for row in range(out.size):
        left = links[offsets[row]] if offsets[row] < offsets[row + 1] else -1
        for at in range(offsets[row] + 1, offsets[row + 1]):
            slot = _slot(left, links[at], slots, pairs, seeds)
            if slots[slot] == 0 and learn:
                size = _add(left, links[at], slot, slots, pairs, size)
            left = slots[slot] - 1
        out[row] = left
    return size


@kernel
def _place(pairs: Ids, slots: Ids, seeds: Keys) -> None:
    """Enter distinct pairs into empty slots."""
    for entry in range(len(pairs)):
        ahead = min(entry + _AHEAD, len(pairs) - 1)
        bits.prefetch(slots, _home(pairs[ahead, 0], pairs[ahead, 1], slots, seeds))
        slot = _home(pairs[entry, 0], pairs[entry, 1], slots, seeds)
        while slots[slot]:
            slot = (slot + np.uint64(1)) & np.uint64(slots.size - 1)
        slots[slot] = entry + 1


class PairTable:
    """Distinct pairs, numbered from 0. Threads may share one that no longer learns."""

    def __init__(self) -> None:
        self.size = 0
        self._seeds = random_seeds()
        self._pairs = np.zeros((512, 2), np.int32)
        self._slots = slots_for(512)

    @property
    def pairs(self) -> Ids:
        return self._pairs[: self.size]

    def number(self, lefts: Ids, rights: Ids, out: Ids, learn: bool = True) -> Ids:
        """Write each pair's id to `out`. New ones are added or, if not learning, get -1."""
        for first in range(0, len(out), _STRIDE):
            part = slice(first, first + _STRIDE)
            self._reserve(learn * min(_STRIDE, len(out) - first))
            state = self._slots, self._pairs, self._seeds, self.size
            self.size = _number(lefts[part], rights[part], out[part], *state, learn)
        return out

    def chain(self, links: Ids, offsets: Offsets, learn: bool) -> Ids:
        """Return for each row (a, b, c) the id of ((a, b), c)."""
        out = np.empty(len(offsets) - 1, np.int32)
        for first in range(0, len(out), _STRIDE):
            bounds = offsets[first : first + _STRIDE + 1]
            self._reserve(learn * int(bounds[-1] - bounds[0]))
            state = self._slots, self._pairs, self._seeds, self.size
            self.size = _chain(links, bounds, out[first : first + _STRIDE], *state, learn)
        return out

    def _reserve(self, more: int) -> None:
        if self.size + more > len(self._pairs):
            self._slots = slots_for(self.size + more)
            self._pairs = with_room(self._pairs, len(self._slots) // 2)
            _place(self.pairs, self._slots, self._seeds)
