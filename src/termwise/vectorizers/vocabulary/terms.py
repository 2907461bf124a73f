"""A fitted vocabulary, in whichever form is needed: a trie, packed strings, a list or a dict."""

from collections.abc import Mapping
from functools import cached_property
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.buffers.strings import PADDING, Strings
from termwise.engine.runtime.dtypes import Array, Ids
from termwise.engine.runtime.memory import inverse_map
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.errors import InputError
from termwise.state import State, require, saved_array
from termwise.vectorizers.vocabulary.search import SortedTerms

_LARGE = 2**16


def _counting_edits(name: str) -> Any:
    def edit(self: "WatchedDict", *arguments: Any, **keywords: Any) -> Any:
        self.edits += 1
        return getattr(dict, name)(self, *arguments, **keywords)

    return edit


class WatchedDict(dict[Any, int]):
    """A dict that counts its edits, so that what was built from it is known to be current."""

    edits = 0
    __setitem__ = _counting_edits("__setitem__")
    __delitem__ = _counting_edits("__delitem__")
    __ior__ = _counting_edits("__ior__")
    clear = _counting_edits("clear")
    pop = _counting_edits("pop")
    popitem = _counting_edits("popitem")
    setdefault = _counting_edits("setdefault")
    update = _counting_edits("update")

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _compares_as_str(kind: type) -> bool:
    return kind is np.str_ or (issubclass(kind, str) and kind.__eq__ is str.__eq__)


class TrieTerms(NamedTuple):
    """Some terms of a trie, by their ids."""

    trie: TermTrie
    ids: Ids

    @property
    def size(self) -> int:
        return len(self.ids)


class Vocabulary:
    """Terms and their columns. Each form is made from `source` when it is first asked for."""

    def __init__(
        self,
        source: list[Any] | Strings | TrieTerms,
        columns: Array | None = None,
        is_sorted: bool = False,
    ):
        """The terms come in the order of their columns, which count from 0 unless they are given."""
        self._source, self._columns, self._is_sorted = source, columns, is_sorted
        self.size = len(source) if isinstance(source, list) else source.size
        self._tries: dict[bool, tuple[TermTrie, Ids]] = {}
        self._lock = RLock()
        self._version: int | dict[Any, int] = 0
        """What `mapping` was when the other forms were made: its number of edits, or a copy."""
        self.counters: dict[Any, Any] = {}
        """The counters that small jobs have set up on this vocabulary, kept for the next ones."""

    @classmethod
    def of_mapping(cls, mapping: Mapping[Any, int]) -> "Vocabulary":
        """Follow a mapping that its owner may go on editing."""
        columns = np.fromiter(mapping.values(), np.int64, len(mapping))
        order, terms = columns.argsort(kind="stable"), list(mapping)
        terms = list(map(terms.__getitem__, order.tolist()))
        in_order = np.array_equal(columns[order], np.arange(len(terms)))
        vocabulary = cls(terms, None if in_order else columns[order])
        vocabulary.mapping = mapping
        vocabulary._version = mapping.edits if isinstance(mapping, WatchedDict) else dict(mapping)
        return vocabulary

    def current(self) -> "Vocabulary":
        """Return this vocabulary or, if its dict has been edited, a new one that follows the dict."""
        mapping = vars(self).get("mapping")
        if mapping is None or self._version == getattr(mapping, "edits", mapping):
            return self
        return Vocabulary.of_mapping(mapping)

    @property
    def columns(self) -> Ids:
        """The column of each of `terms`."""
        if self._columns is None:
            return np.arange(self.size, dtype=np.int32)
        self.check()
        return self._columns.astype(np.int32)

    def check(self) -> None:
        """Refuse columns that an edit has left outside the matrix."""
        if self._columns is not None and not 0 <= self._columns[0] <= self._columns[-1] < self.size:
            raise InputError(
                f"vocabulary_ has {self.size} terms, but its columns run from {self._columns[0]} "
                f"to {self._columns[-1]}. Number them from 0 to {self.size - 1}."
            )

    @cached_property
    def is_text(self) -> bool:
        """Whether every term is a string, as kernels and the model file need."""
        if not isinstance(self._source, list):
            return True
        return all(map(_compares_as_str, set(map(type, self._source))))

    @cached_property
    def terms(self) -> list[Any]:
        """The terms in the order of their columns."""
        return self._source if isinstance(self._source, list) else self.packed.to_list()

    @cached_property
    def packed(self) -> Strings:
        """The terms in one buffer."""
        if isinstance(source := self._source, TrieTerms):
            return source.trie.spell(source.ids)
        return Strings.of_words(source) if isinstance(source, list) else source

    @cached_property
    def mapping(self) -> Mapping[Any, int]:
        return WatchedDict(zip(self.terms, self.columns.tolist(), strict=True))

    def lookup(self) -> Mapping[Any, int] | SortedTerms:
        """Return what finds columns on the plain route, without a wait for a large dict."""
        if "mapping" in vars(self) or not self._is_sorted or self.size < _LARGE:
            return self.mapping
        return self._sorted_terms or self.mapping

    @cached_property
    def _sorted_terms(self) -> SortedTerms | None:
        data, _, ends = self.packed
        has_nul = np.count_nonzero(data[: ends[-1]] == 0) >= self.size
        return None if has_nul else SortedTerms(self.packed)

    def terms_at(self, places: Array) -> list[Any]:
        """Return some of `terms`, without making all of them."""
        if "terms" in vars(self) or isinstance(self._source, list):
            return [self.terms[place] for place in places.tolist()]
        return self.packed.list_some(places)

    def trie(self, word_level: bool) -> tuple[TermTrie, Ids]:
        """Return a trie of the terms, and the column of each of its ids, or -1."""
        if word_level not in self._tries:
            if isinstance(self._source, TrieTerms) and self._source.trie.word_level == word_level:
                trie, ids = self._source
                with self._lock:
                    trie.prepare_lookups()
            else:
                trie = TermTrie(word_level)
                ids = trie.term_ids(self.packed)
            column_of = inverse_map(ids, len(trie) + 1, self.columns)  # The last is for id -1.
            self._tries[word_level] = trie, column_of
        return self._tries[word_level]

    def saved(self) -> State:
        if not self.is_text:
            raise InputError("vocabulary_ cannot be saved: some of its terms are not strings.")
        data, _, ends = self.packed
        columns = None if self._columns is None else self.columns
        return {"text": data[: ends[-1] + 1 if self.size else 0], "ends": ends, "columns": columns}

    @classmethod
    def restored(cls, state: State, is_sorted: bool = False) -> "Vocabulary":
        """Check every offset, since kernels will trust them."""
        text = saved_array(state, "text", "uint8", None)
        ends = saved_array(state, "ends", "int64", None)
        packed = Strings.ending_at(np.concatenate([text, np.zeros(PADDING, np.uint8)]), ends)
        require(ends[-1:].sum() + bool(len(ends)) == len(text), "the terms' total length")
        require(((ends >= packed.starts) & (ends < len(text))).all(), "the terms' offsets")
        require(not text[ends].any(), "the ends of the terms")
        packed.text()  # Raises unless the bytes are UTF-8.
        if state["columns"] is None:
            return cls(packed, is_sorted=is_sorted)
        columns = saved_array(state, "columns", "int32", len(ends))
        require(len(ends) and (columns[1:] >= columns[:-1]).all(), "the order of the columns")
        vocabulary = cls(packed, columns)
        vocabulary.check()
        return vocabulary

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the terms as one buffer, which is far quicker than as objects."""
        current = self.current()
        source = current.packed if current.is_text else current.terms
        return {"source": source, "columns": current._columns, "is_sorted": current._is_sorted}

    def __setstate__(self, state: dict[str, Any]) -> None:
        source = state["source"]
        if isinstance(source, Strings):  # joblib may hand over read-only maps: new types to Numba.
            source = Strings(*map(np.array, source))
        Vocabulary.__init__(self, source, state["columns"], state["is_sorted"])


def fixed_vocabulary(terms: Any) -> Vocabulary:
    """Check and copy the `vocabulary` parameter."""
    if isinstance(terms, Mapping):
        mapping = WatchedDict((term, int(column)) for term, column in terms.items())
        if len(set(mapping.values())) < len(mapping):
            raise InputError("Vocabulary contains repeated indices.")
        if gaps := set(range(len(mapping))) - set(terms.values()):
            raise InputError(f"Vocabulary of size {len(terms)} doesn't contain index {min(gaps)}.")
    else:
        ordered = sorted(terms) if isinstance(terms, set | frozenset) else list(terms)
        mapping = WatchedDict(zip(ordered, range(len(ordered)), strict=True))
        if len(mapping) < len(ordered):
            twice = next(term for column, term in enumerate(ordered) if mapping[term] != column)
            raise InputError(f"Duplicate term in vocabulary: {twice!r}")
    if not mapping:
        raise InputError("empty vocabulary passed to fit")
    return Vocabulary.of_mapping(mapping)
