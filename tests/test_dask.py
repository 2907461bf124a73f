"""Against a real cluster of two worker processes on loopback."""

import csv
import os
import signal

import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import termwise
from termwise.cli.main import main
from termwise.engine.runtime.threads import thread_count
from termwise.workflows.cluster import map_on_cluster
from tests.support import assert_same_matrix, needs_posix, prose, topics

pytestmark = pytest.mark.xdist_group("cluster")
TEXTS, LABELS = map(
    list,
    zip(
        *sorted(zip(*topics(600, own_share=0.15), strict=True), key=lambda row: row[1]), strict=True
    ),
)
TEST = topics(1500, seed=1, own_share=0.15)


@pytest.fixture(scope="module")
def client():
    before = dict(os.environ)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def frame(client):
    """Six partitions of one class each, of which the second is empty."""
    table = pd.DataFrame({"text": TEXTS, "label": LABELS})
    parts = [table[:200], table[:0], table[200:300], table[300:400], table[400:599], table[599:]]
    return dask.dataframe.from_delayed(list(map(dask.delayed, parts)), table[:0])


@pytest.mark.parametrize(
    "estimator",
    [
        termwise.CountVectorizer(ngram_range=(1, 2), min_df=3, max_features=300),
        termwise.TfidfVectorizer(vocabulary=["w1", "food1"]),
        make_pipeline(termwise.HashingVectorizer(n_features=512), termwise.TfidfTransformer()),
        make_pipeline(termwise.CountVectorizer(), termwise.TermWeighter("ci")),
    ],
)
def test_the_matrix_is_the_local_one(estimator, frame):
    fitted, local = termwise.dask.fit(estimator, frame.text, frame.label), clone(estimator)
    assert_same_matrix(
        termwise.dask.transform(fitted, frame.text).compute(), local.fit_transform(TEXTS, LABELS)
    )
    assert getattr(fitted, "vocabulary_", None) == getattr(local, "vocabulary_", None)


def test_naive_bayes_is_the_local_one(frame):
    model = termwise.TextClassifier(learner="nb")
    fitted = termwise.dask.fit(model, frame.text, frame.label)
    np.testing.assert_allclose(
        fitted.predict_proba(TEST[0]), model.fit(TEXTS, LABELS).predict_proba(TEST[0]), atol=1e-4
    )
    predicted = termwise.dask.predict(fitted, frame.text).compute()
    assert (predicted.tolist(), predicted.index.tolist()) == (
        model.predict(TEXTS).tolist(),
        list(range(600)),
    )


def test_the_svm_on_bags_is_within_a_point_of_the_local_one(client):
    texts, labels = (dask.bag.from_sequence(values, npartitions=3) for values in (TEXTS, LABELS))
    fitted = termwise.dask.fit(termwise.TextClassifier(), texts, labels)
    predicted = termwise.dask.predict(
        fitted, dask.bag.from_sequence(TEST[0], npartitions=2)
    ).compute()
    local = termwise.TextClassifier().fit(TEXTS, LABELS).score(*TEST)
    assert np.mean(np.array(predicted) == TEST[1]) == pytest.approx(local, abs=0.01)


@pytest.mark.parametrize("kept", [2**20, 400])
def test_near_duplicates_in_other_partitions_share_a_fold(kept, monkeypatch):
    monkeypatch.setattr("termwise.classify.duplicates.clusters.MOST_SKETCHES", kept)
    texts, labels = prose(600), np.random.default_rng(0).integers(0, 2, 600).tolist()
    rows = texts + [f"Re: {text}" for text in texts], labels * 2
    bags = (dask.bag.from_sequence(values, npartitions=4) for values in rows)
    with dask.config.set(scheduler="synchronous"):
        held = termwise.dask.fit(termwise.TextClassifier(learner="nb"), *bags).held_out_
    assert 50 < held["rows"] <= 600 and held["accuracy"] < 0.6


@needs_posix
def test_losing_a_worker_changes_nothing(frame, tmp_path):
    flag = tmp_path / "lost"

    def scheme(stats):
        """Runs on the client between two passes, when the workers hold the counted partitions."""
        if not flag.exists():
            flag.touch()
            os.kill(min(Client.current().run(os.getpid).values()), signal.SIGKILL)
        return stats.doc_freq / stats.class_docs

    model = termwise.TextClassifier(scheme=scheme, learner="nb")
    fitted = termwise.dask.fit(model, frame.text, frame.label)
    assert flag.exists()
    assert fitted.predict(TEST[0]).tolist() == model.fit(TEXTS, LABELS).predict(TEST[0]).tolist()


def test_a_task_takes_one_thread_and_the_client_keeps_its_own(client):
    assert client.submit(thread_count, -1).result() == 1
    assert thread_count(-1) == termwise.engine.runtime.threads._cores()


def test_predictions_do_not_need_dasks_serializer_for_arrow(client):
    """It fails in a process that has not imported pyarrow.fs, as a worker may not have."""

    def serializer_fails(fails):
        from distributed.protocol import dask_serialize

        if fails:
            dask_serialize.register(pa.Table, lambda table: 1 / 0)
        else:
            del dask_serialize._lookup[pa.Table]

    client.run(serializer_fails, True)
    try:
        jobs = [(None, "a text")]
        found = map_on_cluster(lambda text: pa.table({"a": [text]}), jobs, client.scheduler.address)
        assert [table.to_pydict() for _, table in found] == [{"a": ["a text"]}]
    finally:
        client.run(serializer_fails, False)


def test_the_commands_run_on_the_cluster(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in [("a.csv", slice(300)), ("b.csv", slice(300, None))]:
        pd.DataFrame({"text": TEXTS[rows], "label": LABELS[rows]}).to_csv(name, index=False)
    data = ["a.csv", "b.csv", "--scheduler", client.scheduler.address]
    assert main(["train", *data, "--learner", "nb", "-o", "model"]) == 0
    assert main(["predict", "model", *data, "-o", "out.csv"]) == 0
    with open("out.csv", encoding="utf-8-sig") as file:
        predicted = [row["predicted"] for row in csv.DictReader(file)]
    assert (
        predicted
        == termwise.TextClassifier(learner="nb").fit(TEXTS, LABELS).predict(TEXTS).tolist()
    )


def test_a_cluster_learns_none_of_the_labels_under_the_commonest_spellings(client, tmp_path):
    cells = [[] if label == LABELS[0] else [label] for label in LABELS]
    first = [[label.upper() for label in cell] for cell in cells[:50]]
    pd.DataFrame({"text": TEXTS[:50], "label": first}).to_json(tmp_path / "a.json")
    pd.DataFrame({"text": TEXTS[50:], "label": cells[50:]}).to_json(tmp_path / "b.json")
    source = termwise.tables.Source(tmp_path / "*.json")
    model = termwise.workflows.train(source, scheduler=client.scheduler.address)
    assert model.predict(TEXTS[:20]) == cells[:20] and model.model_.notes["reading"] == {}


@pytest.mark.parametrize("against", ["a matrix", "a Dask array", "themselves"])
def test_top_k_equals_the_local_one(frame, against):
    fitted = termwise.TfidfVectorizer().fit(TEXTS)
    queries, local = termwise.dask.transform(fitted, frame["text"]), fitted.transform(TEXTS)
    documents = {"a matrix": local, "a Dask array": queries, "themselves": None}[against]
    found = termwise.dask.top_k(queries, documents, k=3, threshold=0.1).compute()
    assert_same_matrix(found, termwise.top_k(local, None if documents is None else local, 3, 0.1))
