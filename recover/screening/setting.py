"""What a screen is planned for: the samples, the assay, and what the lab can do and must reach."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from designkit.formats.manifest import Manifest
from verifiers.errors import InputError, whole_number

MOST_SAMPLES = 100_000
MOST_ROUNDS = 8
LARGEST_POOL = 1024
# Below this, no lab's batch holds a positive often enough for a sensitivity to mean anything.
_LEAST_PREVALENCE = 1e-6
# A rate of 0 is taken as this in likelihoods, so that no result is impossible.
_LEAST_RATE = 1e-9

MissRate: TypeAlias = float | Mapping[int, float] | Callable[[int], float]
"""A false-negative rate: one number, or one that depends on the size of the pool."""


class ScreenSetting(Struct, frozen=True, kw_only=True):
    """``false_negatives[s - 1]`` is the rate in a pool of s, and no pool is larger than those."""

    manifest: Manifest
    prevalence: float
    false_negatives: tuple[float, ...]
    false_positive: float
    rounds: int
    min_sensitivity: float
    min_specificity: float
    max_pools_per_sample: int
    transfer_volume: float
    test_volume: float

    def __post_init__(self) -> None:
        whole_number("the number of samples", self.n, maximum=MOST_SAMPLES)
        whole_number("rounds", self.rounds, maximum=MOST_ROUNDS)
        whole_number("max_pools_per_sample", self.max_pools_per_sample)
        whole_number("max_pool_size", self.max_pool_size, maximum=LARGEST_POOL)
        check_range("prevalence", self.prevalence, _LEAST_PREVALENCE, 0.9)
        check_range("false_positive", self.false_positive, 0, 0.4)
        for rate in self.false_negatives:
            check_range("false_negative", rate, 0, 0.99 - self.false_positive)
        check_range("false_negative", self.false_negatives[0], 0, 0.5)
        check_range("min_sensitivity", self.min_sensitivity, 0, 1)
        check_range("min_specificity", self.min_specificity, 0, 1)
        check_range("transfer_volume", self.transfer_volume, 0.001, 1e6)
        check_range("test_volume", self.test_volume, 0, 1e6)

    @property
    def n(self) -> int:
        return len(self.manifest.ids)

    @property
    def max_pool_size(self) -> int:
        return len(self.false_negatives)

    def risks(self) -> np.ndarray:
        """Each sample's probability of being positive before any test."""
        given = np.array(self.manifest.risks or [None] * self.n, float)
        return np.where(np.isnan(given), self.prevalence, given)

    def volumes(self) -> np.ndarray:
        """What can be drawn from each sample, with room for the rounding of sums."""
        given = np.array(self.manifest.volumes or [None] * self.n, float)
        return np.where(np.isnan(given), np.inf, given + 1e-9)

    def misses(self) -> np.ndarray:
        """The false-negative rate, indexed by the size of the pool."""
        return np.array([0.0, *self.false_negatives])

    def draws(self) -> np.ndarray:
        """The volume that each member gives, indexed by the size of the pool.

        A share of the test's volume is rounded up to the 0.1 ul that a pipette can be set to.
        """
        sizes = np.maximum(np.arange(self.max_pool_size + 1), 1)
        shares = np.ceil(np.round(10 * self.test_volume / sizes, 6)) / 10
        return np.maximum(shares, self.transfer_volume)

    def likelihood_ratios(self) -> np.ndarray:
        """At ``[result, size]``: how much likelier the result is if the pool holds a positive."""
        miss, false = np.maximum(self.misses(), _LEAST_RATE), max(self.false_positive, _LEAST_RATE)
        return np.array([miss / (1 - false), (1 - miss) / false])


def check_range(name: str, value: object, least: float, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        hint = "; for one percent write 0.01" if value == 1 and most < 1 else ""
        raise InputError(f"{name} must be from {least:g} to {most:g}, not {value!r}{hint}")


def miss_rates(rate: MissRate, largest: int) -> tuple[float, ...]:
    """The rate in pools of 1 to ``largest``. Those above the largest stated size are left out.

    Between stated sizes it is linear in the logarithm of the size, as a pool's Ct is.
    """
    if isinstance(rate, Mapping):
        if 1 not in rate:
            raise InputError("false_negative needs a rate for the size 1, a sample tested alone")
        sizes = sorted(whole_number("a pool size of false_negative", size) for size in rate)
        known = [_rate(rate[size]) for size in sizes]
        wanted = np.arange(1, min(largest, sizes[-1]) + 1)
        return tuple(np.interp(np.log(wanted), np.log(sizes), known).tolist())
    return tuple(_rate(rate(size) if callable(rate) else rate) for size in range(1, largest + 1))


def _rate(value: float) -> float:
    check_range("false_negative", value, 0, 1)
    return float(value)


def pool_sizes(largest: int, step: float) -> list[int]:
    """Sizes worth trying: each about ``step`` times the last, and the largest."""
    sizes = [1]
    while sizes[-1] < largest:
        sizes.append(min(largest, max(sizes[-1] + 1, math.floor(sizes[-1] * step))))
    return sizes
