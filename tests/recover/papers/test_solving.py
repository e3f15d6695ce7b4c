"""From exact counts to supports."""

from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import designkit as dk
import recover
from recover import papers
from recover.papers import Occurrences
from tests import brute
from verifiers.verdict import as_family

N = 5
SQUARE = ((0,), (0, 1), (0, 1, 2), (0, 2))
families = st.lists(st.sets(st.integers(0, N - 1), min_size=1), min_size=1, max_size=5).map(
    as_family
)


def indicators(family):
    return np.array([np.isin(range(N), support) for support in set(family)], int)


def is_identifiable(family, p):
    def stands_out(row, later):
        return any(
            (later[:, chosen] != row[list(chosen)]).any(axis=1).all()
            for chosen in combinations(range(N), p)
        )

    orders = map(np.array, permutations(indicators(family)))
    return any(all(stands_out(row, o[i + 1 :]) for i, row in enumerate(o)) for o in orders)


@given(families)
def test_occ_by_inclusion_and_exclusion(family):
    table = Occurrences.of(family, 3)
    for chosen, pattern in product(combinations(range(N + 1), 3), product((0, 1), repeat=3)):
        expected = sum(tuple(c in support for c in chosen) == pattern for support in family)
        assert table.occ(chosen, pattern) == expected


@given(families, st.integers(0, 2))
def test_algorithm_1_succeeds_just_when_identifiable(family, p):
    table = Occurrences.of(family, p + 1)
    if is_identifiable(family, p):
        assert papers.identifiable_supports(table, p) == family
    else:
        assert p < len(family).bit_length() - 1
        with pytest.raises(recover.BrokenAssumption, match=f"not {p}-identifiable"):
            papers.identifiable_supports(table, p)


@given(families, st.integers(0, 99))
def test_algorithm_2_succeeds_just_when_flip_independent(family, seed):
    lifted = np.c_[indicators(family), np.ones(len(set(family)))]
    if np.linalg.matrix_rank(lifted) == len(lifted):
        assert papers.flip_independent_supports(Occurrences.of(family, 3), seed) == family
    else:
        with pytest.raises(recover.BrokenAssumption, match="not flip-independent"):
            papers.flip_independent_supports(Occurrences.of(family, 3), seed)


@given(families)
def test_algorithm_3_needs_nothing_at_rank_2(family):
    assert papers.kruskal_supports(Occurrences.of(family, N)) == family


def test_each_names_its_broken_assumption():
    table = Occurrences.of(SQUARE, 5)
    with pytest.raises(recover.BrokenAssumption, match="not 1-identifiable"):
        papers.identifiable_supports(table, p=1)
    with pytest.raises(recover.BrokenAssumption, match="not flip-independent"):
        papers.flip_independent_supports(table)
    with pytest.raises(recover.BrokenAssumption, match="Kruskal rank is below 4"):
        papers.kruskal_supports(table, rank=4)
    assert papers.kruskal_supports(table, rank=3) == papers.identifiable_supports(table) == SQUARE


def test_counts_from_a_ruff_and_a_cff():
    ruff = dk.generate(dk.RUFF(t=4, alpha="1/2"), n=200, verify=False).to_numpy()
    cff = dk.generate(dk.CoverFree(r=2, t=4), n=200, verify=False).to_numpy()
    assert len(ruff) < 200
    random = np.random.default_rng(0)
    for _ in range(20):
        pool = random.choice(200, 4, replace=False)
        family = as_family(random.choice(pool, 2, replace=False) for _ in range(3))
        singles = papers.single_counts(ruff, brute.counts(ruff, family))
        assert (singles == np.bincount(np.ravel(family), minlength=200)).all()
        table = papers.union_counts(cff, brute.counts(cff, family), np.flatnonzero(singles), 3, 2)
        assert table == Occurrences.of(family, 2)


def test_a_weak_design_or_a_short_table_is_named():
    with pytest.raises(recover.BrokenAssumption, match="not cover-free enough"):
        papers.union_counts(np.eye(3), [1, 1, 1], [0, 1, 2], 3, 2)
    with pytest.raises(dk.InputError, match="sets of 3"):
        papers.flip_independent_supports(Occurrences.of(SQUARE, 2))
