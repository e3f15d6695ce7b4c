"""The SAT and ILP engines: a solver decides every distinct formula."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from verifiers import drat
from verifiers.deadline import Deadline
from verifiers.errors import GaveUp
from verifiers.formulas.exchange import cp_sat_text
from verifiers.formulas.formula import Formula
from verifiers.formulas.parts import SolverAnswer, settle
from verifiers.obligations import Obligations
from verifiers.solvers import solve_ilp, solve_sat
from verifiers.verdict import Witness

_CLAUSES_A_STEP = 50_000
_DISK_BLOCK = 2**13


def sat(
    work: Obligations[Any],
    deadline: Deadline,
    proofs: dict[str, str] | None = None,
    most_parts: int | None = None,
) -> Witness | None:
    """``proofs`` collects the refutations by the digests of their formulas."""

    def decide(formula: Formula, deadline: Deadline) -> SolverAnswer:
        if proofs and formula.digest in proofs:
            return True
        answer = refute(formula.cnf(), deadline, formula.sat_options, formula.lemmas)
        if not isinstance(answer, np.ndarray):
            return False if answer is None else answer
        if proofs is not None:
            proofs[formula.digest] = drat.as_text(answer)
        return True

    # CaDiCaL holds the GIL, so more threads would only wait for each other.
    return settle(work, deadline, decide, 1, most_parts)


def refute(
    clauses: list[list[int]],
    deadline: Deadline,
    options: dict[str, int] | None = None,
    lemmas: Sequence[list[int]] = (),
) -> np.ndarray | set[int] | None:
    """A DRAT proof that our own checker has replayed, a solution, or ``None`` if time ran out.

    ``lemmas`` follow from the clauses by unit propagation. They help the solver, and open the
    proof.
    """
    with _proving_solver() as solver:
        solver.configure(options or {})
        for at, clause in enumerate(chain(clauses, lemmas)):
            if at % _CLAUSES_A_STEP == 0 and deadline.expired:
                return None
            solver.add_clause(clause)
        satisfiable = solve_sat(solver, deadline)
        if satisfiable is not False:
            return set(solver.get_model()) if satisfiable else None
        proof = np.concatenate([drat.flattened(lemmas), _written_proof(solver), [0]])
    if (valid := drat.check_refutation(clauses, proof, deadline)) is False:
        raise RuntimeError("the SAT solver's proof does not check")
    return proof if valid else None


@contextmanager
def _proving_solver() -> Iterator[Any]:
    from pysat.solvers import Cadical195

    try:
        with Cadical195(with_proof=True) as solver:
            yield solver
    except OSError as error:
        cause = error.strerror or error
        raise GaveUp(f"the solver's proof does not fit in the temporary folder: {cause}") from None


def _written_proof(solver: Any) -> np.ndarray:
    """Decode the binary DRAT in the solver's file, which python-sat would do a byte at a time."""
    import pysolvers

    pysolvers.flushpr(solver.prfp)
    solver.prfile.seek(0)
    data = np.frombuffer(solver.prfile.read(), np.uint8)
    # CaDiCaL ignores failed writes. If the folder is full, this one fails too.
    solver.prfile.write(bytes(_DISK_BLOCK))
    solver.prfile.flush()
    # A line is "a" or "d", then numbers in groups of 7 bits with the sign lowest, then 0.
    ends = np.flatnonzero(data < 128)
    numbers, lengths = data[ends].astype(np.int64), np.diff(ends, prepend=-1)
    for back in range(1, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 7 | data[ends[longer] - back] & 127
    is_mark = np.roll(numbers == 0, 1)
    literals = np.where(
        is_mark, drat.DELETION, np.where(numbers & 1, -(numbers >> 1), numbers >> 1)
    )
    return literals[~is_mark | (numbers == ord("d"))]


def ilp(work: Obligations[Any], deadline: Deadline) -> Witness | None:
    """CP-SAT gives no proof: what this settles rests on its word."""
    from ortools.sat.python.cp_model import CpModel

    # Making a CpModel takes longer than solving most of these, so each thread refills its own.
    models: dict[int, CpModel] = defaultdict(CpModel)

    def decide(formula: Formula, deadline: Deadline) -> SolverAnswer:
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
