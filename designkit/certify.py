"""Verify a design's properties, and hand on the proof."""

from typing import Any

from designkit.design import as_design
from verifiers import verify as verifier
from verifiers.claims import Claim
from verifiers.deadline import DEFAULT_TIME_LIMIT, Progress
from verifiers.verdict import Verdict


def verify(
    design: Any,
    claim: Claim,
    engine: str = "auto",
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Verdict:
    """Decide whether ``claim`` holds for a design or a matrix.

    ``engine`` is "auto", "search", "sat" or "ilp". The verdict's ``status`` is "holds", "fails"
    (with a ``witness`` that was re-checked against the definition) or, if ``time_limit`` seconds
    did not suffice, "undecided". ``progress(done, total)`` is called during long runs.
    """
    design = as_design(design)
    symmetries = design.provenance.symmetries
    return verifier.verify(design.matrix, claim, engine, time_limit, symmetries, progress)
