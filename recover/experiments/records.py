"""The stored plan of one round: what was asked, and under which facts. It is never rewritten."""

import hashlib
import secrets
import string
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from msgspec import Struct
from scipy import sparse

from designkit.files import atomic_write
from designkit.formats.limits import opening
from recover.likelihood.schedule import check_size
from recover.likelihood.task import Task
from verifiers.documents import from_json, to_json
from verifiers.errors import InputError

VERSION = 1
TAG_LETTERS = 8


class _Heading(Struct):
    format: Literal["designkit-plan"]
    version: int


class _Matrix(Struct, forbid_unknown_fields=True):
    """Compressed rows, as little-endian arrays in base64."""

    starts: bytes
    columns: bytes
    entries: bytes

    @classmethod
    def of(cls, matrix: sparse.csr_array, kind: str) -> "_Matrix":
        parts = matrix.indptr.astype("<i4"), matrix.indices.astype("<i4"), matrix.data.astype(kind)
        return cls(*(part.tobytes() for part in parts))

    def unpacked(self, n: int, kind: str) -> sparse.csr_array:
        try:
            starts, columns = (np.frombuffer(part, "<i4") for part in (self.starts, self.columns))
            parts = np.frombuffer(self.entries, kind), columns, starts
            matrix = sparse.csr_array(parts, shape=(len(starts) - 1, n), copy=True)
            matrix.check_format(full_check=True)
        except ValueError:
            raise InputError("a matrix in it is damaged") from None
        sound = (np.diff(starts) >= 0).all() and matrix.has_canonical_format
        sizes = np.abs(matrix.data)
        if not (sound and matrix.shape[0] and ((sizes > 1e-30) & (sizes < 1e30)).all()):
            raise InputError("a matrix in it is damaged")
        return matrix


class _Document(_Heading, forbid_unknown_fields=True):
    round: int
    tag: str
    task: Task
    queries: _Matrix
    vectors: _Matrix
    checksum: str = ""

    def digest(self) -> str:
        """Of all that gives an answer its meaning."""
        digest = hashlib.sha256(f"{self.round} {self.tag} {self.task.n} {self.task.scale}".encode())
        for matrix in (self.queries, self.vectors):
            digest.update(matrix.starts + matrix.columns + matrix.entries)
        return digest.hexdigest()


@dataclass(frozen=True)
class Round:
    """``vectors`` is the estimate at which the queries were aimed, and is zero at first."""

    number: int
    tag: str
    task: Task
    queries: sparse.csr_array
    vectors: np.ndarray

    @property
    def experiment(self) -> tuple[object, ...]:
        """What all the rounds of one experiment have in common."""
        return self.tag[: TAG_LETTERS // 2], self.task.n, self.task.scale, self.task.regression

    @property
    def names(self) -> list[str]:
        return [f"r{self.number}-{self.tag}-{row + 1}" for row in range(self.queries.shape[0])]


def new_tag(first: str = "") -> str:
    """Random letters, of which the first half are the same in all rounds of an experiment.

    They are not from the seed, since two experiments with the same queries must not share answers.
    """
    letters = "".join(secrets.choice(string.ascii_lowercase) for _ in range(TAG_LETTERS))
    return first[: TAG_LETTERS // 2] + letters[len(first) // 2 :]


def write_round(planned: Round, path: Path) -> None:
    document = _Document(
        format="designkit-plan",
        version=VERSION,
        round=planned.number,
        tag=planned.tag,
        task=planned.task,
        queries=_Matrix.of(planned.queries, "<i2"),
        vectors=_Matrix.of(sparse.csr_array(planned.vectors), "<f8"),
    )
    document.checksum = document.digest()
    with atomic_write(path) as stream:
        stream.write(to_json(document) + b"\n")


def read_round(path: Path) -> Round:
    with opening(path):
        data = path.read_bytes()
        if (version := from_json(data, _Heading, "the plan").version) != VERSION:
            raise InputError(f"the plan has version {version}, and this designkit reads {VERSION}")
        document = from_json(data, _Document, "the plan")
        if document.checksum != document.digest():
            raise InputError("the plan is damaged or was edited: its checksum is wrong")
        task = document.task
        check_size(task)
        vectors = document.vectors.unpacked(task.n, "<f8")
        if vectors.shape[0] != task.components:
            raise InputError("the plan was edited; give solve another -l instead")
        queries = document.queries.unpacked(task.n, "<i2")
    return Round(document.round, document.tag, task, queries, vectors.toarray())
