"""Estimators as a JSON tree and a set of arrays, and back. Decoding builds only listed types."""

import math
import os
from collections.abc import KeysView, Mapping
from types import ModuleType
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

import termwise
from termwise.engine.runtime.dtypes import Array
from termwise.errors import InputError
from termwise.persistence.data import PYTHON_TYPES, DataDecoder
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
    "TextIndex": None,
}
"""Each class that can be saved, and its submodule: the same as in `sklearn.feature_extraction`."""
_SMALL_ARRAY = 2**12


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
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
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
        if isinstance(value, type) and value in PYTHON_TYPES.values():
            return {"type": value.__name__}
        return self._encode_estimator(value, name)

    def _encode_array(self, array: Array) -> Any:
        """Compress a large array. Its values' first bytes come first, then their second, and so on."""
        if array.size <= _SMALL_ARRAY:
            return self._stored(array)
        planes = np.ascontiguousarray(array).reshape(-1, 1).view(np.uint8).T
        compressed = np.frombuffer(pa.compress(np.ascontiguousarray(planes), "zstd"), np.uint8)
        return {"zstd": [array.dtype.name, list(array.shape), self._stored(compressed)]}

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


class Decoder(DataDecoder):
    """Decodes estimators too, from any version of the format, and lists them."""

    def __init__(self, arrays: Mapping[str, Array], version: int) -> None:
        super().__init__(arrays)
        self._version = version
        self.estimators: list[BaseEstimator] = []

    def _decode_object(self, tag: str, body: Any) -> Any:
        if tag == "pipeline":
            return Pipeline([(name, step) for name, step in self.decode(body)])
        require(tag == "estimator", "the structure")
        return self._decode_estimator(*body)

    def _decode_estimator(self, kind: str, parameters: Any, state: Any) -> BaseEstimator:
        require(kind in ESTIMATORS, "the kind of estimator")
        values = {key: self.decode(own) for key, own in parameters.items()}
        estimator = class_in(termwise, kind)(**values)
        estimator._validate_params()
        if isinstance(estimator, Saveable):
            estimator.set_state(migrated(kind, self.decode(state), self._version))
        self.estimators.append(estimator)
        return estimator
