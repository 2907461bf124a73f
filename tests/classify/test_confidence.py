import numpy as np
import pytest
from scipy import stats

from termwise import TextClassifier
from termwise.classify.confidence.review import HeldOutReport
from termwise.classify.training.calibrating import fit_calibration
from tests.support import topics


def record(confidences, correct):
    return HeldOutReport(np.array(confidences), np.array(correct), 0, 0, np.zeros(0))


def test_the_temperature_that_made_the_labels_is_found():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 4))
    truth = (2.5 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)[:, None] == np.arange(4)
    assert fit_calibration(scores, truth, multilabel=False)[:2] == pytest.approx((2.5, 1), rel=0.05)


def test_the_threshold_for_several_labels_maximises_micro_f1():
    scores = np.array([[9, -3, -9], [-4.8, -6, -9], [-7, 8, -5], [7, -8, -4]])
    truth = np.array([[1, 1, 0], [1, 0, 0], [0, 1, 0], [1, 0, 1]], bool)
    calibration = fit_calibration(scores, truth, multilabel=True)
    assert calibration.threshold == pytest.approx(-4.5)
    assert (calibration.decide(scores)[0] == truth).all()


@pytest.mark.parametrize("precision", [0.7, 0.8, 0.9])
def test_the_threshold_is_where_the_exact_binomial_bound_reaches_the_precision(precision):
    confidences = np.linspace(0.999, 0.5, 200)
    correct = np.random.default_rng(0).random(200) < confidences
    bounds = [stats.binomtest(correct[:n].sum(), n).proportion_ci(0.95).low for n in range(1, 201)]
    expected = min(confidences[np.array(bounds) >= precision], default=np.inf)
    assert record(confidences, correct).threshold_for(precision) == expected


def test_a_precision_is_a_share():
    with pytest.raises(ValueError, match="from 0 to 1"):
        record([0.9], [True]).threshold_for(95)


def test_thresholds_keep_their_promise_in_nine_runs_of_ten():
    rng, kept = np.random.default_rng(0), []
    for _ in range(300):
        confidences = np.sort(1 - rng.random(1000) / 2)[::-1]
        threshold = record(confidences, rng.random(1000) < confidences).threshold_for(0.9)
        kept.append((1 + threshold) / 2 >= 0.9)  # The mean of the confidences above it.
    assert np.mean(kept) >= 0.9


def test_a_row_that_is_likelier_wrong_than_right_never_passes():
    confidences = [*np.linspace(0.99, 0.6, 990), *np.linspace(0.4, 0.02, 10)]
    assert record(confidences, [True] * 990 + [False] * 10).threshold_for(0.95) == 0.6


@pytest.mark.parametrize("classes", [["sport", "money"], ["sport", "money", "food", "law", "art"]])
def test_foreign_texts_need_review(classes):
    fitted = TextClassifier().fit(*topics(1000, classes))
    assert fitted.needs_review(topics(200, classes, seed=1)[0]).mean() < 0.15
    assert fitted.needs_review(
        ["", "?", "asdf qwer zxcv", "Привет", "sportwetten moneypenny"]
    ).all()


def test_a_text_of_known_words_that_fits_no_class_needs_review():
    fitted = TextClassifier().fit(*topics(1000, ["sport", "money", "food", "law", "art"]))
    assert fitted.needs_review(topics(200, seed=2, own_share=0)[0]).mean() > 0.7


@pytest.mark.parametrize(
    "options", [{}, {"n_features": 2**18}, {"scheme": "ci"}, {"learner": "nb"}]
)
def test_a_text_with_no_known_term_scores_as_an_empty_one(options):
    texts = ["快递 还没 到", "包裹 丢 了 吗", "发票开错了", "扣了两次钱"] * 3
    options = {**options, "char_ngram_range": (1, 2)}
    fitted = TextClassifier(**options).fit(
        texts, ["delivery", "delivery", "billing", "billing"] * 3
    )
    empty, *others = fitted.predict_proba(["", "Привет", "🦄", "  ", "да нет"])
    np.testing.assert_array_equal(others, [empty] * 4)
    assert fitted.explain("Привет").contributions == []


def test_out_of_scope_texts_on_a_real_corpus(corpus):
    fitted, (texts, labels) = TextClassifier().fit(*corpus("clinc150")), corpus("clinc150", "test")
    passed = ~fitted.needs_review(texts, 0.95)
    assert passed.mean() >= 0.85 and (fitted.predict(texts) == labels)[passed].mean() >= 0.95
    assert fitted.needs_review(corpus("clinc150", "out-of-scope-test")[0], 0.95).mean() >= 0.65


@pytest.mark.parametrize("seed", range(10))
def test_a_label_that_is_more_likely_than_not_is_given(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((12, 3)) < 0.4
    calibration = fit_calibration(truth + rng.normal(0, 0.7, truth.shape), truth, multilabel=True)
    fresh = rng.normal(0.5, 1, (200, 3))
    assert calibration.choose(fresh)[calibration.probabilities(fresh) > 0.5].all()


@pytest.mark.parametrize("learner", ["svm", "logistic", "nb", "complement-nb"])
@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_one_row_a_class_earns_no_confidence(learner, classes):
    texts = ["late parcel", "double charge", "hot soup"][: len(classes)]
    chances = TextClassifier(learner=learner).fit(texts, list(classes)).predict_proba(texts)
    assert chances.argmax(axis=1).tolist() == list(range(len(classes)))
    assert chances.max() < 1 / len(classes) + 0.1
