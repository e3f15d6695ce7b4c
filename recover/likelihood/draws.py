"""What a chain saw: its draws, the commonest family among them, and how sure that is."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recover.learning.results import Family, as_family

_SOLID = 0.98


@dataclass(frozen=True)
class Draws:
    """A chain's draws on the ``columns`` that any of them uses, and averages over its sweeps."""

    columns: np.ndarray
    values: np.ndarray  # [draw, vector, column]
    chances: np.ndarray  # [vector, coordinate], as in State
    doubts: np.ndarray
    leans: np.ndarray
    score: float  # roughly the log posterior mass of the region that the chain is in

    @cached_property
    def families(self) -> list[Family]:
        return [
            as_family(self.columns[held].tolist() for held in draw) for draw in self.values != 0
        ]

    @cached_property
    def family(self) -> Family:
        """The commonest family."""
        return Counter(self.families).most_common(1)[0][0]

    @property
    def confidence(self) -> float:
        """The family's share of the draws, or less if rivals too rare to be drawn add up."""
        share = self.families.count(self.family) / len(self.families)
        return min(share, math.exp(-self.doubts.sum()))

    @property
    def spread(self) -> float:
        """The greatest ratio of two coefficients of one vector, in the median draw."""
        sizes = np.abs(self.values)
        least = sizes.min(axis=2, initial=np.inf, where=sizes > 0)
        return float(np.median((sizes.max(axis=2, initial=0) / least).max(axis=1)))

    def typical(self, count: int) -> np.ndarray:
        """Up to so many draws of the commonest family, from last to first."""
        matching = np.flatnonzero([family == self.family for family in self.families])[::-1]
        return self.values[matching[:: math.ceil(len(matching) / count)]]

    def last(self) -> np.ndarray:
        """The family's last draw as vectors in R^n, from which another chain can go on."""
        vectors = np.zeros(self.chances.shape)
        vectors[:, self.columns] = self.typical(1)[0]
        return vectors

    def solid(self) -> np.ndarray:
        """The same without the coordinates that may be in no vector at all."""
        return self.last() * (self.chances.sum(axis=0) > _SOLID)
