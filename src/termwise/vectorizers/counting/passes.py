"""The passes that a vectorizer makes over documents: learning terms, and counting known ones."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from termwise.analysis.recipe import FINISHED_TERMS, AnalyzerConfig
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.sort_rows import sorted_rows
from termwise.engine.runtime.dtypes import Ids
from termwise.engine.runtime.memory import inverse, taken
from termwise.engine.runtime.threads import thread_map
from termwise.engine.termdict.term_counts import TermCounts, TermDict
from termwise.vectorizers.counting.counters import Counter, Finder, Learner
from termwise.vectorizers.counting.job import Job
from termwise.vectorizers.inputs.documents import Batch
from termwise.vectorizers.vocabulary.terms import Vocabulary


class Learned(NamedTuple):
    """The threads' tallies as one, and the rows if they were kept."""

    tally: TermCounts
    blocks: list[Block]
    owners: list[int]
    """For each block, which of `renumberings` turns its ids into the tally's."""
    renumberings: list[Ids | None]

    def in_columns(self, chosen: Ids, job: Job) -> list[Block]:
        """Make the chosen ids the columns."""
        column_of = inverse(chosen, len(self.tally.totals))
        maps = [column_of if ids is None else taken(column_of, ids) for ids in self.renumberings]

        def sort(number: int) -> None:
            block, columns = self.blocks[number], maps[self.owners[number]]
            self.blocks[number] = sorted_rows(block, len(chosen), job.compiled, columns)

        list(thread_map(sort, range(len(self.blocks))))
        return self.blocks


def learn_terms(job: Job, keep_rows: bool) -> Learned:
    """Tally every term. Without `keep_rows`, nothing of a batch outlives it."""
    tallies: dict[TermCounts, int] = {}
    blocks, owners = [], []
    for block, tally in job.run(lambda compiled: Learner(job.plan.recipe, compiled, keep_rows)):
        owner = tallies.setdefault(tally, len(tallies))
        if block is not None:
            blocks.append(block)
            owners.append(owner)
    merged = max(tallies, key=TermCounts.reach, default=TermCounts(TermDict()))
    renumberings = [None if tally is merged else merged.absorb(tally) for tally in tallies]
    return Learned(merged, blocks, owners, renumberings)


def count_terms(job: Job, vocabulary: Vocabulary) -> Iterable[Block]:
    """Count the terms of a vocabulary, as sorted blocks."""
    recipe = job.plan.recipe or FINISHED_TERMS
    job.compiled = job.compiled and vocabulary.is_text
    vocabulary.check()

    def make_worker(compiled: bool) -> Callable[[Batch], Block]:
        if compiled:
            return Finder(recipe, *vocabulary.index(recipe.spaced), vocabulary.size)
        return Counter(recipe, vocabulary.mapping, learn=False).count

    if not job.compiled:
        return job.run(make_worker)
    vocabulary.index(recipe.spaced)  # Once, before threads ask for it.
    return job.run(make_worker, vocabulary.prepared.setdefault(recipe, []))


def why_no_terms(job: Job | None, n_documents: int) -> str:
    """Find the step that left nothing, by analysing the first documents with fewer steps."""
    if not n_documents:
        return "There are no documents."
    if job is None:
        return "No document so far has a term."
    recipe, sample = job.plan.recipe, job.sample
    if recipe is None:
        return "The analyzer gave no terms."
    if sample is None:
        return "The documents are empty."
    words = replace(recipe, ngram_range=(1, 1))
    if _gives_terms(words, sample):
        return f"No document is long enough for ngram_range={recipe.ngram_range}."
    if _gives_terms(replace(words, stop_words=None), sample):
        return "Every word is a stop word."
    if recipe.rule is not None:
        any_length = recipe.rule.restyled(shortest=1)
        if _gives_terms(replace(words, stop_words=None, rule=any_length), sample):
            return r'All are one-letter words, which token_pattern=r"\w+" would keep.'
    return "The documents hold no words."


def _gives_terms(recipe: AnalyzerConfig, batch: Batch) -> bool:
    return any(map(recipe, batch.as_list()))
