"""An entry and its file: a line of format, a JSON header, an empty line and the design.

The first line holds the header's SHA-256, and the header holds the design's, so a listing reads
only headers and still notices when one was changed.
"""

import hashlib
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

import catalogs
from designkit.files import PathLike
from designkit.limits import MAX_SIDE
from verifiers.claims import Claim
from verifiers.documents import check_version, from_json, to_builtins, to_json
from verifiers.errors import InputError
from verifiers.verdict import Status

if TYPE_CHECKING:
    from designkit.design import Design

FORMAT, VERSION = "designkit-catalog-entry", 1
SHIPPED = Path(catalogs.__file__).parent
SUFFIX, PROOF_SUFFIX = ".entry", ".proof"
MAX_HEADER = 2**16
MAX_BYTES = 2**30
_USUAL_HEADER = 1024  # one read this long gets nearly every header
SECONDS_TO_CONFIRM = 5

_Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
_Weight = Annotated[int, Meta(ge=0, le=MAX_SIDE)]
_FIRST_LINE = re.compile(FORMAT + r" (\d{1,9})\b ?(.*)")


class Verification(Struct, frozen=True):
    """The claim was shown by ``method``, for the matrix with this ``Design.digest``.

    Examples
    --------
    >>> import designkit as dk
    >>> entry = dk.catalog.find("cff-t2-9x12")
    >>> entry.evidence.digest == entry.build().digest
    True
    """

    method: str
    digest: str


class LowerBound(Struct, frozen=True):
    """No design with as many columns has under ``rows`` rows.

    ``reason`` says why, and ``proof`` names a kept proof.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.catalog.find("cff-t2-9x12").lower_bound.rows
    9
    """

    rows: _Side
    reason: str
    proof: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")] | None = None


class Entry(Struct, frozen=True, kw_only=True):
    """What is known of a design without reading it. ``name`` and ``path`` come from its file.

    Attributes
    ----------
    claim, rows, columns
        What was verified.
    min_column_weight, max_column_weight, min_row_weight, max_row_weight : int
        The ones in a column and in a row.
    max_overlap : int or None
        The most rows that two columns share, unless there are too many to count.
    recipe, source, seed
        How the design was made, and whom it credits.
    evidence : Verification
        How the claim was shown, and for which matrix.
    lower_bound : LowerBound
        On the rows of any design with as many columns.
    checksum : str
        Of the part of the file that holds the matrix.

    Examples
    --------
    >>> import designkit as dk
    >>> entry = dk.catalog.find("cff-t2-9x12")
    >>> entry.optimal, entry.build().shape
    (True, (9, 12))
    """

    name: str = ""
    claim: Claim
    rows: _Side
    columns: _Side
    min_column_weight: _Weight
    max_column_weight: _Weight
    min_row_weight: _Weight
    max_row_weight: _Weight
    max_overlap: _Weight | None = None
    recipe: str
    source: str
    seed: int | None
    evidence: Verification
    lower_bound: LowerBound
    checksum: str = ""
    path: str = ""

    @property
    def optimal(self) -> bool:
        """Whether these columns are proved to need all these rows."""
        return self.lower_bound.rows == self.rows

    @property
    def proof_path(self) -> Path | None:
        """The file that proves the lower bound, if one was kept."""
        proof = self.lower_bound.proof
        return Path(self.path).parent / "proofs" / (proof + PROOF_SUFFIX) if proof else None

    @property
    def is_shipped(self) -> bool:
        """Whether it came with designkit."""
        return self.path.rpartition(os.sep)[0] == str(SHIPPED)

    def build(self) -> "Design":
        """Read the design, and refuse it if its file was changed or its claim proves false."""
        design = self.parse(self.read())
        if not self.is_shipped:
            with _blaming(self.path):
                _confirm(self, design)
        return design

    def verify(self, design: "Design", time_limit: float | None) -> Status:
        """Decide anew whether the entry's design has the claim and the overlaps of its header."""
        from designkit.store.body import max_overlap
        from verifiers.verify import verify

        if self.max_overlap is not None and self.max_overlap != max_overlap(design.matrix):
            raise InputError("its columns do not overlap as its header says")
        symmetries = design.provenance.symmetries
        return verify(design.matrix, self.claim, "auto", time_limit, symmetries).status

    def read(self) -> str:
        """The text of the entry's file."""
        return _read(Path(self.path))

    def read_proof(self) -> str:
        """The text of the lower bound's proof, if one was kept."""
        return _read(self.proof_path) if self.proof_path else ""

    def parse(self, text: str) -> "Design":
        """The design in the text of the entry's file."""
        from designkit.design import Basis, Provenance
        from designkit.store.body import decode, weight_ranges

        with _blaming(self.path):
            entry, body = _split(text, self.path)
            if entry != self or checksum(body) != self.checksum:
                raise InputError("it was changed after it was verified")
            provenance = Provenance(
                recipe=self.recipe,
                source=self.source,
                claim=self.claim,
                basis=Basis.COMPUTATION,
                seed=self.seed,
            )
            design = decode(body, self.rows, self.columns, provenance)
            facts = weight_ranges(design.matrix) | {"columns": design.shape[1]}
            is_as_stated = all(getattr(self, name) == value for name, value in facts.items())
            if not is_as_stated or design.digest != self.evidence.digest:
                raise InputError("its design is not the one that its header describes")
            return design


_confirmed: set[Entry] = set()


def _confirm(entry: Entry, design: "Design") -> None:
    """Anyone can rewrite checksums, so a user's entry is verified again when it is first used."""
    if entry in _confirmed:
        return
    status = entry.verify(design, SECONDS_TO_CONFIRM)
    if status is Status.FAILS:
        raise InputError(f"its claim, {entry.claim}, is false; remove the entry")
    if status is Status.UNDECIDED:
        logging.getLogger("designkit").warning(
            "Warning: %s is taken at its word; `designkit catalog check` verifies it.", entry.name
        )
    _confirmed.add(entry)


def checksum(text: str) -> str:
    return hashlib.sha256(text.rstrip().encode()).hexdigest()


def read_entry(path: PathLike) -> Entry:
    """Read the header alone."""
    with _blaming(path), open(path, "rb", buffering=0) as stream:  # noqa: PTH123 (speed)
        start = stream.read(_USUAL_HEADER)
        if b"\n\n" not in start:
            start += stream.read(MAX_HEADER)
        return _split(_text(start), os.fspath(path))[0]


def entry_text(entry: Entry, body: str) -> str:
    """The content of the file for this header and design."""
    fields = to_builtins(replace(entry, checksum=checksum(body)))
    lines = (
        f" {to_json(name).decode()}: {to_json(value).decode()}"
        for name, value in fields.items()
        if name not in ("name", "path")
    )
    header = "{\n" + ",\n".join(lines) + "\n}"
    if len(header.encode()) > MAX_HEADER:
        raise InputError(f"the recipe and source must be under {MAX_HEADER:,} bytes")
    return f"{FORMAT} {VERSION} {checksum(header)}\n{header}\n\n{body}\n"


def _read(path: Path) -> str:
    with _blaming(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is past the limit of {MAX_BYTES:,} bytes")
        return _text(path.read_bytes())


def _text(data: bytes) -> str:
    """Git and editors change the ends of lines."""
    return "\n".join(map(str.rstrip, data.decode("utf-8-sig", "replace").split("\n")))


def _split(text: str, path: str) -> tuple[Entry, str]:
    first, _, rest = text.partition("\n")
    header, _, body = rest.partition("\n\n")
    if not (stated := _FIRST_LINE.fullmatch(first)):
        raise InputError(f"it does not start with {FORMAT!r} and a version, in UTF-8")
    check_version(int(stated[1]), VERSION, "it")
    if stated[2] != checksum(header):
        raise InputError("its header was changed after it was verified")
    name = path.rpartition(os.sep)[2].removesuffix(SUFFIX)
    return replace(from_json(header, Entry, "its header"), name=name, path=path), body


@contextmanager
def _blaming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot use the catalog file {path}: {cause}") from None
