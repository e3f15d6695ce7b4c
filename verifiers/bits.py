"""Columns as bit sets: row i is bit i % 64 of word i // 64."""

import numpy as np

from verifiers.compiled import kernel, popcount
from verifiers.matrix import Matrix

ZERO = np.uint64(0)
ONE = np.uint64(1)


def pack_columns(matrix: Matrix) -> np.ndarray:
    """One row of uint64 words for each column of the matrix."""
    packed = np.zeros((matrix.shape[1], (matrix.shape[0] + 63) // 64), np.uint64)
    _set_bits(packed, *column_lists(matrix), False)
    return packed


def pack_rows(matrix: Matrix, spare: int = 0) -> np.ndarray:
    """One row of uint64 words for each row of the matrix, then ``spare`` rows of zeros."""
    packed = np.zeros((matrix.shape[0] + spare, (matrix.shape[1] + 63) // 64), np.uint64)
    _set_bits(packed, *column_lists(matrix), True)
    return packed


def column_lists(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """``starts, rows`` in one array type, so that kernels that take them compile once."""
    rows = np.asarray(matrix.indices, np.int32).view()
    rows.flags.writeable = False
    return matrix.indptr.astype(np.int64), rows


def pack(flags: np.ndarray) -> np.ndarray:
    """Pack the last axis of a boolean array into uint64 words."""
    packed = np.zeros((*flags.shape[:-1], (flags.shape[-1] + 63) // 64 * 8), np.uint8)
    packed[..., : (flags.shape[-1] + 7) // 8] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(words: np.ndarray, length: int) -> np.ndarray:
    """The inverse of ``pack``."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=length, bitorder="little").view(bool)


@kernel
def bit(position: int) -> np.uint64:
    """The mask of ``position`` within its word, which is ``position >> 6``."""
    return ONE << np.uint64(position & 63)


@kernel
def size(words: np.ndarray) -> int:
    """The number of set bits."""
    total = 0
    for word in words:
        total += popcount(word)
    return total


@kernel
def _set_bits(packed: np.ndarray, starts: np.ndarray, rows: np.ndarray, by_row: bool) -> None:
    for column in range(len(starts) - 1):
        for at in range(starts[column], starts[column + 1]):
            row = np.int64(rows[at])
            line, position = (row, column) if by_row else (column, row)
            packed[line, position >> 6] |= bit(position)
