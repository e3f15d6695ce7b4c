"""Larger designs from smaller ones: repeating, complementing and multiplying."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from designkit.bounds import sperner_rows
from designkit.constructions.codes import integer_root
from designkit.constructions.goals import least_useful_weight, with_margin
from designkit.constructions.matrices import above, all_ones, canonical, complement
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from designkit.constructions.reductions import stacked
from verifiers.conditions import Cover, Distance
from verifiers.matrix import Matrix

_SMALL_MARGIN = 5


@construction("repetition", Cover | Distance, "margins add up", late=True)
def repetition(need: Need, planner: Planner) -> Iterator[Recipe]:
    goal = need.goal
    margin = goal.rows_needed
    # Powers of two keep the number of different ingredients small when the margin is large.
    steps = range(1, margin) if margin <= _SMALL_MARGIN else 2 ** np.arange(margin.bit_length() - 1)
    for step in map(int, steps):
        copies, rest = divmod(margin, step)
        weaker = need.part(with_margin(goal, step), need.columns)
        if need.max_weight < math.inf:
            weaker = weaker._replace(max_weight=need.max_weight // (copies + bool(rest)))
        if weaker.max_weight < least_useful_weight(weaker.goal):
            continue
        if not planner.promising(need, copies * planner.at_least(weaker)):
            continue
        if not (part := planner.best(weaker)):
            continue
        yield _repeated(part, copies + bool(rest))
        if rest and margin <= _SMALL_MARGIN:
            last = planner.best(need.part(with_margin(goal, rest), need.columns)) or part
            yield stacked([part] * copies + [last], "designs one above the other")


def _repeated(part: Recipe, copies: int) -> Recipe:
    return part.then(
        f"every row {copies} times",
        rows=part.rows * copies,
        weight=part.weight * copies,
        spare=0,
        build=lambda job: above([part.matrix(job)] * copies),
    )


@construction("complement", Cover, "exchanging ones and zeros exchanges r and t")
def complemented(need: Need, planner: Planner) -> Iterator[Recipe]:
    goal, n = need.goal, need.columns
    if goal.r > goal.t > 0 and (part := planner.best(Need(Cover(goal.t, goal.r, goal.margin), n))):
        yield part.then(
            "complemented",
            weight=part.rows - (part.weight if part.regular else goal.margin),
            columns=n,
            pool_size=n,
            spare=0,
            build=lambda job: complement(part.matrix(job)),
        )


@construction("product", Cover, "Li, van Rees and Wei (2006)", late=True)
def product(need: Need, planner: Planner) -> Iterator[Recipe]:
    """Columns are pairs (x, y). One design finds y, unless another column has the same y.

    In that case only t - 1 other columns have another y, and a Kronecker product deals with all t.
    """
    goal, side = need.goal, integer_root(need.columns, 2)
    if goal.r > 1 or goal.t < 2 or not goal.t < side < need.columns:
        return
    if not planner.promising(need, sperner_rows(side) * planner.at_least(need.part(goal, side))):
        return
    full = planner.best(need.part(goal, side))
    weaker = planner.best(need.part(Cover(1, goal.t - 1, 1), side))
    if full and weaker:
        yield Recipe(
            text="the Kronecker product of two designs, below copies of the first",
            rows=full.rows * (weaker.rows + 1),
            columns=side * side,
            weight=full.weight * (weaker.weight + 1),
            pool_size=full.pool_size * side,
            regular=full.regular and weaker.regular,
            parts=(full, weaker),
            build=partial(_multiply, full, weaker, side),
        )


def _multiply(full: Recipe, weaker: Recipe, side: int, job: Job) -> Matrix:
    design = full.matrix(job, side)
    by_y = sparse.kron(design, all_ones(1, side), format="coo")
    by_both = sparse.kron(weaker.matrix(job, side), design, format="coo")
    return above([canonical(by_y), canonical(by_both)])
