"""The passes that a vectorizer makes over documents: learning terms, and counting known ones."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.csr.assemble import OutputFormat, stack
from termwise.engine.csr.count_rows import Block, add_totals
from termwise.engine.csr.matrix import Matrix
from termwise.engine.csr.sort_rows import sorted_rows
from termwise.engine.runtime.dtypes import Counts, Ids
from termwise.engine.runtime.memory import inverse_map, take_rows
from termwise.engine.runtime.threads import thread_limit, thread_map
from termwise.engine.termdict.murmur import hash_columns
from termwise.engine.termdict.term_counts import TermCounts, TermDict
from termwise.vectorizers.counting.counters import LearningCounter, term_hashes, vocabulary_counter
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.counting.one_document import count_one_document
from termwise.vectorizers.plan import AnalyzerBuilder
from termwise.vectorizers.vocabulary.terms import Vocabulary


class LearnedTerms(NamedTuple):
    """The merged counts of all workers, and the rows if they were kept."""

    counts: TermCounts
    blocks: list[Block]
    """Their ids are still those of the worker that made them."""
    workers: list[int]
    """For each block, the number of that worker."""
    merged_ids: list[Ids | None]
    """For each worker, the id in `counts` of each of its own ids; None if they are the same."""

    def rows(self, chosen: Ids, compiled: bool) -> list[Block]:
        """Return sorted rows whose columns are the chosen ids. The blocks are used up."""
        column_of = inverse_map(chosen, len(self.counts.totals))
        maps = [column_of if ids is None else take_rows(column_of, ids) for ids in self.merged_ids]

        def sort(number: int) -> None:
            block, columns = self.blocks[number], maps[self.workers[number]]
            self.blocks[number] = sorted_rows(block, len(chosen), compiled, columns)

        list(thread_map(sort, range(len(self.blocks))))
        return self.blocks


def learn_terms(job: Job, keep_rows: bool) -> LearnedTerms:
    """Count every term. Without `keep_rows`, nothing of a batch outlives it."""
    worker_of: dict[TermCounts, int] = {}
    blocks, workers = [], []
    for block, counts in job.run(partial(LearningCounter, job.config, keep_rows)):
        worker = worker_of.setdefault(counts, len(worker_of))
        if block is not None:
            blocks.append(block)
            workers.append(worker)
    merged = max(worker_of, key=TermCounts.merge_priority, default=TermCounts(TermDict()))
    merged_ids = [None if counts is merged else merged.merge_in(counts) for counts in worker_of]
    return LearnedTerms(merged, blocks, workers, merged_ids)


def count_terms(job: Job, vocabulary: Vocabulary) -> Iterable[Block]:
    """Count the terms of a vocabulary, as sorted blocks."""
    job.compiled = job.compiled and vocabulary.is_text
    vocabulary.check()
    make_worker = partial(vocabulary_counter, job.config, vocabulary)
    if not job.compiled:
        return job.run(make_worker)
    vocabulary.trie(job.config.word_level)  # Build it once, before threads ask for it.
    return job.run(make_worker, vocabulary.counters.setdefault(job.config, []))


def count_totals(job: Job, vocabulary: Vocabulary, rows: list[Block] | None) -> tuple[Counts, int]:
    """Return each column's count and number of documents, and the number of all the documents.

    The blocks are appended to `rows`, unless that is None.
    """
    totals, n_documents = np.zeros((vocabulary.size, 2), np.int64), 0
    for block in count_terms(job, vocabulary):
        add_totals(block, totals, job.compiled)
        n_documents += len(block.offsets) - 1
        if rows is not None:
            rows.append(block)
    return totals, n_documents


def count_matrix(
    builder: AnalyzerBuilder, documents: Any, vocabulary: Vocabulary, output: OutputFormat
) -> Matrix:
    """Do a vectorizer's `transform`: count a vocabulary's terms in each document."""
    if (block := count_one_document(builder, documents, vocabulary)) is not None:
        return stack([block], vocabulary.size, output, compiled=True)
    with thread_limit(builder.n_jobs):
        job = Job(builder.execution_plan(), documents)
        return stack(list(count_terms(job, vocabulary)), vocabulary.size, output, job.compiled)


def terms_by_column(job: Job, n_columns: int) -> dict[int, list[Any]]:
    """Return the documents' terms that hash to each column, commonest first."""
    counts = learn_terms(job, keep_rows=False).counts
    index, ids = counts.index, counts.seen_ids()
    columns = hash_columns(term_hashes(index, ids), n_columns)
    order = np.lexsort((-counts.totals[ids, 0], columns))
    found: dict[int, list[Any]] = {}
    for column, term in zip(columns[order].tolist(), index.terms(ids[order]), strict=True):
        found.setdefault(column, []).append(term)
    return found


def why_no_terms(job: Job | None, n_documents: int) -> str:
    """Find the step that left nothing, by analysing the first documents with fewer steps."""
    if not n_documents:
        return "There are no documents."
    if job is None:
        return "No document so far has a term."
    if job.config.kind == "terms":
        return "The analyzer gave no terms."
    if job.sample is None:
        return "The documents are empty."
    documents, simpler = job.sample.as_list(), replace(job.config, ngram_range=(1, 1))
    if any(map(simpler, documents)):
        return f"No document is long enough for ngram_range={job.config.ngram_range}."
    simpler = replace(simpler, stop_words=None)
    if any(map(simpler, documents)):
        return "Every word is a stop word."
    if simpler.rule is not None:
        simpler = replace(simpler, rule=simpler.rule.with_options(shortest=1))
        if any(map(simpler, documents)):
            return r'All are one-letter words, which token_pattern=r"\w+" would keep.'
    return "The documents hold no words."
