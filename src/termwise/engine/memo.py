"""Doing slow work once for each distinct string.

Text repeats itself. Whatever a piece of text turns into (normalised words, stems, n-grams) is worked
out when the piece first appears, and is afterwards a table lookup and a copy of ids.
"""

from collections.abc import Callable

import numpy as np

from termwise.engine.arrays import Ids, Offsets, with_room
from termwise.engine.jit import kernel
from termwise.engine.strings import IdRows, StringRows, Strings
from termwise.engine.table import StringTable

_MOST_STRINGS = 2**19
_MOST_BYTES = 2**23
_MOST_IDS = 2**24


@kernel
def _expand(
    pieces: Ids, rows: Offsets, meanings: Ids, bounds: Offsets, widest: int
) -> tuple[Ids, Offsets]:
    """Replace each piece by `meanings[bounds[piece]:bounds[piece + 1]]`; none is over `widest`.

    The first id is copied even where there is none, and then overwritten: most pieces have one id
    or none, and a branch between the two would often be mispredicted.
    """
    total = pieces.size * widest
    if widest > 2:
        total = 0
        for piece in pieces:
            total += bounds[np.uint32(piece + 1)] - bounds[np.uint32(piece)]
    ids, offsets = np.empty(total + 1, np.int32), np.empty(rows.size, np.int64)
    offsets[0] = size = 0
    for row in range(rows.size - 1):
        for piece in pieces[rows[row] : rows[row + 1]]:
            start = bounds[np.uint32(piece)]
            length = bounds[np.uint32(piece + 1)] - start
            ids[np.uint64(size)] = meanings[np.uint64(start)]
            if length > 1:
                for at in range(1, length):
                    ids[np.uint64(size + at)] = meanings[np.uint64(start + at)]
            size += length
        offsets[row + 1] = size
    return ids[:size], offsets


class Memo:
    """Remembers the row of ids that each string stands for. It forgets all when it grows large."""

    def __init__(self) -> None:
        self._table = StringTable()
        self._meanings = np.zeros(1024, np.int32)
        self._bounds = np.zeros(1024, np.int64)
        self._widest = 0

    def expand(self, rows: StringRows, resolve: Callable[[Strings], IdRows]) -> IdRows:
        """Replace strings by their ids. `resolve` gives a row of ids for each new string."""
        known = self._table.size
        pieces = self._table.ids(rows.strings)
        if self._table.size > known:
            self._remember(known, resolve(self._table.strings(known)))
        expanded = _expand(pieces, rows.offsets, self._meanings, self._bounds, self._widest)
        if (
            self._table.size > _MOST_STRINGS
            or self._table.text_size > _MOST_BYTES
            or self._bounds[self._table.size] > _MOST_IDS
        ):
            Memo.__init__(self)
        return IdRows(*expanded)

    def _remember(self, known: int, new: IdRows) -> None:
        used = int(self._bounds[known])
        self._meanings = with_room(self._meanings, used + len(new.ids) + 1)
        self._meanings[used : used + len(new.ids)] = new.ids
        self._bounds = with_room(self._bounds, known + len(new.offsets))
        self._bounds[known : known + len(new.offsets)] = new.offsets + used
        if self._widest <= 2:
            self._widest = max(self._widest, int(np.diff(new.offsets).max()))
