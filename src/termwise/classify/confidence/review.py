"""Which predictions can be trusted, judged by how the model did on held-out rows."""

from typing import NamedTuple

import numpy as np

from termwise.classify.confidence.calibration import Calibration
from termwise.engine.runtime.backend import use_route
from termwise.engine.runtime.dtypes import Flags, Floats
from termwise.errors import InputError
from termwise.metrics import f1, macro_f1
from termwise.state import State, saved_array

_RISK = 0.025
"""The chance that the true precision lies under the lower end of its 95% confidence interval."""
_USUAL_PRECISION = 0.95
_LOWEST_SHARE = 0.075


def least_density(densities: Floats) -> float:
    """Return the known words per character at or under which a text is foreign to a model: half of
    what the sparsest twentieth of the held-out texts had."""
    found = densities[densities > 0]
    return float(np.quantile(found, 0.05) / 2) if len(found) else 0.0


class HeldOutReport(NamedTuple):
    """How a model did on held-out rows."""

    confidences: Floats
    """In falling order."""
    correct: Flags
    macro_f1: float
    micro_f1: float
    rival_scores: Floats
    """Each row's best score for a wrong class, which is how a text of no class would score."""

    @classmethod
    def of(cls, scores: Floats, truth: Flags, calibration: Calibration) -> "HeldOutReport":
        with use_route("plain"):  # The routes differ in the last bit, and these are saved.
            chosen, confidences = calibration.decide(scores)
        order, correct = np.argsort(-confidences, kind="stable"), (truth == chosen).all(axis=1)
        micro = float(f1((truth & chosen).sum(), chosen.sum(), truth.sum()))
        rivals = np.zeros(0)
        if calibration.threshold is None and truth.shape[1] > 1:
            rivals = np.sort(np.where(truth, -np.inf, scores).max(axis=1))
        return cls(
            confidences[order],
            correct[order],
            macro_f1(truth, chosen),
            micro,
            rivals.astype(np.float32),
        )

    def with_raised_rivals(self, scores: Floats) -> "HeldOutReport":
        """Raise the rival scores until, at the usual precision, the `_LOWEST_SHARE` of the held-out
        rows would fit no class.

        With an encoder, a row's own class pushes its rivals down, so texts of no class score higher.
        """
        if not len(self.rival_scores) or scores.shape[1] < 3:
            return self
        lowest = np.quantile(scores.max(axis=1), _LOWEST_SHARE, method="lower")
        gap = max(lowest - self.least_score_for(_USUAL_PRECISION), 0)
        return self._replace(rival_scores=self.rival_scores + np.float32(gap))

    def threshold_for(self, precision: float) -> float:
        """Return the lowest confidence, of 0.5 or more, from which the precision's lower confidence
        bound (Clopper and Pearson's) reaches this share. Return infinity if there is none."""
        if not 0 < precision <= 1:
            raise InputError(f"precision is {precision}: give a share from 0 to 1, such as 0.95.")
        from scipy.special import bdtr  # Importing it would slow every command's start.

        rows, errors = np.arange(1, len(self.correct) + 1), (~self.correct).cumsum()
        reached = (bdtr(errors, rows, 1 - precision) <= _RISK) & (self.confidences >= 0.5)
        reached[:-1] &= self.confidences[:-1] > self.confidences[1:]  # Equals come or go together.
        return float(self.confidences[reached][-1]) if reached.any() else np.inf

    def least_score_for(self, precision: float) -> float:
        """Return the score that this share of the texts of no class would stay under."""
        if not len(self.rival_scores):
            return -np.inf
        return float(np.quantile(self.rival_scores, precision))

    def saved(self) -> State:
        return {
            "confidences": self.confidences,
            "correct": self.correct,
            "macro_f1": self.macro_f1,
            "micro_f1": self.micro_f1,
            "rival_scores": self.rival_scores,
        }

    @classmethod
    def restored(cls, state: State) -> "HeldOutReport":
        confidences = saved_array(state, "confidences", "float64", None)
        return cls(
            confidences,
            saved_array(state, "correct", "bool", len(confidences)),
            float(state["macro_f1"]),
            float(state["micro_f1"]),
            saved_array(state, "rival_scores", "float32", None),
        )
