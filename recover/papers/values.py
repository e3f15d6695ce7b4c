"""The values on known supports: [P21] Theorems 2 and 3, and a sequential scheme of ours."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

import designkit as dk
from recover.learning import Family, Problem
from recover.learning.asking import BATCH_ENTRIES
from recover.models import BrokenAssumption
from recover.papers import schemes, signs
from recover.papers.consistent import consistent_vector, draws_needed
from recover.papers.signs import Contradiction, Emulator
from verifiers.errors import InputError, OutOfTime

Values = tuple[np.ndarray, tuple[float, ...]]
"""Unit vectors, one a row, and a bound on the error of each."""

_MASK_RISK = 0.01  # the share of the failure probability left to the masks, which cost no queries
_MOST_DRAWS = 10**6
# Slightly irrational, so that no query is exactly orthogonal to a vector with round entries.
_TOP_RATIO = 1 + math.pi / 1000


class Goal(NamedTuple):
    epsilon: float
    magnitude_ratio: float
    flip: float
    failure: float


class _Batch(NamedTuple):
    """A fixed batch: so many Gaussian draws under each mask, each asked ``repeats`` times."""

    draws: int
    repeats: int


def prepare(problem: Problem, goal: Goal, stages: int | None) -> Callable[[Family], Values]:
    """The scheme for so many stages. One that costs too much is refused before any query."""
    _mask(problem, goal)
    if stages is None:
        return partial(_sequential, problem, goal)
    draws = draws_needed(problem.sparsity, goal.epsilon, goal.failure / problem.components)
    error = (1 - _MASK_RISK) * goal.failure / (problem.components * (draws + 1))
    batch = _Batch(draws, signs.positive_scale(problem.components, goal.flip).batches(error))
    masks = _mask_design(problem) if stages == 1 else None
    queries = (masks.rows if masks else problem.components) * (draws + 1) * batch.repeats
    if queries > schemes.ASTRONOMICAL or draws > _MOST_DRAWS:
        raise InputError(
            f"with stages={stages} the values alone would take {queries:.2g} queries; "
            "without a limit on the stages they take far fewer"
        )
    if masks:
        return partial(_one_stage, problem, goal, batch, masks)
    return partial(_second_stage, problem, goal, batch)


def _mask(problem: Problem, goal: Goal) -> float:
    risk = _MASK_RISK * goal.failure
    return signs.mask_value(problem.components, problem.sparsity, goal.magnitude_ratio, risk)


def _random(problem: Problem) -> np.random.Generator:
    """Independent of the queries that found the supports."""
    return np.random.default_rng([problem.seed, *b"values"])


def _reader(problem: Problem, goal: Goal, batch: _Batch) -> signs.Reader:
    scale = signs.positive_scale(problem.components, goal.flip)
    return signs.fixed_reader(problem.ask, scale, batch.repeats, problem.deadline)


def _require(problem: Problem, supports: Family) -> None:
    if len(supports) != problem.components or not all(supports):
        raise Contradiction("the supports were not found")
    signs.refuse_equal(supports)


def _second_stage(problem: Problem, goal: Goal, batch: _Batch, supports: Family) -> Values:
    """Theorem 2: each vector's mask is the rest of the union."""
    _require(problem, supports)
    random, read = _random(problem), _reader(problem, goal, batch)
    masks = signs.random_masks(supports, _mask(problem, goal), random)
    emulator = Emulator(read, problem.n, supports, masks)
    draws = signs.shrunk(random.standard_normal((batch.draws, len(emulator.union))))
    return _centres(problem, supports, draws, emulator.signs(range(len(supports)), draws))


def _mask_design(problem: Problem) -> schemes.Draft:
    """For each vector, some row misses its support and meets all those not inside it."""
    others, n = problem.components - 1, problem.n
    if not others:
        return schemes.given(np.zeros((1, n)), problem)
    if n < others + problem.sparsity:
        raise InputError(f"one stage needs n to be at least {others + problem.sparsity}")
    return schemes.planned(dk.CoverFree(r=others, t=problem.sparsity), problem)


def _one_stage(
    problem: Problem, goal: Goal, batch: _Batch, draft: schemes.Draft, supports: Family
) -> Values:
    """Theorem 3: every row of a CFF is a mask. The supports decide only which answers are kept."""
    random, read = _random(problem), _reader(problem, goal, batch)
    masks, n = sparse.csr_array(draft.build().matrix), problem.n
    heavy = _mask(problem, goal) * random.uniform(1, 2, n)
    union = signs.union_of(supports)
    chosen = [_isolating_mask(masks, supports, i) for i in range(len(supports))]
    kept: dict[int | None, list[np.ndarray]] = {row: [] for row in chosen}
    pieces, step = [], max(1, BATCH_ENTRIES // n)
    starts = range(0, batch.draws + 1, step)
    for part, start in enumerate(starts):
        draws = signs.shrunk(random.standard_normal((min(step, batch.draws + 1 - start), n)))
        draws[: 1 if start == 0 else 0] = 0  # the first query under a mask is the mask alone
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


def _centres(
    problem: Problem, supports: Family, draws: np.ndarray, found: dict[int, np.ndarray]
) -> Values:
    union = signs.union_of(supports)
    vectors, bounds = np.zeros((len(supports), problem.n)), []
    for i, support in enumerate(supports):
        if problem.deadline.expired:
            raise OutOfTime
        own = draws[:, np.searchsorted(union, support)]
        try:
            vectors[i, list(support)], bound = consistent_vector(own, found[i])
        except BrokenAssumption as broken:
            raise Contradiction(str(broken)) from None
        bounds.append(bound)
    return vectors, tuple(bounds)


def _sequential(problem: Problem, goal: Goal, supports: Family) -> Values:
    """Bisection takes k log(1 / epsilon) signs a vector, and Gaussian draws k / epsilon."""
    _require(problem, supports)
    readings = len(supports) + sum(
        len(signs.within(supports, i)) * len(support) * (2 + _halvings(len(support), goal.epsilon))
        for i, support in enumerate(supports)
    )
    scale = signs.positive_scale(problem.components, goal.flip)
    error = (1 - _MASK_RISK) * goal.failure / readings
    read = signs.sequential_reader(problem.ask, scale, error, problem.deadline)
    value = _mask(problem, goal)
    masks = signs.steered_masks(problem.ask, problem.n, supports, value, _random(problem))
    emulator = Emulator(read, problem.n, supports, masks)
    vectors, bounds = np.zeros((len(supports), problem.n)), []
    for i, support in enumerate(supports):
        halvings = _halvings(len(support), goal.epsilon)
        vectors[i, list(support)] = _bisect(partial(_signs_on, emulator, i), len(support), halvings)
        bounds.append(_bisection_error(len(support), halvings))
        problem.progress(i + 1, len(supports))
    return vectors, tuple(bounds)


def _signs_on(emulator: Emulator, target: int, draws: np.ndarray) -> np.ndarray:
    """The target's signs for draws given on its own support."""
    spread = np.zeros((len(draws), len(emulator.union)))
    spread[:, np.searchsorted(emulator.union, emulator.supports[target])] = draws
    return emulator.signs([target], signs.shrunk(spread))[target]


def _bisection_error(size: int, halvings: int) -> float:
    return math.sqrt(size - 1) * _TOP_RATIO / 2 ** (halvings + 1)


def _halvings(size: int, epsilon: float) -> int:
    return math.ceil(math.log2(max(1, _bisection_error(size, 0) / epsilon)))


def _bisect(signs_of: Callable[[np.ndarray], np.ndarray], size: int, halvings: int) -> np.ndarray:
    """Find the entries' signs, then the largest entry, then each one's ratio to that."""
    axes = np.diag(signs_of(np.eye(size)))  # <axes[j], v> is |v_j|
    largest = 0
    for rival in range(1, size):
        if signs_of((_TOP_RATIO * axes[largest] - axes[rival])[None])[0] < 0:
            largest = rival
    others = np.delete(axes, largest, axis=0)
    ratios = np.full(size - 1, _TOP_RATIO / 2)
    for halving in range(halvings):
        ways = signs_of(others - np.outer(ratios, axes[largest]))
        ratios += ways * _TOP_RATIO / 2 ** (halving + 2)
    vector = axes[largest] + ratios @ others
    return vector / np.linalg.norm(vector)
