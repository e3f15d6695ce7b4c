"""The design: an immutable, labelled binary matrix that knows where it came from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from verifiers.claims import Claim
from verifiers.errors import InputError
from verifiers.matrix import Matrix, as_binary, digest


class Basis(StrEnum):
    """Why a design is believed to satisfy its claim."""

    THEOREM = "theorem"
    COMPUTATION = "computation"
    PROBABLE = "probable"


class Provenance(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a design was made or read, and what was claimed of it.

    A file can say anything here, so no proof rests on it. ``symmetries`` are row permutations that
    are said to permute the columns; the verifier checks them before it uses them.
    """

    recipe: str = ""
    source: str = ""
    claim: Claim | None = None
    basis: Basis | None = None
    failure_probability: float | None = None
    seed: int | None = None
    symmetries: tuple[tuple[int, ...], ...] = ()


class Design:
    """A binary matrix whose rows are queries (pools) and whose columns are items (samples).

    ``matrix`` is anything like a NumPy or SciPy matrix. Without labels, rows and columns are
    labelled "1", "2" and so on. ``canonical=True`` adopts, unchecked and uncopied, a matrix from
    ``verifiers.matrix``.
    """

    matrix: Matrix
    provenance: Provenance
    _labels: tuple[tuple[str, ...] | None, tuple[str, ...] | None]

    def __init__(
        self,
        matrix: Any,
        row_labels: Iterable[object] | None = None,
        column_labels: Iterable[object] | None = None,
        provenance: Provenance | None = None,
        *,
        canonical: bool = False,
    ) -> None:
        matrix = matrix if canonical else as_binary(matrix)
        for array in (matrix.data, matrix.indices, matrix.indptr):
            array.flags.writeable = False
        labels = (
            _checked_labels(row_labels, matrix.shape[0], "row"),
            _checked_labels(column_labels, matrix.shape[1], "column"),
        )
        vars(self).update(matrix=matrix, provenance=provenance or Provenance(), _labels=labels)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Design is immutable")

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    @property
    def has_row_labels(self) -> bool:
        return self._labels[0] is not None

    @property
    def has_column_labels(self) -> bool:
        return self._labels[1] is not None

    @cached_property
    def row_labels(self) -> Sequence[str]:
        return self._labels[0] or _numbers(self.shape[0])

    @cached_property
    def column_labels(self) -> Sequence[str]:
        return self._labels[1] or _numbers(self.shape[1])

    @cached_property
    def digest(self) -> str:
        """The hash that certificates are bound to. Labels do not enter it."""
        return digest(self.matrix)

    def with_provenance(self, provenance: Provenance) -> "Design":
        return Design(self.matrix, *self._labels, provenance, canonical=True)

    def transpose(self) -> "Design":
        """Swap rows and columns. Claims do not survive this, so the provenance is dropped."""
        return Design(self.matrix.T, *reversed(self._labels))

    def to_numpy(self) -> np.ndarray:
        """A dense int64 copy, so that products of it do not overflow."""
        return self.to_scipy().toarray()

    def to_scipy(self) -> Matrix:
        """A sparse int64 copy."""
        return self.matrix.astype(np.int64)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.to_numpy(), dtype)

    def __eq__(self, other: object) -> bool:
        """Designs are equal if their entries and labels are."""
        return isinstance(other, Design) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self.digest)

    def _key(self) -> tuple[object, ...]:
        return self.digest, self.row_labels, self.column_labels

    def __repr__(self) -> str:
        facts = ["{}x{}".format(*self.shape), self.provenance.claim, self.provenance.recipe]
        return f"<Design {', '.join(str(fact) for fact in facts if fact)}>"


def as_design(source: Any) -> Design:
    """Take a design, or a NumPy or SciPy matrix in its place."""
    return source if isinstance(source, Design) else Design(source)


def _numbers(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))


def _checked_labels(
    given: Iterable[object] | None, count: int, axis: str
) -> tuple[str, ...] | None:
    if given is None:
        return None
    labels = tuple(map(str, given))
    if len(labels) != count:
        raise InputError(f"{len(labels)} {axis} labels were given for {count} {axis}s")
    if len(set(labels)) < count:
        raise InputError(f"the {axis} label {Counter(labels).most_common(1)[0][0]!r} is repeated")
    return labels
