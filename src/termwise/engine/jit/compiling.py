"""What surrounds a compilation: the garbage collector pauses, Ctrl-C waits, and the user is told."""

import gc
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

announcers: list[Callable[[], None]] = []
"""Each is called once, before the next kernel that the disk cache does not hold is compiled."""


@contextmanager
def collector_paused() -> Iterator[None]:
    """Numba makes so many objects that the garbage collector would walk the heap again and again."""
    if not gc.isenabled():
        yield
        return
    try:
        gc.disable()
        yield
    finally:
        gc.enable()


@contextmanager
def ctrl_c_postponed() -> Iterator[None]:
    """Handle Ctrl-C after the block. If it stops Numba's import or its compiler half way, no kernel
    works for the rest of the process. Python runs signal handlers only on the main thread."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[tuple[Any, ...]] = []
    try:
        signal.signal(signal.SIGINT, lambda *arguments: received.append(arguments))
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            handler(*received[0])
