"""Numbering columns in the order in which the rows first hold them."""

import numpy as np

from termwise.engine.jit.decorators import intrinsics, kernel
from termwise.engine.runtime.dtypes import Ids

_AHEAD = 32


@kernel
def _renumber(ids: Ids, column_of: Ids, rank_of: Ids, columns: Ids, size: int) -> int:
    """Do `FirstSeen.renumber`. Return how many columns have a rank now."""
    for at in range(ids.size):
        if at + 2 * _AHEAD < ids.size:
            intrinsics.prefetch(column_of, ids[at + 2 * _AHEAD])
            intrinsics.prefetch(rank_of, column_of[np.uint32(ids[at + _AHEAD])] + 1)
        place = np.uint32(column_of[np.uint32(ids[at])] + 1)
        if not rank_of[place]:
            columns[size] = place - 1
            size += 1
            rank_of[place] = size + 1
        ids[at] = rank_of[place] - 2
    return size


class FirstSeen:
    """Gives each column a rank, from 0, when it is first met."""

    def __init__(self, n_columns: int) -> None:
        self.columns = np.empty(n_columns, np.int32)
        """The column that has each rank, as far as ranks have been given."""
        self._size = 0
        self._rank_of = np.zeros(n_columns + 1, np.int32)
        """At `column + 1`, the column's rank plus 2, or 0. So the column -1 has the rank -1."""
        self._rank_of[0] = 1

    def renumber(self, ids: Ids, column_of: Ids, compiled: bool) -> None:
        """Replace each id by the rank of its column, in place. The column -1 gives -1."""
        if compiled:
            self._size = _renumber(ids, column_of, self._rank_of, self.columns, self._size)
            return
        places = column_of[ids] + 1
        unranked = places[self._rank_of[places] == 0]
        new = unranked[np.sort(np.unique(unranked, return_index=True)[1])]
        first, self._size = self._size, self._size + len(new)
        self.columns[first : self._size] = new - 1
        self._rank_of[new] = np.arange(first + 2, self._size + 2)
        ids[:] = self._rank_of[places] - 2
