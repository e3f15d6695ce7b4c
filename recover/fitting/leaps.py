"""Two kinds of mode that no step of one column or one row leads to.

Strongly correlated columns may matter only by their difference, so that none helps alone. And at
one value of a 0/1 column, two parallel components can trade their rows: the fit is as good if their
weights are alike, though the column's effects are quite different.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from recover.fitting.newton import Mode, climb
from recover.fitting.rows import fit_rows
from recover.fitting.selection import select
from recover.fitting.task import FitTask
from recover.likelihood.model import Parameters

_MOST_JOINED = 300  # columns that are tested all at once, if a component has twice as many rows
_CORRELATED = 0.9  # below this, one column of a pair shows a good part of what both would
_LEVEL = 1e-3  # of the joint score tests, which only propose a start
_PARALLEL = 2.0  # noise levels by which the gap between two components may vary
_MOST_TRADES = 4  # that are climbed from
_OCCAM = 10.0  # about what two further coefficients cost in log evidence


def with_joint_columns(task: FitTask, mode: Mode) -> Mode:
    """The mode, or a better one that several columns reach together."""
    for j in range(mode.components):
        for columns, tests in _column_sets(task, mode, j):
            start, p_value = _newton_step(task, mode, j, columns)
            if p_value * tests < _LEVEL:
                other = select(task, climb(task, start))
                mode = other if other.evidence > mode.evidence else mode
    return mode


def _column_sets(task: FitTask, mode: Mode, j: int) -> Iterator[tuple[np.ndarray, int]]:
    """Columns to add to component j, and among how many such sets they were the best."""
    table, share = task.table, mode.rows.responsibilities[j]
    usable = np.flatnonzero(table.usable[:-1])
    if task.supports is not None:  # the prior may still have shrunk a difference away
        yield usable[:0], 1
        return
    if len(usable) <= min(_MOST_JOINED, share.sum() / 2):
        yield usable, 1
    if len(pairs := table.correlated_pairs(_CORRELATED)):
        first, second = table.columns(pairs[:, 0]), table.columns(pairs[:, 1])
        differences = first - second * (first * second).mean(axis=1, keepdims=True)
        energies = differences**2 @ (share * mode.rows.curvatures[j]) + 1e-9
        scores = (differences @ (share * mode.rows.slopes[j])) ** 2 / energies
        yield pairs[scores.argmax()], len(pairs)


def _newton_step(task: FitTask, mode: Mode, j: int, added: np.ndarray) -> tuple[Parameters, float]:
    """Refit component j without a prior and with these columns too, and test the gain."""
    columns, share = (
        np.union1d(mode.held[1][mode.held[0] == j], added),
        mode.rows.responsibilities[j],
    )
    design = task.table.columns(columns)
    gram = design * (share * mode.rows.curvatures[j]) @ design.T
    gradient = design @ (share * mode.rows.slopes[j])
    step = np.linalg.solve(gram + np.diag(1e-12 * gram.diagonal() + 1e-300), gradient)
    values, noise, statistic = mode.parameters.values, mode.parameters.noise.copy(), gradient @ step
    values[j, columns] += step
    if task.noisy:
        left = max(share @ mode.rows.z[j] ** 2 - statistic, 0) / (share.sum() + 1e-300)
        noise[j] = max(noise[j] * np.sqrt(left), task.least_noise)
    start = Parameters.unstacked(values, mode.parameters.shares, noise)
    return start, float(chdtrc(max(len(columns), 1), statistic))


def traded(task: FitTask, mode: Mode) -> list[tuple[int, Mode]]:
    """The modes in which two components have traded rows at one value of a column, with it."""
    trades = sorted(_trades(task, mode), key=lambda trade: -trade[0])[:_MOST_TRADES]
    found = []
    for _, column, pair, start in trades:
        other = select(task, climb(task, start))
        leans = [np.subtract(*each.rows.responsibilities[pair]) for each in (mode, other)]
        agreement, is_high = leans[0] * leans[1], task.table.columns([column])[0] > 0
        if agreement[is_high].sum() * agreement[~is_high].sum() < 0:
            found.append((column, other))
    return found


def _trades(task: FitTask, mode: Mode) -> Iterator[tuple[float, int, list[int], Parameters]]:
    """Each with its promise, its column, its components and a start."""
    table, parameters = task.table, mode.parameters
    shares = parameters.shares[: len(mode.rows.responsibilities)]
    for pair in map(list, combinations(range(mode.components * table.intercept), 2)):
        gaps = np.subtract(*mode.rows.predictors[pair])
        unexplained = gaps.var() - (table.products(gaps[None])[0, :-1] / table.rows) ** 2
        is_parallel = unexplained < (_PARALLEL * parameters.noise[pair].max()) ** 2
        is_held = parameters.coefficients[pair] != 0
        is_free = is_held.all(axis=0) | (task.supports is None)
        for column in table.two_valued(np.flatnonzero(is_parallel & is_free)):
            entries = table.columns([column])[0]
            low, high = entries.min(), entries.max()
            slopes = np.array([-1, 1]) * gaps[entries == high].mean() / (high - low)
            values, predictors = parameters.values, mode.rows.predictors.copy()
            values[pair, column] += slopes
            values[pair, -1] -= slopes * low
            predictors[pair] += slopes[:, None] * (entries - low)
            rows = fit_rows(task.observation, table.y, predictors, np.log(shares), parameters.noise)
            promise = rows.log_likelihoods.sum() - _OCCAM * (not is_held[:, column].any())
            yield (
                promise,
                column,
                pair,
                Parameters.unstacked(values, parameters.shares, parameters.noise),
            )
