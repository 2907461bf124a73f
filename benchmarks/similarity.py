"""Time top_k and TextIndex beside their peers, score match and dedupe, and scale dedupe.

python -m benchmarks.similarity CORPORA [--matching FOLDER] [--only PATTERN] [--threads N]

FOLDER, by default `matching` beside CORPORA, has NAME/left.parquet and NAME/right.parquet with a
column `text`, and NAME/pairs.parquet with the row numbers `left` and `right` of the true matches.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import bm25s
import joblib
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sparse_dot_topn import sp_matmul_topn

import termwise
from benchmarks import corpora, inputs
from benchmarks.speed import seconds
from termwise.similarity import best_matches, duplicate_groups

TRIGRAMS = {"analyzer": "char_wb", "ngram_range": (3, 3)}
SETTINGS = [(1, 0.0), (10, 0.0), (10, 0.8)]


@cache
def lists(folder, name):
    """Return the left texts, the right texts, and the true right rows of each left row."""
    left, right, pairs = (
        pq.read_table(folder / name / f"{part}.parquet").to_pydict()
        for part in ("left", "right", "pairs")
    )
    truth = defaultdict(set)
    for ours, theirs in zip(pairs["left"], pairs["right"], strict=True):
        truth[ours].add(theirs)
    return *([text or "" for text in side["text"]] for side in (left, right)), truth


def splits(folder, name):
    return corpora.read(folder, name, "test")[0], corpora.read(folder, name)[0]


def ranked(matrix):
    """Return each row's values in order. The peers break ties otherwise, so rows may differ."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return matrix.data[np.lexsort((matrix.data, rows))]


def race_top_k(matrices, k, threshold, threads):
    """Both are timed from the two matrices as a vectorizer gives them, so both build their index."""
    queries, documents = matrices()
    peer = partial(sp_matmul_topn, top_n=k, threshold=threshold, n_threads=threads)
    theirs, expected = seconds(lambda: peer(queries, documents.T))
    ours, found = seconds(lambda: termwise.top_k(queries, documents, k, threshold, n_jobs=threads))
    np.testing.assert_array_equal(found.indptr, expected.indptr)
    np.testing.assert_allclose(ranked(found), ranked(expected), rtol=1e-12)
    return theirs, ours


def top_k_rows(options):
    """The kernel's constants were chosen on the first three sets of texts, and on no other."""
    titles, texts = partial(lists, options.matching), partial(splits, options.corpora)
    for label, read, name, n_queries, terms in [
        ("product titles", titles, "walmart-amazon", 10_000, TRIGRAMS),
        ("film titles", titles, "movies", 30_000, TRIGRAMS),
        ("imdb words", texts, "imdb", 5000, {}),
        ("banking77 3-grams (unseen)", texts, "banking77", 10_000, TRIGRAMS),
        ("thucnews-titles 3-grams (unseen)", texts, "thucnews-titles", 10_000, TRIGRAMS),
        ("20newsgroups words (unseen)", texts, "20newsgroups", 5000, {}),
        ("sogou words (unseen)", texts, "sogou", 5000, {}),
    ]:

        @cache
        def matrices(read=read, name=name, n_queries=n_queries, terms=terms):
            queries, documents = read(name)[:2]
            fitted = termwise.TfidfVectorizer(**terms).fit(documents)
            return fitted.transform(queries[:n_queries]), fitted.transform(documents)

        for k, threshold in SETTINGS if terms else SETTINGS[1:2]:
            row = f"top_k, {label}, k={k}" + (f", above {threshold}" if threshold else "")
            yield row, "sparse_dot_topn", partial(race_top_k, matrices, k, threshold)


def peer_tokens(texts, **options):
    return bm25s.tokenize(texts, stopwords=None, show_progress=False, **options)


def peer_index(texts):
    index = bm25s.BM25(k1=1.2, b=0.75, method="lucene", backend="numba")
    index.index(peer_tokens(texts), show_progress=False)
    return index


def peer_search(index, queries, threads):
    tokens = peer_tokens(queries, return_ids=False)
    return index.retrieve(tokens, k=10, n_threads=threads, show_progress=False).scores


def our_index(texts, threads):
    index = termwise.TextIndex(n_jobs=threads).fit(texts)
    index.search(["the"])  # The first search builds the postings.
    return index


def search_texts(folder, name):
    """Return documents on which the word rules agree, and runs of 2 to 5 words from other texts."""
    others, documents = splits(folder, name)
    documents = [text.encode("ascii", "ignore").decode() for text in documents]
    random, queries = np.random.default_rng(0), []
    for row in random.permutation(len(others)):
        words = re.findall("[a-z]{2,}", others[row].lower())
        if len(words) >= 5 and len(queries) < 1000:
            first = random.integers(len(words) - 4)
            queries.append(" ".join(words[first : first + random.integers(2, 6)]))
    return documents, queries


def race_index(folder, name, times_search, threads):
    documents, queries = search_texts(folder, name)
    peer_search(peer_index(documents[:100]), queries[:10], threads)  # It compiles its kernels.
    their_indexing, peer = seconds(lambda: peer_index(documents))
    our_indexing, index = seconds(lambda: our_index(documents, threads))
    their_search, expected = seconds(lambda: peer_search(peer, queries, threads))
    our_search, (_, scores) = seconds(lambda: index.search(queries))
    np.testing.assert_allclose(scores, expected, rtol=1e-5)  # The peer works in float32.
    return (their_search, our_search) if times_search else (their_indexing, our_indexing)


def index_rows(options):
    for name, note in ("imdb", ""), ("20newsgroups", " (unseen)"):
        race = partial(race_index, options.corpora, name)
        yield f"indexing, {name}{note}", "bm25s", partial(race, False)
        yield f"1,000 short queries, {name}{note}", "bm25s on Numba", partial(race, True)


def speeds(options):
    for row, peer, race in [*top_k_rows(options), *index_rows(options)]:

        def cells(peer=peer, race=race):
            theirs, ours = race(options.threads)
            return peer, f"{theirs:.3g}", f"{ours:.3g}", f"{theirs / ours:.1f}x"

        yield row, cells


def matches(options):
    """The defaults were chosen on the left rows with even numbers. The odd ones are held out."""

    def cells(name):
        left, right, truth = lists(options.matching, name)
        features = termwise.TfidfVectorizer(**TRIGRAMS).fit_transform(left + right)
        plain = termwise.top_k(features[: len(left)], features[len(left) :], 1).argmax(axis=1)
        found = np.ravel(plain), best_matches(left, right)[0]
        halves = [[row for row in truth if row % 2 in kept] for kept in ([1], [0, 1])]
        return [
            f"{np.mean([best[row] in truth[row] for row in rows]):.1%}"
            for rows in halves
            for best in found
        ]

    for name in "abt-buy", "walmart-amazon", "movies":
        yield f"match, {name}", partial(cells, name)


def mistyped(text, random):
    """Replace one character in 50, and at least one, by another of the text's."""
    characters = list(text)
    for place in random.integers(len(text), size=max(1, len(text) // 50)):
        characters[place] = text[random.integers(len(text))]
    return "".join(characters)


def planted_copies(options):
    def cells(name):
        texts = [text for text in corpora.sample(options.corpora, name, 5000)[0] if text]
        random = np.random.default_rng(0)
        originals, size = texts[:500], len(texts)
        copies = [mistyped(text, random) for text in originals] + [f"Re: {t}" for t in originals]
        groups = duplicate_groups(texts + copies)
        found = (groups[size:].reshape(2, -1) == groups[:500]) & (groups[:500] >= 0)
        grouped = np.mean(duplicate_groups(texts) >= 0)
        return *(f"{share:.1%}" for share in found.mean(axis=1)), f"{grouped:.1%}"

    for name in "banking77", "agnews", "imdb", "thucnews-titles", "sogou":
        yield f"near-copies, {name}", partial(cells, name)


def dedupe_scaling(options):
    """Run the command on lines of reviews, of which every tenth is one text."""

    def cells(n_rows):
        test, train = splits(options.corpora, "imdb")
        lines = inputs.lines(train + test, n_rows)
        lines[::10] = ["Thank you for your message, we will be in touch"] * len(lines[::10])
        with tempfile.TemporaryDirectory() as folder:
            data, output = Path(folder, "lines.parquet"), Path(folder, "grouped.parquet")
            pq.write_table(pa.table({"text": lines}), data)
            started = time.perf_counter()
            command = [sys.executable, "-c", MEASURED, "dedupe", data, "-o", output]
            environment = {**os.environ, "NUMBA_NUM_THREADS": str(options.threads)}
            printed = subprocess.check_output(command, text=True, env=environment)
            elapsed = time.perf_counter() - started
            groups = pq.read_table(output)["duplicate_group"].to_pylist()
        assert set(groups[::10]) == {1}
        return f"{elapsed:.1f}", f"{int(printed.split()[-2]) / 2**20:.2f}"

    for n_rows in 100_000, 1_000_000:
        yield f"dedupe, {n_rows:,} rows", partial(cells, n_rows)


MEASURED = """
from termwise.cli.main import main
assert main() == 0
print(*[line for line in open("/proc/self/status") if line.startswith("VmHWM")])
"""
"""Runs a command and prints its peak memory in kB. `ru_maxrss` would count its parent's too."""

TABLES = {
    speeds: ("Work", "Peer", "Peer, s", "termwise, s", "Ratio"),
    matches: ("Lists", "Held out: 3-grams", "match", "All: 3-grams", "match"),
    planted_copies: ("Texts", "Mistyped, found", "With Re:, found", "Grouped before planting"),
    dedupe_scaling: ("Work", "Seconds", "Peak memory, GiB"),
}


def main():
    parser = corpora.parser(__doc__)
    parser.add_argument("--matching", type=Path, help="the folder of lists to match")
    parser.add_argument("--only", default="", help="a pattern for the rows to run")
    parser.add_argument("--threads", type=int, default=joblib.cpu_count(), help="for both sides")
    options = parser.parse_args()
    options.matching = options.matching or options.corpora.parent / "matching"
    termwise.warmup()
    for table, header in TABLES.items():
        rows = [(row, cells) for row, cells in table(options) if re.search(options.only, row)]
        if rows:
            corpora.print_header(*header)
        for row, cells in rows:
            corpora.print_row(row, *cells())


if __name__ == "__main__":
    main()
