"""Derivations that fit a recipe to a need: deleting rows, adding columns, lightening columns.

Most rest on r = 1, where a column's margin depends only on its own ones being uncovered. A column
may then lose as many ones as it has margin to spare.
"""

import math
from bisect import bisect_left
from functools import partial

import numpy as np
from scipy import sparse

from designkit.constructions.matrices import above, all_ones, beside, canonical, from_table
from designkit.constructions.recipe import MOST_ADDED, Job, Need, Planner, Recipe
from designkit.constructions.subsets import alone
from verifiers.conditions import Cover
from verifiers.matrix import Matrix, column_weights

# Shortening builds the whole parent, and passes over its ones for every row that it deletes.
_MOST_SHORTENING_STEPS = 3 * 10**7
_HEAVIEST_SHORTENED = 64
# Far past any plan, and small enough for sums of rows to stay within floats.
_ABSURD_ROWS = 10**30


def fitted(recipe: Recipe, need: Need, planner: Planner, most_rows: float) -> Recipe | None:
    """The best that ``recipe`` can do for the need, unless that is sure to pass ``most_rows``."""
    if recipe.rows > _ABSURD_ROWS:
        return None
    goal, wide = need.goal, recipe.columns >= need.columns
    if wide and isinstance(goal, Cover) and goal.r == 1:
        deleted = _most_deletions(recipe, need.columns, int(max(0, recipe.rows - most_rows)))
        result = None if deleted is None else _without_rows(recipe, deleted, need)
    elif recipe.rows - recipe.spare > most_rows:
        result = None
    elif wide:
        result = _punctured(recipe)
    elif isinstance(goal, Cover):
        result = (_widened if goal.r == 1 else _with_new_columns)(recipe, need, planner)
    else:
        result = None
    return result if result and result.within_limits(need) else None


def _punctured(recipe: Recipe) -> Recipe:
    if not recipe.spare:
        return recipe
    rows = recipe.rows - recipe.spare
    return recipe.then(
        f"{recipe.spare} spare row{'s' * (recipe.spare > 1)} deleted",
        rows=rows,
        spare=0,
        regular=False,
        build=lambda job: canonical(recipe.matrix(job)[:rows]),
    )


def _widened(recipe: Recipe, need: Need, planner: Planner) -> Recipe | None:
    """Put a second design beside this one, on rows of its own."""
    goal, missing = need.goal, need.columns - recipe.columns
    if missing > min(recipe.columns, recipe.rows) or recipe.columns <= goal.t:
        return None
    first = _without_rows(recipe, recipe.spare, need)
    second = alone(missing, goal.margin)
    if need.regular:
        second = alone(missing, first.weight)
    elif missing > (pooled := math.comb(goal.t + 2, 2)):
        if not planner.promising(need, first.rows + pooled):
            return None
        if not planner.promising(need, first.rows + planner.at_least(need.part(goal, missing))):
            return None
        second = planner.best(need.part(goal, missing)) or second

    def build(job: Job) -> Matrix:
        blocks = [first.matrix(job, first.columns), second.matrix(job, missing)]
        return canonical(sparse.block_diag(blocks, format="csc"))

    return first.then(
        f"{missing} more column{'s' * (missing > 1)} on new rows",
        rows=first.rows + second.rows,
        columns=need.columns,
        weight=max(first.weight, second.weight),
        pool_size=max(first.pool_size, second.pool_size),
        regular=need.regular and first.regular,
        parts=(*first.parts, second),
        build=build,
    )


def _with_new_columns(recipe: Recipe, need: Need, planner: Planner) -> Recipe | None:
    """Each new column gets rows of its own, in which the others form a design for r - 1."""
    goal, n, missing = need.goal, need.columns, need.columns - recipe.columns
    if missing > MOST_ADDED or recipe.columns < goal.r + goal.t:
        return None
    if not planner.promising(need, recipe.rows - recipe.spare + missing * (goal.t + goal.margin)):
        return None
    if not (link := planner.best(Need(Cover(goal.r - 1, goal.t, goal.margin), n - 1))):
        return None
    first = _punctured(recipe)

    def build(job: Job) -> Matrix:
        old, others = first.matrix(job, first.columns), link.matrix(job, n - 1)
        blocks = [beside([old, Matrix((first.rows, missing), dtype=np.uint8)])]
        for new in range(first.columns, n):
            blocks.append(beside([others[:, :new], all_ones(link.rows, 1), others[:, new:]]))
        return above(blocks)

    return first.then(
        f"{missing} more column{'s' * (missing > 1)} on new rows",
        rows=first.rows + missing * link.rows,
        columns=n,
        weight=max(first.weight + link.weight, link.rows) + (missing - 1) * link.weight,
        pool_size=max(first.pool_size, link.pool_size + 1),
        regular=False,
        parts=(*first.parts, link),
        build=build,
    )


def columns_left(recipe: Recipe, deleted: int) -> int:
    """The columns that are sure to survive a good choice of ``deleted`` rows."""
    if recipe.spare:
        ways, all_ways = _ways_to_survive(recipe.rows, deleted, recipe.weight, recipe.spare)
        return -(-recipe.columns * ways // all_ways)
    columns, weight = recipe.columns, recipe.weight
    for rows in range(recipe.rows, recipe.rows - deleted, -1):
        columns -= columns * weight // rows
    return columns


def _ways_to_survive(rows: int, deleted: int, weight: int, spare: int) -> tuple[int, int]:
    """The ways in which two random sets of rows share at most ``spare``, and all the ways."""
    few, many = sorted((deleted, weight))
    hits = range(min(spare, few) + 1)
    ways = sum(math.comb(many, hit) * math.comb(rows - many, few - hit) for hit in hits)
    return ways, math.comb(rows, few)


def _most_deletions(recipe: Recipe, columns: int, least: int) -> int | None:
    """The most rows that can go while ``columns`` columns stay, if that is ``least`` or more."""
    affordable = _MOST_SHORTENING_STEPS // (recipe.columns * recipe.weight)
    most = min(recipe.rows - recipe.weight + recipe.spare, affordable)
    first = max(least, recipe.spare + 1)
    too_heavy = recipe.spare and recipe.weight > _HEAVIEST_SHORTENED
    if first > most or too_heavy or columns_left(recipe, first) < columns:
        return recipe.spare if least <= recipe.spare else None
    further = range(first + 1, most + 1)
    return first + bisect_left(further, True, key=lambda d: columns_left(recipe, d) < columns)


def _without_rows(recipe: Recipe, deleted: int, need: Need) -> Recipe:
    """Delete rows, and then even out the columns if the need calls for it."""
    lightest = recipe.weight - recipe.spare
    shorter = shortened(recipe, deleted)
    if recipe.regular and recipe.spare and (need.regular or recipe.weight > need.max_weight):
        return shorter.then(
            f"columns cut to weight {lightest}",
            weight=lightest,
            regular=True,
            build=lambda job: cut_to_weight(shorter.matrix(job), lightest),
        )
    return shorter


def shortened(recipe: Recipe, deleted: int) -> Recipe:
    """Delete rows, and the columns that lose more ones than they can spare."""
    if not deleted:
        return recipe
    return recipe.then(
        f"{deleted} row{'s' * (deleted > 1)} deleted",
        rows=recipe.rows - deleted,
        columns=columns_left(recipe, deleted),
        regular=recipe.regular and not recipe.spare,
        spare=0,
        build=partial(_delete_rows, recipe, deleted),
    )


def _delete_rows(recipe: Recipe, deleted: int, job: Job) -> Matrix:
    """Each row chosen keeps the most columns in expectation, were the rest chosen at random."""
    if deleted <= recipe.spare:
        return canonical(recipe.matrix(job)[: recipe.rows - deleted])
    matrix = recipe.matrix(job, recipe.columns)
    by_row = matrix.tocsr()
    kept, lost = np.ones(recipe.rows, bool), np.zeros(recipe.columns, np.int64)
    for done in range(1, deleted + 1):
        chance = _survival_probabilities(recipe, done, deleted - done)
        harm = by_row @ (chance[lost] - chance[lost + 1])
        row = np.flatnonzero(kept)[harm[kept].argmin()]
        kept[row] = False
        lost[by_row.indices[by_row.indptr[row] : by_row.indptr[row + 1]]] += 1
    return canonical(matrix[:, np.flatnonzero(lost <= recipe.spare)][np.flatnonzero(kept)])


def _survival_probabilities(recipe: Recipe, done: int, to_do: int) -> np.ndarray:
    """By the number of ones that a column has lost so far."""
    chance, rows = np.zeros(recipe.weight + 2), recipe.rows - done
    for lost in range(recipe.spare + 1):
        weight = min(rows, recipe.weight - lost)
        ways, all_ways = _ways_to_survive(rows, to_do, weight, recipe.spare - lost)
        chance[lost] = ways / all_ways
    return chance


def cut_to_weight(matrix: Matrix, weight: int) -> Matrix:
    """Keep ``weight`` ones of each column, starting at different places to even out the pools."""
    weights = column_weights(matrix)[:, None]
    places = (np.arange(matrix.shape[1])[:, None] + np.arange(weight)) % weights
    table = matrix.indices[matrix.indptr[:-1, None] + np.sort(places, axis=1)]
    return from_table(table, matrix.shape[0])
