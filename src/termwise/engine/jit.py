"""The one place that sets Numba's options.

Numba is imported when a kernel is first called, not when it is defined. A kernel may call the
kernels of its own file and of `engine/`: those are the files whose changes its cache notices.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from importlib import import_module
from types import ModuleType
from typing import Any


class Kernel:
    """A function that is compiled on first use, cached on disk and run without the GIL."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.function = function
        self.options = options

    @cached_property
    def dispatcher(self) -> Any:
        import numba

        from termwise.engine.cache import attach_cache

        import_module(bits.__name__)  # Numba must know the intrinsics before it types a kernel.
        options = {
            "nogil": True,
            "error_model": "numpy",
            "no_cfunc_wrapper": True,
            "no_rewrites": True,
            **self.options,
        }
        compiled = numba.njit(**options)(self.function)
        if "forceinline" not in self.options:
            attach_cache(compiled)
        return compiled

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this to type a call from one kernel to another."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)


class _Bits(ModuleType):
    """Stands for `engine.bits` until a kernel is compiled, since that module needs Numba."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)


bits = _Bits("termwise.engine.bits")


def kernel(function: Callable[..., Any]) -> Kernel:
    """Compile a function of arrays and numbers. It checks no bounds: validate before calling."""
    return Kernel(function)


def summing_kernel(function: Callable[..., Any]) -> Kernel:
    """Compile a kernel whose floating-point sums may be regrouped, so that they vectorise."""
    return Kernel(function, fastmath={"reassoc"})


def inlined(function: Callable[..., Any]) -> Kernel:
    """Compile a helper into the kernels that call it. Python cannot call it.

    It counts no references, which would cost more than its work, so it may neither allocate an
    array nor return one.
    """
    return Kernel(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


def on_compile(announce: Callable[[], None]) -> None:
    """Call `announce` before the first kernel of this process that the cache does not hold."""
    announcers.append(announce)


announcers: list[Callable[[], None]] = []
