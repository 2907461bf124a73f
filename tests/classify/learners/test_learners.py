"""The learners against scikit-learn's."""

import numpy as np
import pytest
from scipy import special
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.svm import LinearSVC

from termwise import TextClassifier
from termwise.classify.learners.bayes import ClassSums
from termwise.classify.learners.descent import INTERCEPT_SCALING, descend
from termwise.classify.learners.linear import WeightedRows
from termwise.weighting.labels import Labels
from tests.support import topics

pytestmark = pytest.mark.kernels
TEXTS, LABELS = topics(440, [f"c{number:02}x" for number in range(11)], own_share=0.2)
FEATURES = TfidfVectorizer(dtype=np.float32).fit_transform(TEXTS)
SIGNS = np.where(Labels.of(LABELS).indicator(), 1, -1).astype(np.float32)


def objective(weights, intercept, signs, logistic, C):
    margins = signs * (FEATURES @ weights + intercept)
    losses = np.logaddexp(0, -margins) if logistic else np.maximum(1 - margins, 0) ** 2
    return (weights @ weights + (intercept / INTERCEPT_SCALING) ** 2) / 2 + C * losses.sum()


@pytest.mark.parametrize("n_classes", [1, 5])
@pytest.mark.parametrize(("tolerance", "slack"), [({"tolerance": 1e-4}, 1e-4), ({}, 0.06)])
@pytest.mark.parametrize("logistic", [False, True])
def test_descent_reaches_liblinears_objective(logistic, tolerance, slack, n_classes):
    C = 20 if logistic else 1.5
    table = descend(FEATURES, C * SIGNS[:, :n_classes], logistic, **tolerance).astype(float)
    options = {"C": C, "intercept_scaling": INTERCEPT_SCALING, "tol": 1e-8, "max_iter": 10_000}
    for ours, signs in zip(table.T, SIGNS.T, strict=False):
        theirs = (
            LogisticRegression(solver="liblinear", **options) if logistic else LinearSVC(**options)
        )
        theirs.fit(FEATURES, signs)
        best = objective(theirs.coef_[0], theirs.intercept_[0], signs, logistic, C)
        assert objective(ours[:-1], ours[-1], signs, logistic, C) == pytest.approx(best, rel=slack)


def test_descent_is_the_same_on_any_number_of_threads():
    one, three = (
        TextClassifier(n_jobs=n).fit(TEXTS, LABELS).decision_function(TEXTS) for n in (1, 3)
    )
    assert (one == three).all()


@pytest.mark.parametrize(
    ("kind", "theirs"), [("nb", MultinomialNB), ("complement-nb", ComplementNB)]
)
def test_bayes_from_merged_sums_equals_sklearn(kind, theirs):
    labels, rows = Labels.of(LABELS), np.arange(400)
    first, second = (
        ClassSums.of(WeightedRows(FEATURES[part], labels.take(part), np.ones(len(part))))
        for part in np.split(rows, [7])
    )
    seen = FEATURES[:400].getnnz(axis=0) > 0
    expected = (
        theirs(alpha=0.3).fit(FEATURES[:400, seen], LABELS[:400]).predict_proba(FEATURES[:, seen])
    )
    scores = (first + second).linear(kind, 0.3)(FEATURES)
    np.testing.assert_allclose(special.softmax(scores, axis=1), expected, atol=1e-5)
