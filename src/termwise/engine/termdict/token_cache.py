"""Doing slow work once for each distinct string.

Text repeats itself. Whatever a string turns into (normalised words, stems, n-ngrams) is worked
out when the string first appears, and is afterwards a table lookup and a copy of ids.
"""

from collections.abc import Callable

import numpy as np

from termwise.engine.buffers.strings import IdRows, StringRows, Strings
from termwise.engine.jit.decorators import intrinsics, kernel, kernel_with_gil
from termwise.engine.runtime.dtypes import Ids, Offsets
from termwise.engine.runtime.memory import with_room
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.termdict.string_table import StringTable

_MOST_STRINGS = 2**19
_MOST_BYTES = 2**23
_MOST_IDS = 2**24
_IDS_PER_COPY = 32
_NONE, _SEVERAL = -2, -3
_Entries = tuple[Ids, Ids, Offsets]
"""`only`, `several` and `bounds`. `only[s]` is the one id of string s, or _NONE if it has none, or
_SEVERAL if its ids are `several[bounds[s]:bounds[s + 1]]`."""


@kernel
def _expand(strings: Ids, rows: Offsets, entries: _Entries, out: Ids, offsets: Offsets) -> bool:
    """Replace each string by its ids. Return False if `out`, at least as long, is too short.

    _NONE is written too and then overwritten, since a branch for it would often be mispredicted.
    """
    only, several, bounds = entries
    offsets[0] = size = 0
    spare = out.size - strings.size
    for row in range(rows.size - 1):
        for at in range(np.uint64(rows[row]), np.uint64(rows[row + 1])):
            string = np.uint64(np.uint32(strings[at]))
            only_id = only[string]
            if only_id != _SEVERAL:
                out[np.uint64(size)] = only_id
                size += only_id != _NONE
                continue
            start, end = bounds[string], bounds[string + np.uint64(1)]
            spare -= end - start + _IDS_PER_COPY
            if spare < 0:
                return False
            for done in range(0, end - start, _IDS_PER_COPY):
                intrinsics.copy_ids(out, size + done, several, start + done)
            size += end - start
            spare += _IDS_PER_COPY + 1
        offsets[row + 1] = size
    return True


@kernel_with_gil
def _append(ids: Ids, offsets: Offsets, known: int, entries: _Entries) -> None:
    """Enter a row of ids for each string from number `known` on. The arrays have room."""
    only, several, bounds = entries
    for row in range(offsets.size - 1):
        first, count, size = offsets[row], offsets[row + 1] - offsets[row], bounds[known + row]
        only[known + row] = ids[first] if count == 1 else _SEVERAL if count else _NONE
        if count > 1:
            for at in range(first, first + count):
                several[np.uint64(size)] = ids[np.uint64(at)]
                size += 1
        bounds[known + row + 1] = size


class TokenCache:
    """Remembers the row of ids that each string stands for. It empties itself when it grows large."""

    def __init__(self) -> None:
        self._numbers, self._out, self._room = Buffer(np.int32), Buffer(np.int32), 0
        self._clear()

    def _clear(self) -> None:
        self._table, no_ids = StringTable(), np.zeros(0, np.int32)
        self._entries: _Entries = no_ids, no_ids, np.zeros(1, np.int64)

    def expand(self, rows: StringRows, resolve: Callable[[Strings], IdRows]) -> IdRows:
        """Replace strings by their ids, which are valid until the next call.

        `resolve` gives a row of ids for each new string.
        """
        table, known = self._table, self._table.size
        numbers = table.ids(rows.strings, True, self._numbers(rows.strings.size))
        is_full = table.size > known and self._remember(known, resolve(table.strings(known)))
        offsets, self._room = np.empty_like(rows.offsets), max(self._room, len(numbers) + 256)
        while not _expand(numbers, rows.offsets, self._entries, self._out(self._room), offsets):
            self._room *= 2
        if is_full:
            self._clear()
        return IdRows(self._out(offsets[-1]), offsets)

    def _remember(self, known: int, new: IdRows) -> bool:
        """Enter the new strings' ids. Return whether the cache is now too large."""
        only, several, bounds = self._entries
        size, n_ids = self._table.size, int(bounds[known]) + len(new.ids)
        several = with_room(several, n_ids + _IDS_PER_COPY)
        self._entries = with_room(only, size), several, with_room(bounds, size + 1)
        _append(*new, known, self._entries)
        return size > _MOST_STRINGS or n_ids > _MOST_IDS or self._table.text_size > _MOST_BYTES
