"""All of scikit-learn's feature-extraction tests, the private ones too, under the patch."""

import sys

import pytest
from sklearn.feature_extraction.text import CountVectorizer

from termwise import patch_sklearn
from tests.parity.borrowing import borrow, count_cases

BORROWED = borrow("patched", redirects={})
globals().update(BORROWED)


@pytest.fixture(autouse=True)
def patched(route, however_small):
    with patch_sklearn():
        yield


def test_every_case_is_borrowed_and_reaches_the_engine(log):
    assert count_cases(BORROWED) >= 200
    assert sys.modules["patched_test_text"].CountVectorizer is CountVectorizer
    BORROWED["test_text_vectorizer_max_features"](CountVectorizer)
    assert log.messages == ["CountVectorizer.fit_transform ran on termwise."]
