"""One short document, from a str to a row of counts in one or two calls.

These kernels are built from those that count a batch. For so little text, the Python between those
would cost several times their work. Only dropping stop words and the loop over n-gram lengths are
written again here, because a batch does them in Python.
"""

from typing import Any, NamedTuple

import numpy as np

from termwise.engine.buffers.codepoints import look_up
from termwise.engine.buffers.from_str import ASCII, widen, write_piece
from termwise.engine.buffers.strings import IdRows, Strings
from termwise.engine.csr.count_rows import count_ids
from termwise.engine.csr.sort_rows import sort_in_place, sorting_space
from termwise.engine.jit.decorators import (
    allocating_kernel,
    allocating_kernel_with_gil,
    cpython,
    inlined,
    intrinsics,
    kernel_with_gil,
)
from termwise.engine.runtime.dtypes import Bytes, Flags, Ids, Offsets
from termwise.engine.termdict.pair_table import PairTableState, number_pairs
from termwise.engine.termdict.string_table import StringTableState, intern
from termwise.engine.tokenize.ascii_split import find_chunks, lower_ascii, word_mode
from termwise.engine.tokenize.char_ngrams import list_by_word, write_padded_words
from termwise.engine.tokenize.unicode_split import RuleOptions, cut_texts

Rule = tuple[Ids, Flags, bool, tuple[Any, ...]]
"""The table of classes, `NEVER_WHOLE`, whether to lower, and the fields of the `RuleOptions`."""

CharTables = tuple[tuple[int, int], Ids, Ids, PairTableState]
"""The range of n, each character's class and its id in the trie, and the trie's pairs."""

NEEDS_NORMALIZING, NEEDS_PYTHON = -1, -2
"""Why `find_words` gave up: a character has no normal form of its own, so Python must normalise the
text first; or the text has a character that the tables lack, or Han for the dictionary."""


class TermTables(NamedTuple):
    """What turns words into a row of a vocabulary's columns."""

    ngram_range: tuple[int, int]
    stop_words: StringTableState
    units: StringTableState
    roots: Ids
    pairs: PairTableState
    column_of: Ids
    n_columns: int


@kernel_with_gil
def find_words(
    text: int, normal_forms: Ids, rule: Rule, data: Bytes, spans: Offsets, scratch: Ids
) -> int:
    """Write the text to `data`, and its words' starts and ends to `spans`. Return how many.

    `normal_forms` is a `Normalizer`'s table, or is empty if the text is normalised already.
    """
    classes, never_whole, lower, fields = rule
    options = RuleOptions(*fields)
    address, length, width = cpython.text_of(text)
    edges, offsets = intrinsics.on_stack(np.int64, 2), intrinsics.on_stack(np.int64, 2)
    edges[0], edges[1] = 0, length
    if width == ASCII:
        write_piece(address, length, width, data, 0)
        if lower and normal_forms.size:
            lower_ascii(data[:length])
        mode, out = word_mode(options.shortest, options.symbols), (spans[0], spans[1], offsets)
        return find_chunks(data, edges[:1], edges[1:], mode, never_whole, out)
    points, kinds = scratch[:length], scratch[length:]
    widen(address, width, length, points)
    if normal_forms.size and not look_up(points, normal_forms, points):
        return NEEDS_PYTHON
    for at in range(length):
        if points[at] < 0:
            return NEEDS_NORMALIZING
    if not look_up(points, classes, kinds):
        return NEEDS_PYTHON
    write_piece(np.int64(points.ctypes.data), length, 4, data, 0)
    cut_texts(Strings(data, edges[:1], edges[1:]), IdRows(kinds, edges), options, spans, offsets)
    for at in range(offsets[1]):
        if spans[2, at]:
            return NEEDS_PYTHON
    return int(offsets[1])


@inlined
def _extend_ngrams(ngrams: Ids, continuing: Ids, pairs: PairTableState) -> None:
    """Fill `ngrams[1:]` from `ngrams[0]`, as `TermTrie.ngram_ids` does. `continuing` has the units
    that an n-gram may go on to, and -1 for the others."""
    size = ngrams.shape[1]
    for n in range(1, len(ngrams)):
        width = max(size - n, 0)
        number_pairs(ngrams[n - 1, :width], continuing[n:size], ngrams[n, :width], pairs, False)
        for at in range(width, size):
            ngrams[n, at] = -1


@allocating_kernel
def count_words(
    words: tuple[Bytes, Offsets, int],
    fields: Any,
    seen: Ids,
    offsets: Offsets,
    ids: Ids,
    counts: Ids,
) -> int:
    """Write the trie's ids and counts for the n-grams of some words, and return how many there are.

    `words` is what `find_words` wrote and returned. `fields` is a `TermTables` as a plain tuple, whose
    type Numba finds sooner. `ids` and `counts` have room for every n-gram, and one more.
    """
    (data, spans, size), tables = words, TermTables(*fields)
    strings, (shortest, longest) = (data, spans[0, :size], spans[1, :size]), tables.ngram_range
    units, stops = np.empty(size, np.int32), np.empty(size, np.int32)
    has_stop_words = tables.stop_words[-1] > 0
    if has_stop_words:
        intern(strings, stops, 0, tables.stop_words, False)
    intern(strings, units, 0, tables.units, False)
    kept = 0
    for at in range(size):
        units[kept] = tables.roots[units[at]] if units[at] >= 0 else -1
        kept += not has_stop_words or stops[at] < 0
    ngrams, edges = np.empty((longest, kept), np.int32), intrinsics.on_stack(np.int64, 2)
    for at in range(kept):
        ngrams[0, at] = units[at]
    _extend_ngrams(ngrams, units, tables.pairs)
    edges[0], edges[1] = 0, kept
    return count_ids(ngrams[shortest - 1 :], edges, seen, offsets, ids, counts)


@allocating_kernel
def count_and_sort_words(
    words: tuple[Bytes, Offsets, int],
    fields: Any,
    seen: Ids,
    offsets: Offsets,
    ids: Ids,
    counts: Ids,
) -> int:
    """Do `count_words`, and then turn the ids into sorted columns."""
    size, tables = count_words(words, fields, seen, offsets, ids, counts), TermTables(*fields)
    space = sorting_space(counts[:size], tables.n_columns)
    return sort_in_place(offsets, ids[:size], counts[:size], tables.column_of, space)


@allocating_kernel_with_gil
def count_char_wb(
    text: int, tables: CharTables, seen: Ids, offsets: Offsets, ids: Ids, counts: Ids
) -> int:
    """Do as `count_words` for the character n-grams inside the words of a preprocessed text.

    Return NEEDS_PYTHON if it has a character whose class is not known yet.
    """
    (shortest, longest), classes, unit_of, pairs = tables
    address, length, width = cpython.text_of(text)
    points, kinds = np.empty(length, np.int32), np.empty(length, np.int32)
    widen(address, max(width, 1), length, points)
    if not look_up(points, classes, kinds):
        return NEEDS_PYTHON
    edges, firsts = intrinsics.on_stack(np.int64, 2), intrinsics.on_stack(np.int64, 2)
    edges[0], edges[1] = 0, length
    units, bounds = np.empty(2 * length + 2, np.int32), np.empty(length + 2, np.int64)
    write_padded_words(points, edges, kinds, units, bounds, firsts)
    bounds, size = bounds[: firsts[1] + 1], bounds[firsts[1]]
    look_up(units[:size], unit_of, units[:size])
    ngrams = np.empty((longest, size), np.int32)
    for at in range(size):
        ngrams[0, at] = units[at] = max(units[at], -1)
    for start in bounds:
        units[start] = -1
    _extend_ngrams(ngrams, units, pairs)
    listed, ends = np.empty((1, ngrams.size), np.int32), np.empty(bounds.size, np.int64)
    list_by_word(ngrams, bounds, shortest, listed[0], ends)
    edges[1] = ends[-1]
    return count_ids(listed, edges, seen, offsets, ids, counts)
