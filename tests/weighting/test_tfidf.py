import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.feature_extraction import text as sklearn_text

from termwise import TfidfTransformer
from tests.support import assert_same_matrix

pytestmark = [pytest.mark.kernels, pytest.mark.usefixtures("route")]
COUNTS = arrays(
    st.sampled_from([np.int64, np.uint8, np.float32]), (7, 4), elements=st.integers(0, 4)
)
OPTIONS = st.fixed_dictionaries(
    {
        "norm": st.sampled_from(["l1", "l2", None]),
        "use_idf": st.booleans(),
        "sublinear_tf": st.booleans(),
    }
)


@given(COUNTS, OPTIONS, st.sampled_from([np.asarray, sparse.csr_matrix, sparse.csc_array]))
def test_weights_equal_sklearn_and_leave_the_input_alone(counts, options, container):
    given_counts = container(counts.copy())
    expected = sklearn_text.TfidfTransformer(**options).fit_transform(given_counts.copy())
    assert_same_matrix(TfidfTransformer(**options).fit_transform(given_counts), expected)
    assert_same_matrix(TfidfTransformer(**options).fit(counts).transform(given_counts), expected)
    assert (sparse.csr_array(given_counts).toarray() == counts).all()


@given(COUNTS, st.integers(1, 7))
def test_partial_fit_equals_one_fit(counts, cut):
    parts = TfidfTransformer().partial_fit(counts[:cut]).partial_fit(counts[cut:])
    np.testing.assert_allclose(parts.idf_, sklearn_text.TfidfTransformer().fit(counts).idf_, 1e-6)


@pytest.mark.parametrize("data", [[1, 2, 1, 1, 0], [1, 2, 1, 1, 5], [1, -1, 1, 1, 5]])
def test_stored_zeros_and_duplicates_count_as_dense_input_would(data):
    messy = sparse.csr_matrix((data, [0, 0, 1, 0, 1], [0, 3, 5]), (2, 2))
    expected = sklearn_text.TfidfTransformer(sublinear_tf=True).fit_transform(messy.toarray())
    assert_same_matrix(TfidfTransformer(sublinear_tf=True).fit_transform(messy), expected)
    assert messy.data.tolist() == data


def test_unsorted_rows_are_weighed_rightly():
    unsorted = sparse.csr_matrix(([1, 2, 3], [1, 0, 0], [0, 2, 3]), (2, 2))
    expected = sklearn_text.TfidfTransformer().fit_transform(unsorted.toarray())
    assert_same_matrix(TfidfTransformer().fit_transform(unsorted).sorted_indices(), expected)


def test_a_column_outside_the_matrix_is_refused():
    broken = sparse.csr_matrix(np.ones((3, 2)))
    broken.indices[-1] = 10**6
    with pytest.raises(ValueError, match="column index outside"):
        TfidfTransformer().fit(broken)


def test_refit_without_idf_drops_it():
    transformer = TfidfTransformer().fit([[1, 2]])
    assert not hasattr(transformer.set_params(use_idf=False).fit([[1, 2]]), "idf_")
