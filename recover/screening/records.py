"""What a screen's folder stores: the plan of each round, and each set of results as it was read."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import numpy as np
from msgspec import Meta, Raw, Struct
from scipy import sparse

from designkit.files import atomic_write, opening
from designkit.formats.results import Results
from recover.screening.bench import Bench
from recover.screening.figures import ScreenFigures
from recover.screening.running import Scheme
from recover.screening.setting import ScreenSetting
from verifiers.documents import from_json, parse_document, to_json
from verifiers.errors import InputError

VERSION = 1
WITHDRAWAL = 0
Index = Annotated[int, Meta(ge=0)]


class Screen(Struct, frozen=True, kw_only=True):
    """What holds for all the rounds."""

    setting: ScreenSetting
    scheme: Scheme
    figures: ScreenFigures
    bench: Bench
    seed: int


class ScreenRound(Struct, frozen=True, kw_only=True):
    """``pools`` lists each pool's samples by their positions in the manifest, from 0.

    Only the first round has the ``screen``. An ``extra`` round was asked for after the last.
    """

    number: int
    tag: str
    screen: Screen | None = None
    extra: bool = False
    pools: list[list[Index]]

    def matrix(self, n: int) -> sparse.csr_array:
        starts = np.cumsum([0, *map(len, self.pools)])
        members = np.concatenate(self.pools)
        return sparse.csr_array(
            (np.ones(len(members), np.int8), members, starts), (len(starts) - 1, n)
        )


class Kept(Struct, frozen=True, kw_only=True):
    """The tests of one plate. None is a missing result, or the lack of a Ct value.

    Those that are kept later replace those of the same plate. ``amends`` says that a report had
    been written before them. ``digest`` is that of the file. A record for the plate
    ``WITHDRAWAL`` has no tests, and withdraws a round that was not run.
    """

    round: int
    tag: str
    plate: int
    source: str
    digest: str = ""
    amends: bool = False
    controls_checked: bool = True
    pools: list[Index]
    results: list[Literal[0, 1] | None]
    ct: list[float | None]
    cutoff: float | None

    def says_the_same(self, other: "Kept | None") -> bool:
        fields = ("round", "plate", "pools", "results", "ct")
        return other is not None and all(getattr(self, it) == getattr(other, it) for it in fields)

    def as_results(self) -> Results:
        counts, ct = np.array(self.results, float), np.array(self.ct, float)
        return Results(np.array(self.pools, np.int64), counts, ct=ct, cutoff=self.cutoff)


class _ScreenDocument(Struct):
    """The checksum is of the content's bytes, so that it outlasts new fields with defaults."""

    format: str
    version: int
    checksum: str
    content: Raw


Record = TypeVar("Record", ScreenRound, Kept)
_FORMATS = {ScreenRound: "designkit-screen-plan", Kept: "designkit-screen-results"}


def write_record(record: ScreenRound | Kept, path: Path) -> None:
    content = to_json(record)
    document = _ScreenDocument(_FORMATS[type(record)], VERSION, _digest(content), Raw(content))
    with atomic_write(path) as stream:
        stream.write(to_json(document) + b"\n")


def read_record(kind: type[Record], path: Path) -> Record:
    with opening(path):
        document = parse_document(
            path.read_bytes(), _ScreenDocument, _FORMATS[kind], VERSION, "the file"
        )
        if document.checksum != _digest(content := bytes(document.content)):
            raise InputError("the file is damaged or was edited: its checksum is wrong")
        return from_json(content, kind, "the file")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
