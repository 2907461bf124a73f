"""The image functions are the same under the patch as without it, though imported before it."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.image import (
    PatchExtractor,
    extract_patches_2d,
    grid_to_graph,
    img_to_graph,
    reconstruct_from_patches_2d,
)

from tests.patching.comparing import assert_patch_changes_nothing

pytestmark = pytest.mark.usefixtures("however_small")

SHAPES = st.lists(st.integers(1, 7), min_size=2, max_size=3).map(tuple)
DTYPES = st.sampled_from([np.float64, np.float32, np.uint8])
RETURNED = [sparse.coo_matrix, sparse.csr_matrix, sparse.csc_array, sparse.lil_matrix, np.ndarray]
GRAPH_OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "return_as": st.sampled_from(RETURNED),
        "dtype": st.sampled_from([None, np.float32, bool]),
    },
)


def picture(shape, dtype=np.float64):
    return np.random.default_rng(0).uniform(0, 255, shape).astype(dtype)


@given(SHAPES, DTYPES, st.sampled_from([None, 0, 100, 255]), st.booleans(), GRAPH_OPTIONS)
@example((2, 2), np.float64, 255, False, {"return_as": sparse.csr_matrix})
def test_graphs(shape, dtype, threshold, squeeze, options):
    image = picture(shape, dtype)
    mask = (
        None
        if threshold is None
        else np.asarray((image.squeeze() if squeeze else image) > threshold)
    )
    assert_patch_changes_nothing(lambda: img_to_graph(image, mask=mask, **options))
    assert_patch_changes_nothing(lambda: grid_to_graph(*shape, mask=mask, **options))


@pytest.mark.usefixtures("route")
@given(
    SHAPES,
    DTYPES,
    st.tuples(st.integers(1, 3), st.integers(1, 4)),
    st.sampled_from([None, 3, 0.5, 0.01]),
)
def test_patches(shape, dtype, size, max_patches):
    image, choice = picture(shape, dtype), {"max_patches": max_patches, "random_state": 0}

    def cut():
        return extract_patches_2d(image, size, **choice)

    assert_patch_changes_nothing(cut)
    assert_patch_changes_nothing(lambda: reconstruct_from_patches_2d(cut() / 3, shape))
    extractor = PatchExtractor(patch_size=size, **choice)
    assert_patch_changes_nothing(lambda: extractor.transform(np.stack([image, image])))


def test_usual_images_run_on_termwise(log):
    image = picture((9, 8))

    def work():
        rebuilt = reconstruct_from_patches_2d(extract_patches_2d(image, (3, 2)), image.shape)
        return rebuilt, img_to_graph(image, mask=image > 50), grid_to_graph(4, 5)

    assert_patch_changes_nothing(work)
    names = "extract_patches_2d", "reconstruct_from_patches_2d", "img_to_graph", "grid_to_graph"
    assert log.messages == [f"{name} ran on termwise." for name in names]
