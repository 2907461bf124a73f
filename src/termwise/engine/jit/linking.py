"""Having LLVM optimise each kernel once.

Numba optimises every function and makes machine code of it, and then does both again inside each
caller. Here an inlined helper gets that only inside its callers, and a kernel that another one
calls is linked in when the caller has been optimised.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_KERNEL = "kernel "
"""Starts the name of a kernel's library. The name, unlike the class, survives the disk cache."""
_NEEDLESS_PASSES = {"inline_closure_likes", "inline_inlinables", "with_lifting"}
"""A kernel has no inner function, comprehension or `with`, and LLVM does its inlining."""


class _Library(JITCodeLibrary):
    """One function's LLVM module, without the kernels that it calls."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.callees: list[Any] = []

    def add_linking_library(self, library: Any) -> None:
        if library.name.startswith(_KERNEL):
            self.callees.append(library)
            return
        super().add_linking_library(library)
        if isinstance(library, _Library):
            self.callees += library.callees

    def _optimize_functions(self, ll_module: Any) -> None:
        """Give only one round of optimisation, not two, to the wrapper that reads the arguments."""
        if ll_module.name == "wrapper":
            ll_module.data_layout = self._final_module.data_layout
        else:
            super()._optimize_functions(ll_module)


class _KernelLibrary(_Library):
    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        for callee in dict.fromkeys(self.callees):
            self._final_module.link_in(callee._get_module_for_linking(), preserve=True)  # noqa: SLF001
        self.callees.clear()

    def finalize(self) -> None:
        super().finalize()
        if self.callees:  # It would run now, but crash once it was loaded from the disk cache.
            raise RuntimeError("a kernel was not linked properly")


class _HelperLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """Keep a copy for callers, and let the optimiser drop the functions here as unused."""
        for function in self._final_module.functions:
            if function.linkage == Linkage.external and not function.is_declaration:
                function.linkage = Linkage.linkonce_odr
        self._shared_module = self._final_module.clone()
        super()._optimize_final_module()


class KernelCompiler(Compiler):
    """Numba's usual passes, less those that find nothing in a kernel. They write to a library above."""

    def define_pipelines(self) -> list[Any]:
        (manager,) = super().define_pipelines()
        manager.passes = [own for own in manager.passes if own[0].name() not in _NEEDLESS_PASSES]
        manager.finalize()
        return [manager]

    def compile_extra(self, func: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        if self.state.flags.forceinline:
            self.state.library = _HelperLibrary(codegen, func.__qualname__)
        else:
            self.state.library = _KernelLibrary(codegen, _KERNEL + func.__qualname__)
            self.state.library.enable_object_caching()
        return super().compile_extra(func)
