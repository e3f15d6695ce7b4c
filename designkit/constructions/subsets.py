"""Designs made of all the subsets of one size."""

import math
from collections.abc import Iterator

import numpy as np

from designkit.bounds import fewest_points, sperner_rows
from designkit.constructions.matrices import all_ones, canonical, complement, from_table
from designkit.constructions.recipe import Need, Planner, Recipe, construction
from verifiers.conditions import Cover
from verifiers.matrix import Matrix

_LARGEST_SUBSET = 64


def subsets(points: int, size: int, count: int) -> Matrix:
    """The first ``count`` subsets of this size in colexicographic order, as columns."""
    # Those that end in one point are the first few of the smaller subsets, with that point added.
    table = np.arange(min(count, points - size + 1), dtype=np.int32)[:, None]
    for place in range(1, size):
        smaller = table
        total = min(count, math.comb(points - size + place + 1, place + 1))
        table = np.empty((total, place + 1), np.int32)
        for last in range(place, points - size + place + 1):
            block = table[min(total, math.comb(last, place + 1)) :][
                : min(total, math.comb(last, place))
            ]
            block[:, :place], block[:, place] = smaller[: len(block)], last
    return from_table(table, points)


def alone(columns: int, times: int) -> Recipe:
    """Each column gets ``times`` rows of its own."""
    return Recipe(
        text="each item alone" + (f", {times} times" if times > 1 else ""),
        rows=columns * times,
        columns=columns,
        weight=times,
        pool_size=1,
        regular=True,
        build=lambda job: from_table(
            np.arange(columns * times).reshape(-1, times), columns * times
        ),
    )


@construction("identity", Cover, "individual testing")
def identity(need: Need, planner: Planner) -> Iterator[Recipe]:
    if need.goal.r == 1:
        yield alone(need.columns, need.goal.margin)


@construction("sperner", Cover, "Sperner (1928)")
def sperner(need: Need, planner: Planner) -> Iterator[Recipe]:
    """No set contains another of the same size."""
    if need.goal == Cover(1, 1, 1):
        heaviest = int(min(sperner_rows(need.columns) // 2, need.max_weight))
        yield from (_sperner(need.columns, weight) for weight in range(1, heaviest + 1))


def _sperner(columns: int, weight: int) -> Recipe:
    rows = fewest_points(columns, weight)
    return Recipe(
        text=f"the {weight}-subsets of {rows} rows",
        rows=rows,
        columns=math.comb(rows, weight),
        weight=weight,
        pool_size=math.comb(rows - 1, weight - 1),
        regular=True,
        build=lambda job: subsets(rows, weight, job.columns),
    )


@construction("all-subsets", Cover, "D'yachkov, Vilenkin, Macula and Torney (2002)")
def all_subsets(need: Need, planner: Planner) -> Iterator[Recipe]:
    """One row for each set of columns of one size, from r to n - t."""
    goal, n = need.goal, need.columns
    free = n - goal.r - goal.t
    # Sizes in between give larger margins; the last is the one with the largest share of the rows.
    best_share = min(free, max(0, (n + 1) * goal.r // (goal.r + goal.t) - goal.r))
    for extra in {0, min(1, free), min(2, free), best_share, free}:
        size = goal.r + extra
        countable = size > 1 and min(size, n - size) <= _LARGEST_SUBSET
        if countable and math.comb(free, extra) >= goal.margin:
            yield rows_for_subsets(n, size)


def rows_for_subsets(n: int, size: int) -> Recipe:
    rows = math.comb(n, size)
    return Recipe(
        text=f"a row for every {size} of {n} columns",
        rows=rows,
        columns=n,
        weight=math.comb(n - 1, size - 1),
        pool_size=size,
        regular=True,
        build=lambda job: canonical(_every_subset(n, size).T),
    )


def _every_subset(points: int, size: int) -> Matrix:
    if size == points:
        return all_ones(points, 1)
    few = subsets(points, min(size, points - size), math.comb(points, size))
    return few if 2 * size <= points else complement(few)
