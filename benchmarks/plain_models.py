"""What one would write first to verify a matrix. Each returns whether it finished in time."""

from itertools import count

import numpy as np
from ortools.sat.python import cp_model
from pysat.card import CardEnc
from pysat.formula import IDPool
from pysat.solvers import Solver

from verifiers.deadline import Deadline
from verifiers.solvers import solve_sat


def plain_ilp(dense: np.ndarray, column: int, t: int, seconds: float) -> bool:
    """Can t other columns cover this one?"""
    model = cp_model.CpModel()
    taken = [model.new_bool_var("") for _ in range(dense.shape[1])]
    model.add(taken[column] == 0)
    model.add(sum(taken) <= t)
    for row in np.flatnonzero(dense[:, column]):
        model.add_bool_or([taken[other] for other in np.flatnonzero(dense[row])])
    # Below this level CP-SAT does not use the LP, and is dozens of times slower here.
    return _ilp_finishes(model, seconds, linearization=2)


def plain_sat(dense: np.ndarray, column: int, t: int, seconds: float) -> bool:
    """The same question, for CaDiCaL, with no proof."""
    clauses = CardEnc.atmost(list(range(1, dense.shape[1] + 1)), t).clauses + [[-column - 1]]
    clauses += [(np.flatnonzero(row) + 1).tolist() for row in dense[dense[:, column] > 0]]
    return _finishes(clauses, seconds)


def plain_resolvable_sat(dense: np.ndarray, components: int, k: int, seconds: float) -> bool:
    """Are there two families with equal counts, one with a set that the other lacks?"""
    pool, names, clauses = IDPool(), count(), []

    def new(size: int) -> list[int]:
        return [pool.id(next(names)) for _ in range(size)]

    sets = [new(dense.shape[1]) for _ in range(2 * components)]
    for chosen in sets:
        clauses += [chosen, *CardEnc.atmost(chosen, k, vpool=pool).clauses]
    for other in sets[components:]:
        clauses.append(differs := new(dense.shape[1]))
        for gap, one, two in zip(differs, sets[0], other, strict=True):
            clauses += [[-gap, one, two], [-gap, -one, -two]]
    for row in dense:
        met = new(len(sets))
        for flag, chosen in zip(met, sets, strict=True):
            held = [chosen[column] for column in np.flatnonzero(row)]
            clauses += [[-flag, *held], *([flag, -literal] for literal in held)]
        balance = met[:components] + [-flag for flag in met[components:]]
        clauses += CardEnc.equals(balance, components, vpool=pool).clauses
    return _finishes(clauses, seconds)


def plain_resolvable_ilp(dense: np.ndarray, components: int, k: int, seconds: float) -> bool:
    """The same question, for CP-SAT."""
    model = cp_model.CpModel()
    sets = [[model.new_bool_var("") for _ in dense.T] for _ in range(2 * components)]
    for chosen in sets:
        model.add_linear_constraint(sum(chosen), 1, k)
    for other in sets[components:]:
        differs = [model.new_bool_var("") for _ in other]
        model.add_bool_or(differs)
        for gap, one, two in zip(differs, sets[0], other, strict=True):
            model.add(one + two == 1).only_enforce_if(gap)
    for row in dense:
        met = [model.new_bool_var("") for _ in sets]
        for flag, chosen in zip(met, sets, strict=True):
            model.add_max_equality(flag, [0, *(chosen[column] for column in np.flatnonzero(row))])
        model.add(sum(met[:components]) == sum(met[components:]))
    return _ilp_finishes(model, seconds, linearization=0)


def _ilp_finishes(model: cp_model.CpModel, seconds: float, linearization: int) -> bool:
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.linearization_level = 1, linearization
    solver.parameters.max_time_in_seconds = seconds
    return solver.solve(model) != cp_model.UNKNOWN


def _finishes(clauses: list[list[int]], seconds: float) -> bool:
    with Solver("cadical195", bootstrap_with=clauses) as solver:
        return solve_sat(solver, Deadline(seconds)) is not None
