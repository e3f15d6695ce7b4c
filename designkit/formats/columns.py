"""Finding the table in a results file, and the columns of pools and outcomes in it."""

import re
from collections.abc import Mapping
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from designkit.design import Design
from designkit.formats.arrays import read_array
from designkit.formats.document import parse_json, scalar
from designkit.formats.found import some
from designkit.formats.isolation import isolated
from designkit.formats.matching import is_control, pool_numbers
from designkit.formats.orientation import names_pools
from designkit.formats.outcomes import CT_HEADING, is_outcome
from designkit.formats.tables import Row, clean, filled, read_rows, read_text
from verifiers.errors import InputError

_RESULT_HEADING = re.compile(r"result|count|call|outcome|answer|positive", re.IGNORECASE)
_POOL_HEADING = re.compile(r"pool[ _]?(id|name|number|no\.?|#)?|id|name", re.IGNORECASE)
_NAME_HEADING = re.compile(r"(sample[ _]?)?(name|id|label)|sample|row", re.IGNORECASE)
_TARGET_HEADING = re.compile(r"(target|detector|gene|assay|fluor|channel)( name)?", re.IGNORECASE)


class Table(NamedTuple):
    """``header`` and the rows of ``body`` have one width. A column without a name has ""."""

    header: list[str]
    body: list[Row]

    def column(self, place: int) -> list[str]:
        return [row.cells[place] for row in self.body]

    def find(self, name: str | int) -> int:
        """A column by its heading, or by its number from 1."""
        headings = [heading.casefold() for heading in self.header]
        if headings.count(wanted := str(name).strip().casefold()) == 1:
            return headings.index(wanted)
        if wanted in map(str, range(1, len(headings) + 1)):
            return int(wanted) - 1
        raise InputError(f"no one column is called {name!r}; the columns are {self.names()}")

    def names(self) -> str:
        return some([name or str(place) for place, name in enumerate(self.header, 1)], 20)


def find_table(path: Path, sheet: str | None, design: Design) -> Table:
    """The header is a line of words above the longest run of lines with data."""
    rows = _upright(_read(path, sheet), design.shape[0])
    labels = set(design.row_labels)
    is_data = [_has_data(row.cells, labels) for row in rows]
    runs = [list(run) for data, run in groupby(range(len(rows)), is_data.__getitem__) if data]
    if not runs:
        raise InputError("it holds no results")
    longest = max(runs, key=len)
    width = len(rows[longest[len(longest) // 2]].cells)
    words = [row.cells for row, data in zip(rows[: longest[0]], is_data, strict=False) if not data]
    header = next((cells for cells in reversed(words) if len(cells) >= min(width, 2)), [])
    start = 1 + [row.cells for row in rows].index(header) if header else 0
    if sum(row.cells[0] in labels for row in rows[:start]) > 1:
        raise InputError(f"there are results above the header on line {rows[start - 1].line}")
    body = [
        row
        for row, data in zip(rows[start:], is_data[start:], strict=True)
        if data or not _is_remark(row.cells, header, max(width, len(header)))
    ]
    return _rectangular(header, body)


def _read(path: Path, sheet: str | None) -> list[Row]:
    if path.suffix.lower() == ".npy":
        content = isolated(lambda: read_array(path.open("rb"), path).ravel().tolist(), "NumPy")
    elif path.suffix.lower() == ".json":
        content = parse_json(read_text(path))
    else:
        rows = read_rows(path, sheet, "--sheet")
        return [Row(row.line, list(map(clean, row.cells))) for row in rows]
    if not isinstance(content, list | dict):
        raise InputError("the JSON must be a list of results, or give a result for each pool")
    pairs = content.items() if isinstance(content, dict) else enumerate(content, 1)
    if isinstance(content, list):
        return [Row(line, [scalar(value)]) for line, value in pairs]
    return list(filled(enumerate(([name, scalar(value)] for name, value in pairs), 1)))


def _upright(rows: list[Row], pools: int) -> list[Row]:
    """Results may run across one line, below a line of pools."""
    if not 1 <= len(rows) <= 2 or pools <= 2 or len(rows[0].cells) < pools:
        return rows
    across = zip_longest(*(row.cells for row in rows), fillvalue="")
    return [Row(rows[-1].line, list(cells)) for cells in across]


def _has_data(cells: list[str], labels: set[str]) -> bool:
    if cells[0] in labels or cells == [""]:
        return True
    if cells[0].startswith("#") or _POOL_HEADING.fullmatch(cells[0]) or cells == ["", "0"]:
        return False
    return any(
        is_outcome(cell) or cell in labels or pool_numbers([cell]) for cell in filter(None, cells)
    )


def _is_remark(cells: list[str], header: list[str], width: int) -> bool:
    is_note = width > 1 and sum(map(bool, cells)) == 1
    return is_note or cells == header or cells[0].startswith("#") or any(map(is_control, cells))


def _rectangular(header: list[str], body: list[Row]) -> Table:
    """Pad the short lines, and drop the columns that are blank from top to bottom."""
    widest = max(body, key=lambda row: len(row.cells))
    if header and len(widest.cells) > len(header):
        raise InputError(
            f"line {widest.line} has {len(widest.cells)} cells, but the header has {len(header)}"
        )
    lines = [header, *(row.cells for row in body)]
    columns = [column for column in zip_longest(*lines, fillvalue="") if any(column)]
    if not columns:
        raise InputError("it holds no results")
    header, *lines = map(list, zip(*columns, strict=True))
    return Table(header, [Row(row.line, cells) for row, cells in zip(body, lines, strict=True)])


def select(table: Table, where: Mapping[str, str]) -> Table:
    """Keep the lines that ``where`` asks for. Lines for two targets are not replicates."""
    for name, value in where.items():
        place = table.find(name)
        kept = [row for row in table.body if row.cells[place].casefold() == str(value).casefold()]
        if not kept:
            raise InputError(f"no line has {name}={value}, only {some(_values(table, place))}")
        table = table._replace(body=kept)
    for place, heading in enumerate(table.header):
        if _TARGET_HEADING.fullmatch(heading) and len(targets := _values(table, place)) > 1:
            raise InputError(
                f"it has results for {some(targets)}; choose one, as in "
                f"--where '{heading}={targets[0]}'"
            )
    return table


def _values(table: Table, place: int) -> list[str]:
    return [value for value in dict.fromkeys(table.column(place)) if value]


def _heads_outcomes(heading: str) -> bool:
    return bool(_RESULT_HEADING.search(heading) or CT_HEADING.search(heading))


def find_pool_column(table: Table, outcomes: list[int]) -> int | None:
    """The column headed by a word for pool or name, or else the first."""
    free = [
        place
        for place, heading in enumerate(table.header)
        if place not in outcomes and not _heads_outcomes(heading) and _values(table, place)
    ]
    if len(table.header) == 1:
        if _POOL_HEADING.fullmatch(table.header[0]):
            raise InputError("it has a column of pools, but none of results")
        return None
    for fits in (names_pools, _NAME_HEADING.fullmatch):
        if named := [place for place in free if fits(table.header[place])]:
            return named[0]
    return free[0] if free else None


def find_result_column(table: Table, pools: int | None, ct: float | None) -> int:
    """The one column with a fitting heading, or else the one that holds only outcomes."""
    others = [place for place in range(len(table.header)) if place != pools]
    used = [place for place in others if _values(table, place)] or others
    has_calls = any(_RESULT_HEADING.search(table.header[place]) for place in used)
    wanted = _RESULT_HEADING if ct is None and has_calls else CT_HEADING
    headed = [place for place in used if wanted.search(table.header[place])]
    exact = [place for place in headed if wanted.fullmatch(table.header[place])]
    if any(re.search(r"\d", table.header[place]) for place in headed):
        exact = []
    readable = [place for place in used if all(map(is_outcome, table.column(place)))]
    candidates = exact or headed or readable or used
    if len(candidates) != 1:
        raise InputError(f"give --result-column, once for each replicate, from {table.names()}")
    return candidates[0]
