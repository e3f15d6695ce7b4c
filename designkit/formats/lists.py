"""Designs as lists: each pool's samples, each sample's pools, or one pair a line."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from designkit.design import Design
from designkit.formats.found import Found, Hints
from designkit.formats.grids import bit, checked_labels, skipped
from designkit.formats.orientation import names_pools
from designkit.formats.tables import Cells, Row, clean, form, number
from verifiers.errors import InputError

# A line with this head gives every member in order, where the lists alone would not.
_ROSTER = "(all)"
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
_HEADING = re.compile(
    r"(?:its )?([a-z]+?)[ _]?(ids?|names?|numbers?|no\.?|index|#)?", re.IGNORECASE
)
OUR_HEADERS = (["pool", "its samples"], ["sample", "its pools"])


def is_list_header(cells: Sequence[str]) -> bool:
    """Whether a row heads a column of pools and one of samples, as "Pool, Sample ID" does."""
    return {True, False} <= set(map(_heads_pools, cells[:20]))


def _heads_pools(cell: str) -> bool | None:
    heading = _HEADING.fullmatch(clean(cell))
    return names_pools(heading[1]) if heading else None


def read_lists(rows: list[Row], hints: Hints) -> Found:
    rows = [Row(row.line, list(map(clean, row.cells))) for row in rows]
    start = _first_list(rows, hints)
    header = rows[start - 1].cells if start else []
    if start == len(rows):
        raise InputError("there is nothing below the header")
    if header in OUR_HEADERS:
        found = _from_headed([row.cells for row in rows[start:]], header[0], in_file_order=True)
        return found._replace(pools_as_rows=header[0] == "pool")
    body = [row for row in rows[start:] if not row.cells[0].startswith("#")] or rows[start:]
    if is_list_header(header):
        found = _from_columns(header, body)
        return found._replace(notes=skipped(rows[: start - 1]))
    if len(body) < 2 and hints.layout is None:
        raise InputError(f"the matrix is not binary: line {body[0].line} is not a row of 0s and 1s")
    lines = [_split(row.cells) for row in body]
    if all(":" in " ".join(row.cells[:4]) for row in body):
        found = _from_headed([_split_at_colon(row.cells) for row in body], "")
    elif _has_heads(lines, hints):
        found = _from_headed(lines, header[0] if header else "")
    else:
        found = Found(from_lists(None, lines), "lists")
    return found._replace(notes=skipped(rows[:start]))


def _first_list(rows: list[Row], hints: Hints) -> int:
    """Skip the header, or leading lines of words that the lists below do not resemble."""
    for place, row in enumerate(rows[:50]):
        if is_list_header(row.cells) and hints.top is not False:
            return place + 1
    if hints.top is not None:
        return int(hints.top)
    lower = [_split(row.cells) for row in rows[len(rows) // 2 :][:1000]]
    heads = {form(line[0]) for line in lower}
    members = {form(member) for line in lower for member in line[1:]}
    for place, row in enumerate(rows):
        line = _split(row.cells)
        is_heading = _heads_pools(line[0]) is not None or line[0].startswith("#")
        fits = len(members) > 3 or form(line[-1]) in members or len(heads) > 3
        if form(line[0]) in heads or (fits and not is_heading):
            return place
    return 0


def _split(cells: list[str]) -> list[str]:
    """One cell may hold a whole list: "1, 5, 9" or "1 5 9". A table pads numbers to 9.0."""
    line = [cells[0]]
    for cell in cells[1:]:
        if cell.isalnum():
            line.append(cell)
            continue
        for part in re.split(r"[,;]", cell):
            words = part.split()
            alike = len(set(map(form, words))) == 1 and "0" in form(part)
            line += map(_unpadded, words) if alike else [part.strip()] * bool(words)
    return line


def _unpadded(member: str) -> str:
    value = None if member.isdigit() else number(member)
    return f"{value:.0f}" if value is not None and value.is_integer() else member


def _split_at_colon(cells: list[str]) -> list[str]:
    place = next(place for place, cell in enumerate(cells) if ":" in cell)
    head, _, first = cells[place].partition(":")
    return _split([" ".join([*cells[:place], head]).strip(), first, *cells[place + 1 :]])


def _has_heads(lines: list[list[str]], hints: Hints) -> bool:
    """Whether each line starts with its own name rather than with its first member."""
    if hints.left is not None:
        return hints.left
    heads = {line[0] for line in lines}
    if any(number(head) is None for head in heads):
        return heads.isdisjoint(member for line in lines for member in line[1:])
    if any(number(member) is None for line in lines for member in line[1:]):
        return True
    if len(heads) < len(lines) and any(len(line) != 2 for line in lines):
        return False
    raise InputError(
        "this is not a binary matrix; if it lists members by number, give --labels left if each "
        "line starts with its own number, or --labels none if it starts with a member"
    )


def _from_headed(lines: list[list[str]], heading: str, in_file_order: bool = False) -> Found:
    lists: dict[str, list[str]] = {}
    for head, *members in lines:
        if head in lists and len(members) > 1:
            raise InputError(f"two lists are named {head[:40]!r}")
        lists.setdefault(head, []).extend(filter(None, members))
    roster = lists.pop(_ROSTER, None)
    if lists and all(map(_WHOLE_NUMBER.fullmatch, lists)) and not in_file_order:
        lists = {head: lists.get(head, []) for head in _in_order(set(lists))}
    return Found(from_lists(list(lists), list(lists.values()), roster), "lists", heading)


def _from_columns(header: list[str], body: list[Row]) -> Found:
    """Read a table whose header names a column of pools and a column of samples."""
    kinds = list(map(_heads_pools, header))
    head, member = sorted((kinds.index(True), kinds.index(False)))
    stop = member + 1 if header[member + 1 :] else None
    lines = [_split([row.cells[head], *row.cells[member:stop]]) for row in body if row.cells[head:]]
    found = _from_headed(lines, header[head])
    height, width = found.design.shape
    if stop and len(body) == height * width:
        # Every pair is there, as in a melted matrix, so the last column says which are joined.
        joined = [bit(row.cells[-1]) for row in body]
        if None in joined:
            raise InputError("every pair has a line, so the last column must hold 0 or 1")
        lines = [line[: 1 + int(one == "1")] for line, one in zip(lines, joined, strict=True)]
        found = _from_headed([[_ROSTER, *found.design.column_labels], *lines], header[head])
    return found._replace(pools_as_rows=kinds[head])


def from_lists(
    heads: list[str] | None, lists: list[list[str]], members: list[str] | None = None
) -> Design:
    """The design with a row for each list, and a column for each of ``members``."""
    listed = set(chain.from_iterable(lists))
    members = members or _in_order(listed)
    places = {member: place for place, member in enumerate(members)}
    if unknown := listed - places.keys():
        raise InputError(f"{min(unknown)!r} is not on the line {_ROSTER}")
    for place, names in enumerate(lists):
        if len(set(names)) < len(names):
            name = heads[place] if heads else place + 1
            raise InputError(f"the matrix is not binary, and as a list {name!r} repeats a member")
    if not members or not lists:
        raise InputError("it holds neither a binary matrix nor lists of members")
    columns = np.fromiter(map(places.__getitem__, chain.from_iterable(lists)), np.int32)
    arrays = (np.ones(len(columns), np.uint8), columns, np.cumsum([0, *map(len, lists)]))
    matrix = sparse.csr_array(arrays, shape=(len(lists), len(members)))
    return Design(matrix, checked_labels(heads, "list"), checked_labels(members, "member"))


def _in_order(names: set[str]) -> list[str]:
    """Numbers run from 0 or 1, unused ones too, unless they are so sparse as to be names."""
    if names and all(map(_WHOLE_NUMBER.fullmatch, names)):
        last = max(map(int, names))
        if last <= 2 * len(names):
            return list(map(str, range("0" not in names, last + 1)))
    if fraction := next((name for name in names if re.fullmatch(r"-?\d*\.\d+", name)), None):
        raise InputError(f"the matrix is not binary: it holds {fraction}")
    words = [name for name in names if number(name) is None]
    if 0 < 4 * len(words) <= len(names):
        raise InputError(f"the members are numbers, except for {min(words)[:40]!r}")
    return sorted(names, key=natural)


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts S2 before S10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def pool_rows(design: Design) -> Iterator[Cells]:
    return _list_rows(design.transpose(), OUR_HEADERS[0])


def sample_rows(design: Design) -> Iterator[Cells]:
    return _list_rows(design, OUR_HEADERS[1])


def _list_rows(design: Design, header: list[str]) -> Iterator[Cells]:
    """A line for each column of ``design``."""
    members, matrix = design.row_labels, design.matrix
    if _ROSTER in design.column_labels:
        raise InputError(f"a list cannot keep the label {_ROSTER}; save the design as a matrix")
    yield header
    if design.has_row_labels or len(np.unique(matrix.indices)) < len(members):
        yield [_ROSTER, *members]
    for column, label in enumerate(design.column_labels):
        rows = matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]
        # A blank cell after an empty list keeps the delimiter in sight.
        yield [label, *([members[row] for row in rows.tolist()] or [""])]
