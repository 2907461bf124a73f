"""Using held-out rows: to choose among a learner's components, to calibrate, and to keep a record."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from termwise.classify.calibration import Calibration, Record, macro_f1
from termwise.classify.folds import N_FOLDS, fold_ranges
from termwise.classify.learning import Learned
from termwise.classify.linear import Counted
from termwise.engine.arrays import Flags, Floats

_ENOUGH_ROWS = 2_000
_MOST_ROWS = 20_000
_MOST_SCORES = 2**22
_NEGLIGIBLE_F1 = 0.002
_BLEND_HANDICAP = 0.005


def most_held_out(n_classes: int) -> int:
    return min(_MOST_ROWS, _MOST_SCORES // max(n_classes, 1))


def held_out_ranges(n_rows: int, n_classes: int) -> list[tuple[float, float]]:
    """Hold out as many folds as give enough rows, or only a part of one if that is plenty."""
    if n_rows > N_FOLDS * most_held_out(n_classes):
        return [(0.0, most_held_out(n_classes) / n_rows)]
    return fold_ranges()[: -(-N_FOLDS * _ENOUGH_ROWS // n_rows)]


@dataclass(frozen=True)
class HeldOut:
    scores: Floats
    """By component, row and class."""
    truth: Flags

    @classmethod
    def of(cls, rows: Counted, learned: Learned, n_jobs: int | None) -> "HeldOut":
        features = learned.weigher(rows.counts, n_jobs)
        scores = [learned.component(number)(features) for number in range(learned.n_components)]
        return cls(np.stack(scores, dtype=np.float32), rows.labels.flags())

    @classmethod
    def empty(cls, n_components: int, n_classes: int) -> "HeldOut":
        return cls(
            np.zeros((n_components, 0, n_classes), np.float32), np.zeros((0, n_classes), bool)
        )

    def __add__(self, other: "HeldOut") -> "HeldOut":
        return HeldOut(np.hstack([self.scores, other.scores]), np.vstack([self.truth, other.truth]))


class Tuned(NamedTuple):
    mix: Floats
    """The weight of each component."""
    calibration: Calibration
    record: Record


def _quality(scores: Floats, truth: Flags, several: bool) -> float:
    decider = Calibration.fitted(scores, truth, True) if several else Calibration()
    return macro_f1(truth, decider.decide(scores)[0])


def _choose_mix(held: HeldOut, learned: Learned, blend: float, several: bool) -> Floats:
    """Take the best alpha; or blend naive Bayes into a margin learner, unless that clearly hurts."""
    mixes, leeway = list(np.eye(learned.n_components)), _NEGLIGIBLE_F1
    if len(mixes) == 1 or not len(held.truth):
        return mixes[0]
    if learned.scorer is not None:
        own, bayes = held.scores.std(axis=2).mean(axis=1)
        mixes, leeway = (
            [np.array([1, blend * own / bayes if bayes else 0]), mixes[0]],
            _BLEND_HANDICAP,
        )
    qualities = [_quality(np.tensordot(mix, held.scores, 1), held.truth, several) for mix in mixes]
    return next(
        mix for mix, own in zip(mixes, qualities, strict=True) if own >= max(qualities) - leeway
    )


def tune(held: HeldOut, learned: Learned, blend: float, several: bool) -> Tuned:
    mix = _choose_mix(held, learned, blend, several)
    scores = np.tensordot(mix, held.scores, 1)
    calibration = Calibration.fitted(scores, held.truth, several)
    return Tuned(mix, calibration, Record.of(held.truth, *calibration.decide(scores)))
