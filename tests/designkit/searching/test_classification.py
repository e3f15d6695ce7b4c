import hashlib
import zlib
from collections import Counter
from itertools import permutations
from math import factorial
from unittest import mock

import numpy as np
import pytest
from msgspec.structs import replace

import designkit as dk
from designkit.canonical import automorphisms
from designkit.searching.exact import cubes, sat
from designkit.searching.exact.classification import classify
from designkit.searching.exact.synthesis import synthesize
from tests import brute
from verifiers.deadline import Deadline
from verifiers.nonexistence import tree
from verifiers.nonexistence.cases import cases
from verifiers.nonexistence.levels import UNIT, proved_cuts
from verifiers.nonexistence.proofs import tree_hash

TWO = dk.CoverFree(t=2)
SIDON = dk.Resolvable(components=2, sparsity=1)


def as_matrix(columns, rows):
    return np.array(columns)[None] >> np.arange(rows)[:, None] & 1


def labelled_designs(claim, rows, n):
    """Every set of n columns that holds. A set can hold only if its first columns do."""
    found, least = [()], getattr(claim, "r", 1) + 1 + getattr(claim, "exactly", 0)
    for size in range(1, n + 1):
        found = [(*s, x) for s in found for x in range(max(s, default=-1) + 1, 2**rows)]
        if size >= least:
            found = [s for s in found if brute.holds(as_matrix(s, rows), claim)]
    return found


def orbit(design, complements):
    ones = design.to_numpy().astype(int)
    columns = ((2 ** np.array(order)) @ ones for order in permutations(range(len(ones))))
    flips = range(2 ** len(ones) if complements else 1)
    return {tuple(sorted(each ^ flip)) for each in columns for flip in flips}


@pytest.mark.parametrize(
    ("claim", "rows", "n"),
    [
        (dk.CoverFree(t=1), 4, 4),
        (dk.CoverFree(t=1, margin=2), 5, 2),
        (TWO, 5, 4),
        (dk.CoverFree(t=1, r=2), 4, 3),
        (dk.RUFF(t=1, alpha="1/2"), 5, 3),
        (dk.RobustCoverFree(t=1, alpha="1/10"), 5, 2),
        (dk.Separable(t=2), 4, 3),
        (dk.Separable(t=1, distance=2), 4, 4),
        (dk.Separable(t=2, exactly=True), 4, 4),
        (SIDON, 4, 4),
        (dk.Resolvable(components=3, sparsity=1, distance=2), 4, 3),
        (dk.Resolvable(components=2, sparsity=2), 4, 2),
    ],
    ids=str,
)
def test_the_classes_hold_every_design_of_brute_force_once(claim, rows, n):
    found = classify(claim, n, rows, jobs=1, time_limit=None)
    listed = [each for design in found.designs for each in orbit(design, found.complements)]
    assert found.complete and listed
    assert Counter(listed) == Counter(labelled_designs(claim, rows, n))


def test_the_largest_2_disjunct_matrices_are_as_many_as_in_oeis_a303977():
    sizes = [(8, 8), (9, 12), (10, 13), (11, 17), (12, 20)]
    found = [classify(TWO, n, m, jobs=1).designs for m, n in sizes]
    assert list(map(len, found)) == [4, 1, 5, 2, 5]
    assert factorial(9) // automorphisms(found[1][0]).order == 840  # labelled triple systems


def test_the_largest_separable_matrices_are_as_many_as_in_oeis_a054962():
    claim, counts = dk.Separable(t=2, exactly=True), []
    for m, n in [(5, 6), (6, 8), (7, 10)]:
        designs = classify(claim, n, m, jobs=1).designs
        counts.append(sum(factorial(m) // automorphisms(design).order for design in designs))
    assert counts == [13, 120, 1680]


def test_no_penalty_or_split_into_cubes_loses_a_design(monkeypatch):
    (case,) = cases(TWO, 10, 12)
    expected = cubes.survey(case, Deadline(), first_only=False).designs
    monkeypatch.setattr(tree, "_WIDE", 8)
    monkeypatch.setattr(tree, "_BATCH", 3)
    monkeypatch.setattr(tree, "_FIRST_ROOM", 1024)
    for penalty in (0, 6, 11):
        cuts = replace(proved_cuts(case), penalty=penalty)
        assert cubes.survey(case, Deadline(), first_only=False, cuts=cuts).designs == expected


@pytest.mark.parametrize(
    ("claim", "rows", "most"),
    [(SIDON, 4, 7), (dk.Separable(t=2, exactly=True), 5, 6), (dk.CoverFree(t=1, margin=2), 6, 4)],
)
def test_trees_and_sat_agree(claim, rows, most):
    for n in (most, most + 1):
        by_sat = isinstance(sat.solve(claim, rows, n, Deadline()), np.ndarray)
        assert by_sat == bool(classify(claim, n, rows, jobs=1).designs) == (n == most)


@pytest.fixture(scope="module")
def proof():
    return synthesize(TWO, 10, 14, Deadline())


def with_labels(proof, labels):
    """A forger can mend the hash."""
    digest = tree_hash(hashlib.sha256(part).hexdigest() for part in labels)
    packed = list(map(zlib.compress, labels))
    return replace(proof, trees=[replace(proof.trees[0], labels=packed, sha256=digest)])


def test_a_tree_proves_only_its_own_size(proof):
    assert (proof.evidence, proof.check()) == ("tree", "holds")
    assert dk.searching.Proof.from_text(proof.to_text()) == proof
    for false in [{"columns": 13}, {"rows": 11}, {"trees": []}, {"claim": dk.CoverFree(t=1)}]:
        assert replace(proof, **false).check() == "fails"
    assert proof.check(0) == "undecided"


def test_a_tree_may_not_assume_stronger_cuts(proof):
    stored = proof.trees[0]
    masses = stored.cuts.masses
    for change in [
        {"masses": masses[:-1]},
        {"masses": (UNIT,) * len(masses)},
        {"penalty": -1},
        {"most_close": -1},
    ]:
        forged = replace(stored, cuts=replace(stored.cuts, **change))
        assert replace(proof, trees=[forged]).check() == "fails"


def test_no_labels_refute_a_size_that_exists(proof):
    (case,) = cases(TWO, 10, 13)
    found = cubes.survey(case, Deadline(), first_only=False)
    false = replace(proof, columns=13, trees=[found.as_proof()])
    trunk, random = (
        np.frombuffer(zlib.decompress(found.trunk.labels), np.uint8),
        np.random.default_rng(0),
    )
    assert false.check() == "fails"
    for _ in range(60):
        labels = trunk.copy()
        labels[random.choice(np.flatnonzero(trunk == 0)) :] |= random.integers(1, 3, dtype=np.uint8)
        assert with_labels(false, [labels.tobytes()]).check() == "fails"
    assert with_labels(false, [bytes([1]) * 10**4]).check() == "fails"


def test_a_tree_too_large_to_keep_is_named_by_its_hash_and_rerun(proof, monkeypatch):
    monkeypatch.setattr(cubes, "MOST_LABELS", 10)
    named = synthesize(TWO, 10, 14, Deadline())
    assert (named.evidence, named.trees[0].sha256) == ("re-run", proof.trees[0].sha256)
    assert named.check() == "holds"
    assert replace(named, trees=[replace(named.trees[0], sha256="0")]).check() == "fails"
    assert replace(named, columns=13).check() == "fails"


def test_an_interrupted_search_resumes_to_the_same_proof(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "_MOST_CUBES", 12)
    monkeypatch.setattr(tree, "_SMALLEST_CUBE", 1)
    monkeypatch.setattr(tree, "_WIDE", 50)
    whole, log = synthesize(TWO, 12, 21, Deadline()), tmp_path / "log"

    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        synthesize(TWO, 12, 21, Deadline(), log=log, progress=interrupt)
    log.write_bytes(log.read_bytes()[:-9])  # as if killed in the middle of a line
    found = classify(TWO, 21, 12, checkpoint=log, jobs=2)
    assert (found.complete, found.resumed, found.cubes, found.designs) == (True, 4, 12, ())
    assert synthesize(TWO, 12, 21, Deadline(), log=log) == whole and whole.check() == "holds"


def test_batches_with_too_many_children_are_halved(monkeypatch):
    monkeypatch.setattr(tree, "_WIDE", 2)
    whole = classify(TWO, 20, 12).designs
    monkeypatch.setattr(tree, "_FIRST_ROOM", 1024)
    monkeypatch.setattr(tree, "_MOST_CELLS", 1024 * 21)
    with mock.patch.object(np, "array_split", wraps=np.array_split) as halving:
        assert classify(TWO, 20, 12).designs == whole
        assert synthesize(TWO, 12, 21, Deadline(30)).check() == "holds"
    assert halving.called


def test_another_file_is_not_taken_for_a_checkpoint(tmp_path):
    for text in ("precious", "a,b\n1,2\n"):
        (path := tmp_path / "data").write_text(text)
        with pytest.raises(dk.InputError):
            classify(TWO, 12, 9, checkpoint=path)
        assert path.read_text() == text


def test_a_time_out_is_incomplete():
    assert not classify(TWO, 28, 14, time_limit=0.2).complete
