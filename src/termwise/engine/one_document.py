"""One short document, from a str to a sorted row in two calls.

They run the kernels that count a batch. For so little text, the Python between those would cost
several times their work.
"""

from typing import Any

import numpy as np

from termwise.engine.buffers.codepoints import look_up
from termwise.engine.buffers.from_str import ASCII, widen, write_piece
from termwise.engine.csr.sort_rows import sort_in_place, sorting_space
from termwise.engine.jit.decorators import allocating_kernel, bits, kernel_with_gil, objects
from termwise.engine.runtime.dtypes import Bytes, Flags, Ids, Offsets
from termwise.engine.termdict.pair_table import number_pairs
from termwise.engine.termdict.string_table import intern
from termwise.engine.tokenize.ascii_split import find_chunks, lower_ascii, word_mode
from termwise.engine.tokenize.unicode_split import cut_texts

UNFOLDED, UNFINISHED = -1, -2
"""Python must first normalise the text; or it has new characters, or runs for the dictionary."""


@kernel_with_gil
def find_words(
    text: int,
    folds: Ids,
    classes: Ids,
    never_whole: Flags,
    lower: bool,
    han: int,
    shortest: int,
    symbols: bool,
    scripts: bool,
    data: Bytes,
    spans: Offsets,
    scratch: Ids,
) -> int:
    """Write the text to `data`, and its words' starts and ends to `spans`. Return how many.

    `folds` and `classes` are the arrays of `PointTable`s. Empty `folds` mean a normalised text.
    """
    address, length, width = objects.text_of(text)
    edges, offsets = bits.on_stack(np.int64, 2), bits.on_stack(np.int64, 2)
    edges[0], edges[1] = 0, length
    if width == ASCII:
        write_piece(address, length, width, data, 0)
        if lower and folds.size:
            lower_ascii(data[:length])
        mode = word_mode(shortest, symbols)
        return find_chunks(
            data, edges[:1], edges[1:], mode, never_whole, spans[0], spans[1], offsets
        )
    points, kinds = scratch[:length], scratch[length:]
    widen(address, width, length, points)
    if folds.size and not look_up(points, folds, points):
        return UNFINISHED
    for at in range(length):
        if points[at] < 0:
            return UNFOLDED
    if not look_up(points, classes, kinds):
        return UNFINISHED
    write_piece(np.int64(points.ctypes.data), length, 4, data, 0)
    cut_texts(data, edges[:1], kinds, edges, han, shortest, symbols, scripts, spans, offsets)
    for at in range(offsets[1]):
        if spans[2, at]:
            return UNFINISHED
    return int(offsets[1])


@allocating_kernel
def count_words(
    data: Bytes,
    spans: Offsets,
    size: int,
    offsets: Offsets,
    ids: Ids,
    counts: Ids,
    shortest: int,
    longest: int,
    stop_words: Any,
    units: Any,
    roots: Ids,
    pairs: Any,
    column_of: Ids,
    n_columns: int,
) -> int:
    """Write the words' row, and return its size. Three tables come as their `state`s.

    `ids` and `counts` have room for `size * longest` entries, and one more.
    """
    starts, ends = spans[0, :size], spans[1, :size]
    words, grams, found = (
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
    )
    has_stop_words = stop_words[-1] > 0
    if has_stop_words:
        intern(data, starts, ends, found, 0, *stop_words, False)
    intern(data, starts, ends, words, 0, *units, False)
    kept = total = 0
    for at in range(size):
        words[kept] = grams[kept] = roots[words[at]] if words[at] >= 0 else -1
        kept += not has_stop_words or found[at] < 0
    for n in range(1, min(longest, kept) + 1):
        width = kept - n + 1
        if n > 1:
            number_pairs(grams[:width], words[n - 1 : kept], found[:width], *pairs, False)
            grams, found = found, grams
        for at in range(width):
            ids[total], counts[total] = grams[at], 1
            total += (grams[at] >= 0) & (n >= shortest)
    offsets[0], offsets[1] = 0, total
    space = sorting_space(counts[:total], n_columns)
    return sort_in_place(offsets, ids[:total], counts[:total], column_of, space)
