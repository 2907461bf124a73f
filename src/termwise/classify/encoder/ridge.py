"""Kernel ridge regression from vectors to classes. It is solved exactly, so it has no iterations.

Its memory grows with the square of the rows and its time with the cube, so past `MOST_CENTRES`
rows, neighbours are merged first.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from termwise.classify.encoder.scoring import KernelScorer, similarities
from termwise.classify.encoder.vectors import unit_length
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, Floats
from termwise.engine.runtime.threads import raise_if_cancelled

MOST_CENTRES = 2**14
_GAMMA = 2.0
_RIDGE = 0.1
_LEAST_RIDGE = 0.01
"""However much a row weighs, the system stays solvable in single precision."""
_ROWS_AT_ONCE = 1024
_COLUMNS_AT_ONCE = 512
_CLASSES_AT_ONCE = 64


class VectorRows(NamedTuple):
    vectors: Floats
    targets: Matrix
    """By row and class, from 0 to 1."""
    weights: Floats


def _nearest(vectors: Floats, centres: Floats) -> Array:
    found = []
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        raise_if_cancelled()
        found.append((vectors[start : start + _ROWS_AT_ONCE] @ centres.T).argmax(axis=1))
    return np.concatenate(found)


def _merged(rows: VectorRows, seed: int) -> VectorRows:
    """Draw `MOST_CENTRES` rows, and replace each by the weighted mean of the rows nearest to it."""
    vectors, targets, weights = rows
    drawn = np.random.default_rng(seed).choice(len(vectors), MOST_CENTRES, replace=False)
    cells = np.unique(_nearest(vectors, vectors[drawn]), return_inverse=True)[1]
    totals = np.bincount(cells, weights).astype(np.float64)
    shares = (weights / totals[cells]).astype(np.float32)
    means = sparse.csr_array((shares, (cells, np.arange(len(cells)))))
    return VectorRows(unit_length(means @ vectors), means @ targets, totals)


def _cholesky_factor(centres: Floats, ridges: Floats) -> Floats:
    """Return the lower Cholesky factor of the centres' similarities, with `ridges` on the diagonal.

    It is built a block of columns at a time, since Ctrl-C would wait for one whole call of LAPACK.
    """
    factor = np.zeros((len(centres), len(centres)), np.float32)
    for start in range(0, len(centres), _COLUMNS_AT_ONCE):
        raise_if_cancelled()
        end = min(start + _COLUMNS_AT_ONCE, len(centres))
        block = similarities(centres[start:], centres[start:end], _GAMMA)
        block -= factor[start:, :start] @ factor[start:end, :start].T
        square, below = np.split(block, [end - start])
        square[np.diag_indices(len(square))] += ridges[start:end]
        factor[start:end, start:end] = corner = linalg.cholesky(square, lower=True)
        factor[end:, start:end] = linalg.solve_triangular(corner, below.T, lower=True).T
    return factor


def fit_ridge(rows: VectorRows, seed: int) -> KernelScorer:
    """Minimise the weighted squared error of the scores against the targets."""
    mean = rows.vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    rows = rows._replace(vectors=unit_length(rows.vectors - mean))
    if len(rows.vectors) > MOST_CENTRES:
        rows = _merged(rows, seed)
    centres = rows.vectors.astype(np.float16).astype(np.float32)  # As a model file keeps them.
    factor = _cholesky_factor(centres, np.maximum(_RIDGE / rows.weights, _LEAST_RIDGE))
    coef = rows.targets.astype(np.float32).toarray()
    for start in range(0, coef.shape[1], _CLASSES_AT_ONCE):
        raise_if_cancelled()
        group = coef[:, start : start + _CLASSES_AT_ONCE]
        # The transpose is in LAPACK's order, so it is not copied.
        group[:] = linalg.cho_solve((factor.T, False), group, check_finite=False)
    return KernelScorer(mean, centres, coef, _GAMMA)
