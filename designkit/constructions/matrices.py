"""Putting matrices together without passing through a dense array."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from verifiers.matrix import Matrix, from_rows


def from_table(table: np.ndarray, height: int) -> Matrix:
    """The matrix whose column j has ones in the rows ``table[j]``, which are in order."""
    columns, weight = table.shape
    starts = np.arange(0, table.size + 1, weight) if weight else np.zeros(columns + 1, int)
    return from_rows(table.reshape(-1), starts, height)


def from_flags(by_column: np.ndarray) -> Matrix:
    """The matrix whose column j has ones where the booleans ``by_column[j]`` are true."""
    height = by_column.shape[1]
    rows = np.broadcast_to(np.arange(height, dtype=np.int32), by_column.shape)[by_column]
    return from_rows(rows, np.append(0, by_column.sum(1).cumsum()), height)


def canonical(matrix: sparse.sparray) -> Matrix:
    """Adopt a SciPy result that is known to store only ones."""
    matrix = sparse.csc_array(matrix)
    matrix.sort_indices()
    return from_rows(matrix.indices, matrix.indptr, matrix.shape[0])


def first_columns(matrix: Matrix, columns: int) -> Matrix:
    if matrix.shape[1] == columns:
        return matrix
    rows = matrix.indices[: matrix.indptr[columns]]
    return from_rows(rows, matrix.indptr[: columns + 1], matrix.shape[0])


def above(matrices: Sequence[Matrix]) -> Matrix:
    return canonical(sparse.vstack(matrices, format="csc"))


def beside(matrices: Sequence[Matrix]) -> Matrix:
    return canonical(sparse.hstack(matrices, format="csc"))


def placed(matrix: Matrix, rows: np.ndarray, height: int) -> Matrix:
    """Move row i to ``rows[i]`` of a taller matrix. ``rows`` is increasing."""
    return from_rows(rows[matrix.indices], matrix.indptr, height)


def complement(matrix: Matrix) -> Matrix:
    return from_flags(matrix.T.toarray() == 0)


def all_ones(rows: int, columns: int) -> Matrix:
    return from_flags(np.ones((columns, rows), bool))
