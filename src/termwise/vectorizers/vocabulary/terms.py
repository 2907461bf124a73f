"""A fitted vocabulary, in whichever form is needed: a trie, packed strings, a list or a dict."""

from collections.abc import Mapping
from functools import cached_property
from threading import RLock
from typing import Any

import numpy as np

from termwise.engine.buffers.strings import PADDING, Strings
from termwise.engine.runtime.dtypes import Array, Ids
from termwise.engine.runtime.memory import inverse
from termwise.engine.termdict.ngram_trie import TermTrie
from termwise.errors import InputError
from termwise.state import State, require, saved_array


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


class Vocabulary:
    """Terms and their columns. Each form is made from another when first asked for."""

    def __init__(self, size: int, columns: Array | None = None, **forms: Any) -> None:
        """`forms` is one of `terms`, `packed` or `spelled`. Columns count from 0 unless given."""
        self.size, self._columns = size, columns
        self._spelled: tuple[TermTrie, Ids] | None = forms.pop("spelled", None)
        self._indexes: dict[bool, tuple[TermTrie, Ids]] = {}
        self._lock = RLock()
        self._seen: int | dict[Any, int] = 0
        self.prepared: dict[Any, Any] = {}
        """What small jobs have set up on this vocabulary, kept for the next ones."""
        vars(self).update(forms)

    @classmethod
    def of_mapping(cls, mapping: Mapping[Any, int]) -> "Vocabulary":
        """Follow a mapping that its owner may go on editing."""
        columns = np.fromiter(mapping.values(), np.int64, len(mapping))
        order, terms = columns.argsort(kind="stable"), list(mapping)
        terms = list(map(terms.__getitem__, order.tolist()))
        in_order = np.array_equal(columns[order], np.arange(len(terms)))
        vocabulary = cls(
            len(terms), None if in_order else columns[order], terms=terms, mapping=mapping
        )
        vocabulary._seen = mapping.edits if isinstance(mapping, WatchedDict) else dict(mapping)
        return vocabulary

    def current(self) -> "Vocabulary":
        """Return this vocabulary or, if its dict has been edited, a new one that follows the dict."""
        mapping = vars(self).get("mapping")
        if mapping is None or self._seen == getattr(mapping, "edits", mapping):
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
        return "terms" not in vars(self) or all(map(_compares_as_str, set(map(type, self.terms))))

    @cached_property
    def terms(self) -> list[Any]:
        """The terms in the order of their columns."""
        return self.packed.to_list()

    @cached_property
    def packed(self) -> Strings:
        if self._spelled is not None:
            return self._spelled[0].spell(self._spelled[1])
        return Strings.of_words(self.terms)

    @cached_property
    def mapping(self) -> Mapping[Any, int]:
        return WatchedDict(zip(self.terms, self.columns.tolist(), strict=True))

    def terms_at(self, places: Array) -> list[Any]:
        """Return some of `terms`, without making all of them."""
        if "terms" in vars(self):
            return [self.terms[place] for place in places.tolist()]
        data, starts, ends = self.packed.take(places)
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return [str(data[start:end].data, "utf-8", "surrogatepass") for start, end in spans]

    def index(self, spaced: bool) -> tuple[TermTrie, Ids]:
        """Return a trie of the terms, and the column of each of its ids, or -1."""
        if spaced not in self._indexes:
            if self._spelled is not None and self._spelled[0].spaced == spaced:
                trie, ids = self._spelled
                with self._lock:
                    trie.ready()
            else:
                trie = TermTrie(spaced)
                ids = trie.term_ids(self.packed)
            column_of = inverse(ids, len(trie) + 1, self.columns)  # The last is for id -1.
            self._indexes[spaced] = trie, column_of
        return self._indexes[spaced]

    def saved(self) -> State:
        if not self.is_text:
            raise InputError("vocabulary_ cannot be saved: some of its terms are not strings.")
        data, _, ends = self.packed
        columns = None if self._columns is None else self.columns
        return {"text": data[: ends[-1] + 1 if self.size else 0], "ends": ends, "columns": columns}

    @classmethod
    def restored(cls, state: State) -> "Vocabulary":
        """Check every offset, since kernels will trust them."""
        text, ends = (
            saved_array(state, "text", "uint8", None),
            saved_array(state, "ends", "int64", None),
        )
        packed = Strings.ending_at(np.concatenate([text, np.zeros(PADDING, np.uint8)]), ends)
        require(ends[-1:].sum() + bool(len(ends)) == len(text), "the terms' total length")
        require(((ends >= packed.starts) & (ends < len(text))).all(), "the terms' offsets")
        require(not text[ends].any(), "the ends of the terms")
        packed.text()
        if state["columns"] is None:
            return cls(len(ends), packed=packed)
        columns = saved_array(state, "columns", "int32", len(ends))
        require(len(ends) and (columns[1:] >= columns[:-1]).all(), "the order of the columns")
        vocabulary = cls(len(ends), columns, packed=packed)
        vocabulary.check()
        return vocabulary

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the terms as one buffer, which is far quicker than as objects."""
        source = self.current()
        form = {"packed": source.packed} if source.is_text else {"terms": source.terms}
        return {"size": source.size, "columns": source._columns, **form}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "packed" in state:  # joblib may hand over read-only maps, which are new types to Numba.
            state["packed"] = Strings(*map(np.array, state["packed"]))
        Vocabulary.__init__(self, **state)


def fixed_vocabulary(terms: Any) -> Vocabulary:
    """Check and copy the `vocabulary` parameter."""
    if isinstance(terms, Mapping):
        mapping = WatchedDict((term, int(column)) for term, column in terms.items())
        if len(set(mapping.values())) < len(mapping):
            raise InputError("Vocabulary contains repeated indices.")
        if gaps := set(range(len(mapping))) - set(terms.values()):
            raise InputError(
                f"Vocabulary of size {len(mapping)} doesn't contain index {min(gaps)}."
            )
    else:
        ordered = sorted(terms) if isinstance(terms, set | frozenset) else list(terms)
        mapping = WatchedDict(zip(ordered, range(len(ordered)), strict=True))
        if len(mapping) < len(ordered):
            twice = next(term for column, term in enumerate(ordered) if mapping[term] != column)
            raise InputError(f"Duplicate term in vocabulary: {twice!r}")
    if not mapping:
        raise InputError("empty vocabulary passed to fit")
    return Vocabulary.of_mapping(mapping)
