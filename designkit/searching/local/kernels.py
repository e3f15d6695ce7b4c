"""Tabu search on a pool of weighted constraints. A move flips one orbit of cells.

As in WalkSAT, each step picks a broken constraint at random and makes the best flip that helps it.
A constraint gains weight while it stays broken, which lifts the search out of local minima. The
invariant: ``counts`` is right for every constraint, but for those with a column that just changed.
"""

from typing import NamedTuple

import numpy as np

from designkit.searching.constraints.kernels import served
from verifiers.bits import ONE, ZERO
from verifiers.compiled import kernel, lowest_bit, popcount, subroutine

_NO_FLIP = np.int64(-1)
_STEP_WORK = 100


class WeightedConstraints(NamedTuple):
    """A constraint's weight grows for as long as it stays broken."""

    constraints: np.ndarray
    weights: np.ndarray
    marks: np.ndarray  # the union of its columns' marks
    counts: np.ndarray  # the rows that serve it
    tight: np.ndarray  # room to list those with no row to spare


class Form(NamedTuple):
    """``split`` and ``k`` as for ``served``. ``weight`` is that of every column, or else 0."""

    split: int
    k: int
    margin: int
    weight: int


class CellOrbits(NamedTuple):
    """Cell (column, row) has the number column * rows + row. An orbit is known by its least."""

    orbit_of: np.ndarray  # [column, row]
    following: np.ndarray  # [cell] the next of its orbit, or -1
    marks: np.ndarray  # [column] a bit that its whole orbit shares
    scores: np.ndarray  # [orbit]
    flipped_at: np.ndarray  # [orbit]
    options: np.ndarray  # room to list orbits


@subroutine
def _recount(
    columns: np.ndarray, pool: WeightedConstraints, form: Form, touched: np.uint64
) -> tuple[int, int, int]:
    """List the tight constraints, the broken ones first. Returns how many of each, and the work."""
    constraints, weights, marks, counts, tight = pool
    tights = broken = work = 0
    for at in range(len(constraints)):
        if marks[at] & touched:
            serving, work = 0, work + constraints.shape[1] * columns.shape[1]
            for word in range(columns.shape[1]):
                rows = served(columns, constraints, at, form.split, form.k, word, _NO_FLIP)
                serving += popcount(rows)
            counts[at] = serving
        tight[tights] = at
        tights += counts[at] <= form.margin
    for place in range(tights):
        at = tight[place]
        if counts[at] < form.margin:
            tight[place], tight[broken] = tight[broken], at
            weights[at] += 1
            broken += 1
    return tights, broken, work


@subroutine
def _uneven_column(columns: np.ndarray, weight: int) -> tuple[int, bool]:
    """A column of the wrong weight or else -1, and whether it is too heavy."""
    for column in range(len(columns) - 2 if weight else -1, -1, -1):
        ones = 0
        for word in range(columns.shape[1]):
            ones += popcount(columns[column, word])
        if ones != weight:
            return column, ones > weight
    return -1, False


@subroutine
def _real_rows(rows: int, word: int) -> np.uint64:
    return ~ZERO >> np.uint64(max(0, 64 * (word + 1) - rows))


@subroutine
def _list_flips(cells: CellOrbits, column: int, word: int, rows: np.uint64, listed: int) -> int:
    """Append the orbits of these cells to the options, and return how many there are then."""
    rows &= _real_rows(cells.orbit_of.shape[1], word)
    while rows:
        orbit = cells.orbit_of[column, 64 * word + lowest_bit(rows)]
        cells.options[listed], cells.scores[orbit] = orbit, 0
        rows &= rows - ONE
        listed += 1
    return listed


@subroutine
def _mending_flips(
    columns: np.ndarray, pool: WeightedConstraints, cells: CellOrbits, form: Form, target: int
) -> int:
    """List the flips that would give constraint ``target`` one more row."""
    constraints, listed = pool.constraints, int(np.int64(0))
    for place in range(constraints.shape[1]):
        column = np.int64(constraints[target, place])
        for word in range(columns.shape[1] if column < len(cells.orbit_of) else 0):
            after = served(columns, constraints, target, form.split, form.k, word, column)
            before = served(columns, constraints, target, form.split, form.k, word, _NO_FLIP)
            listed = _list_flips(cells, column, word, after & ~before, listed)
    return listed


@subroutine
def _score(
    columns: np.ndarray,
    pool: WeightedConstraints,
    cells: CellOrbits,
    form: Form,
    tights: int,
    focus: np.uint64,
) -> int:
    """Score each cell of the columns in ``focus`` as if it alone flipped, which is exact when there
    is no group. Returns the work.
    """
    constraints, weights, marks, counts, tight = pool
    split, k, margin, _ = form
    width, work = constraints.shape[1], 0
    for listed in tight[:tights]:
        at = np.int64(listed)
        for word in range(columns.shape[1] if marks[at] & focus else 0):
            before = served(columns, constraints, at, split, k, word, _NO_FLIP)
            counted = _real_rows(cells.orbit_of.shape[1], word) if counts[at] < margin else before
            for place in range(width if counted else 0):
                column = np.int64(constraints[at, place])
                is_new = cells.marks[column] & focus != ZERO
                for earlier in range(place if k else 0):
                    is_new &= constraints[at, earlier] != column
                if not is_new:
                    continue
                after = served(columns, constraints, at, split, k, word, column)
                changed, work = (before ^ after) & counted, work + 2 * width + 6
                while changed:
                    orbit = cells.orbit_of[column, 64 * word + lowest_bit(changed)]
                    is_lost = before & changed & ~(changed - ONE) != ZERO
                    cells.scores[orbit] += -weights[at] if is_lost else weights[at]
                    changed &= changed - ONE
    return work


@subroutine
def _best_flip(cells: CellOrbits, listed: int, step: int, tenure: int, otherwise: int) -> int:
    """The best option that was not flipped in the last ``tenure`` steps. The oldest wins a tie."""
    cell, best = otherwise, -(1 << 62)
    for orbit in cells.options[:listed]:
        age = step - cells.flipped_at[orbit]
        merit = (cells.scores[orbit] << 20) + min(age, 1 << 19)
        if age > tenure and merit > best:
            cell, best = orbit, merit
    return cell


@kernel
def walk(
    columns: np.ndarray,
    pool: WeightedConstraints,
    cells: CellOrbits,
    form: Form,
    draws: np.ndarray,
    work: int,
) -> int:
    """Flip until the pool is met, or ``work`` or the random ``draws`` run out.

    Returns the work left. Each step takes its choices from different bits of one draw.
    """
    (count, rows), width, touched = cells.orbit_of.shape, pool.constraints.shape[1], ~ZERO
    for step, draw in enumerate(draws):
        tights, broken, spent = _recount(columns, pool, form, touched)
        uneven, is_heavy = _uneven_column(columns, form.weight)
        work -= spent + len(pool.constraints) + count + _STEP_WORK
        if work < 0 or (uneven < 0 and not broken):
            break
        target = np.int64(pool.tight[draw % max(broken, 1)])
        if uneven < 0:
            focus, listed = pool.marks[target], _mending_flips(columns, pool, cells, form, target)
        else:
            focus, listed = cells.marks[uneven], np.int64(0)
            for word in range(columns.shape[1]):
                evening = columns[uneven, word] if is_heavy else ~columns[uneven, word]
                listed = _list_flips(cells, uneven, word, evening, listed)
        work -= _score(columns, pool, cells, form, tights, focus)
        column = min(np.int64(pool.constraints[target, (draw >> 20) % width]), count - 1)
        at_random = cells.orbit_of[column, (draw >> 30) % rows]
        cell = _best_flip(cells, listed, step, 2 + (draw >> 50) % 3, at_random)
        cells.flipped_at[cell], touched = step, cells.marks[cell // rows]
        while cell >= 0:
            row = cell % rows
            columns[cell // rows, row >> 6] ^= ONE << np.uint64(row & 63)
            cell = cells.following[cell]
    for orbit in range(len(cells.flipped_at)):
        cells.flipped_at[orbit] -= step
    return work
