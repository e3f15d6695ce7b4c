"""The model of Ct values, which docs/probabilities.md states in symbols.

Each positive has a load. Loads add up in a pool and are diluted by its size. A pool drops out near
the limit of detection, and otherwise shows the Ct of its load, with heavy-tailed noise. The spread
of the loads, the noise, the limit and both error rates are sampled with the positives.
"""

from contextlib import suppress

import numpy as np

from recover.calling import ct_kernels as kernels
from recover.calling import ct_likelihood as likelihood
from recover.calling.model import Summary
from recover.calling.priors import Priors, Stated, floored
from recover.calling.readings import Readings

# About where one copy amplifies. A lower cutoff, or a later Ct on the plate, replaces it.
_USUAL_LIMIT = 38.0
# Clinical loads span about seven powers of ten.
_USUAL_SPAN = 25.0
# A pool's own scatter is weighed against the plate's as if that were so many more replicates.
_SHRINKAGE = 2
# A sample is visited half as often for each eighth of its results that is negative, so many times.
_MOST_HALVINGS = 6
# The relative noise on the loads from which each chain's start is fitted.
_JITTER = 0.05
# The cycles lost by dilution depend on the assay's growth, so are known only to about this share.
_GROWTH_ERROR = 0.03
# A larger least-squares problem would take longer than the chain, which then starts from nothing.
_MOST_ENTRIES = 250_000


class CtModel:
    budget = 400e6

    def __init__(self, readings: Readings, priors: Priors) -> None:
        pools, samples = readings.matrix.shape
        table = _pool_table(readings)
        self._scatter = float(np.median(table["variance"][~np.isnan(table["ct"])]))
        limit = max(min(_USUAL_LIMIT, readings.cutoff), np.nanmax(table["ct"]))
        span = max(_USUAL_SPAN, limit - np.nanmin(table["ct"]) + 3)
        results = np.maximum(readings.opposing + readings.supporting, 1)
        periods = 2 ** np.minimum(np.ceil(8 * readings.opposing / results), _MOST_HALVINGS)
        self._priors = _setting_priors(priors, limit)
        table["miss_factor"] = 1
        if priors.false_negative is not None:
            own = floored(priors.false_negative)
            table["miss_factor"] = own / own.mean()
        incidence = readings.incidence
        dilutions = np.r_[table["dilution"][incidence.pools], np.inf]
        least = np.minimum.reduceat(dilutions, incidence.sample_starts[:-1].astype(int))
        weights = np.diff(incidence.sample_starts)
        self._plate = kernels.CtPlate(
            *incidence,
            table,
            np.where(weights > 0, least, 0.0),
            periods.astype(np.int64),
            *priors.of_sets(samples),
            self._priors,
            span,
        )
        self._candidates = np.flatnonzero((readings.opposing == 0) & (readings.supporting > 0))
        measured, self._system = np.flatnonzero(table["load"] > 0), None
        if 0 < len(measured) * len(self._candidates) <= _MOST_ENTRIES:
            entries = readings.matrix[:, self._candidates][measured].toarray()
            self._system = entries / table["load"][measured, None]
        visits = float(((100 + 35 * weights) / periods).sum())
        self.sweep_cost = 30 * pools + 250 * len(measured) + 2 * samples + visits

    def chain(self, sweeps: int, seed: int, stop: np.ndarray) -> Summary:
        samples = len(self._plate.periods)
        state = kernels.Loads(
            np.full(samples, np.inf),
            np.zeros(len(self._plate.table), likelihood.CONTENT),
            self._priors[:, 0].copy(),
            np.zeros(1, likelihood.SETTINGS),
        )
        sums, sizes = np.zeros((5, samples)), np.zeros(samples + 1)
        settings = np.zeros(3)
        kernels.sample(
            self._plate, state, self._start(seed), sweeps, seed, stop, sums, sizes, settings
        )
        draws = sizes.sum()
        sums[4] += sums[2] * (_GROWTH_ERROR * self._plate.dilutions) ** 2
        noise, false_positive, false_negative = settings / draws
        return Summary(
            np.divide(sums[0], sums[1], out=np.zeros(samples), where=sums[1] > 0),
            sizes / draws,
            false_positive,
            false_negative,
            float(np.sqrt(noise**2 + self._scatter)),
            sums[2:] / draws,
        )

    def _start(self, seed: int) -> np.ndarray:
        """Ct values by non-negative least squares, which finds a sparse fit far sooner than a
        chain does. Noise on the loads and on the columns' scales makes the starts differ."""
        from scipy.optimize import nnls

        start, random = np.full(len(self._plate.periods), np.inf), np.random.default_rng(seed)
        if self._system is not None:
            scales = random.uniform(0.7, 1, len(self._candidates))
            targets = random.lognormal(0, _JITTER, len(self._system))
            with suppress(RuntimeError), np.errstate(divide="ignore"):  # it may fail to converge
                loads = scales * nnls(self._system * scales, targets)[0]
                start[self._candidates] = -np.log(loads) / likelihood.LOG_GROWTH
        return start

    def exact(self, rough: np.ndarray | None) -> None:
        """Loads are continuous, so nothing is enumerated."""


def _pool_table(readings: Readings) -> np.ndarray:
    """Each pool's mean Ct, with the variance that its replicates give that mean."""
    assert readings.ct is not None
    pools, measured = readings.matrix.shape[0], np.isfinite(readings.ct) & (readings.results == 1)
    rows, values = readings.rows[measured], readings.ct[measured]
    counts = np.bincount(rows, minlength=pools)
    means = np.bincount(rows, values, pools) / np.maximum(counts, 1)
    squares = np.bincount(rows, (values - means[rows]) ** 2, pools)
    freedom = np.maximum(counts - 1, 0)
    typical = squares.sum() / max(freedom.sum(), 1)
    table = np.zeros(pools, likelihood.POOL)
    table["positives"], table["negatives"] = readings.positives, readings.negatives
    table["ct"] = np.where(counts > 0, means, np.nan)
    table["variance"] = (squares + _SHRINKAGE * typical) / (freedom + _SHRINKAGE)
    table["variance"] /= np.maximum(counts, 1)
    table["dilution"] = np.log(np.maximum(readings.pool_sizes, 1)) / likelihood.LOG_GROWTH
    table["load"] = np.exp(-likelihood.LOG_GROWTH * (table["ct"] - table["dilution"]))
    return table


def _setting_priors(priors: Priors, limit: float) -> np.ndarray:
    """For each setting, on the scale on which it is sampled: its start, and its prior's two
    parameters. These are a normal's mean and deviation or, for the two rates, a Beta's counts.
    A second parameter of 0 fixes the setting."""
    lines = np.zeros((6, 3))
    # Pipetting and the instrument together mostly err by 0.1 to 1 cycle.
    lines[likelihood.NOISE] = np.log(0.2), np.log(0.3), 1.0
    lines[likelihood.LIMIT] = limit, limit, 2.5
    lines[likelihood.CENTRE] = limit - 14, limit - 14, 8.0
    # A logistic scale of 2.5 is a deviation of 4.5 cycles, as among clinical samples.
    lines[likelihood.SPREAD] = np.log(2.5), np.log(2.5), 0.7
    for line, name in [
        (likelihood.FALSE_POSITIVE, "false_positive"),
        (likelihood.FALSE_NEGATIVE, "false_negative"),
    ]:
        rate = priors.rate(name)
        start = floored(rate.mean(np.zeros(1), np.zeros(1)))
        lines[line] = np.log(start / (1 - start)), *((0, 0) if isinstance(rate, Stated) else rate)
    return lines
