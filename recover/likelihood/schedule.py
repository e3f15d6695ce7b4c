"""How many queries each round gets."""

import math

from recover.learning.transcript import Transcript
from recover.likelihood import tuning
from recover.likelihood.kinds import Assumptions, Sizes
from verifiers.errors import InputError

MAX_ENTRIES = 200_000_000
"""The most non-zero entries in all the queries, which take 24 bytes each while they are fitted."""
MAX_QUERIES = 5_000_000
MAX_COEFFICIENTS = 5_000_000
_THRIFTY_ENTRIES = 30_000_000  # past this, a single round trades entries for queries
_SMALLEST = 10


def blind_density(assumed: Assumptions, sizes: Sizes) -> float:
    """Denser rows tell more about large coefficients, and sparser ones about faint ones."""
    problem, density = assumed.problem, min(tuning.DENSEST, 1.5 / (sizes.sparsity + 1))
    if problem.rounds == 1 and not problem.budget:
        entries = _one_round(assumed, sizes, density) * density * problem.n
        if entries > _THRIFTY_ENTRIES:
            return min(density, 0.5 / (sizes.components * sizes.sparsity))
    return density


def blind_budget(assumed: Assumptions, sizes: Sizes) -> int:
    """The queries after which one blind round is nearly always sure of the supports.

    The hardest thing to settle is a faint coefficient. It shows only in a row that asks for it and
    for no other coordinate of its support, and only if that vector answers.
    """
    return _blind_budget(assumed, sizes, blind_density(assumed, sizes))


def _alone(assumed: Assumptions, sizes: Sizes, density: float) -> float:
    return density * (1 - density) ** min(sizes.sparsity, assumed.problem.n - 1)


def _blind_budget(assumed: Assumptions, sizes: Sizes, density: float) -> int:
    surprise = math.log(assumed.problem.n * sizes.components / (1 - assumed.problem.confidence))
    return math.ceil(assumed.blind_queries(sizes, _alone(assumed, sizes, density), surprise))


def _one_round(assumed: Assumptions, sizes: Sizes, density: float) -> int:
    """Sparse rows mostly miss every known vector, which spares an audit the wait for agreement."""
    missing = (1 - density) ** (sizes.sparsity * (sizes.components - 1))
    audit = assumed.audit_queries(sizes, _alone(assumed, sizes, density) * max(1, 2 * missing))
    return math.ceil(max(_blind_budget(assumed, sizes, density), audit))


def first_round(assumed: Assumptions) -> int:
    problem, sizes = assumed.problem, assumed.sizes(None)
    if problem.rounds == 1:
        return problem.budget or _one_round(assumed, sizes, blind_density(assumed, sizes))
    blind, total = blind_budget(assumed, sizes), expected_total(assumed, sizes)
    least = 0.13 * blind  # aiming any sooner follows coordinates that only seem to matter
    size = min(max(least, total / 2.5 ** min((problem.rounds or 99) - 1, 20)), 0.3 * blind)
    return math.ceil(min(max(_SMALLEST, size) + tuning.PILOT * (not assumed.equal), 0.75 * total))


def expected_total(assumed: Assumptions, sizes: Sizes) -> int:
    """The budget or, without one, where rounds give up."""
    problem = assumed.problem
    return problem.budget or _enough(assumed, sizes) * min(problem.rounds or 99, tuning.PATIENCE)


def _enough(assumed: Assumptions, sizes: Sizes) -> int:
    return math.ceil(max(blind_budget(assumed, sizes), assumed.audit_queries(sizes, None)))


def next_round(
    assumed: Assumptions, sizes: Sizes, transcript: Transcript, rounds: int, nearly: bool = False
) -> int:
    """The size of the round that follows so many, or 0. It is small if ``nearly`` all is known."""
    problem, asked = assumed.problem, len(transcript)
    left = math.inf if problem.rounds is None else problem.rounds - rounds
    if left < 1:
        return 0
    total = expected_total(assumed, sizes) + len(problem.earlier) * (not problem.budget)
    useful = min(total, max(_enough(assumed, sizes), asked) * tuning.PATIENCE)
    # Rounds stay small beside the total, so that a tight budget is aimed often.
    early = assumed.equal and asked < blind_budget(assumed, sizes)
    pace = (0.12 if nearly else 0.2) if early else 0.35
    growth = max(
        (useful / asked) ** (1 / left) - 1, min(pace, (0.05 if early else 0.15) * total / asked)
    )
    room = (MAX_ENTRIES - transcript.queries.nnz) / (tuning.DENSEST * problem.n)
    return max(
        0, int(min(total - asked, room, MAX_QUERIES - asked, max(_SMALLEST, asked * growth)))
    )


def check_size(assumed: Assumptions) -> None:
    """Refuse a problem whose first round is past a limit. Later rounds stop short of the limits."""
    n, sizes = assumed.problem.n, assumed.sizes(None)
    _check("components", sizes.components, tuning.MOST_SAMPLED_COMPONENTS)
    _check("coefficients (n times components)", n * sizes.components, MAX_COEFFICIENTS)
    _check("queries", first_round(assumed), MAX_QUERIES)
    _check("non-zero entries of queries", first_entries(assumed), MAX_ENTRIES)


def first_entries(assumed: Assumptions) -> int:
    """About how many non-zero entries the first round has."""
    density = blind_density(assumed, assumed.sizes(None))
    return int(first_round(assumed) * assumed.problem.n * density)


def _check(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"the method likelihood takes at most {limit:,} {name}, not {size:,}")
