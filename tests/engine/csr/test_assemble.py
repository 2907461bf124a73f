"""Joining matrices, against SciPy."""

import numpy as np
import pytest
from scipy import sparse

from termwise.engine.csr import assemble
from termwise.engine.csr.class_sums import power_sums_by_class, sums_by_class

pytestmark = pytest.mark.kernels


def random_rows(n_columns, seed):
    return sparse.random_array((40, n_columns), density=0.1, dtype="f4", random_state=seed).tocsr()


@pytest.mark.parametrize("seed", range(5))
def test_matrices_side_by_side_equal_hstack(route, seed, monkeypatch):
    monkeypatch.setattr(assemble, "_WORTH_A_KERNEL", 0)
    parts, factors = [random_rows(width, seed) for width in (7, 1, 30)], [0.5, 2.0, 0.25]
    expected = np.hstack([part.toarray() * own for part, own in zip(parts, factors, strict=True)])
    assert (assemble.side_by_side(parts, factors).toarray() == expected).all()


@pytest.mark.parametrize("seed", range(5))
def test_sums_by_class_equal_a_product(route, seed):
    counts, members = random_rows(25, seed), random_rows(6, seed + 9).T.tocsr()
    table, weights = counts.toarray().astype(float), members.toarray().astype(float)
    np.testing.assert_allclose(sums_by_class(counts, members).toarray(), weights @ table)
    for power, found in enumerate(power_sums_by_class(counts, members)):
        np.testing.assert_allclose(found.toarray(), weights @ (table**power * (table > 0)))
