"""Branch and bound for t columns that cover all but ``margin - 1`` of some target rows.

With s columns still to pick and d rows still to cover, some pick must gain at least d / s rows.
So only the columns with a large overlap matter at first, and they enter a pool lazily, largest
overlap first, as bit masks over the target rows. Each node takes one column, then leaves it out.
"""

from typing import NamedTuple

import numpy as np

from verifiers.bits import ONE, ZERO, bit
from verifiers.compiled import kernel, lowest_bit, popcount, raised, subroutine
from verifiers.overlaps import (
    Incidence,
    count_overlaps,
    empty_planes,
    forget_column,
    largest_count,
    mark_count,
)

EXHAUSTED, UNFINISHED = 0, 1


class Scratch(NamedTuple):
    """One thread's working memory. A slot is a place in the pool; a depth counts the picks."""

    chosen: np.ndarray  # the r columns whose shared rows are the target
    target: np.ndarray
    planes: np.ndarray
    pool: np.ndarray  # [slot] the column
    masks: np.ndarray  # [word, slot] its target rows, or zeros while it is left out
    slots_from: np.ndarray  # [overlap] how many slots have at least this overlap
    holders: np.ndarray  # [target row] the columns that hold it and are not left out
    uncovered: np.ndarray  # [depth, word]
    gains: np.ndarray  # [depth, slot] the uncovered rows that it holds
    picks: np.ndarray  # [depth] the slot taken
    left_out: np.ndarray  # a stack of slots
    left_out_before: np.ndarray  # [depth] the height of that stack on entering the node
    covers: np.ndarray  # [cover] the r chosen columns, then the covering ones, then -1s
    found: np.ndarray  # [0] the number of covers


def scratch(matrix: Incidence, r: int, t: int, most_covers: int) -> Scratch:
    columns, heaviest = len(matrix.starts) - 1, int(np.diff(matrix.starts).max())
    words, depths = heaviest // 64 + 1, min(t, heaviest) + 1
    return Scratch(
        chosen=np.empty(r, np.int64),
        target=np.empty(heaviest, np.int64),
        planes=empty_planes(matrix),
        pool=np.empty(columns, np.int64),
        masks=np.empty((words, columns), np.uint64),
        slots_from=np.empty(heaviest + 2, np.int64),
        holders=np.empty(heaviest, np.int64),
        uncovered=np.empty((depths, words), np.uint64),
        gains=np.empty((depths, columns), np.int32),
        picks=np.empty(depths, np.int64),
        left_out=np.empty(columns, np.int64),
        left_out_before=np.empty(depths, np.int64),
        covers=np.empty((most_covers, r + depths - 1), np.int32),
        found=np.zeros(1, np.int64),
    )


class CoverPass(NamedTuple):
    """What stays fixed during a pass. ``effort`` caps the work on each target."""

    matrix: Incidence
    row_weights: np.ndarray
    order: np.ndarray
    listed: np.ndarray
    t: int
    margin: int
    effort: int


@kernel
def search_parts(
    search: CoverPass, parts: np.ndarray, is_open: np.ndarray, memory: Scratch, stop: np.ndarray
) -> None:
    """Close each part whose covers, if any, are all in ``memory.covers``. Stop if that is full."""
    r, columns, listed = len(memory.chosen), len(search.order), search.listed
    places = np.empty(r, np.int64)
    for part in parts:
        for at in range(r):
            places[at] = part + at
        complete, moving = True, r
        while moving > 0:
            if raised(stop) or memory.found[0] == len(memory.covers):
                return
            for at in range(r):
                memory.chosen[at] = listed[part, at] if len(listed) else search.order[places[at]]
            complete &= _search_target(search, memory, stop) == EXHAUSTED
            moving = 0 if len(listed) else r - 1
            while moving > 0 and places[moving] == columns - r + moving:
                moving -= 1
            places[moving] += 1
            for at in range(moving + 1, r):
                places[at] = places[at - 1] + 1
        is_open[part] = not complete


@subroutine
def _shared_rows(matrix: Incidence, chosen: np.ndarray, target: np.ndarray) -> int:
    count = 0
    for at in range(matrix.starts[chosen[0]], matrix.starts[chosen[0] + 1]):
        row, shared = matrix.rows[at], True
        for column in chosen:
            shared &= (matrix.row_bits[row, column >> 6] & bit(column)) != ZERO
        target[count] = row
        count += shared
    return count


@subroutine
def _set_target(search: CoverPass, memory: Scratch) -> tuple[int, int]:
    """Aim at the rows that the chosen columns share. Gives their number, and the overlaps' bits."""
    rows = _shared_rows(search.matrix, memory.chosen, memory.target)
    for word in range(memory.uncovered.shape[1]):
        memory.uncovered[0, word] = ZERO
    for at in range(rows):
        memory.uncovered[0, at >> 6] |= bit(at)
        memory.holders[at] = search.row_weights[memory.target[at]] - len(memory.chosen)
    levels = count_overlaps(search.matrix.row_bits, memory.target, rows, memory.planes)
    for column in memory.chosen:
        forget_column(memory.planes, levels, column)
    return rows, levels


@subroutine
def _search_target(search: CoverPass, memory: Scratch, stop: np.ndarray) -> int:
    row_bits, target, pool, masks = search.matrix.row_bits, memory.target, memory.pool, memory.masks
    uncovered, gains, picks, holders = memory.uncovered, memory.gains, memory.picks, memory.holders
    rows, levels = _set_target(search, memory)
    words, slack = (rows + 63) // 64, search.margin - 1
    largest = largest_count(memory.planes, levels)
    pooled_from = largest + 1
    memory.slots_from[pooled_from] = 0

    depth = left_out = effort = memory.left_out_before[0] = 0
    entering = True
    while effort < search.effort and not raised(stop):
        missing, picks_left = -slack, search.t - depth
        for word in range(words):
            missing += popcount(uncovered[depth, word])
        pick = -1
        if missing <= 0:
            if _record_cover(memory, depth):
                break
        elif missing <= picks_left * largest:
            least_gain = (missing + picks_left - 1) // picks_left
            pooled_from = _grow_pool(row_bits, memory, rows, levels, pooled_from, least_gain)
            slots = memory.slots_from[least_gain]
            if entering:
                _measure_gains(masks, uncovered, gains, depth, words, slots)
            effort += slots + rows
            pick, rivals = _best_gain(gains, depth, slots, least_gain, missing, picks_left)
            if pick >= 0 and picks_left > 1:
                row, lost = _scarcest_row(uncovered, holders, depth, words)
                if lost > slack:
                    pick = -1
                elif holders[row] * (slack - lost + 1) < rivals:
                    pooled_from = _grow_pool(row_bits, memory, rows, levels, pooled_from, 1)
                    pick = _best_holder(masks, uncovered[depth], row, memory.slots_from[1], words)
                    effort += memory.slots_from[1]
        entering = pick >= 0
        if entering:
            picks[depth] = pick
            for word in range(words):
                uncovered[depth + 1, word] = uncovered[depth, word] & ~masks[word, pick]
            depth += 1
            memory.left_out_before[depth] = left_out
            continue
        if depth == 0:
            return EXHAUSTED
        while left_out > memory.left_out_before[depth]:
            left_out -= 1
            slot = memory.left_out[left_out]
            _write_mask(row_bits, target, rows, pool[slot], masks, slot)
            _count_holder(holders, masks, slot, words, 1)
        depth -= 1
        slot = memory.left_out[left_out] = picks[depth]
        left_out += 1
        _count_holder(holders, masks, slot, words, -1)
        gains[depth, slot] = 0
        for word in range(words):
            masks[word, slot] = ZERO
    return UNFINISHED


@subroutine
def _grow_pool(
    row_bits: np.ndarray, memory: Scratch, rows: int, levels: int, pooled_from: int, overlap: int
) -> int:
    """Pool every column with at least this overlap, and return the least overlap now pooled."""
    while pooled_from > overlap:
        slot = memory.slots_from[pooled_from]
        pooled_from -= 1
        mark_count(memory.planes, levels, pooled_from)
        for word, columns in enumerate(memory.planes[-1]):
            while columns:
                column = memory.pool[slot] = word * 64 + lowest_bit(columns)
                _write_mask(row_bits, memory.target, rows, column, memory.masks, slot)
                columns &= columns - ONE
                slot += 1
        memory.slots_from[pooled_from] = slot
    return pooled_from


@subroutine
def _write_mask(
    row_bits: np.ndarray, target: np.ndarray, rows: int, column: int, masks: np.ndarray, slot: int
) -> None:
    for start in range(0, rows, 64):
        mask = ZERO
        for at in range(min(rows, start + 64) - 1, start - 1, -1):
            held = row_bits[np.uint64(target[at]), np.uint64(column >> 6)] >> np.uint64(column & 63)
            mask = mask << ONE | held & ONE
        masks[start >> 6, slot] = mask


@subroutine
def _measure_gains(
    masks: np.ndarray, uncovered: np.ndarray, gains: np.ndarray, depth: int, words: int, slots: int
) -> None:
    for slot in range(slots):
        gains[depth, slot] = 0
    for word in range(words):
        wanted = uncovered[depth, word]
        for slot in range(slots):
            gains[depth, slot] += popcount(masks[word, slot] & wanted)


@subroutine
def _best_gain(
    gains: np.ndarray, depth: int, slots: int, least_gain: int, missing: int, picks_left: int
) -> tuple[int, int]:
    """The slot that gains most, or -1 if no picks can suffice; and how many gain enough."""
    best, surplus, rivals, ordinary = np.int32(0), 0, 0, np.int32(least_gain - 1)
    for slot in range(slots):
        best = max(best, gains[depth, slot])
    if best < least_gain:
        return -1, 0
    for slot in range(slots):
        surplus += max(gains[depth, slot] - ordinary, 0)
        rivals += gains[depth, slot] > ordinary
    if picks_left * ordinary + surplus < missing:
        return -1, 0
    slot = 0
    while gains[depth, slot] != best:
        slot += 1
    return slot, rivals


@subroutine
def _scarcest_row(
    uncovered: np.ndarray, holders: np.ndarray, depth: int, words: int
) -> tuple[int, int]:
    """The uncovered row with the fewest holders but some, and the number of rows with none."""
    scarcest, fewest, lost = 0, 2**62, 0
    for word in range(words):
        rows = uncovered[depth, word]
        while rows:
            row = word * 64 + lowest_bit(rows)
            rows &= rows - ONE
            lost += holders[row] == 0
            if 0 < holders[row] < fewest:
                scarcest, fewest = row, holders[row]
    return scarcest, lost


@subroutine
def _best_holder(masks: np.ndarray, uncovered: np.ndarray, row: int, slots: int, words: int) -> int:
    best, best_gain = -1, 0
    for slot in range(slots):
        if masks[row >> 6, slot] & bit(row):
            gain = 0
            for word in range(words):
                gain += popcount(masks[word, slot] & uncovered[word])
            if gain > best_gain:
                best, best_gain = slot, gain
    return best


@subroutine
def _count_holder(holders: np.ndarray, masks: np.ndarray, slot: int, words: int, step: int) -> None:
    for word in range(words):
        rows = masks[word, slot]
        while rows:
            holders[word * 64 + lowest_bit(rows)] += step
            rows &= rows - ONE


@subroutine
def _record_cover(memory: Scratch, depth: int) -> bool:
    """Store the picks, and return whether the store is now full."""
    cover, r = memory.covers[memory.found[0]], len(memory.chosen)
    for at in range(r):
        cover[at] = memory.chosen[at]
    for at in range(len(cover) - r):
        cover[r + at] = memory.pool[memory.picks[at]] if at < depth else -1
    memory.found[0] += 1
    return memory.found[0] == len(memory.covers)
