"""Using held-out rows: to choose among a learner's components, to calibrate, and to keep a record."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from termwise.classify.calibration import Calibration, Record, macro_f1
from termwise.classify.folds import N_FOLDS, fold_ranges
from termwise.classify.learning import MARGINS, Learned
from termwise.classify.linear import Counted, Linear, Scorer
from termwise.classify.settings import Settings
from termwise.engine.arrays import Flags, Floats

_ENOUGH_ROWS = 2_000
_MOST_ROWS = 20_000
_MOST_SCORES = 2**22
_NEGLIGIBLE_F1 = 0.002
_CLEAR_F1 = 0.005
_HEAD_START = 0.25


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
    scorer: Scorer
    calibration: Calibration
    record: Record


def _first_good(candidates: Iterable[Floats], truth: Flags, several: bool, leeway: float) -> int:
    """Return the first of some tables of scores whose macro-F1 is within `leeway` of the best."""
    qualities = []
    for scores in candidates:
        decider = Calibration.fitted(scores, truth, True) if several else Calibration()
        qualities.append(macro_f1(truth, decider.decide(scores)[0]))
    return next(at for at, quality in enumerate(qualities) if quality >= max(qualities) - leeway)


def _choose_mix(held: HeldOut, learned: Learned, blend: float, several: bool) -> Floats:
    """Take the best alpha; or blend naive Bayes into a margin learner, unless that clearly hurts."""
    mixes, leeway = list(np.eye(learned.n_components)), _NEGLIGIBLE_F1
    if len(mixes) == 1 or not len(held.truth):
        return mixes[0]
    if learned.scorer is not None:
        own, bayes = held.scores.std(axis=2).mean(axis=1)
        mixes, leeway = [np.array([1, blend * own / bayes if bayes else 0]), mixes[0]], _CLEAR_F1
    candidates = (np.tensordot(mix, held.scores, 1) for mix in mixes)
    return mixes[_first_good(candidates, held.truth, several, leeway)]


def _head_starts(scores: Floats, truth: Flags, class_rows: Floats, balance: float) -> Floats:
    """Raise rare classes' scores by the logarithm of their rarity, unless that clearly hurts."""
    rarity = np.log(class_rows.mean() / np.maximum(class_rows, 1))
    starts = [_HEAD_START * balance * scores.std(axis=1).mean() * rarity, 0 * rarity]
    return starts[_first_good((scores + start for start in starts), truth, False, _CLEAR_F1)]


def tune(held: HeldOut, learned: Learned, settings: Settings, several: bool) -> Tuned:
    mix = _choose_mix(held, learned, settings.blend, several)
    scores: Floats = np.tensordot(mix, held.scores, 1)
    scorer = learned.mixed(mix)
    if settings.learner in MARGINS and settings.balance and len(scores):
        starts = _head_starts(
            scores, held.truth, learned.stats[0].class_docs.ravel(), settings.balance
        )
        scores, scorer = scores + starts, Linear(scorer[0].copy())
        scorer.weights[-1] += (starts - starts.mean()).astype(np.float32)
    calibration = Calibration.fitted(scores, held.truth, several)
    return Tuned(scorer, calibration, Record.of(held.truth, *calibration.decide(scores)))
