"""How often a design decodes right, by simulation."""

from typing import Any

import numpy as np
from msgspec import Struct

from recover.decoding.decoder import Decoder
from recover.decoding.losses import probability
from recover.decoding.problem import as_family
from recover.decoding.result import Status
from recover.intervals import confidence_interval
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import whole_number
from verifiers.matrix import counts

# A trial may take this share of the time limit, so that one hard trial does not end the run.
_TRIAL_SHARE = 0.05


class Rate(Struct, frozen=True):
    """How many trials went one way, their share, and an exact confidence interval for it."""

    count: int
    rate: float
    low: float
    high: float


class SuccessEstimate(Struct, frozen=True, kw_only=True):
    """The outcome of ``trials`` simulated decodings, fewer than ``requested`` if time ran out.

    ``right``: the supports were the planted ones. ``settled``: right, and proved unique.
    ``misled``: proved unique, yet not the planted ones, as wrong results made them fit better.
    ``unproved`` counts the trials that ended without a proof.
    """

    trials: int
    requested: int
    level: float
    right: Rate
    settled: Rate
    misled: Rate
    unproved: int
    seconds: float


def estimate_success(
    design: Any,
    positives: int,
    error_rate: float = 0.0,
    *,
    false_positive: float | None = None,
    false_negative: float | None = None,
    components: int = 1,
    sparsity: int | None = None,
    errors: float | None = None,
    prove: bool = True,
    trials: int = 1000,
    level: float = 0.95,
    seed: int = 0,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> SuccessEstimate:
    """Plant random sets of ``positives`` columns, spoil some results, and decode.

    Each result is wrong with probability ``error_rate``, and then is any other count alike.
    ``false_positive`` replaces that rate where the true count is 0, and ``false_negative``
    elsewhere. The decoder counts wrong rows, and allows ``sparsity`` columns in a set: by default
    just ``positives``, which flatters the design if the real decoder will have to allow more.
    """
    deadline = Deadline(time_limit)
    positives = whole_number("positives", positives, minimum=0 if components == 1 else 1)
    sparsity = max(positives, 1) if sparsity is None else sparsity
    decoder = Decoder(design, components, sparsity, errors, prove, deadline=deadline, seed=seed)
    rows, columns = decoder.design.shape
    whole_number("positives", positives, minimum=0, maximum=columns)
    trials = whole_number("trials", trials)
    confidence_interval(0, 0, level)  # refuses a bad level before the work, not after it
    when_zero = otherwise = probability("error_rate", error_rate)
    if false_positive is not None:
        when_zero = probability("false_positive", false_positive)
    if false_negative is not None:
        otherwise = probability("false_negative", false_negative)
    random, trial_seconds = np.random.default_rng(seed), deadline.remaining * _TRIAL_SHARE
    done = right = settled = misled = unproved = 0
    while done < trials and not deadline.expired:
        planted = as_family(random.choice(columns, positives, False) for _ in range(components))
        true = counts(decoder.design.matrix, planted)
        wrong = random.random(rows) < np.where(true == 0, when_zero, otherwise)
        seen = (true + wrong * random.integers(1, components + 1, rows)) % (components + 1)
        own = deadline.share(1, at_most=trial_seconds)
        found = decoder.decode(decoder.observe(seen), own, plan_retests=False)
        if deadline.expired and found.status is Status.UNPROVED:
            break
        done += 1
        right += found.supports == planted
        settled += found.status is Status.UNIQUE and found.supports == planted
        misled += found.status is Status.UNIQUE and found.supports != planted
        unproved += found.status is Status.UNPROVED
        if progress:
            progress(done, trials)

    def rate(count: int) -> Rate:
        share = count / done if done else float("nan")
        return Rate(count, share, *confidence_interval(count, done, level))

    return SuccessEstimate(
        trials=done,
        requested=trials,
        level=level,
        right=rate(right),
        settled=rate(settled),
        misled=rate(misled),
        unproved=unproved,
        seconds=deadline.elapsed,
    )
