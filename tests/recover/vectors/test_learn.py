import numpy as np
import pytest

import designkit as dk
from recover import MLC, MLR, Oracle, learn_vectors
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


@pytest.mark.parametrize(
    ("name", "stages", "epsilon", "flip"),
    [
        *((name, stages, 0.1, 0.1) for name in FAMILIES for stages in (1, 2)),
        *((name, stages, 0.02, 0) for name in FAMILIES for stages in (1, 2, None)),
        ("cancelling", None, 0.1, 0.1),
        ("alone", None, 1e-6, 0),
    ],
)
def test_vectors_lie_within_their_bounds(name, stages, epsilon, flip):
    vectors = np.array(sorted(FAMILIES[name], key=lambda v: tuple(np.flatnonzero(v))), float)
    found = learn(vectors, stages=stages, epsilon=epsilon, model=MLC(flip))
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert (np.linalg.norm(found.vectors - directions, axis=1) <= found.error_bounds).all()
    assert found.status == "confident" and max(found.error_bounds) <= epsilon


@pytest.mark.parametrize("method", ["likelihood", "resolvable"])
def test_from_the_first_query(method):
    oracle = Oracle(vectors := FAMILIES["cancelling"])
    found = learn(vectors, oracle, method=method, weights="equal")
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


def within_bounds(found, vectors, intercepts=0.0):
    """In either order, since equal supports leave it open."""
    slips = np.abs(found.intercepts - intercepts * np.ones(2)[:, None])
    gaps = np.linalg.norm(found.vectors - np.array(vectors)[:, None], axis=2)
    fits = (gaps <= found.error_bounds) & (slips <= found.intercept_bounds)
    return fits.diagonal().all() or fits[::-1].diagonal().all()


@pytest.mark.parametrize("model", [MLC(), MLR(sigma=0.1)])
def test_equal_supports_with_intercepts_unequal_weights_and_small_queries(model):
    vectors, intercepts = [[0.6, 0.8, 0, 0], [0.8, -0.6, 0, 0]], np.array([[0.03], [-0.4]])
    oracle = Oracle(vectors, model, weights=[0.7, 0.3], intercepts=intercepts.ravel())
    found = learn(vectors, oracle, model=type(model)(), epsilon=0.02, max_entry=2)
    assert found.status == "confident" and within_bounds(found, vectors, intercepts)
    assert abs(found.transcript.queries).max() <= 2 and len(found.transcript) == oracle.queries
    assert sorted(found.weights) == pytest.approx([0.3, 0.7], abs=0.06)


@pytest.mark.parametrize("weights", [(0.5, 0.5), (0.9, 0.1)])
def test_a_near_copy_that_the_supports_miss_is_found(weights):
    vectors = np.array([[1, -1, 1, 0], [1.2, -1, 1, 0]])
    oracle, method = Oracle(vectors, weights=weights), told(((0, 1, 2),))
    found = learn_vectors(oracle, 4, epsilon=0.02, method=method)
    assert (found.status, len(found.vectors), found.resolution) == ("confident", 2, 0.02)
    assert within_bounds(found, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def test_a_coefficient_that_the_supports_miss_is_noticed():
    def coarse(_):
        facts = {"queries": 0, "status": "confident", "confidence": 1.0}
        return LearnedSupports(supports=((0, 1),), smallest_coefficient=0.1, **facts)

    def note(third):
        return learn_vectors(Oracle([[1, -1, third, 0]]), 4, epsilon=0.01, method=coarse).note

    assert note(0) == "" and "may be missing" in note(0.03)


def test_regressions_that_the_noise_hides_from_each_other_are_within_the_resolution():
    oracle = Oracle([[1, -1, 0], [1.3, -1, 0]], MLR(sigma=1))
    found = learn_vectors(oracle, 3, model=MLR(), max_entry=1, method=told(((0, 1),)))
    assert len(found.vectors) == 1 and found.resolution > 0.3


def test_regressions_that_differ_in_one_value_are_not_averaged():
    oracle = Oracle(vectors := [[1, -1, 0], [1.02, -1, 0]], MLR(sigma=0.1))
    found = learn_vectors(oracle, 3, model=MLR(), epsilon=0.005)
    assert found.status == "confident" and within_bounds(found, vectors)
    firsts = sorted(first for first, _ in found.support_result.coefficients)
    assert firsts == pytest.approx([1, 1.02], abs=0.001)


def test_regressions_cost_little_more_than_their_supports():
    oracle = Oracle(vectors := FAMILIES["cancelling"], MLR(sigma=1))
    found = learn(vectors, oracle, model=MLR(), method="likelihood", epsilon=0.02)
    assert found.status == "confident" and within_bounds(found, vectors)
    assert found.queries <= 2 * found.support_queries


@pytest.mark.parametrize("stages", [2, 1])
@pytest.mark.parametrize("intercept", [0.03, -0.03])
def test_the_papers_schemes_notice_an_intercept(stages, intercept):
    oracle = Oracle(vectors := FAMILIES["cancelling"], intercepts=[intercept, 0])
    assert learn(vectors, oracle, stages=stages).status == "uncertain"


def test_one_stage_cannot_part_equal_supports():
    assert "same support" in learn([[1, 1, 0, 0], [1, -1, 0, 0]], stages=1).note


def test_what_the_limits_hide_is_said():
    found = learn([[1, -2, 0, 0]], entries="binary", epsilon=0.02)
    assert "0/1 entries" in found.note and found.error_bounds[0] > 0.1
    assert set(found.transcript.queries.data) == {1}
    starved = learn(FAMILIES["alone"], epsilon=1e-6, value_budget=200)
    assert "budget ran out" in starved.note and starved.queries == 200


@pytest.mark.parametrize("stages", [None, 2, 1])
def test_doubtful_supports_give_no_confident_vectors(stages):
    vectors = FAMILIES["cancelling"]
    for supports in ((), supports_of(vectors), ((0,), (0,))):
        found = learn(vectors, stages=stages, method=told(supports, "uncertain"))
        assert found.status == "uncertain" and "supports are uncertain" in found.note


def test_malformed_answers_for_the_values_are_refused_and_one_sign_is_uncertain():
    with pytest.raises(dk.InputError):
        learn(FAMILIES["alone"], lambda batch: np.ones(batch.shape[0] + 1))
    assert "too few" in learn(FAMILIES["alone"], lambda batch: np.ones(batch.shape[0])).note


def test_limits():
    oracle = Oracle(vectors := FAMILIES["covered"])
    with pytest.raises(dk.InputError, match="queries"):
        learn(vectors, oracle, stages=1, epsilon=1e-7)
    assert learn(vectors, oracle, time_limit=0).note == "time ran out"
    starved = learn(vectors, method="identifiable", support_budget=50)
    assert starved.status == "uncertain" and starved.support_queries <= 50
