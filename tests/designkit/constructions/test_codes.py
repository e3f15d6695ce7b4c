import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import designkit as dk
from designkit.constructions.reed_solomon import longest
from designkit.constructions.tails import log_fewer_than
from designkit.fields import finite_field, prime_power

FIELDS = [q for q in range(2, 33) if prime_power(q)]


@pytest.mark.parametrize("q", [*FIELDS, 49, 64, 81])
def test_field_axioms(q):
    field = finite_field(q)
    x, y, z = np.ix_(field.elements, field.elements, field.elements)
    add, multiply = field.add, field.multiply
    assert (multiply(x, add(y, z)) == add(multiply(x, y), multiply(x, z))).all()
    assert (add(x, add(y, z)) == add(add(x, y), z)).all()
    assert (add(x, field.negate(x)) == 0).all()
    assert (multiply(x[1:], field.power(x[1:], -1)) == 1).all()


@pytest.mark.parametrize("q", FIELDS)
def test_the_longest_reed_solomon_codes_have_their_distance(q):
    for dimension in range(2, min(q, 4) + 1):
        if q**dimension <= 1100:
            design = dk.reed_solomon(q, dimension, longest(q, dimension))
            entries = design.to_numpy().astype(np.float32)
            assert design.shape == (q * longest(q, dimension), q**dimension)
            assert np.triu(entries.T @ entries, 1).max() == dimension - 1
            assert dk.verify(design, design.provenance.claim)


@pytest.mark.parametrize(
    "parameters, cause",
    [
        ((6, 2, 3), "not a prime power"),
        ((5, 2, 7), "at most 6 positions"),
        ((5, 3, 7), "at most 6 positions"),
        ((3, 4, 4), "dimension"),
        ((5, 3, 2), "length"),
        ((5.0, 2, 3), "whole number"),
        ((101, 9, 20), "too many"),
    ],
)
def test_bad_codes_are_refused(parameters, cause):
    with pytest.raises(dk.InputError, match=cause):
        dk.reed_solomon(*parameters)


@given(st.integers(1, 12), st.integers(1, 150), st.integers(1, 19))
def test_binomial_tails_are_exact(successes, trials, twentieths):
    chance = Fraction(twentieths, 20)
    terms = range(min(successes, trials + 1))
    exact = sum(math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in terms)
    stated = log_fewer_than(successes, trials, float(chance))
    assert stated >= math.log(exact) - 1e-9
    assert stated == 0 or stated == pytest.approx(math.log(exact), abs=1e-6)


def test_threads_build_the_same_design(monkeypatch):
    plan = dk.plan(dk.CoverFree(t=2), n=20_000)
    alone = plan.build(verify=True)
    monkeypatch.setattr("designkit.constructions.codes._CHUNK", 1000)
    monkeypatch.setattr("designkit.constructions.codes.cores", lambda: 3)
    assert plan.method == "concatenation"
    assert plan.build() == alone
