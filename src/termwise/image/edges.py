"""The entries of a pixel graph, as the three arrays of a COO matrix.

Entries come in scikit-learn's order: the edges along z, y and x, the same edges reversed, and then
the diagonal. Each array is allocated once and filled in place.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from math import prod
from typing import TypeAlias

import numpy as np

from termwise.engine.csr.matrix import index_dtype
from termwise.engine.runtime.dtypes import Array, Flags
from termwise.engine.runtime.threads import thread_map

Shape: TypeAlias = tuple[int, ...]

_ENTRIES_WORTH_THREADS = 2**20


@dataclass(frozen=True)
class Entries:
    """A symmetric matrix of `n_nodes` rows. The last `n_nodes` entries are its diagonal."""

    data: Array
    rows: Array
    columns: Array
    n_nodes: int


class _Links:
    """The pairs of neighbours along one axis. They lie `step` apart in the flattened grid."""

    def __init__(self, shape: Shape, axis: int, mask: Flags | None) -> None:
        self.step = prod(shape[axis + 1 :])
        self.run = shape[axis] * self.step
        self.starts: Array | None = None
        if mask is None:
            self.count = prod(shape[:axis]) * (self.run - self.step)
            return
        linked = np.empty(mask.size, bool)
        np.logical_and(mask[: -self.step], mask[self.step :], out=linked[: -self.step])
        linked.reshape(-1, self.run)[:, -self.step :] = False
        self.starts = linked.nonzero()[0]
        self.count = len(self.starts)

    def ends(self, values: Array) -> tuple[Array, Array]:
        """Pick from a flattened grid the values at the near and at the far end of each link."""
        if self.starts is not None:
            return values.take(self.starts), values[self.step :].take(self.starts)
        runs = values.reshape(-1, self.run)
        return runs[:, : -self.step], runs[:, self.step :]


def _write_distances(near: Array, far: Array, out: Array) -> None:
    """Write |near - far|. For a signed integer, the bits are right when read as unsigned."""
    out = out.reshape(near.shape)
    if out.dtype.kind == "b":
        np.not_equal(near, far, out=out)
    elif out.dtype.kind in "iu":
        np.maximum(near, far, out=out)
        out -= np.minimum(near, far)
    else:
        np.abs(np.subtract(near, far, out=out), out=out)


def _unwrapped(data: Array, n_nodes: int) -> Array:
    """Return the data in a wider type if a distance overflowed, as from -100 to 100 does in int8."""
    distances, diagonal = data[: len(data) - n_nodes], data[len(data) - n_nodes :]
    if data.dtype.kind != "i" or distances[: len(distances) // 2].min(initial=0) >= 0:
        return data
    return np.concatenate([distances.view(f"u{data.itemsize}"), diagonal])


def graph_entries(shape: Shape, mask: Flags | None, weights: Array | np.dtype) -> Entries:
    """Link the neighbouring pixels of a grid that a flat mask keeps.

    `weights` is the flattened image, or a dtype to have ones of that type everywhere.
    """
    n_pixels = prod(shape)
    axes = [_Links(shape, axis, mask) for axis in (2, 1, 0) if shape[axis] > 1 and n_pixels]
    bounds = [0, *accumulate(links.count for links in axes)]
    kept = slice(None) if mask is None else mask.nonzero()[0]
    n_edges = bounds[-1]
    n_nodes = n_pixels if isinstance(kept, slice) else len(kept)
    size = 2 * n_edges + n_nodes

    rows, columns = (np.empty(size, index_dtype(size)) for _ in range(2))
    data = np.empty(size, weights if isinstance(weights, np.dtype) else weights.dtype)
    diagonal = slice(2 * n_edges, None)
    nodes = numbers = np.arange(n_nodes, dtype=rows.dtype)
    if mask is not None:
        nodes = np.empty(n_pixels, rows.dtype)
        nodes[kept] = numbers

    def fill_indices(links: _Links, forth: slice, back: slice) -> None:
        near, far = links.ends(nodes)
        rows[forth].reshape(near.shape)[...] = near
        columns[forth].reshape(far.shape)[...] = far
        rows[back], columns[back] = columns[forth], rows[forth]

    def fill_weights(links: _Links, forth: slice, back: slice) -> None:
        if isinstance(weights, np.dtype):
            data[forth] = data[back] = 1
        else:
            _write_distances(*links.ends(weights), data[forth])
            data[back] = data[forth]

    def fill_diagonal() -> None:
        rows[diagonal] = columns[diagonal] = numbers
        data[diagonal] = 1 if isinstance(weights, np.dtype) else weights[kept]

    jobs: list[Callable[[], None]] = [
        partial(fill, links, slice(start, stop), slice(n_edges + start, n_edges + stop))
        for fill in (fill_indices, fill_weights)
        for links, (start, stop) in zip(axes, pairwise(bounds), strict=True)
    ]
    jobs.append(fill_diagonal)
    n_jobs = -1 if size >= _ENTRIES_WORTH_THREADS else 1
    list(thread_map(lambda job: job(), jobs, n_jobs))
    if not isinstance(weights, np.dtype):
        data = _unwrapped(data, n_nodes)
    return Entries(data, rows, columns, n_nodes)
