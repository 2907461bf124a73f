"""Choosing between the plain route (Python and NumPy) and the compiled route (Numba kernels).

Loading kernels takes longer than a small job does. So each kind of job runs plain until its
estimated time on that route, summed over the process, reaches `PATIENCE_SECONDS`.
"""

import logging
import os
from collections import defaultdict
from contextlib import AbstractContextManager

from termwise.engine.runtime.context import changed_context, run_context
from termwise.errors import InputError

PATIENCE_SECONDS = 0.1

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
    "sketches": 1e-6,
    "named values": 1e-6,  # For each item of a dict or a list of pairs.
    "reconstruction": 4e-9,  # For each value of an image's patches.
    "one document": 2e-3,  # For each call. Overstated: whoever makes fifty will make many more.
}
"""Roughly what one unit of each job's work costs on the plain route."""

_ROUTES = ("plain", "compiled", "auto")
_default_route = os.environ.get("TERMWISE_ROUTE") or "auto"
_seconds_spent: defaultdict[str, float] = defaultdict(float)
_compiled_jobs: set[str] = set()


def use_route(route: str) -> AbstractContextManager[None]:
    """Choose, for a block of code, whether termwise runs its compiled kernels.

    Both routes give the same results. The choice holds for the current thread or asyncio task, and
    for the threads that termwise starts from it. It overrides the variable `TERMWISE_ROUTE`.
    The classifier's SVM and logistic learners have no plain route, and always use their kernels.

    Parameters
    ----------
    route : {"plain", "compiled", "auto"}
        "plain" uses Python and NumPy, which need no start-up time. "compiled" uses the kernels
        however small the job, and loads or compiles them if need be. "auto", which holds outside
        any block, runs each kind of job plain until the process has spent about 0.1 seconds on it,
        and then logs the switch on the `termwise` logger at the level INFO.

    Returns
    -------
    context manager
        Restores the earlier route when its block ends.

    Examples
    --------
    >>> import termwise
    >>> with termwise.use_route("plain"):
    ...     termwise.CountVectorizer().fit_transform(["no compiler needed"]).sum()
    np.int64(3)
    """
    _check_route(route, "route")
    return changed_context(route=route)


def _check_route(route: str, source: str) -> None:
    if route not in _ROUTES:
        raise InputError(f'{source} is "{route}": set it to plain, compiled or auto.')


def use_kernels(job: str, work: float = 0) -> bool:
    """Say whether to run compiled. `work` is in the units that `PLAIN_SECONDS` gives for the job."""
    route = run_context.get().route or _default_route
    if route != "auto":
        _check_route(route, "TERMWISE_ROUTE")
        return route == "compiled"
    if job not in _compiled_jobs:
        _seconds_spent[job] += work * PLAIN_SECONDS[job]
        if _seconds_spent[job] < PATIENCE_SECONDS:
            return False
        _compiled_jobs.add(job)
        logging.getLogger("termwise").info('The job "%s" switches to compiled kernels.', job)
    return True


def break_even(job: str) -> float:
    """Return the amount of work that by itself repays loading a job's kernels."""
    return PATIENCE_SECONDS / PLAIN_SECONDS[job]


def mark_kernels_loaded() -> None:
    """Let the "auto" route use kernels for every job from now on, however small."""
    _compiled_jobs.update(PLAIN_SECONDS)
