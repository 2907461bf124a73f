"""How often `needs_review` keeps its promise on fresh rows, and how many rows it lets pass.

python -m benchmarks.confidence CORPORA [NAME ...] [--seeds 3]
"""

from itertools import product

import numpy as np

import termwise
from benchmarks import corpora

SIZES = (100, 300, 1000, 5000)
PRECISIONS = (0.8, 0.9, 0.95)
FRESH_ROWS = 3000
CHANGES = ("{} #{}", "Re: {}", "{}\u3000", "Fwd: {} [{}]")


def with_near_duplicates(texts, labels, rng):
    """Add as many rows again, each a changed copy of a random row."""
    rows = rng.integers(len(texts), size=len(texts))
    copies = [rng.choice(CHANGES).format(texts[row], rng.integers(10**5)) for row in rows]
    return texts + copies, labels + [labels[row] for row in rows]


def outcomes(model, texts, labels):
    """Return for each precision the share of the rows that pass, and whether enough were right."""
    same = (lambda a, b: set(a) == set(b)) if isinstance(labels[0], list) else (lambda a, b: a == b)
    correct = np.array(list(map(same, model.predict(texts), labels)))
    passed = [~model.needs_review(texts, precision) for precision in PRECISIONS]
    return [
        (own.mean(), correct[own].sum() >= precision * own.sum())
        for own, precision in zip(passed, PRECISIONS, strict=True)
    ]


def runs(folder, name, seeds):
    """Yield each run's outcomes on other rows of the training split, and on the test split."""
    total = len(corpora.read(folder, name)[0])
    for seed, (size, has_copies) in product(range(seeds), product(SIZES, (False, True))):
        size = min(size, total - 1000)
        texts, labels = corpora.sample(folder, name, size + FRESH_ROWS, seed + size)
        training = texts[:size], labels[:size]
        if has_copies:
            training = with_near_duplicates(*training, np.random.default_rng(seed))
        model = termwise.TextClassifier().fit(*training)
        test = corpora.sample(folder, name, FRESH_ROWS, seed, "test")
        yield outcomes(model, texts[size:], labels[size:]), outcomes(model, *test)


def print_row(name, results):
    """`results` is by run, kind of fresh rows, precision, and then coverage and success."""
    coverage, kept = results[..., 0], results[..., 1]
    by_size = coverage[:, 0].reshape(-1, len(SIZES), 2, len(PRECISIONS)).mean(axis=(0, 2))
    corpora.print_row(
        name,
        *(
            f"{kept[:, own].mean():.0%} ({kept[:, own][coverage[:, own] > 0].mean():.0%})"
            for own in (0, 1)
        ),
        *(" / ".join(f"{share:.0%}" for share in row) for row in by_size),
    )


def out_of_scope(folder):
    model = termwise.TextClassifier().fit(*corpora.read(folder, "clinc150"))
    texts, labels = corpora.read(folder, "clinc150", "test")
    passed = ~model.needs_review(texts, 0.95)
    flagged = model.needs_review(corpora.read(folder, "clinc150", "out-of-scope-test")[0], 0.95)
    print(
        f"\nclinc150 at 0.95: {flagged.mean():.1%} of the out-of-scope texts are flagged. "
        f"{passed.mean():.1%} of the others pass, and "
        f"{(model.predict(texts) == labels)[passed].mean():.1%} of those are right."
    )


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("names", nargs="*", default=[*corpora.CLASSIFIED, "reuters-multilabel"])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    termwise.warmup()
    coverages = (f"Coverage from {size:,} rows" for size in SIZES)
    corpora.print_header("Corpus", "Kept", "Kept on the test split", *coverages)
    results = []
    for name in options.names:
        results.append(np.array(list(runs(options.corpora, name, options.seeds))))
        print_row(name, results[-1])
    print_row("All", np.concatenate(results))
    out_of_scope(options.corpora)


if __name__ == "__main__":
    main()
