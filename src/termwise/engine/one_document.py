"""One short document, from a str to a row of counts, or to its scores, in one call.

These kernels are built from those that count a batch. For so little text, the Python between those
would cost several times their work. Only dropping stop words and the loop over n-gram lengths are
written again here, because a batch does them in Python.
"""

from typing import Any, NamedTuple

import numpy as np

from termwise.engine.buffers.codepoints import look_up
from termwise.engine.buffers.from_str import ASCII, widen, write_piece
from termwise.engine.buffers.strings import PADDING, IdRows, Strings
from termwise.engine.csr.count_rows import count_ids
from termwise.engine.csr.products import Coefficients, Weighting, score_counts
from termwise.engine.csr.sort_rows import sort_in_place, sorting_space
from termwise.engine.jit.decorators import allocating_kernel_with_gil, cpython, inlined, intrinsics
from termwise.engine.runtime.dtypes import Bytes, Flags, Floats, Ids, Offsets
from termwise.engine.termdict.pair_table import PairTableState, number_pairs
from termwise.engine.termdict.string_table import StringTableState, intern
from termwise.engine.tokenize.ascii_split import find_chunks, lower_ascii, word_mode
from termwise.engine.tokenize.char_ngrams import list_by_word, write_padded_words
from termwise.engine.tokenize.unicode_split import RuleOptions, cut_texts

RAW, NORMALIZED, CUT = range(3)
"""How far Python has taken a text. One that is cut is a list of its words."""

Text = tuple[int, int, int]
"""A text's address, its stage, and its number of characters."""

CharTables = tuple[tuple[int, int], Ids, Ids, PairTableState]
"""The range of n, each character's class and its id in the trie, and the trie's pairs."""

NEEDS_NORMALIZING, NEEDS_TABLES, NEEDS_DICTIONARY = -1, -2, -3
"""Why a kernel gave up: a character has no normal form of its own, so Python must normalise the
text first; the text has a character that the tables lack; or it has Han for the dictionary."""


class WordTables(NamedTuple):
    """What turns a text into a row. Kernels take it as a plain tuple, whose type Numba finds sooner."""

    normal_forms: Ids
    classes: Ids
    never_whole: Flags
    lower: bool
    rule_options: tuple[Any, ...]
    ngram_range: tuple[int, int]
    stop_words: StringTableState
    units: StringTableState
    roots: Ids
    pairs: PairTableState


@inlined
def _copy_words(words: int, data: Bytes, spans: Offsets) -> int:
    n_words, size = cpython.size_of(words), 0
    for word in range(n_words):
        address, length, width = cpython.text_of(cpython.item_of(words, word))
        spans[0, word] = size
        spans[1, word] = size = write_piece(address, length, width, data, size)
    return int(n_words)


@inlined
def _find_words(text: Text, tables: WordTables, data: Bytes, spans: Offsets, scratch: Ids) -> int:
    """Write the text to `data`, and its words' starts and ends to `spans`. Return how many."""
    if text[1] == CUT:
        return _copy_words(text[0], data, spans)
    is_raw, options = text[1] == RAW, RuleOptions(*tables.rule_options)
    address, length, width = cpython.text_of(text[0])
    edges, offsets = intrinsics.on_stack(np.int64, 2), intrinsics.on_stack(np.int64, 2)
    edges[0], edges[1] = 0, length
    if width == ASCII:
        write_piece(address, length, width, data, 0)
        if is_raw and tables.lower:
            lower_ascii(data[:length])
        mode, out = word_mode(options.shortest, options.symbols), (spans[0], spans[1], offsets)
        return find_chunks(data, edges[:1], edges[1:], mode, tables.never_whole, out)
    points, kinds = scratch[:length], scratch[length:]
    widen(address, width, length, points)
    if is_raw and not look_up(points, tables.normal_forms, points):
        return NEEDS_TABLES
    for at in range(length):
        if points[at] < 0:
            return NEEDS_NORMALIZING
    if not look_up(points, tables.classes, kinds):
        return NEEDS_TABLES
    write_piece(np.int64(points.ctypes.data), length, 4, data, 0)
    cut_texts(Strings(data, edges[:1], edges[1:]), IdRows(kinds, edges), options, spans, offsets)
    for at in range(offsets[1]):
        if spans[2, at]:
            return NEEDS_DICTIONARY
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


@allocating_kernel_with_gil
def count_words(text: Text, fields: Any, seen: Ids, offsets: Offsets, ids: Ids, counts: Ids) -> int:
    """Write the trie's ids and counts for a text's n-grams of words, and return how many there are.

    `fields` is a `WordTables`. `ids` and `counts` have room for every n-gram, and one more.
    """
    tables, length = WordTables(*fields), text[2]
    data, spans = np.empty(4 * length + PADDING, np.uint8), np.empty((3, length + 8), np.int64)
    size = _find_words(text, tables, data, spans, np.empty(2 * length, np.int32))
    if size < 0:
        return size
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


@allocating_kernel_with_gil
def list_char_wb(text: Text, tables: CharTables, listed: Ids, ends: Offsets) -> int:
    """Write the trie's ids for the character n-grams of a preprocessed text, word by word, and the
    words' offsets among them. Return the number of words.

    Return NEEDS_TABLES if it has a character whose class is not known yet.
    """
    (shortest, longest), classes, unit_of, pairs = tables
    address, length, width = cpython.text_of(text[0])
    points, kinds = np.empty(length, np.int32), np.empty(length, np.int32)
    widen(address, max(width, 1), length, points)
    if not look_up(points, classes, kinds):
        return NEEDS_TABLES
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
    list_by_word(ngrams, bounds, shortest, listed, ends)
    return int(firsts[1])


@allocating_kernel_with_gil
def count_char_wb(
    text: Text, tables: CharTables, seen: Ids, offsets: Offsets, ids: Ids, counts: Ids
) -> int:
    """Do as `count_words` for the n-grams of `list_char_wb`."""
    listed, ends = np.empty((1, ids.size), np.int32), np.empty(text[2] + 2, np.int64)
    n_words = list_char_wb(text, tables, listed[0], ends)
    if n_words < 0:
        return n_words
    ends[1] = ends[n_words]  # All the words are one row.
    return count_ids(listed, ends[:2], seen, offsets, ids, counts)


@allocating_kernel_with_gil
def count_and_sort_words(
    text: Text, fields: Any, seen: Ids, row: tuple[Offsets, Ids, Ids], column_of: Ids, width: int
) -> int:
    """Do `count_words`, and then turn the ids into sorted columns."""
    offsets, ids, counts = row
    size = count_words(text, fields, seen, offsets, ids, counts)
    if size < 0:
        return size
    space = sorting_space(counts[:size], width)
    return sort_in_place(offsets, ids[:size], counts[:size], column_of, space)


@allocating_kernel_with_gil
def score_words(
    text: Text, fields: Any, seen: Ids, weighting: Weighting, table: Coefficients, scores: Floats
) -> int:
    """Do `count_words` and `score_counts`."""
    room = text[2] * WordTables(*fields).ngram_range[1] + 1
    offsets, ids, counts = np.empty(2, np.int64), np.empty(room, np.int32), np.empty(room, np.int32)
    size = count_words(text, fields, seen, offsets, ids, counts)
    if size > 0:
        score_counts(offsets, ids, counts, weighting, table, scores, np.empty(1, np.float64))
    return size


@allocating_kernel_with_gil
def score_char_wb(
    text: Text, tables: Any, seen: Ids, weighting: Weighting, table: Coefficients, scores: Floats
) -> int:
    """Do `count_char_wb` and `score_counts`."""
    room = (2 * text[2] + 2) * tables[0][1] + 1
    offsets, ids, counts = np.empty(2, np.int64), np.empty(room, np.int32), np.empty(room, np.int32)
    size = count_char_wb(text, tables, seen, offsets, ids, counts)
    if size > 0:
        score_counts(offsets, ids, counts, weighting, table, scores, np.empty(1, np.float64))
    return size
