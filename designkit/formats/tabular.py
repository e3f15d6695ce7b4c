"""Designs in text and spreadsheets: which layout a table has, and how to write each."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from designkit.design import Design
from designkit.formats import grids, lists, pipetting
from designkit.formats.document import labels_note, with_note
from designkit.formats.found import Found, Hints
from designkit.formats.orientation import CORNER
from designkit.formats.tables import Cells, Row, clean, filled, read_rows, read_text, split_text
from verifiers.errors import InputError

_HEAD_ROWS, _HEAD_CELLS = 200, 1_000_000
_LITERAL = re.compile(r"(?:[%#].*\n|\s)*+(?:\w+ *= *)?(?:[\w.]+\()?\[(?=[\s\[\d])")


def read_spreadsheet(path: Path, hints: Hints) -> Found:
    return read_any_layout(read_rows(path, hints.sheet, "--design-sheet"), hints)


def read_text_file(path: Path, hints: Hints) -> Found:
    text = read_text(path)
    if opening := _LITERAL.match(text):
        found = _read_literal(text[opening.end() :], hints)
        return with_note(found, text[: opening.end()])
    return read_any_layout(split_text(text), hints)


def _read_literal(text: str, hints: Hints) -> Found:
    """Read what follows the bracket in ``A = [1 0; 0 1];`` or ``[[1, 0], [0, 1]]``."""
    inside, closed, after = re.sub(r"[%#].*", "", text).rpartition("]")
    if not closed or after.strip(" );\t\r\n") or "=" in inside:
        raise InputError("a matrix in brackets must be alone in its file, and end with ] or ];")
    inside = re.sub(r"(?<=[\d,;]) *\.\.\. *\r?\n", " ", inside)
    lines = inside.split("]") if "[" in inside else re.split(r"[;\r\n]", inside)
    cells = filter(None, (re.findall(r"[^\s,\[]+", line) for line in lines))
    return read_any_layout(filled(enumerate(cells, 1)), hints._replace(labels="none"))


def read_any_layout(rows: Iterator[Row], hints: Hints) -> Found:
    head, cells = [], 0
    for row in islice(rows, _HEAD_ROWS):
        head.append(row)
        if (cells := cells + len(row.cells)) > _HEAD_CELLS and len(head) > 5:
            break
    if not head:
        raise InputError("the file is empty")
    if margin := min(_indent(row) for row in head[len(head) // 2 :]) * (
        head[0].cells != pipetting.HEADER
    ):
        head = [_unindented(row, margin) for row in head]
        rows = (_unindented(row, margin) for row in rows)
    for place, row in enumerate(head):
        if row.cells[: len(pipetting.HEADER)] == pipetting.HEADER:
            return pipetting.read_pipetting([*head[place + 1 :], *rows])
    if hints.layout != "list" and _are_bit_strings(head):
        return grids.read_grid(list(map(_spread, head)), map(_spread, rows), hints)
    if hints.layout == "list" or (hints.layout is None and _are_lists(head)):
        return lists.read_lists(list(chain(head, rows)), hints)
    return grids.read_grid(head, rows, hints)


def _indent(row: Row) -> int:
    return next(place for place, cell in enumerate(row.cells) if cell.strip())


def _unindented(row: Row, margin: int) -> Row:
    return Row(row.line, row.cells[min(margin, _indent(row)) :])


def _is_bit_string(row: Row) -> bool:
    return len(row.cells) <= 3 and re.fullmatch(r"\s*[01]{2,}\s*", row.cells[-1]) is not None


def _are_bit_strings(head: list[Row]) -> bool:
    lower = head[len(head) // 2 :]
    return 2 * sum(map(_is_bit_string, lower)) >= len(lower) and not any(
        lists.is_list_header(row.cells) for row in head
    )


def _spread(row: Row) -> Row:
    if not row.cells[-1].strip().isdigit() or len(row.cells) > 3:
        return row
    label = " ".join(row.cells[:-1]).rstrip(":")
    return Row(row.line, [label] * bool(label) + list(row.cells[-1].strip()))


def _are_lists(head: list[Row]) -> bool:
    """A list repeats no member, so at most two of its cells are 0 or 1."""
    if any(clean(row.cells[0]) == CORNER for row in head[:1]):
        return False
    if any(lists.is_list_header(row.cells) for row in head):
        return True
    lines = [row.cells[1:100] or row.cells for row in head[len(head) // 2 :]]
    bits = [sum(grids.bit(cell) is not None for cell in line) for line in lines]
    return max(bits) <= 2 and 2 * sum(bits) < sum(map(len, lines))


def layout_rows(design: Design, layout: str, plate: int) -> Iterator[Cells]:
    """The cells of ``design`` in one of the layouts that ``save`` offers."""
    for label in chain(design.row_labels, design.column_labels):
        if not label or label != label.strip() or not label.isprintable():
            raise InputError(f"a table cannot keep the label {label!r}; save the design as .json")
    if layout == "pipetting":
        return pipetting.pipetting_rows(design, plate)
    layouts = {"matrix": grids.grid_rows, "pools": lists.pool_rows, "samples": lists.sample_rows}
    return layouts[layout](design)


def write_literal(design: Design, stream: BinaryIO) -> None:
    stream.write(f"% {labels_note(design)}\ndesign = [\n".encode())
    for cells in islice(grids.grid_rows(design), 1, None):
        stream.write(" ".join(map(str, cells[1:])).encode() + b"\n")
    stream.write(b"];\n")
