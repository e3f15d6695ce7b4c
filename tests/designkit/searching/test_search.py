import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import designkit as dk
from designkit.searching import rounds
from designkit.searching.groups.families import random_group
from designkit.searching.groups.permutations import generate, random_action
from designkit.searching.packing.geometries import geometries
from designkit.searching.packing.packer import Packer
from designkit.searching.packing.shapes import Shape
from designkit.searching.trials import Candidate, from_ones
from tests import brute
from verifiers.deadline import Deadline

TWO = dk.CoverFree(t=2)
AFRESH = {"from_scratch": True, "time_limit": None, "jobs": 1}
SAMPLE = Path(__file__).parent / "samples" / "version-1.json"


def largest_overlap(candidate):
    ones = candidate.ones().astype(np.float32)
    return np.triu(ones @ ones.T, 1).max()


@pytest.mark.parametrize(
    ("claim", "method", "rows", "columns"),
    [
        (TWO, "orbits", 13, 26),
        (TWO, "local", 9, 12),
        (dk.CoverFree(t=2, r=2), "orbits", 14, 8),
        (dk.CoverFree(t=2, r=2), "local", 22, 8),
        (dk.RUFF(t=2, alpha="1/2"), "orbits", 21, 21),
        (dk.RUFF(t=1, alpha="1/2", weight=4), "local", 12, 8),
        (dk.RobustCoverFree(t=2, alpha="1/50"), "local", 16, 10),
        (dk.Resolvable(components=2, sparsity=2), "local", 12, 8),
        (dk.Resolvable(components=2, sparsity=2), "orbits", 16, 8),
        (dk.Resolvable(components=3, sparsity=1, distance=3), "local", 12, 7),
        (dk.Separable(t=2), "local", 8, 12),
    ],
    ids=str,
)
def test_each_method_finds_each_kind(claim, method, rows, columns):
    result = dk.search(claim, columns, rows, method=method, rounds=4, **AFRESH)
    assert (result.status, result.improved) == ("found", True)
    assert result.design.shape[0] <= rows
    assert result.design.shape[1] == columns
    assert brute.holds(result.design.to_numpy(), claim)


@pytest.mark.parametrize("seed", range(6))
def test_orbits_under_any_group_form_a_packing(seed):
    random, shape = np.random.default_rng(seed), [Shape(19, 4, 2), Shape(16, 5, 3)][seed % 2]
    group = random_group(shape.rows, 3, 60, random)
    assert group.order % generate(random_action(group, 25, random)).order == 0
    packer = Packer(shape, group)
    packer.anneal(10**5, 0.2, random, Deadline())
    base, moves = (list(map(tuple, a.tolist())) for a in (packer.base_blocks, group.generators))
    if base:
        found = Candidate(shape.rows, packer.size, base, "", moves)
        assert found.is_well_formed()
        assert largest_overlap(found) < shape.strength


@pytest.mark.parametrize("shape", [Shape(28, 5, 2), Shape(45, 7, 3)])
def test_classical_starts_are_packings(shape):
    built = [geometry.build() for geometry in geometries(shape)]
    assert len(built) > 2
    assert all(largest_overlap(candidate) == shape.strength - 1 for candidate in built)


def test_a_prescribed_group_permutes_the_columns():
    shift = np.roll(np.arange(13), 1)
    matrix = dk.search(TWO, m=13, group=[shift.tolist()], rounds=1, jobs=1).design.to_numpy()
    assert matrix.shape == (13, 26)
    assert set(map(tuple, matrix.T)) == set(map(tuple, matrix[shift].T))


def test_a_seed_gives_one_design_on_one_core_or_two():
    options = {"m": 12, "method": "orbits", "rounds": 1, "from_scratch": True, "time_limit": None}
    first, again, other = (
        dk.search(TWO, seed=seed, jobs=jobs, **options).design
        for seed, jobs in [(1, 1), (1, 2), (2, 1)]
    )
    assert first == again != other


def test_a_false_find_never_gets_past_the_verifier(monkeypatch):
    false = from_ones(np.tri(30, 10, dtype=bool), "a fault")
    monkeypatch.setattr(rounds, "_run_trial", lambda _: false)
    result = dk.search(TWO, m=10, method="orbits", rounds=1, **AFRESH)
    assert (result.status, result.design) == ("undecided", None)


def test_it_starts_from_the_best_known_design_and_stops_at_a_bound():
    known = dk.search(TWO, m=23, time_limit=0)
    assert (known.status, known.improved, known.design.shape) == ("found", False, (23, 253))
    assert dk.search(dk.CoverFree(t=1), n=20, time_limit=None).status == "optimal"
    assert dk.search(TWO, n=100, m=5, time_limit=None).status == "impossible"


def test_a_version_1_checkpoint_resumes(tmp_path):
    path = shutil.copy(SAMPLE, tmp_path)
    result = dk.search(TWO, m=10, checkpoint=path, from_scratch=True, time_limit=0)
    assert (result.rounds, result.design.shape) == (1, (10, 13))
    with pytest.raises(dk.InputError, match="another search"):
        dk.search(TWO, m=11, checkpoint=path)


def test_a_checkpoint_is_not_believed(tmp_path):
    state, path = json.loads(SAMPLE.read_text()), tmp_path / "state.json"
    state["best"] |= {
        "base": [[0, row] for row in range(1, 10)] * 2,
        "generators": [],
        "columns": 18,
    }
    path.write_text(json.dumps(state))
    assert dk.search(TWO, m=10, checkpoint=path, time_limit=0).design.shape[1] == 13


def test_a_damaged_checkpoint_gives_a_clean_error_and_is_left_alone(tmp_path):
    random, path, text = np.random.default_rng(0), tmp_path / "state.json", SAMPLE.read_text()
    for _ in range(100):
        at = random.integers(len(text))
        path.write_text(damaged := text[:at] + random.choice(["", "99", "-", "["]) + text[at + 1 :])
        try:
            design = dk.search(TWO, m=10, checkpoint=path, from_scratch=True, time_limit=0).design
        except dk.InputError:
            assert path.read_text() == damaged
        else:
            assert design is None or dk.verify(design, TWO)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give the number"),
        ({"m": 10**6}, "at most"),
        ({"m": 300}, "searches stop"),
        ({"m": 10, "method": "luck"}, "method must be"),
        ({"m": 10, "jobs": 0}, "jobs"),
        ({"m": 9, "group": [[0] * 9]}, "permutation"),
        ({"m": 12, "group": [[*range(1, 12), 0], [1, 0, *range(2, 12)]]}, "limit"),
        ({"m": 30, "method": "exact"}, "too large"),
    ],
)
def test_a_bad_request_is_refused(arguments, message):
    with pytest.raises(dk.InputError, match=message):
        dk.search(TWO, **arguments)
