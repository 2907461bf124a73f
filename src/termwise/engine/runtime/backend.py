"""Choosing between the plain route (Python and NumPy) and the compiled route (Numba kernels).

Loading kernels takes longer than a small job does, and compiling them far longer. So each kind of job
runs plain until its estimated time on that route, summed over the process, reaches `PATIENCE_SECONDS`.
A large call then waits for the kernels. A small one never does: they load in the background.
"""

import logging
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from operator import attrgetter

from termwise.engine.runtime.availability import kernels_work
from termwise.engine.runtime.background import WarmUp
from termwise.engine.runtime.context import changed_context, run_context
from termwise.errors import InputError

PATIENCE_SECONDS = 0.1
_SMALL_CALL_SECONDS = 0.03
_LEAST_SECONDS = 2e-3
"""What any small call counts for. It is overstated: whoever makes fifty will make many more."""

PLAIN_SECONDS = {
    # For each character of text and each n-gram length, by the kind of analyzer:
    "word": 1e-7,
    "tokens": 1e-7,
    "terms": 1e-7,
    "char": 5e-7,
    "char_wb": 5e-7,
    # For each stored entry of a matrix:
    "document frequencies": 1e-8,
    "scaling": 2e-8,
    "class sums": 4e-6,
    "products": 2e-7,
    "top k": 4e-9,  # For each multiplication.
    "sketches": 3e-7,
    "prediction": 2e-7,  # For each character. Understated, so that a command on a small file runs plain.
    "named values": 1e-6,  # For each item of a dict or a list of pairs.
    "reconstruction": 4e-9,  # For each value of an image's patches.
}
"""Roughly what one unit of each job's work costs on the plain route."""

_ROUTES = ("plain", "compiled", "auto")
_default_route = os.environ.get("TERMWISE_ROUTE") or "auto"
_seconds_spent: defaultdict[str, float] = defaultdict(float)
_compiled_jobs: set[str] = set()
"""The jobs for which a large call has loaded kernels. A small call might need others."""
_warm_ups: defaultdict[str, list[WarmUp]] = defaultdict(list)
_all_loaded = False
_is_done = attrgetter("is_done")


def use_route(route: str) -> AbstractContextManager[None]:
    """Choose, for a block of code, whether termwise runs its compiled kernels.

    Both routes give the same results. The choice holds for the current thread or asyncio task, and
    for the threads that termwise starts from it. It overrides the variable `TERMWISE_ROUTE`.
    The classifier's SVM and logistic learners always use their kernels, except on a few dozen rows.
    If Numba does not work, every route is plain, and one warning gives the cause.

    Parameters
    ----------
    route : {"plain", "compiled", "auto"}
        "plain" uses Python and NumPy, which need no start-up time. "compiled" uses the kernels
        however small the job, and loads or compiles them if need be. "auto", which holds outside
        any block, runs each kind of job plain until the process has spent about 0.1 seconds on it.
        Then a large call loads the kernels, and small calls have them loaded in the background. The
        switch is logged on the `termwise` logger at the level INFO.

    Returns
    -------
    context manager
        Restores the earlier route when its block ends.

    Examples
    --------
    >>> import termwise
    >>> with termwise.use_route("plain"):
    ...     termwise.CountVectorizer().fit_transform(["no compiler needed"]).nnz
    3
    """
    _check_route(route, "route")
    return changed_context(route=route)


def _check_route(route: str, source: str) -> None:
    if route not in _ROUTES:
        raise InputError(f'{source} is "{route}": set it to plain, compiled or auto.')


def warms_up(*jobs: str) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Register a function that calls every kernel which its module's small calls of these jobs need."""

    def register(function: Callable[[], None]) -> Callable[[], None]:
        warm_up = WarmUp(function.__module__, function)
        for job in jobs:
            _warm_ups[job].append(warm_up)
        return function

    return register


def use_kernels(job: str, work: float = 0, own: WarmUp | None = None) -> bool:
    """Say whether to run compiled. `work` is in the units that `PLAIN_SECONDS` gives for the job.

    Without `work`, say whether the job has switched already. `own` replaces the registered warm-ups.
    """
    return _wants_kernels(job, work, own) and kernels_work()


def _wants_kernels(job: str, work: float, own: WarmUp | None) -> bool:
    route = run_context.get().route or _default_route
    if route != "auto":
        _check_route(route, "TERMWISE_ROUTE")
        return route == "compiled"
    warm_ups = _warm_ups[job] if own is None else [own]
    if _all_loaded or (warm_ups and all(map(_is_done, warm_ups))):
        return True
    seconds = work * PLAIN_SECONDS[job]
    if 0 < seconds < _SMALL_CALL_SECONDS:
        # After a fit that imported Numba, a model's kernels cost little more.
        is_cheap = own is not None and "numba" in sys.modules
        for warm_up in warm_ups:
            warm_up.seconds_waited += max(seconds, _LEAST_SECONDS)
            if warm_up.seconds_waited >= PATIENCE_SECONDS / (10 if is_cheap else 1):
                warm_up.start(at_once=is_cheap)
        return False
    _seconds_spent[job] += seconds
    if job not in _compiled_jobs and _seconds_spent[job] >= PATIENCE_SECONDS:
        _compiled_jobs.add(job)
        logging.getLogger("termwise").info('The job "%s" switches to compiled kernels.', job)
    return job in _compiled_jobs


def break_even(job: str) -> float:
    """Return the amount of work that by itself repays loading a job's kernels."""
    return PATIENCE_SECONDS / PLAIN_SECONDS[job]


def registered_warm_ups() -> list[WarmUp]:
    return list(dict.fromkeys(warm_up for own in _warm_ups.values() for warm_up in own))


def mark_kernels_loaded() -> None:
    """Let the "auto" route use kernels for every job from now on, however small."""
    global _all_loaded
    _all_loaded = True
