"""The linear SVM and logistic regression, one class against the rest.

Rows in memory go to coordinate descent. Rows spread over shards minimise the same objective with
L-BFGS, whose gradient is a sum over shards, so it does not matter how the rows are divided.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from termwise.classify.learners.descent import INTERCEPT_SCALING, descend
from termwise.classify.learners.linear import LinearScorer, WeightedRows
from termwise.engine.runtime.dtypes import Floats

_MOST_ROUNDS = 100


class Objective(NamedTuple):
    logistic: bool
    class_costs: Floats
    """What an error costs on a row of each class."""
    mirrored: bool
    """Two classes need one problem: the first's weights are the second's, negated."""

    @classmethod
    def of(
        cls, learner: str, C: float, balance: float, class_rows: Floats, multilabel: bool
    ) -> "Objective":
        rows = np.maximum(class_rows, 1)
        costs = C * (rows.mean() / rows) ** balance
        return cls(
            learner == "logistic", costs.astype(np.float32), len(rows) == 2 and not multilabel
        )

    def signed_costs(self, rows: WeightedRows) -> Floats:
        labels = rows.labels
        by_row = rows.weights[:, None] * (
            self.class_costs[0]
            if labels.multilabel
            else self.class_costs[labels.membership.indices, None]
        )
        return np.where(labels.indicator(), by_row, -by_row)[:, int(self.mirrored) :]

    def linear(self, weights: Floats) -> LinearScorer:
        return LinearScorer(np.hstack([-weights, weights]) if self.mirrored else weights)


def _loss_and_gradient(
    rows: WeightedRows, objective: Objective, weights: Floats
) -> tuple[float, Floats]:
    costs = objective.signed_costs(rows).astype(np.float64)
    margins = np.sign(costs) * LinearScorer(weights)(rows.features)
    if objective.logistic:
        losses, slopes = np.logaddexp(0, -margins), -special.expit(-margins)
    else:
        losses, slopes = np.maximum(1 - margins, 0) ** 2, -2 * np.maximum(1 - margins, 0)
    gradients = (costs * slopes).astype(np.float32)
    return float((np.abs(costs) * losses).sum()), np.vstack(
        [rows.features.T @ gradients, gradients.sum(axis=0)]
    )


def fit_by_lbfgs(total: Callable[..., Any], objective: Objective, n_features: int) -> LinearScorer:
    """Fit to rows in shards, given the function that sums a result over them."""
    shape = n_features + 1, len(objective.class_costs) - objective.mirrored

    units = np.ones((shape[0], 1))
    units[-1] = INTERCEPT_SCALING

    def weights_at(flat: Floats) -> Floats:
        return (flat.reshape(shape) * units).astype(np.float32)

    def evaluate(flat: Floats) -> tuple[float, Floats]:
        loss, gradient = total(_loss_and_gradient, objective, weights_at(flat))
        return loss + flat @ flat / 2, (gradient * units).ravel() + flat

    options = {"maxiter": _MOST_ROUNDS, "maxcor": 5, "ftol": 1e-4}
    start = np.zeros(shape).ravel()
    found = optimize.minimize(evaluate, start, jac=True, method="L-BFGS-B", options=options)
    return objective.linear(weights_at(found.x))


def fit_by_descent(
    rows: WeightedRows, objective: Objective, start: LinearScorer | None
) -> LinearScorer:
    """Fit from nothing or, for one more batch, as close to `start` as that batch allows."""
    known = None if start is None else start.weights[:, int(objective.mirrored) :]
    costs = objective.signed_costs(rows)
    return objective.linear(descend(rows.features, costs, objective.logistic, known))
