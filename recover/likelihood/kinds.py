"""What the learner assumes of a kind of answer: priors, starts, query sizes and checks."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from recover.learning.problem import Problem
from recover.likelihood import tuning
from recover.likelihood.data import Data
from recover.likelihood.draws import Draws
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.priors import Prior, Slab

Check = tuple[float, str]
"""A p-value, and what it puts in doubt."""


class Sizes(NamedTuple):
    """The facts that queries are planned by: stated, or else estimated, or else guessed."""

    components: int
    sparsity: int
    rarest: float  # the least weight
    outliers: float
    noisy: bool  # whether noise hides some of what a query shows


class Assumptions(ABC):
    grades: float
    """Blind entries go from the scale over this to the scale times this."""
    anchored: float
    """The share of probes that fix the other vectors' answers."""
    screen_gain: float
    """How much larger a screen's entries are than the scale."""
    outlier_fields: tuple[str, str, float]
    """Where a result reports outliers, and what part of their share."""
    min_magnitude: float = math.inf
    """The size of the smallest coefficient that must not be missed."""
    noise_per_deviation: float = 1.0
    """The model's level of noise, for a standard deviation of 1."""

    def __init__(self, problem: Problem, stated_outliers: float | None) -> None:
        self.problem, self.stated_outliers = problem, stated_outliers
        self.equal = problem.weights == "equal"

    def sizes(self, estimate: Parameters | None) -> Sizes:
        problem = self.problem
        components, sparsity = problem.components or 2, problem.sparsity or min(5, problem.n)
        if estimate is None or not estimate.coefficients.any():
            return Sizes(components, sparsity, 1 / components, self.stated_outliers or 0.0, False)
        found = int(np.count_nonzero(estimate.coefficients, axis=1).max())
        components = max(problem.components or 1, estimate.components)
        rarest = 1 / components if self.equal else max(estimate.weights.min(), 1 / (components + 5))
        outliers = min(estimate.outliers, 0.5) * (estimate.outliers > 5 * tuning.LEAST_OUTLIERS)
        outliers = self.stated_outliers or outliers
        sparsity = problem.sparsity or min(found + 1, problem.n)
        return Sizes(components, sparsity, rarest, outliers, self.is_noisy(estimate))

    def thresholds(self, data: Data, parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
        """The floors and thresholds of ``ChainState``."""
        tail = parameters.tail
        if data.blanks < tuning.PILOT // 4:  # without blanks, a tail can pass for noise
            tail = math.hypot(tail, parameters.noise.min() / data.typical_length)
        largest = tuning.TAIL_AT_MOST * np.abs(parameters.coefficients).max(axis=1)
        floors = np.minimum(tuning.TAIL_SIZES * tail, largest)
        floors = largest if self.hides_tail_size(data, parameters) else floors
        floors = np.minimum(floors, self.min_magnitude / 2)
        return floors, np.maximum(floors, self._wanted_sizes(parameters))

    def hides_tail_size(self, data: Data, parameters: Parameters) -> bool:
        """Whether there is a tail whose entries could pass for coefficients of any size."""
        return False

    def _wanted_sizes(self, parameters: Parameters) -> np.ndarray:
        return np.minimum(tuning.THRESHOLD * ordinary_sizes(parameters), self.min_magnitude)

    def _prior(self, sizes: Sizes, slab: Slab, intercept_slab: Slab) -> Prior:
        problem, departure = self.problem, tuning.DEPARTURE[self.problem.weights]
        shared = min(0.5, tuning.EXPECTED_SIZE / (sizes.components * sizes.sparsity))
        return Prior(
            new=math.log(min(shared, tuning.EXPECTED_SIZE / problem.n)),
            shared=math.log(shared),
            slab=slab,
            sparsity=problem.sparsity or min(tuning.UNSTATED_SPARSITY, problem.n),
            full=tuning.FULL * bool(problem.sparsity),
            empty=tuning.EMPTY,
            intercept=departure,
            intercept_slab=intercept_slab,
            concentration=2.0,
            equal_weights=tuning.EQUAL_WEIGHTS if self.equal else -math.inf,
            least_tail=1e-7 * slab.typical,
            most_tail=0.3 * slab.typical,
            tailed=departure,
            least_outliers=tuning.LEAST_OUTLIERS,
            most_outliers=tuning.MOST_OUTLIERS,
            outlier_decay=tuning.OUTLIER_DECAY
            * (3 if self.equal and not self.stated_outliers else 1),
        )

    @abstractmethod
    def model(self, data: Data, sizes: Sizes) -> BayesianModel: ...

    @abstractmethod
    def starts(self, data: Data, components: int) -> list[Parameters]:
        """Where chains begin when nothing is known."""

    @abstractmethod
    def scale(self, data: Data | None, estimate: Parameters | None) -> float:
        """The size of a typical entry, which lifts products above the noise."""

    @abstractmethod
    def is_noisy(self, estimate: Parameters) -> bool: ...

    @abstractmethod
    def blind_queries(self, sizes: Sizes, alone: float, surprise: float) -> float:
        """For confident supports, if a row asks for one coefficient ``alone`` so often.

        ``surprise`` is the log likelihood ratio needed. The constants are fitted to simulations.
        """

    @abstractmethod
    def audit_queries(self, sizes: Sizes, alone: float | None) -> float:
        """To rule out a further vector: by blind rows or, without ``alone``, by aimed ones."""

    @abstractmethod
    def noise_checks(self, model: BayesianModel, data: Data, draws: Draws) -> list[Check]:
        """Of the noise against its stated bounds."""

    @abstractmethod
    def answer_checks(
        self, model: BayesianModel, data: Data, parameters: Parameters
    ) -> list[Check]:
        """Of the answers against the fitted law."""

    def unexplained(self, model: BayesianModel, data: Data, parameters: Parameters) -> int:
        """The answers that fit no vector, and are too few to be taken for outliers."""
        return 0

    def limit_note(self) -> str:
        """What the limits on queries may hide."""
        return f"with {self.problem.limits}, noise may hide a coefficient"


def ordinary_sizes(parameters: Parameters) -> np.ndarray:
    """The median size of each vector's coefficients. An empty vector gets that of the others."""
    sizes = np.abs(parameters.coefficients[:, parameters.columns])
    everywhere = np.sort(sizes[sizes > 0]) if sizes.size else np.ones(1)
    each = (np.sort(own[own > 0]) if own.any() else everywhere for own in sizes)
    return np.array([own[len(own) // 2] for own in each])


def trend(terms: np.ndarray, feature: np.ndarray, deviations: np.ndarray | float = 0.0) -> float:
    """The p-value of a score test that terms of mean zero do not go with a feature's rank.

    Their variance is taken from themselves, or from their ``deviations`` if that is more.
    """
    order = np.sort(feature)
    ranks = np.searchsorted(order, feature) + np.searchsorted(order, feature, "right")
    centred = ranks - ranks.mean()
    variance = max(np.sum((terms * centred) ** 2), np.sum((deviations * centred) ** 2), 1e-300)
    return float(2 * ndtr(-abs(terms @ centred) / math.sqrt(variance)))


def power_of_ten(least: float) -> float:
    """The first one from 1 up that reaches ``least``."""
    return 10.0 ** min(math.ceil(math.log10(max(least, 1.0)) - 1e-9), 100)
