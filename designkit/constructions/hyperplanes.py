"""A row for each hyperplane of a finite space. These have nearly the largest possible margin."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from designkit.constructions import geometries, reed_solomon
from designkit.constructions.codes import least_dimension
from designkit.constructions.concatenation import SOURCE, with_inner_designs
from designkit.constructions.matrices import above, all_ones, beside, complement, from_table
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from designkit.fields import next_prime_power, previous_prime_power
from verifiers.conditions import Cover
from verifiers.matrix import Matrix

_MOST_POINTS = 5000


def _spaces(r: int, t: int) -> list[tuple[Recipe, int]]:
    """Designs with their margins."""
    if r == t == 2:
        return [(_affine(dimension), 2 ** (dimension - 3)) for dimension in range(3, 12)]
    first = next_prime_power(t + 1)
    # Of the hyperplanes through a point, other points hit the most if all lie in one plane.
    return [
        (_projective(dimension, q), (q + 1 - t) * q ** (dimension - 2))
        for q in (first, next_prime_power(first + 1))
        for dimension in range(2, 12)
        if r == 1 and q**dimension < _MOST_POINTS
    ]


def _projective(dimension: int, q: int) -> Recipe:
    points, size = (q ** (dimension + 1) - 1) // (q - 1), (q**dimension - 1) // (q - 1)
    return Recipe(
        text=f"the hyperplanes of PG({dimension},{q})",
        rows=points,
        columns=points,
        weight=size,
        pool_size=size,
        regular=True,
        build=lambda job: from_table(geometries.hyperplanes(dimension, q).table, points),
        symmetries=lambda: [np.roll(np.arange(points), -1)],
    )


def _affine(dimension: int) -> Recipe:
    """Four points are independent or sum to zero, and either allows the pattern 1, 1, 0, 0."""
    points = 2**dimension

    def build(job: Job) -> Matrix:
        half = beside([_projective(dimension - 1, 2).build(job), all_ones(points - 1, 1)])
        return above([half, complement(half)])

    return Recipe(
        text=f"the hyperplanes of AG({dimension},2)",
        rows=2 * points - 2,
        columns=points,
        weight=points - 1,
        pool_size=points // 2,
        regular=True,
        build=build,
    )


@construction("hyperplanes", Cover, "Singer (1938)")
def hyperplanes(need: Need, planner: Planner) -> Iterator[Recipe]:
    goal = need.goal
    spaces = planner.once(_spaces, goal.r, goal.t) if goal.t and goal.margin > 1 else []
    enough = (
        replace(recipe, spare=margin - goal.margin)
        for recipe, margin in spaces
        if margin >= goal.margin and recipe.columns >= need.columns
    )
    yield from sorted(enough, key=lambda recipe: recipe.rows)[:2]


@construction("concatenation", Cover, SOURCE)
def around_hyperplanes(need: Need, planner: Planner) -> Iterator[Recipe]:
    """For a large margin, each position of the outer code gives many rows of it at once."""
    goal, n = need.goal, need.columns
    for inner, margin in planner.once(_spaces, goal.r, goal.t) if goal.t else ():
        q = previous_prime_power(inner.columns)
        if 1 < margin < goal.margin and q < n:
            dimension = least_dimension(q, n)
            length = goal.r * goal.t * (dimension - 1) + -(-goal.margin // margin)
            if length <= reed_solomon.longest(q, dimension):
                outer = reed_solomon.code(q, dimension, length)
                yield with_inner_designs(outer, [(inner, length)], n)
