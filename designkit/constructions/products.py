"""Larger designs from smaller ones: repeating, complementing, doubling and multiplying."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from designkit.bounds import sperner_rows
from designkit.constructions.codes import integer_root
from designkit.constructions.goals import least_useful_weight, margin_of, with_margin
from designkit.constructions.matrices import above, all_ones, beside, canonical, complement
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from designkit.constructions.reductions import stacked
from designkit.constructions.subsets import subsets
from verifiers.conditions import Cover, Distance
from verifiers.matrix import Matrix

_LI_VAN_REES_WEI = "Li, van Rees and Wei (2006)"
_SMALL_MARGIN = 5
# Beyond this, concatenation is always far ahead.
_MOST_DOUBLED = 2000


@construction("repetition", Cover | Distance, "margins add up", late=True)
def repetition(need: Need, planner: Planner) -> Iterator[Recipe]:
    goal = need.goal
    margin = margin_of(goal)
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


@construction("doubling", Cover, _LI_VAN_REES_WEI, late=True)
def doubling(need: Need, planner: Planner) -> Iterator[Recipe]:
    """Two copies of a 2-disjunct design, told apart by a Sperner design and its complement."""
    half = -(-need.columns // 2)
    if need.goal != Cover(1, 2, 1) or half < 3 or need.regular:
        return
    tags, smaller = sperner_rows(half), need.part(need.goal, half)
    if not need.method and half > _MOST_DOUBLED:
        return
    if planner.promising(need, planner.at_least(smaller) + tags) and (
        part := planner.best(smaller)
    ):
        yield Recipe(
            text="two copies of a design, above a Sperner design and its complement",
            rows=part.rows + tags + 2 - tags % 2,
            columns=2 * half,
            weight=part.weight + tags // 2 + 1,
            pool_size=max(2 * part.pool_size, half),
            parts=(part,),
            build=partial(_double, part, half, tags),
        )


def _double(part: Recipe, half: int, tags: int, job: Job) -> Matrix:
    design, sperner = part.matrix(job, half), subsets(tags, tags // 2, half)
    ones, zeros = all_ones(1, half), complement(all_ones(1, half))
    left, right = [design, sperner, ones, zeros], [design, complement(sperner), zeros, ones]
    # With an odd number of tags any two complements meet, which does the last row's work.
    used = 4 - tags % 2
    return beside([above(left[:used]), above(right[:used])])


@construction("product", Cover, _LI_VAN_REES_WEI, late=True)
def product(need: Need, planner: Planner) -> Iterator[Recipe]:
    """Columns are pairs (x, y). One design finds y, unless a rival column has the same y.

    In that case only t - 1 rivals have another y, and a Kronecker product deals with all t.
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
