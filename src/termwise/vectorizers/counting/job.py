"""One pass over some documents: choose the route, then spread the batches over threads."""

from collections.abc import Callable, Iterable, Sized
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from termwise.analysis.recipe import FINISHED_TERMS, AnalyzerConfig
from termwise.engine.buffers.from_str import hold_only_str
from termwise.engine.runtime.backend import break_even, use_kernels
from termwise.engine.runtime.scratch import sharing_pages
from termwise.engine.runtime.threads import thread_map
from termwise.progress import tracked
from termwise.vectorizers.inputs.containers import as_column
from termwise.vectorizers.inputs.documents import BATCH_SIZE, Batch, DocumentReader

Result = TypeVar("Result")


class ExecutionPlan(NamedTuple):
    """What an estimator's parameters come to."""

    intake: DocumentReader
    recipe: AnalyzerConfig | None
    """None if the intake gives the finished terms."""
    can_compile: bool
    any_objects: bool
    """Whether the user's code may give terms that are not str. Batches with such run plain."""
    verbose: bool


class Job:
    """Documents on their way through a plan. It can be run once."""

    def __init__(self, plan: ExecutionPlan, documents: Any) -> None:
        self.plan = plan
        column, recipe = as_column(documents), plan.recipe
        width = 1 if recipe is None else recipe.ngram_range[1] - recipe.ngram_range[0] + 1
        spaced = recipe is None or recipe.spaced
        batch_size = BATCH_SIZE // (1 + width // 4 if spaced else 1 + width)
        batches = plan.intake.batches(column, batch_size)
        if plan.verbose:
            total = len(column) if isinstance(column, Sized) else None
            batches = tracked(batches, "Documents", total, lambda batch: len(batch.documents), True)
        self._head, self._rest = list(islice(batches, 2)), batches
        self.is_small = len(self._head) < 2 and all(own.size <= batch_size for own in self._head)
        self.sample = next((batch for batch in self._head if batch.size), None)
        self.compiled = plan.can_compile and self._repays_kernels(width)

    def _repays_kernels(self, width: int) -> bool:
        """Read ahead until the work would repay loading kernels, or until it runs out."""
        recipe = self.plan.recipe or FINISHED_TERMS
        size, enough = sum(batch.size for batch in self._head), break_even(recipe.kind)
        while size * width < enough and (batch := next(self._rest, None)):
            self._head.append(batch)
            size += batch.size
        return use_kernels(recipe.kind, size * width)

    def _suits_kernels(self, batch: Batch) -> bool:
        if self.plan.intake.gives_lists:
            return not self.plan.any_objects or hold_only_str(batch.documents)
        return not batch.has_own_lower()

    def run(
        self,
        make_worker: Callable[[bool], Callable[[Batch], Result]],
        idle: list[Any] | None = None,
    ) -> Iterable[Result]:
        """Give each batch's result, in order, from compiled or plain workers hired as needed.

        A small job takes a compiled worker from `idle` and returns it, with all that it remembers.
        One huge document is no small job: its worker's buffers are many times its size.
        """
        pools: tuple[list[Any], ...] = [], idle if idle is not None and self.is_small else []

        def work(batch: Batch) -> Result:
            compiled = self.compiled and self._suits_kernels(batch)
            try:
                worker = pools[compiled].pop()
            except IndexError:
                worker = make_worker(compiled)
            result = worker(batch)
            pools[compiled].append(worker)
            return result

        batches = chain(self._head, self._rest)
        if self.is_small or not self.compiled:
            return map(work, batches)
        return thread_map(sharing_pages()(work), batches)
