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

LANES = 8
_MOST_EPOCHS = 200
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
    """Set `scores[0]` to the row times the weights, plus the intercepts in their last row."""
    for lane in range(weights.shape[1]):
        scores[0, lane] = weights[-1, lane]
    if weights.shape[1] == 1:
        total = np.float32(0)
        for at in range(columns.size):
            total += values[at] * weights[np.uint64(columns[at]), 0]
        scores[0, 0] += total
    else:
        for at in range(columns.size):
            intrinsics.prefetch(
                weights, LANES * np.int64(columns[min(at + _AHEAD, columns.size - 1)])
            )
            intrinsics.add_lanes(scores, 0, weights, columns[at], values[at])


@inlined
def _move(columns: Array, values: Floats, weights: Floats, steps: Floats) -> None:
    for lane in range(weights.shape[1]):
        weights[-1, lane] += steps[0, lane] * np.float32(INTERCEPT_SCALING**2)
    if weights.shape[1] == 1:
        step = steps[0, 0]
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
def _update_duals(
    duals: Floats, costs: Floats, square: float, scores: Floats, steps: Floats, logistic: bool
) -> tuple[float, float]:
    """Update one row's duals and set `steps`. Return the largest change in a score, and by how
    much the row clears all its margins, or 0 if it carries weight."""
    moved, clearance = 0.0, np.inf
    for lane in range(costs.size):
        if costs[lane]:
            sign = 1.0 if costs[lane] > 0 else -1.0
            dual, margin = duals[lane], sign * scores[0, lane]
            best = _best_dual(dual, margin, square, abs(costs[lane]), logistic)
            duals[lane], steps[0, lane] = best, sign * (best - dual)
            moved = max(moved, abs(best - dual) * square)
            clearance = min(clearance, 0.0 if best + dual > 0 else margin - 1)
    return moved, clearance


@summing_kernel
def _visit(
    matrix: tuple[Array, Array, Floats],
    rows: Ids,
    span: tuple[int, int, int],
    costs: Floats,
    duals: Floats,
    weights: Floats,
    logistic: bool,
    far: float,
) -> tuple[int, float]:
    """Update `rows[first:last]`, and move those within `far` of a margin to `rows[kept:]`.

    Return the new `kept`, and the largest change in a score.
    """
    (indptr, indices, data), (first, last, kept) = matrix, span
    scores, steps = np.zeros((1, LANES), np.float32), np.zeros((1, LANES), np.float32)
    worst = 0.0
    for at in range(first, last):
        row = rows[at]
        columns, values = (
            indices[indptr[row] : indptr[row + 1]],
            data[indptr[row] : indptr[row + 1]],
        )
        square = np.float32(INTERCEPT_SCALING**2)
        for entry in range(values.size):
            square += values[entry] * values[entry]
        _score(columns, values, weights, scores)
        moved, clearance = _update_duals(duals[row], costs[row], square, scores, steps, logistic)
        if moved:
            _move(columns, values, weights, steps)
        worst = max(worst, moved)
        if clearance <= far:
            rows[at], rows[kept] = rows[kept], row
            kept += 1
    return kept, worst


def _descend(
    features: Matrix, costs: Floats, weights: Floats, logistic: bool, tolerance: float
) -> None:
    """Improve `weights` in place. `costs[row, lane]` has the label's sign; 0 is an unused lane.

    Rows far on the right side of every margin are set aside until the others have converged.
    """
    matrix = features.indptr, features.indices, features.data
    rows, duals = np.arange(len(costs), dtype=np.int32), np.zeros_like(costs)
    active, far, state = len(rows), np.inf, 0
    for _ in range(_MOST_EPOCHS):
        state = _shuffle(rows, active, np.uint64(state))
        kept, worst = 0, 0.0
        for first in range(0, active, _ROWS_A_CALL):
            raise_if_cancelled()
            span = first, min(first + _ROWS_A_CALL, active), kept
            kept, moved = _visit(matrix, rows, span, costs, duals, weights, logistic, far)
            worst = max(worst, moved)
        if worst < tolerance and active == len(rows):
            return
        active, far = (len(rows), np.inf) if worst < tolerance else (kept, worst)


def descend(
    features: Matrix,
    costs: Floats,
    logistic: bool,
    start: Floats | None = None,
    tolerance: float = 0.3,
    n_jobs: int | None = -1,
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
