"""The kernel that finds each query's largest dot products with the documents.

It filters and then refines. Integer sums over `Postings` bound every document's score from above.
Only documents whose bound reaches the k-th best score are scored in full, in float64 and in the
order of their columns, so the scores have the same bits as those of SciPy's product.

A query's commonest terms are left out of the sums if they cannot reach that score by themselves.
The Cauchy-Schwarz inequality then bounds their part, by the query's norm over them times the
document's.
"""

import math
from typing import NamedTuple

import numpy as np

from termwise.engine.csr.postings import DENSE_LEVELS, LEVELS, TILE, TOP_CODE, CsrArrays, Postings
from termwise.engine.jit.decorators import inlined, intrinsics, kernel
from termwise.engine.runtime.dtypes import Bytes, Floats, Ids, Slots

LONGEST_QUERY = 2**22
"""A query's factors add up to this, and each may be rounded up by one: its sums fit in 32 bits."""
MAGNITUDES = 1e-60, 1e60
"""Between these, no square or quotient of the values leaves the range of float64."""

_LANES = 64
_GROUP = TILE // _LANES
"""A group is this many documents of a tile, _LANES apart, so that SIMD finds the groups' peaks."""
_SKIPPED_SHARE = 0.9
"""How much of the score to reach may come from the terms that are left out."""
_WALK_SHARE = 16
"""With under one posting for this many documents, walking the postings again beats a scan."""
_TRIAL_SHARE = 64
"""A first trial, on a query's rarest terms, may take one posting for this many documents."""
_TRIAL_K = 2
_ROUNDING = 1 - 1e-8
_ABOVE_ALL = 2**32 - 1
_FOUR = 4
_TWICE_LEVELS = 2 * LEVELS


class Scratch(NamedTuple):
    """One thread's memory. `query` and `sums` are zero between queries."""

    query: Floats
    """The current query's value in each column."""
    sums: Slots
    peaks: Slots
    """The largest sum in each group."""
    candidates: Slots
    candidate_sums: Slots
    dense_slots: Slots
    dense_factors: Slots

    @classmethod
    def of(cls, postings: Postings) -> "Scratch":
        n_dense, width = postings.dense.shape
        sizes = width, width // _GROUP, width, width, n_dense + _FOUR, n_dense + _FOUR
        return cls(np.zeros(len(postings.slots)), *(np.zeros(size, np.uint32) for size in sizes))


@inlined
def _is_worse(score: float, row: int, other_score: float, other_row: int) -> bool:
    return (score < other_score) | ((score == other_score) & (row > other_row))


@inlined
def _replace_worst(scores: Floats, rows: Ids, size: int, score: float, row: int) -> None:
    """Put a hit in the place of the worst, in a heap of `size` hits that has its worst first."""
    at, child = np.uint64(0), np.uint64(1)
    while child < np.uint64(size):
        other = min(child + np.uint64(1), np.uint64(size - 1))
        child += np.uint64(_is_worse(scores[other], rows[other], scores[child], rows[child]))
        if not _is_worse(scores[child], rows[child], score, row):
            break
        scores[at], rows[at] = scores[child], rows[child]
        at, child = child, child + child + np.uint64(1)
    scores[at], rows[at] = score, row


@inlined
def _least_sum(score: float, unit: float) -> int:
    """Return a sum that every document with this score has at least."""
    return int(min(max(score / unit * _ROUNDING, 1.0), _ABOVE_ALL))


@inlined
def _scan(dense: Bytes, n_slots: int, scratch: Scratch) -> None:
    """Add the listed dense rows to the sums, four at a time, and find each group's peak."""
    sums, slots, factors = scratch.sums, scratch.dense_slots, scratch.dense_factors
    peaks = intrinsics.on_stack(np.uint32, _LANES)
    for at in range(n_slots, n_slots + _FOUR):
        slots[at] = factors[at] = 0
    for tile in range(sums.size // TILE):
        first = np.uint64(tile * TILE)
        for at in range(0, n_slots, _FOUR):
            a, b, c, d = slots[at], slots[at + 1], slots[at + 2], slots[at + 3]
            fa, fb, fc, fd = factors[at], factors[at + 1], factors[at + 2], factors[at + 3]
            for step in range(TILE):
                row = first + np.uint64(step)
                more = fa * dense[a, row] + fb * dense[b, row]
                sums[row] += more + fc * dense[c, row] + fd * dense[d, row]
        for lane in range(_LANES):
            peaks[lane] = 0
        for member in range(_GROUP):
            for lane in range(_LANES):
                peaks[lane] = max(peaks[lane], sums[first + np.uint64(member * _LANES + lane)])
        for lane in range(_LANES):
            scratch.peaks[np.uint64(tile * _LANES + lane)] = peaks[lane]


@inlined
def _cut(sums: Slots, size: int, k: int, least: int) -> int:
    """Return a sum, from `least` up, that a few more than k of `sums[:size]` reach, by bisection."""
    if size <= 2 * k:
        return least
    largest = np.uint32(0)
    for at in range(size):
        largest = max(largest, sums[at])
    low, high = least, int(largest) + 1
    while high - low > 1 + (low >> 7):
        middle, count = (low + high) >> 1, np.uint32(0)
        for at in range(size):
            count = np.uint32(count + (sums[at] >= np.uint32(middle)))
        low, high = (middle, high) if count >= k else (low, middle)
    return low


@inlined
def _list_from_groups(scratch: Scratch, low: int, high: int) -> int:
    """Make candidates of the documents whose sums are in a range, and return their number."""
    sums, least, size = scratch.sums, np.uint32(low), 0
    for tile in range(sums.size // TILE):
        lanes = np.uint64(0)
        for lane in range(_LANES):
            reaches = scratch.peaks[np.uint64(tile * _LANES + lane)] >= least
            lanes |= np.uint64(reaches) << np.uint64(lane)
        while lanes:
            first = np.uint64(tile * TILE + intrinsics.lowest_bit(lanes))
            lanes &= lanes - np.uint64(1)
            members = np.uint64(0)
            for member in range(_GROUP):
                reaches = sums[first + np.uint64(member * _LANES)] >= least
                members |= np.uint64(reaches) << np.uint64(member)
            while members:
                row = first + np.uint64(intrinsics.lowest_bit(members) * _LANES)
                members &= members - np.uint64(1)
                scratch.candidates[size], scratch.candidate_sums[size] = row, sums[row]
                size += sums[row] < high
    return size


@inlined
def _refine(
    documents: CsrArrays,
    scratch: Scratch,
    size: int,
    low: int,
    high: int,
    unit: float,
    scores: Floats,
    rows: Ids,
) -> None:
    """Score those of `size` candidates whose sums are in a range and could still make a hit."""
    indptr, indices, data = documents
    for candidate in range(size):
        if low <= scratch.candidate_sums[candidate] < high:
            start = indptr[scratch.candidates[candidate]]
            intrinsics.prefetch(indices, start)
            intrinsics.prefetch(data, start)
            intrinsics.prefetch(data, start + 8)
    for candidate in range(size):
        if low <= scratch.candidate_sums[candidate] < high:
            row, score = np.int64(scratch.candidates[candidate]), 0.0
            for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                score += scratch.query[np.uint32(indices[at])] * data[at]
            if score != 0 and _is_worse(scores[0], rows[0], score, row):
                _replace_worst(scores, rows, scores.size, score, row)
                low = max(low, _least_sum(scores[0], unit))


@inlined
def _search(
    columns: Ids,
    values: Floats,
    skipped: int,
    rest: float,
    is_trial: bool,
    documents: CsrArrays,
    postings: Postings,
    scratch: Scratch,
    scores: Floats,
    rows: Ids,
) -> None:
    """Offer a query's best documents to a heap. A trial offers only the k likeliest.

    Its terms up to the level `skipped` are left out. `rest` is their norm times that level's step.
    """
    levels, slots, steps, dense, starts, posted, codes = postings
    sums, total = scratch.sums, rest
    for at in range(columns.size):
        column = np.uint32(columns[at])
        total += (levels[column] > skipped) * abs(values[at]) * steps[np.uint32(slots[column])]
    if total == rest:
        return
    unit = total / LONGEST_QUERY
    rest_slot, rest_factor = max(skipped, 0), np.uint32(math.ceil(rest / unit))

    n_dense = n_postings = 0
    for at in range(columns.size):
        column = np.uint32(columns[at])
        if levels[column] > skipped:
            slot = np.uint32(slots[column])
            factor = np.uint32(math.ceil(abs(values[at]) * steps[slot] / unit))
            scratch.dense_slots[n_dense], scratch.dense_factors[n_dense] = slot, factor
            n_dense += levels[column] < DENSE_LEVELS
            n_postings += starts[slot + 1] - starts[slot]
            for entry in range(np.uint64(starts[slot]), np.uint64(starts[slot + 1])):
                sums[np.uint32(posted[entry])] += factor * codes[entry]

    least, size = _least_sum(scores[0], unit), 0
    must_scan = n_dense > 0 or n_postings * _WALK_SHARE > sums.size
    if must_scan:
        scratch.dense_slots[n_dense], scratch.dense_factors[n_dense] = rest_slot, rest_factor
        _scan(dense, n_dense + (rest > 0), scratch)
        ranked, size = scratch.peaks, scratch.peaks.size
    else:
        ranked = scratch.candidate_sums
        for at in range(columns.size):
            column = np.uint32(columns[at])
            if levels[column] > skipped:
                slot = np.uint32(slots[column])
                for entry in range(np.uint64(starts[slot]), np.uint64(starts[slot + 1])):
                    row = np.uint32(posted[entry])
                    bound = np.uint32(sums[row] + rest_factor * dense[rest_slot, row])
                    scratch.candidates[np.uint64(size)], ranked[np.uint64(size)] = row, bound
                    size += (sums[row] != 0) & (bound >= least)
                    sums[row] = 0

    # The likeliest candidates go first, since their scores rule out most of the others.
    low, high = _cut(ranked, size, scores.size, least), _ABOVE_ALL
    while low < high:
        if must_scan:
            size = _list_from_groups(scratch, low, high)
        _refine(documents, scratch, size, low, high, unit, scores, rows)
        low, high = low if is_trial else _least_sum(scores[0], unit), low
    if must_scan:
        for at in range(sums.size):
            sums[at] = 0


@kernel
def find_best_rows(
    queries: CsrArrays,
    documents: CsrArrays,
    postings: Postings,
    threshold: float,
    scratch: Scratch,
    best_scores: Floats,
    best_rows: Ids,
) -> None:
    """Write each query's hits, best first. Where they run out, the row is -1."""
    indptr, all_columns, all_values = queries
    levels, slots, steps, _, starts, _, _ = postings
    squares = intrinsics.on_stack(np.float64, _TWICE_LEVELS)
    lengths = intrinsics.on_stack(np.int64, _TWICE_LEVELS)
    for number in range(len(best_rows)):
        scores, rows = best_scores[number], best_rows[number]
        columns = all_columns[indptr[number] : indptr[number + 1]]
        values = all_values[indptr[number] : indptr[number + 1]]
        for level in range(LEVELS + 1):
            squares[level], lengths[level] = 0, 0
        for at in range(columns.size):
            column = np.uint32(columns[at])
            scratch.query[column] = values[at]
            squares[levels[column]] += values[at] * values[at]
            lengths[levels[column]] += starts[slots[column] + 1] - starts[slots[column]]

        floor = threshold
        for attempt in range(scores.size > _TRIAL_K, 2):
            is_trial, skipped, rest, total = attempt == 0, -1, 0.0, 0.0
            if is_trial:
                skipped = LEVELS
                while skipped >= DENSE_LEVELS:
                    total += lengths[skipped]
                    if total * _TRIAL_SHARE > scratch.sums.size:
                        break
                    skipped -= 1
            else:
                for level in range(LEVELS):
                    total += squares[level]
                    if math.sqrt(total) * steps[level] * TOP_CODE >= _SKIPPED_SHARE * floor:
                        break
                    skipped, rest = level, math.sqrt(total) * steps[level]
            for at in range(scores.size):  # Placeholders, which only a higher score beats.
                scores[at], rows[at] = -np.inf if is_trial else floor, -1
            _search(
                columns, values, skipped, rest, is_trial, documents, postings, scratch, scores, rows
            )
            floor = max(floor, scores[0] - abs(scores[0]) * (1 - _ROUNDING))

        for size in range(scores.size - 1, 0, -1):
            score, row = scores[size], np.int64(rows[size])
            scores[size], rows[size] = scores[0], rows[0]
            _replace_worst(scores, rows, size, score, row)
        for at in range(columns.size):
            scratch.query[np.uint32(columns[at])] = 0
