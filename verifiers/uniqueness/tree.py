"""The state of the branch and bound, which builds the sets of a family one after another.

While a set is being built, each row's cost is relaxed to the least that the later sets could
make of it. That leaves a covering problem: the set pays for each *avoided* row that it meets
and each *wanted* row that it misses.

Symmetry among the sets is broken by taking them in order of falling score (see ``score_weights``).
A Lagrangian relaxation, derived here, turns that order into a bound. With L later sets

    L * score >= the later sets' scores >= (their scores + the family's cost) - limit.

The bracket is a sum over rows, and is at least what each row's best choice of count makes of it.
That is linear in the rows that this set meets: their *slopes* must sum to at least
``lagrangian_needed - limit``.
"""

from typing import NamedTuple

import numpy as np

from verifiers.bits import ONE, ZERO
from verifiers.compiled import lowest_bit, subroutine
from verifiers.uniqueness.problem import EMPTY

# One level of the stack: a set in progress, after ``column`` joined it.
LEVEL = np.dtype(
    [
        ("stage", np.int64),  # which set this is
        ("column", np.int64),
        ("size", np.int64),
        ("family_size", np.int64),
        ("live", np.int64),  # the first ``live`` of the stage's candidates may still join
        ("fresh", np.int64),  # whether ending the set here is yet to be tried
        ("row", np.int64),  # the row whose candidates are being tried in turn, or EMPTY
        (
            "below",
            np.int64,
        ),  # after a split, the columns from this one on are another part's
        ("forced", np.int64),  # whether the column just chosen is the only one worth trying
        ("spent", np.float64),  # the relaxed cost, without wanted rows that are still missed
        ("reach", np.float64),  # at least what all free slots but one can gain
        ("lagrangian", np.float64),  # at least the sum of the slopes of the rows met
    ]
)
# What is fixed while one set is built.
STAGE = np.dtype(
    [
        ("words", np.int64),  # wanted and avoided rows lie in this many leading words
        ("wanted_weight", np.float64),  # the weight of every wanted row, if ``even``
        ("avoided_weight", np.float64),
        ("even", np.int64),
        ("lagrangian_needed", np.float64),  # before the limit is taken off
        ("most_rise", np.float64),  # no rising row has a larger slope
        ("least_fall", np.float64),  # every falling row's slope is at least this far below 0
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
        ("any_one", np.int64),  # one set of any size is sought, and any one will do
        ("depth", np.int64),
        ("steps", np.int64),
    ]
)
NOT_STARTED, FINISHED = -2, -1


class Tree(NamedTuple):
    bits: np.ndarray  # [column, word]
    costs: np.ndarray
    score_weights: np.ndarray
    levels: np.ndarray
    met: np.ndarray  # [level, word]: the rows that the set in progress meets
    stages: np.ndarray
    counts: np.ndarray  # [stage, row]: the counts from the earlier sets
    wanted: np.ndarray  # [stage, word]
    avoided: np.ndarray
    weights: np.ndarray  # [stage, row]
    slopes: np.ndarray  # [stage, row]: what meeting the row does for the bound on the set's score
    rising: np.ndarray  # [stage, word]: rows of positive slope
    falling: np.ndarray  # [stage, word]: rows of strongly negative slope
    candidates: np.ndarray  # [stage, :]
    gains: np.ndarray  # scratch, by place among the candidates
    penalties: np.ndarray
    own_slopes: np.ndarray
    fits: np.ndarray
    top_gains: np.ndarray
    loads: np.ndarray


def new_tree(bits: np.ndarray, costs: np.ndarray, score_weights: np.ndarray, sparsity: int) -> Tree:
    (columns, words), rows, components = bits.shape, len(costs), costs.shape[1] - 1
    depth = components * (sparsity + 1) + 1
    return Tree(
        bits,
        np.ascontiguousarray(costs),
        score_weights,
        np.zeros(depth, LEVEL),
        np.zeros((depth, words), np.uint64),
        np.zeros(components, STAGE),
        np.zeros((components, rows), np.uint32),
        np.zeros((components, words), np.uint64),
        np.zeros((components, words), np.uint64),
        np.zeros((components, rows)),
        np.zeros((components, rows)),
        np.zeros((components, words), np.uint64),
        np.zeros((components, words), np.uint64),
        np.zeros((components, columns), np.uint32),
        np.zeros(columns),
        np.zeros(columns),
        np.zeros(columns),
        np.zeros(columns, bool),
        np.zeros(sparsity),
        np.zeros(rows),
    )


@subroutine
def weigh(word: np.uint64, index: int, weights: np.ndarray, stage: int) -> float:
    """The weight of the rows in one word of a bit set."""
    total = 0.0
    while word:
        total += weights[stage, 64 * index + lowest_bit(word)]
        word &= word - ONE
    return total


@subroutine
def open_stage(tree: Tree, walks: np.ndarray, depth: int) -> None:
    """Begin the next set, at ``depth``."""
    level, costs, counts = tree.levels[depth], tree.costs, tree.counts
    stage = tree.levels[depth - 1].stage + 1 if depth else 0
    facts, later_sets = tree.stages[stage], len(tree.stages) - 1 - stage
    level.stage, level.size, level.fresh, level.spent, level.reach = stage, 0, 1, 0.0, np.inf
    level.family_size = tree.levels[depth - 1].family_size if depth else 0
    facts.words, facts.lagrangian_needed, facts.even = 0, 0.0, 1
    facts.wanted_weight = facts.avoided_weight = 0.0
    for word in range(tree.met.shape[1]):
        tree.met[depth, word] = tree.wanted[stage, word] = tree.avoided[stage, word] = ZERO
    for row in range(len(costs)):
        mask = ONE << np.uint64(row & 63)
        if stage:
            counts[stage, row] = counts[stage - 1, row] + (tree.met[depth - 1, row >> 6] & mask > 0)
        count, score_weight = counts[stage, row], tree.score_weights[row]
        miss = hit = tilted_miss = tilted_hit = np.inf
        for more in range(later_sets + 1):
            miss, hit = min(miss, costs[row, count + more]), min(hit, costs[row, count + more + 1])
            tilted_miss = min(tilted_miss, costs[row, count + more] + more * score_weight)
            tilted_hit = min(tilted_hit, costs[row, count + more + 1] + more * score_weight)
        level.spent += min(miss, hit)
        facts.lagrangian_needed += tilted_miss
        tree.slopes[stage, row] = later_sets * score_weight + tilted_miss - tilted_hit
        tree.weights[stage, row] = weight = abs(miss - hit)
        if weight == 0:
            continue
        if hit < miss:
            tree.wanted[stage, row >> 6] |= mask
            previous, facts.wanted_weight = facts.wanted_weight, weight
        else:
            tree.avoided[stage, row >> 6] |= mask
            previous, facts.avoided_weight = facts.avoided_weight, weight
        if previous and previous != weight:
            facts.even = 0
        facts.words = (row >> 6) + 1
    _round_slopes(tree, stage)
    level.live, level.lagrangian, level.row = 0, 0.0, EMPTY
    for column in range(len(tree.bits)):
        tree.candidates[stage, level.live] = column
        level.live += column != walks[0].banned
    walks[0].steps += len(costs) * (later_sets + 2)


@subroutine
def _round_slopes(tree: Tree, stage: int) -> None:
    """Round the slopes up to three values, so that counting bits bounds them."""
    facts, slopes = tree.stages[stage], tree.slopes
    facts.most_rise = most_fall = 0.0
    for row in range(slopes.shape[1]):
        facts.most_rise = max(facts.most_rise, slopes[stage, row])
        most_fall = max(most_fall, -slopes[stage, row])
    facts.least_fall = most_fall
    for word in range(tree.rising.shape[1]):
        tree.rising[stage, word] = tree.falling[stage, word] = ZERO
    for row in range(slopes.shape[1]):
        if slopes[stage, row] > 0:
            tree.rising[stage, row >> 6] |= ONE << np.uint64(row & 63)
        elif -slopes[stage, row] > 0.6 * most_fall:
            tree.falling[stage, row >> 6] |= ONE << np.uint64(row & 63)
            facts.least_fall = min(facts.least_fall, -slopes[stage, row])
