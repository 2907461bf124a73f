"""Cross-validate the classifier's defaults against alternatives. No test split is read.

python -m benchmarks.defaults CORPORA [--rows 5000]

The last row leaves each corpus out in turn: it picks the best setting on the others, and scores
that on the one left out, beside the better of the two scikit-learn pipelines.
"""

import warnings

import numpy as np
from sklearn.base import clone

from benchmarks import corpora
from benchmarks.accuracy import peers
from termwise import TextClassifier
from termwise.assess.crossval import Folds
from termwise.metrics import macro_f1

ALTERNATIVES = [
    {},
    {"scheme": "tfidf"},
    {"scheme": "nb-ratio"},
    {"char_ngram_range": None},
    {"token_pattern": "auto"},
    {"nb_blend": 0},
    {"balance": 0},
    {"C": 0.5},
    {"C": 4},
    {"lead_weight": 1},
]


def peer_score(peer, folds):
    texts, truth = (
        np.array(folds.examples.texts.columns[0], object),
        folds.examples.labels.indicator(),
    )
    numbers, chosen = truth.argmax(axis=1), np.zeros_like(truth)
    for test in folds.tests:
        chosen[test, clone(peer).fit(texts[~test], numbers[~test]).predict(texts[test])] = True
    return 100 * macro_f1(truth, chosen)


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("--rows", type=int, default=5000, help="how many rows of each corpus")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    scores, rivals = [], []
    for name in corpora.CLASSIFIED:
        texts, labels = corpora.sample(options.corpora, name, options.rows)
        folds = Folds.of(texts, labels, None, n_folds=3, random_state=0)
        decisions = (folds.predict(TextClassifier(**changed))[0] for changed in ALTERNATIVES)
        scores.append(
            [100 * macro_f1(folds.examples.labels.indicator(), chosen) for chosen in decisions]
        )
        rivals.append(max(peer_score(peer, folds) for peer in peers(texts)))
    table = np.array(scores)
    corpora.print_header("Setting", *corpora.CLASSIFIED, "Mean")
    for changed, row in zip(ALTERNATIVES, table.T, strict=True):
        setting = ", ".join(f"`{key}={value!r}`" for key, value in changed.items()) or "Defaults"
        corpora.print_row(setting, *(f"{score:.1f}" for score in [*row, row.mean()]))
    corpora.print_row(
        "Better scikit-learn pipeline", *(f"{score:.1f}" for score in [*rivals, np.mean(rivals)])
    )
    picks = (table.sum(axis=0) - table).argmax(axis=1)
    leads = table[np.arange(len(table)), picks] - rivals
    corpora.print_row(
        "Lead with the corpus left out", *(f"{lead:+.1f}" for lead in [*leads, leads.mean()])
    )


if __name__ == "__main__":
    main()
