"""Naive Bayes over weighted features. All it learns is sums, so shards and batches merge exactly."""

from dataclasses import dataclass

import numpy as np

from termwise.classify.linear import Linear, Weighted
from termwise.engine.arrays import Floats
from termwise.engine.matrix import Matrix

ALPHAS = (0.03, 0.01, 0.1, 0.003, 0.3, 0.001, 1.0, 0.0003, 3.0, 0.0001)
"""The values that "auto" tries. Where held-out rows cannot tell them apart, the earlier wins."""


@dataclass(frozen=True)
class ClassSums:
    by_class: Matrix
    """Sparse, classes by features."""
    overall: Floats
    class_rows: Floats
    n_rows: int

    @classmethod
    def of(cls, rows: Weighted) -> "ClassSums":
        by_class = rows.labels.membership.T.tocsr().astype(np.float64)
        features = rows.features.astype(np.float64)
        if features.data.min(initial=0) < 0:
            raise ValueError("Naive Bayes needs weights of 0 or more, but the scheme gave less.")
        overall = np.ones(features.shape[0]) @ features
        return cls(by_class @ features, overall, by_class.sum(axis=1), features.shape[0])

    def __add__(self, other: "ClassSums") -> "ClassSums":
        return ClassSums(*(ours + vars(other)[name] for name, ours in vars(self).items()))

    def _log_rates(self, sums: Floats, alpha: float) -> Floats:
        """Smooth each class's column of sums over the features that occur, and take logarithms."""
        totals = sums.sum(axis=0, dtype=np.float64) + alpha * max(
            int(np.count_nonzero(self.overall)), 1
        )
        return np.log(sums + np.float32(alpha)) - np.log(totals).astype(np.float32)

    def linear(self, kind: str, alpha: float) -> Linear:
        """Return the model: "nb", "complement-nb", "balanced" (no class is likelier or wordier
        than another) or "one-vs-rest"."""
        inside = self.by_class.T.astype(np.float32).toarray(order="C")
        rows = np.maximum(self.class_rows, 1e-3)
        if kind == "nb":
            weights, priors = self._log_rates(inside, alpha), np.log(rows / rows.sum())
        elif kind == "balanced":
            mass = np.maximum(self.by_class.sum(axis=1), 1e-9)
            inside *= (mass.mean() / mass).astype(np.float32)
            weights, priors = self._log_rates(inside, alpha), 0 * rows
        else:
            outside = np.maximum(self.overall[:, None] - inside, 0, dtype=np.float32)
            weights, priors = -self._log_rates(outside, alpha), 0 * rows
            if kind == "one-vs-rest":
                weights += self._log_rates(inside, alpha)
                priors = np.log(rows / np.maximum(self.n_rows - rows, 1e-3))
        table = np.vstack([weights, priors], dtype=np.float32)
        table[:-1][self.overall == 0] = 0
        if kind != "one-vs-rest":  # Centring changes no probability, and makes weights readable.
            table -= table.mean(axis=1, keepdims=True)
        return Linear(table)
