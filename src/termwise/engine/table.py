"""Interning: a hash table that numbers strings in the order it first sees them.

A string of under 16 bytes is its own key, as two integers, so finding it never touches its bytes.
Slots hold only ids. Keys lie in id order, which keeps the common words together in the cache.
"""

import os

import numpy as np

from termwise.engine.arrays import INT32_MAX, Bytes, Ids, Keys, Offsets, with_room
from termwise.engine.jit import bits, inlined, kernel
from termwise.engine.strings import PADDING, Strings, copy_bytes

_INLINE = 16
_FIRST_BYTES = np.array([(1 << 8 * min(max(n, 0), 8)) - 1 for n in range(-8, _INLINE)], np.uint64)
"""At 8 + n, the mask of an integer's first n bytes."""


def random_seeds() -> Keys:
    """Draw seeds for a hash table, so that no text collides on purpose. No output depends on them."""
    return np.frombuffer(os.urandom(16), np.uint64) | np.uint64(1 << 63 | 1)


def slots_for(entries: int) -> Ids:
    """Return empty slots that stay at most half full with this many entries."""
    if entries > INT32_MAX:
        raise ValueError("There are over 2**31 distinct terms: use HashingVectorizer.")
    return np.zeros(1 << (2 * entries - 1).bit_length(), np.int32)


@inlined
def _key(data: Bytes, start: int, length: int, seed: np.uint64) -> tuple[np.uint64, np.uint64]:
    """A short string's bytes with its length in the top byte, or a long one's hash and length."""
    if length < _INLINE:
        low = bits.load64(data, start) & _FIRST_BYTES[np.uint64(length + 8)]
        high = bits.load64(data, start + 8) & _FIRST_BYTES[np.uint64(length)]
        return low, high | np.uint64(length << 56)
    low = bits.mix(bits.load64(data, start + length - 8) ^ seed, seed)
    for at in range(start, start + length - 8, 8):
        low = bits.mix(bits.load64(data, at) ^ low, seed)
    return low, np.uint64(-length)


@inlined
def _same_bytes(data: Bytes, start: int, other: Bytes, other_start: int, length: int) -> bool:
    """Compare two strings of one length, at least eight."""
    differ = bits.load64(data, start + length - 8) ^ bits.load64(other, other_start + length - 8)
    for at in range(0, length - 8, 8):
        differ |= bits.load64(data, start + at) ^ bits.load64(other, other_start + at)
    return differ == 0


@kernel
def _intern(
    data: Bytes,
    starts: Offsets,
    ends: Offsets,
    ids: Ids,
    first: int,
    slots: Ids,
    keys: Keys,
    arena: Bytes,
    offsets: Offsets,
    seeds: Keys,
    size: int,
    learn: bool,
) -> tuple[int, int]:
    """Write ids from `first` on. Return how far that got before the table filled, and its size."""
    mask, seed, other_seed = np.uint64(slots.size - 1), seeds[0], seeds[1]
    for item in range(np.uint64(first), np.uint64(starts.size)):
        start = starts[item]
        length = ends[item] - start
        low, high = _key(data, start, length, seed)
        slot = bits.mix(low ^ seed, high ^ other_seed) & mask
        while slots[slot]:
            entry = np.uint32(slots[slot] - 1)
            if (keys[entry, 0] == low) & (keys[entry, 1] == high) and (
                length < _INLINE or _same_bytes(data, start, arena, offsets[entry], length)
            ):
                break
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] == 0 and learn:
            if size == len(keys) or offsets[size] + length + PADDING > arena.size:
                return np.int64(item), size
            copy_bytes(data, start, length, arena, offsets[size])
            keys[size, 0], keys[size, 1], offsets[size + 1] = low, high, offsets[size] + length
            size += 1
            slots[slot] = size
        ids[item] = slots[slot] - 1
    return starts.size, size


@kernel
def _place(keys: Keys, slots: Ids, seeds: Keys) -> None:
    """Enter distinct keys into empty slots."""
    mask = np.uint64(slots.size - 1)
    for entry in range(len(keys)):
        slot = bits.mix(keys[entry, 0] ^ seeds[0], keys[entry, 1] ^ seeds[1]) & mask
        while slots[slot]:
            slot = (slot + np.uint64(1)) & mask
        slots[slot] = entry + 1


class StringTable:
    """Distinct strings, numbered from 0. Threads may share one that no longer learns."""

    def __init__(self) -> None:
        self.size = 0
        self._seeds = random_seeds()
        self._keys = np.zeros((1024, 2), np.uint64)
        self._slots = slots_for(2048)
        self._offsets = np.zeros(1025, np.int64)
        self._arena = np.zeros(2**14, np.uint8)

    @property
    def text_size(self) -> int:
        return int(self._offsets[self.size])

    def ids(self, strings: Strings, learn: bool = True) -> Ids:
        """Return the id of each string. New ones are added or, if not learning, get -1."""
        ids = np.empty(strings.size, np.int32)
        done = 0
        while True:
            state = self._slots, self._keys, self._arena, self._offsets, self._seeds, self.size
            done, self.size = _intern(*strings, ids, done, *state, learn)
            if done == len(ids):
                return ids
            self._grow(int(strings.ends[done] - strings.starts[done]))

    def strings(self, first: int = 0) -> Strings:
        """View the strings from id `first` on."""
        offsets = self._offsets[first : self.size + 1]
        return Strings(self._arena, offsets[:-1], offsets[1:])

    def _grow(self, length: int) -> None:
        self._arena = with_room(self._arena, self.text_size + length + PADDING)
        if self.size == len(self._keys):
            room = self.size * (8 if self.size < 2**16 else 2)
            self._keys = with_room(self._keys, room)
            self._offsets = with_room(self._offsets, room + 1)
            self._slots = slots_for(2 * room)
            _place(self._keys[: self.size], self._slots, self._seeds)
