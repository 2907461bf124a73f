"""From scores to probabilities and decisions."""

import math
from typing import NamedTuple

import numpy as np

from termwise.engine.jit.decorators import kernel_with_gil
from termwise.engine.runtime.dtypes import Flags, Floats
from termwise.state import State


def top_class(scores: Floats) -> Flags:
    return scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])


def gaps_to_best(scores: Floats) -> Floats:
    return np.subtract(scores.max(axis=1, keepdims=True), scores, dtype=np.float64)


@kernel_with_gil
def _softmax_of_gaps(scores: Floats, slope: float, power: float) -> None:
    """Turn the only row of scores into probabilities."""
    row, best, total = scores[0], -np.inf, 0.0
    for score in row:
        best = score if score > best else best
    for label in range(row.size):
        row[label] = math.exp(-slope * (best - row[label]) ** power)
        total += row[label]
    for label in range(row.size):
        row[label] /= total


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

    def probabilities(self, scores: Floats) -> Floats:
        if self.threshold is not None:
            return np.exp(-np.logaddexp(0, -self.slope * scores.astype(np.float64) - self.offset))
        odds = gaps_to_best(scores)
        odds **= self.power
        odds *= -self.slope
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def probabilities_of_one(self, scores: Floats) -> Floats:
        """Do `probabilities` for one float64 row, which it may overwrite, sooner than NumPy starts."""
        if self.threshold is not None:
            return self.probabilities(scores)
        _softmax_of_gaps(scores, self.slope, self.power)
        return scores

    def choose(self, scores: Floats) -> Flags:
        """Return an indicator matrix of the labels that the rows get."""
        best = top_class(scores)
        if self.threshold is None:
            return best
        return (scores > self.threshold) | (best & (not self.allows_none))

    def decide(self, scores: Floats) -> tuple[Flags, Floats]:
        """Return the labels, and for each row the probability that they are exactly right."""
        chosen, chances = self.choose(scores), self.probabilities(scores)
        if self.threshold is None:
            return chosen, chances[chosen]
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
