"""A row for each two parallel lines of an affine plane, for r = 2.

This is a concatenation around the longest Reed–Solomon code of dimension 2, but it stands one more
covering column than the usual count allows, because every two points lie on a line of one of the
directions.
"""

from collections.abc import Iterator
from functools import partial

from designkit.constructions import reed_solomon
from designkit.constructions.codes import concatenated
from designkit.constructions.recipe import Need, Planner, Recipe, construction
from designkit.constructions.residuals import Parent, cut_down
from designkit.constructions.subsets import rows_for_subsets
from designkit.fields import next_prime_power
from verifiers.conditions import Cover

_LARGEST_ORDER = 64


@construction("parallels", Cover, "pairs of parallel lines")
def parallels(need: Need, planner: Planner) -> Iterator[Recipe]:
    goal = need.goal
    least = max(4, 2 * goal.t + goal.margin - 2)
    if goal.r == 2 and goal.t > 0 and least <= _LARGEST_ORDER:
        yield from cut_down(planner.once(_planes, next_prime_power(least)), need)


def _planes(least: int) -> list[Parent]:
    return [_plane(q) for q in (least, next_prime_power(least + 1))]


def _plane(q: int) -> Parent:
    text = f"a row for each two parallel lines of AG(2,{q})"
    recipe = concatenated(reed_solomon.code(q, 2, q + 1), [(rows_for_subsets(q, 2), q + 1)], text)
    return Parent(recipe, 2 * q, partial(_margin, q))


def _margin(q: int, t: int) -> int:
    """A third point on two points' own line spoils only that direction; any other spoils two more.

    Each other direction gives one row, and their own one for each parallel with no such point.
    """
    one_on_their_line = q - 2 * (t - 1)
    none_on_their_line = max(0, q - 2 * t) + max(0, q - 1 - t)
    return min(one_on_their_line, none_on_their_line)
