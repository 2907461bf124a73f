"""Scoring a classifier on labelled rows, a batch at a time. Labels are compared as text."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise, product
from typing import Any

import numpy as np
from scipy import sparse

from termwise.assess.comparison import compare
from termwise.assess.mistakes import Confusion, LabelPair, Mistake, MistakeCollector, WrongRow
from termwise.classify.classifier import TextClassifier
from termwise.classify.duplicates.clusters import Clusters, LabelledSketches, sketch_rows
from termwise.classify.features.texts import Texts
from termwise.classify.learners.linear import LinearScorer
from termwise.classify.model import Prediction
from termwise.docstrings import borrows_from
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Flags
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.metrics import f1
from termwise.weighting.labels import Labels

_PRECISIONS = (0.8, 0.9, 0.95, 0.99)
_BINS = 15
_SAMPLE_ROWS, _TOP_TERMS, _MOST_LISTED_CLASSES = 2_000, 10, 100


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
class Evaluation:
    """A classifier's scores and mistakes on labelled rows. Labels are given as text.

    Attributes
    ----------
    rows : int
        How many rows were evaluated.
    accuracy : float
        The share of rows whose labels are exactly right.
    macro_f1, micro_f1 : float
        The mean F1 of `classes`, and the F1 of all their labels counted together.
    calibration_error : float
        The expected gap between confidence and accuracy, over 15 bins of confidence.
    classes : dict of str to ClassScore
        The `precision`, `recall`, `f1` and `support` of every class that occurs or is predicted.
    unseen_labels : list of str
        The labels that the model was not trained on.
    duplicates_of_training : int
        How many rows are, or nearly are, training texts.
    duplicates_within : int
        How many rows repeat, or nearly repeat, another of these rows.
    routing : list of Routing
        What `needs_review` passes when it is asked for a precision of 0.8, 0.9, 0.95 and 0.99.
    confusion_matrix : dict of str to dict of str to int
        Counts by actual and then predicted class. With multilabel, each label that a row missed
        is paired with each that it got wrongly.
    confusions : list of Confusion
        The ten pairs of labels that are confused most, with the terms behind them.
    mistakes : list of Mistake
        The twenty wrong rows that the model was surest of.
    top_terms : dict of str to list of str
        The ten terms that speak most for each of the model's first hundred classes.

    Examples
    --------
    >>> from termwise import TextClassifier
    >>> texts = ["goal in extra time", "a late goal", "rates rise again", "bank cuts rates"]
    >>> model = TextClassifier().fit(texts, ["sport", "sport", "money", "money"])
    >>> evaluate(model, ["what a goal", "no goal"], ["sport", "money"]).classes["sport"].precision
    0.5
    """

    rows: int
    accuracy: float
    macro_f1: float
    micro_f1: float
    calibration_error: float
    classes: dict[str, ClassScore]
    unseen_labels: list[str]
    duplicates_of_training: int
    duplicates_within: int
    routing: list[Routing]
    confusion_matrix: dict[str, dict[str, int]]
    confusions: list[Confusion]
    mistakes: list[Mistake]
    top_terms: dict[str, list[str]]


class Evaluator:
    """Adds up batches. It keeps counts, a few texts, and 40 bytes a row to find near-duplicates."""

    def __init__(self, classifier: TextClassifier) -> None:
        self._classifier, self._model = classifier, classifier.model_
        self._names = [str(label) for label in self._model.classes.tolist()]
        self._hits, self._predicted, self._actual = Counter[str](), Counter[str](), Counter[str]()
        self._passed, self._passed_right = Counter[float](), Counter[float]()
        self._overconfidence = np.zeros(_BINS + 1)
        self._rows = self._correct = self._in_training = 0
        self._sketches: list[LabelledSketches] = []
        self._mistakes = MistakeCollector(self._model)
        self._sample: Texts | None = None

    def add(self, X: Any, y: Any) -> None:
        """Predict one batch of texts, and compare that with their labels."""
        texts = self._model.read(X)
        if not texts.n_rows:
            return
        with thread_limit(self._classifier.n_jobs):
            prediction, sketches = self._model.predict(texts), sketch_rows(texts)
        labels = Labels.of(y, texts.n_rows).matched_to(self._model.classes)
        correct = self._add_labels(texts, labels, prediction)
        self._add_confidences(prediction, correct)
        self._sketches.append(LabelledSketches.of(sketches, labels))
        self._in_training += int(self._model.training_texts.contain(texts, sketches).sum())
        if self._sample is None:
            self._sample = texts.take(range(0, texts.n_rows, 1 + texts.n_rows // _SAMPLE_ROWS))
        self._rows += texts.n_rows
        self._correct += int(correct.sum())

    def _spelling(self, label: str) -> str:
        """Spell a boolean label as the model does: Python, Excel and JSON each use their own case."""
        if label.lower() not in ("true", "false") or label in self._names:
            return label
        return next((name for name in self._names if name.lower() == label.lower()), label)

    def _add_labels(self, texts: Texts, labels: Labels, prediction: Prediction) -> Flags:
        """Count hits and mistakes, and return which rows are exactly right."""
        given = [self._spelling(str(label)) for label in labels.classes.tolist()]
        actual = _label_sets(given, labels.membership)
        predicted = _label_sets(self._names, sparse.csr_array(prediction.chosen))
        rows = list(zip(actual, predicted, strict=True))
        self._hits.update(label for true, chosen in rows for label in true & chosen)
        self._predicted.update(chain.from_iterable(predicted))
        self._actual.update(chain.from_iterable(actual))
        correct = np.array([true == chosen for true, chosen in rows])
        wrong = []
        for row in np.flatnonzero(~correct).tolist():
            cells = tuple(column[row] for column in texts.columns)
            confidence = float(prediction.confidences[row])
            for pair in _confused_pairs(*rows[row]):
                wrong.append(WrongRow(self._rows + row, pair, confidence, cells))
        self._mistakes.add(wrong)
        return correct

    def _add_confidences(self, prediction: Prediction, correct: Flags) -> None:
        """Count the rows that need no review, and add up confidence less accuracy in each bin."""
        for target in _PRECISIONS:
            passes = ~self._model.needs_review(prediction, target)
            self._passed[target] += int(passes.sum())
            self._passed_right[target] += int(passes[correct].sum())
        bins = (prediction.confidences * _BINS).astype(int)
        self._overconfidence += np.bincount(bins, prediction.confidences - correct, _BINS + 1)

    def _routing(self, target: float) -> Routing:
        threshold, passed = float(self._classifier.threshold_for(target)), self._passed[target]
        precision = self._passed_right[target] / passed if passed else None
        coverage = passed / self._rows
        return Routing(target, None if np.isinf(threshold) else threshold, coverage, precision)

    def _top_terms(self) -> dict[str, list[str]]:
        if not isinstance(self._model.scorer, LinearScorer):
            return {}
        sample = self._sample if self._model.views[0].is_hashed else None
        return {
            str(label): [term for term, _ in self._classifier.top_terms(label, _TOP_TERMS, sample)]
            for label in self._model.classes[:_MOST_LISTED_CLASSES].tolist()
        }

    def result(self) -> Evaluation:
        """Return the evaluation of all the batches so far."""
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
            calibration_error=float(np.abs(self._overconfidence).sum() / self._rows),
            classes=classes,
            unseen_labels=sorted(set(self._actual) - set(self._names)),
            duplicates_of_training=self._in_training,
            duplicates_within=self._rows - len(np.unique(clusters.ids)),
            routing=[self._routing(target) for target in _PRECISIONS],
            confusion_matrix=matrix,
            confusions=confusions,
            mistakes=mistakes,
            top_terms=self._top_terms(),
        )


def _label_sets(names: list[str], indicator: Matrix) -> list[set[str]]:
    """Return the names of each row's classes."""
    labels = [names[number] for number in indicator.indices.tolist()]
    return [set(labels[start:end]) for start, end in pairwise(indicator.indptr.tolist())]


def _confused_pairs(actual: set[str], predicted: set[str]) -> Iterable[LabelPair]:
    """Pair each label that was missed with each that was given wrongly."""
    missed: list[Any] = sorted(actual - predicted)
    wrong: list[Any] = sorted(predicted - actual)
    return product(missed or [None], wrong or [None])


@borrows_from(compare)
def evaluate(model: TextClassifier, X: Any, y: Any) -> Evaluation:
    """Score a fitted classifier, and collect its mistakes.

    A label that the model never saw counts as a class that it always misses.

    Parameters
    ----------
    model : TextClassifier
        A fitted classifier.
    {X, y}

    Returns
    -------
    evaluation : Evaluation
        Scores overall and by class, confusions, mistakes and routing.

    Examples
    --------
    >>> from termwise import TextClassifier
    >>> texts = ["goal in extra time", "a late goal", "rates rise again", "bank cuts rates"]
    >>> model = TextClassifier().fit(texts, ["sport", "sport", "money", "money"])
    >>> evaluate(model, ["what a goal", "rates fall"], ["sport", "money"]).accuracy
    1.0
    """
    evaluator = Evaluator(model)
    evaluator.add(X, y)
    return evaluator.result()
