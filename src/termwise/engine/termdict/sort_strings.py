"""Sorting strings into code point order."""

import numpy as np

from termwise.engine.buffers.strings import Spans, Strings
from termwise.engine.jit.decorators import inlined, intrinsics, kernel
from termwise.engine.runtime.dtypes import Bytes, Ids, Keys, Offsets
from termwise.engine.runtime.memory import empty

_ONE = np.uint64(1)
_Entries = tuple[Keys, Ids]


@inlined
def _eight_bytes(data: Bytes, start: int, end: int) -> np.uint64:
    """Return up to eight bytes as an integer that sorts as they do."""
    if end <= start:
        return np.uint64(0)
    key = intrinsics.swap_bytes(intrinsics.load64(data, start))
    return key if end - start >= 8 else key & ~(~np.uint64(0) >> np.uint64(8 * (end - start)))


@kernel
def _prefixes(data: Bytes, starts: Offsets, ends: Offsets, mask: np.uint64, keys: Keys) -> None:
    """Write each string's first bits, with its number under the mask."""
    for item in range(starts.size):
        keys[item] = _eight_bytes(data, starts[item], ends[item]) & ~mask | np.uint64(item)


@inlined
def _precedes(strings: Spans, left: int, right: int) -> bool:
    """Compare two strings whose first eight bytes are equal."""
    data, starts, ends = strings
    left_length, right_length = ends[left] - starts[left], ends[right] - starts[right]
    at = 8
    while at < left_length and at < right_length:
        ours = _eight_bytes(data, starts[left] + at, ends[left])
        theirs = _eight_bytes(data, starts[right] + at, ends[right])
        if ours != theirs:
            return ours < theirs
        at += 8
    return left_length < right_length


@inlined
def _merge(
    strings: Spans, entries: _Entries, spare: _Entries, low: int, width: int, end: int
) -> None:
    """Merge the sorted run of `width` entries from `low` with the next, which stops by `end`."""
    (keys, order), (spare_keys, spare_order) = entries, spare
    at = left = np.uint64(low)
    right = middle = np.uint64(low + width)
    high = np.uint64(low + 2 * width if low + 2 * width < end else end)
    while left < middle:
        from_left = right == high or keys[left] < keys[right]
        if right < high and keys[left] == keys[right]:
            from_left = _precedes(strings, order[left], order[right])
        chosen = left if from_left else right
        spare_keys[at], spare_order[at] = keys[chosen], order[chosen]
        at, left, right = at + _ONE, left + np.uint64(from_left), right + np.uint64(not from_left)
    for done in range(np.uint64(low), at):
        keys[done], order[done] = spare_keys[done], spare_order[done]


@kernel
def _break_ties(strings: Spans, mask: np.uint64, entries: _Entries, spare: _Entries) -> None:
    """Write the sorted keys' numbers beside them, and merge-sort each stretch of equal prefixes.

    A stretch's keys give way to its strings' next bytes, so most comparisons touch no string.
    """
    (data, starts, ends), (keys, order) = strings, entries
    first, shared = 0, (64 - intrinsics.count_bits(mask)) // 8
    for last in range(1, order.size + 1):
        order[last - 1] = keys[last - 1] & mask
        if last < order.size and keys[last] ^ keys[first] <= mask:
            continue
        if last - first > 1:
            for at in range(first, last):
                keys[at] = _eight_bytes(data, starts[order[at]] + shared, ends[order[at]])
        width = 1
        while width < last - first:
            low = first
            while low + width < last:
                _merge(strings, entries, spare, low, width, last)
                low += 2 * width
            width *= 2
        first = last


def string_order(strings: Strings) -> Ids:
    """Return the permutation that sorts distinct strings.

    NumPy sorts integers several times faster than it finds their order, so they carry their numbers.
    """
    mask = np.uint64((1 << strings.size.bit_length()) - 1)
    keys, order = empty(strings.size, np.uint64), empty(strings.size, np.int32)
    _prefixes(*strings, mask, keys)
    keys.sort()
    _break_ties(tuple(strings), mask, (keys, order), (np.empty_like(keys), np.empty_like(order)))
    return order
