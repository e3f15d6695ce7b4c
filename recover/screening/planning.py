"""``plan_screen``: the scheme with the fewest expected tests that is as accurate as asked."""

from __future__ import annotations

import math
from typing import cast

import numpy as np
from msgspec.structs import replace

from designkit.formats.manifest import Manifest, ManifestLike, as_manifest
from designkit.seeds import Seed, as_seed
from recover.screening.adaptive import Adaptive
from recover.screening.classical import Classical
from recover.screening.families import classical_schemes, exact_candidates
from recover.screening.plans import LEAST_SAVING, ScreenPlan
from recover.screening.running import Scheme
from recover.screening.setting import (
    LARGEST_POOL,
    MOST_SAMPLES,
    MissRate,
    ScreenSetting,
    check_range,
    miss_rates,
)
from recover.screening.trials import Evaluation
from recover.screening.tuning import Race
from verifiers.deadline import Progress
from verifiers.errors import InputError, whole_number

# Exact figures that equal a limit meet it, whatever the rounding.
_ROUNDING = 1e-9


class NoScheme(InputError):
    """No scheme that was tried is as accurate as asked, within the rounds and the lab's limits.

    Examples
    --------
    >>> import recover
    >>> recover.plan_screen(n=96, prevalence=0.02, min_sensitivity=1)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    recover.screening.planning.NoScheme: no scheme reaches a sensitivity of 100% ...
    """


def plan_screen(
    n: int | None = None,
    prevalence: float | None = None,
    *,
    samples: ManifestLike | None = None,
    false_negative: MissRate = 0.05,
    false_positive: float = 0.01,
    rounds: int = 2,
    min_sensitivity: float | None = None,
    min_specificity: float = 0.999,
    max_pool_size: int | None = 32,
    max_pools_per_sample: int | None = None,
    transfer_volume: float = 10.0,
    test_volume: float = 0.0,
    effort: float = 1.0,
    seed: Seed = 0,
    progress: Progress | None = None,
) -> ScreenPlan:
    """Choose how to screen a batch of samples with the fewest expected tests.

    The candidates are the classical schemes, and adaptive ones that start from a balanced design
    or one of the planner's, and choose each later round from the probabilities so far.

    Parameters
    ----------
    n : int, optional
        The number of samples, if there is no manifest.
    prevalence : float
        The expected share of positives. It may be left out if the manifest gives every risk.
    samples : Manifest, path or iterable of str, optional
        The samples' IDs, and perhaps their wells, risks and volumes.
    false_negative : float, mapping or callable
        The probability that a pool with a positive tests negative. It may depend on the pool's
        size, as in ``{1: 0.02, 32: 0.1}``. No pool is then larger than the largest size given.
    false_positive : float
        The probability that a pool without a positive tests positive.
    rounds : int
        The most rounds of tests.
    min_sensitivity : float, optional
        The least share of positives that are called positive. The default is Dorfman pooling's.
    min_specificity : float
        The least share of negatives that are called negative.
    max_pool_size, max_pools_per_sample : int or None
        The lab's limits. The second is for one round.
    transfer_volume, test_volume : float
        In microlitres, the least that is pipetted at once, and the least that a pool must hold.
    effort : float
        Scales the simulations. Four times the effort halves the intervals.
    seed : int or Generator
    progress : callable, optional
        Called now and then with the work done and the work in all.

    Returns
    -------
    ScreenPlan

    Raises
    ------
    NoScheme
        If no candidate is as accurate as asked.
    InputError
        If a figure is out of range, or a sample has too little volume for one test.

    Examples
    --------
    >>> import recover
    >>> plan = recover.plan_screen(n=96, prevalence=0.02, min_sensitivity=0.9, effort=0.02)
    >>> plan.rounds, plan.expected_tests < 40, plan.sensitivity > 0.9
    (2, True, True)
    """
    check_range("effort", effort, 0.001, 100)
    manifest = _manifest(n, samples)
    largest = whole_number(
        "max_pool_size", LARGEST_POOL if max_pool_size is None else max_pool_size
    )
    setting = ScreenSetting(
        manifest=manifest,
        prevalence=_prevalence(prevalence, manifest),
        false_negatives=miss_rates(false_negative, min(largest, len(manifest.ids), LARGEST_POOL)),
        false_positive=false_positive,
        rounds=rounds,
        min_sensitivity=0.0 if min_sensitivity is None else min_sensitivity,
        min_specificity=min_specificity,
        max_pools_per_sample=LARGEST_POOL if max_pools_per_sample is None else max_pools_per_sample,
        transfer_volume=transfer_volume,
        test_volume=test_volume,
    )
    if min_sensitivity is None:
        setting = replace(setting, min_sensitivity=_dorfman_sensitivity(setting))
    _refuse_hopeless(setting)
    return _best_plan(setting, effort, as_seed(seed), progress)


def _manifest(n: int | None, samples: ManifestLike | None) -> Manifest:
    if samples is None:
        if n is None:
            raise InputError("give the number of samples (n), or their manifest (samples)")
        return Manifest(tuple(map(str, range(1, whole_number("n", n, 1, MOST_SAMPLES) + 1))))
    manifest = as_manifest(samples)
    if n not in (None, len(manifest.ids)):
        raise InputError(f"the manifest lists {len(manifest.ids):,} samples, but n is {n!r}")
    return manifest


def _prevalence(prevalence: float | None, manifest: Manifest) -> float:
    if prevalence is not None:
        return prevalence
    if not manifest.risks or None in manifest.risks:
        raise InputError("give the prevalence, such as 0.01, or a risk for every sample")
    return float(np.mean(np.array(manifest.risks, float)))


def _dorfman_sensitivity(setting: ScreenSetting) -> float:
    """At its cheapest size. Where nothing can be pooled, that of two tests in a row."""
    risks, schemes = setting.risks(), classical_schemes(setting).get("dorfman", [])
    best = min((scheme.means(setting, risks) for scheme in schemes), default=None)
    return min(best.sensitivity if best else 1.0, (1 - setting.false_negatives[0]) ** 2)


def _refuse_hopeless(setting: ScreenSetting) -> None:
    volumes, needed = setting.volumes(), setting.draws()[1]
    if volumes[least := int(volumes.argmin())] < needed:
        raise InputError(
            f"{setting.manifest.ids[least]!r} has {round(volumes[least], 6):g} ul, and a test of "
            f"its own takes {needed:g} ul; take it off the manifest, or give smaller volumes"
        )
    if setting.min_sensitivity == 1 and min(setting.false_negatives):
        raise NoScheme("no scheme reaches a sensitivity of 100% with an assay that can miss")
    if setting.min_specificity == 1 and setting.false_positive:
        raise NoScheme("no scheme reaches a specificity of 100% with false positives in the assay")


def _best_plan(
    setting: ScreenSetting, effort: float, seed: int, progress: Progress | None
) -> ScreenPlan:
    classical, tests = _best_classical(setting, seed)
    trial = Race(setting, tests, effort, seed, progress).run()
    if trial and trial.meets and trial.estimate.tests < tests:
        later = ", then retests chosen from the results" if setting.rounds > 1 else ""
        figures = trial.estimate.figures(trial.first.description + later, setting.rounds)
        scheme = Adaptive(trial.prices, setting.rounds)
        return ScreenPlan(figures, setting, scheme, trial.first.pools, effort)
    if classical is None:
        assert trial is not None
        raise NoScheme(_shortfall(setting, trial))
    figures = classical.figures(setting, setting.risks())
    first = classical.stages(setting.n)[0]
    return ScreenPlan(figures, setting, cast(Scheme, classical), first, effort)


def _best_classical(setting: ScreenSetting, seed: int) -> tuple[Classical | None, float]:
    """The cheapest that is accurate enough, and the tests that another scheme must beat."""
    risks, accurate = setting.risks(), []
    for scheme in (it for it in exact_candidates(setting, seed) if it.rounds <= setting.rounds):
        means = scheme.means(setting, risks)
        spare = means.sensitivity - setting.min_sensitivity
        if min(spare, means.specificity - setting.min_specificity) > -_ROUNDING:
            discount = LEAST_SAVING if scheme.rounds == 1 else 0
            accurate.append((scheme, means.tests * (1 - discount)))
    accurate.sort(key=lambda pair: pair[1])
    return next((pair for pair in accurate if pair[0].fits(setting)), (None, math.inf))


def _shortfall(setting: ScreenSetting, nearest: Evaluation) -> str:
    def percent(share: float) -> str:
        return f"{100 * share:.5g}%"

    found = nearest.estimate
    return (
        f"no scheme was shown to reach a sensitivity of {percent(setting.min_sensitivity)} and a "
        f"specificity of {percent(setting.min_specificity)} in {setting.rounds} "
        f"round{'s' * (setting.rounds > 1)} within these limits; the nearest has at least "
        f"{percent(round(1 - found.missed.upper, 4))} and "
        f"{percent(round(1 - found.uncleared.upper, 5))}, with {found.tests:,.0f} tests"
    )
