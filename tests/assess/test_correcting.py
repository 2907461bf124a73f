import numpy as np
import pytest
from sklearn.model_selection import cross_val_predict

import termwise
from termwise import TextClassifier, assess
from tests.support import prose, topics


def distinct_topics(n, **options):
    texts, labels = topics(n, **options)
    return list(map("{} {}".format, texts, prose(n, options.get("seed", 0), 6))), labels


def test_corrections_that_only_agree_with_the_model_gain_nothing():
    texts, labels = distinct_topics(900, own_share=0.08)
    agreeing = cross_val_predict(TextClassifier(), texts, labels).tolist()
    fresh, truth = distinct_topics(3000, seed=1, own_share=0.08)

    def score_and_precision(model):
        right = model.predict(fresh) == truth
        return model.held_out_["accuracy"], right[~model.needs_review(fresh, 0.9)].mean()

    before = TextClassifier().fit(texts, labels).held_out_["accuracy"]
    score, precision = score_and_precision(TextClassifier().fit(texts, agreeing))
    assert score > before and precision < 0.9
    honest = assess.fit_corrected(TextClassifier(), texts, labels, agreeing)
    score, precision = score_and_precision(honest)
    assert score <= before and precision >= 0.9


@pytest.mark.parametrize("form", [str, lambda label: [label]], ids=["one label", "lists"])
@pytest.mark.parametrize(("wrong", "errors"), [("money", 30), ("spotr", 0)])
def test_a_corrected_row_is_learned_but_is_a_held_out_error_unless_its_class_is_renamed(
    form, wrong, errors, tmp_path
):
    texts, labels = distinct_topics(300, own_share=0.9)
    original = [wrong if row in range(0, 90, 3) else own for row, own in enumerate(labels)]
    original, labels = list(map(form, original)), list(map(form, labels))
    model = assess.fit_corrected(TextClassifier(), texts, original, labels)
    assert 1 - 2 * errors / 300 <= model.held_out_["accuracy"] <= 1 - errors / 300
    assert list(model.predict(texts)) == labels and len(model.classes_) == 3
    termwise.save(model, tmp_path / "model")
    assert termwise.load(tmp_path / "model").model_.notes["corrected_rows"] == 30


@pytest.mark.parametrize("learner", ["svm", "nb"])
@pytest.mark.parametrize("original", ["aaab", "aaaa", "abcd", "bbaa"])
def test_a_handful_of_rows_is_enough(original, learner):
    texts = prose(4)
    model = assess.fit_corrected(TextClassifier(learner=learner), texts, [*original], [*"aabb"])
    assert "".join(model.predict(texts)) == "aabb"


def test_without_a_change_it_is_a_plain_fit_even_with_copies_and_groups():
    texts, labels = distinct_topics(200, own_share=0.1)
    texts, labels, groups = texts + texts[:50], labels + labels[1:51], np.arange(250) % 40
    plain = TextClassifier().fit(texts, labels, groups=groups)
    same = assess.fit_corrected(TextClassifier(), texts, labels, labels, groups=groups)
    assert same.held_out_ == plain.held_out_
    # The two calls may take different routes, which round differently.
    np.testing.assert_allclose(same.predict_proba(texts), plain.predict_proba(texts), rtol=1e-12)
