"""Derived and residual designs: the rows that hold one column, and the rows that miss it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from designkit.constructions.matrices import canonical
from designkit.constructions.recipe import MOST_ADDED, Job, Need, Recipe
from verifiers.matrix import Matrix, column_weights

_MOST_SHRINKING = 3


class Parent(NamedTuple):
    """A design with the fewest ones in its rows, and its margin for any t."""

    recipe: Recipe
    smallest_pool: int
    margin_against: Callable[[int], int]


def derived(parent: Parent) -> Parent:
    """The rows of the heaviest column, whose weight must be the recipe's, lower r by one."""
    recipe = parent.recipe.then(
        "derived at one column",
        rows=parent.recipe.weight,
        columns=parent.recipe.columns - 1,
        regular=False,
        build=partial(_rows_of_heaviest, parent.recipe),
    )
    return Parent(recipe, max(0, parent.smallest_pool - 1), parent.margin_against)


def _rows_of_heaviest(recipe: Recipe, job: Job) -> Matrix:
    matrix = recipe.matrix(job, recipe.columns)
    column = column_weights(matrix).argmax()
    rows = matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]
    return canonical(matrix[rows][:, np.arange(recipe.columns) != column])


def cut_down(parents: Sequence[Parent], need: Need) -> Iterator[Recipe]:
    """Trade the t and the columns that each design has to spare for rows."""
    goal = need.goal
    fewest = min((p.recipe.rows for p in parents if p.recipe.columns >= need.columns), default=inf)
    for recipe, smallest_pool, margin_against in parents:
        if recipe.columns + MOST_ADDED < need.columns or recipe.rows > _MOST_SHRINKING * fewest:
            continue
        rows = recipe.rows
        for deleted in count():
            columns, spare = (
                recipe.columns - deleted,
                margin_against(goal.t + deleted) - goal.margin,
            )
            if spare < 0 or columns < max(need.columns - MOST_ADDED, goal.r + goal.t):
                break
            # Only the last that is wide enough matters, and those that new columns could widen.
            if columns <= need.columns or margin_against(goal.t + deleted + 1) < goal.margin:
                yield replace(_residual(recipe, deleted, rows) if deleted else recipe, spare=spare)
            rows -= -(-rows * smallest_pool // columns)


def _residual(recipe: Recipe, deleted: int, rows: int) -> Recipe:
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
