"""Leaving out the work of compiling that gains nothing, which about halves the time of a first run.

numba optimises each function and makes machine code of it, then links it into each caller and does
both again. A part that Python never calls needs neither of its own. Nor is it worth optimising the
long wrapper that unpacks a kernel's arguments. If numba renames the methods below, it does all this
work again.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkedOnly(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """LLVM makes no machine code of a function that is available elsewhere."""
        self._for_callers = self._final_module.clone()
        _relink(self._for_callers, Linkage.external, Linkage.linkonce_odr)
        for linkage in Linkage.external, Linkage.linkonce_odr:
            _relink(self._final_module, linkage, Linkage.available_externally)

    def _get_module_for_linking(self) -> Any:
        self._ensure_finalized()
        return getattr(self, "_for_callers", None) or super()._get_module_for_linking()


def _relink(module: Any, old: Linkage, new: Linkage) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage == old:
            function.linkage = new


class _PlainlyWrapped(JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith("_ZN7cpython") and not function.is_declaration:
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)


class KernelCompiler(Compiler):
    """numba's ``pipeline_class`` for a function that Python calls."""

    library_class = _PlainlyWrapped

    def compile_extra(self, function: Any) -> Any:
        library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        self.state.library = library
        return super().compile_extra(function)


class PartCompiler(KernelCompiler):
    """The same for a function that only compiled code calls."""

    library_class = _LinkedOnly
