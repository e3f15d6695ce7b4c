"""``fit_mixture``: scale the table, search, polish, draw, and judge."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from designkit.seeds import Seed, as_generator
from recover.fitting import diagnostics
from recover.fitting.inputs import (
    MOST_COEFFICIENTS,
    StatedSupports,
    checked_table,
    stated_supports,
)
from recover.fitting.intervals import Intervals
from recover.fitting.newton import Mode, climb
from recover.fitting.residuals import goodness_of_fit
from recover.fitting.result import FittedMixture, Kind
from recover.fitting.sampling import draw_around
from recover.fitting.scaling import ScaledTable
from recover.fitting.search import MOST_COMPONENTS, FitSearch
from recover.fitting.selection import additions
from recover.fitting.task import LEAST_NOISE, FitTask
from recover.learning.results import Certainty
from recover.likelihood.observations import Binary, Gaussian, Observation
from recover.models import real_number
from verifiers.deadline import Deadline, Progress
from verifiers.errors import InputError, whole_number
from verifiers.matrix import MatrixLike

OBSERVATIONS: dict[Kind, Observation] = {"regression": Gaussian(), "classification": Binary()}
_LARGEST_SUPPORT = 300  # unless a sparsity is stated; a sweep costs the square of the size


def fit_mixture(
    X: MatrixLike,
    y: ArrayLike,
    components: int | None = None,
    sparsity: int | None = None,
    *,
    kind: Kind = "regression",
    supports: StatedSupports = None,
    intercept: bool = True,
    outliers: bool | None = None,
    names: Sequence[str] | None = None,
    effort: float = 1.0,
    seed: Seed = 0,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> FittedMixture:
    """Fit a mixture of sparse linear or logistic regressions to a table.

    What is left out is chosen from the data, and what is stated is checked against them.
    ``MixtureRegressor`` and ``MixtureClassifier`` are this function as scikit-learn estimators.

    Parameters
    ----------
    X : array_like, DataFrame or sparse matrix
        One row an observation.
    y : array_like
        One number a row. To classify, 1 marks one class, and 0 or -1 the other.
    components : int, optional
        The number of components.
    sparsity : int, optional
        The most columns in one component.
    kind : {"regression", "classification"}
    supports : "all" or list of lists, optional
        Each component's columns, by position or name. With "all", none is left out.
    intercept : bool
        Whether each component has one.
    outliers : bool, optional
        Whether a share of the rows may belong to no component. By default that is allowed for
        classifiers, where it means flipped labels, and not for regressions.
    names : sequence of str, optional
        What ``supports`` and the note call the columns. A DataFrame brings its own.
    effort : float
        Multiplies the number of starts and of draws.
    seed : int or numpy.random.Generator
    time_limit : float, optional
        Seconds after which the search stops, and its best fit is returned as uncertain.
    progress : callable, optional
        Called now and then with the steps done and the steps in all.

    Returns
    -------
    FittedMixture

    Raises
    ------
    InputError
        If a value is missing or not a number, or an argument is malformed.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> random = np.random.default_rng(0)
    >>> X = random.standard_normal((200, 30))
    >>> y = np.where(random.random(200) < 0.7, 2 * X[:, 3], X[:, 8] - X[:, 9])
    >>> fit = recover.fit_mixture(X, y + random.normal(0, 0.1, 200))
    >>> fit.supports, str(fit.status)
    (((3,), (8, 9)), 'confident')
    """
    if kind not in get_args(Kind):
        raise InputError(f"kind must be regression or classification, not {kind!r}")
    matrix, answers, names = checked_table(X, y, names)
    signs, stated = kind == "classification", stated_supports(supports, names)
    table = ScaledTable(matrix, _as_signs(answers) if signs else answers, bool(intercept), signs)
    components = _checked_components(components, stated, isinstance(supports, str), table)
    task = FitTask(
        table=table,
        observation=OBSERVATIONS[kind],
        sparsity=_checked_sparsity(sparsity, stated, table),
        supports=stated,
        outliers=signs if outliers is None else bool(outliers),
        least_noise=1.0 if signs else _least_noise(table.y),
        effort=real_number("effort", effort, below=1e6, positive=True),
        random=as_generator(seed),
        deadline=Deadline(time_limit),
        progress=progress or (lambda done, total: None),
    )
    # The matrices are small, and waking BLAS's threads for each made a fit several times slower.
    with _thread_pools().limit(limits=1, user_api="blas"):
        search = FitSearch(task)
        mode = search.best(components)
        modes = sorted(search.modes.items())
        evidence = {count: other.evidence - mode.evidence for count, other in modes}
        return _described(task, kind, mode, evidence, components is not None, names)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _as_signs(answers: np.ndarray) -> np.ndarray:
    if set(np.unique(answers)) not in ({0, 1}, {-1, 1}):
        raise InputError("to classify, y must hold both of two classes: 0 and 1, or -1 and 1")
    return np.where(answers > 0, 1.0, -1.0)


def _checked_components(
    components: int | None, stated: np.ndarray | None, any_number: bool, table: ScaledTable
) -> int | None:
    if components is not None:
        components = whole_number(
            "the number of components", components, maximum=3 * MOST_COMPONENTS
        )
    if stated is not None and not any_number:
        if components not in (None, len(stated)):
            raise InputError(f"there are {len(stated)} supports for {components} components")
        components = len(stated)
    if stated is not None and stated.sum(axis=1).mean() * (components or 2) > MOST_COEFFICIENTS:
        raise InputError(f"the supports may have {MOST_COEFFICIENTS:,} coefficients in all")
    if components and components > table.rows:
        raise InputError(
            f"{table.rows} rows (n_samples={table.rows}) cannot hold {components} components"
        )
    return components


def _checked_sparsity(sparsity: int | None, stated: np.ndarray | None, table: ScaledTable) -> int:
    if sparsity is not None and stated is not None:
        raise InputError("state the sparsity or the supports, not both")
    if sparsity is not None:
        return min(whole_number("sparsity", sparsity), table.n)
    if stated is not None:
        return table.n
    return min(table.n, _LARGEST_SUPPORT, max(1, 2 * table.rows // 3))


def _least_noise(y: np.ndarray) -> float:
    """Where y has ties it was rounded, and a narrower component would gain by sitting on one."""
    gaps = np.diff(np.sort(y))
    steps = gaps[gaps > LEAST_NOISE]
    return max(LEAST_NOISE, 0.3 * float(steps.min())) if 0 < len(steps) < len(gaps) else LEAST_NOISE


def _polished(task: FitTask, mode: Mode) -> Mode:
    """The maximum of the likelihood next to the mode, with the heaviest component first.

    Where the likelihood has no maximum nearby, because a component collapses or separates its
    classes, the posterior's mode stays.
    """
    start = mode.parameters
    if not task.each_support_stated:
        start = start.select(np.argsort(-start.weights, kind="stable"))
    free = replace(task, least_noise=LEAST_NOISE) if task.noisy else task
    top = climb(free, start, tolerance=1e-7, steps=60, penalised=False)
    lengths = [np.linalg.norm(each.values, axis=1) for each in (top.parameters, start)]
    runs_away = (lengths[0] > 1.5 * lengths[1] + 1).any() and not task.noisy
    if runs_away or not top.definite or any(diagnostics.collapsed(task, top)):
        return climb(task, start, tolerance=1e-7)
    return top


def _described(
    task: FitTask,
    kind: Kind,
    mode: Mode,
    evidence: dict[int, float],
    stated: bool,
    names: Sequence[str],
) -> FittedMixture:
    late, table, mode = task.deadline.expired, task.table, _polished(task, mode)
    added = additions(task, mode)
    listed, trace = draw_around(task, mode, added)
    held = mode.parameters.coefficients != 0
    inclusion = held.astype(float)
    if task.supports is None:
        inclusion = expit(added.odds) * (held.sum(axis=1) < task.sparsity)[:, None]
        inclusion[:, listed] = trace.inclusion[..., :-1].mean(axis=0)
    p_value, finding = goodness_of_fit(task, mode, names)
    causes = [
        *["time ran out"] * late,
        *diagnostics.about_columns(task, added, mode, names),
        *diagnostics.about_rows(task, mode),
        *diagnostics.about_twins(task, mode),
        *diagnostics.about_trades(task, mode, names),
        *diagnostics.about_components(evidence, mode.components, stated),
        *[f"the model does not fit (p = {p_value:.1g}): {finding}"] * bool(finding),
        *diagnostics.about_supports(task, mode, added, inclusion, names),
        *diagnostics.about_weak_coefficients(task, mode, added),
    ]
    intervals, values = (
        Intervals(task, mode, listed, trace),
        table.in_user_units(mode.parameters.values),
    )
    (sigma, sigma_interval), (low, high) = intervals.noise(), intervals.outliers().tolist()
    return FittedMixture(
        kind=kind,
        status=Certainty.UNCERTAIN if causes else Certainty.CONFIDENT,
        note="; ".join(causes),
        supports=tuple(tuple(np.flatnonzero(line).tolist()) for line in held),
        coef=values[:, :-1],
        coef_interval=intervals.coefficients(added),
        inclusion_probabilities=inclusion,
        intercept=values[:, -1],
        intercept_interval=intervals.intercepts(),
        weights=mode.parameters.weights,
        weights_interval=intervals.weights(),
        sigma=sigma,
        sigma_interval=sigma_interval,
        outliers=mode.parameters.outliers,
        outliers_interval=(low, high),
        outlier_units=(table.y_centre, table.y_scale),
        responsibilities=mode.rows.responsibilities[: mode.components].T,
        log_likelihood=mode.log_likelihood - table.rows * math.log(table.y_scale),
        parameters=len(mode.scores) - 1,
        log_evidence=evidence,
        goodness_of_fit=p_value,
    )
