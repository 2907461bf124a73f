"""Schemes and learners side by side, on the same folds or the same test rows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from termwise.assess.crossval import Folds
from termwise.classify.classifier import TextClassifier
from termwise.classify.confidence.calibration import f1, macro_f1
from termwise.classify.training.folds import N_FOLDS
from termwise.engine.runtime.dtypes import Flags
from termwise.progress import tracked
from termwise.weighting.labels import Labels, joined_classes

USUAL_SCHEMES = ("auto", "tfidf", "ci", "ci-scaled", "nb-ratio")
USUAL_LEARNERS = ("svm", "nb")
_RESAMPLES = 300


@dataclass(frozen=True)
class Trial:
    scheme: str
    learner: str
    macro_f1: float
    low: float
    high: float
    """The ends of a 95% bootstrap interval for `macro_f1`."""
    accuracy: float
    seconds: float
    """For one fit and its predictions."""


def macro_f1_interval(truth: Flags, chosen: Flags) -> tuple[float, float]:
    """Resample the rows, by giving each a Poisson weight."""
    tables = [sparse.csr_array(table.T, dtype=float) for table in (truth & chosen, chosen, truth)]
    rng, scores = np.random.default_rng(0), []
    for _ in range(_RESAMPLES):
        weights = rng.poisson(size=len(truth)).astype(float)
        hits, predicted, actual = (table @ weights for table in tables)
        scores.append(
            f1(hits, predicted, actual).sum() / max(np.count_nonzero(predicted + actual), 1)
        )
    low, high = np.quantile(scores, [0.025, 0.975]).tolist()
    return low, high


def _on_test(
    X: Any, y: Any, groups: Any, test: tuple[Any, Any]
) -> Callable[[Any], tuple[Flags, Flags]]:
    def run(model: TextClassifier) -> tuple[Flags, Flags]:
        predicted = Labels.of(model.fit(X, y, groups=groups).predict(test[0]))
        actual = Labels.of(test[1], predicted.membership.shape[0])
        predicted, actual = (labels.matched_to(model.classes_) for labels in (predicted, actual))
        classes = joined_classes(actual.classes, predicted.classes)
        return actual.among(classes).flags(), predicted.among(classes).flags()

    return run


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
    """Try each scheme with each learner, and return the trials from best to worst.

    `model` gives the other settings. Scores are cross-validated, or on the texts and labels `test`.
    """
    base = TextClassifier() if model is None else model
    models = [
        clone(base).set_params(scheme=s, learner=name) for s, name in product(schemes, learners)
    ]
    for candidate in models:
        candidate._validate_params()
    if test is None:
        folds = Folds.of(X, y, groups, n_folds, base.random_state)
        fits, truth = len(folds.tests), folds.examples.labels.flags()

        def run(model: TextClassifier) -> tuple[Flags, Flags]:
            return truth, folds.predict(model)[0]
    else:
        fits, run = 1, _on_test(X, y, groups, test)  # type: ignore[assignment]
    trials = []
    for candidate in tracked(models, "Comparing", len(models)):
        started = time.perf_counter()
        actual, chosen = run(candidate)
        seconds = (time.perf_counter() - started) / fits
        scheme, learner = (
            getattr(own, "__name__", str(own)) for own in (candidate.scheme, candidate.learner)
        )
        low, high = macro_f1_interval(actual, chosen)
        accuracy = float((actual == chosen).all(axis=1).mean())
        trials.append(
            Trial(scheme, learner, macro_f1(actual, chosen), low, high, accuracy, seconds)
        )
    return sorted(trials, key=lambda trial: -trial.macro_f1)
