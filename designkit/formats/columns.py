"""Which lines of a results table count, and which columns hold the pools and the outcomes."""

import re
from collections.abc import Mapping
from functools import partial

from designkit.design import Design
from designkit.formats.found import some
from designkit.formats.matching import is_control, pool_numbers
from designkit.formats.outcomes import CT_HEADING, is_outcome
from designkit.formats.reports import Table
from designkit.formats.tables import number
from verifiers.errors import InputError

_pattern = partial(re.compile, flags=re.IGNORECASE)
_CALL = _pattern(r"((test|final|pool|pcr)[ _])?(result|count|call|outcome|answer|positive)s?")
_CT = _pattern(rf"{CT_HEADING.pattern}([ _]values?)?")
_REPEAT = _pattern(r"retest|repeat|replicate|duplicate")
_POOL = _pattern(r"pools?[ _]?(id|name|number|no\.?|#)?")
_NAME = _pattern(r"(sample|test|tube|query|row)[ _]?(id|name|number|no\.?|#)?|id|name|label")
_BOOKKEEPING = _pattern(r"well|pos(ition)?$|no\.?$|index|omit|include|plate|date")
_TARGET = _pattern(r"(target|detector|gene|assay|fluor|channel|dye|reporter|probe)( name)?")
_EXCLUDED = {("omit", "true"), ("omitted", "true"), ("include", "false")}


def select(table: Table, where: Mapping[str, str]) -> Table:
    """Keep the lines that ``where`` asks for. Lines for two targets are not replicates."""
    for name, value in where.items():
        place = table.find(name)
        kept = [row for row in table.body if row.cells[place].casefold() == str(value).casefold()]
        if not kept:
            raise InputError(f"no line has {name}={value}, only {some(table.values(place))}")
        table = table._replace(body=kept)
    for place, heading in enumerate(table.header):
        if _TARGET.fullmatch(heading) and len(targets := table.values(place)) > 1:
            raise InputError(
                f"it has results for {some(targets)}; choose one, as in "
                f"--where '{heading}={targets[0]}'"
            )
    return table


def omitted(table: Table) -> list[bool]:
    """For each line, whether the operator struck its well out in the instrument's software."""
    headings = [heading.lower() for heading in table.header]
    return [
        not _EXCLUDED.isdisjoint(zip(headings, map(str.lower, row.cells), strict=True))
        for row in table.body
    ]


def _heads_outcomes(heading: str) -> bool:
    return bool(_CALL.search(heading) or CT_HEADING.search(heading))


def find_pool_column(table: Table, outcomes: list[int], design: Design) -> int | None:
    """The column headed "pool", or else one that names pools, is headed "name", or comes first."""
    if len(table.header) == 1:
        if _POOL.fullmatch(table.header[0]):
            raise InputError("it has a column of pools, but none of results")
        return None
    free = {
        place: names
        for place, heading in enumerate(table.header)
        if place not in outcomes and not _heads_outcomes(heading)
        if (names := [name for name in table.values(place) if not is_control(name)])
    }
    if not any(table.header):
        return min(free, default=None)
    labels = set(design.row_labels)
    headed = [place for place in free if _POOL.fullmatch(table.header[place])]
    spelled = [place for place in free if _spell_out_pools(free[place], labels)]
    named = [place for place in free if _NAME.fullmatch(table.header[place])]
    places = headed or spelled or named or list(free)
    numberings = [tuple(found) for place in places if (found := pool_numbers(free[place]))]
    if len({found for found in numberings if len(found) == len(labels)}) > 1:
        raise InputError(f"several columns may name the pools; give --pool-column: {table.names()}")
    return min(places, default=None)


def _spell_out_pools(names: list[str], labels: set[str]) -> bool:
    words = [name for name in names if number(name) is None]
    return 2 * sum(bool(word in labels or pool_numbers([word])) for word in words) > len(names)


def find_result_column(table: Table, pools: int | None, ct: float | None) -> int:
    """The one column headed just "Ct" or "result", or else the one that holds only outcomes."""
    others = [place for place in range(len(table.header)) if place != pools]
    used = {place: table.header[place] for place in others if table.values(place)}
    readable = [
        place
        for place, heading in used.items()
        if not _BOOKKEEPING.match(heading) and all(map(is_outcome, table.column(place)))
    ]
    has_calls = any(map(_CALL.fullmatch, used.values()))
    wanted = _CALL if ct is None and has_calls else _CT
    exact = [place for place, heading in used.items() if wanted.fullmatch(heading)]
    headed = [place for place, heading in used.items() if wanted.search(heading)]
    repeats = [place for place in headed if re.search(r"\d", used[place])]
    repeats += [
        place for place in readable if _REPEAT.match(used[place]) and _holds_a_test(table, place)
    ]
    candidates = {*exact, *repeats} if exact else {*readable, *headed} or {*used} or {*others}
    if len(candidates) != 1:
        raise InputError(f"give --result-column, once for each replicate, from {table.names()}")
    return candidates.pop()


def _holds_a_test(table: Table, place: int) -> bool:
    """Whether a column holds a second test's results, and does not just number the replicates."""
    return not all(cell.isdigit() and cell != "0" for cell in table.column(place))
