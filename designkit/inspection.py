"""Everything that a matrix's owner would ask of it, without having to state a claim."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from msgspec import Struct

from designkit.design import Design
from designkit.design_like import DesignLike, as_design
from designkit.verification import verify
from verifiers.claims import MAX_PARAMETER, CoverFree, Separable
from verifiers.conditions import Cover
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import GaveUp
from verifiers.matrix import Matrix, column_hashes, column_weights, private_rows, row_weights
from verifiers.obligations import Obligations
from verifiers.overlaps import empty_planes, largest_overlaps
from verifiers.verdict import Covered, Status, Verdict

Groups = tuple[tuple[int, ...], ...]


class Interval(Struct, frozen=True):
    """A whole number from ``low`` to ``high``.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.inspect([[1, 1], [0, 1]]).column_weights
    Interval(low=1, high=2)
    """

    low: int
    high: int

    @property
    def exact(self) -> bool:
        """Whether the number is known."""
        return self.low == self.high

    def __str__(self) -> str:
        return str(self.low) if self.exact else f"{self.low} to {self.high}"


class Margin(Struct, frozen=True):
    """Against any ``t`` others a column keeps ``margin`` rows, so ``errors`` tests may be wrong.

    Examples
    --------
    >>> import designkit as dk
    >>> first = dk.inspect("cff-t2-9x12").margins[0]
    >>> print(first.t, first.margin, first.errors)
    1 2 0
    """

    t: int
    margin: Interval
    errors: Interval


class Inspection(Struct, frozen=True, kw_only=True):
    """What ``inspect`` measured of a matrix.

    Attributes
    ----------
    shape : tuple of int
    column_weights, row_weights : Interval
        From the least to the greatest.
    largest_overlap : Interval
        The most rows that two columns share.
    empty_rows, empty_columns : tuple of int
    duplicate_rows, duplicate_columns : tuple of tuple
        The groups of equal ones.
    largest_t, separable : Interval
        The largest t for which the matrix is t-disjunct, and t-separable.
    margins : tuple of Margin
        For each t. They stop early if private rows keep the last margin for all larger t.
    exact : bool
        False if time ran out. Only then are intervals other than the weights wider than one number.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.inspect([[1, 1, 0], [0, 0, 1]]).duplicate_columns
    ((0, 1),)
    """

    shape: tuple[int, int]
    column_weights: Interval
    row_weights: Interval
    largest_overlap: Interval
    empty_rows: tuple[int, ...]
    empty_columns: tuple[int, ...]
    duplicate_rows: Groups
    duplicate_columns: Groups
    largest_t: Interval
    separable: Interval
    margins: tuple[Margin, ...]
    exact: bool


def inspect(
    design: DesignLike,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Inspection:
    """Measure a design: how many positives and wrong tests it can take.

    Parameters
    ----------
    design : DesignLike
        A design, a matrix or a catalog name.
    time_limit : float or None
        Seconds. Where they run out, a figure is an interval that holds the truth.
    progress : callable, optional
        Called with the steps done and in all, during long runs.

    Returns
    -------
    Inspection

    Raises
    ------
    InputError
        If ``design`` is not a design.

    Examples
    --------
    >>> import designkit as dk
    >>> print(dk.inspect("cff-t2-9x12").largest_t)
    2
    """
    design, deadline = as_design(design), Deadline(time_limit)
    matrix, columns = design.matrix, design.shape[1]
    weights, pool_sizes = column_weights(matrix), row_weights(matrix)
    overlaps, overlap = _overlaps(matrix, deadline.share(0.4), progress)
    strength = _Strength(design, overlaps, progress)

    largest_t = strength.largest_t(deadline.share(0.5))
    # A t-disjunct matrix is t-separable, and a t-separable one is (t - 1)-disjunct.
    separable = Interval(columns, columns)
    if not strength.private.all():
        separable = _narrow(
            Interval(largest_t.low, largest_t.high + 1),
            lambda t, seconds: (verify(design, Separable(t=t), "auto", seconds, progress), t - 1),
            deadline.share(0.5),
        )
    margins = strength.margins(largest_t, deadline)
    intervals = [overlap, largest_t, separable, *(each.margin for each in margins)]
    return Inspection(
        shape=design.shape,
        column_weights=Interval(int(weights.min()), int(weights.max())),
        row_weights=Interval(int(pool_sizes.min()), int(pool_sizes.max())),
        largest_overlap=overlap,
        empty_rows=tuple(np.flatnonzero(pool_sizes == 0).tolist()),
        empty_columns=tuple(np.flatnonzero(weights == 0).tolist()),
        duplicate_rows=_equal_columns(matrix.T.tocsc()),
        duplicate_columns=_equal_columns(matrix),
        largest_t=largest_t,
        separable=separable,
        margins=margins,
        exact=all(interval.exact for interval in intervals),
    )


class _Strength:
    """Narrows what weights and overlaps say about t and the margins."""

    def __init__(self, design: Design, overlaps: np.ndarray, progress: Progress | None) -> None:
        self.design, self.overlaps, self.progress = design, overlaps, progress
        self.weights, self.private = column_weights(design.matrix), private_rows(design.matrix)

    def largest_t(self, deadline: Deadline) -> Interval:
        most = self.design.shape[1] - 1
        if not (exposed := self.private == 0).any():
            return Interval(most, most)
        # A column with no row of its own is covered by one other column for each of its rows.
        weights, overlaps = self.weights[exposed], self.overlaps[exposed]
        high = max(0, min(int(weights.min()), most, MAX_PARAMETER) - 1)
        low = max(0, int(((weights - 1) // np.maximum(overlaps, 1)).min()))

        def test(t: int, seconds: float) -> tuple[Verdict, int]:
            verdict = verify(self.design, CoverFree(t=t), "auto", seconds, self.progress)
            witness = verdict.witness
            return verdict, len(witness.covering) - 1 if isinstance(witness, Covered) else t

        return _narrow(Interval(min(low, high), high), test, deadline)

    def margins(self, largest_t: Interval, deadline: Deadline) -> tuple[Margin, ...]:
        found, high, floor = [], int(self.weights.min()), int(self.private.min())
        for t in range(1, largest_t.high + 1):
            bound = np.maximum(self.weights - t * self.overlaps, self.private)
            low = max(int(bound.min()), int(t <= largest_t.low))
            # Each of the t others can take at least one row that the column shares.
            high = min(high, int(np.maximum(self.weights - t, self.private).min()))
            margin = self._margin(t, Interval(low, high), deadline.share(1 / 2))
            errors = Interval(*(max(0, rows - 1) // 2 for rows in (margin.low, margin.high)))
            found.append(Margin(t, margin, errors))
            if (high := margin.high) == floor:
                break
        return tuple(found)

    def _margin(self, t: int, known: Interval, deadline: Deadline) -> Interval:
        def test(margin: int, seconds: float) -> tuple[Verdict, int]:
            claim = CoverFree(t=t, margin=margin)
            verdict = verify(self.design, claim, "auto", seconds, self.progress)
            witness = verdict.witness
            return verdict, len(witness.rows) if isinstance(witness, Covered) else margin

        return _narrow(known, test, deadline)


def _narrow(
    known: Interval, test: Callable[[int, float], tuple[Verdict, int]], deadline: Deadline
) -> Interval:
    """Bisect for the largest value that holds. A test that fails also gives a new upper bound."""
    low, high, undecided = known.low, known.high, set()
    while untried := [value for value in range(low + 1, high + 1) if value not in undecided]:
        if deadline.expired:
            break
        value = untried[(len(untried) - 1) // 2]
        verdict, bound = test(value, deadline.remaining / min(len(untried), 3))
        if verdict.status is Status.HOLDS:
            low = value
        elif verdict.status is Status.FAILS:
            high = max(low, bound)
        else:
            undecided.add(value)
    return Interval(low, high)


def _overlaps(
    matrix: Matrix, deadline: Deadline, progress: Progress | None
) -> tuple[np.ndarray, Interval]:
    """An upper bound on each column's largest overlap, and the largest of all."""
    work = Obligations(matrix, Cover(1, 1, 1), progress)
    overlaps = (column_weights(matrix) - private_rows(matrix)).astype(np.int64)

    def count(parts: np.ndarray, stop: np.ndarray, _: Deadline) -> None:
        counted = largest_overlaps(work.incidence, parts, empty_planes(work.incidence), stop)
        if not stop.any():
            overlaps[parts], work.open[parts] = counted, False

    work.open &= overlaps > 0
    with suppress(GaveUp):
        work.sweep(work.open_batches(), count, deadline)
    return overlaps, Interval(int(overlaps[~work.open].max(initial=0)), int(overlaps.max()))


def _equal_columns(matrix: Matrix) -> Groups:
    _, classes, sizes = np.unique(column_hashes(matrix), return_inverse=True, return_counts=True)
    groups: dict[bytes, list[int]] = {}
    for column in np.flatnonzero(sizes[classes] > 1).tolist():
        rows = matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]
        groups.setdefault(rows.tobytes(), []).append(column)
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)
