"""Retests, and the estimate of how often a design decodes right."""

import numpy as np
import pytest
from scipy.stats import binomtest

import recover
from recover.intervals import confidence_interval
from tests.decoding_cases import planted_case, promised
from verifiers.errors import InputError


@pytest.mark.parametrize("errors", [None, 1])
def test_the_retests_settle_it_whichever_rival_is_true(errors):
    ambiguous = 0
    for seed in range(15):
        design, _, counts = planted_case(seed, 12, 1, 2, 9, seed % 2)
        found = recover.decode(design, counts, 1, 3, errors)
        assert bool(found.retests) == (found.status == "ambiguous")
        table = np.abs(np.arange(2.0) - counts[:, None])
        truths = sorted(promised(design.to_numpy(), table, 3, errors).competing)
        for (truth,) in truths[:: 1 + len(truths) // 8] if found.retests else ():
            retests = [(pool, int(bool(set(pool) & set(truth)))) for pool in found.retests]
            again = recover.decode(design, counts, 1, 3, errors, retests=retests)
            assert (again.status, again.supports) == ("unique", (truth,))
            ambiguous += 1
    assert ambiguous > 20


@pytest.mark.parametrize(("counts", "errors"), [([None, None], 1), ([1, 0], 7)])
def test_the_retests_settle_it_when_errors_outnumber_the_results(counts, errors):
    found = recover.decode(np.eye(2), counts, sparsity=2, errors=errors)
    retests = [(pool, int(0 in pool)) for pool in found.retests]
    again = recover.decode(np.eye(2), counts, sparsity=2, errors=errors, retests=retests)
    assert (found.status, again.status, again.supports) == ("ambiguous", "unique", ((0,),))


def test_no_retests_are_better_than_too_few():
    found = recover.decode(np.eye(2), [1, 0], sparsity=2, errors=500)
    assert (found.status, found.retests) == ("ambiguous", ())


def test_one_of_sixteen_takes_four_retests():
    found = recover.decode(np.ones((1, 16)), [1], sparsity=1)
    assert (len(found.unresolved), len(found.retests)) == (16, 4)


def test_calls():
    found = recover.decode([[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]], [1, 1, 0], sparsity=2)
    assert found.calls == ("positive", "unresolved", "unresolved", "negative")


def test_the_estimate_covers_a_rate_that_is_known():
    """With each of four samples tested alone, the answer is right just if no result is wrong."""
    found = recover.estimate_success(
        np.eye(4), 1, false_positive=0.05, false_negative=0.3, sparsity=4, trials=400, level=0.999
    )
    assert found.right.low < 0.7 * 0.95**3 < found.right.high
    assert found.settled.count + found.misled.count == found.trials == 400


def test_an_ambiguous_answer_is_not_settled():
    found = recover.estimate_success(np.ones((3, 2)), 1, trials=30)
    assert (found.settled.count, found.misled.count) == (0, 0)
    assert 0 < found.right.count < 30


def test_an_estimate_without_time_says_so():
    found = recover.estimate_success(np.eye(4), 1, time_limit=0)
    assert (found.trials, found.right.low, found.right.high) == (0, 0, 1)


@pytest.mark.parametrize("options", [{"error_rate": 2}, {"level": 1}, {"positives": 5}])
def test_impossible_estimates_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        recover.estimate_success(np.eye(4), **{"positives": 1} | options)


@pytest.mark.parametrize("successes", [0, 7, 20])
def test_the_interval_is_clopper_pearson(successes):
    expected = binomtest(successes, 20).proportion_ci(0.9)
    assert confidence_interval(successes, 20, 0.9) == pytest.approx(tuple(expected))
