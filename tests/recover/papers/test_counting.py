from itertools import product

import numpy as np
import pytest
from scipy import stats

import designkit as dk
from recover import MLC, MLR, Oracle, papers
from recover.papers.counting import tally
from recover.simulation import supports_of
from tests import brute

VECTORS = np.array([[1, -1, 0, 0, 0], [0, 1, -1, 0, 0], [-1, 0, 0, 2, 0]], float)
ALL_ROWS = np.array(list(product((0, 1), repeat=5)))
COUNTS = brute.counts(ALL_ROWS, supports_of(VECTORS))
MODELS = [MLC(), MLC(flip=0.2), MLR(), MLR(sigma=0.5)]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_piercing_numbers_survive_cancellation(model):
    assert (papers.piercing_numbers(Oracle(VECTORS, model), ALL_ROWS, 3, model) == COUNTS).all()


def test_nzcount_sees_cancellation():
    found = papers.nzcount(Oracle(VECTORS, MLC(0.1)), ALL_ROWS, 3, flip=0.1)
    assert (found == np.count_nonzero(ALL_ROWS @ VECTORS.T, axis=1)).all()
    assert (found < COUNTS).any()


def exact_error(components, repeats, flip):
    """The worst over every split into positive, negative and missed vectors. Ties are errors."""
    hits, worst = np.arange(repeats + 1), 0
    for up, down in product(range(components + 1), repeat=2):
        if (missed := components - up - down) >= 0:
            rates = flip + (1 - 2 * flip) * (missed + np.array([[up], [down]])) / components
            chances = np.convolve(*stats.binom.pmf(hits, repeats, rates))
            read = components * (np.arange(2 * repeats + 1) / repeats - 1) / (1 - 2 * flip)
            wrong = np.abs(np.clip(read, 0, components) - missed) > 0.5 - 1e-9
            worst = max(worst, chances[wrong].sum())
    return worst


@pytest.mark.parametrize("components", [1, 2, 3, 4])
@pytest.mark.parametrize("flip", [0, 0.15])
def test_stated_error_bounds_the_exact_one(components, flip):
    for repeats in (1, 2, 5, 17, 60, 200):
        stated = papers.count_error(components, repeats, MLC(flip))
        exact = exact_error(components, repeats, flip)
        assert exact <= stated + 1e-12
        if components > 1 and repeats >= 60:
            assert stated <= 2.1 * exact


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_errors_are_as_rare_as_stated(model):
    repeats = papers.count_repeats(3, 0.1, model)
    assert papers.count_error(3, repeats, model) <= 0.1 < papers.count_error(3, repeats - 1, model)
    estimates = papers.estimate_counts(
        Oracle(VECTORS, model), np.tile(ALL_ROWS, (60, 1)), 3, repeats, model
    )
    wrong, levels = np.rint(estimates) != np.tile(COUNTS, 60), np.tile(COUNTS, 60)
    rates = [wrong[levels == level].mean() for level in (1, 2, 3)]
    assert 0.02 < max(rates) < 0.13


def test_fit_sees_what_rounding_hides():
    rows, counts = np.tile(ALL_ROWS, (5, 1)), np.tile(COUNTS, 5)
    assert tally(Oracle(VECTORS), rows, 3, 500, MLC(), 0).fit(counts) > 0.05
    wrong = tally(Oracle(VECTORS), rows, 2, 500, MLC(), 0)
    assert wrong.fit(np.rint(wrong.estimates).astype(int)) < 1e-9


@pytest.mark.parametrize(
    "call",
    [
        lambda: papers.count_repeats(0, 0.1),
        lambda: papers.count_repeats(2, 0),
        lambda: papers.count_repeats(2, 0.1, MLC(flip=0.4, adversarial=0.01)),
        lambda: papers.count_error(2, 1.5),
        lambda: papers.piercing_numbers(Oracle(VECTORS), [[1, 0]], 3),
        lambda: papers.piercing_numbers(Oracle(VECTORS, MLR()), ALL_ROWS, 3),
    ],
)
def test_bad_input(call):
    with pytest.raises(dk.InputError):
        call()
