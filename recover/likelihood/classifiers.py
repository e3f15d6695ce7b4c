"""What the learner assumes of classifiers."""

import math

import numpy as np
from scipy.special import bdtr, bdtrc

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
)
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.observations import LOGISTIC, PROBIT, Binary
from recover.likelihood.priors import Slab
from recover.models import MLC


class Classifiers(Assumptions):
    """Entries far apart in size make a sign follow one of them, whatever the coefficients' sizes.

    No answers are then spent on learning those sizes, and faint coefficients get their turn.
    """

    grades, anchored, screen_gain = 30.0, 0.85, 1.0
    outlier_fields = "flip", "flip_interval", 0.5

    def __init__(self, problem: Problem, stated: MLC) -> None:
        flip, forged = stated.flip or 0.0, stated.adversarial  # the second taken as random flips
        bound = 2 * (flip + forged - 2 * flip * forged)
        super().__init__(problem, None if stated.flip is None and not forged else bound)
        self._observation = Binary(PROBIT if stated.link == "probit" else LOGISTIC)
        self.noise_per_deviation = 1 / 1.5976 if stated.link == "probit" else math.sqrt(3) / math.pi

    def model(self, data: Data, sizes: Sizes) -> BayesianModel:
        unit = data.typical_entry
        slabs = Slab.log_cauchy(1.0, 0.6, 15, 15), Slab.log_cauchy(0.3 * unit, 1.5, 8, 6)
        prior = self._prior(sizes, *slabs)
        noise = {"least_noise": 1e-5 * unit, "most_noise": 1e2 * unit, "noisy": prior.intercept}
        return BayesianModel(self._observation, prior._replace(**noise))  # type: ignore[arg-type]

    def starts(self, data: Data, components: int) -> list[Parameters]:
        return [Parameters.empty(components, data.n, 0.0, self.stated_outliers or 0.0)]

    def scale(self, data: Data | None, estimate: Parameters | None) -> float:
        base = min(1.0, self.problem.limits.largest / self.grades)
        if data is None or estimate is None or not estimate.coefficients.any():
            return base
        levels = np.maximum(estimate.noise, np.abs(estimate.intercepts)) / ordinary_sizes(estimate)
        wanted = min(2 * levels @ estimate.weights, 5 * data.typical_entry, 1e3 * base)
        return min(base * power_of_ten(wanted / base), self.problem.limits.largest)

    def hides_tail_size(self, data: Data, parameters: Parameters) -> bool:
        return parameters.tail * data.typical_entry > parameters.noise.max()

    def is_noisy(self, estimate: Parameters) -> bool:
        return not estimate.noiseless or bool(estimate.intercepts.any())

    def _wanted_sizes(self, parameters: Parameters) -> np.ndarray:
        """A query that misses a noiseless vector's other coefficients shows one of any size."""
        exact = parameters.noiseless and self.problem.limits.entries == "signed"
        faint = exact & (parameters.intercepts == 0)
        return np.where(faint, tuning.FAINTEST, super()._wanted_sizes(parameters))

    def blind_queries(self, sizes: Sizes, alone: float, surprise: float) -> float:
        flip = sizes.outliers / 2
        contrast = (1 - 2 * flip) ** 2 / (sizes.rarest**-2 + 1) / min(2, 1 + 6 * flip)
        return 1.8 * surprise / (alone * contrast)

    def audit_queries(self, sizes: Sizes, alone: float | None) -> float:
        share, flip = self.problem.min_share, sizes.outliers / 2
        surprise = -math.log(1 - self.problem.confidence)
        # What one answer tells, where all known vectors agree and a further one does not.
        information = (share * (1 - 2 * flip)) ** 2 / (share + 3 * flip + 0.05 * sizes.noisy)
        if alone is None:
            # A variant between two known vectors shows only in how often each sign comes.
            between = 3 * surprise / (share * min(self.problem.rounds or 1, 4)) ** 2
            return max(
                (2.5 + 3 * (flip > 0)) * 4 * surprise / information, between * (not self.equal)
            )
        if self.equal:  # only another number of equal shares, and an unrelated vector
            counting = 100 * sizes.components**2 / (1 - 2 * flip) ** 2 * (sizes.components > 1)
            return surprise * max(counting, 12 / information)
        return 2.5 * surprise * math.sqrt(sizes.components + 1) / (alone * information)

    def noise_checks(self, model: BayesianModel, data: Data, draws: Draws) -> list[Check]:
        if self.stated_outliers is None:
            return []
        mixture = draws.last().predict(data)._replace(outliers=0.0)
        rates = self._observation.positive_rate(mixture)
        errors = np.minimum(rates, 1 - rates)
        clear = errors < 0.01
        wrong = int(((rates > 0.5) != (data.answers > 0))[clear].sum())
        bound = self.stated_outliers / 2
        allowed = max(bound, tuning.LEAST_OUTLIERS) + errors[clear].sum() / (clear.sum() + 1)
        cause = f"about {draws.outliers.mean() / 2:.2g} of them are flipped, not at most {bound:g}"
        cause += ", or they come from a further vector"
        return [(bdtrc(wrong - 1, int(clear.sum()), allowed), cause)]

    def answer_checks(
        self, model: BayesianModel, data: Data, parameters: Parameters
    ) -> list[Check]:
        """Among answers of about one predicted rate, the rarer sign must be about that common."""
        rates = self._observation.positive_rate(parameters.predict(data))
        groups, checks = np.rint(rates * 12), []
        for group in np.unique(groups):
            rows = groups == group
            seen, total, rate = int((data.answers[rows] > 0).sum()), rows.sum(), rates[rows].mean()
            few = bdtr(seen, total, max(rate - 0.005, 0))  # the slack is for the shape of the link
            many = bdtrc(seen - 1, total, min(rate + 0.005, 1))
            checks.append((2 * min(few, many), "their signs are not as often +1 as they should be"))
        return checks

    def limit_note(self) -> str:
        if self.problem.limits.entries == "signed":
            return super().limit_note()
        return (
            f"with {self.problem.limits}, a coefficient shows only where it outweighs others of "
            "the opposite sign, so a classifier without a negative one cannot be learned"
        )
