"""Complete a ledger by branch and bound."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from verifiers.bits import pack_columns
from verifiers.deadline import Deadline
from verifiers.errors import OutOfTime
from verifiers.matrix import as_binary, from_rows
from verifiers.uniqueness.ledger import Ledger
from verifiers.uniqueness.problem import EMPTY, FamilyProblem, single_changes, size
from verifiers.uniqueness.reduction import affordable_columns, reduced, score_weights, tolerance
from verifiers.uniqueness.splitting import stretches
from verifiers.uniqueness.tree import NOT_STARTED, WALK, new_tree
from verifiers.verdict import Family, as_family

_BATCH = 1024
_NO_LIMIT = 2**62
# Listing is given up once it has met this many families, and one in every so many steps.
_CROWD = 4096
_STEPS_PER_FAMILY = 20_000


@cache
def load() -> None:
    """Compile or load the walk, so that a short deadline is not spent on that."""
    trivial = FamilyProblem(as_binary([[1]]), np.zeros((1, 2)), 1)
    _Families(trivial, 0.0, Deadline()).first()


def settle(ledger: Ledger, deadline: Deadline) -> None:
    """Make the ledger's competing families exact, or raise ``OutOfTime``.

    They are listed if there are few. If there are too many, one question is asked of each column.
    Sets of any size are never listed, and the best is then not made the smallest: see ``shrink``.
    """
    if ledger.problem.any_size:
        cheapen(ledger, deadline)
        return _ask_of_each_column(ledger, deadline) if ledger.listed else None
    if _list_all(ledger, deadline):
        return None
    limit = ledger.limit
    cheapen(ledger, deadline)
    shrink(ledger, deadline)
    if ledger.limit < limit:
        return settle(ledger, deadline)
    return _ask_of_each_column(ledger, deadline)


def _ask_of_each_column(ledger: Ledger, deadline: Deadline) -> None:
    _add_neighbours(ledger, deadline)
    tree = _Families(ledger.problem, ledger.limit, deadline)
    for place, column in enumerate(tree.columns):
        if ledger.certain[column]:
            ledger.add_many(*tree.first(banned=place))
        if not ledger.possible[column] or (ledger.rival is None and not ledger.certain[column]):
            ledger.add_many(*tree.first(required=place))


def cheaper_of_any_size(problem: FamilyProblem, cost: float, deadline: Deadline) -> Family | None:
    """One set, of whatever size, that costs less than the best within the sparsity does."""
    if len(affordable_columns(problem, cost - 3 * tolerance(problem, cost))) <= problem.sparsity:
        return None
    load()
    slots, _ = _Families(replace(problem, sparsity=problem.columns), cost, deadline).first(
        cheaper=True
    )
    return as_family(slots[0].tolist()) if len(slots) else None


def cheapen(ledger: Ledger, deadline: Deadline) -> None:
    """Make the ledger's best family the cheapest, or raise ``OutOfTime``."""
    cost = np.inf
    while 0 < ledger.cost < cost:
        cost = ledger.cost
        ledger.add_many(*_Families(ledger.problem, cost, deadline).first(cheaper=True))


def shrink(ledger: Ledger, deadline: Deadline) -> None:
    """Make the ledger's best family the smallest of its cost, or raise ``OutOfTime``."""
    tree, smallest = _Families(ledger.problem, ledger.cost, deadline), np.inf
    while size(ledger.best) < smallest:
        smallest = size(ledger.best)
        ledger.add_many(*tree.first(max_size=smallest - 1))


def _list_all(ledger: Ledger, deadline: Deadline) -> bool:
    """Whether every competing family was listed. A better family starts the list afresh."""
    while True:
        limit, listed = ledger.limit, 0
        tree = _Families(ledger.problem, limit, deadline)
        for slots, costs in tree.walk(_BATCH):
            ledger.add_many(slots, costs)
            listed += len(slots)
            if ledger.limit < limit:
                break
            if listed > max(_CROWD, tree.steps / _STEPS_PER_FAMILY) and ledger.rival is not None:
                return False
        else:
            return True


def _add_neighbours(ledger: Ledger, deadline: Deadline) -> None:
    """Mark the columns that can join the best family, or replace one of its own, as possible."""
    problem, best = ledger.problem, ledger.best
    # Rounding is of the size of the largest cost, so near misses are left to the tree.
    exact = (problem.costs == np.round(problem.costs)).all() and problem.costs.sum() < 2**53
    margin = 0 if exact else tolerance(problem, problem.costs.max())
    for owner, columns in enumerate(best):
        for dropped in (*columns, EMPTY) if len(columns) < problem.sparsity else columns:
            if deadline.expired:
                raise OutOfTime
            rest = tuple(column for column in columns if column != dropped)
            family = (*best[:owner], rest, *best[owner + 1 :])
            costs = problem.cost(family) + single_changes(problem, family)[owner]
            ledger.possible |= costs <= ledger.limit - margin


class _Families:
    """The families of a problem that cost at most ``limit``."""

    def __init__(self, problem: FamilyProblem, limit: float, deadline: Deadline) -> None:
        self._limit, self._tolerance = limit, tolerance(problem, limit)
        self._deadline, self._any_size = deadline, problem.any_size
        problem, self.columns = reduced(problem, limit)
        self._shape = (problem.components, max(1, min(problem.sparsity, problem.columns)))
        matrix, costs = problem.matrix, problem.costs
        # The rows that bind the first set go first, so that its search reads few words.
        order = np.argsort(costs[:, 1:].min(axis=1) == costs[:, :-1].min(axis=1), kind="stable")
        bits = pack_columns(from_rows(order.argsort()[matrix.indices], matrix.indptr, len(order)))
        self._tree = new_tree(bits, costs[order], score_weights(problem)[order], self._shape[1])
        self._labels = np.append(self.columns, EMPTY)
        self.steps = 0

    def walk(
        self,
        batch: int,
        cheaper: bool = False,
        max_size: int = _NO_LIMIT,
        required: int = EMPTY,
        banned: int = EMPTY,
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield families and their costs. ``required`` and ``banned`` are places in ``columns``."""
        limit = self._limit + self._tolerance * (-2 if cheaper else 1)
        any_one = self._any_size and max_size == _NO_LIMIT
        question = (limit, self._tolerance, max_size, required, banned, any_one, NOT_STARTED, 0)
        batch = max(1, min(batch, 10**6 // (self._shape[0] * self._shape[1])))
        whole = self._tree, np.array([question], WALK)
        for slots, costs, steps, is_last in stretches(whole, (batch, *self._shape)):
            self.steps += steps
            if len(slots):
                yield self._labels[slots], costs
            if self._deadline.expired and not is_last:
                raise OutOfTime

    def first(self, **question: int) -> tuple[np.ndarray, np.ndarray]:
        """One family that answers the question, or none."""
        if self._deadline.expired:
            raise OutOfTime
        return next(self.walk(1, **question), (np.empty(0), np.empty(0)))  # type: ignore[arg-type]
