"""The words of one weight in one class of a partition of all words into codes.

A trellis reads a word bit by bit and ends in a state, such as its syndrome. The words that end in
one state are a code. Counting paths by weight and state gives the size of every such code, and
walking back through the counts lists the words of the largest without meeting any others.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from designkit.constructions.matrices import from_flags
from designkit.constructions.recipe import Job, Recipe
from verifiers.matrix import Matrix

MAX_ROWS = 64
"""So that counts fit in 63 bits."""

MAX_COUNTS = 3 * 10**7
"""Rows x weight x states, for a table of 120 MB."""

_QUICK_COUNTS = 2 * 10**6  # about 5 ms

Section = tuple[np.ndarray, np.ndarray]
"""For each state after a row, the state before it if the row's bit is 0, and if it is 1."""


class Trellis(NamedTuple):
    """Words start in state 0. ``steps(rows)`` gives a step for each of the first rows."""

    name: str
    source: str
    states: int
    steps: Callable[[int], Sequence[Section]]


def adding(shape: Sequence[int], elements: np.ndarray) -> list[Section]:
    """Row i adds ``elements[i]`` in the product of cyclic groups of these orders."""
    same = np.arange(math.prod(shape))
    if set(shape) == {2}:
        return [(same, same ^ element) for element in elements]
    digits = np.array(np.unravel_index(same, shape))
    shifts = np.array(np.unravel_index(elements, shape)).T[:, :, None]
    return [(same, np.ravel_multi_index(tuple(digits - by), shape, "wrap")) for by in shifts]


def path_counts(steps: Sequence[Section], states: int, weight: int, most: int) -> np.ndarray:
    """[rows read, weight, state] the number of words, up to ``most``."""
    counts = np.zeros((len(steps) + 1, weight + 1, states), np.min_scalar_type(-2 * most))
    counts[0, 0, 0] = 1
    for row, (zero, one) in enumerate(steps):
        counts[row].take(zero, axis=1, out=counts[row + 1], mode="clip")
        counts[row + 1, 1:] += counts[row, :-1].take(one, axis=1)
        counts[row + 1].clip(max=most, out=counts[row + 1])
    return counts


def first_words(
    steps: Sequence[Section], counts: np.ndarray, weight: int, state: int, words: int
) -> np.ndarray:
    """Words-by-rows booleans. Those without the last row are ranked before those with it."""
    rank, left, at = np.arange(words), np.full(words, weight), np.full(words, state)
    flags = np.empty((len(steps), words), bool)
    for row, (zero, one) in reversed(list(enumerate(steps))):
        without = counts[row, left, zero[at]]
        flags[row] = taken = rank >= without
        rank -= without * taken
        left -= taken
        at = np.where(taken, one[at], zero[at])
    return flags.T


@lru_cache(maxsize=4096)
def largest_class(trellis: Trellis, rows: int, weight: int) -> int:
    """Exact if it is quick to count, and otherwise the mean, which some class reaches."""
    total = math.comb(rows, weight)
    if rows * weight * trellis.states > _QUICK_COUNTS:
        return -(-total // trellis.states)
    return int(path_counts(trellis.steps(rows), trellis.states, weight, total)[-1, -1].max())


def subcode(trellis: Trellis, rows: int, weight: int) -> Recipe:
    """The largest class of words of this length and weight."""
    columns = largest_class(trellis, rows, weight)
    return Recipe(
        text=f"the words of length {rows} and weight {weight} {trellis.name}",
        source=trellis.source,
        rows=rows,
        columns=columns,
        weight=weight,
        pool_size=columns,
        regular=True,
        build=partial(_build, trellis, rows, weight),
    )


def _build(trellis: Trellis, rows: int, weight: int, job: Job) -> Matrix:
    steps = trellis.steps(rows)
    counts = path_counts(steps, trellis.states, weight, job.columns)
    return from_flags(first_words(steps, counts, weight, counts[-1, -1].argmax(), job.columns))
