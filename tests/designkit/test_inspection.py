import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import designkit as dk
from designkit.inspection import Interval
from tests import brute


def agrees(matrix):
    found, columns = dk.inspect(matrix), matrix.shape[1]
    margins = [brute.least_margin(matrix, 1, t) for t in range(1, columns)]
    largest = sum(margin > 0 for margin in margins)
    separable = sum(brute.holds(matrix, dk.Separable(t=t)) for t in range(1, columns + 1))
    overlap = np.triu(matrix.T.astype(int) @ matrix, 1).max()
    assert found.exact
    assert (found.largest_t.low, found.separable.low) == (largest, separable)
    assert found.largest_overlap.low == overlap
    listed = [each.margin.low for each in found.margins]
    assert listed + listed[-1:] * (largest - len(listed)) == margins[:largest]
    assert all(each.errors.low == (each.margin.low - 1) // 2 for each in found.margins)


@given(arrays(bool, st.tuples(st.integers(1, 8), st.integers(1, 5))))
def test_degenerate_matrices_match_brute_force(matrix):
    agrees(matrix)


def test_random_matrices_match_brute_force():
    for seed in range(25):
        agrees(np.random.default_rng(seed).random((10 + 3 * seed, 7)) < 0.35)


def test_empty_and_duplicate_lines():
    found = dk.inspect([[1, 0, 1, 0], [0, 0, 0, 0], [1, 0, 1, 1], [1, 0, 1, 0]])
    assert (found.empty_rows, found.empty_columns) == ((1,), (1,))
    assert (found.duplicate_rows, found.duplicate_columns) == (((0, 3),), ((0, 2),))
    assert found.column_weights == Interval(0, 3)


def test_without_time_the_intervals_hold_the_truth():
    matrix = np.random.default_rng(0).random((80, 12)) < 0.25
    rough, exact = dk.inspect(matrix, time_limit=0), dk.inspect(matrix)
    assert not rough.exact
    for name in ("largest_t", "separable", "largest_overlap"):
        assert getattr(rough, name).low <= getattr(exact, name).low <= getattr(rough, name).high
    for wide, narrow in zip(rough.margins, exact.margins, strict=False):
        assert wide.margin.low <= narrow.margin.low <= wide.margin.high


def test_without_time_the_margins_stop_at_the_weight():
    matrix = np.vstack([np.eye(500), np.ones((2, 500))])
    assert len(dk.inspect(matrix, time_limit=0).margins) == 2
