import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.feature_extraction import image as reference

from termwise.image import grid_to_graph, img_to_graph
from tests.image.strategies import images, sides
from tests.support import sparse_interface

pytestmark = pytest.mark.kernels

densities = st.sampled_from([None, 0.0, 0.3, 0.8, 1.0])
dtypes = st.sampled_from([None, bool, int, np.float32, float])


def random_mask(shape, density):
    return None if density is None else np.random.default_rng(1).random(shape) < density


def assert_same_entries(graph, expected):
    assert (graph.format, graph.shape) == (expected.format, expected.shape)
    assert_array_equal(graph.data, expected.data, strict=True)
    assert_array_equal(graph.coords, expected.coords)
    assert graph.row.dtype == graph.col.dtype == np.int32


@given(images(dtypes=("f8", "f4", "i1", "i8")), densities, dtypes)
def test_image_graph_equals_sklearn(image, density, dtype):
    mask = random_mask(image.squeeze().shape, density if image.size > 1 else None)
    expected = reference.img_to_graph(image, mask=mask, dtype=dtype)
    assert_same_entries(img_to_graph(image, mask=mask, dtype=dtype), expected)


@given(st.tuples(sides, sides, sides), densities, dtypes, st.booleans())
def test_grid_graph_equals_sklearn(shape, density, dtype, short):
    mask = random_mask(shape[:2] if short else shape, density)
    expected = reference.grid_to_graph(*shape, mask=mask, dtype=dtype)
    assert_same_entries(grid_to_graph(*shape, mask=mask, dtype=dtype), expected)


@pytest.mark.parametrize("density", [None, 0.9])
def test_a_graph_built_on_threads_equals_sklearn(density):
    image = np.random.default_rng(0).random((60, 60, 60))
    mask = random_mask(image.shape, density)
    assert_same_entries(img_to_graph(image, mask=mask), reference.img_to_graph(image, mask=mask))


@pytest.mark.parametrize("interface", ["spmatrix", "sparray"])
@pytest.mark.parametrize(
    "return_as",
    [np.ndarray, sparse.coo_array, sparse.coo_matrix, sparse.csr_array, sparse.lil_matrix],
)
def test_the_return_type_is_sklearns(interface, return_as):
    with sparse_interface(interface):
        graph = grid_to_graph(3, 2, return_as=return_as)
        expected = reference.grid_to_graph(3, 2, return_as=return_as)
    assert type(graph) is type(expected)
    assert_array_equal(graph @ np.arange(6), expected @ np.arange(6))


@pytest.mark.parametrize(
    ("dtype", "low", "high", "result"),
    [
        ("u1", 10, 20, "u1"),
        ("u2", 0, 65535, "u2"),
        (">u2", 1, 300, "u2"),
        ("u4", 1, 2**32 - 1, "u4"),
        ("u8", 1, 2**64 - 1, "u8"),
        ("i1", -60, 60, "i1"),
        ("i1", -128, 0, "i2"),
        ("i1", -128, 127, "i2"),
        ("i2", -30000, 30000, "i4"),
        ("i4", -(2**31), 2**31 - 1, "i8"),
        ("i8", -(2**62), 2**62, "f8"),
        ("f2", -60000, 60000, "f4"),
        ("?", 0, 1, "?"),
    ],
)
def test_an_edge_weighs_the_true_difference(dtype, low, high, result):
    graph = img_to_graph(np.array([[low, high, low]], dtype), return_as=np.ndarray)
    gap = high - low
    assert graph.tolist() == [[low, gap, 0], [gap, high, gap], [0, gap, low]]
    assert graph.dtype == result


def test_a_given_dtype_gets_the_true_difference():
    assert img_to_graph(np.uint8([[10, 20]]), dtype=float).toarray()[0, 1] == 10
    assert img_to_graph(np.int8([[-100, 100]]), dtype=np.int32).toarray()[0, 1] == 200


@pytest.mark.parametrize(
    ("pixels", "dtype"), [([-100, 100], np.int8), ([-1, 0], np.uint8), ([np.nan, 0], int)]
)
def test_a_dtype_too_narrow_is_refused(pixels, dtype):
    with pytest.raises(ValueError, match="does not fit"):
        img_to_graph([pixels], dtype=dtype)


@pytest.mark.parametrize("dtype", [bool, np.uint8, int, float])
@pytest.mark.parametrize("mask_shape", [(4,), (1, 4), (4, 1), (1, 4, 1)])
@pytest.mark.parametrize("shape", [(1, 4), (4, 1)])
def test_any_mask_works_on_a_line_of_pixels(shape, mask_shape, dtype):
    mask = np.array([7, 1, 0, 2], dtype).reshape(mask_shape)
    graph = img_to_graph(np.reshape([1, 4, 9, 16], shape), mask=mask)
    assert graph.toarray().tolist() == [[1, 3, 0], [3, 4, 0], [0, 0, 16]]


def test_a_mask_of_height_and_width_serves_every_channel():
    image, mask = np.random.default_rng(0).random((4, 5, 3)), random_mask((4, 5), 0.7)
    expected = reference.img_to_graph(image, mask=np.dstack([mask] * 3))
    assert_same_entries(img_to_graph(image, mask=mask), expected)


def test_a_mask_that_does_not_fit_is_refused():
    with pytest.raises(ValueError, match=r"give it the shape \(2, 3\)"):
        img_to_graph(np.ones((2, 3)), mask=np.ones((3, 2), bool))
    with pytest.raises(ValueError, match="outside the grid"):
        grid_to_graph(2, 2, mask=np.ones(5, bool))


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="'n_y' parameter of grid_to_graph"):
        grid_to_graph(2, 0)
    with pytest.raises(ValueError, match="2 or 3 dimensions"):
        img_to_graph(np.ones((2, 2, 2, 2)))
