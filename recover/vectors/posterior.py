"""Draws of the vectors on known supports, and the error bounds that follow from them."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recover.learning.problem import Problem
from recover.likelihood.model import BayesianModel, Parameters


@dataclass(frozen=True)
class ValueDraws:
    """``values`` is [draw, vector, coordinate of the union], with the intercept last."""

    values: np.ndarray
    weights: np.ndarray  # the mean
    last: Parameters
    model: BayesianModel
    slack: float = 1.0  # a factor on the bounds

    @cached_property
    def mean(self) -> np.ndarray:
        return self.values.mean(axis=0)

    @cached_property
    def covariances(self) -> np.ndarray:
        gaps = (self.values - self.mean).transpose(1, 0, 2)
        return gaps.transpose(0, 2, 1) @ gaps / (len(self.values) - 1)

    def bounds(self, failure: float) -> np.ndarray:
        """For each vector, a distance from the mean that all keep to but for chance ``failure``.

        A normal vector's length exceeds its root mean square by t of its largest deviations with a
        chance below exp(-t²/2). That holds for exponential tails as well.
        """
        variances = np.linalg.eigvalsh(self.covariances[:, :-1, :-1]).clip(0)
        reach = np.sqrt(variances.sum(axis=1)) + self._reach(failure) * np.sqrt(variances[:, -1])
        return self.slack * reach

    def intercept_bounds(self, failure: float) -> np.ndarray:
        return self.slack * (1 + self._reach(failure)) * np.sqrt(self.covariances[:, -1, -1])

    def _reach(self, failure: float) -> float:
        return math.sqrt(2 * math.log(self.values.shape[1] / failure))


class ValueLearner(ABC):
    """How one kind of mixture is drawn from and asked. ``held`` is [vector, union's place]."""

    most_queries: int
    """Past these, drawing from the posterior takes more than seconds."""

    needs_confirming: bool
    """Whether a chain may be too slow to trust, so that fresh answers must bear its bounds out."""

    def __init__(self, problem: Problem, held: np.ndarray, random: np.random.Generator) -> None:
        self.problem, self.held, self.random = problem, held, random

    @abstractmethod
    def first_draws(self, X: np.ndarray, y: np.ndarray, start: Parameters) -> ValueDraws: ...

    @abstractmethod
    def draws(self, X: np.ndarray, y: np.ndarray, before: ValueDraws, final: bool) -> ValueDraws:
        """Go on from the draws that the last round was aimed by. ``final`` ones are many."""

    @abstractmethod
    def queries(self, draws: ValueDraws, excess: np.ndarray, asked: int, last: bool) -> np.ndarray:
        """The next round on the union, given each vector's bound over the bound wanted."""

    @abstractmethod
    def blind_count(self) -> int:
        """Random queries from which the vectors can be found roughly, given only the supports."""

    def random_queries(self, count: int, scale: float, n: int | None = None) -> np.ndarray:
        """As far apart as the limits allow, with entries up to ``scale``, on the union or all n."""
        limits, shape = self.problem.limits, (count, n or self.held.shape[1])
        if limits.entries == "binary":
            return (self.random.random(shape) < 0.5).astype(float)
        # Sizes vary a little, so that equal coefficients do not cancel.
        sizes = min(scale, limits.largest) * self.random.uniform(0.8, 1, shape)
        return sizes * self.random.choice([-1 if limits.entries == "signed" else 0, 1], shape)
