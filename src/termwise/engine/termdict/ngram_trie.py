"""Terms as integers. An n-gram is a pair: the id of all but its last unit, and that unit's id.

A unit is a word or a character; its own pair is (ROOT, the number of its string). A pair's halves
are always older than it. Strings are made only when someone asks.
"""

from collections.abc import Sequence

import numpy as np

from termwise.engine.buffers.codepoints import point_at
from termwise.engine.buffers.strings import PADDING, IdRows, Strings, copy_bytes
from termwise.engine.jit.decorators import inlined, intrinsics, kernel
from termwise.engine.runtime.dtypes import Bytes, Flags, Ids, Offsets
from termwise.engine.runtime.memory import GrowableArrays, inverse_map, with_room, zeros
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.termdict.pair_table import ROOT, PairTable
from termwise.engine.termdict.sort_strings import string_order
from termwise.engine.termdict.sort_trie import trie_order
from termwise.engine.termdict.string_table import AHEAD, StringTable

_BLANK = ord(" ")


@kernel
def _most_units(data: Bytes, starts: Offsets, ends: Offsets, word_level: bool) -> int:
    """Return an upper bound on the number of units in some terms."""
    room = starts.size
    for term in range(starts.size):
        for at in range(starts[term], ends[term]):
            room += data[at] == _BLANK or not word_level
    return room


@kernel
def _split_units(terms: Strings, word_level: bool, out: Offsets, offsets: Offsets) -> None:
    """Cut terms at every space, or into code points. Write a row of starts and a row of ends."""
    data, starts, ends = terms
    offsets[0] = size = 0
    for term in range(starts.size):
        at, end = starts[term], ends[term]
        while at < end + word_level:
            out[0, size] = at
            if word_level:
                while at < end and data[at] != _BLANK:
                    at += 1
            else:
                at = min(at + point_at(data, at)[1], end)
            out[1, size] = at
            at += word_level
            size += 1
        offsets[term + 1] = size


@inlined
def _prefetch_ahead(terms: Ids, item: int, pairs: Ids) -> None:
    """Prefetch the pair of a term further on, and the halves of one that is nearer."""
    if item + 2 * AHEAD < terms.size:
        intrinsics.prefetch(pairs, 2 * terms[item + 2 * AHEAD])
        intrinsics.prefetch(pairs, 2 * pairs[terms[item + AHEAD], 0])
        intrinsics.prefetch(pairs, 2 * pairs[terms[item + AHEAD], 1])


@kernel
def _measure(terms: Ids, pairs: Ids, units: Strings, gap: int, out: Offsets) -> None:
    """Write where each term ends when they are spelled in a row, one byte apart."""
    at = 0
    for item in range(terms.size):
        _prefetch_ahead(terms, item, pairs)
        term = terms[item]
        while pairs[term, 0] != ROOT:
            unit = pairs[pairs[term, 1], 1]
            at += units.ends[unit] - units.starts[unit] + gap
            term = pairs[term, 0]
        out[item] = at + units.ends[pairs[term, 1]] - units.starts[pairs[term, 1]]
        at = out[item] + 1


@kernel
def _spell(terms: Ids, pairs: Ids, units: Strings, gap: int, path: Ids, out: Bytes) -> None:
    """Write the terms in a row, each followed by a NUL. `path` has room for the units of any term."""
    at = 0
    for item in range(terms.size):
        _prefetch_ahead(terms, item, pairs)
        term, depth = terms[item], 0
        while pairs[term, 0] != ROOT:
            path[depth] = pairs[pairs[term, 1], 1]
            term = pairs[term, 0]
            depth += 1
        path[depth] = pairs[term, 1]
        for level in range(depth, -1, -1):
            length = units.ends[path[level]] - units.starts[path[level]]
            copy_bytes(units.data, units.starts[path[level]], length, out, at)
            out[at + length] = _BLANK if level else 0
            at += length + (gap if level else 1)


@kernel
def _next_level(pairs: Ids, known: Ids, out: Ids) -> int:
    """Find the terms that `known` does not map yet, but whose prefix it does. Return how many.

    The rows of `out` take each such term, and what `known` maps its two halves to.
    """
    size = 0
    for term in range(len(pairs)):
        if known[term] < 0:
            left = known[pairs[term, 0]]
            out[0, size], out[1, size], out[2, size] = term, left, known[pairs[term, 1]]
            size += left >= 0
    return size


@kernel
def _renumber(ids: Ids, new: Ids) -> None:
    """Replace each id by `new[id]`, but leave -1. A mask does what would be a costly branch."""
    for at in range(ids.size):
        is_unknown = ids[at] >> 31
        ids[at] = new[np.uint64(ids[at] & ~is_unknown)] | is_unknown


class TermTrie(GrowableArrays):
    """Numbers terms made of words (`word_level`) or of characters, and all their prefixes."""

    def __init__(self, word_level: bool) -> None:
        self.word_level = word_level
        self.units = StringTable()
        self.pairs = PairTable()
        self.roots = np.zeros(0, np.int32)
        """The id of each of `units`."""

    def __len__(self) -> int:
        return self.pairs.size

    @property
    def _is_nested(self) -> bool:
        """Whether some term has several units. Until then, a term's id is the number of its unit."""
        return len(self) > self.units.size

    def prepare_lookups(self) -> None:
        """Give slots to the pairs that `merge_in` added. Call it before reading without learning."""
        self.pairs.reserve()

    def unit_ids(self, units: Strings, learn: bool = True, out: Ids | None = None) -> Ids:
        """Return the ids of single words or characters."""
        known = self.units.size
        ids = self.units.ids(units, learn, out)
        if self.units.size > known:
            self.roots = with_room(self.roots, self.units.size)
            self.roots[known : self.units.size] = self.pairs.add_roots(known, self.units.size)
        if self._is_nested:
            _renumber(ids, self.roots)
        return ids

    def ngram_ids(self, units: IdRows, longest: int, learn: bool, out: Buffer) -> Ids:
        """Return `ngrams[n - 1, i]`: the id of the n units from i on, or -1 past their row's end."""
        if longest == 1:
            return units.ids[None]
        size = len(units.ids)
        depth = max(1, min(longest, size))
        room = out((depth + 1) * size + 1)
        ngrams, continuing = room[: depth * size].reshape(depth, size), room[depth * size :]
        continuing[:size] = units.ids
        continuing[units.offsets] = -1
        ngrams[0] = units.ids
        for n in range(1, len(ngrams)):
            self.pairs.number(ngrams[n - 1, :-n], continuing[n:size], ngrams[n, :-n], learn)
            ngrams[n, -n:] = -1
        return ngrams

    def term_ids(self, terms: Strings, learn: bool = True) -> Ids:
        """Return the ids of whole terms."""
        spans = np.empty((2, _most_units(*terms, self.word_level)), np.int64)
        offsets = np.empty(terms.size + 1, np.int64)
        _split_units(terms, self.word_level, spans, offsets)
        starts, ends = spans[:, : offsets[-1]]
        units = self.unit_ids(Strings(terms.data, starts, ends), learn)
        return self.pairs.chain(units, offsets, learn)

    def add(self, terms: Sequence[str]) -> Ids:
        return self.term_ids(Strings.of_words(terms))

    def merge_in(self, other: "TermTrie") -> Ids:
        """Add all of another trie's terms, shortest first; return their ids here."""
        pairs, ids = other.pairs.halves, self.unit_ids(other.units.strings())
        if not other._is_nested:
            return ids
        known = inverse_map(other.roots[: len(ids)], len(pairs), ids)
        self.prepare_lookups()
        level, done = zeros((3, len(pairs)), np.int32), len(ids)
        while done < len(pairs):
            size = _next_level(pairs, known, level)
            known[level[0, :size]] = self.pairs.add_distinct(level[1, :size], level[2, :size])
            done += size
        return known

    def spell(self, terms: Ids) -> Strings:
        """Return terms as packed strings."""
        pairs, units, gap = self.pairs.halves, self.units.strings(), int(self.word_level)
        ends = np.empty(len(terms), np.int64)
        _measure(terms, pairs, units, gap, ends)
        data = np.zeros((ends[-1] + 1 if len(ends) else 0) + PADDING, np.uint8)
        _spell(terms, pairs, units, gap, np.empty(len(pairs) + 1, np.int32), data)
        return Strings.ending_at(data, ends)

    def terms(self, ids: Ids) -> list[str]:
        return self.spell(ids).to_list()

    def in_order(self, wanted: Flags) -> Ids:
        """Return the ids of the wanted terms in code point order."""
        units = self.units.strings()
        if not self._is_nested:
            order = string_order(units)
            return order if wanted.all() else order[wanted[order]]
        if self.word_level and (units.data[: self.units.text_size] < _BLANK).any():
            # A tab inside a word sorts before the space between words, which the trie cannot see.
            ids = np.flatnonzero(wanted).astype(np.int32)
            return ids[string_order(self.spell(ids))]
        return trie_order(self.pairs.halves, units, wanted)
