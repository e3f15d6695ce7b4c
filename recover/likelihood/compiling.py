"""What lets kernels take a model as an object, and run its likelihood in vector instructions."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import types
from numba.extending import overload, overload_method

from verifiers.compiled import PART_OPTIONS, kernel

Number = TypeVar("Number", float, np.ndarray)

_INNER = {**PART_OPTIONS, "fastmath": {"contract", "nsz", "arcp", "nnan", "ninf"}}
_LOG2_E, _LOG_2 = 1 / math.log(2), math.log(2)
_MANTISSA, _ONE = 2**52 - 1, 1023 << 52
CHUNK = 960
"""A product of so many mantissas, each below 2, cannot overflow."""


def borrowing_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that makes no array. Counting no references to a large state, it compiles faster."""
    compiled = kernel(function)
    compiled.targetoptions["_nrt"] = False
    return compiled


def vectorized(function: Callable[..., Any]) -> Any:
    """A subroutine on finite numbers, whose sums and products may be taken in any order."""
    return numba.njit(function, **{**_INNER, "fastmath": True})


def compiled_methods(**typers: Callable[..., Any]) -> None:
    """Let kernels call these methods of named tuples, as they are written in Python.

    Each typer takes its method's arguments, and returns ``method_of(self, name)``.
    """
    for name, typer in typers.items():
        overload_method(types.BaseNamedTuple, name, jit_options=_INNER, strict=False)(typer)


def method_of(tuple_type: Any, name: str) -> Callable[..., Any] | None:
    return getattr(tuple_type.instance_class, name, None)


def exponential(power: Number) -> Number:
    """e to a power, which is cut off at -200 and 200."""
    return np.exp(np.clip(power, -200, 200))


@overload(exponential, jit_options=_INNER)
def _exponential(power):  # type: ignore[no-untyped-def]
    """The C library's would stop a loop from being vectorized. This one is within 3e-6 of it."""

    def by_series(power):  # type: ignore[no-untyped-def]
        scaled = min(max(power, -200.0), 200.0) * _LOG2_E
        whole = np.floor(scaled + 0.5)
        x = (scaled - whole) * _LOG_2
        series = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 120))))
        return series * np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)

    return by_series


@vectorized
def sum_of_logs(values: np.ndarray, count: int) -> float:
    """Of the first so many positive values: add the exponents, and multiply the mantissas."""
    exponents, total = -1023 * np.int64(count), 0.0
    for first in range(0, count, CHUNK):
        product = 1.0
        for at in range(np.uint64(first), np.uint64(min(first + CHUNK, count))):
            bits = np.float64(values[at]).view(np.int64)
            exponents += bits >> 52
            product *= np.int64(bits & _MANTISSA | _ONE).view(np.float64)
        total += math.log(product)
    return total + exponents * _LOG_2
