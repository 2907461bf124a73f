"""Redo the experiments of Yao and Li (2021), and try every scheme under naive Bayes.

python -m benchmarks.paper CORPORA

All on training splits, with words alone. Alpha is tuned inside each fold unless a row says not.
"""

import numpy as np
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from benchmarks import corpora
from termwise import TextClassifier
from termwise.assess import describe_terms
from termwise.assess.crossval import Folds
from termwise.metrics import macro_f1
from termwise.weighting.schemes import SCHEMES

WORDS = ["fighting", "awkward", "sincere"]
SAMPLES, REPEATS, FOLDS = 20, 3, 5


def mean_and_interval(values, overlap=0.0):
    """A 95% t interval. `overlap` is Nadeau and Bengio's correction for shared training rows."""
    error = np.std(values, ddof=1) * np.sqrt(1 / len(values) + overlap)
    return f"{np.mean(values):.2f} ± {stats.t.ppf(0.975, len(values) - 1) * error:.2f}"


def imdb_tables(folder):
    """Tables 1 to 3 as one: means over random samples, for positive and negative reviews."""
    headers = "Frequency, %", "Documents, %", "TF-IDF × 10⁴", "TF-IDF-CI × 10⁴"
    corpora.print_header("Reviews", "Word", "Class", *headers)
    for size in (200, 500, 1000):
        rows = {}
        for seed in range(SAMPLES):
            texts, labels = corpora.sample(folder, "imdb", size, seed)
            found = {
                (row.term, row.label): row
                for word in WORDS
                for row in described(texts, labels, word)
            }
            for key in (
                (word, label) for word in WORDS for label in sorted(set(labels), reverse=True)
            ):
                figures = list(vars(found[key]).values())[2:] if key in found else [0] * 4
                rows.setdefault(key, []).append(np.multiply(figures, [100, 100, 1e4, 1e4]))
        for key, samples in rows.items():
            frequency, spread, *weights = np.transpose(samples)
            corpora.print_row(
                size,
                *key,
                f"{frequency.mean():.4f}",
                f"{spread.mean():.1f}",
                *map(mean_and_interval, weights),
            )


def described(texts, labels, word):
    try:
        return describe_terms(texts, labels, [word])
    except ValueError:  # The sample lacks the word.
        return []


def bayes(scheme, **options):
    return TextClassifier(
        scheme=scheme, learner="nb", ngram_range=(1, 1), min_df=1, sublinear_tf=False, **options
    )


def by_fold(model, splits):
    """Return precision, recall and F1 in percent, by fold, measure and class."""
    scores = []
    for folds in splits:
        truth, chosen = folds.examples.labels.indicator(), folds.predict(model)[0]
        scores += [
            precision_recall_fscore_support(truth[test], chosen[test], zero_division=0)[:3]
            for test in folds.tests
        ]
    return 100 * np.array(scores)


def sogou_table(folder):
    """Table 4, with repeated cross-validation."""
    texts, labels = corpora.read(folder, "sogou")
    splits = [Folds.of(texts, labels, None, FOLDS, 2 * seed) for seed in range(REPEATS)]
    classes, overlap = splits[0].examples.labels.classes, 1 / (FOLDS - 1)
    corpora.print_header(
        "Scheme", "Alpha", *classes, "Macro-F1", "Gain over TF-IDF", "Gain for 健康"
    )
    for alpha in (1.0, "auto"):
        baseline = None
        for scheme in ("tfidf-classic", "di", "ci", "ci-scaled"):
            scores = by_fold(bayes(scheme, alpha=alpha, stop_words="zh"), splits)
            baseline = scores if baseline is None else baseline
            cells = [" / ".join(f"{value:.1f}" for value in own) for own in scores.mean(axis=0).T]
            gains = (scores - baseline)[:, 2]
            figures = scores[:, 2].mean(axis=1), gains.mean(axis=1), gains[:, classes == "健康"]
            corpora.print_row(
                f"`{scheme}`", alpha, *cells, *(mean_and_interval(own, overlap) for own in figures)
            )


def all_schemes(folder):
    """Macro-F1 of pooled folds, on up to 5,000 rows of each corpus."""
    splits = [
        Folds.of(*corpora.sample(folder, name, 5000), None, 3, 0) for name in corpora.CLASSIFIED
    ]
    corpora.print_header("Scheme", *corpora.CLASSIFIED, "Mean")
    for scheme in SCHEMES:
        scores = [
            100 * macro_f1(folds.examples.labels.indicator(), folds.predict(bayes(scheme))[0])
            for folds in splits
        ]
        corpora.print_row(f"`{scheme}`", *(f"{score:.1f}" for score in [*scores, np.mean(scores)]))


def skew_table(folder):
    """Mean F1 of reuters-r52's classes, by their number of rows."""
    folds = Folds.of(*corpora.read(folder, "reuters-r52"), None, FOLDS, 0)
    truth = folds.examples.labels.indicator()
    band = np.digitize(truth.sum(axis=0), [20, 100])
    names = "under 20 rows", "20 to 99", "100 or more"
    corpora.print_header(
        "Scheme",
        "Alpha",
        *(f"{n} classes, {name}" for n, name in zip(np.bincount(band), names, strict=True)),
        "Accuracy",
    )
    for alpha in (1.0, "auto"):
        for scheme in ("tfidf-classic", "ci", "ci-scaled"):
            chosen = folds.predict(bayes(scheme, alpha=alpha))[0]
            f1 = precision_recall_fscore_support(truth, chosen, zero_division=0)[2]
            figures = [*(f1[band == number].mean() for number in range(3)), chosen[truth].mean()]
            corpora.print_row(f"`{scheme}`", alpha, *(f"{100 * figure:.1f}" for figure in figures))


if __name__ == "__main__":
    folder = corpora.parser(__doc__).parse_args().corpora
    for table in (imdb_tables, sogou_table, skew_table, all_schemes):
        table(folder)
