import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction import image as reference

from termwise.image import extract_patches_2d, reconstruct_from_patches_2d
from tests.image.strategies import strides, tiled_images

pytestmark = pytest.mark.kernels


@given(tiled_images(dtypes=("f8", "u1", "f2", ">f8")))
def test_disagreeing_patches_are_averaged_as_in_sklearn(route, case):
    image, patch_size = case
    # Older releases of scikit-learn miscount the overlaps of patches of over half the image.
    ones = reference.extract_patches_2d(np.ones(image.shape), patch_size)
    assume(
        (
            reference.reconstruct_from_patches_2d(
                ones.reshape(-1, *patch_size, *image.shape[2:]), image.shape
            )
            == 1
        ).all()
    )
    patches = np.random.default_rng(0).permuted(reference.extract_patches_2d(image, patch_size))
    patches = patches.reshape(-1, *patch_size, *image.shape[2:])
    expected = reference.reconstruct_from_patches_2d(patches, image.shape)
    assert_array_equal(reconstruct_from_patches_2d(patches, image.shape), expected, strict=True)


@given(tiled_images(dtypes=("f8",)), strides)
def test_strided_patches_give_their_mean_or_an_error(route, case, stride):
    image, (height, width) = case
    patches = extract_patches_2d(image, (height, width), stride=stride)
    patches = np.random.default_rng(0).permuted(patches)
    sums, counts = np.zeros((2, *image.shape))
    remaining = iter(patches)
    for top in range(0, image.shape[0] - height + 1, stride[0]):
        for left in range(0, image.shape[1] - width + 1, stride[1]):
            place = np.s_[top : top + height, left : left + width]
            sums[place] += next(remaining).reshape(sums[place].shape)
            counts[place] += 1
    if counts.all():
        rebuilt = reconstruct_from_patches_2d(patches, image.shape, stride=stride)
        assert_array_equal(rebuilt, sums / counts)
    else:
        with pytest.raises(ValueError, match="uncovered"):
            reconstruct_from_patches_2d(patches, image.shape, stride=stride)


@pytest.mark.parametrize(("patch_size", "stride"), [((8, 8), 1), ((20, 14), (3, 2))])
def test_an_image_of_several_bands_comes_back(route, patch_size, stride):
    image = np.random.default_rng(0).random((149, 160, 3))
    patches = extract_patches_2d(image, patch_size, stride=stride)
    assert_allclose(reconstruct_from_patches_2d(patches, image.shape, stride=stride), image)


def test_the_user_guide_example(route):
    image = np.arange(4 * 4 * 3).reshape(4, 4, 3)
    patches = extract_patches_2d(image, (2, 2))
    assert_array_equal(reconstruct_from_patches_2d(patches, (4, 4, 3)), image)


def test_one_channel_serves_for_all_as_in_sklearn(route):
    patches = np.arange(16.0).reshape(4, 2, 2, 1)
    expected = reference.reconstruct_from_patches_2d(patches, (3, 3, 3))
    assert_array_equal(reconstruct_from_patches_2d(patches, (3, 3, 3)), expected)


@pytest.mark.parametrize(
    ("shape", "image_size", "stride", "phrase"),
    [
        ((8, 2, 2), (4, 4), 1, "Got 8 patches.* has 9"),
        ((10, 2, 2), (4, 4), 1, "Got 10 patches.* has 9"),
        ((4, 2, 2), (4, 5), 2, "1 of 5 columns uncovered.* width that they cover, 4"),
        ((4, 2, 2), (5, 5), 3, "1 of 5 rows uncovered.* stride of at most"),
        ((1, 3, 3), (2, 3), 1, "Height of the patch"),
        ((4, 3, 3), (4, 4, 3), 1, "channels"),
        ((4, 3, 3, 3), (4, 4), 1, r"image_size=\(4, 4, 3\)"),
        ((9, 4), (4, 4), 1, "reshape"),
    ],
)
def test_patches_that_do_not_fill_the_image_are_refused(shape, image_size, stride, phrase):
    with pytest.raises(ValueError, match=phrase):
        reconstruct_from_patches_2d(np.ones(shape), image_size, stride=stride)


def test_a_small_image_waits_for_no_compiler(monkeypatch):
    monkeypatch.delenv("TERMWISE_ROUTE", raising=False)
    program = (
        "import sys, numpy; from termwise.image import *;"
        "reconstruct_from_patches_2d(numpy.ones((57 * 57, 8, 8, 3)), (64, 64, 3));"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
