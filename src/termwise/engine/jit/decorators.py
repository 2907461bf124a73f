"""The one place that sets Numba's options.

Numba is imported when a kernel is first called, not when it is defined. A kernel may call the
kernels of its own file and of `engine/`: those are the files whose changes its cache notices.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from importlib import import_module
from types import ModuleType
from typing import Any

from termwise.engine.jit.compiling import collector_paused, ctrl_c_postponed

_DEFAULTS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
    "forceinline": False,  # Or it would be inherited from the first caller.
    "_nrt": False,
}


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

    def specialized(self, *arguments: Any) -> Callable[..., Any]:
        """Return the machine code for arguments of exactly these types, which it does not check.

        Finding the types of many arrays takes longer than scoring a short text does.
        """
        types = tuple(map(self.dispatcher.typeof_pyval, arguments))
        # Even for known types, `compile` would wait for another thread's compilation.
        if types not in self.dispatcher.overloads:
            self.dispatcher.compile(types)
        return self.dispatcher.overloads[types].entry_point


class _LazyModule(ModuleType):
    """Stands for a module that imports Numba, and loads it when a kernel that uses it is compiled."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)


intrinsics = _LazyModule("termwise.engine.jit.intrinsics")
cpython = _LazyModule("termwise.engine.jit.cpython")


def kernel(function: Callable[..., Any]) -> Kernel:
    """Compile a function of arrays and numbers. It checks no bounds: validate before calling.

    It counts no references, so it compiles and starts sooner, but may not make or return an array.
    """
    return Kernel(function)


def kernel_with_gil(function: Callable[..., Any]) -> Kernel:
    """Compile a kernel that keeps the GIL: to read Python's objects, or because it is over sooner
    than a thread that had to wait for the GIL would wake."""
    return Kernel(function, nogil=False)


def summing_kernel(function: Callable[..., Any]) -> Kernel:
    """Compile a kernel whose floating-point sums may be regrouped, so that they vectorise."""
    return Kernel(function, fastmath={"reassoc"})


def inlined(function: Callable[..., Any]) -> Kernel:
    """Compile a helper into the kernels that call it. Python cannot call it."""
    return Kernel(function, forceinline=True, no_cpython_wrapper=True)
