"""Designs as lists: each pool's samples, each sample's pools, or one pair a line.

Almost any text could pass for lists, so a header, labels or the user must say that it is one.
"""

import re

from designkit.formats.cells import Row, form, is_comment, number, refuse_errors, unpadded
from designkit.formats.found import Found, Hints
from designkit.formats.matrix import skipped
from designkit.formats.members import (
    AS_WRITTEN,
    ROSTER,
    from_lines,
    from_lists,
    is_our_header,
    refuse_doubtful,
    refuse_stray_line,
    split_members,
)
from designkit.formats.pairs import named_columns, read_pairs
from designkit.formats.table import Table
from designkit.formats.vocabulary import NAMING, heading, label_kind
from verifiers.errors import InputError

_AFTER_HEAD = re.compile(r":|=|->")
_MOST_TITLES = 50


def read_lists(rows: list[Row], hints: Hints) -> Found:
    if is_our_header(rows[0].cells):
        return _read_ours(rows, hints)
    rows = [row for row in rows if not is_comment(row)] or rows
    for place, row in enumerate(
        rows[: min(len(rows) - 1, _MOST_TITLES) * (hints.top is not False)]
    ):
        kinds = set(map(label_kind, row.cells[:100]))
        runs_down = row[1] and kinds in ({True}, {False}) and not any(map(heading, row.cells))
        runs_down = runs_down and kinds.isdisjoint(map(label_kind, rows[place + 1].cells))
        if (columns := named_columns(row.cells[:100], hints)) or runs_down:
            table = Table(row.cells, [it for it in rows[place + 1 :] if it.text != row.text])
            _refuse_lists_above(table, rows[:place])
            found = read_pairs(table, *columns, hints) if columns else _down_columns(table, hints)
            return found._replace(notes=skipped(rows[:place]))
    if hints.pool_column or hints.sample_column:
        raise InputError("no header has the columns of pools and of samples that were asked for")
    return _line_by_line(rows[bool(hints.top) :] or rows, hints)


def _refuse_lists_above(table: Table, titles: list[Row]) -> None:
    shapes = {(form(row[0]), len(row.cells)) for row in table.body[:100]} if titles else set()
    if misplaced := next((row for row in titles if (form(row[0]), len(row.cells)) in shapes), None):
        raise InputError(f"line {misplaced.line} is like those below the header, but lies above it")


def _down_columns(table: Table, hints: Hints) -> Found:
    table.refuse_long_lines()
    lines = [[name, *table.column(at)] for at, name in enumerate(table.header)]
    return from_lines(list(map(split_members, lines)), hints)


def _read_ours(rows: list[Row], hints: Hints) -> Found:
    """Our own layout, to which someone may have added remarks."""
    header, *rows = rows
    for row in rows:
        refuse_errors(row)
    lines = [row.cells for row in rows if AS_WRITTEN in header.cells or not is_comment(row)]
    roster = lines.pop(0)[1:] if lines and lines[0][0] == ROSTER else None
    if AS_WRITTEN not in header.cells or any(line[0] == ROSTER for line in lines):
        refuse_stray_line(lines, hints)
    lists = [line[1:] if roster else list(map(unpadded, line[1:])) for line in lines]
    lists = [list(filter(None, members)) for members in lists]
    if not roster and hints.layout is None:  # we write a roster for names
        refuse_doubtful(lists)
    design = from_lists([line[0] for line in lines], lists, roster)
    return Found(design, "lists", pools_as_rows=header[0] == "pool")


def _line_by_line(rows: list[Row], hints: Hints) -> Found:
    after_colons = list(map(_split_at_colon, rows))
    has_colons = 2 * sum(map(bool, after_colons)) >= len(rows) > 1
    pairs = zip(after_colons, rows, strict=True)
    lines = [line if has_colons and line else split_members(row.cells) for line, row in pairs]
    start = _first_list(lines) if hints.top is None else 0
    header, lines = rows[start - 1].cells if start else [""], lines[start:]
    for row, line in zip(rows[start:], after_colons[start:], strict=True):
        refuse_errors(row)
        if has_colons and not line:
            raise InputError(f"line {row.line} lacks the name that others have")
    if hints.layout is None:
        _refuse_unnamed(header, lines, rows[-1].line)
    if has_colons or _has_heads(lines, hints):
        refuse_stray_line(lines, hints)
        found = from_lines(lines, hints)
    else:
        found = from_lines([[str(n), *line] for n, line in enumerate(lines, 1)], hints)
    return found._replace(heading=header[0] if header[1:] else "", notes=skipped(rows[:start]))


def _first_list(lines: list[list[str]]) -> int:
    """Titles are the leading lines that neither start nor end like the numbered lists below."""
    lower = lines[len(lines) // 2 :][:1000]
    heads, members = {form(it[0]) for it in lower}, {form(m) for it in lower for m in it[1:]}
    for place, (head, *listed) in enumerate(
        lines[:_MOST_TITLES] if "0" in "".join(heads | members) else ()
    ):
        is_listed = listed and (
            form(listed[-1]) in members
            or any(listed[0] in it[1:] for it in lines[place + 1 : 1000])
        )
        if form(head) in heads or (is_listed and not heading(head)):
            return place
    return 0


def _refuse_unnamed(header: list[str], lines: list[list[str]], last: int) -> None:
    """Results, and other figures for each pool, look much like lists."""
    heads, ends = (
        2 * sum(label_kind(it[at]) is not None for it in lines[:99]) > len(lines[:99])
        for at in (0, -1)
    )
    widths = set(map(len, lines))
    is_headed = heading(header[0]) in NAMING or not header[0] or widths == {len(header)} != {2}
    one_each = max(widths) == 2 and label_kind(lines[-1][0]) and not ends
    if not (heads or ends) or len(lines) < 2 or (header[1:] and is_headed) or one_each:
        raise InputError(
            f"the matrix is not binary: line {last} is not a row of 0s and 1s; if this is a "
            "design and not results, give --layout list for lines that list their members, or "
            "--design-pool-column and --design-sample-column for two columns that pair them"
        )


def _split_at_colon(row: Row) -> list[str]:
    """The name and members in "Pool 1: 2, 3", or nothing."""
    for place, cell in enumerate(row.cells[:4] if _AFTER_HEAD.search(row.text) else ()):
        if _AFTER_HEAD.search(cell):
            head, first = _AFTER_HEAD.split(cell, maxsplit=1)
            name = " ".join([*row.cells[:place], head]).strip()
            return split_members([name, first.strip(), *row.cells[place + 1 :]])
    return []


def _has_heads(lines: list[list[str]], hints: Hints) -> bool:
    """Whether each line starts with its own name rather than with its first member."""
    if hints.left is not None:
        return hints.left
    heads, members = [line[0] for line in lines], {m for line in lines for m in line[1:]}
    if set(map(form, heads)).isdisjoint(map(form, members)):
        return True
    are_pairs = all(len(line) == 2 for line in lines)
    if len(set(heads)) < len(heads) and not (are_pairs and number(heads[0]) is not None):
        return False
    if number(heads[0]) is None and 2 * len(members.intersection(heads)) >= len(heads):
        return False
    raise InputError(
        "this is not a binary matrix; if it lists members, give --labels left if each line starts "
        "with its own name or number, or --labels none if it starts with a member"
    )
