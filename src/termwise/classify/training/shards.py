"""Training data as shards: parts that are worked on apart, with results merged by addition.

Training is written once against `Shards`. `termwise.dask` has many shards. `InMemory` has one, and
replaces the steps that have a quicker algorithm when all rows are at hand.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from termwise.classify.features.views import View
from termwise.classify.learners.linear import LinearScorer, Scorer, WeightedRows
from termwise.classify.learners.margins import Objective, fit_by_lbfgs, fit_in_memory
from termwise.classify.learners.sklearn_learner import fit_sklearn_learner
from termwise.classify.training.examples import SplitExamples
from termwise.engine.csr.matrix import Matrix
from termwise.errors import InputError
from termwise.vectorizers.count import CountVectorizer

Shard = TypeVar("Shard")
Result = TypeVar("Result")


def added(left: Any, right: Any) -> Any:
    """Add two results; plain tuples add item by item. Neither argument is changed."""
    if type(left) is tuple:
        return tuple(added(ours, theirs) for ours, theirs in zip(left, right, strict=True))
    return left + right


def _term_counts(rows: SplitExamples, view: View, vectorizer: CountVectorizer) -> Any:
    return vectorizer.collect_statistics(view.documents(rows.examples.texts))


class Shards(ABC, Generic[Shard]):
    concurrent_fits = 1
    """How many folds are fitted at once, as an `n_jobs`."""

    @abstractmethod
    def map(self, function: Callable[..., Result], *shared: Any) -> "Shards[Result]":
        """Return the shards `function(shard, *shared)`."""

    @abstractmethod
    def total(self, function: Callable[..., Result], *shared: Any) -> Result:
        """Return the sum of `function(shard, *shared)` over the shards, in their order."""

    def fit_vocabulary(
        self: "Shards[SplitExamples]", view: View, vectorizer: CountVectorizer
    ) -> Matrix | None:
        """Fit a vectorizer to the texts as a view reads them. Return their counts if those are free."""
        vectorizer.fit_statistics(self.total(_term_counts, view, vectorizer))
        return None

    def fit_margins(
        self: "Shards[WeightedRows]", objective: Objective, width: int, start: LinearScorer | None
    ) -> LinearScorer:
        """Fit an SVM or a logistic regression. Only a batch in memory has a `start`."""
        return fit_by_lbfgs(self.total, objective, width)

    def fit_sklearn_learner(self: "Shards[WeightedRows]", learner: Any) -> Scorer:
        raise InputError(f"A cluster cannot fit {learner!r}: choose a built-in learner.")


class InMemory(Shards[Any]):
    concurrent_fits = -1

    def __init__(self, rows: Any) -> None:
        self._rows = rows

    def map(self, function: Callable[..., Result], *shared: Any) -> "InMemory":
        return InMemory(function(self._rows, *shared))

    def total(self, function: Callable[..., Result], *shared: Any) -> Result:
        return function(self._rows, *shared)

    def fit_vocabulary(self, view: View, vectorizer: CountVectorizer) -> Matrix:
        return vectorizer.fit_transform(view.documents(self._rows.examples.texts))

    def fit_margins(
        self, objective: Objective, width: int, start: LinearScorer | None
    ) -> LinearScorer:
        return fit_in_memory(self._rows, objective, start)

    def fit_sklearn_learner(self, learner: Any) -> Scorer:
        return fit_sklearn_learner(self._rows, learner)
