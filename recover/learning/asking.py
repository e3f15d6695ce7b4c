"""The only road from a learner to the user's oracle."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from recover.models import MLC, Model
from verifiers.deadline import Deadline
from verifiers.errors import InputError, OutOfTime

Ask = Callable[[sparse.csr_array], Any]
"""Takes a q x n sparse array of queries, and returns q answers."""

BATCH_ENTRIES = 2**20
"""About the most non-zero entries in one call, which bounds the memory of any run."""
_DENSE_ENTRIES = 2**25  # bounds q x n as well, since many oracles start with .toarray()


class CheckedAsk:
    """Wraps ``ask``: sends queries in batches, counts them, and refuses malformed answers.

    An oracle whose class defines ``sum_answers(queries, repeats)`` gets repeated queries that way.
    """

    def __init__(self, ask: Ask, model: Model, budget: int | None = None) -> None:
        if not callable(ask):
            raise InputError(f"ask must be a function from queries to answers, not {ask!r}")
        self.queries = 0
        self._ask = ask
        self._at_once = _summing_method(ask)
        self._signs = isinstance(model, MLC)
        self._budget = budget

    def __call__(self, queries: Any) -> np.ndarray:
        """One answer, as a float, for each row of ``queries``."""
        return self.sum_answers(queries, 1)

    def sum_answers(
        self, queries: Any, repeats: int, deadline: Deadline | None = None
    ) -> np.ndarray:
        """The sum of ``repeats`` answers to each row. Raises ``OutOfTime`` past ``deadline``."""
        queries = sparse.csr_array(queries, dtype=float)
        count, n = queries.shape
        if self._budget is not None and self.queries + count * repeats > self._budget:
            raise InputError(f"the method needs more than its budget of {self._budget:,} queries")
        at_once = self._at_once
        copies = 1 if at_once else repeats
        dense_share = 0 if at_once else n * BATCH_ENTRIES // _DENSE_ENTRIES
        sums = np.zeros(count)
        for rows in repeated_rows(np.maximum(np.diff(queries.indptr), dense_share), copies):
            if deadline is not None and deadline.expired:
                raise OutOfTime
            # Either way a copy, which the oracle may change freely.
            batch = queries.copy() if copies == 1 and len(rows) == count else queries[rows]
            answers = at_once(batch, repeats) if at_once else self._ask(batch)
            self.queries += len(rows) * repeats // copies
            checked = self._checked(answers, len(rows), repeats // copies)
            sums[rows[0] : rows[-1] + 1] += np.bincount(rows - rows[0], checked)
        return sums

    def _checked(self, answers: Any, count: int, repeats: int) -> np.ndarray:
        values = _real_array(answers)
        if values.size != count or values.squeeze().ndim > 1:
            shape = "x".join(map(str, values.shape or [1]))
            raise InputError(f"ask returned {shape} answers to {count} queries")
        values = values.ravel()
        if not np.isfinite(values).all():
            raise InputError(f"ask returned {values[~np.isfinite(values)][0]} as an answer")
        if self._signs:
            wrong = (np.abs(values) > repeats) | ((values + repeats) % 2 != 0)
            if wrong.any():
                raise InputError(
                    f"ask returned {values[wrong][0]:g}, but a classifier answers +1 or -1, and "
                    "+1 for a product of 0; for real answers pass model=recover.MLR(...)"
                )
        return values


def _summing_method(ask: Any) -> Any:
    """None for a subclass or wrapper with a ``__call__`` of its own, which this would bypass."""
    caller = next(vars(kind) for kind in type(ask).__mro__ if "__call__" in vars(kind))
    return ask.sum_answers if "sum_answers" in caller else None


def checked_ask(ask: Ask, model: Model) -> CheckedAsk:
    """For public steps, which take a user's function as well as a method's checked one."""
    return ask if isinstance(ask, CheckedAsk) else CheckedAsk(ask, model)


def _real_array(answers: Any) -> np.ndarray:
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
