"""The decoder of Polyanskii (NeurIPS 2021, Algorithm 1): try every family. A reference only."""

import math
from itertools import accumulate, combinations, combinations_with_replacement

from verifiers.deadline import Deadline
from verifiers.errors import GaveUp, OutOfTime
from verifiers.uniqueness.ledger import Ledger
from verifiers.uniqueness.reduction import tolerance
from verifiers.verdict import as_family

MOST_SETS = 2_000_000


def settle(ledger: Ledger, deadline: Deadline) -> None:
    """Make the ledger's competing families exact, or raise ``OutOfTime``."""
    problem = ledger.problem
    sizes = range(int(problem.components > 1), problem.sparsity + 1)
    if any(sets > MOST_SETS for sets in accumulate(math.comb(problem.columns, s) for s in sizes)):
        raise GaveUp(f"enumeration takes at most {MOST_SETS:,} sets")
    sets = [chosen for size in sizes for chosen in combinations(range(problem.columns), size)]
    margin = tolerance(problem, max(ledger.cost, ledger.limit))
    for family in combinations_with_replacement(sets, problem.components):
        if deadline.expired:
            raise OutOfTime
        if problem.cost(family) <= max(ledger.cost, ledger.limit) + margin:
            ledger.add(as_family(family))
