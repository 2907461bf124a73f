"""The array types that kernels take."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Counts = NDArray[np.int64]
Slots = NDArray[np.uint32]
Keys = NDArray[np.uint64]
Floats = NDArray[np.floating[Any]]
Array = NDArray[Any]

INT32_MAX = 2**31 - 1


def offsets_of(lengths: Array) -> Offsets:
    """Return where each of several pieces starts when laid end to end, and then the total."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def row_offsets(rows: Sequence[Sized]) -> Offsets:
    return offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
