"""The block move's draws against the posterior by enumeration."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from recover.likelihood.conjugate import run_conjugate
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.observations import Gaussian
from recover.likelihood.priors import Prior, Slab

RANDOM = np.random.default_rng(1)
X = RANDOM.standard_normal((5, 3)) @ [[1, 0.9, 0], [0, 0.4, 0], [0, 0, 1]]
Y = np.where(np.arange(5) < 3, 1.5 * X[:, 0], -X[:, 2]) + 0.3 * RANDOM.standard_normal(5)
COLUMNS = np.vstack([X.T, np.ones(5)])
PRIOR = Prior(-1.0, 0.5, Slab.normal(1.2), 3, intercept=math.inf, intercept_slab=Slab.normal(0.5))


def log_marginal(rows, support, noise):
    own, y = X[rows][:, list(support)], Y[rows]
    covariance = 1.2**2 * own @ own.T + 0.5**2 + noise**2 * np.eye(len(y))
    logs = np.linalg.slogdet(2 * math.pi * covariance)[1]
    return -(logs + y @ np.linalg.solve(covariance, y)) / 2


def run(prior, start):
    model = BayesianModel(Gaussian(), prior)
    return run_conjugate(model, COLUMNS, Y, start, 60_000, 3, np.random.default_rng(0))


@pytest.mark.parametrize("sparsity", [1, 3])
def test_supports_and_outliers(sparsity):
    supports = [s for s in product([False, True], repeat=3) if sum(s) <= sparsity]
    outlying = np.log(Gaussian().outlier_density(Y))
    logs, facts = [], []
    for labels in map(np.array, product(range(3), repeat=5)):
        counts = np.bincount(labels, minlength=3)
        shares = gammaln(counts + 1).sum() - math.log(6 - counts[2]) + outlying[labels == 2].sum()
        fits = [[log_marginal(labels == j, s, 0.4) for s in supports] for j in range(2)]
        for (a, first), (b, second) in product(enumerate(supports), repeat=2):
            holders = np.add(first, second, dtype=int)
            odds = -1.0 * (holders > 0).sum() + 0.5 * (holders > 1).sum()
            logs.append(shares + odds + fits[0][a] + fits[1][b])
            facts.append([*holders, (holders > 1).sum(), (counts[2] + 1) / 7])
    expected = softmax(logs) @ facts
    limits = {"least_noise": 0.4, "most_noise": 0.4, "most_outliers": 1.0, "outlier_decay": -1.0}
    prior = PRIOR._replace(sparsity=sparsity, **limits)
    trace = run(prior, Parameters.empty(2, 3, 0.4, outliers=0.1)).trace
    holders = (trace.values[:, :, :3] != 0).sum(axis=1)
    seen = [*holders.mean(axis=0), (holders > 1).sum(axis=1).mean(), trace.shares[:, 2].mean()]
    assert seen == pytest.approx(expected, abs=0.02)
    assert trace.inclusion[..., :3].sum(axis=1).mean(axis=0) == pytest.approx(
        expected[:3], abs=0.02
    )


def test_noise_and_likelihood():
    levels, supports = np.geomspace(0.01, 5, 200), list(product([False, True], repeat=3))
    logs = [[log_marginal(slice(None), s, level) - sum(s) for s in supports] for level in levels]
    prior = PRIOR._replace(least_noise=0.01, most_noise=5.0)
    trace, log_likelihoods, _ = run(prior, Parameters.empty(1, 3, 1.0))
    expected = softmax(logs).sum(axis=1) @ np.log(levels)
    assert np.log(trace.noise).mean() == pytest.approx(expected, abs=0.02)
    densities = Gaussian().density(Y, trace.values[9, 0] @ COLUMNS, trace.noise[9])
    assert log_likelihoods[9] == pytest.approx(np.log(densities).sum())
