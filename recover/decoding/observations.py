"""What was observed, checked and turned into a table of costs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from designkit.design import Design
from verifiers.errors import InputError, whole_number
from verifiers.matrix import Matrix, as_binary
from verifiers.uniqueness.problem import FamilyProblem

RetestedPool = int | str | Sequence[int | str]
Retests = Mapping[RetestedPool, float] | Iterable[tuple[RetestedPool, float]]
"""Pairs of a pool and its count, where a pool is one column or several, by position or label."""

LARGEST_COST = 1e100
"""Up to this, sums and squares of costs cannot overflow."""
_ROUNDING = 1e-14
_LATEST_CT = 100


@dataclass(frozen=True, eq=False)
class Observations:
    """One line of ``costs`` for each result, taken on the row of ``matrix`` that ``rows`` names.

    ``unit`` is what a wrong retest costs. ``ct`` holds each result's Ct, if there are any, and
    ``cutoff`` is the Ct from which a result was read as negative.
    """

    matrix: Matrix
    rows: np.ndarray
    costs: np.ndarray
    unit: float = 1.0
    ct: np.ndarray | None = None
    cutoff: float = np.inf

    def problem(self, sparsity: int, errors: float | None) -> tuple[FamilyProblem, float | None]:
        """The problem with finite costs whose least in each row is 0, and ``errors`` to match."""
        table = self.table()
        floors = table.min(axis=1)
        excess = table - floors[:, None]
        # Without its floor, a difference that is only rounding would pass for a real cost.
        excess[excess <= _ROUNDING * np.abs(floors)[:, None]] = 0
        allowed = np.isfinite(excess)
        most = float(np.where(allowed, excess, 0).max(axis=1).sum())
        problem = FamilyProblem(self.matrix, np.where(allowed, excess, 2 * most + 1), sparsity)
        if errors is None:
            return problem, None
        return problem, min(errors - floors.sum() + _ROUNDING * np.abs(floors).sum(), most)

    def results(self) -> np.ndarray:
        """For one set: the cheaper count of each line, or NaN where they tie."""
        negative, positive = self.costs.T
        return np.where(negative == positive, np.nan, positive < negative)

    def table(self) -> np.ndarray:
        """Costs for each row of the matrix. A row with no result costs nothing."""
        return self._by_row(self.costs)

    def guide(self) -> np.ndarray:
        """A table without plateaus: each cost is scaled by its distance from the cheapest count."""
        excess = self.costs - self.costs.min(axis=1, keepdims=True)
        distance = np.abs(np.arange(excess.shape[1]) - excess.argmin(axis=1)[:, None])
        return self._by_row(np.minimum(excess, self.unit) * distance**1.5)

    def cost(self, counts: np.ndarray) -> float:
        return float(self._paid(counts).sum())

    def disagreeing(self, counts: np.ndarray) -> np.ndarray:
        """The rows with a result that another count would fit better."""
        return np.unique(self.rows[self._paid(counts) > self.costs.min(axis=1)])

    def _paid(self, counts: np.ndarray) -> np.ndarray:
        return self.costs[np.arange(len(self.rows)), counts[self.rows]]

    def _by_row(self, lines: np.ndarray) -> np.ndarray:
        table = np.zeros((self.matrix.shape[0], lines.shape[1]))
        np.add.at(table, self.rows, lines)
        return table


def from_counts(design: Design, counts: Any, rows: Any, losses: np.ndarray) -> Observations:
    """Counts, with NaN or None where missing, or the ``Results`` of ``load_results``."""
    components, ct, cutoff = len(losses) - 1, None, np.inf
    if hasattr(counts, "rows") and hasattr(counts, "counts"):
        if rows is not None:
            raise InputError("the results already name their rows; do not give rows too")
        counts, rows, ct, cutoff = counts.counts, counts.rows, counts.ct, counts.cutoff or np.inf
    positions, values = _by_row(design, counts, rows, "counts")
    if (wrong := _out_of_range(values, components)).size:
        label = design.row_labels[positions[wrong[0]]]
        raise _bad_count(f"row {label}", values[wrong[0]], components)
    return Observations(design.matrix, positions, _lines(values, losses), ct=ct, cutoff=cutoff)


def from_ct(design: Design, ct: Any, rows: Any, cutoff: float, losses: np.ndarray) -> Observations:
    """Ct values, with infinity for no amplification and NaN or None where missing."""
    positions, values = _by_row(design, ct, rows, "Ct values")
    if (wrong := np.flatnonzero((values <= 0) | (values >= _LATEST_CT) & (values < np.inf))).size:
        raise InputError(
            f"row {design.row_labels[positions[wrong[0]]]} has the Ct {values[wrong[0]]:g}, but a "
            f"Ct lies between 0 and {_LATEST_CT}; write inf for no amplification"
        )
    lines = _lines(np.where(np.isnan(values), np.nan, values < cutoff), losses)
    return Observations(design.matrix, positions, lines, ct=values, cutoff=cutoff)


def _by_row(design: Design, source: Any, rows: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The row and the value of each entry of a vector, a mapping or a Series."""
    if isinstance(source, Mapping) or (_has_labelled_index(source) and source.ndim == 1):
        if rows is not None:
            raise InputError(f"the {name} already name their rows; do not give rows too")
        rows, source = [label for label, _ in source.items()], [v for _, v in source.items()]
    elif rows is None:
        check_index_order(source, name)
    values = _numbers(source, name)
    if values.ndim != 1:
        raise InputError(f"{name} must be one vector, not of shape {values.shape}; see decode_many")
    return _positions(design, rows, len(values), name), values


def from_table(design: Design, costs: Any, rows: Any, components: int) -> Observations:
    """A cost for each row and count. Infinity forbids a count; a line of NaN is missing."""
    if rows is None and _has_labelled_index(costs):
        rows = list(costs.index)
    elif rows is None:
        check_index_order(costs, "costs")
    table = _numbers(costs, "costs")
    if table.ndim != 2 or table.shape[1] != components + 1:
        raise InputError(
            f"costs needs a column for each count from 0 to {components}, "
            f"but its shape is {table.shape}"
        )
    positions = _positions(design, rows, len(table), "lines of costs")
    table = np.where(np.isnan(table).all(axis=1, keepdims=True), 0.0, table)
    if (wrong := np.flatnonzero(~np.isfinite(table.min(axis=1)))).size:
        raise InputError(
            f"row {design.row_labels[positions[wrong[0]]]} has the costs "
            f"{table[wrong[0]].tolist()}; the least of them must be a finite number"
        )
    if (wrong := np.nonzero(np.isfinite(table) & (np.abs(table) > LARGEST_COST))[0]).size:
        raise InputError(
            f"row {design.row_labels[positions[wrong[0]]]} has a cost beyond {LARGEST_COST:g}; "
            "use infinity to forbid a count"
        )
    excess = table - table.min(axis=1, keepdims=True)
    steps = excess[np.isfinite(excess) & (excess > 0)]
    unit = float(np.quantile(steps, 0.9, method="lower")) if steps.size else 1.0
    return Observations(design.matrix, positions, table, unit)


def with_retests(
    observed: Observations, retests: Retests, losses: np.ndarray, design: Design
) -> Observations:
    """Add a row below the design's for each retest. Among Ct values, one above 1 is a Ct."""
    pairs = list(retests.items() if isinstance(retests, Mapping) else retests)
    if not pairs:
        return observed
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError("retests must be pairs of a pool and its count, as in [((3, 7), 1)]")
    (height, width), components = observed.matrix.shape, observed.costs.shape[1] - 1
    added = sparse.lil_array((len(pairs), width), dtype=np.uint8)
    for row, (pool, _) in enumerate(pairs):
        for column in pool if isinstance(pool, Iterable) and not isinstance(pool, str) else [pool]:
            if isinstance(column, str):
                if column not in design.column_labels:
                    raise InputError(f"retest {row + 1}: the design has no sample {column!r}")
                column = design.column_labels.index(column)
            added[row, whole_number(f"a column of retest {row + 1}", column, 0, width - 1)] = 1
    values = _numbers([count for _, count in pairs], "the counts of retests")
    ct = observed.ct
    if ct is not None:
        measured = (values > 1) & ((values < _LATEST_CT) | (values == np.inf))
        ct = np.r_[ct, np.where(measured, values, np.nan)]
        values = np.where(measured, values < observed.cutoff, values)
    if (wrong := _out_of_range(values, components)).size:
        raise _bad_count(f"retest {wrong[0] + 1}", values[wrong[0]], components)
    return replace(
        observed,
        matrix=as_binary(sparse.vstack([observed.matrix, added.tocsc()])),
        rows=np.r_[observed.rows, height + np.arange(len(pairs))],
        costs=np.r_[observed.costs, observed.unit * _lines(values, losses)],
        ct=ct,
    )


def _lines(values: np.ndarray, losses: np.ndarray) -> np.ndarray:
    missing = np.isnan(values)
    return np.where(missing[:, None], 0.0, losses[np.where(missing, 0, values).astype(int)])


def _has_labelled_index(source: Any) -> bool:
    """Whether this is a pandas object with text labels, whose order need not be the design's."""
    return hasattr(source, "iloc") and any(isinstance(label, str) for label in source.index)


def check_index_order(source: Any, name: str) -> None:
    if hasattr(source, "iloc") and not source.index.is_monotonic_increasing:
        raise InputError(f"the {name}' index is out of order; sort it, or give it labels")


def _numbers(source: Any, name: str) -> np.ndarray:
    try:
        return np.ma.filled(np.ma.asarray(source, dtype=float), np.nan)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers, with NaN where missing: {error}") from None


def _out_of_range(values: np.ndarray, components: int) -> np.ndarray:
    fitting = (values >= 0) & (values <= components) & (values == np.round(values))
    return np.flatnonzero(~fitting & ~np.isnan(values))


def _bad_count(where: str, value: float, components: int) -> InputError:
    return InputError(
        f"{where} has the count {value:g}, but a count is a whole number from 0 to {components}, "
        "the number of hidden sets"
    )


def _positions(design: Design, rows: Any, length: int, what: str) -> np.ndarray:
    """The design's row for each result, from positions or labels."""
    height = design.shape[0]
    if rows is None:
        if length < height:
            raise InputError(
                f"there are {length} {what} for {height} rows, so none from row "
                f"{design.row_labels[length]} on; mark missing results with NaN"
            )
        if length > height:
            raise InputError(
                f"there are {length} {what}, but the design ends at row {design.row_labels[-1]}, "
                f"after {height} rows"
            )
        return np.arange(height)
    if np.ndim(rows) != 1 or len(rows) != length:
        raise InputError(f"rows must name one row for each of the {length} {what}")
    places = {label: row for row, label in enumerate(design.row_labels)}
    positions = np.empty(length, np.int64)
    for at, row in enumerate(rows):
        if isinstance(row, str) and row not in places:
            raise InputError(f"the design has no row labelled {str(row)!r}")
        positions[at] = (
            places[row] if isinstance(row, str) else whole_number("a row", row, 0, height - 1)
        )
    return positions
