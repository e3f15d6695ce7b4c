"""How many queries each round gets."""

import math

from recover.likelihood.task import Evidence, Task
from verifiers.errors import InputError

MAX_ENTRIES = 200_000_000
"""The most non-zero entries in all the queries, which take 6 bytes each."""
MAX_QUERIES = 5_000_000
MAX_COEFFICIENTS = 5_000_000
MAX_COMPONENTS = 30
DENSEST = 0.5
_SMALLEST = 10
_PATIENCE = 4  # without a budget, rounds end at this many times what one blind round would ask


def blind_density(task: Task) -> float:
    """Denser rows tell more about large coefficients, and sparser ones about faint ones."""
    return min(DENSEST, 1.5 / (task.sparsity + 1))


def blind_budget(task: Task) -> int:
    """The queries after which one blind round is nearly always confident.

    The hardest thing to settle is a faint coefficient. It shows only in a row that asks for it and
    for no other coordinate of its support, and only if that vector answers. The constants are
    fitted to simulations.
    """
    density, components = blind_density(task), task.components
    alone = density * (1 - density) ** min(task.sparsity, task.n - 1)
    surprise = math.log(task.n * components / (1 - task.confidence))
    if task.regression:
        counting = 20 * (components + 2) * -math.log(1 - task.confidence)  # rules out another l
        return math.ceil(0.2 * (components + 1) * surprise / alone + counting * (components > 1))
    contrast = (1 - 2 * task.flip) ** 2 / (components**2 + 1) / min(2, 1 + 6 * task.flip)
    return math.ceil(1.8 * surprise / (alone * contrast))


def _to_count_classifiers(task: Task) -> int:
    """The blind queries that rule out another l, which in a small space is what takes longest."""
    if task.regression or task.components == 1:
        return 0
    contrast = (1 - 2 * task.flip) ** 2 / task.components**2
    return math.ceil(100 * -math.log(1 - task.confidence) / contrast)


def round_size(task: Task, evidence: Evidence, rounds: int) -> int:
    """The size of the round that follows so many, or 0 if there is none."""
    asked, blind = evidence.asked, blind_budget(task)
    if task.rounds == 1:
        return 0 if rounds else task.budget or max(blind, _to_count_classifiers(task))
    left = math.inf if task.rounds is None else task.rounds - rounds
    total = task.budget or blind * min(task.rounds or _PATIENCE, _PATIENCE)
    if not rounds:
        least = 0.13 * blind  # aiming any sooner follows coordinates that only seem to matter
        size = min(max(least, total / 2.5 ** min(left - 1, 20)), 0.3 * blind)
        return math.ceil(min(max(_SMALLEST, size), 0.75 * total))
    if left < 1:
        return 0
    useful = min(total, max(blind, asked) * _PATIENCE)
    # Rounds stay small beside the total, so that a tight budget is aimed often.
    growth = max((useful / asked) ** (1 / left) - 1, min(0.2, 0.05 * total / asked))
    room = min((MAX_ENTRIES - evidence.queries.nnz) / (DENSEST * task.n), MAX_QUERIES - asked)
    return max(0, int(min(total - asked, room, max(_SMALLEST, round(asked * growth)))))


def check_size(task: Task) -> None:
    """Refuse a task whose first round is past a limit. Later rounds stop short of the limits."""
    _check("components", task.components, MAX_COMPONENTS)
    _check("coefficients (n times components)", task.n * task.components, MAX_COEFFICIENTS)
    queries = round_size(task, Evidence.none(1), 0)
    _check("queries", queries, MAX_QUERIES)
    _check("non-zero entries of queries", int(queries * task.n * blind_density(task)), MAX_ENTRIES)


def _check(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"the method likelihood takes at most {limit:,} {name}, not {size:,}")
