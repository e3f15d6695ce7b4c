"""Tables of 0s and 1s, with or without a title, a header and a column of labels."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, count, filterfalse
from typing import NamedTuple

import numpy as np

from designkit.design import Design
from designkit.formats.found import Found, Hints
from designkit.formats.orientation import CORNER, names_pools
from designkit.formats.tables import Cells, Row, TextRows, clean, form, number
from verifiers.errors import InputError
from verifiers.matrix import from_rows

_IF_TITLE = "if that line is a title, give --labels none or --labels left"
_BLOCK_BYTES = 500_000
_TRUTH_WORDS = (("False", "True"), ("FALSE", "TRUE"))


class _Block(NamedTuple):
    """Some rows: their labels, how many ones each has, and the columns of all those ones."""

    labels: list[str]
    weights: np.ndarray
    ones: np.ndarray


@lru_cache(maxsize=4096)
def bit(cell: str) -> str | None:
    """The digit 0 or 1, for any way of writing them, such as 1.0e+00 or TRUE."""
    cell = cell.strip().lower()
    value = {"true": 1, "false": 0, "yes": 1, "no": 0}.get(cell, number(cell))
    return "1" if value == 1 else "0" if value == 0 else None


def read_grid(head: list[Row], rest: Iterable[Row], hints: Hints) -> Found:
    """``head`` holds the first rows, which settle the form; ``rest`` is read a row at a time."""
    widths = Counter(len(row.cells) for row in head)
    start = _first_data_row(head, max(widths, key=lambda width: width * widths[width]), hints)
    first = head[start]
    header = _header(head[:start], len(first.cells), hints)
    body = [row for row in head[start:] if not _is_comment(row)] or [first]
    labelled = _has_label_column(body, header, hints)
    columns = len(first.cells) - labelled
    if header is not None and len(header) < columns:
        raise InputError(f"the header has {len(header)} labels for {columns} columns; {_IF_TITLE}")
    plain = _plain_blocks(rest, first, labelled) if isinstance(rest, TextRows) else None
    blocks = [_block(body if plain else chain(body, rest), first, labelled), *(plain or [])]
    row_labels = [label for block in blocks for label in block.labels]
    starts = np.cumsum(np.concatenate([[0], *(block.weights for block in blocks)]))
    ones = np.concatenate([block.ones for block in blocks])
    heading = header[0] if header and len(header) > columns else ""
    design = Design(
        from_rows(ones, starts, columns).T.tocsc(),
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
    if labels is None or all(map(str.__eq__, labels, map(str, count(1)))):
        return None
    if "" in labels:
        raise InputError(f"{axis} {labels.index('') + 1} has no label, though others do")
    return labels


def _mostly_bits(cells: Sequence[str]) -> bool:
    return 2 * sum(bit(cell) is not None for cell in cells[:100]) > len(cells[:100])


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#") and not _mostly_bits(row.cells[1:])


def _first_data_row(head: list[Row], width: int, hints: Hints) -> int:
    for place, row in enumerate(head):
        cells = row.cells[:100]
        if clean(cells[0]) == CORNER and place + 1 < len(head):
            return place + 1
        if _is_header(cells) and hints.top is not False:
            continue
        if _is_comment(row):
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


def _is_header(cells: list[str]) -> bool:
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
        if hints.top or _is_header(cells) or _are_labels(cells):
            return cells
        raise InputError(
            f"the matrix is not binary: line {line} holds {_first_other(cells)!r}; "
            "if that line is a header, give --labels top or --labels both"
        )
    if numeric and fits:
        raise InputError(f"the matrix is not binary: line {line} holds {_first_other(cells)!r}")
    declares_shape = len(cells) <= 3 and str(width) in cells
    like_labels = len(cells) > 2 and len(set(map(form, cells[1:]))) == 1 and hints.top is None
    if not declares_shape and (numeric or like_labels or hints.top or cells[0] == CORNER):
        raise InputError(
            f"the matrix is ragged: line {line} has {len(cells)} cells, but the next has {width}"
            + ("" if numeric else f"; {_IF_TITLE}")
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
    if header and header[0] == CORNER:
        return True
    if header and len(set(firsts)) == len(firsts):
        corner_over_numbers = number(header[0]) is None and number(header[-1]) is not None
        if len(header) < width or _is_header(header[:100]) or corner_over_numbers:
            return True
    return _are_labels(firsts)


def _block(rows: Iterable[Row], first: Row, labelled: bool) -> _Block:
    labels, ones = [], []
    for row in filterfalse(_is_comment, rows):
        if len(row.cells) != len(first.cells):
            raise InputError(
                f"the matrix is ragged: line {row.line} has {len(row.cells)} cells, "
                f"but line {first.line} has {len(first.cells)}"
            )
        labels.append(clean(row.cells[0]))
        ones.append(_ones(row, labelled))
    return _Block(labels, np.array(list(map(len, ones))), np.concatenate(ones))


def _plain_blocks(rest: TextRows, first: Row, labelled: bool) -> list[_Block] | None:
    """Take the unread lines many at a time, if each is just like ``label,0,1`` or ``0.0,1.0``."""
    lines, delimiter, columns = rest.unread_lines(), rest.delimiter, len(first.cells) - labelled
    tail = first.cells[-1][1:]
    if words := next((pair for pair in _TRUTH_WORDS if first.cells[-1] in pair), None):
        lines, tail = [_in_digits(line, words, delimiter, labelled) for line in lines], ""
    if (bit(f"0{tail}"), bit(f"1{tail}")) != ("0", "1"):
        return None
    zeros = np.frombuffer(delimiter.join([f"0{tail}"] * columns).encode(), np.uint8)
    label = re.compile(f'[^"{delimiter}]+[{delimiter}]' if labelled else "")
    blocks, step, length, padding = (
        [],
        1 + _BLOCK_BYTES // len(zeros),
        len(zeros),
        f"\r\n{delimiter}",
    )
    for start in range(0, len(lines), step):
        block = [line for padded in lines[start : start + step] if (line := padded.rstrip(padding))]
        prefixes = [line[:-length] for line in block]
        characters = "".join([line[-length:] for line in block]).encode()
        if len(characters) != length * len(block) or not all(map(label.fullmatch, prefixes)):
            return None
        # A line may differ from the line of zeros only by a 1 at the start of a cell.
        differences = np.frombuffer(characters, np.uint8).reshape(-1, length) ^ zeros
        rows, places = np.divmod(np.flatnonzero(differences != 0).astype(np.int32), length)
        ones, offsets = np.divmod(places, len(tail) + 2)
        if differences.max(initial=0) > 1 or offsets.any():
            return None
        labels = [clean(prefix[:-1]) for prefix in prefixes] if labelled else []
        blocks.append(_Block(labels, np.bincount(rows, minlength=len(block)), ones))
    return blocks


def _in_digits(line: str, words: tuple[str, str], delimiter: str, labelled: bool) -> str:
    start = line.find(delimiter) if labelled else 0
    return line[:start] + line[start:].replace(words[0], "0").replace(words[1], "1")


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
        yield [label, entries]
