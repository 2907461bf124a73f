"""`transform([text])` keeps what it set up, and must still follow every change to its estimator."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from sklearn.feature_extraction import text as sklearn_text

from termwise import CountVectorizer, TfidfVectorizer
from termwise.engine.runtime.backend import use_route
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
@given(text=texts(), ngram_range=ngram_ranges())
def test_one_text_gives_the_terms_of_the_plain_analyzer(
    token_pattern, strip_accents, text, ngram_range
):
    options = {"token_pattern": token_pattern, "strip_accents": strip_accents}
    vectorizer = CountVectorizer(ngram_range=ngram_range, segmenter="bigrams", **options)
    terms = vectorizer.build_analyzer()(text)
    vocabulary = sorted({*terms, "unseen"})
    vectorizer.set_params(vocabulary=vocabulary)
    for _ in range(2):  # New characters send the first call the long way.
        assert vectorizer.transform([text]).toarray().tolist() == [
            list(map(terms.count, vocabulary))
        ]
