"""The same estimators on a Dask cluster. It needs the extra `dask`.

Each partition is reduced to statistics, which merge up a tree. Rows never gather on the client, and
all that workers hold can be computed again, so a lost worker changes nothing.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import reduce
from typing import Any, cast

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from termwise.classify.classifier import TextClassifier
from termwise.classify.training.examples import Examples
from termwise.classify.training.shards import Shards, added
from termwise.errors import InputError
from termwise.state import FitsFromStatistics, Statistics
from termwise.vectorizers.hashing import HashingVectorizer

try:
    import dask
    import dask.array
    import dask.bag
except ImportError as error:
    raise ModuleNotFoundError(
        'Running on a cluster needs the extra "dask": pip install ".[dask]" in termwise\'s folder.'
    ) from error

_FAN_IN = 4


def _shared(value: Any) -> Any:
    """Make a value one node of the graph, so that each worker fetches it once."""
    return dask.delayed(value, traverse=False)


def _call(function: Callable[..., Any], shard: Any, shared: tuple[Any, ...]) -> Any:
    return function(shard, *shared)


def _sum(*parts: Any) -> Any:
    return reduce(added, parts)


@contextmanager
def _sending_models() -> Iterator[None]:
    """Models travel in the graph on purpose: scattered data would be lost with its worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


class _Partitions(Shards[Any]):
    """Shards that are delayed Dask partitions."""

    def __init__(self, parts: list[Any]) -> None:
        self.parts = parts

    def delayed(self, function: Callable[..., Any], *shared: Any) -> list[Any]:
        once = _shared(shared)
        return [dask.delayed(_call)(function, part, once) for part in self.parts]

    def map(self, function: Callable[..., Any], *shared: Any) -> "_Partitions":
        return _Partitions(list(dask.persist(*self.delayed(function, *shared))))

    def total(self, function: Callable[..., Any], *shared: Any) -> Any:
        parts = self.delayed(function, *shared)
        while len(parts) > 1:
            groups = (parts[first : first + _FAN_IN] for first in range(0, len(parts), _FAN_IN))
            parts = [dask.delayed(_sum)(*group) for group in groups]
        return parts[0].compute()


def _partitions(collection: Any) -> list[Any]:
    if isinstance(collection, list) and all(map(dask.is_dask_collection, collection)):
        return collection
    if not dask.is_dask_collection(collection):
        raise TypeError(f"Expected a Dask series, frame or bag, not {type(collection).__name__}.")
    parts = collection.to_delayed()
    return (
        [dask.delayed(list)(part) for part in parts]
        if isinstance(collection, dask.bag.Bag)
        else list(parts)
    )


def _pairs(texts: Any, labels: Any) -> _Partitions:
    documents = _partitions(texts)
    targets = [None] * len(documents) if labels is None else _partitions(labels)
    if len(targets) != len(documents):
        raise InputError(
            f"The texts have {len(documents)} partitions and the labels {len(targets)}: take both "
            "from one collection."
        )
    return _Partitions(
        [dask.delayed(tuple)(list(pair)) for pair in zip(documents, targets, strict=True)]
    )


def _examples(pair: tuple[Any, Any]) -> Examples:
    return Examples.of(*pair)


def _collect(pair: tuple[Any, Any], estimator: FitsFromStatistics[Statistics]) -> Statistics:
    return deepcopy(estimator).collect_statistics(*pair)


def _transform_pair(pair: tuple[Any, Any], fitted: Any) -> tuple[Any, Any]:
    return fitted.transform(pair[0]), pair[1]


def _fit(estimator: Any, pairs: _Partitions) -> None:
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            _fit(step, pairs)
            pairs = _Partitions(pairs.delayed(_transform_pair, step))
        return
    if isinstance(estimator, HashingVectorizer):
        estimator.fit([])
    elif isinstance(estimator, TextClassifier):
        estimator.fit_shards(pairs.map(_examples))
    elif isinstance(estimator, FitsFromStatistics):
        cast(BaseEstimator, estimator)._validate_params()
        estimator.fit_statistics(pairs.total(_collect, estimator))
    else:
        raise TypeError(
            f"termwise.dask cannot fit a {type(estimator).__name__}: give a text vectorizer, a "
            "Pipeline of one and a weighting, or a TextClassifier."
        )


def fit(estimator: Any, texts: Any, labels: Any = None) -> Any:
    """Return a fitted copy of an estimator.

    `texts` and `labels` are Dask series, frames or bags with matching partitions, or lists of
    delayed partitions. Vocabularies, weights and naive Bayes equal those of a local fit.
    """
    fitted = clone(estimator)
    with _sending_models():
        _fit(fitted, _pairs(texts, labels))
    return fitted


def _transform(documents: Any, fitted: Any) -> Any:
    return fitted.transform(documents)


def transform(fitted: Any, texts: Any) -> Any:
    """Return a lazy Dask array with a CSR block for each partition. Its height is not yet known."""
    empty = fitted.transform([])
    blocks = _Partitions(_partitions(texts)).delayed(_transform, fitted)
    shape = np.nan, empty.shape[1]
    return dask.array.concatenate(
        [dask.array.from_delayed(block, shape, meta=empty) for block in blocks]
    )


def _predict(documents: Any, fitted: Any) -> Any:
    if not hasattr(documents, "iloc"):
        labels = fitted.predict(list(documents))
        return labels if isinstance(labels, list) else labels.tolist()
    import pandas as pd

    labels = fitted.predict(documents)
    return pd.Series(labels, documents.index, getattr(labels, "dtype", object), "predicted")


def predict(fitted: Any, texts: Any) -> Any:
    """Return lazy predictions, row for row: a bag for a bag, and otherwise a series."""
    if isinstance(texts, dask.bag.Bag):
        return texts.map_partitions(_predict, _shared(fitted))
    meta = _predict(texts._meta, fitted)
    return texts.map_partitions(_predict, _shared(fitted), meta=meta, enforce_metadata=False)
