import os
import pickle

import numpy as np
import pytest
from scipy import sparse

import termwise
from termwise import top_k
from termwise.engine.csr import neighbors
from termwise.errors import InputError
from tests.support import sparse_interface

N_SEEDS = int(os.environ.get("TERMWISE_EXAMPLES", 60))
VALUES = {
    "ties": lambda random, size: np.ones(size),
    "counts": lambda random, size: random.geometric(0.5, size).astype(float),
    "cancelling": lambda random, size: random.choice([-1.0, 1.0], size),
    "signed": lambda random, size: random.normal(size=size),
    "uneven": lambda random, size: 10 ** random.uniform(-12, 12, size),
    "tfidf": lambda random, size: random.uniform(1, 2, size),
}


def zipf_rows(random, n_rows, n_columns, length, kind):
    """Rows with common and rare columns, as text has. Some are empty."""
    rows = np.repeat(np.arange(n_rows), random.integers(0, 2 * length + 1, n_rows))
    columns = (n_columns ** random.random(len(rows)) ** 0.7).astype(int) % n_columns
    matrix = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (n_rows, n_columns))
    matrix.data = VALUES[kind](random, matrix.nnz)
    if kind == "tfidf":
        matrix.data *= np.log(2 + matrix.indices)
        matrix.data /= np.sqrt(matrix.power(2).sum(axis=1)).repeat(np.diff(matrix.indptr))
    return matrix


def expected_top_k(products, k, threshold):
    products = np.where((products > threshold) & (products != 0), products, -np.inf)
    beyond = np.argsort(-products, axis=1, kind="stable")[:, k:]
    np.put_along_axis(products, beyond, -np.inf, axis=1)
    return np.where(products > -np.inf, products, 0)


@pytest.mark.kernels
@pytest.mark.parametrize("kind", VALUES)
def test_it_keeps_the_largest_entries_of_scipys_product(kind, route):
    for seed in range(N_SEEDS // 3):
        random = np.random.default_rng(seed)
        n_rows, n_columns = random.choice([1, 40, 2048, 5000]), random.choice([1, 30, 3000, 50_000])
        length, k = random.choice([1, 5, 20]), random.choice([1, 2, 3, 10, 200])
        documents = zipf_rows(random, n_rows, n_columns, length, kind)
        others = zipf_rows(random, 10, n_columns, length, kind)
        queries = sparse.vstack([others, documents[:10]], format="csr")
        products = (queries @ documents.T).toarray()
        own_score = random.choice(
            products.max(axis=1)
        )  # A product that equals it must be left out.
        for threshold in 0, -np.inf, -0.5, own_score, 0.6 * own_score:
            found = top_k(queries, documents, k, threshold)
            expected = expected_top_k(products, k, threshold)
            np.testing.assert_array_equal(found.toarray(), expected, f"seed {seed}")
            assert found.nnz == np.count_nonzero(expected)


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("kind", ["ties", "counts"])
def test_rows_leave_out_themselves_but_not_their_copies(kind, n_jobs, route, monkeypatch):
    monkeypatch.setattr(neighbors, "_HITS_A_SLAB", 100)
    rows = zipf_rows(np.random.default_rng(0), 300, 6, 2, kind)
    products = (rows @ rows.T).toarray()
    np.fill_diagonal(products, 0)
    found = top_k(rows, k=3, n_jobs=n_jobs)
    np.testing.assert_array_equal(found.toarray(), expected_top_k(products, 3, 0))


@pytest.mark.parametrize("scale", [1e-170, 1e-59, 1e59, 1e150])
def test_very_large_and_small_values(scale, route):
    documents = zipf_rows(np.random.default_rng(0), 500, 100, 5, "counts")
    for queries, rows in (documents[:20] * scale, documents), (documents[:20], documents * scale):
        expected = expected_top_k((queries @ rows.T).toarray(), 2, scale)
        np.testing.assert_array_equal(top_k(queries, rows, 2, scale).toarray(), expected)


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "float64"])
@pytest.mark.parametrize("kind", [np.array, sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_any_format_and_type(kind, dtype, route):
    dense = np.array([[100, 0, 2], [0, 0, 0], [100, 1, 0]]).astype(dtype)
    found = top_k(kind(dense), kind(dense), k=10**12)
    assert found.dtype == ("float32" if dtype == "float32" else "float64")
    np.testing.assert_array_equal(found.toarray(), dense.astype(float) @ dense.T)


def test_unsorted_repeated_and_read_only_entries_stay_as_they_are(route):
    rows = sparse.csr_array(([1.0, 2, 3, 0, 4], [2, 0, 2, 1, 2], [0, 4, 5]), (2, 3))
    rows.data.flags.writeable = rows.indices.flags.writeable = False
    assert top_k(rows, rows).toarray().tolist() == [[20, 16], [16, 16]]
    assert rows.indices.tolist() == [2, 0, 2, 1, 2]


@pytest.mark.parametrize("shape", [(0, 3, 4), (3, 0, 4), (3, 3, 0), (0, 0, 0), (2, 2, 2)])
def test_matrices_without_entries(shape, route):
    found = top_k(sparse.csr_array(shape[::2]), sparse.csr_array(shape[1:]))
    assert (found.shape, found.nnz) == (shape[:2], 0)


def test_unused_columns_take_no_memory(route):
    rows = sparse.csr_array(([2.0, 3.0], [2**40, 2**40], [0, 1, 2]), (2, 2**41))
    assert top_k(rows).toarray().tolist() == [[0, 6], [6, 0]]


def test_the_result_is_the_configured_type_with_sorted_rows():
    rows = sparse.csr_array([[1.0], [2.0], [3.0]])
    assert isinstance(top_k(rows), sparse.csr_matrix)
    assert top_k(rows, rows).indices.tolist() == [0, 1, 2] * 3
    with sparse_interface("sparray"):
        assert isinstance(top_k(rows), sparse.csr_array)


def test_a_pickle_holds_the_documents_and_not_their_index():
    rows = sparse.csr_array(np.eye(3))
    searched = neighbors.Neighbors(rows)
    with termwise.use_route("compiled"):
        searched.search(rows, 1)
    assert pickle.dumps(searched) == pickle.dumps(neighbors.Neighbors(rows))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a text"],), "Vectorize texts"),
        ((np.eye(2), np.eye(3)), "2 columns and the documents 3"),
        ((np.eye(2), np.full((2, 2), np.nan)), "documents holds NaN"),
        ((np.eye(2) * 1j,), "complex128"),
        ((np.eye(2), None, 0), "k is 0"),
        ((np.eye(2), None, 1.5), "k is 1.5"),
        ((np.eye(2), None, 1, np.nan), "threshold is nan"),
        ((sparse.csr_array(([1.0], [7], [0, 1]), (1, 2)),), "outside 0 to 1"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        top_k(*arguments)
