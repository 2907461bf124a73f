"""Decoding the plain data in a model file, which needs no scikit-learn. It builds only listed types."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from termwise import limits
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array
from termwise.errors import InputError
from termwise.state import require

_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
PYTHON_TYPES = {kind.__name__: kind for kind in (bool, int, float)}


class DataDecoder:
    """Turns what an `Encoder` made back into values. It refuses estimators."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = arrays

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
            case "zstd":
                return _decompressed(*self.decode(body))
            case "rows":
                return _with_zero_rows(*self.decode(body))
            case "float":
                return float(body)
            case "dict":
                return dict(self.decode(body))
            case "type":
                return PYTHON_TYPES[body]
            case "dtype":
                require(np.dtype(str(body)).kind in "biufc", "a dtype")
                return np.dtype(str(body)).type
            case "csr":
                return _checked_csr(*self.decode(body))
        return self._decode_object(tag, body)

    def _decode_object(self, tag: str, body: Any) -> Any:
        raise InputError("something is wrong with the structure")


def _checked_csr(data: Array, indices: Array, indptr: Array, shape: tuple[int, int]) -> Matrix:
    matrix = sparse.csr_array((data, indices, indptr), shape)
    # SciPy's check passes over the offsets of a matrix whose last offset is 0 or less.
    offsets = matrix.indptr
    require(matrix.ndim == 2 and (offsets[1:] >= offsets[:-1]).all(), "the rows of a sparse matrix")
    matrix.check_format(full_check=True)
    return matrix


def _decompressed(name: str, shape: list[int], compressed: Array) -> Array:
    dtype, size = np.dtype(str(name)), math.prod(map(int, shape))
    require(dtype.kind in "biuf" and 0 < size <= 2 * limits.MODEL_WEIGHTS, "the size of an array")
    # As bytes, since Arrow's own allocator would keep the memory afterwards.
    raw = pa.decompress(compressed, size * dtype.itemsize, "zstd", asbytes=True)
    planes = np.frombuffer(raw, np.uint8)
    values = np.empty((size, dtype.itemsize), np.uint8)
    for byte, plane in enumerate(planes.reshape(dtype.itemsize, size)):
        values[:, byte] = plane
    return (values != 0 if dtype.kind == "b" else values.view(dtype)).reshape(shape)


def _with_zero_rows(height: int, bits: Array, rows: Array) -> Array:
    """Rebuild an array from the rows that are not zero, and a packed bit for each row that says so."""
    require(len(bits) == (height + 7) // 8, "the height of an array")
    require(height * math.prod(rows.shape[1:]) <= 2 * limits.MODEL_WEIGHTS, "the size of an array")
    array = np.zeros((height, *rows.shape[1:]), rows.dtype)
    array[np.unpackbits(bits, count=height).view(bool)] = rows
    return array
