"""An inverted index of upper bounds, from which `best_rows` learns which documents to score.

Each entry is a one-byte code: its magnitude in steps of its column, rounded up. So a sum over codes
is never less than the dot product, and it is zero only if no term is shared.
"""

import math
from typing import NamedTuple

import numpy as np

from termwise.engine.jit.decorators import kernel
from termwise.engine.runtime.dtypes import Bytes, Floats, Ids, Offsets, offsets_of

CsrArrays = tuple[Offsets, Ids, Floats]
"""The indptr, indices and float64 data of rows that are sorted, and hold no repeat and no zero."""

TILE = 2048
"""Documents are scanned in tiles of this many, whose sums stay in the first-level cache."""
LEVELS = 16
"""A term's level says how rare it is. Half an octave of document frequency makes a level."""
DENSE_LEVELS = 4
"""Terms below this level, which over a 16th of the documents hold, have a code for every document.
SIMD adds those faster than their postings could be scattered."""
TOP_CODE = 255


class Postings(NamedTuple):
    """The documents by term. The first LEVELS rows of `dense` and `steps` are not for terms: they
    bound each document's norm over its terms up to that level."""

    levels: Bytes
    """Each column's level. It is LEVELS for the rarest."""
    slots: Ids
    """Each column's row of `dense` and `steps`, or else its place in `steps` and `starts`."""
    steps: Floats
    """What one unit of a slot's codes is worth."""
    dense: Bytes
    starts: Offsets
    rows: Ids
    codes: Bytes


@kernel
def _measure_columns(documents: CsrArrays, counts: Offsets, largest: Floats) -> None:
    _, indices, data = documents
    for at in range(indices.size):
        column = np.uint32(indices[at])
        counts[column] += 1
        largest[column] = max(largest[column], abs(data[at]))


@kernel
def _fill(documents: CsrArrays, postings: Postings, ends: Offsets, squares: Floats) -> None:
    """Write the terms' codes, and add each entry's square to `squares[row, level]`."""
    indptr, indices, data = documents
    levels, slots, steps, dense, _, rows, codes = postings
    for row in range(indptr.size - 1):
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            column, value = np.uint32(indices[at]), abs(data[at])
            slot, level = np.uint32(slots[column]), levels[column]
            code = math.ceil(value / steps[slot])
            squares[row, level] += value * value
            if level < DENSE_LEVELS:
                dense[slot, row] = code
            else:
                end = np.uint64(ends[slot])
                rows[end], codes[end] = row, code
                ends[slot] += 1


def _step(largest: Floats) -> Floats:
    """Return a step by which no code passes TOP_CODE, however a division is rounded."""
    return largest / (TOP_CODE - 0.01)


def invert(documents: CsrArrays, n_columns: int) -> Postings:
    """Index some documents. It takes five bytes an entry, and up to 16 for a common term's."""
    n_rows = len(documents[0]) - 1
    counts, largest = np.zeros(n_columns, np.int64), np.zeros(n_columns)
    _measure_columns(documents, counts, largest)
    octaves = np.log2(max(n_rows, 1) / np.maximum(counts, 1e-9))
    levels = (2 * octaves - 4).clip(0, LEVELS).astype(np.uint8)
    is_dense = levels < DENSE_LEVELS
    order = np.argsort(~is_dense, kind="stable")
    slots = np.empty(n_columns, np.int32)
    slots[order] = np.arange(LEVELS, LEVELS + n_columns)
    steps = np.append(np.zeros(LEVELS), _step(largest[order]))
    starts = offsets_of(np.append(np.zeros(LEVELS, np.int64), (counts * ~is_dense)[order]))
    dense = np.zeros((LEVELS + is_dense.sum(), -(-n_rows // TILE) * TILE), np.uint8)
    rows, codes = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint8)
    postings = Postings(levels, slots, steps, dense, starts, rows, codes)

    squares = np.zeros((n_rows, LEVELS + 1))
    _fill(documents, postings, starts.copy(), squares)
    total = np.zeros(n_rows)
    for level in range(LEVELS):
        total += squares[:, level]
        if total.any():
            norms = np.sqrt(total)
            steps[level] = _step(norms.max())
            dense[level, :n_rows] = np.ceil(norms / steps[level])
    return postings
