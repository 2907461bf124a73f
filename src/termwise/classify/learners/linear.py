"""A trained model without its vocabulary: from counts to weighted features to scores."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from termwise.engine.csr.assemble import side_by_side
from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.products import product
from termwise.engine.runtime.dtypes import Array, Floats, Keys, offsets_of
from termwise.state import State, require, saved_array
from termwise.weighting.fitted_scheme import FittedScheme
from termwise.weighting.labels import Labels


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
        return side_by_side(views, [share**0.5 for share in self.shares])

    def known(self, view: int, counts: Matrix) -> Floats:
        """Return how often each text has those of a view's terms that have a weight."""
        is_known = self.weightings[view].term_weights[counts.indices] != 0
        totals = np.append(0, (counts.data * is_known).cumsum(dtype=np.float64))
        return np.diff(totals[counts.indptr])


class LinearScorer(NamedTuple):
    coef: Any
    """By feature and class: an array or, once it is pruned, a CSR matrix."""
    intercepts: Floats

    @property
    def width(self) -> int:
        return int(self.coef.shape[0])

    def __call__(self, features: Matrix) -> Floats:
        return product(features, self.coef) + self.intercepts

    def times(self, factor: float) -> "LinearScorer":
        return LinearScorer(self.coef * np.float32(factor), self.intercepts * np.float32(factor))

    def rows(self, features: Array) -> Floats:
        """Return some features' coefficients, as an array."""
        return self.coef[features].toarray() if sparse.issparse(self.coef) else self.coef[features]

    def margins(self, features: Array, values: Floats, label: int, rival: int | None) -> Floats:
        """Return what each feature adds to the score of a class, less that of a rival, if any."""
        coef = self.rows(features)
        return values * coef[:, label] - (0 if rival is None else values * coef[:, rival])

    def of_class(self, label: int) -> Floats:
        column = self.coef[:, [label]]
        return (column.toarray() if sparse.issparse(column) else column)[:, 0]

    def saved(self) -> State:
        """Two classes whose coefficients mirror each other are saved as one."""
        coef = self.coef
        if not sparse.issparse(coef) and coef.shape[1] == 2 and (coef[:, 0] == -coef[:, 1]).all():
            coef = coef[:, 1]
        return {"coef": coef, "intercepts": self.intercepts}

    @classmethod
    def restored(cls, state: State, width: int, n_classes: int) -> "LinearScorer":
        if sparse.issparse(coef := state["coef"]):
            require(
                coef.shape == (width, n_classes) and coef.dtype == np.float32, "the coefficients"
            )
            coef.sum_duplicates()  # The kernels take a row with `n_classes` entries to be full.
        elif n_classes == 2 and np.ndim(coef) == 1:
            coef = np.outer(saved_array(state, "coef", "float32", width), np.array([-1, 1], "f4"))
        else:
            coef = saved_array(state, "coef", "float32", width, n_classes)
        return cls(coef, saved_array(state, "intercepts", "float32", n_classes))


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
    coefs, intercepts = zip(*map(LinearScorer.times, parts, factors), strict=True)
    coef = sparse.vstack(coefs, "csr") if sparse.issparse(coefs[0]) else np.vstack(coefs)
    return LinearScorer(coef, np.sum(intercepts, axis=0))
