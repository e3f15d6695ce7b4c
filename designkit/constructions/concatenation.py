"""An outer code with a smaller design in place of each symbol: the main route to r > 1."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from designkit.constructions import reed_solomon
from designkit.constructions.codes import Code, concatenated
from designkit.constructions.recipe import Need, Planner, Recipe, construction
from verifiers.conditions import Cover

SOURCE = "Kautz and Singleton (1964); D'yachkov, Vilenkin, Macula and Torney (2002)"
_MOST_SYMBOLS_DROPPED = 8
_LARGEST_MIXED_ALPHABET = 80


@construction("concatenation", Cover, SOURCE, late=True)
def concatenation(need: Need, planner: Planner) -> Iterator[Recipe]:
    """The margins of the outer code and of the inner design multiply."""
    goal = need.goal
    if goal.t == 0:
        return
    for inner_margin in {1, min(goal.margin, 2), min(goal.margin, 3)}:
        outer_goal = Cover(goal.r, goal.t, -(-goal.margin // inner_margin))
        inner_goal = Cover(goal.r, goal.t, inner_margin)
        for outer in sorted(reed_solomon.codes(outer_goal, need.columns), key=lambda code: code.q):
            # Below this size the inner design would be the identity, which is Kautz–Singleton.
            if goal.r > 1 or outer.q > math.comb(goal.t + 2, 2):
                yield from around(outer, inner_goal, need, planner)


def around(outer: Code, inner_goal: Cover, need: Need, planner: Planner) -> Iterator[Recipe]:
    """The recipes that put the best inner designs into the positions of ``outer``."""
    n, least = need.columns, inner_goal.r + inner_goal.t
    if outer.q < least or (outer.q >= n and not need.method) or outer.length > need.max_weight:
        return
    if inner_goal.r > 1 and outer.size < n:
        return
    inner_need = Need(
        inner_goal,
        outer.q,
        _share(need.max_pool_size, outer.most_on_one_symbol(n)),
        _share(need.max_weight, outer.length),
        need.regular,
    )
    mixable = outer.q <= _LARGEST_MIXED_ALPHABET and outer.can_drop_symbols(n)
    narrowest = max(least, outer.q - _MOST_SYMBOLS_DROPPED) if mixable else outer.q
    # Not every position can drop symbols as far as the narrowest does.
    even = max(narrowest, int(outer.q * min(1, n / outer.size) ** (1 / outer.length)))
    if not inner_need.max_pool_size or not planner.promising(
        need, outer.length * planner.at_least(inner_need._replace(columns=even))
    ):
        return
    if not (whole := planner.best(inner_need)):
        return
    yield _mixed(outer, [whole] * outer.length, n if need.max_pool_size < n else 0)
    if not mixable:
        return
    sizes = range(narrowest, outer.q)
    smaller = filter(None, (planner.best(inner_need._replace(columns=size)) for size in sizes))
    widest = {inner.rows: inner for inner in [*smaller, whole]}
    if inners := _cheapest_mixture(outer, list(widest.values()), n):
        yield _mixed(outer, inners)


def _share(limit: float, parts: int) -> float:
    return limit if limit == math.inf else limit // parts


def _cheapest_mixture(outer: Code, choices: list[Recipe], columns: int) -> list[Recipe] | None:
    """Give some positions one inner design, and as many as can be a narrower one."""
    losses = [math.log(outer.q / min(inner.columns, outer.q)) for inner in choices]
    allowance = math.log(outer.size / (columns - 1))
    mixtures = []
    for wide, wide_loss in zip(choices, losses, strict=True):
        if (left := allowance - outer.length * wide_loss) < 0:
            continue
        for narrow, loss in zip(choices, losses, strict=True):
            count = min(outer.length, int(left / (loss - wide_loss))) if loss > wide_loss else 0
            rows = count * narrow.rows + (outer.length - count) * wide.rows
            mixtures.append((rows, count, narrow, wide))
    if not mixtures:
        return None
    _, count, narrow, wide = min(mixtures, key=lambda mixture: mixture[0])
    return [narrow] * count + [wide] * (outer.length - count)


def _mixed(outer: Code, inners: list[Recipe], only: int = 0) -> Recipe:
    parts = (inners[0],) if inners[0] is inners[-1] else (inners[0], inners[-1])
    text = f"{outer.name}, with a column of an inner design for each symbol"
    return replace(concatenated(outer, inners, text, only), parts=parts)
