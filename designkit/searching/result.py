"""What a search returns."""

from dataclasses import dataclass
from enum import StrEnum

from designkit.bounds import Bound
from designkit.design import Design
from designkit.searching.exact.proofs import Proof
from verifiers.claims import Claim


class SearchStatus(StrEnum):
    OPTIMAL = "optimal"
    """It is proved that no design has fewer rows (given n), or more columns (given m)."""
    FOUND = "found"
    IMPOSSIBLE = "impossible"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class SearchResult:
    """If ``improved``, the ``design`` beats the best known one and has passed the verifier.

    Otherwise it is the one that ``generate`` gives.

    An optimal or impossible result has a ``reason``, and a ``proof`` if SAT was needed for it.
    ``lower_bound`` is on the rows of any design with as many columns.
    """

    status: SearchStatus
    claim: Claim
    design: Design | None
    improved: bool
    lower_bound: Bound | None
    reason: str
    proof: Proof | None
    rounds: int
    seconds: float


class SearchInterrupted(KeyboardInterrupt):
    """Ctrl-C ended a search. ``result`` has the best design that it had by then."""

    def __init__(self, result: SearchResult) -> None:
        super().__init__()
        self.result = result
