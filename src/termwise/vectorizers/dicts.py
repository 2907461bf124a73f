"""`DictVectorizer`: mappings to a matrix, with a column for each number and each category."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise, repeat
from numbers import Number
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_array, metadata_routing
from sklearn.utils.validation import check_is_fitted

from termwise.docstrings import borrows_from
from termwise.engine.buffers.strings import Strings
from termwise.engine.csr.assemble import OutputFormat, stack, summable
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.doc_freq import canonical
from termwise.engine.csr.matrix import Matrix, configured_csr
from termwise.engine.csr.sort_rows import sorted_rows
from termwise.engine.runtime.backend import use_kernels, warms_up
from termwise.engine.runtime.dtypes import Array, Ids
from termwise.engine.runtime.memory import inverse_map
from termwise.engine.runtime.rollback import all_or_nothing
from termwise.engine.runtime.threads import thread_map
from termwise.engine.termdict.sort_strings import string_order
from termwise.engine.termdict.string_table import StringTable
from termwise.engine.termdict.term_counts import TermDict
from termwise.errors import InputError
from termwise.state import State, keep_parameters, require
from termwise.vectorizers.inputs.items import mapping_batches, of_samples
from termwise.vectorizers.overrides import refuse_private_overrides

_NO_COUNTERPART = "_add_iterable_element", "_transform"


class FeatureNames:
    """Numbers feature names as they come: in a `StringTable` while they come packed, then in a dict."""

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
        table = self._table
        ids = np.arange(len(table) if isinstance(table, TermDict) else table.size, dtype=np.int32)
        if not len(ids):
            return [], ids
        if isinstance(table, TermDict):
            ids = table.in_order(np.ones(len(ids), bool)) if sort else ids
            return table.terms(ids), ids
        ids = string_order(table.strings()) if sort else ids
        return table.strings().take(ids).packed().to_list(), ids


class DictVectorizer(TransformerMixin, BaseEstimator):
    """Turn mappings into rows. A number is its own column; a text is a column `name=text` of 1.

    A list of texts counts each of them. None becomes NaN.

    Parameters
    ----------
    dtype : dtype, default=numpy.float64
        The type of the matrix's values. A value or a sum that does not fit it is an error.
    separator : str, default="="
        What stands between a name and its text in a column's name.
    sparse : bool, default=True
        Whether the result is a CSR matrix, or a dense array.
    sort : bool, default=True
        Whether the columns are sorted by name, or keep the order in which they were first seen.

    Attributes
    ----------
    feature_names_ : list
        The name of each column.
    vocabulary_ : dict
        From each name to its column.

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
        keep_parameters(self, locals())

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the columns.

        Parameters
        ----------
        X : mapping or iterable of mappings
            The samples, each from names to numbers, texts or lists of texts. They are read once.
        y : object, default=None
            Ignored. A Pipeline passes it.

        Returns
        -------
        self : object
            This vectorizer.
        """
        self._validate_params()
        names = FeatureNames()
        deque(self._blocks(X, names, np.dtype(np.float64)), maxlen=0)
        self._set_names(names.listed(self.sort)[0])
        return self

    @borrows_from(fit)
    def fit_transform(self, X: Any, y: Any = None) -> Matrix | Array:
        """Learn the columns and fill them, in one pass over the samples.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        rows : sparse matrix or ndarray of shape (n_samples, n_features)
            A row for each sample. It is a CSR matrix if `sparse`.
        """
        self._validate_params()
        names = FeatureNames()
        blocks = list(self._blocks(X, names, np.dtype(self.dtype)))
        listed, ids = names.listed(self.sort)
        matrix = self._matrix(blocks, inverse_map(ids, len(ids)), len(ids))
        self._set_names(listed)
        return matrix

    @borrows_from(fit_transform)
    def transform(self, X: Any) -> Matrix | Array:
        """Turn samples into rows. Features that the fit did not see are left out.

        Parameters
        ----------
        {X}

        Returns
        -------
        {rows}
        """
        check_is_fitted(self, ["feature_names_", "vocabulary_"])
        names, n_columns = FeatureNames(), len(self.vocabulary_)
        blocks = list(self._blocks(X, names, np.dtype(self.dtype)))
        listed = names.listed(sort=False)[0]
        column_of = np.fromiter(map(self.vocabulary_.get, listed, repeat(-1)), np.int32)
        if column_of.max(initial=-1) >= n_columns:
            raise InputError(f"vocabulary_ has a column past its size of {n_columns}.")
        return self._matrix(blocks, column_of, n_columns)

    def inverse_transform(self, X: Any, dict_type: Callable[[], Any] = dict) -> list[Any]:
        """Turn rows back into mappings. A text stays a column, as in `{"town=York": 1.0}`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Rows such as `transform` gives.
        dict_type : callable, default=dict
            Makes an empty mapping.

        Returns
        -------
        samples : list of mappings
            Each row's entries that are not zero, under their columns' names.
        """
        check_is_fitted(self, "feature_names_")
        rows = canonical(configured_csr(check_array(X, accept_sparse="csr")))
        entries = list(zip([self.feature_names_[i] for i in rows.indices], rows.data, strict=True))
        samples = [dict_type() for _ in range(rows.shape[0])]
        for sample, (start, end) in zip(samples, pairwise(rows.indptr), strict=True):
            for name, value in entries[start:end]:
                sample[name] = value
        return samples

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns.

        Parameters
        ----------
        input_features : object, default=None
            Ignored. A Pipeline passes it.

        Returns
        -------
        names : ndarray of shape (n_features,)
            `feature_names_` as str objects.
        """
        check_is_fitted(self, "feature_names_")
        return np.array(list(map(str, self.feature_names_)), object)

    @borrows_from(fit)
    def restrict(self, support: Any, indices: bool = False) -> Self:
        """Keep only some columns, such as those that a feature selector chose.

        Parameters
        ----------
        support : array-like
            A mask over the columns, or their numbers.
        indices : bool, default=False
            Whether `support` holds numbers.

        Returns
        -------
        {self}
        """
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

    def _blocks(self, samples: Any, names: FeatureNames, dtype: np.dtype[Any]) -> Iterator[Block]:
        refuse_private_overrides(self, _NO_COUNTERPART, "change the samples beforehand")
        samples = [samples] if isinstance(samples, Mapping) else samples
        for batch in mapping_batches(samples, self._expand):
            found, numbers, offsets = of_samples(batch, self.separator, self._expand)
            yield Block(offsets, names.ids(found), summable(numbers, dtype))

    @all_or_nothing
    def _set_names(self, names: list[Any]) -> None:
        self.feature_names_ = names
        self.vocabulary_ = {name: column for column, name in enumerate(names)}

    def _matrix(self, blocks: list[Block], column_of: Ids, n_columns: int) -> Matrix | Array:
        if not blocks:
            raise InputError("Sample sequence X is empty.")
        compiled = use_kernels("named values")
        sort = partial(sorted_rows, n_columns=n_columns, compiled=compiled, column_of=column_of)
        blocks = list(thread_map(sort, blocks))
        matrix = stack(blocks, n_columns, OutputFormat(np.dtype(self.dtype)), compiled)
        return matrix if self.sparse else matrix.toarray()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.dict = True
        tags.input_tags.two_d_array = False
        return tags

    def get_state(self) -> State:
        """Return the columns' names."""
        return {"feature_names": getattr(self, "feature_names_", None)}

    def set_state(self, state: State) -> None:
        """Check and take back what `get_state` returned."""
        if (names := state["feature_names"]) is not None:
            require(isinstance(names, list) and len(set(names)) == len(names), "the feature names")
            self._set_names(names)


@warms_up("named values")
def warm_up() -> None:
    for dtype in (np.int64, np.float32, np.float64):
        DictVectorizer(dtype=dtype).fit_transform([{"key": "text", "number": 1}])
