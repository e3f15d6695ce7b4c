"""Sound facts about all families within a limit, for costs whose least in each row is 0."""

from dataclasses import replace

import numpy as np

from verifiers.uniqueness.problem import FamilyProblem, column_sums

RELATIVE_TOLERANCE = 1e-9


def tolerance(problem: FamilyProblem, limit: float) -> float:
    """Costs near ``limit`` that differ by less than this are equal, but for rounding."""
    return RELATIVE_TOLERANCE * _ceiling(problem, limit)


def affordable_columns(problem: FamilyProblem, limit: float) -> np.ndarray:
    """A superset of the columns of all families that cost at most ``limit``.

    A column makes each of its rows' counts at least 1, and a row with no affordable column
    stays at 0.
    """
    limit += tolerance(problem, limit)
    (penalties,) = column_sums(problem.matrix, problem.costs[:, 1:].min(axis=1)[None])
    columns = np.flatnonzero(penalties <= limit)
    unreached = problem.costs[_row_loads(problem, columns) == 0, 0].sum()
    return columns[penalties[columns] + unreached <= limit]


def needed_columns(problem: FamilyProblem, columns: np.ndarray, limit: float) -> np.ndarray:
    """A subset of the columns in all families, drawn from ``columns``, within ``limit``."""
    loads, unmet = _row_loads(problem, columns), problem.costs[:, 0]
    (private,) = column_sums(problem.matrix, (unmet * (loads == 1))[None])
    return columns[private[columns] + unmet[loads == 0].sum() > limit + tolerance(problem, limit)]


def reduced(problem: FamilyProblem, limit: float) -> tuple[FamilyProblem, np.ndarray]:
    """A smaller problem with the same families within ``limit``, and the columns that it keeps."""
    columns = affordable_columns(problem, limit)
    return replace(capped(problem, limit), matrix=problem.matrix[:, columns]), columns


def capped(problem: FamilyProblem, limit: float) -> FamilyProblem:
    """Cap the costs a little above ``limit``, so that huge ones cannot swamp the rest."""
    return replace(problem, costs=np.minimum(problem.costs, _ceiling(problem, limit)))


def score_weights(problem: FamilyProblem) -> np.ndarray:
    """A weight for each row, positive where many sets should meet it.

    A set's score is the weight of the rows it meets. Engines take the sets in order of falling
    score, which breaks their symmetry and forces the first to fit the counts well. Any weights
    are sound. These are small enough that no row gains by leaving its cheapest count.
    """
    costs = problem.costs
    if problem.components == 1 or not costs.any():
        return np.zeros(len(costs))
    cheapest = costs.argmin(axis=1)
    offsets = np.arange(costs.shape[1]) - cheapest[:, None]
    slopes = costs / np.maximum(np.abs(offsets), 1)
    most = np.where(offsets < 0, slopes, np.inf).min(axis=1)
    least = -np.where(offsets > 0, slopes, np.inf).min(axis=1)
    informative = costs.any(axis=1)
    signs = np.sign(np.round(2 * (cheapest - cheapest[informative].mean())))
    # Equal weights make the tightest bound, so take about the largest that every count allows.
    allowed, signed = np.where(signs > 0, most, -least), informative & (signs != 0)
    typical = [np.median(allowed[signed & (cheapest == c)]) for c in np.unique(cheapest[signed])]
    strength = min((each for each in typical if 0 < each < np.inf), default=0.0)
    weights = np.clip(signs * strength, least, most)
    # Slightly uneven weights keep different sets from tying, and so from being tried in all orders.
    return weights * informative * (1 - 1e-3 * np.random.default_rng(0).random(len(costs)))


def _ceiling(problem: FamilyProblem, limit: float) -> float:
    return max(2 * limit, problem.least_positive_cost)


def _row_loads(problem: FamilyProblem, columns: np.ndarray) -> np.ndarray:
    chosen = np.zeros(problem.columns, np.int32)
    chosen[columns] = 1
    return problem.matrix @ chosen
