"""Sets of one size with equal power sums: designs for one positive and a few wrong tests."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from designkit.bounds import sperner_rows
from designkit.constructions.matrices import from_flags
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from designkit.fields import prime_power
from verifiers.conditions import Cover
from verifiers.matrix import Matrix

_LARGEST_MARGIN, _MOST_ROWS, _MOST_COUNTS = 4, 64, 3 * 10**7


@construction("checksums", Cover, "Graham and Sloane (1980)")
def equal_checksums(need: Need, planner: Planner) -> Iterator[Recipe]:
    """Two sets with the same sums of powers 1 to e - 1 each have e elements that the other lacks.

    Newton's identities say so, in a field whose characteristic is at least e.
    """
    goal = need.goal
    if not (goal.r == goal.t == 1 < goal.margin <= _LARGEST_MARGIN):
        return
    sums = goal.margin - 1
    for rows in range(sperner_rows(need.columns) + sums, _MOST_ROWS):
        weight, classes = int(min(rows // 2, need.max_weight)), _modulus(rows, sums) ** sums
        if rows * weight * classes > _MOST_COUNTS:
            return
        if (columns := -(-math.comb(rows, weight) // classes)) >= need.columns:
            yield Recipe(
                text=f"the {weight}-subsets of {rows} rows that agree in {sums} power "
                f"sum{'s' * (sums > 1)} modulo {_modulus(rows, sums)}",
                rows=rows,
                columns=columns,
                weight=weight,
                pool_size=columns,
                regular=True,
                build=partial(_build, rows, weight, sums),
            )
            return


def _modulus(rows: int, sums: int) -> int:
    """A single sum needs no field."""
    return rows if sums == 1 else next(q for q in count(rows) if prime_power(q) == (q, 1))


def _build(rows: int, weight: int, sums: int, job: Job) -> Matrix:
    """Count the subsets of the first rows by size and sums, and read off those of the commonest."""
    modulus = _modulus(rows, sums)
    shape = (modulus,) * sums
    states = np.arange(modulus**sums).reshape(shape)
    # earlier[row][state] is the state before that row was taken.
    earlier = [
        np.roll(states, [row**power for power in range(1, sums + 1)], range(sums)).ravel()
        for row in range(rows)
    ]
    counts = np.zeros((rows + 1, weight + 1, states.size), np.int32)
    counts[0, 0, 0] = 1
    for row in range(rows):
        counts[row + 1] = counts[row]
        counts[row + 1, 1:] += counts[row][:-1, earlier[row]]
        counts[row + 1].clip(max=job.columns, out=counts[row + 1])
    rank, left = np.arange(job.columns), np.full(job.columns, weight)
    state = np.full(job.columns, counts[rows, weight].argmax())
    flags = np.empty((rows, job.columns), bool)
    for row in reversed(range(rows)):
        without = counts[row, left, state]
        flags[row] = taken = rank >= without
        rank -= without * taken
        left -= taken
        state = np.where(taken, earlier[row][state], state)
    return from_flags(flags.T)
