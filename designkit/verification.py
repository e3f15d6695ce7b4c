"""Verify a design's properties, and hand on the proof."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from designkit.design_like import DesignLike, as_design
from designkit.files import PathLike, atomic_write, refuse_existing
from verifiers import certificates, certifying
from verifiers import verify as verifier
from verifiers.certificates import Certificate
from verifiers.claims import Claim
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.decodings import certificates as decodings
from verifiers.decodings.certificates import DecodingCertificate
from verifiers.documents import format_of, parse_document, to_json
from verifiers.engines import decoding
from verifiers.errors import GaveUp, InputError, OutOfTime, whole_number
from verifiers.seals import Rejected
from verifiers.verdict import Decoded, Verdict

__all__ = [
    "Certificate",
    "Certified",
    "DecodingCertificate",
    "Rejected",
    "certify",
    "certify_decoding",
    "check",
    "verify",
]

MAX_CERTIFICATE_BYTES = 2**31


class Certified(NamedTuple):
    """A verdict and, unless it is undecided, its certificate. True only if the claim holds.

    Examples
    --------
    >>> import designkit as dk
    >>> certified = dk.certify([[1, 1]], dk.CoverFree(t=1))
    >>> bool(certified), certified.certificate.evidence
    (False, 'witness')
    """

    verdict: Verdict
    certificate: Certificate | None

    def __bool__(self) -> bool:
        return bool(self.verdict)


def verify(
    design: DesignLike,
    claim: Claim,
    engine: str = "auto",
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Verdict:
    """Decide whether a claim holds for a design.

    Parameters
    ----------
    design : DesignLike
        A design, a matrix or a catalog name.
    claim : Claim
        The property, such as ``CoverFree(t=2)``.
    engine : {"auto", "search", "sat", "ilp"}
        What decides it. Only "ilp" takes a solver's word.
    time_limit : float or None
        Seconds.
    progress : callable, optional
        Called with the parts done and in all, during long runs.

    Returns
    -------
    Verdict
        It holds, fails with a witness that was checked against the definition, or is undecided.

    Raises
    ------
    InputError
        If an argument is not valid.

    Examples
    --------
    >>> import designkit as dk
    >>> print(dk.verify("cff-t2-9x12", dk.CoverFree(t=2)).status)
    holds
    """
    design = as_design(design)
    symmetries = design.provenance.symmetries
    return verifier.verify(design.matrix, claim, engine, time_limit, symmetries, progress)


def certify(
    design: DesignLike,
    claim: Claim,
    path: PathLike | None = None,
    *,
    engine: str = "auto",
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    force: bool = False,
    progress: Progress | None = None,
) -> Certified:
    """Like ``verify``, but also give a certificate that ``check`` can replay.

    Parameters
    ----------
    design, claim, time_limit, progress
        As for ``verify``.
    path : path, optional
        Where to write the certificate.
    engine : {"auto", "search", "sat", "ilp"}
        With "sat" a claim that holds always gets SAT proofs. "auto" falls back on the evidence
        "search", which is only a re-run, where those would take too long.
    force : bool
        Replace the file if it exists.

    Returns
    -------
    Certified
        The verdict and the certificate, which is None if the claim is undecided.

    Raises
    ------
    InputError
        If an argument is not valid, or the file cannot be written.

    Examples
    --------
    >>> import designkit as dk
    >>> verdict, certificate = dk.certify("cff-t2-9x12", dk.CoverFree(t=2), engine="sat")
    >>> certificate
    <Certificate that cff t=2 r=1 margin=1 holds, by proofs>
    """
    design = as_design(design)
    if path is not None:
        refuse_existing(path, force)
    verdict, certificate = certifying.certify(
        design.matrix, claim, engine, Deadline(time_limit), design.provenance.symmetries, progress
    )
    _write(certificate, path, force)
    return Certified(verdict, certificate)


def certify_decoding(
    design: DesignLike,
    costs: ArrayLike,
    status: str,
    supports: Iterable[Iterable[int]],
    path: PathLike | None = None,
    *,
    sparsity: int | None = None,
    errors: float | None = None,
    extra_rows: Iterable[Iterable[int]] = (),
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    force: bool = False,
) -> DecodingCertificate | None:
    """Prove the status of a small decoding by SAT, whichever decoder found it.

    Parameters
    ----------
    design : DesignLike
        The pools.
    costs : array of shape (rows, hidden sets + 1)
        The cost of each count in each row. Infinity forbids a count, and a line of NaN is missing.
    status : {"unique", "ambiguous", "inconsistent"}
        What is to be proved.
    supports : iterable of iterable of int
        The best family.
    path : path, optional
        Where to write the certificate.
    sparsity : int, optional
        The most columns in a set.
    errors : float, optional
        The most that a rival may cost. Without it, rivals fit as well as ``supports``.
    extra_rows : iterable of iterable of int
        The columns of further pools, whose lines of ``costs`` follow the design's.
    time_limit : float or None
        Seconds.
    force : bool
        Replace the file if it exists.

    Returns
    -------
    DecodingCertificate or None
        None if time ran out.

    Raises
    ------
    InputError
        If the status is false, the instance is too large, or an argument is not valid.

    Examples
    --------
    >>> import designkit as dk
    >>> certificate = dk.certify_decoding([[1, 1]], [[1, 0]], "ambiguous", [[0]], sparsity=1)
    >>> certificate.witness, bool(dk.check([[1, 1]], certificate))
    (((1,),), True)
    """
    matrix, deadline = as_design(design).matrix, Deadline(time_limit)
    if path is not None:
        refuse_existing(path, force)
    try:
        table = np.array(costs, float)
        table[np.isnan(table).all(axis=1)] = 0
        stated = {
            "status": str(status),
            "supports": sorted(sorted(map(int, chosen)) for chosen in supports),
            "sparsity": sparsity if sparsity is None else whole_number("sparsity", sparsity),
            "errors": errors if errors is None else float(errors),
        }
        claim = msgspec.convert(stated, Decoded)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot certify this decoding: {error}") from None
    if not (table > -np.inf).all() or not np.isfinite(claim.errors or 0):
        raise InputError("costs must be numbers or infinity, and errors a finite number")
    lines = [[None if cost == np.inf else cost for cost in line] for line in table.tolist()]
    pools = [tuple(map(int, row)) for row in extra_rows]
    try:
        certificate = decoding.certify(matrix, pools, lines, claim, deadline)
    except OutOfTime:
        return None
    except GaveUp as limit:
        raise InputError(f"cannot certify this decoding: {limit}") from None
    _write(certificate, path, force)
    return certificate


def check(
    design: DesignLike,
    certificate: Certificate | DecodingCertificate | PathLike,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Verdict:
    """Replay a certificate, of a claim or of a decoding, against its design.

    Parameters
    ----------
    design, time_limit, progress
        As for ``verify``.
    certificate : Certificate, DecodingCertificate or path

    Returns
    -------
    Verdict
        The one that the certificate proves, or an undecided one if time ran out. Its ``note`` says
        if the evidence was only a re-run.

    Raises
    ------
    Rejected
        If the certificate is for another matrix, was changed or proves nothing.

    Examples
    --------
    >>> import designkit as dk
    >>> certificate = dk.certify("cff-t2-9x12", dk.CoverFree(t=3)).certificate
    >>> print(dk.check("cff-t2-9x12", certificate).status)
    fails
    """
    certificate = as_certificate(certificate)
    matrix, deadline = as_design(design).matrix, Deadline(time_limit)
    if isinstance(certificate, DecodingCertificate):
        return decodings.check(matrix, certificate, deadline)
    verdict = certificates.check(matrix, certificate, deadline, progress)
    if certificate.evidence == "search":
        return certifying.rerun(matrix, certificate, deadline, progress)
    return verdict


def as_certificate(
    source: Certificate | DecodingCertificate | PathLike,
) -> Certificate | DecodingCertificate:
    """Read a file of either kind."""
    if isinstance(source, Certificate | DecodingCertificate):
        return source
    path = Path(source)
    try:
        if path.stat().st_size > MAX_CERTIFICATE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_CERTIFICATE_BYTES:,} bytes")
        data, name = path.read_bytes().removeprefix(BOM_UTF8), f"the certificate {path}"
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if format_of(data, name) == decodings.FORMAT:
        return parse_document(data, DecodingCertificate, decodings.FORMAT, decodings.VERSION, name)
    return parse_document(data, Certificate, certificates.FORMAT, certificates.VERSION, str(path))


def _write(certificate: object, path: PathLike | None, force: bool) -> None:
    if certificate and path is not None:
        with atomic_write(path, force) as stream:
            stream.write(to_json(certificate) + b"\n")
