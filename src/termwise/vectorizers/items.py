"""Samples of (name, value) items as features: a name and a number each.

A text value makes the name `name=text` with the number 1. Batches that hold only plain strings and
numbers get there without a Python step for each item, and their names are joined by kernels.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.arrays import Array, Floats, Offsets, row_offsets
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


def _floats(values: list[Any]) -> Floats:
    """Convert in one C loop. Raise `struct.error` unless a float holds each value exactly."""
    try:
        with np.errstate(all="ignore"):
            sum(values, 0.0)  # Without this, NumPy's own strings would pass for numbers.
    except (TypeError, ValueError, OverflowError):
        raise struct.error from None
    numbers = np.frombuffer(struct.pack(f"{len(values)}d", *values))
    if np.abs(numbers).max(initial=0) >= 2**53:
        raise struct.error
    return numbers


def _with_texts(names: Strings, places: Offsets, texts: Strings, separator: str) -> Strings:
    return names.replacing(places, names.take(places).joined(ord(separator), texts))


def _of_plain_items(
    names: list[str], values: list[Any], offsets: Offsets, separator: str
) -> Features:
    with suppress(struct.error):
        numbers = _floats(values)
        return Features(Strings.of_words(names), numbers, offsets)
    if set(map(type, names)) != {str}:
        raise TypeError
    flags = bytes([type(value) is str for value in values])
    is_text, numbers = np.frombuffer(flags, np.bool_), np.ones(len(values))
    numbers[~is_text] = _floats(list(compress(values, (~is_text).tobytes())))
    texts = Strings.of_words(list(compress(values, flags)))
    return Features(
        _with_texts(Strings.of_words(names), is_text.nonzero()[0], texts, separator),
        numbers,
        offsets,
    )


def of_items(
    names: list[Any], values: list[Any], offsets: Offsets, separator: str, expand: Expand
) -> Features:
    if repays_kernels(len(names)) and len(separator.encode()) == 1:
        with suppress(struct.error, TypeError):
            return _of_plain_items(names, values, offsets, separator)
    expanded = list(map(expand, names, values))
    pairs = list(chain.from_iterable(expanded))
    numbers = np.fromiter(map(itemgetter(1), pairs), object, len(pairs))
    return Features(list(map(itemgetter(0), pairs)), numbers, row_offsets(expanded)[offsets])


def _of_records(records: list[dict[str, Any]], separator: str) -> Features:
    """Read dicts with the same keys a column at a time, which spares all work on the keys."""
    keys, n_rows = list(records[0]), len(records)
    numbers, texts, text_keys = np.ones((n_rows, len(keys))), [], []
    for number, key in enumerate(keys):
        column = list(map(itemgetter(key), records))
        if type(column[0]) is str and set(map(type, column)) == {str}:
            texts += column
            text_keys.append(number)
        else:
            numbers[:, number] = _floats(column)
    names = Strings.of_words(keys).take(np.tile(np.arange(len(keys)), n_rows))
    if texts:
        places = (np.array(text_keys)[:, None] + np.arange(n_rows) * len(keys)).ravel()
        names = _with_texts(names, places, Strings.of_words(texts), separator)
    return Features(names, numbers.ravel(), np.arange(n_rows + 1) * len(keys))


def of_dicts(
    samples: list[dict[Any, Any]], separator: str, expand: Expand, in_order: bool = False
) -> Features:
    """Read dicts. Without `in_order`, a sample's features may come in another order than its keys."""
    first, widths = samples[0], set(map(len, samples))
    is_table = len(widths) == 1 and len(samples) > len(first) and set(map(type, first)) == {str}
    if (
        is_table
        and not in_order
        and len(separator.encode()) == 1
        and repays_kernels(len(samples) * len(first))
    ):
        with suppress(KeyError, struct.error):
            return _of_records(samples, separator)
    names: list[Any] = []
    values: list[Any] = []
    for sample in samples:
        names += sample
        values += sample.values()
    return of_items(names, values, row_offsets(samples), separator, expand)
