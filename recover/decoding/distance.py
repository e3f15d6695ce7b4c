"""Uniqueness from a design's distance, once that distance is really established."""

from typing import Union

import designkit as dk
from designkit.design import Design
from designkit.files import PathLike
from verifiers.claims import Claim
from verifiers.conditions import Cover, Distance, implies
from verifiers.deadline import Deadline
from verifiers.errors import InputError
from verifiers.matrix import column_weights
from verifiers.uniqueness.ledger import Ledger, needed_distance

CertificateLike = Union["dk.Certificate", PathLike]  # noqa: UP007 (a quoted name takes no |)


class Distances:
    """The claims that are established for one design. Its provenance only says what to verify."""

    def __init__(
        self, design: Design, certificate: CertificateLike | None, deadline: Deadline
    ) -> None:
        self._design, self._untried = design, design.provenance.claim
        self._established: list[Claim] = []
        if certificate is not None:
            verdict = dk.check(design, certificate, time_limit=deadline.remaining)
            if not isinstance(verdict.claim, Claim):
                raise InputError("that certificate is of a decoding, not of the design's distance")
            if verdict.status == "fails":
                raise InputError(f"the certificate shows that {verdict.claim} fails")
            self._established += [verdict.claim] if verdict else []

    def known_to_isolate(self, ledger: Ledger) -> bool:
        """Whether an established claim leaves the best family without a rival."""
        return any(self._would_isolate(claim, ledger) for claim in self._established)

    def might_isolate(self, ledger: Ledger) -> bool:
        """Whether the design's own claim would do so, if it were verified."""
        return self._untried is not None and self._would_isolate(self._untried, ledger)

    def shown_to_isolate(self, ledger: Ledger, deadline: Deadline) -> bool:
        """The same, after verifying the design's own claim if that would do. It is tried once."""
        claim = self._untried
        if claim is None or not self._would_isolate(claim, ledger):
            return False
        self._untried = None
        if not dk.verify(self._design, claim, time_limit=deadline.remaining):
            return False
        self._established.append(claim)
        return True

    def _would_isolate(self, claim: Claim, ledger: Ledger) -> bool:
        (rows, columns), problem = self._design.shape, ledger.problem
        known = claim.condition(rows, int(column_weights(self._design.matrix)[0]))
        if not ledger.listed or (isinstance(known, Cover) and known.r + known.t > columns):
            return False
        needed = needed_distance(ledger)
        single = problem.components == 1
        return implies(known, Distance(problem.components, problem.sparsity, needed, single))
