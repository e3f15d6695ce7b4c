"""A compiled random walk over families, which ``search`` cools.

A family's energy is its cost plus ``item_cost`` for each column. One sweep refills every slot of
every set by a heat-bath draw among all columns, then proposes exchanges between two sets.
"""

import math
from typing import NamedTuple

import numpy as np

from verifiers.compiled import kernel, subroutine
from verifiers.deadline import Deadline
from verifiers.uniqueness.problem import EMPTY, FamilyProblem

_STEPS_PER_CALL = 20_000_000
_NEGLIGIBLE = 30.0


class _Chain(NamedTuple):
    # Unsigned indices spare numba its test for negative ones.
    column_starts: np.ndarray
    column_rows: np.ndarray
    row_starts: np.ndarray
    row_columns: np.ndarray
    costs: np.ndarray
    item_cost: float
    slots: np.ndarray
    hits: np.ndarray  # [set, row]: how many of the set's columns are in the row
    counts: np.ndarray
    prices: np.ndarray  # what adding each column to the set in hand would cost
    odds: np.ndarray
    movable: np.ndarray  # [side, :]: the slots whose column the other set of a pair lacks


def run_chain(
    problem: FamilyProblem,
    slots: np.ndarray,
    temperatures: np.ndarray,
    item_cost: float,
    random: np.random.Generator,
    deadline: Deadline,
) -> tuple[np.ndarray, np.ndarray]:
    """Sweep once at each temperature, from ``slots``, where sets may be empty.

    Returns the slots after each sweep, and their energies up to a constant. At least one sweep
    is made, whatever the deadline.
    """
    matrix, by_rows = problem.matrix, problem.matrix.tocsr()
    rows, columns = matrix.shape
    chain = _Chain(
        matrix.indptr.astype(np.uint64),
        matrix.indices.astype(np.uint32),
        by_rows.indptr.astype(np.uint64),
        by_rows.indices.astype(np.uint32),
        np.array(problem.costs, float, order="C"),
        float(item_cost),
        np.array(slots, np.int32, order="C"),
        np.empty((problem.components, rows), np.int32),
        np.empty(rows, np.uint32),
        np.empty(columns),
        np.empty(columns),
        np.empty((2, problem.sparsity), np.int64),
    )
    visited = np.empty((len(temperatures), *slots.shape), np.int32)
    energies = np.empty(len(temperatures))
    steps = problem.components * (3 * matrix.nnz + rows) + slots.size * columns * 4
    batch = max(1, _STEPS_PER_CALL // steps)
    for start in range(0, len(temperatures), batch):
        part = slice(start, start + batch)
        _sweep(
            chain, temperatures[part], int(random.integers(2**31)), visited[part], energies[part]
        )
        if deadline.expired:
            return visited[: part.stop], energies[: part.stop]
    return visited, energies


@kernel
def _sweep(
    chain: _Chain, temperatures: np.ndarray, seed: int, visited: np.ndarray, energies: np.ndarray
) -> None:
    np.random.seed(seed)
    slots = chain.slots
    components, sparsity = slots.shape
    chain.hits.fill(0)
    chain.counts.fill(0)
    energy = 0.0
    for owner in range(components):
        for slot in range(sparsity):
            energy += _change(chain, owner, slots[owner, slot], np.int64(1), np.bool_(False))
    for sweep in range(len(temperatures)):
        for owner in range(components):
            energy += _refill(chain, owner, temperatures[sweep])
        for _ in range(2 * slots.size if components > 1 and sparsity > 1 else 0):
            energy += _exchange(chain, temperatures[sweep])
        energies[sweep] = energy
        for owner in range(components):
            for slot in range(sparsity):
                visited[sweep, owner, slot] = slots[owner, slot]


@subroutine
def _change(chain: _Chain, owner: int, column: int, step: int, reprice: bool) -> float:
    """Add a column to a set (step 1) or take it out (-1), and return the change in energy."""
    if column == EMPTY:
        return 0.0
    hits, counts, costs, prices = chain.hits, chain.counts, chain.costs, chain.prices
    change = step * chain.item_cost
    for at in range(chain.column_starts[column], chain.column_starts[column + 1]):
        row = chain.column_rows[at]
        before = hits[owner, row]
        hits[owner, row] = before + step
        count = counts[row]
        counts[row] = count + step * (2 * before + step == 1)
        difference = costs[row, counts[row]] - costs[row, count]
        change += difference
        if reprice and difference != 0:
            for other in range(chain.row_starts[row], chain.row_starts[row + 1]):
                prices[chain.row_columns[other]] -= difference
    return change


@subroutine
def _refill(chain: _Chain, owner: int, temperature: float) -> float:
    """Draw each slot of one set anew, given the others. Once one stays free, so do the rest."""
    slots, costs, prices = chain.slots, chain.costs, chain.prices
    prices.fill(chain.item_cost)
    for row in range(len(costs)):
        if chain.hits[owner, row] == 0:
            difference = costs[row, chain.counts[row] + 1] - costs[row, chain.counts[row]]
            for at in range(chain.row_starts[row], chain.row_starts[row + 1]):
                prices[chain.row_columns[at]] += difference
    change, sated = 0.0, False
    for slot in range(slots.shape[1]):
        was_free = slots[owner, slot] == EMPTY
        if was_free and sated:
            continue
        change += _change(chain, owner, slots[owner, slot], np.int64(-1), np.bool_(True))
        slots[owner, slot] = EMPTY
        slots[owner, slot] = _draw(chain, owner, temperature)
        sated |= was_free and slots[owner, slot] == EMPTY
        change += _change(chain, owner, slots[owner, slot], np.int64(1), np.bool_(True))
    return change


@subroutine
def _draw(chain: _Chain, owner: int, temperature: float) -> int:
    """A column that the set lacks, or none, with the odds that their prices give."""
    slots, odds = chain.slots, chain.odds
    for column in range(len(odds)):
        odds[column] = chain.prices[column]
    for slot in range(slots.shape[1]):
        if slots[owner, slot] != EMPTY:
            odds[slots[owner, slot]] = math.inf
    may_stay_empty = len(slots) == 1 or _free_slots(slots, owner) < slots.shape[1]
    lowest = 0.0 if may_stay_empty else math.inf
    for column in range(len(odds)):
        if odds[column] < lowest:
            lowest = odds[column]
    total = math.exp(lowest / temperature) if may_stay_empty else 0.0
    for column in range(len(odds)):
        excess = odds[column] - lowest
        odds[column] = math.exp(-excess / temperature) if excess < _NEGLIGIBLE * temperature else 0
        total += odds[column]
    left = np.random.random() * total
    last = EMPTY
    for column in range(len(odds)):
        if odds[column] > 0:
            left -= odds[column]
            last = column
            if left < 0:
                return column
    return EMPTY if may_stay_empty else last


@subroutine
def _free_slots(slots: np.ndarray, owner: int) -> int:
    free = 0
    for slot in range(slots.shape[1]):
        free += slots[owner, slot] == EMPTY
    return free


@subroutine
def _below(bound: int) -> int:
    return int(np.random.random() * bound)


@subroutine
def _exchange(chain: _Chain, temperature: float) -> float:
    """Propose that two sets trade one slot, or a whole tail of slots, which may be empty ones."""
    slots, movable = chain.slots, chain.movable
    first = _below(len(slots))
    second = (first + 1 + _below(len(slots) - 1)) % len(slots)
    available = _shuffle_movable(slots, first, second, movable[0])
    _shuffle_movable(slots, second, first, movable[1])
    if available < 2:
        return 0.0
    length = 1 if np.random.random() < 0.85 else 1 + _below(available // 2)
    change = _trade(chain, first, second, length)
    emptied = _free_slots(slots, first) == slots.shape[1]
    emptied |= _free_slots(slots, second) == slots.shape[1]
    if emptied or change > -temperature * math.log(np.random.random()):
        _trade(chain, first, second, length)
        return 0.0
    return change


@subroutine
def _shuffle_movable(slots: np.ndarray, owner: int, other: int, movable: np.ndarray) -> int:
    """List in random order the slots that hold no column shared by the two sets."""
    listed = 0
    for slot in range(slots.shape[1]):
        shared = False
        for other_slot in range(slots.shape[1]):
            shared |= slots[owner, slot] == slots[other, other_slot]
        if not shared or slots[owner, slot] == EMPTY:
            place = _below(listed + 1)
            movable[listed] = movable[place]
            movable[place] = slot
            listed += 1
    return listed


@subroutine
def _trade(chain: _Chain, first: int, second: int, length: int) -> float:
    slots = chain.slots
    add, drop, reprice = np.int64(1), np.int64(-1), np.bool_(False)
    change = 0.0
    for at in range(length):
        given, taken = slots[first, chain.movable[0, at]], slots[second, chain.movable[1, at]]
        slots[first, chain.movable[0, at]], slots[second, chain.movable[1, at]] = taken, given
        change += _change(chain, first, given, drop, reprice)
        change += _change(chain, second, taken, drop, reprice)
        change += _change(chain, first, taken, add, reprice)
        change += _change(chain, second, given, add, reprice)
    return change
