"""One short ASCII document, from bytes to a sorted row in a single call.

These are the kernels that count a batch. For so little text, the Python between them would cost
several times their work.
"""

from typing import Any

import numpy as np

from termwise.engine.arrays import Bytes, Ids, Offsets
from termwise.engine.chunks import find_chunks
from termwise.engine.jit import allocating_kernel
from termwise.engine.pairs import number_pairs
from termwise.engine.sorting import sort_in_place, sorting_space
from termwise.engine.table import intern


@allocating_kernel
def count_one(
    data: Bytes,
    length: int,
    mode: int,
    shortest_word: int,
    shortest: int,
    longest: int,
    stop_words: Any,
    units: Any,
    roots: Ids,
    pairs: Any,
    column_of: Ids,
    n_columns: int,
    offsets: Offsets,
    ids: Ids,
    counts: Ids,
) -> int:
    """Write the row to the last three arrays, and return its size. Three tables come as `state`s.

    `data` is padded, and `ids` and `counts` have room for `length * longest` entries.
    """
    spans, zero, learn = np.empty((2, length + 16), np.int64), length - length, length < 0
    starts, ends, edges = spans[0], spans[1], np.zeros(2, np.int64)
    edges[1] = length
    size = find_chunks(
        data, edges[:1], edges[1:], mode, np.empty(0, np.bool_), starts, ends, offsets
    )
    stopped, words, grams = counts[:size], np.empty(size, np.int32), np.empty(size, np.int32)
    has_stop_words = stop_words[-1] > 0
    if has_stop_words:
        intern(data, starts[:size], ends[:size], stopped, zero, *stop_words, learn)
    intern(data, starts[:size], ends[:size], words, zero, *units, learn)
    kept = total = 0
    for at in range(size):
        words[kept] = grams[kept] = roots[words[at]] if words[at] >= 0 else -1
        kept += (ends[at] - starts[at] >= shortest_word) & (stopped[at] < 0 or not has_stop_words)
    found = np.empty(kept, np.int32)
    for n in range(1, min(longest, kept) + 1):
        width = kept - n + 1
        if n > 1:
            number_pairs(grams[:width], words[n - 1 : kept], found[:width], *pairs, learn)
            grams, found = found, grams
        for at in range(width):
            ids[total], counts[total] = grams[at], 1
            total += (grams[at] >= 0) & (n >= shortest)
    offsets[1] = total
    space = sorting_space(counts[:total], n_columns)
    return sort_in_place(offsets, ids[:total], counts[:total], column_of, space)
