"""Derived and residual designs: the rows that hold one column, and the rows that miss it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec.structs import replace

from designkit.constructions.matrices import canonical
from designkit.constructions.recipe import Job, Need, Recipe
from verifiers.matrix import Matrix, column_weights


def derived(recipe: Recipe) -> Recipe:
    """The rows of the heaviest column, whose weight must be the recipe's, lower r by one."""
    return recipe.then(
        "derived at one column",
        rows=recipe.weight,
        columns=recipe.columns - 1,
        regular=False,
        build=partial(_rows_of_heaviest, recipe),
    )


def _rows_of_heaviest(recipe: Recipe, job: Job) -> Matrix:
    matrix = recipe.matrix(job, recipe.columns)
    column = column_weights(matrix).argmax()
    rows = matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]
    return canonical(matrix[rows][:, np.arange(recipe.columns) != column])


def residual(recipe: Recipe, deleted: int, rows: int) -> Recipe:
    """Deleting columns with all their rows lowers t by as many. At most ``rows`` rows remain."""
    return recipe.then(
        f"{deleted} column{'s' * (deleted > 1)} deleted, rows and all",
        rows=rows,
        columns=recipe.columns - deleted,
        weight=min(recipe.weight, rows),
        regular=False,
        build=partial(_without_heaviest, recipe, deleted, rows),
    )


def _without_heaviest(recipe: Recipe, deleted: int, rows: int, job: Job) -> Matrix:
    matrix = recipe.matrix(job, recipe.columns)
    kept_rows, kept_columns = np.ones(recipe.rows, np.int64), np.ones(recipe.columns, bool)
    for _ in range(deleted):
        column = np.where(kept_columns, kept_rows @ matrix, -1).argmax()
        kept_columns[column] = False
        kept_rows[matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]] = 0
    # The greedy choice may beat the promised size. Extra rows do no harm, so some go back in.
    chosen = np.sort(np.argsort(-kept_rows, kind="stable")[:rows])
    return canonical(matrix[:, kept_columns][chosen])


def with_fewest_rows(
    recipe: Recipe, smallest_pool: int, margin_against: Callable[[int], int], need: Need
) -> Recipe:
    """Trade the t and the columns that a design has to spare for rows."""
    goal, rows, deleted = need.goal, recipe.rows, 0
    while (columns := recipe.columns - deleted) > need.columns:
        if margin_against(goal.t + deleted + 1) < goal.margin:
            break
        rows -= -(-rows * smallest_pool // columns)
        deleted += 1
    smaller = residual(recipe, deleted, rows) if deleted else recipe
    return replace(smaller, spare=margin_against(goal.t + deleted) - goal.margin)
