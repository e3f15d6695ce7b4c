"""Orbits of columns under row permutations that have been checked to be symmetries."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from verifiers.deadline import Deadline
from verifiers.matrix import Matrix, column_hashes, from_rows


def column_orbits(
    matrix: Matrix, row_permutations: Sequence[Sequence[int]], deadline: Deadline
) -> np.ndarray:
    """The first column of each column's orbit. Permutations that are no symmetries are ignored."""
    from scipy.sparse.csgraph import connected_components

    columns = matrix.shape[1]
    links = sparse.eye_array(columns, format="csr")
    for permutation in row_permutations:
        if not deadline.expired and (images := _column_images(matrix, permutation)) is not None:
            links += sparse.csr_array((np.ones(columns), (np.arange(columns), images)))
    orbits = connected_components(links, directed=False)[1]
    return np.unique(orbits, return_index=True)[1][orbits]


def _column_images(matrix: Matrix, permutation: Sequence[int]) -> np.ndarray | None:
    """The column that each column becomes when row i moves to ``permutation[i]``, if all do."""
    if sorted(permutation) != list(range(matrix.shape[0])):
        return None
    moved = from_rows(
        np.array(permutation, np.int32)[matrix.indices], matrix.indptr, len(permutation)
    )
    moved.sort_indices()
    images = np.empty(matrix.shape[1], np.int64)
    images[np.argsort(column_hashes(moved))] = np.argsort(column_hashes(matrix))
    # The hashes only propose the match; this comparison is the check.
    return images if (matrix[:, images] != moved).nnz == 0 else None
