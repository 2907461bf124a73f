"""Train on streams of growing size, and count past 2**31.

python -m benchmarks.scaling CORPORA [--only NAME]

It needs about 5 GB of temporary disk space, and 8 GB of memory.
"""

import json
import re
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import termwise
from benchmarks import corpora, inputs
from benchmarks.interfaces import COMMAND, run

HASHING_RECIPE = """
import pyarrow.parquet as pq
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier
vectorizer, model = HashingVectorizer(ngram_range=(1, 2)), SGDClassifier(random_state=0)
test = pq.read_table(sys.argv[2]).to_pydict()
for batch in pq.ParquetFile(sys.argv[1]).iter_batches(10_000):
    texts, labels = batch.to_pydict().values()
    model.partial_fit(vectorizer.transform(texts), labels, sorted(set(test["label"])))
started = time.perf_counter()
print(model.score(vectorizer.transform(test["text"]), test["label"]), time.perf_counter() - started)
"""


def write(path, batches):
    """Write batches of texts and labels; return the megabytes of text."""
    size, schema = 0, pa.schema({"text": pa.string(), "label": pa.string()})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for texts, labels in batches:
            writer.write_table(table := pa.table([texts, labels], schema=schema))
            size += table["text"].nbytes
    return size / 1e6


def repeated(folder, copies):
    """IMDB many times over, all of one class before any of the other."""
    texts, labels = corpora.read(folder, "imdb")
    for label in sorted(set(labels)):
        own = [text for text, its in zip(texts, labels, strict=True) if its == label]
        yield from [(own, [label] * len(own))] * copies


def growing(copies):
    """Text whose vocabulary never stops growing."""
    for seed in range(copies):
        yield inputs.new_words(10_000, seed=seed), ["a", "b"] * 5000


def streams(folder):
    corpora.print_header(
        "Input",
        "Text, MB",
        "Seconds",
        "MB a second",
        "Peak memory, MB",
        "Accuracy on imdb's test split",
    )
    with tempfile.TemporaryDirectory() as scratch:
        data, model, test = (
            Path(scratch, "data.parquet"),
            Path(scratch, "model"),
            folder / "imdb/test.parquet",
        )
        for name, batches in [
            ("imdb × 6, sorted by class", repeated(folder, 6)),
            ("imdb × 60, sorted by class", repeated(folder, 60)),
            ("Every word new", growing(22)),
            ("Every word new", growing(110)),
        ]:
            size = write(data, batches)
            took, peak, _ = run(COMMAND, "train", data, "--stream", "-o", model)
            score = (
                json.loads(run(COMMAND, "evaluate", model, test, "--json")[2])["accuracy"]
                if "imdb" in name
                else None
            )
            corpora.print_row(
                name,
                f"{size:.0f}",
                f"{took:.0f}",
                f"{size / took:.1f}",
                f"{peak:.0f}",
                f"{score:.3f}" if score else "",
            )
        size = write(data, (corpora.sample(folder, "imdb", None, seed) for seed in range(6)))
        took, peak, printed = run(HASHING_RECIPE, data, test)
        score, scoring = map(float, printed.split())
        name, took = "scikit-learn's hashing and SGD: imdb × 6, shuffled", took - scoring
        corpora.print_row(
            name, f"{size:.0f}", f"{took:.0f}", f"{size / took:.1f}", f"{peak:.0f}", f"{score:.3f}"
        )


def cluster(folder):
    import dask.dataframe
    from distributed import Client, LocalCluster

    (texts, labels), test = corpora.read(folder, "imdb"), corpora.read(folder, "imdb", "test")
    table = (
        pa.table({"text": texts, "label": labels})
        .to_pandas()
        .sort_values("label", ignore_index=True)
    )
    frame = dask.dataframe.from_pandas(table, npartitions=4)
    corpora.print_header(
        "imdb, sorted by class", "Local, s", "Two workers, s", "Local accuracy", "Cluster accuracy"
    )
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as workers, Client(workers) as client:
        client.run(termwise.warmup)
        for learner in ("nb", "svm"):
            model, started = termwise.TextClassifier(learner=learner), time.perf_counter()
            model.fit(texts, labels)
            middle, fitted = time.perf_counter(), termwise.dask.fit(model, frame.text, frame.label)
            times = f"{middle - started:.1f}", f"{time.perf_counter() - middle:.1f}"
            corpora.print_row(
                f"`{learner}`", *times, *(f"{own.score(*test):.4f}" for own in (model, fitted))
            )


def past_32_bits(folder):
    documents, words = 2200, 1_000_000
    column = pa.array(["ha " * words] * (documents - 1) + ["the end"], pa.large_string())
    vectorizer = termwise.CountVectorizer()
    counts = vectorizer.fit_transform(column)
    assert vectorizer.term_counts_.tolist() == [1, (documents - 1) * words, 1]
    assert counts[-1].toarray().tolist() == [[1, 0, 1]]
    print(f"\nRight: a count of {vectorizer.term_counts_[1]:,}, in {column.nbytes:,} bytes.")


if __name__ == "__main__":
    parser = corpora.parser(__doc__)
    parser.add_argument("--only", default="", help="a pattern for the tables to make")
    options = parser.parse_args()
    termwise.warmup()
    for table in (streams, cluster, past_32_bits):
        if re.search(options.only, table.__name__):
            table(options.corpora)
