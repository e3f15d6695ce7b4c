"""Drawing random designs, and repairing the faults that verifying finds."""

from typing import NamedTuple

import numpy as np

from designkit.constructions.matrices import beside, from_flags, from_table
from designkit.constructions.recipe import Job
from verifiers.claims import Claim
from verifiers.errors import OutOfTime
from verifiers.matrix import Matrix
from verifiers.verdict import Confused, Covered, Status

_ENTRIES_AT_ONCE = 2**22


class Coins(NamedTuple):
    """Every entry is 1 with the same probability."""

    rows: int
    density: float

    @property
    def weight(self) -> int:
        return self.rows

    def draw(self, columns: int, random: np.random.Generator) -> Matrix:
        step = max(1, _ENTRIES_AT_ONCE // self.rows)
        shapes = ((min(step, columns - start), self.rows) for start in range(0, columns, step))
        return beside([from_flags(random.random(s, np.float32) < self.density) for s in shapes])

    def __str__(self) -> str:
        return f"random entries of density {self.density:.3g}"


class Words(NamedTuple):
    """Every column has one 1 in each of ``weight`` groups of ``symbols`` rows."""

    weight: int
    symbols: int

    @property
    def rows(self) -> int:
        return self.weight * self.symbols

    @property
    def density(self) -> float:
        return 1 / self.symbols

    def draw(self, columns: int, random: np.random.Generator) -> Matrix:
        table = random.integers(self.symbols, size=(columns, self.weight), dtype=np.int32)
        table += np.arange(0, self.rows, self.symbols, dtype=np.int32)
        return from_table(table, self.rows)

    def __str__(self) -> str:
        return f"random columns with a one in each of {self.weight} groups of {self.symbols} rows"


Ensemble = Coins | Words


def draw(model: Ensemble, job: Job) -> Matrix:
    return model.draw(job.columns, np.random.default_rng(job.seed))


def draw_verified(model: Ensemble, claim: Claim, spare: int, job: Job) -> Matrix:
    """Draw ``spare`` more columns than are needed, and delete one for each fault that is found."""
    random = np.random.default_rng(job.seed)
    while True:
        matrix = model.draw(job.columns + spare, random)
        for deleted in range(spare + 1):
            if job.progress:
                job.progress(deleted, spare + 1)
            if (column := _column_at_fault(matrix, claim, job)) is None:
                return matrix
            matrix = beside([matrix[:, :column], matrix[:, column + 1 :]])


def _column_at_fault(matrix: Matrix, claim: Claim, job: Job) -> int | None:
    from verifiers.verify import verify

    verdict = verify(matrix, claim, time_limit=job.deadline.remaining)
    if verdict.status is Status.UNDECIDED:
        raise OutOfTime("time ran out before a random design was verified")
    if isinstance(witness := verdict.witness, Covered):
        return max(witness.columns)
    if isinstance(witness, Confused):
        return max(column for part in witness.first + witness.second for column in part)
    return None
