"""A plan: the design chosen for a claim, before it is built."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import Struct

from designkit.bounds import Bound
from designkit.constructions.recipe import MAX_ONES, Job, Recipe
from designkit.design import Basis, Design, Provenance
from designkit.planner.checking import checked
from verifiers.claims import Claim
from verifiers.deadline import Deadline, Progress
from verifiers.errors import InputError, whole_number

_MOST_SYMMETRIC_ROWS = 5000


class Alternative(Struct, frozen=True):
    """The best that another method can do."""

    method: str
    rows: int
    basis: Basis
    recipe: str


@dataclass(frozen=True)
class Plan:
    """``build()`` gives a design of exactly ``rows`` x ``columns``.

    No pool holds more than ``max_pool_size`` items, and no item is in more than
    ``max_pools_per_sample`` pools. ``failure_probability`` goes with the basis "probable".
    """

    claim: Claim
    rows: int
    columns: int
    method: str
    recipe: str
    source: str
    basis: Basis
    failure_probability: float | None
    max_pool_size: int
    max_pools_per_sample: int
    lower_bound: Bound
    runners_up: tuple[Alternative, ...]
    note: str
    _chosen: Recipe = field(repr=False, compare=False)

    def build(
        self,
        seed: int = 0,
        verify: bool | None = None,
        time_limit: float | None = 60,
        progress: Progress | None = None,
    ) -> Design:
        """Make the design. The same seed gives the same one.

        It is verified if that is quick. ``verify=True`` insists, and raises ``OutOfTime`` if
        ``time_limit`` seconds do not suffice; ``verify=False`` skips the check.
        """
        recipe = self._chosen
        job = Job(self.columns, whole_number("seed", seed, 0), Deadline(time_limit), progress)
        ones = min(self.columns * recipe.ones_per_column, self.rows * self.max_pool_size)
        if max(ones, self.rows, self.columns) > MAX_ONES:
            size = f"{self.rows:,} x {self.columns:,}"
            raise InputError(
                f"a design of {size} can be planned, but is too large to build "
                f"(over {MAX_ONES:,} ones); ask for fewer columns"
            )
        matrix = recipe.matrix(job)
        if matrix.shape != (self.rows, self.columns):
            raise RuntimeError(f"{self.recipe} gave the shape {matrix.shape}")
        design = Design(matrix, provenance=self._provenance(job.seed), canonical=True)
        return checked(design, verify, job)

    def _provenance(self, seed: int) -> Provenance:
        recipe = self._chosen
        symmetric = self.columns == recipe.columns and self.rows <= _MOST_SYMMETRIC_ROWS
        moves = recipe.symmetries() if recipe.symmetries and symmetric else ()
        return Provenance(
            recipe=self.recipe,
            source=self.source,
            claim=self.claim,
            basis=self.basis,
            failure_probability=self.failure_probability,
            seed=seed if recipe.density < 1 else None,
            symmetries=tuple(tuple(map(int, move)) for move in moves),
        )


def ingredients(recipe: Recipe) -> Iterator[Recipe]:
    """The recipe and all that go into it."""
    yield recipe
    for part in recipe.parts:
        yield from ingredients(part)


def describe(recipe: Recipe) -> str:
    parts = (f" [{part.rows} x {part.columns}: {describe(part)}]" for part in recipe.parts)
    return recipe.text + "".join(parts)


def basis_of(recipe: Recipe) -> Basis:
    """A design is only as sure as its least sure ingredient."""
    return max((part.basis for part in ingredients(recipe)), key=list(Basis).index)
