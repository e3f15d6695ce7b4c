"""Adding to a catalog and removing from it, safely beside other processes that do the same."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from filelock import FileLock
from msgspec.structs import fields, replace

from designkit.bounds import fewest_rows
from designkit.design import Design
from designkit.design_like import DesignLike, as_design
from designkit.files import PathLike, atomic_write
from designkit.limits import check_shape
from designkit.store import body
from designkit.store.entry import (
    SHIPPED,
    SUFFIX,
    Entry,
    LowerBound,
    Verification,
    checksum,
    entry_text,
    read_entry,
)
from designkit.store.listing import NAME, entries, user_folder
from designkit.verification import verify
from verifiers.claims import Claim
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import InputError
from verifiers.verdict import Status, Verdict

if TYPE_CHECKING:
    from verifiers.nonexistence.proofs import Nonexistence

_LETTERS = {"components": "l", "sparsity": "k", "distance": "d", "margin": "e", "alpha": "a"}


class NotCertified(InputError):
    """The claim fails, or was not decided in time, so nothing was added.

    Attributes
    ----------
    verdict : Verdict
        With a witness, if the claim fails.

    Examples
    --------
    >>> import designkit as dk
    >>> try:
    ...     dk.catalog.add("cff-t2-9x12", dk.CoverFree(t=3))
    ... except dk.catalog.NotCertified as refusal:
    ...     print(refusal.verdict.status)
    fails
    """

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return f"nothing was added: the verdict on {self.verdict.claim} is {self.verdict.status}"


def add(
    design: DesignLike,
    claim: Claim,
    name: str | None = None,
    *,
    folder: PathLike | None = None,
    proof: Nonexistence | None = None,
    force: bool = False,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Entry:
    """Verify ``claim``, and keep the design in the user's catalog. Adding it twice is harmless.

    Parameters
    ----------
    design : DesignLike
    claim : Claim
    name : str, optional
        By default it is made from the claim and the size.
    folder : path, optional
        Your catalog, as for ``user_folder``.
    proof : Proof, optional
        From an exact search. It is checked, and kept as the lower bound.
    force : bool
        Replace an entry of yours that has this name and another design.
    time_limit : float or None
        Seconds for the verifier.
    progress : callable, optional
        Called with the work done and its total.

    Returns
    -------
    Entry

    Raises
    ------
    NotCertified
        Unless the claim is shown to hold.
    InputError
        If the name is taken or malformed, or the folder cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> import designkit as dk
    >>> with tempfile.TemporaryDirectory() as lab:
    ...     dk.catalog.add([[1, 0], [0, 1]], dk.CoverFree(t=1), "pair", folder=lab).name
    'pair'
    """
    design, place = as_design(design), user_folder(folder)
    first_choice = _path(place, default_name(claim, design.shape) if name is None else name)
    entry = _certified(design, claim, proof, time_limit, progress)
    text = entry_text(entry, body.encode(design))
    with _locked(place):
        for path in _choices(first_choice, design, is_named=name is not None):
            shipped = SHIPPED / path.name
            is_reserved = shipped.exists() and place.resolve() != SHIPPED.resolve()
            if not is_reserved and (force or not path.exists()):
                return _write(replace(entry, path=str(path)), text, proof)
            present = read_entry(shipped if is_reserved else path)
            if present.claim == claim and present.parse(present.read()) == design:
                if not entry.proof_path or present.lower_bound.rows >= entry.lower_bound.rows:
                    return present
                if not is_reserved:  # the same design, now with a proof
                    return _write(replace(entry, path=str(path)), text, proof)
    remedy = "" if is_reserved else ", or replace it with --force"
    raise InputError(f"another design is called {path.stem}; choose a name with --name{remedy}")


def prepare(folder: PathLike | None = None) -> None:
    """Make the user's catalog, or fail if ``add`` could not write there. Long jobs call this.

    Parameters
    ----------
    folder : path, optional
        Your catalog, as for ``user_folder``.

    Raises
    ------
    InputError
        If the folder cannot be made or written.

    Examples
    --------
    >>> import tempfile
    >>> import designkit as dk
    >>> with tempfile.TemporaryDirectory() as lab:
    ...     dk.catalog.prepare(lab)
    """
    with _locked(place := user_folder(folder)):
        TemporaryFile(dir=place).close()


def remove(name: str, folder: PathLike | None = None) -> None:
    """Delete an entry of the user's catalog, and its proof if no other entry needs that.

    Parameters
    ----------
    name : str
    folder : path, optional
        Your catalog, as for ``user_folder``.

    Raises
    ------
    InputError
        If your catalog has no such entry. Shipped ones cannot be removed.

    Examples
    --------
    >>> import tempfile
    >>> import designkit as dk
    >>> with tempfile.TemporaryDirectory() as lab:
    ...     entry = dk.catalog.add([[1, 0], [0, 1]], dk.CoverFree(t=1), "pair", folder=lab)
    ...     dk.catalog.remove("pair", lab)
    ...     dk.catalog.has("pair", lab)
    False
    """
    path = _path(user_folder(folder), name)
    if not path.is_file():
        hint = "; shipped entries cannot be removed" * (SHIPPED / path.name).is_file()
        raise InputError(f"there is no entry {name!r} in {path.parent}{hint}")
    with _locked(path.parent):
        proofs = {entry.name: entry.proof_path for entry in entries(folder=folder, superseded=True)}
        path.unlink(missing_ok=True)
        if (proof := proofs.pop(name, None)) and proof not in proofs.values():
            proof.unlink(missing_ok=True)


def default_name(claim: Claim, shape: tuple[int, int]) -> str:
    """Such as cff-t2-9x12 or ruff-t2-a1_2-20x16. Parameters at their defaults are left out."""
    if not isinstance(claim, Claim):
        raise InputError(f"the claim must be one such as CoverFree(t=2), not {claim!r}")
    parameters = (
        field.name
        if value is True
        else _LETTERS.get(field.name, field.name[0]) + str(value).replace("/", "_")
        for field in fields(claim)
        if (value := getattr(claim, field.name)) != field.default
    )
    return "-".join([claim.kind, *parameters, "{}x{}".format(*shape)])


def _path(folder: Path, name: str) -> Path:
    if not NAME.fullmatch(name):
        raise InputError(
            f"the name {name!r} must start with a letter or digit, "
            "and hold at most 100 letters, digits, dots, hyphens and underscores"
        )
    return folder / (name + SUFFIX)


def _choices(path: Path, design: Design, is_named: bool) -> list[Path]:
    """Two designs of one claim and size get different default names."""
    return [path] if is_named else [path, path.with_stem(f"{path.stem}-{design.digest[:8]}")]


def _certified(
    design: Design,
    claim: Claim,
    proof: Nonexistence | None,
    time_limit: float | None,
    progress: Progress | None,
) -> Entry:
    deadline = Deadline(time_limit)
    check_shape(design.shape, design.matrix.nnz)  # or the entry could not be read back
    if not (verdict := verify(design, claim, "auto", time_limit, progress)):
        raise NotCertified(verdict)
    return Entry(
        claim=claim,
        rows=design.shape[0],
        columns=design.shape[1],
        **body.weight_ranges(design.matrix),
        max_overlap=body.max_overlap(design.matrix),
        recipe=design.provenance.recipe or _file_of(design),
        source=design.provenance.source,
        seed=design.provenance.seed,
        evidence=Verification(verdict.method, design.digest),
        lower_bound=_lower_bound(claim, design.shape[1], proof, deadline),
    )


def _file_of(design: Design) -> str:
    return f"read from {Path(design.reading.source).name}" if design.reading else ""


def _write(entry: Entry, text: str, proof: Nonexistence | None) -> Entry:
    if proof and entry.proof_path:  # first, so that no entry ever lacks its proof
        entry.proof_path.parent.mkdir(exist_ok=True)
        with atomic_write(entry.proof_path, force=True) as stream:
            stream.write(proof.to_text().encode())
    with atomic_write(entry.path, force=True) as stream:
        stream.write(text.encode())
    return read_entry(entry.path)


def _lower_bound(
    claim: Claim, columns: int, proof: Nonexistence | None, deadline: Deadline
) -> LowerBound:
    bound = fewest_rows(claim, columns)
    # A proof that can only be checked by searching again would make `check` take as long.
    if (
        proof is None
        or proof.evidence == "re-run"
        or proof.rows < bound.rows
        or proof.columns > columns
    ):
        return LowerBound(bound.rows, bound.reason)
    if proof.claim != claim or proof.check(deadline.remaining) is not Status.HOLDS:
        raise InputError(f"the proof was not shown to hold for {claim}")
    reason = f"a proof that {proof.rows} rows cannot hold {proof.columns} columns"
    return LowerBound(proof.rows + 1, reason, checksum(proof.to_text())[:16])


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its holder dies."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            yield
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None
