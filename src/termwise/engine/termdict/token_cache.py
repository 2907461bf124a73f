"""Doing slow work once for each distinct string.

Text repeats itself. Whatever a piece of text turns into (normalised words, stems, n-grams) is worked
out when the piece first appears, and is afterwards a table lookup and a copy of ids.
"""

from collections.abc import Callable

import numpy as np

from termwise.engine.buffers.strings import IdRows, StringRows, Strings
from termwise.engine.jit.decorators import bits, kernel, kernel_with_gil
from termwise.engine.runtime.dtypes import Ids, Offsets
from termwise.engine.runtime.memory import with_room
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.termdict.string_table import StringTable

_MOST_STRINGS = 2**19
_MOST_BYTES = 2**23
_MOST_IDS = 2**24
_WIDE = 32
_NONE, _SEVERAL = -2, -3


@kernel
def _expand(
    pieces: Ids,
    rows: Offsets,
    only: Ids,
    meanings: Ids,
    bounds: Offsets,
    out: Ids,
    offsets: Offsets,
) -> bool:
    """Replace each piece by its ids. Return False if `out`, no shorter than `pieces`, is too short.

    `only[piece]` is its one id, _NONE, or _SEVERAL: `meanings[bounds[piece]:bounds[piece + 1]]`.
    _NONE is written too and then overwritten, since a branch for it would often be mispredicted.
    """
    offsets[0] = size = 0
    spare = out.size - pieces.size
    for row in range(rows.size - 1):
        for at in range(np.uint64(rows[row]), np.uint64(rows[row + 1])):
            piece = np.uint64(np.uint32(pieces[at]))
            meaning = only[piece]
            if meaning != _SEVERAL:
                out[np.uint64(size)] = meaning
                size += meaning != _NONE
                continue
            start, end = bounds[piece], bounds[piece + np.uint64(1)]
            spare -= end - start + _WIDE
            if spare < 0:
                return False
            for done in range(0, end - start, _WIDE):
                bits.copy_ids(out, size + done, meanings, start + done)
            size += end - start
            spare += _WIDE + 1
        offsets[row + 1] = size
    return True


@kernel_with_gil
def _note(
    ids: Ids, offsets: Offsets, known: int, only: Ids, meanings: Ids, bounds: Offsets
) -> None:
    """Append rows of ids to the memo's arrays, which have room."""
    for row in range(offsets.size - 1):
        first, count, size = offsets[row], offsets[row + 1] - offsets[row], bounds[known + row]
        only[known + row] = ids[first] if count == 1 else _SEVERAL if count else _NONE
        if count > 1:
            for at in range(first, first + count):
                meanings[np.uint64(size)] = ids[np.uint64(at)]
                size += 1
        bounds[known + row + 1] = size


class TokenCache:
    """Remembers the row of ids that each string stands for. It forgets all when it grows large."""

    def __init__(self) -> None:
        self._pieces, self._out, self._room = Buffer(np.int32), Buffer(np.int32), 0
        self._forget()

    def _forget(self) -> None:
        self._table = StringTable()
        self._only = self._meanings = np.zeros(0, np.int32)
        self._bounds = np.zeros(1, np.int64)

    def expand(self, rows: StringRows, resolve: Callable[[Strings], IdRows]) -> IdRows:
        """Replace strings by their ids, which are valid until the next call.

        `resolve` gives a row of ids for each new string.
        """
        table, known = self._table, self._table.size
        pieces = table.ids(rows.strings, True, self._pieces(len(rows.strings.starts)))
        is_full = table.size > known and self._remember(known, resolve(table.strings(known)))
        offsets, memory = np.empty_like(rows.offsets), (self._only, self._meanings, self._bounds)
        self._room = max(self._room, len(pieces) + 256)
        while not _expand(pieces, rows.offsets, *memory, out := self._out(self._room), offsets):
            self._room *= 2
        if is_full:
            self._forget()
        return IdRows(out[: offsets[-1]], offsets)

    def _remember(self, known: int, new: IdRows) -> bool:
        """Note the new strings' ids. Return whether the memo is now too large."""
        size, used = self._table.size, int(self._bounds[known]) + len(new.ids)
        self._only, self._bounds = with_room(self._only, size), with_room(self._bounds, size + 1)
        self._meanings = with_room(self._meanings, used + _WIDE)
        _note(*new, known, self._only, self._meanings, self._bounds)
        return size > _MOST_STRINGS or used > _MOST_IDS or self._table.text_size > _MOST_BYTES
