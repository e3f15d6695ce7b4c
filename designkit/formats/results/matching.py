"""Which pool of the design a name, a number or a well stands for."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

from designkit.design import Design
from designkit.formats.cells import loosely, some, unpadded
from designkit.formats.vocabulary import CONTROL_NAMES, meaning, names_pools
from designkit.formats.wells import parse_well, well_name
from verifiers.errors import InputError, whole_number

_NUMBERED = re.compile(r"(\D{0,20}?)[\s_#-]{0,3}([0-9]{1,9})")


@lru_cache(maxsize=4096)
def as_well(cell: str) -> str:
    """The usual name of a well, such as A1 for A01 or <A1>, or else ""."""
    place = parse_well(cell.strip("<>"))
    return well_name(*place) if place and place[0] < 16 and place[1] < 24 else ""


def pool_number(name: str) -> int | None:
    """The number in 7, P7 or "pool 7". A well, such as A7, has none."""
    if name.isdecimal() and len(name) < 10:
        return int(name)
    match = _NUMBERED.fullmatch(unpadded(name))
    is_pool = match and (match[1].casefold() in ("", "p") or names_pools(match[1]))
    return int(match[2]) if match and is_pool else None


class Pools:
    """A design's pools. ``wells`` gives the row in each well, if ``placed`` or the design says."""

    def __init__(self, design: Design, placed: Mapping[str, int] | None = None) -> None:
        self.design, self.labels, self.is_placed = design, design.row_labels, placed is not None
        self._exact = {label: row for row, label in enumerate(self.labels)}
        own = list(map(as_well, self.labels if as_well(self.labels[0]) else [""]))
        # P1, P2 and so on are pools, not the last row of a plate.
        self.are_wells = all(own) and len(set(own)) == len(own) and min(own) < "P"
        if not self.are_wells:
            own = list(map(as_well, design.reading.wells if design.reading else ()))
        self.wells = {well: row for row, well in enumerate(own)}
        if placed is not None:
            if unknown := next((well for well in placed if not as_well(well)), None):
                raise InputError(f"{unknown!r} is not a well, such as A1")
            last = len(self.labels) - 1
            self.wells = {as_well(w): whole_number("a row", placed[w], 0, last) for w in placed}

    @cached_property
    def _loose(self) -> dict[str, int]:
        if not self.design.has_row_labels:
            return self._exact
        rows = {loosely(label): row for row, label in enumerate(self.labels)}
        return rows if len(rows) == len(self.labels) else {}

    @cached_property
    def _own_numbers(self) -> dict[int, int]:
        """Labels such as "pool 7" or T7 carry their own number."""
        matches = [match for label in self.labels if (match := _NUMBERED.fullmatch(label))]
        is_alike = len({match[1] for match in matches}) == 1
        numbers = [int(m[2]) for m in matches if is_alike or pool_number(m[0]) is not None]
        return dict(zip(numbers, range(len(numbers)), strict=True)) if self._all(numbers) else {}

    def _all(self, numbers: list[int]) -> bool:
        return self.design.has_row_labels and len(set(numbers)) == len(self.labels)

    def by_label(self, name: str) -> int | None:
        return self._exact[name] if name in self._exact else self._loose.get(loosely(name))

    def by_number(self, name: str, first: int = 1) -> int | None:
        """Pools that carry no number of their own are counted from ``first``."""
        if (number := pool_number(name)) is None or self._own_numbers:
            return None if number is None else self._own_numbers.get(number)
        return number - first if 0 <= number - first < len(self.labels) else None

    def row(self, name: str) -> int | None:
        return self.by_number(name) if (row := self.by_label(name)) is None else row

    def may_be(self, name: str) -> bool:
        """Whether this is meant for a pool, even if the design has none so numbered."""
        return (
            name in self._exact or pool_number(name) is not None or self.by_label(name) is not None
        )

    def is_name(self, cell: str) -> bool:
        """Whether this names a pool, a well or a control."""
        return self.may_be(cell) or bool(as_well(cell) or meaning(cell, CONTROL_NAMES))

    def is_spelled(self, name: str) -> bool:
        """Any column may hold numbers, but only one of pools holds their labels."""
        return bool(name) and not unpadded(name).isdecimal() and self.may_be(name)

    def match(self, names: Sequence[str]) -> tuple[list[int], str]:
        """The row of each name, and how it was found. One rule must explain all the names."""
        if None not in (rows := list(map(self.by_label, names))):
            return [row or 0 for row in rows], "matched by label"
        first = int(self.design.has_row_labels or 0 not in map(pool_number, names))
        if None not in (rows := [self.by_number(name, first) for name in names]):
            how = "number" if self._own_numbers else f"position from {first}"
            return [row or 0 for row in rows], f"matched by {how}"
        unknown = [name for name in dict.fromkeys(names) if self.row(name) is None]
        raise InputError(
            f"the design has no pool {some(unknown or names, 3)}; its {len(self.labels)} pools are "
            f"{some(self.labels, 3)} (--pool-column chooses another column, or none)"
        )
