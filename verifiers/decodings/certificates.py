"""What each status of a decoding needs shown, and the checker of that."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from msgspec import Struct

from verifiers.deadline import Deadline
from verifiers.decodings.instance import Cost, Instance
from verifiers.drat import check_refutation
from verifiers.errors import GaveUp, InputError, OutOfTime
from verifiers.formulas.formula import Formula
from verifiers.matrix import Matrix
from verifiers.seals import Rejected, check_binding
from verifiers.verdict import Decoded, Family, Status, Verdict

FORMAT, VERSION = "designkit-decoding-certificate", 1
TIE = Fraction(1, 10**9)
"""Costs that agree to this share are equal, since they come from rounded logarithms."""
_ROUNDING = Fraction(1, 10**15)
"""What a sum of floats may be off by, where the errors allowed are just the floor."""


class NoFamily(Struct, frozen=True, forbid_unknown_fields=True):
    """A DRAT proof for one question. The ``excluded`` families are cheap only once rounded."""

    unit: float
    excluded: list[Family]
    drat: str


class DecodingCertificate(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The status of a decoding, for these costs on the matrix whose hash is ``matrix``.

    Attributes
    ----------
    claim : Decoded
        The status, and the best family.
    costs : list of list
        ``costs[row][count]``, with None for a count that is forbidden. They hold the results.
    extra_rows : list of tuple
        The columns of pools that were tested besides the design's.
    witness : tuple of tuple, optional
        A rival or, for "inconsistent" without ``errors``, larger sets that fit better.
    shape
        The matrix's rows and columns.
    proofs
        A refutation for each question that the status needs answered with no.
    seal
        A hash of all the rest: it shows a change, and proves nothing.
    format, version
        Those of its file.

    Examples
    --------
    >>> import designkit as dk
    >>> costs = [[1, 0], [0, 1]]  # the first pool is positive, and the second is not
    >>> dk.certify_decoding([[1, 0], [0, 1]], costs, "unique", [[0]], sparsity=1)
    <Certificate that the decoding is unique>
    """

    format: str = FORMAT
    version: int = VERSION
    matrix: str
    shape: tuple[int, int]
    claim: Decoded
    costs: list[list[float | None]]
    extra_rows: list[tuple[int, ...]] = []
    witness: Family | None = None
    proofs: list[NoFamily] = []
    seal: str = ""

    def __repr__(self) -> str:
        return f"<Certificate that the decoding is {self.claim.status}>"


class Question(NamedTuple):
    """Is there a family, besides the ``known``, of such sets that costs at most ``limit``?"""

    sparsity: int
    limit: Cost
    known: tuple[Family, ...] = ()


def questions(instance: Instance, claim: Decoded) -> tuple[Question | None, list[Question]]:
    """The question that a witness must answer, if any, and those whose answer must be no."""
    any_size = instance.columns
    sparsity = any_size if claim.sparsity is None else min(claim.sparsity, any_size)
    within: Cost
    if claim.errors is not None:
        allowed = Fraction(claim.errors) - instance.floor
        within = allowed + TIE * abs(allowed) + _ROUNDING * abs(instance.floor)
        if claim.status == "inconsistent":
            return None, [Question(sparsity, within)]
    best = instance.cost(claim.supports, sparsity)
    if claim.errors is None:
        within = best * (1 + TIE)
    if best == math.inf and claim.errors is None and claim.status == "inconsistent":
        any_cost = sum(max(c for c in line if c < math.inf) for line in instance.costs)
        return None, [Question(sparsity, any_cost)]
    if best == math.inf or best > within:
        raise InputError("the best family is not within the errors")
    better = best * (1 - TIE) if best else Fraction(-1)
    rival = Question(sparsity, within, (claim.supports,))
    if claim.status == "inconsistent":
        return Question(any_size, better), [Question(sparsity, better)]
    # Without errors, one set that any larger one beats would be inconsistent.
    rivals_size = any_size if claim.errors is None and instance.components == 1 else sparsity
    beaten = [Question(rivals_size, better)] if best else []
    if claim.status == "ambiguous":
        return rival, beaten
    return None, [rival, *(beaten if rivals_size > sparsity else [])]


def answers(instance: Instance, question: Question, family: Family) -> bool:
    return (
        family not in question.known and instance.cost(family, question.sparsity) <= question.limit
    )


def formulas(
    matrix: Matrix, certificate: DecodingCertificate, deadline: Deadline
) -> Iterator[tuple[Formula, str]]:
    """Check the witness, then build each question's formula anew, and give it with its proof."""
    check_binding(matrix, certificate)
    try:
        instance = Instance(matrix, certificate.extra_rows, certificate.costs)
        shown, denied = questions(instance, certificate.claim)
        if shown and (
            certificate.witness is None or not answers(instance, shown, certificate.witness)
        ):
            raise InputError("its witness does not show the status")
        if len(denied) != len(certificate.proofs):
            raise InputError("it does not have one proof for each question")
        for question, proof in zip(denied, certificate.proofs, strict=True):
            if any(answers(instance, question, family) for family in proof.excluded):
                raise InputError("it leaves out a family that is cheap enough")
            excluded = [*question.known, *proof.excluded]
            formula = instance.encode(
                question.sparsity, question.limit, proof.unit, excluded, deadline
            )
            yield formula, proof.drat
    except (InputError, GaveUp) as error:
        raise Rejected(str(error)) from None


def check(matrix: Matrix, certificate: DecodingCertificate, deadline: Deadline) -> Verdict:
    """It holds if the certificate proves its status, and is undecided if time ran out."""
    settled, status = 0, Status.HOLDS
    try:
        for formula, proof in formulas(matrix, certificate, deadline):
            if (valid := check_refutation(formula.cnf(), proof, deadline)) is None:
                raise OutOfTime
            if not valid:
                raise Rejected("one of its proofs is broken")
            settled += 1
    except OutOfTime:
        status = Status.UNDECIDED
    except GaveUp as limit:
        raise Rejected(str(limit)) from None
    return Verdict(
        status=status,
        claim=certificate.claim,
        method="proofs",
        settled=settled,
        total=len(certificate.proofs),
        seconds=deadline.elapsed,
    )
