"""How well `audit` counts and finds labels that were changed, and what accepting its suggestions does.

python -m benchmarks.audit CORPORA [NAME ...] [--rows 5000] [--share 0.05] [--paired] [--seed 0]
"""

import numpy as np

import termwise
from benchmarks import corpora
from termwise import assess


def with_changes(labels, share, rng, paired=False):
    """Give a share of the rows another class: any, or if `paired`, always the next in sorted order.

    Of several labels, the first is replaced. Return all labels, and the changed rows.
    """
    multilabel = isinstance(labels[0], list)
    lists = labels if multilabel else [[label] for label in labels]
    classes = sorted({label for row in lists for label in row})
    rows, noisy = rng.permutation(len(labels))[: round(share * len(labels))].tolist(), list(labels)
    for row in rows:
        start = classes.index(lists[row][0])
        others = [own for own in classes[start:] + classes[:start] if own not in lists[row]]
        new = others[0 if paired else rng.integers(len(others))]
        noisy[row] = [new, *lists[row][1:]] if multilabel else new
    return noisy, set(rows)


def measure(name, options):
    texts, labels = corpora.sample(options.corpora, name, options.rows, options.seed)
    rng = np.random.default_rng(options.seed)
    noisy, changed = with_changes(labels, options.share, rng, options.paired)
    found = assess.audit(texts, noisy, top=len(texts))
    suggestions = {own.row: own.suggested for own in found.suspects[: found.estimated_errors]}
    corrected = [suggestions.get(row, label) for row, label in enumerate(noisy)]
    before = termwise.TextClassifier().fit(texts, noisy)
    after = assess.fit_corrected(termwise.TextClassifier(), texts, noisy, corrected)
    test = corpora.read(options.corpora, name, "test")
    accuracy, hits = (
        assess.evaluate(after, *test, baseline=before).baseline.accuracy,
        len(changed & suggestions.keys()),
    )
    corpora.print_row(
        name,
        *(f"{count:,}" for count in (len(changed), len(found.suspects), len(suggestions))),
        *(f"{hits / len(own):.0%}" if changed and own else "" for own in (suggestions, changed)),
        " → ".join(f"{100 * model.held_out_['accuracy']:.1f}" for model in (before, after)),
        f"{100 * accuracy.before:.1f} → {100 * accuracy.after:.1f}",
    )


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("names", nargs="*", default=[*corpora.CLASSIFIED, "reuters-multilabel"])
    parser.add_argument("--rows", type=int, default=5_000)
    parser.add_argument("--share", type=float, default=0.05)
    parser.add_argument("--paired", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    counts = "Changed", "Mispredicted", "Listed"
    corpora.print_header("Corpus", *counts, "Precision", "Recall", "Held out", "Test accuracy")
    for name in options.names:
        measure(name, options)


if __name__ == "__main__":
    main()
