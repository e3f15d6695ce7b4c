"""The tree of all matrices on the way to a design: a trunk, and cubes that share nothing.

Whoever supplies the labels, a search or a stored proof, goes through this one order of work.
"""

from collections.abc import Callable, Iterator

import numpy as np

from verifiers.errors import GaveUp, InputError, OutOfTime
from verifiers.nonexistence import extension
from verifiers.nonexistence.cases import Case
from verifiers.nonexistence.definitions import Lists, empty_lists
from verifiers.nonexistence.levels import Cuts, Level, levels
from verifiers.nonexistence.walk import (
    CHILDREN,
    FULL,
    INVALID,
    MOST_CANDIDATES,
    OUT_OF_LABELS,
    STOPPED,
    TOO_MANY,
    UNUSED,
    USED_LABELS,
    Walk,
    empty_walk,
)

# The trunk ends at the first level with this many matrices, which are dealt out among the cubes.
# A few matrices have most of the descendants, so a narrower trunk leaves cubes that take an hour.
_WIDE = 4096
# Setting up a cube takes about as long as extending this many matrices.
_SMALLEST_CUBE, _MOST_CUBES = 64, 1024
# Parents are extended this many at a time, and equal children of one batch are merged.
_BATCH = 128
_FIRST_ROOM, _MOST_CELLS = 2**14, 2**26

Labeller = Callable[[Level, Lists, Walk, np.ndarray], int]
"""Runs the walk over some parents, and gives its outcome."""


class _Overflow(GaveUp):
    """Some parents have more children than a walk may hold."""


class ResidualTree:
    """A matrix is a line of columns, padded with ``UNUSED``. A tree serves one thread."""

    def __init__(self, case: Case, cuts: Cuts) -> None:
        self.levels = levels(case, cuts)
        self._lists = empty_lists(case.capped, case.rows, case.columns)
        self._walks = [empty_walk(level, _FIRST_ROOM) for level in self.levels]
        self._roots = np.full((1 + (cuts.lightest == 0), case.columns), UNUSED, np.uint32)
        self._roots[1:, 0] = 0  # an empty column is in every residual

    def trunk(self, labeller: Labeller) -> tuple[int, list[np.ndarray]]:
        """The level at which the cubes start, and the matrices of each."""
        height, matrices = 0, self._roots
        while height < len(self.levels) and 0 < len(matrices) < _WIDE:
            height, matrices = height + 1, self._children(height, matrices, labeller)
        count = min(-(-len(matrices) // _SMALLEST_CUBE), _MOST_CUBES)
        return height, [matrices[cube::count] for cube in range(count)]

    def designs(
        self, height: int, matrices: np.ndarray, labeller: Labeller
    ) -> Iterator[np.ndarray]:
        """The designs that descend from these matrices, depth first."""
        if height == len(self.levels):
            yield from matrices
            return
        for start in range(0, len(matrices), _BATCH):
            yield from self._descendants(height, matrices[start : start + _BATCH], labeller)

    def _descendants(
        self, height: int, parents: np.ndarray, labeller: Labeller
    ) -> Iterator[np.ndarray]:
        """A batch whose children do not fit in memory is taken in halves."""
        try:
            children = self._children(height, parents, labeller)
        except _Overflow:
            if len(parents) == 1:
                raise
            for half in np.array_split(parents, 2):
                yield from self._descendants(height, half, labeller)
        else:
            yield from self.designs(height + 1, children, labeller)

    def _children(self, height: int, parents: np.ndarray, labeller: Labeller) -> np.ndarray:
        level, parents = self.levels[height], np.array(parents, order="C")
        while True:
            walk = self._walks[height]
            walk.totals.fill(0)
            if (outcome := labeller(level, self._lists, walk, parents)) != FULL:
                break
            if walk.children.size > _MOST_CELLS:
                raise _Overflow("there are too many partial designs")
            self._walks[height] = empty_walk(level, 4 * len(walk.children))
        if outcome in (INVALID, OUT_OF_LABELS):
            raise InputError("the proof leaves out a branch that it does not rule out")
        if outcome == TOO_MANY:
            raise GaveUp(f"over {MOST_CANDIDATES:,} columns can join a partial design")
        if outcome == STOPPED:
            raise OutOfTime
        lines = walk.children[: walk.totals[CHILDREN]].view(f"V{4 * level.columns}")
        distinct = b"".join(dict.fromkeys(lines.ravel().tolist()))
        return np.frombuffer(distinct, np.uint32).reshape(-1, level.columns)


class Replay:
    """A labeller that reads stored labels."""

    def __init__(self, labels: bytes, stop: np.ndarray) -> None:
        self.left, self._stop = np.frombuffer(labels, np.uint8), stop

    def __call__(self, level: Level, lists: Lists, walk: Walk, parents: np.ndarray) -> int:
        outcome = extension.replay(level, lists, walk, parents, self.left, self._stop)
        self.left = self.left[walk.totals[USED_LABELS] :]
        return outcome
