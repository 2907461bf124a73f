"""Graphs that link each pixel to its neighbours: arguments in, the asked-for matrix out."""

from dataclasses import replace
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse
from sklearn.utils._param_validation import Interval, validate_parameter_constraints

from termwise.engine.csr.assemble import check_fits
from termwise.engine.csr.matrix import sparse_interface, unchecked
from termwise.engine.runtime.dtypes import Array, Flags
from termwise.errors import InputError
from termwise.image.edges import Entries, Shape, graph_entries

_COO = sparse.coo_array if sparse_interface() else sparse.coo_matrix
"""scikit-learn's default for `return_as`, which was the matrix before 1.9."""

_SIDE = [Interval(Integral, 1, None, closed="left")]
_CONSTRAINTS = {
    "img": ["array-like"],
    "n_x": _SIDE,
    "n_y": _SIDE,
    "n_z": _SIDE,
    "mask": [None, np.ndarray],
    "return_as": [type],
}


def _image_mask(mask: Array, shape: Shape) -> Flags:
    """Flatten a mask of the image's shape, or of its height and width for every channel."""
    flat = np.asarray(mask, bool).ravel()
    sides = tuple(side for side in shape if side != 1)
    if tuple(side for side in mask.shape if side != 1) in (sides, (prod(shape),)):
        return flat
    if mask.shape in (shape[:2], (*shape[:2], 1)):
        return flat.repeat(shape[2])
    raise InputError(
        f"A mask of shape {mask.shape} does not fit the image: give it the shape {shape[:2]}"
        + (f" or {shape}." if shape[2] > 1 else ".")
    )


def _grid_mask(mask: Array, shape: Shape) -> Flags:
    """Flatten a mask of any shape. The points past the end of a short one are left out."""
    flat = np.asarray(mask, bool).ravel()
    n_points = prod(shape)
    if flat[n_points:].any():
        raise InputError(
            f"A mask of shape {mask.shape} keeps points outside the grid: "
            f"give it the shape {shape}."
        )
    return flat[:n_points] if flat.size >= n_points else np.pad(flat, (0, n_points - flat.size))


def _pixels(image: Array) -> Array:
    """Flatten an image, in a dtype that SciPy's sparse matrices can hold."""
    if image.dtype.kind not in "biufcO":
        raise InputError(f"img has the dtype {image.dtype}: convert it to numbers.")
    dtype = image.dtype.newbyteorder("=")
    return np.asarray(image, {"e": np.float32, "O": np.float64}.get(dtype.char, dtype)).ravel()


def _coo(entries: Entries, kind: Any) -> Any:
    shape = entries.n_nodes, entries.n_nodes
    parts = {"data": entries.data, "coords": (entries.rows, entries.columns), "_shape": shape}
    return unchecked(kind, parts, is_canonical=False, dtype=entries.data.dtype)


def _returned(entries: Entries, return_as: type) -> Any:
    """Take the format from `return_as`, and matrix or array from scikit-learn's configuration."""
    wanted = sparse_interface()
    arrays = wanted == "sparray" if wanted else issubclass(return_as, sparse.sparray)
    if return_as in (sparse.coo_array, sparse.coo_matrix):
        return _coo(entries, sparse.coo_array if arrays else sparse.coo_matrix)
    graph = _coo(entries, sparse.coo_array)
    if return_as is np.ndarray:
        return graph.toarray()
    graph = return_as(graph)
    if wanted and sparse.issparse(graph) and isinstance(graph, sparse.sparray) != arrays:
        return getattr(sparse, f"{graph.format}_{'array' if arrays else 'matrix'}")(graph)
    return graph


def img_to_graph(
    img: ArrayLike,
    *,
    mask: Array | None = None,
    return_as: type = _COO,
    dtype: DTypeLike | None = None,
) -> Any:
    """Link neighbouring pixels by the absolute difference of their values.

    Nodes are the pixels in row-major order, and the diagonal holds their own values.

    Parameters
    ----------
    img : array-like of shape (height, width) or (height, width, depth)
        A picture or a volume. Colour channels count as depth: each value is a node.
    mask : ndarray, default=None
        Keeps the pixels where it is not zero. It has the image's shape, or is flat, or has
        the image's height and width and serves for every channel.
    return_as : type, default=scipy.sparse.coo_array
        `np.ndarray`, or a sparse class, which sets the format. Whether the result is a sparse
        matrix or a sparse array follows `sklearn.set_config(sparse_interface=...)` or, before
        scikit-learn 1.9, this class.
    dtype : dtype, default=None
        The graph's dtype. None takes the image's, widened if a difference does not fit in it.

    Returns
    -------
    graph : sparse matrix or ndarray of shape (n_nodes, n_nodes)
        The symmetric adjacency matrix.

    Examples
    --------
    >>> img_to_graph(np.array([[10, 20, 25]], np.uint8), return_as=np.ndarray)
    array([[10, 10,  0],
           [10, 20,  5],
           [ 0,  5, 25]], dtype=uint8)
    """
    validate_parameter_constraints(_CONSTRAINTS, locals(), "img_to_graph")
    image = np.atleast_3d(np.asarray(img))
    if image.ndim > 3:
        raise InputError(f"img has the shape {image.shape}: pass one image, of 2 or 3 dimensions.")
    flat_mask = None if mask is None else _image_mask(mask, image.shape)
    entries = graph_entries(image.shape, flat_mask, _pixels(image))
    if dtype is not None:
        check_fits(entries.data.real, np.dtype(dtype))
        entries = replace(entries, data=entries.data.astype(dtype, copy=False))
    return _returned(entries, return_as)


def grid_to_graph(
    n_x: int,
    n_y: int,
    n_z: int = 1,
    *,
    mask: Array | None = None,
    return_as: type = _COO,
    dtype: DTypeLike | None = int,
) -> Any:
    """Link each point of a grid to itself and to its neighbours, with a weight of one.

    Parameters
    ----------
    n_x, n_y : int
        The grid's first two sides. Nodes are its points in row-major order.
    n_z : int, default=1
        Its third side.
    mask : ndarray, default=None
        Keeps the points where it is not zero. It is read flattened, whatever its shape.
    return_as : type, default=scipy.sparse.coo_array
        As in `img_to_graph`.
    dtype : dtype, default=int
        The graph's dtype.

    Returns
    -------
    graph : sparse matrix or ndarray of shape (n_nodes, n_nodes)
        The symmetric adjacency matrix.

    Examples
    --------
    >>> grid_to_graph(2, 2, mask=np.array([[1, 1], [0, 1]]), return_as=np.ndarray)
    array([[1, 1, 0],
           [1, 1, 1],
           [0, 1, 1]])
    """
    validate_parameter_constraints(_CONSTRAINTS, locals(), "grid_to_graph")
    shape = (int(n_x), int(n_y), int(n_z))
    flat_mask = None if mask is None else _grid_mask(mask, shape)
    entries = graph_entries(shape, flat_mask, np.dtype(int if dtype is None else dtype))
    return _returned(entries, return_as)
