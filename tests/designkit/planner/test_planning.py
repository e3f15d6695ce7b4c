from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import designkit as dk
from designkit.bounds import fewest_rows
from designkit.constructions.matrices import all_ones
from designkit.constructions.reductions import separating_size
from designkit.planner import methods
from tests import brute
from verifiers.errors import OutOfTime

few = st.integers(1, 3)
small_alpha = st.sampled_from(["0", "0.005", "0.02", "0.05"])
claims = st.one_of(
    st.builds(dk.CoverFree, t=few, r=few, margin=few),
    st.builds(
        dk.RUFF,
        t=few,
        alpha=st.sampled_from(["1/4", "1/2", "0.9", "1"]),
        weight=st.none() | st.integers(1, 9),
    ),
    st.builds(dk.RobustCoverFree, t=few, r=st.integers(1, 2), alpha=small_alpha),
    st.builds(
        dk.Resolvable, components=st.integers(1, 2), sparsity=st.integers(1, 2), distance=few
    ),
    st.builds(dk.Resolvable, components=few, sparsity=st.just(1), alpha=small_alpha),
    st.builds(dk.Separable, t=few),
)
limits = st.none() | st.integers(1, 8)
KINDS = [
    dk.CoverFree(t=2),
    dk.CoverFree(r=2, t=2),
    dk.RUFF(t=2, alpha="1/2"),
    dk.RUFF(t=2, alpha="1/2", weight=8),
    dk.RobustCoverFree(t=2, alpha=0.01),
    dk.Resolvable(components=2, sparsity=1, distance=3),
    dk.Resolvable(components=2, sparsity=2),
    dk.Separable(t=2),
]


@settings(max_examples=120)
@given(claims, st.integers(3, 10), limits, limits)
def test_small_plans_build_what_they_promise(claim, n, pool, weight):
    try:
        plan = dk.plan(claim, n, max_pool_size=pool, max_pools_per_sample=weight)
    except (dk.Impossible, dk.NoKnownRecipe):
        assert pool or weight or getattr(claim, "alpha", 0)
        return
    if plan.rows > 3000:
        return
    matrix = plan.build(verify=False).to_numpy()
    assert matrix.shape == (plan.rows, n)
    assert plan.lower_bound.rows <= plan.rows
    assert matrix.sum(1).max() <= plan.max_pool_size <= (pool or n)
    assert matrix.sum(0).max() <= plan.max_pools_per_sample <= (weight or plan.rows)
    assert brute.holds(matrix, claim)


@given(
    few, few, st.integers(20, 400), st.none() | st.integers(4, 64), st.none() | st.integers(6, 12)
)
def test_lab_limits_are_kept(t, margin, n, pool, weight):
    claim = dk.CoverFree(t=t, margin=margin)
    plan = dk.plan(claim, n, max_pool_size=pool, max_pools_per_sample=weight)
    design = plan.build(verify=True)
    assert design.shape == (plan.rows, n) and plan.lower_bound.rows <= plan.rows
    assert design.to_numpy().sum(1).max() <= (pool or n)
    assert design.to_numpy().sum(0).max() <= (weight or plan.rows)


@pytest.mark.parametrize("claim", KINDS, ids=str)
def test_planning_by_rows_agrees_with_planning_by_columns(claim):
    rows = dk.plan(claim, n=60).rows
    columns = dk.plan(claim, m=rows).columns
    assert columns >= 60
    assert dk.plan(claim, n=columns).rows <= rows < dk.plan(claim, n=columns + 1).rows


@pytest.mark.parametrize("claim", KINDS, ids=str)
def test_a_billion_columns_are_planned_without_building(claim):
    plan = dk.plan(claim, n=10**9)
    assert plan.basis is not dk.Basis.PROBABLE and plan.lower_bound.rows <= plan.rows < 10**6
    with pytest.raises(dk.InputError, match="too large to build"):
        plan.build()


@pytest.mark.parametrize(
    "t, margin, columns, rows",
    [(1, 1, 1000, 13), (2, 1, 253, 23), (3, 1, 384, 49), (3, 3, 384, 63), (25, 1, 10**6, 5148)],
)
def test_known_sizes_are_reached(t, margin, columns, rows):
    assert dk.plan(dk.CoverFree(t=t, margin=margin), columns).rows <= rows


def test_a_large_alpha_is_met_by_a_whole_code():
    claim = dk.Resolvable(components=2, sparsity=1, alpha=0.2)
    design = dk.generate(claim, 30, verify=True)
    assert design.shape[0] <= 63 and brute.holds(design, claim)
    assert dk.plan(claim, 10**9).basis is dk.Basis.THEOREM


def test_astronomical_offers_are_passed_over():
    assert dk.plan(dk.RUFF(t=30, alpha="1e-6"), 10**12).rows <= 10**12


def test_a_large_design_has_the_overlaps_of_its_code():
    design = dk.generate(dk.CoverFree(t=5), 200_000, method="reed-solomon")
    matrix = design.to_scipy()
    sample = [0, 77_777, 199_999]
    shared = (matrix.T @ matrix[:, sample]).toarray()
    weight = shared.max()
    shared[sample, range(3)] = 0
    assert 5 * shared.max() < weight


@pytest.mark.parametrize("claim", KINDS, ids=str)
def test_random_designs_are_verified_and_seeded(claim):
    plan = dk.plan(claim, 10, method="random")
    first, again, other = plan.build(seed=1), plan.build(seed=1), plan.build(seed=2)
    assert first == again != other
    assert first.shape == other.shape == (plan.rows, 10)
    assert (first.provenance.basis, first.provenance.seed) == (dk.Basis.COMPUTATION, 1)
    assert brute.holds(first, claim) and brute.holds(other, claim)


def test_repairs_beat_the_union_bound():
    assert dk.plan(dk.CoverFree(r=2, t=2), 100, method="random").rows < 264


def test_a_random_design_too_large_to_verify_is_only_probable():
    provenance = dk.generate(dk.CoverFree(t=8), 5000, method="random").provenance
    assert provenance.basis is dk.Basis.PROBABLE and 0 < provenance.failure_probability <= 1e-6


def test_a_probable_design_is_named_but_never_chosen_over_a_proved_one():
    plan = dk.plan(dk.CoverFree(r=4, t=4), 10**4)
    assert plan.basis is not dk.Basis.PROBABLE and "only likely" in plan.note
    assert plan.runners_up[0].method == "random" and plan.runners_up[0].rows < plan.rows


def test_the_papers_size_claims_nothing_that_fails():
    # With its unstated constant set to 1, the formula gives too few rows.
    design = dk.generate(dk.CoverFree(t=2), 60, method="paper")
    assert not brute.holds(design, dk.CoverFree(t=2))
    assert design.provenance.claim is None and design.provenance.basis is None


def test_the_check_catches_a_wrong_construction():
    plan = dk.plan(dk.CoverFree(t=2), 12)
    wrong = replace(plan._chosen, build=lambda job: all_ones(plan.rows, 12))
    with pytest.raises(RuntimeError, match="fails"):
        dk.Plan(**vars(plan) | {"_chosen": wrong}).build()


def test_insisting_on_a_check_fails_when_time_runs_out():
    with pytest.raises(OutOfTime):
        dk.generate(dk.CoverFree(r=3, t=4), 500, verify=True, time_limit=0)


def test_impossible_and_unknown_are_different_answers():
    claim = dk.CoverFree(t=3)
    with pytest.raises(dk.Impossible, match="needs at least"):
        dk.plan(claim, n=384, m=15)
    with pytest.raises(dk.NoKnownRecipe, match="the smallest has"):
        dk.plan(claim, n=384, m=45)
    with pytest.raises(dk.Impossible, match="alpha must be below"):
        dk.plan(dk.RobustCoverFree(t=3, alpha=0.2), n=100)


def test_a_design_past_the_planners_reach_is_not_called_impossible():
    with pytest.raises(dk.NoKnownRecipe, match="planning stops"):
        dk.plan(dk.CoverFree(r=1000, t=1000), 10**6)


def test_an_alpha_too_small_for_a_float_is_planned():
    assert dk.plan(dk.RUFF(t=2, alpha="1e-400"), 50).rows == 50


def test_a_random_design_is_refused_by_its_true_number_of_ones(monkeypatch):
    plan = dk.plan(dk.CoverFree(t=25), 1000, method="random")
    ones = plan.build(verify=False).matrix.nnz
    monkeypatch.setattr("designkit.planner.plans.MAX_ONES", ones // 2)
    with pytest.raises(dk.InputError, match="too large to build"):
        plan.build(verify=False)


def test_a_random_design_too_tall_to_verify_is_only_probable():
    plan = dk.plan(dk.CoverFree(t=2, margin=10**6), 100, method="random")
    assert plan.basis is dk.Basis.PROBABLE


@pytest.mark.parametrize("t, columns, pool", [(1, 96, 8), (2, 96, 4), (3, 384, 8)])
def test_small_pools_meet_the_lower_bound(t, columns, pool):
    plan = dk.plan(dk.CoverFree(t=t), columns, max_pool_size=pool)
    assert plan.rows == plan.lower_bound.rows == columns * (t + 1) // pool
    assert plan.build(verify=True).to_numpy().sum(1).max() == pool


def test_testing_each_item_alone_is_said_to_be_best():
    assert "alone is the best:" in dk.plan(dk.CoverFree(t=5), 20).note


def test_the_planner_uses_the_users_catalog(tmp_path, monkeypatch):
    monkeypatch.setenv("DESIGNKIT_CATALOG", str(tmp_path))
    claim = dk.CoverFree(r=5, t=5)
    with pytest.raises(dk.NoKnownRecipe):
        dk.plan(claim, 10, method="catalog")
    design = dk.generate(claim, 10)
    dk.catalog.add(design, claim, "mine")
    assert "mine" in dk.plan(claim, 10, method="catalog").recipe


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ({}, "give the number"),
        ({"n": 0}, "n must be"),
        ({"n": 2.5}, "n must be"),
        ({"n": 10**13}, "at most"),
        ({"m": -1}, "m must be"),
        ({"n": 9, "max_pool_size": 0}, "max_pool_size"),
        ({"n": 9, "method": "magic"}, ", ".join(methods())),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(dk.InputError, match=cause):
        dk.plan(dk.CoverFree(t=2), **arguments)


@pytest.mark.parametrize("components, sparsity, n", [(2, 3, 4), (3, 3, 4), (4, 3, 4), (3, 4, 5)])
def test_small_sets_tell_families_apart(components, sparsity, n):
    def rows_up_to(size):
        sets = [c for k in range(1, size + 1) for c in combinations(range(n), k)]
        return [[column in chosen for column in range(n)] for chosen in sets]

    size = separating_size(components, sparsity)
    assert brute.least_distance(rows_up_to(size), components, sparsity) >= 1
    assert brute.least_distance(rows_up_to(size - 1), components, sparsity) == 0


@pytest.mark.parametrize("n", [2, 3, 4])
def test_no_tiny_matrix_beats_a_lower_bound(n):
    tested = [
        *(dk.CoverFree(r=r, t=t, margin=e) for r, t, e in product((1, 2), repeat=3)),
        *(dk.Resolvable(components=c, sparsity=k) for c, k in product((1, 2), repeat=2)),
        dk.RobustCoverFree(t=1, alpha=Fraction(1, 10)),
        dk.RUFF(t=1, alpha="1/2"),
        dk.Separable(t=2),
    ]
    patterns = list(product((0, 1), repeat=n))
    for claim in tested:
        rows = min(fewest_rows(claim, n).rows - 1, 3)
        matrices = combinations_with_replacement(patterns, rows) if rows else ()
        assert not any(brute.holds(np.array(matrix), claim) for matrix in matrices), claim


def test_no_catalog_design_beats_a_lower_bound():
    for entry in dk.catalog.entries():
        limits = entry.max_row_weight, entry.max_column_weight
        assert fewest_rows(entry.claim, entry.columns, *limits).rows <= entry.rows, entry.name


@pytest.mark.parametrize("pool", [1, 2, 3])
def test_a_stated_weight_is_made_up_within_the_pool_size(pool):
    claim = dk.RUFF(t=4, alpha=1, weight=3)
    design = dk.generate(claim, 5, max_pool_size=pool, verify=False)
    assert dk.verify(design, claim) and design.to_numpy().sum(axis=1).max() <= pool
