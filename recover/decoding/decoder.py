"""``decode``: check the input, search for a good family, then prove what can be proved."""

import math
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from designkit.design import as_design
from recover.decoding import exact, observations, proving
from recover.decoding.distance import Distances
from recover.decoding.ledger import Ledger, OutOfTime
from recover.decoding.observations import Loss, Observations, Retests
from recover.decoding.problem import Problem
from recover.decoding.proving import Engine
from recover.decoding.reduction import affordable_columns, needed_columns, tolerance
from recover.decoding.result import Decoding, Status
from recover.decoding.retesting import settling_retests
from recover.decoding.search import Effort, search
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import InputError, whole_number
from verifiers.matrix import counts as family_counts
from verifiers.verdict import Family

MOST_COMPONENTS = 1000
Choice = TypeVar("Choice", bound=StrEnum)


def decode(
    design: Any,
    counts: Any = None,
    components: int = 1,
    sparsity: int | None = None,
    errors: float | None = None,
    prove: bool = True,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    *,
    rows: Any = None,
    costs: Any = None,
    retests: Retests = (),
    progress: Progress | None = None,
    **options: Any,
) -> Decoding:
    """Find the ``components`` sets of at most ``sparsity`` columns that best explain the counts.

    Parameters
    ----------
    counts
        For each row, how many of the sets meet it, with NaN or None where missing. Or a mapping
        from row labels, or the ``Results`` of ``designkit.load_results``.
    errors
        Every family that costs at most this is a rival. By default only ties with the best are.
    prove
        If false, stop once the heuristic search settles. The status is then ``unproved``.
    rows
        The position or label of each count's row. A replicate repeats a row.
    costs
        In place of counts, a table with the cost of each count from 0 to ``components`` in each
        row, such as negative log-likelihoods.
    retests
        Further pools and their counts, as in ``[((3, 7), 1), (5, 0)]``.
    **options
        ``loss`` is "wrong-rows" (the default) or "absolute". ``engine`` is "auto", "search",
        "ilp", or a reference: "plain-ilp" or "enumeration". ``certificate`` is a certificate of
        the design's distance. ``seed`` seeds the heuristic search.
    """
    deadline = Deadline(time_limit)
    decoder = Decoder(design, components, sparsity, errors, prove, deadline=deadline, **options)
    return decoder.decode(decoder.observe(counts, rows, costs, retests), deadline, progress)


def decode_many(
    design: Any,
    counts: Iterable[Any],
    components: int = 1,
    sparsity: int | None = None,
    errors: float | None = None,
    prove: bool = True,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    *,
    rows: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Decoding]:
    """Decode each vector of counts as ``decode`` would. ``time_limit`` holds for each one.

    All are checked before any is decoded, and the design's distance is verified at most once.
    """
    setup = Deadline(time_limit)
    decoder = Decoder(design, components, sparsity, errors, prove, deadline=setup, **options)
    observed = []
    for number, vector in enumerate(np.asarray(counts) if hasattr(counts, "columns") else counts):
        try:
            observed.append(decoder.observe(vector, rows))
        except InputError as error:
            raise InputError(f"in vector {number + 1}: {error}") from None
    decodings = []
    for one in observed:
        decodings.append(decoder.decode(one, Deadline(time_limit)))
        if progress:
            progress(len(decodings), len(observed))
    return decodings


class Decoder:
    """A design and the checked settings under which its results are decoded."""

    def __init__(
        self,
        design: Any,
        components: int,
        sparsity: int | None,
        errors: float | None = None,
        prove: bool = True,
        *,
        deadline: Deadline,
        loss: str = Loss.WRONG_ROWS,
        engine: str = Engine.AUTO,
        certificate: Any = None,
        seed: int = 0,
    ) -> None:
        self.design = as_design(design)
        self.components = whole_number("components", components, maximum=MOST_COMPONENTS)
        self.sparsity = min(whole_number("sparsity", sparsity), self.design.shape[1])
        if errors is not None and not (isinstance(errors, Real) and math.isfinite(errors)):
            raise InputError(f"errors must be a finite number, not {errors!r}")
        self.errors, self.prove = errors, prove
        self.loss, self.engine = _one_of(Loss, loss), _one_of(Engine, engine)
        self.seed = whole_number("seed", seed, minimum=0)
        self.distances = Distances(self.design, certificate, deadline.share(0.5))

    def observe(
        self, counts: Any, rows: Any = None, costs: Any = None, retests: Retests = ()
    ) -> Observations:
        if (counts is None) == (costs is None):
            raise InputError("give either counts or costs")
        if costs is not None:
            observed = observations.from_table(self.design, costs, rows, self.components)
        elif self.errors is not None and self.errors < 0:
            raise InputError(f"errors must be at least 0, not {self.errors}")
        else:
            observed = observations.from_counts(
                self.design, counts, rows, self.components, self.loss
            )
        return observations.with_retests(observed, retests, self.loss)

    def decode(
        self,
        observed: Observations,
        deadline: Deadline,
        progress: Progress | None = None,
        plan_retests: bool = True,
    ) -> Decoding:
        table = observed.table()
        problem, errors = self._normalised(observed, table)
        ledger, method = Ledger(problem, errors, self._start(problem, observed, deadline)), ""
        if self.prove:
            ledger, method = proving.prove(ledger, self.engine, self.distances, deadline, progress)
        status, notes = _status(ledger, proved=bool(method)), []
        if status is Status.INCONSISTENT and not _minimised(ledger, deadline):
            notes.append("A closer fit than the one shown may exist, though not within errors.")
        _check(ledger)
        best, pooled = ledger.best, self.components == 1
        if pooled and len(best[0]) == self.sparsity < problem.columns:
            notes.append(
                f"The answer has as many positives as allowed ({self.sparsity}); "
                "explanations with more were not considered."
            )
        certain, possible = _extent(ledger, status)
        counts = family_counts(problem.matrix, best)
        retesting = plan_retests and pooled and status is Status.AMBIGUOUS
        return Decoding(
            status=status,
            supports=best,
            cost=float(table[np.arange(len(table)), counts].sum()),
            mismatches=tuple(observed.disagreeing(counts).tolist()),
            certain=tuple(certain.tolist()),
            possible=tuple(possible.tolist()),
            rival=ledger.rival,
            retests=settling_retests(ledger, observed.unit) if retesting else (),
            columns=problem.columns,
            method=method or "heuristic",
            seconds=deadline.elapsed,
            notes=tuple(notes),
        )

    def _normalised(
        self, observed: Observations, table: np.ndarray
    ) -> tuple[Problem, float | None]:
        """The problem with finite costs whose least in each row is 0, and ``errors`` to match."""
        if not np.isfinite(floors := table.min(axis=1)).all():
            label = self.design.row_labels[np.flatnonzero(~np.isfinite(floors))[0]]
            raise InputError(f"the costs given for row {label} together forbid every count")
        excess = table - floors[:, None]
        allowed = np.isfinite(excess)
        most = float(np.where(allowed, excess, 0).max(axis=1).sum())
        problem = Problem(observed.matrix, np.where(allowed, excess, 2 * most + 1), self.sparsity)
        if self.errors is None:
            return problem, None
        errors = self.errors - floors.sum()
        return problem, 0.0 if abs(errors) <= 1e-12 * np.abs(floors).sum() else min(errors, most)

    def _start(self, problem: Problem, observed: Observations, deadline: Deadline) -> Family:
        if self.prove and self.engine in (Engine.PLAIN_ILP, Engine.ENUMERATION):
            return ((0,),) * self.components
        guide = observed.guide()
        if self.prove:
            # A proof mends a poor start, so a small problem is not worth a long search.
            effort = Effort(runs=1 if problem.matrix.nnz * self.components < 10_000 else 6)
            deadline = deadline.share(0.5)
        else:
            effort = Effort()
        return search(problem, guide=guide, effort=effort, seed=self.seed, deadline=deadline)


def _one_of(choices: type[Choice], value: str) -> Choice:
    if value not in list(choices):
        name = choices.__name__.lower()
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices(value)


def _status(ledger: Ledger, proved: bool) -> Status:
    if not proved:
        return Status.UNPROVED
    if not ledger.listed:
        return Status.INCONSISTENT
    return Status.UNIQUE if ledger.rival is None else Status.AMBIGUOUS


def _minimised(ledger: Ledger, deadline: Deadline) -> bool:
    """Nothing is within ``errors``, so the closest fit gets only a share of the time."""
    with suppress(OutOfTime):
        exact.minimise(ledger, deadline.share(0.25, at_most=10))
        return True
    return False


def _check(ledger: Ledger) -> None:
    """Hold the families that will be shown to the definition."""
    problem = ledger.problem
    for family, limit in ((ledger.best, ledger.cost), (ledger.rival, ledger.limit)):
        if family is not None and not (
            problem.admits(family) and problem.cost(family) <= limit + 2 * tolerance(problem, limit)
        ):
            raise RuntimeError(f"an engine gave the family {family}, which does not qualify")


def _extent(ledger: Ledger, status: Status) -> tuple[np.ndarray, np.ndarray]:
    """The certain and the possible columns."""
    nothing = np.empty(0, int)
    if status is Status.INCONSISTENT:
        return nothing, nothing
    if status is not Status.UNPROVED:
        return np.flatnonzero(ledger.certain), np.flatnonzero(ledger.possible)
    limit = max(ledger.limit, ledger.cost)
    possible = affordable_columns(ledger.problem, limit)
    return needed_columns(ledger.problem, possible, limit) if ledger.listed else nothing, possible
