from itertools import permutations

import numpy as np
import pytest
from scipy import sparse

import designkit as dk
from recover import BrokenAssumption, jennrich


def cube(factors, weights=1.0):
    return np.einsum("ir,jr,kr->ijk", factors * weights, factors, factors)


def assert_terms(found, factors, weights, within):
    assert found.factors.shape == factors.shape
    for factor, weight in zip(factors.T, weights, strict=True):
        term = cube(factor[:, None], weight)
        gaps = [
            term - cube(f[:, None], w) for f, w in zip(found.factors.T, found.weights, strict=True)
        ]
        assert min(map(np.linalg.norm, gaps)) <= within * np.linalg.norm(term)


@pytest.mark.parametrize(("n", "rank"), [(1, 1), (3, 2), (5, 5), (8, 3), (12, 11), (40, 6)])
@pytest.mark.parametrize("seed", range(3))
def test_exact_real_factors(n, rank, seed):
    random = np.random.default_rng(seed)
    factors, weights = random.standard_normal((n, rank)), random.uniform(1, 3, rank)
    weights[::2] *= -1
    assert_terms(jennrich(cube(factors, weights), seed), factors, weights, 1e-8)


@pytest.mark.parametrize(("n", "rank"), [(6, 6), (8, 3), (12, 10), (40, 6)])
@pytest.mark.parametrize("noise", [1e-9, 1e-5, 1e-3])
@pytest.mark.parametrize("symmetric", [False, True])
def test_small_noise(n, rank, noise, symmetric):
    random = np.random.default_rng(n)
    factors = np.eye(n, rank) + 0.2 * random.standard_normal((n, rank))
    tensor, extra = cube(factors), random.standard_normal((n, n, n))
    extra = sum(map(extra.transpose, permutations(range(3)))) if symmetric else extra
    found = jennrich(tensor + extra * noise * np.linalg.norm(tensor) / np.linalg.norm(extra))
    assert_terms(found, factors, np.ones(rank), 10 * noise)
    assert found.residual <= 1.05 * noise


def test_repeated_supports_come_back_as_weights():
    indicators = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 0, 0], [0, 1, 1, 0]]).T
    found = jennrich(cube(indicators).astype(int))
    assert np.allclose(found.factors, indicators[:, 2:]) and np.allclose(found.weights, [3, 1])


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_a_small_factor_is_not_taken_for_noise(scale):
    factors, weights = np.random.default_rng(0).standard_normal((4, 4)), np.array([1, 1, 1, 1e-6])
    found = jennrich(scale * cube(factors, weights))
    assert np.allclose(found.weights / scale, jennrich(cube(factors, weights)).weights)
    assert_terms(jennrich(cube(factors, weights)), factors, weights, 1e-6)


def test_only_the_union_is_made_dense():
    n, places = 10**6, np.array([5, 77, 999_999])
    small = sparse.coo_array(cube(np.array([[1.0, 1, 0], [0, 1, 1]]).T, [2, 1]))
    found = jennrich(sparse.coo_array((small.data, places[np.array(small.coords)]), shape=(n,) * 3))
    assert np.allclose(found.factors[places].T, [[1, 1, 0], [0, 1, 1]])
    assert np.count_nonzero(found.factors.any(axis=1)) == 3


def dependent_tensors():
    random = np.random.default_rng(0)
    yield cube(np.array([[1.0, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1]]).T)
    yield cube(random.standard_normal((6, 9)))
    yield (thin := cube(random.standard_normal((20, 5)) @ random.standard_normal((5, 6))))
    yield thin + 1e-6 * random.standard_normal(thin.shape)
    # The limit of two factors that merge.
    yield np.array([[[0, 1], [1, 0]], [[1, 0], [0, 0]]])


@pytest.mark.parametrize("tensor", list(dependent_tensors()))
def test_dependent_factors(tensor):
    for seed in range(3):
        with pytest.raises(BrokenAssumption, match="dependent"):
            jennrich(tensor, seed)


def test_rank_and_tolerance():
    tensor = cube(np.eye(3), [1, 1, 0.01])
    with pytest.raises(BrokenAssumption):
        jennrich(tensor, rank=2)
    assert np.allclose(jennrich(tensor, rank=2, tolerance=0.01).weights, [1, 1])
    assert jennrich(np.zeros((3, 3, 3))).factors.shape == (3, 0)


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (np.ones((2, 2)), "n x n x n"),
        (np.ones((2, 2, 3)), "n x n x n"),
        (np.full((2, 2, 2), np.nan), "finite"),
        (np.random.default_rng(0).standard_normal((5, 5, 5)), "not symmetric"),
    ],
)
def test_bad_input(tensor, message):
    with pytest.raises(dk.InputError, match=message):
        jennrich(tensor)
