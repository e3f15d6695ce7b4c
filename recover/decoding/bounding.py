"""The bounds that rule out candidates for the set in progress, and the choice among the rest.

- A column is dropped once the avoided rows that it would add cost more than is left.
- Wanted rows that no candidate reaches are paid for at once.
- The free slots can gain no more weight, and no more pull, than the best columns would.

Each filter moves the surviving candidates to the front, so that the level above keeps its own.
"""

import math

import numpy as np

from recover.decoding.problem import EMPTY, subroutine
from recover.decoding.tree import Tree, weigh
from verifiers.bits import ONE
from verifiers.compiled import lowest_bit, popcount

# With so few slots left, giving up the columns of largest gain soon makes the bound on gains fail.
_FEW_SLOTS = 5
# Among so many, giving up one column changes little, so a row's columns are simply tried in turn.
_MANY_CANDIDATES = 30


@subroutine
def missed_weight(tree: Tree, depth: int) -> float:
    stage = tree.levels[depth].stage
    total = 0.0
    for word in range(tree.stages[stage].words):
        total += weigh(tree.wanted[stage, word] & ~tree.met[depth, word], word, tree.weights, stage)
    return total


@subroutine
def choose(tree: Tree, walks: np.ndarray, depth: int, free: int) -> int:
    """The place of the candidate to branch on, or EMPTY if none of them can join."""
    walk, level = walks[0], tree.levels[depth]
    if level.row != EMPTY:
        for place in range(level.live - 1, -1, -1):
            if _meets(tree.bits, tree.candidates[level.stage, place], level.row):
                return place
        level.row = EMPTY
    walk.steps += level.live * tree.stages[level.stage].words
    room, missed = walk.limit - level.spent, missed_weight(tree, depth)
    _filter_by_cost(tree, depth, missed - (level.reach if free > 1 else 0.0), room)
    ordered = level.stage >= int(walk.required != EMPTY)
    if level.live and ordered and level.stage + 1 < len(tree.stages):
        needed = tree.stages[level.stage].pull_needed - walk.limit - walk.tolerance
        _filter_by_pull(tree, depth, free, needed - level.pull)
    if level.live == 0 or free == 1:
        return level.live - 1
    lost = _filter_by_gain(tree, depth, free, missed, room)
    best = np.int64(EMPTY)
    for place in range(level.live):
        if best == EMPTY or tree.gains[place] > tree.gains[best]:
            best = place
    if best == EMPTY or (free <= _FEW_SLOTS and missed > room):
        return best
    return _from_scarcest_row(tree, depth, room - lost, best)


@subroutine
def _meets(bits: np.ndarray, column: int, row: int) -> bool:
    return bits[column, row >> 6] >> np.uint64(row & 63) & ONE > 0


@subroutine
def _filter_by_cost(tree: Tree, depth: int, beyond_reach: float, room: float) -> None:
    """Work out each candidate's gain and penalty. The other slots leave ``beyond_reach`` missed."""
    level, gains, penalties = tree.levels[depth], tree.gains, tree.penalties
    stage, candidates, bits, met = level.stage, tree.candidates, tree.bits, tree.met
    wanted, avoided, weights = tree.wanted, tree.avoided, tree.weights
    facts = tree.stages[stage]
    words, per_gained, per_paid = facts.words, facts.wanted_weight, facts.avoided_weight
    kept = 0
    for place in range(level.live):
        column = candidates[stage, place]
        gain = penalty = 0.0
        if facts.even:
            gained = paid = 0
            for word in range(words):
                added = bits[column, word] & ~met[depth, word]
                gained += popcount(added & wanted[stage, word])
                paid += popcount(added & avoided[stage, word])
            gain, penalty = gained * per_gained, paid * per_paid
        else:
            for word in range(words):
                added = bits[column, word] & ~met[depth, word]
                gain += weigh(added & wanted[stage, word], word, weights, stage)
                penalty += weigh(added & avoided[stage, word], word, weights, stage)
        candidates[stage, place], candidates[stage, kept] = candidates[stage, kept], column
        gains[kept], penalties[kept] = gain, penalty
        kept += penalty + max(beyond_reach - gain, 0.0) <= room
    level.live = kept


@subroutine
def _filter_by_pull(tree: Tree, depth: int, free: int, needed: float) -> None:
    level, gains, penalties, pulls = tree.levels[depth], tree.gains, tree.penalties, tree.own_pulls
    stage, candidates, facts = level.stage, tree.candidates, tree.stages[level.stage]
    most_helped = 0
    for place in range(level.live):
        helped = harmed = 0
        for word in range(tree.met.shape[1]):
            added = tree.bits[candidates[stage, place], word] & ~tree.met[depth, word]
            helped += popcount(added & tree.helping[stage, word])
            harmed += popcount(added & tree.harming[stage, word])
        pulls[place] = helped * facts.most_help - harmed * facts.least_harm
        most_helped = max(most_helped, helped)
    needed -= (free - 1) * most_helped * facts.most_help
    kept = 0
    for place in range(level.live):
        column = candidates[stage, place]
        candidates[stage, place], candidates[stage, kept] = candidates[stage, kept], column
        gains[kept], penalties[kept] = gains[place], penalties[place]
        kept += pulls[place] >= needed
    level.live = kept


@subroutine
def _filter_by_gain(tree: Tree, depth: int, free: int, missed: float, room: float) -> float:
    """Returns the weight of the wanted rows that no candidate reaches."""
    level, gains, penalties, top = tree.levels[depth], tree.gains, tree.penalties, tree.top_gains
    stage, candidates = level.stage, tree.candidates
    lost = 0.0
    for word in range(tree.stages[stage].words):
        unreached = tree.wanted[stage, word] & ~tree.met[depth, word]
        for place in range(level.live):
            if not unreached:
                break
            unreached &= ~tree.bits[candidates[stage, place], word]
        lost += weigh(unreached, word, tree.weights, stage)
    for slot in range(free):
        top[slot] = 0.0
    for place in range(level.live):
        slot = free - 1
        if gains[place] > top[slot]:
            while slot and gains[place] > top[slot - 1]:
                top[slot] = top[slot - 1]
                slot -= 1
            top[slot] = gains[place]
    level.reach = 0.0
    for slot in range(free - 1):
        level.reach += top[slot]
    beyond_reach, weakest, kept = missed - level.reach, top[free - 1], 0
    for place in range(level.live):
        column, gain, penalty = candidates[stage, place], gains[place], penalties[place]
        candidates[stage, place], candidates[stage, kept] = candidates[stage, kept], column
        gains[kept], penalties[kept] = gain, penalty
        kept += penalty + max(beyond_reach - min(gain, weakest), lost) <= room
    level.live = kept
    return lost


@subroutine
def _from_scarcest_row(tree: Tree, depth: int, room: float, fallback: int) -> int:
    """The best candidate in the wanted row whose candidates lead to the least work.

    The work below a column falls exponentially with its penalty, since that uses up the room.
    """
    level, loads, bits = tree.levels[depth], tree.loads, tree.bits
    stage, candidates = level.stage, tree.candidates
    words = tree.stages[stage].words
    decay = 1.5 * math.log(level.live) / room if room > 0 else 0.0
    for row in range(len(loads)):
        loads[row] = 0.0
    for place in range(level.live):
        load = math.exp(-decay * tree.penalties[place])
        for word in range(words):
            rows = bits[candidates[stage, place], word] & tree.wanted[stage, word]
            rows &= ~tree.met[depth, word]
            while rows:
                loads[64 * word + lowest_bit(rows)] += load
                rows &= rows - ONE
    scarcest, least = np.int64(EMPTY), np.inf
    for row in range(len(loads)):
        if loads[row] and loads[row] / tree.weights[stage, row] < least:
            scarcest, least = row, loads[row] / tree.weights[stage, row]
    if level.live > _MANY_CANDIDATES:
        level.row = scarcest
    best, most = fallback, -np.inf
    for place in range(level.live if scarcest != EMPTY else 0):
        worth = tree.gains[place] - tree.penalties[place]
        if worth > most and _meets(bits, candidates[stage, place], scarcest):
            best, most = place, worth
    return best
