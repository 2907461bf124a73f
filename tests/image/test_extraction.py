import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.feature_extraction import image as reference
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

from termwise.image import PatchExtractor, extract_patches_2d
from tests.image.strategies import strides, tiled_images

samples = st.sampled_from([None, 1, 4, 1000, 0.01, 0.5])


@given(tiled_images(), samples, st.integers(0, 9))
def test_patches_equal_sklearn(case, max_patches, seed):
    options = {"max_patches": max_patches, "random_state": seed}
    patches = extract_patches_2d(*case, **options)
    assert_array_equal(patches, reference.extract_patches_2d(*case, **options), strict=True)
    assert patches.flags.c_contiguous and not np.shares_memory(patches, case[0])


@given(tiled_images(), samples, st.integers(1, 12))
def test_extractor_equals_sklearn(case, max_patches, n_images):
    image, patch_size = case
    images = np.stack([np.roll(image, shift) for shift in range(n_images)])
    options = {"patch_size": patch_size, "max_patches": max_patches, "random_state": n_images}
    expected = reference.PatchExtractor(**options).transform(images)
    assert_array_equal(PatchExtractor(**options).transform(images), expected, strict=True)


@given(tiled_images(), strides)
def test_a_stride_keeps_every_nth_patch(case, stride):
    image, patch_size = case
    every = reference.extract_patches_2d(image, patch_size)
    grid = every.reshape(len(image) - patch_size[0] + 1, -1, *every.shape[1:])
    expected = grid[:: stride[0], :: stride[1]].reshape(-1, *every.shape[1:])
    assert_array_equal(extract_patches_2d(image, patch_size, stride=stride), expected, strict=True)
    extractor = PatchExtractor(patch_size=patch_size, stride=stride)
    assert_array_equal(extractor.fit_transform(image[None]), expected)


def test_a_sample_is_drawn_from_the_strided_patches():
    image = np.arange(100).reshape(10, 10)
    patches = extract_patches_2d(image, (2, 2), stride=4, max_patches=0.7, random_state=0)
    assert len(patches) == 6
    assert set(patches[:, 0, 0]) <= {0, 4, 8, 40, 44, 48, 80, 84, 88}


def test_a_stride_beyond_the_image_gives_one_patch():
    assert extract_patches_2d(np.eye(3), (1, 1), stride=10**30).tolist() == [[[1.0]]]


@pytest.mark.parametrize("shape", [(1, 200, 200), (70, 30, 30)])
def test_copying_on_threads_equals_sklearn(shape):
    images = np.random.default_rng(0).random(shape)
    expected = reference.PatchExtractor(patch_size=(8, 8)).transform(images)
    assert np.array_equal(PatchExtractor(patch_size=(8, 8)).transform(images), expected)


def test_the_user_guide_examples():
    image = np.arange(4 * 4 * 3).reshape(4, 4, 3)
    sample = extract_patches_2d(image, (2, 2), max_patches=2, random_state=0)
    assert sample.shape == (2, 2, 2, 3)
    assert sample[..., 0].tolist() == [[[0, 3], [12, 15]], [[15, 18], [27, 30]]]
    patches = extract_patches_2d(image, (2, 2))
    assert patches.shape == (9, 2, 2, 3)
    assert patches[4, :, :, 0].tolist() == [[15, 18], [27, 30]]
    images = np.arange(5 * 4 * 4 * 3).reshape(5, 4, 4, 3)
    assert PatchExtractor(patch_size=(2, 2)).transform(images).shape == (45, 2, 2, 3)


def test_the_extractor_is_an_estimator():
    extractor = pickle.loads(pickle.dumps(clone(PatchExtractor(stride=(2, 3)))))
    assert make_pipeline(extractor).fit_transform(np.ones((2, 20, 30))).shape == (200, 2, 3)
    assert get_tags(extractor) == get_tags(reference.PatchExtractor())


@pytest.mark.parametrize(
    ("image", "patch_size", "options", "phrase"),
    [
        (np.eye(3), (4, 1), {}, "Height of the patch should be less than the height of the image"),
        (np.eye(3), (1, 4), {}, "Width of the patch should be less than the width of the image"),
        (np.eye(3), (0, 1), {}, "each at least 1"),
        (np.eye(3), (1.5, 1), {}, "two integers"),
        (np.eye(3), (1, 1), {"max_patches": 2.0}, "'max_patches' parameter of extract_patches_2d"),
        (np.eye(3), (1, 1), {"stride": 0}, "'stride' parameter"),
        (np.eye(3), (1, 1), {"stride": (1, -1)}, "stride must be"),
        (np.ones(3), (1, 1), {}, "a height and a width"),
        (np.full((2, 2), np.nan), (1, 1), {}, "Input contains NaN"),
        ([[1]], (1, 1), {}, "'image' parameter"),
    ],
)
def test_bad_arguments_are_named(image, patch_size, options, phrase):
    with pytest.raises(ValueError, match=phrase):
        extract_patches_2d(image, patch_size, **options)


@pytest.mark.parametrize(
    ("options", "shape", "phrase"),
    [
        ({"patch_size": (2, 2, 2)}, (1, 5, 5), "patch_size must be a tuple of two integers"),
        ({"max_patches": 2.0}, (1, 10, 10), "Invalid value for max_patches"),
        ({}, (1, 5, 50), "give patch_size"),
        ({}, (50, 50), "a stack of images"),
    ],
)
def test_the_extractor_checks_without_a_fit(options, shape, phrase):
    with pytest.raises(ValueError, match=phrase):
        PatchExtractor(**options).transform(np.ones(shape))
