"""The memory of a walk through the extensions of a matrix; see ``extension``."""

from typing import NamedTuple

import numpy as np

from verifiers.nonexistence.levels import Level
from verifiers.nonexistence.slices import empty_tables

BRANCH = 0
LABELS = 256
UNUSED = 2**32 - 1
"""Pads a matrix's line of columns."""
MOST_CANDIDATES = 8192
DONE, INVALID, OUT_OF_LABELS, FULL, TOO_MANY, STOPPED = range(-1, -7, -1)
"""What the walk gives in place of the depth of its next node."""
PARENT, CHILDREN, USED_LABELS = range(3)


class Walk(NamedTuple):
    """The depth of a node is its number of columns, with the parent's."""

    totals: np.ndarray  # the parent's columns, the children and the labels so far
    chosen: np.ndarray  # [depth] as sides
    candidates: np.ndarray  # the columns that can join the parent
    conflicts: np.ndarray  # [word, candidate] the bit set of those that cannot join with this one
    tables: np.ndarray  # the candidates, sliced
    weighing: np.ndarray  # [word, weight] the bit set of the candidates of that weight
    live: np.ndarray  # [depth, place] candidates, in their order
    counts: np.ndarray  # [depth] of live candidates
    labels: np.ndarray  # [depth, place]
    cursors: np.ndarray  # [depth] the place to branch on next
    lacking: np.ndarray  # [depth] value that is still needed
    slack: np.ndarray  # [depth, side] the parent's value less that residual's; last, the budget
    children: np.ndarray  # [child] its columns
    marks: np.ndarray  # a bit for each column
    trial: np.ndarray  # columns under test
    bad: np.ndarray  # which of those fail
    forced: np.ndarray  # [weight] the sides that a further column must hold
    links: np.ndarray  # [label] its latest place, then [LABELS + place] the one before
    colours: np.ndarray
    scratch: np.ndarray  # [place] for whoever proposes the labels


def empty_walk(level: Level, children: int) -> Walk:
    depths, most = level.columns + 2, min(len(level.universe), MOST_CANDIDATES)
    return Walk(
        totals=np.zeros(3, np.int64),
        chosen=np.empty(depths, np.uint64),
        candidates=np.empty(len(level.universe), np.uint64),
        conflicts=np.empty((most // 64 + 1, most + 8), np.uint64),
        tables=empty_tables(most),
        weighing=np.empty((most // 64 + 1, len(level.values)), np.uint64),
        live=np.empty((depths, most), np.uint32),
        counts=np.empty(depths, np.int64),
        labels=np.empty((depths, most), np.uint8),
        cursors=np.empty(depths, np.int64),
        lacking=np.empty(depths, np.int64),
        slack=np.empty((depths, level.sides + 1), np.int64),
        children=np.empty((children, level.columns), np.uint32),
        marks=np.empty(max(1, 2**level.rows // 64), np.uint64),
        trial=np.empty(most, np.uint64),
        bad=np.empty(len(level.universe), bool),
        forced=np.empty(len(level.values), np.uint64),
        links=np.full(LABELS + most, -1, np.int64),
        colours=np.empty((3, max(depths, level.sides)), np.uint64),
        scratch=np.empty(most, np.uint32),
    )
