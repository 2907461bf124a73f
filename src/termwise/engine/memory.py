"""Memory for tables and scratch space.

Page faults and TLB misses cost more than most kernels' own work, above all in a virtual machine.
So large arrays ask for huge pages, and scratch space is used again.
"""

import math
import mmap
from contextlib import suppress
from typing import Any

import numpy as np

from termwise.engine.arrays import Array, Ids
from termwise.engine.threads import thread_map

_HUGE_PAGE = 2**21
_ROWS_A_TASK = 2**17


def zeros(shape: int | tuple[int, ...], dtype: Any) -> Array:
    """Like `np.zeros`, but on huge pages where Linux offers them and the array is large."""
    size = (math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
    if size < _HUGE_PAGE or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.zeros(shape, dtype)
    pages = mmap.mmap(-1, size + 2 * _HUGE_PAGE, mmap.MAP_PRIVATE)
    with suppress(OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    address = np.frombuffer(pages, np.uint8, 1).ctypes.data
    return np.ndarray(shape, dtype, pages, -address % _HUGE_PAGE)


def with_room(array: Array, rows: int) -> Array:
    """Return the array, or a zero-extended copy, with at least this many rows.

    A copy at least doubles, so that growing step by step takes linear time.
    """
    if rows <= len(array):
        return array
    grown = zeros((max(rows, 2 * len(array)), *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def taken(table: Array, ids: Ids, n_jobs: int | None) -> Array:
    """Return `table[ids]` for ids that are known to be in range, as a table."""
    out = zeros((len(ids), *table.shape[1:]), table.dtype)
    parts = (slice(first, first + _ROWS_A_TASK) for first in range(0, len(ids), _ROWS_A_TASK))
    list(thread_map(lambda part: table.take(ids[part], 0, out[part], "clip"), parts, n_jobs))
    return out


def inverse(ids: Ids, size: int, values: Ids | None = None) -> Ids:
    """Return a table from each id to its place among `ids`, or to its value; from others to -1."""
    table = zeros(size, np.int32)
    table.fill(-1)
    table[ids] = np.arange(len(ids), dtype=np.int32) if values is None else values
    return table


class Buffer:
    """Memory that one thread uses again for every batch."""

    def __init__(self, dtype: Any) -> None:
        self._array = np.empty(0, dtype)

    def __call__(self, size: int) -> Array:
        """Return room for this many items. What the call before returned is overwritten."""
        if size > len(self._array):
            allocate = np.empty if size * self._array.itemsize < 2 * _HUGE_PAGE else zeros
            self._array = allocate(size + size // 4, self._array.dtype)
        return self._array[:size]


class Store:
    """Keeps copies of many small arrays in a few large ones."""

    def __init__(self) -> None:
        self._free, self._total = np.empty(0, np.int32), 0

    def keep(self, ids: Ids) -> Ids:
        self._total += len(ids)
        if len(ids) < 2**12 or self._total < 2**18:
            return ids.copy()
        if len(ids) > len(self._free):
            self._free = zeros(max(len(ids), 2**21), np.int32)
        kept, self._free = self._free[: len(ids)], self._free[len(ids) :]
        kept[:] = ids
        return kept
