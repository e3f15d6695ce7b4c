"""Orbits under row permutations that have been checked to be symmetries."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from verifiers.deadline import Deadline
from verifiers.listing import subsets
from verifiers.matrix import Matrix, column_hashes, from_rows


def column_permutations(
    matrix: Matrix, row_permutations: Sequence[Sequence[int]], deadline: Deadline
) -> list[np.ndarray]:
    """What each row permutation does to the columns. One that is no symmetry is ignored."""
    found = (_column_images(matrix, rows) for rows in row_permutations if not deadline.expired)
    return [images for images in found if images is not None]


def orbit_leaders(permutations: Sequence[np.ndarray]) -> np.ndarray:
    """For each point, the first point of its orbit."""
    from scipy.sparse.csgraph import connected_components

    size, images = len(permutations[0]), np.column_stack(permutations).ravel()
    starts = np.arange(size + 1) * len(permutations)
    links = sparse.csr_array((np.ones(len(images)), images, starts), shape=(size, size))
    orbits = connected_components(links, directed=False)[1]
    return np.unique(orbits, return_index=True)[1][orbits]


def leading_sets(
    permutations: Sequence[np.ndarray], size: int, deadline: Deadline | None = None
) -> np.ndarray:
    """One set from each orbit of the sets of ``size`` points, or several if time runs out."""
    points = len(permutations[0])
    sets = subsets(points, size)
    # In lexicographic order, the sets after a sorted set s number the sum of later[i, s[i]].
    later = np.array(
        [[math.comb(points - 1 - p, size - i) for p in range(points)] for i in range(size)]
    )
    moved = [
        len(sets) - 1 - later[np.arange(size), np.sort(images[sets], axis=1)].sum(axis=1)
        for at, images in enumerate(permutations)
        if not (at and deadline and deadline.expired)
    ]
    return sets[np.unique(orbit_leaders(moved))]


def _column_images(matrix: Matrix, permutation: Sequence[int]) -> np.ndarray | None:
    """The column that each column becomes when row i moves to ``permutation[i]``, if all do."""
    if sorted(permutation) != list(range(matrix.shape[0])):
        return None
    rows = np.array(permutation, np.int32)[matrix.indices]
    moved = from_rows(rows, matrix.indptr, len(permutation))
    moved.sort_indices()
    images = np.empty(matrix.shape[1], np.int64)
    images[np.argsort(column_hashes(moved))] = np.argsort(column_hashes(matrix))
    # The hashes only propose the match; this comparison is the check.
    return images if (matrix[:, images] != moved).nnz == 0 else None
