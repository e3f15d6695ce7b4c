import json
from itertools import combinations_with_replacement, product
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from pysat.formula import CNF
from pysat.solvers import Solver

import designkit as dk
from designkit.searching.exact import sat
from designkit.searching.exact.proofs import Proof
from designkit.searching.exact.synthesis import synthesize
from tests import brute
from verifiers.deadline import Deadline
from verifiers.nonexistence.proofs import Refutation

TWO = dk.CoverFree(t=2)
SAMPLE = Path(__file__).parent / "samples" / "version-1.proof"


def exists(claim, rows, columns):
    patterns = list(product([0, 1], repeat=columns))
    return any(
        brute.holds(matrix, claim)
        for height in range(1, rows + 1)
        for matrix in combinations_with_replacement(patterns, height)
    )


@pytest.mark.parametrize(
    ("claim", "columns"),
    [
        (dk.CoverFree(t=1, margin=2), 2),
        (dk.CoverFree(t=2, r=2), 3),
        (dk.CoverFree(t=3), 3),
        (dk.RUFF(t=1, alpha="1/2", weight=2), 2),
        (dk.RUFF(t=2, alpha="2/3"), 3),
        (dk.RobustCoverFree(t=1, alpha="1/8"), 2),
        (dk.Resolvable(components=2, sparsity=2), 3),
        (dk.Resolvable(components=2, sparsity=1, distance=2), 3),
        (dk.Separable(t=2), 3),
    ],
    ids=str,
)
def test_the_fewest_rows_are_those_of_brute_force(claim, columns):
    rows = 1
    while isinstance(answer := synthesize(claim, rows, columns, Deadline()), Proof):
        assert answer.check() == "holds"
        rows += 1
    assert brute.holds(answer.T, claim)
    assert not exists(claim, rows - 1, columns)


@pytest.mark.parametrize(("rows", "columns"), [(9, 12), (10, 13), (11, 17)])
def test_it_finds_the_known_optima(rows, columns):
    result = dk.search(TWO, columns, rows, method="exact", from_scratch=True, time_limit=None)
    assert result.design.shape == (rows, columns)
    assert brute.holds(result.design.to_numpy(), TWO)


def test_it_proves_13_columns_impossible_in_9_rows(tmp_path):
    proof = Proof(claim=TWO, rows=9, columns=13, refutations=sat.solve(TWO, 9, 13, Deadline()))
    proof.save(tmp_path / "none.proof")
    assert dk.searching.load_proof(tmp_path / "none.proof").check(None) == "holds"
    for false in [{"columns": 12}, {"rows": 10}, {"claim": dk.CoverFree(t=1)}]:
        assert replace(proof, **false).check(None) == "fails"
    unproved = [Refutation(part.constraints, "0") for part in proof.refutations]
    assert replace(proof, refutations=unproved).check(None) == "fails"


@pytest.mark.parametrize(
    ("claim", "constraint"),
    [
        (dk.CoverFree(t=1), (0, 0)),
        (dk.Resolvable(components=2, sparsity=1), (0, 1, 1, 0)),
        (dk.Resolvable(components=2, sparsity=1), (0, 3, 1, 2)),
        (dk.Resolvable(components=2, sparsity=1), (0, 1, 2, 9)),
    ],
)
def test_a_proof_may_assume_only_what_the_claim_asks(claim, constraint, tmp_path):
    proof = Proof(claim=claim, rows=1, columns=3, refutations=[Refutation([constraint], "0")])
    with pytest.raises(dk.InputError, match="assumes more"):
        proof.export(tmp_path / "formulas")
    assert proof.check() == "fails"


def test_an_optimum_keeps_its_proof_in_the_catalog():
    claim = dk.Resolvable(components=2, sparsity=3, distance=2)
    result = dk.search(claim, n=3, method="exact", time_limit=None)
    assert not dk.catalog.add(result.design, claim, "mine").optimal
    entry = dk.catalog.add(result.design, claim, "mine", proof=result.proof)
    assert (result.status, result.lower_bound.rows, entry.optimal) == ("optimal", entry.rows, True)
    assert dk.catalog.check(["mine"])[0].status == "holds"
    with pytest.raises(dk.InputError, match="not shown to hold"):
        dk.catalog.add(result.design, claim, "other", proof=replace(result.proof, refutations=[]))
    dk.catalog.remove("mine")
    assert not entry.proof_path.exists()


def test_running_out_of_time_proves_nothing():
    assert synthesize(TWO, 10, 14, Deadline(0)) is None
    assert dk.searching.load_proof(SAMPLE).check(0) == "undecided"


def test_version_1_still_checks_and_exports_formulas_without_solutions(tmp_path):
    proof = dk.searching.load_proof(SAMPLE)
    assert proof.check() == "holds"
    proof.export(tmp_path / "formulas")
    with Solver(bootstrap_with=CNF(str(tmp_path / "formulas" / "1.cnf"))) as solver:
        assert not solver.solve()


def test_a_damaged_proof_gives_a_clean_answer(tmp_path):
    random, path, text = np.random.default_rng(0), tmp_path / "x.proof", SAMPLE.read_text()
    true_size = json.loads(text)["rows"]
    for _ in range(150):
        at = int(len(text) * random.random() ** 4)
        path.write_text(text[:at] + random.choice(["", "9", "-", '"', "[", "0 "]) + text[at + 1 :])
        try:
            proof = dk.searching.load_proof(path)
        except dk.InputError:
            continue
        assert proof.check() == "fails" or proof.rows <= true_size


def test_one_row_is_optimal_without_a_proof():
    found = dk.search(dk.Separable(t=1, exactly=True), n=2, method="exact")
    assert (found.status, found.design.shape, found.proof) == ("optimal", (1, 2), None)
