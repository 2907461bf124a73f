"""One-vs-rest linear classifiers by dual coordinate descent (Hsieh et al. 2008).

The objective is LIBLINEAR's: |w|^2 / 2 + sum(cost * loss(y * w.x)), where the intercept is the
weight of a constant feature. Eight classes share each pass over a row, as the lanes of one vector;
groups of eight go to different threads. The result does not depend on the number of threads.
"""

import numpy as np

from termwise.engine.csr.matrix import Matrix
from termwise.engine.jit.decorators import inlined, intrinsics, kernel, summing_kernel
from termwise.engine.runtime.dtypes import Array, Floats, Ids
from termwise.engine.runtime.memory import zeros
from termwise.engine.runtime.threads import raise_if_cancelled

INTERCEPT_SCALING = 0.3
"""The constant feature. At 1 it would outweigh a whole row, and descent would take twice as long."""

_INTERCEPT_SQUARED = np.float32(INTERCEPT_SCALING**2)

LANES = 8
_MOST_EPOCHS = 200
_FULL_EPOCHS = (2, 8, 16, 32, 64, 128)
_AHEAD = 16
_ROWS_A_CALL = 2**13
"""Between calls of the kernel, Ctrl-C is noticed."""


@kernel
def _shuffle(rows: Ids, size: int, state: np.uint64) -> np.uint64:
    """Fisher-Yates, on Knuth's 64-bit linear congruential generator."""
    for at in range(size - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = np.int64(state >> np.uint64(33)) % (at + 1)
        rows[at], rows[other] = rows[other], rows[at]
    return state


@inlined
def _score(columns: Array, values: Floats, weights: Floats, scores: Floats) -> None:
    """Set `scores` to the row times the weights, plus the intercepts in their last row."""
    for lane in range(weights.shape[1]):
        scores[lane] = weights[-1, lane]
    if weights.shape[1] == 1:
        total = np.float32(0)
        for at in range(columns.size):
            total += values[at] * weights[np.uint64(columns[at]), 0]
        scores[0] += total
    else:
        for at in range(columns.size):
            intrinsics.prefetch(
                weights, LANES * np.int64(columns[min(at + _AHEAD, columns.size - 1)])
            )
            intrinsics.add_lanes(scores, 0, weights, columns[at], values[at])


@inlined
def _move(columns: Array, values: Floats, weights: Floats, steps: Floats) -> None:
    for lane in range(weights.shape[1]):
        weights[-1, lane] += steps[lane] * _INTERCEPT_SQUARED
    if weights.shape[1] == 1:
        step = steps[0]
        for at in range(columns.size):
            weights[np.uint64(columns[at]), 0] += values[at] * step
    else:
        for at in range(columns.size):
            intrinsics.add_lanes(weights, columns[at], steps, 0, values[at])


@inlined
def _best_dual(dual: float, margin: float, square: float, cost: float, logistic: bool) -> float:
    """Return the best value of one row's dual variable while the others stay as they are."""
    if not logistic:
        return max(dual - (margin - 1 + dual / (2 * cost)) / (square + 1 / (2 * cost)), 0.0)
    # Solve t + margin + square * (cost * sigmoid(t) - dual) = 0. Newton's method cannot overshoot
    # from t = 0, the sigmoid's turning point.
    odds, share = 0.0, 0.5
    for _ in range(30):
        step = (odds + margin + square * (cost * share - dual)) / (
            1 + square * cost * share * (1 - share)
        )
        odds -= step
        share = 1 / (1 + np.exp(-odds))
        if abs(step) < 1e-3:
            break
    return cost * share


@inlined
def _find_steps(
    duals: Floats, costs: Floats, square: float, scores: Floats, steps: Floats, logistic: bool
) -> tuple[float, bool]:
    """Set `steps` for one row. Return the largest change in a score, and whether it has weight."""
    largest, has_weight = 0.0, False
    for lane in range(costs.size):
        sign = 1.0 if costs[lane] > 0 else -1.0
        dual, margin, step = duals[lane], sign * scores[lane], 0.0
        if costs[lane] and (logistic or dual > 0 or margin < 1):
            step = _best_dual(dual, margin, square, abs(costs[lane]), logistic) - dual
            largest, has_weight = max(largest, abs(step)), has_weight or dual > 0
        steps[lane] = sign * step
    return largest * square, has_weight


@inlined
def _prefetch_row(
    matrix: tuple[Array, Array, Floats], costs: Floats, duals: Floats, row: int
) -> None:
    """Start fetching the start of a row. Rows are visited at random, so no hardware would."""
    indptr, indices, data = matrix
    for at in range(indptr[row], min(indptr[row + 1], indptr[row] + 8 * _AHEAD), 16):
        intrinsics.prefetch(indices, at)
        intrinsics.prefetch(data, at)
    intrinsics.prefetch(costs, row * costs.shape[1])
    intrinsics.prefetch(duals, row * costs.shape[1])


@summing_kernel
def _visit(
    matrix: tuple[Array, Array, Floats],
    rows: Ids,
    span: tuple[int, int, int],
    costs: Floats,
    duals: Floats,
    weights: Floats,
    logistic: bool,
    least: float,
) -> tuple[int, float]:
    """Update `rows[first:last]`, and move those that have weight to `rows[kept:]`.

    A step that changes no score by `least` is not taken. Return the new `kept`, and the largest
    change in a score.
    """
    (indptr, indices, data), (first, last, kept) = matrix, span
    scores, steps = intrinsics.on_stack(np.float32, LANES), intrinsics.on_stack(np.float32, LANES)
    worst = 0.0
    for at in range(first, last):
        row = rows[at]
        _prefetch_row(matrix, costs, duals, rows[min(at + 2, last - 1)])
        columns, values = (
            indices[indptr[row] : indptr[row + 1]],
            data[indptr[row] : indptr[row + 1]],
        )
        square = _INTERCEPT_SQUARED
        for entry in range(values.size):
            square += values[entry] * values[entry]
        _score(columns, values, weights, scores)
        moved, has_weight = _find_steps(duals[row], costs[row], square, scores, steps, logistic)
        if moved >= least:
            _move(columns, values, weights, steps)
            for lane in range(costs.shape[1]):
                duals[row, lane] += steps[lane] if costs[row, lane] > 0 else -steps[lane]
        worst = max(worst, moved)
        if has_weight or moved >= least:
            rows[at], rows[kept] = rows[kept], row
            kept += 1
    return kept, worst


def _descend(
    features: Matrix, costs: Floats, weights: Floats, logistic: bool, tolerance: float
) -> None:
    """Improve `weights` in place. `costs[row, lane]` has the label's sign; 0 is an unused lane.

    Rows that clear all their margins are set aside, and come back only in `_FULL_EPOCHS`.
    """
    matrix = features.indptr, features.indices, features.data
    rows, duals = np.arange(len(costs), dtype=np.int32), np.zeros_like(costs)
    active, state, least = len(rows), 0, tolerance / 10
    for epoch in range(_MOST_EPOCHS):
        state = _shuffle(rows, active, np.uint64(state))
        kept, worst = 0, 0.0
        for first in range(0, active, _ROWS_A_CALL):
            raise_if_cancelled()
            span = first, min(first + _ROWS_A_CALL, active), kept
            kept, moved = _visit(matrix, rows, span, costs, duals, weights, logistic, least)
            worst = max(worst, moved)
        if worst < tolerance:
            return
        active = len(rows) if epoch + 1 in _FULL_EPOCHS else kept


def descend(
    features: Matrix,
    costs: Floats,
    logistic: bool,
    start: Floats | None = None,
    tolerance: float = 0.3,
) -> Floats:
    """Learn up to LANES classes from a float32 matrix, with signed costs by row and class.

    Return weights by term and class, then one row of intercepts. Given `start`, the penalty is on
    the distance from it, which is how a stream is learned batch by batch.
    """
    n_classes = costs.shape[1]
    lanes = 1 if n_classes == 1 else LANES
    padded = np.zeros((len(costs), lanes), np.float32)
    padded[:, :n_classes] = costs
    weights = zeros((features.shape[1] + 1, lanes), np.float32)
    if start is not None:
        weights[:, :n_classes] = start
    _descend(features, padded, weights, logistic, tolerance)
    return weights[:, :n_classes]
