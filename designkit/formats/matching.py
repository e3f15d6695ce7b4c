"""Which pool of the design each line of results belongs to."""

import re
from collections.abc import Sequence

from designkit.design import Design
from designkit.formats.found import some
from designkit.formats.orientation import names_pools
from designkit.formats.tables import loosely, unpadded
from verifiers.errors import InputError

_NUMBERED = re.compile(r"(\D{0,20}?)[\s_#-]{0,3}([0-9]{1,9})")
_CONTROL = re.compile(r"(ntc|[np]c|blank|water|.{0,20}(control|ctrl))[\s_-]*\d*", re.IGNORECASE)


def is_control(name: str) -> bool:
    return _CONTROL.fullmatch(name) is not None


def match_pools(names: Sequence[str], design: Design) -> tuple[list[int], str]:
    """The row of each name, and how it was found. One rule must explain all the names."""
    labels = design.row_labels
    for key in (str, loosely):
        rows = {key(label): row for row, label in enumerate(labels)}
        if len(rows) == len(labels) and all(key(name) in rows for name in names):
            return [rows[key(name)] for name in names], "matched by label"
    numbers, own_numbers = pool_numbers(names), _own_numbers(labels)
    if numbers is not None:
        # Labels such as "pool 7" or T7 carry their own number. Any others are counted from 1.
        first = 0 if 0 in numbers and not design.has_row_labels else 1
        carried = own_numbers if design.has_row_labels else None
        by_number = {n: row for row, n in enumerate(carried or range(first, first + len(labels)))}
        if len(by_number) == len(labels) and by_number.keys() >= set(numbers):
            how = "matched by number" if carried else f"matched by position from {first}"
            return [by_number[n] for n in numbers], how
    known = {*map(loosely, labels)}
    strangers = [name for name in dict.fromkeys(names) if loosely(name) not in known]
    unknown = [name for name in strangers if not _in_range(name, len(labels))] or strangers
    raise InputError(
        f"the design has no pool {some(unknown or names, 3)}; "
        f"its {len(labels)} pools are {some(labels, 3)}"
    )


def pool_numbers(labels: Sequence[str]) -> list[int] | None:
    """The numbers in labels such as 7, P7 or "pool 7". A well, such as A7, is not one."""
    matches = [match for label in labels if (match := _NUMBERED.fullmatch(unpadded(label)))]
    prefixes = {match[1].casefold() for match in matches}
    if len(matches) < len(labels) or not all(p in ("", "p") or names_pools(p) for p in prefixes):
        return None
    return [int(match[2]) for match in matches]


def _own_numbers(labels: Sequence[str]) -> list[int] | None:
    matches = [match for label in labels if (match := _NUMBERED.fullmatch(label))]
    alike = len(matches) == len(labels) and len({match[1] for match in matches}) == 1
    return [int(match[2]) for match in matches] if alike else pool_numbers(labels)


def _in_range(name: str, pools: int) -> bool:
    return any(1 <= number <= pools for number in pool_numbers([name]) or [])
