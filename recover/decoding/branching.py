"""A compiled branch and bound that lists every family within a limit, one set after another.

While a set is being built, each row's cost is relaxed to the least that the later sets could
make of it. That leaves a covering problem: the set pays for each *avoided* row that it meets
and each *wanted* row that it misses. Three bounds prune it:

- a column is dropped once the avoided rows it would add cost more than is left;
- wanted rows that no remaining column reaches are paid for at once;
- the free slots can gain no more than the largest gains of that many columns.

Sets come in order of falling score (see ``leanings``), so each must score at least the mean of
those still to come. The walk keeps its own stack, so that it can pause and resume.
"""

from typing import NamedTuple

import numpy as np

from recover.decoding.problem import EMPTY
from verifiers.bits import ONE, ZERO
from verifiers.compiled import kernel, lowest_bit, popcount

# One level of the stack: a set in progress, after ``column`` joined it.
LEVEL = np.dtype(
    [
        ("stage", np.int64),  # which set this is
        ("column", np.int64),
        ("size", np.int64),
        ("family_size", np.int64),
        ("live", np.int64),  # the first ``live`` of the stage's candidates may still join
        ("fresh", np.int64),  # whether ending the set here is yet to be tried
        ("spent", np.float64),  # the relaxed cost, without wanted rows that are still missed
        ("reach", np.float64),  # at least what all free slots but one can gain
    ]
)
# What is fixed while one set is built.
STAGE = np.dtype(
    [
        ("words", np.int64),  # wanted and avoided rows lie in this many leading words
        ("unit", np.float64),  # the weight of all those rows, or 0 if they differ
        ("pull_needed", np.float64),
        ("score", np.float64),
    ]
)
# One question to the tree, and how far its answer has come.
WALK = np.dtype(
    [
        ("limit", np.float64),
        ("tolerance", np.float64),
        ("max_size", np.int64),
        ("required", np.int64),
        ("banned", np.int64),
        ("depth", np.int64),
        ("steps", np.int64),
    ]
)
NOT_STARTED, FINISHED = -2, -1


class Tree(NamedTuple):
    bits: np.ndarray  # [column, word]
    costs: np.ndarray
    leanings: np.ndarray
    levels: np.ndarray
    met: np.ndarray  # [level, word]: the rows that the set in progress meets
    stages: np.ndarray
    counts: np.ndarray  # [stage, row]: the counts from the earlier sets
    wanted: np.ndarray  # [stage, word]
    avoided: np.ndarray
    weights: np.ndarray  # [stage, row]
    pulls: np.ndarray  # [stage, row]: what meeting the row does for the bound on the set's score
    candidates: np.ndarray  # [stage, :]
    gains: np.ndarray  # scratch, by place among the candidates
    penalties: np.ndarray
    top_gains: np.ndarray
    reached: np.ndarray
    loads: np.ndarray


def new_tree(bits: np.ndarray, costs: np.ndarray, leanings: np.ndarray, sparsity: int) -> Tree:
    (columns, words), rows, components = bits.shape, len(costs), costs.shape[1] - 1
    depth = components * (sparsity + 1) + 1
    return Tree(
        bits,
        np.ascontiguousarray(costs),
        leanings,
        np.zeros(depth, LEVEL),
        np.zeros((depth, words), np.uint64),
        np.zeros(components, STAGE),
        np.zeros((components, rows), np.uint32),
        np.zeros((components, words), np.uint64),
        np.zeros((components, words), np.uint64),
        np.zeros((components, rows)),
        np.zeros((components, rows)),
        np.zeros((components, columns), np.uint32),
        np.zeros(columns),
        np.zeros(columns),
        np.zeros(sparsity),
        np.zeros(words, np.uint64),
        np.zeros(rows),
    )


@kernel
def advance(tree: Tree, walks: np.ndarray, steps: int, found: np.ndarray, costs: np.ndarray) -> int:
    """Walk on until ``found`` is full, ``steps`` are used or the walk is FINISHED.

    Returns how many families were written. A required column is put in the first set, which then
    stands outside the order of scores.
    """
    walk, levels = walks[0], tree.levels
    components, sparsity = found.shape[1], found.shape[2]
    depth, written, last_step = walk.depth, 0, walk.steps + steps
    if depth == NOT_STARTED:
        depth = np.int64(0)
        _open_stage(tree, walks, depth)
        if walk.required != EMPTY:
            _join(tree, depth, _place_of(tree, walk.required))
            levels[0].live = levels[0].fresh = 0
            depth += 1
    while depth >= 0 and written < len(found) and walk.steps < last_step:
        level = levels[depth]
        walk.steps += 20
        if level.fresh:
            level.fresh = 0
            cost = level.spent + _missed(tree, depth)
            if cost > walk.limit or (level.size == 0 and components > 1):
                continue
            if level.family_size > walk.max_size or not _in_order(tree, walks, depth):
                continue
            if level.stage + 1 < components:
                depth += 1
                _open_stage(tree, walks, depth)
            else:
                _write(levels, depth, found[written])
                costs[written] = cost
                written += 1
            continue
        later_sets = components - 1 - level.stage
        free = min(sparsity - level.size, walk.max_size - level.family_size - later_sets)
        place = EMPTY
        if free > 0 and level.live > 0:
            walk.steps += level.live * tree.stages[level.stage].words
            place = _choose(tree, depth, free, walk.limit - level.spent)
        if place == EMPTY:
            depth -= 1
        else:
            _join(tree, depth, place)
            depth += 1
    walk.depth = depth
    return written


@kernel
def _place_of(tree: Tree, column: int) -> int:
    place = 0
    while tree.candidates[0, place] != column:
        place += 1
    return place


@kernel
def _write(levels: np.ndarray, depth: int, slots: np.ndarray) -> None:
    slots.fill(EMPTY)
    for at in range(depth + 1):
        if levels[at].size:
            slots[levels[at].stage, levels[at].size - 1] = levels[at].column


@kernel
def _weigh(word: np.uint64, index: int, weights: np.ndarray, stage: int) -> float:
    """The weight of the rows in one word of a bit set."""
    total = 0.0
    while word:
        total += weights[stage, 64 * index + lowest_bit(word)]
        word &= word - ONE
    return total


@kernel
def _missed(tree: Tree, depth: int) -> float:
    stage = tree.levels[depth].stage
    total = 0.0
    for word in range(tree.stages[stage].words):
        total += _weigh(
            tree.wanted[stage, word] & ~tree.met[depth, word], word, tree.weights, stage
        )
    return total


@kernel
def _open_stage(tree: Tree, walks: np.ndarray, depth: int) -> None:
    """Begin the next set, at ``depth``."""
    level, costs, counts = tree.levels[depth], tree.costs, tree.counts
    stage = tree.levels[depth - 1].stage + 1 if depth else 0
    facts, later_sets = tree.stages[stage], len(tree.stages) - 1 - stage
    level.stage, level.size, level.fresh, level.spent, level.reach = stage, 0, 1, 0.0, np.inf
    level.family_size = tree.levels[depth - 1].family_size if depth else 0
    facts.words, facts.pull_needed = 0, 0.0
    for word in range(tree.met.shape[1]):
        tree.met[depth, word] = tree.wanted[stage, word] = tree.avoided[stage, word] = ZERO
    lightest, heaviest = np.inf, 0.0
    for row in range(len(costs)):
        mask = ONE << np.uint64(row & 63)
        if stage:
            counts[stage, row] = counts[stage - 1, row] + (tree.met[depth - 1, row >> 6] & mask > 0)
        count, leaning = counts[stage, row], tree.leanings[row]
        miss = hit = tilted_miss = tilted_hit = np.inf
        for more in range(later_sets + 1):
            miss, hit = min(miss, costs[row, count + more]), min(hit, costs[row, count + more + 1])
            tilted_miss = min(tilted_miss, costs[row, count + more] + more * leaning)
            tilted_hit = min(tilted_hit, costs[row, count + more + 1] + more * leaning)
        level.spent += min(miss, hit)
        facts.pull_needed += tilted_miss
        tree.pulls[stage, row] = later_sets * leaning + tilted_miss - tilted_hit
        tree.weights[stage, row] = weight = abs(miss - hit)
        if weight:
            side = tree.wanted if hit < miss else tree.avoided
            side[stage, row >> 6] |= mask
            facts.words = (row >> 6) + 1
            lightest, heaviest = min(lightest, weight), max(heaviest, weight)
    facts.unit = heaviest if lightest == heaviest else 0.0
    level.live = 0
    for column in range(len(tree.bits)):
        tree.candidates[stage, level.live] = column
        level.live += column != walks[0].banned
    walks[0].steps += len(costs) * (later_sets + 2)


@kernel
def _in_order(tree: Tree, walks: np.ndarray, depth: int) -> bool:
    """Whether the finished set scores no more than the last, and as much as the rest can."""
    walk, stage = walks[0], tree.levels[depth].stage
    first = int(walk.required != EMPTY)
    if stage < first or len(tree.stages) == 1:
        return True
    score = pull = 0.0
    for word in range(tree.met.shape[1]):
        rows = tree.met[depth, word]
        while rows:
            row = 64 * word + lowest_bit(rows)
            score += tree.leanings[row]
            pull += tree.pulls[stage, row]
            rows &= rows - ONE
    walk.steps += len(tree.costs) // 2
    tree.stages[stage].score = score
    if stage > first and score > tree.stages[stage - 1].score + walk.tolerance:
        return False
    return pull >= tree.stages[stage].pull_needed - walk.limit - walk.tolerance


@kernel
def _join(tree: Tree, depth: int, place: int) -> None:
    """Put a candidate in the set at the next level, and rule it out at this one."""
    level, child = tree.levels[depth], tree.levels[depth + 1]
    stage, candidates = level.stage, tree.candidates
    column = candidates[stage, place]
    level.live -= 1
    candidates[stage, place], candidates[stage, level.live] = candidates[stage, level.live], column
    child.stage, child.column, child.live, child.fresh = stage, column, level.live, 1
    child.size, child.family_size = level.size + 1, level.family_size + 1
    child.spent, child.reach = level.spent, level.reach
    for word in range(tree.met.shape[1]):
        added = tree.bits[column, word] & ~tree.met[depth, word]
        child.spent += _weigh(added & tree.avoided[stage, word], word, tree.weights, stage)
        tree.met[depth + 1, word] = tree.met[depth, word] | added


@kernel
def _choose(tree: Tree, depth: int, free: int, room: float) -> int:
    """Drop the candidates that the bounds rule out, and pick one of the rest to branch on."""
    level, gains, penalties, top = tree.levels[depth], tree.gains, tree.penalties, tree.top_gains
    stage, candidates, bits, met = level.stage, tree.candidates, tree.bits, tree.met
    wanted, avoided, weights, reached = tree.wanted, tree.avoided, tree.weights, tree.reached
    words, unit = tree.stages[stage].words, tree.stages[stage].unit
    missed = _missed(tree, depth)
    beyond_reach = missed - (level.reach if free > 1 else 0.0)
    for word in range(words):
        reached[word] = met[depth, word]
    for slot in range(free):
        top[slot] = 0.0
    live = 0
    for place in range(level.live):
        column = candidates[stage, place]
        gain = penalty = 0.0
        if unit:
            gained = paid = 0
            for word in range(words):
                added = bits[column, word] & ~met[depth, word]
                gained += popcount(added & wanted[stage, word])
                paid += popcount(added & avoided[stage, word])
            gain, penalty = gained * unit, paid * unit
        else:
            for word in range(words):
                added = bits[column, word] & ~met[depth, word]
                gain += _weigh(added & wanted[stage, word], word, weights, stage)
                penalty += _weigh(added & avoided[stage, word], word, weights, stage)
        candidates[stage, place], candidates[stage, live] = candidates[stage, live], column
        gains[live], penalties[live] = gain, penalty
        live += penalty + max(beyond_reach - gain, 0.0) <= room
    level.live = live
    if live == 0 or free == 1:
        return live - 1

    for place in range(live):
        for word in range(words):
            reached[word] |= bits[candidates[stage, place], word]
        slot = free - 1
        if gains[place] > top[slot]:
            while slot and gains[place] > top[slot - 1]:
                top[slot] = top[slot - 1]
                slot -= 1
            top[slot] = gains[place]
    level.reach = 0.0
    for slot in range(free - 1):
        level.reach += top[slot]
    lost = 0.0
    for word in range(words):
        lost += _weigh(wanted[stage, word] & ~reached[word], word, weights, stage)

    beyond_reach, weakest = missed - level.reach, top[free - 1]
    kept = leaders = best = 0
    for place in range(live):
        column, gain, penalty = candidates[stage, place], gains[place], penalties[place]
        candidates[stage, place], candidates[stage, kept] = candidates[stage, kept], column
        gains[kept], penalties[kept] = gain, penalty
        if penalty + max(beyond_reach - min(gain, weakest), lost) <= room:
            leaders += penalty + missed - free * gain <= room
            if gain > gains[best]:
                best = kept
            kept += 1
    level.live = kept
    if kept == 0 or leaders == 0:
        return EMPTY if kept == 0 else best
    if free <= FEW_SLOTS and missed > room:
        return best
    return _from_scarcest_row(tree, depth, room - lost, best)


FEW_SLOTS = 5


@kernel
def _from_scarcest_row(tree: Tree, depth: int, room: float, fallback: int) -> int:
    """The best candidate in the wanted row that has the fewest, counting costly ones for less."""
    level, loads, bits = tree.levels[depth], tree.loads, tree.bits
    stage, candidates = level.stage, tree.candidates
    words = tree.stages[stage].words
    loads.fill(0.0)
    for place in range(level.live):
        left = 1.0 - tree.penalties[place] / room if room > 0 else 1.0
        for word in range(words):
            rows = bits[candidates[stage, place], word] & tree.wanted[stage, word]
            rows &= ~tree.met[depth, word]
            while rows:
                loads[64 * word + lowest_bit(rows)] += 0.02 + left * left
                rows &= rows - ONE
    scarcest, least = EMPTY, np.inf
    for row in range(len(loads)):
        if loads[row] and loads[row] / tree.weights[stage, row] < least:
            scarcest, least = row, loads[row] / tree.weights[stage, row]
    best, most = fallback, -np.inf
    for place in range(level.live if scarcest != EMPTY else 0):
        worth = tree.gains[place] - tree.penalties[place]
        if bits[candidates[stage, place], scarcest >> 6] >> np.uint64(scarcest & 63) & ONE:
            if worth > most:
                best, most = place, worth
    return best
