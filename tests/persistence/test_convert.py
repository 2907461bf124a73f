import numpy as np
import pytest
from sklearn import feature_extraction
from sklearn.feature_extraction import text as sklearn_text
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import termwise
from tests.support import assert_same_matrix

TEXTS = ["我不喜欢猫，他喜欢狗", "The cat मुझे किताब", "Der Hund und the ＧＤＰ cat"]


@pytest.mark.parametrize(
    ("theirs", "data"),
    [
        (sklearn_text.CountVectorizer(ngram_range=(1, 2), stop_words="english"), TEXTS),
        (sklearn_text.TfidfVectorizer(sublinear_tf=True, max_features=5), TEXTS),
        (sklearn_text.TfidfVectorizer(use_idf=False, vocabulary=["cat", "the"]), TEXTS),
        (sklearn_text.HashingVectorizer(n_features=32), TEXTS),
        (sklearn_text.TfidfTransformer(), [[1, 2], [0, 3]]),
        (feature_extraction.DictVectorizer(sort=False), [{"b": "x", "a": 2}]),
        (feature_extraction.FeatureHasher(8), [{"b": "x"}]),
    ],
)
def test_there_and_back_keeps_the_output(theirs, data, route):
    expected = theirs.fit(data).transform(data)
    ours = termwise.from_sklearn(theirs)
    back = termwise.to_sklearn(ours)
    assert type(ours).__module__.startswith("termwise") and type(back) is type(theirs)
    assert_same_matrix(ours.transform(data), expected)
    assert_same_matrix(back.transform(data), expected)


@pytest.mark.parametrize(
    "options", [{}, {"stop_words": "de"}, {"analyzer": "char_wb"}, {"user_words": ["不喜欢"]}]
)
@pytest.mark.parametrize("kind", [termwise.TfidfVectorizer, termwise.HashingVectorizer])
def test_the_default_word_rule_goes_along_to_sklearn(kind, options):
    ours = kind(**options).fit(TEXTS)
    assert_same_matrix(ours.transform(TEXTS), termwise.to_sklearn(ours).transform(TEXTS))


def test_a_pipeline_keeps_its_other_steps():
    theirs = make_pipeline(sklearn_text.TfidfVectorizer(), MultinomialNB()).fit(TEXTS, [0, 1, 1])
    ours = termwise.from_sklearn(theirs)
    assert isinstance(ours[0], termwise.TfidfVectorizer)
    np.testing.assert_allclose(ours.predict_proba(TEXTS), theirs.predict_proba(TEXTS))


@pytest.mark.parametrize("vocabulary", [None, ["cat", "the"]])
def test_an_idf_that_is_not_found_is_an_error_until_it_is_assigned(vocabulary):
    vectorizer = sklearn_text.TfidfVectorizer(vocabulary=vocabulary).fit(TEXTS)
    transformer = sklearn_text.TfidfTransformer().fit([[1, 2], [0, 3]])
    for theirs, holder, data in (
        (vectorizer, vectorizer._tfidf, TEXTS),
        (transformer, transformer, [[1, 1]]),
    ):
        expected = theirs.transform(data)
        idf = vars(holder).pop("idf_")  # Older releases kept it under another name.
        with pytest.raises(ValueError, match="no idf_"):
            termwise.from_sklearn(theirs)
        theirs.idf_ = idf
        assert_same_matrix(termwise.from_sklearn(theirs).transform(data), expected)


@pytest.mark.parametrize("use_idf", [True, False])
def test_parameters_changed_since_the_fit_wait_for_the_next_one(use_idf):
    theirs = sklearn_text.TfidfVectorizer(use_idf=use_idf).fit(TEXTS)
    ours = termwise.from_sklearn(theirs.set_params(use_idf=not use_idf, norm="l1"))
    assert_same_matrix(ours.transform(TEXTS), theirs.transform(TEXTS))
    assert_same_matrix(termwise.to_sklearn(ours).transform(TEXTS), theirs.transform(TEXTS))
    assert_same_matrix(ours.fit_transform(TEXTS), theirs.fit_transform(TEXTS))


def test_an_edited_fixed_vocabulary_goes_along():
    ours = termwise.TfidfVectorizer(vocabulary=["cat", "the"]).fit(TEXTS)
    ours.vocabulary_["hund"] = ours.vocabulary_.pop("the")
    assert termwise.to_sklearn(ours).vocabulary_ == {"cat": 0, "hund": 1}


@pytest.mark.parametrize("pattern", ["auto", termwise.CountVectorizer().token_pattern])
def test_a_pattern_that_names_a_word_rule_here_stays_a_pattern(pattern):
    theirs, texts = sklearn_text.CountVectorizer(token_pattern=pattern), [*TEXTS, "automatic"]
    assert_same_matrix(
        termwise.from_sklearn(theirs).fit_transform(texts), theirs.fit_transform(texts)
    )


def test_replaced_parts_are_refused():
    theirs = sklearn_text.TfidfVectorizer().fit(TEXTS)
    theirs._tfidf.__class__ = type("Mine", (sklearn_text.TfidfTransformer,), {})
    with pytest.raises(TypeError, match="not a subclass"):
        termwise.from_sklearn(theirs)
    theirs.build_analyzer = lambda: str.split
    with pytest.raises(TypeError, match="build_analyzer has been replaced"):
        termwise.from_sklearn(theirs)


def test_what_cannot_give_the_same_output_is_refused():
    with pytest.raises(ValueError, match="stem_language"):
        termwise.to_sklearn(termwise.CountVectorizer(stem_language="en"))
    with pytest.raises(TypeError, match="not a subclass"):
        termwise.from_sklearn(type("Mine", (sklearn_text.CountVectorizer,), {})())
