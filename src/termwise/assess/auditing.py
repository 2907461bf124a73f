"""Finding labels that are probably wrong."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from termwise.assess.comparison import compare
from termwise.assess.crossval import Folds
from termwise.assess.noise import chances_of_error
from termwise.classify.classifier import TextClassifier
from termwise.classify.features.texts import Texts
from termwise.classify.training.folds import N_FOLDS
from termwise.docstrings import borrows_from
from termwise.engine.runtime.dtypes import Flags
from termwise.errors import InputError


@dataclass(frozen=True)
class Suspect:
    """A row whose out-of-fold prediction differs from its label.

    Attributes
    ----------
    row : int
        Counted from 0.
    suggested : label or list of labels
        The prediction.
    confidence : float
        The probability of the suggestion. With several labels, that of the clearest change.
    doubt : float
        The margin by which that exceeds the probability of the given label.
    chance_wrong : float
        The probability that the given label is wrong.
    """

    row: int
    suggested: Any
    confidence: float
    doubt: float
    chance_wrong: float


@dataclass(frozen=True)
class Audit:
    """The labels that `audit` finds questionable.

    Attributes
    ----------
    suspects : list of Suspect
        The rows whose labels are likeliest to be wrong, by falling `chance_wrong`. Each has its `row`
        from 0, the `suggested` label, and the `confidence` in that.
    conflicts : list of list of int
        Sets of rows that have the same text but not the same label.
    estimated_errors : int
        About how many labels are wrong.
    rows : int
        How many rows were audited.

    Examples
    --------
    >>> texts = ["a late goal", "rates rise", "a great goal", "rates fall", "a late goal"]
    >>> audit(texts, ["sport", "money", "sport", "money", "money"]).conflicts
    [[0, 4]]
    """

    suspects: list[Suspect]
    conflicts: list[list[int]]
    estimated_errors: int
    rows: int


def _conflicts(texts: Texts, truth: Flags) -> list[list[int]]:
    by_text = defaultdict(list)
    for row, fingerprint in enumerate(texts.fingerprints().tolist()):
        by_text[fingerprint].append(row)
    repeated = (rows for rows in by_text.values() if len(rows) > 1)
    return [rows for rows in repeated if (truth[rows] != truth[rows[0]]).any()]


@borrows_from(compare)
def audit(
    X: Any,
    y: Any,
    *,
    model: TextClassifier | None = None,
    groups: Any = None,
    n_folds: int = N_FOLDS,
    top: int | None = None,
) -> Audit:
    """Estimate how many labels are wrong, and list that many rows, the likeliest error first.

    Each row is judged by a model that never saw it.

    Parameters
    ----------
    {X, y}
    model : TextClassifier or None, default=None
        The settings to cross-validate. None means the defaults. It is not changed.
    {groups, n_folds}
    top : int or None, default=None
        How many rows to list, in place of the estimate. A row whose label is predicted is never listed.

    Returns
    -------
    found : Audit
        The estimate, the suspect rows, and the texts that occur with different labels.

    Examples
    --------
    >>> from termwise.tables import Source, read_all, read_labelled
    >>> rows = read_all(read_labelled(Source("sample/train.csv")))
    >>> wrong = rows.labels.index("delivery")
    >>> rows.labels[wrong] = "billing"
    >>> suspects = audit(rows.texts, rows.labels).suspects
    >>> [suspect.suggested for suspect in suspects if suspect.row == wrong]
    ['delivery']
    """
    if top is not None and top < 0:
        raise InputError(f"top is {top}: give a number of rows, or None for the estimate.")
    model = TextClassifier() if model is None else model
    folds = Folds.of(X, y, groups, n_folds, model.random_state)
    chosen, probabilities = folds.predict(model)
    labels = folds.examples.labels
    truth = labels.indicator()
    if labels.multilabel:
        confidences = (np.abs(truth - probabilities) * (chosen != truth)).max(axis=1)
        margins = 2 * confidences - 1
    else:
        confidences = probabilities[chosen]
        margins = confidences - probabilities[truth]
    chances = chances_of_error(probabilities, truth, labels.multilabel)
    estimate = round(chances.sum())
    rows = np.flatnonzero((chosen != truth).any(axis=1))
    ranked = rows[np.lexsort((-margins[rows], -chances[rows]))]
    suspects = []
    for row in ranked[: estimate if top is None else top].tolist():
        suggested = labels.classes[chosen[row]].tolist()
        figures = (float(own[row]) for own in (confidences, margins, chances))
        suspects.append(Suspect(row, suggested if labels.multilabel else suggested[0], *figures))
    return Audit(suspects, _conflicts(folds.examples.texts, truth), estimate, len(truth))
