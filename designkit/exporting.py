"""Formulas and their proofs as files, for outside solvers and proof checkers."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from designkit.design import Design
from designkit.design_like import DesignLike, as_design
from designkit.files import PathLike, atomic_write
from designkit.verification import as_certificate, check
from verifiers import drat
from verifiers.certificates import Certificate, obligations
from verifiers.claims import RUFF, Claim
from verifiers.conditions import Cover
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.decodings import certificates as decodings
from verifiers.decodings.certificates import DecodingCertificate
from verifiers.documents import to_json
from verifiers.engines.solving import refute
from verifiers.errors import GaveUp, InputError, OutOfTime
from verifiers.formulas import cover, distance
from verifiers.formulas.exchange import dimacs, integer_program, lrat
from verifiers.formulas.formula import Formula
from verifiers.formulas.parts import formulas
from verifiers.obligations import Obligations
from verifiers.verdict import Decoded
from verifiers.witnesses import misweighted

PROOF_NOTATIONS = ("drat", "lrat")
NOTATIONS = (*PROOF_NOTATIONS, "dimacs", "lp", "mps")
ENCODINGS = ("plain", "reduced")
INDEX = "index.json"


class Export(Struct, kw_only=True):
    """What an export wrote, as in its index.json.

    Attributes
    ----------
    complete : bool
        If so, the claim holds exactly when none of the formulas has a solution. For a certificate,
        it holds if none has.
    formulas : dict
        Each file's stem, with the obligations that it stands for: sets of r columns, by label, or
        for families the number of sets in which two differ.
    satisfiable : list of str
        With "drat" or "lrat", the formulas that have no proof because the claim fails.
    matrix : str
        The design's hash.
    notation, encoding : str
        As they were asked for.
    format, version
        Those of its file.

    Examples
    --------
    >>> import tempfile
    >>> import designkit as dk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     len(dk.export([[1, 1], [0, 1]], dk.CoverFree(t=1), folder).satisfiable)
    1
    """

    format: str = "designkit-export"
    version: int = 1
    matrix: str
    claim: Claim | Decoded
    notation: str
    encoding: str
    complete: bool = False
    formulas: dict[str, list[list[str] | int]] = {}
    satisfiable: list[str] = []


def export(
    design: DesignLike,
    claim: Claim,
    folder: PathLike,
    notation: str = "drat",
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
    *,
    encoding: str = "plain",
) -> Export:
    """Write one file for each distinct formula of a claim, and an index.

    Parameters
    ----------
    design, claim, time_limit, progress
        As for ``verify``.
    folder : path
        A new or empty folder.
    notation : {"drat", "lrat", "dimacs", "lp", "mps"}
        The first two are DIMACS with a proof beside each formula.
    encoding : {"plain", "reduced"}
        "plain" prunes nothing, and its comments tie the variables to the matrix. "reduced" is what
        the engines solve, which is far quicker to prove.

    Returns
    -------
    Export

    Raises
    ------
    InputError
        If the folder is in use, a formula is too large, or an argument is not valid.

    Examples
    --------
    >>> import tempfile
    >>> import designkit as dk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     index = dk.export("cff-t2-9x12", dk.CoverFree(t=2), folder, "lrat")
    >>> index.complete, len(index.formulas), index.satisfiable
    (True, 12, [])
    """
    design, deadline = as_design(design), Deadline(time_limit)
    _one_of("notation", notation, NOTATIONS)
    _one_of("encoding", encoding, ENCODINGS)
    work = obligations(design.matrix, claim, False, (), deadline)
    if isinstance(claim, RUFF) and misweighted(design.matrix, claim.weight):
        raise InputError("the claim fails on its column weights alone, which no formula shows")
    index = Export(matrix=design.digest, claim=claim, notation=notation, encoding=encoding)
    return _write_claim(design, work, _empty(folder), index, None, deadline, progress)


def export_certificate(
    design: DesignLike,
    certificate: Certificate | DecodingCertificate | PathLike,
    folder: PathLike,
    notation: str = "drat",
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Export:
    """Check a certificate, and write the very proofs in it beside their formulas.

    Parameters
    ----------
    design, certificate, time_limit, progress
        As for ``check``.
    folder : path
        A new or empty folder.
    notation : {"drat", "lrat"}

    Returns
    -------
    Export

    Raises
    ------
    Rejected
        As for ``check``.
    InputError
        If the certificate's evidence is not SAT proofs, or the folder is in use.

    Examples
    --------
    >>> import tempfile
    >>> import designkit as dk
    >>> certificate = dk.certify("cff-t2-9x12", dk.CoverFree(t=2), engine="sat").certificate
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     index = dk.export_certificate("cff-t2-9x12", certificate, folder)
    >>> index.formulas.keys() == certificate.proofs.keys()
    True
    """
    design, made, deadline = as_design(design), as_certificate(certificate), Deadline(time_limit)
    _one_of("notation", notation, PROOF_NOTATIONS)
    if isinstance(made, Certificate) and made.evidence != "proofs":
        raise InputError(
            f"the certificate's evidence is {made.evidence}, not SAT proofs; "
            "for a claim that holds, --engine sat makes those"
        )
    is_checked = check(design, made, deadline.remaining, progress)
    index = Export(matrix=design.digest, claim=made.claim, notation=notation, encoding="reduced")
    if isinstance(made, Certificate):
        work = obligations(design.matrix, made.claim, made.through_cover, made.symmetries, deadline)
        return _write_claim(design, work, _empty(folder), index, made.proofs, deadline, progress)
    folder, index.encoding = _empty(folder), "plain"
    proved = decodings.formulas(design.matrix, made, Deadline()) if is_checked else ()
    for number, (formula, proof) in enumerate(proved, 1):
        comments = [f"Question {number} for: {made.claim}.", *_legend(formula)]
        _write_cnf(folder / formula.digest, formula.cnf(), comments, proof, notation)
        index.formulas[formula.digest] = [number]
    index.complete = bool(is_checked)
    _write(folder / INDEX, to_json(index).decode())
    return index


def export_refutations(
    refuted: Iterable[tuple[list[list[int]], str]], folder: PathLike, notation: str
) -> None:
    """Write formulas with their proofs as 1.cnf, 1.drat and so on."""
    _one_of("notation", notation, PROOF_NOTATIONS)
    folder = _empty(folder)
    for number, (clauses, proof) in enumerate(refuted, 1):
        comment = "Variable 1 + column * rows + row is that cell of this case's matrix."
        _write_cnf(folder / str(number), clauses, [comment], proof, notation)


def _write_claim(
    design: Design,
    work: Obligations[Any],
    folder: Path,
    index: Export,
    proofs: dict[str, str] | None,
    deadline: Deadline,
    progress: Progress | None,
) -> Export:
    try:
        with suppress(OutOfTime):
            for part in np.flatnonzero(work.open).tolist():
                for name, formula, about in _described(
                    design, work, part, index.encoding, deadline
                ):
                    if formula.digest not in index.formulas:
                        comments = [f"{index.claim}, on the matrix {index.matrix}", *about]
                        _write_formula(formula, comments, folder, index, proofs, deadline)
                    index.formulas.setdefault(formula.digest, []).append(name)
                if progress:
                    progress(part + 1, len(work.open))
            index.complete = True
    except GaveUp as limit:
        raise InputError(f"cannot export: {limit}") from None
    _write(folder / INDEX, to_json(index).decode())
    return index


def _described(
    design: Design, work: Obligations[Any], part: int, encoding: str, deadline: Deadline
) -> Iterator[tuple[list[str] | int, Formula, list[str]]]:
    """Each obligation of a part, with its formula and the comments for that."""
    condition, is_plain = work.condition, encoding == "plain"
    if not isinstance(condition, Cover):
        formula = distance.encode(work, part + 1, deadline, is_plain)[0]
        about = (
            f"Are there two families of {part + 1} sets, each in falling lexicographic order, "
            f"whose first sets differ and whose counts differ in under {condition.distance} rows?"
        )
        yield part + 1, formula, [about, *(_legend(formula) if is_plain else ())]
        return
    reduced = formulas(work, part, deadline)
    for chosen in work.column_sets(part):
        labels = [design.column_labels[column] for column in chosen]
        if not is_plain:
            yield labels, next(reduced)[0], []
            continue
        formula = cover.encode_plainly(work, chosen, deadline)
        rows = (cover.shared_rows(work.matrix, chosen) + 1).tolist()
        spared = f"but {condition.margin - 1} " * (condition.margin > 1)
        about = (
            f"Can {condition.t} other columns cover all {spared}of the rows "
            f"that hold the columns {[c + 1 for c in chosen]}, labelled {json.dumps(labels)}?"
        )
        clauses = (
            f"Those rows are {rows}. The next {len(rows)} variables of each pick hold if it "
            "covers them. The first clauses ask that some pick cover each, unless a margin spares "
            "it. Each pick then has a clause that it is some column, unit clauses against the "
            "columns to be covered, and a clause for each 0 of the matrix in those rows: that "
            "column does not cover that row. A sequential counter limits the spared rows."
        )
        yield labels, formula, [about, *_legend(formula), clauses]


def _legend(formula: Formula) -> Iterator[str]:
    for name, variables in formula.blocks.items():
        number = f"{variables[0] - 1} + j".removeprefix("0 + ")
        yield f"Variable {number} holds if column j, from 1 to {len(variables)}, is in {name}."


def _write_formula(
    formula: Formula,
    comments: list[str],
    folder: Path,
    index: Export,
    proofs: dict[str, str] | None,
    deadline: Deadline,
) -> None:
    path = folder / formula.digest
    if index.notation in ("lp", "mps"):
        _write(path.with_suffix(f".{index.notation}"), integer_program(formula, index.notation))
        return
    clauses, proof = formula.cnf(), None if proofs is None else proofs[formula.digest]
    if proofs is None and index.notation in PROOF_NOTATIONS:
        if (answer := refute(clauses, deadline, formula.sat_options, formula.lemmas)) is None:
            raise OutOfTime
        if isinstance(answer, np.ndarray):
            proof = drat.as_text(answer)
        else:
            index.satisfiable.append(formula.digest)
    _write_cnf(path, clauses, comments, proof, index.notation)


def _write_cnf(
    path: Path, clauses: list[list[int]], comments: Sequence[str], proof: str | None, notation: str
) -> None:
    if [] in clauses:  # drat-trim takes an empty clause for an error
        fresh = int(np.abs(drat.flattened(clauses)).max()) + 1
        clauses = [*(clause or [fresh] for clause in clauses), [-fresh]]
        comments = [*comments, f"Variable {fresh} is false, and stands for an empty clause."]
    if proof is not None and notation == "lrat":
        if (trace := drat.trace_refutation(clauses, proof)) is None:
            raise InputError("cannot export a proof that is broken")
        _write(path.with_suffix(".lrat"), lrat(len(clauses), trace))
    elif proof is not None:
        _write(path.with_suffix(".drat"), proof + "\n")
    _write(path.with_suffix(".cnf"), dimacs(clauses, comments))


def _one_of(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _empty(place: PathLike) -> Path:
    folder = Path(place)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    if any(folder.iterdir()):
        raise InputError(f"the folder {folder} is not empty; name a new one")
    return folder


def _write(path: Path, text: str) -> None:
    with atomic_write(path) as stream:
        stream.write(text.encode())
