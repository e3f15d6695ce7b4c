"""Line charts: success or error against effort, and design sizes against bounds."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from designkit.bounds import fewest_rows
from designkit.planner import Impossible, NoKnownRecipe, plan
from designkit.plots.figures import BLUE, GREEN, INK, ORANGE, PURPLE, RED, SKY, Picture, literal
from verifiers.claims import Claim
from verifiers.errors import InputError


class Series(NamedTuple):
    """The points ``x``, ``y`` of one line, and perhaps an interval from ``low`` to ``high``.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.plots.Series([1, 2], [0.5, 0.9]).y
    [0.5, 0.9]
    """

    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] | None = None
    high: Sequence[float] | None = None


Points = Series | Sequence[Sequence[float] | np.ndarray]


def curves(
    series: Mapping[str, Points],
    *,
    xlabel: str = "queries",
    ylabel: str = "success rate",
    title: str = "",
    reference: float | None = None,
    reference_label: str = "",
    log_x: bool = False,
    log_y: bool = False,
) -> Figure:
    """Draw named lines, with a band round each that has one.

    Parameters
    ----------
    series
        For each name, ``(x, y)`` or ``(x, y, low, high)``.
    xlabel, ylabel, title
        The texts, shown as they are.
    reference, reference_label
        A level to mark, and its name in the legend.
    log_x, log_y
        Whether each axis is logarithmic.

    Returns
    -------
    A matplotlib figure.

    Raises
    ------
    InputError
        If there is no series, or one's parts differ in length.

    Examples
    --------
    >>> import designkit as dk
    >>> figure = dk.plots.curves({"ours": ([100, 200], [0.4, 0.9])}, reference=0.95)
    """
    if not series:
        raise InputError("there are no series to draw")
    figure = Picture()
    axes = figure.subplots(subplot_kw={"xlabel": literal(xlabel), "ylabel": literal(ylabel)})
    styles = zip(cycle([BLUE, RED, GREEN, ORANGE, PURPLE, SKY]), cycle("osD^v"))
    for (name, points), (colour, marker) in zip(series.items(), styles, strict=False):
        x, y, *interval = _columns(name, points)
        marker = marker if len(x) <= 25 else ""
        axes.plot(x, y, color=colour, marker=marker, markersize=4, label=literal(name))
        if interval:
            axes.fill_between(x, *interval, color=colour, alpha=0.18, linewidth=0)
    if reference is not None:
        axes.axhline(reference, color=INK, ls="--", lw=1, label=literal(reference_label))
    axes.set(xscale="log" if log_x else "linear", yscale="log" if log_y else "linear")
    if "success" in ylabel and not log_y and axes.dataLim.y1 <= 1:
        axes.set_ylim(-0.03, 1.03)
    if not log_x and all(value % 1 == 0 for points in series.values() for value in points[0]):
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_title(literal(title), loc="left")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def _columns(name: str, points: Points) -> np.ndarray:
    given = [values for values in points if values is not None]
    if len(given) not in (2, 4) or len(set(map(len, given))) > 1:
        raise InputError(f"the series {name!r} must be (x, y) or (x, y, low, high), equally long")
    columns = np.array(given, float)
    return columns[:, np.argsort(columns[0], kind="stable")]


def sizes(
    claim: Claim, n: int | Iterable[int] = 10_000, others: Mapping[str, Points] | None = None
) -> Figure:
    """Draw the rows of the planner's designs against the best lower bound that we can prove.

    Parameters
    ----------
    claim
        What the designs satisfy.
    n
        The numbers of columns, or the largest.
    others
        More lines, as in ``curves``.

    Returns
    -------
    A matplotlib figure.

    Raises
    ------
    InputError
        If no design is known at any of the sizes.

    Examples
    --------
    >>> import designkit as dk
    >>> figure = dk.plots.sizes(dk.CoverFree(t=1), [10, 100])
    """
    return draw_sizes(claim, {**size_series(claim, n), **(others or {})})


def size_series(claim: Claim, n: int | Iterable[int]) -> dict[str, Series]:
    """The numbers that ``sizes`` draws."""
    if not isinstance(n, Iterable):
        n = np.geomspace(min(10, n), n, 40).round().astype(int).tolist()
    planned = {}
    for columns in sorted(set(n)):
        try:
            planned[columns] = plan(claim, n=columns).rows
        except (Impossible, NoKnownRecipe):
            continue
    if not planned:
        raise InputError(f"no design is known for {claim} at these sizes")
    bounds = [fewest_rows(claim, columns).rows for columns in planned]
    return {
        "designkit": Series(list(planned), list(planned.values())),
        "proved lower bound": Series(list(planned), bounds),
    }


def draw_sizes(claim: Claim, series: Mapping[str, Points]) -> Figure:
    figure = curves(
        series, xlabel="samples (columns)", ylabel="pools (rows)", title=str(claim), log_x=True
    )
    figure.axes[0].set_ylim(bottom=0)
    return figure
