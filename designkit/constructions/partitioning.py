"""The partitioning construction for codes of distance 4, which are 1-disjunct with margin 2.

Split the rows in two, and partition each part's words of each weight into codes of distance 4.
Join every word of the i-th largest left class to every word of the i-th largest right class, for
left weights of one parity. Two joined words then differ in 4 places of one part, or in 2 of each.
The classes here are those of equal sums in an abelian group with as many elements as the part has
rows. See Brouwer, Shearer, Sloane and Smith (1990).
"""

import math
from collections.abc import Iterator
from functools import cache, partial
from itertools import product

import numpy as np

from designkit.bounds import sperner_rows
from designkit.constructions.matrices import from_flags
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from designkit.constructions.trellises import MAX_ROWS, Section, adding, first_words, path_counts
from verifiers.conditions import Cover
from verifiers.matrix import Matrix


@construction("partitioning", Cover, "Brouwer, Shearer, Sloane and Smith (1990)")
def partitioning(need: Need, planner: Planner) -> Iterator[Recipe]:
    if need.goal != Cover(1, 1, 2) or need.max_weight < 2:
        return
    for rows in range(max(8, sperner_rows(need.columns) + 1), MAX_ROWS + 1):
        weight = int(min(rows // 2, need.max_weight))
        if not planner.promising(need, rows):
            return
        # Johnson's bound spares the counting where the rows are too few.
        if math.comb(rows, weight - 1) < need.columns * weight:
            continue
        columns, left, parity = _best_split(rows, weight)
        if columns >= need.columns:
            yield Recipe(
                text=f"words of weight {weight} joined from partitions "
                f"of those of lengths {left} and {rows - left}",
                rows=rows,
                columns=columns,
                weight=weight,
                pool_size=columns,
                regular=True,
                build=partial(_build, left, rows - left, weight, parity),
            )
            return


@cache
def _classes(rows: int) -> tuple[list[Section], np.ndarray]:
    """The group has as many elements of order 2 as it can, which makes its classes most uneven."""
    twos = (rows & -rows).bit_length() - 1
    steps = adding([2] * twos + [rows >> twos] * (rows >> twos > 1), np.arange(rows))
    return steps, path_counts(steps, rows, rows, 2**60)


def _pairs(left: int, right: int, weight: int, parity: int) -> Iterator[tuple[int, ...]]:
    """The left weight, and the state and size of each class, for each pair that is joined."""
    for first in range(parity, min(left, weight) + 1, 2):
        if weight - first <= right:
            sizes = _classes(left)[1][-1, first], _classes(right)[1][-1, weight - first]
            for one, other in zip(*(np.argsort(-s, kind="stable") for s in sizes), strict=False):
                yield first, one, int(sizes[0][one]), other, int(sizes[1][other])


@cache
def _best_split(rows: int, weight: int) -> tuple[int, int, int]:
    return max(
        (sum(a * b for _, _, a, _, b in _pairs(left, rows - left, weight, parity)), left, parity)
        for left, parity in product(range(rows // 2 - 1, rows // 2 + 1), (0, 1))
    )


def _build(left: int, right: int, weight: int, parity: int, job: Job) -> Matrix:
    blocks, missing = [], job.columns
    for first, one, ones, other, others in _pairs(left, right, weight, parity):
        if count := min(ones * others, missing):
            heads = first_words(*_classes(left), first, one, -(-count // others))
            tails = first_words(*_classes(right), weight - first, other, min(count, others))
            head, tail = np.divmod(np.arange(count), others)
            blocks.append(np.hstack([heads[head], tails[tail]]))
            missing -= count
    return from_flags(np.vstack(blocks))
