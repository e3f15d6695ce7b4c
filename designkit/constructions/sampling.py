"""Drawing random designs, and making them smaller by verifying and repairing."""

from typing import NamedTuple

import numpy as np

from designkit.constructions.matrices import beside, from_flags, from_table
from designkit.constructions.recipe import Job
from verifiers.claims import Claim
from verifiers.errors import OutOfTime
from verifiers.matrix import Matrix
from verifiers.verdict import Confused, Covered, Status

_ENTRIES_AT_ONCE = 2**22
_SHRINKING_STEPS = 5


class Coins(NamedTuple):
    """Every entry is 1 with the same probability."""

    rows: int
    density: float

    @property
    def weight(self) -> int:
        return self.rows

    def scaled(self, share: float) -> "Coins":
        return Coins(max(1, round(self.rows * share)), self.density)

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

    def scaled(self, share: float) -> "Words":
        return Words(self.weight, max(1, round(self.symbols * share)))

    def draw(self, columns: int, random: np.random.Generator) -> Matrix:
        table = random.integers(self.symbols, size=(columns, self.weight), dtype=np.int32)
        table += np.arange(0, self.rows, self.symbols, dtype=np.int32)
        return from_table(table, self.rows)

    def __str__(self) -> str:
        return f"random columns with a one in each of {self.weight} groups of {self.symbols} rows"


Model = Coins | Words


def draw(model: Model, job: Job) -> Matrix:
    return model.draw(job.columns, np.random.default_rng(job.seed))


def draw_verified(model: Model, claim: Claim, repairs: int, job: Job) -> Matrix:
    """Draw until the claim holds, then bisect for a smaller model that ``repairs`` can mend.

    The effort is counted in repairs and not in seconds, so that a seed gives one design.
    """
    random = np.random.default_rng(job.seed)
    best = None
    while best is None:
        best = _repaired(model, claim, 0, job, random)
    low, high = 0.2, 1.0
    for step in range(_SHRINKING_STEPS if repairs else 0):
        if job.progress:
            job.progress(step, _SHRINKING_STEPS)
        share = (low + high) / 2
        try:
            smaller = _repaired(model.scaled(share), claim, repairs, job, random)
        except OutOfTime:
            break
        best, low, high = (best, share, high) if smaller is None else (smaller, low, share)
    return best


def _repaired(
    model: Model, claim: Claim, repairs: int, job: Job, random: np.random.Generator
) -> Matrix | None:
    """Redraw one column of each witness, after Moser and Tardos."""
    from verifiers.verify import verify

    matrix = model.draw(job.columns, random)
    for _ in range(repairs + 1):
        verdict = verify(matrix, claim, time_limit=job.deadline.remaining)
        if verdict.status is Status.UNDECIDED:
            raise OutOfTime("time ran out before a random design was verified")
        if isinstance(witness := verdict.witness, Covered):
            blamed = set(witness.columns)
        elif isinstance(witness, Confused):
            blamed = {column for part in witness.first + witness.second for column in part}
        else:
            return matrix
        column = random.choice(sorted(blamed))
        matrix = beside([matrix[:, :column], model.draw(1, random), matrix[:, column + 1 :]])
    return None
