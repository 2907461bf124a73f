"""scikit-learn's own feature-extraction tests, run from its installed package against termwise."""

import sys
import types

import pytest

import termwise
from tests.parity.borrowing import borrow, count_cases

PRIVATE_NAMES = (
    "_hashing_transform(",
    "_extract_patches(",
    "._tfidf",
    "_check_stop_words_consistency",
    "_sort_features",
)
pytestmark = pytest.mark.usefixtures("route")


def stand_in(module, **private):
    """A module with termwise's names, and placeholders for the private ones that tests import."""
    copy = types.ModuleType("stand_in")
    vars(copy).update({name: getattr(module, name) for name in module.__all__}, **private)
    return copy


REDIRECTS = {
    "sklearn.feature_extraction": stand_in(termwise),
    "sklearn.feature_extraction.text": termwise.text,
    "sklearn.feature_extraction.image": stand_in(termwise.image, _extract_patches=None),
}
BORROWED = borrow("borrowed", REDIRECTS, without=PRIVATE_NAMES)
globals().update(BORROWED)


def test_all_public_cases_are_borrowed_and_see_termwise():
    assert count_cases(BORROWED) >= 189  # scikit-learn 1.6 has the fewest.
    assert sys.modules["borrowed_test_text"].CountVectorizer is termwise.CountVectorizer
    assert sys.modules["borrowed_test_image"].img_to_graph is termwise.img_to_graph
