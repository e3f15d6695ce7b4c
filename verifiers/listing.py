"""All subsets or multisets of one size, one a row, in lexicographic order."""

import numpy as np


def multisets(items: int, size: int) -> np.ndarray:
    """Every non-decreasing row of ``size`` numbers below ``items``."""
    table, lowest = np.empty((1, 0), np.int32), np.zeros(1, np.int64)
    for _ in range(size):
        repeats = items - lowest
        lowest = np.arange(repeats.sum()) - np.repeat(np.cumsum(repeats) - items, repeats)
        table = np.column_stack([np.repeat(table, repeats, axis=0), lowest.astype(np.int32)])
    return table


def subsets(items: int, size: int) -> np.ndarray:
    """Every increasing row of ``size`` numbers below ``items``."""
    return multisets(items - size + 1, size) + np.arange(size, dtype=np.int32)
