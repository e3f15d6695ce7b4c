"""Draw two classifiers' coefficients of one coordinate together.

Similar vectors can stand in for each other: signs (-, +) may explain the answers as well as (0, -),
and nothing in between does. Steps of one coefficient would neither reach that rival nor doubt.
"""

import math

import numpy as np

from recover.likelihood.state import (
    TRIALS,
    Prior,
    State,
    lay_grid,
    place,
    size_odds,
    support_differences,
)
from verifiers.compiled import kernel, subroutine

_CHOICES = TRIALS + 1  # the last is zero


@kernel
def redraw_pairs(state: State, prior: Prior, held: np.ndarray, doubts: np.ndarray) -> None:
    """Visit the columns in use, and raise ``doubts`` to the chance of another family."""
    grids, fits = np.empty((2, _CHOICES)), np.empty((2, _CHOICES))
    table = np.empty((_CHOICES, _CHOICES))
    for column in held:
        for first in range(len(state.sizes)):
            for second in range(first):
                for side, owner in enumerate((first, second)):
                    lay_grid(prior, state.values[owner, column], grids[side])
                    grids[side, TRIALS] = 0
                    place(state, owner, column, 0.0)
                _score(state, first, second, column, grids, fits, table)
                _weigh(state, prior, first, second, column, table)
                _doubt(state, first, second, column, held, table, doubts)
                left, one, two = np.random.random(), TRIALS, TRIALS
                for cell in range(table.size):
                    if left >= 0:
                        one, two = divmod(cell, _CHOICES)
                        left -= table[one, two]
                place(state, first, column, grids[0, one])
                place(state, second, column, grids[1, two])


@subroutine
def _score(
    state: State,
    first: int,
    second: int,
    column: int,
    grids: np.ndarray,
    fits: np.ndarray,
    table: np.ndarray,
) -> None:
    """The log likelihood of each pair of choices, up to a constant."""
    for one in range(_CHOICES):
        for two in range(_CHOICES):
            table[one, two] = 0
    for at in range(state.starts[column], state.starts[column + 1]):
        row, entry = state.rows[at], state.entries[at]
        rest, negative = state.strays[row], state.answers[row] < 0
        for other in range(len(state.sizes)):
            rest += state.fits[other, row] * ((other != first) & (other != second))
        for choice in range(_CHOICES):
            fits[0, choice] = (
                state.products[first, row] + entry * grids[0, choice] < 0
            ) == negative
            fits[1, choice] = (
                state.products[second, row] + entry * grids[1, choice] < 0
            ) == negative
        alone, beside = math.log(1 + 1 / rest), math.log(1 + 1 / (rest + 1))
        for one in range(_CHOICES):
            base, gain = alone * fits[0, one], beside if fits[0, one] else alone
            for two in range(_CHOICES):
                table[one, two] += base + gain * fits[1, two]


@subroutine
def _weigh(
    state: State, prior: Prior, first: int, second: int, column: int, table: np.ndarray
) -> None:
    """Add the prior, and turn the table into probabilities."""
    opening = prior.new - prior.shared
    for other in range(len(state.sizes)):
        opening *= state.values[other, column] == 0
    share = prior.shared - math.log(TRIALS)
    odds = (
        share + size_odds(prior, state.sizes[first]),
        share + size_odds(prior, state.sizes[second]),
    )
    top, total = -math.inf, 0.0
    for one in range(_CHOICES):
        for two in range(_CHOICES):
            table[one, two] += odds[0] * (one < TRIALS) + odds[1] * (two < TRIALS)
            table[one, two] += opening * (min(one, two) < TRIALS)
            top = max(top, table[one, two])
    for one in range(_CHOICES):
        for two in range(_CHOICES):
            table[one, two] = math.exp(table[one, two] - top)
            total += table[one, two]
    for one in range(_CHOICES):
        for two in range(_CHOICES):
            table[one, two] /= total


@subroutine
def _doubt(
    state: State,
    first: int,
    second: int,
    column: int,
    held: np.ndarray,
    table: np.ndarray,
    doubts: np.ndarray,
) -> None:
    only_first = only_second = 0.0
    for choice in range(TRIALS):
        only_first += table[choice, TRIALS]
        only_second += table[TRIALS, choice]
    both = 1 - only_first - only_second - table[TRIALS, TRIALS]
    if not support_differences(state, first, second, held):  # either way it is the same family
        only_first, only_second = only_first + only_second, 0.0
    for owner, chance in ((first, both + only_first), (second, both + only_second)):
        doubts[owner, column] = max(doubts[owner, column], min(chance, 1 - chance))
