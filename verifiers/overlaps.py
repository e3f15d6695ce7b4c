"""How many of some rows each column holds, for all columns at once.

The counts are bit-sliced: bit c of ``planes[level]`` is bit ``level`` of column c's count. Adding
a row then costs a few operations for each 64 columns.
"""

from typing import NamedTuple

import numpy as np

from verifiers.bits import ZERO, bit, column_lists, pack_rows
from verifiers.compiled import kernel, raised, subroutine
from verifiers.errors import GaveUp
from verifiers.matrix import Matrix

MAX_ENTRIES = 2**33


class Incidence(NamedTuple):
    """A matrix for kernels: each column's rows, and each row's bit set with a last row of zeros."""

    starts: np.ndarray
    rows: np.ndarray
    row_bits: np.ndarray


def incidence(matrix: Matrix) -> Incidence:
    if matrix.shape[0] * matrix.shape[1] > MAX_ENTRIES:
        raise GaveUp(f"the matrix has over {MAX_ENTRIES:,} entries")
    return Incidence(*column_lists(matrix), pack_rows(matrix, spare=1))


def empty_planes(matrix: Incidence) -> np.ndarray:
    """Room for counts up to the number of rows, and one more plane for carries."""
    height, words = matrix.row_bits.shape
    return np.empty((height.bit_length() + 3, words), np.uint64)


@subroutine
def count_overlaps(row_bits: np.ndarray, rows: np.ndarray, count: int, planes: np.ndarray) -> int:
    """Add up the first ``count`` of ``rows`` into ``planes``, and return the planes used."""
    words, zero_row = row_bits.shape[1], len(row_bits) - 1
    ones, twos, carries = planes[0], planes[1], planes[-1]
    for word in range(words):
        ones[word] = twos[word] = ZERO
    levels = 2
    for at in range(0, count, 4):
        first = row_bits[rows[at]]
        second = row_bits[rows[at + 1] if at + 1 < count else zero_row]
        third = row_bits[rows[at + 2] if at + 2 < count else zero_row]
        fourth = row_bits[rows[at + 3] if at + 3 < count else zero_row]
        for word in range(words):
            total, carry = _full_adder(ones[word], first[word], second[word])
            ones[word], next_carry = _full_adder(total, third[word], fourth[word])
            twos[word], carries[word] = _full_adder(twos[word], carry, next_carry)
        for level in range(2, levels):
            plane = planes[level]
            for word in range(words):
                plane[word], carries[word] = (
                    plane[word] ^ carries[word],
                    plane[word] & carries[word],
                )
        if min(at + 4, count) >> levels:
            for word in range(words):
                planes[levels, word] = carries[word]
            levels += 1
    return levels


@subroutine
def _full_adder(a: np.uint64, b: np.uint64, c: np.uint64) -> tuple[np.uint64, np.uint64]:
    return a ^ b ^ c, (a & b) | ((a ^ b) & c)


@subroutine
def forget_column(planes: np.ndarray, levels: int, column: int) -> None:
    for level in range(levels):
        planes[level, column >> 6] &= ~bit(column)


@subroutine
def largest_count(planes: np.ndarray, levels: int) -> int:
    leaders = planes[-1]
    for word in range(len(leaders)):
        leaders[word] = ~ZERO
    largest = 0
    for level in range(levels - 1, -1, -1):
        plane, seen = planes[level], ZERO
        for word in range(len(leaders)):
            seen |= leaders[word] & plane[word]
        if seen:
            largest += 1 << level
            for word in range(len(leaders)):
                leaders[word] &= plane[word]
    return largest


@subroutine
def mark_count(planes: np.ndarray, levels: int, count: int) -> None:
    """Make the last plane the bit set of the columns with this count."""
    matches = planes[-1]
    for word in range(len(matches)):
        matches[word] = ~ZERO
    for level in range(levels):
        plane, flip = planes[level], ZERO if count >> level & 1 else ~ZERO
        for word in range(len(matches)):
            matches[word] &= plane[word] ^ flip


@kernel
def largest_overlaps(
    matrix: Incidence, columns: np.ndarray, planes: np.ndarray, stop: np.ndarray
) -> np.ndarray:
    """The most rows that each of ``columns`` shares with another; if stopped, its weight."""
    overlaps = np.empty(len(columns), np.int64)
    rows = np.empty(len(matrix.row_bits), np.int64)
    for at, column in enumerate(columns):
        overlaps[at] = weight = matrix.starts[column + 1] - matrix.starts[column]
        if not raised(stop):
            for offset in range(weight):
                rows[offset] = matrix.rows[matrix.starts[column] + offset]
            levels = count_overlaps(matrix.row_bits, rows, weight, planes)
            forget_column(planes, levels, column)
            overlaps[at] = largest_count(planes, levels)
    return overlaps
