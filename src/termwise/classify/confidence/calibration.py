"""From scores to probabilities and decisions, fitted on scores of rows that were held out."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from termwise.engine.runtime.dtypes import Flags, Floats
from termwise.metrics import f1
from termwise.state import State

_POWER_PRIOR = 10.0
"""How firmly the power is held at 1, which matters only where there are few rows."""


def top_class(scores: Floats) -> Flags:
    return scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])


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


def _gaps(scores: Floats) -> Floats:
    return scores.max(axis=1, keepdims=True) - scores.astype(np.float64)


def _fit_softmax(gaps: Floats, targets: Floats) -> tuple[float, float]:
    """Return the slope and the power under which the targets are likeliest."""
    unit = float(gaps.mean())
    logs = np.log(gaps / unit + 1e-12)

    def loss(curve: Floats) -> tuple[float, Floats]:
        odds = -np.exp(curve[0] + curve[1] * logs)
        totals = special.logsumexp(odds, axis=1, keepdims=True)
        gradients = (np.exp(odds - totals) - targets) * odds
        prior = (curve[1] - 1) * _POWER_PRIOR
        value = totals.sum() - (targets * odds).sum() + prior * (curve[1] - 1) / 2
        return value, np.array([gradients.sum(), (gradients * logs).sum() + prior])

    log_slope, power = optimize.minimize(loss, [1, 1], jac=True, bounds=[(-5, 6), (0.4, 2)]).x
    return float(np.exp(log_slope) / unit**power), float(power)


def _fit_sigmoid(scores: Floats, targets: Floats) -> tuple[float, float]:
    """Return the slope and the offset under which the targets are likeliest."""
    unit = float(scores.std())

    def loss(line: Floats) -> tuple[float, Floats]:
        odds = line[0] / unit * scores + line[1]
        errors = special.expit(odds) - targets
        value = (np.logaddexp(0, odds) - targets * odds).sum()
        return value, np.array([(errors * scores).sum() / unit, errors.sum()])

    slope, offset = optimize.minimize(loss, [1, 0], jac=True, bounds=[(1e-3, None), (None, None)]).x
    return float(slope / unit), float(offset)


class Calibration(NamedTuple):
    """One curve for all classes, so that probabilities rank them as scores do.

    With one label a row it is the softmax of -slope * gap ** power, where a class's gap is how far
    its score lies below the best. With several it is the sigmoid of slope * score + offset.
    """

    slope: float = 1.0
    power: float = 1.0
    offset: float = 0.0
    threshold: float | None = None
    """The score from which a label is given. None where a row has one label."""
    allows_none: bool = False
    """Whether a row may get no label. Otherwise it gets its top class, whatever the threshold."""

    @classmethod
    def fitted(
        cls, scores: Floats, truth: Flags, multilabel: bool, allows_none: bool = False
    ) -> "Calibration":
        """Fit to targets that are softened as Platt's are, so that few rows earn little confidence."""
        if not _gaps(scores).any():
            return cls(threshold=0.0 if multilabel else None, allows_none=allows_none)
        smoothing = 1 / (truth.sum() + 2)
        if not multilabel:
            targets = np.where(truth, 1 - smoothing, smoothing / (scores.shape[1] - 1))
            return cls(*_fit_softmax(_gaps(scores), targets))
        targets = np.where(truth, 1 - smoothing, 1 / ((~truth).sum() + 2))
        slope, offset = _fit_sigmoid(scores.astype(np.float64), targets)
        threshold = _best_threshold(scores, truth, allows_none)
        return cls(slope, offset=offset, threshold=threshold, allows_none=allows_none)

    def probabilities(self, scores: Floats) -> Floats:
        if self.threshold is None:
            return special.softmax(-self.slope * _gaps(scores) ** self.power, axis=1)
        return special.expit(self.slope * scores.astype(np.float64) + self.offset)

    def decide(self, scores: Floats) -> tuple[Flags, Floats]:
        """Return the labels, and for each row the probability that they are exactly right."""
        chosen, chances = top_class(scores), self.probabilities(scores)
        if self.threshold is None:
            return chosen, chances[chosen]
        chosen = (scores > self.threshold) | (chosen & (not self.allows_none))
        return chosen, np.where(chosen, chances, 1 - chances).prod(axis=1)

    def saved(self) -> State:
        return {
            "slope": self.slope,
            "power": self.power,
            "offset": self.offset,
            "threshold": self.threshold,
            "allows_none": self.allows_none,
        }

    @classmethod
    def restored(cls, state: State) -> "Calibration":
        return cls(
            slope=float(state["slope"]),
            power=float(state["power"]),
            offset=float(state["offset"]),
            threshold=None if state["threshold"] is None else float(state["threshold"]),
            allows_none=bool(state["allows_none"]),
        )
