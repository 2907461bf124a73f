"""Putting a trie's terms in code point order, given the order of its units.

Nothing is compared. A term's place is its parent's, plus the sizes of its earlier siblings' subtrees;
one counting sort by last unit lines up the siblings of all parents at once.
"""

import numpy as np

from termwise.engine.buffers.strings import Strings
from termwise.engine.jit.decorators import intrinsics, kernel
from termwise.engine.runtime.dtypes import Flags, Ids
from termwise.engine.runtime.memory import empty, inverse_map, zeros
from termwise.engine.termdict.pair_table import ROOT
from termwise.engine.termdict.sort_strings import string_order
from termwise.engine.termdict.string_table import AHEAD


@kernel
def _measure_subtrees(
    pairs: Ids, rank: Ids, wanted: Flags, sizes: Ids, last_units: Ids, counts: Ids
) -> None:
    """Count each term's wanted descendants, itself included, and the terms that end in each unit.

    The last of `sizes` is the root's. Terms that lead to nothing wanted are passed over.
    """
    for term in range(len(pairs) - 1, -1, -1):
        parent, unit = pairs[term, 0], pairs[term, 1]
        sizes[term] += wanted[term]
        if sizes[term]:
            sizes[len(pairs) if parent == ROOT else parent] += sizes[term]
            last_units[term] = rank[unit if parent == ROOT else pairs[unit, 1]]
            counts[last_units[term] + 1] += 1


@kernel
def _line_up(pairs: Ids, sizes: Ids, last_units: Ids, firsts: Ids, lined_up: Ids) -> None:
    """Write (term, parent, size) by last unit, so that the next pass reads nothing out of order."""
    for term in range(len(pairs)):
        if term + AHEAD < len(pairs):
            intrinsics.prefetch(lined_up, 3 * np.int64(firsts[last_units[term + AHEAD]]))
        if sizes[term]:
            at, parent = firsts[last_units[term]], pairs[term, 0]
            lined_up[at, 0], lined_up[at, 2] = term, sizes[term]
            lined_up[at, 1] = len(pairs) if parent == ROOT else parent
            firsts[last_units[term]] = at + 1


@kernel
def _place_siblings(lined_up: Ids, used: Ids, places: Ids) -> None:
    """Give each term its place under its parent. `used` is 1 where a parent takes a place itself."""
    for at in range(len(lined_up)):
        if at + 2 * AHEAD < len(lined_up):
            intrinsics.prefetch(places, lined_up[at + 2 * AHEAD, 0])
            intrinsics.prefetch(used, lined_up[at + 2 * AHEAD, 1])
        term, parent = lined_up[at, 0], lined_up[at, 1]
        places[term] = used[parent]
        used[parent] += lined_up[at, 2]


@kernel
def _write_in_order(pairs: Ids, sizes: Ids, wanted: Flags, places: Ids, out: Ids) -> None:
    for term in range(len(pairs)):
        if sizes[term] and pairs[term, 0] != ROOT:
            places[term] += places[pairs[term, 0]]
    for term in range(len(pairs)):
        if term + 2 * AHEAD < len(pairs):
            intrinsics.prefetch(out, places[term + 2 * AHEAD])
        if wanted[term]:
            out[places[term]] = term


def trie_order(pairs: Ids, units: Strings, wanted: Flags) -> Ids:
    """Return the wanted terms in the order of a walk that visits children by their last unit."""
    rank, counts = inverse_map(string_order(units), units.size), zeros(units.size + 1, np.int32)
    sizes, last_units = zeros(len(pairs) + 1, np.int32), zeros(len(pairs), np.int32)
    _measure_subtrees(pairs, rank, wanted, sizes, last_units, counts)
    firsts = counts.cumsum(dtype=np.int32)
    lined_up = empty((int(firsts[-1]), 3), np.int32)
    _line_up(pairs, sizes, last_units, firsts, lined_up)
    used, places = zeros(len(pairs) + 1, np.int32), last_units
    used[:-1] = wanted
    _place_siblings(lined_up, used, places)
    del lined_up, used
    out = empty(int(sizes[-1]), np.int32)
    _write_in_order(pairs, sizes, wanted, places, out)
    return out
