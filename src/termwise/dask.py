"""The same estimators on a Dask cluster. It needs the extra `dask`.

Each partition is reduced to statistics, which merge up a tree. Rows never gather on the client, and
all that workers hold can be computed again, so a lost worker changes nothing.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import reduce
from itertools import accumulate
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow.fs  # noqa: F401 - Without it, Dask cannot send an Arrow table between workers.
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from termwise.classify.classifier import TextClassifier
from termwise.classify.training.examples import Examples
from termwise.classify.training.shards import Shards, added
from termwise.docstrings import borrows_from
from termwise.engine.csr.neighbors import Neighbors
from termwise.errors import InputError
from termwise.similarity import nearest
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

__all__ = ["fit", "predict", "top_k", "transform"]

Estimator = TypeVar("Estimator", bound=BaseEstimator)

_FAN_IN = 4
"""How many results one task adds up."""


def _shared(value: Any) -> Any:
    """Make a value one node of the graph, so that each worker fetches it once."""
    return dask.delayed(value, traverse=False)


def _call(function: Callable[..., Any], shard: Any, shared: tuple[Any, ...]) -> Any:
    return function(shard, *shared)


def _sum(*parts: Any) -> Any:
    return reduce(added, parts)


@contextmanager
def sending_models() -> Iterator[None]:
    """Silence Dask's warning of a large graph.

    Models travel in the graph on purpose, since scattered data would be lost with its worker.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


class _Partitions(Shards[Any]):
    """Shards that are delayed Dask partitions."""

    def __init__(self, parts: list[Any]) -> None:
        self.parts = parts

    def delayed(self, function: Callable[..., Any], *shared: Any) -> list[Any]:
        """Return the lazy results of `function(partition, *shared)`."""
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
    if isinstance(collection, dask.bag.Bag):
        return [dask.delayed(list)(part) for part in parts]
    return list(parts)


def _pairs(texts: Any, labels: Any) -> _Partitions:
    """Return shards that are each a partition's texts and its labels."""
    documents = _partitions(texts)
    targets = [None] * len(documents) if labels is None else _partitions(labels)
    if len(targets) != len(documents):
        raise InputError(
            f"The texts have {len(documents)} partitions and the labels {len(targets)}: take both "
            "from one collection."
        )
    pairs = zip(documents, targets, strict=True)
    return _Partitions([dask.delayed(tuple)(list(pair)) for pair in pairs])


def _examples(pair: tuple[Any, Any]) -> Examples:
    return Examples.of(*pair)


def _collect(pair: tuple[Any, Any], estimator: FitsFromStatistics[Statistics]) -> Statistics:
    return deepcopy(estimator).collect_statistics(*pair)


def _transform_pair(pair: tuple[Any, Any], fitted: BaseEstimator) -> tuple[Any, Any]:
    return fitted.transform(pair[0]), pair[1]


def _fit(estimator: BaseEstimator, pairs: _Partitions) -> None:
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            _fit(step, pairs)
            pairs = _Partitions(pairs.delayed(_transform_pair, step))
    elif isinstance(estimator, HashingVectorizer):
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


def fit(estimator: Estimator, texts: Any, labels: Any = None) -> Estimator:
    """Fit a copy of an estimator on partitioned texts.

    Vocabularies, term weights and naive Bayes equal those of a local fit.

    Parameters
    ----------
    estimator : text vectorizer, Pipeline or TextClassifier
        A pipeline may have a vectorizer and then a `TfidfTransformer` or a `TermWeighter`.
    texts : Dask series, frame or bag, or list of delayed partitions
        The documents.
    labels : Dask series, frame or bag, list of delayed partitions, or None, default=None
        Their labels, in matching partitions.

    Returns
    -------
    fitted : estimator
        The fitted copy, which is an ordinary local estimator.

    Examples
    --------
    >>> from termwise import CountVectorizer
    >>> import dask.bag
    >>> texts = ["goal in extra time", "rates rise again", "a late goal", "bank cuts rates"]
    >>> bag = dask.bag.from_sequence(texts, npartitions=2)
    >>> with dask.config.set(scheduler="threads"):
    ...     fitted = fit(CountVectorizer(min_df=2), bag)
    >>> fitted.get_feature_names_out().tolist()
    ['goal', 'rates']
    """
    fitted = clone(estimator)
    with sending_models():
        _fit(fitted, _pairs(texts, labels))
    return fitted


def _transform(documents: Any, fitted: BaseEstimator) -> Any:
    return fitted.transform(documents)


@borrows_from(fit)
def transform(fitted: BaseEstimator, texts: Any) -> dask.array.Array:
    """Vectorize partitioned texts, lazily.

    Parameters
    ----------
    fitted : text vectorizer or Pipeline
        A fitted estimator.
    {texts}

    Returns
    -------
    matrix : dask.array.Array
        It has a CSR block for each partition. Its height is not known until it is computed.

    Examples
    --------
    >>> from termwise import HashingVectorizer
    >>> import dask.bag
    >>> texts = ["goal in extra time", "rates rise again", "a late goal", "bank cuts rates"]
    >>> bag = dask.bag.from_sequence(texts, npartitions=2)
    >>> transform(HashingVectorizer(n_features=16), bag).compute(scheduler="threads").shape
    (4, 16)
    """
    empty = fitted.transform([])
    blocks = _Partitions(_partitions(texts)).delayed(_transform, fitted)
    shape = np.nan, empty.shape[1]
    arrays = [dask.array.from_delayed(block, shape, meta=empty) for block in blocks]
    return dask.array.concatenate(arrays)


def _top_k(queries: Any, neighbors: Neighbors, *settings: Any) -> Any:
    queries = nearest.checked_matrix(queries, "queries")
    return nearest.nearest_rows(neighbors, queries, *settings)


@borrows_from(nearest.top_k)
def top_k(
    queries: dask.array.Array, documents: Any = None, k: int = 10, threshold: float = 0.0
) -> dask.array.Array:
    """Find the nearest documents of partitioned queries, lazily, as `termwise.top_k` does.

    The documents must fit in the memory of the client and of each worker.

    Parameters
    ----------
    queries : dask.array.Array
        Sparse blocks of whole rows, such as `transform` gives.
    documents : sparse matrix, dask.array.Array or None, default=None
        The rows to search. A Dask array is computed at once. With None, so are the queries, and each
        is compared with the others.
    {k, threshold}

    Returns
    -------
    nearest : dask.array.Array
        It has a CSR block for each block of queries, and a column for each document.

    Examples
    --------
    >>> from termwise import TfidfVectorizer
    >>> import dask.bag
    >>> texts = ["goal in extra time", "rates rise again", "a late goal", "bank cuts rates"]
    >>> fitted = TfidfVectorizer().fit(texts)
    >>> queries = transform(fitted, dask.bag.from_sequence(["bank", "late"], npartitions=2))
    >>> top_k(queries, fitted.transform(texts), k=1).compute(scheduler="threads").indices.tolist()
    [3, 2]
    """
    nearest.check_k(k)
    nearest.check_threshold(threshold)
    if not isinstance(queries, dask.array.Array):
        raise TypeError(f"Expected a Dask array from transform, not {type(queries).__name__}.")
    if queries.numblocks[1:] != (1,):
        raise InputError("Each block must hold whole rows: call queries.rechunk({1: -1}) first.")
    blocks = list(queries.to_delayed().ravel())
    own_rows: list[int | None] = [None] * len(blocks)
    if documents is None:
        parts = [nearest.checked_matrix(part, "queries") for part in dask.compute(*blocks)]
        own_rows = [0, *accumulate(part.shape[0] for part in parts[:-1])]
        documents = sparse.vstack(parts)
    documents = nearest.checked_matrix(dask.compute(documents)[0], "documents")
    nearest.check_columns(queries, documents)
    neighbors = _shared(Neighbors(documents))
    empty = nearest.top_k(documents[:0].astype(queries.dtype), documents[:0])
    arrays = [
        dask.array.from_delayed(
            dask.delayed(_top_k)(block, neighbors, k, threshold, own_row),
            (height, documents.shape[0]),
            meta=empty,
        )
        for block, own_row, height in zip(blocks, own_rows, queries.chunks[0], strict=True)
    ]
    return dask.array.concatenate(arrays)


def _predict(documents: Any, fitted: BaseEstimator) -> Any:
    if not hasattr(documents, "iloc"):
        labels = fitted.predict(list(documents))
        return labels if isinstance(labels, list) else labels.tolist()
    import pandas as pd

    labels = fitted.predict(documents)
    return pd.Series(labels, documents.index, getattr(labels, "dtype", object), "predicted")


def predict(fitted: BaseEstimator, texts: Any) -> Any:
    """Classify partitioned texts, lazily.

    Parameters
    ----------
    fitted : TextClassifier or Pipeline
        A fitted classifier.
    texts : Dask series, frame or bag
        The documents.

    Returns
    -------
    labels : Dask bag or series
        A prediction for each row: a bag for a bag, and otherwise a series.

    Examples
    --------
    >>> import dask.bag
    >>> texts = ["goal in extra time", "rates rise again", "a late goal", "bank cuts rates"]
    >>> bag = dask.bag.from_sequence(texts, npartitions=2)
    >>> model = TextClassifier().fit(texts, ["sport", "money", "sport", "money"])
    >>> predict(model, bag).compute(scheduler="threads")
    ['sport', 'money', 'sport', 'money']
    """
    if isinstance(texts, dask.bag.Bag):
        return texts.map_partitions(_predict, _shared(fitted))
    meta = _predict(texts._meta, fitted)
    return texts.map_partitions(_predict, _shared(fitted), meta=meta, enforce_metadata=False)
