"""A trained model without its vocabulary: from counts to weighted features to scores."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from termwise.engine.arrays import Array, Floats
from termwise.engine.matrix import Matrix
from termwise.weighting.labels import Labels
from termwise.weighting.weights import Weighting


class Counted(NamedTuple):
    """Labelled rows, with a count matrix for each view."""

    counts: tuple[Matrix, ...]
    labels: Labels
    draws: Floats
    """Where each row falls among the folds."""

    def take(self, rows: Array) -> "Counted":
        counts = tuple(matrix[rows] for matrix in self.counts)
        return Counted(counts, self.labels.take(rows), self.draws[rows])

    def fold(self, low: float, high: float, inside: bool) -> "Counted":
        return self.take(np.flatnonzero(((self.draws >= low) & (self.draws < high)) == inside))


class Weighted(NamedTuple):
    features: Matrix
    labels: Labels


class Weigher(NamedTuple):
    """Weighs each view alone, so that a long one cannot drown the others, and joins them."""

    weightings: tuple[Weighting, ...]
    shares: tuple[float, ...]

    def __call__(self, counts: tuple[Matrix, ...], n_jobs: int | None) -> Matrix:
        views = [
            own.apply(matrix, n_jobs) for own, matrix in zip(self.weightings, counts, strict=True)
        ]
        if len(views) == 1:
            return views[0]
        for view, share in zip(views, self.shares, strict=True):
            view.data *= np.float32(share**0.5)
        return sparse.hstack(views, "csr")


class Linear(NamedTuple):
    weights: Floats
    """By feature and class, then one row of intercepts."""

    def __call__(self, features: Matrix) -> Floats:
        return features @ self.weights[:-1] + self.weights[-1]


class Opaque(NamedTuple):
    """A user's scikit-learn classifier, which may have met only some of the classes."""

    estimator: Any
    classes: Array

    def __call__(self, features: Matrix) -> Floats:
        if not features.shape[0]:
            return np.zeros((0, len(self.classes)))
        features = features.astype(np.float64)
        if hasattr(self.estimator, "decision_function"):
            known = self.estimator.decision_function(features)
            known = np.column_stack([-known, known]) if known.ndim == 1 else known
        elif hasattr(self.estimator, "predict_proba"):
            known = np.log(self.estimator.predict_proba(features) + 1e-3)
        else:
            known = 1.0 * (self.estimator.predict(features)[:, None] == self.estimator.classes_)
        scores = known.min(axis=1, keepdims=True).repeat(len(self.classes), axis=1) - 1
        scores[:, self.classes.searchsorted(self.estimator.classes_)] = known
        return scores


Scorer = Linear | Opaque
