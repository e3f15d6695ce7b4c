"""Moves on two components' coefficients of one coordinate at once.

Similar vectors can stand in for each other: signs (-, +) may explain the answers as well as (0, -),
and nothing in between does. Steps of one coefficient would neither reach that rival nor doubt.
Both moves leave the posterior invariant, and raise ``inclusion_errors`` to the chance of another
family.
"""

import math

import numpy as np

from recover.likelihood.coefficients import lay_grid
from recover.likelihood.compiling import borrowing_kernel, sum_of_logs
from recover.likelihood.observations import Observation
from recover.likelihood.priors import Prior, size_odds
from recover.likelihood.state import (
    FACTORS,
    ChainState,
    fit,
    is_sharp,
    normalize,
    pick,
    place,
)
from recover.likelihood.tuning import GRID_TRIALS
from verifiers.compiled import subroutine

_CHOICES = GRID_TRIALS + 1  # the last is zero


@borrowing_kernel
def swap_all(
    observation: Observation, prior: Prior, state: ChainState, held: np.ndarray, power: float
) -> None:
    """For each coordinate ``held`` and each pair, propose that the two exchange their values."""
    for column in held:
        for first in range(len(state.sizes)):
            for second in range(first):
                given, taken = state.values[first, column], state.values[second, column]
                if given == taken:
                    continue
                odds = _swap_odds(observation, prior, state, first, second, column)
                chance = 1 / (1 + math.exp(-power * odds))
                holder = first if given else second
                moved = given * taken == 0 and state.inclusion[holder, column] > 0.5
                if moved and _differences(state, first, second, held) > 1:  # else the family stays
                    doubt = min(chance, 1 - chance)
                    state.inclusion_errors[holder, column] = max(
                        state.inclusion_errors[holder, column], doubt
                    )
                if np.random.random() < chance:
                    place(observation, state, first, column, taken)
                    place(observation, state, second, column, given)


@subroutine
def _swap_odds(
    observation: Observation, prior: Prior, state: ChainState, first: int, second: int, column: int
) -> float:
    given, taken = state.values[first, column], state.values[second, column]
    if 0 < abs(taken) < state.floors[first] or 0 < abs(given) < state.floors[second]:
        return -1e9
    step, odds = (taken != 0) - (given != 0), 0.0
    if step:
        gaining, losing = (first, second) if step > 0 else (second, first)
        odds = size_odds(prior, state.sizes[gaining]) - size_odds(prior, state.sizes[losing] - 1)
    start, ratios = state.starts[column], state.gathered[FACTORS]
    count = state.starts[column + 1] - start
    for at in range(count):
        row, change = state.rows[start + at], state.entries[start + at] * (taken - given)
        rest = _rest(state, first, second, row)
        before = state.weights[first] * state.fits[first, row]
        before += state.weights[second] * state.fits[second, row]
        after = _weighted_fit(observation, state, first, row, change, step)
        after += _weighted_fit(observation, state, second, row, -change, -step)
        ratios[at] = (rest + after) / (rest + before)
    return odds + sum_of_logs(ratios, np.int64(count))


@subroutine
def _rest(state: ChainState, first: int, second: int, row: int) -> float:
    """An answer's likelihood without two components, on the scale of weight times fit."""
    outliers = state.outliers[0]
    rest = (outliers + state.tempering[row]) * state.outlier_densities[row] / (1 - outliers)
    for other in range(len(state.sizes)):
        rest += (
            state.weights[other] * state.fits[other, row] * ((other != first) & (other != second))
        )
    return rest + 1e-100


@subroutine
def _weighted_fit(
    observation: Observation, state: ChainState, owner: int, row: int, change: float, step: int
) -> float:
    predictor = (state.predictors[owner, row] + change) * (state.terms[owner, row] + step > 0)
    if is_sharp(state, owner):
        return state.weights[owner] * (observation.residual(state.answers[row], predictor) > 0)
    precision = state.precisions[owner, row]
    return state.weights[owner] * fit(observation, state.answers[row], predictor, precision)


@subroutine
def _differences(state: ChainState, first: int, second: int, held: np.ndarray) -> int:
    differences = 0
    for column in held:
        differences += (state.values[first, column] != 0) != (state.values[second, column] != 0)
    return differences


def pair_scratch() -> tuple[np.ndarray, ...]:
    return np.empty((2, _CHOICES)), np.empty((2, _CHOICES)), np.empty(_CHOICES**2)


@borrowing_kernel
def redraw_pairs(
    observation: Observation,
    prior: Prior,
    state: ChainState,
    held: np.ndarray,
    scratch: tuple[np.ndarray, ...],
) -> None:
    """For each coordinate ``held`` and each pair, draw both values from a grid of the slab.

    Only for a state without noise, whose posterior has the sharpest barriers.
    """
    grids, fits, table = scratch
    for column in held:
        for first in range(len(state.sizes)):
            for second in range(first):
                for side in range(2):
                    owner = second if side else first
                    lay_grid(
                        prior.slab, state.values[owner, column], grids[side], np.int64(GRID_TRIALS)
                    )
                    grids[side, GRID_TRIALS] = 0
                    place(observation, state, owner, column, 0.0)
                _score_pairs(state, first, second, column, grids, fits, table)
                _weigh_pairs(prior, state, first, second, column, table)
                _note_pair_errors(state, first, second, column, held, grids, table)
                cell = pick(table, len(table), 1.0)
                place(observation, state, first, column, grids[0, cell // _CHOICES])
                place(observation, state, second, column, grids[1, cell % _CHOICES])


@subroutine
def _score_pairs(
    state: ChainState,
    first: int,
    second: int,
    column: int,
    grids: np.ndarray,
    fits: np.ndarray,
    table: np.ndarray,
) -> None:
    """The log likelihood of each pair of choices, up to a constant."""
    for cell in range(len(table)):
        table[cell] = 0
    for at in range(state.starts[column], state.starts[column + 1]):
        row, entry = state.rows[at], state.entries[at]
        rest, negative = _rest(state, first, second, row), state.answers[row] < 0
        for choice in range(_CHOICES):
            fits[0, choice] = (
                state.predictors[first, row] + entry * grids[0, choice] < 0
            ) == negative
            fits[1, choice] = (
                state.predictors[second, row] + entry * grids[1, choice] < 0
            ) == negative
        one, two = state.weights[first], state.weights[second]
        own, alone = math.log(1 + one / rest), math.log(1 + two / rest)
        beside = math.log(1 + two / (rest + one))
        for choice in range(_CHOICES):
            base, gain = own * fits[0, choice], beside if fits[0, choice] else alone
            line = table[choice * _CHOICES :]
            for other in range(_CHOICES):
                line[other] += base + gain * fits[1, other]


@subroutine
def _weigh_pairs(
    prior: Prior, state: ChainState, first: int, second: int, column: int, table: np.ndarray
) -> None:
    """Add the prior, and turn the table into probabilities."""
    opening = prior.new - prior.shared
    for other in range(len(state.sizes)):
        opening *= state.values[other, column] == 0
    each = prior.shared - math.log(GRID_TRIALS)
    for_first = each + size_odds(prior, state.sizes[first])
    for_second = each + size_odds(prior, state.sizes[second])
    for cell in range(len(table)):
        one, two = cell // _CHOICES < GRID_TRIALS, cell % _CHOICES < GRID_TRIALS
        table[cell] += for_first * one + for_second * two + opening * (one | two)
    normalize(table, len(table))


@subroutine
def _note_pair_errors(
    state: ChainState,
    first: int,
    second: int,
    column: int,
    held: np.ndarray,
    grids: np.ndarray,
    table: np.ndarray,
) -> None:
    only_first = only_second = both = 0.0
    for cell in range(len(table)):
        one = _counts(state, first, column, grids[0, cell // _CHOICES])
        two = _counts(state, second, column, grids[1, cell % _CHOICES])
        only_first += table[cell] * (one & (not two))
        only_second += table[cell] * (two & (not one))
        both += table[cell] * (one & two)
    if not _differences(state, first, second, held):  # either way it is the same family
        only_first, only_second = only_first + only_second, 0.0
    for owner, chance in ((first, both + only_first), (second, both + only_second)):
        state.inclusion_errors[owner, column] = max(
            state.inclusion_errors[owner, column], min(chance, 1 - chance)
        )


@subroutine
def _counts(state: ChainState, owner: int, column: int, value: float) -> bool:
    """Whether a value would be part of the support, as in ``Draws.held``."""
    likely = state.inclusion[owner, column] > 0.5
    return (value != 0) & (likely | (abs(value) >= state.thresholds[owner]))
