"""`FeatureHasher`: named values to a matrix of fixed width."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import metadata_routing
from sklearn.utils._param_validation import StrOptions

from termwise.docstrings import borrows_from
from termwise.engine.buffers.from_str import pack_texts
from termwise.engine.buffers.strings import Strings
from termwise.engine.csr.assemble import OutputFormat, stack, summable
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.sort_rows import sorted_rows
from termwise.engine.runtime.backend import use_kernels, warms_up
from termwise.engine.runtime.dtypes import row_offsets
from termwise.engine.runtime.threads import thread_map
from termwise.engine.termdict.murmur import hash_columns, hash_signs, murmur
from termwise.errors import InputError
from termwise.state import keep_parameters
from termwise.vectorizers.counting.counters import encoded_names, plain_hashes
from termwise.vectorizers.hashing import N_FEATURES, HashingVectorizer
from termwise.vectorizers.inputs import items
from termwise.vectorizers.inputs.items import Features


def _expand(name: Any, value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, str):
        return [(f"{name!s}={value!s}", 1)]
    if not hasattr(value, "__float__"):
        raise TypeError(f"A value must be real number or a str, not {type(value).__name__}.")
    return [(name, float(value))] if value != 0 else []


def _names_of(sample: Any) -> list[Any]:
    if isinstance(sample, str):
        raise InputError(
            "Samples can not be a single string. The input must be an iterable over iterables of "
            "strings."
        )
    return list(sample)


def _of_names(samples: list[list[Any]]) -> Features:
    names = list(chain.from_iterable(samples))
    return Features(names, np.ones(len(names)), row_offsets(samples))


def _packed(features: Features) -> Features:
    """Pack names that are still a list, if there are enough for the kernels."""
    if not (isinstance(names := features.names, list) and use_kernels("named values", len(names))):
        return features
    try:
        return features._replace(names=pack_texts(names))
    except TypeError:
        return features._replace(names=Strings.of_bytes(encoded_names(names)))


@borrows_from(HashingVectorizer)
class FeatureHasher(TransformerMixin, BaseEstimator):
    """Sum named values in the columns that their names' hashes pick. It needs no fit.

    The hash is scikit-learn's, signed 32-bit MurmurHash3, so a name has the same column in both.

    Parameters
    ----------
    {n_features}
    input_type : {"dict", "pair", "string"}, default="dict"
        Whether a sample is a mapping, an iterable of (name, value) pairs, or an iterable of names
        that each count 1. A name is str or bytes. A value that is a str counts 1 under the name
        `name=value`.
    dtype : dtype, default=numpy.float64
        The type of the matrix's values. A value or a sum that does not fit it is an error.
    {alternate_sign}

    Examples
    --------
    >>> FeatureHasher(1, alternate_sign=False).transform([{"rooms": 3, "town": "Leeds"}]).toarray()
    array([[4.]])
    """

    __metadata_request__transform = {"raw_X": metadata_routing.UNUSED}

    _parameter_constraints = {
        "n_features": N_FEATURES,
        "input_type": [StrOptions({"dict", "pair", "string"})],
        "dtype": "no_validation",
        "alternate_sign": ["boolean"],
    }

    def __init__(
        self,
        n_features: int = 2**20,
        *,
        input_type: str = "dict",
        dtype: Any = np.float64,
        alternate_sign: bool = True,
    ) -> None:
        keep_parameters(self, locals())

    @borrows_from(HashingVectorizer.fit)
    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters. There is nothing to learn.

        Parameters
        ----------
        X : iterable, default=None
            Samples, which are not read.
        {y}

        Returns
        -------
        {self}
        """
        self._validate_params()
        return self

    def transform(self, raw_X: Iterable[Any]) -> Matrix:
        """Hash each sample's names, and sum their values by column.

        Parameters
        ----------
        raw_X : iterable
            At least one sample, of the kind that `input_type` names. They are read once.

        Returns
        -------
        X : sparse matrix of shape (n_samples, n_features)
            A CSR matrix with a sorted row for each sample.
        """
        if not 1 <= self.n_features < 2**31 or self.input_type not in ("dict", "pair", "string"):
            self._validate_params()
        blocks = list(thread_map(self._hash, map(_packed, self._batches(raw_X))))
        if not blocks:
            raise InputError("Cannot vectorize empty sequence.")
        output = OutputFormat(np.dtype(self.dtype))
        return stack(blocks, int(self.n_features), output, use_kernels("named values"))

    def _batches(self, samples: Iterable[Any]) -> Iterator[Features]:
        if self.input_type == "string":
            return map(_of_names, items.sample_batches(samples, _names_of))
        read = items.pair_batches if self.input_type == "pair" else items.mapping_batches
        return (items.of_samples(batch, "=", _expand) for batch in read(samples, _expand))

    def _hash(self, features: Features) -> Block:
        names, values = features.names, features.numbers.astype(np.float64)
        compiled = isinstance(names, Strings)
        hashes = murmur(*names) if isinstance(names, Strings) else plain_hashes(names)
        columns = np.where(values == 0, np.int32(-1), hash_columns(hashes, self.n_features))
        signed = values * hash_signs(hashes) if self.alternate_sign else values
        block = Block(features.offsets, columns, summable(signed, np.dtype(self.dtype)))
        return sorted_rows(block, int(self.n_features), compiled)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = self.input_type == "string"
        tags.input_tags.dict = self.input_type == "dict"
        return tags


@warms_up("named values")
def warm_up() -> None:
    for dtype in (np.int64, np.float32, np.float64):
        FeatureHasher(dtype=dtype).transform([{"key": 1}])
    FeatureHasher(input_type="string").transform([["key"]])
