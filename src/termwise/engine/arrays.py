"""The array types that kernels take, and how such arrays grow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Counts = NDArray[np.int64]
Keys = NDArray[np.uint64]
Floats = NDArray[np.floating[Any]]
Array = NDArray[Any]

INT32_MAX = 2**31 - 1


def with_room(array: Array, rows: int) -> Array:
    """Return the array, or a zero-extended copy, with at least this many rows.

    A copy at least doubles, so that growing step by step takes linear time.
    """
    if rows <= len(array):
        return array
    grown = np.zeros((max(rows, 2 * len(array)), *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def offsets_of(lengths: Array) -> Offsets:
    """Return where each of several pieces starts when laid end to end, and then the total."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
