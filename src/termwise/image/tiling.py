"""Where the patches of an image lie, and how work on them is cut up for threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self, TypeAlias

from numpy.lib.stride_tricks import as_strided
from sklearn.utils._param_validation import Interval

from termwise.engine.runtime.dtypes import Array
from termwise.errors import InputError

Pair: TypeAlias = tuple[int, int]
Stride: TypeAlias = int | Sequence[int]

STRIDE_CONSTRAINT = [Interval(Integral, 1, None, closed="left"), tuple, list]

_BYTES_PER_BAND = 2**23
_MOST_BANDS = 16


def _positive_pair(name: str, value: Any) -> Pair:
    if not (
        isinstance(value, tuple | list)
        and len(value) == 2
        and all(isinstance(side, Integral) and int(side) > 0 for side in value)
    ):
        raise InputError(
            f"{name} must be a tuple of two integers. Got {value} instead. "
            "Give a height and a width, each at least 1."
        )
    return int(value[0]), int(value[1])


@dataclass(frozen=True)
class Tiling:
    """Patches laid out from the top left corner. Every pair is (down, across)."""

    patch: Pair
    stride: Pair
    counts: Pair

    @classmethod
    def of(cls, image_shape: Sequence[int], patch_size: Sequence[int], stride: Stride) -> Self:
        """Lay as many patches as fit wholly inside the image, which must be at least one."""
        if len(image_shape) < 2:
            raise InputError(
                f"An image needs a height and a width, but its shape is {tuple(image_shape)}."
            )
        patch = _positive_pair("patch_size", patch_size)
        steps = _positive_pair("stride", [stride] * 2 if isinstance(stride, Integral) else stride)
        counts = []
        for axis, name in enumerate(["height", "width"]):
            extent, side, step = image_shape[axis], patch[axis], steps[axis]
            if side > extent:
                raise InputError(
                    f"{name.title()} of the patch should be less than the {name} of the image. "
                    f"It is {side}, and can be at most {extent}."
                )
            counts.append((int(extent) - side) // step + 1)
        # A step that is never taken counts as 1, so that a huge one cannot overflow an offset.
        down, across = (step if n > 1 else 1 for step, n in zip(steps, counts, strict=True))
        return cls(patch, (down, across), (counts[0], counts[1]))

    @property
    def n_patches(self) -> int:
        return self.counts[0] * self.counts[1]

    def windows(self, images: Array) -> Array:
        """View (..., height, width, channel) as (..., patch row, patch column, y, x, channel).

        The images must have the height and width that the tiling was laid on.
        """
        *leading, down, across, deep = images.strides
        return as_strided(
            images,
            (*images.shape[:-3], *self.counts, *self.patch, images.shape[-1]),
            (*leading, down * self.stride[0], across * self.stride[1], down, across, deep),
        )


def bands(length: int, n_bytes: int) -> list[slice]:
    """Cut an axis into runs for threads, given the bytes to move. Little work stays in one."""
    count = max(1, min(n_bytes // _BYTES_PER_BAND, length, _MOST_BANDS))
    return [slice(length * band // count, length * (band + 1) // count) for band in range(count)]
