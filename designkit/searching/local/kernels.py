"""Tabu search on a pool of weighted constraints. A move flips one orbit of cells."""

from typing import Any, NamedTuple

import numpy as np

from designkit.searching.constraints.kernels import served
from verifiers.bits import ONE, ZERO
from verifiers.compiled import kernel, lowest_bit, popcount


class Pool(NamedTuple):
    """A constraint's weight grows for as long as it stays broken."""

    constraints: np.ndarray
    weights: np.ndarray
    marks: np.ndarray  # the union of its columns' marks
    counts: np.ndarray  # the rows that serve it
    tight: np.ndarray  # room to list those with no row to spare


class Cells(NamedTuple):
    """Cell (column, row) has the number column * rows + row. An orbit is known by its least."""

    orbit_of: np.ndarray  # [column, row]
    following: np.ndarray  # [cell] the next of its orbit, or -1
    marks: np.ndarray  # [column] a bit that its whole orbit shares
    scores: np.ndarray  # [orbit]
    flipped_at: np.ndarray  # [orbit]
    options: np.ndarray  # room to list orbits


@kernel
def walk(
    columns: np.ndarray,
    pool: Pool,
    cells: Cells,
    form: tuple[int, int, int, int],
    dice: np.ndarray,
    work: int,
) -> int:
    """Flip until the pool is met, or ``work`` or the ``dice`` run out. Returns the work left.

    ``form`` holds ``split``, ``k``, the margin, and the weight of every column or else 0.
    """
    constraints, weights, marks, counts, tight = pool
    orbit_of, following, column_marks, scores, flipped_at, options = cells
    split, k, margin, weight = form
    (count, rows), words, width = orbit_of.shape, columns.shape[1], constraints.shape[1]
    touched, unflipped, cost = ~ZERO, np.int64(-1), width * words
    column: Any
    last_rows = ~ZERO >> np.uint64(64 * words - rows)
    for step in range(len(dice)):
        tights, broken, target, die = 0, 0, 0, dice[step]
        for at in range(len(constraints)):
            if marks[at] & touched:
                serving, work = 0, work - cost
                for word in range(words):
                    serving += popcount(served(columns, constraints, at, split, k, word, unflipped))
                counts[at] = serving
            tight[tights] = at
            tights += counts[at] <= margin
        for place in range(tights):
            at = tight[place]
            if counts[at] < margin:  # the broken ones go first
                tight[place], tight[broken] = tight[broken], at
                weights[at] += 1
                broken += 1
        uneven, is_heavy, listed = -1, False, 0
        for column in range(count if weight else 0):
            ones = 0
            for word in range(words):
                ones += popcount(columns[column, word])
            if ones != weight:
                uneven, is_heavy = column, ones > weight
        work -= len(constraints) + count + 100
        if work < 0 or (uneven < 0 and not broken):
            break

        # List the flips that would mend a random broken constraint, or else the uneven column.
        target = tight[die % max(broken, 1)]
        focus = marks[target] if uneven < 0 else column_marks[uneven]
        for place in range(width if uneven < 0 else 1):
            column = np.int64(constraints[target, place]) if uneven < 0 else uneven
            for word in range(words if column < count else 0):
                helping = columns[column, word] if is_heavy else ~columns[column, word]
                if uneven < 0:
                    helping = served(columns, constraints, target, split, k, word, column)
                    helping &= ~served(columns, constraints, target, split, k, word, unflipped)
                helping &= last_rows if word == words - 1 else ~ZERO
                while helping:
                    options[listed] = orbit_of[column, 64 * word + lowest_bit(helping)]
                    helping &= helping - ONE
                    scores[options[listed]] = 0
                    listed += 1

        # Score each cell as if it alone flipped, which is exact when there is no group.
        for at in tight[:tights]:
            for word in range(words if marks[at] & focus else 0):
                before = served(columns, constraints, at, split, k, word, unflipped)
                counted = last_rows if word == words - 1 else ~ZERO
                counted = counted if counts[at] < margin else before
                for place in range(width if counted else 0):
                    column = np.int64(constraints[at, place])
                    is_new = column_marks[column] & focus != ZERO
                    for earlier in range(place if k else 0):
                        is_new &= constraints[at, earlier] != column
                    if not is_new:
                        continue
                    after = served(columns, constraints, at, split, k, word, column)
                    changed, work = (before ^ after) & counted, work - 2 * width - 6
                    while changed:
                        row = 64 * word + lowest_bit(changed)
                        is_lost = before & changed & ~(changed - ONE) != ZERO
                        scores[orbit_of[column, row]] += -weights[at] if is_lost else weights[at]
                        changed &= changed - ONE

        column = min(np.int64(constraints[target, (die >> 20) % width]), count - 1)
        cell, best = orbit_of[column, (die >> 30) % rows], -(1 << 62)
        for orbit in options[:listed]:
            age = step - flipped_at[orbit]
            merit = (scores[orbit] << 20) + min(age, 1 << 19)
            if age > 2 + (die >> 50) % 3 and merit > best:
                cell, best = orbit, merit
        flipped_at[cell], touched = step, column_marks[cell // rows]
        while cell >= 0:
            row = cell % rows
            columns[cell // rows, row >> 6] ^= ONE << np.uint64(row & 63)
            cell = following[cell]
    for orbit in range(len(flipped_at)):
        flipped_at[orbit] -= step
    return work
