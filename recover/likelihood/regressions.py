"""What the learner assumes of regressions."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import bdtrc, ndtr

from recover.learning.problem import Problem
from recover.likelihood import tuning
from recover.likelihood.data import Data
from recover.likelihood.draws import Draws
from recover.likelihood.kinds import (
    Assumptions,
    Check,
    Sizes,
    ordinary_sizes,
    power_of_ten,
    trend,
)
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.observations import Gaussian
from recover.likelihood.priors import Slab
from recover.models import MLR


class Regressions(Assumptions):
    """Entries vary just enough that equal coefficients hardly ever cancel."""

    grades, anchored, screen_gain = 1.5, 0.0, 10.0
    outlier_fields = "outliers", "outlier_interval", 1.0
    _SIGNAL = 100  # an ordinary product, in standard deviations of the noise

    def __init__(self, problem: Problem, stated: MLR) -> None:
        super().__init__(problem, stated.outliers)
        self._stated, self.min_magnitude = stated, stated.min_magnitude or math.inf

    def model(self, data: Data, sizes: Sizes) -> BayesianModel:
        answers = np.abs(data.answers)
        asked = (data.sizes > 0) & (answers > 0)
        typical = value = 1.0
        if asked.any():
            entries = np.sqrt(data.squared_lengths[asked] / data.sizes[asked])
            typical, value = np.quantile([answers[asked], answers[asked] / entries], 0.75, axis=1)
        slabs = Slab.log_cauchy(value, 1.0, 25, 25), Slab.log_cauchy(typical, 2.0, 20, 10)
        # Exact answers get room for rounding, which single precision would need as well.
        least = min(1e-6 * typical, self._stated.sigma or math.inf) / 2
        least = max(least, _last_digit(answers) / math.sqrt(12))
        noise = {"least_noise": least, "most_noise": 10 * max(answers.max(initial=0.0), typical)}
        prior = self._prior(sizes, *slabs)._replace(noise_spread=tuning.NOISE_SPREAD, **noise)
        return BayesianModel(Gaussian(float(typical)), prior)

    def starts(self, data: Data, components: int) -> list[Parameters]:
        """What no vector explains yet may count as outliers, or as noise. Either can be a trap."""
        answers = np.abs(data.answers)
        low, high = np.quantile(answers, [0.1, 0.7])
        quiet = Parameters.empty(components, data.n, self._stated.sigma or low, outliers=0.6)
        return [quiet, replace(quiet, noise=np.full(components, high), outliers=0.0)]

    def scale(self, data: Data | None, estimate: Parameters | None) -> float:
        noise, size = self._stated.sigma or 0.0, self._stated.min_magnitude
        most = self.problem.limits.largest / self.grades
        if data is not None and estimate is not None:
            noise = float(estimate.noise @ estimate.weights)
            noise = min(noise, self._stated.sigma or noise)
            if estimate.coefficients.any():
                size = size or float(ordinary_sizes(estimate) @ estimate.weights)
            most = min(most, 100 * data.typical_entry, 1e12)
        return min(power_of_ten(self._SIGNAL * noise / (size or 1.0)), most)

    def is_noisy(self, estimate: Parameters) -> bool:
        products = self.problem.limits.largest * ordinary_sizes(estimate)
        return bool(estimate.tail or (products < 0.3 * self._SIGNAL * estimate.noise).any())

    def blind_queries(self, sizes: Sizes, alone: float, surprise: float) -> float:
        return 0.2 * (1 / sizes.rarest + 1) * surprise / alone * (1 + 4 * sizes.noisy)

    def audit_queries(self, sizes: Sizes, alone: float | None) -> float:
        """A further vector shows in each answer that it gives, unless outliers or noise hide it."""
        share, surprise = self.problem.min_share, -math.log(1 - self.problem.confidence)
        answers = surprise * (2 if self.equal else 2 + 0.6 * sizes.sparsity)
        answers *= 1 if alone is None or self.equal else 1.7
        answers += 1.5 * tuning.ENOUGH_OUTLIERS * (sizes.outliers > 0)
        return answers / share * (1 + 9 * sizes.noisy)

    def noise_checks(self, model: BayesianModel, data: Data, draws: Draws) -> list[Check]:
        checks, last = [], draws.last()
        if (sigma := self._stated.sigma) is not None:
            # The logarithm of a deviation estimated from m answers has the variance 1 / 2m.
            levels = np.exp(np.log(draws.noise).mean(axis=0))
            excess = np.log(
                levels / math.hypot(sigma, model.prior.least_noise * (2 if sigma else 20))
            )
            errors = np.maximum(
                np.log(draws.noise).std(axis=0), (2 * len(data) * last.weights) ** -0.5
            )
            cause = f"their noise is about {levels.max():.2g}, not at most {sigma:g}"
            checks += [(ndtr(-z), cause) for z in excess / errors]
        if (bound := self._stated.outliers) is not None:
            count = self._outlying(model, data, last)
            cause = f"about {last.outliers:.2g} of them fit no vector, not at most {bound:g}"
            checks.append((bdtrc(count - 1, len(data), bound), cause))
        return checks

    def answer_checks(
        self, model: BayesianModel, data: Data, parameters: Parameters
    ) -> list[Check]:
        """A residual must not depend on the predictor."""
        mixture, densities = parameters.predict(data), model.densities(data, parameters)
        shares = densities[:, :-1] / densities.sum(axis=1, keepdims=True)
        residuals = shares * ((data.answers[:, None] - mixture.predictors) / mixture.noise).clip(
            -9, 9
        )
        return [
            (trend(own, feature, share), "they are not linear in the query")
            for own, share, predictors in zip(
                residuals.T, shares.T, mixture.predictors.T, strict=True
            )
            for feature in (np.abs(predictors), predictors)
        ]

    def unexplained(self, model: BayesianModel, data: Data, parameters: Parameters) -> int:
        count = 0 if self._stated.outliers else self._outlying(model, data, parameters)
        return count * (count < tuning.ENOUGH_OUTLIERS)

    @staticmethod
    def _outlying(model: BayesianModel, data: Data, parameters: Parameters) -> int:
        """Normal noise goes past 5.5 deviations once in 26 million answers."""
        mixture = parameters.predict(data)
        distances = np.abs(data.answers[:, None] - mixture.predictors) / mixture.noise
        return int((distances.min(axis=1) > 5.5).sum())


def _last_digit(answers: np.ndarray) -> float:
    """The power of ten that the answers seem rounded to, or 0. Rounding is noise, but not at 0."""
    distinct = np.unique(answers[:2000])
    if len(distinct) < 3:
        return 0.0
    top = math.floor(math.log10(np.diff(distinct).min()) + 1e-6)
    for step in 10.0 ** np.arange(top, top - 3, -1):
        multiples = distinct / step
        if multiples[-1] < 1e9 and np.abs(multiples - np.rint(multiples)).max() < 1e-5:
            return float(step)
    return 0.0
