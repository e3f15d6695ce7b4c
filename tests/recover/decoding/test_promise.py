"""What ``decode`` promises, against brute force."""

import numpy as np
import pytest
from msgspec.structs import replace

import designkit as dk
import recover
from recover.decoding.decoder import Decoder
from tests import brute
from tests.decoding_cases import (
    TINY,
    broken_promises,
    check_case,
    planted_case,
    promised,
    random_case,
)
from verifiers.deadline import Deadline
from verifiers.errors import OutOfTime
from verifiers.uniqueness import bounding, exact, reduction, splitting

STATUSES = {"unique", "ambiguous", "inconsistent"}


def test_the_default_engine_agrees_with_brute_force():
    assert {check_case(seed) for seed in range(255)} == STATUSES


@pytest.mark.parametrize("engine", ["search", "ilp", "plain-ilp", "enumeration"])
def test_each_engine_agrees_with_brute_force(engine):
    assert {check_case(seed, engine, TINY) for seed in range(1000, 1048)} == STATUSES


def test_asking_of_each_column_agrees_with_listing(monkeypatch):
    monkeypatch.setattr(exact, "_CROWD", 0)
    monkeypatch.setattr(exact, "_BATCH", 1)
    for seed in range(2000, 2120):
        check_case(seed, "search", TINY)


def test_pausing_and_splitting_the_walk_loses_nothing(monkeypatch):
    monkeypatch.setattr(splitting, "_STEPS_PER_TURN", 1)
    monkeypatch.setattr(splitting, "cores", lambda: 2)
    for seed in range(3000, 3060):
        check_case(seed, "search", TINY)


@pytest.mark.parametrize("seed", range(4))
def test_halving_a_rows_candidates_lists_each_family_once(seed, monkeypatch):
    design, _, counts = planted_case(seed, 100, 1, 6, 40, 2)
    problem, _ = Decoder(design, 1, 6, None, True, None).observe(counts).problem(6, None)

    def listed():
        stretches = exact._Families(problem, 2, Deadline()).walk(64)
        return sorted(sorted(family[0]) for slots, _ in stretches for family in slots.tolist())

    monkeypatch.setattr(splitting, "cores", lambda: 1)
    whole = listed()
    monkeypatch.setattr(splitting, "_STEPS_PER_TURN", 100)
    monkeypatch.setattr(splitting, "cores", lambda: 8)
    assert listed() == whole != []


@pytest.mark.parametrize("seed", range(6))
def test_many_candidates_and_many_slots(seed):
    """Too large for brute force, so the ILP is the oracle for the branching on rows."""
    design, _, counts = planted_case(seed, 2 * bounding._MANY_CANDIDATES, 1, 7, 36, 3)
    ours, theirs = (recover.decode(design, counts, 1, 7, engine=e) for e in ("search", "ilp"))
    for name in ("status", "cost", "certain", "possible"):
        assert getattr(ours, name) == getattr(theirs, name)


def test_an_unsound_reduction_is_caught(monkeypatch):
    sound = reduction.affordable_columns
    monkeypatch.setattr(reduction, "affordable_columns", lambda *given: sound(*given)[1:])
    with pytest.raises(AssertionError, match="possible"):
        for seed in range(100):
            check_case(seed, shapes=TINY)


def test_the_comparison_catches_a_false_unique():
    matrix, table = np.ones((1, 2), bool), np.array([[1.0, 0.0]])
    found = replace(recover.decode(matrix, [1], 1, 1), status="unique")
    assert broken_promises(found, promised(matrix, table, 1)) == ["status"]


def test_the_fast_brute_force_matches_the_definition():
    for seed in range(2 * TINY):
        matrix, arguments, table = random_case(seed, TINY)
        sets, size = arguments["components"], arguments["sparsity"]
        families = brute.families(matrix.shape[1], sets, size, allow_empty=sets == 1)
        least = min(table[np.arange(len(table)), brute.counts(matrix, f)].sum() for f in families)
        assert promised(matrix, table, size).cost == pytest.approx(least)


def test_larger_sets_that_fit_better_contradict_the_sparsity():
    found = recover.decode(np.eye(4), [1, 1, 1, 0], sparsity=2)
    assert (found.status, found.cost, found.possible) == ("inconsistent", 1, (0, 1, 2))
    design, _, counts = planted_case(0, 60, 2, 3, 80, 0)
    assert recover.decode(design, counts, 2, 2).status == "inconsistent"


def test_by_default_the_ilp_does_not_stand_in_for_a_search_that_gave_up(monkeypatch):
    def give_up(*_):
        raise OutOfTime

    monkeypatch.setattr(exact, "_list_all", give_up)
    assert recover.decode(np.eye(3), [1, 0, 0], sparsity=1, time_limit=None).status == "unproved"


def test_the_smallest_answer_is_not_unique_for_being_smallest():
    found = recover.decode([[1, 1, 0], [1, 0, 1]], [1, 1], sparsity=2)
    assert (found.status, found.supports) == ("ambiguous", ((0,),))
    assert (found.certain, found.possible) == ((), (0, 1, 2))


def test_rounding_does_not_break_a_tie():
    found = recover.decode([[1]], costs=[[0.1, 0.3], [0.2, 0]], rows=[0, 0], sparsity=1)
    assert (found.status, found.certain) == ("ambiguous", ())


def test_a_huge_cost_does_not_swamp_the_plain_ilp():
    random = np.random.default_rng(1)
    matrix, table = random.random((7, 4)) < 0.4, random.random((7, 3))
    table[0, 2] = 1e15
    found = recover.decode(matrix, None, 2, 2, costs=table, engine="plain-ilp", time_limit=None)
    assert not broken_promises(found, promised(matrix, table, 2))
    assert "solver's word" in found.notes[0]


@pytest.mark.parametrize(("sparsity", "status"), [(150, "unique"), (149, "inconsistent")])
def test_more_slots_than_the_bound_ranks(sparsity, status):
    found = recover.decode(np.eye(150), np.ones(150), 1, sparsity, 0, engine="search")
    assert found.status == status


def test_all_negative_means_no_positives():
    found = recover.decode(np.eye(4), [0, 0, 0, 0], sparsity=2)
    assert (found.status, found.supports, set(found.calls)) == ("unique", ((),), {"negative"})


def test_no_time_gives_no_proof_and_errs_on_the_safe_side():
    design, family, counts = planted_case(0, 500, 3, 5, 250, 10)
    found = recover.decode(design, counts, 3, 5, time_limit=0)
    held = set().union(*family)
    assert (found.status, found.method) == ("unproved", "heuristic")
    assert set(found.certain) <= held <= set(found.possible)


@pytest.mark.parametrize("shape", [(500, 3, 5, 250, 10), (2000, 4, 5, 500, 20)])
def test_the_search_alone_finds_planted_families(shape):
    for seed in range(5):
        design, family, counts = planted_case(seed, *shape)
        found = recover.decode(design, counts, *shape[1:3], prove=False)
        assert (found.status, found.supports) == ("unproved", family)
        assert len(found.mismatches) == shape[-1]


@pytest.mark.parametrize("shape", [(500, 3, 5, 250, 10), (10_000, 1, 20, 600, 6)])
def test_large_instances_are_proved(shape):
    design, family, counts = planted_case(0, *shape)
    found = recover.decode(design, counts, *shape[1:3], time_limit=None, engine="search")
    assert (found.status, found.supports) == ("unique", family)


def test_pbest(real):
    design = dk.load(real / "pbest_48x384_matrix.mat")
    results = dk.load_results(real / "pbest_two_carriers_ct.xlsx", design, ct=40)
    for sparsity in (2, 5):
        found = recover.decode(design, results, sparsity=sparsity)
        assert (found.status, found.supports, found.mismatches) == ("unique", ((71, 141),), (30,))
    assert recover.decode(design, results, sparsity=5, errors=0).status == "inconsistent"
    confusable = brute.counts(design.to_numpy(), [(51, 80, 381)])
    found = recover.decode(design, confusable, sparsity=3)
    assert found.status == "ambiguous"
    assert {51, 80, 381, 219, 224, 293} <= set(found.possible)
