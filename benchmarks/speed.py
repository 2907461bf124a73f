"""Time termwise beside scikit-learn, in one run, and check that both gave the same result.

python -m benchmarks.speed CORPORA [--only WORDS] [--corpus imdb]
"""

import gc
import os
import re
import time
import warnings
from functools import cache, partial

import numpy as np
import rjieba
from scipy import sparse
from sklearn import feature_extraction as sklearn

import termwise
from benchmarks import corpora, image_cases, inputs

CHINESE = "Chinese words, against rjieba as the tokenizer"
"""The one row whose results differ: rjieba's own tokens include punctuation and spaces."""


def seconds(work, budget=1.5):
    """Return the median time of as many runs as fit the budget, and the last result."""
    times = []
    while sum(times) < budget and len(times) < 200:
        result = None  # Freeing the last result is no part of the next run.
        if not times or times[-1] > 0.05:
            gc.collect()
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return float(np.median(times)), result


def is_same(ours, theirs):
    if isinstance(ours, list):
        return all(map(is_same, ours, theirs))
    if ours.shape != theirs.shape:
        return False
    if sparse.issparse(ours):
        return abs(ours.tocsr() - theirs.tocsr()).max() <= 1e-12
    return np.allclose(ours, theirs, rtol=0, atol=1e-12)


def in_plain_spelling(texts):
    """Soft hyphens and micro signs are what the default word rules differ on, in these corpora."""
    return [text.replace("\u00ad", "").replace("\u00b5", "\u03bc") for text in texts]


def text_cases(folder, name):
    """Yield each row's name, and a function from a package to the work to time."""
    train, test = (in_plain_spelling(corpora.read(folder, name, s)[0]) for s in ("train", "test"))

    def on(make_input, run):
        made = cache(make_input)
        return lambda package: partial(run, package, made())

    def fitting(make_texts=lambda: train, kind="TfidfVectorizer", **options):
        return on(
            make_texts, lambda package, X: getattr(package.text, kind)(**options).fit_transform(X)
        )

    def transforming(run, change=list, **options):
        def prepare(package):
            fitted = package.text.TfidfVectorizer(**options).fit(change(train))
            return partial(run, fitted, change(test))

        return prepare

    def all_at_once(fitted, texts):
        return fitted.transform(texts)

    def one_at_a_time(fitted, texts):
        return [fitted.transform([text]) for text in texts[:2000]]

    def german():
        return in_plain_spelling(
            corpora.read(folder, "germeval")[0] + corpora.read(folder, "germeval", "test")[0]
        )

    yield "words", fitting()
    yield "words, transform", transforming(all_at_once)
    yield "word 1-2-grams", fitting(ngram_range=(1, 2))
    yield "word 1-2-grams, transform", transforming(all_at_once, ngram_range=(1, 2))
    yield (
        "stop words, 1-3-grams, min_df=5",
        fitting(stop_words="english", ngram_range=(1, 3), min_df=5),
    )
    yield "char_wb 2-5-grams", fitting(analyzer="char_wb", ngram_range=(2, 5))
    yield "char 1-3-grams", fitting(analyzer="char", ngram_range=(1, 3))
    yield "hashed words", fitting(kind="HashingVectorizer")
    yield (
        "hashed char_wb 2-5-grams",
        fitting(kind="HashingVectorizer", analyzer="char_wb", ngram_range=(2, 5)),
    )
    yield "one-line documents", fitting(lambda: inputs.lines(train, 300_000))
    yield "curly quotes", fitting(lambda: [text.replace("'", "’") for text in train])
    yield "Cyrillic", fitting(lambda: inputs.cyrillic(train))
    yield "German, strip_accents", fitting(german, strip_accents="unicode")
    yield "custom pattern, 1-2-grams", fitting(token_pattern=r"[a-z']+", ngram_range=(1, 2))
    yield "one document, 2,000 times", transforming(one_at_a_time)
    yield "one Cyrillic document, 2,000 times", transforming(one_at_a_time, inputs.cyrillic)
    yield "100 documents", fitting(lambda: train[:100])
    yield "1,000,000 documents", fitting(lambda: inputs.lines(train, 1_000_000))
    yield "one 100 MB document", fitting(lambda: [(" ".join(train) * 20)[:100_000_000]])
    yield "nearly every word new", fitting(lambda: inputs.new_words(20_000))
    yield "a callable tokenizer", fitting(tokenizer=str.split, token_pattern=None)
    yield "a callable analyzer", fitting(analyzer=str.split)
    yield (
        "fixed vocabulary",
        fitting(vocabulary=sorted(set(re.findall("[a-z]{2,}", " ".join(test[:999]))))),
    )

    def with_names(package):
        def work():
            vectorizer = package.text.TfidfVectorizer(ngram_range=(1, 2))
            matrix = vectorizer.fit_transform(train)
            assert len(vectorizer.get_feature_names_out()) == len(vectorizer.vocabulary_)
            return matrix

        return work

    yield "1-2-grams, then names and vocabulary_", with_names

    def chinese(package):
        texts = corpora.read(folder, "sogou")[0]
        options = {} if package is termwise else {"tokenizer": rjieba.cut, "token_pattern": None}
        return lambda: package.text.TfidfVectorizer(**options).fit_transform(texts)

    yield CHINESE, chinese

    def counts():
        return sklearn.text.CountVectorizer().fit_transform(train)

    yield "TfidfTransformer", on(counts, lambda p, X: p.text.TfidfTransformer().fit_transform(X))
    for kind, make in [
        ("numbers", lambda: inputs.word_counts(train[:10_000])),
        ("categories", lambda: inputs.records(train[:1000])),
    ]:
        yield f"DictVectorizer, {kind}", on(make, lambda p, X: p.DictVectorizer().fit_transform(X))
        yield f"FeatureHasher, {kind}", on(make, lambda p, X: p.FeatureHasher().transform(X))


def cases(folder, name):
    yield from text_cases(folder, name)
    for row, run in image_cases.cases():
        yield row, lambda package, run=run: lambda: run(package.image)


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("--corpus", default="imdb", help="the English corpus")
    parser.add_argument("--only", default="", help="a pattern for the rows to run")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    termwise.warmup()
    corpora.print_header("Work", "scikit-learn, s", "termwise, s", "Ratio", "On one thread")
    for row, prepare in cases(options.corpora, options.corpus):
        if re.search(options.only, row):
            theirs, expected = seconds(prepare(sklearn))
            work = prepare(termwise)
            ours, result = seconds(work)
            assert row == CHINESE or is_same(result, expected), f"{row}: the results differ"
            del result, expected
            os.environ["NUMBA_NUM_THREADS"] = "1"
            alone = seconds(work, 0.7)[0]
            del os.environ["NUMBA_NUM_THREADS"]
            corpora.print_row(
                row,
                f"{theirs:.3g}",
                f"{ours:.3g}",
                f"{theirs / ours:.1f}x",
                f"{theirs / alone:.1f}x",
            )


if __name__ == "__main__":
    main()
