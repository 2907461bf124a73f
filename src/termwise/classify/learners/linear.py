"""A trained model without its vocabulary: from counts to weighted features to scores."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, Floats, Keys, offsets_of
from termwise.weighting.labels import Labels
from termwise.weighting.weights import FittedScheme


class CountedRows(NamedTuple):
    """Labelled rows, with a count matrix for each view."""

    counts: tuple[Matrix, ...]
    labels: Labels
    weights: Floats
    lengths: Floats
    """The number of characters that the first view read."""
    clusters: Keys
    fold_keys: Floats

    def take(self, rows: Array) -> "CountedRows":
        counts = tuple(matrix[rows] for matrix in self.counts)
        return CountedRows(
            counts,
            self.labels.take(rows),
            self.weights[rows],
            self.lengths[rows],
            self.clusters[rows],
            self.fold_keys[rows],
        )

    def select_fold(self, low: float, high: float, inside: bool) -> "CountedRows":
        keys = self.fold_keys
        return self.take(np.flatnonzero(((keys >= low) & (keys < high)) == inside))


class WeightedRows(NamedTuple):
    features: Matrix
    labels: Labels
    weights: Floats


class FeatureWeighter(NamedTuple):
    """Weighs each view alone, so that a long one cannot drown the others, and joins them."""

    weightings: tuple[FittedScheme, ...]
    shares: tuple[float, ...]

    def __call__(self, counts: tuple[Matrix, ...]) -> Matrix:
        views = [own.apply(matrix) for own, matrix in zip(self.weightings, counts, strict=True)]
        if len(views) == 1:
            return views[0]
        for view, share in zip(views, self.shares, strict=True):
            view.data *= np.float32(share**0.5)
        return sparse.hstack(views, "csr")

    def densities(self, view: int, counts: Matrix, lengths: Floats) -> Floats:
        """Return how many of a view's terms each text has for a character, counting known ones."""
        is_known = self.weightings[view].term_weights[counts.indices] != 0
        totals = np.append(0, (counts.data * is_known).cumsum(dtype=np.float64))
        return (np.diff(totals[counts.indptr]) / np.maximum(lengths, 1)).astype(np.float32)


class LinearScorer(NamedTuple):
    weights: Floats
    """By feature and class, then one row of intercepts."""

    @property
    def width(self) -> int:
        return len(self.weights) - 1

    def __call__(self, features: Matrix) -> Floats:
        return features @ self.weights[:-1] + self.weights[-1]


class SklearnScorer(NamedTuple):
    """A user's scikit-learn classifier, which may have met only some of the classes."""

    estimator: Any
    classes: Array
    width: int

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


class SummedScorer(NamedTuple):
    """A weighted sum of scorers that are not all linear, each over its own run of the features."""

    parts: Any
    factors: Floats

    def __call__(self, features: Matrix) -> Floats:
        edges = offsets_of(np.array([part.width for part in self.parts]))
        scores = [part(features[:, edges[n] : edges[n + 1]]) for n, part in enumerate(self.parts)]
        return np.tensordot(self.factors, scores, 1)


Scorer = LinearScorer | SklearnScorer | SummedScorer


def joined_scorer(parts: list[Any], factors: Floats) -> Scorer:
    """Return the weighted sum of scorers whose features are laid side by side."""
    if len(parts) == 1:
        return parts[0]
    if not all(isinstance(part, LinearScorer) for part in parts):
        return SummedScorer(parts, factors)
    tables = [
        np.float32(factor) * part.weights for factor, part in zip(factors, parts, strict=True)
    ]
    return LinearScorer(
        np.vstack([*(table[:-1] for table in tables), sum(table[-1] for table in tables)])
    )
