"""Designs in text and spreadsheets: which layout a table has, and how to write each."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from designkit.design import Design
from designkit.formats import grids, lists, pipetting
from designkit.formats.document import labels_note, with_note
from designkit.formats.found import Found, Hints
from designkit.formats.orientation import CORNER
from designkit.formats.sheets import check_extent, write_sheet
from designkit.formats.tables import (
    Cells,
    Row,
    TextRows,
    clean,
    filled,
    read_rows,
    read_text,
    sheet_cells,
    write_text,
)
from verifiers.errors import InputError

_HEAD_ROWS, _HEAD_WIDE_ROWS, _WIDE = 200, 12, 500
_CONTROL_CHARACTER = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_LITERAL = re.compile(r"(?:[%#].*\n|\s)*+(?:\w+ *= *)?(?:[\w.]+\()?\[(?=[\s\[\d])")


def read_spreadsheet(path: Path, hints: Hints) -> Found:
    return read_any_layout(read_rows(path, hints.sheet, "--design-sheet"), hints)


def read_text_file(path: Path, hints: Hints) -> Found:
    text = read_text(path)
    if opening := _LITERAL.match(text):
        found = _read_literal(text[opening.end() :], hints)
        return with_note(found, text[: opening.end()])
    return read_any_layout(TextRows(text), hints)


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
    head, wide_rows = [], 0
    for row in islice(rows, _HEAD_ROWS):
        head.append(row)
        if (wide_rows := wide_rows + (len(row.cells) > _WIDE)) == _HEAD_WIDE_ROWS:
            break
    if not head:
        raise InputError("the file is empty")
    for place, row in enumerate(head):
        if pipetting.is_pipetting_header(row.cells):
            return pipetting.read_pipetting(row.cells, [*head[place + 1 :], *rows])
    if margin := min(map(_indent, head[len(head) // 2 :])):
        head = [_unindented(row, margin) for row in head]
        rows = (_unindented(row, margin) for row in rows)
    if clean(head[0].cells[0]) == CORNER:
        return grids.read_grid(head, rows, hints)
    if head[0].cells in lists.OUR_HEADERS:
        return lists.read_lists([*head, *rows], hints)
    if hints.layout != "list" and _are_bit_strings(head):
        return grids.read_grid(list(map(_spread, head)), map(_spread, rows), hints)
    if hints.layout == "list" or (hints.layout is None and _are_lists(head)):
        return lists.read_lists([*head, *rows], hints)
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
    lines = [row.cells[1:100] or row.cells for row in head[len(head) // 2 :]]
    bits = [sum(grids.bit(cell) is not None for cell in line) for line in lines]
    few_bits = 2 * sum(bits) < sum(map(len, lines))
    if any(lists.is_list_header(row.cells) for row in head):
        return few_bits or min(bits) <= 2
    return few_bits and max(bits) <= 2


def write_text_file(design: Design, stream: BinaryIO, delimiter: str = ",", **layout: Any) -> None:
    if not all(map(str.isascii, chain(design.row_labels, design.column_labels))):
        # Without this mark Excel takes the text for cp1252.
        stream.write(BOM_UTF8)
    write_text(_layout_rows(design, **layout), stream, delimiter)


def write_spreadsheet(design: Design, stream: BinaryIO, **layout: Any) -> None:
    if layout["layout"] == "matrix":
        check_extent(design.shape[0] + 1, design.shape[1] + 1)
    write_sheet((list(sheet_cells(cells)) for cells in _layout_rows(design, **layout)), stream)


def _layout_rows(design: Design, layout: str, plate: int) -> Iterator[Cells]:
    """The cells of ``design`` in one of the layouts that ``save`` offers."""
    for label in chain(design.row_labels, design.column_labels):
        if not label or label != label.strip() or _CONTROL_CHARACTER.search(label):
            raise InputError(f"a table cannot keep the label {label!r}; save the design as .json")
    if layout == "pipetting":
        return pipetting.pipetting_rows(design, plate)
    layouts = {"matrix": grids.grid_rows, "pools": lists.pool_rows, "samples": lists.sample_rows}
    return layouts[layout](design)


def write_literal(design: Design, stream: BinaryIO) -> None:
    stream.write(f"% {labels_note(design)}\ndesign = [\n".encode())
    write_text((cells[1:] for cells in islice(grids.grid_rows(design), 1, None)), stream, " ")
    stream.write(b"];\n")
