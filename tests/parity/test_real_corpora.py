import pytest
from sklearn.feature_extraction import text as sklearn_text

import termwise
from termwise.engine.runtime.backend import use_route
from tests.support import SKLEARN_PATTERN, assert_same_matrix


@pytest.mark.parametrize(("name", "sizes"), [("imdb", (1, 1)), ("20newsgroups", (1, 2))])
def test_tfidf_equals_sklearn(corpus, name, sizes):
    """The default rule differs only on texts with a soft hyphen or a µ, so those go by pattern."""
    texts, _ = corpus(name)
    theirs = sklearn_text.TfidfVectorizer(ngram_range=sizes)
    expected = theirs.fit_transform(texts)
    exact = termwise.TfidfVectorizer(ngram_range=sizes, token_pattern=SKLEARN_PATTERN)
    with use_route("compiled"):
        assert_same_matrix(exact.fit_transform(texts), expected)
        assert exact.vocabulary_ == theirs.vocabulary_
        unaffected = [row for row, text in enumerate(texts) if not {*text} & {*"\u00ad\u00b5"}]
        assert len(unaffected) > 0.999 * len(texts)
        default = exact.set_params(token_pattern="auto")
        assert_same_matrix(
            default.transform([texts[row] for row in unaffected]), expected[unaffected]
        )


@pytest.mark.parametrize("name", ["sogou", "livedoor", "germeval", "thucnews-titles"])
def test_both_routes_agree(corpus, name):
    texts = corpus(name)[0][::10]
    results = []
    for route in ("plain", "compiled"):
        with use_route(route):
            vectorizer = termwise.CountVectorizer(token_pattern="auto+symbols")
            results.append((vectorizer.fit_transform(texts), vectorizer.vocabulary_))
    assert results[0][1] == results[1][1]
    assert_same_matrix(results[0][0], results[1][0])
