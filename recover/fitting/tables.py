"""Read a table file as X and y."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from designkit.files import PathLike, opening
from designkit.formats import Table, read_columns
from designkit.formats.cells import number
from recover.fitting.result import Kind
from verifiers.errors import InputError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?", "."}
_LOGICAL = {"true", "false"}
_COUNTERS = {"", "id", "index", "row", "rownames", "unnamed: 0"}


class TableData(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    names: list[str]
    target: str
    classes: list[str]  # those of y = 0 and y = 1, or none for a regression
    lines: list[int]
    left_out: list[str]  # columns of text, and row numbers

    @property
    def kind(self) -> Kind:
        return "classification" if self.classes else "regression"


def read_observations(
    path: PathLike,
    target: str,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    kind: Kind | None = None,
    sheet: str | None = None,
) -> TableData:
    """X is ``columns``, or else every other column of numbers. Two values of y mean two classes."""
    with opening(path):
        table = read_columns(path, *[target][: not target.isdecimal()], sheet=sheet)
        place = table.find(target)
        table.refuse_long_lines()
        if not table.body:
            raise InputError("there are no rows below the header")
        if _is_a_row(table.header):
            raise InputError("its first line holds only numbers; put a line of names above it")
        names = [name or f"column {at}" for at, name in enumerate(table.header, 1)]
        if place in (chosen := list(dict.fromkeys(map(table.find, columns)))):
            raise InputError(f"{names[place]!r} cannot be both the target and a column to fit on")
        skipped = {place, *map(table.find, ignore)}
        offered = [at for at in chosen or range(len(names)) if at not in skipped]
        if not (used := offered if chosen else [at for at in offered if _is_measured(table, at)]):
            raise InputError(f"besides {names[place]!r}, no column holds numbers")
        y, classes = _target(table, place, kind)
        left_out = [names[at] for at in sorted({*offered} - {*used}) if table.values(at)]
        X = _design(table, used)
    return TableData(X, y, [names[at] for at in used], names[place], classes, table.lines, left_out)


def _is_a_row(header: Sequence[str]) -> bool:
    """Names that are all numbers, such as positions or wavelengths, rise."""
    values = [number(cell) for cell in header]
    return None not in values and not (np.diff(np.array(values)) > 0).all()


def _is_logical(table: Table, place: int) -> bool:
    """Most cells decide, so that a stray word is refused. Two rows rule out most columns."""
    if not any(row[place].casefold() in _LOGICAL for row in table.body[:2]):
        return False
    return 2 * sum(cell.casefold() in _LOGICAL for cell in table.column(place)) > len(table.body)


def _logical(table: Table, place: int) -> list[bool]:
    cells = table.column(place)
    for line, cell in zip(table.lines, cells, strict=True):
        if cell.casefold() not in _LOGICAL:
            name = table.header[place]
            raise InputError(f"line {line}, column {name!r} has {cell!r}, not TRUE or FALSE")
    return [cell.casefold() == "true" for cell in cells]


def _design(table: Table, places: list[int]) -> np.ndarray:
    logical = [place for place in places if _is_logical(table, place)]
    if not logical:
        return _numbers(table, places)
    _refuse_missing(table, logical)
    X, is_logical = np.empty((len(table.body), len(places))), np.isin(places, logical)
    X[:, is_logical] = np.transpose([_logical(table, place) for place in logical])
    if others := [place for place in places if place not in logical]:
        X[:, ~is_logical] = _numbers(table, others)
    return X


def _is_measured(table: Table, place: int) -> bool:
    """One number among text makes it a column of numbers, so that a stray word is refused."""
    if table.header[place].casefold() in _COUNTERS:
        numbers = [number(cell) for cell in table.column(place)]
        if None not in numbers and (np.diff(np.array(numbers)) > 0).all():
            return any(value % 1 for value in numbers if value)
    if _is_logical(table, place):
        return True
    first = number(table.body[0][place])
    return first is not None or any(number(cell) is not None for cell in table.values(place))


def _numbers(table: Table, places: list[int]) -> np.ndarray:
    try:
        return table.numbers(places)
    except InputError:
        _refuse_missing(table, places)
        raise


def _refuse_missing(table: Table, places: list[int]) -> None:
    for row in table.body:
        cells = row.split() if len(places) > 1 else []
        if len(cells) > max(places) and _MISSING.isdisjoint(map(str.strip, map(str.lower, cells))):
            continue
        for place in places:
            if (cells[place].strip() if place < len(cells) else row[place]).lower() in _MISSING:
                name = table.header[place] or f"column {place + 1}"
                raise InputError(
                    f"line {row.line}: the value of {name!r} is missing; drop the row or fill it"
                )


def _target(table: Table, place: int, kind: Kind | None) -> tuple[np.ndarray, list[str]]:
    _refuse_missing(table, [place])
    cells = table.column(place)
    is_numeric = all(number(cell) is not None for cell in table.values(place))
    keys = _numbers(table, [place])[:, 0] if is_numeric else np.array([c.casefold() for c in cells])
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    if len(firsts) == 2 and kind != "regression":
        return codes.astype(float), [cells[first] for first in firsts]
    if kind == "classification":
        name = table.header[place]
        raise InputError(f"to classify, {name!r} must have two values, not {len(firsts):,}")
    return _numbers(table, [place])[:, 0], []
