"""The one statistic of a corpus: how often, and in how many documents, each term occurs.

Threads, `partial_fit` and Dask all merge it the same way, by addition.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from copy import deepcopy
from itertools import count, islice
from typing import Any

import numpy as np

from termwise.engine.csr.count_rows import Block, add_totals
from termwise.engine.jit.decorators import bits, kernel
from termwise.engine.runtime.dtypes import Counts, Flags, Ids
from termwise.engine.runtime.memory import Growing, taken, with_room
from termwise.engine.runtime.threads import thread_limit
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.engine.termdict.string_table import AHEAD


class TermDict:
    """The plain route's twin of `TermTrie`. Its terms are any hashable, sortable objects."""

    def __init__(self, terms: Iterable[Hashable] = ()) -> None:
        self._ids: defaultdict[Any, int] = defaultdict(count().__next__)
        self._terms: list[Any] = []
        self.add(terms)

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._ids)

    def __reduce__(self) -> tuple[Any, ...]:
        return TermDict, (list(self._ids),)

    def add(self, terms: Iterable[Hashable]) -> Ids:
        return np.fromiter(map(self._ids.__getitem__, terms), np.int32)

    def terms(self, ids: Ids) -> list[Any]:
        return list(map(self._all().__getitem__, ids.tolist()))

    def in_order(self, wanted: Flags) -> Ids:
        return np.array(sorted(wanted.nonzero()[0].tolist(), key=self._all().__getitem__), np.int32)

    def _all(self) -> list[Any]:
        self._terms += list(islice(reversed(self._ids), len(self) - len(self._terms)))[::-1]
        return self._terms


@kernel
def _add_by_id(ids: Ids, more: Counts, totals: Counts) -> None:
    for item in range(ids.size):
        if item + AHEAD < ids.size:
            bits.prefetch(totals, 2 * ids[item + AHEAD])
        totals[ids[item], 0] += more[item, 0]
        totals[ids[item], 1] += more[item, 1]


class TermCounts(Growing):
    """Counts by term id. With an `index` of None the ids are a fixed vocabulary's columns."""

    _is_extended = False
    """Whether `extended` has handed the index's hash slots, and its spare room, to another tally."""
    _unwritten: tuple[Ids, Counts] | None = None
    """Some ids and their totals, which go into `_totals` when it is next read."""

    def __init__(self, index: TermTrie | TermDict | None, size: int = 0) -> None:
        self.index = index
        self.n_documents = 0
        self._totals = np.zeros((size, 2), np.int64)

    @classmethod
    def of_totals(cls, index: TermDict | None, totals: Counts, n_documents: int) -> "TermCounts":
        tally = cls(index)
        tally._totals, tally.n_documents = totals, n_documents
        return tally

    @property
    def totals(self) -> Counts:
        """For each id, its count and the number of its documents. Mere prefixes have zeros."""
        if self.index is None:
            return self._totals
        self._write_totals()
        self._totals = with_room(self._totals, len(self.index))
        return self._totals[: len(self.index)]

    def _write_totals(self) -> None:
        """Finish what `extended` put off. Doing so twice, as after an interrupt, changes nothing."""
        if (unwritten := self._unwritten) is not None:
            ids, totals = unwritten
            for column in range(2):
                self._totals[:, column][ids] = totals[:, column]
            self._unwritten = None

    def add(self, block: Block, compiled: bool) -> None:
        add_totals(block, self.totals, compiled)
        self.n_documents += len(block.offsets) - 1

    def absorb(self, other: "TermCounts") -> Ids:
        """Add another tally to this one; return the ids that its terms have here.

        An exception leaves this tally unusable. For one that outlives the call, use `extended`.
        """
        self.n_documents += other.n_documents
        if self.index is None or other.index is None:
            self._totals += other.totals
            return np.arange(len(self._totals), dtype=np.int32)
        ids = self._add_terms(other)
        if isinstance(self.index, TermTrie):
            _add_by_id(ids, other.totals, self.totals)
        else:
            self.totals[ids] += other.totals
        return ids

    def extended(self, other: "TermCounts") -> "TermCounts":
        """Return the sum of two tallies of terms, in time that grows only with the other's size.

        The sum shares this tally's memory. Its new terms go after the old, and its totals are
        written only when first read. Until then this tally is still right, so a caller that is
        interrupted can keep it: only its hash slots are spoiled, and the next call builds new ones.
        """
        self._write_totals()
        if self._is_extended:
            index = self.index
            total = TermCounts(
                TermTrie(index.spaced) if isinstance(index, TermTrie) else TermDict()
            )
            total.absorb(self)
        else:
            total, self._is_extended = self.sharing_arrays(), True
        ids = total._add_terms(other)
        total.n_documents += other.n_documents
        total._unwritten = ids, taken(total.totals, ids) + other.totals
        return total

    def __add__(self, other: "TermCounts") -> "TermCounts":
        """Add on one thread: Dask, which calls this, runs many additions at a time."""
        total = deepcopy(self)
        with thread_limit(1):
            total.absorb(other)
        return total

    def reach(self) -> tuple[bool, bool, int]:
        """The greatest of some tallies absorbs the others quickest, and keeps its own ids."""
        return self._holds_objects(), isinstance(self.index, TermTrie), len(self.totals)

    def _holds_objects(self) -> bool:
        """Say whether some term is not a plain str, and so has no place in a trie."""
        return isinstance(self.index, TermDict) and not {str}.issuperset(map(type, self.index))

    def _add_terms(self, other: "TermCounts") -> Ids:
        """Enter the other's terms, in whichever kind of index can hold both; return their ids."""
        assert other.index is not None
        if isinstance(self.index, TermTrie) and other._holds_objects():
            self._move_to(TermDict())
        if isinstance(other.index, TermTrie) and not self._holds_objects():
            if isinstance(self.index, TermDict):
                self._move_to(TermTrie(other.index.spaced))
            assert isinstance(self.index, TermTrie)
            if self.index.spaced == other.index.spaced:
                return self.index.absorb(other.index)
        assert self.index is not None
        return self.index.add(other._all_terms())

    def _all_terms(self) -> list[Any]:
        assert self.index is not None
        return self.index.terms(np.arange(len(self.index), dtype=np.int32))

    def _move_to(self, index: TermTrie | TermDict) -> None:
        ids, moved = index.add(self._all_terms()), TermCounts(index)
        moved.totals[ids] += self.totals
        self.index, self._totals = index, moved._totals
