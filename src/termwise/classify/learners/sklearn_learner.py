"""A user's scikit-learn classifier as the learner."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.multiclass import OneVsRestClassifier

from termwise.classify.learners.linear import LinearScorer, Scorer, SklearnScorer, WeightedRows
from termwise.errors import InputError


def fit_sklearn_learner(rows: WeightedRows, learner: Any) -> Scorer:
    """Fit a copy of the learner. One that proves to be linear can be explained like our own."""
    features, labels = rows.features.astype(np.float64), rows.labels
    options = {} if (rows.weights == 1).all() else {"sample_weight": rows.weights}
    if labels.multilabel:
        if options:
            raise InputError("With several labels, sample_weight needs a built-in learner.")
        fitted = OneVsRestClassifier(learner).fit(features, labels.indicator())
        classes, parts = np.arange(len(labels.classes)), fitted.estimators_
    else:
        fitted = clone(learner).fit(features, labels.classes[labels.membership.indices], **options)
        classes, parts = labels.classes, [fitted]
    scorer = SklearnScorer(fitted, classes, features.shape[1])
    if not all(hasattr(part, "coef_") for part in parts):
        return scorer
    coef = sparse.vstack([sparse.csr_array(part.coef_) for part in parts]).toarray()
    intercepts = np.broadcast_to(np.hstack([part.intercept_ for part in parts]), len(coef))
    table = np.vstack([coef.T, intercepts])
    table = np.hstack([-table, table]) if len(coef) == 1 else table.copy("C")
    linear = LinearScorer(table[:-1], table[-1])
    ours, theirs = linear(features[:50]), scorer(features[:50])
    return linear if ours.shape == theirs.shape and np.allclose(ours, theirs) else scorer
