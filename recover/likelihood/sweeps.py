"""One sweep of the chain: draw every coefficient anew, then trade coordinates between vectors."""

import math

import numpy as np

from recover.likelihood.coefficients import redraw
from recover.likelihood.state import (
    Prior,
    State,
    fit,
    log_size_density,
    place,
    support_differences,
    take_in_hand,
)
from verifiers.compiled import kernel, subroutine


@kernel
def sweep(
    state: State, prior: Prior, columns: np.ndarray, power: float, trade_power: float, seed: int
) -> None:
    """Visit ``columns[vector]``, skipping any -1. At powers of 1, this keeps the posterior."""
    np.random.seed(seed)
    components = len(state.sizes)
    held = np.empty(state.values.shape[1], np.int64)
    for owner in range(components):
        _recompute(state, prior, owner, held[: _list_held(state, held)])
    for owner in range(components):
        take_in_hand(state, owner)
        for column in columns[owner]:
            if column >= 0:
                redraw(state, prior, owner, column, power)
    held = held[: _list_held(state, held)]
    for column in held:
        for first in range(components):
            for second in range(first):
                if state.values[first, column] != state.values[second, column]:
                    _trade(state, prior, first, second, column, held, trade_power)


@subroutine
def _list_held(state: State, held: np.ndarray) -> int:
    count = 0
    for column in range(len(held)):
        held[count] = column
        used = False
        for owner in range(len(state.sizes)):
            used |= state.values[owner, column] != 0
        count += used
    return count


@subroutine
def _recompute(state: State, prior: Prior, owner: int, held: np.ndarray) -> None:
    """Clear a vector of rounding errors. A classifier, whose length is free, is also rescaled."""
    values, factor = state.values[owner], 1.0
    if not state.regression:
        proposed, ratio = math.exp(np.random.random() - 0.5), 1.0
        for column in held:
            if values[column] != 0:
                ratio *= log_size_density(prior, proposed * values[column])
                ratio /= log_size_density(prior, values[column])
        factor = proposed if np.random.random() < ratio else 1.0
    state.sizes[owner] = 0
    for row in range(len(state.answers)):
        state.products[owner, row] = state.hits[owner, row] = 0
        state.fits[owner, row] = fit(state.regression, state.answers[row], 0.0)
    for column in held:
        value = values[column]
        if value != 0:
            values[column] = 0
            place(state, owner, column, factor * value)


@subroutine
def _trade(
    state: State, prior: Prior, first: int, second: int, column: int, held: np.ndarray, power: float
) -> None:
    """Propose that two vectors exchange their coefficients of one coordinate."""
    given, taken = state.values[first, column], state.values[second, column]
    step = (taken != 0) - (given != 0)
    odds = 0.0
    for owner, size in ((first, state.sizes[first] + step), (second, state.sizes[second] - step)):
        if step and not 0 < size <= 2 * prior.sparsity + 1:
            return
        excess = max(size, prior.sparsity) - max(state.sizes[owner], prior.sparsity)
        odds += prior.oversize * excess
    ratio = 1.0
    for at in range(state.starts[column], state.starts[column + 1]):
        row, change = state.rows[at], state.entries[at] * (taken - given)
        rest = state.strays[row]
        for other in range(len(state.sizes)):
            rest += state.fits[other, row] * ((other != first) & (other != second))
        one = (state.products[first, row] + change) * (state.hits[first, row] + step > 0)
        two = (state.products[second, row] - change) * (state.hits[second, row] - step > 0)
        answer = state.answers[row]
        after = rest + fit(state.regression, answer, one) + fit(state.regression, answer, two)
        ratio *= after / (rest + state.fits[first, row] + state.fits[second, row])
        if not 1e-100 < ratio < 1e100:
            odds, ratio = odds + math.log(ratio), 1.0
    chance = 1 / (1 + math.exp(-power * (odds + math.log(ratio))))
    if step and support_differences(state, first, second, held) > 1:  # else the family stays
        holder = first if given else second
        state.doubts[holder, column] = max(state.doubts[holder, column], min(chance, 1 - chance))
    if np.random.random() < chance:
        place(state, first, column, taken)
        place(state, second, column, given)
