"""A hash table that numbers pairs of integers in the order it first sees them.

It outgrows the cache, so it is built to miss it rarely. A slot's low bits are an id plus one, and
the bits that ids leave free repeat the pair's hash: another pair's key is hardly ever fetched.
"""

import numpy as np

from termwise.engine.jit.decorators import inlined, intrinsics, kernel
from termwise.engine.runtime.dtypes import Ids, Keys, Offsets, Slots
from termwise.engine.runtime.memory import GrowableArrays, with_room
from termwise.engine.runtime.threads import thread_map
from termwise.engine.termdict.string_table import AHEAD, STAGE, random_seeds, slots_for

PairTableState = tuple[Slots, Keys, Keys, int]
"""A table as kernels take it: its slots, keys, seeds and size."""

ROOT = 2**31 - 1
"""The left half of a pair that extends nothing."""

_STRIDE = 2**15
_ONE = np.uint64(1)


@inlined
def _key(left: int, right: int) -> np.uint64:
    """The two halves as one integer, which reads back from memory as (left, right)."""
    return np.uint64(np.uint32(left)) | np.uint64(np.uint32(right)) << np.uint64(32)


@inlined
def _hash(key: np.uint64, seeds: Keys) -> np.uint64:
    return np.uint64(np.uint32(intrinsics.mix(key ^ seeds[0], seeds[1])))


@inlined
def _candidate(content: int, hashed: np.uint64, mask: np.uint64) -> np.uint64:
    """Return a slot's id plus one if its spare bits fit this hash, or else 0."""
    entry = np.uint64(content) ^ hashed & ~mask
    return entry & np.uint64(-np.int64(entry <= mask))


@inlined
def _probe(
    key: np.uint64, hashed: np.uint64, slots: Slots, keys: Keys, size: int, learn: bool
) -> int:
    """Return the pair's id, which is `size` if it was added; or -1."""
    mask = np.uint64(slots.size - 1)
    slot = hashed & mask
    while slots[slot]:
        if keys[_candidate(slots[slot], hashed, mask)] == key:
            return int(slots[slot] & mask) - 1
        slot = slot + _ONE & mask
    if not learn:
        return -1
    keys[size + 1], slots[slot] = key, hashed & ~mask | np.uint64(size + 1)
    return size


@kernel
def number_pairs(lefts: Ids, rights: Ids, out: Ids, table: PairTableState, learn: bool) -> int:
    """Write each pair's id, or -1 if a half is. Return the table's size; it has room for all.

    It works in stages, as `string_table.intern` does.
    """
    slots, keys, seeds, size = table
    wanted, hashes = intrinsics.on_stack(np.uint64, STAGE), intrinsics.on_stack(np.uint64, STAGE)
    missed, mask = intrinsics.on_stack(np.uint64, STAGE), np.uint64(slots.size - 1)
    for base in range(0, out.size, STAGE):
        stop = base + STAGE
        firsts, seconds, ids = lefts[base:stop], rights[base:stop], out[base:stop]
        for at in range(ids.size):
            wanted[at] = _key(firsts[at], seconds[at])
            hashes[at] = _hash(wanted[at], seeds) if firsts[at] | seconds[at] >= 0 else _ONE
            intrinsics.prefetch(slots, hashes[at] & mask)
        for at in range(ids.size):
            ids[at] = _candidate(slots[hashes[at] & mask], hashes[at], mask)
            intrinsics.prefetch(keys, ids[at])
        n_missed = 0
        for at in range(ids.size):
            entry, is_unknown = ids[at], (firsts[at] | seconds[at]) >> 31
            ids[at], missed[np.uint64(n_missed)] = entry - 1 | is_unknown, at
            n_missed += (keys[np.uint32(entry)] != wanted[at]) & (is_unknown == 0)
        for place in missed[:n_missed]:
            ids[place] = _probe(wanted[place], hashes[place], slots, keys, size, learn)
            size += ids[place] == size
    return size


@kernel
def _chain(links: Ids, offsets: Offsets, out: Ids, table: PairTableState, learn: bool) -> int:
    """Reduce each row of links to one id, pair by pair. The table has room for all."""
    slots, keys, seeds, size = table
    for row in range(out.size):
        left = links[offsets[row]] if offsets[row] < offsets[row + 1] else -1
        for link in links[offsets[row] + 1 : offsets[row + 1]]:
            key, is_known = _key(left, link), left | link >= 0
            left = _probe(key, _hash(key, seeds), slots, keys, size, learn) if is_known else -1
            size += left == size
        out[row] = left
    return size


@kernel
def _append(lefts: Ids, rights: Ids, ids: Ids, keys: Keys, size: int) -> int:
    """Give the next ids to the pairs whose id is -1. `keys` has room for one more than all."""
    for at in range(ids.size):
        keys[size + 1], is_new = _key(lefts[at], rights[at]), ids[at] < 0
        ids[at] = size if is_new else ids[at]
        size += is_new
    return size


@kernel
def _place(keys: Keys, first: int, size: int, slots: Slots, seeds: Keys) -> None:
    """Enter the pairs from id `first` on, which are distinct. Entering one again does nothing."""
    mask = np.uint64(slots.size - 1)
    for entry in range(first + 1, size + 1):
        intrinsics.prefetch(slots, _hash(keys[min(entry + 2 * AHEAD, size)], seeds) & mask)
        hashed = _hash(keys[entry], seeds)
        slot, content = hashed & mask, hashed & ~mask | np.uint64(entry)
        while slots[slot] and slots[slot] != content:
            slot = slot + _ONE & mask
        slots[slot] = content


class PairTable(GrowableArrays):
    """Distinct pairs, numbered from 0. After `reserve`, threads may share one that no longer learns."""

    def __init__(self) -> None:
        self.size = self._placed = 0
        """The pairs below the id `_placed` have their slots."""
        self._seeds, self._slots = random_seeds(), slots_for(1)
        self._keys = np.full(2, 2**64 - 1, np.uint64)  # What an empty slot finds: no pair's key.

    @property
    def halves(self) -> Ids:
        """The (left, right) of each id."""
        return self._keys[1 : self.size + 1].view(np.int32).reshape(-1, 2)

    @property
    def state(self) -> PairTableState:
        return self._slots, self._keys, self._seeds, self.size

    def number(self, lefts: Ids, rights: Ids, out: Ids, learn: bool = True) -> Ids:
        """Write each pair's id to `out`. New ones are added or, if not learning, get -1."""
        if not learn:
            number_pairs(lefts, rights, out, self.state, False)
            return out
        for first in range(0, len(out), _STRIDE):
            part = slice(first, first + _STRIDE)
            self.reserve(min(_STRIDE, len(out) - first))
            self.size = number_pairs(lefts[part], rights[part], out[part], self.state, True)
            self._placed = self.size
        return out

    def chain(self, links: Ids, offsets: Offsets, learn: bool) -> Ids:
        """Return for each row (a, b, c) the id of ((a, b), c)."""
        out = np.empty(len(offsets) - 1, np.int32)
        for first in range(0, len(out), _STRIDE):
            bounds = offsets[first : first + _STRIDE + 1]
            self.reserve(int(bounds[-1] - bounds[0]) if learn else 0)
            self.size = _chain(links, bounds, out[first : first + _STRIDE], self.state, learn)
            self._placed = self.size
        return out

    def add_roots(self, first: int, last: int) -> Ids:
        """Give the next ids to the new pairs (ROOT, first) up to (ROOT, last), without slots yet."""
        ids = np.arange(self.size, self.size + last - first, dtype=np.int32)
        self._keys = with_room(self._keys, self.size + len(ids) + 2)
        added = self._keys[self.size + 1 :][: len(ids)].view(np.int32)
        added[::2], added[1::2] = ROOT, np.arange(first, last, dtype=np.int32)
        self.size += len(ids)
        return ids

    def add_distinct(self, lefts: Ids, rights: Ids) -> Ids:
        """Number pairs that differ from each other, and from all added since the last `reserve`.

        So they need only be looked up, which threads can share. New ones get ids now, and slots at
        the next `reserve`.
        """
        ids = np.empty_like(lefts)

        def look_up(first: int) -> None:
            part = slice(first, first + 4 * _STRIDE)
            old = lefts[part] | (self._placed - 1 - lefts[part]) >> 31  # New prefixes become -1.
            self.number(old, rights[part], ids[part], learn=False)

        list(thread_map(look_up, range(0, len(ids), 4 * _STRIDE)))
        self._keys = with_room(self._keys, self.size + len(ids) + 2)
        self.size = _append(lefts, rights, ids, self._keys, self.size)
        return ids

    def reserve(self, more: int = 0) -> None:
        """Give every pair its slot, and make room for more. Growth is fourfold while that is cheap.

        A fitted vocabulary calls this, so it must be safe to interrupt at any step and call again.
        """
        needed = self.size + more
        if 2 * needed > len(self._slots):
            self._placed = 0
            self._slots = slots_for(2 * needed if 2**12 < needed < 2**20 else needed)
        if needed + 2 > len(self._keys):
            self._keys = with_room(self._keys, len(self._slots) // 2 + 2)
        if self._placed < self.size:
            _place(self._keys, self._placed, self.size, self._slots, self._seeds)
            self._placed = self.size
