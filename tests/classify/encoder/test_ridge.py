from threading import Event

import numpy as np
import pytest
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

from termwise.classify.encoder import ridge
from termwise.engine.runtime.context import changed_context
from termwise.engine.runtime.threads import Cancelled


def blobs(n, seed):
    labels = np.arange(n) % 4
    vectors = np.eye(4, 16)[labels] + np.random.default_rng(seed).normal(0.5, 0.25, (n, 16))
    return normalize(vectors).astype(np.float32), np.eye(4)[labels]


@pytest.mark.parametrize(("seed", "block"), [(0, 512), (1, 20), (2, 3)])
def test_scores_equal_sklearns_kernel_ridge(seed, block, monkeypatch):
    monkeypatch.setattr(ridge, "_COLUMNS_AT_ONCE", block)
    monkeypatch.setattr(ridge, "_CLASSES_AT_ONCE", block)
    (vectors, targets), (fresh, _) = blobs(80, seed), blobs(300, 9)
    weights = np.random.default_rng(seed).uniform(0.2, 5, 80)
    scorer = ridge.fit_ridge(ridge.VectorRows(vectors, sparse.csr_array(targets), weights), 0)
    mean, peer = vectors.mean(axis=0), KernelRidge(alpha=0.1, kernel="rbf", gamma=1.0)
    expected = peer.fit(normalize(vectors - mean), targets, weights).predict(
        normalize(fresh - mean)
    )
    np.testing.assert_allclose(scorer(fresh), expected, atol=2e-3)


def test_rows_past_the_limit_are_merged_and_not_dropped(monkeypatch):
    (vectors, targets), (fresh, truth) = blobs(2000, 0), blobs(500, 1)
    noisy = np.where(np.random.default_rng(0).random((2000, 1)) < 0.3, targets[:, ::-1], targets)
    monkeypatch.setattr(ridge, "MOST_CENTRES", 40)

    def accuracy(n):
        rows = ridge.VectorRows(vectors[:n], sparse.csr_array(noisy[:n]), np.ones(n))
        scorer = ridge.fit_ridge(rows, 0)
        assert len(scorer.centres) == 40
        return np.mean(scorer(fresh).argmax(axis=1) == truth.argmax(axis=1))

    assert accuracy(2000) > max(0.9, accuracy(40) + 0.1)


def test_copies_with_huge_weights_and_opposite_labels_stay_solvable():
    vectors = blobs(2, 0)[0].repeat(500, axis=0)
    targets = sparse.csr_array(np.eye(2)[np.arange(1000) % 2])
    scorer = ridge.fit_ridge(ridge.VectorRows(vectors, targets, np.full(1000, 1e20)), 0)
    np.testing.assert_allclose(scorer(vectors[:1]), 0.5, atol=0.02)


def test_an_interrupt_stops_the_solver_after_one_block(monkeypatch):
    (vectors, targets), interrupted, sizes = blobs(1000, 0), Event(), []
    cholesky = ridge.linalg.cholesky

    def interrupt(square, **options):
        interrupted.set()
        sizes.append(len(square))
        return cholesky(square, **options)

    monkeypatch.setattr(ridge.linalg, "cholesky", interrupt)
    with changed_context(cancellations=(interrupted,)), pytest.raises(Cancelled):
        ridge.fit_ridge(ridge.VectorRows(vectors, sparse.csr_array(targets), np.ones(1000)), 0)
    assert sizes == [512]
