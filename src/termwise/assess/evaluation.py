"""Scoring a classifier on labelled rows, a batch at a time. Labels are compared as text."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from termwise.assess.mistakes import Case, Confusion, Mistake, Mistakes
from termwise.classify.classifier import TextClassifier
from termwise.classify.duplicates.clusters import Clusters, LabelledSketches, sketch_rows
from termwise.classify.features.texts import Texts
from termwise.classify.learners.linear import LinearScorer
from termwise.classify.model import Prediction
from termwise.engine.runtime.dtypes import Flags
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.weighting.labels import Labels

_PRECISIONS = (0.8, 0.9, 0.95, 0.99)
_BINS = 15
_SAMPLE_ROWS, _TOP_TERMS, _MOST_LISTED_CLASSES = 2_000, 10, 100


@dataclass(frozen=True)
class ClassScore:
    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def of(cls, hits: int, predicted: int, actual: int) -> "ClassScore":
        return cls(
            hits / max(predicted, 1), hits / max(actual, 1), 2 * hits / (predicted + actual), actual
        )


@dataclass(frozen=True)
class Routing:
    """What `needs_review` does on these rows for a precision. `threshold` is None if none passes."""

    target: float
    threshold: float | None
    coverage: float
    precision: float | None


@dataclass(frozen=True)
class Evaluation:
    rows: int
    accuracy: float
    """The share of rows whose labels are exactly right."""
    macro_f1: float
    micro_f1: float
    calibration_error: float
    classes: dict[str, ClassScore]
    """Every class that occurs or is predicted."""
    unseen_labels: list[str]
    duplicates_of_training: int
    duplicates_within: int
    routing: list[Routing]
    confusion_matrix: dict[str, dict[str, int]]
    """By actual and then predicted class. With several labels a row, hits and swaps."""
    confusions: list[Confusion]
    mistakes: list[Mistake]
    top_terms: dict[str, list[str]]


class Evaluator:
    """Adds up batches. It keeps counts, a few texts, and 40 bytes a row to find near-duplicates."""

    def __init__(self, classifier: TextClassifier) -> None:
        self._classifier, self._model = classifier, classifier.model_
        self._names = [str(label) for label in self._model.classes.tolist()]
        self._thresholds = np.array([classifier.threshold_for(target) for target in _PRECISIONS])
        self._hits, self._predicted, self._actual = Counter[str](), Counter[str](), Counter[str]()
        self._routed, self._bins = np.zeros((2, len(_PRECISIONS)), np.int64), np.zeros(_BINS + 1)
        self._rows = self._correct = 0
        self._sketches: list[LabelledSketches] = []
        self._in_training = 0
        self._mistakes = Mistakes(self._model)
        self._sample: Texts | None = None

    def add(self, X: Any, y: Any) -> None:
        texts = self._model.read(X)
        if not texts.n_rows:
            return
        with thread_limit(self._classifier.n_jobs):
            prediction, sketches = self._model.predict(texts), sketch_rows(texts)
        chosen, confidences = prediction.chosen, prediction.confidences
        labels = Labels.of(y, texts.n_rows).matched_to(self._model.classes)
        given = [self._spelling(str(label)) for label in labels.classes.tolist()]
        actual = _label_sets(given, labels.membership.indptr, labels.membership.indices)
        predicted = _label_sets(
            self._names, np.append(0, chosen.sum(axis=1).cumsum()), chosen.nonzero()[1]
        )
        correct = np.array([ours == theirs for ours, theirs in zip(predicted, actual, strict=True)])
        self._hits.update(
            label for ours, theirs in zip(predicted, actual, strict=True) for label in ours & theirs
        )
        self._predicted.update(label for ours in predicted for label in ours)
        self._actual.update(label for theirs in actual for label in theirs)
        self._mistakes.add(
            [
                Case(
                    float(confidences[row]),
                    self._rows + row,
                    *pair,
                    tuple(c[row] for c in texts.columns),
                )
                for row in np.flatnonzero(~correct).tolist()
                for pair in _swaps(actual[row], predicted[row])
            ]
        )
        self._add_confidences(prediction, correct)
        self._sketches.append(LabelledSketches.of(sketches, labels))
        self._in_training += int(self._model.training_texts.contain(texts, sketches).sum())
        self._sample = self._sample or texts.take(
            range(0, texts.n_rows, 1 + texts.n_rows // _SAMPLE_ROWS)
        )

    def _spelling(self, label: str) -> str:
        """Python, Excel and JSON each spell a boolean in their own case."""
        if label.lower() not in ("true", "false") or label in self._names:
            return label
        return next((name for name in self._names if name.lower() == label.lower()), label)

    def _add_confidences(self, prediction: Prediction, correct: Flags) -> None:
        confidences = prediction.confidences
        routed = ~np.column_stack([self._model.needs_review(prediction, at) for at in _PRECISIONS])
        self._routed += np.stack([routed.sum(axis=0), routed[correct].sum(axis=0)])
        self._bins += np.bincount(
            (confidences * _BINS).astype(int), confidences - correct, _BINS + 1
        )
        self._rows += len(correct)
        self._correct += int(correct.sum())

    def _routing(self) -> list[Routing]:
        return [
            Routing(
                target,
                None if np.isinf(at) else at,
                taken / self._rows,
                right / taken if taken else None,
            )
            for target, at, (taken, right) in zip(
                _PRECISIONS, self._thresholds.tolist(), self._routed.T.tolist(), strict=True
            )
        ]

    def _top_terms(self) -> dict[str, list[str]]:
        if not isinstance(self._model.scorer, LinearScorer):
            return {}
        sample = self._sample if self._model.views[0].is_hashed else None
        return {
            str(label): [term for term, _ in self._classifier.top_terms(label, _TOP_TERMS, sample)]
            for label in self._model.classes[:_MOST_LISTED_CLASSES].tolist()
        }

    def result(self) -> Evaluation:
        if not self._rows:
            raise InputError("There are no labelled rows to evaluate on.")
        counts = self._hits, self._predicted, self._actual
        classes = {
            label: ClassScore.of(*(counter[label] for counter in counts))
            for label in sorted(self._predicted | self._actual)
        }
        matrix = {label: {label: self._hits[label]} for label in classes}
        for (actual, predicted), count in self._mistakes.pairs.items():
            if actual is not None and predicted is not None:
                matrix[actual][predicted] = count
        clusters = Clusters.of(LabelledSketches.joined(self._sketches))
        with thread_limit(self._classifier.n_jobs):
            confusions, mistakes = self._mistakes.confusions(), self._mistakes.worst()
        return Evaluation(
            rows=self._rows,
            accuracy=self._correct / self._rows,
            macro_f1=float(np.mean([score.f1 for score in classes.values()])),
            micro_f1=ClassScore.of(*(counter.total() for counter in counts)).f1,
            calibration_error=float(np.abs(self._bins).sum() / self._rows),
            classes=classes,
            unseen_labels=sorted(set(self._actual) - set(self._names)),
            duplicates_of_training=self._in_training,
            duplicates_within=self._rows - len(np.unique(clusters.ids)),
            routing=self._routing(),
            confusion_matrix=matrix,
            confusions=confusions,
            mistakes=mistakes,
            top_terms=self._top_terms(),
        )


def _label_sets(names: list[str], offsets: Any, numbers: Any) -> list[set[str]]:
    labels = [names[number] for number in numbers.tolist()]
    return [set(labels[start:end]) for start, end in pairwise(offsets.tolist())]


def _swaps(actual: set[str], predicted: set[str]) -> Iterable[tuple[str | None, str | None]]:
    """Pair each label that was missed with each that was given wrongly."""
    missed: list[Any] = sorted(actual - predicted)
    wrong: list[Any] = sorted(predicted - actual)
    return product(missed or [None], wrong or [None])


def evaluate(model: TextClassifier, X: Any, y: Any) -> Evaluation:
    """Score a fitted classifier. A label that it never saw counts as a class that it always misses."""
    evaluator = Evaluator(model)
    evaluator.add(X, y)
    return evaluator.result()
