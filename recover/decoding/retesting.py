"""A short list of further tests that tells competing sets of positives apart."""

import numpy as np

from recover.decoding.ledger import Ledger
from recover.decoding.reduction import tolerance

Pool = tuple[int, ...]
_MOST_REPEATS = 100


def settling_retests(ledger: Ledger, unit: float, slack: float) -> tuple[Pool, ...]:
    """Pools whose true results leave one competitor, whichever of them is the truth.

    A result that contradicts a competitor adds ``unit`` to its cost, which must come to exceed
    the best one's by more than ``slack``. Testing each unresolved column alone, often enough,
    always does this. If every competitor is listed, pools are sought that do it in fewer tests.
    There is no list if it would need too many repeats.
    """
    problem = ledger.problem
    unresolved = np.flatnonzero(ledger.possible & ~ledger.certain)
    limit = ledger.cost + max(slack, 0)
    limit += tolerance(problem, limit)
    if limit - ledger.cost >= _MOST_REPEATS * unit:
        return ()
    repeats = int((limit - ledger.cost) / unit) + 1
    alone = tuple((column,) for column in unresolved.tolist() for _ in range(repeats))
    if not ledger.all_listed:
        return alone
    holds = np.array([np.isin(unresolved, family[0]) for family in ledger.listed])
    spare = np.array([(limit - problem.cost(family)) // unit + 1 for family in ledger.listed])
    needed = np.maximum.outer(spare, spare) * (1 - np.eye(len(spare)))
    # A pool larger than the design's own might dilute a positive more than the assay allows.
    largest = max(1, np.bincount(problem.matrix.indices, minlength=1).max())
    pools: list[Pool] = []
    while (needed > 0).any():
        if len(pools) + 1 >= len(alone):
            return alone
        places = _best_pool(holds, (needed > 0).astype(np.float32), largest)
        lit = holds[:, places].any(axis=1)
        needed -= np.not_equal.outer(lit, lit)
        pools.append(tuple(unresolved[sorted(places)].tolist()))
    return tuple(sorted(pools))


def _best_pool(holds: np.ndarray, confused: np.ndarray, largest: int) -> list[int]:
    """Grow a pool for as long as that makes it part more of the confused pairs."""
    places: list[int] = []
    lit, parted = np.zeros((len(holds), 1), bool), 0.0
    while len(places) < largest:
        options = (holds | lit).astype(np.float32)
        scores = (options * (confused @ (1 - options))).sum(axis=0)
        if scores.max() <= parted:
            break
        places.append(int(scores.argmax()))
        lit, parted = lit | holds[:, places[-1:]], scores.max()
    return places
