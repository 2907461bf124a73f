"""Counters turn one batch into one block of rows. Each belongs to one thread at a time."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, repeat
from typing import Any

import numpy as np
from sklearn.utils import murmurhash3_32

from termwise.analysis.readers import reader_for
from termwise.analysis.recipe import FINISHED_TERMS, AnalyzerConfig
from termwise.engine.csr.count_rows import Block, RowCounter
from termwise.engine.csr.sort_rows import counted_rows, sorted_rows
from termwise.engine.runtime.dtypes import Ids, row_offsets
from termwise.engine.runtime.memory import with_room
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.termdict.murmur import hash_columns, hash_signs, murmur
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.engine.termdict.term_counts import TermCounts, TermDict
from termwise.vectorizers.inputs.documents import Batch

_MOST_HASHED_TERMS = 2**20
_MOST_HASHED_BYTES = 2**24


class Counter:
    """Counts terms under the ids of an index: compiled for a trie, plain for a dict."""

    def __init__(
        self,
        recipe: AnalyzerConfig | None,
        index: TermTrie | TermDict | Mapping[Any, int],
        learn: bool,
    ):
        self.recipe, self.index = recipe or FINISHED_TERMS, index
        self.compiled = isinstance(index, TermTrie)
        if isinstance(index, TermTrie):
            self._reader = reader_for(self.recipe, index, learn)
            self._text, self._count_rows = Buffer(np.uint8), RowCounter()

    def count(self, batch: Batch) -> Block:
        """Return rows without repeated ids, not yet in the order of any columns.

        They are valid until the next call.
        """
        if self.compiled:
            ready = (
                batch.documents if self.recipe.kind == "tokens" else batch.as_strings(self._text)
            )
            return self._count_rows(*self._reader.read(ready), len(self.index))
        rows = list(map(self.recipe, batch.as_list()))
        return counted_rows(self._plain_ids(chain.from_iterable(rows)), row_offsets(rows))

    def _plain_ids(self, terms: Iterator[Any]) -> Ids:
        if isinstance(self.index, Mapping):
            return np.fromiter(map(self.index.get, terms, repeat(-1)), np.int32)
        return self.index.add(terms)  # type: ignore[arg-type]


def new_index(recipe: AnalyzerConfig | None, compiled: bool) -> TermTrie | TermDict:
    return TermTrie((recipe or FINISHED_TERMS).spaced) if compiled else TermDict()


class Learner:
    """Learns terms and tallies them."""

    def __init__(self, recipe: AnalyzerConfig | None, compiled: bool, keep_rows: bool) -> None:
        index = new_index(recipe, compiled)
        self.tally, self._keep_rows = TermCounts(index), keep_rows
        self._counter = Counter(recipe, index, learn=True)

    def __call__(self, batch: Batch) -> tuple[Block | None, TermCounts]:
        """Return the batch's rows if they are kept, and the tally whose ids they use."""
        block = self._counter.count(batch)
        self.tally.add(block, self._counter.compiled)
        return block.kept() if self._keep_rows else None, self.tally


class Finder:
    """Counts the terms of a vocabulary, as sorted rows."""

    def __init__(
        self, recipe: AnalyzerConfig | None, trie: TermTrie, column_of: Ids, n_columns: int
    ) -> None:
        self._counter = Counter(recipe, trie, learn=False)
        self._column_of, self._n_columns = column_of, n_columns

    def __call__(self, batch: Batch) -> Block:
        block = self._counter.count(batch)
        return sorted_rows(block, self._n_columns, True, self._column_of).kept()


def encoded_names(names: list[Any]) -> list[bytes]:
    if not all(isinstance(name, str | bytes) for name in names):
        raise TypeError("feature names must be strings")
    return [n if isinstance(n, bytes) else str.encode(n, "utf-8", "surrogatepass") for n in names]


def plain_hashes(names: list[Any]) -> Ids:
    """Hash str or bytes without kernels."""
    return np.fromiter(map(murmurhash3_32, encoded_names(names)), np.int32, len(names))


def term_hashes(index: TermTrie | TermDict, ids: Ids) -> Ids:
    return (
        murmur(*index.spell(ids)) if isinstance(index, TermTrie) else plain_hashes(index.terms(ids))
    )


class Hasher:
    """Counts terms by their hash. Each distinct term is hashed once, until too many are held."""

    def __init__(
        self, recipe: AnalyzerConfig | None, n_columns: int, signed: bool, compiled: bool
    ) -> None:
        self._start: Callable[[], Counter] = lambda: Counter(
            recipe, new_index(recipe, compiled), True
        )
        self._counter = self._start()
        self._n_columns, self._signed = n_columns, signed
        self._columns = self._signs = np.zeros(0, np.int32)

    def __call__(self, batch: Batch) -> Block:
        index, compiled = self._counter.index, self._counter.compiled
        assert not isinstance(index, Mapping)
        known = len(index)
        block = self._counter.count(batch)
        if len(index) > known:
            hashes = term_hashes(index, np.arange(known, len(index), dtype=np.int32))
            self._columns = with_room(self._columns, len(index))
            self._columns[known : len(index)] = hash_columns(hashes, self._n_columns)
            self._signs = with_room(self._signs, len(index))
            self._signs[known : len(index)] = hash_signs(hashes)
        if len(index) > _MOST_HASHED_TERMS or getattr(index, "text_size", 0) > _MOST_HASHED_BYTES:
            self._counter = self._start()
        if self._signed:
            np.multiply(block.values, self._signs.take(block.ids, mode="clip"), out=block.values)
        return sorted_rows(block, self._n_columns, compiled, self._columns).kept()
