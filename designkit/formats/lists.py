"""Designs as lists: each pool's samples, each sample's pools, or one pair a line."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from designkit.formats.found import Found, Hints
from designkit.formats.grids import bit, skipped
from designkit.formats.members import (
    AS_WRITTEN,
    ROSTER,
    are_whole_numbers,
    from_lists,
    in_order,
    is_our_header,
    refuse_doubtful,
)
from designkit.formats.orientation import names_pools
from designkit.formats.tables import Row, clean, form, number, unpadded
from verifiers.errors import InputError

_HEADING = re.compile(
    r"(?:its )?([a-z]+?)[ _]?(ids?|names?|numbers?|no\.?|index|#)?", re.IGNORECASE
)
_NUMBERED_HEADING = re.compile(r"([a-z]+?)(?:[ _.]?\d+|[ _][a-z])", re.IGNORECASE)
_PLAIN_HEADING = re.compile(r"name|id|label|members", re.IGNORECASE)
_AMOUNT_HEADING = re.compile(r"value|volume|amount|included?", re.IGNORECASE)
_AFTER_HEAD = re.compile(r":|=|->")
_BETWEEN_MEMBERS = re.compile(r"[,;]|(?:^|\s)(?:and|&)(?:\s|$)")
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")  # but not an error value, such as #REF!
_MOST_TITLES = 50


class _Lists(NamedTuple):
    """What a table lists. ``heads`` names each list, and ``order`` gives every member."""

    heads: list[str] | None
    members: list[list[str]]
    heading: str = ""
    order: list[str] | None = None


def is_list_header(cells: Sequence[str]) -> bool:
    """Whether a row heads a column of pools and one of samples, as "Pool, Sample ID" does."""
    return {True, False} <= set(map(_heads_pools, cells[:20]))


def _heads_pools(cell: str, pattern: re.Pattern[str] = _HEADING) -> bool | None:
    heading = pattern.fullmatch(clean(cell))
    return names_pools(heading[1]) if heading else None


def read_lists(rows: list[Row], hints: Hints) -> Found:
    rows = [Row(row.line, list(map(clean, row.cells))) for row in rows]
    if is_our_header(rows[0].cells):
        return _read_ours(rows[0].cells, [row.cells for row in rows[1:]], hints)
    rows = [row for row in rows if not _COMMENT.match(row.cells[0])] or rows
    lists, titles = _under_header(rows, hints) or _line_by_line(rows, hints)
    if hints.layout is None:
        refuse_doubtful(lists.members)
    design = from_lists(lists.heads, lists.members, lists.order)
    return Found(design, "lists", lists.heading, notes=skipped(rows[:titles]))


def _read_ours(header: list[str], lines: list[list[str]], hints: Hints) -> Found:
    """Our own layout, to which someone may have added remarks."""
    if AS_WRITTEN not in header:
        lines = [line for line in lines if not _COMMENT.match(line[0])]
        _refuse_stray_line([line for line in lines if line[0] != ROSTER], hints)
    if numbered := all(line[0] != ROSTER for line in lines):  # we write a roster for names
        lines = [[head, *map(unpadded, members)] for head, *members in lines]
    lists = _headed(lines, in_file_order=True)
    if numbered and hints.layout is None:
        refuse_doubtful(lists.members)
    design = from_lists(lists.heads, lists.members, lists.order)
    return Found(design, "lists", pools_as_rows=header[0] == "pool")


def _under_header(rows: list[Row], hints: Hints) -> tuple[_Lists, int] | None:
    """The lists and the number of titles, if a header says which columns hold what."""
    for place, (_, header) in enumerate(rows[:-1][: _MOST_TITLES * (hints.top is not False)]):
        body = rows[place + 1 :]
        if columns := _named_columns(header):
            return _from_columns(header, body, *columns, hints), place
        kinds = {_heads_pools(cell, _NUMBERED_HEADING) for cell in header}
        below = {names_pools(cell) for cell in body[0].cells}
        if kinds in ({True}, {False}) and kinds.isdisjoint(below) and header[1:]:
            # Each list runs down a column, under its name.
            down = zip_longest(header, *(row.cells for row in body), fillvalue="")
            return _headed([_split(list(cells)) for cells in down]), place
    return None


def _named_columns(header: list[str]) -> tuple[int, list[int]] | None:
    """The column that names each list, and those of its members: "Sample, Pool 1, Pool 2"."""
    kinds = list(map(_heads_pools, header))
    head = next((place for place, kind in enumerate(kinds) if kind is not None), None)
    if head is None:
        return None
    wanted = not kinds[head]
    numbered = [_heads_pools(cell, _NUMBERED_HEADING) for cell in header]
    first = header[kinds.index(wanted)] if wanted in kinds else None
    members = [at for at, cell in enumerate(header) if cell == first or numbered[at] == wanted]
    return (head, members) if members else None


def _from_columns(
    header: list[str], body: list[Row], head: int, members: list[int], hints: Hints
) -> _Lists:
    # Members in the last column may run on past it, and a blank head is a merged cell.
    runs_on = members[-1] == len(header) - 1
    lines, name = [], ""
    for line, cells in body:
        if not (name := "".join(cells[head : head + 1]) or name):
            raise InputError(f"line {line} has no {header[head]!r}")
        if cells != header:
            chosen = [cells[at] for at in members if at < len(cells)]
            lines.append(_split([name, *chosen, *cells[len(header) :] * runs_on]))
    _refuse_stray_line(lines, hints)
    lists = _headed(lines)
    everyone = {member for line in lines for member in line[1:]}
    is_melted = len(lines) == len(lists.members) * len(everyone)
    if not runs_on and (is_melted or _AMOUNT_HEADING.match(header[-1])):
        # A line for every pair, or an amount for each, leaves it to the last column what is joined.
        amounts = [row.cells[-1] for row in body if row.cells != header]
        if is_melted and "0" not in map(bit, amounts):
            raise InputError("every pair has a line, so the last column must hold 0 or 1")
        pairs = zip(lines, amounts, strict=True)
        lines = [line[:1] if bit(amount) == "0" else line for line, amount in pairs]
        lists = _headed(lines)._replace(order=in_order(everyone))
    return lists._replace(heading=header[head])


def _line_by_line(rows: list[Row], hints: Hints) -> tuple[_Lists, int]:
    """The lists and the number of titles, where each line is a list."""
    at_colons = list(map(_split_at_colon, rows))
    if 2 * sum(map(bool, at_colons)) >= len(rows) > 1:
        return _after_colons(rows, at_colons, hints)
    lines = [_split(row.cells) for row in rows]
    start = _first_list(lines) if hints.top is None else int(hints.top)
    header, lines = rows[start - 1].cells if start else [""], lines[start:]
    if len(lines) < 1 + (hints.layout is None):
        raise InputError(
            f"the matrix is not binary: line {rows[-1].line} is not a row of 0s and 1s"
        )
    if hints.layout is None and len(header) > 2 and {*map(len, lines)} == {len(header)}:
        raise InputError(
            f"the matrix is not binary: line {rows[start].line} is not a row of 0s and 1s; "
            "if the lines list their members, give --layout list"
        )
    if not _has_heads(lines, hints):
        return _Lists(None, [list(filter(None, line)) for line in lines]), start
    _refuse_stray_line(lines, hints)
    return _headed(lines)._replace(heading=header[0]), start


def _after_colons(rows: list[Row], lines: list[list[str]], hints: Hints) -> tuple[_Lists, int]:
    start = _first_list([line or [""] for line in lines]) if hints.top is None else int(hints.top)
    start = next((place for place in range(start, len(lines)) if lines[place]), start)
    if [] in lines[start:]:
        raise InputError(
            f"line {rows[lines.index([], start)].line} lacks the name that others have"
        )
    _refuse_stray_line(lines[start:], hints)
    return _headed(lines[start:]), start


def _first_list(lines: list[list[str]]) -> int:
    """Skip the leading lines that the lists below do not resemble."""
    lower = lines[len(lines) // 2 :][:1000]
    heads = {form(line[0]) for line in lower}
    members = {form(member) for line in lower for member in line[1:]}
    # Words, unlike S1 and S2, have no common form by which to know them.
    are_words = "0" not in "".join(heads) and len(members) > 1
    for place, line in enumerate(lines):
        is_heading = _heads_pools(line[0]) is not None or _PLAIN_HEADING.fullmatch(line[0])
        is_word = are_words and "0" not in form(line[-1])
        fits = line[1:] and (form(line[-1]) in members or is_word)
        if form(line[0]) in heads or (fits and not is_heading):
            return place
    return 0


def _refuse_stray_line(lines: list[list[str]], hints: Hints) -> None:
    """An empty or short list is named like the others; a remark or "n = 384" is not."""
    least = 2 if len(lines) < 2 * sum(len(line) > 2 for line in lines) else 1
    usual = {form(line[0]) for line in lines if line[least:]}
    for head, *members in lines if usual and hints.layout is None else ():
        is_unlike = len(usual) == 1 or (" " in head and not members)
        if len(members) < least and form(head) not in usual and is_unlike:
            raise InputError(
                f"the line {head[:40]!r} is unlike the others; start a remark with #, "
                "or give --layout list if it is a list"
            )


def _split(cells: list[str]) -> list[str]:
    """One cell may hold a whole list: "1, 5, 9" or "[1 5 9]". A table pads numbers to 9.0."""
    line = [cells[0]]
    for cell in cells[1:]:
        if cell.isalnum() and cell != "and":
            line.append(cell)
            continue
        for part in _BETWEEN_MEMBERS.split(cell):
            words = (part := part.strip(" []{}").strip()).split()
            alike = len(set(map(form, words))) == 1 and "0" in form(part)
            line += map(unpadded, words) if alike else [part] * bool(words)
    return line


def _split_at_colon(row: Row) -> list[str]:
    """The name and members in "Pool 1: 2, 3", or nothing."""
    for place, cell in enumerate(row.cells[:4]):
        if _AFTER_HEAD.search(cell):
            head, first = _AFTER_HEAD.split(cell, maxsplit=1)
            name = " ".join([*row.cells[:place], head]).strip()
            return _split([name, first, *row.cells[place + 1 :]])
    return []


def _has_heads(lines: list[list[str]], hints: Hints) -> bool:
    """Whether each line starts with its own name rather than with its first member."""
    if hints.left is not None:
        return hints.left
    heads = {line[0] for line in lines}
    members = {member for line in lines for member in line[1:]}
    numbered = [number(head) is not None for head in heads]
    if not any(numbered):
        if heads.isdisjoint(members) or 2 * len(heads & members) >= len(heads):
            return heads.isdisjoint(members)
    elif not all(numbered) or any(number(member) is None for member in members):
        if heads.isdisjoint(members):
            return True
    elif len(heads) < len(lines) and any(len(line) != 2 for line in lines):
        return False
    raise InputError(
        "this is not a binary matrix; if it lists members, give --labels left if each line starts "
        "with its own name or number, or --labels none if it starts with a member"
    )


def _headed(lines: list[list[str]], in_file_order: bool = False) -> _Lists:
    lists: dict[str, list[str]] = {}
    for head, *members in lines:
        if head in lists and len(members) > 1:
            raise InputError(f"two lists are named {head[:40]!r}")
        lists.setdefault(head, []).extend(filter(None, members))
    if ROSTER in lists and lines[0][0] != ROSTER:
        raise InputError(f"the line {ROSTER} must come first, not {lines[0][0][:40]!r}")
    roster = lists.pop(ROSTER, None)
    if are_whole_numbers(set(lists)) and not in_file_order:
        lists = {head: lists.get(head, []) for head in in_order(set(lists))}
    return _Lists(list(lists), list(lists.values()), order=roster)
