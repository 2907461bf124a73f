"""`CountVectorizer.fit_transform` and `transform`, which `TfidfVectorizer` calls too.

After a fit, scikit-learn's rows list their terms in the order in which the corpus first had them.
That order decides how every later sum over a row rounds, so it is kept here.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sized
from functools import cache
from itertools import count, repeat
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import _fit_context
from sklearn.feature_extraction.text import CountVectorizer

from termwise.engine.csr.assemble import OutputFormat, stack
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.first_seen import FirstSeen
from termwise.engine.csr.matrix import Matrix, sorted_csr
from termwise.engine.csr.sort_rows import sorted_rows
from termwise.engine.runtime.backend import use_kernels, warms_up
from termwise.engine.runtime.dtypes import Array, Flags, Ids
from termwise.engine.runtime.memory import inverse_map
from termwise.engine.runtime.threads import thread_map
from termwise.patching.documents import check_supported, job_for, peek, work_per_character
from termwise.patching.replacement import Hooks, Replacement, Unsupported
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.counting.passes import LearnedTerms, count_terms, learn_terms
from termwise.vectorizers.counting.samples import TEXT_JOBS
from termwise.vectorizers.vocabulary.terms import Vocabulary

_HOOKS = Hooks(CountVectorizer, "_count_vocab", "_sort_features", "_limit_features")
_WORK_PER_TERM = 100
"""A trie of the vocabulary pays for itself when there is this much work for each of its terms."""
_EXACT_IN_FLOAT32 = 2**24
_NO_TERMS = "empty vocabulary; perhaps the documents only contain stop words"


class _WrappingFormat(OutputFormat):
    """Lets a count that is too large for its type wrap around, as it does in scikit-learn."""

    def fill(self, block: Block, values: Array, compiled: bool) -> None:
        values[:] = 1 if self.binary else block.values


def _output_format(vectorizer: Any) -> OutputFormat:
    try:
        dtype = np.dtype(vectorizer.dtype)
    except TypeError:
        dtype = np.dtype(object)
    if vectorizer.dtype is None or dtype.char not in "?bBhHiIlLqQfd" or not dtype.isnative:
        raise Unsupported(f"dtype is {vectorizer.dtype}")
    return _WrappingFormat(dtype, bool(vectorizer.binary))


def fit_transform(original: Any, self: Any, raw_documents: Any, y: Any = None) -> Matrix:
    _HOOKS.refuse_overrides(self)
    check_supported(self, raw_documents)
    output = _output_format(self)
    documents, is_small = peek(self, raw_documents)
    if self.vocabulary is None and (not is_small or _keeps_every_term(self)):
        return _learn(self, documents, output, is_small)
    if is_small:
        raise Unsupported("there is too little text to gain by", self, documents)
    original(self, [])  # It takes the fixed vocabulary in, with every check and warning.
    return _count_known(self, documents, output)


def _keeps_every_term(vectorizer: Any) -> bool:
    limits = vectorizer.min_df, vectorizer.max_df, vectorizer.max_features
    return tuple(map(type, limits)) == (int, float, type(None)) and limits[:2] == (1, 1)


@_fit_context(prefer_skip_nested_validation=True)
def _learn(vectorizer: Any, documents: Any, output: OutputFormat, is_small: bool) -> Matrix:
    vectorizer._warn_for_unused_params()
    vectorizer._validate_vocabulary()
    learn = _learn_few if is_small else _learn_many
    vectorizer.vocabulary_, counts = learn(vectorizer, documents, output)
    # A new matrix, which does not believe that its rows are sorted.
    return type(counts)((counts.data, counts.indices, counts.indptr), counts.shape)


def _learn_few(vectorizer: Any, documents: Any, output: OutputFormat) -> tuple[Any, Matrix]:
    ranks: defaultdict[Any, int] = defaultdict(count().__next__)
    counts = _count_few(vectorizer, documents, ranks, ranks.__getitem__, output)
    if not (terms := list(ranks)):
        raise ValueError(_NO_TERMS)
    columns = inverse_map(np.array(sorted(ranks.values(), key=terms.__getitem__)), len(terms))
    counts.indices = columns[counts.indices]
    return dict(zip(terms, columns.tolist(), strict=True)), counts


def _learn_many(vectorizer: Any, documents: Any, output: OutputFormat) -> tuple[Any, Matrix]:
    job = job_for(vectorizer, documents)
    learned = learn_terms(job, keep_rows=True)
    chosen = learned.counts.index.in_order(_within_limits(vectorizer, learned))
    if not len(chosen):
        raise ValueError("After pruning, no terms remain. Try a lower min_df or a higher max_df.")
    if vectorizer.max_features is not None and len(chosen) > vectorizer.max_features:
        # Which of equal sums come first depends on NumPy's sort, the processor and the sums' type.
        commonest = np.argsort(-_column_sums(learned, output)[chosen])[: vectorizer.max_features]
        chosen = chosen[np.sort(commonest)]

    rows, columns = _in_first_seen_order(learned, chosen, job.compiled)
    counts = stack(rows, len(chosen), output, job.compiled)
    # Only after `max_features` are scikit-learn's column numbers NumPy's integers.
    numbers = columns.tolist() if vectorizer.max_features is None else columns.astype(np.int_)
    terms = learned.counts.index.terms(chosen[columns])
    return dict(zip(terms, numbers, strict=True)), counts


def _within_limits(vectorizer: Any, learned: LearnedTerms) -> Flags:
    """Flag the terms that `min_df` and `max_df` allow. A share is not rounded."""
    documents = learned.counts.totals[:, 1]
    if not documents.any():
        raise ValueError(_NO_TERMS)
    fewest, most = (
        int(limit) if isinstance(limit, Integral) else limit * learned.counts.n_documents
        for limit in (vectorizer.min_df, vectorizer.max_df)
    )
    if most < fewest:
        raise ValueError("max_df corresponds to < documents than min_df")
    return (documents > 0) & (documents >= fewest) & (documents <= most)


@cache
def _sum_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return sparse.csr_matrix((2, 2), dtype=dtype).sum(axis=0).dtype


def _column_sums(learned: LearnedTerms, output: OutputFormat) -> Array:
    """Return for each id what summing the unpruned matrix would give."""
    totals, dtype = learned.counts.totals[:, int(output.binary)], output.dtype
    most = totals.max()
    if dtype.itemsize == 8 or (most <= _EXACT_IN_FLOAT32 and most.astype(dtype) == most):
        return totals.astype(_sum_type(dtype))
    sums = np.zeros(len(totals), _sum_type(dtype))  # Some counts wrap around, or some sums round.
    for block, ids in zip(learned.blocks, _maps(learned, np.arange(len(totals))), strict=True):
        values = np.empty(len(block.ids), dtype)
        output.fill(block, values, compiled=False)
        np.add.at(sums, ids[block.ids], values.astype(sums.dtype))
    return sums


def _maps(learned: LearnedTerms, by_merged_id: Array) -> Iterator[Array]:
    """Yield for each block a table's entries by the block's own ids."""
    by_worker = [by_merged_id if ids is None else by_merged_id[ids] for ids in learned.merged_ids]
    return map(by_worker.__getitem__, learned.workers)


def _in_first_seen_order(
    learned: LearnedTerms, chosen: Ids, compiled: bool
) -> tuple[list[Block], Ids]:
    """Return the rows of the chosen terms, and their columns, both in the order of first sight.

    Within a row, a counter gives the terms that are new to it in the analyzer's order.
    """
    order, blocks = FirstSeen(len(chosen)), learned.blocks
    maps = _maps(learned, inverse_map(chosen, len(learned.counts.totals)))

    def ranked() -> Iterator[int]:
        for number, column_of in enumerate(maps):
            order.renumber(blocks[number].ids, column_of, compiled)
            yield number

    def sort(number: int) -> None:
        block = blocks[number] = sorted_rows(blocks[number], len(chosen), compiled)
        order.columns.take(block.ids, out=block.ids, mode="clip")

    list(thread_map(sort, ranked()))
    return blocks, order.columns


def transform(original: Any, self: Any, raw_documents: Any) -> Matrix:
    _HOOKS.refuse_overrides(self)
    check_supported(self, raw_documents)
    output = _output_format(self)
    self._check_vocabulary()
    if type(self.vocabulary_) is not dict:
        raise Unsupported(f"vocabulary_ is a {type(self.vocabulary_).__name__}")
    documents, is_small = peek(self, raw_documents)
    if is_small:
        return _count_few(self, documents, self.vocabulary_, self.vocabulary_.get, output)
    return _count_known(self, documents, output)


def _count_few(
    vectorizer: Any, documents: Any, terms: Sized, find: Callable[[Any], Any], output: OutputFormat
) -> Matrix:
    """Count in Python, with nothing to set up. `find` gives a term's place in `terms`, or None."""
    analyze, offsets, columns = vectorizer.build_analyzer(), [0], []
    for document in documents:
        columns += [column for column in map(find, analyze(document)) if column is not None]
        offsets.append(len(columns))
    indices, indptr = np.array(columns, np.int32), np.array(offsets, np.int32)
    counts = sorted_csr(np.ones(len(columns), np.int32), indices, indptr, len(terms))
    counts.has_sorted_indices = counts.has_canonical_format = False
    counts.sum_duplicates()
    counts.data = (counts.data > 0 if output.binary else counts.data).astype(output.dtype)
    return counts


def _count_known(vectorizer: Any, documents: Any, output: OutputFormat) -> Matrix:
    """Count the terms of `vocabulary_`. Nothing is kept between calls, since it may be edited."""
    job, vocabulary = job_for(vectorizer, documents), vectorizer.vocabulary_
    work = 0.0
    if job.sample is not None and isinstance(documents, Sized):
        mean_length = job.sample.size // len(job.sample.documents)
        work = len(documents) * mean_length * work_per_character(vectorizer)
    repays_trie = job.compiled and work > _WORK_PER_TERM * len(vocabulary)
    if repays_trie and min(vocabulary.values()) >= 0 and max(vocabulary.values()) < len(vocabulary):
        rows = list(count_terms(job, Vocabulary.of_mapping(vocabulary)))
    else:
        rows = _looked_up(job, vocabulary)
    return stack(rows, len(vocabulary), output, job.compiled)


def _looked_up(job: Job, vocabulary: dict[Any, int]) -> list[Block]:
    """Count every term, and then look each distinct one up."""
    learned = learn_terms(job, keep_rows=True)
    ids = np.flatnonzero(learned.counts.totals[:, 1]).astype(np.int32)
    found = map(vocabulary.get, learned.counts.index.terms(ids), repeat(-1))
    columns = np.fromiter(found, np.int32, len(ids))
    maps = _maps(learned, inverse_map(ids, len(learned.counts.totals), columns))
    n_columns = int(columns.max(initial=0)) + 1  # An edit may have left one outside the matrix.

    def sort(pair: tuple[Block, Ids]) -> Block:
        return sorted_rows(pair[0], n_columns, job.compiled, pair[1])

    return list(thread_map(sort, zip(learned.blocks, maps, strict=True)))


@warms_up(*TEXT_JOBS)
def warm_up() -> None:
    FirstSeen(1).renumber(np.zeros(1, np.int32), np.zeros(1, np.int32), use_kernels("word"))


REPLACEMENTS = (
    Replacement(CountVectorizer, "fit_transform", fit_transform),
    Replacement(CountVectorizer, "transform", transform),
)
