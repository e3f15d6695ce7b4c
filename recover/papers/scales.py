"""Reading a whole number from a rate of hits, and the exact chance of misreading it."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from designkit.constructions.tails import least
from verifiers.errors import InputError

_TIE = 1e-9  # a total on the edge between two levels counts as misread, however it is rounded


def chance_of_at_least(hits: np.ndarray | int, trials: int, rate: np.ndarray | float) -> np.ndarray:
    """The binomial upper tail."""
    inside = np.clip(hits, 1, trials)
    tail = betainc(inside, trials - inside + 1, np.clip(rate, 0, 1))
    return np.where(np.less_equal(hits, 0), 1.0, np.where(np.greater(hits, trials), 0.0, tail))


class Scale(NamedTuple):
    """At each level from 0 to ``top``, trials hit at the mean rate ``base + level * step``.

    Each level short of ``top`` may add up to ``leak`` to that rate, and a share ``tampered`` of the
    trials may be altered at will. If the scale is ``certain``, chance plays no part.
    """

    base: float
    step: float
    top: int
    leak: float = 0.0
    tampered: float = 0.0
    certain: bool = False

    def read(self, rates: np.ndarray) -> np.ndarray:
        """The levels, not yet rounded."""
        return np.clip((rates - self.base) / self.step, 0, self.top)

    def error(self, trials: int) -> float:
        """The chance that rounding gives the wrong level, at the worst level.

        Trials of unequal rates have thinner tails than the binomial of their mean, from one hit
        past the mean on (Hoeffding, 1956).
        """
        if self.certain:
            return 0.0
        margin = self.step / 2 - self.tampered
        if trials * (margin - self.leak * self.top) < 1:
            return 1.0
        levels = np.arange(self.top + 1)
        rates = self.base + levels * self.step
        leaky = rates + self.leak * (self.top - levels)
        over = chance_of_at_least(np.ceil(trials * (rates + margin) - _TIE), trials, leaky)
        under = chance_of_at_least(np.ceil(trials * (1 - rates + margin) - _TIE), trials, 1 - rates)
        return min(1.0, float((over * (levels < self.top) + under * (levels > 0)).max()))

    def fit(self, rates: np.ndarray, levels: np.ndarray, trials: int) -> float:
        """The p-value of these rates, from how far they spread round each level."""
        excess = rates - self.base - levels * self.step
        if self.certain:
            return float(not excess.any())
        # By Hoeffding's lemma, each scaled gap has tails no heavier than a standard normal's.
        gaps = 2 * trials**0.5 * (excess - np.clip(excess, 0, self.leak * (self.top - levels)))
        _, places, rows = np.unique(levels, return_inverse=True, return_counts=True)
        spread = np.maximum(1, np.bincount(places, gaps**2) / rows)
        return min(1.0, len(rows) * float(np.exp(-rows / 2 * (spread - 1 - np.log(spread))).min()))

    def batches(self, error: float, size: int = 1) -> int:
        """A number of batches of ``size`` trials that just keeps misreadings to ``error``."""
        found = least(lambda count: self.error(count * size) <= error)
        if found is None:
            raise InputError("the noise is too strong for any number of repeats")
        return found
