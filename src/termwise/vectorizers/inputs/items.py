"""Samples of (name, value) items as features: a name and a number each.

A text value makes the name `name=text` with the number 1. Batches that hold only plain strings and
numbers get there without a Python step for each item.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.buffers.from_dicts import read_samples
from termwise.engine.buffers.strings import Strings
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import Array, Offsets, row_offsets

_ITEMS_PER_BATCH = 2**16
_IMMUTABLE = frozenset({str, int, float, bool, type(None), *np.sctypeDict.values()} - {np.void})

Expand = Callable[[Any, Any], list[tuple[Any, Any]]]
"""Gives the features of one name and value, or refuses them. A feature expands to itself."""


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


def mapping_batches(samples: Iterable[Mapping[Any, Any]], expand: Expand) -> Iterator[list[Any]]:
    are_ready = _all_are(samples, dict)
    return sample_batches(samples, None if are_ready else partial(_of_mapping, expand))


def pair_batches(samples: Iterable[Iterable[Any]], expand: Expand) -> Iterator[list[Any]]:
    are_ready = _all_are(samples, list, tuple)
    return sample_batches(samples, list if are_ready else partial(_of_pairs, expand))


def _all_are(samples: Iterable[Any], *kinds: type) -> bool:
    """Say whether the samples all exist already, so that no code runs between one and the next."""
    return isinstance(samples, list | tuple) and set(map(type, samples)).issubset(kinds)


def _of_mapping(expand: Expand, sample: Mapping[Any, Any]) -> Any:
    """Copy a sample. Values such as lists and iterators may not last, so they are expanded now."""
    copy = sample.copy() if type(sample) is dict else dict(sample.items())
    return copy if _IMMUTABLE.issuperset(map(type, copy.values())) else _expanded(copy, expand)


def _of_pairs(expand: Expand, sample: Iterable[Any]) -> list[Any]:
    copy = list(map(tuple, sample))
    values = map(itemgetter(-1), copy)
    return copy if _IMMUTABLE.issuperset(map(type, values)) else _expanded(copy, expand)


def _expanded(sample: Any, expand: Expand) -> list[tuple[Any, Any]]:
    items = sample.items() if type(sample) is dict else sample
    return [feature for name, value in items for feature in expand(name, value)]


def of_samples(samples: list[Any], separator: str, expand: Expand) -> Features:
    """Read dicts, or lists of pairs."""
    n_items = len(samples) * _usual_length(samples)
    if use_kernels("named values", n_items) and (read := read_samples(samples, n_items, separator)):
        return Features(*read)
    # Expanding may run the user's code, which may change a sample: measure only what was read.
    rows = [_expanded(sample, expand) for sample in samples]
    pairs = list(chain.from_iterable(rows))
    numbers = np.fromiter(map(itemgetter(1), pairs), object, len(pairs))
    return Features(list(map(itemgetter(0), pairs)), numbers, row_offsets(rows))
