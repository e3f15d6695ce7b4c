"""The record of the families found so far, which every exact engine writes to."""

import numpy as np

from verifiers.matrix import counts
from verifiers.uniqueness.problem import EMPTY, FamilyProblem, size
from verifiers.uniqueness.reduction import tolerance
from verifiers.verdict import Family, as_family

_MOST_LISTED = 2


class Ledger:
    """The best family so far, and what the competing ones have in common.

    Competing families cost at most ``errors`` or, if that is None, as little as the best.
    ``listed`` holds the first few of them. An engine that stops short leaves real families here,
    but perhaps not all that matter.
    """

    def __init__(self, problem: FamilyProblem, errors: float | None, start: Family) -> None:
        self.problem, self.errors = problem, errors
        self.best, self.cost = start, problem.cost(start)
        self._start_over()
        self.add(start)

    @property
    def limit(self) -> float:
        return self.cost if self.errors is None else self.errors

    @property
    def rival(self) -> Family | None:
        return next((family for family in self.listed if family != self.best), None)

    def add(self, family: Family) -> None:
        self.add_many(self.problem.slots(family)[None], np.array([self.problem.cost(family)]))

    def add_many(self, slots: np.ndarray, costs: np.ndarray) -> None:
        """Record families in array form."""
        if not len(slots):
            return
        lowest = min(costs.min(), self.cost)
        margin = tolerance(self.problem, lowest)
        if (tied := np.flatnonzero(costs <= lowest + margin)).size:
            smallest = tied[(slots[tied] != EMPTY).sum(axis=(1, 2)).argmin()]
            self._consider(as_family(slots[smallest].tolist()), margin)
        competing = slots[costs <= self.limit + tolerance(self.problem, self.limit)]
        if not len(competing):
            return
        if len(self.listed) <= _MOST_LISTED:
            # Each family may come once for every order of its sets, so none can be skipped.
            for sets in competing:
                self.listed[as_family(sets.tolist())] = None
                if len(self.listed) > _MOST_LISTED:
                    break
        flat = competing.reshape(len(competing), -1)
        self.possible[flat[flat != EMPTY]] = True
        shared = [c for c in flat[0] if c != EMPTY and self.certain[c] and (flat == c).any(1).all()]
        self.certain.fill(False)
        self.certain[shared] = True

    def _consider(self, family: Family, margin: float) -> None:
        cost = self.problem.cost(family)
        if cost < self.cost - margin:
            self.best, self.cost = family, cost
            if self.errors is None:
                self._start_over()
        elif cost <= self.cost + margin and size(family) < size(self.best):
            self.best = family

    def _start_over(self) -> None:
        self.listed: dict[Family, None] = {}
        self.certain = np.ones(self.problem.columns, bool)
        self.possible = np.zeros(self.problem.columns, bool)


def needed_distance(ledger: Ledger) -> int:
    """Any family whose counts differ from the best one's in this many rows is no rival.

    At most, it mends every row that the best family gets wrong, and then differs where that is
    cheapest: first in the rows that have no result.
    """
    problem = ledger.problem
    others = problem.costs.copy()
    others[np.arange(len(others)), counts(problem.matrix, ledger.best)] = np.inf
    changes = np.sort(others.min(axis=1) - problem.row_costs(ledger.best))
    within = ledger.cost + np.cumsum(changes) <= ledger.limit + tolerance(problem, ledger.limit)
    return int(np.flatnonzero(within).max(initial=-1)) + 2
