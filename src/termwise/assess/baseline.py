"""What changed between an older model and a newer one, on the same rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from termwise.assess.scores import Routing
from termwise.engine.runtime.dtypes import Floats, offsets_of
from termwise.metrics import f1, macro_f1_of_counts

FIXED, BROKEN, STILL_WRONG = "fixed", "broken", "still wrong"
_RESAMPLES = 1_000
_KEPT_ROWS = 10

LabelSet = tuple[str, ...]
"""A row's labels, sorted."""


class Outcome(NamedTuple):
    """A row's labels, and what the older and the newer model predicted."""

    actual: LabelSet
    before: LabelSet
    after: LabelSet

    @property
    def change(self) -> str | None:
        if self.before == self.after:
            return None
        if self.after == self.actual:
            return FIXED
        return BROKEN if self.before == self.actual else STILL_WRONG


@dataclass(frozen=True)
class Difference:
    """One score under both models.

    Attributes
    ----------
    before, after : float
        The baseline's score, and the model's.
    difference : float
        `after` less `before`.
    low, high : float
        The ends of a paired 95% interval for the difference.
    verdict : {"better", "worse", "unclear"}
        Whether that interval lies above 0, lies below it, or holds it.
    """

    before: float
    after: float
    difference: float
    low: float
    high: float
    verdict: str

    @classmethod
    def of(cls, before: float, after: float, resampled: Floats) -> "Difference":
        # Resampling is coarse on few rows, and an interval must hold its own estimate.
        ends = [*np.quantile(resampled, [0.025, 0.975]).tolist(), after - before]
        low, high = min(ends), max(ends)
        verdict = "better" if low > 0 else "worse" if high < 0 else "unclear"
        return cls(before, after, after - before, low, high, verdict)


@dataclass(frozen=True)
class ChangedRow:
    """A row that the two models predict differently.

    Attributes
    ----------
    row : int
        Counted from 0, among the rows that were evaluated.
    change : {"fixed", "broken", "still wrong"}
        Whether only the model is right, only the baseline, or neither.
    actual, before, after : list of str
        The row's labels, the baseline's and the model's.
    confidence : float
        The model's confidence.
    text : str
        The model's text columns, a line each.
    """

    row: int
    change: str
    actual: list[str]
    before: list[str]
    after: list[str]
    confidence: float
    text: str


@dataclass(frozen=True)
class Changes:
    """How a model differs from a baseline on the same rows.

    Attributes
    ----------
    accuracy, macro_f1, micro_f1 : Difference
        Each score `before` and `after`, the `difference`, its 95% interval from `low` to `high`, and
        the `verdict`: "better", "worse" or "unclear".
    classes : dict of str to Difference
        The F1 of each class whose F1 moved, from the largest loss to the largest gain.
    fixed, broken, still_wrong : int
        How many predictions changed from wrong to right, from right to wrong, and between two errors.
    examples : list of ChangedRow
        Up to ten broken rows and then ten fixed ones: those that the model was surest of.
    routing : list of Routing
        What the baseline's `needs_review` passes.
    duplicates_of_training : int
        How many rows are, or nearly are, the baseline's training texts.

    Examples
    --------
    >>> from termwise import TextClassifier
    >>> from termwise.assess import evaluate
    >>> old = TextClassifier().fit(["a goal", "rates"], ["sport", "money"])
    >>> new = TextClassifier().fit(["a goal", "rates", "soup"], ["sport", "money", "food"])
    >>> changes = evaluate(new, ["what a goal", "hot soup"], ["sport", "food"], baseline=old).baseline
    >>> changes.fixed, changes.accuracy.difference, changes.accuracy.verdict
    (1, 0.5, 'unclear')
    """

    accuracy: Difference
    macro_f1: Difference
    micro_f1: Difference
    classes: dict[str, Difference]
    fixed: int
    broken: int
    still_wrong: int
    examples: list[ChangedRow]
    routing: list[Routing]
    duplicates_of_training: int


def headline(changes: Changes) -> str:
    """Say in one sentence whether the model is better than the baseline."""
    if not changes.fixed + changes.broken + changes.still_wrong:
        return "Every prediction is the same as the baseline's."
    verdicts = {"accuracy": changes.accuracy.verdict, "macro-F1": changes.macro_f1.verdict}
    first, second = sorted(verdicts, key=lambda score: verdicts[score] == "unclear")
    if verdicts[first] == "unclear":
        return "These rows show no clear difference from the baseline."
    if verdicts[first] == verdicts[second]:
        return f"The model is {verdicts[first]} than the baseline."
    other = "not clearly so" if verdicts[second] == "unclear" else verdicts[second]
    return f"The model is {verdicts[first]} than the baseline in {first}, but {other} in {second}."


def overall(changes: Changes, multilabel: bool) -> dict[str, Difference]:
    """Return the scores over all classes, by name. With one label a row, micro-F1 is the accuracy."""
    scores = {"Accuracy": changes.accuracy, "Macro-F1": changes.macro_f1}
    return {**scores, "Micro-F1": changes.micro_f1} if multilabel else scores


def moved_most(changes: Changes, n: int) -> dict[str, Difference]:
    """Return the `n` classes that moved most surely, and after those the farthest, losses first."""
    classes = changes.classes
    ranked = sorted(
        classes, key=lambda own: (classes[own].verdict == "unclear", -abs(classes[own].difference))
    )
    kept = set(ranked[:n])
    return {label: own for label, own in classes.items() if label in kept}


class _Scorer:
    """One model's scores, under any weights on the distinct outcomes."""

    def __init__(
        self, actual: Sequence[LabelSet], predicted: Sequence[LabelSet], classes: list[str]
    ) -> None:
        numbers = {label: number for number, label in enumerate(classes)}

        def by_class(rows: Sequence[LabelSet]) -> sparse.csc_array:
            places = np.array([numbers[label] for label in chain.from_iterable(rows)], np.int64)
            offsets = offsets_of(np.array(list(map(len, rows))))
            shape = len(classes), len(rows)
            return sparse.csc_array((np.ones(len(places)), places, offsets), shape)

        truth, chosen = by_class(actual), by_class(predicted)
        self._tables = truth * chosen, chosen, truth
        self._is_right = np.array([a == b for a, b in zip(actual, predicted, strict=True)])

    def __call__(self, weights: Floats) -> Floats:
        """Return the accuracy, the macro-F1, the micro-F1 and each class's F1."""
        counts = [table @ weights for table in self._tables]
        accuracy = weights @ self._is_right / max(weights.sum(), 1)
        micro = f1(*(own.sum() for own in counts))
        return np.hstack([accuracy, macro_f1_of_counts(*counts), micro, f1(*counts)])


class ChangeCollector:
    """Counts each distinct outcome, which is all that a paired bootstrap needs, and keeps a few rows."""

    def __init__(self) -> None:
        self._outcomes = Counter[Outcome]()
        self._examples: dict[str, list[ChangedRow]] = {BROKEN: [], FIXED: []}

    def add(self, outcomes: Iterable[Outcome], changed: list[ChangedRow]) -> None:
        self._outcomes.update(outcomes)
        for change, kept in self._examples.items():
            rows = kept + [row for row in changed if row.change == change]
            kept[:] = sorted(rows, key=lambda row: -row.confidence)[:_KEPT_ROWS]

    def _expected_counts(self) -> dict[Outcome, float]:
        """Return how often each outcome is drawn, on average, when the rows are resampled.

        One fixed and one broken row are added, spread over those that were seen and their mirror
        images. Otherwise four fixed rows and no broken one would pass for a sure gain.
        """
        expected: dict[Outcome, float] = dict(self._outcomes)
        flipped = {own: n for own, n in self._outcomes.items() if own.change in (FIXED, BROKEN)}
        total = sum(flipped.values())
        for own, count in sorted(flipped.items()):
            for outcome in own, Outcome(own.actual, own.after, own.before):
                expected[outcome] = expected.get(outcome, 0) + count / total
        return dict(sorted(expected.items()))

    def _differences(self) -> tuple[list[Difference], list[str]]:
        """Return the differences in all that `_Scorer` gives, and the classes that it covers."""
        expected = self._expected_counts()
        actual, *predictions = zip(*expected, strict=True)
        classes = sorted({label for outcome in expected for own in outcome for label in own})
        old, new = (_Scorer(actual, own, classes) for own in predictions)
        # The Poisson bootstrap weighs each row alone, and a sum of such weights is Poisson again.
        rng, means = np.random.default_rng(0), np.array(list(expected.values()))
        draws = (rng.poisson(means).astype(float) for _ in range(_RESAMPLES))
        resampled = np.array([new(weights) - old(weights) for weights in draws])
        counts = np.array([self._outcomes[outcome] for outcome in expected], float)
        scores = old(counts).tolist(), new(counts).tolist()
        return list(map(Difference.of, *scores, resampled.T)), classes

    def result(self, routing: list[Routing], duplicates_of_training: int) -> Changes:
        (accuracy, macro, micro, *by_class), classes = self._differences()
        ranked = sorted(zip(classes, by_class, strict=True), key=lambda item: item[1].difference)
        counts = Counter[str | None]()
        for outcome, count in self._outcomes.items():
            counts[outcome.change] += count
        return Changes(
            accuracy=accuracy,
            macro_f1=macro,
            micro_f1=micro,
            classes={label: own for label, own in ranked if own.difference},
            fixed=counts[FIXED],
            broken=counts[BROKEN],
            still_wrong=counts[STILL_WRONG],
            examples=self._examples[BROKEN] + self._examples[FIXED],
            routing=routing,
            duplicates_of_training=duplicates_of_training,
        )
