"""Scoring a classifier on labelled rows, a batch at a time. Labels are compared as text."""

import operator
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from termwise.assess.baseline import ChangeCollector, ChangedRow, Changes, LabelSet, Outcome
from termwise.assess.comparison import compare
from termwise.assess.mistakes import Confusion, LabelPair, Mistake, MistakeCollector, WrongRow
from termwise.assess.scores import CalibrationBin, ClassScore, ConfidenceCounts, CurvePoint, Routing
from termwise.classify.classifier import TextClassifier
from termwise.classify.duplicates.clusters import Clusters, LabelledSketches, sketch_rows
from termwise.classify.features.texts import Texts
from termwise.classify.learners.linear import LinearScorer
from termwise.docstrings import borrows_from
from termwise.engine.csr.matrix import Matrix
from termwise.engine.runtime.dtypes import Array, Bytes, Floats
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.tables.spellings import Spellings
from termwise.weighting.labels import Labels

_SAMPLE_ROWS, _TOP_TERMS, _MOST_LISTED_CLASSES = 2_000, 10, 100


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
    multilabel : bool
        Whether the model gives a row any number of labels.
    curve : list of CurvePoint
        Coverage against precision: up to a hundred falling values of `threshold`, each with the
        `coverage` of the rows whose confidence reaches it, and their `precision`.
    calibration : list of CalibrationBin
        The mean `confidence`, the `accuracy` and the `rows` of each bin that has any.
    baseline : Changes or None
        How the model differs from the baseline, if there was one.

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
    multilabel: bool
    curve: list[CurvePoint]
    calibration: list[CalibrationBin]
    baseline: Changes | None


class _Batch(NamedTuple):
    """One batch, as one model reads and predicts it."""

    texts: Texts
    sketches: Bytes
    predicted: list[LabelSet]
    confidences: Floats


class _Candidate:
    """The model or the baseline, with what is counted alike for both."""

    def __init__(self, classifier: TextClassifier, names: list[str]) -> None:
        self._classifier, self._names = classifier, names
        self.counts, self.in_training = ConfidenceCounts(classifier.model_), 0

    def add(self, texts: Texts, actual: list[LabelSet]) -> _Batch:
        model, predicted, confidences = self._classifier.model_, list[LabelSet](), []
        with thread_limit(self._classifier.n_jobs):
            for prediction in map(model.predict, model.batches(texts)):
                chosen = _label_sets(self._names, sparse.csr_array(prediction.chosen))
                true = actual[len(predicted) : len(predicted) + len(chosen)]
                self.counts.add(prediction, np.array(list(map(operator.eq, true, chosen))))
                predicted += chosen
                confidences.append(prediction.confidences)
            sketches = sketch_rows(texts)
        self.in_training += int(model.training_texts.contain(texts, sketches).sum())
        return _Batch(texts, sketches, predicted, np.concatenate(confidences))


class Evaluator:
    """Adds up batches. It keeps counts, a few texts, and 40 bytes a row to find near-duplicates."""

    def __init__(self, classifier: TextClassifier, baseline: TextClassifier | None = None) -> None:
        self._classifier, self._model, self._baseline = classifier, classifier.model_, baseline
        self._names = [str(label) for label in self._model.classes.tolist()]
        self._new = _Candidate(classifier, self._names)
        if baseline is not None:
            self._old = _Candidate(baseline, _respelled(baseline.classes_, self._names))
        self._hits, self._predicted, self._actual = Counter[str](), Counter[str](), Counter[str]()
        self._sketches: list[LabelledSketches] = []
        self._mistakes, self._changes = MistakeCollector(self._model), ChangeCollector()
        self._sample: Texts | None = None
        self.rows = 0

    def add(self, X: Any, y: Any, baseline_X: Any = None) -> list[ChangedRow]:
        """Score one batch, and return its rows that the baseline predicts otherwise.

        The baseline reads `baseline_X` if that is given.
        """
        X = list(X) if isinstance(X, Iterator) else X
        texts, changed = self._model.read(X), []
        if not texts.n_rows:
            return []
        labels = Labels.of(y, texts.n_rows).matched_to(self._model.classes)
        actual = _label_sets(self._spelled(labels.classes), labels.membership)
        batch = self._new.add(texts, actual)
        self._add_labels(batch, actual)
        self._sketches.append(LabelledSketches.of(batch.sketches, labels))
        if self._sample is None:
            self._sample = texts.take(range(0, texts.n_rows, 1 + texts.n_rows // _SAMPLE_ROWS))
        if self._baseline is not None:
            old_texts = self._baseline.model_.read(X if baseline_X is None else baseline_X)
            changed = self._add_changes(batch, actual, self._old.add(old_texts, actual).predicted)
        self.rows += texts.n_rows
        return changed

    def _spelled(self, classes: Array) -> list[str]:
        return [self._spelling(str(label)) for label in classes.tolist()]

    def _spelling(self, label: str) -> str:
        """Spell a boolean label as the model does: Python, Excel and JSON each use their own case."""
        if label.lower() not in ("true", "false") or label in self._names:
            return label
        return next((name for name in self._names if name.lower() == label.lower()), label)

    def _add_labels(self, batch: _Batch, actual: list[LabelSet]) -> None:
        """Count hits and mistakes."""
        rows = list(zip(actual, batch.predicted, strict=True))
        self._hits.update(label for true, chosen in rows for label in true if label in chosen)
        self._predicted.update(chain.from_iterable(batch.predicted))
        self._actual.update(chain.from_iterable(actual))
        wrong = []
        for row, (true, chosen) in enumerate(rows):
            if true != chosen:
                cells = tuple(column[row] for column in batch.texts.columns)
                confidence = float(batch.confidences[row])
                for pair in _confused_pairs(true, chosen):
                    wrong.append(WrongRow(self.rows + row, pair, confidence, cells))
        self._mistakes.add(wrong)

    def _add_changes(
        self, batch: _Batch, actual: list[LabelSet], before: list[LabelSet]
    ) -> list[ChangedRow]:
        outcomes, texts = list(map(Outcome, actual, before, batch.predicted)), batch.texts.joined()
        changed = [
            ChangedRow(
                self.rows + row,
                own.change,
                list(own.actual),
                list(own.before),
                list(own.after),
                float(batch.confidences[row]),
                texts[row],
            )
            for row, own in enumerate(outcomes)
            if own.change
        ]
        self._changes.add(outcomes, changed)
        return changed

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
        if not self.rows:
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
        confidence, changes = self._new.counts, None
        if self._baseline is not None:
            changes = self._changes.result(self._old.counts.routing(), self._old.in_training)
        return Evaluation(
            rows=self.rows,
            accuracy=confidence.right / self.rows,
            macro_f1=float(np.mean([score.f1 for score in classes.values()])),
            micro_f1=ClassScore.of(*(counter.total() for counter in counts)).f1,
            calibration_error=confidence.calibration_error(),
            classes=classes,
            unseen_labels=sorted(set(self._actual) - set(self._names)),
            duplicates_of_training=self._new.in_training,
            duplicates_within=self.rows - len(np.unique(clusters.ids)),
            routing=confidence.routing(),
            confusion_matrix=matrix,
            confusions=confusions,
            mistakes=mistakes,
            top_terms=self._top_terms(),
            multilabel=self._model.multilabel,
            curve=confidence.curve(),
            calibration=confidence.calibration(),
            baseline=changes,
        )


def _respelled(classes: Array, known: list[str]) -> list[str]:
    """Spell a baseline's classes as the model does, where the readers of files would join the two."""
    return Spellings(known).unified([str(label) for label in classes.tolist()])


def _label_sets(names: list[str], indicator: Matrix) -> list[LabelSet]:
    """Return the names of each row's classes."""
    labels = [names[number] for number in indicator.indices.tolist()]
    spans = pairwise(indicator.indptr.tolist())
    return [tuple(sorted(set(labels[start:end]))) for start, end in spans]


def _confused_pairs(actual: LabelSet, predicted: LabelSet) -> Iterable[LabelPair]:
    """Pair each label that was missed with each that was given wrongly."""
    missed: list[Any] = [label for label in actual if label not in predicted]
    wrong: list[Any] = [label for label in predicted if label not in actual]
    return product(missed or [None], wrong or [None])


@borrows_from(compare)
def evaluate(
    model: TextClassifier, X: Any, y: Any, *, baseline: TextClassifier | None = None
) -> Evaluation:
    """Score a fitted classifier, and collect its mistakes.

    A label that the model never saw counts as a class that it always misses.

    Parameters
    ----------
    model : TextClassifier
        A fitted classifier.
    {X, y}
    baseline : TextClassifier or None, default=None
        An older model to compare it with, on the same rows. It may have other classes or text columns.

    Returns
    -------
    evaluation : Evaluation
        Scores overall and by class, confusions, mistakes, routing, and changes from the baseline.

    Examples
    --------
    >>> from termwise import TextClassifier
    >>> texts = ["goal in extra time", "a late goal", "rates rise again", "bank cuts rates"]
    >>> model = TextClassifier().fit(texts, ["sport", "sport", "money", "money"])
    >>> evaluate(model, ["what a goal", "rates fall"], ["sport", "money"]).accuracy
    1.0
    """
    evaluator = Evaluator(model, baseline)
    evaluator.add(X, y)
    return evaluator.result()
