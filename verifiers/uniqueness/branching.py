"""The compiled walk that lists every family within a limit.

At each step a set either ends, takes a column, or gives that column up for good. The walk keeps
its own stack, so that it can pause for the clock and resume.
"""

import numpy as np

from verifiers.bits import ONE
from verifiers.compiled import kernel, lowest_bit, popcount, subroutine
from verifiers.uniqueness.bounding import choose, missed_weight
from verifiers.uniqueness.problem import EMPTY
from verifiers.uniqueness.tree import NOT_STARTED, Tree, open_stage, weigh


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
        open_stage(tree, walks, depth)
        if walk.required != EMPTY:
            _join(tree, depth, _place_of(tree, walk.required))
            levels[0].live = levels[0].fresh = 0
            depth += 1
    while depth >= 0 and written < len(found) and walk.steps < last_step:
        level = levels[depth]
        walk.steps += 20
        if level.fresh:
            level.fresh = 0
            cost = level.spent + missed_weight(tree, depth)
            if cost > walk.limit or (level.size == 0 and components > 1):
                continue
            if level.family_size > walk.max_size or not _in_order(tree, walks, depth):
                continue
            if level.stage + 1 < components:
                depth += 1
                open_stage(tree, walks, depth)
            else:
                _write(levels, depth, found[written])
                costs[written] = cost
                written += 1
            continue
        later_sets = components - 1 - level.stage
        free = min(sparsity - level.size, walk.max_size - level.family_size - later_sets)
        place = EMPTY
        if free > 0 and level.live > 0:
            place = choose(tree, walks, depth, free)
        if place == EMPTY:
            depth -= 1
        else:
            _join(tree, depth, place)
            if level.forced:
                level.live = 0
            depth += 1
    walk.depth = depth
    return written


@subroutine
def _place_of(tree: Tree, column: int) -> int:
    place = 0
    while tree.candidates[0, place] != column:
        place += 1
    return place


@subroutine
def _write(levels: np.ndarray, depth: int, slots: np.ndarray) -> None:
    slots.fill(EMPTY)
    for at in range(depth + 1):
        if levels[at].size:
            slots[levels[at].stage, levels[at].size - 1] = levels[at].column


@subroutine
def _in_order(tree: Tree, walks: np.ndarray, depth: int) -> bool:
    """Whether the finished set scores no more than the last, and as much as the rest can."""
    walk, stage = walks[0], tree.levels[depth].stage
    first = int(walk.required != EMPTY)
    if stage < first or len(tree.stages) == 1:
        return True
    score = lagrangian = 0.0
    for word in range(tree.met.shape[1]):
        rows = tree.met[depth, word]
        while rows:
            row = 64 * word + lowest_bit(rows)
            score += tree.score_weights[row]
            lagrangian += tree.slopes[stage, row]
            rows &= rows - ONE
    walk.steps += len(tree.costs) // 2
    tree.stages[stage].score = score
    if stage > first and score > tree.stages[stage - 1].score + walk.tolerance:
        return False
    return lagrangian >= tree.stages[stage].lagrangian_needed - walk.limit - walk.tolerance


@subroutine
def _join(tree: Tree, depth: int, place: int) -> None:
    """Put a candidate in the set at the next level, and rule it out at this one."""
    level, child = tree.levels[depth], tree.levels[depth + 1]
    stage, candidates = level.stage, tree.candidates
    column = candidates[stage, place]
    level.live -= 1
    candidates[stage, place], candidates[stage, level.live] = candidates[stage, level.live], column
    child.stage, child.column, child.live, child.fresh = stage, column, level.live, 1
    child.size, child.family_size, child.row = level.size + 1, level.family_size + 1, EMPTY
    child.spent, child.reach, child.lagrangian = level.spent, level.reach, level.lagrangian
    facts = tree.stages[stage]
    for word in range(tree.met.shape[1]):
        added = tree.bits[column, word] & ~tree.met[depth, word]
        child.spent += weigh(added & tree.avoided[stage, word], word, tree.weights, stage)
        child.lagrangian += facts.most_rise * popcount(added & tree.rising[stage, word])
        child.lagrangian -= facts.least_fall * popcount(added & tree.falling[stage, word])
        tree.met[depth + 1, word] = tree.met[depth, word] | added
