"""The state of a Markov chain as kernels see it, and the likelihood of changing one coefficient.

The row labels are summed out. Invariant: ``predictors``, ``terms``, ``precisions``, ``fits`` and
``sizes`` always agree with ``values``, ``noise`` and ``tail``.

With all else fixed, a row's likelihood is proportional to ``1 + odds * shape(offset + slope * t)``
in one coefficient t. ``gather`` lays those three numbers out in a row, so that ``score`` can weigh
each trial value in vector instructions.
"""

import math
from typing import NamedTuple

import numpy as np

from recover.likelihood.compiling import borrowing_kernel, sum_of_logs, vectorized
from recover.likelihood.observations import LEAST_NOISE, Observation
from verifiers.compiled import subroutine

PADDING = 32
"""Gathered rows are padded to a multiple of this, so that vectorized loops leave no remainder."""
OFFSETS, SLOPES, ODDS, FACTORS, APPEALS = range(5)
"""The lines of ``ChainState.gathered``."""
_LEAST_DENSITY = 1e-200  # keeps odds finite where nothing else explains an answer


class ChainState(NamedTuple):
    # The matrix of ``Data``, by column. Unsigned indices spare numba its test for negative ones.
    starts: np.ndarray
    rows: np.ndarray
    entries: np.ndarray
    # [row]
    answers: np.ndarray
    squared_lengths: np.ndarray
    outlier_densities: np.ndarray
    tempering: np.ndarray  # a share of outliers on top of the model's, which flattens the posterior
    odds: np.ndarray  # of the component in hand against all else, if it fitted the row perfectly
    gains: np.ndarray  # the logarithm of 1 + odds, kept only while there is no noise
    # [component, coordinate], where the last coordinate is the intercept
    values: np.ndarray
    inclusion: np.ndarray  # the probability that the coefficient is not zero, given all others
    inclusion_errors: np.ndarray  # the chance that the likelier of zero and not zero is wrong
    positive: np.ndarray  # that it is positive, if it is not zero
    # [component]
    weights: np.ndarray
    noise: np.ndarray
    sizes: np.ndarray
    floors: np.ndarray  # a smaller coefficient belongs to the tail
    thresholds: np.ndarray  # a smaller coefficient that is missing raises no doubt
    # One number each
    outliers: np.ndarray
    tail: np.ndarray
    # [component, row]
    predictors: np.ndarray
    terms: np.ndarray  # how many non-zero ones the predictor has; without any it is exactly 0
    precisions: np.ndarray
    fits: np.ndarray
    # Scratch space
    gathered: np.ndarray
    steps: np.ndarray  # the first three lines of it in single precision, where there is no noise
    trials: np.ndarray
    scores: np.ndarray


@borrowing_kernel
def refresh(observation: Observation, state: ChainState) -> None:
    """Establish the invariant, free of rounding errors."""
    last = state.values.shape[1] - 1
    for owner in range(len(state.sizes)):
        predictors, terms = state.predictors[owner], state.terms[owner]
        for row in range(len(predictors)):
            predictors[row] = terms[row] = 0
        state.sizes[owner] = 0
        for column in range(last + 1):
            value = state.values[owner, column]
            if value != 0:
                state.sizes[owner] += column < last
                for at in range(state.starts[column], state.starts[column + 1]):
                    predictors[state.rows[at]] += value * state.entries[at]
                    terms[state.rows[at]] += 1
        refit(observation, state, owner)


@subroutine
def refit(observation: Observation, state: ChainState, owner: int) -> None:
    """Follow a change in a component's noise, or in the tail."""
    precisions = state.precisions[owner]
    _fill_precisions(state.noise[owner], state.tail[0], state.squared_lengths, precisions)
    _fill_fits(observation, state.answers, state.predictors[owner], precisions, state.fits[owner])


@vectorized
def _fill_precisions(noise: float, tail: float, lengths: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        out[row] = 1 / math.sqrt(noise * noise + tail * tail * lengths[row] + LEAST_NOISE**2)


@vectorized
def _fill_fits(
    observation: Observation,
    answers: np.ndarray,
    predictors: np.ndarray,
    precisions: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(out)):
        out[row] = fit(observation, answers[row], predictors[row], precisions[row])


@subroutine
def fit(observation: Observation, answer: float, predictor: float, precision: float) -> float:
    z = observation.residual(answer, predictor) * precision
    return observation.peak(precision) * observation.shape(z)


@subroutine
def place(observation: Observation, state: ChainState, owner: int, column: int, new: float) -> None:
    """Set one coefficient."""
    old = state.values[owner, column]
    step = (new != 0) - (old != 0)
    state.values[owner, column] = new
    state.sizes[owner] += step * (column < state.values.shape[1] - 1)
    predictors, terms, fits = state.predictors[owner], state.terms[owner], state.fits[owner]
    precisions, sharp = state.precisions[owner], is_sharp(state, owner)
    for at in range(state.starts[column], state.starts[column + 1]):
        row = state.rows[at]
        terms[row] += step
        predictors[row] = (predictors[row] + state.entries[at] * (new - old)) * (terms[row] > 0)
        if sharp:
            fits[row] = observation.residual(state.answers[row], predictors[row]) > 0
        else:
            fits[row] = fit(observation, state.answers[row], predictors[row], precisions[row])


@subroutine
def is_sharp(state: ChainState, owner: int) -> bool:
    """Without noise the shape is a step, which is several times faster to weigh."""
    return state.noise[owner] == 0 and state.tail[0] == 0


@subroutine
def mix(state: ChainState, without: int, out: np.ndarray) -> None:
    """Each answer's likelihood, but for the part of one component, or of none if that is -1."""
    outliers = state.outliers[0]
    for row in range(len(state.answers)):
        out[row] = (outliers + state.tempering[row]) * state.outlier_densities[row] + _LEAST_DENSITY
    for owner in range(len(state.sizes)):
        weight, fits = (1 - outliers) * state.weights[owner] * (owner != without), state.fits[owner]
        for row in range(len(state.answers)):
            out[row] += weight * fits[row]


@subroutine
def take_in_hand(observation: Observation, state: ChainState, owner: int) -> None:
    """Work out what each row pays this component, with the others as they are."""
    odds, precisions = state.odds, state.precisions[owner]
    mix(state, owner, odds)
    weight = (1 - state.outliers[0]) * state.weights[owner]
    for row in range(len(odds)):
        odds[row] = weight * observation.peak(precisions[row]) / odds[row]
    if is_sharp(state, owner):
        for row in range(len(odds)):
            state.gains[row] = math.log(np.float32(1 + min(odds[row], 1e30)))


@subroutine
def gather(observation: Observation, state: ChainState, owner: int, column: int) -> int:
    """Lay out a column's rows for the component in hand, and return their padded number."""
    first, old = state.starts[column], state.values[owner, column]
    count = state.starts[column + 1] - first
    padded = (np.int64(count) + PADDING) // PADDING * PADDING
    predictors, terms, precisions = (
        state.predictors[owner],
        state.terms[owner],
        state.precisions[owner],
    )
    gathered, steps, sharp = state.gathered, state.steps, is_sharp(state, owner)
    for at in range(count):
        row, entry = state.rows[first + at], state.entries[first + at]
        rest = predictors[row]
        if old != 0:
            rest = (rest - old * entry) * (terms[row] > 1)
        offset = observation.residual(state.answers[row], rest)
        slope = observation.slope(state.answers[row]) * entry
        if sharp:
            steps[OFFSETS, at], steps[SLOPES, at], steps[ODDS, at] = offset, slope, state.gains[row]
        else:
            gathered[OFFSETS, at], gathered[SLOPES, at] = (
                offset * precisions[row],
                slope * precisions[row],
            )
            gathered[ODDS, at] = state.odds[row]
    for spare in range(np.int64(count), padded):
        steps[ODDS, spare] = gathered[ODDS, spare] = gathered[SLOPES, spare] = 0
    return int(padded)


@subroutine
def score(observation: Observation, state: ChainState, owner: int, rows: int, count: int) -> None:
    """For the first so many ``trials``, the log likelihood ratio against a coefficient of zero."""
    sharp, zero = is_sharp(state, owner), 0.0
    for trial in range(-1, count):
        value = state.trials[trial] if trial >= 0 else 0.0
        if sharp:
            total = _score_steps(state.steps, rows, np.float32(value))
        else:
            _fill_factors(observation, state.gathered, rows, value)
            total = sum_of_logs(state.gathered[FACTORS], rows)
        if trial < 0:
            zero = total
        else:
            state.scores[trial] = total - zero


@vectorized
def _score_steps(steps: np.ndarray, rows: int, value: np.float32) -> float:
    offsets, slopes, gains, total = steps[OFFSETS], steps[SLOPES], steps[ODDS], np.float32(0)
    for at in range(rows):
        total += gains[at] * np.float32(offsets[at] + slopes[at] * value > np.float32(0))
    return np.float64(total)


@vectorized
def _fill_factors(observation: Observation, gathered: np.ndarray, rows: int, value: float) -> None:
    offsets, slopes, odds = gathered[OFFSETS], gathered[SLOPES], gathered[ODDS]
    factors = gathered[FACTORS]
    for at in range(rows):
        factors[at] = 1 + odds[at] * observation.shape(offsets[at] + slopes[at] * value)


@borrowing_kernel
def scan(
    observation: Observation, state: ChainState, owner: int, columns: np.ndarray, out: np.ndarray
) -> None:
    """``out[place]`` holds values for ``columns[place]``, and gets their log likelihood ratios.

    They are against a coefficient of zero. The state stays as it is.
    """
    take_in_hand(observation, state, owner)
    for at, column in enumerate(columns):
        for trial in range(out.shape[1]):
            state.trials[trial] = out[at, trial]
        score(observation, state, owner, gather(observation, state, owner, column), out.shape[1])
        for trial in range(out.shape[1]):
            out[at, trial] = state.scores[trial]


@subroutine
def normalize(scores: np.ndarray, count: int) -> float:
    """Turn log weights into probabilities, and return the logarithm of their sum."""
    top, total = -1e300, 0.0
    for trial in range(count):
        top = max(top, scores[trial])
    for trial in range(count):
        scores[trial] = math.exp(scores[trial] - top) if scores[trial] > top - 30 else 0.0
        total += scores[trial]
    for trial in range(count):
        scores[trial] /= total
    return top + math.log(total)


@subroutine
def pick(weights: np.ndarray, count: int, total: float) -> int:
    left, last = total * np.random.random(), 0
    for index in range(count):
        if weights[index] > 0:
            left, last = left - weights[index], index
            if left < 0:
                break
    return last
