"""What the cells of a results column mean: counts, calls, or Ct values."""

import math
import re
from collections.abc import Sequence

from designkit.formats.tables import Row, number
from verifiers.errors import InputError

CT_HEADING = re.compile(r"(?<![a-z])(c\(?[tтqp]\)?|crt)(?![a-z])", re.IGNORECASE)

_POSITIVE = ("positive", "pos", "+", "detected", "reactive", "true", "yes")
_NEGATIVE = ("negative", "neg", "not detected", "nd", "non-reactive", "false", "no")
_MISSING = ("", "missing", "invalid", "inconclusive", "failed", "?")
_WORDS = {
    **dict.fromkeys(_POSITIVE, 1.0),
    **dict.fromkeys(_NEGATIVE, 0.0),
    **dict.fromkeys(_MISSING, math.nan),
}
_NO_CT = ("undetermined", "undet", "undet.", "no ct", "no cq")
# Some instruments write these for a well that did not amplify, and people for one not run.
_UNCLEAR = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "−")
_LEAST_USUAL_CT = 10


def is_outcome(cell: str) -> bool:
    word = cell.lower()
    known = word in _WORDS or word in _NO_CT or word in _UNCLEAR
    return known or number(word.lstrip("> ")) is not None


def read_outcomes(
    rows: Sequence[Row], place: int, heading: str, ct: float | None, negative: str | None
) -> list[float]:
    """The count, or NaN, in column ``place`` of each row."""
    cells = [(row.line, row.cells[place]) for row in rows]
    words = {cell.lower() for _, cell in cells}
    meanings = dict(_WORDS)
    if ct is None:
        _refuse_ct_values(words, heading)
    else:
        meanings |= dict.fromkeys(_NO_CT, 0.0)
    if ct is None or any(meanings.get(word, number(word)) == 0 for word in words):
        meanings |= dict.fromkeys(_UNCLEAR, math.nan)
    if "+" in words:
        meanings |= dict.fromkeys("-–−", 0.0)
    if negative is not None:
        meanings[negative.strip().lower()] = 0.0
    return [
        meanings[word] if (word := cell.lower()) in meanings else _value(line, cell, ct)
        for line, cell in cells
    ]


def _refuse_ct_values(words: set[str], heading: str) -> None:
    values = [value for value in map(number, words) if value]
    large = bool(values) and min(values) >= _LEAST_USUAL_CT and "count" not in heading.lower()
    fractions = any(value % 1 and value >= _LEAST_USUAL_CT for value in values)
    headed = CT_HEADING.search(heading) and max(values, default=0) > 1
    if large or fractions or headed or (values and not words.isdisjoint(_NO_CT)):
        raise InputError("these look like Ct values; give the cutoff, as in --ct 40 (ct=40)")


def _value(line: int, cell: str, ct: float | None) -> float:
    value = number(cell)
    if ct is not None:
        if value is not None and 0 <= value < 100:
            return float(0 < value < ct)
        if cell.startswith(">") and (number(cell[1:].strip()) or 0) >= ct:
            return 0.0
        if cell.lower() in _UNCLEAR:
            raise InputError(
                f"line {line}: {cell!r} may mean negative or not run; "
                f"give --negative {cell} for the first, or leave the cell blank for the second"
            )
        raise InputError(f"line {line}: {cell[:40]!r} is not a Ct value")
    if value is None or value < 0 or not value.is_integer():
        raise InputError(
            f"line {line}: {cell[:40]!r} is not a whole count, positive or negative; "
            "Ct values need --ct, and another word for negative needs --negative"
        )
    return value
