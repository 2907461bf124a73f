"""Reading dicts and pairs for `DictVectorizer` and `FeatureHasher`, if the engine can be exact."""

from typing import Any

import numpy as np

from termwise.engine.buffers.from_dicts import read_samples
from termwise.engine.runtime.backend import use_kernels
from termwise.patching.replacement import Unsupported
from termwise.vectorizers.inputs.items import Features

FEWEST_ITEMS = 2**9
"""Under this many named values, setting kernels up costs more than it saves."""
NOT_PLAIN = "some name is not a str, or some value is neither a str nor a plain number"


def check_floats(dtype: Any) -> None:
    if not (dtype is np.float64 or dtype is np.float32 or dtype is float):
        raise Unsupported(f"dtype is {dtype}")


def are_few(samples: Any) -> bool:
    """Say whether these are a list of dicts, at least one, with too few items for kernels."""
    is_short = type(samples) is list and 0 < len(samples) < FEWEST_ITEMS
    return is_short and set(map(type, samples)) == {dict} and sum(map(len, samples)) < FEWEST_ITEMS


def count_items(samples: Any, *kinds: type) -> int:
    """Return the number of items in a list of samples. Hand back what kernels should not read."""
    if type(samples) not in (list, tuple) or not set(kinds).issuperset(map(type, samples)):
        raise Unsupported(f"the samples are not a list of {kinds[0].__name__}s")
    n_items = sum(map(len, samples))
    if n_items < FEWEST_ITEMS:
        raise Unsupported("there are too few values to gain by")
    if not use_kernels("named values", n_items):
        raise Unsupported("only kernels would be quicker, and this call does not use them")
    return n_items


def read_features(samples: Any, n_items: int, separator: Any) -> Features:
    """Read dicts, or lists of pairs, whose names are str and whose values are str or numbers."""
    if (read := read_samples(list(samples), n_items, separator)) is None:
        raise Unsupported(NOT_PLAIN)
    return Features(*read)
