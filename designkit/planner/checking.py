"""Checking a design that was just built against its claim."""

import logging
from typing import cast

import numpy as np
from msgspec.structs import replace

from designkit.constructions.randomized import quick_to_verify
from designkit.constructions.recipe import Job
from designkit.design import Basis, Design
from verifiers.claims import RUFF, Claim
from verifiers.conditions import Cover
from verifiers.errors import OutOfTime
from verifiers.matrix import column_weights
from verifiers.verdict import Status

_QUICK_SECONDS = 1.0
_MOST_OVERLAP_STEPS = 2 * 10**9
_MOST_OVERLAP_COLUMNS = 3000


def checked(design: Design, verify: bool | None, job: Job) -> Design:
    """The design with the basis that the check leaves it. ``verify=None`` checks if it is quick."""
    provenance = design.provenance
    status = Status.UNDECIDED if verify is False else _status(design, bool(verify), job)
    if status is Status.UNDECIDED and verify:
        raise OutOfTime("time ran out before the design was verified")
    if provenance.basis is not Basis.PROBABLE:
        if status is Status.FAILS:
            raise RuntimeError(f"{provenance.claim} fails for: {provenance.recipe}")
        return design
    if status is Status.HOLDS:
        provenance = replace(provenance, basis=Basis.COMPUTATION, failure_probability=None)
    elif status is Status.FAILS or provenance.failure_probability == 1:
        outcome = "does not satisfy" if status is Status.FAILS else "is not known to satisfy"
        logging.getLogger("designkit").warning("This design %s %s.", outcome, provenance.claim)
        provenance = replace(provenance, claim=None, basis=None, failure_probability=None)
    return design.with_provenance(provenance)


def _status(design: Design, insist: bool, job: Job) -> Status:
    claim = cast(Claim, design.provenance.claim)
    if _overlaps_suffice(design, claim):
        return Status.HOLDS
    if not insist and not quick_to_verify(claim, *design.shape):
        return Status.UNDECIDED
    from designkit.verification import verify

    # A probable design's label depends on the answer, so it must not depend on the clock.
    patient = insist or design.provenance.basis is Basis.PROBABLE
    deadline = job.deadline if patient else job.deadline.share(1, _QUICK_SECONDS)
    return verify(design, claim, time_limit=deadline.remaining, progress=job.progress).status


def _overlaps_suffice(design: Design, claim: Claim) -> bool:
    """The verifier's first bound as one matrix product, which spares small jobs loading numba."""
    (rows, columns), weights = design.shape, column_weights(design.matrix)
    condition = claim.condition(rows, int(weights[0]))
    if columns > _MOST_OVERLAP_COLUMNS or rows * max(columns, 200) ** 2 > _MOST_OVERLAP_STEPS:
        return False
    if isinstance(claim, RUFF) and (weights != (claim.weight or weights[0])).any():
        return False
    cover = condition if isinstance(condition, Cover) else condition.sufficient_cover()
    if cover.r > 1 or (cover is not condition and columns < cover.r + cover.t):
        return False
    entries = design.matrix.toarray().astype(np.float32)
    overlaps = entries.T @ entries
    np.fill_diagonal(overlaps, 0)
    return bool((weights - cover.capped(columns).t * overlaps.max(0) >= cover.margin).all())
