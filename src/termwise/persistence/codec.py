"""Estimators as a JSON tree and a set of arrays, and back. Decoding builds only listed types."""

import math
from collections.abc import KeysView, Mapping
from types import ModuleType
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

import termwise
from termwise import limits
from termwise.engine.runtime.dtypes import Array
from termwise.errors import InputError
from termwise.persistence.migrations import migrated
from termwise.state import Saveable, require

ESTIMATORS = {
    "CountVectorizer": "text",
    "TfidfVectorizer": "text",
    "HashingVectorizer": "text",
    "TfidfTransformer": "text",
    "PatchExtractor": "image",
    "DictVectorizer": None,
    "FeatureHasher": None,
    "TermWeighter": None,
    "TextClassifier": None,
}
"""Each class that can be saved, and its submodule: the same as in `sklearn.feature_extraction`."""
_SMALL_ARRAY = 2**12
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_PYTHON_TYPES = {kind.__name__: kind for kind in (bool, int, float)}


def class_in(package: ModuleType, name: str) -> type[BaseEstimator]:
    """Return one of `ESTIMATORS` from `termwise`, or from `sklearn.feature_extraction`."""
    submodule = ESTIMATORS[name]
    return getattr(getattr(package, submodule) if submodule else package, name)


class Encoder:
    """Turns values into JSON. A value that JSON lacks becomes an object with one key, its tag."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self.estimators: list[BaseEstimator] = []

    def encode(self, value: Any, name: str) -> Any:
        """Return a value as JSON, and put its arrays in `arrays`. Error messages call it `name`."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._encode_array(value)
        if isinstance(value, list | range | KeysView) or hasattr(type(value), "tolist"):
            return [self.encode(item, name) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value), name)}
        if isinstance(value, set | frozenset):
            kind = "set" if isinstance(value, set) else "frozenset"
            return {kind: self.encode(sorted(value, key=repr), name)}
        if isinstance(value, Mapping):
            return {"dict": [self.encode(list(pair), name) for pair in value.items()]}
        if isinstance(value, sparse.csr_array):
            parts = value.data, value.indices, value.indptr, value.shape
            return {"csr": self.encode(list(parts), name)}
        is_scalar_type = isinstance(value, type) and issubclass(value, np.generic)
        if is_scalar_type or isinstance(value, np.dtype):
            return {"dtype": np.dtype(value).name}
        if isinstance(value, type) and value in _PYTHON_TYPES.values():
            return {"type": value.__name__}
        return self._encode_estimator(value, name)

    def _encode_array(self, array: Array) -> Any:
        """Store an array, without its rows of zeros if they are most of it, as with hashed features."""
        if array.size > _SMALL_ARRAY:
            used = np.asarray(array.reshape(len(array), -1).any(axis=1))
            if 2 * np.count_nonzero(used) < len(used):
                bits, rows = self._stored(np.packbits(used)), self._stored(array[used])
                return {"rows": [len(array), bits, rows]}
        return self._stored(array)

    def _stored(self, array: Array) -> Any:
        key = str(len(self.arrays))
        self.arrays[key] = np.ascontiguousarray(array)  # safetensors would scramble any other.
        return {"array": key}

    def _encode_estimator(self, value: Any, name: str) -> Any:
        kind = type(value).__name__
        if type(value) is Pipeline:
            steps = [[key, self.encode(step, f'the step "{key}"')] for key, step in value.steps]
            return {"pipeline": steps}
        if kind not in ESTIMATORS or type(value) is not class_in(termwise, kind):
            shown = getattr(value, "__qualname__", kind)
            raise InputError(
                f"Cannot save {name}: {shown} is not data or one of termwise's own estimators, and "
                "a model file holds no code. Use a built-in option instead, or pickle the estimator."
            )
        self.estimators.append(value)
        parameters = value.get_params(deep=False)
        encoded = {key: self.encode(own, f"{kind}'s {key}") for key, own in parameters.items()}
        state = value.get_state() if isinstance(value, Saveable) else {}
        return {"estimator": [kind, encoded, self.encode(state, f"{kind}'s fitted state")]}


class Decoder:
    """Turns what an `Encoder` made, in some version of the format, back into values."""

    def __init__(self, arrays: Mapping[str, Array], version: int) -> None:
        self._arrays, self._version = arrays, version
        self.estimators: list[BaseEstimator] = []

    def decode(self, tree: Any) -> Any:
        if isinstance(tree, list):
            return list(map(self.decode, tree))
        if not isinstance(tree, dict):
            return tree
        ((tag, body),) = tree.items()
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](self.decode(body))
        match tag:
            case "array":
                return self._arrays[body]
            case "rows":
                return _with_zero_rows(*self.decode(body))
            case "float":
                return float(body)
            case "dict":
                return dict(self.decode(body))
            case "type":
                return _PYTHON_TYPES[body]
            case "dtype":
                require(np.dtype(str(body)).kind in "biufc", "a dtype")
                return np.dtype(str(body)).type
            case "csr":
                *parts, shape = self.decode(body)
                matrix = sparse.csr_array(tuple(parts), shape)
                matrix.check_format(full_check=True)
                return matrix
            case "pipeline":
                return Pipeline([(name, step) for name, step in self.decode(body)])
            case "estimator":
                return self._decode_estimator(*body)
        raise InputError("something is wrong with the structure")

    def _decode_estimator(self, kind: str, parameters: Any, state: Any) -> BaseEstimator:
        require(kind in ESTIMATORS, "the kind of estimator")
        values = {key: self.decode(own) for key, own in parameters.items()}
        estimator = class_in(termwise, kind)(**values)
        estimator._validate_params()
        if isinstance(estimator, Saveable):
            estimator.set_state(migrated(kind, self.decode(state), self._version))
        self.estimators.append(estimator)
        return estimator


def _with_zero_rows(height: int, bits: Array, rows: Array) -> Array:
    """Rebuild an array from the rows that are not zero, and a packed bit for each row that says so."""
    require(len(bits) == (height + 7) // 8, "the height of an array")
    require(height * math.prod(rows.shape[1:]) <= 2 * limits.MODEL_WEIGHTS, "the size of an array")
    array = np.zeros((height, *rows.shape[1:]), rows.dtype)
    array[np.unpackbits(bits, count=height).view(bool)] = rows
    return array
