"""How each kind of claim is met by designs for an integer condition."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count

import numpy as np
from msgspec.structs import replace

from designkit.constructions.goals import with_margin
from designkit.constructions.matrices import above, beside, from_table
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from verifiers.claims import RUFF, CoverFree, Resolvable, RobustCoverFree, Separable
from verifiers.conditions import Cover, Distance
from verifiers.matrix import Matrix

_LARGEST_MARGIN = 10**6
_MOST_DESCENTS = 3  # steps back to a smaller margin; each costs a whole plan
_HIGH_ALPHA = 0.8  # from here on a margin up to 5 can be enough for a heavy column


def _restated(need: Need, condition: Cover | Distance) -> Need:
    goal = condition.capped(need.columns) if isinstance(condition, Cover) else condition
    return need._replace(goal=goal)


@construction(None, CoverFree | Separable | RobustCoverFree | Resolvable)
def enough_margin(need: Need, planner: Planner) -> Iterator[Recipe]:
    """A robust claim's margin grows with the rows: raise it until the best design keeps up."""
    claim = need.goal
    if not getattr(claim, "alpha", 0):
        yield from planner.offers(_restated(need, claim.condition(0)))
        return

    def asking(margin: int) -> Need:
        return _restated(need, with_margin(claim.condition(0), margin))

    def asked_of(recipe: Recipe | None) -> float:
        return claim.condition(recipe.rows).rows_needed if recipe else math.inf

    margin, least = 0, float(claim.condition(1).rows_needed)
    for step in count():
        if least <= margin:
            break
        if least > _LARGEST_MARGIN:
            return
        # The first steps skip no margin that could do. Later ones hurry, and are then walked back.
        margin = int(max(least, margin * (1 + step**2 / 400)))
        least = asked_of(planner.best(asking(margin)))
    for _ in range(_MOST_DESCENTS):
        if least < margin and (lower := asked_of(planner.best(asking(int(least))))) <= least:
            margin, least = int(least), lower
    yield from (offer for offer in planner.offers(asking(margin)) if asked_of(offer) <= margin)


@construction(None, RUFF)
def constant_weight(need: Need, planner: Planner) -> Iterator[Recipe]:
    """Without a given weight, try the least one for each overlap that two columns may have."""
    claim, n = need.goal, need.columns
    t = min(claim.t, n - 1)
    overlaps = range(min(n.bit_length(), 8))
    weights = {claim.weight or math.floor(t * overlap / claim.alpha) + 1 for overlap in overlaps}
    # Repeating rows keeps a column's private share, and concatenation lowers it.
    direct = not (claim.weight or need.method)
    if claim.weight and claim.weight > need.max_weight:
        return
    for weight in sorted({int(min(weight, need.max_weight)) for weight in weights}):
        even = _restated(need, claim.condition(0, weight))
        if claim.weight or even.goal.margin <= n:
            for recipe in planner.offers(
                even._replace(max_weight=weight, regular=True, direct=direct)
            ):
                yield _padded(recipe, weight, need) if claim.weight else recipe


@construction(None, RUFF)
def small_private_share(need: Need, planner: Planner) -> Iterator[Recipe]:
    """With alpha near 1 a small margin is enough, even for the heavy columns of a concatenation."""
    claim = need.goal
    for margin in (1, 2, 3, 5) if claim.alpha >= _HIGH_ALPHA and not claim.weight else ():
        even = _restated(need, Cover(1, claim.t, margin))._replace(regular=True)
        if (best := planner.best(even)) and claim.condition(0, best.weight).margin <= margin:
            yield best
            return


def _padded(recipe: Recipe, weight: int, need: Need) -> Recipe:
    """Each further one in every column takes a row of ones, cut up as the pool size requires."""
    if not (extra := weight - recipe.weight):
        return recipe
    size = int(min(need.columns, need.max_pool_size))
    pools = -(-need.columns // size)

    def build(job: Job) -> Matrix:
        rows = np.arange(job.columns)[:, None] // size + pools * np.arange(extra)
        return above([recipe.matrix(job), from_table(rows, pools * extra)])

    return recipe.then(
        f"{pools * extra} rows to make up the weight",
        rows=recipe.rows + pools * extra,
        columns=need.columns,
        weight=weight,
        pool_size=max(size, recipe.pool_size),
        build=build,
    )


def separating_size(components: int, sparsity: int) -> int:
    """Two families differ in the count of some set of at most this many columns."""
    return Distance(components, sparsity, 1).sufficient_cover().r


@construction(None, Distance)
def from_cover_free(need: Need, planner: Planner) -> Iterator[Recipe]:
    """Let a set Q meet more sets of one family than of the other.

    A row that holds Q and misses the other family's sets that Q misses shows the difference. Those
    have at most k * l columns; and k * (l - 1) if Q must be more than one column, for then the
    families have the same union, and a smallest Q lies in it.
    """
    goal, n = need.goal, need.columns
    sparsity = min(goal.sparsity, n)
    size, items = separating_size(goal.components, sparsity), goal.components * sparsity
    singles = Cover(1, items, goal.distance)
    if size == 1:
        yield from planner.offers(_restated(need, singles))
        return
    sizes = [size] if n >= size + items - sparsity else range(size, 1, -1)
    covers = [*(Cover(r, items - sparsity, goal.distance) for r in sizes), singles]
    parts = [planner.best(_restated(need, covers[0]))]
    parts += [planner.best(_restated(need.part(goal, n), cover)) for cover in covers[1:]]
    if all(parts):
        yield stacked(list(filter(None, parts)), "cover-free designs, one above the other")
    if n >= size + items:
        yield from planner.offers(_restated(need, Cover(size, items, goal.distance)))


def stacked(parts: Sequence[Recipe], text: str) -> Recipe:
    """The rows of all the parts, under the first one's method."""
    distinct = {id(part): part for part in parts}

    def build(job: Job) -> Matrix:
        built = {key: part.matrix(job) for key, part in distinct.items()}
        return above([built[id(part)] for part in parts])

    return replace(
        parts[0],
        text=text,
        rows=sum(part.rows for part in parts),
        columns=min(part.columns for part in parts),
        weight=sum(part.weight for part in parts),
        pool_size=max(part.pool_size for part in parts),
        regular=all(part.regular for part in parts),
        spare=0,
        parts=tuple(distinct.values()),
        symmetries=None,
        build=build,
    )


@construction(None, Distance)
def with_empty_column(need: Need, planner: Planner) -> Iterator[Recipe]:
    """Among sets of exactly t, one item may be in no pool: it is there if only t - 1 are found."""
    goal, n = need.goal, need.columns
    if goal.exactly and n > 1:
        others = need._replace(goal=Distance(1, goal.sparsity, goal.distance, True), columns=n - 1)
        for part in planner.offers(others) if not need.regular else ():
            yield part.then(
                "one more column in no pool",
                columns=min(part.columns + 1, n),
                regular=False,
                build=partial(_and_empty_column, part),
            )


def _and_empty_column(part: Recipe, job: Job) -> Matrix:
    return beside(
        [part.matrix(job, max(job.columns - 1, 1)), Matrix((part.rows, 1), dtype=np.uint8)]
    )
