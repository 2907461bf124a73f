"""Interning: a hash table that numbers strings in the order it first sees them.

A string of under 16 bytes is its own key, as two integers, so finding it never touches its bytes.
Slots hold only an id plus one. Keys lie in id order, which keeps the common words together in the cache.
"""

import os

import numpy as np

from termwise.engine.buffers.strings import PADDING, Spans, Strings, copy_bytes
from termwise.engine.jit.decorators import inlined, intrinsics, kernel
from termwise.engine.runtime.dtypes import INT32_MAX, Bytes, Ids, Keys, Offsets, Slots
from termwise.engine.runtime.memory import GrowableArrays, with_room, zeros
from termwise.errors import InputError

StringTableState = tuple[Slots, Keys, Bytes, Offsets, Keys, int]
"""A table as kernels take it: its slots, keys, arena of bytes, offsets into that, seeds and size."""

STAGE = 256
"""How many items go through each loop of a lookup at a time: few enough to stay in the cache."""
AHEAD = 16
"""How many items before its use a slot is prefetched."""

_INLINE = 16
_ONE = np.uint64(1)
_FIRST_BYTES = np.array([(1 << 8 * min(max(n, 0), 8)) - 1 for n in range(-8, _INLINE)], np.uint64)
"""At 8 + n, the mask of an integer's first n bytes."""


def random_seeds() -> Keys:
    """Draw seeds for a hash table, so that no text collides on purpose. No output depends on them."""
    return np.frombuffer(os.urandom(16), np.uint64) | np.uint64(1 << 63 | 1)


def slots_for(entries: int) -> Slots:
    """Return empty slots that stay at most half full with this many entries."""
    if entries > INT32_MAX:
        raise InputError("There are over 2**31 distinct terms: use HashingVectorizer.")
    return zeros(1 << (2 * entries - 1).bit_length(), np.uint32)


@inlined
def _key(data: Bytes, start: int, length: int, seed: np.uint64) -> tuple[np.uint64, np.uint64]:
    """A short string's bytes with its length in the top byte, or a long one's hash and length."""
    if length < _INLINE:
        low = intrinsics.load64(data, start) & _FIRST_BYTES[np.uint64(length + 8)]
        high = intrinsics.load64(data, start + 8) & _FIRST_BYTES[np.uint64(length)]
        return low, high | np.uint64(length << 56)
    low = intrinsics.mix(intrinsics.load64(data, start + length - 8) ^ seed, seed)
    for at in range(start, start + length - 8, 8):
        low = intrinsics.mix(intrinsics.load64(data, at) ^ low, seed)
    return low, np.uint64(-length)


@inlined
def _same_bytes(data: Bytes, start: int, other: Bytes, other_start: int, length: int) -> bool:
    """Compare two strings of one length, at least eight."""
    last = length - 8
    differ = intrinsics.load64(data, start + last) ^ intrinsics.load64(other, other_start + last)
    for at in range(0, last, 8):
        differ |= intrinsics.load64(data, start + at) ^ intrinsics.load64(other, other_start + at)
    return differ == 0


@inlined
def _hash(low: np.uint64, high: np.uint64, seed: np.uint64, other_seed: np.uint64) -> np.uint64:
    return intrinsics.mix(low ^ seed, high ^ other_seed)


@inlined
def _has_key(keys: Keys, entry: int, low: np.uint64, high: np.uint64) -> bool:
    at = np.uint64(np.uint32(entry)) << _ONE
    return (keys[at] == low) & (keys[at + _ONE] == high)


@kernel
def intern(
    strings: Spans, ids: Ids, first: int, table: StringTableState, learn: bool
) -> tuple[int, int]:
    """Write ids from `first` on. Return how far that got before the table filled, and its size.

    Strings go through short loops, a stage at a time: hash; read the home slot; compare its key;
    probe for the few that are left. The first three prefetch for the next, so cache misses overlap.
    """
    (data, starts, ends), (slots, keys, arena, offsets, seeds, size) = strings, table
    lows, highs = intrinsics.on_stack(np.uint64, STAGE), intrinsics.on_stack(np.uint64, STAGE)
    homes, missed = intrinsics.on_stack(np.uint64, STAGE), intrinsics.on_stack(np.uint64, STAGE)
    seed, other_seed, mask = seeds[0], seeds[1], np.uint64(slots.size - 1)
    for base in range(first, starts.size, STAGE):
        stop = base + STAGE
        starts_here, ends_here, ids_here = starts[base:stop], ends[base:stop], ids[base:stop]
        for at in range(ids_here.size):
            low, high = _key(data, starts_here[at], ends_here[at] - starts_here[at], seed)
            lows[at], highs[at], homes[at] = low, high, _hash(low, high, seed, other_seed) & mask
            intrinsics.prefetch(slots, homes[at])
        for at in range(ids_here.size):
            ids_here[at] = slots[homes[at]]
            intrinsics.prefetch(keys, 2 * np.int64(ids_here[at]))
        n_missed = 0
        for at in range(ids_here.size):
            entry = ids_here[at]
            ids_here[at], missed[np.uint64(n_missed)] = np.int32(entry) - 1, at
            is_long = bool(np.int64(highs[at]) < 0)  # Then its key is only a hash.
            n_missed += (not _has_key(keys, entry, lows[at], highs[at])) | is_long
        for place in missed[:n_missed]:
            start, slot = starts_here[place], homes[place]
            length = ends_here[place] - start
            while slots[slot] and not (
                _has_key(keys, slots[slot], lows[place], highs[place])
                and (
                    length < _INLINE
                    or _same_bytes(data, start, arena, offsets[np.int64(slots[slot]) - 1], length)
                )
            ):
                slot = (slot + _ONE) & mask
            if slots[slot] == 0 and learn:
                if size + 1 == offsets.size or offsets[size] + length + PADDING > arena.size:
                    return base + int(place), size
                copy_bytes(data, start, length, arena, offsets[size])
                size += 1
                keys[2 * size], keys[2 * size + 1] = lows[place], highs[place]
                offsets[size], slots[slot] = offsets[size - 1] + length, size
            ids_here[place] = np.int32(slots[slot]) - 1
    return starts.size, size


@kernel
def _place(keys: Keys, size: int, slots: Slots, seeds: Keys) -> None:
    """Enter distinct keys into empty slots."""
    mask = np.uint64(slots.size - 1)
    for entry in range(1, size + 1):
        ahead = 2 * min(entry + AHEAD, size)
        intrinsics.prefetch(slots, _hash(keys[ahead], keys[ahead + 1], seeds[0], seeds[1]) & mask)
        slot = _hash(keys[2 * entry], keys[2 * entry + 1], seeds[0], seeds[1]) & mask
        while slots[slot]:
            slot = (slot + _ONE) & mask
        slots[slot] = entry


class StringTable(GrowableArrays):
    """Distinct strings, numbered from 0. Threads may share one that no longer learns."""

    def __init__(self) -> None:
        self.size = 0
        self._seeds = random_seeds()
        self._keys = np.full(2, 2**63 - 1, np.uint64)  # What an empty slot finds: no string's key.
        self._offsets, self._slots = np.zeros(1, np.int64), slots_for(1)
        self._arena = np.zeros(PADDING, np.uint8)

    @property
    def text_size(self) -> int:
        return int(self._offsets[self.size])

    @property
    def state(self) -> StringTableState:
        return self._slots, self._keys, self._arena, self._offsets, self._seeds, self.size

    def ids(self, strings: Strings, learn: bool = True, out: Ids | None = None) -> Ids:
        """Return the id of each string. New ones are added or, if not learning, get -1."""
        ids = np.empty(len(strings.starts), np.int32) if out is None else out
        done = 0
        while True:
            done, self.size = intern(tuple(strings), ids, done, self.state, learn)
            if done == len(ids):
                return ids
            self._grow(int(strings.ends[done] - strings.starts[done]), len(ids) - done)

    def strings(self, first: int = 0) -> Strings:
        """View the strings from id `first` on."""
        offsets = self._offsets[first : self.size + 1]
        return Strings(self._arena, offsets[:-1], offsets[1:])

    def _grow(self, length: int, waiting: int) -> None:
        """Make room for a string of this length. A small table also makes room for those `waiting`."""
        if self.size + 1 == len(self._offsets):
            grown = self.size * (4 if self.size < 2**18 else 2)
            room = max(256, min(self.size + waiting, 2**16), grown)
            self._offsets = with_room(self._offsets, room + 1)
            self._slots = slots_for(len(self._offsets) - 1)
            self._keys = with_room(self._keys, 2 * len(self._offsets))
            _place(self._keys, self.size, self._slots, self._seeds)
        n_bytes = max(self.text_size + length, 8 * len(self._offsets))
        self._arena = with_room(self._arena, n_bytes + PADDING)
