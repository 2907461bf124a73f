"""The one place that sets Numba's options.

Numba is imported when a kernel is first called, not when it is defined. A kernel may call the
kernels of its own file and of `engine/`: those are the files whose changes its cache notices.
"""

import gc
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, update_wrapper
from importlib import import_module
from types import ModuleType
from typing import Any

_DEFAULTS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
    "_nrt": False,
}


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


class Kernel:
    """A function that is compiled on first use, cached on disk and run without the GIL."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.function = function
        self.options = options

    @cached_property
    def dispatcher(self) -> Any:
        with ctrl_c_postponed(), collector_paused():
            from termwise.engine.jit.dispatcher import dispatcher_for

            return dispatcher_for(self.function, {**_DEFAULTS, **self.options})

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this to type a call from one kernel to another."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)


class _Intrinsics(ModuleType):
    """Stands for a module that needs Numba, until a kernel is compiled."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)


bits = _Intrinsics("termwise.engine.jit.intrinsics")
objects = _Intrinsics("termwise.engine.jit.cpython")


def kernel(function: Callable[..., Any]) -> Kernel:
    """Compile a function of arrays and numbers. It checks no bounds: validate before calling.

    It counts no references, so it compiles and starts sooner, but may not make or return an array.
    """
    return Kernel(function)


def allocating_kernel(function: Callable[..., Any]) -> Kernel:
    """Compile a kernel that may make arrays.

    It must not return one to Python. Numba runs Python code to wrap it, and a Ctrl-C that is handled
    there comes out as a SystemError.
    """
    return Kernel(function, _nrt=True)


def kernel_with_gil(function: Callable[..., Any]) -> Kernel:
    """Compile a kernel that keeps the GIL: to read Python's objects, or because it is over sooner
    than a thread that had to wait for the GIL would wake."""
    return Kernel(function, nogil=False)


def summing_kernel(function: Callable[..., Any]) -> Kernel:
    """Compile a kernel whose floating-point sums may be regrouped, so that they vectorise."""
    return Kernel(function, fastmath={"reassoc"}, _nrt=True)


def inlined(function: Callable[..., Any]) -> Kernel:
    """Compile a helper into the kernels that call it. Python cannot call it."""
    return Kernel(function, forceinline=True, no_cpython_wrapper=True)


def on_compile(announce: Callable[[], None]) -> None:
    """Call `announce` before the first kernel of this process that the cache does not hold."""
    announcers.append(announce)


announcers: list[Callable[[], None]] = []
