"""Time scikit-learn with and without the patch, in one run, and check that the results are equal.

python -m benchmarks.patching CORPORA [--only WORDS] [--rows N]
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer, FeatureHasher, image
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)

import termwise
from benchmarks import corpora
from benchmarks.speed import seconds


def fitting(kind, data, **options):
    return lambda: lambda: kind(**options).fit_transform(data)


def transforming(kind, train, data, **options):
    def prepare():
        with termwise.patch_sklearn():  # The fit is not timed.
            fitted = kind(**options).fit(train)
        return lambda: fitted.transform(data)  # A method that was bound earlier keeps its old code.

    return prepare


def weigh(counts):
    return TfidfTransformer().fit_transform(counts)


def in_skrub(texts):
    """Its encoder makes a `TfidfVectorizer` of character n-grams, and then takes an SVD."""
    from skrub import StringEncoder

    column = pd.Series(texts, name="text")
    return lambda: StringEncoder(random_state=0).fit_transform(column).to_numpy()


def cases(folder, rows):
    """Yield each row's name, and a function that prepares the work to time."""
    train, test = (corpora.read(folder, "imdb", split)[0][:rows] for split in ("train", "test"))
    queries = corpora.read(folder, "banking77")[0][:rows]
    pairs = {"ngram_range": (1, 2)}
    yield "imdb, tf-idf of words", fitting(TfidfVectorizer, train)
    yield "imdb, 1-2-grams", fitting(TfidfVectorizer, train, **pairs)
    yield (
        "imdb, 1-2-grams, max_features=50000",
        fitting(TfidfVectorizer, train, **pairs, max_features=50_000),
    )
    yield "imdb, transform", transforming(TfidfVectorizer, train, test)
    yield "imdb, transform, 1-2-grams", transforming(TfidfVectorizer, train, test, **pairs)
    yield "imdb, hashing", fitting(HashingVectorizer, train)
    yield "imdb, a callable analyzer", fitting(CountVectorizer, train, analyzer=str.split)
    yield "imdb, TfidfTransformer", lambda: partial(weigh, CountVectorizer().fit_transform(train))
    yield "banking77, skrub's StringEncoder", partial(in_skrub, queries)

    records = [
        {"first": words[0], "last": words[-1], "words": len(words)}
        for words in map(str.split, queries)
    ]
    picture = np.random.default_rng(0).random((512, 512))
    yield "DictVectorizer", fitting(DictVectorizer, records)
    yield "FeatureHasher", fitting(FeatureHasher, records)
    yield "img_to_graph", lambda: partial(image.img_to_graph, picture)
    yield "extract_patches_2d", lambda: partial(image.extract_patches_2d, picture, (7, 7))
    yield (
        "reconstruct_from_patches_2d",
        lambda: partial(
            image.reconstruct_from_patches_2d,
            image.extract_patches_2d(picture, (7, 7)),
            picture.shape,
        ),
    )

    for size in 1, 10, 100, 1000:
        few = queries[:size]
        for kind in CountVectorizer, TfidfVectorizer:
            yield f"small: {kind.__name__}.fit_transform of {size}", fitting(kind, few)
        for kind in CountVectorizer, TfidfVectorizer, HashingVectorizer:
            yield f"small: {kind.__name__}.transform of {size}", transforming(kind, queries, few)
        yield (
            f"small: DictVectorizer.transform of {size}",
            transforming(DictVectorizer, records, records[:size]),
        )


def is_identical(ours, theirs):
    if sparse.issparse(ours):
        return (
            ours.dtype == theirs.dtype
            and ours.shape == theirs.shape
            and not (ours.tocsr() != theirs.tocsr()).nnz
        )
    return np.array_equal(ours, theirs)


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("--only", default="", help="run the rows whose names hold this")
    parser.add_argument("--rows", type=int, help="use only so many rows of each corpus")
    arguments = parser.parse_args()
    termwise.warmup()
    corpora.print_header("Call", "Unpatched, ms", "Patched, ms", "Ratio", "Identical")
    for name, prepare in cases(arguments.corpora, arguments.rows):
        if arguments.only in name:
            work = prepare()
            before, expected = seconds(work)
            with termwise.patch_sklearn():
                after, result = seconds(work)
            times = f"{1e3 * before:.3f}", f"{1e3 * after:.3f}", f"{before / after:.2f}x"
            corpora.print_row(name, *times, "yes" if is_identical(result, expected) else "NO")


if __name__ == "__main__":
    main()
