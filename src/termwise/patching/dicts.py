"""`DictVectorizer.fit`, and the private method behind its `fit_transform` and `transform`."""

from functools import cache
from itertools import chain, repeat
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import _fit_context
from sklearn.feature_extraction import DictVectorizer

from termwise.engine.csr.matrix import Matrix, sparse_interface, unchecked
from termwise.engine.runtime.dtypes import Array, Ids, offsets_of
from termwise.engine.runtime.memory import inverse_map
from termwise.patching.matrices import shaped_like
from termwise.patching.replacement import Replacement, Unsupported
from termwise.patching.samples import NOT_PLAIN, are_few, check_floats, count_items, read_features
from termwise.vectorizers.dicts import FeatureNames
from termwise.vectorizers.inputs.items import Features

_PLAIN_VALUES = frozenset(
    {str, int, float, bool, *(np.dtype(code).type for code in "bBhHiIlLqQfd")}
)
"""NumPy's bool is not among them: scikit-learn does not take it for a number."""


def _read(vectorizer: Any, samples: Any) -> tuple[Features, FeatureNames, Ids]:
    """Return the samples' items, their distinct names, and each item's number among those."""
    n_items = count_items(samples, dict)
    if not _PLAIN_VALUES.issuperset(map(type, chain.from_iterable(map(dict.values, samples)))):
        raise Unsupported(NOT_PLAIN)
    features, names = read_features(samples, n_items, vectorizer.separator), FeatureNames()
    return features, names, names.ids(features.names)


def fit(original: Any, self: Any, X: Any, y: Any = None) -> Any:
    return _learn(self, _read(self, X)[1])


@_fit_context(prefer_skip_nested_validation=True)
def _learn(vectorizer: Any, names: FeatureNames) -> Any:
    vectorizer.feature_names_ = listed = names.listed(vectorizer.sort)[0]
    vectorizer.vocabulary_ = dict(zip(listed, range(len(listed)), strict=True))
    return vectorizer


@cache
def _example(original: Any, sort: bool, interface: str | None) -> Matrix:
    """Return a result of scikit-learn's, for its class and index type under the configuration."""
    return original(DictVectorizer(sort=sort), [{"name": 1}], fitting=True)


def _transform_few(original: Any, self: Any, X: list[Any]) -> Matrix | Array:
    """Serve a request's few dicts in Python. Most of scikit-learn's time there is SciPy's constructor."""
    vocabulary, separator = self.vocabulary_, self.separator
    example = _example(original, False, sparse_interface())
    entries: list[tuple[int, Any]] = []
    offsets = [0]
    for sample in X:
        row = {}
        for name, value in sample.items():
            if type(name) is not str or type(value) not in _PLAIN_VALUES:
                raise Unsupported(NOT_PLAIN)
            if type(value) is str:
                name, value = f"{name}{separator!s}{value}", 1
            if (column := vocabulary.get(name)) is not None:
                if column in row:
                    raise Unsupported(f"a sample has {name!r} twice")
                row[column] = self.dtype(value)
        entries += sorted(row.items())
        offsets.append(len(entries))
    parts = {
        "data": np.array([value for _, value in entries], self.dtype),
        "indices": np.array([column for column, _ in entries], example.indices.dtype),
        "indptr": np.array(offsets, example.indptr.dtype),
        "_shape": (len(X), len(vocabulary)),
    }
    matrix = unchecked(type(example), parts, is_canonical=True)
    return matrix if self.sparse else matrix.toarray()


def transform(original: Any, self: Any, X: Any, fitting: bool) -> Matrix | Array:
    check_floats(self.dtype)
    if not fitting and type(self.vocabulary_) is not dict:
        raise Unsupported(f"vocabulary_ is a {type(self.vocabulary_).__name__}")
    if not fitting and are_few(X):
        return _transform_few(original, self, X)
    (_, numbers, offsets), names, ids = _read(self, X)
    listed, order = names.listed(sort=fitting and self.sort)
    if fitting:
        column_of = inverse_map(order, len(order))
        self.feature_names_, columns = listed, column_of[ids]
        self.vocabulary_ = {listed[column]: column for column in column_of.tolist()}
    else:
        columns = np.fromiter(map(self.vocabulary_.get, listed, repeat(-1)), np.int32)[ids]
        is_known = columns >= 0
        columns, numbers, offsets = (
            columns[is_known],
            numbers[is_known],
            offsets_of(is_known)[offsets],
        )
    shape = len(X), len(self.vocabulary_)
    matrix = sparse.csr_matrix((numbers, columns, offsets), shape, self.dtype)
    if not self.sparse:
        return matrix.toarray()
    matrix.sort_indices()
    return shaped_like(_example(original, bool(fitting and self.sort), sparse_interface()), matrix)


REPLACEMENTS = (
    Replacement(DictVectorizer, "fit", fit),
    Replacement(DictVectorizer, "_transform", transform),
)
