"""TextClassifier beside two scikit-learn pipelines: test scores, calibration and time to fit.

python -m benchmarks.accuracy CORPORA [NAME ...] [--fasttext]
"""

import tempfile
import time
import warnings

import numpy as np
import rjieba
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import termwise
from benchmarks import corpora


def is_chinese(texts):
    return sum("\u4e00" <= character <= "\u9fff" for character in "".join(texts[:50])) > 0.3 * len(
        "".join(texts[:50])
    )


def peers(texts, multilabel=False):
    """Return scikit-learn's default pipeline, and the one with sublinear 1-2-grams."""
    words = {"tokenizer": rjieba.cut, "token_pattern": None} if is_chinese(texts) else {}
    return [
        make_pipeline(
            TfidfVectorizer(**words, **options),
            OneVsRestClassifier(LinearSVC()) if multilabel else LinearSVC(),
        )
        for options in ({}, {"ngram_range": (1, 2), "sublinear_tf": True})
    ]


class FastText:
    """Bigrams, 25 epochs and a rate of 1, on two threads. It is not tuned."""

    def fit(self, texts, labels):
        import fasttext

        self.cut = rjieba.cut if is_chinese(texts) else str.split
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            for row in np.random.default_rng(0).permutation(len(texts)):
                print(f"__label__{labels[row].replace(' ', '~')}", self.line(texts[row]), file=file)
            file.flush()
            self.model = fasttext.train_supervised(
                file.name, wordNgrams=2, epoch=25, lr=1.0, thread=2, verbose=0
            )

    def line(self, text):
        return " ".join(" ".join(self.cut(text.lower())).replace("\0", " ").split())

    def predict(self, texts):
        found = self.model.predict(list(map(self.line, texts)))[0]
        return [best.removeprefix("__label__").replace("~", " ") for (best,) in found]


def calibration_error(model, texts, labels):
    """The mean gap between confidence and accuracy, over 15 bins of equal width."""
    probabilities = model.predict_proba(texts)
    confidence, correct = (
        probabilities.max(axis=1),
        model.classes_[probabilities.argmax(axis=1)] == labels,
    )
    return np.abs(
        np.bincount(np.minimum(confidence * 15, 14).astype(int), confidence - correct)
    ).sum() / len(texts)


def seconds_to_fit(model, texts, labels):
    started = time.perf_counter()
    model.fit(texts, labels)
    return time.perf_counter() - started


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("names", nargs="*", default=[*corpora.CLASSIFIED, "reuters-multilabel"])
    parser.add_argument("--fasttext", action="store_true", help="add fastText as a peer")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    termwise.warmup()
    others = ["scikit-learn", "Sublinear 1-2-grams", *["fastText"] * options.fasttext]
    corpora.print_header(
        "Corpus",
        "termwise",
        *others,
        "Calibration error",
        "Fit, s",
        *(f"{name}, s" for name in others[1:]),
    )
    for name in options.names:
        (texts, labels), (new, truth) = (
            corpora.read(options.corpora, name, s) for s in ("train", "test")
        )
        multilabel, ours = isinstance(labels[0], list), termwise.TextClassifier()
        flags = MultiLabelBinarizer().fit(labels).transform if multilabel else list
        models = peers(texts, multilabel) + [FastText()] * (options.fasttext and not multilabel)
        times = [
            seconds_to_fit(ours, texts, labels),
            *(seconds_to_fit(m, texts, flags(labels)) for m in models),
        ]
        predictions = [flags(ours.predict(new)), *(model.predict(new) for model in models)]
        scores = [
            f"{100 * f1_score(flags(truth), own, average='micro' if multilabel else 'macro'):.1f}"
            for own in predictions
        ]
        error = "" if multilabel else f"{calibration_error(ours, new, truth):.3f}"
        gap = [""] * (len(others) - len(models))
        corpora.print_row(
            name, *scores, *gap, error, *(f"{own:.1f}" for own in times[:1] + times[2:]), *gap
        )


if __name__ == "__main__":
    main()
