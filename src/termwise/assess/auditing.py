"""Finding labels that are probably wrong."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from termwise.assess.crossval import Folds
from termwise.classify.classifier import TextClassifier
from termwise.classify.training.folds import N_FOLDS


@dataclass(frozen=True)
class Suspect:
    row: int
    """Counted from 0."""
    suggested: Any
    confidence: float
    """The probability of the suggestion. With several labels, that of the clearest change."""
    doubt: float
    """By how much that beats the probability of the label as it is."""


@dataclass(frozen=True)
class Audit:
    suspects: list[Suspect]
    """The rows whose out-of-fold prediction differs from their label, most doubtful first."""
    conflicts: list[list[int]]
    """Sets of rows that have the same text but not the same label."""


def audit(
    X: Any,
    y: Any,
    *,
    model: TextClassifier | None = None,
    groups: Any = None,
    n_folds: int = N_FOLDS,
) -> Audit:
    """Rank rows by how firmly models that never saw them disagree with their labels."""
    model = TextClassifier() if model is None else model
    folds = Folds.of(X, y, groups, n_folds, model.random_state)
    labels, (chosen, probabilities) = folds.examples.labels, folds.predict(model)
    truth = labels.flags()
    if labels.multilabel:
        confidences = (np.abs(truth - probabilities) * (chosen != truth)).max(axis=1)
        doubts = 2 * confidences - 1
    else:
        confidences = probabilities[chosen]
        doubts = confidences - probabilities[truth]
    rows = np.flatnonzero((chosen != truth).any(axis=1))
    suspects = []
    for row in rows[np.argsort(-doubts[rows], kind="stable")].tolist():
        suggested = labels.classes[chosen[row]].tolist()
        suggestion = suggested if labels.multilabel else suggested[0]
        suspects.append(Suspect(row, suggestion, float(confidences[row]), float(doubts[row])))
    twins = defaultdict(list)
    for row, fingerprint in enumerate(folds.examples.texts.fingerprints().tolist()):
        twins[fingerprint].append(row)
    conflicts = [
        rows for rows in twins.values() if len(rows) > 1 and (truth[rows] != truth[rows[0]]).any()
    ]
    return Audit(suspects, conflicts)
