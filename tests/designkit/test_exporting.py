import numpy as np
import pytest
from ortools.linear_solver.python import model_builder
from pysat.formula import CNF
from pysat.solvers import Solver

import designkit as dk
from tests import brute
from tests.verifiers.cases import boundary_case
from verifiers.deadline import Deadline
from verifiers.drat import check_refutation


def has_solution(path):
    if path.suffix == ".cnf":
        with Solver("minisat22", bootstrap_with=clauses(path)) as solver:
            return solver.solve()
    model = model_builder.Model()
    assert model.import_from_mps_string(path.read_text())
    return model_builder.Solver("scip").solve(model) == model_builder.SolveStatus.OPTIMAL


def clauses(path):
    return CNF(from_file=str(path)).clauses


@pytest.mark.parametrize("notation", ["dimacs", "mps"])
def test_outside_solvers_reach_our_verdict(notation, tmp_path):
    for seed in [seed for seed in range(30) if seed % 5 != 1]:
        matrix, claim = boundary_case(seed)
        assert dk.export(matrix, claim, folder := tmp_path / str(seed), notation).complete
        files = [path for path in folder.iterdir() if path.name != "index.json"]
        assert any(map(has_solution, files)) != brute.holds(matrix, claim), seed


def test_each_formula_has_its_proof_and_each_column_its_formula(tmp_path):
    matrix = np.random.default_rng(0).random((40, 10)) < 0.3
    index = dk.export(matrix, dk.CoverFree(t=4), tmp_path)
    assert 0 < len(index.satisfiable) < len(index.formulas)
    assert sorted(int(c) for sets in index.formulas.values() for (c,) in sets) == [*range(1, 11)]
    for name in set(index.formulas) - set(index.satisfiable):
        proof = (tmp_path / f"{name}.drat").read_text().splitlines()
        assert check_refutation(clauses(tmp_path / f"{name}.cnf"), proof, Deadline())


def test_a_used_folder_is_left_alone_and_a_time_out_is_incomplete(tmp_path):
    assert not dk.export(np.eye(3), dk.CoverFree(t=1), tmp_path, "lp", time_limit=0).complete
    with pytest.raises(dk.InputError, match="not empty"):
        dk.export(np.eye(3), dk.CoverFree(t=1), tmp_path)
