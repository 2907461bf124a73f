import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from termwise import TextClassifier, limits
from termwise.assess import compare
from termwise.weighting.schemes import SCHEMES
from tests.support import topics

TRAIN, TEST = topics(300), topics(150, seed=1)
LEARNERS = ["svm", "logistic", "nb", "complement-nb", LinearSVC()]


@pytest.fixture(scope="module")
def model():
    return TextClassifier().fit(*TRAIN)


def multilabel(n, seed):
    first, second = topics(n, seed=seed), topics(n, ["red", "blue"], seed + 9)
    rows = zip(*first, *second, strict=True)
    pairs = [(f"{a} {b}", [x, y]) if row % 4 else (a, [x]) for row, (a, x, b, y) in enumerate(rows)]
    return [text for text, _ in pairs], [labels for _, labels in pairs]


@pytest.mark.parametrize("learner", [*LEARNERS, RandomForestClassifier(30, random_state=0)])
def test_every_learner_learns_one_label_or_several(learner):
    fitted = TextClassifier(learner=learner).fit(*TRAIN)
    probabilities = fitted.predict_proba(TEST[0])
    assert fitted.score(*TEST) == np.mean(fitted.predict(TEST[0]) == TEST[1]) > 0.9
    assert (fitted.classes_[probabilities.argmax(axis=1)] == fitted.predict(TEST[0])).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    texts, labels = multilabel(150, 1)
    predicted = fitted.fit(*multilabel(300, 0)).predict([*texts, ""])
    flags = MultiLabelBinarizer().fit(labels).transform
    micro = f1_score(flags(labels), flags(predicted[:-1]), average="micro")
    assert fitted.score(texts, labels) == pytest.approx(micro)
    assert micro > 0.85 and all(predicted)


def test_tfidf_with_naive_bayes_predicts_as_sklearn_does():
    ours = TextClassifier(
        scheme="tfidf", learner="nb", ngram_range=(1, 1), sublinear_tf=False, alpha=0.5
    )
    theirs = make_pipeline(TfidfVectorizer(), MultinomialNB(alpha=0.5))
    noisy, unseen = topics(200, own_share=0.05), topics(200, seed=1, own_share=0.05)[0]
    assert ours.fit(*noisy).predict(unseen).tolist() == theirs.fit(*noisy).predict(unseen).tolist()


@pytest.mark.parametrize(
    "options", [*({"learner": one} for one in LEARNERS), {"n_features": 64}, {"scheme": "ci"}]
)
@pytest.mark.parametrize("text", ["sport1 w3, Money2! money2 我喜欢 unheard", ""])
def test_contributions_add_up_to_the_score(options, text):
    fitted = TextClassifier(**options).fit(*TRAIN)
    food, money, _ = fitted.decision_function([text])[0]
    found = fitted.explain(text, "money", against="food")
    total = sum(value for _, value in found.contributions) + found.intercept
    assert total == pytest.approx(money - food, abs=1e-4) == found.score


def test_explanations_and_top_terms_name_the_classes_own_words(model):
    found = model.explain("w1 w2 sport1 w7 money3 sport2")
    assert (found.label, found.against) == ("sport", "money")
    assert set(found.reasons(2)) == {"sport1", "sport2"} and found.contributions[-1][0] == "money3"
    assert all("food" in term for term, _ in model.top_terms("food", 5))
    with pytest.raises(ValueError, match="no class 'golf'"):
        model.top_terms("golf")


def test_probabilities_are_calibrated_and_thresholds_hold():
    fitted = TextClassifier().fit(*topics(2400, own_share=0.07))
    texts, labels = topics(3000, seed=5, own_share=0.07)
    confidence, correct = fitted.predict_proba(texts).max(axis=1), fitted.predict(texts) == labels
    assert 0.6 < correct.mean() < 0.85
    assert (
        np.abs(np.bincount((confidence * 10).astype(int), confidence - correct)).sum() / 3000 < 0.05
    )
    assert 0.95 <= correct[confidence >= fitted.threshold_for(precision=0.95)].mean() < 0.995


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_several_columns_are_read_by_name_and_may_have_nulls(frame):
    noise = [None, *topics(299, own_share=0)[0]]
    fitted = TextClassifier().fit(frame({"noise": noise, "body": TRAIN[0]}), TRAIN[1])
    shuffled = frame({"id": range(150), "body": TEST[0], "noise": TEST[0][1:] + TEST[0][:1]})
    assert fitted.score(shuffled, TEST[1]) > 0.85
    assert fitted.explain({"body": "food1 food2", "noise": "sport1"}).label == "food"
    with pytest.raises(ValueError, match=r"needs a text for each of \['noise', 'body'\]"):
        fitted.predict(TEST[0])


def test_with_shuffled_labels_every_scheme_is_at_chance():
    texts, labels = topics(450)
    shuffled = np.random.default_rng(0).permutation(labels)
    model = TextClassifier(ngram_range=(1, 1), alpha=0.1)
    trials = compare(texts, shuffled, list(SCHEMES), ["nb"], model=model, n_folds=3)
    assert len(trials) == len(SCHEMES)
    assert max(abs(trial.accuracy - 1 / 3) for trial in trials) < 3.5 * np.sqrt(2 / 9 / 450)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["good", "bad"], [1, 0]),
        (["好", "坏"], [True, False]),
        ([*TRAIN[0][:30], "lonely words"], [*TRAIN[1][:30], "one"]),
    ],
)
def test_tiny_data_and_a_class_of_one_row_work(learner, texts, labels):
    fitted = TextClassifier(learner=learner).fit(texts, labels)
    assert np.isfinite(fitted.predict_proba([*texts, ""])).all()
    assert fitted.predict(texts[:2]).tolist() == labels[:2]
    assert len(fitted.predict([])) == 0


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ([], [], "no documents"),
        (["a b", "c d"], ["x", "x"], "only one class"),
        (["", ""], ["x", "y"], "texts are empty"),
        (TRAIN[0], list(range(300)), "looks like an id"),
        (TRAIN[0], TRAIN[1][:5], "300 documents but 5 labels"),
    ],
)
def test_what_cannot_be_learned_is_refused(texts, labels, message):
    with pytest.raises(ValueError, match=message):
        TextClassifier().fit(texts, labels)


@pytest.mark.parametrize(("limit", "value"), [("CLASSES", 2), ("MODEL_WEIGHTS", 1000)])
def test_sizes_past_the_limits_are_refused(limit, value, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ValueError, match="the limit"):
        TextClassifier().fit(*TRAIN)


def test_formatting_cannot_give_a_label_away(model):
    messy = [text.replace(" ", "\r\n\0\u3000") for text in TEST[0]]
    np.testing.assert_array_equal(model.decision_function(messy), model.decision_function(TEST[0]))


def test_lead_weight_favours_the_start_of_a_text():
    filler = " zz" * 60
    texts = [f"sport1{filler} money1", f"money1{filler} sport1"]
    plain, led = (
        TextClassifier(lead_weight=w).fit(*TRAIN).decision_function(texts)[:, 2] for w in (0, 3)
    )
    assert plain[0] == pytest.approx(plain[1], abs=1e-4) and led[0] > led[1] + 0.1


def test_it_works_in_a_grid_search_and_pickles(model):
    search = GridSearchCV(
        TextClassifier(), {"scheme": ["tfidf", "ci"]}, cv=2, scoring="neg_log_loss"
    )
    assert search.fit(*TRAIN).best_score_ > -0.3
    assert (
        pickle.loads(pickle.dumps(model)).predict_proba(TEST[0]) == model.predict_proba(TEST[0])
    ).all()


@pytest.mark.parametrize("learner", ["svm", "nb"])
def test_partial_fit_learns_in_batches_and_takes_late_classes(learner):
    fitted = TextClassifier(learner=learner, n_features=2**14)
    fitted.partial_fit(*topics(20, ["sport"])).partial_fit(
        *topics(60, ["sport", "money"], 2)
    ).partial_fit([], [])
    for seed in range(3, 7):
        fitted.partial_fit(*topics(90, seed=seed))
    assert fitted.classes_.tolist() == ["food", "money", "sport"]
    assert fitted.score(*TEST) > 0.9
    assert "food" in fitted.top_terms("food", 1, TEST[0])[0][0]


def test_partial_fit_cannot_go_on_from_a_vocabulary(model):
    with pytest.raises(ValueError, match="n_features"):
        model.partial_fit(*TEST)


@pytest.mark.parametrize(
    ("name", "options", "target"),
    [
        ("imdb", {}, 0.913),
        ("20newsgroups", {}, 0.87),
        ("reuters-r52", {}, 0.76),
        ("sogou", {}, 0.988),
        ("thucnews-titles", {}, 0.87),
        ("agnews", {}, 0.88),
        ("germeval", {}, 0.40),
        ("banking77", {}, 0.91),
        ("sogou", {"scheme": "ci", "learner": "nb"}, 0.95),
    ],
)
def test_macro_f1_on_real_corpora(corpus, name, options, target):
    texts, labels = corpus(name, "test")
    predicted = TextClassifier(**options).fit(*corpus(name)).predict(texts)
    assert f1_score(labels, predicted, average="macro") >= target


def test_micro_f1_on_a_real_corpus_with_several_labels(corpus):
    fitted = TextClassifier().fit(*corpus("reuters-multilabel"))
    assert fitted.score(*corpus("reuters-multilabel", "test")) >= 0.885


@pytest.mark.parametrize("table", [np.array, np.ndarray.tolist, pd.DataFrame])
def test_a_table_of_flags_goes_in_and_comes_out(table):
    texts, labels = multilabel(200, 0)
    flags = MultiLabelBinarizer().fit_transform(labels)
    assert (TextClassifier().fit(texts, table(flags)).predict(texts) == flags).mean() > 0.98


def test_a_users_learner_sees_the_labels_themselves_and_is_explained():
    learner = LinearSVC(class_weight={"food": 2})
    assert TextClassifier(learner=learner).fit(*TRAIN).explain("food1").reasons(1) == ["food1"]
    assert (
        "red" in TextClassifier(learner=LinearSVC()).fit(*multilabel(200, 0)).top_terms("red")[0][0]
    )


def test_explaining_against_the_prediction_explains_the_runner_up(model):
    found = model.explain("sport1 sport2 money1", against="sport")
    assert found.label == "money" and found.score < 0


def test_a_stream_keeps_an_empty_column_and_its_calibration():
    fitted = TextClassifier(n_features=2**14).partial_fit(
        {"a": ["hi", "yo"], "b": ["", ""]}, ["sport", "food"]
    )
    for seed in range(2, 6):
        texts, labels = topics(90, seed=seed)
        fitted.partial_fit({"a": [""] * 90, "b": texts}, labels)
    fitted.partial_fit({"a": [""], "b": ["zebra"]}, ["late"])
    unseen = {"a": [""] * 150, "b": TEST[0]}
    assert fitted.score(unseen, TEST[1]) > 0.9
    assert fitted.predict_proba(unseen).max(axis=1).mean() > 0.7
