"""Which rows serve a constraint, and which constraints have few such rows.

A constraint lists columns, the first ``split`` on one side and the rest on the other. If ``k`` is
0, a row serves it by holding all of the first side and none of the second. Otherwise each side is a
family of sets of ``k`` places, and a row serves it by meeting more sets of one than of the other.
Counts are compared modulo 8, which is why a family may have at most 7 sets.
Unused places name a last column that is all zeros.
"""

import numpy as np

from verifiers.bits import ZERO
from verifiers.compiled import kernel, popcount, subroutine

FOUND, BROKEN, WORK = range(3)
_GAINS, _ORDER, _SUMS, _ENDS, _PICKS, _SIZES = range(6)  # the lines of the scratch ``numbers``


@subroutine
def served(
    columns: np.ndarray, constraints: np.ndarray, at: int, split: int, k: int, word: int, flip: int
) -> np.uint64:
    """One word of the rows that would serve constraint ``at``, were column ``flip`` inverted."""
    width = constraints.shape[1]
    if k == 0:
        rows = ~ZERO
        for place in range(width):
            column = constraints[at, place]
            ones = columns[column, word]
            rows &= ~ones if (column == flip) != (place >= split) else ones
        return rows
    low = middle = high = met = ZERO
    left = k
    for place in range(width):
        column = constraints[at, place]
        met |= ~columns[column, word] if column == flip else columns[column, word]
        left -= 1
        if left == 0:  # add this set to each row's count, or subtract it
            sign = ZERO if place < split else ~ZERO
            carry = (low ^ sign) & met
            high ^= (middle ^ sign) & carry
            low, middle, met, left = low ^ met, middle ^ carry, ZERO, k
    return low | middle | high


@kernel
def fill_served(
    columns: np.ndarray, constraints: np.ndarray, split: int, k: int, rows: np.ndarray
) -> None:
    for at in range(len(rows)):
        for word in range(rows.shape[1]):
            rows[at, word] = served(columns, constraints, at, split, k, word, np.int64(-1))


@subroutine
def _rank_by_gain(
    columns: np.ndarray, head: np.ndarray, rows: np.ndarray, size: int, numbers: np.ndarray
) -> None:
    """A counting sort puts the columns that cover most of ``rows`` first, and the head's last."""
    gains, order, sums, ends = numbers[_GAINS], numbers[_ORDER], numbers[_SUMS], numbers[_ENDS]
    count = len(columns) - 1
    for key in range(size + 3):
        ends[key] = 0
    for column in range(count):
        gains[column] = 0
        for word in range(len(rows)):
            gains[column] += popcount(rows[word] & columns[column, word])
    for column in head:
        gains[column] = -1
    for column in range(count):
        ends[size - gains[column] + 1] += 1
    for key in range(size + 1):
        ends[key + 1] += ends[key]
    for column in range(count):
        order[ends[size - gains[column]]] = column
        ends[size - gains[column]] += 1
    for at in range(count):
        sums[at + 1] = sums[at] + gains[order[at]]


@kernel
def scan_covers(
    columns: np.ndarray,
    heads: np.ndarray,
    margin: int,
    most: int,
    found: np.ndarray,
    totals: np.ndarray,
    stack: np.ndarray,
    numbers: np.ndarray,
) -> None:
    """List the constraints that start with one of ``heads`` and have at most ``most`` rows.

    Once ``found`` is half full only broken ones are added. It stops when that is full, or when
    ``totals[WORK]`` is spent.
    """
    count, words, r = len(columns) - 1, columns.shape[1], heads.shape[1]
    t = found.shape[1] - r
    order, sums, picks, sizes = numbers[_ORDER], numbers[_SUMS], numbers[_PICKS], numbers[_SIZES]
    for head in range(len(heads)):
        size = 0
        for word in range(words):
            stack[0, word] = ~ZERO
            for place in range(r):
                stack[0, word] &= columns[heads[head, place], word]
            size += popcount(stack[0, word])
        _rank_by_gain(columns, heads[head], stack[0], size, numbers)
        depth, picks[0], sizes[0], work = 0, -1, size, totals[WORK] - 3 * count * words
        while depth >= 0:
            at = picks[depth] = picks[depth] + 1
            end = at + t - depth
            if end > count - r or sizes[depth] - (sums[end] - sums[at]) > most:
                depth -= 1
                continue
            size, work = 0, work - 1 - words
            for word in range(words):
                stack[depth + 1, word] = stack[depth, word] & ~columns[order[at], word]
                size += popcount(stack[depth + 1, word])
            if depth + 1 < t:
                depth += 1
                picks[depth], sizes[depth] = at, size
            elif size <= most:
                for place in range(r):
                    found[totals[FOUND], place] = heads[head, place]
                for place in range(t):
                    found[totals[FOUND], r + place] = order[picks[place]]
                totals[FOUND] += 1
                totals[BROKEN] += size < margin
                most = most if 2 * totals[FOUND] < len(found) else margin - 1
            if work < 0 or totals[FOUND] == len(found):
                totals[WORK] = work
                return
        totals[WORK] = work


@kernel
def scan_families(
    unions: np.ndarray,
    hashes: np.ndarray,
    families: np.ndarray,
    margin: int,
    most: int,
    found: np.ndarray,
    totals: np.ndarray,
    table: np.ndarray,
    links: np.ndarray,
) -> None:
    """The same for pairs of families that hash alike and share no set, as numbers of sets.

    A family's hash is the sum of its sets' hashes, so equal counts give equal hashes.
    """
    size, work = families.shape[1], totals[WORK]
    for family in range(len(families)):
        hashed = 0
        for place in range(size):
            hashed += hashes[families[family, place]]
        slot = (hashed >> 32) & (len(table) - 1)
        other = links[family, 0] = table[slot]
        links[family, 1], table[slot] = hashed, family
        work -= 8
        while other >= 0:
            if links[other, 1] == links[family, 1]:
                at, shared, rows = totals[FOUND], False, 0
                for place in range(size):
                    found[at, place] = families[other, place]
                    found[at, size + place] = families[family, place]
                    for across in range(size):
                        shared |= families[other, place] == families[family, across]
                for word in range(0 if shared else unions.shape[1]):
                    rows += popcount(
                        served(unions, found, at, size, np.int64(1), word, np.int64(-1))
                    )
                work -= 8 * size
                if not shared and rows <= most:
                    totals[FOUND] += 1
                    totals[BROKEN] += rows < margin
                    most = most if 2 * totals[FOUND] < len(found) else margin - 1
                if work < 0 or totals[FOUND] == len(found):
                    totals[WORK] = work
                    return
            other = links[other, 0]
    totals[WORK] = work
