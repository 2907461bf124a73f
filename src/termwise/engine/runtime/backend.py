"""When work is worth loading kernels for.

Each kind of job runs on its plain route until the time spent there would have repaid the loading.
Both routes give the same result. `TERMWISE_ROUTE=plain` or `compiled` forces one.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from termwise.errors import InputError

PATIENCE_SECONDS = 0.1

_spent: defaultdict[str, float] = defaultdict(float)
_forced = os.environ.get("TERMWISE_ROUTE") or None


def use_kernels(job: str, plain_seconds: float) -> bool:
    """Say whether to run compiled, given a rough cost of this piece of work on the plain route."""
    if _forced is None:
        _spent[job] += plain_seconds
        return _spent[job] >= PATIENCE_SECONDS
    if _forced not in ("plain", "compiled"):
        raise InputError(
            f'TERMWISE_ROUTE is "{_forced}": set it to plain or compiled, or unset it.'
        )
    return _forced == "compiled"


def stop_waiting() -> None:
    """Use kernels for every job from now on, however small: they are known to be compiled."""
    _spent.clear()
    _spent.default_factory = lambda: PATIENCE_SECONDS


@contextmanager
def forced_route(route: str) -> Iterator[None]:
    """Take the "plain" or the "compiled" route for every job in the process, for a while."""
    global _forced
    before, _forced = _forced, route
    try:
        yield
    finally:
        _forced = before
