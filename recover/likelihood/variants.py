"""What could the answers have missed? A near copy of a vector, or a further coefficient.

Each risk is a likelihood ratio, averaged over a population of rivals, against the fit. If one of
those rivals were true, the ratio would fall below a level a with probability at most a, whenever
the queries stop (Ville's inequality). The other parameters are fitted, so this holds only roughly.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from recover.likelihood import tuning
from recover.likelihood.chain import MOST_TRIALS, Sampler
from recover.likelihood.data import Data
from recover.likelihood.draws import Draws
from recover.likelihood.kinds import ordinary_sizes
from recover.likelihood.model import BayesianModel, Parameters


class Variants(NamedTuple):
    """Vectors that copy ``parents`` but for one coefficient, and each one's part in the risk."""

    parents: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    risks: np.ndarray

    @property
    def risk(self) -> float:
        return float(self.risks.sum())

    def likeliest(self, parameters: Parameters, share: float) -> Parameters:
        """The mixture with the variant that the answers favour most."""
        best = self.risks.argmax()
        mixture = parameters.with_copy(self.parents[best], share)
        mixture.coefficients[-1, self.columns[best]] = self.values[best]
        return mixture


def variants_of(parameters: Parameters) -> Variants:
    """With their prior probabilities as risks, of which three kinds get equal parts.

    A variant gains a coordinate that no vector has, or one that another has, or else it loses or
    negates one of its own. The coefficient concerned is of ordinary size.
    """
    used, parts = parameters.coefficients.any(axis=0), []
    for parent, (own, size) in enumerate(
        zip(parameters.coefficients, ordinary_sizes(parameters), strict=True)
    ):
        changeable = np.flatnonzero(np.abs(own) > tuning.THRESHOLD * size)
        lost = 0.0 if np.count_nonzero(own) > 1 else -1.0
        for columns, values in (
            (np.flatnonzero(~used), [[size, -size]]),
            (np.flatnonzero(used & (own == 0)), [[size, -size]]),
            (changeable, np.outer(own[changeable], [lost, -1])),
        ):
            count = 2 * len(columns)
            values = np.broadcast_to(values, (len(columns), 2)).ravel()
            parts.append(
                (np.full(count, parent), columns.repeat(2), values, np.ones(count) / max(count, 1))
            )
    parents, columns, values, priors = map(np.concatenate, zip(*parts, strict=True))
    return Variants(parents, columns, values, priors / priors.sum())


def weigh_variants(sampler: Sampler, draws: Draws, share: float) -> Variants:
    """The risk of each variant, if it gave ``share`` of the answers."""
    variants, drawn = variants_of(draws.last()), draws.typical(3)
    ratios = np.zeros((len(drawn), len(variants.risks)))
    for parameters, own_ratios in zip(drawn, ratios, strict=True):
        fitted = np.log(sampler.model.densities(sampler.data, parameters).sum(axis=1)).sum()
        for parent in range(parameters.components):
            if (own := variants.parents == parent).any():
                trials = variants.columns[own][::2], variants.values[own].reshape(-1, 2)
                likelihoods = _with_variants(sampler, parameters, parent, share, *trials)
                own_ratios[own] = likelihoods.ravel() - fitted
    return variants._replace(
        risks=variants.risks * np.exp(np.minimum(ratios, tuning.MOST_EVIDENCE)).mean(axis=0)
    )


def _with_variants(
    sampler: Sampler,
    parameters: Parameters,
    parent: int,
    share: float,
    columns: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    """Log likelihoods, at the better share of outliers, for which a variant may have passed."""
    best, outliers = np.full(values.shape, -np.inf), parameters.outliers
    lowered = max(outliers - share, outliers / 4)
    for level in [outliers, lowered][: 1 + (outliers > 5 * tuning.LEAST_OUTLIERS)]:
        mixture = replace(parameters.with_copy(parent, share), outliers=level)
        present = mixture.coefficients[-1, columns]
        ratios = sampler.chain(mixture).scan(parameters.components, columns, np.c_[values, present])
        copied = np.log(sampler.model.densities(sampler.data, mixture).sum(axis=1)).sum()
        best = np.maximum(best, copied + ratios[:, :-1] - ratios[:, -1:])
    return best


def smallest_coefficients(sampler: Sampler, draws: Draws, level: float) -> np.ndarray:
    """For each vector, the size from which a further coefficient has odds below ``level``.

    It is relative to the vector's length if signs hide that, and infinite if there is none.
    """
    prior, drawn = sampler.model.prior, draws.typical(3)
    steps = 4 * 0.5 ** np.arange(MOST_TRIALS // 2)
    odds = np.zeros((draws.components, len(steps)))
    for parameters in drawn:
        chain, used = sampler.chain(parameters), np.asarray(parameters.coefficients.any(axis=0))
        for owner, size in enumerate(ordinary_sizes(parameters)):
            if len(columns := np.flatnonzero(parameters.coefficients[owner] == 0)):
                ratios = chain.scan(owner, columns, size * np.r_[steps, -steps])
                ratios += np.where(used[columns], prior.shared, prior.new)[:, None]
                both = np.exp(np.minimum(logsumexp(ratios, axis=0), tuning.MOST_EVIDENCE)).reshape(
                    2, -1
                )
                odds[owner] += both.mean(axis=0) / len(drawn)
    excluded = np.logical_and.accumulate(odds <= level, axis=1).sum(axis=1)
    sizes = np.r_[np.inf, steps][excluded] * ordinary_sizes(drawn[0])
    floors, thresholds = sampler.thresholds(drawn[0])
    if draws.confidence >= 1 - level:  # which rests on the same odds, at the thresholds
        sizes = np.minimum(sizes, thresholds * (thresholds > tuning.FAINTEST))
    sizes = np.maximum(sizes, floors)
    return sizes / lengths(sampler.model, drawn[0].coefficients)


def lengths(model: BayesianModel, coefficients: np.ndarray) -> np.ndarray:
    """What each vector's values are divided by when they are reported."""
    norms = np.linalg.norm(coefficients, axis=-1)
    return np.ones(norms.shape) if model.observation.shows_scale() else np.where(norms, norms, 1)


def unseen_coefficients(
    model: BayesianModel, data: Data, parameters: Parameters, most: int, outliers: float | None
) -> tuple[float, float]:
    """About how many coefficients the vectors lack, and the share of outliers unless it is given.

    It goes by the queries that miss all known coordinates. One that meets an unseen coefficient
    gets an answer like an outlier's, so dense queries get more of those than sparse ones. If
    even sparse ones do, the cause is noise or a tail, and all count as outliers.
    """
    missed = np.ones(len(data), bool)
    missed[data.matrix[:, parameters.columns].indices] = False
    fits, densities = model.fits(data, parameters)[missed], data.sizes[missed] / data.n
    known, outlying = fits[:, :-1] @ parameters.weights, fits[:, -1]
    most = max(most, 1)
    counts = np.append(np.geomspace(0.25, most, 20), 1e9)  # the last stands for a dense tail
    met = -np.expm1(-np.outer(counts / parameters.components, densities))
    levels = [tuning.LEAST_OUTLIERS, 0.03, 0.1, 0.2, 0.4, 0.7, 0.95]
    levels = levels if outliers is None else [max(outliers, tuning.LEAST_OUTLIERS), 0.95]
    scores = [
        np.log(known + (level + (1 - level) * met) * (outlying - known) + 1e-300).sum(axis=1)
        - math.log(level) * tuning.OUTLIER_DECAY
        - 0.01 * np.log(counts)
        + tuning.DEPARTURE[None] * (counts > most)
        for level in levels
    ]
    level, count = np.unravel_index(np.argmax(scores), np.shape(scores))
    return (0.0, 1.0) if counts[count] > most else (float(counts[count]), levels[level])
