"""The values on known supports: [P21] Theorems 2 and 3.

They assume equal weights, and no intercept or noise before the sign. To check the last two, the
first few draws are asked again at a tiny size and with both signs, which under that model only
repeats or reverses their answers.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

import designkit as dk
from recover.learning import Family
from recover.learning.asking import BATCH_ENTRIES
from recover.learning.problem import StatedProblem
from recover.models import BrokenAssumption
from recover.papers import schemes, signs
from recover.papers.consistent import consistent_vector, draws_needed
from recover.papers.signs import Contradiction, Emulator
from verifiers.errors import InputError, OutOfTime

UnitVectors = tuple[np.ndarray, tuple[float, ...]]
"""Unit vectors, one a row, and a bound on the error of each."""

_MASK_RISK = 0.01  # the share of the failure probability left to the masks, which cost no queries
_MOST_DRAWS = 10**6
_ECHOES = 4  # draws asked again; noise alone would answer their 8 echoes rightly once in 256 times
_ECHO_SIZE = 1e-9  # a smaller intercept moves no boundary by a noticeable part of any epsilon


class Goal(NamedTuple):
    epsilon: float
    magnitude_ratio: float
    flip: float
    failure: float


class _Batch(NamedTuple):
    """A fixed batch: so many Gaussian draws under each mask, each asked ``repeats`` times."""

    draws: int
    repeats: int


def prepare(problem: StatedProblem, goal: Goal, stages: int) -> Callable[[Family], UnitVectors]:
    """The scheme for so many stages. One that costs too much is refused before any query."""
    _mask(problem, goal)
    draws = draws_needed(problem.sparsity, goal.epsilon, goal.failure / problem.components)
    draws = max(draws, _ECHOES)
    asked = draws + 1 + 2 * _ECHOES
    error = (1 - _MASK_RISK) * goal.failure / (problem.components * asked)
    batch = _Batch(draws, signs.positive_scale(problem.components, goal.flip).batches(error))
    masks = _mask_design(problem) if stages == 1 else None
    queries = (masks.rows if masks else problem.components) * asked * batch.repeats
    if queries > schemes.ASTRONOMICAL or draws > _MOST_DRAWS:
        raise InputError(
            f"with stages={stages} the values alone would take {queries:.2g} queries; "
            "without a limit on the stages they take far fewer"
        )
    if masks:
        return partial(_one_stage, problem, goal, batch, masks)
    return partial(_second_stage, problem, goal, batch)


def _mask(problem: StatedProblem, goal: Goal) -> float:
    risk = _MASK_RISK * goal.failure
    return signs.mask_value(problem.components, problem.sparsity, goal.magnitude_ratio, risk)


def _random(problem: StatedProblem) -> np.random.Generator:
    """Independent of the queries that found the supports."""
    return np.random.default_rng([problem.seed, *b"values"])


def _reader(problem: StatedProblem, goal: Goal, batch: _Batch) -> signs.Reader:
    scale = signs.positive_scale(problem.components, goal.flip)
    return signs.fixed_reader(problem.ask, scale, batch.repeats, problem.deadline)


def _require(problem: StatedProblem, supports: Family) -> None:
    if len(supports) != problem.components or not all(supports):
        raise Contradiction("the supports were not found")
    signs.refuse_equal(supports)


def _second_stage(
    problem: StatedProblem, goal: Goal, batch: _Batch, supports: Family
) -> UnitVectors:
    """Theorem 2: each vector's mask is the rest of the union."""
    _require(problem, supports)
    random, read = _random(problem), _reader(problem, goal, batch)
    masks = signs.random_masks(supports, _mask(problem, goal), random)
    emulator = Emulator(read, problem.n, supports, masks)
    draws = signs.shrunk(random.standard_normal((batch.draws, len(emulator.union))))
    draws = np.vstack([_echoes(draws), draws])
    return _centres(problem, supports, draws, emulator.signs(range(len(supports)), draws))


def _mask_design(problem: StatedProblem) -> schemes.Draft:
    """For each vector, some row misses its support and meets all those not inside it."""
    others, n = problem.components - 1, problem.n
    if not others:
        return schemes.given(np.zeros((1, n)), problem)
    if n < others + problem.sparsity:
        raise InputError(f"one stage needs n to be at least {others + problem.sparsity}")
    return schemes.planned(dk.CoverFree(r=others, t=problem.sparsity), problem)


def _one_stage(
    problem: StatedProblem, goal: Goal, batch: _Batch, draft: schemes.Draft, supports: Family
) -> UnitVectors:
    """Theorem 3: every row of a CFF is a mask. The supports decide only which answers are kept."""
    random, read = _random(problem), _reader(problem, goal, batch)
    masks, n = sparse.csr_array(draft.build().matrix), problem.n
    heavy = _mask(problem, goal) * random.uniform(1, 2, n)
    union = signs.union_of(supports)
    chosen = [_isolating_mask(masks, supports, i) for i in range(len(supports))]
    kept: dict[int | None, list[np.ndarray]] = {row: [] for row in chosen}
    pieces, step = [], max(_ECHOES, BATCH_ENTRIES // n)
    starts = range(0, batch.draws, step)
    for part, start in enumerate(starts):
        draws = signs.shrunk(random.standard_normal((min(step, batch.draws - start), n)))
        if not start:  # the first query under a mask is the mask alone
            draws = np.vstack([np.zeros(n), _echoes(draws), draws])
        pieces.append(draws[:, union])
        for row in range(masks.shape[0]):
            covered, values = masks[[row]].indices, draws.copy()
            values[:, covered] = heavy[covered]
            levels = read(signs.queries_on(np.arange(n), values, n), range(problem.components + 1))
            if row in kept:
                kept[row].append(levels)
            problem.progress(part * masks.shape[0] + row + 1, len(starts) * masks.shape[0])
    _require(problem, supports)
    if None in chosen:
        raise Contradiction("no mask sets one of the supports apart")
    levels_of = [np.concatenate(kept[row]) for row in chosen]
    drops = {i: levels[0] - levels[1:] for i, levels in enumerate(levels_of)}
    found = signs.signs_from_drops(supports, drops)
    return _centres(problem, supports, np.vstack(pieces)[1:], found)


def _isolating_mask(masks: sparse.csr_array, supports: Family, target: int) -> int | None:
    meets = np.array([np.diff(masks[:, list(support)].indptr) > 0 for support in supports])
    wanted = ~np.isin(np.arange(len(supports)), signs.within(supports, target))
    return next(iter(np.flatnonzero((wanted == meets.T).all(axis=1)).tolist()), None)


def _echoes(draws: np.ndarray) -> np.ndarray:
    return _ECHO_SIZE * np.vstack([draws[:_ECHOES], -draws[:_ECHOES]])


def _centres(
    problem: StatedProblem, supports: Family, draws: np.ndarray, found: dict[int, np.ndarray]
) -> UnitVectors:
    union = signs.union_of(supports)
    vectors, bounds = np.zeros((len(supports), problem.n)), []
    for i, support in enumerate(supports):
        if problem.deadline.expired:
            raise OutOfTime
        own = draws[2 * _ECHOES :, np.searchsorted(union, support)]
        echoed, answered = np.split(found[i], [2 * _ECHOES])
        if not np.array_equal(echoed, np.append(answered[:_ECHOES], -answered[:_ECHOES])):
            raise Contradiction("a vector has an intercept, or noise before its sign")
        try:
            vectors[i, list(support)], bound = consistent_vector(own, answered)
        except BrokenAssumption as broken:
            raise Contradiction(str(broken)) from None
        bounds.append(bound)
    return vectors, tuple(bounds)
