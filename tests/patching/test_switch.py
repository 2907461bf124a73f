"""Turning the patch on and off, and what reaches other processes."""

import inspect
import pickle
import subprocess
import sys

import joblib
import pytest
import sklearn
from joblib.externals.loky import get_reusable_executor
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from termwise import patch_sklearn, unpatch_sklearn
from tests.support import topics

TEXTS, LABELS = topics(200)
ORIGINAL = dict(vars(CountVectorizer))


def is_patched():
    return CountVectorizer.transform is not ORIGINAL["transform"]


def test_a_block_ends_only_the_patch_that_it_began():
    with pytest.raises(KeyError), patch_sklearn():
        with patch_sklearn():
            pass
        assert is_patched()
        raise KeyError
    assert not is_patched()


def test_one_unpatch_undoes_any_number_of_patches():
    patch_sklearn()
    patch_sklearn()
    assert inspect.signature(CountVectorizer.transform) == inspect.signature(ORIGINAL["transform"])
    unpatch_sklearn()
    assert all(vars(CountVectorizer)[name] is value for name, value in ORIGINAL.items())
    unpatch_sklearn()


def test_the_log_says_which_way_each_call_went(log):
    with patch_sklearn():
        TfidfVectorizer().fit(TEXTS)
        CountVectorizer(min_df=2).fit(raw_documents=iter(["a few words", "more words"]))
    CountVectorizer().fit(TEXTS)
    assert log.messages == [
        "CountVectorizer.fit_transform ran on termwise.",
        "TfidfTransformer.fit ran on termwise.",
        "CountVectorizer.fit_transform runs scikit-learn's code: there is too little text to gain by.",
    ]


def test_an_untested_release_runs_its_own_code(log, monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "2.0.1")
    with patch_sklearn():
        CountVectorizer().fit(TEXTS)
    reason = "termwise was not tested with scikit-learn 2.0.1."
    assert log.messages == [
        f"The patch speeds nothing up: {reason}",
        f"CountVectorizer.fit_transform runs scikit-learn's code: {reason}",
    ]


def test_a_pickle_loads_where_termwise_is_not_installed():
    with patch_sklearn():
        vectorizer = TfidfVectorizer(ngram_range=(1, 2)).fit(TEXTS)
        stored = pickle.dumps((vectorizer, vectorizer.transform(TEXTS), TEXTS))
    program = (
        "import pickle, sys\n"
        "sys.modules['termwise'] = None\n"
        "vectorizer, weights, texts = pickle.load(sys.stdin.buffer)\n"
        "assert not (vectorizer.transform(texts) != weights).nnz"
    )
    subprocess.run([sys.executable, "-c", program], input=stored, check=True)


def test_joblibs_workers_follow_the_patch_though_they_are_older_and_outlive_it():
    def describe():
        import os

        from sklearn.feature_extraction.text import CountVectorizer

        return os.getpid(), hasattr(CountVectorizer.transform, "__wrapped__")

    def ask():
        return dict(joblib.Parallel(2)(joblib.delayed(describe)() for _ in range(4)))

    model = make_pipeline(TfidfVectorizer(), RidgeClassifier(solver="lsqr"))
    try:
        before = ask()
        with patch_sklearn():
            during, scores = ask(), cross_val_score(model, TEXTS, LABELS, cv=2, n_jobs=2)
        after = ask()
    finally:
        get_reusable_executor().shutdown()
    assert [set(found.values()) for found in (before, during, after)] == [{False}, {True}, {False}]
    assert len({*before, *during, *after}) <= 2
    assert scores.tolist() == cross_val_score(model, TEXTS, LABELS, cv=2).tolist()
