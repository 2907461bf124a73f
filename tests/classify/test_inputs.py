"""The forms that texts, labels and weights may take."""

import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

import termwise
from termwise import TextClassifier
from termwise.assess import evaluate
from termwise.engine.runtime.backend import use_route
from tests.support import prose, topics

TRAIN, TEST = topics(300), topics(150, seed=1)


def with_harmless_rows(n, seed):
    texts, labels = topics(n, ["rude", "calm", "angry", "calm"], seed)
    return texts, [[] if label == "calm" else [label] for label in labels]


@pytest.mark.parametrize("options", [{}, {"learner": "nb"}, {"n_features": 2**14}])
def test_rows_without_a_label_teach_none(options, tmp_path):
    termwise.save(TextClassifier(**options).fit(*with_harmless_rows(400, 0)), tmp_path / "model")
    fitted, (texts, labels) = termwise.load(tmp_path / "model"), with_harmless_rows(200, 1)
    assert np.mean([a == b for a, b in zip(fitted.predict(texts), labels, strict=True)]) > 0.9
    assert fitted.score(["calm1 calm2"], [[]]) == 1
    assert evaluate(fitted, texts, labels).accuracy > 0.9


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_named_columns_of_flags_name_the_classes_in_their_order(frame, tmp_path):
    texts, labels = with_harmless_rows(300, 0)
    columns = {
        "rude": [int("rude" in own) for own in labels],
        "angry": ["angry" in own for own in labels],
    }
    flags, table = np.array(list(columns.values())).T, frame(columns)
    fitted = TextClassifier(n_features=2**14).fit(texts, table).partial_fit(texts, flags)
    termwise.save(fitted, tmp_path / "model")
    fitted = termwise.load(tmp_path / "model")
    assert fitted.classes_.tolist() == ["rude", "angry"]
    assert fitted.explain("angry1 angry2").label == "angry"
    expected = f1_score(flags, fitted.predict(texts), average="micro")
    assert expected > 0.95
    for truth in (table, flags, labels, table[["angry", "rude"]]):
        assert fitted.score(texts, truth) == pytest.approx(expected)
        assert evaluate(fitted, texts, truth).micro_f1 == pytest.approx(expected)


def test_weights_and_groups_are_given_by_keyword():
    with pytest.raises(TypeError, match="positional"):
        TextClassifier().fit(*TRAIN, np.ones(300))
    with pytest.raises(TypeError, match="positional"):
        TextClassifier().partial_fit(*TRAIN, None, np.ones(300))


@pytest.mark.parametrize("learner", ["svm", "logistic", "nb", LinearSVC()])
@pytest.mark.parametrize("favoured", ["sport", "money"])
def test_the_heavier_of_two_conflicting_rows_wins(learner, favoured):
    texts, labels = [*TRAIN[0], "zebra", "zebra"], [*TRAIN[1], "sport", "money"]
    weights = [1] * 300 + [5 if label == favoured else 0.2 for label in labels[300:]]
    fitted = TextClassifier(learner=learner).fit(texts, labels, sample_weight=weights)
    assert fitted.predict(["zebra"])[0] == favoured


def test_weighted_naive_bayes_is_sklearns():
    texts, labels = topics(200, own_share=0.05)
    weights, vectorizer = np.random.default_rng(0).random(200) * 3, TfidfVectorizer().fit(texts)
    theirs = MultinomialNB(alpha=0.5).fit(vectorizer.transform(texts), labels, weights)
    ours = TextClassifier(
        scheme="tfidf", learner="nb", ngram_range=(1, 1), sublinear_tf=False, alpha=0.5
    )
    ours.fit(texts, labels, sample_weight=weights)
    expected = theirs.predict_log_proba(vectorizer.transform(TEST[0]))
    np.testing.assert_allclose(
        np.diff(ours.decision_function(TEST[0])), np.diff(expected), atol=1e-4
    )


def test_a_row_of_weight_zero_is_left_out():
    texts, labels = TRAIN[0] + TEST[0], TRAIN[1] + ["junk"] * 150
    weighted = TextClassifier().fit(texts, labels, sample_weight=[1] * 300 + [0] * 150)
    expected = TextClassifier().fit(*TRAIN).predict_proba(TEST[0])
    np.testing.assert_array_equal(weighted.predict_proba(TEST[0]), expected)


@pytest.mark.parametrize("weights", [[1, 2], [-1] * 300, [np.nan] * 300])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        TextClassifier().fit(*TRAIN, sample_weight=weights)


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)])
def test_a_random_state_may_be_none_or_a_generator(state):
    first, second = (TextClassifier(random_state=state).fit(*TRAIN) for _ in range(2))
    assert first.score(*TEST) > 0.9
    assert (first.predict_proba(TEST[0]) != second.predict_proba(TEST[0])).any()


def test_columns_are_found_by_name_in_any_case_and_never_guessed():
    fitted = TextClassifier().fit(pd.DataFrame({"body": TRAIN[0]}), TRAIN[1])
    expected = fitted.predict(TEST[0]).tolist()
    assert fitted.feature_names_in_.tolist() == ["body"]
    assert not hasattr(TextClassifier().fit(*TRAIN), "feature_names_in_")
    records = [{"id": number, "Body": text} for number, text in enumerate(TEST[0])]
    for table in (records, iter(records), pd.DataFrame(records), pl.DataFrame(records)):
        assert fitted.predict(table).tolist() == expected
    for table in (pd.DataFrame({"Channel": TEST[0]}), [{"Channel": "web"}], {"Channel": ["web"]}):
        with pytest.raises(
            ValueError, match=r"needs the columns \['body'\], but these are \['Channel'\]"
        ):
            fitted.predict(table)


def test_a_list_of_dicts_is_a_table_whose_missing_keys_are_empty():
    records = [{"body": text} for text in TRAIN[0]]
    records[5]["subject"] = "hello"
    fitted = TextClassifier().fit(records, TRAIN[1])
    assert fitted.feature_names_in_.tolist() == ["body", "subject"]
    assert fitted.predict([{"body": "food1 food2", "subject": None}]).tolist() == ["food"]


def with_useless_columns(n, seed):
    texts, labels = topics(n, seed=seed, own_share=0.12)
    channels = np.random.default_rng(seed).choice(["web", "mail", "app"], n).tolist()
    return {"body": texts, "subject": prose(n, seed, 4), "channel": channels}, labels


def test_useless_columns_cost_nothing():
    (table, labels), (fresh, truth) = with_useless_columns(600, 0), with_useless_columns(1000, 1)
    alone = TextClassifier().fit(table["body"], labels).score(fresh["body"], truth)
    assert 0.7 < alone < 0.95
    assert TextClassifier().fit(table, labels).score(fresh, truth) >= alone - 0.005


@pytest.mark.parametrize("options", [{}, {"learner": RandomForestClassifier(30, random_state=0)}])
def test_columns_that_each_know_something_add_up(options):
    def table(n, seed):
        first, labels = topics(n, seed=seed, own_share=0.1)
        return {"a": first, "b": topics(n, seed=seed + 9, own_share=0.1)[0]}, labels

    (both, labels), (fresh, truth) = table(450, 0), table(900, 1)
    alone = TextClassifier(**options).fit(both["a"], labels).score(fresh["a"], truth)
    assert TextClassifier(**options).fit(both, labels).score(fresh, truth) > alone + 0.05


def test_one_job_starts_no_thread_once_it_is_set(monkeypatch):
    texts, labels = topics(9000)
    texts = [text * 4 for text in texts]
    with use_route("compiled"):
        fitted = TextClassifier(n_features=2**14, n_jobs=2).fit(*TRAIN).set_params(n_jobs=1)
        monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("A thread started."))
        assert fitted.partial_fit(texts, labels).score(texts, labels) > 0.9
        assert fitted.explain(texts[0] * 9000).label == labels[0]
        assert not fitted.needs_review(texts).all()
        assert evaluate(fitted, texts, labels).accuracy > 0.9


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_one_row_is_explained(frame):
    table = frame({"subject": TRAIN[0][:60], "body": TRAIN[0][60:120]})
    model = TextClassifier().fit(table, TRAIN[1][:60])
    row = {"subject": TRAIN[0][0], "body": TRAIN[0][60]}
    assert model.explain(table[:1]) == model.explain(row)
    with pytest.raises(ValueError, match="one row, but got 2"):
        model.explain(table[:2])
