import math

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from termwise import TextClassifier, assess
from termwise.assess.baseline import ChangeCollector, Outcome, headline
from termwise.assess.evaluation import Evaluator
from tests.support import topics

TEXTS, LABELS = topics(400, seed=1, own_share=0.12)


@pytest.fixture(scope="module")
def models():
    return [TextClassifier().fit(*topics(n, own_share=0.12)) for n in (6, 300)]


def changes_of(fixed, broken, same):
    right, wrong, collector = ("a",), ("b",), ChangeCollector()
    kinds = {(wrong, right): fixed, (right, wrong): broken, (right, right): same}
    collector.add((Outcome(right, *pair) for pair, n in kinds.items() for _ in range(n)), [])
    return collector.result([], 0)


def test_differences_equal_sklearns_and_the_interval_is_paired(models):
    old, new = models
    changes = assess.evaluate(new, TEXTS, LABELS, baseline=old).baseline
    before, after = (model.predict(TEXTS) for model in models)
    gains = (after == LABELS).astype(int) - (before == LABELS)
    assert (changes.fixed, changes.broken) == ((gains > 0).sum(), (gains < 0).sum())
    assert changes.still_wrong == ((before != after) & (gains == 0)).sum()
    accuracy = changes.accuracy
    assert accuracy.difference == pytest.approx(gains.mean())
    width = 2 * 1.96 * gains.std() / math.sqrt(len(gains))
    assert accuracy.high - accuracy.low == pytest.approx(width, rel=0.15)
    by_class = [metrics.f1_score(LABELS, own, average=None) for own in (before, after)]
    found = [changes.classes[label] for label in sorted(set(LABELS))]
    np.testing.assert_allclose([[own.before, own.after] for own in found], np.transpose(by_class))
    assert changes.macro_f1.difference == pytest.approx(by_class[1].mean() - by_class[0].mean())
    assert headline(changes) == "The model is better than the baseline."
    assert all(TEXTS[row.row] == row.text and gains[row.row] for row in changes.examples)


def test_the_way_rows_are_batched_changes_nothing(models, monkeypatch):
    old, new = models
    whole = assess.evaluate(new, TEXTS, LABELS, baseline=old)
    monkeypatch.setattr("termwise.classify.model._MOST_SCORES", 100)
    evaluator = Evaluator(new, old)
    for part in (slice(0, 150), slice(150, None)):
        evaluator.add(TEXTS[part], LABELS[part])
    parts = evaluator.result()
    assert parts.baseline.classes == whole.baseline.classes
    assert (parts.classes, parts.routing, parts.curve) == (
        whole.classes,
        whole.routing,
        whole.curve,
    )
    assert [own.row for own in parts.baseline.examples] == [
        own.row for own in whole.baseline.examples
    ]


@pytest.mark.parametrize(("fixed", "broken"), [(1, 0), (4, 0), (12, 0), (12, 8), (40, 15), (3, 20)])
def test_the_verdict_agrees_with_the_sign_test(fixed, broken):
    is_clear = stats.binomtest(fixed, fixed + broken).pvalue < 0.05
    expected = ("better" if fixed > broken else "worse") if is_clear else "unclear"
    assert changes_of(fixed, broken, 200).accuracy.verdict == expected


def test_a_model_does_not_differ_from_itself_under_other_spellings(models):
    texts, labels = topics(300, own_share=0.12)
    shouting = TextClassifier().fit(texts, [label.upper() for label in labels])
    changes = assess.evaluate(models[1], TEXTS, LABELS, baseline=shouting).baseline
    assert headline(changes) == "Every prediction is the same as the baseline's."
    assert (changes.accuracy.low, changes.accuracy.high, changes.classes) == (0, 0, {})


def test_the_curve_and_the_bins_count_rows_by_confidence(models):
    model = models[1]
    result = assess.evaluate(model, TEXTS, LABELS)
    confidences, is_right = model.predict_proba(TEXTS).max(axis=1), model.predict(TEXTS) == LABELS
    assert len(result.curve) > 50 and result.curve[-1].coverage == 1
    for point in result.curve:
        passes = confidences >= point.threshold
        assert (point.coverage, point.precision) == (passes.mean(), is_right[passes].mean())
    bins = np.minimum(confidences * 15, 14).astype(int)
    expected = [is_right[bins == number].mean() for number in np.unique(bins)]
    assert [own.accuracy for own in result.calibration] == pytest.approx(expected)
