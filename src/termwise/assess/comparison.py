"""Schemes and learners side by side, on the same folds or the same test rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from termwise.assess.crossval import Folds
from termwise.assess.scores import ClassScore
from termwise.classify.classifier import TextClassifier
from termwise.classify.training.examples import Examples
from termwise.classify.training.folds import N_FOLDS
from termwise.classify.training.shards import InMemory
from termwise.engine.runtime.dtypes import Array, Flags
from termwise.metrics import macro_f1, macro_f1_of_counts
from termwise.progress import tracked
from termwise.weighting.labels import Labels, joined_classes

USUAL_SCHEMES = ("auto", "tfidf", "ci", "ci-scaled", "nb-ratio")
USUAL_LEARNERS = ("svm", "nb")
_RESAMPLES = 300


@dataclass(frozen=True)
class Trial:
    """The scores of one scheme with one learner.

    Attributes
    ----------
    scheme, learner : str
        Their names.
    macro_f1 : float
        The mean F1 of the classes that occur or are predicted.
    low, high : float
        The ends of a 95% bootstrap interval for `macro_f1`.
    accuracy : float
        The share of rows whose labels are exactly right.
    seconds : float
        The time for one fit and its predictions.
    classes : dict of str to ClassScore, default={}
        The `precision`, `recall`, `f1` and `support` of every class that occurs or is predicted.

    Examples
    --------
    >>> train = ["a late goal", "bank cuts rates"], ["sport", "money"]
    >>> (trial,) = compare(*train, ["tfidf"], ["nb"], test=(["what a goal"], ["sport"]))
    >>> trial.scheme, trial.learner, trial.accuracy
    ('tfidf', 'nb', 1.0)
    """

    scheme: str
    learner: str
    macro_f1: float
    low: float
    high: float
    accuracy: float
    seconds: float
    classes: dict[str, ClassScore] = field(default_factory=dict)


def macro_f1_interval(truth: Flags, chosen: Flags) -> tuple[float, float]:
    """Return a 95% interval by the Poisson bootstrap, which gives each row a random weight."""
    tables = [sparse.csr_array(table.T, dtype=float) for table in (truth & chosen, chosen, truth)]
    rng, scores = np.random.default_rng(0), []
    for _ in range(_RESAMPLES):
        weights = rng.poisson(size=len(truth)).astype(float)
        scores.append(macro_f1_of_counts(*(table @ weights for table in tables)))
    low, high = np.quantile(scores, [0.025, 0.975]).tolist()
    return low, high


def _on_test(model: TextClassifier, X: Any, y: Any) -> tuple[Flags, Flags, Array]:
    """Return the true and the predicted labels as indicator matrices, and the classes of both."""
    predicted = Labels.of(model.predict(X)).matched_to(model.classes_)
    actual = Labels.of(y, predicted.membership.shape[0]).matched_to(model.classes_)
    classes = joined_classes(actual.classes, predicted.classes)
    return actual.among(classes).indicator(), predicted.among(classes).indicator(), classes


def _by_class(truth: Flags, chosen: Flags, classes: Array) -> dict[str, ClassScore]:
    counts = np.column_stack([table.sum(axis=0) for table in (truth & chosen, chosen, truth)])
    pairs = zip(classes.tolist(), counts.tolist(), strict=True)
    return {str(label): ClassScore.of(*own) for label, own in pairs if any(own)}


def _name(setting: object) -> str:
    return getattr(setting, "__name__", str(setting))


def compare(
    X: Any,
    y: Any,
    schemes: Sequence[Any] = USUAL_SCHEMES,
    learners: Sequence[Any] = USUAL_LEARNERS,
    *,
    model: TextClassifier | None = None,
    test: tuple[Any, Any] | None = None,
    groups: Any = None,
    n_folds: int = N_FOLDS,
) -> list[Trial]:
    """Try each scheme with each learner, all on the same folds or the same test rows.

    Parameters
    ----------
    X : iterable of str, or frame of text columns
        The texts, as `TextClassifier.fit` takes them.
    y : array-like
        A label or a list of labels for each row, or an indicator matrix.
    schemes : sequence of str or callable, default=("auto", "tfidf", "ci", "ci-scaled", "nb-ratio")
        Values for the classifier's `scheme`.
    learners : sequence of str or estimator, default=("svm", "nb")
        Values for the classifier's `learner`.
    model : TextClassifier or None, default=None
        Gives all other settings. None means the defaults. It is not changed.
    test : tuple of (X, y) or None, default=None
        Texts and labels to score on. With None, scores are cross-validated.
    groups : array-like or None, default=None
        Rows with equal values stay in one fold, as near-duplicate texts always do.
    n_folds : int, default=5
        The number of folds for cross-validation, at least 2.

    Returns
    -------
    trials : list of Trial
        One for each pair, by falling macro-F1.

    Examples
    --------
    >>> from termwise.tables import Source, read_all, read_labelled
    >>> rows = read_all(read_labelled(Source("sample/train.csv")))
    >>> trials = compare(rows.texts, rows.labels, ["tfidf", "ci"], ["nb"], n_folds=2)
    >>> sorted(trial.scheme for trial in trials)
    ['ci', 'tfidf']
    """
    base = TextClassifier() if model is None else model
    pairs = product(schemes, learners)
    models = [clone(base).set_params(scheme=scheme, learner=learner) for scheme, learner in pairs]
    for candidate in models:
        candidate._validate_params()
    if test is None:
        folds = Folds.of(X, y, groups, n_folds, base.random_state)
    else:
        training = InMemory(Examples.of(X, y, groups=groups))
    trials = []
    for candidate in tracked(models, "Comparing", len(models)):
        started = time.perf_counter()
        if test is None:
            labels = folds.examples.labels
            truth, chosen, classes = labels.indicator(), folds.predict(candidate)[0], labels.classes
        else:
            truth, chosen, classes = _on_test(candidate.fit_shards(training), *test)
        seconds = (time.perf_counter() - started) / (len(folds.tests) if test is None else 1)
        low, high = macro_f1_interval(truth, chosen)
        names = _name(candidate.scheme), _name(candidate.learner)
        accuracy = float((truth == chosen).all(axis=1).mean())
        scores = macro_f1(truth, chosen), low, high, accuracy
        trials.append(Trial(*names, *scores, seconds, _by_class(truth, chosen, classes)))
    return sorted(trials, key=lambda trial: -trial.macro_f1)
