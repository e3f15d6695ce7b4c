"""Compiling a part of a kernel only as far as its callers need it.

numba optimises each function and makes machine code of it, then links it into each caller and does
both again. A part that Python never calls needs neither of its own, and leaving them out about
halves the time of a first run. If numba renames the two methods below, parts compile in full again.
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


class PartCompiler(Compiler):
    """numba's ``pipeline_class`` for a function that only compiled code calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
