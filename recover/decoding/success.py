"""How often a design decodes right, by simulation."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct

from designkit.design_like import DesignLike
from designkit.seeds import Seed, as_generator
from recover.calling.calls import Call
from recover.decoding.decoder import Decoder
from recover.decoding.losses import probability
from recover.decoding.result import DecodeStatus, Decoding
from recover.intervals import clustered_interval, confidence_interval
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import InputError, whole_number
from verifiers.matrix import counts
from verifiers.uniqueness.problem import items
from verifiers.verdict import Family, as_family

# A trial may take this share of the time limit, so that one hard trial does not end the run.
_TRIAL_SHARE = 0.05
# A screen is simulated with a 99% specific, 95% sensitive assay unless its own rates are given.
_USUAL_RATES = 0.01, 0.05


class Rate(Struct, frozen=True):
    """A ``count`` of trials or samples, its ``rate``, and an interval from ``low`` to ``high``.

    Examples
    --------
    >>> import recover
    >>> rate = recover.estimate_success([[1, 0], [0, 1]], positives=1, sparsity=1, trials=20).right
    >>> rate.count, rate.rate, round(rate.low, 2), rate.high
    (20, 1.0, 0.83, 1.0)
    """

    count: int
    rate: float
    low: float
    high: float


class SuccessEstimate(Struct, frozen=True, kw_only=True):
    """The outcome of ``trials`` simulated decodings, fewer than ``requested`` if time ran out.

    Attributes
    ----------
    right, settled, misled
        The trials whose supports were the planted ones; those of them that were unique or
        confident; and those that were unique or confident of other supports.
    unproved
        The trials that ended without a proof.
    sensitivity, missed
        The true positives that were called positive, and negative, before any retest. This and
        what follows are None unless the calls were asked for.
    specificity, false_alarms
        The true negatives that were called negative, and positive.
    unresolved, retests
        The mean number of unresolved samples on a plate, and of the retests proposed for them.
    false_positive, false_negative
        The rates that were simulated.
    level, seconds
        The confidence level of the intervals, and the time taken.

    Examples
    --------
    >>> import recover
    >>> found = recover.estimate_success([[1, 0], [0, 1]], prevalence=0.1, trials=20)
    >>> found.trials, found.false_negative
    (20, 0.05)
    """

    trials: int
    requested: int
    level: float
    false_positive: float
    false_negative: float
    right: Rate
    settled: Rate
    misled: Rate
    unproved: int
    sensitivity: Rate | None = None
    missed: Rate | None = None
    specificity: Rate | None = None
    false_alarms: Rate | None = None
    unresolved: float | None = None
    retests: float | None = None
    seconds: float


def estimate_success(
    design: DesignLike,
    positives: int | None = None,
    error_rate: float | None = None,
    *,
    prevalence: float | None = None,
    false_positive: float | None = None,
    false_negative: float | None = None,
    components: int = 1,
    sparsity: int | None = None,
    errors: float | None = None,
    prove: bool = True,
    trials: int = 1000,
    level: float = 0.95,
    seed: Seed = 0,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> SuccessEstimate:
    """Plant random positives, spoil some results, and decode without being told of either.

    Parameters
    ----------
    design
        A design, a matrix with pools as rows, or a catalog name.
    positives, prevalence
        Give one: the number planted in each set, or each sample's chance of being positive.
    error_rate
        The chance that a result is wrong, and is then any other count alike.
    false_positive, false_negative
        That chance where the true count is 0, and elsewhere. By default they are 1% and 5% with a
        prevalence, and 0 with a number of positives.
    components, sparsity, errors, prove
        As for ``decode``. Several sets are by default allowed twice the planted size. The calls
        are scored too, unless there are several sets, or both ``positives`` and ``sparsity``.
    trials, level
        The number of plates, and the confidence level of the intervals.
    seed, time_limit, progress
        The time limit is for all trials together.

    Returns
    -------
    SuccessEstimate

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import designkit as dk, recover
    >>> design = dk.generate(dk.CoverFree(t=2), n=50)
    >>> recover.estimate_success(design, positives=2, sparsity=2, trials=20).settled.count
    20
    """
    deadline, random = Deadline(time_limit), as_generator(seed)
    if (positives is None) == (prevalence is None) or (positives is None and components != 1):
        raise InputError("give either positives or, for one hidden set, a prevalence")
    scored = components == 1 and (positives is None or sparsity is None)
    if components != 1 and sparsity is None:
        sparsity = 2 * whole_number("positives", positives)
    trial_seconds = deadline.remaining * _TRIAL_SHARE
    decoder = Decoder(design, components, sparsity, errors, prove, trial_seconds, seed=random)
    rows, columns = decoder.design.shape
    if positives is None:
        prevalence = probability("prevalence", prevalence)
    else:
        whole_number("positives", positives, minimum=int(components > 1), maximum=columns)
    trials = whole_number("trials", trials)
    confidence_interval(0, 0, level)  # refuses a bad level before the work, not after it
    when_zero, otherwise = _rates(error_rate, false_positive, false_negative, positives is None)
    outcomes: list[tuple[bool, ...]] = []
    tallies: list[tuple[int, ...]] = []
    while len(outcomes) < trials and not deadline.expired:
        size = random.binomial(columns, prevalence or 0) if positives is None else positives
        planted = as_family(random.choice(columns, size, False) for _ in range(components))
        true = counts(decoder.design.matrix, planted)
        wrong = random.random(rows) < np.where(true == 0, when_zero, otherwise)
        seen = (true + wrong * random.integers(1, components + 1, rows)) % (components + 1)
        found = decoder.decode(decoder.observe(seen), deadline.share(1, at_most=trial_seconds))
        if deadline.expired and found.status in (DecodeStatus.UNPROVED, DecodeStatus.UNCERTAIN):
            break
        outcomes.append(_outcome(found, planted))
        tallies += [_tally(found, planted)] if scored else []
        if progress:
            progress(len(outcomes), trials)
    done = len(outcomes)
    right, settled, misled, unproved = np.reshape(outcomes, (-1, 4)).sum(axis=0, dtype=int).tolist()

    def rate(count: int) -> Rate:
        return Rate(
            count, count / done if done else np.nan, *confidence_interval(count, done, level)
        )

    return SuccessEstimate(
        trials=done,
        requested=trials,
        level=level,
        false_positive=when_zero,
        false_negative=otherwise,
        right=rate(right),
        settled=rate(settled),
        misled=rate(misled),
        unproved=unproved,
        seconds=deadline.elapsed,
        **(_call_rates(np.array(tallies), columns, level) if tallies else {}),
    )


def _rates(
    either: float | None, false_positive: float | None, false_negative: float | None, screen: bool
) -> tuple[float, float]:
    rates = list(_USUAL_RATES) if screen else [0.0, 0.0]
    if either is not None:
        rates = [probability("error_rate", either)] * 2
    if false_positive is not None:
        rates[0] = probability("false_positive", false_positive)
    if false_negative is not None:
        rates[1] = probability("false_negative", false_negative)
    return rates[0], rates[1]


def _outcome(found: Decoding, planted: Family) -> tuple[bool, ...]:
    right = found.supports == planted
    sure = found.status in (DecodeStatus.UNIQUE, DecodeStatus.CONFIDENT)
    return right, sure and right, sure and not right, found.status is DecodeStatus.UNPROVED


def _tally(found: Decoding, planted: Family) -> tuple[int, ...]:
    calls = found.calls
    own = [calls[column] for column in items(planted)]
    hits, misses = own.count(Call.POSITIVE), own.count(Call.NEGATIVE)
    cleared, alarms = calls.count(Call.NEGATIVE) - misses, calls.count(Call.POSITIVE) - hits
    return len(own), hits, misses, cleared, alarms, len(found.unresolved), len(found.retests)


def _call_rates(tallies: np.ndarray, columns: int, level: float) -> dict[str, Any]:
    positives, hits, misses, cleared, alarms, unresolved, retests = tallies.T

    def rate(events: np.ndarray, totals: np.ndarray) -> Rate:
        share = float(events.sum() / totals.sum()) if totals.any() else np.nan
        return Rate(int(events.sum()), share, *clustered_interval(events, totals, level))

    return {
        "sensitivity": rate(hits, positives),
        "missed": rate(misses, positives),
        "specificity": rate(cleared, columns - positives),
        "false_alarms": rate(alarms, columns - positives),
        "unresolved": float(unresolved.mean()),
        "retests": float(retests.mean()),
    }
