import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer

import termwise
from termwise import TextIndex
from termwise.errors import InputError

RANDOM = np.random.default_rng(0)
TEXTS = [" ".join(f"w{n}" for n in RANDOM.zipf(1.3, RANDOM.integers(30)) % 80) for _ in range(200)]
QUERIES = ["w1", "w2 w2 w17", "w33 w50 unknown", "unknown", "", TEXTS[0]]


def bm25(query, text):
    """Lucene's formula, one term at a time."""
    documents, counts = [own.split() for own in TEXTS], Counter(text.split())
    length = counts.total() * len(documents) / sum(map(len, documents))
    score = 0
    for term in filter(counts.get, query.split()):
        df = sum(term in document for document in documents)
        idf = math.log(1 + (len(documents) - df + 0.5) / (df + 0.5))
        score += idf * counts[term] / (counts[term] + 1.2 * (0.25 + 0.75 * length))
    return score


def assert_ranks(index, expected):
    rows, scores = index.search(QUERIES, k=7)
    np.testing.assert_allclose(scores, -np.sort(-expected)[:, :7])
    np.testing.assert_allclose(scores, np.take_along_axis(expected, rows, 1) * (rows >= 0))
    np.testing.assert_array_equal(rows < 0, scores == 0)


def test_bm25_applies_the_idf_once(route):
    expected = np.array([[bm25(query, text) for text in TEXTS] for query in QUERIES])
    assert_ranks(TextIndex().fit(TEXTS), expected)


@pytest.mark.parametrize(
    "options", [{}, {"ngram_range": (1, 2), "min_df": 2, "sublinear_tf": True}]
)
def test_tfidf_is_scikit_learns_cosine(options, route):
    peer = TfidfVectorizer(**options).fit(TEXTS)
    expected = (peer.transform(QUERIES) @ peer.transform(TEXTS).T).toarray()
    assert_ranks(TextIndex(scheme="tfidf", **options).fit(TEXTS), expected)


def test_it_takes_every_option_of_a_vectorizer():
    options = termwise.CountVectorizer().get_params()
    del options["dtype"]
    assert options.items() <= TextIndex().get_params().items()


@pytest.mark.parametrize("container", [list, iter, np.array, pd.Series, pd.DataFrame, pa.array])
def test_hits_run_out_and_ties_go_to_the_lower_row(container):
    index = TextIndex().fit(container(["red", "blue", "red"]))
    assert index.search(container(["red"]), k=5)[0].tolist() == [[0, 2, -1, -1, -1]]
    assert index.search([], k=5)[1].shape == (0, 5)


@pytest.mark.parametrize("scheme", ["bm25", "tfidf"])
def test_the_terms_of_a_hit_add_up_to_its_score(scheme):
    index = TextIndex(scheme).fit(["the red wine", "the red apple", "the pie"])
    (rows,), (scores,) = index.search(["the red wine list"], k=1)
    terms, parts = zip(*index.explain("the red wine list", rows[0]), strict=True)
    assert terms == ("wine", "red", "the")
    assert sum(parts) == pytest.approx(scores[0])


@pytest.mark.parametrize(
    ("texts", "query"),
    [
        (["今日はとても良い天気ですね", "国際空港へ行きたいです"], "国際空港"),
        (["今天天气很好", "我想申请退款因为快递丢了"], "申请退款 快递"),
    ],
)
def test_a_query_is_cut_as_the_documents_were(texts, query):
    index = TextIndex().fit(texts)
    assert len(index.explain(query, 1)) == 3


@pytest.mark.parametrize("scheme", ["bm25", "tfidf"])
def test_it_survives_a_file_and_a_pickle(scheme, tmp_path, route):
    index = TextIndex(scheme, stop_words=["w3"], ngram_range=(1, 2)).fit(TEXTS)
    expected = index.search(QUERIES)
    termwise.save(index, tmp_path / "index.termwise")
    for copy in termwise.load(tmp_path / "index.termwise"), pickle.loads(pickle.dumps(index)):
        np.testing.assert_equal(copy.search(QUERIES), expected)
    termwise.save(clone(index), tmp_path / "unfitted.termwise")
    with pytest.raises(NotFittedError):
        termwise.load(tmp_path / "unfitted.termwise").search(QUERIES)


@pytest.mark.parametrize(
    "counts", [np.ones((2, 2), np.int32), np.full((2, 3), -1, np.int32), np.ones((2, 3))]
)
def test_a_damaged_state_is_refused(counts):
    state = TextIndex().fit(["red wine", "red apple"]).get_state()
    with pytest.raises(InputError, match="counts"):
        TextIndex().set_state({**state, "counts": sparse.csr_array(counts)})


@pytest.mark.parametrize("damage", [{"dtype": 0}, {"stem_language": "l1"}, {"token_pattern": None}])
def test_a_damaged_vectorizer_is_refused_before_any_search(damage):
    state = TextIndex().fit(["red wine", "red apple"]).get_state()
    state["vectorizer"].set_params(**damage)
    with pytest.raises(InputError):
        TextIndex().set_state(state)


def test_bad_calls_are_refused_and_leave_the_index_whole():
    index = TextIndex().fit(["red wine"])
    for call, message in [
        (lambda: index.search("red"), "string object"),
        (lambda: index.search(["red"], k=0), "k is 0"),
        (lambda: index.explain("red", -1), "no row -1"),
        (lambda: index.fit(["", "?"]), "empty vocabulary"),
        (lambda: TextIndex("ci").fit(["red"]), "scheme"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert index.search(["red"], k=1)[0] == 0
