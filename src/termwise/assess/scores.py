"""Scores by class and by confidence, from counts that add up over batches."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import special

from termwise.classify.model import Model, Prediction
from termwise.engine.runtime.dtypes import Flags
from termwise.metrics import f1

_PRECISIONS = (0.8, 0.9, 0.95, 0.99)
_BINS = 15
_THRESHOLDS = np.append(0, special.expit(np.linspace(-7, 13, 1001)))
"""Where the curve of coverage is measured. They crowd near 1, as confidences do."""
_CURVE_POINTS = 100


@dataclass(frozen=True)
class ClassScore:
    """One class's scores. `support` is the number of rows that have it as a label."""

    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def of(cls, hits: int, predicted: int, actual: int) -> "ClassScore":
        precision, recall = hits / max(predicted, 1), hits / max(actual, 1)
        return cls(precision, recall, float(f1(hits, predicted, actual)), actual)


@dataclass(frozen=True)
class Routing:
    """What `needs_review` does on these rows, when it is asked for one precision.

    Attributes
    ----------
    target : float
        The precision that was asked for.
    threshold : float or None
        The confidence from which rows need no review, or None if no confidence is enough.
    coverage : float
        The share of rows that need no review.
    precision : float or None
        The share of those that are right, or None if there are none.
    """

    target: float
    threshold: float | None
    coverage: float
    precision: float | None


@dataclass(frozen=True)
class CurvePoint:
    """The share of rows whose confidence reaches a threshold, and the share of those that are right."""

    threshold: float
    coverage: float
    precision: float


@dataclass(frozen=True)
class CalibrationBin:
    """Rows of about the same confidence: its mean, and the share of them that are right."""

    confidence: float
    accuracy: float
    rows: int


class ConfidenceCounts:
    """Counts how many of a model's predictions are right, by their confidence."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._passed, self._passed_right = Counter[float](), Counter[float]()
        self._bins, self._by_threshold = np.zeros((3, _BINS)), np.zeros((2, len(_THRESHOLDS)))
        self.rows = self.right = 0

    def add(self, prediction: Prediction, is_right: Flags) -> None:
        self.rows += len(is_right)
        self.right += int(is_right.sum())
        for target in _PRECISIONS:
            passes = ~self._model.needs_review(prediction, target)
            self._passed[target] += int(passes.sum())
            self._passed_right[target] += int(passes[is_right].sum())
        confidences = prediction.confidences
        bins = (confidences * _BINS).astype(int).clip(max=_BINS - 1)
        self._bins += [np.bincount(bins, own, _BINS) for own in (None, is_right, confidences)]
        steps = _THRESHOLDS.searchsorted(confidences, "right") - 1
        self._by_threshold += [
            np.bincount(steps, own, len(_THRESHOLDS)) for own in (None, is_right)
        ]

    def routing(self) -> list[Routing]:
        found = []
        for target in _PRECISIONS:
            threshold, passed = self._model.held_out.threshold_for(target), self._passed[target]
            precision = self._passed_right[target] / passed if passed else None
            reached = None if np.isinf(threshold) else float(threshold)
            found.append(Routing(target, reached, passed / self.rows, precision))
        return found

    def curve(self) -> list[CurvePoint]:
        """Return the highest threshold that reaches each further hundredth of the rows."""
        rows, right = self._by_threshold[:, ::-1].cumsum(axis=1).tolist()
        wanted = np.arange(1, _CURVE_POINTS + 1) * self.rows / _CURVE_POINTS
        return [
            CurvePoint(float(_THRESHOLDS[::-1][at]), rows[at] / self.rows, right[at] / rows[at])
            for at in np.unique(np.searchsorted(rows, wanted))
        ]

    def calibration(self) -> list[CalibrationBin]:
        return [
            CalibrationBin(confidence / rows, right / rows, int(rows))
            for rows, right, confidence in self._bins.T.tolist()
            if rows
        ]

    def calibration_error(self) -> float:
        _, right, confidence = self._bins
        return float(np.abs(confidence - right).sum() / self.rows)
