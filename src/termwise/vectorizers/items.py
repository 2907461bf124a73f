"""Samples of (name, value) items as flat arrays, without a Python step for each item."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.arrays import Array, Bytes, Offsets, offsets_of

NUMBER, TEXT, OTHER = range(3)

_SAMPLES_PER_BATCH = 2**11


class _Kinds(dict[type, int]):
    def __missing__(self, kind: type) -> int:
        is_number = issubclass(kind, Number | np.bool_)
        self[kind] = TEXT if issubclass(kind, str) else NUMBER if is_number else OTHER
        return self[kind]


_KINDS = _Kinds()


class Items(NamedTuple):
    """Sample s has the names and values from `offsets[s]` up to `offsets[s + 1]`."""

    names: list[Any]
    values: Array
    """Objects."""
    kinds: Bytes
    offsets: Offsets

    @classmethod
    def of_lists(cls, names: list[Any], values: list[Any], lengths: Iterable[int]) -> "Items":
        kinds = np.frombuffer(bytes(map(_KINDS.__getitem__, map(type, values))), np.uint8)
        offsets = offsets_of(np.fromiter(lengths, np.int64))
        return cls(names, np.fromiter(values, object, len(values)), kinds, offsets)

    @classmethod
    def of_mappings(cls, samples: list[Mapping[Any, Any]]) -> "Items":
        if set(map(type, samples)) != {dict}:
            return cls.of_pairs([list(sample.items()) for sample in samples])
        values = list(chain.from_iterable(map(dict.values, samples)))  # type: ignore[arg-type]
        return cls.of_lists(list(chain.from_iterable(samples)), values, map(len, samples))

    @classmethod
    def of_pairs(cls, samples: list[list[tuple[Any, Any]]]) -> "Items":
        pairs = list(chain.from_iterable(samples))
        return cls.of_lists(
            [name for name, _ in pairs], [value for _, value in pairs], map(len, samples)
        )


def sample_batches(samples: Iterable[Any], copy: Any) -> Iterator[list[Any]]:
    """Batch samples. Those of an iterator are copied as they come, since it may reuse one object."""
    stream = iter(samples) if copy is None else map(copy, samples)
    while batch := list(islice(stream, _SAMPLES_PER_BATCH)):
        yield batch


def mapping_batches(samples: Iterable[Mapping[Any, Any]]) -> Iterator[Items]:
    is_held = isinstance(samples, list | tuple)
    return map(Items.of_mappings, sample_batches(samples, None if is_held else _snapshot))


def _snapshot(sample: Mapping[Any, Any]) -> dict[Any, Any]:
    return sample.copy() if type(sample) is dict else dict(sample.items())
