"""The inputs of scikit-learn's user guide give the values that it shows."""

import re

import numpy as np
import pytest

from termwise import DictVectorizer, FeatureHasher
from termwise.text import CountVectorizer, HashingVectorizer, TfidfTransformer, TfidfVectorizer

pytestmark = pytest.mark.usefixtures("route")
FOUR = [
    "This is the first document.",
    "This is the second second document.",
    "And the third one.",
    "Is this the first document?",
]


def names(vectorizer):
    return "|".join(vectorizer.get_feature_names_out())


def digits(matrix):
    return ["".join(map(str, row)) for row in matrix.toarray().astype(int)]


def test_dicts():
    vectorizer = DictVectorizer()
    cities = [("Dubai", 33.0), ("London", 12.0), ("San Francisco", 18.0)]
    matrix = vectorizer.fit_transform({"city": city, "temperature": heat} for city, heat in cities)
    assert digits(matrix) == ["10033", "01012", "00118"]
    assert names(vectorizer) == "city=Dubai|city=London|city=San Francisco|temperature"
    films = [
        {"category": ["thriller", "drama"], "year": 2003},
        {"category": ["animation", "family"], "year": 2011},
        {"year": 1974},
    ]
    assert digits(vectorizer.fit_transform(films)) == ["01012003", "10102011", "00001974"]
    assert digits(vectorizer.transform({"category": ["thriller"], "unseen_feature": "3"})) == [
        "00010"
    ]
    window = {
        "word-2": "the",
        "pos-2": "DT",
        "word-1": "cat",
        "pos-1": "NN",
        "word+1": "on",
        "pos+1": "PP",
    }
    assert digits(vectorizer.fit_transform([window])) == ["111111"]
    assert names(vectorizer) == "pos+1=PP|pos-1=NN|pos-2=DT|word+1=on|word-1=cat|word-2=the"


def test_hashing():
    assert (
        HashingVectorizer(n_features=10).transform(FOUR).nnz,
        HashingVectorizer().transform(FOUR).nnz,
    ) == (16, 19)
    lazy = ((f"{kind}={token}" for kind in ("token", "pos")) for token in "AB")
    assert FeatureHasher(input_type="string").transform(lazy).nnz == 4


def test_counts():
    vectorizer = CountVectorizer()
    assert repr(vectorizer) == "CountVectorizer()"
    assert digits(vectorizer.fit_transform(FOUR)) == [
        "011100101",
        "010102101",
        "100010110",
        "011100101",
    ]
    assert names(vectorizer) == "and|document|first|is|one|second|the|third|this"
    assert vectorizer.vocabulary_.get("document") == 1
    assert vectorizer.transform(["Something completely new."]).nnz == 0
    assert (
        " ".join(vectorizer.build_analyzer()("This is a text document to analyze."))
        == "this is text document to analyze"
    )


def test_bigrams():
    vectorizer = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\b\w+\b", min_df=1)
    assert (
        "|".join(vectorizer.build_analyzer()("Bi-grams are cool!"))
        == "bi|grams|are|cool|bi grams|grams are|are cool"
    )
    assert digits(vectorizer.fit_transform(FOUR)) == [
        "001111100000110000110",
        "001001100211101000110",
        "110000001000100111000",
        "001111010000110000101",
    ]
    assert vectorizer.vocabulary_["is this"] == 7


def test_tfidf():
    counts = [[3, 0, 1], [2, 0, 0], [3, 0, 0], [4, 0, 0], [3, 2, 0], [3, 0, 2]]
    for smooth, expected in [
        (False, [0.81940995, 0.57320793, 1, 1, 1, 0.47330339, 0.88089948, 0.58149261, 0.81355169]),
        (True, [0.85151335, 0.52433293, 1, 1, 1, 0.55422893, 0.83236428, 0.63035731, 0.77630514]),
    ]:
        transformer = TfidfTransformer(smooth_idf=smooth)
        np.testing.assert_allclose(transformer.fit_transform(counts).data, expected, atol=1e-8)
    np.testing.assert_allclose(transformer.idf_, [1, 2.25, 1.84], atol=0.01)
    weights = TfidfVectorizer().fit_transform(FOUR)
    assert (weights.shape, weights.nnz, weights.dtype) == ((4, 9), 19, np.float64)


def test_characters():
    vectorizer = CountVectorizer(analyzer="char_wb", ngram_range=(2, 2))
    assert digits(vectorizer.fit_transform(["words", "wprds"])) == ["11101110", "11011101"]
    assert names(vectorizer) == " w|ds|or|pr|rd|s |wo|wp"
    for analyzer, expected in [
        ("char_wb", " fox | jump|jumpy|umpy "),
        ("char", "jumpy|mpy f|py fo|umpy |y fox"),
    ]:
        assert (
            names(CountVectorizer(analyzer=analyzer, ngram_range=(5, 5)).fit(["jumpy fox"]))
            == expected
        )


def test_texts_decoded_by_the_caller():
    encoded = {"utf-8": "gegrüßt", "latin-1": "Gerüche", "utf-16": "Flügeln"}
    decoded = [text.encode(encoding).decode(encoding) for encoding, text in encoded.items()]
    assert names(CountVectorizer().fit(decoded)) == "flügeln|gegrüßt|gerüche"


def test_customising():
    class Lemmas:
        def __call__(self, text):
            return [word.removesuffix("s") for word in text.split()]

    class American(CountVectorizer):
        def build_tokenizer(self):
            words = super().build_tokenizer()
            return lambda text: [re.sub("our$", "or", word) for word in words(text)]

    assert CountVectorizer(tokenizer=str.split).build_analyzer()("Some... punctuation!") == [
        "some...",
        "punctuation!",
    ]
    assert names(CountVectorizer(tokenizer=Lemmas()).fit(["cats cat"])) == "cat"
    assert American().build_analyzer()("color colour") == ["color", "color"]
