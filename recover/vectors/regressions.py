"""Values of regressions: random queries, as large as the error needs and the limits allow.

A vector may also gain a coordinate of the others here, where these queries show more than before.
"""

import math
from dataclasses import replace

import numpy as np

from recover.likelihood.conjugate import run_conjugate
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.observations import Gaussian
from recover.likelihood.priors import Prior, Slab
from recover.vectors.posterior import ValueDraws, ValueLearner

_ROWS_EACH = 3  # for each coefficient of the rarest vector, in a round
_MARGIN = 1.25  # on the error, so that the next round is the last
_FLAT = 1e3  # the slab's width, in units of the largest value


class RegressionLearner(ValueLearner):
    most_queries, needs_confirming = 1_000_000, False

    def first_draws(self, X: np.ndarray, y: np.ndarray, start: Parameters) -> ValueDraws:
        return self._run(X, y, start)

    def draws(self, X: np.ndarray, y: np.ndarray, before: ValueDraws, final: bool) -> ValueDraws:
        """Large queries magnify the earlier error, which must pass for noise until it is gone."""
        variances = np.trace(before.covariances, axis1=1, axis2=2)
        noise = before.last.noise + 2 * np.sqrt(variances) * np.abs(X).max()
        return self._run(X, y, replace(before.last, noise=noise))

    def queries(self, draws: ValueDraws, excess: np.ndarray, asked: int, last: bool) -> np.ndarray:
        """With m of its own rows, whose entries have the variance s², a coefficient's is σ²/ms²."""
        mixture, limits, sizes = draws.last, self.problem.limits, self.held.sum(axis=1)
        variances = np.trace(draws.covariances[:, :-1, :-1], axis1=1, axis2=2) / sizes
        precisions = ((_MARGIN * excess) ** 2 - 1).clip(0) / variances
        energy = (precisions * mixture.noise**2 / mixture.shares[:-1]).max()
        energy *= (1.3 if limits.entries == "signed" else 5) * (2 if last else 1)
        count = math.ceil(_ROWS_EACH * ((sizes + 2) / mixture.shares[:-1]).max())
        scale = min(2 * math.sqrt(energy / count), limits.largest)
        count = max(count, math.ceil(min(energy / scale**2, self.most_queries)))
        return self.random_queries(count, scale)

    def blind_count(self) -> int:
        return 15 * len(self.held) * (self.held.sum() + len(self.held))

    def _run(self, X: np.ndarray, y: np.ndarray, start: Parameters) -> ValueDraws:
        largest = float(np.abs(y).max()) or 1.0
        least = 1e-10 * largest  # exact answers leave rounding
        prior = Prior(
            new=0.0,
            shared=0.0,
            slab=Slab.normal(_FLAT * np.abs(start.coefficients).max()),
            sparsity=len(X.T),
            intercept=math.inf,
            intercept_slab=Slab.normal(_FLAT * largest),
            least_noise=least,
            most_noise=math.inf,
            noise_spread=0.5,
            least_outliers=1e-9,
            most_outliers=0.9,
            outlier_decay=-1.0,
        )
        model = BayesianModel(Gaussian(float(np.quantile(np.abs(y), 0.75)) or largest), prior)
        start = replace(start, noise=start.noise.clip(least), outliers=max(start.outliers, 1e-3))
        columns, sweeps = np.vstack([X.T, np.ones(len(y))]), 400 if len(y) < 20_000 else 120
        trace = run_conjugate(model, columns, y, start, sweeps, 2, self.random).trace
        shares = trace.shares[sweeps // 4 :, :-1].mean(axis=0)
        return ValueDraws(
            trace.values[sweeps // 4 :], shares / shares.sum(), trace.state(-1), model
        )
