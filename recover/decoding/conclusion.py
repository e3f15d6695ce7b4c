"""From a ledger, or from probabilities, to the answer: its status, and a last check."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from recover.decoding.calling import Calling
from recover.decoding.proving import DecodeEngine
from recover.decoding.result import DecodeStatus, Decoding, ExactRequest
from recover.decoding.search import Effort, search
from verifiers.deadline import Deadline
from verifiers.errors import OutOfTime
from verifiers.matrix import counts
from verifiers.uniqueness import exact
from verifiers.uniqueness.ledger import Ledger
from verifiers.uniqueness.problem import FamilyProblem
from verifiers.uniqueness.reduction import affordable_columns, needed_columns, tolerance
from verifiers.verdict import Family, as_family


def conclude(
    ledger: Ledger, method: str, request: ExactRequest, calling: Calling | None, deadline: Deadline
) -> Decoding:
    """``method`` names what proved the ledger complete, and is empty if nothing did."""
    problem, notes = ledger.problem, _polish(ledger, deadline) if method else []
    if method in (DecodeEngine.ILP, DecodeEngine.PLAIN_ILP):
        notes.append("This rests on the ILP solver's word, since it gives no proof.")
    _check(ledger)
    observed = request.observed
    predicted = counts(problem.matrix, ledger.best)
    cost = observed.cost(predicted)
    allowed = bool(ledger.listed) and cost < np.inf
    certain, possible = _extent(ledger, bool(method), allowed)
    if not method:
        status = DecodeStatus.UNPROVED
    elif not allowed:
        status = DecodeStatus.INCONSISTENT
    else:
        status = _status(ledger, deadline, notes)
    return Decoding(
        status=status,
        supports=ledger.best,
        cost=cost,
        mismatches=tuple(observed.disagreeing(predicted).tolist()),
        certain=tuple(certain.tolist()),
        possible=tuple(possible.tolist()),
        rival=ledger.rival if cost < np.inf else None,
        columns=problem.columns,
        method=method or "heuristic",
        seconds=deadline.elapsed,
        _notes=tuple(notes),
        _request=request,
        _calling=calling,
    )


def conclude_by_probability(calling: Calling, deadline: Deadline) -> Decoding:
    found, observed = calling.assessment, calling.observed
    likely = _likely_set(calling)
    predicted = counts(observed.matrix, likely)
    return Decoding(
        status=DecodeStatus.UNCERTAIN if len(calling.unresolved) else DecodeStatus.CONFIDENT,
        supports=likely,
        cost=observed.cost(predicted),
        mismatches=tuple(observed.disagreeing(predicted).tolist()),
        certain=tuple(np.flatnonzero(found.positive).tolist()),
        possible=tuple(np.flatnonzero(~found.negative).tolist()),
        columns=len(found.probabilities),
        method="enumeration" if found.exact else "sampling",
        seconds=deadline.elapsed,
        _calling=calling,
    )


def _likely_set(calling: Calling) -> Family:
    """The samples that are very likely positive, and the likeliest of each positive pool
    that these leave unexplained, if that pool is expected to hold one."""
    readings, probabilities = calling.readings, calling.assessment.probabilities
    chosen, lists = probabilities > 0.9, readings.incidence
    unexplained = (readings.positives > 0) & (
        counts(readings.matrix, [np.flatnonzero(chosen)]) == 0
    )
    for pool in np.flatnonzero(unexplained):
        members = lists.samples[lists.pool_starts[pool] : lists.pool_starts[pool + 1]]
        if not chosen[members].any() and probabilities[members].sum() > 0.5:
            chosen[members[probabilities[members].argmax()]] = True
    return as_family([np.flatnonzero(chosen)])


def _polish(ledger: Ledger, deadline: Deadline) -> list[str]:
    """Make the best family the cheapest and smallest where the proof did not need that.

    The status is already known, so this gets only a share of the time.
    """
    if ledger.listed and not ledger.problem.any_size:
        return []
    share = deadline.share(0.25, at_most=2 if ledger.problem.any_size else 10)
    with suppress(OutOfTime):
        exact.cheapen(ledger, share)
        exact.shrink(ledger, share)
        return []
    if ledger.listed:
        return ["A smaller set than the one shown may fit as well."]
    return ["A closer fit than the one shown may exist, though not within errors."]


def _status(ledger: Ledger, deadline: Deadline, notes: list[str]) -> DecodeStatus:
    """The status of a complete ledger: without ``errors``, larger sets must fit no better."""
    problem = ledger.problem
    if ledger.errors is None and ledger.cost > 0 and problem.sparsity < problem.columns:
        try:
            larger = _larger_fit(problem, ledger, deadline)
        except OutOfTime:
            notes.append("Time ran out before larger sets were ruled out.")
            return DecodeStatus.UNPROVED
        if larger and problem.cost(larger) < ledger.cost - tolerance(problem, ledger.cost):
            notes.append(f"The results fit better with more than {problem.sparsity} in a set.")
            return DecodeStatus.INCONSISTENT
    return DecodeStatus.UNIQUE if ledger.rival is None else DecodeStatus.AMBIGUOUS


def _larger_fit(problem: FamilyProblem, ledger: Ledger, deadline: Deadline) -> Family | None:
    if problem.components == 1:
        return exact.cheaper_of_any_size(problem, ledger.cost, deadline)
    roomy = replace(problem, sparsity=min(problem.columns, 2 * problem.sparsity + 1))
    return search(roomy, start=ledger.best, effort=Effort(runs=2), deadline=deadline)


def _check(ledger: Ledger) -> None:
    """Hold the families that will be shown to the definition."""
    problem = ledger.problem
    for family, limit in ((ledger.best, ledger.cost), (ledger.rival, ledger.limit)):
        if family is not None and not (
            problem.admits(family) and problem.cost(family) <= limit + 2 * tolerance(problem, limit)
        ):
            raise RuntimeError(f"an engine gave the family {family}, which does not qualify")


def _extent(ledger: Ledger, proved: bool, allowed: bool) -> tuple[np.ndarray, np.ndarray]:
    """The certain and the possible columns. ``allowed``: some family is known to compete."""
    nothing = np.empty(0, int)
    if proved:
        masks = ledger.certain & allowed, ledger.possible & allowed
        return np.flatnonzero(masks[0]), np.flatnonzero(masks[1])
    limit = max(ledger.limit, ledger.cost)
    possible = affordable_columns(ledger.problem, limit)
    return needed_columns(ledger.problem, possible, limit) if allowed else nothing, possible
