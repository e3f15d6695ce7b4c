"""Two copies of a design side by side, above rows that tell each column from its twin."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np

from designkit.bounds import sperner_rows
from designkit.constructions.matrices import above, all_ones, beside, complement, from_flags
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from designkit.constructions.subsets import subsets
from verifiers.conditions import Cover
from verifiers.matrix import Matrix

# Beyond this, concatenation is always far ahead.
_MOST_DOUBLED = 2000
_SQUARES_MODULO_11 = (1, 3, 4, 5, 9)

Tags = Callable[[int], tuple[Matrix, Matrix]]
"""For a number of columns, the rows below the first copy and below the second."""


@construction("doubling", Cover, "Li, van Rees and Wei (2006); Roux (1987)", late=True)
def doubling(need: Need, planner: Planner) -> Iterator[Recipe]:
    goal, half = need.goal, -(-need.columns // 2)
    if half < 4 or need.regular or (half > _MOST_DOUBLED and not need.method):
        return
    if goal == Cover(1, 2, 1):
        points = sperner_rows(half)
        rows, weight, name = points + 2 - points % 2, points // 2 + 1, "Sperner design"
        tags: Tags = _sperner_tags
    elif goal == Cover(2, 2, 1):
        rows = weight = _triple_pattern_rows(half)
        name, tags = "covering array", _pattern_tags
    else:
        return
    smaller = need.part(goal, half)
    if planner.promising(need, planner.at_least(smaller) + rows) and (
        part := planner.best(smaller)
    ):
        yield Recipe(
            text=f"two copies of a design, above a {name} and its complement",
            rows=part.rows + rows,
            columns=2 * half,
            weight=part.weight + weight,
            pool_size=max(2 * part.pool_size, half),
            parts=(part,),
            build=partial(_build, part, tags, half),
        )


def _build(part: Recipe, tags: Tags, half: int, job: Job) -> Matrix:
    return _twice(part.matrix(job, half), *tags(half))


def _twice(top: Matrix, left: Matrix, right: Matrix) -> Matrix:
    return beside([above([top, left]), above([top, right])])


def _sperner_tags(columns: int) -> tuple[Matrix, Matrix]:
    points = sperner_rows(columns)
    sperner, ones = subsets(points, points // 2, columns), all_ones(1, columns)
    # With an odd number of points any two complements meet, which does the last row's work.
    left = above([sperner, ones, complement(ones)][: 3 - points % 2])
    return left, complement(left)


def _pattern_tags(columns: int) -> tuple[Matrix, Matrix]:
    """Twins differ in every row, so a twin pair and two more columns can show any pattern."""
    left = _triple_patterns(columns)
    return left, complement(left)


def _triple_patterns(columns: int) -> Matrix:
    """Any three columns show all eight patterns: Paley's matrix of order 12, doubled as needed."""
    if columns <= 11:
        shifts = (np.arange(columns)[:, None] + np.arange(11)) % 11
        return from_flags(np.c_[np.isin(shifts, _SQUARES_MODULO_11), np.ones(columns, bool)])
    half = -(-columns // 2)
    rows = _pair_pattern_rows(half)
    pairs = above([subsets(rows - 1, rows // 2 - 1, half), all_ones(1, half)])
    return _twice(_triple_patterns(half), pairs, complement(pairs))[:, :columns]


def _triple_pattern_rows(columns: int) -> int:
    half = -(-columns // 2)
    return 12 if columns <= 11 else _triple_pattern_rows(half) + _pair_pattern_rows(half)


def _pair_pattern_rows(columns: int) -> int:
    """Sets of one size that share a row and hold at most half of all show all four patterns."""
    return next(rows for rows in count(4) if math.comb(rows - 1, rows // 2 - 1) >= columns)
