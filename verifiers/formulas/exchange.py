"""Formulas as text that outside solvers and proof checkers read."""

from collections.abc import Sequence
from itertools import chain

from verifiers.formulas.formula import Formula, Inequality


def dimacs(clauses: Sequence[Sequence[int]]) -> str:
    variables = max(map(abs, chain.from_iterable(clauses)), default=1)
    lines = (" ".join([*map(str, clause), "0\n"]) for clause in clauses)
    return "".join([f"p cnf {variables} {len(clauses)}\n", *lines])


def integer_program(formula: Formula, notation: str) -> str:
    """A 0/1 program with the same solutions, in the "lp" or the "mps" notation."""
    from ortools.linear_solver.python.model_builder import LinearExpr, Model

    model = Model()
    model.name = formula.digest
    variables = [model.new_bool_var(f"x{number}") for number in range(formula.variables + 1)]
    # Readers drop a constraint with no terms, so each has the term x0, which is held at zero.
    model.add(variables[0] <= 0)
    clauses = (Inequality(clause, [1] * len(clause), 1) for clause in formula.clauses)
    for literals, weights, least in chain(clauses, formula.inequalities()):
        terms = [variables[at] if at > 0 else 1 - variables[-at] for at in literals]
        model.add(LinearExpr.weighted_sum([variables[0], *terms], [1, *weights]) >= least)
    model.minimize(variables[0])
    return model.export_to_lp_string() if notation == "lp" else model.export_to_mps_string()
