"""Samples of (name, value) items as features: a name and a number each.

A text value makes the name `name=text` with the number 1. Batches that hold only plain strings and
numbers get there without a Python step for each item.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.arrays import Array, Offsets, row_offsets
from termwise.engine.packing import pack_items
from termwise.engine.route import use_kernels
from termwise.engine.strings import Strings

_ITEMS_PER_BATCH = 2**16
_PLAIN_SECONDS_PER_ITEM = 1e-6

Expand = Callable[[Any, Any], list[tuple[Any, Any]]]
"""Gives the features of one name and value, or refuses them."""


class Features(NamedTuple):
    """Sample s has the names and numbers from `offsets[s]` up to `offsets[s + 1]`."""

    names: Strings | list[Any]
    numbers: Array
    offsets: Offsets


def sample_batches(
    samples: Iterable[Any], copy: Callable[[Any], Any] | None
) -> Iterator[list[Any]]:
    """Batch samples. Those of an iterator are copied as they come, since it may reuse one object."""
    stream, wanted = iter(samples) if copy is None else map(copy, samples), 256
    while batch := list(islice(stream, wanted)):
        yield batch
        wanted = 1 + _ITEMS_PER_BATCH // (1 + sum(map(len, batch[:64])) // min(len(batch), 64))


def mapping_batches(samples: Iterable[Mapping[Any, Any]]) -> Iterator[list[dict[Any, Any]]]:
    are_dicts = isinstance(samples, list | tuple) and set(map(type, samples)) == {dict}
    return sample_batches(samples, None if are_dicts else _as_dict)


def _as_dict(sample: Mapping[Any, Any]) -> dict[Any, Any]:
    return sample.copy() if type(sample) is dict else dict(sample.items())


def repays_kernels(n_items: int) -> bool:
    return use_kernels("items", n_items * _PLAIN_SECONDS_PER_ITEM)


def of_items(
    names: list[Any], values: list[Any], offsets: Offsets, separator: str, expand: Expand
) -> Features:
    if repays_kernels(len(names)) and (packed := pack_items(names, values, separator)):
        return Features(*packed, offsets)
    expanded = list(map(expand, names, values))
    pairs = list(chain.from_iterable(expanded))
    numbers = np.fromiter(map(itemgetter(1), pairs), object, len(pairs))
    return Features(list(map(itemgetter(0), pairs)), numbers, row_offsets(expanded)[offsets])


def of_dicts(samples: list[dict[Any, Any]], separator: str, expand: Expand) -> Features:
    names: list[Any] = []
    values: list[Any] = []
    for sample in samples:
        names += sample
        values += sample.values()
    return of_items(names, values, row_offsets(samples), separator, expand)
