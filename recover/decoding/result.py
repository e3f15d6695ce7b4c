"""What ``decode`` answers."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from recover.calling.calls import Call
from recover.decoding.calling import Calling
from recover.decoding.observations import Observations
from verifiers.errors import InputError
from verifiers.verdict import Family


class DecodeStatus(StrEnum):
    """How far the results pin the answer down; see ``Decoding``."""

    UNIQUE = "unique"
    AMBIGUOUS = "ambiguous"
    INCONSISTENT = "inconsistent"
    UNPROVED = "unproved"
    CONFIDENT = "confident"
    UNCERTAIN = "uncertain"


class ExactRequest(NamedTuple):
    """What an exact answer answers, kept for its proof."""

    observed: Observations
    sparsity: int
    errors: float | None


class Decoding(Struct, frozen=True, kw_only=True):
    """The hidden sets that explain the results, and a call for each sample.

    Positions count from 0. The calls, and all that goes with them, are worked out when first read.

    Attributes
    ----------
    status
        Given a sparsity or errors: ``unique``, proved to have no rival; ``ambiguous``, proved best,
        with a ``rival``; ``inconsistent``, the results contradict what was stated; ``unproved``,
        the best found. Given neither: ``confident`` if no sample is unresolved, else ``uncertain``.
    supports, cost
        The cheapest family, the smallest if several tie, and its cost: by default the number of
        results that disagree with it. Given neither sparsity nor errors, it is a likely one.
    mismatches
        The rows that disagree with ``supports``. Retests follow the design's rows.
    certain, possible
        The columns in all, and in any, of ``supports`` and its rivals. If unproved, ``certain``
        may hold too few and ``possible`` too many. If nothing is within errors, both are empty.
        Given neither sparsity nor errors, they are those called positive, and not called negative.
    method
        What gave the proof, or "heuristic"; else "enumeration" or "sampling".
    seconds
        The time that this took, before any call was read.

    Examples
    --------
    >>> import recover
    >>> found = recover.decode([[1, 1, 0], [1, 0, 1], [0, 1, 1]], [1, 1, 0], sparsity=1)
    >>> print(found.status, found.supports)
    unique ((0,),)
    """

    status: DecodeStatus
    supports: Family
    cost: float
    mismatches: tuple[int, ...]
    certain: tuple[int, ...]
    possible: tuple[int, ...]
    rival: Family | None = None
    columns: int
    method: str
    seconds: float
    _notes: tuple[str, ...] = ()
    _calling: Calling | None = None
    _request: ExactRequest | None = None

    def __repr__(self) -> str:
        names = [name for name in self.__struct_fields__ if not name.startswith("_")]
        return f"Decoding({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @property
    def calls(self) -> tuple[Call, ...]:
        """For each column: positive, negative or unresolved. For one set they never depend on the
        sparsity; for several they follow ``certain`` and ``possible``."""
        if self._calling:
            return self._calling.calls
        named = dict.fromkeys(self.unresolved, Call.UNRESOLVED)
        if self.status is not DecodeStatus.INCONSISTENT:
            named |= dict.fromkeys(self.certain, Call.POSITIVE)
        return tuple(named.get(column, Call.NEGATIVE) for column in range(self.columns))

    @property
    def unresolved(self) -> tuple[int, ...]:
        """The columns that are called neither positive nor negative."""
        if self._calling:
            return tuple(self._calling.unresolved.tolist())
        if self.status is DecodeStatus.INCONSISTENT:
            return tuple(range(self.columns))
        return tuple(sorted(set(self.possible) - set(self.certain)))

    @property
    def retests(self) -> tuple[tuple[int, ...], ...]:
        """For one set: the pools to test next, which are expected to settle the unresolved."""
        return self._calling.retests if self._calling else ()

    @property
    def relies_on_sparsity(self) -> bool:
        """Whether one set is unique only because larger ones were not allowed."""
        calling = self._calling
        return self.status is DecodeStatus.UNIQUE and calling is not None and calling.has_rival

    @property
    def notes(self) -> tuple[str, ...]:
        """Cautions that a reader of the result should see."""
        return self._notes + (self._calling.notes if self._calling else ())

    @property
    def probabilities(self) -> np.ndarray:
        """Each sample's probability of being positive."""
        return self._one_set.assessment.probabilities

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why each sample has its call, in words."""
        return self._one_set.reasons

    @property
    def ct(self) -> np.ndarray:
        """Each likely positive's estimated Ct if it were tested alone; NaN for the others."""
        return self._one_set.assessment.ct

    @property
    def ct_intervals(self) -> np.ndarray:
        """A 95% interval for each of ``ct``, one a line."""
        return self._one_set.assessment.ct_intervals

    @property
    def ct_noise(self) -> float | None:
        """The estimated scale of the error of a pool's Ct, in cycles; None without Ct values."""
        return self._one_set.assessment.ct_noise

    @property
    def prevalence(self) -> float:
        """As stated or, if it was left out or the results contradict it, as estimated."""
        return self._one_set.assessment.prevalence

    @property
    def false_positive(self) -> float:
        """The rate of positive results from negative pools, stated or estimated."""
        return self._one_set.assessment.false_positive

    @property
    def false_negative(self) -> float:
        """The rate of negative results from positive pools, stated or estimated."""
        return self._one_set.assessment.false_negative

    @property
    def _one_set(self) -> Calling:
        if self._calling is None:
            raise InputError("probabilities, and what follows from them, are for one hidden set")
        return self._calling
