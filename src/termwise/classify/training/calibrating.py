"""Fitting a `Calibration` to the scores of rows that were held out."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special

from termwise.classify.confidence.calibration import Calibration, gaps_to_best, top_class
from termwise.engine.runtime.dtypes import Flags, Floats
from termwise.metrics import f1

_POWER_PRIOR = 10.0
"""How firmly the power is held at 1, which matters only where there are few rows."""
_UNTESTED_SLOPE = 0.01
"""With no held-out scores to go by, probabilities rank the classes and stay close to even."""


def _best_threshold(scores: Floats, truth: Flags, allows_none: bool) -> float:
    """Find the one threshold with the best micro-F1, given the labels that need none."""
    forced = top_class(scores) & (not allows_none)
    order = np.argsort(-scores[~forced], kind="stable")
    ranked, is_hit = scores[~forced][order], truth[~forced][order]
    if not len(ranked):
        return 0.0
    hits = (truth & forced).sum() + np.append(0, is_hit.cumsum())
    best = int(f1(hits, forced.sum() + np.arange(len(hits)), truth.sum()).argmax())
    edges = np.concatenate([[ranked[0] + 1], ranked, [ranked[-1] - 1]])
    return float(edges[best : best + 2].mean())


def _minimum(
    loss: Callable[[Floats], tuple[float, Floats]], start: list[float], bounds: list[Any]
) -> Floats:
    """Minimise with SLSQP, since L-BFGS-B wakes BLAS's threads, which then spin. It needs a loss
    of about 1."""
    unit = loss(np.array(start, np.float64))[0]

    def scaled(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss(point)
        return value / unit, gradient / unit

    return optimize.minimize(scaled, start, jac=True, bounds=bounds, method="SLSQP", tol=1e-7).x


def _total(values: Floats) -> float:
    return float(values.sum(dtype=np.float64))


def _fit_softmax(gaps: Floats, targets: Floats) -> tuple[float, float]:
    """Return the slope and the power under which the targets are likeliest."""
    unit = float(gaps.mean())
    logs, targets = np.log(gaps / unit + 1e-12, dtype=np.float32), targets.astype(np.float32)

    def loss(curve: Floats) -> tuple[float, Floats]:
        log_slope, power = curve.tolist()
        penalties = np.exp(log_slope + power * logs)
        odds = np.exp(-np.minimum(penalties, 60))  # Any less would be slow, and add nothing.
        totals = odds.sum(axis=1, keepdims=True, dtype=np.float64)
        gradients = (targets - odds / totals.astype(np.float32)) * penalties
        prior = (power - 1) * _POWER_PRIOR
        value = np.log(totals).sum() + _total(targets * penalties) + prior * (power - 1) / 2
        return value, np.array([_total(gradients), _total(gradients * logs) + prior])

    log_slope, power = _minimum(loss, [1, 1], [(-5, 6), (0.4, 2)])
    return float(np.exp(log_slope) / unit**power), float(power)


def _fit_sigmoid(scores: Floats, targets: Floats) -> tuple[float, float]:
    """Return the slope and the offset under which the targets are likeliest."""
    unit = float(scores.std())

    def loss(line: Floats) -> tuple[float, Floats]:
        odds = line[0] / unit * scores + line[1]
        errors = special.expit(odds) - targets
        value = (np.logaddexp(0, odds) - targets * odds).sum()
        return value, np.array([(errors * scores).sum() / unit, errors.sum()])

    slope, offset = _minimum(loss, [1, 0], [(1e-3, None), (None, None)])
    return float(slope / unit), float(offset)


def fit_calibration(
    scores: Floats, truth: Flags, multilabel: bool, allows_none: bool = False
) -> Calibration:
    """Fit to targets that are softened as Platt's are, so that few rows earn little confidence."""
    if not gaps_to_best(scores).any():
        threshold = 0.0 if multilabel else None
        return Calibration(_UNTESTED_SLOPE, threshold=threshold, allows_none=allows_none)
    smoothing = 1 / (truth.sum() + 2)
    if not multilabel:
        targets = np.where(truth, 1 - smoothing, smoothing / (scores.shape[1] - 1))
        return Calibration(*_fit_softmax(gaps_to_best(scores), targets))
    targets = np.where(truth, 1 - smoothing, 1 / ((~truth).sum() + 2))
    slope, offset = _fit_sigmoid(scores.astype(np.float64), targets)
    # A label that is more likely than not is always given. Few rows can favour a higher threshold.
    threshold = min(_best_threshold(scores, truth, allows_none), -offset / slope)
    return Calibration(slope, offset=offset, threshold=threshold, allows_none=allows_none)
