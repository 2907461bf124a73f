"""Time the other ways in: containers, other libraries, growth, schemes, files, start-up and memory.

python -m benchmarks.interfaces CORPORA [--only NAME]
"""

import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse
from sklearn.feature_extraction import text as sklearn_text

import termwise
from benchmarks import corpora, inputs
from benchmarks.speed import seconds
from termwise.weighting.schemes import SCHEMES


def polars_counts(texts):
    """Count words with Polars's own expressions."""
    words = pl.col("text").str.to_lowercase().str.extract_all(r"\w\w+")
    frame = pl.DataFrame({"text": texts}).with_row_index().select("index", words).explode("text")
    cells = (
        frame.drop_nulls()
        .group_by("index", "text")
        .len()
        .with_columns(pl.col("text").rank("dense") - 1)
    )
    counts, rows, columns = (cells[name].to_numpy() for name in ("len", "index", "text"))
    return sparse.csr_matrix((counts, (rows, columns)))


def containers(folder):
    texts = corpora.read(folder, "imdb")[0]
    theirs = seconds(lambda: sklearn_text.CountVectorizer().fit_transform(texts))[0]
    columns = {
        "list": texts,
        "pandas": pd.Series(texts),
        "Polars": pl.Series(texts),
        "Arrow": pa.array(texts),
    }
    rows = {
        f"termwise, {name}": lambda own=own: termwise.CountVectorizer().fit_transform(own)
        for name, own in columns.items()
    }
    rows["termwise, generator"] = lambda: termwise.CountVectorizer().fit_transform(
        text for text in texts
    )
    rows["A Polars recipe"] = lambda: polars_counts(texts)
    from lenlp.sparse import CountVectorizer

    rows["lenlp, whose words differ"] = lambda: CountVectorizer(normalize=True).fit_transform(texts)
    corpora.print_header("Counting words", "Seconds", "Ratio to scikit-learn")
    for name, work in rows.items():
        ours = seconds(work)[0]
        corpora.print_row(name, f"{ours:.3f}", f"{theirs / ours:.1f}x")


def growth(folder):
    texts = corpora.read(folder, "imdb")[0]
    jobs = {
        "words": (lambda n: texts[: 2500 * n], {}),
        "word 1-2-grams": (lambda n: texts[: 2500 * n], {"ngram_range": (1, 2)}),
        "one-line documents": (lambda n: inputs.lines(texts, 100_000 * n), {}),
        "one document": (lambda n: [" ".join(texts[: 2500 * n])], {}),
        "nearly every word new": (lambda n: inputs.new_words(4000 * n), {}),
    }
    corpora.print_header("Ten times the input", "Seconds before", "After", "Ratio")
    for name, (make, options) in jobs.items():
        fit = termwise.TfidfVectorizer(**options).fit_transform
        before, after = (seconds(partial(fit, make(n)))[0] for n in (1, 10))
        corpora.print_row(name, f"{before:.3f}", f"{after:.3f}", f"{after / before:.1f}")


def weighting(folder):
    texts, labels = corpora.read(folder, "20newsgroups")
    counts = termwise.CountVectorizer().fit_transform(texts)
    many = np.random.default_rng(0).integers(0, 500, len(texts))
    corpora.print_header("`TermWeighter.fit_transform`", "20 classes, s", "500 classes, s")
    for scheme in SCHEMES:
        weighter = termwise.TermWeighter(scheme)
        times = (
            seconds(lambda y=y, own=weighter: own.fit_transform(counts, y), 0.2)[0]
            for y in (labels, many)
        )
        corpora.print_row(f"`{scheme}`", *(f"{own:.2f}" for own in times))


def saving(folder):
    texts = corpora.read(folder, "imdb")[0]
    ours = termwise.TfidfVectorizer(ngram_range=(1, 2)).fit(texts)
    theirs = termwise.to_sklearn(ours)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model")
        corpora.print_header(
            f"{len(ours.idf_):,} terms", "Save, s", "Load and transform 1,000 texts, s", "MB"
        )
        for name, save, load in [
            ("termwise", lambda: termwise.save(ours, path), lambda: termwise.load(path)),
            (
                "scikit-learn, pickled",
                lambda: path.write_bytes(pickle.dumps(theirs)),
                lambda: pickle.loads(path.read_bytes()),
            ),
        ]:
            times = seconds(save)[0], seconds(lambda load=load: load().transform(texts[:1000]))[0]
            corpora.print_row(name, *(f"{own:.2f}" for own in times), path.stat().st_size // 10**6)


PRELUDE = """
import atexit, re, sys, time
def kilobytes(name):
    return re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(kilobytes("VmHWM"), file=sys.stderr))
"""
COMMAND = "from termwise.cli.main import main; sys.exit(main())"
FOUR_SENTENCES = """
from {} import TfidfVectorizer
TfidfVectorizer().fit_transform(["A cat sat.", "Dogs run.", "Rain fell.", "We left."])
"""
FIRST_CALL = """
from termwise import TfidfVectorizer
texts, times = [f"Word{number % 999} in a café" for number in range(100_000)], [time.perf_counter()]
for _ in range(2):
    TfidfVectorizer().fit_transform(texts)
    times.append(time.perf_counter())
print((times[1] - times[0]) - (times[2] - times[1]))
"""
PEAK = """
import pyarrow as pa, pyarrow.parquet as pq
from {} import TfidfVectorizer
texts = pq.read_table(sys.argv[1])["text"].to_pylist()
TfidfVectorizer(ngram_range=(1, 2)).fit_transform(texts[:1000])
pa.default_memory_pool().release_unused()
with open("/proc/self/clear_refs", "w") as resets_the_peak:
    resets_the_peak.write("5")
print(kilobytes("VmRSS"))
TfidfVectorizer(ngram_range=(1, 2)).fit_transform(texts)
"""


def run(program, *arguments, **variables):
    """Run Python in a new process. Return its seconds, its peak memory in MB, and what it printed."""
    started, env = time.perf_counter(), {**os.environ, **variables}
    command = [sys.executable, "-c", PRELUDE + program, *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, int(done.stderr.split()[-1]) / 1000, done.stdout


def commands(folder):
    with tempfile.TemporaryDirectory() as scratch:
        data, model = Path(scratch, "imdb.csv"), Path(scratch, "model")
        pd.read_parquet(folder / "imdb/train.parquet").to_csv(data, index=False)
        corpora.print_header("Command, on imdb as CSV", "Seconds", "Peak MB")
        for name, *arguments in [
            ("train", data, "-o", model),
            ("predict", model, data),
            ("evaluate", model, data),
            ("explain", model, "Slow, but worth it"),
            ("terms", data),
            ("vectorize", data, "-o", model.with_suffix(".npz")),
            ("audit", data),
        ]:
            took, peak, _ = run(COMMAND, name, *arguments)
            corpora.print_row(f"`{name}`", f"{took:.1f}", f"{peak:.0f}")


def start_up(folder):
    with tempfile.TemporaryDirectory() as empty:
        ours, theirs = (
            np.median(
                [run(FOUR_SENTENCES.format(module), NUMBA_CACHE_DIR=empty)[0] for _ in range(5)]
            )
            for module in ("termwise", "sklearn.feature_extraction.text")
        )
        cold, *warm = (float(run(FIRST_CALL, NUMBA_CACHE_DIR=empty)[2]) for _ in range(4))
    corpora.print_header("Start-up", "Seconds")
    corpora.print_row(
        "A process that vectorises four sentences, empty cache",
        f"{ours:.2f}, {ours / theirs:.2f} of scikit-learn's",
    )
    corpora.print_row("Compiling the word path, once", f"{cold:.1f}")
    corpora.print_row("Loading it in a later process", f"{np.median(warm):.2f}")


def memory(folder):
    corpora.print_header("Word 1-2-grams", "Peak MB above the input")
    for module in ("sklearn.feature_extraction.text", "termwise"):
        _, peak, before = run(PEAK.format(module), folder / "imdb/train.parquet")
        corpora.print_row(module.partition(".")[0], f"{peak - int(before) / 1000:.0f}")


if __name__ == "__main__":
    parser = corpora.parser(__doc__)
    parser.add_argument("--only", default="", help="a pattern for the tables to make")
    options = parser.parse_args()
    termwise.warmup()
    for table in (containers, growth, weighting, saving, commands, start_up, memory):
        if re.search(options.only, table.__name__):
            table(options.corpora)
