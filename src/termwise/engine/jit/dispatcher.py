"""Handing a function to Numba, in a way that shortens its compiling and loading."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import config
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from termwise.engine.jit import cpython, intrinsics  # noqa: F401 - Registers them with Numba.
from termwise.engine.jit.compiling import collector_paused, ctrl_c_postponed
from termwise.engine.jit.disk_cache import attach_cache
from termwise.engine.jit.linking import KernelCompiler
from termwise.engine.runtime.threads import raise_if_cancelled


class _Dispatcher(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Type a call from another kernel. Numba would compile one more copy for each constant."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def compile(self, sig: Any) -> Any:
        """Compile even under NUMBA_DISABLE_JIT, since machine operations have no Python form."""
        is_callee = global_compiler_lock.is_locked()
        with ctrl_c_postponed(), global_compiler_lock, collector_paused():
            if not is_callee:  # Between two kernels, where Numba has nothing half done.
                raise_if_cancelled()
            settings = vars(config)
            was_disabled, settings["DISABLE_JIT"] = settings["DISABLE_JIT"], False
            try:
                return super().compile(sig)
            finally:
                settings["DISABLE_JIT"] = was_disabled


def dispatcher_for(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher = _Dispatcher(function, targetoptions=options, pipeline_class=KernelCompiler)
    if not options["forceinline"]:
        attach_cache(dispatcher)
    return dispatcher
