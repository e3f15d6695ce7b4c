import numpy as np
import pytest
from scipy import sparse

import designkit as dk
from recover import MLC, MLR, Oracle, papers

VECTORS = np.array([[1.0, 0, 0], [-2, 1, 0], [0, 0, 3]])
MANY = np.tile([1.0, 0, 0], (30_000, 1))


@pytest.mark.parametrize(("flip", "mean"), [(0, 1 / 3), (0.25, 1 / 6)])
def test_classifier_answers_plus_one_for_zero(flip, mean):
    oracle = Oracle(VECTORS, MLC(flip))
    answers = oracle(MANY)
    assert set(answers) == {-1, 1} and answers.mean() == pytest.approx(mean, abs=0.02)
    sums = oracle.sum_answers(MANY, 10)
    assert [sums.mean(), sums.var()] == pytest.approx([10 * mean, 10 * (1 - mean**2)], rel=0.04)
    assert oracle.queries == 11 * len(MANY)


def test_regression_adds_gaussian_noise():
    answers = Oracle(VECTORS, MLR(sigma=0.05))(MANY)
    values, counts = np.unique(np.rint(answers), return_counts=True)
    assert values.tolist() == [-2, 0, 1] and np.allclose(counts, 10_000, rtol=0.04)
    assert (answers - np.rint(answers)).std() == pytest.approx(0.05, rel=0.03)


def test_seeds_repeat_and_formats_agree():
    answers = Oracle(VECTORS, seed=1)(MANY)
    assert (answers == Oracle(sparse.csr_array(VECTORS), seed=1)(sparse.csr_array(MANY))).all()
    assert (answers != Oracle(VECTORS, seed=2)(MANY)).any()


@pytest.mark.parametrize("attack", ["counts", "rows", "decoy"])
def test_the_adversary_spoils_counts_within_its_budget(attack):
    """Random flips at this rate would spoil none, and Lemma 2 allows 16 l tau of them."""
    design, share = np.tile(np.eye(3), (100, 1)), 0.005
    oracle = Oracle(VECTORS, MLC(adversarial=share), attack=attack)
    counts = papers.piercing_numbers(oracle, design, 3, oracle.model)
    assert 4 <= (counts != np.tile([2, 1, 1], 100)).sum() <= 16 * 3 * share * len(design)
    assert 0.5 * share * oracle.queries < oracle.corrupted <= share * oracle.queries
    if attack == "rows":
        assert set(counts[counts != np.tile([2, 1, 1], 100)]) == {0}


@pytest.mark.parametrize("attack", ["counts", "rows", "decoy"])
def test_corrupted_counts_the_real_flips(attack):
    queries = np.random.default_rng(0).standard_normal((2000, 3))
    queries *= np.random.default_rng(1).random((2000, 3)) < 0.5
    oracle = Oracle([[1, -1, 0]], MLC(adversarial=0.03), attack=attack)
    answers = np.concatenate([oracle(batch) for batch in np.split(queries, 4)])
    flipped = (answers != np.where(queries @ [1, -1, 0] >= 0, 1, -1)).sum()
    assert 50 <= flipped == oracle.corrupted <= 60


@pytest.mark.parametrize(
    "call",
    [
        lambda: MLC(flip=0.5),
        lambda: MLC(flip="0.1"),
        lambda: MLR(sigma=float("nan")),
        lambda: MLR(min_magnitude=0),
        lambda: Oracle([[1, 2], [3]]),
        lambda: Oracle(VECTORS, "mlc"),
        lambda: Oracle(VECTORS, MLC(adversarial=0.1), attack="all"),
        lambda: Oracle(VECTORS)(np.ones((2, 4))),
        lambda: Oracle(VECTORS)([np.nan, 0, 0]),
    ],
)
def test_bad_input(call):
    with pytest.raises(dk.InputError):
        call()
