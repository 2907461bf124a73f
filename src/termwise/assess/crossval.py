"""Predicting each row with a model that saw neither it, nor its near-duplicates, nor its group."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from termwise.classify.classifier import TextClassifier
from termwise.classify.duplicates.clusters import Clusters
from termwise.classify.training.examples import CorpusSummary, Examples, SplitExamples
from termwise.classify.training.folds import seed_from
from termwise.classify.training.shards import InMemory
from termwise.engine.runtime.dtypes import Flags, Floats
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.progress import tracked


class Folds(NamedTuple):
    """Labelled texts, split for cross-validation."""

    examples: Examples
    tests: list[Flags]
    """For each fold, which rows it holds out."""

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, n_folds: int, random_state: Any) -> "Folds":
        """Split with another seed than the one that each fit uses for its own held-out rows."""
        if n_folds < 2:
            raise InputError(f"Cross-validation needs at least 2 folds, not {n_folds}.")
        examples = Examples.of(X, y, groups=groups)
        summary = CorpusSummary.of(examples).checked()
        seed = seed_from(random_state)
        split = SplitExamples.of(examples, summary.task, Clusters.of(summary.sketches), seed + 1)
        fold = (split.fold_keys * n_folds).astype(int)
        if len(used := np.unique(fold)) < 2:
            raise InputError(
                "All rows fall in one fold: there are too few different texts or groups."
            )
        return cls(examples, [fold == number for number in used])

    def predict(self, model: TextClassifier) -> tuple[Flags, Floats]:
        """Return the out-of-fold predictions, as an indicator matrix, and their probabilities."""
        shape = self.examples.labels.membership.shape
        chosen, probabilities = np.zeros(shape, bool), np.zeros(shape)
        for test in tracked(self.tests, "Cross-validating", len(self.tests)):
            training = self.examples.take(np.flatnonzero(~test))
            fitted = clone(model).fit_shards(InMemory(training), check_classes=False).model_
            with thread_limit(model.n_jobs):
                scores = fitted.scores(self.examples.texts.take(np.flatnonzero(test)))
            chosen[test], _ = fitted.calibration.decide(scores)
            probabilities[test] = fitted.calibration.probabilities(scores)
        return chosen, probabilities
