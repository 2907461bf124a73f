"""`DictVectorizer`: mappings to a matrix, with a column for each number and each category."""

from collections.abc import Callable, Mapping
from itertools import pairwise, repeat
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_array, metadata_routing
from sklearn.utils.validation import check_is_fitted

from termwise.engine.arrays import Array, Ids
from termwise.engine.matrix import Matrix, configured_csr
from termwise.engine.presence import canonical
from termwise.engine.route import use_kernels
from termwise.engine.rows import Block, Output, stack
from termwise.engine.threads import thread_map
from termwise.state import State, require
from termwise.vectorizers.counters import in_columns
from termwise.vectorizers.dict_features import DictFeatures
from termwise.vectorizers.items import mapping_batches

_PLAIN_SECONDS_PER_ITEM = 2e-7


class DictVectorizer(TransformerMixin, BaseEstimator):
    """Turn mappings into rows. A number is its own column; a text is a column `name=text` of 1.

    A list of texts counts each of them. None becomes NaN.

    Parameters
    ----------
    dtype : type
    separator : str
        What stands between a name and its text in a column's name.
    sparse : bool
        Return a CSR matrix, not an array.
    sort : bool
        Sort the columns by name, or else keep the order in which they were first seen.

    Attributes
    ----------
    feature_names_ : list
    vocabulary_ : dict
        From feature name to column.

    Examples
    --------
    >>> vectorizer = DictVectorizer(sparse=False)
    >>> vectorizer.fit_transform([{"town": "Leeds", "rooms": 3}, {"town": "York"}])
    array([[3., 1., 0.],
           [0., 0., 1.]])
    >>> vectorizer.feature_names_
    ['rooms', 'town=Leeds', 'town=York']
    """

    __metadata_request__inverse_transform = {"dict_type": metadata_routing.UNUSED}

    _parameter_constraints = {
        "dtype": "no_validation",
        "separator": [str],
        "sparse": ["boolean"],
        "sort": ["boolean"],
    }

    def __init__(
        self,
        *,
        dtype: Any = np.float64,
        separator: str = "=",
        sparse: bool = True,
        sort: bool = True,
    ) -> None:
        self.dtype = dtype
        self.separator = separator
        self.sparse = sparse
        self.sort = sort

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the columns."""
        self._validate_params()
        features = DictFeatures(self.separator, np.dtype(np.float64))
        for items in mapping_batches([X] if isinstance(X, Mapping) else X):
            features.read(items)
        self._learn(features.names)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Matrix | Array:
        """Learn the columns and return the samples' matrix, reading them once."""
        self._validate_params()
        blocks, names = self._read(X)
        self._learn(names)
        return self._matrix(blocks, names)

    def transform(self, X: Any) -> Matrix | Array:
        """Return the samples' matrix. Features that the fit did not see are left out."""
        check_is_fitted(self, ["feature_names_", "vocabulary_"])
        return self._matrix(*self._read(X))

    def inverse_transform(self, X: Any, dict_type: Callable[[], Any] = dict) -> list[Any]:
        """Return a mapping of each row's entries that are not zero, under their columns' names."""
        check_is_fitted(self, "feature_names_")
        rows = canonical(configured_csr(check_array(X, accept_sparse="csr")))
        entries = list(zip([self.feature_names_[i] for i in rows.indices], rows.data, strict=True))
        samples = [dict_type() for _ in range(rows.shape[0])]
        for sample, (start, end) in zip(samples, pairwise(rows.indptr), strict=True):
            for name, value in entries[start:end]:
                sample[name] = value
        return samples

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the columns' names as strings."""
        check_is_fitted(self, "feature_names_")
        return np.array(list(map(str, self.feature_names_)), object)

    def restrict(self, support: Any, indices: bool = False) -> Self:
        """Keep only some columns, given as a mask or, with `indices=True`, by number."""
        check_is_fitted(self, "feature_names_")
        kept = support if indices else np.flatnonzero(support)
        self._set_names(list(dict.fromkeys(self.feature_names_[column] for column in kept)))
        return self

    def _read(self, samples: Any) -> tuple[list[Block], list[Any]]:
        features = DictFeatures(self.separator, np.dtype(self.dtype))
        batches = mapping_batches([samples] if isinstance(samples, Mapping) else samples)
        if not (blocks := list(map(features.read, batches))):
            raise ValueError("Sample sequence X is empty.")
        return blocks, features.names

    def _learn(self, names: list[Any]) -> None:
        self._set_names(sorted(set(names)) if self.sort else list(dict.fromkeys(names)))

    def _set_names(self, names: list[Any]) -> None:
        self.feature_names_ = names
        self.vocabulary_ = dict(zip(names, range(len(names)), strict=True))

    def _matrix(self, blocks: list[Block], names: list[Any]) -> Matrix | Array:
        column_of: Ids = np.fromiter(map(self.vocabulary_.get, names, repeat(-1)), np.int32)
        n_columns = len(self.vocabulary_)
        if column_of.max(initial=-1) >= n_columns:
            raise ValueError(f"vocabulary_ has a column past its size of {n_columns}.")
        seconds = sum(len(block.ids) for block in blocks) * _PLAIN_SECONDS_PER_ITEM
        compiled = use_kernels("dicts", seconds)
        blocks = list(
            thread_map(lambda block: in_columns(block, column_of, n_columns, compiled), blocks)
        )
        matrix = stack(blocks, n_columns, Output(np.dtype(self.dtype)), compiled)
        return matrix if self.sparse else matrix.toarray()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.dict = True
        tags.input_tags.two_d_array = False
        return tags

    def _saved(self) -> State:
        return {"feature_names": getattr(self, "feature_names_", None)}

    def _restore(self, state: State) -> None:
        if (names := state["feature_names"]) is not None:
            require(isinstance(names, list) and len(set(names)) == len(names), "the feature names")
            self._set_names(names)
