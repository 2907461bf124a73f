"""Code points: decoding them, and tables that fill as they are met."""

from collections.abc import Callable, Sequence

import numpy as np

from termwise.engine.buffers.from_str import which_hold_others
from termwise.engine.buffers.strings import IdRows, Strings
from termwise.engine.jit.decorators import inlined, kernel
from termwise.engine.runtime.dtypes import Bytes, Ids, Offsets

N_POINTS = 0x110000


@inlined
def point_at(data: Bytes, at: int) -> tuple[int, int]:
    """Decode one code point; return it and its length. Bad UTF-8 gives some valid code point."""
    lead = int(data[np.uint64(at)])
    if lead < 0xC0:
        return lead, 1
    length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    point = lead & (0x7F >> length)
    for more in range(1, length):
        point = point << 6 | data[np.uint64(at + more)] & 0x3F
    return min(point, N_POINTS - 1), length


@kernel
def _decode(data: Bytes, starts: Offsets, ends: Offsets, points: Ids, offsets: Offsets) -> None:
    offsets[0] = size = 0
    for item in range(starts.size):
        at, end = starts[item], ends[item]
        while at < end:
            points[np.uint64(size)], length = point_at(data, at)
            at += length
            size += 1
        offsets[item + 1] = size


def decode(strings: Strings) -> IdRows:
    """Return a row of code points for each string."""
    points = np.empty(int((strings.ends - strings.starts).sum()), np.int32)
    offsets = np.empty(strings.size + 1, np.int64)
    _decode(*strings, points, offsets)
    return IdRows(points[: offsets[-1]], offsets)


_UNSEEN = 2
"""Tables store each value plus this, so that fresh zeroed memory means "not met yet"."""


@kernel
def look_up(points: Ids, table: Ids, values: Ids) -> bool:
    """Write each point's value, and return whether all had one."""
    complete = True
    for at in range(points.size):
        stored = table[np.uint32(points[at])]
        values[at] = stored - _UNSEEN
        complete &= stored != 0
    return complete


class PointTable:
    """A lazy map from code points to integers other than -2, in one array that kernels can read."""

    def __init__(self) -> None:
        self.array = np.zeros(N_POINTS, np.int32)

    def set(self, points: Ids, values: Ids | Sequence[int]) -> None:
        self.array[points] = np.add(values, _UNSEEN)

    def which_may_be_nonzero(self, texts: list[str]) -> list[int]:
        """List the texts with a character whose value is not 0, or is not known yet."""
        return which_hold_others(texts, self.array, _UNSEEN)

    def values(self, points: Ids, fill: Callable[[list[str]], Ids | Sequence[int]]) -> Ids:
        """Return each point's value. `fill` gives the values of the characters that are new."""
        values = np.empty(len(points), np.int32)
        if not look_up(points, self.array, values):
            new = np.unique(points[values == -_UNSEEN])
            self.set(new, fill(list(map(chr, new.tolist()))))
            look_up(points, self.array, values)
        return values
