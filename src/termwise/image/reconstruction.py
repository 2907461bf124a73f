"""Putting patches back together.

On both routes a pixel adds up its patches in their own order, so the results are bit for bit equal.
"""

from collections.abc import Sequence
from math import prod

import numpy as np
from sklearn.utils._param_validation import Hidden, validate_parameter_constraints

from termwise.engine.jit.decorators import kernel
from termwise.engine.runtime.backend import use_kernels, warms_up
from termwise.engine.runtime.dtypes import Array, Floats
from termwise.engine.runtime.threads import thread_map
from termwise.errors import InputError
from termwise.image.tiling import STRIDE_CONSTRAINT, Stride, Tiling, bands

_CONSTRAINTS = {
    "patches": [np.ndarray],
    "image_size": [tuple, Hidden(list)],
    "stride": STRIDE_CONSTRAINT,
}
_KERNEL_DTYPES = frozenset(np.dtype(code) for code in "?bBhHiIqQfd")


@kernel
def _add_lines(patches: Array, down: int, across: int, band: Floats, top: int) -> None:
    """Add what falls in a band of the image, which starts at line `top`.

    `patches` is (patch row, patch column, y, value), and `across` counts values, not pixels.
    """
    n_rows, n_columns, height, width = patches.shape
    for row in range(n_rows):
        offset = row * down - top
        first, last = max(0, -offset), min(height, len(band) - offset)
        if first >= last:
            continue
        for column in range(n_columns):
            # Unsigned indices spare Numba's test for negative ones, which stops vectorising.
            left = np.uint64(column * across)
            for y in range(first, last):
                for x in range(width):
                    band[offset + y, left + np.uint64(x)] += patches[row, column, y, np.uint64(x)]


def _add_windows(patches: Array, windows: Floats) -> None:
    """Add a patch at a time, or one pixel of all patches at a time if that takes fewer steps."""
    if prod(patches.shape[2:4]) < prod(patches.shape[:2]):
        # A pixel is last in the first patch that holds it, so the pixels are taken backwards.
        patches = patches.transpose(2, 3, 0, 1, 4)[::-1, ::-1]
        windows = windows.transpose(2, 3, 0, 1, 4)[::-1, ::-1]
    for place in np.ndindex(patches.shape[:2]):
        windows[place] += patches[place]


def _overlaps(tiling: Tiling, image_size: Sequence[int], axis: int) -> Floats:
    """Count the patches over each row (axis 0) or column (axis 1), and refuse bare ones."""
    side, step, extent = tiling.patch[axis], tiling.stride[axis], image_size[axis]
    starts = np.arange(tiling.counts[axis]) * step
    overlaps = np.bincount((starts[:, None] + np.arange(side)).ravel(), minlength=extent)
    if not overlaps.all():
        lines, name = (("rows", "height"), ("columns", "width"))[axis]
        remedy = (
            f"use a stride of at most the patch {name}, {side}"
            if step > side
            else f"give image_size the {name} that they cover, {starts[-1] + side}"
        )
        bare = np.count_nonzero(overlaps == 0)
        raise InputError(f"The patches leave {bare} of {extent} {lines} uncovered: {remedy}.")
    return overlaps.astype(np.float64)


def _arranged(patches: Array, tiling: Tiling, image_size: Sequence[int]) -> Array:
    """Return the patches as (patch row, patch column, y, x, channel), if they fill the image."""
    if len(patches) != tiling.n_patches:
        raise InputError(
            f"Got {len(patches)} patches, but an image of size {tuple(image_size)} has "
            f"{tiling.n_patches} of size {tiling.patch}. Pass every patch, with the image size "
            "and the stride that they were extracted with."
        )
    given, wanted = patches.shape[3:], tuple(image_size[2:])
    if given != wanted and not prod(given) == prod(wanted) == 1:
        if given != (1,) or len(wanted) != 1:
            raise InputError(
                f"Patches of shape {patches.shape[1:]} and an image of size {tuple(image_size)} "
                f"differ in their channels: use image_size={(*image_size[:2], *given)}."
            )
        patches = patches.repeat(wanted[0], axis=3)
    return np.asarray(patches).reshape(*tiling.counts, *tiling.patch, prod(wanted))


def reconstruct_from_patches_2d(
    patches: Array, image_size: Sequence[int], *, stride: Stride = 1
) -> Floats:
    """Rebuild an image from all its patches. Each pixel is the mean of the patches over it.

    Parameters
    ----------
    patches : ndarray of shape (n_patches, height, width) or (n_patches, height, width, n_channels)
        Every patch, in the order of `extract_patches_2d`.
    image_size : tuple of int
        The image's shape, with its channels if it has any.
    stride : int or (int, int), default=1
        The stride that the patches were extracted with.

    Returns
    -------
    ndarray of shape image_size
        The image, as float64.

    Raises
    ------
    InputError
        If there are too few or too many patches, or if they leave a pixel uncovered.

    Examples
    --------
    >>> patches = np.array([[[1, 2]], [[4, 5]]])
    >>> reconstruct_from_patches_2d(patches, (1, 3))
    array([[1., 3., 5.]])
    >>> reconstruct_from_patches_2d(patches, (1, 4), stride=2)
    array([[1., 2., 4., 5.]])
    """
    validate_parameter_constraints(_CONSTRAINTS, locals(), "reconstruct_from_patches_2d")
    if patches.ndim < 3:
        raise InputError(
            f"patches has the shape {patches.shape}: reshape it to (n_patches, height, width), "
            "with the channels last if there are any."
        )
    tiling = Tiling.of(image_size, patches.shape[1:3], stride)
    patches = _arranged(patches, tiling, image_size)
    image = np.zeros(image_size)
    height, width, channels = *image.shape[:2], patches.shape[-1]
    over_rows = _overlaps(tiling, image.shape, 0)
    over_values = _overlaps(tiling, image.shape, 1).repeat(channels)
    lines = image.reshape(height, width * channels)

    compiled = patches.dtype in _KERNEL_DTYPES and use_kernels("reconstruction", patches.size)
    if compiled:
        patches = np.ascontiguousarray(patches).reshape(*patches.shape[:3], -1)
    else:
        _add_windows(patches, tiling.windows(image.reshape(height, width, channels)))

    def finish(band: slice) -> None:
        if compiled:
            down, across = tiling.stride
            _add_lines(patches, down, across * channels, lines[band], band.start)
        lines[band] /= over_rows[band, None] * over_values

    list(thread_map(finish, bands(height, patches.nbytes)))
    return image


@warms_up("reconstruction")
def warm_up() -> None:
    for dtype in (np.uint8, np.float32, np.float64):
        reconstruct_from_patches_2d(np.ones((4, 2, 2), dtype), (3, 3))
