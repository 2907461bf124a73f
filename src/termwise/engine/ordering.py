"""Sorting strings, and terms by way of their units, into code point order."""

import numpy as np

from termwise.engine.arrays import Bytes, Flags, Ids, Keys, Offsets
from termwise.engine.jit import bits, inlined, kernel
from termwise.engine.memory import zeros
from termwise.engine.pairs import ROOT
from termwise.engine.strings import Strings
from termwise.engine.table import AHEAD


@kernel
def _prefixes(data: Bytes, starts: Offsets, ends: Offsets) -> Keys:
    """Return each string's first eight bytes as an integer that sorts as they do."""
    keys = np.empty(starts.size, np.uint64)
    for item in range(starts.size):
        keys[item] = _eight_bytes(data, starts[item], ends[item])
    return keys


@inlined
def _eight_bytes(data: Bytes, start: int, end: int) -> np.uint64:
    key = bits.swap_bytes(bits.load64(data, start))
    return key if end - start >= 8 else key & ~(~np.uint64(0) >> np.uint64(8 * (end - start)))


@inlined
def _precedes(data: Bytes, starts: Offsets, ends: Offsets, left: int, right: int) -> bool:
    left_length, right_length = ends[left] - starts[left], ends[right] - starts[right]
    for at in range(8, min(left_length, right_length), 8):
        ours = _eight_bytes(data, starts[left] + at, ends[left])
        theirs = _eight_bytes(data, starts[right] + at, ends[right])
        if ours != theirs:
            return ours < theirs
    return left_length < right_length


@kernel
def _break_ties(data: Bytes, starts: Offsets, ends: Offsets, keys: Keys, order: Offsets) -> None:
    """Merge-sort each stretch of `order` whose strings share their first eight bytes."""
    spare, first = np.empty(order.size, np.int64), 0
    for last in range(1, order.size + 1):
        if last < order.size and keys[order[last]] == keys[order[first]]:
            continue
        width = 1
        while width < last - first:
            for low in range(first, last - width, 2 * width):
                middle, high = low + width, min(low + 2 * width, last)
                left, right = low, middle
                for at in range(low, high):
                    if right == high or (
                        left < middle and _precedes(data, starts, ends, order[left], order[right])
                    ):
                        spare[at], left = order[left], left + 1
                    else:
                        spare[at], right = order[right], right + 1
                for at in range(low, high):
                    order[at] = spare[at]
            width *= 2
        first = last


def string_order(strings: Strings) -> Offsets:
    """Return the permutation that sorts distinct strings."""
    keys = _prefixes(*strings)
    order = keys.argsort()
    _break_ties(*strings, keys, order)
    return order


@kernel
def _rank_terms(pairs: Ids, unit_order: Offsets, wanted: Flags, subtree: Ids, scratch: Ids) -> int:
    """Write the wanted terms, in order, to `scratch[0]`, and return how many there are.

    Nothing is compared. A term's place is its parent's, plus the sizes of its earlier siblings'
    subtrees; one counting sort by last unit lines up the siblings of all parents at once.
    `subtree` counts a term's wanted descendants, and those placed so far; its last row is the root.
    """
    size, lined_up, places = len(pairs), scratch[0], scratch[1]
    rank, firsts = np.empty(unit_order.size, np.int32), np.zeros(unit_order.size + 1, np.int32)
    for place in range(unit_order.size):
        rank[unit_order[place]] = place
    for term in range(size - 1, -1, -1):
        parent, unit = pairs[term, 0], pairs[term, 1]
        subtree[term, 0] += wanted[term]
        if subtree[term, 0]:
            subtree[term, 1] = wanted[term]
            subtree[min(parent, size), 0] += subtree[term, 0]
            places[term] = rank[unit if parent == ROOT else pairs[unit, 1]]
            firsts[places[term] + 1] += 1
    for unit in range(unit_order.size):
        firsts[unit + 1] += firsts[unit]
    for term in range(size):
        if subtree[term, 0]:
            lined_up[firsts[places[term]]] = term
            firsts[places[term]] += 1
    n_lined_up = firsts[-1]
    for at in range(n_lined_up):
        far, near = (
            lined_up[min(at + 2 * AHEAD, n_lined_up - 1)],
            lined_up[min(at + AHEAD, n_lined_up - 1)],
        )
        bits.prefetch(pairs, 2 * np.int64(far))
        bits.prefetch(subtree, 2 * np.int64(far))
        bits.prefetch(places, far)
        bits.prefetch(subtree, 2 * np.int64(pairs[near, 0]))
        term = lined_up[at]
        parent = min(pairs[term, 0], size)
        places[term] = subtree[parent, 1]
        subtree[parent, 1] += subtree[term, 0]
    for term in range(size):
        if subtree[term, 0] and pairs[term, 0] != ROOT:
            places[term] += places[pairs[term, 0]]
    for term in range(size):
        if wanted[term]:
            lined_up[places[term]] = term
    return subtree[size, 0]


def trie_order(pairs: Ids, units: Strings, wanted: Flags) -> Ids:
    """Return the wanted terms in the order of a walk that visits children by their last unit."""
    subtree, scratch = zeros((len(pairs) + 1, 2), np.int32), zeros((2, len(pairs)), np.int32)
    size = _rank_terms(pairs, string_order(units), wanted, subtree, scratch)
    return scratch[0, :size].copy()
