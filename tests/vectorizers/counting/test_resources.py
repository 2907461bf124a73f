"""What a vectorizer holds on to after a call, and which threads it starts."""

import gc
import pickle
import threading
import weakref

import numpy as np
import pytest

import termwise
from termwise import CountVectorizer, HashingVectorizer, TfidfVectorizer
from termwise.engine.runtime.backend import use_route
from termwise.engine.runtime.scratch import Buffer
from termwise.engine.termdict.ngram_trie import TermTrie
from tests.support import random_words


@pytest.fixture(autouse=True)
def compiled():
    with use_route("compiled"):
        yield


@pytest.fixture
def watch(monkeypatch):
    """A function from a class to the set of its instances that are made from now on, and still live."""

    def instances(kind):
        alive, construct = weakref.WeakSet(), kind.__init__

        def noted(self, *arguments):
            construct(self, *arguments)
            alive.add(self)

        monkeypatch.setattr(kind, "__init__", noted)
        return alive

    return instances


@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb", str.split])
@pytest.mark.parametrize("kind", [TfidfVectorizer, HashingVectorizer])
def test_buffers_are_kept_for_small_calls_but_not_for_one_huge_document(kind, analyzer, watch):
    buffers = watch(Buffer)
    vectorizer = kind(analyzer=analyzer, n_jobs=1).fit(["red fox"])
    vectorizer.transform(["red", "fox"])
    assert len(buffers) > 0
    vectorizer.transform(["red fox " * 300_000])
    gc.collect()
    assert sum(buffer._array.nbytes for buffer in buffers) < 100_000


def test_a_hashing_vectorizer_takes_the_terms_it_met_with_it(watch):
    tries, vectorizer = watch(TermTrie), HashingVectorizer(n_features=77)
    unused = pickle.dumps(vectorizer)
    vectorizer.transform(["confidential"])
    vectorizer.transform(["matters"])
    assert len(tries) == 1
    assert pickle.dumps(vectorizer) == unused
    del vectorizer
    assert len(tries) == 0


def test_hashing_follows_parameters_that_change_between_calls():
    vectorizer = HashingVectorizer()
    for options in ({}, {"n_features": 7}, {"alternate_sign": False}, {"analyzer": "char"}):
        fresh = HashingVectorizer(**vectorizer.set_params(**options).get_params())
        assert (vectorizer.transform(["red fox"]) != fresh.transform(["red fox"])).nnz == 0


@pytest.mark.parametrize("kind", [CountVectorizer, TfidfVectorizer, HashingVectorizer])
def test_one_job_starts_no_thread(kind, monkeypatch, tmp_path):
    for small in ("engine.termdict.pair_table._STRIDE", "engine.runtime.memory._ROWS_PER_TASK"):
        monkeypatch.setattr(f"termwise.{small}", 64)
    monkeypatch.setattr("termwise.vectorizers.counting.job.BATCH_SIZE", 2**12)
    monkeypatch.setattr("termwise.engine.runtime.threads._usable_cores", lambda: 4)
    documents, started = random_words(np.random.default_rng(0), 200), []
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda own: (started.append(own), start(own)))
    vectorizer = kind(ngram_range=(1, 2)).partial_fit(documents[:100])
    vectorizer.transform(documents)
    assert started
    started.clear()
    termwise.save(vectorizer.set_params(n_jobs=1).partial_fit(documents), tmp_path / "model")
    vectorizer.transform(documents)
    vectorizer.fit(documents).partial_fit(documents).fit_transform(documents)
    assert not started
