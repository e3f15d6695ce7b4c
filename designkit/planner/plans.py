"""A plan: the design chosen for a claim, before it is built."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import Struct

from designkit.bounds import Bound
from designkit.constructions.recipe import MAX_ONES, Job, Recipe
from designkit.design import Basis, Design, Provenance
from verifiers.claims import Claim
from verifiers.deadline import Deadline, Progress
from verifiers.errors import InputError, whole_number


class Alternative(Struct, frozen=True):
    """The best that another method can do."""

    method: str
    rows: int
    basis: Basis
    recipe: str


@dataclass(frozen=True)
class Plan:
    """``build()`` gives ``rows`` x ``columns``; only a random design may come with fewer rows.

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
        if self.columns * self.max_pools_per_sample > MAX_ONES:
            raise InputError("too large to build")
        job = Job(self.columns, whole_number("seed", seed, 0), Deadline(time_limit), progress)
        matrix = self._chosen.matrix(job)
        provenance = Provenance(
            recipe=self.recipe, source=self.source, claim=self.claim, basis=self.basis
        )
        return Design(matrix, provenance=provenance, canonical=True)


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
