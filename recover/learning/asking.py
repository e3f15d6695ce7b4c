"""The only road from a learner to the user's oracle."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from recover.learning.transcript import Transcript
from recover.models import MLC, BrokenAssumption, Model
from verifiers.deadline import Deadline
from verifiers.errors import InputError, OutOfTime
from verifiers.matrix import MatrixLike

Ask = Callable[[sparse.csr_array], ArrayLike]
"""Takes a q x n sparse array of queries, and returns q answers."""

BATCH_ENTRIES = 2**20
"""About the most non-zero entries in one call, which bounds the memory of any run."""
LARGEST_ANSWER = 1e100
"""Squares of larger numbers could overflow."""
_DENSE_ENTRIES = 2**25  # bounds q x n as well, since many oracles start with .toarray()
_KEPT_ENTRIES = 2**21  # the papers' methods may ask a billion queries, too many to keep
_ATTEMPTS = 50  # an oracle that answers half of the time fails so often with a chance of 1e-15


class Unanswered(BrokenAssumption):
    """A method that needs every answer could not fill the oracle's gaps."""


class CheckedAsk:
    """Wraps ``ask``: sends queries in batches, counts them, and refuses malformed answers.

    A classifier's 0/1 or Boolean labels become -1 and +1. An oracle whose class defines
    ``sum_answers(queries, repeats)`` gets repeated queries that way.
    """

    def __init__(self, ask: Ask, model: Model, budget: int | None = None) -> None:
        if not callable(ask):
            raise InputError(f"ask must be a function from queries to answers, not {ask!r}")
        self.queries = 0
        self._ask = ask
        self._at_once = _summing_method(ask)
        self._labels = SignLabels("ask returned") if isinstance(model, MLC) else None
        self._budget = budget
        self._asked_again = 0
        self._kept: list[tuple[sparse.csr_array, np.ndarray, int]] = []
        self._room = _KEPT_ENTRIES

    def __call__(self, queries: MatrixLike, deadline: Deadline | None = None) -> np.ndarray:
        """One answer, as a float, for each row of ``queries``, or NaN for a gap."""
        return self._sums(sparse.csr_array(queries, dtype=float), 1, deadline, fill_gaps=False)

    def sum_answers(
        self, queries: MatrixLike, repeats: int, deadline: Deadline | None = None
    ) -> np.ndarray:
        """The sum of ``repeats`` answers to each row. A query with a gap is asked again.

        Raises ``OutOfTime`` past ``deadline``, and ``Unanswered`` if gaps remain.
        """
        return self._sums(sparse.csr_array(queries, dtype=float), repeats, deadline, fill_gaps=True)

    def transcript(self) -> Transcript | None:
        """All that was asked, unless that is nothing or too much to keep."""
        if self._room < 0 or not self._kept:
            return None
        queries, answers = [], []
        for batch, sums, repeats in self._kept:
            queries.append(batch[np.arange(len(sums) * repeats) // repeats])
            positive = np.arange(repeats) < (sums[:, None] + repeats) / 2
            answers.append(sums if repeats == 1 else np.where(positive, 1.0, -1.0).ravel())
        return Transcript(sparse.vstack(queries, format="csr"), np.concatenate(answers))

    def _sums(
        self, queries: sparse.csr_array, repeats: int, deadline: Deadline | None, fill_gaps: bool
    ) -> np.ndarray:
        count, n = queries.shape
        if not self._affords(count * repeats - self._asked_again):
            raise InputError(f"the method needs more than its budget of {self._budget:,} queries")
        self._room -= (queries.nnz + count) * repeats
        if self._at_once and repeats > 1 and not self._labels:
            self._room = -1  # a sum of numbers cannot be taken apart again
        copies = 1 if self._at_once else repeats
        dense_share = 0 if self._at_once else n * BATCH_ENTRIES // _DENSE_ENTRIES
        sums = np.zeros(count)
        for rows in repeated_rows(np.maximum(np.diff(queries.indptr), dense_share), copies):
            if deadline is not None and deadline.expired:
                raise OutOfTime
            answers = self._answers(queries, rows, repeats // copies)
            if fill_gaps:
                self._fill(answers, queries, rows, repeats // copies)
            sums[rows[0] : rows[-1] + 1] += np.bincount(rows - rows[0], answers)
        return sums

    def _affords(self, queries: int) -> bool:
        return self._budget is None or self.queries + queries <= self._budget

    def _fill(
        self, answers: np.ndarray, queries: sparse.csr_array, rows: np.ndarray, repeats: int
    ) -> None:
        for _ in range(_ATTEMPTS):
            if not len(gaps := np.flatnonzero(np.isnan(answers))):
                return
            self._asked_again += len(gaps) * repeats
            answers[gaps] = self._answers(queries, rows[gaps], repeats)
        raise Unanswered("this method needs an answer to every query, and gaps remain")

    def _answers(self, queries: sparse.csr_array, rows: np.ndarray, repeats: int) -> np.ndarray:
        count, handed = len(rows), queries[rows]  # a copy, which the oracle may change freely
        if not self._affords(count * repeats):
            raise Unanswered("the oracle's gaps used up the budget")
        given = self._at_once(handed, repeats) if self._at_once else self._ask(handed)
        self.queries += count * repeats
        values = _real_array(given)
        if values.size != count or values.squeeze().ndim > 1:
            shape = "x".join(map(str, values.shape or [1]))
            raise InputError(f"ask returned {shape} answers to {count} queries")
        values = values.ravel()
        if (np.abs(values) > LARGEST_ANSWER).any():
            raise InputError(f"ask returned {np.nanmax(np.abs(values)):g} as an answer")
        if self._labels:
            values = self._labels.as_signs(values, repeats)
        if self._room >= 0:
            self._kept.append((queries[rows], values.copy(), repeats))
        else:
            self._kept.clear()
        return values


class SignLabels:
    """Reads a classifier's answers, whose negative label is -1 throughout or 0 throughout."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._negatives: set[float] = set()

    def as_signs(self, values: np.ndarray, repeats: int = 1) -> np.ndarray:
        """``values`` are single labels, or sums of so many signs. A gap stays NaN."""
        if repeats == 1:
            self._negatives |= {label for label in (0, -1) if (values == label).any()}
            values = np.where(values == 0, -1.0, values)
        if len(self._negatives) > 1:
            raise InputError(
                f"{self._source} both 0 and -1, but a classifier answers +1 or -1 (or else 1 or "
                "0), and +1 for a product of 0"
            )
        if (wrong := (np.abs(values) > repeats) | ((values + repeats) % 2 > 0)).any():
            raise InputError(
                f"{self._source} {values[wrong][0]:g}, but a classifier answers +1 or -1 (or else "
                "1 or 0); for real answers pass model=recover.MLR(...)"
            )
        return values


def _summing_method(ask: Ask) -> Callable[[sparse.csr_array, int], ArrayLike] | None:
    """None for a subclass or wrapper with a ``__call__`` of its own, which this would bypass."""
    caller = next(vars(kind) for kind in type(ask).__mro__ if "__call__" in vars(kind))
    return getattr(ask, "sum_answers", None) if "sum_answers" in caller else None


def checked_ask(ask: Ask, model: Model) -> CheckedAsk:
    """For public steps, which take a user's function as well as a method's checked one."""
    return ask if isinstance(ask, CheckedAsk) else CheckedAsk(ask, model)


def _real_array(answers: ArrayLike) -> np.ndarray:
    try:
        values = np.asarray(answers)
        if values.dtype.kind in "biuf":
            return values.astype(float)
    except ValueError:
        pass
    raise InputError(f"ask must return an array of real numbers, not this {type(answers).__name__}")


def repeated_rows(sizes: np.ndarray, repeats: int) -> Iterator[np.ndarray]:
    """Each row number ``repeats`` times over, in batches of bounded total ``sizes``."""
    sizes = sizes.astype(np.int64) + 4  # an empty row costs memory too
    batch_of = (np.cumsum(sizes) - sizes) * repeats // BATCH_ENTRIES
    edges = [*np.flatnonzero(np.diff(batch_of, prepend=-1)), len(sizes)]
    for first, last in pairwise(edges):
        total = (last - first) * repeats
        step = max(1, 2 * BATCH_ENTRIES * (last - first) // int(sizes[first:last].sum()))
        for start in range(0, total, step):
            yield first + np.arange(start, min(start + step, total)) // repeats
