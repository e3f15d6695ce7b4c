"""What the learners return."""

from collections.abc import Iterable
from enum import StrEnum

import numpy as np
from msgspec import Struct

Family = tuple[tuple[int, ...], ...]
"""Supports as sorted positions from 0, themselves sorted. A repeated support appears again."""


def as_family(supports: Iterable[Iterable[int]]) -> Family:
    return tuple(sorted(tuple(sorted(map(int, support))) for support in supports))


class Certainty(StrEnum):
    CONFIDENT = "confident"
    UNCERTAIN = "uncertain"


class LearnedSupports(Struct, frozen=True, kw_only=True):
    """The best family found, which is empty if there is none, and how well it is supported.

    ``status`` is "confident" only if ``confidence`` reaches the level asked for and the answers fit
    the model. ``goodness_of_fit`` is the p-value of that fit. ``note`` explains any doubt.
    """

    supports: Family
    queries: int
    status: Certainty
    confidence: float
    rounds: int = 1
    goodness_of_fit: float | None = None
    note: str = ""


class LearnedVectors(Struct, frozen=True, kw_only=True, eq=False):
    """Unit ``vectors``, one a row, in the order of ``supports``; none if they were not found.

    With probability ``confidence``, each lies within its entry of ``error_bounds`` of a hidden
    vector's direction. ``queries`` includes the ``support_queries``.
    """

    vectors: np.ndarray
    supports: Family
    error_bounds: tuple[float, ...]
    queries: int
    support_queries: int
    status: Certainty
    confidence: float
    note: str = ""
