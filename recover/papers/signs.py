"""[P21] Lemma 9: the sign of one vector's product, with the other vectors masked out.

Huge entries on a mask fix the answers of all the vectors that it meets. So as the rest of the query
changes, the number of vectors that answer +1 moves only with those that it misses: the target, and
any vector whose support lies inside the target's.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from recover.learning.asking import Ask, CheckedAsk, checked_ask
from recover.models import MLC, BrokenAssumption, real_number
from recover.papers.counting import rounded
from recover.papers.scales import Scale
from verifiers.deadline import Deadline
from verifiers.errors import InputError

Supports = Sequence[Sequence[int]]
Reader = Callable[[sparse.csr_array], np.ndarray]
"""For each query, how many of the hidden vectors answer +1."""


class Contradiction(BrokenAssumption):
    """The answers cannot come from vectors with these supports."""


def mask_value(components: int, sparsity: int, magnitude_ratio: float, failure: float) -> float:
    """The factor L, for masks drawn from [L, 2L] and other entries of size at most 1.

    Then the masks outweigh the rest in every vector that they meet, except with probability
    ``failure``. ``magnitude_ratio`` is a vector's largest entry over its smallest non-zero one.
    """
    # A uniform entry makes |<mask, v>| < x with probability at most 2x / (L |v_j|).
    value = 2 * components**2 * sparsity * magnitude_ratio / failure
    if not value < 1e100:
        raise InputError("max_magnitude over min_magnitude is too large for any mask to outweigh")
    return value


def positive_scale(components: int, flip: float) -> Scale:
    return Scale(
        flip, (1 - 2 * flip) / components, components, certain=components == 1 and not flip
    )


def fixed_reader(ask: CheckedAsk, scale: Scale, repeats: int, deadline: Deadline | None) -> Reader:
    """Asks every query ``repeats`` times."""
    return lambda queries: rounded(
        scale.read((1 + ask.sum_answers(queries, repeats, deadline) / repeats) / 2)
    )


def sequential_reader(
    ask: CheckedAsk, scale: Scale, error: float, deadline: Deadline | None
) -> Reader:
    """Repeats each query until one level is 2 / ``error`` times as likely as any other.

    A wrong level can win only if a neighbour of the true one gets that far ahead of it, and by
    Ville's inequality each does so with probability at most ``error`` / 2.
    """
    rates = np.clip(scale.base + scale.step * np.arange(scale.top + 1), 0, 1)
    stride = math.ceil(1 / scale.step)

    def read(queries: sparse.csr_array) -> np.ndarray:
        evidence = np.zeros((queries.shape[0], len(rates)))
        waiting = np.arange(len(evidence))
        while len(waiting):
            hits = (stride + ask.sum_answers(queries[waiting], stride, deadline)[:, None]) / 2
            evidence[waiting] += xlogy(hits, rates) + xlogy(stride - hits, 1 - rates)
            second, best = np.sort(evidence[waiting])[:, -2:].T
            if np.isinf(best).any():
                raise Contradiction("one classifier gave both answers to the same query")
            waiting = waiting[best - second < math.log(2 / error)]
        return evidence.argmax(axis=1)

    return read


def queries_on(columns: np.ndarray, values: np.ndarray, n: int) -> sparse.csr_array:
    """One query for each row of ``values``, which stand in ``columns``."""
    starts = np.arange(len(values) + 1, dtype=np.int32) * len(columns)
    indices = np.tile(columns.astype(np.int32), len(values))
    return sparse.csr_array((values.ravel(), indices, starts), shape=(len(values), n))


def refuse_equal(supports: Supports) -> None:
    if len(set(map(frozenset, supports))) < len(supports):
        raise BrokenAssumption(
            "two vectors have the same support, so no mask can tell their values apart"
        )


def within(supports: Supports, target: int) -> list[int]:
    """The supports inside the target's, smallest first, and so the target's last."""
    inside = (i for i, support in enumerate(supports) if set(support) <= set(supports[target]))
    return sorted(inside, key=lambda i: len(supports[i]))


def signs_from_drops(supports: Supports, drops: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """``drops[i]`` counts the vectors within support i whose product with each draw is negative."""
    negative: dict[int, np.ndarray] = {}
    for target in sorted(drops, key=lambda i: len(supports[i])):
        negative[target] = drops[target] - sum(negative[i] for i in within(supports, target)[:-1])
        if not np.isin(negative[target], (0, 1)).all():
            raise Contradiction("the answers do not fit the supports and magnitudes")
    return {target: 1 - 2 * flags for target, flags in negative.items()}


class Emulator:
    """Gives the signs of products with any one vector, once the supports are known.

    Draws are given on ``union``, the sorted coordinates of all the supports.
    """

    def __init__(
        self, read: Reader, n: int, supports: Supports, mask: float, random: np.random.Generator
    ) -> None:
        refuse_equal(supports)
        self.supports, self.union = supports, np.unique(np.concatenate(supports))
        self._read, self._n = read, n
        self._mask = mask * random.uniform(1, 2, len(self.union))
        nothing = np.zeros((1, len(self.union)))
        self._baselines = [self._positives(i, nothing) for i in range(len(supports))]

    def signs(self, targets: Iterable[int], draws: np.ndarray) -> dict[int, np.ndarray]:
        """For the ``targets`` and the vectors nested in them. No entry of ``draws`` exceeds 1."""
        needed = sorted({i for target in targets for i in within(self.supports, target)})
        drops = {i: self._baselines[i] - self._positives(i, draws) for i in needed}
        return signs_from_drops(self.supports, drops)

    def _positives(self, target: int, draws: np.ndarray) -> np.ndarray:
        values = np.where(np.isin(self.union, self.supports[target]), draws, self._mask)
        return self._read(queries_on(self.union, values, self._n))


def shrunk(draws: np.ndarray) -> np.ndarray:
    """The same directions, with no entry above 1."""
    return draws / np.maximum(1, np.abs(draws).max(axis=1, keepdims=True))


def emulate_signs(
    ask: Ask,
    supports: Supports,
    draws: Any,
    flip: float = 0.0,
    *,
    magnitude_ratio: float = 100.0,
    failure: float = 0.01,
    seed: int = 0,
) -> np.ndarray:
    """The sign of each vector's product with each row of ``draws``, as if it alone were asked.

    Row i belongs to the vector on ``supports[i]``. All are right but for probability ``failure``.
    """
    draws = np.array(draws, float, ndmin=2)
    n, count = draws.shape[1], len(supports)
    if not count or not all(len(s) and 0 <= min(s) <= max(s) < n for s in supports):
        raise InputError(f"supports must be non-empty sets of coordinates from 0 to {n - 1}")
    failure = real_number("failure", failure, below=1, positive=True) / 2
    error = failure / (count * (len(draws) + 1))
    read = sequential_reader(checked_ask(ask, MLC(flip)), positive_scale(count, flip), error, None)
    mask = mask_value(count, max(map(len, supports)), magnitude_ratio, failure)
    emulator = Emulator(read, n, supports, mask, np.random.default_rng(seed))
    signs = emulator.signs(range(count), shrunk(draws[:, emulator.union]))
    return np.array([signs[i] for i in range(count)])
