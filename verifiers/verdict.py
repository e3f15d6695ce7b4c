"""What verification answers, and the witnesses that show a failure."""

from enum import StrEnum

from msgspec import Struct

from verifiers.claims import Claim

Family = tuple[tuple[int, ...], ...]


class Status(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"


class _Witness(Struct, frozen=True, tag_field="kind", tag=str.lower, forbid_unknown_fields=True):
    """Rows and columns are positions from 0."""


class Covered(_Witness, frozen=True):
    """Of the rows that ``columns`` share, ``covering`` misses only ``rows``: too few."""

    columns: tuple[int, ...]
    covering: tuple[int, ...]
    rows: tuple[int, ...]


class Confused(_Witness, frozen=True):
    """The counts of two distinct families differ only in ``rows``: too few."""

    first: Family
    second: Family
    rows: tuple[int, ...]


class Misweighted(_Witness, frozen=True):
    """A column of a supposed RUFF does not have the common weight."""

    column: int
    weight: int
    expected: int


Witness = Covered | Confused | Misweighted


class Verdict(Struct, frozen=True, kw_only=True):
    """The answer to a claim about a matrix.

    ``method`` names what decided it. ``settled`` of ``total`` parts were shown to hold. ``note``
    says when the claim had to be adapted to a matrix with too few columns.
    """

    status: Status
    claim: Claim
    method: str
    witness: Witness | None = None
    settled: int = 0
    total: int = 0
    seconds: float = 0.0
    note: str = ""

    def __bool__(self) -> bool:
        """True only if the claim is proved to hold."""
        return self.status is Status.HOLDS
