"""Counters turn one batch into one block of rows. Each belongs to one thread at a time."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain, repeat
from typing import Any

import numpy as np

from termwise.analysis.analyzer import AnalyzerConfig
from termwise.analysis.compiled import compiled_analyzer
from termwise.engine.csr.count_rows import Block, RowCounter
from termwise.engine.csr.sort_rows import counted_rows, sorted_rows
from termwise.engine.runtime.dtypes import Ids, row_offsets
from termwise.engine.runtime.memory import with_room
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.termdict.murmur import hash_columns, hash_signs, murmur
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.engine.termdict.term_counts import TermCounts, TermDict, TermIndex
from termwise.vectorizers.inputs.documents import DocumentBatch
from termwise.vectorizers.vocabulary.search import SortedTerms
from termwise.vectorizers.vocabulary.terms import Vocabulary

Counter = Callable[[DocumentBatch], Block]
"""Gives rows without repeated ids. They may lie in its buffers, and be valid until its next call."""

_MOST_HASHED_TERMS = 2**20
_MOST_HASHED_BYTES = 2**24


def _plain_counter(config: AnalyzerConfig, ids_of: Callable[[Iterator[Any]], Ids]) -> Counter:
    def count(batch: DocumentBatch) -> Block:
        rows = list(map(config, batch.as_list()))
        return counted_rows(ids_of(chain.from_iterable(rows)), row_offsets(rows))

    return count


def _compiled_counter(config: AnalyzerConfig, trie: TermTrie, learn: bool) -> Counter:
    analyze = compiled_analyzer(config, trie, learn)
    text, count_rows = Buffer(np.uint8), RowCounter()

    def count(batch: DocumentBatch) -> Block:
        documents = batch.documents if config.reads_lists else batch.as_strings(text)
        return count_rows(*analyze(documents), len(trie))

    return count


def _new_index(config: AnalyzerConfig, compiled: bool) -> tuple[TermIndex, Counter]:
    """Return an empty index, and a counter that adds the terms it meets to it."""
    if compiled:
        trie = TermTrie(config.word_level)
        return trie, _compiled_counter(config, trie, learn=True)
    index = TermDict()
    return index, _plain_counter(config, index.add)


def _columns_of(mapping: Mapping[Any, int] | SortedTerms, terms: Iterator[Any]) -> Ids:
    return np.fromiter(map(mapping.get, terms, repeat(-1)), np.int32)


def vocabulary_counter(config: AnalyzerConfig, vocabulary: Vocabulary, compiled: bool) -> Counter:
    """Make a counter for `transform`: it gives sorted rows of a vocabulary's columns, to keep."""
    if not compiled:
        return _plain_counter(config, partial(_columns_of, vocabulary.lookup()))
    # The vocabulary keeps its counters, so a reference back to it would delay its collection.
    (trie, column_of), n_columns = vocabulary.trie(config.word_level), vocabulary.size
    count = _compiled_counter(config, trie, learn=False)
    return lambda batch: sorted_rows(count(batch), n_columns, True, column_of).copied()


def unsorted_counter(config: AnalyzerConfig, vocabulary: Vocabulary) -> Counter:
    """Make a compiled counter whose rows have the ids of the vocabulary's trie, in any order."""
    count = _compiled_counter(config, vocabulary.trie(config.word_level)[0], learn=False)
    return lambda batch: count(batch).copied()


class LearningCounter:
    """The counter for `fit`: it adds every term to its own `TermCounts`."""

    def __init__(self, config: AnalyzerConfig, keep_rows: bool, compiled: bool) -> None:
        index, self._count = _new_index(config, compiled)
        self._counts, self._keep_rows, self._compiled = TermCounts(index), keep_rows, compiled

    def __call__(self, batch: DocumentBatch) -> tuple[Block | None, TermCounts]:
        """Return the batch's rows if they are kept, and the counts whose ids they use."""
        block = self._count(batch)
        self._counts.add(block, self._compiled)
        return block.copied() if self._keep_rows else None, self._counts


def encoded_names(names: list[Any]) -> list[bytes]:
    if not all(isinstance(name, str | bytes) for name in names):
        raise TypeError("feature names must be strings")
    return [n if isinstance(n, bytes) else str.encode(n, "utf-8", "surrogatepass") for n in names]


def plain_hashes(names: list[Any]) -> Ids:
    """Hash str or bytes without kernels."""
    from sklearn.utils import murmurhash3_32

    return np.fromiter(map(murmurhash3_32, encoded_names(names)), np.int32, len(names))


def term_hashes(index: TermIndex, ids: Ids) -> Ids:
    if isinstance(index, TermTrie):
        return murmur(*index.spell(ids))
    return plain_hashes(index.terms(ids))


class HashingCounter:
    """Gives sorted rows of hashed columns. Each distinct term is hashed once, until it holds too many."""

    def __init__(self, config: AnalyzerConfig, n_columns: int, signed: bool, compiled: bool):
        self._config, self._n_columns = config, n_columns
        self._signed, self._compiled = signed, compiled
        self._index, self._count = _new_index(config, compiled)
        self._columns = self._signs = np.zeros(0, np.int32)
        """The column and the sign of each id in the index."""

    def __call__(self, batch: DocumentBatch) -> Block:
        index, known = self._index, len(self._index)
        block = self._count(batch)
        if (size := len(index)) > known:
            hashes = term_hashes(index, np.arange(known, size, dtype=np.int32))
            self._columns = with_room(self._columns, size)
            self._columns[known:size] = hash_columns(hashes, self._n_columns)
            self._signs = with_room(self._signs, size)
            self._signs[known:size] = hash_signs(hashes)
        n_bytes = index.units.text_size if isinstance(index, TermTrie) else 0
        if size > _MOST_HASHED_TERMS or n_bytes > _MOST_HASHED_BYTES:
            self._index, self._count = _new_index(self._config, self._compiled)
        if self._signed:
            np.multiply(block.values, self._signs.take(block.ids, mode="clip"), out=block.values)
        return sorted_rows(block, self._n_columns, self._compiled, self._columns).copied()
