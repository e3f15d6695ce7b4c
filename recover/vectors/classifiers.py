"""Values of classifiers: Bayesian bisection, on all the vectors at once.

Each query lies on the boundary of one vector as drawn from the posterior, so it halves what is left
of that vector's region; of many such, those are asked whose answers tell most.
The error falls exponentially with the queries until noise before the sign hides the boundary.
Nothing is masked, so supports may be equal, weights unequal and entries small.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import null_space
from scipy.special import entr

from recover.likelihood import tuning
from recover.likelihood.assumptions import assumptions_for
from recover.likelihood.chain import Chain, Sampler, Step, redraw_nuisance
from recover.likelihood.data import Data
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.observations import Binary
from recover.vectors.posterior import ValueDraws, ValueLearner

# Of a slice's first interval, in posterior deviations, so that too small a scale grows.
_WIDTH = 12.0
_LEAPS = 0.25  # the share of steps with any width up to the whole sphere, to escape a false mode
_DOUBT = 3.0  # a third of the queries are aimed as if the posterior were so many times wider
_SLACK = 2.0  # on the bounds; a run of misleading answers leaves a far mode that few draws visit
_FURTHER_OUTLIERS = 0.15  # a little over what is reported as a misfit
_SIGNAL = 100  # an entry's size, in noise levels
_SLOW = 15  # times a round's effort; by then it is noise that holds the error up, if there is any
_TRIALS = 9  # in one slice step; they shrink the interval about 50 times
_CANDIDATES = 12  # for each query asked
_JUDGES = 24  # draws by which a candidate's information is measured
_CLEAR = 20.0  # noise levels from the boundary, beyond which an answer is certain
_BLOCKS = 2, 4, 16  # of sweeps: to adapt, to aim the next round, and to state a bound


class LineMove:
    """Slice sampling of each vector along the principal axes of earlier draws.

    It stays efficient however small and oblique the posterior is. The points that a shrinking
    interval would try do not depend on the likelihood, so they are all weighed at once. The axes
    are at right angles to the vector, since signs say nothing of its length; each vector has a
    noise level of its own instead.
    """

    def __init__(self, columns: np.ndarray, held: np.ndarray, earlier: ValueDraws) -> None:
        self._places = [np.append(np.flatnonzero(own), -1) for own in held]
        self._intercept_width = 10 * np.abs(columns).max()
        self._lines = []
        for places, start, covariance in zip(
            self._places, earlier.last.values, earlier.covariances, strict=True
        ):
            across = null_space(np.append(start[places[:-1]], 0.0)[None])
            variances, axes = np.linalg.eigh(across.T @ covariance[np.ix_(places, places)] @ across)
            deviations = np.sqrt(variances.clip(1e-6 * variances[-1] + 1e-26))
            directions = (across @ axes * (_WIDTH * deviations)).T
            self._lines.append(list(zip(directions, directions @ columns[places], strict=True)))

    def __call__(self, chain: Chain, step: Step) -> None:
        state = chain.state
        for owner, lines in enumerate(self._lines):
            shares = (1 - state.outliers[0]) * state.weights
            rest = shares @ state.fits - shares[owner] * state.fits[owner]
            rest = (np.maximum(rest, 0) + state.outliers[0] / 2) / shares[owner]
            for direction, slopes in lines:
                leap = 1.0
                if chain.random.random() < _LEAPS:
                    leap = max(1, 2 / math.sqrt(direction @ direction)) ** chain.random.random()
                self._step(chain, owner, rest, leap * direction, leap * slopes)
            chain.refresh()

    def _step(
        self, chain: Chain, owner: int, rest: np.ndarray, direction: np.ndarray, slopes: np.ndarray
    ) -> None:
        state, places = chain.state, self._places[owner]
        steps, predictors, noise = (
            _shrinking(chain.random),
            state.predictors[owner],
            state.noise[owner],
        )
        near = np.flatnonzero(np.abs(predictors) <= np.abs(slopes) + _CLEAR * noise)
        trials = predictors[near] + steps * slopes[near]
        fits = chain.model.observation.density(state.answers[near], trials, noise)
        points = state.values[owner, places] + steps * direction
        # The prior of a direction that is uniform on the sphere, and a broad one for the intercept
        logs = -len(places) / 2 * np.log((points[:, :-1] ** 2).sum(axis=1))
        logs += np.log(fits + rest[near]).sum(axis=1) - (points[:, -1] / self._intercept_width) ** 2
        chosen = (logs >= logs[-1] - chain.random.exponential()).argmax()
        state.values[owner, places] = points[chosen]
        predictors += steps[chosen] * slopes


def _shrinking(random: np.random.Generator) -> np.ndarray:
    """Points, each from what the ones before leave of an interval round 0, and then 0."""
    high, *uniforms = random.random(_TRIALS + 1).tolist()
    low, points = high - 1, []
    for uniform in uniforms:
        points.append(point := low + uniform * (high - low))
        low, high = (point, high) if point < 0 else (low, point)
    return np.array([*points, 0.0])[:, None]


class ClassifierLearner(ValueLearner):
    most_queries, needs_confirming = 40_000, True
    scale, _most_outliers = 1.0, 1.0

    def first_draws(self, X: np.ndarray, y: np.ndarray, start: Parameters) -> ValueDraws:
        start = _of_unit_length(start)
        # Entries of 1, unless noise or an intercept would drown them
        self.scale = max(1.0, _SIGNAL * start.noise.max(), 2 * np.abs(start.intercepts).max())
        # Opposite vectors answer like one with many flips, which the supports have ruled out.
        self._most_outliers = _FURTHER_OUTLIERS + 2 * start.outliers
        free = np.column_stack([self.held, np.ones(len(self.held))])
        # Draws with a diagonal covariance, as the intercept may be known far better than the rest
        steps = np.diag(np.linspace(0.1, 0.2, free.shape[1]))[:, None] * free
        rough = start.values + np.vstack([steps, -steps])
        draws = ValueDraws(rough, start.weights, start, self._model(Data.of(X, y), start))
        return self.draws(X, y, self.draws(X, y, draws, final=False), final=True)

    def draws(self, X: np.ndarray, y: np.ndarray, before: ValueDraws, final: bool) -> ValueDraws:
        data, columns = Data.of(X, y), np.vstack([X.T, np.ones(len(y))])
        model, draws = self._model(data, before.last), before
        for blocks in (_BLOCKS[0], _BLOCKS[1 + final]):
            moves = LineMove(columns, self.held, draws), redraw_nuisance
            sampler = Sampler(model, data, self.random, self.problem.deadline, moves)
            chain = sampler.chain(draws.last, np.zeros((len(self.held), 0), np.int64))
            drawn = chain.draw(blocks)
            values = np.concatenate([drawn.values, drawn.intercepts[..., None]], axis=2)
            values /= np.linalg.norm(drawn.values, axis=2, keepdims=True)
            last = _of_unit_length(chain.parameters)
            draws = ValueDraws(values, drawn.weights.mean(axis=0), last, model, _SLACK)
        return draws

    def queries(self, draws: ValueDraws, excess: np.ndarray, asked: int, last: bool) -> np.ndarray:
        """A round about halves each error that is still too large."""
        mixture = draws.last
        contrasts = mixture.shares[:-1] ** 1.5 * (1 - mixture.outliers) ** 2
        efforts = (excess > 0.8) * (self.held.sum(axis=1) + 1) / contrasts
        efforts = efforts if efforts.any() else 1 / contrasts
        # Where noise has set in, the error falls only as the root of the queries.
        if asked > _SLOW * efforts.sum() and self.scale < _SIGNAL * mixture.noise.max() < 1e4:
            self.scale *= 3
        count = max(2 * efforts.sum(), 12 * efforts @ excess if last else asked / 4)
        counts = np.ceil(min(count, self.most_queries) * efforts / efforts.sum()).astype(int)
        parts = (draws, (2 * counts + 2) // 3), (self._widened(draws), counts // 3)
        return np.vstack(
            [
                self._aimed(aim, j, each)
                for aim, part in parts
                for j, each in enumerate(part)
                if each
            ]
        )

    def _widened(self, draws: ValueDraws) -> ValueDraws:
        """Also along the axes on which the draws hardly vary, where a chain may have stuck."""
        gaps = draws.values - draws.mean
        spreads = np.sqrt((gaps[..., :-1] ** 2).sum(axis=2).mean(axis=0) / self.held.sum(axis=1))
        gaps += spreads[:, None] * (draws.mean != 0) * self.random.standard_normal(gaps.shape)
        return replace(draws, values=draws.mean + _DOUBT * gaps)

    def blind_count(self) -> int:
        return 40 * len(self.held) * (self.held.sum() + len(self.held))

    def random_queries(self, count: int, scale: float, n: int | None = None) -> np.ndarray:
        """Of all sizes, as signs show a value only where the boundary passes between queries."""
        queries = super().random_queries(count, scale, n)
        if self.problem.limits.entries == "binary":
            return queries
        return queries * self.random.random(queries.shape)

    def on_boundary(self, vectors: np.ndarray, scale: float) -> np.ndarray:
        """A random query for each line of ``vectors``, on its boundary where that is in reach.

        Between two allowed queries on either side of a boundary, all are allowed but for 0/1.
        """
        first = self.random_queries(len(vectors), scale)
        if self.problem.limits.entries == "binary":
            return first
        ends = first, self.random_queries(len(vectors), scale)
        near, far = ((end * vectors[:, :-1]).sum(axis=1) + vectors[:, -1] for end in ends)
        share = np.where(near * far < 0, near / np.where(near == far, 1, near - far), 0)
        return first + share[:, None] * (ends[1] - first)

    def _aimed(self, draws: ValueDraws, target: int, count: int) -> np.ndarray:
        size = min(_CANDIDATES * count, 2 * count + 20_000)
        drawn = draws.values[self.random.integers(len(draws.values), size=size), target]
        pool = self.on_boundary(drawn, self.scale)
        scores = self._information(draws, target, pool) * self.random.uniform(0.8, 1, size)
        return self.problem.limits.nearest(pool[np.argsort(-scores)[:count]])

    def _information(self, draws: ValueDraws, target: int, pool: np.ndarray) -> np.ndarray:
        """The mutual information between a query's answer and the target."""
        mixture, judges = draws.last, draws.values[:: math.ceil(len(draws.values) / _JUDGES)]
        predictors = judges[..., :-1] @ pool.T + judges[..., -1:]
        own = Binary().density(np.ones(1), predictors, mixture.noise[:, None])
        others = np.arange(len(self.held)) != target
        own[:, others] = own[:, others].mean(axis=0)
        rates = mixture.shares[:-1] @ own + mixture.outliers / 2
        return _entropy(rates.mean(axis=0)) - _entropy(rates).mean(axis=0)

    def _model(self, data: Data, estimate: Parameters) -> BayesianModel:
        """Weights are free, and each vector has some noise, whatever the supports were told."""
        assumed = assumptions_for(self.problem)
        model = assumed.model(data, assumed.sizes(estimate))
        prior = model.prior._replace(
            equal_weights=-math.inf,
            tailed=-math.inf,
            noisy=math.inf,
            least_noise=1e-13 * self.scale,
            most_noise=1e3 * self.scale,
            noise_spread=1.0,
            least_outliers=tuning.LEAST_OUTLIERS,
            most_outliers=min(model.prior.most_outliers, self._most_outliers),
        )
        return replace(model, prior=prior)


def _of_unit_length(parameters: Parameters) -> Parameters:
    lengths = np.linalg.norm(parameters.coefficients, axis=1)
    values, noise = parameters.values / lengths[:, None], parameters.noise / lengths
    return Parameters.unstacked(values, parameters.shares, noise)


def _entropy(rates: np.ndarray) -> np.ndarray:
    return entr(rates) + entr(1 - rates.clip(max=1))
