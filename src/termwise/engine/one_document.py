"""One short document, from a str to a row of counts in one call, and to its scores in another.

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
from termwise.engine.csr.sort_rows import sort_in_place
from termwise.engine.jit.decorators import cpython, inlined, intrinsics, kernel_with_gil
from termwise.engine.runtime.dtypes import Bytes, Flags, Floats, Ids, Offsets
from termwise.engine.termdict.pair_table import PairTableState, number_pairs
from termwise.engine.termdict.string_table import StringTableState, intern
from termwise.engine.tokenize.ascii_split import find_chunks, lower_ascii, word_mode
from termwise.engine.tokenize.char_ngrams import list_by_word, write_padded_words
from termwise.engine.tokenize.unicode_split import RuleOptions, cut_texts, write_pieces

RAW, NORMALIZED, HAN_PIECES = range(3)
"""What a kernel is given the address of: a text as it came, a text that Python has normalised, or
the list of pieces that the dictionary made of the runs of Han that the last call found."""

NEEDS_NORMALIZING, NEEDS_TABLES, NEEDS_DICTIONARY = -1, -2, -3
"""Why a kernel gave up: a character has no normal form of its own, so Python must normalise the
text first; the text has a character that the tables lack; or it has Han for the dictionary."""

CharTables = tuple[int, Ids, Ids, Ids, PairTableState]
"""The shortest n; each character's normal form, class and id in the trie; and the trie's pairs."""

Row = tuple[Offsets, Ids, Ids]
"""The offsets, ids and counts of one row, with room to spare."""


class WordTables(NamedTuple):
    """What turns a text into a row. Kernels take it as a plain tuple, which Numba reads sooner."""

    normal_forms: Ids
    classes: Ids
    never_whole: Flags
    lower: bool
    rule_options: tuple[Any, ...]
    shortest: int
    stop_words: StringTableState
    units: StringTableState
    roots: Ids
    pairs: PairTableState


class Scratch(NamedTuple):
    """The memory for counting one text. Kernels take it as a plain tuple too."""

    utf8: Bytes
    """Row 0 has the text, and row 1 its runs of Han, one a line."""
    spans: Offsets
    """Rows of places: 0 and 1 say where words start and end, and the others lead up to that."""
    points: Ids
    """Three rows, with an entry for each character or word."""
    ngrams: Ids
    """A row of ids for each n-gram length."""
    listed: Ids
    """One row, of the ids of character n-grams word by word."""
    seen: Ids
    """A zero for each id, which `count_ids` leaves as it found it."""
    row: Row


def new_scratch(n_characters: int, longest: int, n_ids: int) -> Scratch:
    """Make room for a text of this length, in n-grams up to `longest`."""
    width = 2 * n_characters + 8  # Words padded with spaces, or pieces of Han and line breaks.
    room = width * longest + 1
    return Scratch(
        utf8=np.empty((2, 5 * n_characters + PADDING), np.uint8),
        spans=np.empty((7, width), np.int64),
        points=np.empty((3, width), np.int32),
        ngrams=np.empty((longest, width), np.int32),
        listed=np.empty((1, room), np.int32),
        seen=np.zeros(n_ids + 1, np.int32),
        row=(np.empty(2, np.int64), np.empty(room, np.int32), np.empty(room, np.int32)),
    )


@inlined
def _classify(text: int, stage: int, normal_forms: Ids, classes: Ids, out: Ids) -> int:
    """Write a text's normal code points to `out[0]`, and their classes to `out[1]`. Return how many."""
    address, length, width = cpython.text_of(text)
    points = out[0, :length]
    widen(address, width + (width == ASCII), length, points)
    if stage == RAW and not look_up(points, normal_forms, points):
        return NEEDS_TABLES
    for at in range(length):
        if points[at] < 0:
            return NEEDS_NORMALIZING
    return int(length) if look_up(points, classes, out[1]) else NEEDS_TABLES


@inlined
def _list_han_runs(data: Bytes, spans: Offsets, size: int, lines: Bytes) -> int:
    """Copy the spans that are flagged for the dictionary, a line each. Return the number of bytes."""
    written = 0
    for word in range(size):
        if spans[2, word]:
            for at in range(spans[0, word], spans[1, word]):
                lines[written] = data[at]
                written += 1
            lines[written] = 10
            written += 1
    return written


@inlined
def _find_words(text: int, stage: int, tables: WordTables, scratch: Scratch) -> int:
    """Write the text to the scratch, with its words' starts and ends. Return how many there are.

    With NEEDS_DICTIONARY, the offsets of the scratch's row hold the numbers of spans and of bytes of Han.
    """
    data, spans, (found, _, _) = scratch.utf8[0], scratch.spans, scratch.row
    options, edges = RuleOptions(*tables.rule_options), intrinsics.on_stack(np.int64, 2)
    n_pieces = 0
    if stage == HAN_PIECES:
        n_pieces = cpython.size_of(text)
        for piece in range(n_pieces):
            spans[5, piece] = cpython.text_of(cpython.item_of(text, piece))[1]
    else:
        address, length, width = cpython.text_of(text)
        edges[0], edges[1] = 0, length
        if width == ASCII:
            cpython.copy_from(data, 0, address, length)
            if stage == RAW and tables.lower:
                lower_ascii(data[:length])
            mode, out = word_mode(options.shortest, options.symbols), (spans[0], spans[1], found)
            return find_chunks(data, edges[:1], edges[1:], mode, tables.never_whole, out)
        points = scratch.points
        outcome = _classify(text, stage, tables.normal_forms, tables.classes, points)
        if outcome < 0:
            return outcome
        write_piece(np.int64(points.ctypes.data), length, 4, data, 0)
        whole = Strings(data, edges[:1], edges[1:])
        cut_texts(whole, IdRows(points[1], edges), options, spans[2:], found)
        found[0], found[1] = found[1], _list_han_runs(data, spans[2:], found[1], scratch.utf8[1])
        if found[1]:
            return NEEDS_DICTIONARY
    cut = Strings(data, spans[2, : found[0]], spans[3, : found[0]])
    write_pieces(cut, spans[4], spans[5, :n_pieces], spans, spans[6])
    return int(spans[6, found[0]])


@inlined
def _extend_ngrams(ngrams: Ids, continuing: Ids, pairs: PairTableState) -> None:
    """Fill `ngrams[1:]` from `ngrams[0]`, as `TermTrie.ngram_ids` does. `continuing` has the units
    that an n-gram may go on to, and -1 for the others."""
    size = continuing.size
    for n in range(1, len(ngrams)):
        width = size - n if size > n else 0
        number_pairs(ngrams[n - 1, :width], continuing[n:size], ngrams[n, :width], pairs, False)
        for at in range(width, size):
            ngrams[n, at] = -1


@kernel_with_gil
def count_words(text: int, stage: int, table_fields: Any, scratch_fields: Any) -> int:
    """Write the trie's ids and counts for a text's n-grams of words to the scratch's row. Return how
    many there are, or why not."""
    tables, scratch = WordTables(*table_fields), Scratch(*scratch_fields)
    size = _find_words(text, stage, tables, scratch)
    if size < 0:
        return size
    strings = scratch.utf8[0], scratch.spans[0, :size], scratch.spans[1, :size]
    units, stops, ngrams = scratch.points[0, :size], scratch.points[1, :size], scratch.ngrams
    has_stop_words = tables.stop_words[-1] > 0
    if has_stop_words:
        intern(strings, stops, 0, tables.stop_words, False)
    intern(strings, units, 0, tables.units, False)
    kept = 0
    for at in range(size):
        ngrams[0, kept] = units[kept] = tables.roots[units[at]] if units[at] >= 0 else -1
        kept += not has_stop_words or stops[at] < 0
    _extend_ngrams(ngrams, units[:kept], tables.pairs)
    edges = intrinsics.on_stack(np.int64, 2)
    edges[0], edges[1] = 0, kept
    return count_ids(ngrams[tables.shortest - 1 :], edges, scratch.seen, *scratch.row)


@kernel_with_gil
def count_char_wb(text: int, stage: int, tables: CharTables, scratch_fields: Any) -> int:
    """Do as `count_words` for the character n-grams inside words.

    It leaves their ids in the scratch's `listed`, word by word. Row 1 of its `spans` has the words'
    offsets among them, and `spans[2, 1]` the number of words.
    """
    shortest, normal_forms, classes, unit_of, pairs = tables
    _, spans, points, ngrams, listed, seen, row = scratch_fields
    length = _classify(text, stage, normal_forms, classes, points)
    if length < 0:
        return length
    edges, firsts = intrinsics.on_stack(np.int64, 2), spans[2]
    edges[0], edges[1] = 0, length
    write_padded_words(points[0], edges, points[1], points[2], spans[0], firsts)
    bounds = spans[0, : firsts[1] + 1]
    units = points[2, : bounds[-1]]
    look_up(units, unit_of, units)
    for at in range(units.size):
        ngrams[0, at] = units[at] = units[at] if units[at] >= 0 else -1
    for word in range(firsts[1]):
        units[bounds[word]] = -1
    _extend_ngrams(ngrams, units, pairs)
    list_by_word(ngrams, bounds, shortest, listed[0], spans[1])
    edges[1] = spans[1, firsts[1]]
    return count_ids(listed, edges, seen, *row)


@kernel_with_gil
def sort_row(row: Row, column_of: Ids, space: Any) -> int:
    """Do `sort_in_place`, and keep the GIL."""
    offsets, ids, counts = row
    return sort_in_place(offsets, ids[: offsets[1]], counts, column_of, space)


@kernel_with_gil
def score_row(
    row: Row, values: Floats, weighting: Weighting, table: Coefficients, scores: Floats
) -> int:
    """Do `score_counts`, and keep the GIL."""
    return score_counts(*row, values, weighting, table, scores, intrinsics.on_stack(np.float64, 1))
