import math
from fractions import Fraction

import numpy as np
import pytest
from msgspec.structs import replace

import designkit as dk
from designkit import bounds
from tests.verifiers.row_program import compare_with_program
from verifiers.bounds import chain, codes, covers, sizes

TWO = dk.CoverFree(t=2)


def test_no_bound_passes_the_optimum_of_an_integer_program():
    results = [compare_with_program(seed) for seed in range(150)]
    assert len({kind for kind, _, _ in results}) == 5
    assert sum(bound == optimum for _, bound, optimum in results) > 50


def test_the_chain_bound_meets_the_classical_designs():
    classical = {10: 13, 11: 17, 12: 20, 13: 26, 15: 42, 16: 48, 17: 68, 18: 69, 22: 176, 23: 253}
    assert {sizes.claim_bound(TWO, n).rows: n for n in classical.values()} == classical
    most = [sizes.most_columns(m, 1, lambda n: sizes.claim_bound(TWO, n)) for m in range(9, 18)]
    assert most == [12, 15, 18, 22, 28, 36, 45, 56, 68]


def run_probability(m, weight, size):
    """That a column's run is one given subset of this size."""
    stops = Fraction(m - weight, m - size) if size < weight else 1
    return stops / Fraction(math.comb(m, size))


@pytest.mark.parametrize("m", [17, 40, 300])
def test_masses_are_those_of_pairing_subsets_and_beat_frankls_count(m):
    weights = np.arange(1, m // 2)
    for weight, at_2, at_3 in zip(
        weights.tolist(), *(chain.masses(t, 1, m, weights) for t in (2, 3)), strict=True
    ):
        upper = range((weight + 1) // 2, weight + 1)
        paired = sum(
            math.comb(weight, s) * run_probability(m, weight, s) / (1 + (2 * s == weight))
            for s in upper
        )
        assert paired * (1 - 1e-7) <= at_2 <= paired
        upper = range(-(-weight // 3), weight + 1)
        frankl = sum(math.comb(weight - 1, s - 1) * run_probability(m, weight, s) for s in upper)
        assert at_3 >= frankl * (1 - 1e-7) or weight > m / 3


@pytest.mark.parametrize(("t", "margin"), [(1, 2), (2, 1), (2, 2), (3, 1), (3, 2), (4, 1)])
def test_a_column_has_its_mass_however_the_others_overlap_it(t, margin):
    """The others' traces are added at random, for as long as no t of them cover too much."""
    random = np.random.default_rng(t)
    for weight, m in [(w, m) for w in range(margin, 9) for m in (w + 2, 3 * w, 40)] * 3:
        unions, shared = [{0} for _ in range(t + 1)], {0}
        order = random.permutation(2**weight).tolist()
        for trace in sorted(order, key=int.bit_count) if random.integers(2) else order:
            grown = [{u | trace for u in unions[0]}]
            while len(grown) < t:
                grown.append({u | trace for u in unions[len(grown)]})
            if max(map(int.bit_count, grown[-1])) <= weight - margin:
                unions = [
                    unions[0],
                    *(old | new for old, new in zip(unions[1:], grown, strict=True)),
                ]
                shared |= {s for s in range(trace + 1) if s & trace == s}
        private = set(range(2**weight)) - shared
        mass = sum(run_probability(m, weight, s.bit_count()) for s in private)
        assert chain.masses(t, margin, m, np.array([weight]))[0] <= mass


def test_the_small_sets_of_every_antichain_on_five_points_are_counted_exactly():
    antichains = [()]
    for new in range(32):
        antichains += [(*old, new) for old in antichains if all(s & new != s for s in old)]
    for sets in range(1, 11):
        small = [sum(s.bit_count() < 2 for s in each) for each in antichains if len(each) == sets]
        assert covers.most_small_sets(5, sets) == max(small)
    assert covers.most_small_sets(7, 27) == 2


def test_the_programs_and_johnson_meet_the_perfect_codes():
    for words, length, distance in [(4096, 24, 8), (4096, 23, 7), (256, 16, 6), (16, 7, 3)]:
        assert [codes.exceeds_program(words + more, length, distance) for more in (0, 1)] == [
            False,
            True,
        ]
    assert [codes.exceeds_constant_weight_program(n, 24, 12, 8) for n in (2576, 2577)] == [
        False,
        True,
    ]
    assert codes.johnson(24, 8, 4) == 759 and codes.johnson(11, 3, 1) == 18


def test_limits_raise_the_bound_to_that_of_triple_systems():
    assert bounds.fewest_rows(TWO, 100, max_pools_per_sample=3).rows == 25
    assert bounds.fewest_rows(TWO, 100, max_pool_size=12).rows == 25
    assert bounds.most_columns(TWO, 14, max_pools_per_sample=3) == 28


def test_the_planner_uses_stored_proofs():
    plan = dk.plan(TWO, n=27)
    assert (plan.rows, plan.lower_bound.rows) == (
        14,
        14,
    ) and "stored proof" in plan.lower_bound.reason
    assert [dk.plan(TWO, m=m).most_columns for m in (10, 13, 14, 15, 17)] == [13, 26, 28, 42, 68]
    with pytest.raises(dk.Impossible):
        dk.plan(dk.Separable(t=3), n=27, m=13)  # it would be 2-disjunct


@pytest.mark.parametrize("path", sorted(bounds.REFUTATIONS.glob("*.proof")), ids=lambda p: p.stem)
def test_the_stored_proofs_check_and_no_entry_contradicts_them(path):
    proof = dk.searching.load_proof(path)
    assert proof.evidence == "re-run" or proof.check(None) == "holds"
    assert not dk.catalog.entries(proof.claim, min_columns=proof.columns, max_rows=proof.rows)


@pytest.mark.parametrize(
    "stem", ["cff-t2-12x21", "separable-t2-exactly-9x18", "resolvable-l2-k1-6x16"]
)
def test_the_search_still_rebuilds_stored_trees_to_their_hashes(stem):
    """The proofs that ship as a hash rely on this."""
    proof = dk.searching.load_proof(bounds.REFUTATIONS / f"{stem}.proof")
    named = replace(proof, trees=[replace(tree, labels=[]) for tree in proof.trees])
    assert (named.evidence, named.check(None)) == ("re-run", "holds")


def test_a_users_proof_counts_only_if_it_checks():
    claim = dk.Resolvable(components=2, sparsity=3, distance=2)
    result, before = dk.search(claim, n=3, method="exact"), dk.plan(claim, n=3).lower_bound.rows
    entry = dk.catalog.add(result.design, claim, "mine", proof=result.proof)
    assert dk.plan(claim, n=3).lower_bound.rows == entry.rows > before
    bounds._is_confirmed.cache_clear()
    entry.proof_path.write_text(
        dk.searching.Proof(claim=claim, rows=entry.rows - 1, columns=3).to_text()
    )
    assert dk.plan(claim, n=3).lower_bound.rows == before
