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
from termwise.engine.jit.decorators import intrinsics, kernel
from termwise.engine.runtime.dtypes import Counts, Flags, Ids
from termwise.engine.runtime.memory import GrowableArrays, take_rows, with_room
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
        """Return the terms as a list, after appending those that are new in the dict."""
        self._terms += list(islice(reversed(self._ids), len(self) - len(self._terms)))[::-1]
        return self._terms


TermIndex = TermTrie | TermDict
"""Numbers terms from 0, on the compiled route or on the plain one."""


@kernel
def _add_by_id(ids: Ids, more: Counts, totals: Counts) -> None:
    for item in range(ids.size):
        if item + AHEAD < ids.size:
            intrinsics.prefetch(totals, 2 * ids[item + AHEAD])
        totals[ids[item], 0] += more[item, 0]
        totals[ids[item], 1] += more[item, 1]


class TermCounts(GrowableArrays):
    """The terms of some documents, with each one's count and number of documents."""

    _is_extended = False
    """Whether `extended` has handed the index's hash slots, and its spare room, to another object."""
    _unwritten: tuple[Ids, Counts] | None = None
    """Some ids and their totals, which go into `_totals` when it is next read."""

    def __init__(self, index: TermIndex, totals: Counts | None = None, n_documents: int = 0):
        self.index, self.n_documents = index, n_documents
        self._totals = np.zeros((0, 2), np.int64) if totals is None else totals

    @property
    def totals(self) -> Counts:
        """For each id, its count and the number of its documents. Mere prefixes have zeros."""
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
        """Count rows whose ids are those of the index."""
        add_totals(block, self.totals, compiled)
        self.n_documents += len(block.offsets) - 1

    def merge_in(self, other: "TermCounts") -> Ids:
        """Add other counts to these, in place; return the ids that their terms have here.

        An exception leaves this object unusable. For one that outlives the call, use `extended`.
        """
        self.n_documents += other.n_documents
        ids = self._add_terms(other)
        if isinstance(self.index, TermTrie):
            _add_by_id(ids, other.totals, self.totals)
        else:
            self.totals[ids] += other.totals
        return ids

    def extended(self, other: "TermCounts") -> "TermCounts":
        """Return `self + other`, in time that grows only with the size of `other`.

        The sum shares this object's memory. Its new terms go after the old, and its totals are
        written only when first read. Until then this object is still right, so a caller that is
        interrupted can keep it: only its hash slots are spoiled, and the next call builds new ones.
        """
        self._write_totals()
        if self._is_extended:
            old = self.index
            total = TermCounts(TermTrie(old.word_level) if type(old) is TermTrie else TermDict())
            total.merge_in(self)
        else:
            total, self._is_extended = self.sharing_arrays(), True
        ids = total._add_terms(other)
        total.n_documents += other.n_documents
        total._unwritten = ids, take_rows(total.totals, ids) + other.totals
        return total

    def __add__(self, other: "TermCounts") -> "TermCounts":
        """Add on one thread: Dask, which calls this, runs many additions at a time."""
        total = deepcopy(self)
        with thread_limit(1):
            total.merge_in(other)
        return total

    def merge_priority(self) -> tuple[bool, bool, int]:
        """Sort key for merging. Merge into the greatest, whose index can hold the others' terms.

        Of those the largest is kept, so that the fewest terms are inserted again.
        """
        return self._holds_objects(), isinstance(self.index, TermTrie), len(self.totals)

    def _holds_objects(self) -> bool:
        """Say whether some term is not a plain str, and so has no place in a trie."""
        return isinstance(self.index, TermDict) and not {str}.issuperset(map(type, self.index))

    def _add_terms(self, other: "TermCounts") -> Ids:
        """Enter the other's terms, in whichever kind of index can hold both; return their ids."""
        if isinstance(self.index, TermTrie) and other._holds_objects():
            self._move_to(TermDict())
        if isinstance(other.index, TermTrie) and not self._holds_objects():
            if isinstance(self.index, TermDict):
                self._move_to(TermTrie(other.index.word_level))
            assert isinstance(self.index, TermTrie)
            if self.index.word_level == other.index.word_level:
                return self.index.merge_in(other.index)
        return self.index.add(other._all_terms())

    def seen_ids(self) -> Ids:
        """Return the ids of the terms that occurred, in the order of the terms."""
        return self.index.in_order(self.totals[:, 1] > 0)

    def _all_terms(self) -> list[Any]:
        return self.index.terms(np.arange(len(self.index), dtype=np.int32))

    def _move_to(self, index: TermIndex) -> None:
        """Change to an empty index of another kind, keeping the counts."""
        ids, moved = index.add(self._all_terms()), TermCounts(index)
        moved.totals[ids] += self.totals
        self.index, self._totals = index, moved._totals
