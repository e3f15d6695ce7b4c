"""Each departure from the printed text, in the order of docs/papers.md.

A test shows that the printed form fails on the counterexample, and that ours does not.
"""

import math
from itertools import combinations, product

import numpy as np
import pytest
from scipy import linalg, stats

import designkit as dk
import recover
from recover import MLR, Oracle, papers
from recover.simulation import appendix_f, supports_of, vector_error
from tests import brute


def cube(factors):
    return np.einsum("ir,jr,kr->ijk", factors, factors, factors)


def printed_jennrich(tensor, random):
    """Algorithm 8: the eigenvectors of a pencil, from the largest eigenvalue down."""
    values, vectors = linalg.eig(*(tensor @ random.standard_normal((len(tensor), 2))).T)
    return vectors[:, np.argsort(-np.abs(np.nan_to_num(values)))].T


def thresholded(vectors):
    return [tuple(np.flatnonzero(np.abs(vector) > 0.002)) for vector in vectors]


def recording(oracle, seen):
    return lambda queries: seen.append(queries.toarray()) or oracle(queries)


def test_piercing_estimator_adds_the_sums():
    oracle, x = Oracle([[-1.0]]), np.ones((8, 1))
    assert round((oracle(x).sum() - oracle(-x).sum()) / 16) == -1
    assert papers.piercing_numbers(oracle, [[1]], 1).tolist() == [1]


def test_lemma_3_denominator():
    n, families = 2048, math.comb(2049, 2)
    printed = math.ceil(3 * math.log2(n) / math.log2(math.comb(2**2, 2)))
    corrected = math.ceil(3 * math.log2(n) / math.log2(4**2 / math.comb(4, 2)))
    assert printed == 13 and 3**printed < families <= 3**corrected
    with pytest.raises(dk.Impossible):
        dk.plan(dk.Resolvable(components=2, sparsity=1), n=n, m=printed)
    # The corrected base is the chance that two disjoint pairs agree in a random row.
    agreeing = np.mean([a + b == c + d for a, b, c, d in product((0, 1), repeat=4)])
    assert agreeing == math.comb(4, 2) / 4**2


def test_theorem_1_counts_rows_and_not_queries():
    random, n, families = np.random.default_rng(0), 8, brute.families(8, 2, 1)
    rows = math.ceil(3 * math.log2(n) / -math.log2(1 - 0.25 * 0.75**3))
    assert rows == 56
    right = 0
    for _ in range(200):
        design, truth = random.random((rows, n)) < 0.25, random.integers(len(families))
        oracle = Oracle(np.eye(n)[np.ravel(families[truth])] * [[1], [-1]], seed=random)
        counts = papers.estimate_counts(oracle, design, 2, repeats=1, seed=random)
        misses = (counts != design[:, np.squeeze(families)].sum(axis=2).T).sum(axis=1)
        right += np.flatnonzero(misses == misses.min()).tolist() == [truth]
    assert right / 200 == pytest.approx(0.22, abs=0.1)
    (ours,) = recover.simulate(
        n=n, components=2, sparsity=1, methods="resolvable", runs=10
    ).outcomes
    assert ours.successes == 10 and ours.queries > rows


def test_remark_1_lacks_a_factor_of_components_squared():
    size = 2**16
    printed = size * round(math.log2(size**2)) ** 2 // round(math.log2(size))
    # Even if all queries go to one coordinate, its count shifts their mean by only 1 / size.
    edge = math.floor(printed * (0.5 + 0.5 / size))
    told_apart = stats.binom.cdf(edge, printed, 0.5) + stats.binom.sf(edge, printed, 0.5 + 1 / size)
    assert told_apart / 2 == pytest.approx(0.51, abs=0.005)
    assert papers.count_repeats(200, 0.01) / papers.count_repeats(20, 0.01) > 90


def test_lemma_7_base():
    components, k = 100, 5
    share = k / (2 * k * components)
    rows_per_log = 1 / (share**k * (1 - share) ** (2 * k * components - k))
    assert round(rows_per_log / max(2 * components, 2 * math.e * k) ** k) == 147
    assert rows_per_log <= max(2 * math.e * components, 2 * math.e * k) ** k


def test_lemma_9_equal_masks_cancel():
    vectors = np.array([[1.0, 1, 0, 0], [1, 0, 1, -1]])
    draws = np.random.default_rng(0).standard_normal((400, 4))
    truth, mask = np.sign(draws @ vectors.T).T, np.array([0, 0, 2.0**30, 2.0**30])

    def mean_answer(queries):
        return np.where(queries @ vectors.T >= 0, 1, -1).mean(axis=-1)

    printed = np.rint(2 * (mean_answer(draws * [1, 1, 0, 0] + mask) - mean_answer(mask)) + 1)
    assert (printed != truth[0]).mean() == pytest.approx(0.5, abs=0.08)
    assert (papers.emulate_signs(Oracle(vectors), [(0, 1), (0, 2, 3)], draws) == truth).all()


def test_masks_are_finite():
    with np.errstate(invalid="ignore"):
        assert np.isnan(np.array([1.0, 0]) @ np.array([0.3, np.inf]))
    seen, draws = [], [[0.3, -1], [-0.3, 1]]
    signs = papers.emulate_signs(recording(Oracle(np.eye(2)), seen), [(0,), (1,)], draws)
    assert signs.tolist() == [[1, -1], [-1, 1]] and np.isfinite(np.vstack(seen)).all()


def test_theorem_3_design_can_lack_the_mask():
    rows = np.array([np.isin(range(8), pair) for pair in combinations(range(8), 2)])
    assert brute.least_margin(rows, r=2, t=6) == 1
    assert not rows[:, 3:6].all(axis=1).any()  # so none is the rest of the union of 012 and 345
    vectors = np.array([[1, -1, 0.5, 0, 0, 0, 0, 0], [0, 0, 0, 1, -1, 0.5, 0, 0]])
    found = recover.learn_vectors(Oracle(vectors), 8, 2, 3, stages=1, method="identifiable")
    assert vector_error(found.vectors, vectors) <= 0.1


def test_theorem_3_design_is_exponential_in_components():
    # Among 20 columns, a row serves only one way to split them into 10 and 10.
    assert dk.plan(dk.CoverFree(r=10, t=10), n=20).rows >= math.comb(20, 10)
    assert dk.plan(dk.CoverFree(r=9, t=1), n=20).rows <= 20


def test_lemma_7_of_gmp21_exponent():
    repeats = 27
    # Both x and -x get fair coins, and the count is wrong once they sum to over 2T / 4.
    error = stats.binom.sf(math.floor(1.25 * repeats), 2 * repeats, 0.5) * 2
    printed, corrected = (2 * math.exp(-repeats / (factor * 2**2)) for factor in (2, 4))
    assert (round(error, 3), round(printed, 3)) == (0.076, 0.068) and error < corrected
    estimates = papers.estimate_counts(Oracle([[1], [-1]]), np.ones((20_000, 1)), 2, repeats)
    # Clamping repairs the errors on one side.
    assert (np.rint(estimates) != 2).mean() == pytest.approx(error / 2, abs=0.005)
    assert error / 2 <= papers.count_error(2, repeats)


def test_algorithm_4_needs_zeros_on_the_rest_of_the_union():
    design = np.array([[1, 1, 1, 0], [1, 1, 0, 1], [1, 0, 1, 0], [0, 1, 1, 0], *np.eye(4)], int)
    counts = brute.counts(design, [(0,), (1,), (2,)])
    assert counts[0] == 3  # the first row that holds 0 and 1, if nothing else is asked of it
    assert papers.union_counts(design, counts, [0, 1, 2], 3, 2).piercing[frozenset({0, 1})] == 2


def test_counts_are_clamped():
    assert 2 - round(2 * (-1 + -1) / 2) == 4
    estimates = papers.estimate_counts(lambda x: -np.ones(x.shape[0]), [[1]], 2, repeats=1)
    assert estimates.tolist() == [2]


def test_algorithm_7_gain():
    def bias(gain, components=2):
        return components * math.erf(1 / math.sqrt(8 * (1 + gain**2))) / math.erf(8**-0.5)

    assert round(bias(2 * math.sqrt(2 * 2)), 3) == 0.504
    assert round(bias(2 * math.sqrt(2) * 100, 100), 2) == 0.37
    assert all(bias(4.2 * components, components) < 0.25 for components in (1, 2, 10, 1000))
    model = MLR(sigma=1, min_magnitude=0.5)
    (ours,) = papers.estimate_counts(Oracle([[0.5], [0.5]], model), [[1]], 2, 200_000, model)
    assert 2 - ours == pytest.approx(bias(4.2 * 2), abs=0.01)


def test_algorithm_8_returns_the_dual_basis():
    factors = np.array([[1.0, 0], [1, 1]]).T
    printed = printed_jennrich(cube(factors), np.random.default_rng(0))
    assert sorted(np.round(v / v[np.abs(v) > 1e-9][0], 6).tolist() for v in printed) == [
        [0, 1],
        [1, -1],
    ]
    assert np.allclose(recover.jennrich(cube(factors)).factors.T, [[1, 1], [1, 0]])


def test_algorithm_8_pencil_is_singular():
    random = np.random.default_rng(0)
    for _ in range(20):
        indicators = (appendix_f(random, n=12) != 0).T.astype(float)
        truth = supports_of(indicators.T)
        assert tuple(sorted(thresholded(printed_jennrich(cube(indicators), random)[:3]))) != truth
        assert supports_of(recover.jennrich(cube(indicators)).factors.T.round(6)) == truth


def test_appendix_f_keeps_too_many_eigenvalues():
    indicators = (appendix_f(0, n=8) != 0).T.astype(float)
    assert np.linalg.matrix_rank(indicators) == 3
    assert len(set(thresholded(printed_jennrich(cube(indicators), np.random.default_rng(0))))) != 3
    assert recover.jennrich(cube(indicators)).factors.shape == (8, 3)
    repeated = ((0, 1), (0, 1), (1, 2))  # the rank is below the number of vectors
    assert papers.flip_independent_supports(papers.Occurrences.of(repeated, 3)) == repeated
