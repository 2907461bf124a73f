"""The estimators inside scikit-learn's machinery, and across threads and processes."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import text as sklearn_text
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from termwise import CountVectorizer, HashingVectorizer, TfidfTransformer, TfidfVectorizer
from termwise.engine.runtime.backend import use_route
from tests.support import assert_same_matrix, random_words

DOCUMENTS = random_words(np.random.default_rng(1), 120)


def test_column_transformer_takes_a_name_or_a_list_of_one(route):
    frame = pd.DataFrame({"title": DOCUMENTS, "body": DOCUMENTS[::-1]})
    ours = ColumnTransformer(
        [("t", TfidfVectorizer(), "title"), ("b", CountVectorizer(), ["body"])]
    )
    theirs = ColumnTransformer(
        [
            ("t", sklearn_text.TfidfVectorizer(), "title"),
            ("b", sklearn_text.CountVectorizer(), "body"),
        ]
    )
    assert_same_matrix(ours.fit_transform(frame).sorted_indices(), theirs.fit_transform(frame))
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()


def test_grid_search_on_two_processes_scores_as_with_sklearn():
    def scores(count, weigh):
        grid = {"countvectorizer__ngram_range": [(1, 1), (1, 2)]}
        search = GridSearchCV(
            make_pipeline(count(), weigh(), MultinomialNB()), grid, cv=2, n_jobs=2
        )
        return search.fit(DOCUMENTS, np.arange(120) % 2).cv_results_["mean_test_score"].tolist()

    expected = scores(sklearn_text.CountVectorizer, sklearn_text.TfidfTransformer)
    assert scores(CountVectorizer, TfidfTransformer) == expected


def test_pickles_and_clones_keep_working(route):
    fitted = TfidfVectorizer(ngram_range=(1, 2), stem_language="english", user_words=["喜欢猫"])
    expected = fitted.fit_transform(DOCUMENTS)
    assert_same_matrix(pickle.loads(pickle.dumps(fitted)).transform(DOCUMENTS), expected)
    assert not hasattr(clone(fitted), "vocabulary_")
    assert_same_matrix(clone(fitted).fit_transform(DOCUMENTS), expected)


@pytest.mark.parametrize("vectorizer", [TfidfVectorizer(stem_language="en"), HashingVectorizer()])
def test_one_fitted_estimator_serves_many_threads(route, vectorizer):
    documents = [f"{text} 我喜欢猫" for text in DOCUMENTS]
    expected = clone(vectorizer).fit(documents[:60]).transform(documents)
    vectorizer.fit(documents[:60])

    def transform(text):
        with use_route(route):
            return vectorizer.transform([text])

    with ThreadPoolExecutor(8) as pool:
        rows = list(pool.map(transform, documents * 3))
    for number, row in enumerate(rows):
        assert_same_matrix(row, expected[number % 120])


def count_words(copies):
    return CountVectorizer(n_jobs=2).fit_transform(DOCUMENTS * copies).sum()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_work_again_after_a_fork():
    once = sklearn_text.CountVectorizer().fit_transform(DOCUMENTS).sum()
    with use_route("compiled"):
        assert count_words(40) == 40 * once
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(count_words, [40, 50]).get(120) == [40 * once, 50 * once]


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("vocabulary", [None, ["red", "red wine"]])
def test_partial_fit_goes_on_from_read_only_memory_maps(tmp_path, vocabulary):
    """This is how joblib hands a large estimator to its workers."""
    first, second = ["red apple", "red wine"], ["white wine", "red wine again"]
    options = {"ngram_range": (1, 2), "vocabulary": vocabulary}
    joblib.dump(TfidfVectorizer(**options).partial_fit(first), tmp_path / "model")
    resumed = joblib.load(tmp_path / "model", mmap_mode="r").partial_fit(second)
    expected = sklearn_text.TfidfVectorizer(**options).fit(first + second).transform(second)
    assert_same_matrix(resumed.transform(second), expected)
