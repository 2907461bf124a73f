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
from termwise.engine.route import use_kernels
from termwise.engine.samples import read_samples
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


def _usual_length(samples: list[Any]) -> int:
    some = samples[:: 1 + len(samples) // 64]
    return 1 + sum(map(len, some)) // len(some)


def sample_batches(
    samples: Iterable[Any], copy: Callable[[Any], Any] | None
) -> Iterator[list[Any]]:
    """Batch samples. Those of an iterator are copied as they come, since it may reuse one object."""
    stream, wanted = iter(samples) if copy is None else map(copy, samples), 256
    while batch := list(islice(stream, wanted)):
        yield batch
        wanted = 1 + _ITEMS_PER_BATCH // _usual_length(batch)


def mapping_batches(samples: Iterable[Mapping[Any, Any]]) -> Iterator[list[dict[Any, Any]]]:
    are_dicts = isinstance(samples, list | tuple) and set(map(type, samples)) == {dict}
    return sample_batches(samples, None if are_dicts else _as_dict)


def _as_dict(sample: Mapping[Any, Any]) -> dict[Any, Any]:
    return sample.copy() if type(sample) is dict else dict(sample.items())


def repays_kernels(n_items: int) -> bool:
    return use_kernels("items", n_items * _PLAIN_SECONDS_PER_ITEM)


def of_samples(samples: list[Any], separator: str, expand: Expand) -> Features:
    """Read dicts, or lists of pairs."""
    n_items = len(samples) * _usual_length(samples)
    if repays_kernels(n_items) and (read := read_samples(samples, n_items, separator)):
        return Features(*read)
    items = chain.from_iterable(own.items() if type(own) is dict else own for own in samples)
    expanded = [expand(name, value) for name, value in items]
    pairs = list(chain.from_iterable(expanded))
    numbers = np.fromiter(map(itemgetter(1), pairs), object, len(pairs))
    offsets = row_offsets(expanded)[row_offsets(samples)]
    return Features(list(map(itemgetter(0), pairs)), numbers, offsets)
