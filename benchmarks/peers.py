"""libcfftables, the best outside library, through ctypes.

Set ``LIBCFFTABLES`` to the path of its shared library; without it, its figures are left out.
"""

import ctypes
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

_POINTER, _INT, _LONG = ctypes.c_void_p, ctypes.c_int, ctypes.c_longlong
_SIGNATURES = {
    "cff_table_create": (_POINTER, [_INT, _INT, _LONG]),
    "cff_table_get_by_n": (_POINTER, [_POINTER, _INT, _INT]),
    "cff_table_free": (None, [_POINTER]),
    "cff_from_matrix": (_POINTER, [_INT, _INT, _LONG, _POINTER]),
    "cff_get_matrix_value": (_INT, [_POINTER, _INT, _INT]),
    "cff_get_t": (_INT, [_POINTER]),
    "cff_verify": (ctypes.c_bool, [_POINTER]),
    "cff_free": (None, [_POINTER]),
}


def available() -> bool:
    return "LIBCFFTABLES" in os.environ


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(os.environ["LIBCFFTABLES"])
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


@contextmanager
def _built(t: int, columns: int, most_rows: int) -> Iterator[tuple[int, float, float]]:
    library = _library()
    start = time.perf_counter()
    # A table that ends at the size asked for misses some of its best designs.
    table = library.cff_table_create(t, most_rows, 2 * columns)
    planned = time.perf_counter()
    design = library.cff_table_get_by_n(table, t, columns)
    done = time.perf_counter()
    if not design:
        raise ValueError(f"libcfftables has no such design within {most_rows} rows")
    yield design, planned - start, done - planned
    library.cff_free(design)
    library.cff_table_free(table)


def build_cost(t: int, columns: int, most_rows: int) -> tuple[int, float, float]:
    """The rows of its best design, and its seconds to plan and to build that."""
    with _built(t, columns, most_rows) as (design, planning, building):
        return _library().cff_get_t(design), planning, building


def matrix(t: int, columns: int, most_rows: int = 200) -> np.ndarray:
    """Its best small design."""
    with _built(t, columns, most_rows) as (design, *_):
        entry, rows = _library().cff_get_matrix_value, _library().cff_get_t(design)
        return np.array([[entry(design, i, j) for j in range(columns)] for i in range(rows)])


def verify_cost(dense: np.ndarray, t: int) -> tuple[bool, float]:
    """Whether it finds the matrix t-disjunct, and the seconds that takes."""
    entries = np.ascontiguousarray(dense, np.intc)
    design = _library().cff_from_matrix(t, *entries.shape, entries.ctypes.data)
    start = time.perf_counter()
    holds = _library().cff_verify(design)
    seconds = time.perf_counter() - start
    _library().cff_free(design)
    return holds, seconds
