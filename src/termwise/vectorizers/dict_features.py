"""Numbering the features of mappings. A name is put together once for each distinct feature."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from termwise.engine.arrays import Ids, offsets_of
from termwise.engine.pairs import PairTable
from termwise.engine.route import use_kernels
from termwise.engine.rows import Block, summable
from termwise.engine.tally import TermDict
from termwise.vectorizers.items import OTHER, TEXT, Items

_PLAIN_SECONDS_PER_ITEM = 2e-7


def _texts_in(name: Any, value: Any) -> list[str]:
    if isinstance(value, Mapping):
        raise TypeError(
            f"Unsupported value type {type(value)} for {name}: {value}.\n"
            "Mapping objects are not supported."
        )
    if not isinstance(value, Iterable):
        raise TypeError(
            f"Unsupported value Type {type(value)} for {name}: {value}. Give a number, a text, a "
            "list of texts or None."
        )
    texts = list(value)
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(
                f"Unsupported type {type(text)} in iterable value. Only iterables of string are "
                "supported."
            )
    return texts


def _spread(items: Items, keys: Ids) -> tuple[Items, Ids]:
    """Give each text of a list an item of its own, and make None a NaN."""
    others = np.flatnonzero(items.kinds == OTHER)
    spread = [
        [np.nan] if value is None else _texts_in(items.names[at], value)
        for at, value in zip(others.tolist(), items.values[others].tolist(), strict=True)
    ]
    widths = np.ones(len(keys), np.int64)
    widths[others] = list(map(len, spread))
    new = Items.of_lists([], list(chain.from_iterable(spread)), ())
    values, kinds = items.values.repeat(widths), items.kinds.repeat(widths)
    places = kinds == OTHER
    values[places], kinds[places] = new.values, new.kinds
    return Items([], values, kinds, offsets_of(widths)[items.offsets]), keys.repeat(widths)


class DictFeatures:
    """Gives each (key, text) and each key of a number an id, in the order they are first seen."""

    def __init__(self, separator: str, dtype: np.dtype[Any]) -> None:
        self._separator, self._dtype = separator, dtype
        self._keys, self._texts = TermDict(), TermDict([None])
        self._features: PairTable | TermDict | None = None

    def read(self, items: Items) -> Block:
        """Return unsorted rows, which may repeat an id."""
        keys = self._keys.add(items.names)
        if (items.kinds == OTHER).any():
            items, keys = _spread(items, keys)
        is_text = items.kinds == TEXT
        texts = np.zeros(len(keys), np.int32)
        texts[is_text] = self._texts.add(items.values[is_text].tolist())
        numbers = summable(items.values[~is_text], self._dtype)
        values = np.ones(len(keys), numbers.dtype)
        values[~is_text] = numbers
        return Block(items.offsets, self._number(keys, texts), values)

    def _number(self, keys: Ids, texts: Ids) -> Ids:
        if self._features is None:
            compiled = use_kernels("dicts", len(keys) * _PLAIN_SECONDS_PER_ITEM)
            self._features = PairTable() if compiled else TermDict()
        if isinstance(self._features, PairTable):
            return self._features.number(keys, texts, np.empty_like(keys))
        return self._features.add((keys.astype(np.int64) << 32 | texts).tolist())

    @property
    def names(self) -> list[Any]:
        """The name of each id. Two ids can share one: {"a": "b"} and {"a=b": 1}."""
        if isinstance(self._features, PairTable):
            keys, texts = self._features.pairs.T
        else:
            packed = np.array(list(self._features or ()), np.int64)
            keys, texts = packed >> 32, packed.astype(np.int32)
        return [
            key if text is None else f"{key!s}{self._separator}{text!s}"
            for key, text in zip(self._keys.terms(keys), self._texts.terms(texts), strict=True)
        ]
