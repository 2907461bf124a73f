"""Documents, tokens and terms that are str, but have methods of their own."""

import numpy as np
import pytest
from sklearn.feature_extraction import text as sklearn_text

from termwise import CountVectorizer, FeatureHasher
from termwise import text as termwise_text
from tests.support import assert_same_features

pytestmark = pytest.mark.usefixtures("route")


class KeepsAcronyms(str):
    def lower(self):
        return " ".join(word if word.isupper() else word.lower() for word in self.split())


class Odd(str):
    """Overrides what termwise's analysis might call, but scikit-learn's result does not rest on."""

    def isascii(self):
        raise AssertionError

    translate = replace = __iter__ = isascii


class Caseless(str):
    def __eq__(self, other):
        return self.lower() == other.lower()

    def __hash__(self):
        return hash(self.lower())


@pytest.mark.parametrize("subclass", [KeepsAcronyms, Odd, np.str_])
@pytest.mark.parametrize(
    "options",
    [{}, {"lowercase": False}, {"analyzer": "char_wb"}, {"token_pattern": "[A-Za-z]+"}],
)
@pytest.mark.parametrize("kind", ["CountVectorizer", "HashingVectorizer"])
def test_a_document_is_lowered_by_its_own_method_as_in_sklearn(kind, options, subclass):
    ours, theirs = (getattr(module, kind)(**options) for module in (termwise_text, sklearn_text))
    documents = ["Tell US", subclass("Tell us of the US café")]
    assert_same_features(ours, theirs, documents)
    assert (ours.transform(documents[1:]) != theirs.transform(documents[1:])).nnz == 0


def test_given_tokens_count_as_their_characters():
    vectorizer = CountVectorizer(input="tokens").fit([[KeepsAcronyms("US"), np.str_("Them")]])
    assert [(type(term), term) for term in vectorizer.vocabulary_] == [(str, "them"), (str, "us")]


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_a_tokenizers_terms_keep_their_own_equality(ngram_range):
    options = {"lowercase": False, "token_pattern": None, "ngram_range": ngram_range}
    ours, theirs = (
        kind(tokenizer=lambda text: list(map(Caseless, text.split())), **options)
        for kind in (CountVectorizer, sklearn_text.CountVectorizer)
    )
    assert_same_features(ours, theirs, ["a A b"])


@pytest.mark.filterwarnings("ignore:Upper case")
def test_fixed_terms_keep_their_own_equality():
    assert CountVectorizer(vocabulary=[Caseless("FOX")]).transform(["a fox"]).sum() == 1


def test_a_name_is_hashed_by_its_characters():
    class Shouts(str):
        def encode(self, *arguments):
            return self.upper().encode(*arguments)

    hasher = FeatureHasher(input_type="string")
    assert (hasher.transform([[Shouts("fox")]]) != hasher.transform([["fox"]])).nnz == 0
