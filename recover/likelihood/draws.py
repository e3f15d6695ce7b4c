"""What a chain saw: its draws, the commonest family among them, and how sure that is."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from recover.likelihood import tuning
from recover.likelihood.data import Data
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.priors import log_slab_density, log_support_prior
from recover.likelihood.state import ChainState
from verifiers.verdict import Family, as_family


@dataclass(frozen=True)
class Draws:
    """A chain's draws on the ``columns`` that any of them uses, and averages over its sweeps."""

    columns: np.ndarray
    values: np.ndarray  # [draw, component, column]
    intercepts: np.ndarray  # [draw, component], as are the next two
    weights: np.ndarray
    noise: np.ndarray
    tail: np.ndarray  # [draw], as are the next two
    outliers: np.ndarray
    log_likelihoods: np.ndarray
    inclusion: np.ndarray  # [component, coordinate], as in ChainState
    inclusion_errors: np.ndarray
    positive: np.ndarray
    thresholds: np.ndarray  # [component]
    twins: bool  # whether two components are the same vector
    score: float  # roughly the log posterior mass of the region that the chain is in

    @property
    def components(self) -> int:
        return self.values.shape[1]

    @cached_property
    def held(self) -> np.ndarray:
        """Which values count for the supports: not those that are both unlikely and too small."""
        likely = self.inclusion[:, self.columns] > 0.5
        return (self.values != 0) & (likely | (np.abs(self.values) >= self.thresholds[:, None]))

    @cached_property
    def families(self) -> list[Family]:
        return [as_family(self.columns[held].tolist() for held in draw) for draw in self.held]

    @cached_property
    def family(self) -> Family:
        """The commonest family."""
        return Counter(self.families).most_common(1)[0][0]

    @cached_property
    def matching(self) -> np.ndarray:
        """The draws of that family."""
        return np.flatnonzero([family == self.family for family in self.families])

    @property
    def confidence(self) -> float:
        """The family's share of the draws, or less if others too rare to be drawn add up."""
        return min(len(self.matching) / len(self.families), math.exp(-self.inclusion_errors.sum()))

    @property
    def spread(self) -> float:
        """The greatest ratio of two coefficients of one vector, in the median draw."""
        sizes = np.abs(self.values)
        least = sizes.min(axis=2, initial=np.inf, where=self.held)
        return float(np.median((sizes.max(axis=2, initial=0) / least).max(axis=1)))

    def parameters(self, draw: int) -> Parameters:
        coefficients = np.zeros(self.inclusion.shape)
        coefficients[:, self.columns] = self.values[draw] * self.held[draw]
        arrays = (array[draw].copy() for array in (self.intercepts, self.weights, self.noise))
        intercepts, weights, noise = arrays
        tail, outliers = float(self.tail[draw]), float(self.outliers[draw])
        return Parameters(coefficients, intercepts, weights, noise, tail, outliers)

    def typical(self, count: int) -> list[Parameters]:
        """Up to so many draws of the commonest family, from last to first."""
        spaced = self.matching[:: -math.ceil(len(self.matching) / count)]
        return [self.parameters(draw) for draw in spaced]

    def last(self) -> Parameters:
        """The family's last draw, from which another chain can go on."""
        return self.parameters(self.matching[-1])

    def relabelled(self) -> "Draws":
        """With each draw's components matched to the last draw's, so that means make sense.

        Vectors of one support can trade places in a chain. The averages stay as they are.
        """
        from scipy.optimize import linear_sum_assignment

        vectors = np.concatenate([self.values, self.intercepts[:, :, None]], axis=2)
        gaps = ((vectors[-1, :, None] - vectors[:, None]) ** 2).sum(axis=3)
        orders = np.array([linear_sum_assignment(each)[1] for each in gaps])
        at = np.arange(len(orders))[:, None], orders
        names = "values", "intercepts", "weights", "noise"
        return replace(self, **{name: getattr(self, name)[at] for name in names})

    def solid(self) -> Parameters:
        """The same without the coordinates that may be in no vector at all."""
        last = self.last()
        kept = self.inclusion.sum(axis=0) > tuning.SOLID
        return replace(last, coefficients=last.coefficients * kept)


class Recorder:
    """Collects a chain's states into ``Draws``."""

    def __init__(self, model: BayesianModel, data: Data) -> None:
        self._model, self._data = model, data
        self._values: list[tuple[np.ndarray, np.ndarray]] = []
        self._rest: list[tuple[np.ndarray | float, ...]] = []
        self._thresholds: list[np.ndarray] = []
        self._sums: np.ndarray | float = 0.0
        self._pair_errors: list[np.ndarray] = []

    def add(self, state: ChainState, pair_errors: np.ndarray | None) -> None:
        held = np.flatnonzero(state.values[:, :-1].any(axis=0))
        self._values.append((held, state.values[:, held]))
        outliers = state.outliers[0]
        densities = (1 - outliers) * state.weights @ state.fits + 1e-300
        densities += (outliers + state.tempering) * state.outlier_densities
        arrays = state.values[:, -1].copy(), state.weights.copy(), state.noise.copy()
        self._thresholds.append(state.thresholds.copy())
        self._rest.append((*arrays, state.tail[0], outliers, np.log(densities).sum()))
        self._sums = self._sums + np.array(
            (state.inclusion, state.inclusion_errors, state.positive)
        )
        self._pair_errors += [] if pair_errors is None else [pair_errors]

    def draws(self, state: ChainState, free_weights: bool) -> Draws:
        columns = np.unique(np.concatenate([held for held, _ in self._values]))
        values = np.zeros((len(self._values), len(state.sizes), len(columns)))
        for target, (held, draw) in zip(values, self._values, strict=True):
            target[:, np.searchsorted(columns, held)] = draw
        inclusion, inclusion_errors, positive = np.asarray(self._sums)[:, :, :-1] / len(values)
        if self._pair_errors:
            inclusion_errors = np.maximum(
                inclusion_errors, np.mean(self._pair_errors, axis=0)[:, :-1]
            )
        intercepts, weights, noise, tail, outliers, logs = map(
            np.array, zip(*self._rest, strict=True)
        )
        rest = (
            intercepts,
            weights,
            noise,
            tail,
            outliers,
            logs,
            inclusion,
            inclusion_errors,
            positive,
        )
        draws = Draws(columns, values, *rest, np.median(self._thresholds, axis=0), False, 0.0)
        return replace(draws, twins=self._twins(draws), score=self._score(draws, free_weights))

    def _twins(self, draws: Draws) -> bool:
        """Two copies of a vector can mimic noise unlike the model's, and so fit better.

        Gaps are taken in size and draw by draw, since similar components may trade places.
        """
        vectors, slack = np.concatenate([draws.values, draws.intercepts[:, :, None]], axis=2), 0.0
        if not self._model.observation.shows_scale():
            vectors /= np.linalg.norm(draws.values, axis=2, keepdims=True) + 1e-30
            slack = tuning.SAME_DIRECTION
        for first, second in combinations(range(draws.components), 2):
            one, other = draws.held[:, first], draws.held[:, second]
            if ((one == other).all(axis=1) & one.any(axis=1)).mean() > 0.5:
                gaps = np.abs(vectors[:, first] - vectors[:, second])
                if (gaps.mean(axis=0) <= tuning.APART * gaps.std(axis=0) + slack).all():
                    return True
        return False

    def _score(self, draws: Draws, free_weights: bool) -> float:
        """The mean log likelihood, less the information that it takes to describe a draw.

        That is the evidence lower bound, with a Laplace approximation for each value.
        """
        prior, steps = self._model.prior, len(draws.values)
        score = draws.log_likelihoods.mean()
        score += np.mean([log_support_prior(prior, held) for held in draws.held[::2]])
        score -= self._value_costs(draws) / steps
        for odds, levels in (
            (prior.intercept, draws.intercepts),
            (prior.noisy, draws.noise[:, :1]),
            (prior.tailed, draws.tail),
        ):
            if odds > -math.inf:
                score += (min(odds, 0) - tuning.LEVEL_COST) * np.count_nonzero(levels) / steps
        if prior.least_outliers:
            score -= prior.outlier_decay * np.log(draws.outliers / prior.least_outliers).mean()
        if prior.noise_spread:
            squares = np.log(draws.noise).var(axis=1).mean() / (2 * prior.noise_spread**2)
            score -= draws.components * (squares + 1)
        if free_weights and draws.components > 1:
            score -= (draws.components - 1) * tuning.LEVEL_COST + max(prior.equal_weights, 0)
        return float(score)

    def _value_costs(self, draws: Draws) -> float:
        if not self._model.observation.shows_scale():
            return tuning.SIGN_COST * np.count_nonzero(draws.held)
        data, last = self._data, draws.last()
        variances = last.noise**2 + last.tail**2 * data.squared_lengths[:, None]
        information = data.matrix[:, draws.columns].power(2).T @ (last.weights / variances)
        widths = np.sqrt(2 * math.pi * math.e / (information.T + 1e-300))
        widths = np.broadcast_to(widths, draws.values.shape)[draws.held]
        masses = log_slab_density(self._model.prior.slab, draws.values[draws.held]) + np.log(widths)
        return float(np.maximum(-masses, 1).sum())
