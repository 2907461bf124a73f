"""Code points: decoding them, the classes they fall in, and tables that fill as they are met."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from termwise.engine.buffers.strings import Strings
from termwise.engine.jit.decorators import inlined, kernel
from termwise.engine.runtime.dtypes import Bytes, Ids, Offsets

N_POINTS = 0x110000

# A class is a letter, so that the plain route can run a regular expression over a text's classes.
# `analysis.scripts` says which characters each holds.
WORD, LETTER_L, SYLLABLE, HAN, KANA, UNSPACED = b"wlgHKU"
MARK, JOINER, EMOJI_JOINER = b"mjz"
SYMBOL, INNER_SYMBOL, MIDDLE_DOT, PICTOGRAPH, SKIN_TONE, FLAG_LETTER = b"sidptf"
SPACE, LINE_BREAK, OTHER = b" n_"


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


class Points(NamedTuple):
    """Decoded strings: row r is `points[offsets[r]:offsets[r + 1]]`."""

    points: Ids
    offsets: Offsets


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


def decode(strings: Strings) -> Points:
    points = np.empty(int((strings.ends - strings.starts).sum()), np.int32)
    offsets = np.empty(strings.size + 1, np.int64)
    _decode(*strings, points, offsets)
    return Points(points[: offsets[-1]], offsets)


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
    """Any value but -2 for each code point, asked for when the point is first met."""

    def __init__(self) -> None:
        self.array = np.zeros(N_POINTS, np.int32)

    def values(self, points: Ids, fill: Callable[[list[str]], Ids | Sequence[int]]) -> Ids:
        values = np.empty(len(points), np.int32)
        if not look_up(points, self.array, values):
            new = np.unique(points[values == -_UNSEEN])
            self.array[new] = np.add(fill(list(map(chr, new.tolist()))), _UNSEEN)
            look_up(points, self.array, values)
        return values
