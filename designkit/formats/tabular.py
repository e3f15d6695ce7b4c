"""Designs in text and spreadsheets: which layout a table has, and how to write each."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from designkit.design import Design
from designkit.formats import grids, lists, members, notations, pipetting
from designkit.formats.document import labels_note, with_note
from designkit.formats.found import Found, Hints
from designkit.formats.orientation import CORNER
from designkit.formats.sheets import check_extent, write_sheet
from designkit.formats.tables import (
    Cells,
    Row,
    TextRows,
    clean,
    read_rows,
    read_text,
    sheet_cells,
    write_text,
)
from verifiers.errors import InputError

_HEAD_ROWS, _HEAD_WIDE_ROWS, _WIDE = 200, 12, 500
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_CONTROL_CHARACTER = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def read_spreadsheet(path: Path, hints: Hints) -> Found:
    return read_any_layout(read_rows(path, hints.sheet, "--design-sheet"), hints)


def read_text_file(path: Path, hints: Hints) -> Found:
    text = read_text(path)
    if opening := notations.LITERAL.match(text):
        rows = notations.literal_rows(text[opening.end() :])
        found = read_any_layout(rows, hints._replace(labels="none"))
        return with_note(found, text[: opening.end()])
    return read_any_layout(TextRows(text), hints)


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
    if clean(head[0].cells[0]) == CORNER:
        return grids.read_grid(head, rows, hints)
    if members.is_our_header(head[0].cells):
        return lists.read_lists([*head, *rows], hints)
    for notation in notations.OF_ANY_TABLE + notations.OF_A_MATRIX * (hints.layout != "list"):
        if rewrite := notation(head):
            head, rows = list(map(rewrite, head)), map(rewrite, rows)
    if hints.layout == "list" or (hints.layout is None and _are_lists(head)):
        return _without_totals(lists.read_lists([*head, *rows], hints))
    return _without_totals(grids.read_grid(head, rows, hints))


def _without_totals(found: Found) -> Found:
    """Sums can pass for a list, or for a line of 1s."""
    design = found.design
    rows = design.row_labels[-1] if design.has_row_labels else ""
    columns = design.column_labels[-1] if design.has_column_labels else ""
    if not found.pools_as_rows and (total := next(filter(_TOTAL.fullmatch, (rows, columns)), "")):
        raise InputError(f"{total!r} looks like a sum, not a pool or a sample; remove or rename it")
    return found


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
    layouts = {
        "matrix": grids.grid_rows,
        "pools": members.pool_rows,
        "samples": members.sample_rows,
    }
    return layouts[layout](design)


def write_literal(design: Design, stream: BinaryIO) -> None:
    stream.write(f"% {labels_note(design)}\ndesign = [\n".encode())
    write_text((cells[1:] for cells in islice(grids.grid_rows(design), 1, None)), stream, " ")
    stream.write(b"];\n")
