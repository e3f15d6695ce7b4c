"""Could the answers hide a further vector that is unrelated to those found?

Without flips or outliers it would leave answers unexplained. With them it could pass for more of
the same, and is ruled out in one of three ways: by blanks, which show their true rate; by mirrored
patterns, of which it must favour one side; or by so many answers that a search would have found it.
"""

import math

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, ndtr

from recover.likelihood import tuning
from recover.likelihood.chain import Sampler
from recover.likelihood.data import Data
from recover.likelihood.kinds import Assumptions, ordinary_sizes
from recover.likelihood.model import Parameters

_RANDOM_RIVALS = 12


def mirror_patterns(assumed: Assumptions, unknown: int) -> np.ndarray:
    """Dense rows, fixed by the seed, that audits repeat with either sign on unknown coordinates.

    There are none where entries cannot be negated, or too few are unknown to recognize them by.
    """
    problem = assumed.problem
    usable = (
        assumed.anchored and problem.limits.entries == "signed" and unknown >= tuning.PATTERN_LENGTH
    )
    random = np.random.default_rng(np.random.SeedSequence(problem.seed, spawn_key=(2,)))
    shape = (tuning.PATTERNS if usable else 0, problem.n)
    return random.choice([-1.0, 1.0], shape) * random.uniform(0.4, 1, shape)


class UnrelatedVectors:
    """Further vectors on random coordinates, of which about half are in the known supports."""

    def __init__(self, assumed: Assumptions, sampler: Sampler, parameters: Parameters) -> None:
        model, data, known = sampler.model, sampler.data, parameters.columns
        self._sampler, self._parameters, self._mixture = (
            sampler,
            parameters,
            parameters.predict(data),
        )
        # In the papers' model the noise is known, so that any more of it gives a vector away.
        self._expected = (assumed.stated_outliers or 0.0) * assumed.equal
        self._one_look = assumed.problem.rounds == 1
        self._size = max(
            1, round(np.count_nonzero(parameters.coefficients) / parameters.components)
        )
        self._ordinary = np.median(ordinary_sizes(parameters))
        fits = model.fits(data, parameters)
        self._known, self._outlying = fits[:, :-1] @ parameters.weights, fits[:, -1]
        # An unrelated vector's answer is unknown, but for a product of an ordinary size.
        spread = self._ordinary**2 * data.squared_lengths / np.maximum(data.sizes, 1)
        noise = np.sqrt(self._mixture.noise.min(axis=1) ** 2 + spread)
        blurred = model.observation.density(data.answers, np.zeros(1), noise)
        self._unsure = self._known + _chance_to_meet(data, known, self._size) * (
            blurred - self._known
        )
        sides = _sides(data, known, mirror_patterns(assumed, data.n - len(known)))
        self._mirrored = sides.any(axis=1)
        agreement = (sides * data.answers[:, None])[self._mirrored]
        self._groups = np.abs(agreement)
        self._agrees = (
            agreement.sum(axis=1) > 0
        )  # with an unrelated vector that gives the pattern +1
        self._fitted = self._evidence(self._known, 0.0)

    def unnoticed(self, share: float) -> float:
        """The likelihood ratio for one with this share of the answers."""
        fit = self._evidence(self._known + share * (self._unsure - self._known), share)
        return math.exp(min(fit - self._fitted, tuning.MOST_EVIDENCE))

    def unfound(self, share: float) -> float:
        """The chance that it would gain too little for a search to find it among the outliers."""
        data, random = self._sampler.data, self._sampler.random
        columns = random.integers(data.n, size=(_RANDOM_RIVALS, self._size))
        values = self._ordinary * random.choice([-1.0, 1.0], columns.shape)
        products = [
            data.matrix[:, own] @ signed for own, signed in zip(columns, values, strict=True)
        ]
        observation = self._sampler.model.observation
        information = observation.information(self._mixture, np.column_stack(products), share)
        gain = np.median(information.sum(axis=0)) / 2  # the rest is what outliers would explain too
        cost = self._size * math.log(2 * data.n) + tuning.FINDING_MARGIN
        return float(ndtr((cost - gain) / math.sqrt(2 * gain + 1e-9)))

    def risk(self, share: float) -> float:
        """Answers that point to one are not overruled by a search that failed."""
        unnoticed = self.unnoticed(share)
        shown = self._mirrored.any() and unnoticed > tuning.POINTING
        if self._one_look and unnoticed < 1 and self._parameters.outliers > share:
            # Among many outliers the log ratio is normal, with twice its mean for a variance. At
            # the worst mean, this is the chance that it comes so low.
            unnoticed = min(unnoticed, float(ndtr(-math.sqrt(-2 * math.log(unnoticed + 1e-300)))))
        return unnoticed if shown else min(unnoticed, self.unfound(share))

    def _evidence(self, densities: np.ndarray, share: float) -> float:
        """The log likelihood at the best share of outliers or, if one is expected, on average."""
        if self._expected > 10 * tuning.LEAST_OUTLIERS:
            levels = (self._expected * np.r_[np.linspace(0.01, 1.5, 40), 1]).clip(0, 0.99)
            priors = np.r_[np.full(40, (1 - tuning.AT_THE_BOUND) / 40), tuning.AT_THE_BOUND]
            fits = [self._log_likelihood(densities, share, level) for level in levels]
            return float(logsumexp(fits, b=priors))
        gaps, level = self._outlying - densities, self._parameters.outliers
        for _ in range(8):  # Newton's method, kept from overshooting
            slopes = gaps / (densities + level * gaps)
            step = slopes.sum() / (slopes @ slopes + 1e-300)
            level = min(max(level + step, level / 4, 1e-5), 0.9)
        nearby = (0.8, 0.9, 1, 1.1) if self._mirrored.any() else (1,)
        return max(self._log_likelihood(densities, share, level * factor) for factor in nearby)

    def _log_likelihood(self, densities: np.ndarray, share: float, outliers: float) -> float:
        """On each pattern's rows the vector takes one side throughout, either with equal odds."""
        logs = np.log((1 - outliers) * densities + outliers * self._outlying)
        rest = (1 - share) * self._known[self._mirrored]
        sides = [
            np.log((1 - outliers) * (rest + share * own) + outliers / 2) @ self._groups
            for own in (self._agrees, ~self._agrees)
        ]
        return float(logs[~self._mirrored].sum() + (np.logaddexp(*sides) - math.log(2)).sum())


def _chance_to_meet(data: Data, known: np.ndarray, size: int) -> np.ndarray:
    inside = np.bincount(data.matrix[:, known].indices, minlength=len(data))
    anywhere = data.sizes / data.n
    shared = inside / len(known) if len(known) else anywhere
    return 1 - (1 - anywhere) ** math.ceil(size / 2) * (1 - shared) ** (size // 2)


def _sides(data: Data, known: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """[row, pattern]: 1 or -1 where a row holds the pattern or its negative, and else 0."""
    unknown = data.n - len(known)
    if not len(patterns) or not (data.sizes >= 0.9 * unknown).any():
        return np.zeros((len(data), 0))
    signs = np.sign(patterns.T)
    signs[known] = 0
    queries = data.queries
    layout = np.sign(queries.data).astype(np.int8), queries.indices, queries.indptr
    agreement = sparse.csc_array(layout, shape=queries.shape) @ signs / unknown
    return np.sign(agreement) * (np.abs(agreement) > 0.8)
