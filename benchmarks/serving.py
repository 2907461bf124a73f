"""The classifier in service, beside its peers: latency, start-up, training time, size and memory.

python -m benchmarks.serving CORPORA [NAME ...] [--only PARTS]
"""

import csv
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import termwise
from benchmarks import corpora, inputs
from benchmarks.accuracy import FastText, peers
from benchmarks.speed import seconds

SHORT = ["agnews", "thucnews-titles", "germeval", "banking77", "clinc150"]
COMMAND = [sys.executable, "-m", "termwise"]
UNPICKLE = """
import csv, pickle, sys
rows = [row["text"] for row in csv.DictReader(open(sys.argv[2], encoding="utf-8"))]
print(pickle.load(open(sys.argv[1], "rb")).predict(rows))
"""
SERVE = """
import csv, sys, time, termwise
model, slowest = termwise.load(sys.argv[1]), 0
texts = [row["text"] for row in csv.DictReader(open(sys.argv[2], encoding="utf-8"))]
for call in range(10_000):
    started = time.perf_counter()
    model.predict_proba([texts[call % len(texts)]])
    slowest = max(slowest, time.perf_counter() - started)
    time.sleep(0.002)
print(slowest)
"""
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20)
"""


def write_csv(path, texts, labels):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, labels, strict=True)])
    return path


def output_of(*command, **variables):
    environment = os.environ | variables
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout


def on_unseen_text(work, fitted, known):
    """Time one call on a fresh copy of a model, whose caches have met only the `known` texts."""
    model = pickle.loads(pickle.dumps(fitted))
    model.predict_proba(known)
    started = time.perf_counter()
    work(model)
    return time.perf_counter() - started


def latency(folder, names, _):
    """fastText gets its lines as it was trained on them: lowered and, if Chinese, cut by rjieba.

    Only that cutting is timed. It gives its best class, and termwise the probabilities of all.
    """
    corpora.print_header(
        "Corpus",
        "One text, µs",
        "fastText, µs",
        "Ratio",
        "In a batch, µs",
        "fastText, µs",
        "Ratio",
        "explain, µs",
    )
    for name in names or SHORT:
        training, texts = corpora.read(folder, name), corpora.read(folder, name, "test")[0][:3000]
        ours, theirs = termwise.TextClassifier().fit(*training), FastText()
        theirs.fit(*training)
        lines, line = (
            (texts, theirs.line)
            if theirs.cut is not str.split
            else (list(map(theirs.line, texts)), str)
        )
        known = training[0][:3000]
        works = [
            lambda model: [model.predict_proba([text]) for text in texts],
            lambda _: [theirs.model.predict([line(text)]) for text in lines],
            lambda model: model.predict_proba(texts),
            lambda _: theirs.model.predict(list(map(line, lines))),
            lambda model: [model.explain(text) for text in texts[:1000]],
        ]
        times = [[on_unseen_text(work, ours, known) for work in works] for _ in range(11)]
        counts = [len(texts)] * 4 + [len(texts[:1000])]
        one, their_one, batch, their_batch, explain = 1e6 * np.median(times, axis=0) / counts
        corpora.print_row(
            name,
            *(f"{one:.1f}", f"{their_one:.1f}", f"{their_one / one:.2f}x"),
            *(f"{batch:.1f}", f"{their_batch:.1f}", f"{their_batch / batch:.1f}x"),
            f"{explain:.0f}",
        )


def training(folder, names, scratch):
    corpora.print_header("Corpus", "Fit, s", "scikit-learn, s", "Ratio", "Model file, MB")
    for name in names or [*SHORT, "reuters-r52", "imdb", "20newsgroups"]:
        texts, labels = corpora.read(folder, name)
        theirs = seconds(lambda: peers(texts)[1].fit(texts, labels), 3)[0]
        ours, model = seconds(lambda: termwise.TextClassifier().fit(texts, labels), 3)
        termwise.save(model, scratch / "model")
        size = (scratch / "model").stat().st_size / 1e6
        corpora.print_row(
            name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x", f"{size:.1f}"
        )


def commands(folder, names, scratch):
    """The peer is a process that unpickles the 1-2-gram pipeline and predicts the same 100 rows."""
    corpora.print_header("Corpus", "`predict`, s", "`explain`, s", "scikit-learn, s", "Ratios")
    for name in names or ["agnews", "clinc150", "20newsgroups"]:
        texts, labels = corpora.read(folder, name)
        termwise.save(termwise.TextClassifier().fit(texts, labels), scratch / "model")
        (scratch / "pickle").write_bytes(pickle.dumps(peers(texts)[1].fit(texts, labels)))
        texts, labels = corpora.sample(folder, name, 100, split="test")
        rows = write_csv(scratch / "rows.csv", texts, labels)
        predict, explain, theirs = (
            seconds(lambda command=command: output_of(*command), 4)[0]
            for command in (
                [*COMMAND, "predict", scratch / "model", rows],
                [*COMMAND, "explain", scratch / "model", texts[0]],
                [sys.executable, "-c", UNPICKLE, scratch / "pickle", rows],
            )
        )
        ratios = f"{theirs / predict:.1f}x, {theirs / explain:.1f}x"
        corpora.print_row(name, f"{predict:.2f}", f"{explain:.2f}", f"{theirs:.2f}", ratios)


def many_classes(folder, _, scratch):
    """The rows are lines of 20newsgroups, and a class is a run of them."""
    lines = inputs.lines(corpora.read(folder, "20newsgroups")[0], 200_000)

    def peak(*arguments):
        return f"{float(output_of(sys.executable, '-c', PEAK, *COMMAND, *arguments)):.2f} GB"

    def in_classes(n_rows, n_classes):
        labels = [f"class {row * n_classes // n_rows}" for row in range(n_rows)]
        return write_csv(scratch / f"{n_rows}.csv", lines[:n_rows], labels)

    corpora.print_header("Work", "Result")
    took = seconds(
        lambda: termwise.TextClassifier().fit(lines[:50_000], np.arange(50_000) // 100), 0.1
    )[0]
    corpora.print_row("`fit` on 50,000 lines in 500 classes", f"{took:.1f} s")
    model = scratch / "model"
    for n_rows, n_classes in [(2_000, 100), (200_000, 1_000)]:
        work = f"`train --stream`, {n_rows:,} lines in {n_classes:,} classes"
        corpora.print_row(
            work, peak("train", "--stream", in_classes(n_rows, n_classes), "-o", model)
        )
    output_of(*COMMAND, "train", in_classes(20_000, 2_000), "-o", model)
    work = "`predict`, 100,000 lines in 2,000 classes"
    corpora.print_row(
        work, peak("predict", model, in_classes(100_000, 2), "-o", scratch / "out.csv")
    )


def cold_start(folder, _, scratch):
    """Each starts with an empty kernel cache. The service gets a request every 2 ms."""
    termwise.save(termwise.TextClassifier().fit(*corpora.read(folder, "agnews")), scratch / "model")
    rows = write_csv(scratch / "rows.csv", *corpora.read(folder, "agnews", "test"))
    corpora.print_header("On an empty kernel cache", "Seconds")
    slowest = output_of(
        sys.executable, "-c", SERVE, scratch / "model", rows, NUMBA_CACHE_DIR=str(scratch / "a")
    )
    corpora.print_row("The slowest of 10,000 one-text calls", f"{float(slowest):.3f}")
    started = time.perf_counter()
    output_of(*COMMAND, "warmup", NUMBA_CACHE_DIR=str(scratch / "b"))
    corpora.print_row("`termwise warmup`", f"{time.perf_counter() - started:.1f}")


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--only", default="", help="a pattern for the names of the parts to run")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    termwise.warmup()
    for part in (latency, training, commands, many_classes, cold_start):
        if re.search(options.only, part.__name__):
            with tempfile.TemporaryDirectory() as scratch:
                part(options.corpora, options.names, Path(scratch))


if __name__ == "__main__":
    main()
