"""Rows of features times a table of coefficients, which may be dense or sparse."""

from typing import Any

import numpy as np
from scipy import sparse

from termwise.engine.csr.matrix import Matrix, row_slabs
from termwise.engine.csr.normalize import scale_rows
from termwise.engine.jit.decorators import inlined, intrinsics, kernel, kernel_with_gil
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import INT32_MAX, Array, Floats, Ids, Offsets, offsets_of
from termwise.engine.runtime.threads import thread_map

Coefficients = tuple[Ids, Ids, Floats]
"""A float32 table of features by classes: CSR arrays, or two empty ones and all values, row by row."""

Weighting = tuple[Ids, Floats, Floats, int, float, int]
"""What turns counts into features: each id's column, or no entries if ids are columns; the tf of each
count; the term weights; the power of the norm; a factor; and the first feature's row of coefficients."""

_DENSE = np.zeros(0, np.int32)
_ONE = np.uint64(1)


def with_full_rows(table: Any) -> Any:
    """Store the zeros of a CSR table's rows that are over a quarter full. Common terms have such rows."""
    if not sparse.issparse(table):
        return table
    (height, width), lengths = table.shape, np.diff(table.indptr)
    is_full = 4 * lengths > width
    new_lengths = np.where(is_full, width, lengths)
    indptr = offsets_of(new_lengths)
    if indptr[-1] > INT32_MAX:
        return table
    in_full, was_in_full = is_full.repeat(new_lengths), is_full.repeat(lengths)
    data, indices = np.empty(indptr[-1], table.dtype), np.empty(indptr[-1], np.int32)
    data[~in_full], indices[~in_full] = table.data[~was_in_full], table.indices[~was_in_full]
    data[in_full] = table[np.flatnonzero(is_full)].toarray().ravel()
    indices[in_full] = np.tile(np.arange(width, dtype=np.int32), is_full.sum())
    return sparse.csr_array((data, indices, indptr.astype(np.int32)), (height, width))


def as_coefficients(table: Any) -> Coefficients:
    if sparse.issparse(table):
        table = table if table.has_sorted_indices else table.sorted_indices()
        indptr, indices = (
            np.require(own, np.int32, ["C", "W"]) for own in (table.indptr, table.indices)
        )
        return indptr, indices, np.require(table.data, np.float32, ["C", "W"])
    return _DENSE, _DENSE, np.require(table, np.float32, ["C", "W"]).ravel()


@inlined
def _add_row(columns: Array, values: Floats, first: int, table: Coefficients, out: Floats) -> None:
    """Add to `out` the table's rows `first + columns`, times the float64 values."""
    indptr, classes, data = table
    if indptr.size:
        for at in range(columns.size):
            intrinsics.prefetch(data, indptr[np.uint64(first + columns[at])])
            intrinsics.prefetch(classes, indptr[np.uint64(first + columns[at])])
        for at in range(columns.size):
            feature, value = np.uint64(first + columns[at]), values[at]
            start, end = np.uint64(indptr[feature]), np.uint64(indptr[feature + _ONE])
            if end - start == out.size:  # A full row needs no indices, so its loop vectorises.
                for place in range(end - start):
                    out[place] += value * data[start + place]
            else:
                for entry in range(start, end):
                    out[np.uint32(classes[entry])] += value * data[entry]
        return
    for at in range(columns.size):
        intrinsics.prefetch(data, (first + columns[at]) * out.size)
    # Four classes at a time, so that their sums stay in registers and do not wait for each other.
    last = out.size - 1
    for label in range(0, out.size, 4):
        b, c, d = min(label + 1, last), min(label + 2, last), min(label + 3, last)
        sum_a, sum_b, sum_c, sum_d = out[label], out[b], out[c], out[d]
        for at in range(columns.size):
            row, value = (first + columns[at]) * out.size, values[at]
            sum_a += value * data[np.uint64(row + label)]
            sum_b += value * data[np.uint64(row + b)]
            sum_c += value * data[np.uint64(row + c)]
            sum_d += value * data[np.uint64(row + d)]
        out[label], out[b], out[c], out[d] = sum_a, sum_b, sum_c, sum_d


@kernel
def _add_products(
    indptr: Array, indices: Array, data: Floats, table: Coefficients, out: Floats
) -> None:
    for row in range(len(out)):
        start, end = indptr[row], indptr[row + 1]
        _add_row(indices[start:end], data[start:end], 0, table, out[row])


def product(features: Matrix, table: Any) -> Floats:
    """Return a CSR matrix times a table, as a dense float64 array."""
    if table.dtype != np.float32 or not use_kernels("products", features.nnz):
        # Only the rows in use, or SciPy would convert the whole table to float64.
        used, columns = np.unique(features.indices, return_inverse=True)
        parts = features.data.astype(np.float64), columns, features.indptr
        found = sparse.csr_array(parts, (features.shape[0], len(used))) @ table[used]
        return found.toarray() if sparse.issparse(found) else found
    out, coefficients = np.zeros((features.shape[0], table.shape[1])), as_coefficients(table)

    def add(rows: slice) -> None:
        indptr = features.indptr[rows.start : rows.stop + 1]
        entries = slice(indptr[0], indptr[-1])
        values = features.data[entries].astype(np.float64, copy=False)
        _add_products(
            indptr - indptr[0], features.indices[entries], values, coefficients, out[rows]
        )

    list(thread_map(add, row_slabs(features.indptr)))
    return out


@kernel
def score_counts(
    offsets: Offsets,
    ids: Ids,
    counts: Ids,
    values: Floats,
    weighting: Weighting,
    table: Coefficients,
    out: Floats,
    known: Floats,
) -> int:
    """Weigh rows of counts, in any order, and add their products with the table to `out`.

    Each row's features are written to the start of `ids`, `counts` and `values`, which must hold the
    longest row. Return how many the last has. `known` gets each row's sum of the counts of terms
    that have a weight.
    """
    column_of, tf, weights, power, factor, first = weighting
    edges, size = intrinsics.on_stack(np.int64, 2), 0
    for row in range(len(out)):
        size = total = 0
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            column = column_of[np.uint32(ids[at])] if column_of.size else ids[at]
            if column >= 0 and weights[np.uint32(column)] != 0:
                count, place = counts[at], np.uint64(size)
                ids[place], counts[place], values[place] = column, count, tf[np.uint32(count)]
                size += 1
                total += count
        edges[0], edges[1], known[row] = 0, size, total
        scale_rows(edges, ids, values, weights, power)
        for at in range(size):
            values[at] *= factor
        _add_row(ids[:size], values, first, table, out[row])
    return size


@kernel_with_gil
def add_class_products(
    features: Ids, values: Floats, table: Coefficients, n_classes: int, label: int, out: Floats
) -> None:
    """Add to `out` each value times its feature's coefficient for one class."""
    indptr, classes, data = table
    for at in range(features.size):
        if not indptr.size:
            out[at] += values[at] * data[features[at] * n_classes + label]
            continue
        start, end = indptr[features[at]], indptr[features[at] + 1]
        for entry in range(start + label if end - start == n_classes else start, end):
            if classes[entry] == label:
                out[at] += values[at] * data[entry]
                break
