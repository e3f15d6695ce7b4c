"""The model of 0/1 results: a pool is truly positive if any of its samples is, and each test errs
on its own, at one rate on negative pools and another on positive ones.

Unknown rates are integrated out, so a set of positives is judged by three counts alone: its size,
and the false positives and false negatives that it implies.
"""

from typing import NamedTuple

import numpy as np

from recover.calling import binary_kernels as kernels
from recover.calling.model import Summary
from recover.calling.priors import Priors, floored
from recover.calling.readings import Readings

# All sets of this many samples are weighed in about as long as the chains take.
MOST_ENUMERATED = 16
# A sample is in doubt unless it is this near to 0 or 1, and all such together are ten times so.
_SETTLED = 1e-5


class RateCounts(NamedTuple):
    """The counts of each draw: for each rate, its events and its non-events."""

    prevalence: tuple[np.ndarray, np.ndarray]
    false_positive: tuple[np.ndarray, np.ndarray]
    false_negative: tuple[np.ndarray, np.ndarray]


class BinaryModel:
    budget = 32e6

    def __init__(self, readings: Readings, priors: Priors) -> None:
        self._rates = [priors.rate("false_positive"), priors.rate("false_negative")]
        (pools, self._samples), tests = readings.matrix.shape, len(readings.rows)
        self._positives, self._negatives = readings.positives.sum(), readings.negatives.sum()
        self._plate = kernels.BinaryPlate(
            *readings.incidence,
            np.stack([readings.positives, readings.negatives]),
            _adjustments(readings, priors),
            *priors.of_sets(self._samples),
            np.concatenate([rate.tables(tests) for rate in self._rates]),
            np.flatnonzero(readings.positives),
        )
        self._start = np.stack([readings.supporting, readings.opposing])
        self._bonus = readings.matrix.T @ self._plate.adjustments
        swap_cost = readings.matrix.nnz / max(pools, 1) * (readings.matrix.nnz / self._samples + 15)
        self.sweep_cost = (
            12 * self._samples + kernels.swaps(len(self._plate.positive_pools)) * swap_cost
        )

    def chain(self, sweeps: int, seed: int, stop: np.ndarray) -> Summary:
        return self._summary(*self.draw(sweeps, seed, stop))

    def draw(self, sweeps: int, seed: int, stop: np.ndarray) -> tuple[np.ndarray, RateCounts]:
        probabilities, counts = np.zeros(self._samples), np.zeros((sweeps, 3), np.int64)
        done = kernels.sample(self._plate, self._empty_set(), seed, stop, probabilities, counts)
        return probabilities, self._draws(counts[:done])

    def exact(self, rough: np.ndarray | None) -> Summary | None:
        if rough is None:
            rough = np.full(self._samples, 0.5)
        doubt = np.minimum(rough, 1 - rough)
        doubtful = doubt > _SETTLED
        if doubtful.sum() > MOST_ENUMERATED or doubt[~doubtful].sum() > 10 * _SETTLED:
            return None
        free, fixed = np.flatnonzero(doubtful), np.flatnonzero(~doubtful & (rough > 0.5))
        weights, counts = np.empty(2 ** len(free)), np.empty((2 ** len(free), 3), np.int64)
        kernels.enumerate_sets(self._plate, self._empty_set(), fixed, free, weights, counts)
        weights = np.exp(weights - weights.max())
        weights /= weights.sum()
        probabilities = rough.copy()
        for bit, sample in enumerate(free):
            probabilities[sample] = weights.reshape(-1, 2, 2**bit)[:, 1].sum()
        # The rates need only two digits, which evenly spaced quantiles of the sets give.
        quantiles = np.searchsorted(weights.cumsum(), np.arange(0.5, 1000) / 1000)
        return self._summary(probabilities, self._draws(counts[quantiles]))

    def _empty_set(self) -> kernels.Positives:
        return kernels.Positives(
            np.zeros(self._samples, bool),
            np.zeros((2, len(self._plate.adjustments)), np.int64),
            self._start.copy(),
            self._bonus.copy(),
            np.array([0, self._positives, 0, self._positives, self._negatives]),
        )

    def _draws(self, counts: np.ndarray) -> RateCounts:
        size, false_positives, false_negatives = counts.T
        return RateCounts(
            (size, self._samples - size),
            (false_positives, self._negatives - false_negatives),
            (false_negatives, self._positives - false_positives),
        )

    def _summary(self, probabilities: np.ndarray, draws: RateCounts) -> Summary:
        sizes = np.bincount(draws.prevalence[0], minlength=self._samples + 1)
        false_positive = self._rates[0].mean(*draws.false_positive)
        false_negative = self._rates[1].mean(*draws.false_negative)
        return Summary(probabilities, sizes / sizes.sum(), false_positive, false_negative)


def _adjustments(readings: Readings, priors: Priors) -> np.ndarray:
    """What a positive pool's log-likelihood gains by its own false-negative rate."""
    if priors.false_negative is None or np.ndim(priors.false_negative) == 0:
        return np.zeros(readings.matrix.shape[0])
    own, mean = floored(priors.false_negative), floored(float(np.mean(priors.false_negative)))
    missed, found = np.log(own / mean), np.log((1 - own) / (1 - mean))
    return readings.negatives * missed + readings.positives * found
