"""Tables of 0s and 1s, with or without a title, a header and a column of labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from designkit.design import Design
from designkit.formats.found import Found, Hints
from designkit.formats.orientation import CORNER, names_pools
from designkit.formats.tables import Cells, Row, clean, number
from verifiers.errors import InputError
from verifiers.matrix import from_rows


@lru_cache(maxsize=4096)
def bit(cell: str) -> str | None:
    """ "0" or "1" for any way of writing them, such as 1.0e+00 or TRUE."""
    cell = cell.strip().lower()
    value = {"true": 1, "false": 0}.get(cell, number(cell))
    return "1" if value == 1 else "0" if value == 0 else None


def read_grid(head: list[Row], rest: Iterable[Row], hints: Hints) -> Found:
    """``head`` holds the first rows, which settle the form; ``rest`` is read a row at a time."""
    width = Counter(len(row.cells) for row in reversed(head)).most_common(1)[0][0]
    start = _first_data_row(head, width, hints)
    header = _header(head[:start], len(head[start].cells), hints)
    width = len(head[start].cells)
    labelled = _has_label_column(head[start:], header, hints)
    row_labels, ones = [], []
    for row in chain(head[start:], rest):
        if row.cells[0].startswith("#") and not _mostly_bits(row.cells[1:]):
            continue
        if len(row.cells) != width:
            raise InputError(
                f"the matrix is ragged: line {row.line} has {len(row.cells)} cells, "
                f"but line {head[start].line} has {width}"
            )
        row_labels.append(clean(row.cells[0]))
        ones.append(_ones(row, labelled))
    columns = width - labelled
    if header is not None and len(header) < columns:
        raise InputError(f"the header has {len(header)} labels for {columns} columns")
    heading = header[0] if header and len(header) > columns else ""
    starts = np.cumsum([0, *map(len, ones)])
    design = Design(
        from_rows(np.concatenate(ones), starts, columns).T.tocsc(),
        checked_labels(row_labels if labelled else None, "row"),
        checked_labels(header and header[-columns:], "column"),
        canonical=True,
    )
    titles = head[: start - (header is not None)]
    return Found(design, "matrix", heading, heading == CORNER or None, skipped(titles))


def skipped(titles: Sequence[Row]) -> tuple[str, ...]:
    return (f"title skipped up to line {titles[-1].line}",) if titles else ()


def checked_labels(labels: list[str] | None, axis: str) -> list[str] | None:
    """Labels that only count from 1 are no labels."""
    if labels is None or all(label == str(place) for place, label in enumerate(labels, 1)):
        return None
    if "" in labels:
        raise InputError(f"{axis} {labels.index('') + 1} has no label, though others do")
    return labels


def _mostly_bits(cells: Sequence[str]) -> bool:
    return 2 * sum(bit(cell) is not None for cell in cells[:100]) > len(cells[:100])


def _first_data_row(head: list[Row], width: int, hints: Hints) -> int:
    for place, row in enumerate(head):
        cells = row.cells[:100]
        if _is_header(cells, width) and hints.top is not False:
            continue
        if _mostly_bits(cells) or (len(row.cells) == width and _is_data(cells)):
            # What the user calls a header can look like data.
            above = [len(title.cells) for title in head[:place]][-1:]
            place += bool(hints.top) and above not in ([width], [width - 1])
            if place < len(head):
                return place
    raise InputError(f"the matrix is not binary: line {head[-1].line} is not a row of 0s and 1s")


def _is_data(cells: list[str]) -> bool:
    return _mostly_bits(cells[1:]) or (bit(cells[0]) is not None and not _are_labels(cells))


def _is_header(cells: list[str], width: int) -> bool:
    """A corner cell shows a header even when its labels are 0 and 1."""
    corner = clean(cells[0])
    is_corner = not corner or (names_pools(corner) is not None and corner.isalpha())
    return corner == CORNER or (is_corner and len(set(cells)) == len(cells))


def _are_labels(cells: Sequence[str]) -> bool:
    """Words are labels. Numbers are, if a slip in a binary matrix could not explain them."""
    others = [cell for cell in map(clean, cells) if bit(cell) is None]
    if any(number(cell) is None for cell in others):
        return 2 * len(others) > len(cells)
    distinct = len(set(cells)) == len(cells)
    return distinct and len(others) >= 2 and all(cell.isdigit() for cell in others)


def _header(above: list[Row], width: int, hints: Hints) -> list[str] | None:
    """The labels in the last row above the data, unless that row is a title."""
    if not above:
        return None
    line, cells = above[-1].line, list(map(clean, above[-1].cells))
    if cells[0] == "#" and len(cells) == width + 1:
        del cells[0]
    numeric = all(number(cell) is not None for cell in cells)
    fits = len(cells) == width or (len(cells) == width - 1 and width > 2)
    if fits and hints.top is not False:
        if hints.top or _is_header(cells, width) or _are_labels(cells):
            return cells
        raise InputError(
            f"the matrix is not binary: line {line} holds {_first_other(cells)!r}; "
            "if that line is a header, give --labels top or --labels both"
        )
    if numeric and fits:
        raise InputError(f"the matrix is not binary: line {line} holds {_first_other(cells)!r}")
    declares_shape = len(cells) <= 3 and str(width) in cells
    if (numeric and not declares_shape) or hints.top or cells[0] in ("", CORNER):
        raise InputError(
            f"the matrix is ragged: line {line} has {len(cells)} cells, but the next has {width}"
        )
    return None


def _first_other(cells: Sequence[str]) -> str:
    return next((cell[:40] for cell in cells if bit(cell) is None), "")


def _has_label_column(body: list[Row], header: list[str] | None, hints: Hints) -> bool:
    width = len(body[0].cells)
    firsts = [row.cells[0] for row in body]
    if hints.left and width == 1:
        raise InputError("there are labels but no entries")
    if hints.left is not None or width == 1:
        return bool(hints.left)
    if header and len(set(firsts)) == len(firsts):
        corner_over_numbers = number(header[0]) is None and number(header[-1]) is not None
        if len(header) < width or _is_header(header[:100], width) or corner_over_numbers:
            return True
    return _are_labels(firsts)


def _ones(row: Row, labelled: bool) -> np.ndarray:
    """The places of a row's ones."""
    cells = row.cells[1:] if labelled else row.cells
    digits = "".join(cells)
    if (
        len(digits) != len(cells)
        or digits.count("0") + digits.count("1") != len(cells)
        or not all(cells)
    ):
        spellings = {cell: bit(cell) or "" for cell in set(cells)}
        digits = "".join(map(spellings.__getitem__, cells))
    if len(digits) != len(cells):
        place = next(place for place, cell in enumerate(cells) if bit(cell) is None) + labelled
        cell = row.cells[place].strip()[:40]
        advice = "; if that column holds labels, give --labels left or --labels both"
        raise InputError(
            f"the matrix is not binary: line {row.line}, column {place + 1} "
            f"{f'holds {cell!r}' if cell else 'is blank'}{advice if place == 0 else ''}"
        )
    return np.flatnonzero(np.frombuffer(digits.encode(), np.uint8) == ord("1")).astype(np.int32)


def grid_rows(design: Design) -> Iterator[Cells]:
    yield [CORNER, *design.column_labels]
    by_row = design.matrix.tocsr()
    for row, label in enumerate(design.row_labels):
        entries = np.zeros(design.shape[1], np.uint8)
        entries[by_row.indices[by_row.indptr[row] : by_row.indptr[row + 1]]] = 1
        yield [label, *entries.tolist()]
