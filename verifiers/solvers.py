"""SAT and ILP solvers under a deadline. Each returns True, False, or None for undecided."""

import threading
from collections.abc import Sequence
from typing import Any

from verifiers.deadline import Deadline, run_until

_CONFLICTS_PER_SLICE = 1000
# A conflict takes longer in a larger formula, so there a slice has fewer of them.
_CONFLICTS_TIMES_VARIABLES = 2 * 10**7


def solve_sat(solver: Any, deadline: Deadline, assumptions: Sequence[int] = ()) -> bool | None:
    """Whether the clauses in a python-sat CaDiCaL or Glucose solver are satisfiable.

    CaDiCaL cannot be interrupted, so it runs in short slices. They run in a worker thread, because
    python-sat mishandles Ctrl-C in the main one.
    """
    stopped = threading.Event()
    conflicts = min(_CONFLICTS_PER_SLICE, _CONFLICTS_TIMES_VARIABLES // max(solver.nof_vars(), 1))

    def solve() -> bool | None:
        answer = None
        while answer is None and not stopped.is_set() and not deadline.expired:
            solver.conf_budget(max(conflicts, 10))
            answer = solver.solve_limited(assumptions=list(assumptions))
        return answer

    if threading.current_thread() is not threading.main_thread():
        return solve()
    return run_until(deadline, [solve], stopped.set)[0]


def solve_ilp(model: Any, deadline: Deadline, **parameters: Any) -> tuple[bool | None, Any]:
    """Solve a CP-SAT model: True if solved to optimality, False if infeasible.

    Also returns the solver if it holds a solution, optimal or not, and otherwise ``None``.
    Presolve is off unless asked for: OR-Tools 9.15's has called a feasible model infeasible.
    """
    from ortools.sat.python import cp_model

    if deadline.expired:  # loading a large model cannot be interrupted
        return None, None
    solver = cp_model.CpSolver()
    defaults = {"num_workers": 1, "cp_model_presolve": False, "catch_sigint_signal": False}
    for name, value in (
        defaults | {"max_time_in_seconds": deadline.remaining} | parameters
    ).items():
        setattr(solver.parameters, name, value)
    (status,) = run_until(deadline, [lambda: solver.solve(model)], solver.stop_search)
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused our model: {model.validate()}")
    answer = {cp_model.OPTIMAL: True, cp_model.INFEASIBLE: False}.get(status)
    return answer, solver if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) else None
