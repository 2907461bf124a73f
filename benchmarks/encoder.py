"""What a sentence encoder adds to the terms, and what it costs in training time, latency and size.

python -m benchmarks.encoder CORPORA [NAME ...] [--encoder NAME]
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import termwise
from benchmarks import corpora
from termwise.classify.encoder.vectors import CachedEncoder

NAMES = ["banking77", "clinc150", "agnews", "germeval", "thucnews-titles"]
ROWS_A_CLASS = 5
SAMPLES = 5
TIMED_TEXTS = 300


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def few_rows(texts, labels, seed):
    order = np.random.default_rng(seed).permutation(len(texts))
    shuffled = np.array(labels)[order]
    rows = np.concatenate([order[shuffled == own][:ROWS_A_CLASS] for own in np.unique(labels)])
    return [texts[row] for row in rows], [labels[row] for row in rows]


def accuracies(terms, both, encode, training, test):
    """Score the terms, the encoder under a logistic regression, its own part, and both together."""
    (texts, labels), model = test, both.model_
    peer = LogisticRegression(C=30, max_iter=1000).fit(encode(training[0]), training[1])
    answers = [terms.predict(texts), peer.predict(encode(texts)), None, both.predict(texts)]
    if model.encoder is not None:
        answers[2] = model.classes[model.encoder.kernel(encode(texts)).argmax(axis=1)]
    scores = [np.nan if own is None else 100 * np.mean(own == labels) for own in answers]
    return [*scores, model.notes["encoder_share"]]


def accuracy_row(name, results):
    *scores, share = np.mean(results, axis=0)
    cells = ("unused" if np.isnan(score) else f"{score:.1f}" for score in scores)
    return name, *cells, f"{share:.2f}"


def costs(model, fit_seconds, texts):
    """Return the seconds of the fit, milliseconds for a text alone and in a batch, and megabytes."""
    texts = texts[:TIMED_TEXTS]
    model.model_.warm_up()
    one = min(timed(lambda: [model.predict_proba([text]) for text in texts])[0] for _ in range(2))
    batch = min(timed(lambda: model.predict_proba(texts))[0] for _ in range(2))
    with tempfile.TemporaryDirectory() as folder:
        termwise.save(model, path := Path(folder, "model"))
        size = path.stat().st_size / 1e6
    return fit_seconds, 1e3 * one / len(texts), 1e3 * batch / len(texts), size


def out_of_scope(folder, model):
    texts, labels = corpora.read(folder, "clinc150", "test")
    passed = ~model.needs_review(texts, 0.95)
    flagged = model.needs_review(corpora.read(folder, "clinc150", "out-of-scope-test")[0], 0.95)
    correct = (model.predict(texts) == labels)[passed]
    return [f"{own.mean():.1%}" for own in (flagged, passed, correct)]


def fitted(training, encoder):
    """Return the seconds and the model, for the terms alone and then with the encoder."""
    return [
        timed(lambda: termwise.TextClassifier(encoder=own).fit(*training))
        for own in (None, encoder)
    ]


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--encoder", default="Xenova/all-MiniLM-L6-v2")
    options = parser.parse_args()
    termwise.warmup()
    encode, cost_rows, review_rows = CachedEncoder(options.encoder), [], []
    corpora.print_header(
        "Corpus", "Terms", "Encoder and logistic regression", "Encoder's part", "Both", "Share"
    )
    for name in options.names:
        training, test = (corpora.read(options.corpora, name, own) for own in ("train", "test"))
        if name == "banking77":
            results = []
            for few in (few_rows(*training, seed) for seed in range(SAMPLES)):
                (_, terms), (_, both) = fitted(few, options.encoder)
                results.append(accuracies(terms, both, encode, few, test))
            corpora.print_row(*accuracy_row(f"{name}, {ROWS_A_CLASS} rows a class", results))
        (_, terms), (took, both) = fitted(training, options.encoder)
        corpora.print_row(*accuracy_row(name, [accuracies(terms, both, encode, training, test)]))
        cost_rows.append((name, *(f"{cost:.3g}" for cost in costs(both, took, test[0]))))
        if name == "clinc150":
            for title, model in (("Terms", terms), ("Both", both)):
                review_rows.append((title, *out_of_scope(options.corpora, model)))
    corpora.print_header("clinc150 at 0.95", "Out of scope, flagged", "Others, passed", "Right")
    for row in review_rows:
        corpora.print_row(*row)
    corpora.print_header(
        "Corpus", "Fit, s", "One text, ms", "In a batch, ms a text", "Model file, MB"
    )
    for row in cost_rows:
        corpora.print_row(*row)


if __name__ == "__main__":
    main()
