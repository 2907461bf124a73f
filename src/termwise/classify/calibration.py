"""From scores to probabilities and decisions, fitted on scores of rows that were held out."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from termwise.engine.arrays import Array, Flags, Floats
from termwise.state import State, saved_array


def f1(hits: Array, predicted: Array, actual: Array) -> Floats:
    return 2 * hits / np.maximum(predicted + actual, 1)


def macro_f1(truth: Flags, chosen: Flags) -> float:
    """Average over the classes that occur or are predicted."""
    predicted, actual = chosen.sum(axis=0), truth.sum(axis=0)
    by_class = f1((truth & chosen).sum(axis=0), predicted, actual)[predicted + actual > 0]
    return float(by_class.mean()) if len(by_class) else 0.0


def top_class(scores: Floats) -> Flags:
    return scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])


def _best_threshold(scores: Floats, truth: Flags) -> float:
    """Find the one threshold with the best micro-F1, given that each row gets its top class."""
    forced = top_class(scores)
    order = np.argsort(-scores[~forced], kind="stable")
    ranked, is_hit = scores[~forced][order], truth[~forced][order]
    if not len(ranked):
        return 0.0
    hits = (truth & forced).sum() + np.append(0, is_hit.cumsum())
    best = int(f1(hits, forced.sum() + np.arange(len(hits)), truth.sum()).argmax())
    edges = np.concatenate([[ranked[0] + 1], ranked, [ranked[-1] - 1]])
    return float(edges[best : best + 2].mean())


class Calibration(NamedTuple):
    """Softmax with one temperature; or, for several labels, one sigmoid and one threshold."""

    slope: float = 1.0
    offset: float = 0.0
    threshold: float | None = None
    """The score from which a label is given. None where a row has one label."""

    @classmethod
    def fitted(cls, scores: Floats, truth: Flags, several: bool) -> "Calibration":
        """Maximise the likelihood of targets softened as Platt's are, so that few rows earn
        little confidence."""
        if not len(scores) or scores.shape[1] < 2 or not np.ptp(scores):
            return cls(threshold=0.0 if several else None)
        scores, doubt = scores.astype(np.float64), 1 / (truth.sum() + 2)
        unit = 1 / max(float(scores.std(axis=1).mean()), 1e-9)
        if not several:
            targets = np.where(truth, 1 - doubt, doubt / (scores.shape[1] - 1))
            wanted = (targets * scores).sum()

            def loss(log_slope: float) -> float:
                slope = unit * np.exp(log_slope)
                return float(special.logsumexp(slope * scores, axis=1).sum() - slope * wanted)

            best = optimize.minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 1e-3})
            return cls(float(unit * np.exp(best.x)))
        targets = np.where(truth, 1 - doubt, 1 / ((~truth).sum() + 2))

        def sigmoid_loss(line: Floats) -> tuple[float, Floats]:
            odds = line[0] * unit * scores + line[1]
            errors = special.expit(odds) - targets
            value = (np.logaddexp(0, odds) - targets * odds).sum()
            return value, np.array([unit * (errors * scores).sum(), errors.sum()])

        line = optimize.minimize(
            sigmoid_loss, [1, 0], jac=True, bounds=[(1e-3, None), (None, None)]
        ).x
        return cls(float(unit * line[0]), float(line[1]), _best_threshold(scores, truth))

    def probabilities(self, scores: Floats) -> Floats:
        odds = self.slope * scores.astype(np.float64) + self.offset
        return special.softmax(odds, axis=1) if self.threshold is None else special.expit(odds)

    def decide(self, scores: Floats) -> tuple[Flags, Floats]:
        """Return the labels, and for each row the probability that they are exactly right."""
        chosen, chances = top_class(scores), self.probabilities(scores)
        if self.threshold is None:
            return chosen, chances[chosen]
        chosen |= scores > self.threshold
        return chosen, np.where(chosen, chances, 1 - chances).prod(axis=1)


class Record(NamedTuple):
    """How a model did on held-out rows."""

    confidences: Floats
    """In falling order."""
    correct: Flags
    macro_f1: float
    micro_f1: float

    @classmethod
    def of(cls, truth: Flags, chosen: Flags, confidences: Floats) -> "Record":
        order, correct = np.argsort(-confidences, kind="stable"), (truth == chosen).all(axis=1)
        micro = float(f1((truth & chosen).sum(), chosen.sum(), truth.sum()))
        return cls(confidences[order], correct[order], macro_f1(truth, chosen), micro)

    def threshold_for(self, precision: float) -> float:
        """Return the lowest confidence from which this share of the rows was right, or infinity.

        Half an error is added, so that a short lucky run promises nothing.
        """
        if not 0 < precision <= 1:
            raise ValueError(f"precision is {precision}: give a share from 0 to 1, such as 0.95.")
        reached = self.correct.cumsum() / (np.arange(1, len(self.correct) + 1) + 0.5) >= precision
        reached[:-1] &= self.confidences[:-1] > self.confidences[1:]  # Equals come or go together.
        return float(self.confidences[reached][-1]) if reached.any() else np.inf

    @classmethod
    def restored(cls, state: State) -> "Record":
        confidences = saved_array(state, "confidences", "float64", None)
        correct = saved_array(state, "correct", "bool", len(confidences))
        return cls(confidences, correct, float(state["macro_f1"]), float(state["micro_f1"]))
