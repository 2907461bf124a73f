import math

import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from termwise import TextClassifier, assess
from termwise.assess.evaluation import Evaluator
from tests.support import prose, topics


def distinct(texts, labels, seed=0):
    """Add words that keep generated texts from being near-duplicates of each other by chance."""
    return list(map("{} {}".format, texts, prose(len(texts), seed, 3))), labels


TRAIN = distinct(*topics(300, own_share=0.12))


@pytest.fixture(scope="module")
def model():
    return TextClassifier().fit(*TRAIN)


def test_scores_from_batches_equal_sklearns_even_with_unseen_labels(model):
    texts, labels = topics(200, ["sport", "money", "food", "golf"], seed=1, own_share=0.12)
    texts = distinct(texts, labels, seed=1)[0]
    texts[:5], texts[5] = [text.upper() for text in TRAIN[0][:5]], texts[6]
    evaluator, predicted = Evaluator(model), model.predict(texts)
    for part in (slice(0, 6), slice(6, 6), slice(6, None)):
        evaluator.add(texts[part], labels[part])
    result = evaluator.result()
    expected = metrics.precision_recall_fscore_support(labels, predicted, zero_division=0)
    np.testing.assert_allclose(
        [list(vars(own).values()) for own in result.classes.values()], np.transpose(expected)
    )
    assert result.macro_f1 == pytest.approx(expected[2].mean())
    assert result.accuracy == metrics.accuracy_score(labels, predicted)
    matrix = [
        [result.confusion_matrix[a].get(p, 0) for p in result.classes] for a in result.classes
    ]
    assert matrix == metrics.confusion_matrix(labels, predicted).tolist()
    assert (result.unseen_labels, result.duplicates_of_training, result.duplicates_within) == (
        ["golf"],
        5,
        1,
    )
    routed = ~model.needs_review(texts, 0.9)
    assert (result.routing[1].coverage, result.routing[1].precision) == (
        routed.mean(),
        (predicted == labels)[routed].mean(),
    )


def test_confusions_and_mistakes_name_the_misleading_terms(model):
    result = assess.evaluate(
        model, ["food1 food2 w1", "food1 sport3 food4", "money1"], ["sport", "sport", "money"]
    )
    (pair,) = result.confusions
    assert (pair.actual, pair.predicted, pair.count, pair.terms[0]) == ("sport", "food", 2, "food1")
    assert [mistake.row for mistake in result.mistakes] == [0, 1]
    assert "sport3" in result.mistakes[1].helping


def test_several_labels_are_scored_as_sklearn_scores_them():
    def tagged(texts, labels):
        return texts, [
            [label, "w1"] if " w1 " in text else [label]
            for text, label in zip(texts, labels, strict=True)
        ]

    fitted, (texts, labels) = (
        TextClassifier().fit(*tagged(*TRAIN)),
        tagged(*topics(99, seed=1, own_share=0.12)),
    )
    flags = MultiLabelBinarizer().fit(labels).transform
    pair, result = (
        (flags(labels), flags(fitted.predict(texts))),
        assess.evaluate(fitted, texts, labels),
    )
    expected = [metrics.f1_score(*pair, average=kind) for kind in ("macro", "micro")]
    assert [result.macro_f1, result.micro_f1, result.accuracy] == pytest.approx(
        [*expected, metrics.accuracy_score(*pair)]
    )


def test_compare_on_test_rows_gives_each_fits_own_score():
    test = topics(300, seed=1, own_share=0.12)
    for trial in assess.compare(*TRAIN, ["tfidf", "ci"], ["nb"], test=test):
        predicted = TextClassifier(scheme=trial.scheme, learner="nb").fit(*TRAIN).predict(test[0])
        assert trial.macro_f1 == pytest.approx(
            metrics.f1_score(test[1], predicted, average="macro")
        )
        by_class = metrics.precision_recall_fscore_support(test[1], predicted)
        found = [list(vars(own).values()) for own in trial.classes.values()]
        np.testing.assert_allclose(found, np.transpose(by_class))
        binomial = 2 * 1.96 * math.sqrt(trial.accuracy * (1 - trial.accuracy) / 300)
        assert trial.low < trial.macro_f1 < trial.high
        assert trial.high - trial.low == pytest.approx(binomial, rel=0.3)


def test_audit_finds_changed_labels_and_conflicts():
    texts, labels = topics(300)
    labels[10], labels[20] = labels[11], labels[21]
    found = assess.audit([*texts, texts[0], "a lone class"], [*labels, "food", "lonely"])
    assert {10, 20, 300} <= {suspect.row for suspect in found.suspects[:6]}
    assert next(suspect.suggested for suspect in found.suspects if suspect.row == 10) == "money"
    assert found.conflicts == [[0, 300]]


def test_terms_are_described_as_in_the_paper():
    rows = assess.describe_terms(
        ["aa aa bb", "bb", "bb cc"], ["x", "x", "y"], ["AA"], scheme="tfidf-classic"
    )
    aa, bb = 2 * math.log10(3 + 0.01), math.log10(1 + 0.01)
    mean = aa / math.hypot(aa, bb) / 2
    assert [(row.label, row.term, row.frequency, row.document_frequency) for row in rows] == [
        ("x", "aa", 0.5, 0.5),
        ("y", "aa", 0, 0),
    ]
    assert (rows[0].mean_tfidf, rows[0].mean_weight) == pytest.approx((mean, mean))
    assert [row.term for row in assess.describe_terms(*topics(90), n=1)] == [
        "food1",
        "money1",
        "sport1",
    ]
