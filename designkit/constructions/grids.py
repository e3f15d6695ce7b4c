"""Items on a grid, pooled along lines of a few directions: designs for small pools."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from designkit.constructions.codes import integer_root
from designkit.constructions.matrices import from_table
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from verifiers.conditions import Cover
from verifiers.matrix import Matrix

_MOST_DIRECTIONS = 100


@construction("grid", Cover, "lines that cross at most once")
def grid(need: Need, planner: Planner) -> Iterator[Recipe]:
    """In direction p, item (x, y) is in the pool x + p * y modulo the width, which needs no field.

    Two items share the pools of p and p' only if the width divides (p - p') * (y - y').
    """
    goal, n = need.goal, need.columns
    directions = goal.t + goal.margin
    if goal.r > 1 or directions > _MOST_DIRECTIONS or not (need.method or need.max_pool_size < n):
        return
    for width in count(max(integer_root(n, 2), -(-n // int(min(n, need.max_pool_size))))):
        height = -(-n // width)
        if all(width // math.gcd(width, gap) >= height for gap in range(1, directions)):
            yield Recipe(
                text=f"the lines of {directions} directions in a {height} x {width} grid",
                rows=directions * width,
                columns=height * width,
                weight=directions,
                pool_size=height,
                regular=True,
                build=partial(_build, width, directions),
            )
            return


def _build(width: int, directions: int, job: Job) -> Matrix:
    y, x = np.divmod(np.arange(job.columns), width)
    table = np.empty((job.columns, directions), np.int32)
    for direction in range(directions):
        table[:, direction] = (x + direction * y) % width + direction * width
    return from_table(table, directions * width)
