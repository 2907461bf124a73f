"""One short document, from a str to a sorted row in two calls.

Both kernels are built from those that count a batch. For so little text, the Python between those
would cost several times their work. Only dropping stop words and the loop over n-gram lengths are
written again here, because a batch does them in Python.
"""

from typing import Any, NamedTuple

import numpy as np

from termwise.engine.buffers.codepoints import look_up
from termwise.engine.buffers.from_str import ASCII, widen, write_piece
from termwise.engine.buffers.strings import IdRows, Strings
from termwise.engine.csr.sort_rows import sort_in_place, sorting_space
from termwise.engine.jit.decorators import allocating_kernel, cpython, intrinsics, kernel_with_gil
from termwise.engine.runtime.dtypes import Bytes, Flags, Ids, Offsets
from termwise.engine.termdict.pair_table import PairTableState, number_pairs
from termwise.engine.termdict.string_table import StringTableState, intern
from termwise.engine.tokenize.ascii_split import find_chunks, lower_ascii, word_mode
from termwise.engine.tokenize.unicode_split import RuleOptions, cut_texts

Rule = tuple[Ids, Flags, bool, tuple[Any, ...]]
"""The table of classes, `NEVER_WHOLE`, whether to lower, and the fields of the `RuleOptions`."""

NEEDS_NORMALIZING, NEEDS_BATCH = -1, -2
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
        return NEEDS_BATCH
    for at in range(length):
        if points[at] < 0:
            return NEEDS_NORMALIZING
    if not look_up(points, classes, kinds):
        return NEEDS_BATCH
    write_piece(np.int64(points.ctypes.data), length, 4, data, 0)
    cut_texts(Strings(data, edges[:1], edges[1:]), IdRows(kinds, edges), options, spans, offsets)
    for at in range(offsets[1]):
        if spans[2, at]:
            return NEEDS_BATCH
    return int(offsets[1])


@allocating_kernel
def count_words(
    data: Bytes, spans: Offsets, size: int, fields: Any, offsets: Offsets, ids: Ids, counts: Ids
) -> int:
    """Write the row of `size` words, and return its number of entries.

    `fields` is a `TermTables` as a plain tuple, whose type Numba finds sooner. `ids` and `counts`
    have room for every n-gram, and one more.
    """
    tables, strings = TermTables(*fields), (data, spans[0, :size], spans[1, :size])
    shortest, longest = tables.ngram_range
    words = np.empty(size, np.int32)
    ngrams, found = np.empty(size, np.int32), np.empty(size, np.int32)
    has_stop_words = tables.stop_words[-1] > 0
    if has_stop_words:
        intern(strings, found, 0, tables.stop_words, False)
    intern(strings, words, 0, tables.units, False)
    kept = total = 0
    for at in range(size):
        words[kept] = ngrams[kept] = tables.roots[words[at]] if words[at] >= 0 else -1
        kept += not has_stop_words or found[at] < 0
    for n in range(1, min(longest, kept) + 1):
        width = kept - n + 1
        if n > 1:
            number_pairs(ngrams[:width], words[n - 1 : kept], found[:width], tables.pairs, False)
            ngrams, found = found, ngrams
        for at in range(width):
            ids[total], counts[total] = ngrams[at], 1
            total += (ngrams[at] >= 0) & (n >= shortest)
    offsets[0], offsets[1] = 0, total
    space = sorting_space(counts[:total], tables.n_columns)
    return sort_in_place(offsets, ids[:total], counts[:total], tables.column_of, space)
