"""`transform([text])` keeps what it set up, and must still follow every change to its estimator."""

import dataclasses
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from sklearn.feature_extraction import text as sklearn_text

from termwise import CountVectorizer, TfidfVectorizer
from termwise.analysis.analyzer import AnalyzerConfig
from termwise.analysis.word_rule import WordRule
from termwise.engine.runtime.backend import use_route
from termwise.vectorizers.counting import one_document
from tests.support import AWKWARD, assert_same_matrix, ngram_ranges, texts

pytestmark = pytest.mark.kernels
TRAIN = ["The cat sat on THE mat", "the Café is über the mat", "cafe"]


@pytest.fixture(autouse=True)
def compiled():
    with use_route("compiled"):
        yield


def assert_each_alone_equals(ours, theirs):
    for text in TRAIN:
        assert_same_matrix(ours.transform([text]), theirs.transform([text]))


@pytest.mark.parametrize(
    "change",
    [
        {"lowercase": False},
        {"strip_accents": "unicode"},
        {"stop_words": ["the"]},
        {"ngram_range": (2, 2)},
        {"token_pattern": r"\w+"},
        {"token_pattern": r"[a-z]{3}"},
        {"preprocessor": str.upper},
        {"binary": True},
    ],
    ids=str,
)
def test_a_changed_parameter_takes_effect(change):
    pair = [
        kind(ngram_range=(1, 2)).fit(TRAIN)
        for kind in (CountVectorizer, sklearn_text.CountVectorizer)
    ]
    assert_each_alone_equals(*pair)
    assert_each_alone_equals(*(own.set_params(**change) for own in pair))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, True),
        ({"stop_words": "english", "ngram_range": (2, 3), "strip_accents": "ascii"}, True),
        ({"token_pattern": r"\w+", "missing": "empty", "lowercase": False, "n_jobs": 1}, True),
        ({"user_words": ["机器学习"]}, True),
        ({"user_words": ["T恤"]}, False),
        ({"stem_language": "english"}, False),
        ({"analyzer": "char"}, False),
        ({"preprocessor": str.upper}, False),
        ({"input": "filename"}, False),
        ({"ngram_range": (0, 1)}, False),
        ({"verbose": True}, False),
    ],
    ids=str,
)
def test_the_path_takes_only_the_options_that_it_implements(options, expected):
    assert one_document.is_supported(CountVectorizer(**options).execution_plan()) == expected


@pytest.mark.parametrize("kind", [AnalyzerConfig, WordRule])
@pytest.mark.parametrize("is_set", [False, True])
def test_a_new_option_sends_a_document_the_general_way_once_it_is_set(kind, is_set, monkeypatch):
    field = "new_option", bool, False
    extended = dataclasses.make_dataclass(kind.__name__, [field], bases=(kind,), frozen=True)
    monkeypatch.setattr(one_document, kind.__name__, extended)
    plan = CountVectorizer().execution_plan()
    if kind is WordRule:
        rule = extended(**vars(plan.config.rule), new_option=is_set)
        config = dataclasses.replace(plan.config, rule=rule)
    else:
        config = extended(**vars(plan.config), new_option=is_set)
    assert one_document.is_supported(plan._replace(config=config)) != is_set


def test_a_stop_list_edited_in_place_takes_effect():
    stop_words = ["on"]
    vectorizer = CountVectorizer(stop_words=stop_words).fit(TRAIN)
    assert vectorizer.transform(["the cat"]).sum() == 2
    stop_words.append("the")
    assert vectorizer.transform(["the cat"]).sum() == 1


def test_overrides_are_asked_every_time():
    class Shifting(CountVectorizer):
        banned = frozenset()

        def get_stop_words(self):
            return self.banned

    subclassed, patched = Shifting().fit(TRAIN), CountVectorizer().fit(TRAIN)
    assert subclassed.transform(["the cat"]).sum() == patched.transform(["the cat"]).sum() == 2
    Shifting.banned = frozenset(["cat"])
    patched.build_tokenizer = lambda: lambda text: ["mat"]
    assert subclassed.transform(["the cat"]).sum() == patched.transform(["the cat"]).sum() == 1


def test_what_is_kept_neither_stops_pickling_nor_keeps_the_estimator_alive():
    vectorizer = TfidfVectorizer().fit(TRAIN)
    expected = vectorizer.transform(["the café"])
    assert_same_matrix(pickle.loads(pickle.dumps(vectorizer)).transform(["the café"]), expected)
    gc.disable()
    try:
        reference = weakref.ref(vectorizer)
        del vectorizer
        assert reference() is None
    finally:
        gc.enable()


def test_threads_share_one_estimator():
    documents = [f"{word} {other} cat" for word in AWKWARD for other in AWKWARD[::9]]
    vectorizer = TfidfVectorizer(ngram_range=(1, 2)).fit(documents)
    expected = vectorizer.transform(documents)

    def transform(text):
        with use_route("compiled"):
            return vectorizer.transform([text])

    with ThreadPoolExecutor(4) as pool:
        for row, found in enumerate(pool.map(transform, documents)):
            assert_same_matrix(found, expected[[row]])


@pytest.mark.filterwarnings("ignore:.*vocabulary:UserWarning")
@pytest.mark.parametrize("token_pattern", ["auto", "auto+symbols", r"\w+"])
@pytest.mark.parametrize("strip_accents", [None, "unicode", "ascii"])
@pytest.mark.parametrize("segmenter", ["auto", "bigrams"])
@given(text=texts(), ngram_range=ngram_ranges())
def test_one_text_gives_the_terms_of_the_plain_analyzer(
    token_pattern, strip_accents, segmenter, text, ngram_range
):
    options = {"token_pattern": token_pattern, "strip_accents": strip_accents}
    vectorizer = CountVectorizer(ngram_range=ngram_range, segmenter=segmenter, **options)
    terms = vectorizer.build_analyzer()(text)
    vocabulary = sorted({*terms, "unseen"})
    vectorizer.set_params(vocabulary=vocabulary)
    for _ in range(2):  # New characters send the first call the long way.
        assert vectorizer.transform([text]).toarray().tolist() == [
            list(map(terms.count, vocabulary))
        ]


@pytest.mark.parametrize("piece", ["猫,", "機器學習", "𠀀", "a ", "!", "é ", "\ufdfa", "😀"])
def test_a_text_of_any_length_fits_its_workspace(piece):
    """The ligature U+FDFA becomes four words, so it outgrows the limit only once it is normalised."""
    vectorizer = CountVectorizer(ngram_range=(1, 3), token_pattern="auto+symbols").fit([piece * 4])
    analyze, terms = vectorizer.build_analyzer(), vectorizer.get_feature_names_out()
    for length in (
        1,
        256,
        257,
        514,
        515,
        3,
        one_document.LONGEST_TEXT,
        one_document.LONGEST_TEXT + 1,
    ):
        text = (piece * length)[:length]
        assert vectorizer.transform([text]).toarray()[0].tolist() == list(
            map(analyze(text).count, terms)
        )
