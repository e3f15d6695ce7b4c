"""From a ledger to the answer: its status, a last check, and what may be said of each column."""

from contextlib import suppress

import numpy as np

from recover.decoding import exact
from recover.decoding.ledger import Ledger
from recover.decoding.observations import Observations
from recover.decoding.proving import Engine
from recover.decoding.reduction import affordable_columns, needed_columns, tolerance
from recover.decoding.result import Decoding, Status
from recover.decoding.retesting import settling_retests
from verifiers.deadline import Deadline
from verifiers.errors import OutOfTime
from verifiers.matrix import counts


def conclude(
    ledger: Ledger,
    method: str,
    observed: Observations,
    errors: float | None,
    deadline: Deadline,
    plan_retests: bool,
) -> Decoding:
    """``method`` names what proved the ledger complete, and is empty if nothing did."""
    problem, notes = ledger.problem, []
    if method in (Engine.ILP, Engine.PLAIN_ILP):
        notes.append("This rests on the ILP solver's word, since it gives no proof.")
    if method and not ledger.listed and not _minimised(ledger, deadline):
        notes.append("A closer fit than the one shown may exist, though not within errors.")
    _check(ledger)
    best, pooled = ledger.best, problem.components == 1
    if pooled and len(best[0]) == problem.sparsity < problem.columns:
        notes.append(
            f"The answer has as many positives as allowed ({problem.sparsity}); "
            "explanations with more were not considered."
        )
    predicted = counts(problem.matrix, best)
    cost = observed.cost(predicted)
    status = _status(ledger, cost) if method else Status.UNPROVED
    certain, possible = _extent(ledger, status, cost)
    retesting = plan_retests and pooled and status is Status.AMBIGUOUS
    slack = 0.0 if errors is None else errors - cost
    return Decoding(
        status=status,
        supports=best,
        cost=cost,
        mismatches=tuple(observed.disagreeing(predicted).tolist()),
        certain=tuple(certain.tolist()),
        possible=tuple(possible.tolist()),
        rival=ledger.rival if cost < np.inf else None,
        retests=settling_retests(ledger, observed.unit, slack) if retesting else (),
        columns=problem.columns,
        method=method or "heuristic",
        seconds=deadline.elapsed,
        notes=tuple(notes),
    )


def _status(ledger: Ledger, cost: float) -> Status:
    if not ledger.listed or cost == np.inf:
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


def _extent(ledger: Ledger, status: Status, cost: float) -> tuple[np.ndarray, np.ndarray]:
    """The certain and the possible columns."""
    nothing = np.empty(0, int)
    if status is Status.INCONSISTENT:
        return nothing, nothing
    if status is not Status.UNPROVED:
        return np.flatnonzero(ledger.certain), np.flatnonzero(ledger.possible)
    limit = max(ledger.limit, ledger.cost)
    possible = affordable_columns(ledger.problem, limit)
    if not ledger.listed or cost == np.inf:
        return nothing, possible
    return needed_columns(ledger.problem, possible, limit), possible
