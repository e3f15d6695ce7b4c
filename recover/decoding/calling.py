"""What is said of each sample of one hidden set. None of it depends on the sparsity.

Each part is worked out when it is first read, so an exact answer alone pays for none of them.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recover.calling.assessment import Assessment, as_calls, assess
from recover.calling.calls import Call, reason
from recover.calling.priors import Priors
from recover.calling.readings import Readings
from recover.calling.retests import Pool, retest_pools
from recover.decoding.observations import Observations
from recover.decoding.search import greedy
from verifiers.deadline import Deadline
from verifiers.errors import OutOfTime
from verifiers.matrix import counts, row_weights
from verifiers.uniqueness import exact
from verifiers.uniqueness.ledger import Ledger
from verifiers.uniqueness.reduction import affordable_columns, needed_columns

# Past this, --errors allows so many wrong results that no lab would run the retests.
_MOST_REPEATS = 100
_WITHIN = {Call.POSITIVE: "every", Call.NEGATIVE: "no", Call.UNRESOLVED: "some"}


@dataclass(frozen=True, eq=False)
class _Allowed:
    """The samples in all, and in any, of the answers of any size within ``errors``."""

    certain: np.ndarray
    possible: np.ndarray
    slack: float
    proved: bool


@dataclass(frozen=True, eq=False)
class Calling:
    """``ledger`` is given if it already holds every answer of any size within ``errors``."""

    observed: Observations
    priors: Priors
    errors: float | None
    seed: int
    time_limit: float | None
    ledger: Ledger | None = None

    @cached_property
    def readings(self) -> Readings:
        seen = self.observed
        return Readings(seen.matrix, seen.rows, seen.results(), seen.ct, seen.cutoff)

    @cached_property
    def assessment(self) -> Assessment:
        return assess(self.readings, self.priors, self.seed, Deadline(self.time_limit))

    @cached_property
    def masks(self) -> tuple[np.ndarray, np.ndarray]:
        """The positive samples, and the negative ones."""
        if self._allowed:
            return self._allowed.certain, ~self._allowed.possible
        return self.assessment.positive, self.assessment.negative

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        return as_calls(*self.masks)

    @cached_property
    def unresolved(self) -> np.ndarray:
        return np.flatnonzero(~np.logical_or(*self.masks))

    @cached_property
    def retests(self) -> tuple[Pool, ...]:
        repeats = int(self._allowed.slack / self.observed.unit + 1e-9) + 1 if self._allowed else 1
        if not len(self.unresolved) or repeats > _MOST_REPEATS or self.assessment.cut_short:
            return ()
        # A pool larger than the design's own might dilute a positive more than the assay allows.
        largest, found = max(1, row_weights(self.observed.matrix).max()), self.assessment
        # Only a test of its own can settle a sample whose own test disagrees with its pools.
        probabilities = np.maximum(found.probabilities, self.readings.positive_alone)
        pools = retest_pools(self.unresolved, probabilities, largest, found.false_positive)
        return tuple(pool for pool in pools for _ in range(repeats))

    @cached_property
    def reasons(self) -> tuple[str, ...]:
        if self._allowed:
            within = f"answer within {self.errors:g} wrong results"
            texts = {call: f"in {word} {within}" for call, word in _WITHIN.items()}
            if not self._allowed.proved:
                texts[Call.UNRESOLVED] = "time ran out before it was settled"
            return tuple(texts[call] for call in self.calls)
        found, readings = self.assessment, self.readings
        facts = readings.supporting, readings.opposing, found.probabilities, found.high - found.low
        return tuple(map(reason, self.calls, *(fact.tolist() for fact in facts)))

    @property
    def notes(self) -> tuple[str, ...]:
        notes = self.assessment.notes
        if self._allowed and not self._allowed.proved:
            notes += ("Time ran out, so some samples are unresolved that need not be.",)
        elif self.errors is not None and not self._allowed:
            notes += ("No answer of any size is within errors, so probabilities gave the calls.",)
        return notes

    @cached_property
    def has_rival(self) -> bool:
        """Whether, with no limit on the size, more than one answer competes, or may."""
        if self.errors is not None:
            return bool(self._allowed) and bool(len(self.unresolved))
        ledger, proved = self._any_size()
        return not proved or ledger.rival is not None

    @cached_property
    def _allowed(self) -> _Allowed | None:
        """None if ``errors`` was not given, or is proved to allow no answer."""
        if self.errors is None:
            return None
        ledger, proved = self._any_size()
        slack = max(
            0.0, self.errors - self.observed.cost(counts(self.observed.matrix, ledger.best))
        )
        if proved:
            return _Allowed(ledger.certain, ledger.possible, slack, True) if ledger.listed else None
        certain, possible = np.zeros((2, ledger.problem.columns), bool)
        affordable = affordable_columns(ledger.problem, ledger.limit)
        possible[affordable] = True
        if ledger.listed:
            certain[needed_columns(ledger.problem, affordable, ledger.limit)] = True
        else:  # there may be no answer at all, and then the probabilities would decide
            possible |= ~self.assessment.negative
        return _Allowed(certain, possible, slack, False)

    def _any_size(self) -> tuple[Ledger, bool]:
        """The answers of any size, and whether they were settled in time."""
        if self.ledger:
            return self.ledger, True
        problem, errors = self.observed.problem(self.observed.matrix.shape[1], self.errors)
        exact.load()
        ledger = Ledger(problem, errors, greedy(problem))
        with suppress(OutOfTime):
            exact.settle(ledger, Deadline(self.time_limit))
            return ledger, True
        return ledger, False
