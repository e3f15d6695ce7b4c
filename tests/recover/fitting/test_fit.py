import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import designkit as dk
from benchmarks.mixture_tables import draw
from recover import fit_mixture


def two_lines(seed=0, rows=200, n=4, noise=None):
    random = np.random.default_rng(seed)
    X, first = random.standard_normal((rows, n)), random.random(rows) < 0.6
    errors = 0.2 * random.standard_normal(rows) if noise is None else noise(random, X)
    return X, np.where(first, 3 + 2 * X[:, 0], X[:, 1] - X[:, 0]) + errors


@pytest.mark.parametrize("told", [{}, {"components": 2}, {"components": 2, "supports": "all"}])
def test_the_published_fit_of_co2(real, told):
    table = pd.read_csv(real / "co2_gnp.csv")
    fit = fit_mixture(table[["GNP"]], table.CO2, **told)
    assert fit.log_likelihood == pytest.approx(-66.940, abs=0.001 if "supports" in told else 0.5)
    assert fit.weights == pytest.approx([0.755, 0.245], abs=0.02)
    assert fit.coef[:, 0] == pytest.approx([-0.023, 0.677], abs=0.03)


@pytest.mark.parametrize(
    "table",
    [
        {"rows": 300},
        {"rows": 400, "correlation": 0.8},
        {"rows": 700, "weights": (6, 3, 1)},
        {"rows": 200, "n": 100, "k": 4, "equal": True},
        {"rows": 120, "n": 40, "k": 3, "weights": (1, 1), "sigma": 0},
    ],
)
def test_told_nothing_it_does_as_well_as_least_squares_told_everything(table):
    drawn = draw(3, **table)
    fit = fit_mixture(drawn.X, drawn.y)
    assert drawn.is_support_of(fit.coef) and fit.status == "confident"
    error = np.linalg.norm(fit.coef[drawn.order_of(fit.coef)] - drawn.coefficients)
    assert error < 1.5 * np.linalg.norm(drawn.told_everything() - drawn.coefficients) + 1e-9


@pytest.mark.parametrize("flip", [0, 0.06])
def test_classifiers(flip):
    drawn = draw(0, 2000, n=30, k=3, weights=(2, 1), signs=True)
    y = np.where(np.random.default_rng(0).random(2000) < flip, -drawn.y, drawn.y)
    fit = fit_mixture(drawn.X, y, kind="classification")
    assert drawn.is_support_of(fit.coef) and fit.weights == pytest.approx([0.67, 0.33], abs=0.05)
    assert fit.outliers / 2 == pytest.approx(flip, abs=0.03)


def test_the_likelihood_and_responsibilities_are_those_of_the_estimates():
    X, y = two_lines()
    fit = fit_mixture(X, y)

    def densities(coef):
        return fit.weights * stats.norm.pdf(y[:, None], X @ coef.T + fit.intercept, fit.sigma)

    own = densities(fit.coef)
    assert fit.log_likelihood == pytest.approx(np.log(own.sum(axis=1)).sum())
    assert fit.responsibilities == pytest.approx(own / own.sum(axis=1, keepdims=True))
    for factor in (0.999, 1.001):
        assert np.log(densities(factor * fit.coef).sum(axis=1)).sum() < fit.log_likelihood


@pytest.mark.parametrize("intercept", [True, False])
def test_units_and_storage_change_nothing(intercept):
    X, y = two_lines(n=70)
    X[np.abs(X) < 0.01] = 0
    y = y if intercept else y - 3 * (y - 2 * X[:, 0] > 2)
    scales = 10.0 ** np.linspace(-150, 150, 70)
    plain = fit_mixture(X, y, intercept=intercept, effort=0.2)
    moved = (X + 50 * intercept) * scales
    for other in (moved, sparse.csr_array(moved)):
        fit = fit_mixture(other, 1e-9 * (y + 7 * intercept), intercept=intercept, effort=0.2)
        assert (fit.supports, fit.status) == (plain.supports, plain.status)
        assert fit.coef_interval * scales[:, None] * 1e9 == pytest.approx(plain.coef_interval, 1e-4)
        assert fit.log_likelihood - 200 * np.log(1e9) == pytest.approx(plain.log_likelihood)


def test_intervals_cover():
    truth = {"coef": [[2, 0, 0, 0], [-1, 1, 0, 0]], "intercept": [3, 0], "weights": [0.6, 0.4]}
    covered = {name: [] for name in (*truth, "sigma")}
    for seed in range(60):
        fit = fit_mixture(*two_lines(seed, rows=80), 2)
        order = np.argsort(-fit.intercept)
        for name, seen in covered.items():
            low, high = np.moveaxis(getattr(fit, f"{name}_interval")[order], -1, 0)
            seen.append((low <= truth.get(name, 0.2)) & (truth.get(name, 0.2) <= high))
    assert all(0.9 <= np.mean(seen) < 1 for seen in covered.values())


def collapsing(X, y):
    return X[:43], np.append(X[:40, 0] + 0.1 * X[:40, 3], [30, 31, 33]), {"components": 2}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda X, y: (X[:6], y[:6], {}), "too few rows"),
        (lambda X, y: (X[:1], y[:1], {}), "too few rows"),
        (lambda X, y: (np.c_[X, np.full(200, 0.1)], y, {}), "constant columns.*: x4"),
        (lambda X, y: (np.c_[X, X[:, 0] - 2 * X[:, 2]], y, {}), "collinear.*: x0, x2, x4"),
        (lambda X, y: (X, 0 * y + 0.3, {}), "target is constant"),
        (collapsing, "component 2 collapses"),
        (lambda X, y: (X, np.where(X[:, 3] > 0.5, 0, y), {}), "repeats? the (same few|value 0 )"),
        (lambda X, y: (X, y, {"components": 1}), "favour 2 components over the 1 stated"),
        (lambda X, y: (X, y, {"components": 3}), "2 components"),
        (lambda X, y: (X, y, {"components": 2, "sparsity": 1}), "needs more columns"),
        (lambda X, y: (X, y, {"supports": [[0], ["x0"]]}), "needs more columns.*: x1"),
        (lambda X, y: (X, y + 0.2 * X[:, 0] ** 2, {"components": 2}), "not linear"),
        (lambda X, y: (X, np.abs(X[:, 0]) + 0.05 * X[:, 3] ** 3, {}), "weight .* changes with x0"),
        (lambda X, y: (X, y, {"time_limit": 0}), "time ran out"),
    ],
)
def test_notes_name_their_cause(change, cause):
    X, y, told = change(*two_lines())
    fit = fit_mixture(X, y, **told)
    assert fit.status == "uncertain"
    assert re.search(cause, fit.note), fit.note


@pytest.mark.parametrize(
    "noise",
    [
        lambda random, X: 0.2 * random.standard_t(2, len(X)),
        lambda random, X: 0.3 * random.exponential(size=len(X)),
        lambda random, X: 0.2 * random.standard_normal(len(X)) * np.exp(X[:, 0] / 2),
    ],
)
def test_noise_that_is_not_normal_gives_no_confident_components(noise):
    assert fit_mixture(*two_lines(rows=400, noise=noise)).status == "uncertain"


@pytest.mark.parametrize(("weight", "status"), [(0.5, "uncertain"), (0.75, "confident")])
def test_parallel_components_of_like_weight_leave_a_dummys_effect_open(weight, status):
    random = np.random.default_rng(0)
    dummy, u = 1.0 * (random.random(300) < 0.5), random.standard_normal(300)
    y = u + 4 * (random.random(300) < weight) + 2 * dummy + 0.3 * random.standard_normal(300)
    fit = fit_mixture(np.c_[dummy, u], y)
    assert fit.status == status
    assert "x0 are not identified" in fit.note or fit.coef[:, 0] == pytest.approx([2, 2], abs=0.3)


@pytest.mark.parametrize(("idle", "supports"), [(0, "all"), (0, None), (300, None)])
def test_columns_that_matter_only_by_their_difference(idle, supports):
    random = np.random.default_rng(0)
    admitted = random.integers(0, 3650, 200)
    X = np.c_[admitted, admitted + random.integers(3, 12, 200), random.normal(size=(200, idle))]
    fit = fit_mixture(X, X[:, 1] - X[:, 0] + random.normal(0, 0.3, 200), supports=supports)
    assert fit.supports == ((0, 1),) and fit.coef[0, :2] == pytest.approx([-1, 1], abs=0.05)


def test_a_code_for_missing_values_gives_no_confident_fit():
    X, y = two_lines()
    coded = np.arange(200) < 5
    assert "same few values" in fit_mixture(X, np.where(coded, -999, y.round(2))).note
    y = X[:, 0] + X[:, 1] + 0.3 * X[::-1, 2]
    X[0, 0] = -999
    assert "wild values of x0" in fit_mixture(X, y).note


def test_a_coefficient_that_barely_shows_casts_doubt_on_the_supports():
    X, y = two_lines(n=30)
    assert fit_mixture(X, y).status == "confident"
    fit = fit_mixture(X, y + 0.1 * X[:, 5] + 0.03 * X[:, 6])
    assert 5 in fit.supports[0] and "could have been missed" in fit.note


def test_a_wide_table_that_hides_its_mixture_is_not_taken_for_noise():
    drawn = draw(0, 90)
    assert "too few rows" in fit_mixture(drawn.X, drawn.y, effort=0.05).note


def test_a_duplicate_in_a_wide_table():
    X, y = two_lines(rows=100, n=150)
    assert "collinear" in fit_mixture(np.c_[X, -3 * X[:, 1]], y).note


def test_outliers_are_flagged_or_allowed():
    X, y = two_lines()
    y[:10] = np.random.default_rng(0).normal(0, 1000, 10)
    assert fit_mixture(X, y, 2).status == "uncertain"
    fit = fit_mixture(X, y, outliers=True)
    assert (fit.supports, fit.status) == (((0,), (0, 1)), "confident")
    assert fit.outliers_interval[0] < 0.05 < fit.outliers_interval[1]


def test_stated_supports_keep_their_order():
    fit = fit_mixture(*two_lines(), supports=[[0, 1, 2], [0]])
    assert fit.supports == ((0, 1, 2), (0,)) and fit.weights[0] < 0.5


@pytest.mark.parametrize(
    ("told", "message"),
    [
        ({"X": np.full((200, 4), "a")}, "only numbers"),
        ({"y": np.zeros(3)}, "shapes"),
        ({"y": np.r_[np.zeros(199), np.nan]}, "y has a missing value .* 199"),
        ({"components": 0}, "components"),
        ({"supports": [[9]]}, "column 9"),
        ({"supports": "some"}, "supports must be"),
        ({"supports": [[0]], "components": 2}, "1 supports for 2"),
        ({"supports": "all", "sparsity": 2}, "not both"),
        ({"kind": "classification"}, "two classes"),
        ({"effort": 0}, "effort"),
    ],
)
def test_bad_input(told, message):
    X, y = two_lines()
    with pytest.raises(dk.InputError, match=message):
        fit_mixture(**{"X": X, "y": y, **told})
