"""The state of a Markov chain over sparse vectors, and its two elementary changes.

An answer's likelihood is proportional to its ``stray`` plus its ``fit`` to each vector. The fit is
1 or 0 for a sign, and a bell curve for a regression, whose answers are in units of the noise.
"""

import math
from typing import NamedTuple

import numpy as np

from verifiers.compiled import subroutine

TRIALS = 12
"""The most values that one step weighs for a coefficient."""
FAR = 50.0
"""A squared residual past which the bell curve counts as zero."""


class Prior(NamedTuple):
    """The log odds of one more coefficient, and the law of its size.

    The logarithm of the size is ``centre + width * tan(angle)`` for a uniform angle: a Cauchy law,
    whose tails leave room for coefficients many powers of ten apart.
    """

    new: float  # on a coordinate that no other vector has
    shared: float
    oversize: float  # added for each coefficient past ``sparsity``
    empty: float  # the log odds of a vector without any coefficient
    sparsity: int
    centre: float
    width: float
    least_angle: float
    angles: float


class State(NamedTuple):
    regression: bool
    # The queries by column. Unsigned indices spare numba its test for negative ones.
    starts: np.ndarray
    rows: np.ndarray
    entries: np.ndarray
    answers: np.ndarray
    strays: np.ndarray
    # [vector, coordinate]
    values: np.ndarray
    chances: np.ndarray  # that the coefficient is not zero, given all others
    doubts: np.ndarray  # that the likelier of zero and not zero is wrong
    leans: np.ndarray  # the chance that it is positive, if it is not zero
    # [vector, row]
    products: np.ndarray
    hits: np.ndarray  # non-zero terms of the product, which is exactly 0 without any
    fits: np.ndarray
    sizes: np.ndarray
    # [row], for the vector in hand
    others: np.ndarray  # the stray, plus the fits to the other vectors
    gains: np.ndarray  # the log likelihood ratio of a negative product, or of the present fit
    # Scratch space
    trials: np.ndarray
    scores: np.ndarray
    densities: np.ndarray
    residuals: np.ndarray
    appeals: np.ndarray
    crossings: np.ndarray
    weights: np.ndarray


@subroutine
def fit(regression: bool, answer: float, product: float) -> float:
    if regression:
        square = (answer - product) ** 2
        return math.exp(-square / 2) if square < FAR else 0.0
    return 1.0 if (product < 0) == (answer < 0) else 0.0


@subroutine
def place(state: State, owner: int, column: int, value: float) -> None:
    """Set one coefficient."""
    old = state.values[owner, column]
    step = (value != 0) - (old != 0)
    state.values[owner, column] = value
    state.sizes[owner] += step
    products, hits, fits = state.products[owner], state.hits[owner], state.fits[owner]
    for at in range(state.starts[column], state.starts[column + 1]):
        row = state.rows[at]
        hits[row] += step
        products[row] = (products[row] + state.entries[at] * (value - old)) * (hits[row] > 0)
        fits[row] = fit(state.regression, state.answers[row], products[row])
        if state.regression:
            state.gains[row] = math.log1p(fits[row] / state.others[row]) if fits[row] else 0.0


@subroutine
def take_in_hand(state: State, owner: int) -> None:
    """Work out what each row pays this vector, with the others as they are."""
    for row in range(len(state.answers)):
        others = state.strays[row]
        for other in range(len(state.sizes)):
            others += state.fits[other, row] * (other != owner)
        state.others[row] = others
        if state.regression:
            own = state.fits[owner, row]
            state.gains[row] = math.log1p(own / others) if own else 0.0
        else:
            state.gains[row] = -state.answers[row] * math.log(1 + 1 / others)


@subroutine
def size_at(prior: Prior, quantile: float) -> float:
    angle = prior.least_angle + prior.angles * quantile
    return math.exp(prior.centre + prior.width * math.tan(angle))


@subroutine
def quantile_of(prior: Prior, value: float) -> float:
    angle = math.atan((math.log(abs(value)) - prior.centre) / prior.width)
    return (angle - prior.least_angle) / prior.angles


@subroutine
def log_size_density(prior: Prior, value: float) -> float:
    """The prior's density of the logarithm of the size."""
    if value == 0 or not 0 <= quantile_of(prior, value) <= 1:
        return 0.0
    distance = (math.log(abs(value)) - prior.centre) / prior.width
    return 1 / (prior.angles * prior.width * (1 + distance**2))


@subroutine
def lay_grid(prior: Prior, value: float, grid: np.ndarray) -> None:
    """Evenly spaced quantiles of the prior, of both signs, through ``value`` unless that is 0."""
    half = TRIALS // 2
    shift = quantile_of(prior, value) * half % 1 if value != 0 else np.random.random()
    for trial in range(half):
        grid[trial] = size_at(prior, (trial + shift) / half)
        grid[half + trial] = -grid[trial]


@subroutine
def size_odds(prior: Prior, size: int) -> float:
    """What a vector's size adds to the log odds of one more coefficient."""
    if size > 2 * prior.sparsity:
        return -1e9
    return prior.oversize * (size >= prior.sparsity) - prior.empty * (size == 0)


@subroutine
def support_differences(state: State, first: int, second: int, held: np.ndarray) -> int:
    differences = 0
    for column in held:
        differences += (state.values[first, column] != 0) != (state.values[second, column] != 0)
    return differences
