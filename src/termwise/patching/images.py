"""The image functions, on the inputs for which termwise's own give exactly scikit-learn's results."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import image as sklearn_image

from termwise import image as own
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array
from termwise.errors import InputError
from termwise.patching.matrices import shaped_like
from termwise.patching.replacement import Replacement, Unsupported

FEWEST_PIXELS = 2**14
"""A graph of fewer, or patches with fewer values, gain nothing."""

_GRAPH_TYPES = (
    *(sparse.coo_array, sparse.csr_array, sparse.csc_array),
    *(sparse.coo_matrix, sparse.csr_matrix, sparse.csc_matrix),
)


def _check_size(size: int) -> None:
    if size < FEWEST_PIXELS:
        raise Unsupported("the image is too small to gain by")


def _check_array(array: Any, type_codes: str, dimensions: tuple[int, ...]) -> None:
    is_plain = type(array) is np.ndarray and array.dtype.isnative and array.ndim in dimensions
    if not (is_plain and array.dtype.char in type_codes):
        raise Unsupported("the array has an unusual type or shape")


def _attempt(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Call one of termwise's functions. scikit-learn may accept what it refuses, or say it otherwise."""
    try:
        return function(*arguments, **keywords)
    except InputError:
        raise Unsupported("the arguments do not fit each other") from None


def _check_graph(shape: tuple[int, ...], mask: Any, options: dict[str, Any]) -> None:
    _check_size(prod(shape))
    if options.get("return_as", sparse.coo_array) not in _GRAPH_TYPES:
        raise Unsupported("return_as is not COO, CSR or CSC")
    sides = tuple(side for side in shape if side != 1)
    if mask is not None and (
        type(mask) is not np.ndarray or (mask.dtype, mask.shape) != (bool, sides)
    ):
        raise Unsupported("the mask is not an array of booleans with the image's shape")
    if mask is not None and not mask.any():
        raise Unsupported("the mask keeps no pixel")


def img_to_graph(original: Any, img: Any, *, mask: Any = None, **options: Any) -> Matrix:
    _check_array(img, "fd", (2, 3))  # The differences of integers wrap around in scikit-learn.
    _check_graph(img.shape, mask, options)
    if options.get("dtype") not in (None, np.float32, np.float64, float):
        raise Unsupported(f"dtype is {options['dtype']}")
    graph = own.img_to_graph(img, mask=mask, dtype=options.get("dtype"))
    return shaped_like(original(np.ones((2, 2)), **options), graph)


def grid_to_graph(
    original: Any, n_x: int, n_y: int, n_z: int = 1, *, mask: Any = None, **options: Any
) -> Matrix:
    _check_graph((int(n_x), int(n_y), int(n_z)), mask, options)
    example = original(2, 2, **options)
    return shaped_like(example, own.grid_to_graph(n_x, n_y, n_z, mask=mask, dtype=example.dtype))


def extract_patches_2d(original: Any, image: Any, patch_size: Any, **options: Any) -> Array:
    _check_array(image, "?bBhHiIlLqQfd", (2, 3))
    _check_size(image.size)
    if not isinstance(options.get("max_patches"), int | float | None):
        raise Unsupported("max_patches is not an int or a float")
    return _attempt(own.extract_patches_2d, image, patch_size, **options)


def reconstruct_from_patches_2d(original: Any, patches: Any, image_size: Any) -> Array:
    _check_array(patches, "?bBhHiIlLqQfd", (3, 4))
    _check_size(patches.size)
    if any(
        2 * side > extent + 1 for side, extent in zip(patches.shape[1:3], image_size, strict=False)
    ):
        raise Unsupported("a patch is over half the image, which its releases average differently")
    if patches.shape[3:] != tuple(image_size[2:]):
        raise Unsupported("the patches and the image differ in their channels")
    return _attempt(own.reconstruct_from_patches_2d, patches, image_size)


REPLACEMENTS = tuple(
    Replacement(sklearn_image, function.__name__, function)
    for function in (img_to_graph, grid_to_graph, extract_patches_2d, reconstruct_from_patches_2d)
)
