"""The SAT and ILP engines: a solver decides every distinct formula."""

import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from verifiers.deadline import Deadline
from verifiers.drat import check_refutation
from verifiers.formulas.exchange import cp_sat_text
from verifiers.formulas.formula import Formula
from verifiers.formulas.parts import formulas
from verifiers.obligations import Obligations
from verifiers.solvers import solve_ilp, solve_sat
from verifiers.verdict import Witness

Answer = set[int] | bool
"""The true variables of a solution, True for a refutation, or False if time ran out."""


def sat(
    work: Obligations[Any],
    deadline: Deadline,
    proofs: dict[str, str] | None = None,
    most_parts: int | None = None,
) -> Witness | None:
    """``proofs`` collects the refutations by the digests of their formulas."""

    def decide(formula: Formula, deadline: Deadline) -> Answer:
        if proofs and formula.digest in proofs:
            return True
        answer = refute(formula.cnf(), deadline, formula.sat_options)
        if not isinstance(answer, str):
            return False if answer is None else answer
        if proofs is not None:
            proofs[formula.digest] = answer
        return True

    # CaDiCaL holds the GIL, so more threads would only wait for each other.
    return settle(work, deadline, decide, 1, most_parts)


def refute(
    clauses: list[list[int]], deadline: Deadline, options: dict[str, int] | None = None
) -> str | set[int] | None:
    """A DRAT proof that our own checker has replayed, a solution, or ``None`` if time ran out."""
    from pysat.solvers import Solver

    with Solver("cadical195", with_proof=True) as solver:
        solver.configure(options or {})
        for at, clause in enumerate(clauses):
            if at % 50_000 == 0 and deadline.expired:
                return None
            solver.add_clause(clause)
        satisfiable = solve_sat(solver, deadline)
        if satisfiable is not False:
            return set(solver.get_model()) if satisfiable else None
        proof = [*solver.get_proof(), "0"]
    if (valid := check_refutation(clauses, proof, deadline)) is False:
        raise RuntimeError("the SAT solver's proof does not check")
    return "\n".join(proof) if valid else None


def ilp(work: Obligations[Any], deadline: Deadline) -> Witness | None:
    """CP-SAT gives no proof: what this settles rests on its word."""
    from ortools.sat.python.cp_model import CpModel

    # Making a CpModel takes longer than solving most of these, so each thread refills its own.
    models: dict[int, CpModel] = defaultdict(CpModel)

    def decide(formula: Formula, deadline: Deadline) -> Answer:
        model = models[threading.get_ident()]
        if not model.proto.parse_text_format(cp_sat_text(formula)):
            raise RuntimeError("CP-SAT could not read our model")
        # Without a cut, the LP proves nothing that the clauses do not.
        use_lp = int(bool(formula.cuts))
        feasible, solver = solve_ilp(model, deadline, linearization_level=use_lp, **_LEAN_SETTINGS)
        if solver is None:
            return feasible is False
        return {at for at, value in enumerate(solver.response_proto.solution) if value}

    return settle(work, deadline, decide)


# Probing, symmetry detection and inprocessing take longer than most of these models take to solve.
_LEAN_SETTINGS = {"cp_model_probing_level": 0, "symmetry_level": 0, "use_sat_inprocessing": False}


def settle(
    work: Obligations[Any],
    deadline: Deadline,
    decide: Callable[[Formula, Deadline], Answer],
    threads: int | None = None,
    most_parts: int | None = None,
) -> Witness | None:
    """Put each distinct formula of the open parts to ``decide``."""
    refuted: set[str] = set()

    def examine(part: int, _: np.ndarray, deadline: Deadline) -> Witness | None:
        for formula, witness in formulas(work, part, deadline):
            answer = formula.sha256 in refuted or decide(formula, deadline)
            if answer is not True:
                return None if answer is False else witness(answer)
            refuted.add(formula.sha256)
        work.open[part] = False
        return None

    return work.sweep(np.flatnonzero(work.open)[:most_parts].tolist(), examine, deadline, threads)
