"""Reed–Solomon designs with further columns inside their groups of rows.

A word has one row in each group, so it meets a column that lies within j groups in at most j rows.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import permutations

import numpy as np

from designkit.constructions import geometries, reed_solomon, steiner
from designkit.constructions.codes import Code
from designkit.constructions.fitting import shortened
from designkit.constructions.matrices import beside, from_table, placed
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from verifiers.conditions import Cover
from verifiers.matrix import Matrix

# In larger codes the extra columns are too few to save a row.
_LARGEST_CODE = 20_000
_MOST_DELETED = 8


@construction("reed-solomon", Cover, reed_solomon.SOURCE)
def filled_groups(need: Need, planner: Planner) -> Iterator[Recipe]:
    goal = need.goal
    if goal.r > 1 or goal.t == 0:
        return
    for outer in reed_solomon.codes(goal.t, goal.margin, need.columns):
        if outer.size > min(_LARGEST_CODE, 4 * need.columns) or outer.length > need.max_weight:
            continue
        yield from _fillings(outer, goal.t + goal.margin)
        if goal == Cover(1, 3, 1) and outer.dimension == 3:
            yield _with_fano_pairs(outer)


@lru_cache(maxsize=1024)
def _fillings(outer: Code, size: int) -> tuple[Recipe, ...]:
    packings = (_most_lines(points, size) for points in (outer.q, outer.q + 1))
    return tuple(_filled(outer, lines) for lines in packings if lines)


@lru_cache(maxsize=1024)
def _most_lines(points: int, size: int) -> Recipe | None:
    """The most sets of at least ``size`` of the points, no two of which share two."""
    if points < size:
        return None
    few = max(n for n in range(1, size + 2) if n * size - n * (n - 1) // 2 <= points)
    crossing = Recipe(
        text=f"{few} sets of {size} that cross in at most one row",
        rows=points,
        columns=few,
        weight=size,
        pool_size=2,
        regular=True,
        build=lambda job: from_table(geometries.line_crossings(few, size).table, points),
    )
    triples = [steiner.triple_system(v) for v in range(points, points + 4) if v % 6 in (1, 3)]
    candidates = (
        shortened(steiner.as_columns(system, size), system.points - points)
        for system in [*steiner.systems(), *triples]
        if system.strength == 2
        and system.size == size
        and points <= system.points <= points + _MOST_DELETED
    )
    return max([crossing, *candidates], key=lambda recipe: recipe.columns)


def _filled(outer: Code, lines: Recipe) -> Recipe:
    """If the lines need one more row than a group has, all groups share it."""
    words = reed_solomon.one_hot(outer)
    shared = lines.rows - outer.q
    height = words.rows + shared

    def build(job: Job) -> Matrix:
        inner = lines.matrix(job, lines.columns)
        groups = np.arange(words.rows).reshape(outer.length, outer.q)
        groups = np.pad(groups, [(0, 0), (0, shared)], constant_values=words.rows)
        first = placed(words.matrix(job, words.columns), np.arange(words.rows), height)
        return beside([first, *(placed(inner, rows, height) for rows in groups)])

    return words.then(
        f"{lines.columns} more in each group of rows" + ", with one new row" * shared,
        rows=height,
        columns=words.columns + outer.length * lines.columns,
        pool_size=max(words.pool_size + lines.pool_size, shared * outer.length * lines.pool_size),
        regular=words.weight == lines.weight,
        build=build,
    )


def _with_fano_pairs(outer: Code) -> Recipe:
    """For groups i and j: line i of the Fano plane in group j, and all but line j in group i."""
    words = reed_solomon.one_hot(outer)

    def build(job: Job) -> Matrix:
        lines = geometries.projective_lines(2, 2).table
        others = [np.setdiff1d(np.arange(7), line) for line in lines]
        pairs = permutations(range(7), 2)
        extra = [[*(lines[i] + j * outer.q), *(others[j] + i * outer.q)] for i, j in pairs]
        return beside([words.matrix(job, words.columns), from_table(np.sort(extra), words.rows)])

    return words.then(
        "42 more columns across pairs of groups, from the Fano plane",
        columns=words.columns + 42,
        pool_size=words.pool_size + 6,
        build=build,
    )
