"""Naive Bayes over weighted features. All it learns is sums, so shards and batches merge exactly."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from termwise.classify.learners.linear import LinearScorer, WeightedRows
from termwise.classify.learners.pruning import MOST_DENSE_CLASSES
from termwise.engine.csr.class_sums import sums_by_class
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Floats
from termwise.errors import InputError
from termwise.state import State, require, saved_array
from termwise.weighting.statistics import check_table_size

ALPHAS = (0.03, 0.01, 0.1, 0.003, 0.3, 0.001, 1.0, 0.0003, 3.0, 0.0001)
"""The values that "auto" tries. Where held-out rows cannot tell them apart, the earlier wins."""


@dataclass(frozen=True)
class ClassSums:
    by_class: Matrix
    """Sparse, classes by features."""
    overall: Floats
    class_rows: Floats
    n_rows: float

    @classmethod
    def of(cls, rows: WeightedRows) -> "ClassSums":
        weights = rows.weights.astype(np.float64)
        members, features = (rows.labels.membership.T * weights).tocsr(), rows.features
        if features.data.min(initial=0) < 0:
            raise InputError("Naive Bayes needs weights of 0 or more, but the scheme gave less.")
        by_class = sums_by_class(features, members)
        overall = (
            weights @ features if rows.labels.multilabel else np.ones(members.shape[0]) @ by_class
        )
        return cls(by_class, overall, members.sum(axis=1), weights.sum())

    def saved(self) -> State:
        return {
            "by_class": sparse.csr_array(self.by_class).sorted_indices(),
            "overall": self.overall,
            "class_rows": self.class_rows,
            "n_rows": self.n_rows,
        }

    @classmethod
    def restored(cls, state: State, n_classes: int, n_features: int) -> "ClassSums":
        by_class, shape = state["by_class"], (n_classes, n_features)
        require(sparse.issparse(by_class) and by_class.shape == shape, "the sums by class")
        overall = saved_array(state, "overall", "float64", n_features)
        class_rows = saved_array(state, "class_rows", "float64", n_classes)
        return cls(by_class, overall, class_rows, float(state["n_rows"]))

    def __add__(self, other: "ClassSums") -> "ClassSums":
        return ClassSums(*(ours + vars(other)[name] for name, ours in vars(self).items()))

    def _to_log_rates(self, sums: Floats, alpha: float) -> Floats:
        """Smooth each class's column over the features that occur, and take logarithms, in place."""
        totals = sums.sum(axis=0, dtype=np.float64) + alpha * max(
            int(np.count_nonzero(self.overall)), 1
        )
        sums += np.float32(alpha)
        np.log(sums, out=sums)
        sums -= np.log(totals).astype(np.float32)
        return sums

    def linear(self, kind: str, alpha: float) -> LinearScorer:
        """Return the model: "nb", "complement-nb", "balanced" (no class is likelier or wordier
        than another) or "one-vs-rest". The table may take gigabytes, so it is changed in place."""
        if kind == "balanced":
            return LinearScorer(self._balanced(alpha), np.zeros(len(self.class_rows), np.float32))
        check_table_size(*self.by_class.shape)
        table = np.zeros((len(self.overall) + 1, len(self.class_rows)), np.float32)
        weights = self.by_class.T.astype(np.float32).toarray(out=table[:-1])
        rows = np.maximum(self.class_rows, 1e-3)
        if kind == "nb":
            self._to_log_rates(weights, alpha)
            table[-1] = np.log(rows / rows.sum())
        else:
            outside = np.subtract(self.overall[:, None], weights, out=np.empty_like(weights))
            self._to_log_rates(np.maximum(outside, 0, out=outside), alpha)
            if kind == "one-vs-rest":
                self._to_log_rates(weights, alpha)
                weights -= outside
                table[-1] = np.log(rows / np.maximum(self.n_rows - rows, 1e-3))
            else:
                np.negative(outside, out=weights)
        weights[self.overall == 0] = 0
        if kind != "one-vs-rest":  # Centring changes no probability, and makes weights readable.
            table -= table.mean(axis=1, keepdims=True)
        return LinearScorer(weights, table[-1])

    def _balanced(self, alpha: float) -> Any:
        """Return the log rates less a constant for each term, which changes no probability.

        With few classes, a term's weights are centred. With many, only a common term's are, and a
        rare term's weight is 0 in the classes that lack it, so that the table is sparse.
        """
        sums, mass = self.by_class.T.tocsr(), np.maximum(self.by_class.sum(axis=1), 1e-9)
        logs = np.log1p(sums.data * (mass.mean() / mass / alpha)[sums.indices], dtype=np.float32)
        coef = sparse.csr_array((logs, sums.indices, sums.indptr), sums.shape)
        n_classes = coef.shape[1]
        means = coef @ np.full(n_classes, 1 / n_classes, np.float32)
        if n_classes <= MOST_DENSE_CLASSES:
            table = coef.toarray()
            table -= means[:, None]
            return table
        is_common = 4 * np.diff(coef.indptr) > n_classes
        classes = np.tile(np.arange(n_classes, dtype=np.int32), is_common.sum())
        indptr = np.append(0, is_common.cumsum() * n_classes).astype(coef.indptr.dtype)
        centres = means[is_common].repeat(n_classes)
        return coef - sparse.csr_array((centres, classes, indptr), coef.shape)
