"""The chain against the posterior by its definition, and the checks against planted faults."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import sparse

import recover
from recover.learning import as_family
from recover.likelihood.assumptions import prior_for, strays
from recover.likelihood.chain import Chain
from recover.likelihood.counts import decode_counts, unseen_coefficients
from recover.likelihood.queries import blind_queries
from recover.likelihood.task import UNIT, Evidence, Task
from recover.simulation import random_vectors, supports_of
from verifiers.deadline import Deadline


def observe(vectors, model, count, sparsity, seed=0):
    components, n = vectors.shape
    facts = {"budget": None, "rounds": 1, "confidence": 0.99, "seed": 0, "scale": 1.0}
    task = Task(n=n, components=components, sparsity=sparsity, model=model, **facts)
    queries = blind_queries(task, count, np.random.default_rng(seed))
    answers = recover.Oracle(vectors, model, seed)(task.real_queries(queries))
    return task, Evidence.none(n).extended(queries, answers)


def plain_posterior(task, evidence, samples=20_000):
    """Average the likelihood over the prior's values, for every pattern of non-zero entries."""
    prior, random, mass = prior_for(task), np.random.default_rng(0), Counter()
    shape, answers = (task.components, task.n), evidence.answers / task.noise
    angles = prior.least_angle + prior.angles * random.random((samples, *shape))
    values = np.exp(prior.centre + prior.width * np.tan(angles)) * random.choice(
        [-1, 1], angles.shape
    )
    for pattern in product([0, 1], repeat=task.components * task.n):
        held = np.reshape(pattern, shape)
        if held.any(axis=1).all():
            products = (values * held) @ evidence.queries.toarray().T
            if task.regression:
                fits = np.exp(-((answers - products) ** 2) / 2)
            else:
                fits = (products < 0) == (answers < 0)
            union, excess = held.any(axis=0).sum(), (held.sum(axis=1) - task.sparsity).clip(0).sum()
            odds = union * prior.new + (held.sum() - union) * prior.shared + excess * prior.oversize
            likelihood = (fits.sum(axis=1) + strays(task, answers)).prod(axis=1).mean()
            mass[as_family(map(np.flatnonzero, held))] += np.exp(odds) * likelihood
    return {family: weight / mass.total() for family, weight in mass.items()}


@pytest.mark.parametrize("model", [recover.MLC(0.1), recover.MLR(sigma=2.0)], ids=str)
def test_the_chain_draws_from_the_posterior(model):
    task, evidence = observe(np.array([[2.0, 0, 0], [-1.5, 2, 0]]), model, 14, sparsity=2, seed=1)
    start = np.eye(2, 3) * (1 / UNIT if task.regression else 1)
    chain = Chain(task, evidence, start, np.random.default_rng(0), Deadline())
    drawn = Counter(chain.cool(1).draw(1000).families)
    wanted = plain_posterior(task, evidence)
    assert max(wanted.values()) < 0.7
    assert sum(abs(drawn[family] / drawn.total() - wanted[family]) for family in wanted) < 0.1


@pytest.mark.parametrize("model", [recover.MLC(0.05), recover.MLR(sigma=0.01)], ids=str)
def test_counts_alone_find_the_supports_and_their_total_size(model):
    vectors = random_vectors(1, n=60, components=2, sparsity=3) * np.geomspace(1, 1e6, 60)
    task, evidence = observe(vectors, model, 6000, sparsity=4)
    found = decode_counts(task, evidence, np.random.default_rng(0), Deadline())
    assert found == supports_of(vectors)
    assert 4 < unseen_coefficients(task, evidence, 0 * vectors) <= 8
    assert unseen_coefficients(task, evidence, vectors) < 1


def test_missing_answers_are_left_out_but_count_as_asked():
    queries = sparse.csr_array(np.array([[1, 0], [0, 2], [3, 4]], np.int16))
    evidence = Evidence.none(2).extended(queries, np.array([1, np.nan, -1]))
    assert evidence.queries.toarray().tolist() == [[1, 0], [3, 4]]
    assert (evidence.answers.tolist(), evidence.asked) == ([1, -1], 3)
