"""How hot loops are compiled, and the machine instructions that numba does not expose."""

import gc
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numba.core import event, types
from numba.extending import intrinsic

from verifiers.linking import KernelCompiler, PartCompiler

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_KERNEL_OPTIONS = {**_OPTIONS, "nogil": True, "pipeline_class": KernelCompiler}
PART_OPTIONS = {
    **_OPTIONS,
    "no_cpython_wrapper": True,
    "_nrt": False,
    "pipeline_class": PartCompiler,
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, release the GIL, and cache on disk wherever that is writable.

    numba notices only changes to a kernel's own file: after editing a kernel that kernels in other
    files call, delete their ``__pycache__``.
    """
    try:
        compiled = numba.njit(function, cache=True, **_KERNEL_OPTIONS)
    except RuntimeError:  # numba found no writable cache
        return numba.njit(function, **_KERNEL_OPTIONS)
    _ignore_stale_index(compiled)
    return compiled


def _ignore_stale_index(compiled: Any) -> None:
    """numba unpickles a cache's index before it sees that it is stale.

    After an upgrade, that fails if the index names a class that has since been renamed or moved.
    """

    def load_index() -> Any:
        with suppress(AttributeError, ImportError):
            return type(files)._load_index(files)
        return {}

    with suppress(AttributeError):  # these names are private to numba
        files = compiled._cache._cache_file
        files._load_index = load_index


def subroutine(function: Callable[..., Any]) -> Any:
    """A part of a kernel. It compiles faster, but cannot be called from Python or make arrays."""
    return numba.njit(function, **PART_OPTIONS)


def inlined(function: Callable[..., Any]) -> Any:
    """A subroutine that is copied into its callers, since passing tuples of arrays is slow."""
    return numba.njit(function, forceinline=True, **PART_OPTIONS)


def merged(function: Callable[..., Any]) -> Any:
    """A part that is pasted into its caller, since a call with large tuples is slow to compile."""
    return numba.njit(function, inline="always", **_OPTIONS)


class _WhileCompiling(event.Listener):
    """Says so once, and pauses the garbage collector, which would take a tenth of the time."""

    has_said, depth, was_collecting = False, 0, False

    def on_start(self, started: Any) -> None:
        if not self.has_said:
            self.has_said = True
            logging.getLogger("designkit").info("Compiling for this machine; later runs skip this.")
        if not self.depth:
            self.was_collecting = gc.isenabled()
            gc.disable()
        self.depth += 1

    def on_end(self, ended: Any) -> None:
        self.depth -= 1
        if not self.depth and self.was_collecting:
            gc.enable()


event.register("numba:compile", _WhileCompiling())


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a uint64, as an int64. For kernels only."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit in a uint64, or 64. For kernels only."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), emit


@intrinsic
def raised(typing: Any, flag: Any) -> Any:
    """Whether another thread set a ``stop_flag()``. A plain read would be hoisted out of loops."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, args[0])
        byte = builder.load_atomic(array.data, "monotonic", 1)
        return builder.icmp_unsigned("!=", byte, byte.type(0))

    return types.boolean(flag), emit


def stop_flag() -> np.ndarray:
    """A flag that kernels poll with ``raised(flag)`` and that ``flag.fill(1)`` sets."""
    return np.zeros(1, np.uint8)
