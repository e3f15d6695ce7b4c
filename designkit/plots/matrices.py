"""A design as a picture, with a witness or a decode marked on it and enlarged below it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, cycle
from typing import Any, NamedTuple, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from designkit.design import Design
from designkit.design_like import DesignLike, as_design
from designkit.formats.results import Results
from designkit.plots.figures import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    Picture,
    literal,
)
from verifiers.verdict import Confused, Covered, Verdict, Witness

_MOST_PIXELS = (400, 1200)
_MOST_POOLS, _MOST_SAMPLES, _LONGEST_LABEL = 64, 24, 18
_MOST_RULED = 64
_LEAST_SHOWN = 1e-6
_BAND, _RULE = "#F9D3B8", "#DDDDDD"


class DecodingLike(Protocol):
    """What is drawn of a ``recover.Decoding``, which this package may not import."""

    @property
    def status(self) -> str: ...
    @property
    def supports(self) -> Sequence[Sequence[int]]: ...
    @property
    def possible(self) -> Sequence[int]: ...
    @property
    def mismatches(self) -> Sequence[int]: ...
    @property
    def calls(self) -> Sequence[str]: ...
    @property
    def probabilities(self) -> np.ndarray: ...


class _Group(NamedTuple):
    """Columns that are marked alike."""

    name: str
    colour: str
    columns: Sequence[int]


class _Marks(NamedTuple):
    """``answers`` has the text to show for each pool with a result."""

    groups: list[_Group]
    rows: Sequence[int] = ()
    rows_name: str = ""
    answers: dict[int, str] | None = None


def design(design: DesignLike, verdict: Verdict | None = None) -> Figure:
    """Draw a design and, if ``verdict`` has one, the witness against its claim.

    Parameters
    ----------
    design
        A design, a matrix or a catalog name.
    verdict
        What ``verify`` said of it.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> import designkit as dk
    >>> matrix = [[1, 1, 0], [0, 1, 1]]
    >>> figure = dk.plots.design(matrix, dk.verify(matrix, dk.CoverFree(t=1)))
    """
    design = as_design(design)
    if verdict is None:
        return _draw(design, "", None)
    marks = _witness_marks(verdict.witness) if verdict.witness else None
    return _draw(design, f"{verdict.claim}: {verdict.status}", marks)


def _witness_marks(witness: Witness) -> _Marks:
    if isinstance(witness, Covered):
        groups = [_Group("covered", RED, witness.columns), _Group("cover", BLUE, witness.covering)]
        return _Marks(groups, witness.rows, "pools left uncovered: too few")
    if isinstance(witness, Confused):
        sides = [("one", RED, witness.first), ("other", BLUE, witness.second)]
        groups = [
            _Group(
                f"{side} set" if len(family) == 1 else f"{side} family, set {n}", colour, columns
            )
            for side, colour, family in sides
            for n, columns in enumerate(family, 1)
        ]
        return _Marks(groups, witness.rows, "pools that tell them apart: too few")
    name = f"weight {witness.weight}, not {witness.expected}"
    return _Marks([_Group(name, RED, [witness.column])])


def decoding(design: DesignLike, results: Results | Sequence[float], found: DecodingLike) -> Figure:
    """Draw a decode: the calls, each sample's probability, and the pools that disagree.

    Parameters
    ----------
    design, results
        What was given to ``recover.decode``.
    found
        The ``Decoding`` that it returned.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> import designkit as dk, recover
    >>> matrix, results = [[1, 1, 0], [0, 1, 1]], [1, 0]
    >>> figure = dk.plots.decoding(matrix, results, recover.decode(matrix, results))
    """
    design = as_design(design)
    if not isinstance(results, Results):
        results = Results(np.arange(len(results)), np.asarray(results, float))
    answers: dict[int, str] = {}
    for row, count in zip(results.rows.tolist(), results.counts.tolist(), strict=True):
        answers[row] = f"{answers.get(row, '')}\n{'?' if np.isnan(count) else f'{count:g}'}".strip()
    # Retests are numbered after the design's rows.
    rows = [row for row in found.mismatches if row < design.shape[0]]
    pooled = len(found.supports) == 1
    groups = _call_groups(found) if pooled else _set_groups(found)
    marks = _Marks(groups, rows, "pools that disagree", answers)
    return _draw(design, f"decode: {found.status}", marks, found.probabilities if pooled else None)


def _call_groups(found: DecodingLike) -> list[_Group]:
    likeliest = np.argsort(-found.probabilities, kind="stable")
    calls = np.array(found.calls)[likeliest]
    colours = {"positive": BLUE, "unresolved": ORANGE}
    return [
        _Group(call, colour, likeliest[calls == call].tolist()) for call, colour in colours.items()
    ]


def _set_groups(found: DecodingLike) -> list[_Group]:
    held, colours = [*chain(*found.supports)], cycle([BLUE, GREEN, PURPLE, SKY])
    if found.status == "inconsistent":
        return [_Group("closest fit, not to be acted on", INK, held)]
    sets = [_Group(f"set {n}", next(colours), own) for n, own in enumerate(found.supports, 1)]
    return [*sets, _Group("also possible", ORANGE, sorted({*found.possible} - {*held}))]


def _draw(
    design: Design, subject: str, marks: _Marks | None, probabilities: np.ndarray | None = None
) -> Figure:
    lines = min(_MOST_SAMPLES, sum(len(group.columns) for group in marks.groups)) if marks else 0
    heights = [3.6, 1.2 + 0.2 * lines] if marks else [4.2]
    heights += [] if probabilities is None else [1.8]
    figure = Picture(11, sum(heights) + 0.6)
    overview, *details = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    size = "{:,} pools × {:,} samples".format(*design.shape)
    overview.set_title(literal(f"{size}; {subject}" if subject else size), loc="left")
    _overview(overview, design, GREY if marks else INK)
    if marks:
        _mark(overview, design, marks)
        _detail(details[0], design, marks)
        _legend(figure, marks)
        if probabilities is not None:
            _probabilities(details[1], design, marks, probabilities)
    return figure


def _probabilities(axes: Axes, design: Design, marks: _Marks, probabilities: np.ndarray) -> None:
    shown = np.maximum(probabilities, _LEAST_SHOWN)
    axes.scatter(np.arange(1, len(shown) + 1), shown, 6, GREY, rasterized=len(shown) > 10_000)
    for group in marks.groups:
        columns = np.array(group.columns, int)
        axes.scatter(columns + 1, shown[columns], 22, group.colour)
    axes.set(xlabel="sample", ylabel="probability", yscale="log", xlim=(0.5, len(shown) + 0.5))
    axes.set_yticks([_LEAST_SHOWN, 1e-4, 1e-2, 1], ["≤0.0001%", "0.01%", "1%", "100%"])
    axes.set_ylim(_LEAST_SHOWN / 3, 3)
    axes.minorticks_off()
    axes.grid(axis="y", alpha=0.3)
    _label_ticks(axes.xaxis, design.column_labels)


def _overview(axes: Axes, design: Design, colour: str) -> None:
    """Where entries outnumber pixels, a pixel shows how many of its entries are ones."""
    (height, width), ones = design.shape, design.matrix.tocoo()
    down, across = -(-height // _MOST_PIXELS[0]), -(-width // _MOST_PIXELS[1])
    shape = (-(-height // down), -(-width // across))
    pixels = ones.row // down * shape[1] + ones.col // across
    image = np.bincount(pixels, minlength=shape[0] * shape[1]).reshape(shape)
    axes.imshow(
        image,
        LinearSegmentedColormap.from_list("ones", ["white", colour]),
        vmin=0,
        vmax=max(1, image.max()),
        aspect="auto",
        interpolation="nearest",
        extent=(0.5, shape[1] * across + 0.5, shape[0] * down + 0.5, 0.5),
    )
    if max(height, width) <= _MOST_RULED:
        axes.hlines(np.arange(1.5, height), 0.5, width + 0.5, _RULE, lw=0.8)
        axes.vlines(np.arange(1.5, width), 0.5, height + 0.5, _RULE, lw=0.8)
    if down * across > 1:
        axes.set_title(f"shade: ones in each block of {down} × {across}", loc="right", size=9)
    axes.set(xlabel="sample", ylabel="pool", xlim=(0.5, width + 0.5), ylim=(height + 0.5, 0.5))
    _label_ticks(axes.xaxis, design.column_labels)
    _label_ticks(axes.yaxis, design.row_labels)


def _label_ticks(axis: Any, labels: Sequence[str]) -> None:
    def label(position: float, _: object) -> str:
        return _short(labels[int(position) - 1]) if 1 <= position <= len(labels) else ""

    most = 16 if len(labels[-1]) <= 4 else 7
    axis.set_major_locator(MaxNLocator(most, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(label))


def _short(label: str) -> str:
    return literal(label if len(label) <= _LONGEST_LABEL else f"…{label[1 - _LONGEST_LABEL :]}")


def _mark(axes: Axes, design: Design, marks: _Marks) -> None:
    for row in marks.rows[:_MOST_POOLS]:
        axes.axhspan(row + 0.5, row + 1.5, color=RED, alpha=0.25, linewidth=0.5)
    area = np.clip(160 / max(design.shape[0], design.shape[1] / 4), 4.2, 14) ** 2
    style: dict[str, Any] = {"marker": "s", "zorder": 3, "clip_on": False}
    for group in reversed(marks.groups):
        columns = np.array(group.columns[:_MOST_SAMPLES], int)
        rows, places = design.matrix[:, columns].nonzero()
        axes.vlines(columns + 1, 0.5, design.shape[0] + 0.5, group.colour, lw=0.6, alpha=0.6)
        axes.scatter(columns[places] + 1, rows + 1, area, group.colour, **style)


def _detail(axes: Axes, design: Design, marks: _Marks) -> None:
    """One line a marked sample, across the pools that matter."""
    marked = [(column, group) for group in marks.groups for column in group.columns]
    lines = marked[:_MOST_SAMPLES]
    entries = design.matrix[:, [column for column, _ in lines]].toarray()
    positive_pools = [row for row, text in (marks.answers or {}).items() if text.strip("0\n")]
    relevant = dict.fromkeys([*marks.rows, *entries.nonzero()[0].tolist(), *positive_pools])
    pools = sorted(list(relevant)[:_MOST_POOLS])
    for line, (_, group) in enumerate(lines):
        places = np.flatnonzero(entries[pools, line])
        axes.scatter(places, np.full(len(places), line), 70, group.colour, marker="s", zorder=3)
    for place, row in enumerate(pools):
        if row in marks.rows:
            axes.axvspan(place - 0.5, place + 0.5, color=_BAND, linewidth=0)
        if marks.answers:
            axes.text(place, -1, marks.answers.get(row, "?"), ha="center", va="center", size=8)
    names = [_short(design.column_labels[column]) for column, _ in lines]
    first = -1 if marks.answers else 0
    axes.set_yticks(range(first, len(lines)), ["result"][:-first] + names)
    labels = [_short(design.row_labels[row]) for row in pools]
    crowded = len(pools) * max(map(len, labels), default=0) > 110
    axes.set_xticks(range(len(pools)), labels, rotation=90 * crowded, size=8)
    cuts = [(len(pools), len(relevant), "pools"), (len(lines), len(marked), "samples")]
    cut = ", ".join(f"{shown} of {total:,} {what}" for shown, total, what in cuts if shown < total)
    axes.set(xlabel=f"pools involved ({cut})" if cut else "pools involved", ylabel="sample")
    axes.set(xlim=(-0.5, max(1, len(pools)) - 0.5), ylim=(len(lines) - 0.4, first - 0.6))
    axes.grid(alpha=0.2)


def _legend(figure: Figure, marks: _Marks) -> None:
    handles: list[Any] = [
        Line2D([], [], color=group.colour, marker="s", linestyle="", label=group.name)
        for group in marks.groups
        if len(group.columns)
    ]
    if len(marks.rows):
        handles.append(Patch(color=_BAND, label=marks.rows_name))
    if handles:
        figure.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False)
