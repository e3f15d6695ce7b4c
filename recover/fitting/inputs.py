"""Check a user's table and statements."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from verifiers.errors import InputError
from verifiers.matrix import MatrixLike

StatedSupports: TypeAlias = Literal["all"] | Sequence[Sequence[int | str]] | None

MOST_COEFFICIENTS = 3000
"""In all stated supports together. The information matrix has the square of that many entries."""


def checked_table(
    X: MatrixLike, y: ArrayLike, names: Sequence[str] | None
) -> tuple[np.ndarray | sparse.sparray, np.ndarray, Sequence[str]]:
    """X and y as finite numbers, and what notes are to call the columns."""
    names = getattr(X, "columns", None) if names is None else names
    try:
        matrix = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.asarray(X, float)
        answers = np.asarray(y, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"X and y must hold only numbers: {error}") from None
    if matrix.ndim != 2 or 0 in matrix.shape or answers.shape != matrix.shape[:1]:
        raise InputError(
            "X must be a matrix and y must have one value for each of its rows, but their shapes "
            f"are {matrix.shape} and {answers.shape}"
        )
    labels = column_names(names, matrix.shape[1])
    refuse_missing(matrix, labels)
    refuse_missing(answers[:, None], ["y"])
    return matrix, answers, labels


def column_names(names: Sequence[object] | None, n: int) -> list[str]:
    """Without names, the columns are x0, x1 and so on, as in scikit-learn."""
    if names is None:
        return [f"x{column}" for column in range(n)]
    if len(names) != n:
        raise InputError(f"there are {len(names)} names for {n} columns")
    return [str(name) for name in names]


def refuse_missing(matrix: np.ndarray | sparse.sparray, names: Sequence[str]) -> None:
    if np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        return
    entries = sparse.coo_array(matrix)
    bad = np.flatnonzero(~np.isfinite(entries.data))
    row, column, value = entries.row[bad[0]], entries.col[bad[0]], entries.data[bad[0]]
    what = "a missing value (NaN)" if np.isnan(value) else "an infinite value (inf)"
    others = f", and {len(bad) - 1:,} more cells are missing or infinite" if len(bad) > 1 else ""
    raise InputError(f"{names[column]} has {what} at row index {row}{others}; drop or fill them")


def stated_supports(supports: StatedSupports, names: Sequence[str]) -> np.ndarray | None:
    """[component, column], or a single line for "all"."""
    if supports is None:
        return None
    if isinstance(supports, str) and supports == "all":
        return np.ones((1, len(names)), bool)
    places = {name: place for place, name in enumerate(names)}
    places |= {place: place for place in range(len(names))}  # type: ignore[misc]
    try:
        if not len(supports) or any(isinstance(support, str) for support in supports):
            raise TypeError
        stated = np.zeros((len(supports), len(names)), bool)
        for line, support in zip(stated, supports, strict=True):
            line[[places[column] for column in support]] = True  # type: ignore[index]
    except KeyError as unknown:
        raise InputError(f"supports name the column {unknown}, which X does not have") from None
    except TypeError:
        raise InputError(
            f'supports must be "all", or a list of columns for each component, not {supports!r}'
        ) from None
    return stated
