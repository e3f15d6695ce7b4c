"""One matrix under repair. Scans feed a pool of constraints, and a tabu search meets the pool."""

import math

import numpy as np
from numpy.random import Generator

from designkit.searching.constraints.scanning import Scanner, packed
from designkit.searching.local import kernels
from verifiers.bits import ONE, unpack
from verifiers.claims import Claim
from verifiers.deadline import Deadline
from verifiers.symmetry import orbit_labels

_WORK_OF_CALLS = 10**5  # what the Python around one scan costs, in operations on words
_LEAST_WALK = 10 * _WORK_OF_CALLS
_MOST_ROOM = 200_000  # constraints from one scan; every step passes over the pool
_MEMORY = 6  # the scans that a constraint outlasts unseen, for each unit of its weight
_DECAY = 0.9  # of the weights at each scan, so that old troubles fade


class Walker:
    """``ones`` is columns by rows. Each generator moves rows and columns together, and the matrix
    takes from ``ones`` the first cell of each orbit. ``weight`` is 0 unless columns need one."""

    def __init__(
        self,
        claim: Claim,
        ones: np.ndarray,
        weight: int,
        generators: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        count, self.rows = ones.shape
        nothing = np.empty((0, self.rows), int), np.empty((0, count), int)
        self.row_moves, column_moves = generators or nothing
        condition = claim.condition(self.rows, weight)
        self._scanner = scanner = Scanner(condition, count, column_moves)
        self._margin = condition.rows_needed
        self._form = kernels.Form(scanner.split, scanner.k, self._margin, weight)
        self._cells = _cells(self.row_moves, column_moves, scanner.width)
        self._columns = packed(ones.ravel()[self._cells.orbit_of])
        free_cells = int(np.count_nonzero(self._cells.following < 0))
        self._room = min(200 + 16 * free_cells * min(self._margin, 3), _MOST_ROOM)
        self._constraints = np.empty((0, scanner.width), np.uint32)
        self._weights, self._ages = np.empty(0, np.int64), np.empty(0, np.int64)
        self.fewest_broken = math.inf
        self.spent = 0

    @property
    def ones(self) -> np.ndarray:
        return unpack(self._columns[:-1], self.rows)

    def inherit(self, other: "Walker") -> None:
        """Keep the constraints that were hard in a matrix with the same columns."""
        self._constraints, self._ages = other._constraints, other._ages
        self._weights = np.ones_like(self._ages)

    def usefulness(self) -> np.ndarray:
        """For each row, the pooled constraints that could not spare it."""
        rows = self._scanner.served(self._columns, self._constraints)
        tight = np.bitwise_count(rows).sum(axis=1) <= self._margin
        return unpack(rows[tight], self.rows).sum(axis=0)

    def repair(self, work: float, random: Generator, deadline: Deadline) -> bool:
        """Spend about ``work`` more operations on words. True once a scan finds no fault."""
        end, weight = self.spent + work, self._form.weight
        while self.spent < end and not deadline.expired:
            scan = self._scanner.scan(self._columns, self.rows, self._margin, 1, self._room, random)
            self.spent += scan.work + _WORK_OF_CALLS + 30 * len(self._constraints)
            self._merge(scan.constraints, scan.work)
            is_even = not weight or (self.ones.sum(axis=1) == weight).all()
            if is_even and scan.is_clean:
                return True
            if is_even and len(scan.constraints) < self._room:
                self.fewest_broken = min(self.fewest_broken, scan.broken)
            if not (is_even or len(self._constraints)):  # the walk needs one, and any will do
                self._merge(np.arange(self._scanner.width, dtype=np.uint32)[None], 0)
            if len(self._constraints):
                self._walk(max(_LEAST_WALK, 2 * scan.work, 100 * len(self._constraints)), random)
        return False

    def _merge(self, found: np.ndarray, scan_work: int) -> None:
        """Forget a constraint that has long had rows to spare; later, if scans are dear."""
        every = np.concatenate([self._constraints, found])
        hashes = every @ np.random.default_rng(0).integers(2**63, size=every.shape[1])
        _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        weights = np.pad(self._weights, (0, len(found)), constant_values=1)[first]
        ages = np.pad(self._ages + 1, (0, len(found)))[first]
        ages[inverse[len(self._constraints) :]] = 0
        kept = ages <= _MEMORY * weights + scan_work // (30 * len(first) + 1)
        self._constraints, self._ages = every[first[kept]], ages[kept]
        self._weights = (1 + (weights[kept] - 1) * _DECAY).round().astype(np.int64)

    def _walk(self, work: int, random: Generator) -> None:
        size = len(self._constraints)
        marks = np.bitwise_or.reduce(self._cells.marks[self._constraints.T], axis=0)
        counts, tight = np.empty(size, np.int32), np.empty(size + 1, np.uint32)
        pool = kernels.WeightedConstraints(self._constraints, self._weights, marks, counts, tight)
        draws = random.integers(2**62, size=work // (3 * size + 300) + 2)
        self.spent += work - kernels.walk(self._columns, pool, self._cells, self._form, draws, work)


def _cells(row_moves: np.ndarray, column_moves: np.ndarray, width: int) -> kernels.CellOrbits:
    rows, columns = row_moves.shape[1], column_moves.shape[1]
    moves = column_moves[:, :, None] * rows + row_moves[:, None, :]
    orbits = orbit_labels(moves.reshape(len(moves), columns * rows))
    order, following = np.argsort(orbits, kind="stable"), np.full(len(orbits), -1)
    is_joined = orbits[order[1:]] == orbits[order[:-1]]
    following[order[:-1][is_joined]] = order[1:][is_joined]
    marks = np.append(ONE << (orbit_labels(column_moves) % 64).astype(np.uint64), np.uint64(0))
    return kernels.CellOrbits(
        orbit_of=orbits.reshape(columns, rows),
        following=following,
        marks=marks,
        scores=np.zeros(len(orbits), np.int64),
        flipped_at=np.full(len(orbits), -1000),
        options=np.empty(rows * width, np.int64),
    )
