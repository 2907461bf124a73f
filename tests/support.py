"""Generated text and comparisons that several test files share."""

import os
from contextlib import nullcontext

import numpy as np
import pytest
import sklearn
from hypothesis import strategies as st

SKLEARN_PATTERN = r"(?u)\b\w\w+\b"

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")

AWKWARD = [
    *["the", "The", "CAT", "cat", "a", "I", "and", "x1", "a_b", "running", "don't", "42"],
    *[" ", " ", " ", " ", "  ", "\n", "\t", "\r\n", "\x1c", "\x85", "\xa0", "\u3000", "\0", "\x01"],
    *[".", ",", "'", "-", "=", "<", ":", "“", "—", "。", "😀", "👍🏽", "❤️", "½", "²", "¨"],
    *["é", "e\u0301", "\u0301", "\u0338", "ß", "ẞ", "İ", "i\u0307", "\u212a", "ﬁ", "ǅ", "\u00ad"],
    *[
        "Σ",
        "ΟΔΟΣ",
        "ς",
        "Α",
        "Привет",
        "достопримечательность",
        "किताब",
        "\u200d",
        "\u200c",
        "كِتَاب",
    ],
    *["我", "喜欢", "机器学习", "猫", "々", "𠀀", "⼀", "㍻", "の", "です", "カー", "ｶﾞ", "\u3099"],
    *["물", "주세요", "\u1112\u1161", "ภาษา", "ที่", "๑๒", "ＧＤＰ", "２", "𝐀𝐁", "\ud800", "\udfff"],
    *[
        "צה",
        "ל",
        '"',
        "”",
        "״",
        "׳",
        "\u05b8",
        "ℵ",
        "l",
        "·",
        "ŀ",
        "՞",
        "མ",
        "་",
        "ꀊꆨ",
        "\u0e4d",
        "า",
    ],
    *["ﾊ", "ﾞ", "ﻻ", "ﷺ", "ﹰ", "ـ", "⻔", "㌔", "\u200f", "\u200b", "這個", "問題", "著", "乾"],
    *["🇨", "🇦", "🏽", "👩", "🏴", "\U000e0067", "#", "\u20e3"],
    *["abcdefgh", "abcdefghijklmno", "abcdefghijklmnop", "abcdefghijklmnopq", "z" * 63, "y" * 200],
]


def texts():
    pieces = st.sampled_from(AWKWARD) | st.text(st.characters(), max_size=3)
    return st.lists(pieces, max_size=25).map("".join)


def corpora():
    return st.lists(texts(), min_size=1, max_size=7)


def ngram_ranges():
    return st.sampled_from([(1, 1), (1, 2), (2, 2), (1, 3), (2, 4), (3, 6)])


def sparse_interface(name):
    """Set scikit-learn's option for a block. Before 1.9 there is none, so arrays skip the test."""
    if "sparse_interface" in sklearn.get_config():
        return sklearn.config_context(sparse_interface=name)
    if name == "sparray":
        pytest.skip("needs scikit-learn 1.9")
    return nullcontext()


def assert_same_matrix(ours, theirs):
    assert (type(ours), ours.shape, ours.dtype) == (type(theirs), theirs.shape, theirs.dtype)
    theirs = theirs.sorted_indices()
    np.testing.assert_array_equal(ours.indptr, theirs.indptr)
    np.testing.assert_array_equal(ours.indices, theirs.indices)
    tolerance = 1e-6 if ours.dtype == np.float32 else 1e-12
    np.testing.assert_allclose(ours.data, theirs.data, rtol=tolerance, atol=0)


def assert_same_features(ours, theirs, documents, unseen=()):
    """Fit both; they must fail alike, or agree on the terms and on every matrix."""
    try:
        expected = theirs.fit_transform(documents)
    except ValueError as error:
        with np.testing.assert_raises_regex(ValueError, str(error)[:16]):
            ours.fit_transform(documents)
        return
    assert_same_matrix(ours.fit_transform(documents), expected)
    if hasattr(theirs, "vocabulary_"):
        assert ours.vocabulary_ == theirs.vocabulary_
        assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    both = [*unseen, *documents]
    assert_same_matrix(ours.transform(both), theirs.transform(both))


def random_words(rng, n_documents, length=40, n_words=3000):
    """Documents of made-up words with a long-tailed distribution."""
    words = ["".join(rng.choice(list("abcdeéжz"), rng.integers(1, 12))) for _ in range(n_words)]
    draws = (rng.zipf(1.2, rng.integers(length * 2)) % n_words for _ in range(n_documents))
    return [" ".join(words[word] for word in draw) for draw in draws]


def prose(n, seed=0, length=12, letters=(3, 9)):
    """Texts of random words, which have next to nothing in common."""
    rng = np.random.default_rng(seed)
    alphabet = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = ["".join(rng.choice(alphabet, size)) for size in rng.integers(*letters, n * length)]
    return [" ".join(words[row * length : (row + 1) * length]) for row in range(n)]


def zipf(rng, exponent):
    """Draw by Devroye's rejection method. `rng.zipf` gives other numbers on older NumPy."""
    power = exponent - 1
    least, base = (2.0**63) ** -power, 2.0**power
    while True:
        share, height = rng.random(), rng.random()
        number = float(int((share * least + (1 - share)) ** (-1 / power)))
        ratio = (1 + 1 / number) ** power
        if number < 2.0**63 and height * number * (ratio - 1) / (base - 1) <= ratio / base:
            return int(number)


def topics(n, classes=("sport", "money", "food"), seed=0, own_share=0.35):
    """Texts of common words and a share of words that belong to their class, with their labels."""
    rng = np.random.default_rng(seed)
    labels = [classes[row % len(classes)] for row in range(n)]
    texts = [
        " ".join(
            f"{label}{zipf(rng, 1.5) % 30}"
            if rng.random() < own_share
            else f"w{zipf(rng, 1.3) % 500}"
            for _ in range(rng.integers(6, 20))
        )
        for label in labels
    ]
    return texts, labels
