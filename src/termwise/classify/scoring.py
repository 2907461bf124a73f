"""Scoring texts on the compiled route: straight from their counts, with no matrix of features."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np

from termwise.classify.features.texts import Texts
from termwise.classify.features.views import View
from termwise.classify.learners.linear import FeatureWeighter, LinearScorer
from termwise.engine.csr.count_rows import Block
from termwise.engine.csr.normalize import POWERS, Scaling
from termwise.engine.csr.products import (
    Coefficients,
    Weighting,
    add_class_products,
    as_coefficients,
    score_counts,
    with_full_rows,
)
from termwise.engine.one_document import score_row
from termwise.engine.runtime.dtypes import Array, Floats, Ids
from termwise.vectorizers.counting import one_document
from termwise.vectorizers.counting.counters import Counter, HashingCounter, unsorted_counter
from termwise.vectorizers.counting.job import Job
from termwise.weighting.fitted_scheme import FittedScheme

_IDS_ARE_COLUMNS = np.zeros(0, np.int32)
_MOST_COPIED_WEIGHTS = 2**22
_MOST_COUNT = one_document.LONGEST_TEXT + 1
"""No term occurs more often in a text of that length, padded with spaces."""


class Scores(NamedTuple):
    by_class: Floats
    known: Floats
    """For each view and row, how often the terms that have a weight occur."""


class Features(NamedTuple):
    """The terms of one view in one text."""

    columns: Ids
    counts: Array
    values: Floats
    by_word: tuple[list[int], list[int]] | None = None
    """For characters, `View.columns_by_word` if that was found on the way."""


@lru_cache(maxsize=4)
def _tf_table(sublinear: bool, size: int) -> Floats:
    """Return what each count under `size` becomes before it is weighted."""
    table = np.arange(size, dtype=np.float64)
    Scaling(sublinear=sublinear).apply(np.array([1, size]), table, table, compiled=False)
    return table


def can_score(views: tuple[View, ...], weighter: FeatureWeighter) -> bool:
    """Say whether every feature is just a whole count's tf times a term weight, normalised."""
    schemes = weighter.weightings
    is_simple = all(own.classic_idf is None and own.mean_length is None for own in schemes)
    return is_simple and all(
        view.plan.config.can_compile and not view.lead_weight for view in views
    )


class _ViewScorer:
    """Counts one view's terms, and knows how to weigh them."""

    def __init__(self, view: View, scheme: FittedScheme, first: int, table: Coefficients) -> None:
        self._table = table
        self.view, self._scheme, self._first = view, scheme, first
        self._counters: list[object] = []
        self._weights = np.require(scheme.term_weights, np.float32, ["C", "W"])
        self._column_of: Ids = _IDS_ARE_COLUMNS
        self._one: one_document.WordCounter | one_document.CharCounter | None = None
        if view.vocabulary is not None:
            self._column_of = view.vocabulary.trie(view.is_words)[1]
            if one_document.is_supported(view.plan):
                kind = one_document.WordCounter if view.is_words else one_document.CharCounter
                self._one = kind(view.plan.config, view.vocabulary)
        self._reach = None if view.is_words else view.reach
        self._usual = self.weighting(_MOST_COUNT)

    def weighting(self, most_count: int) -> Weighting:
        tf = _tf_table(self._scheme.sublinear, 1 << max(most_count, _MOST_COUNT).bit_length())
        power, factor = POWERS[self._scheme.norm], self.view.share**0.5
        return self._column_of, tf, self._weights, power, factor, self._first

    @cached_property
    def _score(self) -> Callable[..., int]:
        space = one_document.Workspace(0, 1, 0, 0)
        return score_row.specialized(
            space.row, space.values, self._usual, self._table, np.zeros((1, 1))
        )

    def score_one(self, text: str, scores: Floats) -> bool:
        """Add a short text's part to its scores, a float64 array of one row. Return False if the text
        needs `count`."""
        one = self._one
        if one is None or (space := one.count(text[: self._reach])) is None:
            return False
        self._score(space.row, space.values, self._usual, self._table, scores)
        one.free.append(space)
        return True

    def features_of_one(self, text: str, scores: Floats) -> Features | None:
        """Do `score_one`, and return the text's features, or None."""
        one = self._one
        if one is None or (space := one.count(text[: self._reach])) is None:
            return None
        size = self._score(space.row, space.values, self._usual, self._table, scores)
        by_word = one.columns_by_word(space) if isinstance(one, one_document.CharCounter) else None
        _, columns, counts = space.row
        found = Features(
            columns[:size].copy(), counts[:size].copy(), space.values[:size].copy(), by_word
        )
        one.free.append(space)
        return found

    def count(self, texts: Texts) -> list[Block]:
        view, job = self.view, Job(self.view.plan, self.view.documents(texts))

        def make_counter(_: bool) -> Counter:
            if view.vocabulary is None:
                return HashingCounter(job.config, view.width, False, True)
            return unsorted_counter(job.config, view.vocabulary)

        return list(job.run(make_counter, self._counters))


class CompiledScorer:
    """Scores texts with a linear model. It keeps its tables and caches, and threads may share it."""

    def __init__(
        self,
        views: tuple[View, ...],
        firsts: list[int],
        weighter: FeatureWeighter,
        scorer: LinearScorer,
    ):
        is_large = scorer.coef.size > _MOST_COPIED_WEIGHTS  # A copy would double its memory.
        self._table = as_coefficients(scorer.coef if is_large else with_full_rows(scorer.coef))
        self.views = list(map(_ViewScorer, views, weighter.weightings, firsts, repeat(self._table)))
        self._intercepts = scorer.intercepts.astype(np.float64)[None]

    def one(self, text: str) -> Floats | None:
        """Return the scores of one text, for a model of one column. Return None if it needs `many`."""
        scores = self._intercepts.copy()
        for view in self.views:
            if not view.score_one(text, scores):
                return None
        return scores

    def margins(self, features: Ids, values: Floats, label: int, rival: int | None) -> Floats:
        """Do `LinearScorer.margins`."""
        found, n_classes = np.zeros(len(values)), self._intercepts.shape[1]
        add_class_products(features, values, self._table, n_classes, label, found)
        if rival is not None:
            add_class_products(features, -values, self._table, n_classes, rival, found)
        return found

    def many(self, texts: Texts) -> Scores:
        scores = self._intercepts.repeat(texts.n_rows, axis=0)
        known = np.empty((len(self.views), texts.n_rows))
        for view, own in zip(self.views, known, strict=True):
            first = 0
            for block in view.count(texts):
                rows = slice(first, first + len(block.offsets) - 1)
                weighting = view.weighting(int(block.values.max(initial=0)))
                values = np.empty(np.diff(block.offsets).max(initial=0))
                score_counts(*block, values, weighting, self._table, scores[rows], own[rows])
                first = rows.stop
        return Scores(scores, known)
