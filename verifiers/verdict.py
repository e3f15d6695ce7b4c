"""What verification answers, and the witnesses that show a failure."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct

from verifiers.claims import Claim

Family = tuple[tuple[int, ...], ...]
"""Sets as sorted positions from 0, themselves sorted. A repeated set appears again."""


def as_family(sets: Iterable[Iterable[int]]) -> Family:
    """Sort the sets, so that equal families compare equal. Negative entries are padding."""
    return tuple(sorted(tuple(sorted(int(c) for c in columns if c >= 0)) for columns in sets))


class Status(StrEnum):
    """The answer to a claim. Running out of time is "undecided", and never "holds".

    Examples
    --------
    >>> import designkit as dk
    >>> dk.verify([[1, 1]], dk.CoverFree(t=1)).status == dk.Status.FAILS == "fails"
    True
    """

    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"


class _Witness(Struct, frozen=True, tag_field="kind", tag=str.lower, forbid_unknown_fields=True):
    """Rows and columns are positions from 0."""


class Covered(_Witness, frozen=True):
    """A counterexample to a cover-free claim.

    Of the rows that ``columns`` share, the columns ``covering`` miss only ``rows``.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.verify([[1, 1], [0, 1]], dk.CoverFree(t=1)).witness
    Covered(columns=(0,), covering=(1,), rows=())
    """

    columns: tuple[int, ...]
    covering: tuple[int, ...]
    rows: tuple[int, ...]


class Confused(_Witness, frozen=True):
    """A counterexample to a separable or resolvable claim.

    The counts of the distinct families ``first`` and ``second`` differ only in ``rows``.

    Examples
    --------
    >>> import designkit as dk
    >>> witness = dk.verify([[1, 1]], dk.Resolvable(components=1, sparsity=1)).witness
    >>> sorted([witness.first, witness.second]), witness.rows
    ([((0,),), ((1,),)], ())
    """

    first: Family
    second: Family
    rows: tuple[int, ...]


class Misweighted(_Witness, frozen=True):
    """A counterexample to a RUFF: this ``column`` has another ``weight`` than the ``expected``.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.verify([[1, 1], [0, 1]], dk.RUFF(t=1, alpha=1)).witness
    Misweighted(column=1, weight=2, expected=1)
    """

    column: int
    weight: int
    expected: int


Witness = Covered | Confused | Misweighted


class Decoded(Struct, frozen=True, forbid_unknown_fields=True):
    """What a decoding's certificate claims: the ``status``, and that ``supports`` fit best.

    Sets have at most ``sparsity`` columns, and rivals at most ``errors`` wrong results, if given.

    Examples
    --------
    >>> import designkit as dk
    >>> print(dk.Decoded("unique", ((3, 7),), sparsity=2))
    the decoding is unique, with sparsity=2
    """

    status: Literal["unique", "ambiguous", "inconsistent"]
    supports: Family
    sparsity: Annotated[int, Meta(ge=1)] | None = None
    errors: float | None = None

    def __str__(self) -> str:
        stated = {"sparsity": self.sparsity, "errors": self.errors}
        given = " ".join(f"{name}={value:g}" for name, value in stated.items() if value is not None)
        return f"the decoding is {self.status}, with {given or 'sets of any size'}"


class Verdict(Struct, frozen=True, kw_only=True):
    """The answer to a claim about a matrix. It is true only if the claim is proved to hold.

    Attributes
    ----------
    status : Status
    claim : Claim or Decoded
        The latter comes only from checking a decoding's certificate.
    method : str
        What decided it.
    witness : Covered, Confused or Misweighted, optional
        Why the claim fails.
    settled, total : int
        The parts that were shown to hold, and all of them.
    seconds : float
    note : str
        A caution, such as that the matrix has too few columns for the claim to say all it means.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.verify([[1, 1], [0, 1]], dk.CoverFree(t=1)).witness
    Covered(columns=(0,), covering=(1,), rows=())
    """

    status: Status
    claim: Claim | Decoded
    method: str
    witness: Witness | None = None
    settled: int = 0
    total: int = 0
    seconds: float = 0.0
    note: str = ""

    def __bool__(self) -> bool:
        """True only if the claim is proved to hold."""
        return self.status is Status.HOLDS
