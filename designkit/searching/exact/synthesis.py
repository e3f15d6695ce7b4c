"""Deciding one size with a SAT solver, which learns each constraint when a solution breaks it."""

import math

import numpy as np
from scipy.linalg import block_diag

from designkit.constructions.goals import margin_of
from designkit.searching.constraints.scanning import Scanner, packed, scan_cost
from designkit.searching.exact.cases import MAX_SIDE, Case, cases
from designkit.searching.exact.encoding import encode
from designkit.searching.exact.proofs import Proof, Refutation
from verifiers.claims import Claim
from verifiers.deadline import Deadline
from verifiers.engines.solving import refute
from verifiers.errors import GaveUp, OutOfTime

_DEAREST_SCAN = 10**8
_CONSTRAINTS_A_SCAN = 300


def synthesize(
    claim: Claim, rows: int, columns: int, deadline: Deadline
) -> np.ndarray | Proof | None:
    """Columns-by-rows booleans with at most ``rows`` rows, or a checked proof that there are none.

    Returns ``None`` if time ran out, and raises ``GaveUp`` if the formula would be too large.
    """
    cost = scan_cost(claim.condition(rows, 1), columns)
    if max(rows, columns) > MAX_SIDE or cost > _DEAREST_SCAN:
        raise GaveUp("there are too many constraints" if cost < math.inf else "it cannot be listed")
    refutations = []
    try:
        for case in cases(claim, rows, columns):
            if not isinstance(answer := _decide(case, deadline), Refutation):
                return block_diag(answer, np.eye(case.alone, dtype=bool))
            refutations.append(answer)
    except OutOfTime:
        return None
    return Proof(claim=claim, rows=rows, columns=columns, refutations=refutations)


def _decide(case: Case, deadline: Deadline) -> np.ndarray | Refutation:
    scanner = Scanner(case.condition, case.columns, np.empty((0, case.columns), int))
    random, margin = np.random.default_rng(0), margin_of(case.condition)
    constraints: dict[tuple[int, ...], None] = {}
    while True:
        answer = _solve(case, list(constraints), deadline)
        if isinstance(answer, Refutation):
            return answer
        scan = scanner.scan(packed(answer), case.rows, margin, 0, _CONSTRAINTS_A_SCAN, random)
        if not scan.broken:
            return answer
        constraints |= dict.fromkeys(map(tuple, scan.constraints.tolist()))


def _solve(
    case: Case, constraints: list[tuple[int, ...]], deadline: Deadline
) -> np.ndarray | Refutation:
    """A new solver each time, since one that is given more clauses leaves gaps in its proof."""
    answer = refute(encode(case, constraints, deadline), deadline)
    if answer is None:
        raise OutOfTime
    if isinstance(answer, str):
        return Refutation(constraints, answer)
    true = np.isin(np.arange(case.rows * case.columns) + 1, list(answer))
    return true.reshape(case.columns, case.rows)
