"""The one problem that every step of the exact decoder works on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verifiers.bits import column_lists
from verifiers.compiled import kernel
from verifiers.matrix import Matrix, counts
from verifiers.verdict import Family

EMPTY = -1
"""An unused slot in the array form of a family, which is components x sparsity."""


@dataclass(frozen=True, eq=False)
class FamilyProblem:
    """Find the cheapest family of sets, each of at most ``sparsity`` columns.

    ``costs[row, count]`` is the finite cost of a row that ``count`` of the sets meet, so the table
    has one column more than there are sets. Sets are non-empty, unless there is only one.
    ``matrix`` is a canonical CSC array, such as ``Design.matrix``.
    """

    matrix: Matrix
    costs: np.ndarray
    sparsity: int

    @property
    def components(self) -> int:
        return self.costs.shape[1] - 1

    @property
    def columns(self) -> int:
        return self.matrix.shape[1]

    @property
    def any_size(self) -> bool:
        return self.components == 1 and self.sparsity >= self.columns

    @cached_property
    def least_positive_cost(self) -> float:
        positive = self.costs[self.costs > 0]
        return float(positive.min()) if positive.size else 1.0

    def row_costs(self, family: Family) -> np.ndarray:
        return self.costs[np.arange(len(self.costs)), counts(self.matrix, family)]

    def cost(self, family: Family) -> float:
        """The cost by its definition, against which every engine's answers are checked."""
        return float(self.row_costs(family).sum())

    def admits(self, family: Family) -> bool:
        fewest = int(self.components > 1)
        return len(family) == self.components and all(
            fewest <= len(set(columns)) == len(columns) <= self.sparsity for columns in family
        )

    def slots(self, family: Family) -> np.ndarray:
        """The array form of a family."""
        slots = np.full((self.components, self.sparsity), EMPTY, np.int32)
        for row, columns in zip(slots, family, strict=True):
            row[: len(columns)] = columns
        return slots


def items(family: Family) -> list[int]:
    """The columns that occur in any of the sets."""
    return sorted(set().union(*family))


def size(family: Family) -> int:
    """The sizes of the sets, summed."""
    return sum(map(len, family))


def single_changes(problem: FamilyProblem, family: Family) -> np.ndarray:
    """``[set, column]``: the change in cost if that set gains the column or, holding it, loses it.

    Limits on the sizes of sets are not applied.
    """
    matrix, costs = problem.matrix, problem.costs
    rows, count = np.arange(len(costs)), counts(matrix, family)
    now = costs[rows, count]
    up = costs[rows, np.minimum(count + 1, problem.components)] - now
    down = costs[rows, np.maximum(count - 1, 0)] - now
    hits = np.array([counts(matrix, [[column] for column in columns]) for columns in family])
    changes = column_sums(matrix, up * (hits == 0))
    for owner, columns in enumerate(family):
        for column in columns:
            own = matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]
            changes[owner, column] = down[own[hits[owner, own] == 1]].sum()
    return changes


def column_sums(matrix: Matrix, weights: np.ndarray) -> np.ndarray:
    """``weights @ matrix`` for a 2-D ``weights``, without SciPy's copy of the matrix as floats."""
    sums = np.empty((len(weights), matrix.shape[1]))
    _sum_columns(*column_lists(matrix), np.array(weights, float, order="C"), sums)
    return sums


@kernel
def _sum_columns(
    starts: np.ndarray, rows: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    for column in range(len(starts) - 1):
        for line in range(len(weights)):
            total = 0.0
            for at in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                total += weights[line, np.uint32(rows[at])]
            sums[line, column] = total
