"""A classifier with an encoder, which here is a callable."""

import gc
import zlib
from collections import Counter

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB

import termwise
from termwise import TextClassifier, assess
from termwise.classify.training.shards import Shards
from termwise.errors import InputError
from tests.support import prose, topics

CLASSES = ("sport", "money", "food")


def noise(texts):
    return np.array([np.random.default_rng(zlib.crc32(t.encode())).normal(size=24) for t in texts])


class Meanings:
    """Knows that a text's first letter gives its class, which its terms hardly show."""

    def __init__(self, blur=0.2):
        self.blur, self.seen = blur, Counter()

    def __call__(self, texts):
        self.seen.update(texts)
        meanings = np.array([[text[:1] == letter for letter in "smfx"] for text in texts])
        return meanings + self.blur * noise(texts)[:, :4]


def rows(n, seed=0, classes=CLASSES):
    labels = [classes[row % len(classes)] for row in range(n)]
    return [label[0] + text for label, text in zip(labels, prose(n, seed), strict=True)], labels


@pytest.fixture(scope="module")
def model():
    return TextClassifier(encoder=Meanings()).fit(*rows(300))


def test_an_encoder_that_knows_more_than_the_terms_wins_from_few_rows():
    few, test = rows(15), rows(300, 1)
    assert TextClassifier().fit(*few).score(*test) < 0.5
    assert TextClassifier(encoder=Meanings()).fit(*few).score(*test) > 0.9


@pytest.mark.parametrize("encoder", [noise, lambda texts: np.zeros((len(texts), 3))])
@pytest.mark.parametrize("seed", range(3))
def test_an_encoder_that_knows_nothing_is_left_out(encoder, seed):
    training, (texts, _) = topics(300, seed=seed, own_share=0.15), topics(100, seed=9)
    found, expected = (TextClassifier(encoder=own).fit(*training) for own in (encoder, None))
    assert found.model_.encoder is None and found.model_.notes["encoder_share"] == 0
    np.testing.assert_allclose(found.predict_proba(texts), expected.predict_proba(texts), atol=1e-5)


def test_probabilities_are_calibrated_and_the_held_out_score_is_honest():
    model, (texts, labels) = TextClassifier(encoder=Meanings(0.7)).fit(*rows(900)), rows(2000, 1)
    accuracy = model.score(texts, labels)
    assert 0.6 < accuracy < 0.85
    assert model.predict_proba(texts).max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)
    assert model.held_out_["accuracy"] == pytest.approx(accuracy, abs=0.05)


def test_texts_of_no_class_are_flagged_and_most_others_pass():
    def with_known_words(texts):
        return list(map("{} {}".format, texts, topics(len(texts), own_share=0)[0]))

    texts, labels = rows(600)
    model = TextClassifier(encoder=Meanings(0.1)).fit(with_known_words(texts), labels)
    assert model.needs_review(with_known_words(rows(300, 1)[0])).mean() < 0.15
    assert model.needs_review(with_known_words(rows(300, 2, ["x"])[0])).mean() > 0.95


def test_one_text_a_batch_and_the_explanation_agree(model, route):
    texts = [*rows(20, 1)[0], "", "s" + "ab " * 5000]
    scores = model.decision_function(texts)
    for text, expected in zip(texts, scores, strict=True):
        np.testing.assert_allclose(model.decision_function([text])[0], expected, atol=1e-4)
        found = model.explain(text, "food", "sport")
        assert [term for term, _ in found.contributions].count("(encoder)") == 1
        total = found.intercept + sum(value for _, value in found.contributions)
        assert [total, found.score] == pytest.approx([expected[0] - expected[2]] * 2, abs=1e-4)
        assert "(encoder)" not in found.reasons(3)
    assert model.predict_proba([]).shape == (0, 3)


def test_several_labels_and_several_columns():
    def table(n, seed):
        texts, labels = rows(n, seed)
        X = {"subject": texts, "body": [("urgent", "calm")[row % 2] for row in range(n)]}
        return X, [[label, "now"][: 2 - row % 2] for row, label in enumerate(labels)]

    assert TextClassifier().fit(*table(300, 0)).score(*table(300, 1)) < 0.8
    assert TextClassifier(encoder=Meanings()).fit(*table(300, 0)).score(*table(300, 1)) > 0.93


@pytest.mark.parametrize(
    "options", [{"learner": "nb"}, {"learner": MultinomialNB()}, {"n_features": 256}]
)
def test_it_goes_with_other_learners_and_hashing(options):
    assert TextClassifier(encoder=Meanings(), **options).fit(*rows(60)).score(*rows(90, 1)) > 0.9


@pytest.mark.parametrize("n", [2, 3, 4])
def test_a_handful_of_rows_is_enough(n):
    texts, labels = rows(n)
    assert TextClassifier(encoder=Meanings()).fit(texts, labels).predict(texts).tolist() == labels


def test_an_audit_encodes_each_distinct_text_once_and_finds_the_wrong_label():
    (texts, labels), encoder = rows(150), Meanings(0.1)
    texts, labels = texts + texts[1:20], ["food", *labels[1:], *labels[1:20]]
    audit = assess.audit(texts, labels, model=TextClassifier(encoder=encoder))
    assert encoder.seen == Counter(set(texts))
    assert audit.suspects[0].row == 0


def test_a_fitted_model_keeps_no_texts_and_warms_up_without_its_encoder():
    encoder, (texts, labels) = Meanings(), rows(30)
    model = TextClassifier(encoder=encoder).fit(texts, labels)
    gc.collect()
    encoder.seen.clear()
    model.model_.warm_up()
    model.predict([texts[0]] * 3)
    assert encoder.seen == {texts[0]: 1}
    assert clone(model).encoder is encoder and not hasattr(clone(model), "classes_")


def test_corrections_that_only_agree_with_the_model_gain_nothing():
    (texts, labels), model = rows(450), TextClassifier(encoder=Meanings(0.7))
    agreeing = cross_val_predict(model, texts, labels).tolist()
    before = model.fit(texts, labels).held_out_["accuracy"]
    assert model.fit(texts, agreeing).held_out_["accuracy"] > before + 0.05
    assert (
        assess.fit_corrected(model, texts, labels, agreeing).held_out_["accuracy"] <= before + 0.01
    )


def test_what_is_not_supported_is_refused_by_name(model, tmp_path):
    class Cluster(Shards):
        map = total = None

    with pytest.raises(InputError, match="encoder cannot learn from a stream"):
        clone(model).partial_fit(*rows(30))
    hashed = clone(model).set_params(n_features=256).fit(*rows(30))
    with pytest.raises(InputError, match="encoder cannot learn from a stream"):
        hashed.set_params(encoder=None).partial_fit(*rows(30))
    with pytest.raises(InputError, match="encoder cannot be trained on Dask"):
        clone(model).fit_shards(Cluster())
    with pytest.raises(InputError, match="Cannot save TextClassifier's encoder"):
        termwise.save(model, tmp_path / "model")


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (lambda texts: noise(texts)[1:], r"shape \(29, 24\) for 30 texts"),
        (lambda texts: noise(texts)[:, 0], r"shape \(30,\)"),
        (lambda texts: noise(texts) * np.nan, "NaN or infinity"),
        (lambda texts: texts, "not a table of numbers"),
        (lambda texts: None, r"shape \(\)"),
    ],
)
def test_a_callables_bad_result_is_bad_input(encoder, message):
    with pytest.raises(InputError, match=message):
        TextClassifier(encoder=encoder).fit(*rows(30))


def test_a_comparison_on_test_rows_encodes_the_training_rows_once():
    training, encoder = rows(60), Meanings()
    model = TextClassifier(encoder=encoder)
    assess.compare(*training, ["tfidf", "ci"], ["nb"], model=model, test=rows(9, 1))
    assert {encoder.seen[text] for text in training[0]} == {1}


def test_an_evaluation_does_not_list_the_encoder_as_a_term(model):
    texts, labels = rows(30, 1)
    confusions = assess.evaluate(model, texts, [*labels[1:], labels[0]]).confusions
    assert confusions and all("(encoder)" not in own.terms for own in confusions)
