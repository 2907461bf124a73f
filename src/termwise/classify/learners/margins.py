"""The linear SVM and logistic regression, one class against the rest.

Rows in memory go to coordinate descent. Rows spread over shards minimise the same objective with
L-BFGS, whose gradient is a sum over shards, so it does not matter how the rows are divided. So do
a few dozen rows, since L-BFGS needs no kernel and so no compiler.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from termwise.classify.learners.descent import INTERCEPT_SCALING, LANES, descend
from termwise.classify.learners.linear import LinearScorer, WeightedRows
from termwise.classify.learners.pruning import MOST_DENSE_CLASSES, pruned_dense
from termwise.engine.csr.assemble import side_by_side
from termwise.engine.runtime.availability import kernels_work
from termwise.engine.runtime.dtypes import Array, Floats
from termwise.engine.runtime.threads import thread_map

_MOST_ROUNDS = 100
_TINY = 30_000
"""The stored features times the classes up to which no kernel is used."""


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
        mirrored = len(rows) == 2 and not multilabel
        return cls(learner == "logistic", costs.astype(np.float32), mirrored)

    @property
    def problems(self) -> range:
        """The classes that are learned against the rest."""
        return range(self.mirrored, len(self.class_costs))

    def signed_costs(self, rows: WeightedRows, classes: range) -> Floats:
        """Return each row's cost for some classes, negated where it does not have the class."""
        membership = rows.labels.membership
        costs = self.class_costs[0 if rows.labels.multilabel else membership.indices]
        by_row = (rows.weights * costs)[:, None]
        return np.where(membership[:, classes.start : classes.stop].toarray(), by_row, -by_row)

    def table_of(self, start: LinearScorer, classes: range) -> Floats:
        """Return a scorer's coefficients for some classes, and then a row of their intercepts."""
        part = slice(classes.start, classes.stop)
        coef = start.coef[:, part]
        return np.vstack(
            [coef.toarray() if sparse.issparse(coef) else coef, start.intercepts[part]]
        )

    def scorer_of(self, table: Floats) -> LinearScorer:
        """Undo `table_of`, and prune the coefficients if there are many classes."""
        table = np.hstack([-table, table]) if self.mirrored else table
        is_pruned = len(self.class_costs) > MOST_DENSE_CLASSES
        return LinearScorer(pruned_dense(table[:-1]) if is_pruned else table[:-1], table[-1].copy())


def _loss_and_gradient(
    rows: WeightedRows, objective: Objective, weights: Floats
) -> tuple[float, Floats]:
    costs = objective.signed_costs(rows, objective.problems).astype(np.float64)
    margins = np.sign(costs) * (rows.features @ weights[:-1] + weights[-1])
    if objective.logistic:
        losses, slopes = np.logaddexp(0, -margins), -special.expit(-margins)
    else:
        losses, slopes = np.maximum(1 - margins, 0) ** 2, -2 * np.maximum(1 - margins, 0)
    gradients = (costs * slopes).astype(np.float32)
    gradient = np.vstack([rows.features.T @ gradients, gradients.sum(axis=0)])
    return float((np.abs(costs) * losses).sum()), gradient


def fit_by_lbfgs(
    total: Callable[..., Any], objective: Objective, width: int, start: LinearScorer | None = None
) -> LinearScorer:
    """Fit to rows in shards, given the function that sums a result over them."""
    shape = width + 1, len(objective.problems)
    origin = 0 if start is None else objective.table_of(start, objective.problems)
    units = np.ones((shape[0], 1))
    units[-1] = INTERCEPT_SCALING

    def weights_at(flat: Floats) -> Floats:
        return (origin + flat.reshape(shape) * units).astype(np.float32)

    def evaluate(flat: Floats) -> tuple[float, Floats]:
        loss, gradient = total(_loss_and_gradient, objective, weights_at(flat))
        return loss + np.square(flat).sum() / 2, (gradient * units).ravel() + flat

    options = {"maxiter": _MOST_ROUNDS, "maxcor": 5, "ftol": 1e-4}
    zeros = np.zeros(shape).ravel()
    found = optimize.minimize(evaluate, zeros, jac=True, method="L-BFGS-B", options=options)
    return objective.scorer_of(weights_at(found.x))


def _fit_by_descent(
    rows: WeightedRows, objective: Objective, start: LinearScorer | None
) -> LinearScorer:
    """Fit the classes in groups, on threads. Only one group's table is ever dense on a thread."""
    if start is not None and sparse.issparse(start.coef):
        start = start._replace(coef=start.coef.tocsc())

    def fit(classes: range) -> LinearScorer:
        table = None if start is None else objective.table_of(start, classes)
        costs = objective.signed_costs(rows, classes)
        return objective.scorer_of(descend(rows.features, costs, objective.logistic, table))

    problems = objective.problems
    groups = [problems[first : first + LANES] for first in range(0, len(problems), LANES)]
    coefs, intercepts = zip(*thread_map(fit, groups), strict=True)
    if sparse.issparse(coefs[0]):
        coef = sparse.csr_array(side_by_side(list(coefs), [1.0] * len(coefs)))
    else:
        coef = np.hstack(coefs)
    return LinearScorer(coef, np.concatenate(intercepts))


def _with_rows(coef: Any, used: Array, new: Any, width: int) -> Any:
    """Return a table of coefficients, or of zeros if it is None, with some of its rows replaced."""
    if not sparse.issparse(new):
        table = np.zeros((width, new.shape[1]), np.float32) if coef is None else coef.copy()
        table[used] = new
        return table
    lengths, is_kept = np.zeros(width + 1, np.int32), np.ones(width, np.float32)
    lengths[used + 1], is_kept[used] = np.diff(new.indptr), 0
    table = sparse.csr_array(
        (new.data, new.indices, lengths.cumsum(dtype=np.int32)), (width, new.shape[1])
    )
    return table if coef is None else table + sparse.diags_array(is_kept) @ sparse.csr_array(coef)


def fit_in_memory(
    rows: WeightedRows, objective: Objective, start: LinearScorer | None
) -> LinearScorer:
    """Fit from nothing or, for one more batch, as close to `start` as that batch allows."""
    features, width = rows.features, rows.features.shape[1]
    if features.nnz < width:  # Most hashed columns are unused, and so are left out of the problem.
        used, columns = np.unique(features.indices, return_inverse=True)
        parts = features.data, columns.astype(features.indices.dtype), features.indptr
        compact = rows._replace(features=sparse.csr_array(parts, (features.shape[0], len(used))))
        fitted = _fit(compact, objective, start and start._replace(coef=start.coef[used]))
        return fitted._replace(coef=_with_rows(start and start.coef, used, fitted.coef, width))
    return _fit(rows, objective, start)


def _fit(rows: WeightedRows, objective: Objective, start: LinearScorer | None) -> LinearScorer:
    if rows.features.nnz * len(objective.class_costs) > _TINY and kernels_work():
        return _fit_by_descent(rows, objective, start)
    return fit_by_lbfgs(
        lambda function, *shared: function(rows, *shared), objective, rows.features.shape[1], start
    )
