"""Using held-out rows: to choose among a learner's components."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from termwise.classify.confidence.calibration import top_class
from termwise.classify.features.settings import Settings
from termwise.classify.learners.linear import CountedRows, LinearScorer, Scorer
from termwise.classify.learners.pruning import pruned_for_model
from termwise.classify.training.calibrating import fit_calibration
from termwise.classify.training.examples import Task
from termwise.classify.training.folds import N_FOLDS, fold_ranges
from termwise.classify.training.learning import MARGINS, FittedLearner
from termwise.engine.runtime.dtypes import Array, Flags, Floats, Keys
from termwise.metrics import macro_f1
from termwise.state import State, saved_array

_ENOUGH_ROWS = 2_000
_ROWS_FOR_ONE_FOLD = 4_500
_MOST_ROWS = 20_000
_MOST_SCORES = 2**22
_NEGLIGIBLE_F1 = 0.002
_CLEAR_F1 = 0.005
_ADJUSTMENT_STRENGTH = 0.25


def most_held_out(n_classes: int) -> int:
    return min(_MOST_ROWS, _MOST_SCORES // max(n_classes, 1))


def held_out_ranges(n_clusters: int, n_classes: int) -> list[tuple[float, float]]:
    """Hold out one fold of a fifth to a third if that gives about enough rows, or else several fifths.

    Where a fifth is more than is needed, only a part of it is held out.
    """
    if n_clusters < _ROWS_FOR_ONE_FOLD:
        return fold_ranges()[: -(-N_FOLDS * _ENOUGH_ROWS // n_clusters)]
    share = min(max(_ENOUGH_ROWS / n_clusters, 1 / N_FOLDS), 1 / 3)
    return [(0.0, min(share, most_held_out(n_classes) / n_clusters))]


@dataclass(frozen=True)
class HeldOut:
    """Scores of rows that were not learned from: one row of each cluster of near-duplicates."""

    scores: Floats
    """By component, row and class."""
    truth: Flags
    densities: Floats
    """Known words per character."""
    clusters: Keys

    @classmethod
    def of(cls, rows: CountedRows, learned: FittedLearner) -> "HeldOut":
        rows = rows.take(_firsts(rows.clusters))
        features = learned.weighter(rows.counts)
        scores = [learned.component(number)(features) for number in range(learned.n_components)]
        densities = (
            learned.weighter.known(0, rows.counts[0]) / np.maximum(rows.lengths, 1)
        ).astype(np.float32)
        return cls(
            np.stack(scores, dtype=np.float32), rows.labels.indicator(), densities, rows.clusters
        )

    @classmethod
    def empty(cls, n_components: int, n_classes: int) -> "HeldOut":
        scores, truth = (
            np.zeros((n_components, 0, n_classes), np.float32),
            np.zeros((0, n_classes), bool),
        )
        return cls(scores, truth, np.zeros(0, np.float32), np.zeros(0, np.uint64))

    def take(self, rows: Array | slice) -> "HeldOut":
        return HeldOut(
            self.scores[:, rows], self.truth[rows], self.densities[rows], self.clusters[rows]
        )

    def __add__(self, other: "HeldOut") -> "HeldOut":
        both = HeldOut(
            np.hstack([self.scores, other.scores]),
            np.vstack([self.truth, other.truth]),
            np.append(self.densities, other.densities),
            np.append(self.clusters, other.clusters),
        )
        return both.take(_firsts(both.clusters))

    def saved(self) -> State:
        return {
            "scores": self.scores,
            "truth": self.truth,
            "densities": self.densities,
            "clusters": self.clusters,
        }

    @classmethod
    def restored(cls, state: State, n_components: int, n_classes: int) -> "HeldOut":
        truth = saved_array(state, "truth", "bool", None, n_classes)
        return cls(
            saved_array(state, "scores", "float32", n_components, *truth.shape),
            truth,
            saved_array(state, "densities", "float32", len(truth)),
            saved_array(state, "clusters", "uint64", len(truth)),
        )


def _firsts(clusters: Keys) -> Array:
    """Return the first row of each cluster, in the order of the rows."""
    return np.sort(np.unique(clusters, return_index=True)[1])


def first_good(candidates: Iterable[Floats], truth: Flags, task: Task, leeway: float) -> int:
    """Return the first of some tables of scores whose macro-F1 is within `leeway` of the best."""
    qualities = []
    for scores in candidates:
        if task.multilabel:
            chosen = fit_calibration(scores, truth, True, task.allows_none).choose(scores)
        else:
            chosen = top_class(scores)
        qualities.append(macro_f1(truth, chosen))
    return next(at for at, quality in enumerate(qualities) if quality >= max(qualities) - leeway)


def _choose_mix(held: HeldOut, learned: FittedLearner, blend: float, task: Task) -> Floats:
    """Take the best alpha; or blend naive Bayes into a margin learner, unless that clearly hurts."""
    mixes, leeway = list(np.eye(learned.n_components)), _NEGLIGIBLE_F1
    if len(mixes) == 1 or not len(held.truth):
        return mixes[0]
    if learned.scorer is not None:
        own, bayes = held.scores.std(axis=2).mean(axis=1)
        mixes, leeway = [np.array([1, blend * own / bayes if bayes else 0]), mixes[0]], _CLEAR_F1
    candidates = (np.tensordot(mix, held.scores, 1) for mix in mixes)
    return mixes[first_good(candidates, held.truth, task, leeway)]


def _logit_adjustment(
    scores: Floats, truth: Flags, class_rows: Floats, balance: float, task: Task
) -> Floats:
    """Return an offset for each class that grows with the logarithm of its rarity (Menon et al.
    2021), or zeros if that clearly lowers the held-out macro-F1.
    """
    rarity = np.log(class_rows.mean() / np.maximum(class_rows, 1))
    offsets = [_ADJUSTMENT_STRENGTH * balance * scores.std(axis=1).mean() * rarity, 0 * rarity]
    return offsets[first_good((scores + offset for offset in offsets), truth, task, _CLEAR_F1)]


def tune(
    held: HeldOut, learned: FittedLearner, settings: Settings, task: Task
) -> tuple[Scorer, Floats]:
    """Return the best scorer that the components make, and its scores on the held-out rows."""
    mix = _choose_mix(held, learned, settings.blend, task)
    scores: Floats = np.tensordot(mix, held.scores, 1)
    scorer = learned.mixed(mix)
    if settings.learner not in MARGINS:
        return scorer, scores
    assert isinstance(scorer, LinearScorer)
    offsets: Floats = np.zeros(len(task.classes))
    if settings.balance and len(scores):
        class_rows = learned.stats[0].class_docs.ravel()
        offsets = _logit_adjustment(scores, held.truth, class_rows, settings.balance, task)
        offsets -= offsets.mean()
    coef = pruned_for_model(scorer.coef, sum(own.n_terms for own in learned.stats))
    return LinearScorer(coef, scorer.intercepts + offsets.astype(np.float32)), scores + offsets
