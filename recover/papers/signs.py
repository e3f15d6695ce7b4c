"""[P21] Lemma 9: the sign of one vector's product, with the other vectors masked out.

Huge entries on a mask fix the answers of all the vectors that it meets. So as the rest of the query
changes, the number of vectors that answer +1 moves only with those that it misses: the target, and
any vector whose support lies inside the target's.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import xlogy

from designkit.seeds import Seed, as_generator
from recover.learning.asking import Ask, CheckedAsk, checked_ask
from recover.models import MLC, BrokenAssumption, real_number
from recover.papers.counting import rounded
from recover.papers.scales import Scale
from verifiers.deadline import Deadline
from verifiers.errors import InputError

Supports = Sequence[Sequence[int]]
Reader = Callable[[sparse.csr_array, range], np.ndarray]
"""For each query, how many of the hidden vectors answer +1. It should be in the range."""

_MOST_MASKS = 128


class Contradiction(BrokenAssumption):
    """The answers cannot come from vectors with these supports."""


def mask_value(components: int, sparsity: int, magnitude_ratio: float, failure: float) -> float:
    """The factor L, for masks drawn from [L, 2L] and other entries of size at most 1.

    Parameters
    ----------
    components, sparsity : int
        The number of vectors, and the most non-zero entries in one.
    magnitude_ratio : float
        A vector's largest entry over its smallest non-zero one.
    failure : float
        The chance allowed that the masks do not outweigh the rest in some vector that they meet.

    Returns
    -------
    float

    Raises
    ------
    InputError
        If the factor would be 1e100 or more.

    Examples
    --------
    >>> import recover
    >>> recover.papers.mask_value(2, 3, 10, 0.05)
    4800.0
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
    return lambda queries, _: rounded(
        scale.read((1 + ask.sum_answers(queries, repeats, deadline) / repeats) / 2)
    )


def sequential_reader(
    ask: CheckedAsk, scale: Scale, error: float, deadline: Deadline | None
) -> Reader:
    """Repeats each query until one level is 2 / ``error`` times as likely as the others expected.

    A wrong level can win only if a neighbour of the true one gets that far ahead of it, and by
    Ville's inequality each does so with probability at most ``error`` / 2.
    """
    rates = np.clip(scale.base + scale.step * np.arange(scale.top + 1), 0, 1)
    stride = math.ceil(1 / scale.step)

    def read(queries: sparse.csr_array, expected: range) -> np.ndarray:
        evidence = np.zeros((queries.shape[0], len(rates)))
        waiting = np.arange(len(evidence))
        while len(waiting):
            hits = (stride + ask.sum_answers(queries[waiting], stride, deadline)[:, None]) / 2
            evidence[waiting] += xlogy(hits, rates) + xlogy(stride - hits, 1 - rates)
            second, best = np.sort(evidence[waiting][:, expected])[:, -2:].T
            if np.isinf(best).any():
                raise Contradiction("the answers do not fit the supports and the noise")
            waiting = waiting[best - second < math.log(2 / error)]
        return expected.start + evidence[:, expected].argmax(axis=1)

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


def random_masks(supports: Supports, value: float, random: np.random.Generator) -> np.ndarray:
    """A row for each target, on the union of the supports."""
    return value * random.uniform(1, 2, (len(supports), len(union_of(supports))))


def steered_masks(
    ask: CheckedAsk, n: int, supports: Supports, value: float, random: np.random.Generator
) -> np.ndarray:
    """Masks under which most vectors answer +1, so that a -1 points to the target.

    The best of a few random ones is found by halving the field, at twice the repeats each time.
    """
    union, masks = union_of(supports), []
    for support in supports:
        count = min(2 ** len(supports), _MOST_MASKS) if len(supports) > 2 else 1
        # Any of them may be chosen, so each gets only its share of the risk.
        field = value * count * random.uniform(-1, 1, (count, len(union)))
        field[:, np.isin(union, support)] = 0
        scores = np.zeros(count)
        while len(field) > 1:
            scores += ask.sum_answers(queries_on(union, field, n), count // len(field))
            better = np.argsort(-scores)[: len(field) // 2]
            field, scores = field[better], scores[better]
        masks.append(field[0])
    return np.array(masks)


def union_of(supports: Supports) -> np.ndarray:
    return np.array(sorted(set().union(*supports)), int)


class Emulator:
    """Gives the signs of products with any one vector, once the supports are known.

    ``masks`` and draws are given on ``union``, the sorted coordinates of all the supports.
    """

    def __init__(self, read: Reader, n: int, supports: Supports, masks: np.ndarray) -> None:
        self.supports, self.union = supports, union_of(supports)
        self._read, self._n, self._masks = read, n, masks
        nothing, levels = np.zeros((1, len(self.union))), range(len(supports) + 1)
        self._baselines = [self._positives(i, nothing, levels)[0] for i in range(len(supports))]

    def signs(self, targets: Iterable[int], draws: np.ndarray) -> dict[int, np.ndarray]:
        """For the ``targets`` and the vectors nested in them. No entry of ``draws`` exceeds 1."""
        needed = sorted({i for target in targets for i in within(self.supports, target)})
        return signs_from_drops(self.supports, {i: self._drops(i, draws) for i in needed})

    def _drops(self, target: int, draws: np.ndarray) -> np.ndarray:
        baseline, unmasked = self._baselines[target], len(within(self.supports, target))
        if baseline < unmasked:
            raise Contradiction("the answers do not fit the supports")
        return baseline - self._positives(target, draws, range(baseline - unmasked, baseline + 1))

    def _positives(self, target: int, draws: np.ndarray, expected: range) -> np.ndarray:
        values = np.where(np.isin(self.union, self.supports[target]), draws, self._masks[target])
        return self._read(queries_on(self.union, values, self._n), expected)


def shrunk(draws: np.ndarray) -> np.ndarray:
    """The same directions, with no entry above 1."""
    return draws / np.maximum(1, np.abs(draws).max(axis=1, keepdims=True))


def emulate_signs(
    ask: Ask,
    supports: Supports,
    draws: ArrayLike,
    flip: float = 0.0,
    *,
    magnitude_ratio: float = 100.0,
    failure: float = 0.01,
    seed: Seed = 0,
) -> np.ndarray:
    """The sign of each vector's product with each row of ``draws``, as if it alone were asked.

    Parameters
    ----------
    ask : callable
        The oracle of a mixture of classifiers with equal weights.
    supports : sequence of sequences of int
        Those of all the vectors. They may be nested, but not equal.
    draws : array_like
        One query a row.
    flip : float
        The chance that an answer is flipped.
    magnitude_ratio : float
        A vector's largest entry over its smallest non-zero one.
    failure : float
        The chance allowed that any sign is wrong.
    seed : int or numpy.random.Generator

    Returns
    -------
    ndarray
        Row i belongs to the vector on ``supports[i]``.

    Raises
    ------
    BrokenAssumption
        If two supports are equal, or the answers contradict them.
    InputError
        If an argument is malformed.

    Examples
    --------
    >>> import recover
    >>> oracle = recover.Oracle([[1, -1, 0], [0, 1, 1]])
    >>> recover.papers.emulate_signs(oracle, [[0, 1], [1, 2]], [[1, 2, 3]]).tolist()
    [[-1], [1]]
    """
    draws = np.array(draws, float, ndmin=2)
    n, count = draws.shape[1], len(supports)
    if not count or not all(len(s) and 0 <= min(s) <= max(s) < n for s in supports):
        raise InputError(f"supports must be non-empty sets of coordinates from 0 to {n - 1}")
    failure = real_number("failure", failure, below=1, positive=True) / 2
    error = failure / (count * (len(draws) + 1))
    refuse_equal(supports)
    checked = checked_ask(ask, MLC(flip))
    read = sequential_reader(checked, positive_scale(count, flip), error, None)
    ratio = real_number("magnitude_ratio", magnitude_ratio, positive=True)
    value = mask_value(count, max(map(len, supports)), ratio, failure)
    masks = steered_masks(checked, n, supports, value, as_generator(seed))
    emulator = Emulator(read, n, supports, masks)
    signs = emulator.signs(range(count), shrunk(draws[:, emulator.union]))
    return np.array([signs[i] for i in range(count)])
