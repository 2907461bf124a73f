"""Learning from corrected labels, without letting them flatter the held-out scores."""

from typing import Any

import numpy as np
from scipy import sparse

from termwise.assess.comparison import compare
from termwise.classify.classifier import TextClassifier
from termwise.classify.training.examples import Examples
from termwise.classify.training.shards import InMemory
from termwise.docstrings import borrows_from
from termwise.engine.runtime.threads import thread_limit
from termwise.errors import InputError
from termwise.weighting.labels import Labels, class_numbers, joined_classes


@borrows_from(compare)
def fit_corrected(
    model: TextClassifier, X: Any, y: Any, corrected: Any, *, groups: Any = None
) -> TextClassifier:
    """Fit on corrected labels, without letting the corrections raise the held-out scores.

    Labels that `audit` questions are those that a model disagrees with. After a plain `fit` on their
    corrections, `held_out_` rises and `needs_review` passes more rows, even if the model got worse.
    Here a held-out row is right only if it gets its original label both with the corrections and
    without them. That takes two fits.

    Parameters
    ----------
    model : TextClassifier
        The classifier to fit.
    {X}
    y : array-like
        The original labels: one or a list for each row, or an indicator matrix.
    corrected : array-like
        All rows' labels after the corrections, in the same form.
    {groups}

    Returns
    -------
    model : TextClassifier
        The same classifier, fitted.

    Examples
    --------
    >>> texts = ["goal in extra time", "a late goal", "rates rise again", "bank cuts rates"]
    >>> original = ["sport", "money", "money", "money"]
    >>> corrected = ["sport", "sport", "money", "money"]
    >>> fit_corrected(TextClassifier(), texts, original, corrected).predict(["a late goal"]).tolist()
    ['sport']
    """
    with thread_limit(model.n_jobs):
        examples = Examples.of(X, corrected, groups=groups)
    labels = examples.labels
    original = Labels.of(y, examples.texts.n_rows).matched_to(labels.classes)
    if original.multilabel != labels.multilabel:
        raise InputError(
            "Give both y and corrected as one label a row, or both as lists of labels."
        )
    classes = joined_classes(labels.classes, original.classes)
    before = original.among(classes).membership
    changes = (before != labels.among(classes).membership).sum(axis=1)
    kept = before[:, class_numbers(classes, labels.classes)]
    # A class that was corrected away, such as a misspelt one, counts as renamed.
    is_renamed = (kept.sum(axis=1) == 0) & (before.sum(axis=1) > 0)
    renamed = sparse.diags_array(is_renamed, dtype=np.float32) @ labels.membership
    uncorrected = labels._replace(membership=kept + renamed)
    model.fit_shards(InMemory(examples._replace(uncorrected=uncorrected)))
    model.model_.notes["corrected_rows"] = int(np.count_nonzero(changes))
    return model
