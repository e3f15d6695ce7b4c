"""Random designs of every kind, sized by the exact union bound or as the papers size them."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from designkit.bounds import count_families
from designkit.constructions.recipe import Need, Planner, Recipe, construction
from designkit.constructions.reductions import separating_size
from designkit.constructions.sampling import Coins, Ensemble, Words, draw, draw_verified
from designkit.constructions.tails import least, log_choose, log_fewer_than
from designkit.design import Basis
from verifiers.claims import RUFF, Claim, CoverFree, Resolvable, RobustCoverFree
from verifiers.conditions import Cover, Distance

FAILURE_PROBABILITY = 1e-6
"""For a design too large to verify. One that is verified is drawn again if it fails."""

# Within these, verifying takes seconds, so a design is verified rather than left probable.
_MOST_STEPS_TO_VERIFY = _MOST_ENTRIES_TO_VERIFY = 10**8
_STEPS_PER_FAMILY = 100  # hashing a family costs about as much as so many steps of a cover search
_MOST_REPAIRS = 150  # spare columns, each of which may cost one more verification
# Past these, the probabilities take too long to work out, or leave the range of floats.
_MOST_ITEMS, _MOST_SYMBOLS = 1000, 10**12


class Risk(NamedTuple):
    """e^log_events things can go wrong. A row guards against one if it shows a given pattern."""

    log_events: float
    ones: int
    zeros: int

    def log_failure(self, claim: Claim, model: Ensemble) -> float:
        """The union bound."""
        chance = (1 - model.density) ** self.zeros
        if isinstance(model, Coins):
            chance *= model.density**self.ones
        margin = claim.condition(model.rows, model.weight).rows_needed
        return self.log_events + log_fewer_than(margin, model.weight, chance)


def _cover_risk(cover: Cover, n: int) -> Risk:
    r, t = cover.r, cover.capped(n).t
    return Risk(log_choose(n, r) + log_choose(n - r, t), r, t)


def _risks(claim: Claim, n: int) -> Iterator[Risk]:
    condition = claim.condition(0, 1)
    if isinstance(condition, Cover):
        yield _cover_risk(condition, n)
    elif condition.components * condition.sparsity <= _MOST_ITEMS:
        if condition.components == 1:
            yield _cover_risk(condition.sufficient_cover(), n)
        # Take a largest set that the two families hold unequally often. Whatever a row does
        # elsewhere, one pattern on that set, with few ones, makes their counts differ.
        sparsity = min(condition.sparsity, n)
        ones = separating_size(condition.components, sparsity)
        yield Risk(2 * math.log(count_families(condition, n)) - math.log(2), ones, sparsity - ones)


def _models(need: Need, risk: Risk, failure: float) -> Iterator[Ensemble]:
    claim = need.goal

    def enough(model: Ensemble) -> bool:
        return risk.log_failure(claim, model) <= math.log(failure)

    covering = isinstance(claim.condition(0, 1), Cover)
    if not isinstance(claim, RUFF):
        density = min(risk.ones / (risk.ones + risk.zeros), 1 if covering else 0.5)
        yield from _smallest(partial(Coins, density=density), enough)
    if not covering or risk.ones > 1:
        return
    fixed = getattr(claim, "weight", None)
    scale = (risk.zeros + 1) / (claim.alpha if isinstance(claim, RUFF) else 1)
    if not fixed and scale < _MOST_SYMBOLS:
        for symbols in sorted({round(scale * factor) for factor in (1, 1.3, 1.6, 2, 2.5)}):
            yield from _smallest(partial(Words, symbols=symbols), enough)
    if (weight := fixed or need.max_weight) < math.inf:
        yield from _smallest(partial(Words, int(weight)), enough)


def _smallest(
    model: Callable[[int], Ensemble], enough: Callable[[Ensemble], bool]
) -> Iterator[Ensemble]:
    if size := least(lambda size: enough(model(size))):
        yield model(size)


def quick_to_verify(claim: Claim, rows: int, n: int) -> bool:
    small = rows * n <= _MOST_ENTRIES_TO_VERIFY
    return small and _steps_to_verify(claim, n) <= _MOST_STEPS_TO_VERIFY


def _steps_to_verify(claim: Claim, n: int) -> float:
    """An estimate from above: the verifier branches on the columns that share a row."""
    condition = claim.condition(0, 1)
    if isinstance(condition, Distance):
        if n == 1 or condition.components * condition.sparsity > _MOST_ITEMS:
            return math.inf
        return min(count_families(condition, n), 10**30) * _STEPS_PER_FAMILY
    r, t = condition.r, condition.capped(n).t
    depth, sharing = max(0, t - 1), n * r / (r + t)
    plain = isinstance(claim, CoverFree) and claim.margin == 1
    branches = min(log_choose(n, depth), depth * math.log(sharing) if plain else math.inf)
    return math.exp(min(100, log_choose(n, r) + max(0, branches))) * (1 + n / 64)


def _unverified(model: Ensemble, need: Need, risk: Risk, text: str) -> Recipe:
    failure = math.exp(min(0, risk.log_failure(need.goal, model)))
    return Recipe(
        text=text,
        rows=model.rows,
        columns=need.columns,
        weight=model.weight,
        pool_size=need.columns,
        density=model.density,
        basis=Basis.PROBABLE,
        failure_probability=failure,
        build=partial(draw, model),
    )


@construction("random", Claim, "the union bound, with exact binomial tails")
def random_design(need: Need, planner: Planner) -> Iterator[Recipe]:
    if getattr(need.goal, "exactly", False) and need.columns <= need.goal.t:
        return  # there are no two sets to tell apart
    verified = list(_verified(need))
    yield from verified
    for risk in () if verified else _risks(need.goal, need.columns):
        for model in _models(need, risk, FAILURE_PROBABILITY):
            yield _unverified(model, need, risk, str(model))


def _verified(need: Need) -> Iterator[Recipe]:
    claim, n = need.goal, need.columns
    if (steps := _steps_to_verify(claim, n)) > _MOST_STEPS_TO_VERIFY:
        return
    # Each spare column pays for one fault, but makes faults likelier. By Markov's inequality at
    # least half of all draws have no more faults than spare columns.
    spare = min(_MOST_REPAIRS, int(_MOST_STEPS_TO_VERIFY / steps), n // _columns_in_a_fault(claim))
    for risk in _risks(claim, n + spare):
        for model in _models(need, risk, (spare + 1) / 2):
            if quick_to_verify(claim, model.rows, n):
                yield _unverified(model, need, risk, str(model)).then(
                    "verified" + f", with up to {spare} faulty columns replaced" * (spare > 0),
                    basis=Basis.COMPUTATION,
                    failure_probability=None,
                    build=partial(draw_verified, model, claim, spare),
                )


def _columns_in_a_fault(claim: Claim) -> int:
    goal = claim.condition(0, 1)
    return goal.r + goal.t if isinstance(goal, Cover) else 2 * goal.components * goal.sparsity


@construction("paper", Claim, "Gandikota, Mazumdar and Pal (2021); Polyanskii (2021)")
def paper_design(need: Need, planner: Planner) -> Iterator[Recipe]:
    """The papers' asymptotic sizes, with their unstated constants set to 1. For comparison only."""
    if need.method and need.columns > 1 and (model := _paper_model(need.goal, need.columns)):
        for risk in _risks(need.goal, need.columns):
            yield _unverified(model, need, risk, f"{model}, as many as the paper's formula gives")


def _paper_model(claim: Claim, n: int) -> Ensemble | None:
    if isinstance(claim, RUFF):
        weight = claim.weight or math.ceil(claim.t * math.log(n) / (2 * claim.alpha))
        return Words(weight, math.ceil(claim.t / (2 * claim.alpha)))
    if isinstance(claim, CoverFree) and claim.margin == 1:
        log_rows = (claim.r + 1) * math.log(claim.t) + math.log(math.log(n))
        return Coins(math.ceil(math.exp(min(log_rows, 100))), claim.r / (claim.r + claim.t))
    if isinstance(claim, RobustCoverFree):
        return _polyanskii(claim.r, claim.t, float(claim.alpha), n)
    if not isinstance(claim, Resolvable) or claim.distance > 1:
        return None
    components = claim.components
    if claim.sparsity == 1 and not claim.alpha:
        nats = components * math.log(4) - log_choose(2 * components, components)
        return Coins(math.ceil((2 * components - 1) * math.log(n) / nats), 0.5)
    ones = min(components, claim.sparsity)
    return _polyanskii(ones, 2 * components * claim.sparsity - ones, float(claim.alpha or 0), n)


def _polyanskii(r: int, t: int, alpha: float, n: int) -> Coins | None:
    density = r / (r + t)
    chance, share = density**r * (1 - density) ** t, 2 * alpha
    if share >= chance or chance < 1e-30:
        return None
    divergence = (1 - share) * (math.log1p(-share) - math.log1p(-chance))
    divergence += share * math.log(share / chance) if share else 0
    return Coins(math.ceil((r + t - 1) * math.log(n) / divergence), density)
