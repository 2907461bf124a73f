"""`DictVectorizer`: mappings to a matrix, with a column for each number and each category."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise, repeat
from numbers import Number
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_array, metadata_routing
from sklearn.utils.validation import check_is_fitted

from termwise.engine.buffers.strings import Strings
from termwise.engine.csr.assemble import Output, stack, summable
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.doc_freq import canonical
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.csr.sort_rows import sorted_rows
from termwise.engine.runtime.backend import use_kernels
from termwise.engine.runtime.dtypes import Array, Ids
from termwise.engine.runtime.memory import inverse
from termwise.engine.runtime.rollback import all_or_nothing
from termwise.engine.runtime.threads import thread_map
from termwise.engine.termdict.sort_strings import string_order
from termwise.engine.termdict.string_table import StringTable
from termwise.engine.termdict.term_counts import TermDict
from termwise.errors import InputError
from termwise.state import State, require
from termwise.vectorizers.inputs.items import mapping_batches, of_samples
from termwise.vectorizers.overrides import refuse_private_overrides

_NO_COUNTERPART = "_add_iterable_element", "_transform"


class _Names:
    """Numbers feature names as they come: in a compiled table for as long as all are packed."""

    def __init__(self) -> None:
        self._table: StringTable | TermDict = StringTable()

    def ids(self, names: Strings | list[Any]) -> Ids:
        if isinstance(self._table, StringTable):
            if isinstance(names, Strings):
                return self._table.ids(names)
            self._table = TermDict(self.listed(sort=False)[0])
        return self._table.add(names.packed().to_list() if isinstance(names, Strings) else names)

    def listed(self, sort: bool) -> tuple[list[Any], Array]:
        """Return the names, sorted or as they came, and the id of each."""
        if isinstance(table := self._table, TermDict):
            ids = (
                table.in_order(np.ones(len(table), bool))
                if sort
                else np.arange(len(table), dtype=np.int32)
            )
            return table.terms(ids), ids
        if not table.size:
            return [], np.arange(0)
        order = string_order(table.strings()) if sort else np.arange(table.size)
        return table.strings().take(order).packed().to_list(), order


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
        names = _Names()
        deque(self._blocks(X, names, np.dtype(np.float64)), maxlen=0)
        self._set_names(names.listed(self.sort)[0])
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Matrix | Array:
        """Learn the columns and return the samples' matrix, reading them once."""
        self._validate_params()
        names = _Names()
        blocks = list(self._blocks(X, names, np.dtype(self.dtype)))
        listed, ids = names.listed(self.sort)
        matrix = self._matrix(blocks, inverse(ids, len(ids)), len(ids))
        self._set_names(listed)
        return matrix

    def transform(self, X: Any) -> Matrix | Array:
        """Return the samples' matrix. Features that the fit did not see are left out."""
        check_is_fitted(self, ["feature_names_", "vocabulary_"])
        names, n_columns = _Names(), len(self.vocabulary_)
        blocks = list(self._blocks(X, names, np.dtype(self.dtype)))
        column_of = np.fromiter(
            map(self.vocabulary_.get, names.listed(sort=False)[0], repeat(-1)), np.int32
        )
        if column_of.max(initial=-1) >= n_columns:
            raise InputError(f"vocabulary_ has a column past its size of {n_columns}.")
        return self._matrix(blocks, column_of, n_columns)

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

    def _expand(self, key: Any, value: Any) -> list[tuple[Any, Any]]:
        if value is None or isinstance(value, int | float | np.bool_ | Number):
            return [] if key is None else [(key, np.nan if value is None else value)]
        if isinstance(value, Mapping):
            raise TypeError(
                f"Unsupported value type {type(value)} for {key}: {value}.\n"
                "Mapping objects are not supported."
            )
        if not isinstance(value, Iterable):
            raise TypeError(
                f"Unsupported value Type {type(value)} for {key}: {value}. Give a number, a text, a "
                "list of texts or None."
            )
        features = []
        for text in [value] if isinstance(value, str) else value:
            if not isinstance(text, str):
                raise TypeError(
                    f"Unsupported type {type(text)} in iterable value. Only iterables of string are "
                    "supported."
                )
            features.append((f"{key!s}{self.separator}{text!s}", 1))
        return features

    def _blocks(self, samples: Any, names: _Names, dtype: np.dtype[Any]) -> Iterator[Block]:
        refuse_private_overrides(self, _NO_COUNTERPART, "change the samples beforehand")
        samples = [samples] if isinstance(samples, Mapping) else samples
        for batch in mapping_batches(samples, self._expand):
            features = of_samples(batch, self.separator, self._expand)
            yield Block(
                features.offsets, names.ids(features.names), summable(features.numbers, dtype)
            )

    @all_or_nothing
    def _set_names(self, names: list[Any]) -> None:
        self.feature_names_ = names
        self.vocabulary_ = {name: column for column, name in enumerate(names)}

    def _matrix(self, blocks: list[Block], column_of: Ids, n_columns: int) -> Matrix | Array:
        if not blocks:
            raise InputError("Sample sequence X is empty.")
        compiled = use_kernels("named values")
        blocks = list(
            thread_map(lambda block: sorted_rows(block, n_columns, compiled, column_of), blocks)
        )
        matrix = stack(blocks, n_columns, Output(np.dtype(self.dtype)), compiled)
        return matrix if self.sparse else matrix.toarray()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.dict = True
        tags.input_tags.two_d_array = False
        return tags

    def get_state(self) -> State:
        return {"feature_names": getattr(self, "feature_names_", None)}

    def set_state(self, state: State) -> None:
        if (names := state["feature_names"]) is not None:
            require(isinstance(names, list) and len(set(names)) == len(names), "the feature names")
            self._set_names(names)
