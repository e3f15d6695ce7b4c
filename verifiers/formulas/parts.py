"""The formulas of each part of an obligation."""

from collections.abc import Callable, Iterator
from typing import Any

from verifiers.conditions import Cover
from verifiers.deadline import Deadline
from verifiers.formulas import cover, distance
from verifiers.formulas.formula import Formula
from verifiers.obligations import Obligations
from verifiers.verdict import Witness


def formulas(
    work: Obligations[Any], part: int, deadline: Deadline
) -> Iterator[tuple[Formula, Callable[[set[int]], Witness]]]:
    """The part holds if all of these are unsatisfiable. Each comes with a reader of solutions."""
    if isinstance(work.condition, Cover):
        for chosen in work.column_sets(part):
            yield cover.encode(work, chosen, deadline)
    else:
        yield distance.encode(work, part + 1, deadline)
