"""Complete a ledger with CP-SAT, whose propagation and LP bounds suit what branching does not."""

import math
from collections import Counter
from typing import Any

import numpy as np

from verifiers.deadline import Deadline
from verifiers.errors import GaveUp, OutOfTime
from verifiers.matrix import counts
from verifiers.solvers import solve_ilp
from verifiers.uniqueness.ledger import Ledger
from verifiers.uniqueness.problem import FamilyProblem, size
from verifiers.uniqueness.reduction import capped, reduced, score_weights, tolerance
from verifiers.verdict import Family, as_family

MOST_TERMS = 3_000_000
_RESOLUTION = 2.0**40


def settle(ledger: Ledger, deadline: Deadline, plain: bool = False) -> None:
    """Make the ledger's competing families exact, or raise ``OutOfTime``.

    The ``plain`` model has no reductions, no start and no symmetry breaking.
    """

    def within(limit: float) -> IntegerProgram:
        return IntegerProgram(ledger.problem, limit, deadline, plain)

    cost = np.inf
    while ledger.cost < cost / 1000:  # the model's rounding is relative to its limit
        cost = ledger.cost
        cheapest = within(min(cost, ledger.limit)).minimise_cost(None if plain else ledger.best)
        if cheapest is None and ledger.listed:
            raise RuntimeError("CP-SAT called a model infeasible that has a known solution")
        if cheapest is None:
            return
        ledger.add(cheapest)
    if ledger.rival is None:
        if (rival := within(ledger.limit).other_than(ledger.best)) is None:
            return
        ledger.add(rival)
        if ledger.rival is None:
            raise OutOfTime  # a tie to the model's rounding, but not to the ledger's
    if smaller := within(ledger.cost).smallest(size(ledger.best) - 1):
        ledger.add(smaller)
    model = within(ledger.limit)
    while novel := model.novel(ledger.certain, ledger.possible):
        known = ledger.certain.sum() - ledger.possible.sum()
        ledger.add(novel)
        if known == ledger.certain.sum() - ledger.possible.sum():
            raise OutOfTime  # within the model's rounding of the limit, but not the ledger's


class IntegerProgram:
    """The families that cost at most ``limit``.

    There is one Boolean for each set and column, each set and row, and each row and count.
    """

    def __init__(
        self, problem: FamilyProblem, limit: float, deadline: Deadline, plain: bool
    ) -> None:
        from ortools.sat.python import cp_model

        self._original, self._deadline = problem, deadline
        most = limit + tolerance(problem, limit)
        if plain:
            problem, self._columns = capped(problem, limit), np.arange(problem.columns)
        else:
            problem, self._columns = reduced(problem, limit)
        if problem.matrix.nnz * problem.components > MOST_TERMS:
            raise GaveUp(f"the ILP takes at most {MOST_TERMS:,} terms")
        self.model, self._sum = cp_model.CpModel(), cp_model.LinearExpr.weighted_sum
        self._holds = [self._booleans(problem.columns) for _ in range(problem.components)]
        for holds in self._holds:
            self.model.add_linear_constraint(
                sum(holds), int(problem.components > 1), problem.sparsity
            )
        costs = problem.costs
        whole = (costs == np.round(costs)).all() and costs.max() < _RESOLUTION
        scale = 1.0 if whole else _RESOLUTION / costs.max()
        rows = np.flatnonzero(costs.any(axis=1))
        meets = self._meets(problem, rows)
        self._cost = self._total(meets, np.round(costs[rows] * scale).astype(np.int64))
        self.model.add(self._cost <= math.floor(min(most * scale, 2**62)))
        if not plain and (weights := score_weights(problem)[rows]).any():
            weights = np.round(100 * weights / np.abs(weights).max()).astype(int).tolist()
            scores = [self._sum(column, weights) for column in zip(*meets, strict=True)]
            for higher, lower in zip(scores, scores[1:], strict=False):
                self.model.add(higher >= lower)
            self._row_scores = (rows, np.array(weights))
        else:
            self._row_scores = (rows, np.zeros(len(rows)))

    def minimise_cost(self, start: Family | None = None) -> Family | None:
        self.model.minimize(self._cost)
        ordered = sorted(start or (), key=self._score, reverse=True)
        for holds, columns in zip(self._holds, ordered, strict=False):
            for variable, held in zip(holds, np.isin(self._columns, columns), strict=True):
                self.model.add_hint(variable, bool(held))
        return self.solve()

    def smallest(self, max_size: int) -> Family | None:
        total = sum(variable for holds in self._holds for variable in holds)
        self.model.add(total <= max_size)
        self.model.minimize(total)
        return self.solve()

    def other_than(self, family: Family) -> Family | None:
        """A family in which some set of ``family`` occurs less often."""
        multiplicities = Counter(family)
        rarer = self._booleans(len(multiplicities))
        for (columns, copies), is_rarer in zip(multiplicities.items(), rarer, strict=True):
            held, equal = np.isin(self._columns, columns), self._booleans(len(family))
            for holds, is_equal in zip(self._holds, equal, strict=True):
                differences = [~v if h else v for v, h in zip(holds, held, strict=True)]
                self.model.add_bool_or([is_equal, *differences])
            self.model.add(sum(equal) < copies).only_enforce_if(is_rarer)
        self.model.add_bool_or(rarer)
        return self.solve()

    def novel(self, certain: np.ndarray, possible: np.ndarray) -> Family | None:
        """A family with a column that is not yet possible, or without one that is still certain."""
        unseen = np.flatnonzero(~possible[self._columns])
        ways = [holds[place] for holds in self._holds for place in unseen]
        for place in np.flatnonzero(certain[self._columns]):
            ways += self._booleans(1)
            self.model.add_bool_and([~h[place] for h in self._holds]).only_enforce_if(ways[-1])
        self.model.add_bool_or(ways)
        return self.solve()

    def solve(self) -> Family | None:
        """The model's optimum, or None if it is infeasible."""
        solved, solver = solve_ilp(self.model, self._deadline)
        if solved is None:
            raise OutOfTime
        if not solved:
            return None
        return as_family(
            self._columns[np.array([solver.boolean_value(variable) for variable in holds], bool)]
            for holds in self._holds
        )

    def _booleans(self, count: int) -> list[Any]:
        return [self.model.new_bool_var("") for _ in range(count)]

    def _meets(self, problem: FamilyProblem, rows: np.ndarray) -> list[list[Any]]:
        """For each of the rows and each set, whether they meet."""
        by_rows, meets = problem.matrix.tocsr(), []
        for row in rows:
            if self._deadline.expired:
                raise OutOfTime
            columns = by_rows.indices[by_rows.indptr[row] : by_rows.indptr[row + 1]].tolist()
            meets.append(self._booleans(problem.components))
            for holds, met in zip(self._holds, meets[-1], strict=True):
                inside = [holds[column] for column in columns]
                self.model.add_bool_or([~met, *inside])
                self.model.add_bool_and([~variable for variable in inside]).only_enforce_if(~met)
        return meets

    def _total(self, meets: list[list[Any]], costs: np.ndarray) -> Any:
        variables, coefficients = [], []
        for met, line in zip(meets, costs.tolist(), strict=True):
            is_count = [~met[0], met[0]] if len(met) == 1 else self._booleans(len(line))
            if len(met) > 1:
                self.model.add_exactly_one(is_count)
                self.model.add(sum(met) == self._sum(is_count, range(len(line))))
            variables += is_count
            coefficients += line
        return self._sum(variables, coefficients)

    def _score(self, columns: tuple[int, ...]) -> float:
        rows, weights = self._row_scores
        return float(counts(self._original.matrix, [columns])[rows] @ weights)
