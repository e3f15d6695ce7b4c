"""What a search hands to one trial of a method, and what it gets back."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from designkit.design import Design
from designkit.searching.groups.permutations import MAX_ORDER, generate
from designkit.searching.words import MAX_WORD_ROWS
from designkit.store import orbits
from designkit.store.orbits import Column, Permutation
from verifiers.claims import Claim
from verifiers.matrix import Matrix

MAX_ROWS, MAX_COLUMNS = 4096, 300_000


class Candidate(Struct, frozen=True):
    """A design, not verified yet: the orbits of ``base`` under a group of this ``order``."""

    rows: int
    columns: int
    base: list[Column]
    recipe: str
    generators: list[Permutation] = []
    order: int = 1
    source: str = ""

    def matrix(self) -> Matrix:
        return orbits.to_matrix(orbits.expand(self.base, self.generators, self.columns), self.rows)

    def ones(self) -> np.ndarray:
        """Columns-by-rows booleans."""
        return self.matrix().T.toarray().astype(bool)

    def is_well_formed(self) -> bool:
        """For candidates that come from a file."""
        longest = max(map(len, self.base), default=0)
        return (
            0 < self.rows <= MAX_ROWS
            and 0 < self.columns <= MAX_COLUMNS
            and self.columns * longest * len(self.generators) <= 10 * orbits.MAX_STEPS
            and all(orbits.are_rows(column, self.rows) for column in self.base)
            and all(orbits.is_permutation(moves, self.rows) for moves in self.generators)
            and len(orbits.expand(self.base, self.generators, self.columns)) == self.columns
        )


def from_ones(
    ones: np.ndarray, recipe: str, source: str = "", moves: np.ndarray | None = None, order: int = 1
) -> Candidate:
    """``ones`` is columns by rows, and the row permutations ``moves`` permute its columns."""
    columns = [tuple(np.flatnonzero(column).tolist()) for column in ones]
    generators = [] if moves is None else list(map(tuple, moves.tolist()))
    base = orbits.base_columns(columns, generators) if generators else columns
    count = len(set(columns)) if generators else len(columns)
    return Candidate(ones.shape[1], count, base, recipe, generators, order, source)


def from_design(design: Design) -> Candidate:
    told, (rows, columns) = design.provenance, design.shape
    listed = orbits.to_columns(design.matrix)
    generators = orbits.true_symmetries(listed, rows, told.symmetries)
    base = orbits.base_columns(listed, generators) if generators else listed
    order = 1
    if generators and rows <= MAX_WORD_ROWS:  # only the searches on words ask for it
        group = generate(np.array(generators))
        order = group.order if group else MAX_ORDER
    return Candidate(rows, columns, base, told.recipe, generators, order, told.source)


def origin(recipe: str) -> str:
    """The first step of a recipe. Keeping every later one would make it grow without end."""
    return re.split(r"; | \[\d+ x ", recipe)[0]


def under(order: int) -> str:
    """The end of a step of a recipe."""
    return f" under a group of order {order}" if order > 1 else ""


class Trial(NamedTuple):
    """Look for ``columns`` columns in ``rows`` rows, or do better as ``fixed_rows`` allows.

    ``record`` is the most columns that earlier trials of the same tactic got. A trial counts its
    steps, so its result does not depend on the clock unless ``seconds`` run out.
    """

    claim: Claim
    rows: int
    columns: int
    fixed_rows: bool
    record: int
    round: int
    seed: tuple[int, ...]
    seconds: float


class Tactic(NamedTuple):
    """One way to look. It is tried in proportion to its ``share`` and to how well it has done.

    A ``steady`` one finds an improvement or nothing, so its past says little and is ignored.
    """

    name: str
    share: float
    run: Callable[[Trial], Candidate | None]
    steady: bool = False
