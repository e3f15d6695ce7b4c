"""A collapsed Gibbs sampler over sets of positives,
and their enumeration in Gray-code order.

Invariant: ``Positives`` always holds, for each sample, the results of those of its pools that no
positive meets. So the odds of adding a sample take constant time, whatever its weight.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from verifiers.compiled import kernel, lowest_bit, raised, subroutine

SIZE, FALSE_POSITIVES, FALSE_NEGATIVES, POSITIVE_TESTS, NEGATIVE_TESTS = range(5)
# A sample whose log odds are below this is looked at in only one sweep of so many.
_REMOTE, _SELDOM = -14.0, 8
# Chains start with the likelihood raised to this power, so that they do not all find one mode.
_FIRST_POWER = 0.25


class BinaryPlate(NamedTuple):
    sample_starts: np.ndarray
    pools: np.ndarray
    pool_starts: np.ndarray
    samples: np.ndarray
    results: np.ndarray  # [0, pool]: its positive results; [1, pool]: its negative ones
    adjustments: np.ndarray  # by pool: a further log-likelihood if it is truly positive
    log_odds: np.ndarray  # the prior, by sample
    size_prior: np.ndarray  # and by the number of positives
    tables: np.ndarray  # ``Beta.tables`` of the false-positive rate, then of the false-negative
    positive_pools: np.ndarray  # the pools with a positive result


class Positives(NamedTuple):
    present: np.ndarray
    members: np.ndarray  # [0, pool]: the number of its positives; [1, pool]: their sum
    unmet: np.ndarray  # [:, sample]: ``results``, summed over its pools that hold no positive
    bonus: np.ndarray  # the same sum of ``adjustments``
    counts: np.ndarray  # by SIZE and the names that follow it


@register_jitable
def swaps(lit_pools: int) -> int:
    """The swaps tried in a sweep."""
    return (lit_pools + 15) // 16


@kernel
def sample(
    plate: BinaryPlate,
    state: Positives,
    seed: int,
    stop: np.ndarray,
    means: np.ndarray,
    draws: np.ndarray,
) -> int:
    """Anneal, then fill ``draws`` with counts, and ``means`` with the mean of each sample's
    conditional probability (a Rao-Blackwell estimate). Returns the number of draws made."""
    np.random.seed(seed)
    warm_up, done, weights = len(draws) // 4 + 4, 0, np.empty(len(means))
    for sweep in range(-warm_up, len(draws)):
        if sweep == 0:
            means.fill(0.0)
        power = _FIRST_POWER ** max(0.0, -1.5 * sweep / warm_up - 0.5)
        _sweep(plate, state, power, sweep % _SELDOM == 0, means)
        for _ in range(swaps(len(plate.positive_pools))):
            _swap(
                plate,
                state,
                power,
                plate.positive_pools[int(np.random.random() * len(plate.positive_pools))],
                weights,
            )
        if sweep >= 0:
            for which in range(3):
                draws[sweep, which] = state.counts[which]
            done += 1
            if raised(stop):
                break
    for sample in range(len(means)):
        means[sample] /= done
    return done


@kernel
def enumerate_sets(
    plate: BinaryPlate,
    state: Positives,
    fixed: np.ndarray,
    free: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> None:
    """The log weight and the counts of ``fixed`` with each subset of ``free``, by its bit mask."""
    for sample in fixed:
        _flip(plate, state, sample, False)
    mask, total, now = 0, 0.0, state.counts
    for step in range(len(weights)):
        if step:
            bit = lowest_bit(np.uint64(step))
            mask ^= 1 << bit
            sign = 1 if mask >> bit & 1 else -1
            total += sign * plate.log_odds[free[bit]] + _flip(plate, state, free[bit], False)
        weights[mask] = total + plate.size_prior[now[SIZE]] + _fit(plate.tables, now, 0, 0)
        for which in range(3):
            counts[mask, which] = now[which]


@subroutine
def _fit(tables: np.ndarray, counts: np.ndarray, positives: int, negatives: int) -> float:
    """The log-likelihood once pools with so many more results are truly positive."""
    false_positives = np.uint64(counts[FALSE_POSITIVES] - positives)
    false_negatives = np.uint64(counts[FALSE_NEGATIVES] + negatives)
    true_negatives = np.uint64(counts[NEGATIVE_TESTS]) - false_negatives
    true_positives = np.uint64(counts[POSITIVE_TESTS]) - false_positives
    return (
        (tables[0, false_positives] + tables[1, true_negatives])
        + (tables[3, false_negatives] + tables[4, true_positives])
        + (
            tables[2, false_positives + true_negatives]
            + tables[5, false_negatives + true_positives]
        )
    )


@subroutine
def _sweep(
    plate: BinaryPlate, state: Positives, power: float, everyone: bool, means: np.ndarray
) -> None:
    tables, counts, unmet, sizes = plate.tables, state.counts, state.unmet, plate.size_prior
    # One uniform number decides when the next flip comes, as the chance of none so far falls.
    now, unflipped, threshold = _fit(tables, counts, 0, 0), 1.0, np.random.random()
    for sample in range(len(means)):
        present = state.present[sample]
        if present:
            positives, negatives, bonus = _held_alone(plate, state, sample)
            gain = now - _fit(tables, counts, -positives, -negatives) + bonus
        else:
            gain = _fit(tables, counts, unmet[0, sample], unmet[1, sample]) - now
            gain += state.bonus[sample]
        others = counts[SIZE] - present
        log_odds = power * gain + plate.log_odds[sample] + sizes[others + 1] - sizes[others]
        if log_odds < _REMOTE and not (everyone or present):
            continue
        probability = 1 / (1 + math.exp(-log_odds))
        means[sample] += probability * (_SELDOM if log_odds < _REMOTE else 1)
        unflipped *= probability if present else 1 - probability
        if unflipped <= threshold:
            _flip(plate, state, sample, True)
            now, unflipped, threshold = _fit(tables, counts, 0, 0), 1.0, np.random.random()


@subroutine
def _held_alone(plate: BinaryPlate, state: Positives, sample: int) -> tuple[int, int, float]:
    """The results and adjustments of the pools in which this is the only positive."""
    positives, negatives, bonus = 0, 0, 0.0
    for at in range(plate.sample_starts[sample], plate.sample_starts[sample + 1]):
        pool = plate.pools[at]
        if state.members[0, pool] == 1:
            positives += plate.results[0, pool]
            negatives += plate.results[1, pool]
            bonus += plate.adjustments[pool]
    return positives, negatives, bonus


@subroutine
def _swap(
    plate: BinaryPlate, state: Positives, power: float, pool: int, weights: np.ndarray
) -> None:
    """If the pool holds one positive, draw afresh which of its samples that is."""
    if state.members[0, pool] != 1:
        return
    _flip(plate, state, state.members[1, pool], True)
    first, most, total = np.int64(plate.pool_starts[pool]), -np.inf, 0.0
    size = np.int64(plate.pool_starts[pool + 1]) - first
    for place in range(size):
        sample = plate.samples[first + place]
        fit = _fit(plate.tables, state.counts, state.unmet[0, sample], state.unmet[1, sample])
        weights[place] = power * (fit + state.bonus[sample]) + plate.log_odds[sample]
        most = max(most, weights[place])
    for place in range(size):
        if weights[place] - most > _REMOTE:
            total += math.exp(weights[place] - most)
        weights[place] = total
    place, target = 0, np.random.random() * total
    while weights[place] <= target:
        place += 1
    _flip(plate, state, np.int64(plate.samples[first + place]), True)


@subroutine
def _flip(plate: BinaryPlate, state: Positives, sample: int, keep_unmet: bool) -> float:
    """Add or remove a positive, and return the change in the sum of adjustments."""
    sign, change = (-1 if state.present[sample] else 1), 0.0
    state.present[sample] = sign > 0
    state.counts[SIZE] += sign
    for at in range(plate.sample_starts[sample], plate.sample_starts[sample + 1]):
        pool = plate.pools[at]
        state.members[0, pool] += sign
        state.members[1, pool] += sign * sample
        if state.members[0, pool] != (sign > 0):
            continue
        state.counts[FALSE_POSITIVES] -= sign * plate.results[0, pool]
        state.counts[FALSE_NEGATIVES] += sign * plate.results[1, pool]
        adjustment = sign * plate.adjustments[pool]
        change += adjustment
        if not keep_unmet:
            continue
        first, last = plate.pool_starts[pool], plate.pool_starts[pool + 1]
        for kind in range(2):
            step = sign * plate.results[kind, pool]
            if step:
                for place in range(first, last):
                    state.unmet[kind, plate.samples[place]] -= step
        if adjustment:
            for place in range(first, last):
                state.bonus[plate.samples[place]] -= adjustment
    return change
