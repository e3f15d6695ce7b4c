"""The one form that matrices take: a SciPy CSC array of ones."""

import hashlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from verifiers.errors import InputError

Matrix: TypeAlias = sparse.csc_array
MatrixLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix


def as_binary(source: Any) -> Matrix:
    """Check a NumPy, SciPy or nested-list matrix and copy it to canonical form.

    The result stores only ones, as uint8, with each column's rows in order.
    """
    if not sparse.issparse(source):
        try:
            source = np.asarray(source)
        except ValueError:
            raise InputError("the matrix is ragged: its rows differ in length") from None
    if source.ndim != 2 or 0 in source.shape:
        raise InputError(f"a matrix needs rows and columns, but the shape is {source.shape}")
    if source.dtype.kind not in "biuf":
        raise InputError(f"the matrix must hold the numbers 0 and 1, not {source.dtype} values")
    if source.dtype == np.float16:
        source = source.astype(np.float32)
    matrix = sparse.csc_array(source, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if (wrong := np.flatnonzero(matrix.data != 1)).size:
        row, column = (
            matrix.indices[wrong[0]] + 1,
            np.searchsorted(matrix.indptr, wrong[0], "right"),
        )
        value = matrix.data[wrong[0]]
        raise InputError(f"the matrix is not binary: row {row}, column {column} holds {value}")
    return from_rows(matrix.indices, matrix.indptr, matrix.shape[0])


def from_rows(rows: np.ndarray, starts: np.ndarray, height: int) -> Matrix:
    """Wrap, unchecked and uncopied, the columns ``rows[starts[j]:starts[j + 1]]``, each sorted."""
    index = np.int32 if len(rows) < 2**31 else np.int64
    ones = np.ones(len(rows), np.uint8)
    arrays = (ones, rows.astype(index, copy=False), starts.astype(index, copy=False))
    return sparse.csc_array(arrays, shape=(height, len(starts) - 1))


def column_weights(matrix: Matrix) -> np.ndarray:
    """The number of ones in each column."""
    return np.diff(matrix.indptr)


def row_weights(matrix: Matrix) -> np.ndarray:
    """The number of ones in each row."""
    return np.bincount(matrix.indices, minlength=matrix.shape[0])


def private_rows(matrix: Matrix) -> np.ndarray:
    """For each column, the number of rows that hold it alone."""
    return matrix.T @ (row_weights(matrix) == 1).astype(np.int32)


def column_hashes(matrix: Matrix) -> np.ndarray:
    """Numbers that are equal for equal columns, and almost never otherwise."""
    return matrix.T @ np.random.default_rng(0).integers(
        2**64, size=matrix.shape[0], dtype=np.uint64
    )


def counts(matrix: Matrix, family: Any) -> np.ndarray:
    """For each row, how many of the family's sets of columns it meets."""
    total = np.zeros(matrix.shape[0], np.int64)
    for columns in family:
        met = np.zeros(matrix.shape[0], bool)
        for column in columns:
            met[matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]] = True
        total += met
    return total


def digest(matrix: Matrix) -> str:
    """SHA-256 of the shape, the column weights and each column's rows, as little-endian int32."""
    hashed = hashlib.sha256()
    for numbers in (matrix.shape, column_weights(matrix), matrix.indices):
        hashed.update(np.ascontiguousarray(numbers, "<i4").data)
    return hashed.hexdigest()
