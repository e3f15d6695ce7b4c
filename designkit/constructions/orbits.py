"""Small designs for r > 1 whose rows are the orbits of a few blocks under a group.

``python -m benchmarks.find_orbit_designs`` found the blocks in orbits.jsonl, and checks them.
"""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from msgspec import Struct, json

from designkit.constructions.groups import Blocks, affine_group, orbit, projective_group
from designkit.constructions.matrices import beside, canonical, from_table
from designkit.constructions.recipe import Need, Planner, Recipe, construction
from designkit.constructions.residuals import with_fewest_rows
from designkit.design import Basis
from designkit.fields import finite_field
from verifiers.conditions import Cover, implies

TABLE = Path(__file__).with_suffix(".jsonl")


class Group(Struct, frozen=True, array_like=True):
    """Maps of GF(q), perhaps with infinity, whose multipliers are powers of this ``index``.

    ``kind`` is "affine", "affine+1" or "projective". ``semilinear`` adds the field's automorphisms.
    """

    kind: str
    q: int
    index: int
    semilinear: bool

    @property
    def points(self) -> int:
        return self.q + (self.kind != "affine")

    def generators(self) -> list[np.ndarray]:
        field = finite_field(self.q)
        moves = (projective_group if self.kind == "projective" else affine_group)(field, self.index)
        moves += [field.power(field.elements, field.prime)] * self.semilinear
        return [np.append(move, self.q)[: self.points] for move in moves]


class OrbitDesign(Struct, frozen=True):
    """``weight`` is the most rows that hold one column."""

    cover: Cover
    rows: int
    weight: int
    group: Group
    blocks: tuple[tuple[int, ...], ...]

    def orbits(self) -> list[Blocks]:
        return [orbit([block], self.group.generators()) for block in self.blocks]

    def recipe(self) -> Recipe:
        group, count = self.group, len(self.blocks)
        return Recipe(
            text=f"the images of {count} block{'s' * (count > 1)} under "
            f"{group.kind.removesuffix('+1')} maps of GF({group.q})",
            rows=self.rows,
            columns=group.points,
            weight=self.weight,
            pool_size=max(map(len, self.blocks)),
            regular=group.kind != "affine+1",
            basis=Basis.COMPUTATION,
            build=lambda job: canonical(
                beside([from_table(blocks.table, group.points) for blocks in self.orbits()]).T
            ),
            symmetries=self._symmetries,
        )

    def _symmetries(self) -> np.ndarray:
        moves = [np.array(blocks.block_symmetries()) for blocks in self.orbits()]
        tops = np.cumsum([0] + [move.shape[1] for move in moves])
        return np.hstack([move + top for move, top in zip(moves, tops, strict=False)])


@cache
def orbit_designs() -> list[OrbitDesign]:
    return json.Decoder(OrbitDesign).decode_lines(TABLE.read_bytes())


def _serving(goal: Cover) -> list[OrbitDesign]:
    serving = (d for d in orbit_designs() if d.cover.r == goal.r and implies(d.cover, goal))
    return sorted(serving, key=lambda design: design.rows)


def _margin(cover: Cover, t: int) -> int:
    return cover.margin if t <= cover.t else 0


@construction("orbits", Cover, "designkit's search of group orbits")
def orbits_as_rows(need: Need, planner: Planner) -> Iterator[Recipe]:
    wide = [d for d in planner.once(_serving, need.goal) if d.group.points >= need.columns]
    for design in wide[:5]:
        smallest, margin = min(map(len, design.blocks)), partial(_margin, design.cover)
        yield with_fewest_rows(design.recipe(), smallest, margin, need)
