"""The chain against the posterior by its definition."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats

from recover.likelihood.chain import Sampler
from recover.likelihood.data import Data
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.observations import PROBIT, Binary, Gaussian
from recover.likelihood.priors import Prior, Slab
from verifiers.deadline import Deadline
from verifiers.verdict import as_family

SAMPLES = 20_000
SIZES = Slab.log_cauchy(1.0, 0.6, 3, 3)
COMMON = {"new": -1.0, "shared": -0.5, "sparsity": 1, "oversize": -1.0, "empty": -1.0}
COMMON |= {"concentration": 2.0, "least_outliers": 0.02, "most_outliers": 0.5}
MODELS = {
    "signs": BayesianModel(Binary(), Prior(**COMMON, slab=SIZES, least_noise=0.1, noisy=-1.0)),
    "numbers": BayesianModel(
        Gaussian(), Prior(**COMMON, slab=Slab.normal(1.5), least_noise=0.8, most_noise=2.0)
    ),
}


def plain_posterior(name, queries, answers):
    """Average the likelihood over the prior, for every pattern of non-zero entries."""
    prior, random = MODELS[name].prior, np.random.default_rng(0)
    shape, mass, sums = (SAMPLES, 2, queries.shape[1]), Counter(), np.zeros(2)
    angles = SIZES.least_angle + SIZES.angles * random.random(shape)
    values = np.exp(0.6 * np.tan(angles)) * random.choice([-1, 1], shape)
    values = values if name == "signs" else random.normal(0, 1.5, shape)
    weights = random.dirichlet([2, 2], SAMPLES)
    outliers = stats.loguniform(0.02, 0.5).rvs((SAMPLES, 1), random)
    noise = stats.loguniform(prior.least_noise, prior.most_noise).rvs((SAMPLES, 1, 1), random)
    noise *= random.random(noise.shape) < stats.logistic.cdf(prior.noisy)
    for pattern in product([0, 1], repeat=2 * shape[2]):
        held = np.reshape(pattern, shape[1:])
        products = (values * held) @ queries.T
        if name == "signs":
            rates = np.where(noise, (1 + np.tanh(products / (2 * noise + 1e-9))) / 2, products >= 0)
            fits, outlying = np.where(answers > 0, rates, 1 - rates), 0.5
        else:
            fits = np.exp(-(((answers - products) / noise) ** 2) / 2) / (noise * (2 * np.pi) ** 0.5)
            outlying = 1 / (8 * (np.abs(answers) + 1))
        mixed = (1 - outliers) * np.einsum("sc,scr->sr", weights, fits) + outliers * outlying
        union, sizes = held.any(axis=0).sum(), held.sum(axis=1)
        odds = -union - (sizes.sum() - union) / 2 - (sizes - 1).clip(0).sum() - (sizes == 0).sum()
        posterior = np.exp(odds) * mixed.prod(axis=1)
        mass[as_family(map(np.flatnonzero, held))] += posterior.sum()
        sums += posterior @ np.c_[outliers, noise[:, 0]]
    return {family: each / mass.total() for family, each in mass.items()}, sums / mass.total()


@pytest.mark.parametrize("name", MODELS)
def test_the_chain_draws_from_the_posterior(name):
    random = np.random.default_rng(1)
    queries = random.normal(size=(12, 2)) * (random.random((12, 2)) < 0.7)
    answers = np.where(np.arange(12) % 3, queries @ [2, 0], queries @ [-1.5, 2])
    answers = np.where(answers < 0, -1.0, 1.0) if name == "signs" else answers
    sampler = Sampler(MODELS[name], Data.of(queries, answers), random, Deadline())
    draws = sampler.chain(Parameters.empty(2, 2, 1.0)).draw(1000)
    drawn, (wanted, means) = Counter(draws.families), plain_posterior(name, queries, answers)
    assert max(wanted.values()) < 0.7
    assert sum(abs(drawn[family] / drawn.total() - wanted[family]) for family in wanted) < 0.1
    assert [draws.outliers.mean(), draws.noise.mean()] == pytest.approx(means, rel=0.15, abs=0.005)


def test_the_probit_link_is_the_normal_law():
    z = np.linspace(-6, 6, 200)
    rates = Binary(PROBIT).density(np.ones(1), z, np.array(1 / 1.5976))
    assert rates == pytest.approx(stats.norm.cdf(z), abs=2e-4)


@pytest.mark.parametrize(
    ("name", "noise", "tail"), [("signs", 0, 0), ("signs", 0.3, 0), ("numbers", 1, 1)]
)
def test_compiled_likelihood_ratios_match_the_model(name, noise, tail):
    random, model = np.random.default_rng(0), MODELS[name]
    queries = random.normal(size=(2000, 4)) * (random.random((2000, 4)) < 0.6)
    data = Data.of(queries, random.choice([-1.0, 1.0], 2000))
    vectors, weights = np.array([[1.0, 0, -2, 0], [0, 3, 1, 0]]), np.array([0.8, 0.2])
    start = Parameters(vectors, np.array([0, 0.2]), weights, np.full(2, float(noise)), tail, 0.1)
    chain = Sampler(model, data, random, Deadline()).chain(start)
    ratios = chain.scan(0, np.array([2]), np.array([-2.0, 0.7]))[0]
    plain = []
    for vectors[0, 2] in (0, -2, 0.7):
        plain.append(np.log(model.densities(data, start).sum(axis=1)).sum())
    assert ratios == pytest.approx(np.subtract(plain[1:], plain[0]), abs=0.01)


def test_missing_answers_are_left_out():
    data = Data.of(np.array([[1, 0], [0, 2], [3, 4]]), np.array([1, np.nan, -1]))
    assert (data.queries.toarray().tolist(), data.answers.tolist()) == ([[1, 0], [3, 4]], [1, -1])
