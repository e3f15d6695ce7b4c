"""A Markov chain on the spike-and-slab posterior, with each answer's component summed out.

Its moves are Gibbs and Metropolis steps that leave the posterior invariant. A chain is first
annealed, by a larger share of outliers, and only then drawn from. See docs/likelihood.md.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recover.likelihood import coefficients, exchanges, nuisance, tuning
from recover.likelihood.data import Data
from recover.likelihood.draws import Draws, Recorder
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.priors import log_slab_density
from recover.likelihood.state import PADDING, ChainState, refresh, scan
from verifiers.deadline import Deadline
from verifiers.errors import OutOfTime

MOST_TRIALS = 32
"""The most values that ``Chain.scan`` weighs for one coefficient."""


class Step(NamedTuple):
    """What one sweep is to do. While ``tempered``, it does not aim at the posterior itself."""

    number: int
    columns: np.ndarray  # [component, place]: the coordinates to visit, padded with -1
    power: float = 1.0  # of the likelihood
    swap_power: float = 1.0
    tempered: bool = False


Move = Callable[["Chain", Step], None]
"""Changes ``chain.state`` in place. If it breaks the state's invariant, it calls ``refresh``."""


def redraw_coefficients(chain: "Chain", step: Step) -> None:
    observation, state = chain.model.observation, chain.state
    seed = chain.random.integers(2**32)
    coefficients.sweep(observation, chain.prior, state, step.columns, step.power, seed)
    if len(state.sizes) > 1:
        exchanges.swap_all(observation, chain.prior, state, chain.held(), step.swap_power)


def redraw_nuisance(chain: "Chain", step: Step) -> None:
    """A flattened likelihood would be mistaken for noise, and tempering for outliers."""
    if step.power == 1:
        flags = chain.free_weights, not step.tempered
        nuisance.walk(chain.model.observation, chain.prior, chain.state, *flags)


MOVES: tuple[Move, ...] = (redraw_coefficients, redraw_nuisance)


def no_thresholds(parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(parameters.components), np.zeros(parameters.components)


@dataclass(frozen=True)
class Sampler:
    """Makes chains on one model and one set of data.

    ``thresholds`` gives a state's floors and thresholds. Floors stay fixed while a chain draws.
    """

    model: BayesianModel
    data: Data
    random: np.random.Generator
    deadline: Deadline
    moves: tuple[Move, ...] = MOVES
    thresholds: Callable[[Parameters], tuple[np.ndarray, np.ndarray]] = no_thresholds

    def chain(
        self,
        start: Parameters,
        only: np.ndarray | None = None,
        unexplained: np.ndarray | float = 0.0,
    ) -> "Chain":
        return Chain(self, start, only, unexplained)

    def shortlist(self, inclusion: np.ndarray, components: int) -> np.ndarray:
        """The coordinates most worth a visit, once for each component."""
        most = 3 * components * self.model.prior.sparsity
        length = min(int((inclusion > tuning.SHORTLISTED).sum()), most) + tuning.SHORTLIST_EXTRA
        return np.tile(np.argsort(-inclusion)[:length], (components, 1))


class Chain:
    """A chain from ``start``, on all coordinates or ``only[component]``, padded with -1.

    A share ``unexplained`` of each row counts as outlying for good, where an exact chain would
    invent coefficients. Any step raises ``OutOfTime`` once the deadline has passed.
    """

    def __init__(
        self,
        sampler: Sampler,
        start: Parameters,
        only: np.ndarray | None,
        unexplained: np.ndarray | float,
    ) -> None:
        self.sampler, self.model, self.data = sampler, sampler.model, sampler.data
        self.random, self.prior = sampler.random, sampler.model.prior
        self.free_weights = self.prior.equal_weights == -math.inf or not start.equally_weighted
        self.state = _state_of(self.model, self.data, start)
        self.state.tempering[:] = self._unexplained = unexplained
        self._confined, self._shortlist = only is not None, only
        self._interest = np.zeros(self.data.n)
        self.refresh()

    @property
    def parameters(self) -> Parameters:
        """A copy of where the chain is."""
        state = self.state
        arrays = state.values[:, :-1], state.values[:, -1], state.weights, state.noise
        coefficients, intercepts, weights, noise = (array.copy() for array in arrays)
        return Parameters(
            coefficients, intercepts, weights, noise, state.tail[0], state.outliers[0]
        )

    def held(self) -> np.ndarray:
        """The coordinates that some vector has."""
        return np.flatnonzero(self.state.values[:, :-1].any(axis=0))

    def refresh(self) -> None:
        refresh(self.model.observation, self.state)

    def scan(self, component: int, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
        """[column, value]: the log likelihood ratio of each coefficient's values against zero."""
        ratios = np.array(
            np.broadcast_to(values, (len(columns), values.shape[-1])), float, order="C"
        )
        scan(self.model.observation, self.state, component, columns.astype(np.int64), ratios)
        return ratios

    def explore(self, blocks: int) -> "Chain":
        """Look long for a faint signal, where the chain is loose and eager for new coordinates."""
        exact, self.prior = self.prior, self.prior._replace(new=self.prior.new + tuning.EAGERNESS)
        for number, share in enumerate(np.geomspace(*tuning.EXPLORING, blocks * tuning.BLOCK)):
            self._sweep(number, share, swap_power=max(self._first_swap_power, 0.1) * 1.4)
        self.prior = exact
        return self.anneal(4, outliers=tuning.EXPLORING[1])

    def anneal(self, blocks: int, power: float = 1.0, outliers: float = tuning.HOT) -> "Chain":
        """Begin with many more outliers, easy swaps and the likelihood at ``power``; end exact."""
        steps = blocks * tuning.BLOCK
        shares = np.geomspace(outliers, tuning.COLD, steps)
        powers, swaps = np.geomspace([power, self._first_swap_power], 1, steps).T
        for number in range(steps):
            self._sweep(number, shares[number], powers[number], powers[number] * swaps[number])
        for number in range(1, tuning.BLOCK // 2):
            self._sweep(number)
        return self

    def draw(self, blocks: int) -> Draws:
        state, recorder = self.state, Recorder(self.model, self.data)
        self._set_thresholds()
        with_intercept = state.values[:, -1] != 0
        for number in range(blocks * tuning.BLOCK):
            if (with_intercept != (now := state.values[:, -1] != 0)).any():
                with_intercept = now
                state.thresholds[:] = self.sampler.thresholds(self.parameters)[1]
            self._sweep(number)
            pair_errors = None
            sharp = not (state.noise.any() or state.tail[0] or self._confined)
            if number % tuning.BLOCK == tuning.BLOCK // 2 and sharp and len(state.sizes) > 1:
                pair_errors = np.zeros(state.inclusion_errors.shape)
                paired = state._replace(inclusion_errors=pair_errors)
                where = self.held(), exchanges.pair_scratch()
                exchanges.redraw_pairs(self.model.observation, self.prior, paired, *where)
            recorder.add(state, pair_errors)
        return recorder.draws(state, self.free_weights)

    @property
    def _first_swap_power(self) -> float:
        return tuning.SWAP_POWERS[self.model.observation.shows_scale()]

    def _set_thresholds(self) -> None:
        self.state.floors[:], self.state.thresholds[:] = self.sampler.thresholds(self.parameters)

    def _sweep(
        self, number: int, outliers: float = 0.0, power: float = 1.0, swap_power: float = 1.0
    ) -> None:
        if self.sampler.deadline.expired:
            raise OutOfTime
        state, components = self.state, len(self.state.sizes)
        extra = max(0.0, outliers - state.outliers[0]) / (1 - outliers)
        np.maximum(extra, self._unexplained, out=state.tempering)
        begins_block = number % tuning.BLOCK == 0
        if begins_block and outliers:
            self._rescale()
            self._set_thresholds()
        everything = begins_block and not self._confined
        columns = self._shortlist
        if everything or columns is None:
            columns = np.tile(self.random.permutation(self.data.n), (components, 1))
        step = Step(number, columns, power, swap_power, bool(state.tempering.any()))
        for move in self.sampler.moves:
            move(self, step)
        if everything:
            self._interest = self._interest / 2 + state.inclusion[:, :-1].sum(axis=0)
            self._shortlist = self.sampler.shortlist(self._interest, components)

    def _rescale(self) -> None:
        """Signs leave the scale free, so annealing chooses one that suits the slab."""
        state = self.state
        if (
            not self.model.observation.shows_scale()
            and self.prior.least_noise < self.prior.most_noise
        ):
            noisy = state.noise.any() or state.tail[0]
            for values in [state.values] if noisy else state.values:
                factors = np.exp(np.r_[0, self.random.uniform(-1.5, 1.5, 11)])
                trials = factors[:, None] * values[..., :-1][values[..., :-1] != 0]
                densities = log_slab_density(self.prior.slab, trials) + np.log(np.abs(trials))
                factor = factors[(densities.sum(axis=1) + self.random.gumbel(size=12)).argmax()]
                values *= factor
                for levels, least, most in (
                    (state.noise, self.prior.least_noise, self.prior.most_noise),
                    (state.tail, self.prior.least_tail, self.prior.most_tail),
                ):
                    levels[:] = (factor * levels).clip(least, most) * (levels > 0)
        self.refresh()


def _state_of(model: BayesianModel, data: Data, start: Parameters) -> ChainState:
    prior, matrix, rows = model.prior, data.matrix, len(data)
    values = np.ascontiguousarray(start.values, float)
    by_row, components = (start.components, rows), start.components
    noise = np.array(start.noise, float)
    if noise.any() or prior.noisy == math.inf:
        noise = noise.clip(prior.least_noise, prior.most_noise)
    return ChainState(
        starts=matrix.indptr.astype(np.uint64),
        rows=matrix.indices.astype(np.int32, copy=False).view(np.uint32),
        entries=matrix.data,
        answers=data.answers,
        squared_lengths=data.squared_lengths,
        outlier_densities=model.observation.outlier_density(data.answers),
        tempering=np.zeros(rows),
        odds=np.zeros(rows),
        gains=np.zeros(rows, np.float32),
        values=values,
        inclusion=np.zeros(values.shape),
        inclusion_errors=np.zeros(values.shape),
        positive=np.zeros(values.shape),
        weights=np.array(start.weights, float),
        noise=noise,
        sizes=np.zeros(components, np.int64),
        floors=np.zeros(components),
        thresholds=np.zeros(components),
        outliers=np.clip([float(start.outliers)], prior.least_outliers, prior.most_outliers),
        tail=np.clip([float(start.tail)], prior.least_tail, prior.most_tail) * (start.tail > 0),
        predictors=np.zeros(by_row),
        terms=np.zeros(by_row, np.int32),
        precisions=np.zeros(by_row),
        fits=np.zeros(by_row),
        gathered=np.zeros((5, max(rows, components) + PADDING)),
        steps=np.zeros((3, rows + PADDING), np.float32),
        trials=np.zeros(MOST_TRIALS),
        scores=np.zeros(MOST_TRIALS),
    )
