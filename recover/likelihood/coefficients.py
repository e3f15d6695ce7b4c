"""Draw each coefficient anew, zero or not, given all others.

This is a Gibbs step by conditional importance sampling: it weighs a few trial values with the
present one among them, which leaves the posterior exactly invariant however the trials fall. A
second such step, on a fine grid laid at random over the chosen value, then moves it locally.
"""

import math

import numpy as np

from recover.likelihood.compiling import borrowing_kernel, exponential, vectorized
from recover.likelihood.observations import Observation
from recover.likelihood.priors import (
    Prior,
    Slab,
    grid_density,
    grid_quantile,
    grid_size,
    size_odds,
    slab_density,
)
from recover.likelihood.state import (
    APPEALS,
    FACTORS,
    ODDS,
    OFFSETS,
    SLOPES,
    ChainState,
    gather,
    normalize,
    pick,
    place,
    score,
    take_in_hand,
)
from recover.likelihood.tuning import (
    ANSWER_TRIALS,
    FROM_PRIOR,
    GRID_TRIALS,
    LOCAL_TRIALS,
    SUSPECT,
)
from verifiers.compiled import subroutine


@borrowing_kernel
def sweep(
    observation: Observation,
    prior: Prior,
    state: ChainState,
    columns: np.ndarray,
    power: float,
    seed: int,
) -> None:
    """Visit ``columns[component]``, skipping any -1, with the likelihood raised to ``power``."""
    np.random.seed(seed)
    last = state.values.shape[1] - 1
    for owner in range(len(state.sizes)):
        take_in_hand(observation, state, owner)
        for at in range(columns.shape[1] + (prior.intercept > -math.inf)):
            column = columns[owner, at] if at < columns.shape[1] else last
            if column >= 0:
                _redraw(observation, prior, state, owner, column, power)


@subroutine
def _redraw(
    observation: Observation, prior: Prior, state: ChainState, owner: int, column: int, power: float
) -> None:
    old, trials, scores = state.values[owner, column], state.trials, state.scores
    intercept = column == state.values.shape[1] - 1
    slab = prior.intercept_slab if intercept else prior.slab
    floor = 0.0 if intercept else state.floors[owner]
    rows, pinned = gather(observation, state, owner, column), observation.shows_scale()
    count = ANSWER_TRIALS if pinned else GRID_TRIALS
    if pinned:
        _trials_from_answers(slab, state.gathered, rows, old, trials)
    else:
        lay_grid(slab, old, trials, count)
    trials[count], trials[count + 1] = state.thresholds[owner], -state.thresholds[owner]
    score(observation, state, owner, rows, count + 2)
    for trial in range(count):
        scores[trial] *= power
        if pinned or slab.is_normal:
            drawn = grid_density(slab, trials[trial])
            if pinned:
                from_answers = _density_from_answers(state.gathered, rows, trials[trial])
                drawn = FROM_PRIOR * drawn + (1 - FROM_PRIOR) * from_answers
            scores[trial] += math.log(slab_density(slab, trials[trial]) / (drawn + 1e-300) + 1e-300)
        if abs(trials[trial]) < floor:
            scores[trial] = -1e9
    odds, room = prior.intercept, 0.0
    if not intercept:
        odds, room = prior.new, size_odds(prior, state.sizes[owner] - (old != 0))
        for other in range(len(state.sizes)):
            if other != owner and state.values[other, column] != 0:
                odds = prior.shared
    new = 0.0
    if np.random.random() < _record(state, owner, column, count, odds, room, power):
        new = trials[pick(scores, count, 1.0)]
        _lay_fine_grid(state, owner, rows, new, pinned)
        count = int(np.int64(LOCAL_TRIALS))  # a constant would get its own copy of each subroutine
        score(observation, state, owner, rows, count)
        for trial in range(LOCAL_TRIALS):
            size = abs(trials[trial])
            density = slab_density(slab, size) * (1 if pinned else size) * (size >= floor)
            scores[trial] = power * scores[trial] + (math.log(density) if density else -1e9)
        normalize(scores, count)
        new = trials[pick(scores, count, 1.0)]
    if new != old:
        place(observation, state, owner, column, new)


@subroutine
def _record(
    state: ChainState, owner: int, column: int, count: int, odds: float, room: float, power: float
) -> float:
    """Turn the scores into the trials' probabilities, and return the inclusion probability.

    Doubt relies neither on the stated sparsity, nor on coefficients at the threshold being rare.
    """
    scores = state.scores
    up, down = power * scores[count], power * scores[count + 1]
    at_threshold = max(up, down) + math.log((1 + math.exp(-abs(up - down))) / 2)
    evidence = normalize(scores, count) - math.log(count)
    positive = large = 0.0
    for trial in range(count):
        positive += scores[trial] * (state.trials[trial] > 0)
        large += scores[trial] * (abs(state.trials[trial]) >= state.thresholds[owner])
    inclusion = 1 / (1 + math.exp(-odds - room - evidence))
    missing = 1 / (1 + math.exp(-odds - max(evidence + math.log(large + 1e-300), at_threshold)))
    if inclusion > SUSPECT and evidence > 1:
        missing = max(missing, inclusion)
    state.inclusion[owner, column], state.positive[owner, column] = inclusion, positive
    needless = 1 / (1 + math.exp(odds + min(room, 0.0) + evidence))
    state.inclusion_errors[owner, column] = min(needless if inclusion > 0.5 else missing, 0.5)
    return inclusion


@subroutine
def lay_grid(slab: Slab, value: float, grid: np.ndarray, count: int) -> None:
    """Evenly spaced quantiles of the slab, of both signs, through ``value`` unless that is 0."""
    half = count // 2
    shift = grid_quantile(slab, value) * half % 1 if value != 0 else np.random.random()
    for trial in range(half):
        grid[trial] = grid_size(slab, (trial + shift) / half)
        grid[half + trial] = -grid[trial]


@subroutine
def _lay_fine_grid(state: ChainState, owner: int, rows: int, value: float, pinned: bool) -> None:
    """Steps of about a standard error or, where that is not known, in a random ratio."""
    here = int(np.random.random() * LOCAL_TRIALS)
    if pinned:
        information = 1e-300
        for at in range(rows - 1):
            information += state.weights[owner] * state.gathered[SLOPES, at] ** 2
        step = (0.3 + 2 * np.random.random()) / math.sqrt(information)
    else:
        step = 0.9 * math.exp(-5 * np.random.random())
    for trial in range(LOCAL_TRIALS):
        distance = step * (trial - here)
        state.trials[trial] = value + distance if pinned else value * math.exp(distance)


@subroutine
def _trials_from_answers(
    slab: Slab, gathered: np.ndarray, rows: int, old: float, trials: np.ndarray
) -> None:
    """Values that would each explain one answer, mostly one that nothing explains yet.

    The last row of the padding stands for all answers together: its value is the least squares one.
    """
    offsets, slopes, appeals = gathered[OFFSETS], gathered[SLOPES], gathered[APPEALS]
    total, moment, information = _fill_appeals(gathered, rows)
    information += 1e-30 / math.exp(2 * slab.centre)
    slopes[rows - 1] = math.sqrt(information / 2)
    offsets[rows - 1] = slopes[rows - 1] * moment / information
    for at in range(rows):
        appeals[at] *= 0.7 / (total + 1e-300)
    appeals[rows - 1] = 0.3 if total else 1.0
    for trial in range(ANSWER_TRIALS):
        if np.random.random() < FROM_PRIOR:
            sign = 1 if np.random.random() < 0.5 else -1
            trials[trial] = sign * grid_size(slab, np.random.random())
        else:
            at = pick(appeals, rows, 1.0)
            trials[trial] = (_normal() - offsets[at]) / slopes[at]
    if old != 0:
        trials[0] = old


@subroutine
def _normal() -> float:
    """By Box and Muller; numba's own takes half a second to compile."""
    radius = math.sqrt(-2 * math.log(1 - np.random.random()))
    return radius * math.cos(2 * math.pi * np.random.random())


@vectorized
def _fill_appeals(gathered: np.ndarray, rows: int) -> tuple[float, float, float]:
    """Returns their sum, and the two sums of least squares weighted by responsibility."""
    offsets, slopes, odds = gathered[OFFSETS], gathered[SLOPES], gathered[ODDS]
    appeals, shares = gathered[APPEALS], gathered[FACTORS]
    for at in range(rows):
        own = odds[at] * exponential(-0.5 * offsets[at] ** 2)
        shares[at] = own / (1 + own)
    total = moment = information = 0.0
    for at in range(rows):
        moment += shares[at] * slopes[at] * offsets[at]
        information += shares[at] * slopes[at] ** 2
    for at in range(rows):
        unexplained = (1 - shares[at]) * odds[at] / (odds[at] + 30)
        appeals[at] = (0.02 + unexplained) * (slopes[at] != 0)
        total += appeals[at]
    return total, moment, information


@vectorized
def _density_from_answers(gathered: np.ndarray, rows: int, value: float) -> float:
    offsets, slopes, appeals, total = gathered[OFFSETS], gathered[SLOPES], gathered[APPEALS], 0.0
    for at in range(rows):
        bell = exponential(-0.5 * (offsets[at] + slopes[at] * value) ** 2)
        total += appeals[at] * abs(slopes[at]) * bell
    return total / math.sqrt(2 * math.pi)
