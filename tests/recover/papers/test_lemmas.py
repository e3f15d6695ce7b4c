"""The papers' statements that hold, and the corrected formulas, against enumeration."""

import math
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from recover import MLC, MLR, papers
from recover.simulation import appendix_f, supports_of
from tests import brute


@pytest.mark.parametrize(("n", "components", "k"), [(5, 2, 3), (4, 3, 3), (4, 4, 2), (3, 5, 1)])
def test_small_sets_separate_any_two_families(n, components, k):
    """[P21] Lemma 4, and its smaller size from [GMP21] Theorem 2."""
    size = min(k, components.bit_length())
    assert size <= min(components, k)
    rows = [np.isin(range(n), s) for c in range(1, size + 1) for s in combinations(range(n), c)]
    assert brute.least_distance(rows, components, k) >= 1
    if size > 1:
        assert brute.least_distance([row for row in rows if row.sum() < size], components, k) == 0


@pytest.mark.parametrize(("components", "k", "rows"), [(2, 1, 60), (1, 2, 60), (2, 2, 900)])
def test_robust_cover_free_is_robust_resolvable(components, k, rows):
    """[P21] Lemma 5: the distance is at least the margin."""
    c, n = min(components, k), 2 * k * components
    matrix = np.random.default_rng(1).random((rows, n)) < c / n
    margin = brute.least_margin(matrix, c, n - c)
    assert brute.least_distance(matrix, components, k) >= margin >= 1


@pytest.mark.parametrize("alpha", [0, 0.02])
def test_rate_of_random_cover_free_rows(alpha):
    """[P21] Lemma 6: one choice of columns fails with probability 2^(-m KL(2 alpha || P))."""
    c, f, rows = 1, 2, 4000
    chance = (c / (c + f)) ** c * (f / (c + f)) ** f
    densities = np.linspace(0, 1, 301)
    assert (densities**c * (1 - densities) ** f).max() == pytest.approx(chance)
    exponent = stats.entropy([2 * alpha, 1 - 2 * alpha], [chance, 1 - chance])
    exact = -stats.binom.logcdf(2 * alpha * rows, rows, chance) / rows
    assert exact == pytest.approx(exponent, rel=0.02)


def test_single_counts_need_a_strict_ruff():
    half_private = np.array([[1, 1], [1, 0], [0, 1]])
    assert papers.single_counts(half_private, brute.counts(half_private, [(0,)])).tolist() == [1, 1]
    strict = np.array([[1, 1], [1, 0], [1, 0], [0, 1], [0, 1]])
    assert papers.single_counts(strict, brute.counts(strict, [(0,)])).tolist() == [1, 0]


def test_appendix_f_cannot_expose_the_dual_basis():
    indicators = (appendix_f(0) != 0).astype(float)
    truth = supports_of(indicators)
    assert supports_of(np.linalg.pinv(indicators).T.round(9)) == truth
    assert papers.identifiable_supports(papers.Occurrences.of(truth, 2), p=1) == truth


def test_flips_give_independence_just_when_a_constant_does():
    """This is why Algorithm 2 needs no search. The last coordinate is unused."""
    points = [(*bits, 0) for bits in product((0, 1), repeat=3)]
    flips = np.array(list(product((0, 1), repeat=4)))
    for size in (2, 3, 4, 5):
        for chosen in map(np.array, combinations(points, size)):
            flipped = (np.linalg.matrix_rank(chosen ^ flips[:, None]) == size).any()
            assert flipped == (np.linalg.matrix_rank(np.c_[np.ones(size), chosen]) == size)


@pytest.mark.parametrize("components", [1, 2, 3, 6])
def test_exact_batch_sizes_are_within_the_closed_forms(components):
    for failure, rows in product((0.01, 1e-6), (1, 1000)):
        scale = components**2 * math.log(2 * rows / failure)
        closed_forms = {
            MLC(): 4 * scale,
            MLC(flip=0.2): 4 * scale / 0.6**2,
            MLC(adversarial=0.001): 64 * scale / 9,
            MLR(sigma=0.3): 55 * scale,
        }
        for model, repeats in closed_forms.items():
            assert papers.count_repeats(components, failure, model, rows) <= repeats


@pytest.mark.parametrize(("components", "repeats"), [(2, 10), (3, 40), (5, 200)])
def test_sign_estimator_tail(components, repeats):
    """[P21] Lemma 9: D is a difference of two sums, and the sign is +1 if components D / T > -1."""
    hits = np.arange(repeats + 1)
    differences = 2 * (hits[:, None] - hits)
    for baseline, drop in product(range(1, components + 1), (0, 1)):
        rates = np.array([baseline - drop, baseline]) / components
        chances = np.outer(*stats.binom.pmf(hits, repeats, rates[:, None]))
        wrong = (components * differences / repeats > -1) == drop
        assert chances[wrong].sum() <= math.exp(-repeats / (4 * components**2))
