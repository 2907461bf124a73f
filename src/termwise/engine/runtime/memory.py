"""Memory for tables.

Page faults and TLB misses cost more than most kernels' own work, above all in a virtual machine.
So large arrays ask for huge pages.
"""

import math
import mmap
from contextlib import suppress
from typing import Any, Self

import numpy as np

from termwise.engine.runtime.dtypes import Array, Bytes, Ids
from termwise.engine.runtime.threads import thread_map

HUGE_PAGE = 2**21
HAS_HUGE_PAGES = hasattr(mmap, "MADV_HUGEPAGE")
_ROWS_PER_TASK = 2**17


def huge_pages(size: int) -> Bytes:
    """Map zeroed memory that starts at the edge of a huge page."""
    pages = mmap.mmap(-1, size + 2 * HUGE_PAGE, mmap.MAP_PRIVATE)
    with suppress(OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    memory = np.frombuffer(pages, np.uint8)
    return memory[-memory.ctypes.data % HUGE_PAGE :][:size]


def _allocate(shape: int | tuple[int, ...], dtype: Any, allocate_small: Any) -> Array:
    size = (math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
    if size < HUGE_PAGE // 2 or not HAS_HUGE_PAGES:
        return allocate_small(shape, dtype)
    return np.ndarray(shape, dtype, huge_pages(size))


def zeros(shape: int | tuple[int, ...], dtype: Any) -> Array:
    """Like `np.zeros`, but on huge pages where Linux offers them and the array is large."""
    return _allocate(shape, dtype, np.zeros)


def empty(shape: int | tuple[int, ...], dtype: Any) -> Array:
    """Like `np.empty`, but on huge pages as `zeros` is.

    A batch's temporaries are quicker from NumPy, which hands the same memory out again.
    """
    return _allocate(shape, dtype, np.empty)


def with_room(array: Array, rows: int) -> Array:
    """Return the array, or a zero-extended copy, with at least this many rows.

    A copy at least doubles, so that growing step by step takes linear time.
    """
    if rows <= len(array):
        return array
    grown = zeros((max(rows, 2 * len(array)), *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def take_rows(table: Array, ids: Ids) -> Array:
    """Return `table[ids]`, on threads and huge pages. The ids must be in range."""
    out = empty((len(ids), *table.shape[1:]), table.dtype)
    parts = (slice(first, first + _ROWS_PER_TASK) for first in range(0, len(ids), _ROWS_PER_TASK))
    list(thread_map(lambda part: table.take(ids[part], 0, out[part], "clip"), parts))
    return out


def inverse_map(ids: Ids, size: int, values: Ids | None = None) -> Ids:
    """Return a table that maps `ids[i]` to i, or to `values[i]`, and every other id to -1."""
    table = empty(size, np.int32)
    table.fill(-1)
    table[ids] = np.arange(len(ids), dtype=np.int32) if values is None else values
    return table


class GrowableArrays:
    """A base for tables whose arrays change in place, and have spare room at their ends.

    Unpickling copies the arrays, since joblib and Dask may hand them over as read-only or shared.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, np.array(value) if isinstance(value, np.ndarray) else value)

    def sharing_arrays(self) -> Self:
        """Return a shallow copy, nested tables included. It shares each array until it outgrows it."""
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            is_table = isinstance(value, GrowableArrays)
            setattr(twin, name, value.sharing_arrays() if is_table else value)
        return twin
