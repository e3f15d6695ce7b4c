"""Walk through every way to add a row to a matrix, together with the columns that hold it.

This is branch and bound with the choices left to the caller. At each node the caller gives every
live candidate column a label. Those labelled ``BRANCH`` are tried in turn. The others are not,
which is allowed only if candidates with one label exclude each other, and one of each label
would still be worth too little. So no labels, however wrong, can make the walk miss a matrix.

A matrix is kept if it reaches the level's threshold and its parent is its best residual: the most
valuable, and among those the one whose deleted side has the greatest colour. This is the canonical
deletion of McKay (1998).
"""

from collections.abc import Callable

import numpy as np

from verifiers.bits import ONE, ZERO, bit
from verifiers.compiled import inlined, kernel, merged, popcount, raised, subroutine
from verifiers.nonexistence.colours import SIDES, as_sides, colour, relabel
from verifiers.nonexistence.definitions import (
    Lists,
    add_column,
    mark_covering,
    reject,
    rejected_word,
)
from verifiers.nonexistence.levels import Level
from verifiers.nonexistence.slices import HOLDING, fill_tables, with_all
from verifiers.nonexistence.walk import (
    BRANCH,
    CHILDREN,
    DONE,
    FULL,
    INVALID,
    LABELS,
    MOST_CANDIDATES,
    OUT_OF_LABELS,
    PARENT,
    STOPPED,
    TOO_MANY,
    UNUSED,
    USED_LABELS,
    Walk,
)


@kernel
def replay(
    level: Level,
    lists: Lists,
    walk: Walk,
    parents: np.ndarray,
    labels: np.ndarray,
    stop: np.ndarray,
) -> int:
    """Extend each parent with stored labels."""
    return int(extend(level, lists, walk, parents, labels, stop, _as_stored))


@inlined
def _as_stored(level: Level, walk: Walk, depth: int, labels: np.ndarray) -> None:
    """Stored labels are in place already."""


@merged
def extend(
    level: Level,
    lists: Lists,
    walk: Walk,
    parents: np.ndarray,
    labels: np.ndarray,
    stop: np.ndarray,
    propose: Callable[[Level, Walk, int, np.ndarray], None],
) -> int:
    """Extend each parent. Each node takes the next ``labels``, once ``propose`` has set them."""
    used = 0
    for parent in parents:
        depth = _begin(level, lists, walk, parent)
        while depth >= 0:
            if raised(stop):
                return STOPPED
            count = walk.counts[depth]
            if used + count > len(labels):
                return OUT_OF_LABELS
            propose(level, walk, depth, labels[used : used + count])
            for place in range(count):
                walk.labels[depth, place] = labels[used + place]
            used += count
            depth = _advance(level, lists, walk, depth)
        if depth != DONE:
            return depth
    walk.totals[USED_LABELS] = used
    return DONE


@subroutine
def _begin(level: Level, lists: Lists, walk: Walk, parent: np.ndarray) -> int:
    """Find the candidates and their conflicts, and give the depth of the first node."""
    base, worth = np.int64(0), 0
    while base < len(parent) and parent[base] != UNUSED:
        worth += level.residual_values[popcount(np.uint64(parent[base]))]
        base += 1
    for side in range(level.sides):
        walk.slack[0, side] = worth
    walk.slack[0, level.sides], walk.lacking[0] = level.budget, level.threshold
    for depth in range(base):
        _add(level, lists, walk, depth, np.uint64(parent[depth]))

    count = _find_candidates(level, lists, walk, base)
    if count > MOST_CANDIDATES:
        return TOO_MANY

    _find_conflicts(level, lists, walk, base, count)
    for at in range(count):
        walk.live[base, at] = at
    walk.totals[PARENT], walk.counts[base] = base, count
    return int(base)


@merged
def _find_candidates(level: Level, lists: Lists, walk: Walk, base: int) -> int:
    candidates, count = walk.candidates, np.uint64(0)
    mark_covering(lists, base, level.rows, walk.marks)
    for at in range(len(level.universe) if base < level.columns else 0):
        candidates[count] = column = level.universe[at]
        count += ~walk.marks[column >> np.uint64(6)] >> (column & np.uint64(63)) & ONE
    _force(level, walk, base)
    tested, kept = np.int64(count), np.int64(0)
    for at in range(tested):
        candidates[kept], walk.bad[kept] = candidates[at], False
        kept += not _exceeds_slack(level, walk, candidates[at])
    # For a disjunct matrix the marks say all, since no old column can cover the new row.
    if not (lists.is_cover and lists.first == lists.needed == 1):
        reject(lists, np.int64(0), base, candidates, kept, walk.bad)
    tested, kept = kept, np.int64(0)
    for at in range(tested):
        candidates[kept] = candidates[at]
        kept += not walk.bad[at]
    return int(kept)


@merged
def _find_conflicts(level: Level, lists: Lists, walk: Walk, base: int, count: int) -> None:
    """Add each candidate in turn, and see which others that rules out."""
    candidates, conflicts, words = walk.candidates, walk.conflicts, (count + 63) // 64
    if not (lists.is_cover and lists.needed == 1):
        for one in range(count):
            _add(level, lists, walk, base, candidates[one])
            _test(level, lists, walk, base + 1, candidates, one)
            for word in range(words):
                conflicts[word, one] = ZERO
            for other in range(one):
                conflicts[other >> 6, one] |= bit(other) * walk.bad[other]
                conflicts[one >> 6, other] |= bit(one) * walk.bad[other]
        return
    # The same, 64 candidates at a time.
    rows = bit(level.rows) - ONE
    fill_tables(walk.tables, candidates, count, level.design_rows)
    for word in range(words):
        for weight in range(level.lightest, level.heaviest + 1):
            walk.weighing[word, weight] = ZERO
    for at in range(count):
        walk.weighing[at >> 6, popcount(candidates[at])] |= bit(at)
    for one in range(count):
        column = candidates[one]
        if one == 0 or popcount(column) != popcount(candidates[one - 1]):
            _charge(level, walk, base, ZERO, popcount(column))  # as if it missed every row
            _force(level, walk, base + 1)
        for word in range(words):
            bad = rejected_word(lists, base, column, walk.tables, word)
            for weight in range(level.lightest, level.heaviest + 1):
                forced = walk.forced[weight]
                fitting = with_all(walk.tables, word, HOLDING, forced & ~column & rows)
                bad |= walk.weighing[word, weight] & (~ZERO if forced == ~ZERO else ~fitting)
            conflicts[word, one] = bad


@inlined
def conflict(walk: Walk, one: np.uint32, other: np.uint32) -> bool:
    """Whether two candidates cannot both join the parent."""
    return walk.conflicts[other >> np.uint32(6), one] >> (other & np.uint32(63)) & ONE != ZERO


@subroutine
def _advance(level: Level, lists: Lists, walk: Walk, depth: int) -> int:
    """Accept the labels of the node at ``depth``, and move to the next node, depth first."""
    if not _labels_hold(level, walk, depth):
        return INVALID
    if walk.lacking[depth] <= 0 and not _is_crowded(level, walk, depth):
        if walk.totals[CHILDREN] == len(walk.children):
            return FULL
        _keep_if_canonical(level, walk, depth)
    walk.cursors[depth] = 0
    while depth >= walk.totals[PARENT]:
        for place in range(walk.cursors[depth], walk.counts[depth]):
            if walk.labels[depth, place] == BRANCH:
                walk.cursors[depth] = place + 1
                _descend(level, lists, walk, depth, place)
                return depth + 1
        depth -= 1
    return DONE


@merged
def _labels_hold(level: Level, walk: Walk, depth: int) -> bool:
    links, live, labels = walk.links, walk.live, walk.labels
    reachable, is_used, holds = 0, False, True
    for place in range(walk.counts[depth]):
        label = labels[depth, place]
        if label == BRANCH:
            continue
        earlier = links[label]
        links[LABELS + place], links[label], is_used = earlier, place, True
        if earlier < 0:  # values fall, so the first with a label is its most valuable
            reachable += level.values[popcount(walk.candidates[live[depth, place]])]
        while earlier >= 0:
            holds &= conflict(walk, live[depth, place], live[depth, earlier])
            earlier = links[LABELS + earlier]
    for place in range(walk.counts[depth]):
        links[labels[depth, place]] = -1
    return holds and (reachable < walk.lacking[depth] or not is_used)


@merged
def _descend(level: Level, lists: Lists, walk: Walk, depth: int, place: int) -> None:
    """Add one candidate. Those that were branched on before it are done with."""
    live, taken, count = walk.live, walk.live[depth, place], np.int64(0)
    _add(level, lists, walk, depth, walk.candidates[taken])
    for at in range(walk.counts[depth] if depth + 1 < level.columns else 0):
        other = live[depth, at]
        live[depth + 1, count], walk.trial[count] = other, walk.candidates[other]
        is_open = (at > place) | (walk.labels[depth, at] != BRANCH)
        count += is_open & (not conflict(walk, taken, other))
    _test(level, lists, walk, depth + 1, walk.trial, count)
    kept = 0
    for at in range(count):
        live[depth + 1, kept] = live[depth + 1, at]
        kept += not walk.bad[at]
    walk.counts[depth + 1] = kept


@subroutine
def _add(level: Level, lists: Lists, walk: Walk, depth: int, column: np.uint64) -> None:
    add_column(lists, depth, column)
    walk.chosen[depth] = as_sides(column, level.rows, level.sides)
    walk.lacking[depth + 1] = walk.lacking[depth] - level.values[popcount(column)]
    _charge(level, walk, depth, walk.chosen[depth], popcount(column))


@inlined
def _charge(level: Level, walk: Walk, depth: int, held: np.uint64, weight: int) -> None:
    """Take from the slack what a column of this weight that holds these sides uses up."""
    slack, value = walk.slack, level.residual_values[weight]
    for side in range(level.sides):
        slack[depth + 1, side] = slack[depth, side] - value * np.int64(
            ~held >> np.uint64(side) & ONE
        )
    slack[depth + 1, level.sides] = slack[depth, level.sides] - level.excess[weight]


@merged
def _test(
    level: Level, lists: Lists, walk: Walk, depth: int, columns: np.ndarray, count: int
) -> None:
    """Set ``walk.bad`` for the columns that the latest one rules out."""
    if count:
        _force(level, walk, depth)
        for at in range(count):
            walk.bad[at] = _exceeds_slack(level, walk, columns[at])
        reject(lists, depth - 1, depth, columns, count, walk.bad)


@inlined
def _force(level: Level, walk: Walk, depth: int) -> None:
    """A column that misses a side adds to that residual, which must not pass the parent."""
    for weight in range(level.lightest, level.heaviest + 1):
        sides, value = ZERO, level.residual_values[weight]
        for side in range(level.sides if value else 0):
            sides |= np.uint64(walk.slack[depth, side] < value) << np.uint64(side)
        is_affordable = level.excess[weight] <= walk.slack[depth, level.sides]
        walk.forced[weight] = sides if is_affordable else ~ZERO


@inlined
def _exceeds_slack(level: Level, walk: Walk, column: np.uint64) -> bool:
    return walk.forced[popcount(column)] & ~as_sides(column, level.rows, level.sides) != 0


@merged
def _is_crowded(level: Level, walk: Walk, depth: int) -> bool:
    """Whether too many columns are close to a heaviest one."""
    middle, most = (level.design_rows - level.heaviest) // 2, 0
    for one in range(depth):
        if popcount(walk.chosen[one]) == level.heaviest:
            close = 0
            for other in range(depth):
                close += other != one and popcount(walk.chosen[other] & ~walk.chosen[one]) < middle
            most = max(most, close)
    return most > level.most_close


@merged
def _keep_if_canonical(level: Level, walk: Walk, depth: int) -> None:
    colour(walk.chosen, depth, level.sides, walk.colours)
    newest = walk.colours[SIDES, level.rows - 1]
    for side in range(level.sides):
        if walk.slack[depth, side] == 0 and walk.colours[SIDES, side] > newest:
            return
    child = walk.children[walk.totals[CHILDREN]]
    relabel(walk.chosen, depth, level.rows, level.sides, walk.colours, child)
    for at in range(depth, level.columns):
        child[at] = UNUSED
    walk.totals[CHILDREN] += 1
