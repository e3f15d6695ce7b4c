"""The five properties that a user can claim of a matrix."""

import math
from fractions import Fraction
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr

from verifiers.conditions import Cover, Distance
from verifiers.errors import InputError, whole_number

MAX_PARAMETER = 10**6


class _Claim(Struct, frozen=True, kw_only=True, tag_field="kind", forbid_unknown_fields=True):
    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            value = getattr(self, name)
            if name == "alpha":
                force_setattr(self, name, value if value is None else _exact(value))
            elif name == "exactly":
                if value not in (True, False):
                    raise InputError(f"exactly must be True or False, not {value!r}")
                force_setattr(self, name, bool(value))
            elif name != "weight" or value is not None:
                force_setattr(self, name, whole_number(name, value, maximum=MAX_PARAMETER))

    @property
    def kind(self) -> str:
        """The name of this kind of claim on the command line."""
        return str(self.__struct_config__.tag)

    def __str__(self) -> str:
        values = {name: getattr(self, name) for name in self.__struct_fields__}
        return " ".join([self.kind, *(f"{k}={v}" for k, v in values.items() if v is not None)])


def _exact(alpha: object) -> Fraction:
    """Read alpha as it was typed: the float 0.9 means 9/10."""
    text = str(alpha)
    try:
        # Fraction would expand an exponent such as 1e-999999999 digit by digit.
        if len(text.lower().partition("e")[2].lstrip("+-")) < 4:
            return Fraction(text)
    except (ValueError, ZeroDivisionError):
        pass
    raise InputError(f"alpha must be a number such as 0.25 or 1/4, not {alpha!r}")


def _check_row_share(alpha: Fraction | None) -> None:
    if alpha is None or not 0 <= alpha < Fraction(1, 2):
        raise InputError(f"alpha must be at least 0 and below 1/2, not {alpha}")


def _robust_rows(alpha: Fraction, rows: int) -> int:
    return math.ceil(2 * alpha * rows) + 1


class CoverFree(_Claim, frozen=True, kw_only=True, tag="cff"):
    """Any ``r`` columns share at least ``margin`` rows that any ``t`` others miss.

    A d-disjunct matrix is ``CoverFree(t=d)``. Every claim takes its parameters by keyword.

    With the defaults this is t-disjunct, a superimposed code. In general it is an (r, t)-cover-free
    family, and a margin of e + 1 is also called (t, e)-disjunct.

    Parameters
    ----------
    t : int
        The most positives.
    r : int
        The columns that must share a row.
    margin : int
        2E+1 corrects E wrong tests.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import designkit as dk
    >>> bool(dk.verify("cff-t2-9x12", dk.CoverFree(t=2)))
    True
    """

    t: int
    r: int = 1
    margin: int = 1

    def condition(self, rows: int, weight: int = 0) -> Cover:
        """The integer form for a matrix with this many rows and this column weight."""
        return Cover(self.r, self.t, self.margin)


class RUFF(_Claim, frozen=True, kw_only=True, tag="ruff"):
    """A robust union-free family: columns have one weight d, and keep over (1 - alpha) d rows.

    Parameters
    ----------
    t : int
        The other columns from which each keeps those rows.
    alpha : float, str or Fraction
        Above 0 and at most 1; smaller is stronger. It becomes a ``Fraction``: 0.9 means 9/10.
    weight : int, optional
        By default any common weight will do.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import designkit as dk
    >>> bool(dk.verify("cff-t2-9x12", dk.RUFF(t=1, alpha="1/2")))
    True
    """

    t: int
    alpha: Any
    weight: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha is None or not 0 < self.alpha <= 1:
            raise InputError(f"alpha must be above 0 and at most 1, not {self.alpha}")

    def condition(self, rows: int, weight: int = 0) -> Cover:
        """The integer form for a matrix with this many rows and this column weight."""
        return Cover(1, self.t, math.floor((1 - self.alpha) * (self.weight or weight)) + 1)


class RobustCoverFree(_Claim, frozen=True, kw_only=True, tag="robust-cff"):
    """Of m rows, any ``r`` columns share at least 2 alpha m + 1 that any ``t`` others miss.

    Parameters
    ----------
    t, r : int
        As for ``CoverFree``.
    alpha : float, str or Fraction
        The share of wrong tests to correct, from 0 to below 1/2. It becomes a ``Fraction``.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.RobustCoverFree(t=2, alpha=0.01).condition(rows=100).margin
    3
    """

    t: int
    r: int = 1
    alpha: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_row_share(self.alpha)

    def condition(self, rows: int, weight: int = 0) -> Cover:
        """The integer form for a matrix with this many rows and this column weight."""
        return Cover(self.r, self.t, _robust_rows(self.alpha, rows))


class Resolvable(_Claim, frozen=True, kw_only=True, tag="resolvable"):
    """Distinct families give counts that differ in at least ``distance`` rows.

    A row's count is the number of a family's sets that it meets. With ``sparsity=1`` the columns
    form a B_h set, and with two components a Sidon set.

    Parameters
    ----------
    components : int
        The non-empty sets in a family, which may repeat.
    sparsity : int
        The most columns in a set.
    distance : int
        2E+1 corrects E wrong counts.
    alpha : float, str or Fraction, optional
        In place of ``distance``: for m rows it is then 2 alpha m + 1, rounded up.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import designkit as dk
    >>> bool(dk.verify([[0, 1, 0], [0, 0, 1]], dk.Resolvable(components=2, sparsity=1)))
    True
    """

    components: int
    sparsity: int
    distance: int = 1
    alpha: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha is not None:
            _check_row_share(self.alpha)
            if self.distance != 1:
                raise InputError("give either distance or alpha, not both")

    def condition(self, rows: int, weight: int = 0) -> Distance:
        """The integer form for a matrix with this many rows and this column weight."""
        distance = self.distance if self.alpha is None else _robust_rows(self.alpha, rows)
        return Distance(self.components, self.sparsity, distance)


# Defaults are left out of its JSON, which certificates of version 1 seal with ``t`` alone.
class Separable(_Claim, frozen=True, kw_only=True, tag="separable", omit_defaults=True):
    """Distinct sets of at most ``t`` columns, the empty one too, have distinct unions.

    Parameters
    ----------
    t : int
        The most positives.
    distance : int
        The rows in which any two unions differ. 2E+1 corrects E wrong tests.
    exactly : bool
        Compare only the sets of exactly ``t`` columns.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import designkit as dk
    >>> matrix = [[0, 1, 0], [0, 0, 1]]
    >>> bool(dk.verify(matrix, dk.Separable(t=2, exactly=True)))
    True
    >>> bool(dk.verify(matrix, dk.Separable(t=2)))
    False
    """

    t: int
    distance: int = 1
    exactly: bool = False

    def __str__(self) -> str:
        distance = f" distance={self.distance}" if self.distance > 1 else ""
        return f"{self.kind} t={self.t}{distance}{' exactly' * self.exactly}"

    def condition(self, rows: int, weight: int = 0) -> Distance:
        """The integer form for a matrix with this many rows and this column weight."""
        return Distance(1, self.t, self.distance, not self.exactly, self.exactly and self.t > 1)


Claim = CoverFree | RUFF | RobustCoverFree | Resolvable | Separable
