"""One pass over some documents: choose the route, then spread the batches over threads."""

from collections.abc import Callable, Iterable, Sized
from itertools import chain, islice
from typing import Any, TypeVar

from termwise.engine.buffers.from_str import hold_only_str
from termwise.engine.runtime.backend import break_even, use_kernels
from termwise.engine.runtime.scratch import sharing_pages
from termwise.engine.runtime.threads import thread_map
from termwise.progress import tracked
from termwise.vectorizers.inputs.containers import as_column
from termwise.vectorizers.inputs.documents import BATCH_SIZE, DocumentBatch
from termwise.vectorizers.plan import ExecutionPlan

Result = TypeVar("Result")
Worker = Callable[[DocumentBatch], Result]


class Job:
    """Documents on their way through a plan. It can be run once."""

    def __init__(self, plan: ExecutionPlan, documents: Any) -> None:
        self.plan, self.config, column = plan, plan.config, as_column(documents)
        shortest, longest = self.config.ngram_range
        n_lengths = longest - shortest + 1
        # The more terms a character gives, the fewer characters go in a batch.
        batch_size = BATCH_SIZE // (1 + (n_lengths // 4 if self.config.word_level else n_lengths))
        batches = plan.reader.batches(column, batch_size)
        if plan.verbose:
            total = len(column) if isinstance(column, Sized) else None
            batches = tracked(batches, "Documents", total, lambda batch: len(batch.documents), True)
        self._head, self._rest = list(islice(batches, 2)), batches
        # One huge document is no small job: its worker's buffers are many times its size.
        self.is_small = len(self._head) < 2 and all(one.size <= batch_size for one in self._head)
        self.sample = next((batch for batch in self._head if batch.size), None)
        self.compiled = self.config.can_compile and self._repays_kernels(n_lengths)

    def _repays_kernels(self, n_lengths: int) -> bool:
        """Read ahead until the work would repay loading kernels, or until it runs out."""
        size, enough = sum(batch.size for batch in self._head), break_even(self.config.kind)
        while size * n_lengths < enough and (batch := next(self._rest, None)):
            self._head.append(batch)
            size += batch.size
        return use_kernels(self.config.kind, size * n_lengths + 1)

    def _suits_kernels(self, batch: DocumentBatch) -> bool:
        if self.plan.reader.gives_lists:
            return not self.plan.any_objects or hold_only_str(batch.documents)
        return not batch.has_own_lower()

    def run(
        self, make_worker: Callable[[bool], Worker[Result]], pool: list[Any] | None = None
    ) -> Iterable[Result]:
        """Give each batch's result, in order. `make_worker(compiled)` is called when none is free.

        A small job takes its compiled worker from `pool` and puts it back, with its caches.
        """
        plain_workers: list[Worker[Result]] = []
        compiled_workers = pool if pool is not None and self.is_small else []

        def work(batch: DocumentBatch) -> Result:
            compiled = self.compiled and self._suits_kernels(batch)
            free = compiled_workers if compiled else plain_workers
            try:
                worker = free.pop()
            except IndexError:
                worker = make_worker(compiled)
            result = worker(batch)
            free.append(worker)  # Not after an exception, which may leave it half changed.
            return result

        batches = chain(self._head, self._rest)
        if self.is_small or not self.compiled:
            return map(work, batches)
        return thread_map(sharing_pages()(work), batches)
