"""A little of each main kind of work, on the kernels. `platforms.py` compares the results.

python scripts/main_job.py RESULTS.json
"""

import io
import json
import platform
import sys
import tempfile
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pyarrow.csv
import sklearn
from sklearn.feature_extraction import text as sklearn_text

import termwise
from termwise.cli.main import main

SAMPLE = Path(__file__).resolve().parent.parent / "sample"


def read(name):
    table = pyarrow.csv.read_csv(SAMPLE / name)
    return table["text"].to_pylist(), table["label"].to_pylist()


def entries(matrix):
    return [part.tolist() for part in (matrix.indptr, matrix.indices, matrix.data)]


def features(texts):
    for name, options in (
        ("words", {"ngram_range": (1, 2)}),
        ("characters", {"analyzer": "char_wb", "ngram_range": (2, 3)}),
    ):
        vectorizer = termwise.CountVectorizer(**options)
        counts = vectorizer.fit_transform(texts)
        yield name, [vectorizer.get_feature_names_out().tolist(), *entries(counts)]
    yield "hashing", entries(termwise.HashingVectorizer().transform(texts))
    weights = termwise.TfidfVectorizer().fit_transform(texts)
    yield "tf-idf", entries(weights)
    transformer = termwise.TfidfTransformer().fit(weights)
    yield (
        "copy=False",
        np.shares_memory(transformer.transform(weights, copy=False).data, weights.data),
    )


def is_patch_exact(texts):
    """Compare with scikit-learn on this platform, since its ties and its rounding vary."""
    vectorizer = sklearn_text.TfidfVectorizer(ngram_range=(1, 2), max_features=500)
    expected = entries(vectorizer.fit_transform(texts)), vectorizer.vocabulary_
    with termwise.patch_sklearn():
        return (entries(vectorizer.fit_transform(texts)), vectorizer.vocabulary_) == expected


def command(*words):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as printed:
        status = main([*map(str, words), "--json"])
        printed.seek(0)
        output = printed.read()
    if status:
        sys.exit(status)
    return json.loads(output)


def classification(texts):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.termwise")
        command("train", SAMPLE / "train.csv", "-o", path)
        yield "labels", termwise.load(path).predict(texts).tolist()
        explanation = command("explain", path, "我的快递还没到, where is my parcel?")
        yield (
            "explanation",
            [explanation["label"], [term for term, _ in explanation["contributions"][:3]]],
        )


if __name__ == "__main__":
    print(sys.platform, platform.machine(), platform.python_version(), sklearn.__version__)
    warnings.filterwarnings("error", "Numba cannot")
    train, test = read("train.csv")[0], read("test.csv")[0]
    with termwise.use_route("compiled"):
        results = {**dict(features(train)), "patch": is_patch_exact(train)}
        results.update(classification(test))
    if not results["patch"]:
        sys.exit("The patch changed scikit-learn's result.")
    Path(sys.argv[1]).write_text(json.dumps(results))
