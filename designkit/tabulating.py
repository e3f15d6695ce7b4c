"""Tables of the best sizes that the planner knows, over ranges of parameters."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import TypeVar

from msgspec import Struct

from designkit.planner import Impossible, NoKnownRecipe, plan
from verifiers.claims import Claim
from verifiers.deadline import Progress
from verifiers.errors import InputError

MAX_CELLS = 10_000
"""At about a tenth of a second each, more would take hours."""

_Value = TypeVar("_Value")

STYLES = ("text", "csv", "markdown", "latex")
_HEADINGS = {"components": "l", "sparsity": "k"}


class SizeCell(Struct, frozen=True):
    """The best known design for one claim and one size.

    Attributes
    ----------
    claim : Claim
    rows, columns : int or None
        The size that was asked for, and the best known value of the other: None if there is none.
    bound : int or None
        Given the columns, the fewest rows that are not proved too few. Given the rows, the most
        columns that are not proved too many, if a bound is known.
    status : str
        "optimal" if the design meets the bound, "probable" if it is only likely to work, and else
        "known". Without a design, "impossible" or "unknown".
    recipe, source : str
        As in a ``Plan``. Without a design, ``recipe`` says why.

    Examples
    --------
    >>> import designkit as dk
    >>> cell = dk.table(dk.CoverFree(t=1), n=20).cells[0]
    >>> cell.rows, cell.bound, cell.status
    (6, 6, 'optimal')
    """

    claim: Claim
    rows: int | None
    columns: int | None
    bound: int | None
    status: str
    recipe: str
    source: str


@dataclass(frozen=True)
class SizeTable:
    """What ``table`` returns. It prints as aligned text.

    Attributes
    ----------
    cells : tuple of SizeCell
    given : str
        "columns" or "rows": the size that was asked for.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.table(dk.CoverFree(t=1), n=20).to_text("csv").splitlines()[1]
    'cff,1,1,1,20,6,6,optimal,the 3-subsets of 6 rows,Sperner (1928)'
    """

    cells: tuple[SizeCell, ...]
    given: str

    def __str__(self) -> str:
        return self.to_text()

    def to_text(self, style: str = "text") -> str:
        """The table as "text", "csv", "markdown" or "latex". Raises ``InputError`` for others."""
        from tabulate import tabulate

        if style not in STYLES:
            raise InputError(f"the style must be one of {', '.join(STYLES)}, not {style!r}")
        headings, *lines = self._lines()
        if style == "csv":
            from designkit.formats.text import write_text

            write_text([headings, *lines], stream := io.BytesIO(), ",")
            return "\n".join(stream.getvalue().decode("utf-8-sig").splitlines())
        if style == "markdown":
            escapes = str.maketrans({mark: f"\\{mark}" for mark in "\\|*_`<["})
            lines = [[cell.translate(escapes) for cell in line] for line in lines]
        layout = {"text": "simple", "markdown": "github", "latex": "latex"}[style]
        text = tabulate(lines, headings, layout, disable_numparse=True)
        # In LaTeX's default font encoding, a bar would print as a dash.
        return text.replace("|", r"\textbar{}") if style == "latex" else text

    def _lines(self) -> Iterator[list[str]]:
        claims = [cell.claim for cell in self.cells]
        named = (name for claim in claims for name in claim.__struct_fields__)
        parameters = [
            name
            for name in dict.fromkeys(named)
            if any(getattr(claim, name, None) for claim in claims)
        ]
        by_columns = self.given == "columns"
        sizes = ["columns", "rows"] if by_columns else ["rows", "columns"]
        bound = "lower bound" if by_columns else "upper bound"
        headings = (_HEADINGS.get(name, name) for name in parameters)
        yield ["kind", *headings, *sizes, bound, "status", "recipe", "source"]
        for cell in self.cells:
            values = [cell.claim.kind, *(getattr(cell.claim, name, None) for name in parameters)]
            values += [getattr(cell, name) for name in (*sizes, "bound", "status")]
            values += [" ".join(text.split()) for text in (cell.recipe, cell.source)]
            yield ["" if value is None else str(value) for value in values]


def table(
    claims: Claim | Iterable[Claim],
    n: int | Iterable[int] | None = None,
    m: int | Iterable[int] | None = None,
    *,
    max_pool_size: int | None = None,
    max_pools_per_sample: int | None = None,
    progress: Progress | None = None,
) -> SizeTable:
    """Plan each claim at each size. Nothing is built.

    Parameters
    ----------
    claims : Claim or iterable of Claim
    n : int or iterable of int, optional
        Numbers of columns, for which to tabulate the fewest rows.
    m : int or iterable of int, optional
        Instead, numbers of rows, for which to tabulate the most columns.
    max_pool_size, max_pools_per_sample : int, optional
        The most ones in a row and in a column.
    progress : callable, optional
        Called with the cells done and their total.

    Returns
    -------
    SizeTable

    Raises
    ------
    InputError
        Unless just one of ``n`` and ``m`` is given, or if there are over 10,000 cells.

    Examples
    --------
    >>> import designkit as dk
    >>> [cell.columns for cell in dk.table(dk.CoverFree(t=2), m=range(9, 14)).cells]
    [12, 13, 17, 20, 26]
    """
    if (n is None) == (m is None):
        raise InputError("give either the numbers of columns (n) or those of rows (m)")
    every_claim: list[Claim] = _listed(claims)
    sizes: list[int | None] = _listed(m if n is None else n)
    if not 0 < (total := len(every_claim) * len(sizes)) <= MAX_CELLS:
        raise InputError(f"a table must have from 1 to {MAX_CELLS:,} cells")
    cells = []
    for claim, size in product(every_claim, sizes):
        columns, rows = (None, size) if n is None else (size, None)
        cells.append(_cell(claim, columns, rows, max_pool_size, max_pools_per_sample))
        if progress:
            progress(len(cells), total)
    return SizeTable(tuple(cells), "rows" if n is None else "columns")


def _listed(values: _Value | Iterable[_Value]) -> list[_Value]:
    """An endless range is cut off just past the limit."""
    return list(islice(values, MAX_CELLS + 1)) if isinstance(values, Iterable) else [values]


def _cell(
    claim: Claim, n: int | None, m: int | None, pool: int | None, weight: int | None
) -> SizeCell:
    try:
        best = plan(claim, n, m, max_pool_size=pool, max_pools_per_sample=weight)
    except (Impossible, NoKnownRecipe) as error:
        status = "impossible" if isinstance(error, Impossible) else "unknown"
        return SizeCell(claim, m, n, None, status, str(error), "")
    reached, bound = (best.rows, best.lower_bound.rows) if n else (best.columns, best.most_columns)
    status = "probable" if best.basis == "probable" else "optimal" if reached == bound else "known"
    return SizeCell(claim, m or best.rows, best.columns, bound, status, best.recipe, best.source)
