"""Text and spreadsheets as rows of cells, in both directions."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from charset_normalizer import from_bytes

from designkit.files import PathLike
from designkit.formats import sheets
from designkit.formats.limits import MAX_BYTES, opening
from verifiers.errors import InputError

Cells = Sequence[str | int]

# A spreadsheet would run these as formulas, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_NEEDS_QUOTES = re.compile(r'[\t;,|"\r\n]')


class Row(NamedTuple):
    """A line's number in its file, and its cells up to the last that is filled."""

    line: int
    cells: list[str]


def read_table(path: PathLike, sheet: str | None = None) -> list[list[str]]:
    """The filled rows of a text or spreadsheet table, each up to its last filled cell."""
    with opening(path) as file:
        return [list(map(clean, row.cells)) for row in read_rows(file, sheet, "--sheet")]


def read_rows(path: Path, sheet: str | None, option: str) -> Iterator[Row]:
    """``option`` is the name under which the user can give ``sheet``."""
    if path.suffix.lower() in sheets.SUFFIXES:
        return filled(enumerate(sheets.read_sheet(path, sheet, option), 1))
    return split_text(read_text(path))


def read_text(path: Path) -> str:
    with path.open("rb") as stream:
        data = stream.read(path.stat().st_size or MAX_BYTES // 16)
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError("this is not text in UTF-8, UTF-16 or cp1252; is its suffix right?")
    return text


def split_text(text: str) -> Iterator[Row]:
    lines = text.splitlines(keepends=True)
    reader = csv.reader(lines, delimiter=_delimiter(lines), skipinitialspace=True, strict=False)
    try:
        yield from filled((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _delimiter(lines: list[str]) -> str:
    """Ask the sniffer about a line of typical length: titles and footers would mislead it."""
    by_length = sorted((line for line in lines if not line.isspace()), key=len) or [""]
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ",", "|", " "]
    typical = by_length[(len(by_length) - 1) // 2][:1000].strip(" \r\n")
    return sniffer.sniff(f"{typical}_ ", "".join(sniffer.preferred)).delimiter


def filled(numbered: Iterable[tuple[int, list[str]]]) -> Iterator[Row]:
    for line, cells in numbered:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield Row(line, cells)


def clean(cell: str) -> str:
    """A cell without its padding, or the apostrophe that kept it from being a formula."""
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def number(cell: str) -> float | None:
    """The value of a cell written with a decimal point or comma, if it is a number."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def write_text(rows: Iterable[Cells], stream: BinaryIO, delimiter: str) -> None:
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    for cells in rows:
        text.write(delimiter.join(map(_as_text, cells)) + "\n")
    text.detach()


def _as_text(cell: str | int) -> str:
    if not isinstance(cell, str):
        return str(cell)
    cell = f"'{cell}" if _FORMULA.match(cell) else cell
    return '"{}"'.format(cell.replace('"', '""')) if _NEEDS_QUOTES.search(cell) else cell
