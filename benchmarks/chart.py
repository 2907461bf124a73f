"""Time one job of each kind beside its peer, and draw the README's chart of speed.

python -m benchmarks.chart CORPORA [--output docs/speed.svg]
"""

import warnings
from functools import partial
from pathlib import Path

import joblib
import matplotlib as mpl
from matplotlib.figure import Figure
from sklearn import feature_extraction as sklearn

import termwise
from benchmarks import corpora, similarity, speed
from benchmarks.accuracy import FastText, peers
from benchmarks.speed import seconds

CHART = Path(__file__).parent.parent / "docs" / "speed.svg"


def race_vectorizers(prepare, must_agree=True):
    theirs, expected = seconds(prepare(sklearn))
    ours, result = seconds(prepare(termwise))
    assert not must_agree or speed.is_same(result, expected), "the results differ"
    return theirs, ours


def race_training(folder, name, make_peer):
    texts, labels = corpora.read(folder, name)
    theirs = seconds(lambda: make_peer(texts).fit(texts, labels))[0]
    return theirs, seconds(lambda: termwise.TextClassifier().fit(texts, labels), 5)[0]


def races(folder):
    """Yield each job, its peer, and a function that returns the peer's seconds and termwise's."""
    threads = joblib.cpu_count()
    vectorizing = dict(speed.text_cases(folder, "imdb"))
    yield "Tf-idf of English words", "scikit-learn", partial(race_vectorizers, vectorizing["words"])
    yield (
        "Tf-idf of Chinese words",
        "scikit-learn with rjieba",
        partial(race_vectorizers, vectorizing[speed.CHINESE], must_agree=False),
    )
    training = partial(race_training, folder, "20newsgroups")
    yield (
        "Training a classifier",
        "scikit-learn's tf-idf and LinearSVC",
        partial(training, lambda texts: peers(texts)[1]),
    )
    yield "Training a classifier", "fastText", partial(training, lambda _: FastText())
    yield (
        "Indexing for BM25 search",
        "bm25s",
        partial(similarity.race_index, folder, "imdb", times_search=False, threads=threads),
    )

    def matrices():
        queries, documents = similarity.splits(folder, "banking77")
        fitted = termwise.TfidfVectorizer(**similarity.TRIGRAMS).fit(documents)
        return fitted.transform(queries), fitted.transform(documents)

    yield (
        "Finding the 10 nearest texts",
        "sparse_dot_topn",
        partial(similarity.race_top_k, matrices, k=10, threshold=0.0, threads=threads),
    )


def draw(results, path):
    """Draw a bar for each job, peer, peer's seconds and termwise's seconds."""
    figure = Figure(figsize=(8, 0.5 * len(results) + 0.7), layout="constrained")
    axes = figure.subplots()
    ratios = [theirs / ours for _, _, theirs, ours in results]
    bars = axes.barh([f"{job}\nagainst {peer}" for job, peer, _, _ in results], ratios, height=0.6)
    axes.bar_label(bars, [f"{ratio:.1f}×" for ratio in ratios], padding=4, fontweight="bold")
    axes.axvline(1, color="black", linewidth=0.8, linestyle=":")
    axes.set_xlabel("termwise's speed, as a multiple of the peer's (the dotted line)")
    axes.margins(x=0.12)
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "termwise"}):
        figure.savefig(path, metadata={"Date": None})


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("--output", type=Path, default=CHART, help="the chart's file")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    termwise.warmup()
    results = []
    corpora.print_header("Job", "Peer", "Peer, s", "termwise, s", "Ratio")
    for job, peer, race in races(options.corpora):
        theirs, ours = race()
        corpora.print_row(job, peer, f"{theirs:.3g}", f"{ours:.3g}", f"{theirs / ours:.1f}x")
        results.append((job, peer, theirs, ours))
    draw(results, options.output)


if __name__ == "__main__":
    main()
