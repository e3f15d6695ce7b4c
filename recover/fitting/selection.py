"""Improve a mode's supports by stepwise selection on Laplace's approximation of the evidence.

Wald statistics propose what to drop, and score statistics what to add. A proposal is only kept if,
after a climb, it has raised the evidence. This finds the classifiers' supports, and settles the
regressions' once the sampler has found the region.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recover.fitting.newton import Mode, climb
from recover.fitting.priors import inclusion_odds, slab_width
from recover.fitting.task import TOKEN, FitTask
from recover.likelihood.model import Parameters

_MOST_ROUNDS = 12
_STERN_ODDS = -2.0  # prior log odds of a coefficient, where the learned ones may be too kind
_ADDED_AT_ONCE = 4  # correlated columns would all enter together, and then hide each other


class Additions(NamedTuple):
    """[component, column]: what the data say of each free coefficient, were it alone added."""

    slopes: np.ndarray  # of the log likelihood
    precisions: np.ndarray  # after the component's other coefficients have adjusted
    apart: np.ndarray  # the share of the column's energy that the held columns do not explain
    odds: np.ndarray  # the posterior log odds of inclusion


def additions(task: FitTask, mode: Mode) -> Additions:
    """Score tests of all columns. A row counts by its responsibility squared: once for belonging
    to the component, and once since a doubtful row would follow a new coefficient only partly."""
    table, rows, (owners, columns) = task.table, mode.rows, mode.held
    shares = rows.responsibilities[: mode.components]
    weights, design = shares**2 * np.maximum(rows.curvatures, 0), table.columns(columns)
    products = table.products(np.vstack([shares * rows.slopes, design * weights[owners]]))
    slopes, crossed = products[: mode.components], products[mode.components :]
    energies = table.energies(weights) + 1e-300
    gram = crossed[:, columns] * (owners[:, None] == owners)
    gram += np.diag(1e-12 * gram.diagonal() + 1e-300)
    membership = np.arange(mode.components)[:, None] == owners
    explained = membership @ (crossed * np.linalg.solve(gram, crossed))
    apart = np.maximum(1 - explained / energies, 1e-12)[:, :-1]
    precisions, slopes = apart * energies[:, :-1], slopes[:, :-1]
    variance, held = slab_width(task, mode.parameters) ** 2, mode.parameters.coefficients
    gains = slopes**2 / (precisions + 1 / variance) - np.log1p(variance * precisions)
    odds = inclusion_odds(task, held != 0) + gains / 2
    odds[(held != 0) | ~table.usable[:-1] | (apart < 1e-9)] = -np.inf
    return Additions(slopes, precisions, apart, odds)


def select(task: FitTask, mode: Mode, eagerness: float = 0.0) -> Mode:
    """Drop and add until nothing is gained. An addition is tried from odds of -``eagerness``."""
    if task.supports is not None:
        return mode
    mode = _pruned(task, mode)
    for _ in range(_MOST_ROUNDS):
        held = mode.parameters.coefficients != 0
        if (held | ~task.table.usable[:-1]).all() or task.deadline.expired:
            break
        added = additions(task, mode)
        bar = np.sort(added.odds, axis=1)[:, -min(_ADDED_AT_ONCE, task.table.n), None]
        chosen = (added.odds >= bar) & (added.odds > -eagerness)
        if not chosen.any():
            break
        wider = mode.parameters.coefficients + chosen * TOKEN
        rival = _pruned(task, climb(task, replace(mode.parameters, coefficients=wider)))
        if rival.evidence <= mode.evidence or rival.family == mode.family:
            break
        mode = rival
    return mode


def _pruned(task: FitTask, mode: Mode) -> Mode:
    """Idle coefficients prop each other up through the learned prior, so try a stern one too."""
    while (fewer := _without_weakest(task, mode, np.inf)) is not None:
        mode = climb(task, fewer)
    while (fewer := _without_weakest(task, mode, _STERN_ODDS)) is not None:
        if (rival := climb(task, fewer)).evidence < mode.evidence:
            break
        mode = rival
    return mode


def _without_weakest(task: FitTask, mode: Mode, most_odds: float) -> Parameters | None:
    """Drop coefficients one by one within the mode's normal approximation, or none.

    The odds of keeping one are the Savage-Dickey ratio: its prior over its posterior density at 0.
    """
    owners, columns = mode.held
    places = np.flatnonzero(columns < task.table.n)
    owners, columns = owners[places], columns[places]
    coefficients, covariance = mode.parameters.coefficients, mode.covariance[np.ix_(places, places)]
    values, held = coefficients[owners, columns], coefficients != 0
    variance, kept = slab_width(task, mode.parameters) ** 2, np.ones(len(places), bool)
    while kept.any():
        variances = np.maximum(covariance.diagonal(), 1e-300)
        gains = values**2 / variances + np.log(np.minimum(variances / variance, 1))
        prior_odds = np.minimum(inclusion_odds(task, held)[owners, columns], most_odds)
        odds = np.where(kept, prior_odds + gains / 2, np.inf)
        oversized = (held.sum(axis=1) > task.sparsity)[owners] & kept
        weakest = np.where(oversized, odds, np.inf).argmin() if oversized.any() else odds.argmin()
        if odds[weakest] >= 0 and not oversized.any():
            break
        regression = covariance[weakest] / variances[weakest]
        values = values - regression * values[weakest]
        covariance = covariance - np.outer(regression, covariance[weakest])
        kept[weakest] = held[owners[weakest], columns[weakest]] = False
    if kept.all():
        return None
    # The approximation can throw the others far, so they stay and the next climb moves them.
    return replace(mode.parameters, coefficients=coefficients * held)
