"""Generated text and options, on both routes, against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import feature_extraction as sklearn_extraction
from sklearn.feature_extraction import text as sklearn_text

import termwise
from tests.support import (
    SKLEARN_PATTERN,
    assert_same_features,
    assert_same_matrix,
    corpora,
    ngram_ranges,
    random_words,
)

pytestmark = [
    pytest.mark.kernels,
    pytest.mark.usefixtures("route"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

TOKENS = [
    {"token_pattern": SKLEARN_PATTERN},
    {"token_pattern": r"\w+"},
    {"token_pattern": r"[^,.]+"},
    {"token_pattern": r"(\w*)\s"},
    {"tokenizer": str.split, "token_pattern": None},
    {"tokenizer": lambda text: text.split("a"), "token_pattern": None},
    {"token_pattern": SKLEARN_PATTERN, "preprocessor": str.upper},
    {"analyzer": "char"},
    {"analyzer": "char_wb"},
    {"analyzer": str.split},
]


def options(**more):
    shared = {
        "ngram_range": ngram_ranges(),
        "lowercase": st.booleans(),
        "strip_accents": st.sampled_from([None, "unicode", "ascii", str.title]),
        "stop_words": st.sampled_from([None, "english", ["cat", "é", "我"]]),
        "binary": st.booleans(),
    }
    return st.fixed_dictionaries({}, optional={**shared, **more})


@pytest.mark.parametrize("tokens", TOKENS)
@given(
    corpora(), corpora(), options(min_df=st.integers(1, 2), max_df=st.sampled_from([0.5, 3, 1.0]))
)
def test_counts_equal_sklearn(tokens, documents, unseen, chosen):
    ours, theirs = (m.CountVectorizer(**tokens, **chosen) for m in (termwise, sklearn_text))
    assert_same_features(ours, theirs, documents, unseen)


@given(
    corpora(),
    corpora(),
    st.sampled_from(TOKENS),
    options(
        norm=st.sampled_from(["l1", "l2", None]),
        use_idf=st.booleans(),
        smooth_idf=st.booleans(),
        sublinear_tf=st.booleans(),
        dtype=st.sampled_from([np.float32, np.float64]),
    ),
)
def test_tfidf_equals_sklearn(documents, unseen, tokens, chosen):
    ours, theirs = (m.TfidfVectorizer(**tokens, **chosen) for m in (termwise, sklearn_text))
    assert_same_features(ours, theirs, documents, unseen)


@given(corpora(), corpora(), st.sampled_from(TOKENS), options(), st.randoms())
def test_fixed_vocabulary_equals_sklearn(source, documents, tokens, chosen, random):
    analyze = sklearn_text.CountVectorizer(**tokens, **chosen).build_analyzer()
    terms = sorted({"", "a b", *(term for text in source for term in analyze(text))})
    terms = random.sample(terms, 1 + len(terms) // 2)
    ours, theirs = (
        m.TfidfVectorizer(vocabulary=terms, **tokens, **chosen) for m in (termwise, sklearn_text)
    )
    assert_same_features(ours, theirs, documents, source)


@pytest.mark.parametrize("tokens", TOKENS[::2])
@given(
    corpora(),
    options(
        n_features=st.sampled_from([1, 7, 1000, 2**20, 2**31 - 2]),
        norm=st.sampled_from(["l1", "l2", None]),
        alternate_sign=st.booleans(),
        dtype=st.sampled_from([np.float32, np.float64, np.int32]),
    ),
)
def test_hashing_equals_sklearn(tokens, documents, chosen):
    documents = [text.encode("utf-8", "replace").decode() for text in documents]
    ours, theirs = (m.HashingVectorizer(**tokens, **chosen) for m in (termwise, sklearn_text))
    assert_same_features(ours, theirs, documents)


@pytest.mark.parametrize("sizes", [(0, 1), (0, 2)])
@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
def test_ngrams_of_no_length_equal_sklearn(analyzer, sizes):
    ours, theirs = (
        m.CountVectorizer(analyzer=analyzer, ngram_range=sizes) for m in (termwise, sklearn_text)
    )
    assert_same_features(ours, theirs, ["one two three", "", "two"])


NAMES = st.sampled_from(["a", "b", "a=x", "é", "", "long" * 9, "\0"])
NUMBERS = st.integers(-3, 3) | st.booleans() | st.sampled_from([0.5, -2.25, np.float32(1.5)])
WORDS = st.sampled_from(["x", "y", "", "我", np.str_("12")])


@given(
    st.lists(st.dictionaries(NAMES, NUMBERS | WORDS), min_size=1),
    st.sampled_from([1, 5, 2**20]),
    st.booleans(),
    st.sampled_from([np.float64, np.float32, np.int16]),
)
def test_feature_hasher_equals_sklearn(samples, n_features, alternate_sign, dtype):
    for input_type, data in [
        ("dict", samples),
        ("pair", [list(sample.items()) * 2 for sample in samples]),
        ("string", [[*sample, b"bytes"] for sample in samples]),
    ]:
        chosen = {"input_type": input_type, "alternate_sign": alternate_sign, "dtype": dtype}
        ours, theirs = (
            m.FeatureHasher(n_features, **chosen) for m in (termwise, sklearn_extraction)
        )
        assert_same_matrix(ours.transform(iter(data)), theirs.transform(data))


@given(
    st.lists(st.fixed_dictionaries({"b": WORDS, "a": NUMBERS, "c": WORDS | NUMBERS}), min_size=4)
)
def test_records_with_the_same_keys_equal_sklearn(records):
    for kind in ("DictVectorizer", "FeatureHasher"):
        ours, theirs = (getattr(m, kind)() for m in (termwise, sklearn_extraction))
        assert_same_matrix(ours.fit_transform(records), theirs.fit_transform(records))


SAMPLES = st.lists(
    st.dictionaries(NAMES, NUMBERS | WORDS | st.none() | st.lists(WORDS)), min_size=1
)


@given(SAMPLES, SAMPLES, st.booleans(), st.sampled_from(["=", "::"]))
def test_dict_vectorizer_equals_sklearn(samples, unseen, sort, separator):
    samples = [*samples, {"a": 1}]
    ours, theirs = (
        m.DictVectorizer(sort=sort, separator=separator) for m in (termwise, sklearn_extraction)
    )
    for method, data in [("fit_transform", samples), ("transform", unseen)]:
        expected = getattr(theirs, method)(data)
        expected.sum_duplicates()
        assert_same_matrix(getattr(ours, method)(data), expected)
    assert (ours.feature_names_, ours.vocabulary_) == (theirs.feature_names_, theirs.vocabulary_)
    assert ours.fit(iter(samples)).feature_names_ == theirs.feature_names_


@pytest.mark.parametrize(
    "chosen",
    [
        {"ngram_range": (1, 3), "min_df": 2},
        {"ngram_range": (2, 2), "strip_accents": "unicode"},
        {"analyzer": "char_wb", "ngram_range": (2, 4)},
        {"analyzer": "char", "ngram_range": (3, 3)},
        {"token_pattern": r"\S+ ?", "ngram_range": (1, 2)},
    ],
)
def test_many_batches_on_any_number_of_threads_equal_sklearn(chosen, monkeypatch):
    monkeypatch.setattr("termwise.vectorizers.counting.job.BATCH_SIZE", 3000)
    monkeypatch.setattr("termwise.engine.termdict.token_cache._MOST_STRINGS", 300)
    monkeypatch.setattr("termwise.vectorizers.counting.counters._MOST_HASHED_TERMS", 500)
    documents = random_words(np.random.default_rng(0), 400)
    hashed = {name: value for name, value in chosen.items() if name != "min_df"}
    for name, given_options in [("TfidfVectorizer", chosen), ("HashingVectorizer", hashed)]:
        theirs = getattr(sklearn_text, name)(**given_options)
        ours = getattr(termwise, name)(**given_options, n_jobs=3)
        assert_same_features(ours, theirs, documents[:300], documents[300:])
        threaded = ours.fit_transform(documents)
        assert (threaded != ours.set_params(n_jobs=1).fit_transform(documents)).nnz == 0
