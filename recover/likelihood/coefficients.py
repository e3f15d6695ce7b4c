"""Draw one coefficient of the vector in hand anew, given all others.

Each step weighs a few trial values, the present one among them, which leaves the posterior
exactly invariant however the trials fall.
"""

import math

import numpy as np

from recover.likelihood.state import (
    FAR,
    TRIALS,
    Prior,
    State,
    lay_grid,
    log_size_density,
    place,
    size_at,
    size_odds,
)
from verifiers.compiled import subroutine

_NUMBER_TRIALS = 5
_FROM_PRIOR = 0.2  # the share of a regression's trials that do not come from an answer


@subroutine
def redraw(state: State, prior: Prior, owner: int, column: int, power: float) -> None:
    """Draw the coefficient, zero or not, from the prior times the likelihood to this power."""
    old = state.values[owner, column]
    if old != 0:
        place(state, owner, column, 0.0)
    if state.regression:
        count, faint = _NUMBER_TRIALS, -math.inf
        _try_numbers(state, prior, owner, column, old, power)
    else:
        count, faint = TRIALS, _try_signs(state, prior, owner, column, old, power)
    evidence = _normalize(state.scores, count) - math.log(count)

    odds = prior.new
    for other in range(len(state.sizes)):
        if state.values[other, column] != 0:
            odds = prior.shared
    chance = 1 / (1 + math.exp(-odds - size_odds(prior, state.sizes[owner]) - evidence))
    # Doubt relies neither on the stated sparsity, nor on faint coefficients being rare.
    wary = 1 / (1 + math.exp(-odds - max(evidence, faint)))
    state.chances[owner, column] = chance
    state.doubts[owner, column] = 1 - chance if chance > 0.5 else min(max(wary, chance), 0.5)
    lean = 0.0
    for trial in range(count):
        lean += state.scores[trial] * (state.trials[trial] > 0)
    state.leans[owner, column] = lean
    if np.random.random() < chance:
        value = state.trials[_pick(state.scores, count)]
        place(state, owner, column, _adjusted(state, prior, owner, column, value, power))


@subroutine
def _adjusted(
    state: State, prior: Prior, owner: int, column: int, value: float, power: float
) -> float:
    """A value nearby, drawn from a fine grid that is laid at random over this one."""
    count = _NUMBER_TRIALS if state.regression else TRIALS
    here = int(np.random.random() * count)
    if state.regression:
        energy = 1.0
        for at in range(state.starts[column], state.starts[column + 1]):
            energy += float(state.entries[at]) ** 2
        step = math.sqrt(len(state.sizes) / energy) * (0.5 + 1.5 * np.random.random())
        for trial in range(count):
            state.trials[trial] = value + step * (trial - here)
        _score_numbers(state, owner, column)
    else:
        step = 0.6 * math.exp(-4.5 * np.random.random())
        for trial in range(count):
            state.trials[trial] = value * math.exp(step * (trial - here))
        _score_signs(state, owner, column)
    for trial in range(count):
        density = log_size_density(prior, state.trials[trial])
        if state.regression and density:
            density /= abs(state.trials[trial])
        state.scores[trial] = power * state.scores[trial] + math.log(density + 1e-300)
    _normalize(state.scores, count)
    return state.trials[_pick(state.scores, count)]


@subroutine
def _try_signs(
    state: State, prior: Prior, owner: int, column: int, old: float, power: float
) -> float:
    """Weigh evenly spaced quantiles of the prior. Returns the evidence for a faint coefficient."""
    lay_grid(prior, old, state.trials)
    if_positive, if_negative = _score_signs(state, owner, column)
    for trial in range(TRIALS):
        state.scores[trial] *= power
    gap = power * abs(if_positive - if_negative)
    return power * max(if_positive, if_negative) + math.log((1 + math.exp(-gap)) / 2)


@subroutine
def _score_signs(state: State, owner: int, column: int) -> tuple[float, float]:
    """Each trial's log likelihood ratio against zero.

    Returns that of a faint coefficient of either sign, which shows only where no other is asked.
    """
    first, last = state.starts[column], state.starts[column + 1]
    products, crossings, weights = state.products[owner], state.crossings, state.weights
    # Sums of 32-bit whole numbers compile to vector instructions. No gain reaches 8.
    unit = 2.0**28 / (last - first + 1)
    count, alone, if_positive = np.uint64(0), 0, 0
    for at in range(first, last):
        row, entry = state.rows[at], state.entries[at]
        gain, idle = int(state.gains[row] * unit), products[row] == 0
        alone += gain * idle
        if_positive += gain * (idle & (entry < 0))
        crossings[count] = np.float32(-products[row]) / np.float32(entry)
        weights[count] = gain if entry > 0 else -gain
        count += np.uint64(not idle)
    base = _weight_above(crossings, weights, count, np.float32(0))
    for trial in range(TRIALS):
        value = np.float32(state.trials[trial])
        faint = if_positive if value > 0 else alone - if_positive
        total = _weight_above(crossings, weights, count, value) - base + faint
        state.scores[trial] = total / unit
    return if_positive / unit, (alone - if_positive) / unit


@subroutine
def _weight_above(crossings: np.ndarray, weights: np.ndarray, count: int, value: float) -> np.int64:
    total = np.int32(0)
    for at in range(count):
        total = np.int32(total + weights[at] * (value < crossings[at]))
    return np.int64(total)


@subroutine
def _try_numbers(
    state: State, prior: Prior, owner: int, column: int, old: float, power: float
) -> None:
    """Weigh values that would each explain one answer, mostly one that nothing explains yet."""
    first, last = state.starts[column], state.starts[column + 1]
    appeals, total = state.appeals, 0.0
    for at in range(first, last):
        row = state.rows[at]
        appeals[at - first] = 0.05 + state.strays[row] / (
            state.others[row] + state.fits[owner, row]
        )
        total += appeals[at - first]
    for at in range(last - first):
        appeals[at] /= total
    from_prior = _FROM_PRIOR if total else 1.0
    for trial in range(_NUMBER_TRIALS):
        if np.random.random() < from_prior:
            sign = 1 if np.random.random() < 0.5 else -1
            state.trials[trial] = sign * size_at(prior, np.random.random())
        else:
            at = first + np.uint64(_pick(appeals, np.int64(last - first)))
            residual = state.answers[state.rows[at]] - state.products[owner, state.rows[at]]
            state.trials[trial] = (residual + np.random.standard_normal()) / state.entries[at]
    if old != 0:
        state.trials[0] = old
    _score_numbers(state, owner, column)
    for trial in range(_NUMBER_TRIALS):
        wanted = log_size_density(prior, state.trials[trial]) / (2 * abs(state.trials[trial]))
        drawn = from_prior * wanted + (1 - from_prior) * state.densities[trial]
        ratio = math.log(wanted / drawn) if wanted > 0 else -1e9
        state.scores[trial] = power * state.scores[trial] + ratio


@subroutine
def _score_numbers(state: State, owner: int, column: int) -> None:
    """Each trial's log likelihood ratio against zero, and its density among the answers' trials."""
    first, last = state.starts[column], state.starts[column + 1]
    residuals, appeals, base = state.residuals, state.appeals, 0.0
    for at in range(first, last):
        row = state.rows[at]
        residuals[at - first] = state.answers[row] - state.products[owner, row]
        base -= state.gains[row]
    for trial in range(_NUMBER_TRIALS):
        value, score, density = state.trials[trial], base, 0.0
        for at in range(first, last):
            square = (residuals[at - first] - state.entries[at] * value) ** 2
            if square < FAR:
                bell = math.exp(-square / 2)
                score += math.log1p(bell / state.others[state.rows[at]])
                density += appeals[at - first] * abs(state.entries[at]) * bell
        state.scores[trial] = score
        state.densities[trial] = density / math.sqrt(2 * math.pi)


@subroutine
def _normalize(scores: np.ndarray, count: int) -> float:
    """Turn log weights into probabilities, and return the logarithm of their sum."""
    top, total = -math.inf, 0.0
    for trial in range(count):
        top = max(top, scores[trial])
    for trial in range(count):
        scores[trial] = math.exp(scores[trial] - top) if scores[trial] > top - 30 else 0.0
        total += scores[trial]
    for trial in range(count):
        scores[trial] /= total
    return top + math.log(total)


@subroutine
def _pick(chances: np.ndarray, count: int) -> int:
    left, last = np.random.random(), 0
    for index in range(count):
        if chances[index] > 0 and left >= 0:
            left -= chances[index]
            last = index
    return last
