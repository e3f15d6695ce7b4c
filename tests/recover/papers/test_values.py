import numpy as np
import pytest

import designkit as dk
import recover
from recover import MLC, Oracle, learn_vectors, papers
from recover.learning import LearnedSupports
from recover.simulation import supports_of, vector_error

FAMILIES = {
    "cancelling": [[1, -1, 0, 0, 0, 0], [1, 0, 1, -1, 0, 0]],
    "covered": [[1, -1, 0, 0, 0, 0], [0, -1, 1, 0, 0, 0], [-0.1, 0, 1, 0, 0, 0]],
    "chain": [[-1, 0, 0, 0, 0, 0], [1, -1, 0, 0, 0, 0], [-0.1, 1, -1, 0, 0, 0]],
    "alone": [[0, 0, 0.1, 0, -1, 0.1]],
}


def told(supports, status="confident"):
    """A method that hands over these supports."""
    return lambda _: LearnedSupports(supports=supports, queries=0, status=status, confidence=1.0)


def learn(vectors, ask=None, **options):
    options = {"method": told(supports_of(vectors)), "min_magnitude": 0.1, **options}
    ask = ask or Oracle(vectors, options.get("model", MLC()))
    return learn_vectors(ask, len(vectors[0]), len(vectors), 3, **options)


@pytest.mark.parametrize("stages", [None, 2, 1])
@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize(("epsilon", "flip"), [(0.1, 0.1), (0.02, 0)])
def test_vectors_lie_within_their_bounds(name, stages, epsilon, flip):
    vectors = np.array(sorted(FAMILIES[name], key=lambda v: tuple(np.flatnonzero(v))), float)
    found = learn(vectors, stages=stages, epsilon=epsilon, model=MLC(flip))
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert (np.linalg.norm(found.vectors - directions, axis=1) <= found.error_bounds).all()
    assert found.status == "confident" and max(found.error_bounds) <= epsilon


@pytest.mark.parametrize("method", ["likelihood", "resolvable"])
def test_from_the_first_query(method):
    oracle = Oracle(vectors := FAMILIES["cancelling"])
    found = learn(vectors, oracle, method=method)
    assert vector_error(found.vectors, vectors) <= 0.1
    assert 0 < found.support_queries < found.queries == oracle.queries


@pytest.mark.parametrize("method", ["likelihood", "identifiable"])
def test_in_one_stage_no_query_depends_on_an_answer(method):
    def queries(answer):
        seen = []
        ask = lambda batch: seen.append(batch.toarray()) or answer(batch)  # noqa: E731
        learn(FAMILIES["cancelling"], ask, stages=1, epsilon=1, method=method)
        return np.vstack(seen)

    honest = queries(Oracle(FAMILIES["cancelling"]))
    assert np.array_equal(honest, queries(Oracle(FAMILIES["chain"][1:])))
    assert np.array_equal(honest, queries(lambda batch: np.ones(batch.shape[0])))


@pytest.mark.parametrize("stages", [None, 2, 1])
def test_equal_supports_are_refused(stages):
    with pytest.raises(recover.BrokenAssumption, match="same support"):
        learn([[1, 1, 0, 0], [1, -1, 0, 0]], stages=stages, method="identifiable")


@pytest.mark.parametrize("stages", [None, 2, 1])
def test_doubtful_supports_give_no_confident_vectors(stages):
    vectors = FAMILIES["cancelling"]
    for supports in ((), supports_of(vectors), ((0,), (0,))):
        found = learn(vectors, stages=stages, method=told(supports, "uncertain"))
        assert found.status == "uncertain" and "supports are uncertain" in found.note


def test_limits():
    oracle = Oracle(vectors := FAMILIES["covered"])
    with pytest.raises(dk.InputError, match="queries"):
        learn(vectors, oracle, stages=1, epsilon=1e-7)
    assert learn(vectors, oracle, time_limit=0).note == "time ran out"
    starved = learn(vectors, method="identifiable", support_budget=50)
    assert starved.status == "uncertain" and starved.support_queries <= 50


@pytest.mark.parametrize("size", [2, 3, 6])
def test_every_consistent_vector_is_within_the_radius(size):
    random = np.random.default_rng(size)
    hidden, draws = random.standard_normal(size), random.standard_normal((12 * size, size))
    signs = np.sign(draws @ hidden)
    centre, radius = papers.consistent_vector(draws, signs)
    rivals = centre + random.standard_normal((100_000, size)) * radius / size
    rivals = rivals[(np.sign(rivals @ draws.T) == signs).all(axis=1)]
    rivals /= np.linalg.norm(rivals, axis=1, keepdims=True)
    assert radius / 5 < np.linalg.norm(rivals - centre, axis=1).max() <= radius
    normals = draws * (signs / np.linalg.norm(draws, axis=1))[:, None]
    assert (rivals @ normals.T).min(axis=1).max() <= (normals @ centre).min() + 1e-9


def test_contradictory_signs():
    with pytest.raises(recover.BrokenAssumption, match="no vector"):
        papers.consistent_vector([[1, 0], [0, 1], [1, 1]], [1, 1, -1])


def test_masks_outweigh_as_often_as_stated():
    """A vector whose masked entries cancel, against the heaviest query on its other entry."""
    masks = papers.mask_value(2, 3, 10, 0.05) * np.random.default_rng(0).uniform(1, 2, (10**5, 2))
    assert 0 < (np.abs(masks @ [0.1, -0.1]) <= 1).mean() < 0.05 / 2
