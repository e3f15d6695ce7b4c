"""How designs and results show in Jupyter. Every label is escaped, so it stays text."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import islice

import numpy as np

from designkit.design import Design

_MOST_ROWS, _MOST_COLUMNS, _MOST_LISTED = 16, 32, 30
_ONE = '<td style="background:#0072B2;color:white">1</td>'
_ZERO = '<td style="opacity:.4">0</td>'
_STATUS_COLOURS = {
    **dict.fromkeys(["holds", "unique", "confident"], "#007A59"),
    **dict.fromkeys(["fails", "ambiguous", "inconsistent"], "#B84F00"),
}


def card(title: str, facts: Mapping[str, object], status: str = "") -> str:
    """A title, a coloured status, and a table of the facts that are not empty."""
    colour = _STATUS_COLOURS.get(status, "#666666")
    badge = f'<b style="background:{colour};color:white;padding:1px 6px">{escape(status)}</b> '
    rows = "".join(
        f'<tr><th style="text-align:left">{escape(name)}</th>'
        f'<td style="text-align:left">{escape(str(value))}</td></tr>'
        for name, value in facts.items()
        if value not in (None, "")
    )
    return f"<div>{badge if status else ''}<b>{escape(title)}</b><table>{rows}</table></div>"


def listed(items: Iterable[object]) -> str:
    """The first few of a list, for a card."""
    first = list(map(str, islice(items, _MOST_LISTED + 1)))
    return ", ".join(first[:_MOST_LISTED]) + (", …" if first[_MOST_LISTED:] else "") or "none"


def design_html(design: Design) -> str:
    """The facts of a design, above its top left corner."""
    matrix, provenance = design.matrix, design.provenance
    basis = f" ({provenance.basis})" if provenance.basis else ""
    facts = {
        "pools a sample": _span(np.diff(matrix.indptr)),
        "samples a pool": _span(np.bincount(matrix.indices, minlength=design.shape[0])),
        "stated claim": provenance.claim and f"{provenance.claim}{basis}",
        "recipe": provenance.recipe,
        "source": provenance.source,
        "reading": design.reading,
    }
    title = "Design of {:,} pools × {:,} samples".format(*design.shape)
    return card(title, facts) + _corner(design)


def _span(weights: np.ndarray) -> str:
    least, most = weights.min(), weights.max()
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def _corner(design: Design) -> str:
    entries = design.matrix[:, :_MOST_COLUMNS][:_MOST_ROWS].toarray()
    height, width = entries.shape
    lines = [_headings(["", *design.column_labels[:width]])]
    for label, row in zip(design.row_labels, entries, strict=False):
        lines.append(_headings([label]) + "".join(_ONE if entry else _ZERO for entry in row))
    cut = entries.shape != design.shape
    caption = f"<caption>The first {height} pools and {width} samples</caption>" if cut else ""
    rows = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<table style="font-size:smaller">{caption}{rows}</table>'


def _headings(labels: Sequence[str]) -> str:
    return "".join(f"<th>{escape(label)}</th>" for label in labels)
