"""Do the rates behind the counts leave room for a further vector, or show one?

Rounding hides a vector that answers rarely, but the rates do not. The test is a likelihood ratio
against a further vector on random coordinates, which meets each row independently.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, xlogy

from recover.learning.problem import StatedProblem
from recover.models import MLC, MLR
from recover.papers.counting import GAIN, LOUD, Tally
from recover.papers.scales import chance_of_at_least

_NEVER = 1e-8  # stands in for a rate of 0; normal noise is loud in 2e-9 of the answers
_SHARES = 2.0 ** np.arange(-4, 5)  # tried as multiples of min_share


class Audit(NamedTuple):
    unexplained: float
    """The p-value of the answers to rows that meet no support."""
    smallest_share: float | None
    """From which a further vector is ruled out."""


def audit_queries(problem: StatedProblem) -> float:
    """About what rules out a further vector. The factors are fitted to simulations."""
    surprise, model = -math.log(1 - problem.confidence), problem.model
    if isinstance(model, MLC) and model.flip:
        return (
            10
            * (problem.components + 1)
            * surprise
            / (problem.min_share * (1 - 2 * model.flip)) ** 2
        )
    return 40 * (problem.components + 1) * surprise / problem.min_share


def audit(problem: StatedProblem, tally: Tally, counts: np.ndarray, densities: np.ndarray) -> Audit:
    """``counts`` are those of the family found, and ``densities`` the rows' shares of ones."""
    model, scale, idle = problem.model, tally.scale, counts == 0
    met = 1 - (1 - densities) ** problem.sparsity
    if isinstance(model, MLR) and model.sigma:
        # How often a vector that is met stays quiet depends on its values, so only idle rows serve.
        events, met, idle = tally.loud[idle], met[idle], idle[idle]
        if_missed = model.outliers or 0.0
        rates = np.full(len(events), if_missed)
        if_met = 2 * ndtr(-LOUD / math.hypot(1, GAIN * problem.components))
    else:
        events = np.rint((1 - tally.rates) * tally.trials)
        rates = 1 - scale.base - (scale.top - counts) * scale.step
        if_missed, if_met = 1 - scale.base - scale.top * scale.step, 1 - scale.base

    def log_likelihoods(probabilities: np.ndarray) -> np.ndarray:
        probabilities = probabilities.clip(_NEVER, 1 - _NEVER)
        return xlogy(events, probabilities) + xlogy(tally.trials - events, 1 - probabilities)

    smallest, fitted = None, log_likelihoods(rates)
    for share in _SHARES[_SHARES * problem.min_share < 0.5][::-1] * problem.min_share:
        missing, meeting = (
            log_likelihoods(rates + share * (own - rates)) for own in (if_missed, if_met)
        )
        top = np.maximum(missing, meeting)
        mixed = top + np.log(
            (1 - met) * np.exp(missing - top) + met * np.exp(meeting - top) + 1e-300
        )
        if (mixed - fitted).sum() > math.log(1 - problem.confidence):
            break
        smallest = float(share)
    trials, rate = int(idle.sum()) * tally.trials, rates[idle].max(initial=_NEVER)
    unexplained = chance_of_at_least(int(events[idle].sum()), trials, rate) if trials else 1.0
    return Audit(float(unexplained), smallest)
