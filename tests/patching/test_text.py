"""The text classes give the same bits, errors and warnings under the patch as without it."""

import io
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)

from termwise import patch_sklearn
from termwise.engine.csr import matrix
from termwise.patching import counts, documents, tfidf
from termwise.vectorizers.counting import job
from tests.patching.comparing import assert_patch_changes_nothing
from tests.support import corpora, ngram_ranges, random_words, sparse_interface


def options(**choices):
    optional = {name: st.sampled_from(values) for name, values in choices.items()}
    return st.fixed_dictionaries({"ngram_range": ngram_ranges()}, optional=optional)


ANALYSIS = {
    "analyzer": ["word", "word", "char", "char_wb", str.split],
    "lowercase": [True, False],
    "strip_accents": ["ascii", "unicode", str.swapcase],
    "preprocessor": [None, None, str.upper],
    "tokenizer": [None, None, None, lambda text: text.split(",")],
    "token_pattern": [r"\w+", r"\S+", r"[^,.]+", r"(\w)\w*", "auto"],
    "stop_words": ["english", ["the", "cat", "é", "don't"]],
    "binary": [True, False],
}
LIMITS = {"min_df": [2, 0.3], "max_df": [2, 0.7], "max_features": [1, 3, 20]}
WEIGHTS = {"norm": ["l1", None], "use_idf": [False], "smooth_idf": [False], "sublinear_tf": [True]}
DTYPES = [np.float32, np.float64, np.int32, np.uint8, bool]
CONTAINERS = st.sampled_from([list, iter, lambda texts: np.array(texts, object)])
TEXTS = random_words(np.random.default_rng(0), 300)


def fit_and_transform(kind, settings, texts, unseen=("a cat", ""), container=list):
    def work():
        vectorizer = kind(**settings)
        fitted = vectorizer.fit_transform(container(texts))
        return fitted, vectorizer, vectorizer.transform(container([*unseen, *texts]))

    return work


@pytest.mark.usefixtures("route", "however_small")
class TestOnTheEngine:
    @pytest.mark.kernels
    @given(options(**ANALYSIS, **LIMITS, dtype=DTYPES), corpora(), corpora(), CONTAINERS)
    def test_counts(self, settings, texts, unseen, container):
        work = fit_and_transform(CountVectorizer, settings, texts, unseen, container)
        assert_patch_changes_nothing(work)

    @given(options(**WEIGHTS, **LIMITS, dtype=DTYPES, binary=[True]), corpora(), corpora())
    def test_tfidf(self, settings, texts, unseen):
        assert_patch_changes_nothing(fit_and_transform(TfidfVectorizer, settings, texts, unseen))

    @given(
        options(
            **ANALYSIS, norm=["l1", None], n_features=[1, 7], alternate_sign=[False], dtype=DTYPES
        ),
        corpora(),
        CONTAINERS,
    )
    def test_hashing(self, settings, texts, container):
        work = fit_and_transform(HashingVectorizer, settings, texts, container=container)
        assert_patch_changes_nothing(work)

    @pytest.mark.parametrize(
        "settings",
        [
            {},
            {"ngram_range": (1, 2), "min_df": 2, "sublinear_tf": True},
            {"ngram_range": (1, 2), "max_features": 700},
            {"max_features": 700, "dtype": np.float32, "norm": "l1"},
            {"max_features": 300, "dtype": np.int8, "analyzer": "char", "ngram_range": (1, 3)},
            {"analyzer": "char_wb", "ngram_range": (2, 4)},
            {"token_pattern": r"[a-d]+", "ngram_range": (1, 2)},
            {"vocabulary": ["ab", "Z", "ab cd", *set(TEXTS[0].split()) - {"ab"}]},
        ],
    )
    def test_many_batches_on_threads_keep_the_rounding_and_the_ties(
        self, settings, monkeypatch, log
    ):
        monkeypatch.setattr(job, "BATCH_SIZE", 3000)
        monkeypatch.setattr(tfidf, "_ENTRIES_AT_ONCE", 1000)
        assert_patch_changes_nothing(fit_and_transform(TfidfVectorizer, settings, TEXTS))
        assert {message.endswith("ran on termwise.") for message in log.messages} == {True}

    def test_a_transformer_after_a_counter_sums_sorted_rows(self, monkeypatch):
        monkeypatch.setattr(tfidf, "_ENTRIES_AT_ONCE", 1000)
        monkeypatch.setattr(matrix, "_ENTRIES_PER_SLAB", 1000)

        def work():
            unsorted = CountVectorizer(ngram_range=(1, 2)).fit_transform(TEXTS)
            unsorted.data[::7] = 0
            unsorted.indices[::5] = 3  # So that rows repeat a column.
            return TfidfTransformer().fit_transform(unsorted), unsorted

        assert_patch_changes_nothing(work)

    def test_counts_that_wrap_around_are_ranked_as_they_wrapped(self):
        texts = ["aa " * 257 + "bb bb cc cc cc"]
        settings = {"dtype": np.uint8, "max_features": 2}
        assert_patch_changes_nothing(fit_and_transform(CountVectorizer, settings, texts))

    @pytest.mark.parametrize("kind", [CountVectorizer, TfidfVectorizer, HashingVectorizer])
    @pytest.mark.parametrize(
        "make",
        [
            lambda: [],
            lambda: iter([]),
            lambda: "one string",
            lambda: b"one string",
            lambda: None,
            lambda: ["a", ""],
            lambda: ["fine", None, np.nan],
            lambda: ["fine", np.nan],
            lambda: ["fine", 7],
            lambda: [b"caf\xc3\xa9 au lait", "Text"],
            lambda: [b"caf\xe9"],
            lambda: [["a", "list"]],
            lambda: np.array(["Fixed width", "and more"]),
            lambda: np.array([["one column"], ["of rows"]]),
            lambda: np.array("no dimension"),
            lambda: pd.Series(["Some text", "more text"], index=[5, 3]),
            lambda: pd.Series(["Some text", None]),
            lambda: pd.DataFrame({"the name": ["a row"]}),
            lambda: {"the key": "a value"},
        ],
    )
    def test_odd_documents(self, kind, make):
        for settings in {}, {"lowercase": False}, {"analyzer": "char"}:
            assert_patch_changes_nothing(lambda: kind(**settings).fit_transform(make()))  # noqa: B023
        assert_patch_changes_nothing(lambda: kind().fit(["some text"]).transform(make()))

    @pytest.mark.parametrize(
        "settings",
        [
            {"ngram_range": (2, 1)},
            {"ngram_range": (0, 2)},
            {"ngram_range": (1, 500)},
            {"ngram_range": [1, 2]},
            {"ngram_range": None, "analyzer": str.split},
            {"min_df": 0.07},
            {"min_df": 5, "max_df": 2},
            {"min_df": -1},
            {"dtype": "no type"},
            {"dtype": None},
            {"dtype": np.longdouble},
            {"stop_words": "german"},
            {"token_pattern": None},
            {"token_pattern": "(a)(b)"},
            {"token_pattern": "("},
            {"vocabulary": []},
            {"vocabulary": {"aa": 1}},
            {"analyzer": lambda text: [len(text), (1, 2)]},
            {"analyzer": lambda text: map(len, text.split())},
            {"analyzer": lambda text: [[text]]},
            {"analyzer": lambda text: 1 / 0},
            {"preprocessor": len},
            {"tokenizer": lambda text: iter(text.split()), "ngram_range": (1, 2)},
        ],
    )
    def test_odd_parameters(self, settings):
        texts = ["rare aa"] * 7 + ["aa bb cc"] * 93
        assert_patch_changes_nothing(fit_and_transform(CountVectorizer, settings, texts))

    def test_files_are_read_as_they_come(self):
        def files():
            for text in TEXTS[:20]:
                with io.BytesIO(text.encode("utf-16")) as file:
                    yield file

        vectorizer = TfidfVectorizer(input="file", encoding="utf-16")
        assert_patch_changes_nothing(lambda: vectorizer.fit_transform(files()))

    @pytest.mark.parametrize("work_per_term", [0, 10**9])
    def test_edits_of_the_vocabulary_take_effect(self, work_per_term, monkeypatch):
        monkeypatch.setattr(counts, "_WORK_PER_TERM", work_per_term)

        def work():
            vectorizer, texts = CountVectorizer(), ["aa bb cc dd", "dd dd cc"]
            before = vectorizer.fit(["aa bb cc"]).transform(texts)
            vectorizer.vocabulary_["dd"] = vectorizer.vocabulary_.pop("aa")
            renamed = vectorizer.transform(texts)
            vectorizer.vocabulary_["cc"] = 0
            return before, renamed, vectorizer.transform(texts)

        assert_patch_changes_nothing(work)

    @pytest.mark.parametrize("kind", [CountVectorizer, TfidfVectorizer, HashingVectorizer])
    def test_sparse_arrays(self, kind):
        with sparse_interface("sparray"):
            assert_patch_changes_nothing(fit_and_transform(kind, {}, TEXTS[:9]))


@given(
    st.sampled_from([CountVectorizer, TfidfVectorizer, HashingVectorizer]),
    options(**ANALYSIS),
    corpora(),
)
def test_small_calls(kind, settings, texts):
    assert_patch_changes_nothing(fit_and_transform(kind, settings, texts))


@given(
    options(**WEIGHTS),
    st.lists(st.tuples(st.integers(0, 4), st.sampled_from([0, 1, 2, 3, -1, 100])), max_size=12),
    st.sampled_from(DTYPES),
    st.sampled_from([sparse.csr_matrix, sparse.csr_array, sparse.csc_matrix]),
    st.booleans(),
)
def test_the_transformer_on_unsorted_rows_with_repeats_and_zeros(
    settings, entries, dtype, kind, copy
):
    columns, values = np.array(entries, int).reshape(-1, 2).T
    del settings["ngram_range"]

    def work():
        parts = values.astype(dtype), columns.copy(), [0, len(entries) // 3, len(entries)]
        rows = kind(sparse.csr_matrix(parts, (2, 5)))
        transformer = TfidfTransformer(**settings).fit(rows)
        weights = transformer.transform(rows, copy=copy)
        return transformer, weights, rows, weights is rows

    assert_patch_changes_nothing(work)


@pytest.mark.usefixtures("however_small")
@pytest.mark.parametrize(
    "name", ["decode", "build_analyzer", "_word_ngrams", "_limit_features", "_count_vocab"]
)
def test_an_override_runs_and_the_log_names_it(name, log):
    calls = []

    def override(self, *arguments, **keywords):
        calls.append(name)
        return getattr(CountVectorizer, name)(self, *arguments, **keywords)

    on_instance = CountVectorizer()
    setattr(on_instance, name, override.__get__(on_instance))
    for vectorizer in type("Mine", (CountVectorizer,), {name: override})(), on_instance:
        calls.clear()
        with patch_sklearn():
            vectorizer.fit(["some text"])
        assert calls
        reason = f"{type(vectorizer).__name__} overrides {name}"
        assert (
            log.messages[-1] == f"CountVectorizer.fit_transform runs scikit-learn's code: {reason}."
        )


def test_a_vocabulary_with_a_default_keeps_it():
    vectorizer = CountVectorizer()
    vectorizer.vocabulary_ = defaultdict(int, {"unknown": 0, "text": 1})
    with patch_sklearn():
        assert vectorizer.transform(["new text"]).toarray().tolist() == [[1, 1, 0]]


def test_a_callable_sees_each_document_once_and_in_order():
    seen = []
    assert sum(map(len, TEXTS)) > documents.SMALL_CALL
    with patch_sklearn():
        TfidfVectorizer(preprocessor=lambda text: seen.append(text) or text).fit(iter(TEXTS))
    assert seen == TEXTS


@pytest.mark.parametrize("name", ["20newsgroups", "sogou"])
def test_real_text(corpus, name):
    texts = corpus(name)[0][:150]
    settings = {"ngram_range": (1, 2), "max_features": 5000, "strip_accents": "unicode"}
    assert_patch_changes_nothing(fit_and_transform(TfidfVectorizer, settings, texts))
