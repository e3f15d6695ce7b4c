"""A picture of a fitted mixture."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit

from designkit.plots.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, Picture, literal
from recover.fitting.inputs import checked_table
from recover.fitting.result import FittedMixture
from verifiers.errors import InputError
from verifiers.matrix import MatrixLike

_MOST_POINTS, _MOST_COLUMNS = 3000, 30


def plot_mixture(
    fit: FittedMixture,
    X: MatrixLike,
    y: ArrayLike,
    names: Sequence[str] | None = None,
    target: str = "y",
) -> Figure:
    """Draw the rows with the fitted components, beside the coefficients and their intervals.

    Parameters
    ----------
    fit : FittedMixture
        From ``fit_mixture``, or an estimator's ``result_``.
    X, y : array_like
        The table that was fitted. Classes are numbers, with 1 for the second.
    names : sequence of str, optional
        Of the columns. A DataFrame brings its own.
    target : str
        The name of y.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If the table is not of the size that was fitted.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> X = np.linspace(0, 1, 40)[:, None]
    >>> y = 3 * X[:, 0] + np.sin(99 * X[:, 0]) / 9
    >>> len(recover.plot_mixture(recover.fit_mixture(X, y), X, y).axes)
    2
    """
    matrix, answers, names = checked_table(X, y, names)
    if matrix.shape != (len(fit.responsibilities), fit.coef.shape[1]):
        raise InputError("X is not of the size of the table that was fitted")
    used = np.flatnonzero(fit.coef.any(axis=0)) if len(names) > 1 else np.zeros(1, int)
    shown = np.unique(np.linspace(0, len(answers) - 1, _MOST_POINTS).astype(int))
    columns = matrix[:, used][shown]
    columns = columns.toarray() if sparse.issparse(columns) else columns
    figure = Picture(10, max(4.2, 1 + 0.2 * min(len(used), _MOST_COLUMNS)))
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    colours = list(islice(cycle([BLUE, RED, GREEN, ORANGE, PURPLE, SKY]), fit.components))
    predictors = columns @ fit.coef[:, used].T + fit.intercept
    if fit.kind == "classification":
        _draw_classes(left, predictors, answers[shown] > 0, literal(target))
    else:
        shares = fit.responsibilities[shown]
        owners = np.where(shares.sum(axis=1) > 0.5, shares.argmax(axis=1), -1)
        along = (columns[:, 0], literal(names[used[0]])) if len(used) == 1 else None
        _draw_regressions(left, fit, predictors, answers[shown], owners, along, colours)
        left.set_ylabel(literal(target))
    _draw_coefficients(right, fit, used, columns.std(axis=0), names, colours)
    figure.suptitle(f"{fit.components} component{'s' * (fit.components > 1)}, {fit.status}")
    figure.legend(
        *right.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_regressions(
    axes: Axes,
    fit: FittedMixture,
    predictors: np.ndarray,
    y: np.ndarray,
    owners: np.ndarray,
    along: tuple[np.ndarray, str] | None,
    colours: list[str],
) -> None:
    """``along`` the only column if there is one, and else against each row's own fitted value."""
    size = 18 if len(y) < 300 else 6
    for j, colour in enumerate(colours):
        x, own = along[0] if along else predictors[:, j], owners == j
        axes.scatter(x[own], y[own], size, colour, alpha=0.7, linewidths=0)
        if along:
            ends = [x.argmin(), x.argmax()]
            line, reach = predictors[ends, j], 1.96 * fit.sigma[j]
            axes.plot(x[ends], line, color=colour)
            axes.fill_between(x[ends], line - reach, line + reach, color=colour, alpha=0.12, lw=0)
    x = along[0] if along else predictors @ fit.weights
    axes.scatter(x[owners < 0], y[owners < 0], size, GREY, marker="x", linewidths=0.8)
    if not along:
        axes.plot([y.min(), y.max()], [y.min(), y.max()], color=GREY, lw=0.8, zorder=0)
    margin = 0.08 * (np.ptp(y) or 1)
    axes.set_ylim(y.min() - margin, y.max() + margin)
    axes.set_xlabel(along[1] if along else "fitted by the row's likeliest component")


def _draw_classes(axes: Axes, predictors: np.ndarray, second: np.ndarray, target: str) -> None:
    """The plane of the first two components' log odds, or the one component's curve."""
    x, several = predictors[:, 0], predictors.shape[1] > 1
    heights = predictors[:, 1] if several else second
    for own, colour, label in ((~second, GREY, "first class"), (second, "black", "second class")):
        axes.scatter(x[own], heights[own], 5, colour, alpha=0.7, linewidths=0, label=label)
    if several:
        axes.axvline(0, color=BLUE)
        axes.axhline(0, color=RED)
    else:
        axes.plot(np.sort(x), expit(np.sort(x)), color=BLUE)
    axes.set_xlabel("log odds under component 1")
    axes.set_ylabel("log odds under component 2" if several else target)
    axes.legend(loc="upper left", markerscale=2)


def _draw_coefficients(
    axes: Axes,
    fit: FittedMixture,
    used: np.ndarray,
    spreads: np.ndarray,
    names: Sequence[str],
    colours: list[str],
) -> None:
    """Those of the columns that matter most, in the table's order."""
    effects = np.abs(fit.coef[:, used]).max(axis=0) * spreads
    shown = np.sort(used[np.argsort(-effects)[:_MOST_COLUMNS]])
    for j, colour in enumerate(colours):
        held = np.flatnonzero(fit.coef[j, shown])
        places = held + 0.5 * ((j + 0.5) / fit.components - 0.5)
        axes.hlines(places, *fit.coef_interval[j, shown[held]].T, color=colour)
        label = f"component {j + 1}: weight {fit.weights[j]:.2f}, σ {fit.sigma[j]:.3g}"
        axes.plot(fit.coef[j, shown[held]], places, "o", color=colour, markersize=4, label=label)
    axes.axvline(0, color=GREY, lw=0.8)
    axes.set_yticks(range(len(shown)), [literal(names[column][:24]) for column in shown])
    axes.set_ylim(max(len(shown), 1) - 0.5, -0.5)
    more = f" (the {len(shown)} strongest of {len(used)})" if len(shown) < len(used) else ""
    axes.set_xlabel(f"coefficient, with its 95% interval{more}")
