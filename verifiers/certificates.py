"""Certificates: a verdict with its evidence, bound to a matrix and a claim, and their checker."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from verifiers import overlap_bound
from verifiers.claims import RUFF, Claim
from verifiers.conditions import Cover, Distance
from verifiers.deadline import Deadline, Progress
from verifiers.drat import check_refutation
from verifiers.errors import GaveUp
from verifiers.formulas.formula import Formula
from verifiers.formulas.parts import settle
from verifiers.matrix import Matrix
from verifiers.obligations import Obligations
from verifiers.reduction import reduce, sufficient_cover
from verifiers.seals import Rejected, check_binding
from verifiers.verdict import Status, Verdict, Witness
from verifiers.witnesses import misweighted, refutes

FORMAT = "designkit-certificate"
VERSION = 1


class Certificate(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """``claim`` has this ``status`` on the matrix whose hash is ``matrix``.

    With ``through_cover`` the evidence is for the cover-free condition that implies the claim.
    ``proofs`` maps a formula's digest to its DRAT proof. ``seal`` is a hash of all the rest: it
    shows a change, and proves nothing.

    Attributes
    ----------
    shape
        The matrix's rows and columns.
    witness
        The counterexample, if the claim fails.
    symmetries
        Permutations of the rows that the evidence relies on, which a check confirms.
    format, version
        Those of its file.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.certify("cff-t2-9x12", dk.CoverFree(t=2)).certificate
    <Certificate that cff t=2 r=1 margin=1 holds, by bound>
    """

    format: str = FORMAT
    version: int = VERSION
    matrix: str
    shape: tuple[int, int]
    claim: Claim
    status: Status
    evidence: Literal["witness", "bound", "proofs", "search"]
    witness: Witness | None = None
    through_cover: bool = False
    symmetries: tuple[tuple[int, ...], ...] = ()
    proofs: dict[str, str] = {}
    seal: str = ""

    def __repr__(self) -> str:
        return f"<Certificate that {self.claim} {self.status}, by {self.evidence}>"


def obligations(
    matrix: Matrix,
    claim: Claim,
    through_cover: bool,
    symmetries: Sequence[Sequence[int]],
    deadline: Deadline,
    progress: Progress | None = None,
) -> Obligations[Any]:
    """What must be proved, from the matrix and the claim alone."""
    condition: Any = reduce(matrix, claim)[0]
    if through_cover:
        condition = isinstance(condition, Distance) and sufficient_cover(matrix, condition)
        if not condition:
            raise Rejected("no cover-free condition implies this claim")
    work = Obligations(matrix, condition, progress)
    if isinstance(condition, Cover):
        work.use_symmetries(symmetries, deadline)
    return work


def check(
    matrix: Matrix, certificate: Certificate, deadline: Deadline, progress: Progress | None = None
) -> Verdict:
    """The verdict that the certificate proves, or "undecided" if time ran out.

    Evidence "search" proves nothing by itself, so it is undecided too; see ``certifying.rerun``.
    """
    claim = certificate.claim
    check_binding(matrix, certificate)
    refuting = certificate.evidence == "witness"
    if certificate.status != (Status.FAILS if refuting else Status.HOLDS):
        raise Rejected(f"its evidence cannot show that a claim {certificate.status}")
    extra_proofs = certificate.proofs and certificate.evidence != "proofs"
    if extra_proofs or (certificate.witness and not refuting):
        raise Rejected("it holds evidence of two kinds")

    condition, note = reduce(matrix, claim)
    wrong_weight = misweighted(matrix, claim.weight) if isinstance(claim, RUFF) else None
    if refuting:
        witness = certificate.witness
        if not witness or not (witness == wrong_weight or refutes(matrix, condition, witness)):
            raise Rejected("its witness does not refute the claim")
        settled, total = 1, 1
    elif wrong_weight:
        raise Rejected("the columns do not have the weight claimed")
    else:
        settled, total = _check_evidence(matrix, certificate, deadline, progress)
    return Verdict(
        status=certificate.status if settled == total else Status.UNDECIDED,
        claim=claim,
        method=certificate.evidence,
        witness=certificate.witness,
        settled=settled,
        total=total,
        seconds=deadline.elapsed,
        note=note,
    )


def _check_evidence(
    matrix: Matrix, certificate: Certificate, deadline: Deadline, progress: Progress | None
) -> tuple[int, int]:
    """How many obligations are confirmed, and how many there are."""
    claim, symmetries = certificate.claim, certificate.symmetries
    if certificate.evidence == "search":
        return 0, 1
    work = obligations(matrix, claim, certificate.through_cover, symmetries, deadline, progress)
    try:
        if certificate.evidence == "proofs":
            _replay_proofs(work, certificate.proofs, deadline)
        elif isinstance(work.condition, Cover):
            overlap_bound.settle(work, deadline)
    except GaveUp as limit:
        raise Rejected(str(limit)) from None
    if not work.done and not deadline.expired:
        raise Rejected("weights and overlaps do not prove the claim")
    return int(np.count_nonzero(~work.open)), len(work.open)


def _replay_proofs(work: Obligations[Any], proofs: dict[str, str], deadline: Deadline) -> None:
    unused = set(proofs)

    def replay(formula: Formula, time: Deadline) -> bool:
        if formula.digest not in proofs:
            raise Rejected(f"it has no proof for the obligation {formula.digest}")
        valid = check_refutation(formula.cnf(), proofs[formula.digest], time)
        if valid is False:
            raise Rejected(f"its proof of the obligation {formula.digest} is broken")
        unused.discard(formula.digest)
        return bool(valid)

    settle(work, deadline, replay)
    if work.done and unused:
        raise Rejected("it holds proofs that belong to no obligation")
