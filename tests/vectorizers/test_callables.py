"""Terms from the user's own analyzer: str goes to the kernels, and anything else does not."""

from collections import UserString

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import text as sklearn_text

from termwise import text as termwise_text
from tests.support import assert_same_matrix, texts

pytestmark = [pytest.mark.kernels, pytest.mark.usefixtures("route")]


def identity(terms):
    return terms


def pair(kind="CountVectorizer", n_jobs=-1, **options):
    return (
        getattr(termwise_text, kind)(analyzer=identity, n_jobs=n_jobs, **options),
        getattr(sklearn_text, kind)(analyzer=identity, **options),
    )


def assert_same_fit(ours, theirs, documents):
    assert_same_matrix(ours.fit_transform(documents), theirs.fit_transform(documents))
    assert ours.vocabulary_ == theirs.vocabulary_
    assert_same_matrix(ours.transform(documents[::-1]), theirs.transform(documents[::-1]))


def batches_of(*kinds):
    """Documents enough for two batches of each kind of term."""
    numbers = np.random.default_rng(0).integers(0, 300, (len(kinds), 400, 500)).tolist()
    terms = [[kind(f"{n % 7} {n}") for n in range(300)] for kind in kinds]
    return [[own[n] for n in row] for own, rows in zip(terms, numbers, strict=True) for row in rows]


@given(st.lists(st.lists(texts(), max_size=6), max_size=5))
def test_any_str_is_a_term_as_it_stands(documents):
    assert_same_fit(*pair(), [["seed"], *documents])


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize(
    "kinds", [(str, np.str_), (np.str_, str), (str, UserString), (tuple, tuple)]
)
def test_batches_of_str_and_of_other_objects_share_one_vocabulary(kinds, n_jobs):
    assert_same_fit(*pair("TfidfVectorizer", n_jobs), batches_of(*kinds))


def test_str_and_bytes_hash_alike():
    documents = batches_of(str, str.encode)
    ours, theirs = pair("HashingVectorizer")
    assert_same_matrix(ours.transform(documents), theirs.transform(documents))


def test_a_subclass_of_str_keeps_its_own_equality():
    class Caseless(str):
        def __eq__(self, other):
            return self.lower() == other.lower()

        def __hash__(self):
            return hash(self.lower())

    assert pair()[0].fit_transform([[Caseless("A"), Caseless("a")]]).toarray().tolist() == [[2]]


@pytest.mark.parametrize("order", [1, -1])
def test_partial_fit_joins_str_and_other_objects(order):
    parts = [[["new york", "b"]], [[UserString("new york"), UserString("c")]]][::order]
    ours, theirs = pair()
    ours.partial_fit(parts[0]).partial_fit(parts[1])
    assert ours.vocabulary_ == theirs.fit(parts[0] + parts[1]).vocabulary_
    assert ours.term_counts_.tolist() == [1, 1, 2]


def test_terms_that_cannot_be_sorted_together_are_refused_as_in_sklearn():
    for vectorizer in pair():
        with pytest.raises(TypeError, match="not supported between"):
            vectorizer.fit(batches_of(str, len))
