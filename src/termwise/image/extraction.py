"""Cutting images into patches."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator, TransformerMixin, _fit_context
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils._param_validation import Interval, RealNotInt, validate_parameter_constraints
from sklearn.utils.validation import validate_data

from termwise.engine.runtime.dtypes import Array
from termwise.engine.runtime.threads import thread_map
from termwise.errors import InputError
from termwise.image.tiling import STRIDE_CONSTRAINT, Stride, Tiling, bands

Seed: TypeAlias = int | np.random.RandomState | None

_CHOICE_CONSTRAINTS = {
    "max_patches": [
        Interval(RealNotInt, 0, 1, closed="neither"),
        Interval(Integral, 1, None, closed="left"),
        None,
    ],
    "random_state": ["random_state"],
    "stride": STRIDE_CONSTRAINT,
}
_FUNCTION_CONSTRAINTS = {"image": [np.ndarray], "patch_size": [tuple, list], **_CHOICE_CONSTRAINTS}


def _sample_size(max_patches: Any, available: int) -> int:
    """Return how many patches to draw, given a count or a fraction of those available."""
    if isinstance(max_patches, Integral) and int(max_patches) > 0:
        return min(int(max_patches), available)
    if isinstance(max_patches, float | np.floating) and 0 < max_patches < 1:
        return int(max_patches * available)
    raise InputError(
        f"Invalid value for max_patches: {max_patches!r}. "
        "Give a positive count, a fraction between 0 and 1, or None for every patch."
    )


def _sampled(windows: Array, size: int, random_state: Seed) -> Array:
    """Draw patches with replacement. The order of the draws decides what a seed gives."""
    generator = check_random_state(random_state)
    n_images, n_rows, n_columns = windows.shape[:3]
    rows, columns = np.empty((2, n_images, size), np.intp)
    for image in range(n_images):
        rows[image] = generator.randint(n_rows, size=size)
        columns[image] = generator.randint(n_columns, size=size)
    return windows[np.arange(n_images)[:, None], rows, columns]


def _copied(windows: Array, dtype: DTypeLike) -> Array:
    """Copy every patch, in bands of images or of patch rows, whichever there are more of."""
    patches = np.empty(windows.shape, dtype)
    axis = int(windows.shape[1] > windows.shape[0])

    def copy(band: slice) -> None:
        part = (slice(None), band) if axis else (band,)
        patches[part] = windows[part]

    list(thread_map(copy, bands(windows.shape[axis], patches.nbytes)))
    return patches


def _cut(
    images: Array, tiling: Tiling, max_patches: float | None, random_state: Seed, dtype: DTypeLike
) -> Array:
    """Return the patches of a stack of images, image by image. A lone channel gets no axis."""
    images = images.reshape(*images.shape[:3], -1)
    windows, channels = tiling.windows(images), images.shape[3]
    if max_patches is None:
        patches = _copied(windows, dtype)
    else:
        size = _sample_size(max_patches, tiling.n_patches)
        patches = np.ascontiguousarray(_sampled(windows, size, random_state), dtype)
    shape = (*tiling.patch, channels) if channels > 1 else tiling.patch
    return patches.reshape(-1, *shape)


def _is_plainly_valid(image: Array) -> bool:
    """Recognise the usual image, since `check_array` takes longer than cutting a small one."""
    if type(image) is not np.ndarray or not image.size:
        return False
    kind = image.dtype.kind
    return kind in "biu" or (kind == "f" and bool(np.isfinite(image).all()))


def extract_patches_2d(
    image: Array,
    patch_size: Sequence[int],
    *,
    max_patches: float | None = None,
    random_state: Seed = None,
    stride: Stride = 1,
) -> Array:
    """Copy the rectangular patches of an image, row by row, or a random sample of them.

    Parameters
    ----------
    image : ndarray of shape (height, width) or (height, width, n_channels)
        Finite numbers.
    patch_size : (int, int)
        A patch's height and width.
    max_patches : int or float, default=None
        Draw this many patches, or this fraction of them, with replacement, and never more
        than the image has. None takes each patch once.
    random_state : int or RandomState, default=None
        Seeds the draw.
    stride : int or (int, int), default=1
        Pixels from one patch to the next, down and across. Patches that would cross the
        border are left out.

    Returns
    -------
    ndarray of shape (n_patches, height, width) or (n_patches, height, width, n_channels)
        A new array of the image's dtype. A single channel gets no axis.

    Examples
    --------
    >>> image = np.arange(8).reshape(2, 4)
    >>> extract_patches_2d(image, (2, 2)).shape
    (3, 2, 2)
    >>> extract_patches_2d(image, (2, 2), stride=2).tolist()
    [[[0, 1], [4, 5]], [[2, 3], [6, 7]]]
    """
    validate_parameter_constraints(_FUNCTION_CONSTRAINTS, locals(), "extract_patches_2d")
    tiling = Tiling.of(image.shape, patch_size, stride)
    if not _is_plainly_valid(image):
        image = check_array(image, allow_nd=True)
    return _cut(image[None], tiling, max_patches, random_state, image.dtype)


class PatchExtractor(TransformerMixin, BaseEstimator):
    """A transformer that cuts each image of a stack into patches. It needs no fit.

    Parameters
    ----------
    patch_size : (int, int), default=None
        A patch's height and width. None takes a tenth of the images', rounded down.
    max_patches : int or float, default=None
        Draw this many patches from each image, or this fraction of them, with replacement.
        None takes each patch once.
    random_state : int or RandomState, default=None
        Seeds one generator, which serves the images in turn.
    stride : int or (int, int), default=1
        Pixels from one patch to the next, down and across.

    Examples
    --------
    >>> images = np.zeros((5, 4, 4, 3))
    >>> PatchExtractor(patch_size=(2, 2), stride=2).transform(images).shape
    (20, 2, 2, 3)
    """

    _parameter_constraints = {"patch_size": [tuple, None], **_CHOICE_CONSTRAINTS}

    def __init__(
        self,
        *,
        patch_size: tuple[int, int] | None = None,
        max_patches: float | None = None,
        random_state: Seed = None,
        stride: Stride = 1,
    ) -> None:
        self.patch_size = patch_size
        self.max_patches = max_patches
        self.random_state = random_state
        self.stride = stride

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Check the parameters. There is nothing to learn.

        Parameters
        ----------
        X : array-like
            Ignored.
        y : object, default=None
            Ignored.

        Returns
        -------
        self : object
            The extractor.
        """
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Cut each image into patches.

        Parameters
        ----------
        X : array-like of shape (n_images, height, width) or (n_images, height, width, n_channels)
            The images.

        Returns
        -------
        patches : ndarray of shape (n_patches, height, width[, n_channels])
            As float64: the first image's patches, then the second's, and so on.
        """
        images = validate_data(self, X, reset=False, ensure_2d=False, allow_nd=True)
        if images.ndim < 3:
            raise InputError(
                f"X has the shape {images.shape}, but must be a stack of images, "
                "(n_images, height, width): pass one image as X[None]."
            )
        height, width = images.shape[1:3]
        if self.patch_size is None and min(height, width) < 10:
            raise InputError(
                f"A tenth of a {height}x{width} image is less than a pixel: give patch_size."
            )
        patch_size = (height // 10, width // 10) if self.patch_size is None else self.patch_size
        tiling = Tiling.of((height, width), patch_size, self.stride)
        return _cut(images, tiling, self.max_patches, self.random_state, np.float64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.three_d_array, tags.input_tags.two_d_array = True, False
        return tags
