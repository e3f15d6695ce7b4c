"""A lab's table of results, matched to the pools of a design."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf, isfinite, isnan
from typing import Literal

import numpy as np

from designkit.design_like import DesignLike, as_design
from designkit.display import card
from designkit.files import PathLike, opening
from designkit.formats.cells import Row, some
from designkit.formats.results.columns import Columns, find_columns
from designkit.formats.results.exports import find_table
from designkit.formats.results.matching import Pools, as_well
from designkit.formats.results.outcomes import (
    Convention,
    Readout,
    is_in_doubt,
    read_outcomes,
    refuse_unclear,
)
from designkit.formats.results.plates import with_well_names
from designkit.formats.results.roles import (
    Line,
    has_failed,
    refuse_failed,
    refuse_loose_controls,
    statuses,
)
from designkit.formats.results.selection import Selection, refuse_false_replicates, select
from designkit.formats.vocabulary import Role, Word
from verifiers.errors import InputError


@dataclass(frozen=True, eq=False)
class Results:
    """A run's results, one entry a test. A replicate or a retest repeats a row.

    Attributes
    ----------
    rows : ndarray of int
        Each test's row of the design, from 0.
    counts : ndarray of float
        1 for positive, 0 for negative, or the count. NaN is missing.
    reading : str
        How the file was read.
    ct, cutoff : ndarray and float, or None
        Each Ct as read, also past the cutoff. It is inf for no amplification, and NaN if unknown.
    signals, threshold : ndarray and float, or None
        Each signal, NaN if unknown, and the value above which it is positive.
    names : tuple of str
        What the file calls each test: its name or, without one, its well or line.

    Examples
    --------
    >>> import numpy as np, designkit as dk
    >>> results = dk.Results(rows=np.array([0, 1, 1]), counts=np.array([0, 1, np.nan]))
    >>> results.rows[results.counts > 0].tolist()
    [1]
    """

    rows: np.ndarray
    counts: np.ndarray
    reading: str = ""
    ct: np.ndarray | None = None
    cutoff: float | None = None
    signals: np.ndarray | None = None
    threshold: float | None = None
    names: tuple[str, ...] = ()

    def _repr_html_(self) -> str:
        positive = str(self.rows[self.counts > 0])
        return card("Results", {"reading": self.reading, "positive rows, from 0": positive})


def load_results(
    path: PathLike,
    design: DesignLike,
    ct: float | None = None,
    *,
    above: float | None = None,
    sheet: str | None = None,
    pool_column: str | int | None = None,
    result_column: str | int | Sequence[str | int] = (),
    replicate_column: str | int | Sequence[str | int] = (),
    where: Mapping[str, str] | None = None,
    negative: str | Sequence[str] | None = None,
    missing: str | Sequence[str] | None = None,
    partial: bool = False,
    wells: Mapping[str, int] | None = None,
    controls: Mapping[str, Literal["negative", "positive"]] | None = None,
    ignore_controls: str | Sequence[str] = (),
) -> Results:
    """Read counts, calls, Ct values or signals, and match them to the design's pools.

    Parameters
    ----------
    path : path
        A table, an instrument's export, a plate grid, RDML, JSON or a .npy vector.
    design : DesignLike
    ct, above : float, optional
        The results are Ct values, positive below ``ct``, or signals, positive above ``above``.
    sheet : str, optional
        Which sheet, if several hold results.
    pool_column, result_column : str or int, optional
        A heading, or a number from 1. Several result columns are replicates, and
        ``pool_column="none"`` takes the lines in order.
    replicate_column : str or int, optional
        Columns, such as "Plate", in which replicates may differ.
    where : mapping, optional
        Keep the lines with these values, as in ``{"Target": "N1"}``.
    negative, missing : str or sequence of str, optional
        More ways to write a negative, or a missing result. "" is the blank cell.
    partial : bool
        Pools without a line were not tested.
    wells : mapping, optional
        The row of the design in each well of this plate, as in ``{"A1": 0}``.
    controls : mapping, optional
        The controls by well or name, beside those that the file shows: ``{"H12": "positive"}``.
    ignore_controls : str or sequence of str
        The names or wells of failed controls to go on without.

    Returns
    -------
    Results

    Raises
    ------
    ControlError
        If a negative control is positive, or a positive control is not.
    InputError
        If a cell cannot be read, or the file leaves something open. The message names the option.

    Examples
    --------
    >>> import pathlib, tempfile, designkit as dk
    >>> path = pathlib.Path(tempfile.mkdtemp(), "run.csv")
    >>> _ = path.write_text("Pool,Ct\\n2,31.5\\n1,Undetermined\\nNTC,Undetermined\\n")
    >>> results = dk.load_results(path, [[1, 1, 0], [0, 1, 1]], ct=40)
    >>> results.counts.tolist(), results.ct.tolist()
    ([0.0, 1.0], [inf, 31.5])
    """
    pools, convention = Pools(as_design(design), wells), _convention(ct, above, negative, missing)
    chosen, controls = _several(result_column), controls or {}
    if not set(controls.values()) <= {"negative", "positive"}:
        raise InputError(f"a control is 'negative' or 'positive', not as in {dict(controls)}")
    headings = {name.lower() for name in (*chosen, *_several(pool_column)) if not name.isdigit()}
    with opening(path) as file:
        table, rows, notes = find_table(file, sheet, pools, convention, headings - {"none"})
        table = with_well_names(table) if pools.wells else table
        columns = find_columns(table, pools, convention, pool_column, chosen)
        found = select(table, columns, pools, where or {}, controls)
        refuse_false_replicates(found, columns, _several(replicate_column))
        refuse_loose_controls(_notes(rows, found, columns), ct)
        # A call beside the results speaks of them, unless the user picked among several.
        said = statuses(found.table, columns, heeds_calls=not chosen and above is None)
        outcomes, failed = _outcomes(found, columns, convention, said)
        found.note(
            "failed controls ignored",
            refuse_failed(failed, _absent(found, columns, controls), _several(ignore_controls)),
        )
        if not partial:
            _refuse_absent_pools(found, pools)
    if any(table.header[at] for at in columns.results):
        notes.append(f"from {table.names(columns.results)}")
    return _results(path, found, outcomes, convention, notes + found.notes)


def _notes(rows: list[Row], found: Selection, columns: Columns) -> Iterator[Row]:
    """The short lines that are no data, and what stands to the right of a gap in the table."""
    read = {row.line for row in found.data.body}
    yield from (row for row in rows if row.line not in read and len(row.cells) <= 3)
    if "" in (beside := found.data.header[max(columns.results) :]):
        gap = max(columns.results) + beside.index("")
        yield from (Row.of(row.line, row.cells[gap:]) for row in found.data.body if row.cells[gap:])


def _several(given: str | int | Sequence[str | int] | None) -> list[str]:
    return [] if given is None else [*map(str, [given] if isinstance(given, str | int) else given)]


def _convention(
    ct: float | None, above: float | None, *spellings: str | Sequence[str] | None
) -> Convention:
    if ct is not None and above is not None:
        raise InputError("give --ct for Ct values or --above for signals, not both")
    if ct is not None and not 0 < ct < inf:
        raise InputError(f"the Ct cutoff must be above 0, not {ct}")
    if above is not None and not isfinite(above):
        raise InputError(f"--above must be a finite number, not {above}")
    negative, missing = (frozenset(it.strip().lower() for it in _several(s)) for s in spellings)
    if both := negative & missing:
        raise InputError(f"{min(both)!r} cannot mean both negative and missing")
    return Convention(ct, above, negative, missing)


def _outcomes(
    found: Selection, columns: Columns, convention: Convention, said: list[Word | None]
) -> tuple[list[Readout], list[Line]]:
    """The tests' outcomes, column after column, and the controls that failed."""
    tests, failed, doubted, passed = [], [], [], []
    for place in columns.results:
        outcomes = read_outcomes(
            found.table.body, place, found.table.header[place], convention, said
        )
        unclear = []
        for line, outcome, status in zip(found.lines, outcomes, said, strict=True):
            in_doubt = status and is_in_doubt(outcome, status)
            if line.role is Role.TEST:
                tests.append(Readout() if in_doubt else outcome)
                doubted += line.names[:1] if in_doubt else []
                unclear += [] if outcome.is_clear or status else [line.row]
            elif status is not Word.OMITTED and has_failed(line.role, outcome, status):
                failed.append(line)
            elif not isnan(outcome.counted):
                passed.append(line)
        if convention.ct:
            refuse_unclear(outcomes, unclear, place)
    if all(isnan(outcome.counted) for outcome in tests):
        raise InputError("every result is blank, missing or omitted")
    omitted = [line for line, it in zip(found.lines, said, strict=True) if it is Word.OMITTED]
    checked = {line.row for line in failed + passed}
    silent = [line for line in found.lines[len(found.rows) :] if line.row not in checked]
    found.note("omitted, so missing", [line.names[0] for line in omitted])
    found.note("missing, as the amplification status or call does not bear it out", doubted)
    found.note("controls that hold", [line.names[0] for line in passed])
    found.note("controls without a result, not checked", [line.names[0] for line in silent])
    return tests, failed


def _absent(found: Selection, columns: Columns, controls: Mapping[str, str]) -> list[str]:
    """The wells of ``controls`` that an export by well leaves out."""
    absent = sorted({*map(as_well, controls)} - {"", *(line.well for line in found.lines)})
    if columns.well is None:
        found.note("controls not checked, as the file gives no wells", absent)
    return [] if columns.well is None else absent


def _refuse_absent_pools(found: Selection, pools: Pools) -> None:
    """Fewer pools than the design has often means that it is the wrong design."""
    expected = set(pools.wells.values() if pools.is_placed else range(len(pools.labels)))
    if absent := sorted(expected - set(found.rows)):
        raise InputError(
            f"no line for {len(absent)} of the design's {len(expected)} pools "
            f"({some([pools.labels[row] for row in absent], 3)}; {'; '.join(found.notes)}); "
            "give --partial if they were not tested"
        )


def _results(
    path: PathLike,
    found: Selection,
    outcomes: list[Readout],
    convention: Convention,
    notes: list[str],
) -> Results:
    size = len(found.rows)
    order = np.argsort(rows := np.array(found.rows * (len(outcomes) // size)), kind="stable")
    counts = np.array([outcome.counted for outcome in outcomes])[order]
    values = np.array([outcome.value for outcome in outcomes])[order]
    tally = {"positive": counts > 0, "negative": counts == 0, "missing": np.isnan(counts)}
    kinds = ", ".join(f"{n} {kind}" for kind in tally if (n := np.count_nonzero(tally[kind])))
    summary = f"{len(rows)} results for {len(set(found.rows))} pools ({kinds})"
    return Results(
        rows[order],
        counts,
        f"Read {os.fspath(path)}: {'; '.join([summary, *notes])}.",
        ct=values if convention.ct else None,
        cutoff=convention.ct,
        signals=None if convention.above is None else values,
        threshold=convention.above,
        names=tuple(found.lines[at % size].names[0] for at in order.tolist()),
    )
