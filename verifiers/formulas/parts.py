"""The formulas of each part of an obligation."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from verifiers.conditions import Cover
from verifiers.deadline import Deadline
from verifiers.formulas import cover, distance
from verifiers.formulas.formula import Formula
from verifiers.obligations import Obligations
from verifiers.verdict import Witness

SolverAnswer = set[int] | bool
"""The true variables of a solution, True for a refutation, or False if time ran out."""


def formulas(
    work: Obligations[Any], part: int, deadline: Deadline
) -> Iterator[tuple[Formula, Callable[[set[int]], Witness]]]:
    """The part holds if all of these are unsatisfiable. Each comes with a reader of solutions."""
    if isinstance(work.condition, Cover):
        for chosen in work.column_sets(part):
            yield cover.encode(work, chosen, deadline)
    else:
        yield distance.encode(work, part + 1, deadline)


def settle(
    work: Obligations[Any],
    deadline: Deadline,
    decide: Callable[[Formula, Deadline], SolverAnswer],
    threads: int | None = None,
    most_parts: int | None = None,
) -> Witness | None:
    """Put each distinct formula of the open parts to ``decide``."""
    refuted: set[str] = set()

    def examine(part: int, _: np.ndarray, deadline: Deadline) -> Witness | None:
        for formula, witness in formulas(work, part, deadline):
            answer = formula.sha256 in refuted or decide(formula, deadline)
            if answer is not True:
                return None if answer is False else witness(answer)
            refuted.add(formula.sha256)
        work.open[part] = False
        return None

    return work.sweep(np.flatnonzero(work.open)[:most_parts].tolist(), examine, deadline, threads)
