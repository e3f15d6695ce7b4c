"""What is kept of a decoding: the report for the lab, and the proof for a referee."""

from __future__ import annotations

import designkit as dk
from designkit.design_like import DesignLike, as_design
from designkit.files import PathLike
from recover.decoding.result import DecodeStatus, Decoding
from verifiers.deadline import DEFAULT_TIME_LIMIT
from verifiers.errors import InputError


def save_report(found: Decoding, design: DesignLike, path: PathLike, force: bool = False) -> None:
    """Write a line for each sample: its call, probability, estimated Ct and the reason.

    Parameters
    ----------
    found, design
        A decoding of one hidden set, and its design, which names the samples.
    path, force
        A .csv, .tsv, .xlsx or .json file, and whether it may be replaced.

    Raises
    ------
    InputError
        If the file exists or has another ending, or the decoding is of several sets.

    Examples
    --------
    >>> import recover
    >>> design = [[1, 0], [0, 1]]
    >>> recover.save_report(recover.decode(design, [0, 0]), design, "report.csv")
    """
    from recover.calling.report import write_report

    samples = as_design(design).column_labels
    if len(samples) != found.columns:
        raise InputError(f"the design has {len(samples)} samples, and the decoding {found.columns}")
    facts = found.calls, found.probabilities, found.ct, found.ct_intervals, found.reasons
    write_report(path, samples, *facts, force)


def save_proof(
    found: Decoding,
    design: DesignLike,
    path: PathLike,
    force: bool = False,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
) -> bool:
    """Prove an exact status afresh by SAT, and write a certificate that ``check`` replays.

    Parameters
    ----------
    found, design
        A unique, ambiguous or inconsistent decoding, and its design.
    path, force
        The certificate's file, and whether it may be replaced.
    time_limit
        Seconds, or None.

    Returns
    -------
    bool
        Whether it was written, which it is not if time ran out.

    Raises
    ------
    InputError
        If the decoding has no exact status, or is too large to prove.

    Examples
    --------
    >>> import designkit as dk, recover
    >>> design = [[1, 1, 0], [0, 1, 1]]
    >>> recover.save_proof(recover.decode(design, [1, 0], sparsity=2), design, "decode.cert")
    True
    >>> bool(dk.check(design, "decode.cert"))
    True
    """
    if found._request is None or found.status is DecodeStatus.UNPROVED:
        raise InputError(f"a decode that is {found.status} has no exact status to prove")
    (observed, sparsity, errors), design = found._request, as_design(design)
    retests = observed.matrix.tocsr()[design.shape[0] :].tolil().rows
    made = dk.certify_decoding(
        design,
        observed.table(),
        found.status,
        found.supports,
        path,
        sparsity=sparsity,
        errors=errors,
        extra_rows=retests,
        time_limit=time_limit,
        force=force,
    )
    return made is not None
