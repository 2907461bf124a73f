"""Compiling or loading kernels on a background thread, so that no small call waits for them."""

import atexit
import logging
import os
from collections.abc import Callable
from threading import Event, Lock, Thread

from termwise.engine.runtime.context import changed_context
from termwise.engine.runtime.threads import Cancelled, raise_if_cancelled

_DELAY_SECONDS = 0.5
"""A script that ends within this time never pays for a start."""

_threads: list[Thread] = []
_stopping, _one_at_a_time = Event(), Lock()


class WarmUp:
    """A tiny job that calls every kernel which some kind of small call needs. It runs once."""

    def __init__(self, name: str, job: Callable[[], object]) -> None:
        self.name, self._job, self.is_done = name, job, False
        self.seconds_waited = 0.0
        """What those calls have cost so far on the plain route."""
        self._thread: Thread | None = None

    def run(self) -> None:
        """Run the job now, on this thread."""
        with changed_context(route="compiled", n_jobs=1):
            self._job()
        self.is_done = True

    def start(self, at_once: bool = False) -> None:
        """Run the job in the background, unless that has been tried."""
        if self._thread is None:
            delay = 0 if at_once else _DELAY_SECONDS
            self._thread = Thread(target=self._serve, args=[delay], name="termwise", daemon=True)
            _threads[:] = [*filter(Thread.is_alive, _threads), self._thread]
            self._thread.start()

    def _serve(self, delay: float) -> None:
        log = logging.getLogger("termwise")
        try:
            if not _stopping.wait(delay):
                with _one_at_a_time, changed_context(cancellations=(_stopping,)):
                    raise_if_cancelled()
                    self.run()
                log.info("Small calls for %s switch to compiled kernels.", self.name)
                return
        except Cancelled:
            pass
        except Exception:
            log.exception("The kernels for %s did not load, so small calls stay slow.", self.name)
            return
        self._thread = None  # It was stopped, and a later call may start it again.


def stop_background_work() -> None:
    """Wait until the kernel that is being compiled is done, and compile no more.

    A process must neither end nor fork inside LLVM, or while Numba's locks are held.
    """
    _stopping.set()
    for thread in filter(Thread.is_alive, list(_threads)):
        thread.join()
    _stopping.clear()


atexit.register(stop_background_work)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=stop_background_work)
