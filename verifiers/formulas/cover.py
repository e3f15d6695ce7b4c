"""Can t other columns cover all but ``margin - 1`` of the rows that r chosen ones share?"""

from collections.abc import Callable

import numpy as np

from verifiers.bits import pack, unpack
from verifiers.conditions import Cover
from verifiers.deadline import Deadline
from verifiers.formulas.formula import Formula, Inequality
from verifiers.obligations import Obligations
from verifiers.verdict import Witness
from verifiers.witnesses import covered

_MOST_TO_COMPARE = 2000


def encode(
    work: Obligations[Cover], chosen: tuple[int, ...], deadline: Deadline
) -> tuple[Formula, Callable[[set[int]], Witness]]:
    """The formula, and the function that reads a witness from a solution's true variables."""
    t, slack = work.condition.t, work.condition.margin - 1
    target = np.array(covered(work.matrix, chosen, ()).rows, np.int64)
    holds = unpack(work.incidence.row_bits[target], work.matrix.shape[1])
    holds[:, chosen] = False
    needed = len(target) - slack
    columns = _useful_columns(holds, t, needed)
    holds = holds[:, columns]
    gains = holds.sum(axis=0)

    formula = Formula(deadline)
    taken = formula.new(len(columns))
    spared = formula.new(len(target) if slack else 0)
    holders = ((np.flatnonzero(row) + 1).tolist() for row in holds)
    formula.add(*(literals + spared[row : row + 1] for row, literals in enumerate(holders)))
    formula.at_most(spared, [(len(spared), slack)])
    # Gains rise along `taken`. The j-th best pick gains at least floors[j], which limits the weak.
    floors = _gain_floors(gains, t, needed)
    limits = [(int(np.searchsorted(gains, floor)), t - j - 1) for j, floor in enumerate(floors)]
    formula.at_most(taken, [(len(taken), t), *limits])
    formula.cuts.append(Inequality(taken, gains.tolist(), needed))

    def witness(true: set[int]) -> Witness:
        return covered(work.matrix, chosen, columns[[variable in true for variable in taken]])

    return formula, witness


def _gain_floors(gains: np.ndarray, t: int, needed: int) -> np.ndarray:
    """What the best pick, the second best and so on must gain, if the better ones gain the most."""
    best = np.sort(gains)[::-1][: max(t - 1, 0)]
    before = np.concatenate([[0], np.cumsum(best)])[:t]
    return -((before - needed) // (t - np.arange(len(before))))


def _useful_columns(holds: np.ndarray, t: int, needed: int) -> np.ndarray:
    """Drop the columns that no cover needs, and order the rest by rising gain."""
    gains = holds.sum(axis=0, dtype=np.int32)
    others_at_best = np.sort(gains)[::-1][: max(t - 1, 0)].sum()
    columns = np.flatnonzero(gains >= max(1, needed - others_at_best))
    columns = columns[np.argsort(gains[columns], kind="stable")]
    if len(columns) > _MOST_TO_COMPARE:
        return columns
    # A later column that holds all the same target rows can stand in for this one.
    within = np.ones((len(columns), len(columns)), bool)
    for word in pack(holds[:, columns].T).T:
        within &= (word[:, None] & ~word) == 0
    return columns[~np.triu(within, 1).any(axis=1)]
