"""The queries of a round, as 16-bit whole numbers: blind, or aimed at what is in doubt."""

import numpy as np
from scipy import sparse

from recover.likelihood.counts import unseen_coefficients
from recover.likelihood.draws import Draws
from recover.likelihood.inference import Belief
from recover.likelihood.schedule import DENSEST, blind_density
from recover.likelihood.task import UNIT, Evidence, Task

_SEEN = 0.5  # the chance of being in some vector from which a coordinate gets probes
_SCREEN_HITS = 3.5  # unseen coefficients that a screen should meet, in all the vectors together
_ANCHORED = 0.85  # the share of a classifier's probes that have anchors
_ANCHOR = 20  # how much larger an anchor's entry is than the others
_GRADES = 30  # a classifier's blind entries go from UNIT over this to UNIT times this
_SPLIT_TRIALS = 4
_CELLS = 2**22  # of the dense blocks in which rows are drawn


def blind_queries(task: Task, count: int, random: np.random.Generator) -> sparse.csr_array:
    return _scattered(task, np.full(count, blind_density(task)), np.ones(task.n, bool), random)


def aimed_queries(
    task: Task, evidence: Evidence, belief: Belief, count: int, random: np.random.Generator
) -> sparse.csr_array:
    """Screens look for unseen coordinates, and probes settle which vectors have the others.

    Splits, on which the vectors disagree, show how many vectors there are.
    """
    draws = belief.draws
    seen = draws.chances.sum(axis=0) > _SEEN
    held = np.zeros(draws.chances.shape)
    held[:, draws.columns] = (draws.values != 0).mean(axis=0)
    doubts = np.maximum(draws.doubts, np.minimum(held, 1 - held) / 2) + 1e-12
    outside, inside = doubts[:, ~seen].sum(), doubts[:, seen].sum() + belief.misfit
    recount = min(belief.fit.recount, 1) if belief.fit else 0
    shares = np.sqrt([4 * outside, inside, recount]) if seen.any() else np.array([1, 0, 0])
    screens, probes, splits = random.multinomial(count, shares / shares.sum())

    unseen = unseen_coefficients(task, evidence, draws.solid())
    spread = 2 ** random.uniform(-1, 1, screens)
    densities = np.minimum(DENSEST, _SCREEN_HITS / (unseen + 1) * spread)
    parts = [_scattered(task, densities, ~seen, random)]
    if screens < count:
        columns = np.flatnonzero(seen)
        probing = _probes(task, draws, columns, doubts, probes, random)
        rows = sparse.csr_array(np.r_[probing, _splits(draws.last()[:, columns], splits, random)])
        layout = (rows.data, columns[rows.indices].astype(np.int32), rows.indptr)
        parts.append(sparse.csr_array(layout, shape=(count - screens, task.n)))
    return sparse.vstack(parts, format="csr")


def _probes(
    task: Task,
    draws: Draws,
    columns: np.ndarray,
    doubts: np.ndarray,
    count: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Dense rows on ``columns``, each of which asks whether one vector has one coordinate.

    The target gets the sign that would show it. A classifier's probe mostly leaves out the rest of
    that vector, and fixes each other vector's answer by one large entry, its anchor. An anchor's
    sign must be random: one that always gave +1 would hide itself in a vector that shares it.
    """
    doubts, rows = doubts[:, columns], np.arange(count)
    appeal = doubts.ravel() ** 0.7
    chosen = random.choice(doubts.size, count, p=appeal / appeal.sum())
    owners, targets = np.divmod(chosen, len(columns))
    entries = _entries((count, len(columns)), random)
    chance = random.random(entries.shape)
    negative = random.random(count) < draws.leans[owners, columns[targets]]
    aimed = np.abs(entries[rows, targets]) * np.where(negative, -1, 1)

    probes = entries * (chance < blind_density(task))
    if not task.regression:
        anchored = random.random(count) < _ANCHORED
        values = np.zeros((len(draws.values), task.components, len(columns)))
        _, here, there = np.intersect1d(columns, draws.columns, return_indices=True)
        values[:, :, here] = draws.values[:, :, there]
        picks = random.integers(len(values), size=count)
        free = values[picks, owners] == 0
        free[rows, targets] = False
        # The fewer doubts there are, the more of them one query can test.
        density = np.minimum(1, 0.5 / doubts.sum(axis=1))[owners, None]
        tests = entries * (free & (chance < density))
        for vector in range(task.components):
            own = values[picks, vector]
            strength = np.abs(own) * free * (1 - 1.9 * doubts[vector]) * random.random(own.shape)
            anchors = strength.argmax(axis=1)
            loud = _ANCHOR * entries[rows, anchors]
            usable = strength[rows, anchors] > 0
            tests[rows[usable], anchors[usable]] = loud[usable]
        probes[anchored] = tests[anchored]
    probes[rows, targets] = aimed
    return probes


def _splits(vectors: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Of many random rows, those that give the vectors both signs, as far as there are enough."""
    rows = _entries((_SPLIT_TRIALS * count, vectors.shape[1]), random)
    rows *= random.random(rows.shape, np.float32) < 0.5
    negative = rows @ vectors.T < 0
    unanimous = negative.all(axis=1) | ~negative.any(axis=1)
    return rows[np.argsort(unanimous, kind="stable")[:count]]


def _scattered(
    task: Task, densities: np.ndarray, allowed: np.ndarray, random: np.random.Generator
) -> sparse.csr_array:
    """Independent random entries on the allowed coordinates, with a density for each row."""
    blocks, entries = [], _entries if task.regression else _graded_entries
    for part in np.array_split(densities, 1 + len(densities) * len(allowed) // _CELLS):
        asked = random.random((len(part), len(allowed)), np.float32) < part[:, None]
        asked &= allowed
        starts = np.r_[0, asked.sum(axis=1).cumsum()].astype(np.int32)
        columns = (np.flatnonzero(asked) % len(allowed)).astype(np.int32)
        layout = (entries(len(columns), random), columns, starts)
        blocks.append(sparse.csr_array(layout, shape=asked.shape))
    return sparse.vstack(blocks, format="csr")


def _entries(shape: int | tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """Random signs, and sizes so varied that equal coefficients hardly ever cancel."""
    entries = random.integers(-UNIT, UNIT, shape, np.int16)
    return entries + np.where(entries < 0, np.int16(-UNIT // 2), np.int16(UNIT // 2))


def _graded_entries(count: int, random: np.random.Generator) -> np.ndarray:
    """Sizes so far apart that a sign mostly follows one entry, whatever the coefficients' sizes.

    No answers are then spent on learning those sizes, and faint coefficients get their turn.
    """
    sizes = UNIT * np.float32(_GRADES) ** (2 * random.random(count, np.float32) - 1)
    return sizes.astype(np.int16) * random.choice(np.array([-1, 1], np.int16), count)
