"""The bounds that rule out candidates for the set in progress, and the choice among the rest.

- A column is dropped once the avoided rows that it would add cost more than is left.
- Wanted rows that no candidate reaches are paid for at once.
- The free slots can gain no more weight, and raise the Lagrangian bound on the set's score (see
  ``tree``) no further, than the best columns would.

Each filter moves the surviving candidates to the front, so that the level above keeps its own.
Indices are unsigned in the hot loops, which spares numba its test for negative ones.
"""

import math

import numpy as np

from verifiers.bits import ONE, ZERO
from verifiers.compiled import lowest_bit, popcount, subroutine
from verifiers.uniqueness.problem import EMPTY
from verifiers.uniqueness.tree import Tree, weigh

# With so few slots left, giving up the columns of largest gain soon makes the bound on gains fail.
_FEW_SLOTS = 5
# Among so many, giving up one column changes little, so a row's columns are simply tried in turn.
_MANY_CANDIDATES = 30
# Only so many gains are ranked, as that takes quadratic time. The last stands in for the rest.
_MOST_RANKED = 128
_WORD = np.uint64(64)


@subroutine
def missed_weight(tree: Tree, depth: int) -> float:
    stage = tree.levels[depth].stage
    facts, total = tree.stages[stage], 0.0
    for word in range(facts.words):
        rows = tree.wanted[stage, word] & ~tree.met[depth, word]
        if facts.even:
            total += popcount(rows) * facts.wanted_weight
        else:
            total += weigh(rows, word, tree.weights, stage)
    return total


@subroutine
def choose(tree: Tree, walks: np.ndarray, depth: int, free: int) -> int:
    """The place of the candidate to branch on, or EMPTY if none of them can join."""
    walk, level = walks[0], tree.levels[depth]
    level.forced = 0
    if level.row != EMPTY:
        for place in range(level.live - 1, -1, -1):
            column = tree.candidates[level.stage, place]
            if column < level.below and _meets(tree.bits, column, level.row):
                return place
        if level.below < len(tree.bits):
            return EMPTY
        level.row = EMPTY
    walk.steps += level.live * tree.stages[level.stage].words
    room, missed = walk.limit - level.spent, missed_weight(tree, depth)
    _filter_by_cost(tree, depth, missed - (level.reach if free > 1 else 0.0), room)
    if walk.any_one:
        place = _free_gain(tree, depth)
        if place < level.live:
            level.forced = 1
            return place
    ordered = level.stage >= int(walk.required != EMPTY)
    if level.live and ordered and level.stage + 1 < len(tree.stages):
        needed = tree.stages[level.stage].lagrangian_needed - walk.limit - walk.tolerance
        _filter_by_score(tree, depth, free, needed - level.lagrangian)
    if level.live == 0 or free == 1:
        return level.live - 1
    lost = _filter_by_gain(tree, depth, free, missed, room)
    best, most = int(np.int64(EMPTY)), -1.0  # a literal would compile its callee twice
    for place in range(level.live):
        if tree.gains[place] > most:
            best, most = place, tree.gains[place]
    if best == EMPTY or (free <= _FEW_SLOTS and missed > room):
        return best
    return _from_scarcest_row(tree, depth, room - lost, best)


@subroutine
def _meets(bits: np.ndarray, column: int, row: int) -> bool:
    return bits[column, row >> 6] >> np.uint64(row & 63) & ONE > 0


@subroutine
def _keep_fitting(tree: Tree, depth: int) -> None:
    """Move the candidates that fit to the front.

    Done within the filters' own loops, each load would wait for the last store's address.
    """
    level, gains, penalties = tree.levels[depth], tree.gains, tree.penalties
    candidates, live, kept = tree.candidates[level.stage], np.uint64(level.live), ZERO
    for start in range(ZERO, live, _WORD):
        fitting = ZERO
        for offset in range(min(_WORD, live - start)):
            fitting |= np.uint64(tree.fits[start + offset]) << offset
        while fitting:
            place = start + np.uint64(lowest_bit(fitting))
            candidates[place], candidates[kept] = candidates[kept], candidates[place]
            gains[kept], penalties[kept] = gains[place], penalties[place]
            kept += ONE
            fitting &= fitting - ONE
    level.live = kept


@subroutine
def _filter_by_cost(tree: Tree, depth: int, beyond_reach: float, room: float) -> None:
    """Work out each candidate's gain and penalty. The other slots leave ``beyond_reach`` missed."""
    level, bits, met = tree.levels[depth], tree.bits, tree.met[depth]
    stage, facts = level.stage, tree.stages[level.stage]
    candidates, wanted, avoided = tree.candidates[stage], tree.wanted[stage], tree.avoided[stage]
    words, even = np.uint64(facts.words), facts.even
    per_gained, per_paid = facts.wanted_weight, facts.avoided_weight
    for place in range(np.uint64(level.live)):
        column = candidates[place]
        gain = penalty = 0.0
        if even:
            gained = paid = 0
            for word in range(words):
                added = bits[column, word] & ~met[word]
                gained += popcount(added & wanted[word])
                paid += popcount(added & avoided[word])
            gain, penalty = gained * per_gained, paid * per_paid
        else:
            for index in range(facts.words):
                added = bits[column, index] & ~met[index]
                gain += weigh(added & wanted[index], index, tree.weights, stage)
                penalty += weigh(added & avoided[index], index, tree.weights, stage)
        tree.gains[place], tree.penalties[place] = gain, penalty
        tree.fits[place] = (penalty <= room) & (penalty + beyond_reach - gain <= room)
    _keep_fitting(tree, depth)


@subroutine
def _free_gain(tree: Tree, depth: int) -> int:
    """Drop the candidates that gain nothing, and give the place of one that costs nothing, if any.

    Where size is no object, a set within the limit stays so without the former and with the latter.
    """
    level = tree.levels[depth]
    for place in range(level.live):
        tree.fits[place] = tree.gains[place] > 0
    _keep_fitting(tree, depth)
    for place in range(level.live):
        if tree.penalties[place] == 0:
            return place
    return level.live


@subroutine
def _filter_by_score(tree: Tree, depth: int, free: int, needed: float) -> None:
    level, bits, met, slopes = tree.levels[depth], tree.bits, tree.met[depth], tree.own_slopes
    stage, facts = level.stage, tree.stages[level.stage]
    candidates, rising, falling = tree.candidates[stage], tree.rising[stage], tree.falling[stage]
    most_rise, least_fall, most_risen = facts.most_rise, facts.least_fall, 0
    for place in range(np.uint64(level.live)):
        risen = fallen = 0
        for word in range(np.uint64(len(met))):
            added = bits[candidates[place], word] & ~met[word]
            risen += popcount(added & rising[word])
            fallen += popcount(added & falling[word])
        slopes[place] = risen * most_rise - fallen * least_fall
        most_risen = max(most_risen, risen)
    needed -= (free - 1) * most_risen * most_rise
    for place in range(np.uint64(level.live)):
        tree.fits[place] = slopes[place] >= needed
    _keep_fitting(tree, depth)


@subroutine
def _filter_by_gain(tree: Tree, depth: int, free: int, missed: float, room: float) -> float:
    """Returns the weight of the wanted rows that no candidate reaches."""
    level, gains, penalties, top = tree.levels[depth], tree.gains, tree.penalties, tree.top_gains
    stage, candidates = level.stage, tree.candidates[level.stage]
    ranked = min(free, _MOST_RANKED)
    for slot in range(ranked):
        top[slot] = 0.0
    weakest = 0.0
    for place in range(np.uint64(level.live)):
        if gains[place] > weakest:
            slot = ranked - 1
            while slot and gains[place] > top[slot - 1]:
                top[slot] = top[slot - 1]
                slot -= 1
            top[slot] = gains[place]
            weakest = top[ranked - 1]
    level.reach = (free - ranked) * weakest
    for slot in range(ranked - 1):
        level.reach += top[slot]
    beyond_reach, lost = missed - level.reach, 0.0
    if beyond_reach - weakest > room:
        level.live = 0
        return lost
    for word in range(tree.stages[stage].words):
        unreached = tree.wanted[stage, word] & ~tree.met[depth, word]
        for place in range(np.uint64(level.live)):
            if not unreached:
                break
            unreached &= ~tree.bits[candidates[place], word]
        lost += weigh(unreached, word, tree.weights, stage)
    left = room - max(lost, beyond_reach - weakest)
    for place in range(np.uint64(level.live)):
        penalty = penalties[place]
        tree.fits[place] = (penalty <= left) & (penalty + beyond_reach - gains[place] <= room)
    _keep_fitting(tree, depth)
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
    scarcest, least = int(np.int64(EMPTY)), np.inf
    for row in range(len(loads)):
        if loads[row] and loads[row] / tree.weights[stage, row] < least:
            scarcest, least = row, loads[row] / tree.weights[stage, row]
    if level.live > _MANY_CANDIDATES:
        level.row, level.below = scarcest, len(bits)
    best, most = fallback, -np.inf
    for place in range(level.live if scarcest != EMPTY else 0):
        worth = tree.gains[place] - tree.penalties[place]
        if worth > most and _meets(bits, candidates[stage, place], scarcest):
            best, most = place, worth
    return best
