"""Which terms a vocabulary keeps, and which it warns of."""

import pytest

from termwise import CountVectorizer

pytestmark = pytest.mark.usefixtures("route")


def test_ties_at_max_features_go_to_the_term_that_sorts_first():
    words = [f"w{number:03}" for number in range(300)]
    vectorizer = CountVectorizer(max_features=5).fit([" ".join(reversed(words)), "w299"])
    assert list(vectorizer.vocabulary_) == [*words[:4], "w299"]


@pytest.mark.parametrize(
    ("share", "held", "total"), [(0.07, 7, 100), (0.29, 29, 100), (1 / 3, 5, 15)]
)
@pytest.mark.parametrize("limit", ["min_df", "max_df"])
def test_a_term_exactly_at_a_share_is_kept(limit, share, held, total):
    documents = ["edge"] * held + ["rest"] * (total - held)
    assert "edge" in CountVectorizer(**{limit: share}).fit(documents).vocabulary_


@pytest.mark.parametrize(
    ("documents", "options", "cause"),
    [
        (["the and"], {"stop_words": "english"}, "Every word is a stop word"),
        (["a b c"], {}, "one-letter words"),
        (["word"], {"ngram_range": (2, 2)}, "long enough"),
        (["", ""], {}, "are empty"),
        (["?!"], {}, "no words"),
        ([], {}, "no documents"),
        (["one", "two"], {"min_df": 2}, "Pruning emptied"),
    ],
)
def test_an_empty_vocabulary_names_its_cause(documents, options, cause):
    with pytest.raises(ValueError, match=cause):
        CountVectorizer(**options).fit(iter(documents))


@pytest.mark.parametrize("term", ["new york", "x", "don't", "the"])
def test_a_fixed_term_that_can_never_match_gets_a_warning(term):
    with pytest.warns(UserWarning, match="can never match"):
        CountVectorizer(vocabulary=["fig", term], stop_words="english").fit(["pear fig"])


@pytest.mark.filterwarnings("error")
def test_fixed_terms_that_can_match_get_no_warning():
    vectorizer = CountVectorizer(vocabulary=["fig plum", "喜欢", "猫"], ngram_range=(1, 2))
    assert vectorizer.fit_transform(["fig plum 喜欢猫"]).sum() == 3
