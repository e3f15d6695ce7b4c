"""What ``decode`` answers."""

from enum import StrEnum

from msgspec import Struct

from verifiers.verdict import Family


class Status(StrEnum):
    UNIQUE = "unique"
    AMBIGUOUS = "ambiguous"
    INCONSISTENT = "inconsistent"
    UNPROVED = "unproved"


class Call(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"
    UNRESOLVED = "unresolved"


class Decoding(Struct, frozen=True, kw_only=True):
    """The best family of sets, and how far the results pin it down. Positions count from 0.

    Attributes
    ----------
    status
        ``unique``: proved to have no rival. ``ambiguous``: proved best, with a ``rival``.
        ``inconsistent``: proved that nothing is within ``errors``. ``unproved``: the best found.
    supports, cost
        The cheapest family, the smallest if several tie, and its cost: by default the number of
        results that disagree with it.
    mismatches
        The rows that disagree with ``supports``. Retests follow the design's rows.
    certain, possible
        The columns in all, and in any, of ``supports`` and its rivals. If unproved, ``certain``
        may hold too few and ``possible`` too many. If inconsistent, both are empty.
    retests
        For one ambiguous set: pools, mostly of a single column, whose results settle it.
    method
        What gave the proof, or "heuristic".
    notes
        Cautions that a reader of the result should see.
    """

    status: Status
    supports: Family
    cost: float
    mismatches: tuple[int, ...]
    certain: tuple[int, ...]
    possible: tuple[int, ...]
    rival: Family | None = None
    retests: tuple[tuple[int, ...], ...] = ()
    columns: int
    method: str
    seconds: float
    notes: tuple[str, ...] = ()

    @property
    def unresolved(self) -> tuple[int, ...]:
        """The columns that are neither certain nor ruled out: all of them, if inconsistent."""
        if self.status is Status.INCONSISTENT:
            return tuple(range(self.columns))
        return tuple(sorted(set(self.possible) - set(self.certain)))

    @property
    def calls(self) -> tuple[Call, ...]:
        """For each column, whether it is positive, negative or unresolved."""
        named = dict.fromkeys(self.unresolved, Call.UNRESOLVED)
        named |= dict.fromkeys(self.certain, Call.POSITIVE)
        return tuple(named.get(column, Call.NEGATIVE) for column in range(self.columns))
