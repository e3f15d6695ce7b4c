"""What the cells of a results column mean: counts, calls, Ct values or signals."""

import re
from functools import lru_cache
from math import inf, isfinite, nan
from typing import NamedTuple

from designkit.formats.cells import ERROR, Row, number, refuse_errors, refuse_thousands
from designkit.formats.vocabulary import DASHES, TRUTHS, WORDS, Heading, Word, heading, meaning
from verifiers.errors import InputError

_SIGNS = {"+": Word.POSITIVE, "?": Word.MISSING, **dict.fromkeys(("", *DASHES), Word.UNCLEAR)}
# Counts of hidden sets stay below the first, and runs end by the second.
_LEAST_USUAL_CT, _MOST_CYCLES = 10, 60
_NO_CT = (0, 99, 999)  # what some instruments write for no amplification
_SCALES = "give --ct CUTOFF for Ct values (low is positive) or --above X for signals (high is)"


class Convention(NamedTuple):
    """What the user said of the results. ``load_results`` explains each."""

    ct: float | None
    above: float | None
    negative: frozenset[str]
    missing: frozenset[str]

    @property
    def heading(self) -> Heading:
        """The kind of column that this asks for."""
        return Heading.CT if self.ct else Heading.RESULT if self.above is None else Heading.SIGNAL


class Readout(NamedTuple):
    """``value`` is the Ct or the signal. A blank or NA is not clear, and so far missing."""

    counted: float = nan
    value: float = nan
    is_clear: bool = True


_NEGATIVE, _NO_AMPLIFICATION = Readout(0.0), Readout(0.0, inf)


@lru_cache(maxsize=4096)
def word(cell: str, truths: bool = True) -> Word | None:
    """What a word means, unless other signs, as in "pos?", cast doubt on it."""
    if not re.fullmatch(r"[^\W\d][\w ./-]*", cell):
        return _SIGNS.get(cell)
    if truths and (truth := meaning(cell, TRUTHS)) is not None:
        return Word.POSITIVE if truth else Word.NEGATIVE
    return meaning(cell, WORDS)


@lru_cache(maxsize=4096)
def is_outcome(cell: str) -> bool:
    return bool(cell) and bool(
        number(cell.lstrip("> ")) is not None or word(cell) or ERROR.match(cell)
    )


def read_outcomes(
    rows: list[Row], place: int, name: str, convention: Convention, said: list[Word | None]
) -> list[Readout]:
    """The column ``name`` of each row, beside what its flags ``said``."""
    firsts: dict[str, Row] = {}
    cells = [row[place] for row in rows]
    for cell, row, status in zip(cells, rows, said, strict=True):
        if status is not Word.OMITTED:
            firsts.setdefault(cell, row)
    if "+" in firsts:
        convention = convention._replace(negative=convention.negative | set(DASHES))
    given = convention.negative | convention.missing
    numbers = {value for cell in firsts if cell.lower() not in given and (value := number(cell))}
    _refuse_another_scale(numbers, name, convention)
    if not convention.ct:
        refuse_thousands(firsts)
    most_cycles = 100 if heading(name) is Heading.CT else _MOST_CYCLES
    read = {cell: _outcome(row, place, convention, most_cycles) for cell, row in firsts.items()}
    if convention.ct and numbers == {1}:  # calls of 0 and 1, which have no strength
        read = {cell: Readout(1.0) if it.counted == 1 else it for cell, it in read.items()}
    negative = _NO_AMPLIFICATION if convention.ct else _NEGATIVE
    outcomes = [read.get(cell, negative) for cell in cells]
    by_status = {Word.OMITTED: Readout(), Word.NEGATIVE: negative, Word.POSITIVE: Readout(1.0)}
    for at, status in enumerate(said):
        if status and status in by_status and (status is Word.OMITTED or not outcomes[at].is_clear):
            outcomes[at] = by_status[status]
    return outcomes


def is_in_doubt(outcome: Readout, said: Word | None) -> bool:
    """Whether a well's status speaks against its result. A late Ct may well have amplified."""
    if said is Word.POSITIVE:
        return outcome.counted == 0 and not isfinite(outcome.value)
    return said is Word.MISSING or (said is Word.NEGATIVE and outcome.counted > 0)


def _refuse_another_scale(numbers: set[float], name: str, convention: Convention) -> None:
    if convention.ct is None and convention.above is None and max(numbers, default=0) > 1:
        large = min(numbers) >= _LEAST_USUAL_CT and "count" not in name.lower()
        if large or heading(name) in (Heading.CT, Heading.SIGNAL):
            raise InputError(f"these numbers are no counts; {_SCALES}")


def _outcome(row: Row, place: int, convention: Convention, most_cycles: int) -> Readout:
    cell, ct = row[place], convention.ct
    value, negative = number(cell), _NO_AMPLIFICATION if ct else _NEGATIVE
    if (spelling := cell.lower()) in convention.negative or spelling in convention.missing:
        return negative if spelling in convention.negative else Readout()
    if value is None:
        refuse_errors(row, [place])
        said = word(cell)
        is_past = cell.startswith(">") and (number(cell[1:].strip()) or 0) >= (ct or inf)
        if said is Word.NEGATIVE or is_past or (said is Word.NO_CT and ct):
            return negative
        if said in (Word.POSITIVE, Word.MISSING, Word.UNCLEAR):
            return Readout(1.0 if said is Word.POSITIVE else nan, nan, said is not Word.UNCLEAR)
    elif convention.above is not None:
        return Readout(float(value > convention.above), value)
    elif ct and (value in _NO_CT or 0 < value < most_cycles):
        return negative if value in _NO_CT else Readout(float(value < ct), value)
    elif not ct and value >= 0 and value.is_integer():
        return Readout(value)
    advice = "if it is a result, give it to --negative or --missing"
    if ct and (value or 0) > 0:
        advice = "give --above X for signals, where high is positive"
    elif not ct and convention.above is None and (value or word(cell)):
        advice = _SCALES
    what = "a Ct value" if ct else "a count or a call" if convention.above is None else "a signal"
    raise InputError(f"line {row.line}: {cell[:40]!r} is not {what}; {advice}")


def refuse_unclear(outcomes: list[Readout], unclear: list[Row], place: int) -> None:
    """Among Ct values with no plain negative, ask what stands for one."""
    latest = sorted(value for _, value, _ in outcomes if value < inf)[-2:]
    if latest in ([40, 40], [45, 45], [50, 50]) and any(
        it[:2] == (1, latest[0]) for it in outcomes
    ):
        raise InputError(
            f"several wells end at {latest[0]:g}, as if for no amplification, yet below the "
            f"cutoff; give --ct {latest[0]:g}"
        )
    # The last cycle, such as 45, is also written for a negative. A late Ct, such as 41.3, is not.
    if unclear and not any(
        it.counted == 0 and (it.value == inf or it.value % 5 == 0) for it in outcomes
    ):
        cell = unclear[0][place]
        raise InputError(
            f"line {unclear[0].line}: {repr(cell) if cell else 'a blank'} may mean negative or not "
            f"run; give --negative {cell!r} for the first, or --missing {cell!r} for the second"
        )
