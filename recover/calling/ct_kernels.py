"""A sampler of positives and their loads.

A sample is taken out, and its absence is weighed against one Ct: its own if it had one, else a
proposed one. That is a Gibbs step in which the proposal is the pseudo-prior of an absent sample's
Ct. A positive is then offered another Ct by Metropolis-Hastings. Proposals come from the prior, or
lie near the load that the sample's pools leave unexplained. The noise is sampled too, and rises
while the fit is poor, which anneals the chain.

Invariant: each pool's ``CONTENT`` agrees with ``Loads.ct`` and with the settings.
"""

import math
from typing import NamedTuple

import numpy as np

from recover.calling.ct_likelihood import (
    FALSE_POSITIVE,
    LIMIT,
    LOG_GROWTH,
    SPREAD,
    draw_ct,
    load_density,
    logistic,
    pool_fit,
    unpack,
    weakest,
)
from verifiers.compiled import inlined, kernel, raised

# The share of proposals drawn from the prior, which reach the loads that no pool suggests.
_FROM_PRIOR = 0.3
# A setting's step, in the order of the settings, before a random factor of 1/8 to 2.
_STEPS = (0.7, 3.0, 4.0, 0.8, 3.0, 2.0)


class CtPlate(NamedTuple):
    sample_starts: np.ndarray
    pools: np.ndarray
    pool_starts: np.ndarray
    samples: np.ndarray
    table: np.ndarray  # a POOL for each pool
    dilutions: np.ndarray  # by sample: that of its smallest pool
    periods: np.ndarray  # by sample: it is updated in one sweep of so many, a power of two
    log_odds: np.ndarray  # the prior, by sample
    size_prior: np.ndarray  # and by the number of positives
    setting_priors: np.ndarray
    span: float


class Loads(NamedTuple):
    ct: np.ndarray  # by sample: its Ct if tested alone, or infinity
    contents: np.ndarray  # a CONTENT for each pool
    raw: np.ndarray  # the settings, on the scales on which they are sampled
    settings: np.ndarray  # one SETTINGS


@kernel
def sample(
    plate: CtPlate,
    state: Loads,
    start: np.ndarray,
    sweeps: int,
    seed: int,
    stop: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    means: np.ndarray,
) -> None:
    """Warm up from the Ct values ``start``, then add up draws.

    ``sums`` takes each sample's conditional probabilities, their number, and its moments of Ct;
    ``sizes`` the numbers of positives; ``means`` the noise and the two rates.
    """
    np.random.seed(seed)
    settings, warm_up = state.settings[0], sweeps // 3 + 32
    settings["span"] = plate.span
    _refit(plate, state)
    for sample in range(len(start)):
        if start[sample] < weakest(plate.dilutions[sample], settings):
            _set(plate, state, sample, start[sample])
    for sweep in range(-warm_up, sweeps):
        for sample in range(len(state.ct)):
            if (sweep + sample) & (plate.periods[sample] - 1) == 0:
                probability = _resample(plate, state, sample)
                if sweep >= 0:
                    sums[0, sample] += probability
                    sums[1, sample] += 1
        for pool in range(len(plate.table)):
            _swap(plate, state, pool)
        _update_setting(plate, state, sweep % len(_STEPS))
        if sweep >= 0 or raised(stop):
            for sample in range(len(state.ct)):
                if state.ct[sample] < np.inf:
                    sums[2, sample] += 1
                    sums[3, sample] += state.ct[sample]
                    sums[4, sample] += state.ct[sample] ** 2
            sizes[settings["size"]] += 1
            means[0] += math.sqrt(settings["variance"])
            means[1] += settings["false_positive"]
            means[2] += settings["false_negative"]
            if raised(stop):
                return


@inlined
def _resample(plate: CtPlate, state: Loads, sample: int) -> float:
    """Update one sample, and return its conditional probability of being positive."""
    settings, ct = state.settings[0], state.ct[sample]
    if ct < np.inf:
        _set(plate, state, sample, np.inf)
    centre, scale = _unexplained(plate, state, sample)
    latest = weakest(plate.dilutions[sample], settings)
    if ct == np.inf:
        ct = _propose(centre, scale, latest, settings)
    size, weight = settings["size"], _log_weight(plate, state, sample, ct, centre, scale)
    prior = plate.log_odds[sample] + plate.size_prior[size + 1] - plate.size_prior[size]
    probability = logistic(prior + weight)
    if np.random.random() < probability:
        other = _propose(centre, scale, latest, settings)
        ratio = math.exp(_log_weight(plate, state, sample, other, centre, scale) - weight)
        _set(plate, state, sample, other if np.random.random() < ratio else ct)
    return probability


@inlined
def _unexplained(plate: CtPlate, state: Loads, sample: int) -> tuple[float, float]:
    """The weighted mean of the loads that the sample's pools leave unexplained, and its error."""
    total = precision = 0.0
    for at in range(plate.sample_starts[sample], plate.sample_starts[sample + 1]):
        pool = plate.table[plate.pools[at]]
        if pool["load"] > 0:
            variance = state.settings[0]["variance"] + pool["variance"]
            weight = 1 / (variance * (LOG_GROWTH * pool["load"]) ** 2)
            total += weight * (pool["load"] - state.contents[plate.pools[at]]["load"])
            precision += weight
    if precision == 0:
        return 0.0, 0.0
    return max(total / precision, 0.0), 1 / math.sqrt(precision)


@inlined
def _propose(centre: float, scale: float, latest: float, settings: np.void) -> float:
    """A Ct from the prior, or that of a load from a folded Cauchy distribution."""
    if scale == 0 or np.random.random() < _FROM_PRIOR:
        return draw_ct(latest, settings)
    load = centre + scale * math.tan(math.pi * (np.random.random() - 0.5))
    return -math.log(abs(load)) / LOG_GROWTH


@inlined
def _log_weight(
    plate: CtPlate, state: Loads, sample: int, ct: float, centre: float, scale: float
) -> float:
    """The importance weight of giving an absent sample this Ct, without the prior odds."""
    settings = state.settings[0]
    prior = load_density(ct, weakest(plate.dilutions[sample], settings), settings)
    if not prior > 0:
        return -np.inf
    load, proposal = math.exp(-LOG_GROWTH * ct), prior
    if scale:
        near, far = (load - centre) / scale, (load + centre) / scale
        cauchy = (1 / (1 + near * near) + 1 / (1 + far * far)) / (math.pi * scale)
        proposal = _FROM_PRIOR * prior + (1 - _FROM_PRIOR) * cauchy * LOG_GROWTH * load
    gain = 0.0
    for at in range(plate.sample_starts[sample], plate.sample_starts[sample + 1]):
        content = state.contents[plate.pools[at]]
        gain += pool_fit(plate.table[plate.pools[at]], content["load"] + load, settings)
        gain -= content["fit"]
    return gain + math.log(prior / proposal)


@inlined
def _swap(plate: CtPlate, state: Loads, pool: int) -> None:
    """If just one of two random samples of the pool is positive, offer the other its place."""
    start = np.int64(plate.pool_starts[pool])
    size = np.int64(plate.pool_starts[pool + 1]) - start
    if state.contents[pool]["members"] == 0:
        return
    old = np.int64(plate.samples[start + int(np.random.random() * size)])
    new = np.int64(plate.samples[start + int(np.random.random() * size)])
    if state.ct[old] == np.inf:
        old, new = new, old
    ct, settings = state.ct[old], state.settings[0]
    if ct == np.inf or state.ct[new] < np.inf:
        return
    ratio = load_density(ct, weakest(plate.dilutions[new], settings), settings)
    ratio /= load_density(ct, weakest(plate.dilutions[old], settings), settings)
    gain = _set(plate, state, old, np.inf) + _set(plate, state, new, ct)
    ratio *= math.exp(gain + plate.log_odds[new] - plate.log_odds[old])
    if not np.random.random() < ratio:
        _set(plate, state, new, np.inf)
        _set(plate, state, old, ct)


@inlined
def _set(plate: CtPlate, state: Loads, sample: int, ct: float) -> float:
    """Add a positive with this Ct or, given infinity, remove it. Returns the gain in fit."""
    sign, settings, gain = (1 if ct < np.inf else -1), state.settings[0], 0.0
    load = sign * math.exp(-LOG_GROWTH * min(ct, state.ct[sample]))
    state.ct[sample] = ct
    settings["size"] += sign
    for at in range(plate.sample_starts[sample], plate.sample_starts[sample + 1]):
        content = state.contents[plate.pools[at]]
        content["members"] += sign
        # Rounding must leave neither a trace in an empty pool nor nothing in an occupied one.
        content["load"] = max(content["load"] + load, 1e-100) if content["members"] else 0.0
        gain -= content["fit"]
        content["fit"] = pool_fit(plate.table[plate.pools[at]], content["load"], settings)
        gain += content["fit"]
    return gain


@inlined
def _update_setting(plate: CtPlate, state: Loads, which: int) -> None:
    """One random-walk Metropolis step."""
    if plate.setting_priors[which, 2] == 0:
        return
    old, before = state.raw[which], _log_prior(plate, state, which)
    step = _STEPS[which] * 2 ** (1 - 4 * np.random.random())
    state.raw[which] += step * (2 * np.random.random() - 1)
    gain = _refit(plate, state)
    if not np.random.random() < math.exp(gain + _log_prior(plate, state, which) - before):
        state.raw[which] = old
        _refit(plate, state)


@inlined
def _log_prior(plate: CtPlate, state: Loads, which: int) -> float:
    """The terms of the log prior that depend on one setting."""
    value, settings = state.raw[which], state.settings[0]
    first, second = plate.setting_priors[which, 1], plate.setting_priors[which, 2]
    if which >= FALSE_POSITIVE:
        return first * value - (first + second) * math.log1p(math.exp(value))
    total = -0.5 * ((value - first) / second) ** 2
    for sample in range(len(state.ct) if LIMIT <= which <= SPREAD else 0):
        if state.ct[sample] < np.inf:
            latest = weakest(plate.dilutions[sample], settings)
            total += math.log(load_density(state.ct[sample], latest, settings))
    return total


@inlined
def _refit(plate: CtPlate, state: Loads) -> float:
    """Bring the settings and the pools' fits into line with ``raw``. Returns the gain in fit."""
    settings, gain = state.settings[0], 0.0
    unpack(state.raw, settings)
    for pool in range(len(plate.table)):
        content = state.contents[pool]
        gain -= content["fit"]
        content["fit"] = pool_fit(plate.table[pool], content["load"], settings)
        gain += content["fit"]
    return gain
