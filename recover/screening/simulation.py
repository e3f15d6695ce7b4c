"""Simulated batches of an adaptive screen, from which its figures are estimated.

Three things make a few thousand batches enough. The number of positives is stratified, and batches
with more of them are drawn more often and weighted down. A test's error hangs on the positive that
it holds, so that rival schemes meet the same errors (common random numbers). And the probabilities
come from belief propagation.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from recover.calling.propagation import corrected_for_pairs, propagate
from recover.screening.policy import A_POOL, NOTHING, OVERRULED, OWN_TEST, POSITIVE_FROM, Policy
from recover.screening.pooling import add_pools
from recover.screening.setting import ScreenSetting
from verifiers.compiled import kernel, subroutine
from verifiers.deadline import cores

TESTS, TRANSFERS, POSITIVES, MISSED, UNCLEARED, UNRESOLVED = range(6)
_GOLDEN = (5**0.5 - 1) / 2
_MOST_THREADS = 8


class Batches(NamedTuple):
    """The positives of batch b are ``positives[starts[b]:starts[b + 1]]``, with repeats."""

    starts: np.ndarray
    positives: np.ndarray
    weights: np.ndarray
    seeds: np.ndarray


def draw_batches(risks: np.ndarray, count: int, random: np.random.Generator) -> Batches:
    """A sample is positive if a Poisson process hits it, so only the total needs stratifying."""
    rates = -np.log1p(-risks)
    mean = rates.sum()
    hits = np.arange(int(mean + 8 * mean**0.5 + 12))
    probabilities = np.exp(hits * np.log(mean) - mean - gammaln(hits + 1))
    # Batches without positives say nothing of the sensitivity, so they get a small share.
    favour = np.sqrt(hits + 0.1 * min(mean, 1) ** 2)
    quantiles = (random.random() + _GOLDEN * np.arange(count)) % 1
    bounds = np.cumsum(probabilities * favour)
    totals = np.searchsorted(bounds, quantiles * bounds[-1])
    positives = np.searchsorted(np.cumsum(rates), random.random(totals.sum()) * mean)
    starts = np.concatenate([[0], np.cumsum(totals)])
    seeds = random.integers(2**62, size=count)
    return Batches(starts, np.minimum(positives, len(risks) - 1), 1 / favour[totals], seeds)


class _Assay(NamedTuple):
    """Volumes are counted in draws: what a test of a sample alone takes from it."""

    misses: np.ndarray  # by the size of the pool, as are the next two
    ratios: np.ndarray
    draws: np.ndarray
    false_positive: float
    odds: np.ndarray  # by sample, as is the next
    draws_held: np.ndarray
    expected: float  # positives in a batch


class _Work(NamedTuple):
    """One thread's batch. The first round stays at the head of ``starts`` and ``members``."""

    starts: np.ndarray
    members: np.ndarray
    ratios: np.ndarray  # by pool
    messages: np.ndarray  # by place in ``members``
    odds: np.ndarray  # by sample, as are the rest
    draws_left: np.ndarray
    truth: np.ndarray
    against: np.ndarray
    own_lead: np.ndarray  # positive tests of its own, less negative ones


def simulate(
    setting: ScreenSetting, first: sparse.csr_array, policy: Policy, batches: Batches
) -> np.ndarray:
    """A line for each batch, with the columns named at the top of this module."""
    risks, draws, n, count = setting.risks(), setting.draws(), setting.n, len(batches.seeds)
    by_size = setting.misses(), setting.likelihood_ratios(), draws / draws[1]
    by_sample = risks / (1 - risks), setting.volumes() / draws[1]
    assay = _Assay(*by_size, float(setting.false_positive), *by_sample, float(risks.sum()))
    room = first.nnz + int(policy.pools.max()) * n * (setting.rounds - 1) + 1
    outcomes, threads = np.zeros((count, UNRESOLVED + 1)), min(cores(), _MOST_THREADS, count)

    def run(chosen: np.ndarray) -> None:
        starts, members = np.zeros((2, room), np.int64)
        starts[: len(first.indptr)], members[: first.nnz] = first.indptr, first.indices
        by_sample = *np.zeros((2, n)), *np.zeros((3, n), np.int64)
        work = _Work(starts, members, *np.zeros((2, room)), *by_sample)
        _run_batches(work, first.shape[0], setting.rounds, policy, assay, batches, chosen, outcomes)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, np.array_split(np.arange(count), threads)))
    return outcomes


@subroutine
def _uniform(seed: int, first: int, second: int) -> float:
    """SplitMix64's mixing of three whole numbers."""
    word = np.uint64(seed) + np.uint64((first << 20) + second) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((word ^ (word >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@subroutine
def _test(members: np.ndarray, tested: np.ndarray, assay: _Assay, seed: int, pool: int) -> int:
    """``tested`` is 0 for a negative sample. For a positive: 1, plus the results it decided."""
    for sample in members:
        if tested[sample]:
            tested[sample] += 1
            return int(_uniform(seed, sample, tested[sample]) >= assay.misses[len(members)])
    return int(_uniform(seed, pool, 0) < assay.false_positive)


@subroutine
def _score(
    policy: Policy, odds: np.ndarray, against: np.ndarray, truth: np.ndarray, outcome: np.ndarray
) -> None:
    for sample in range(len(odds)):
        probability = odds[sample] / (1 + odds[sample])
        negative = probability < policy.cleared_below[against[sample]]
        positive = probability >= POSITIVE_FROM and not negative
        outcome[POSITIVES] += truth[sample] > 0
        outcome[MISSED] += truth[sample] > 0 and not positive
        outcome[UNCLEARED] += truth[sample] == 0 and not negative
        outcome[UNRESOLVED] += not (positive or negative)


@subroutine
def _run_round(work: _Work, assay: _Assay, seed: int, done: int, count: int) -> None:
    """Test the pools from ``done`` to ``count``."""
    for pool in range(done, count):
        start, end = work.starts[pool], work.starts[pool + 1]
        result = _test(work.members[start:end], work.truth, assay, seed, pool)
        work.ratios[pool] = assay.ratios[result, end - start]
        for place in range(start, end):
            sample = work.members[place]
            work.messages[place] = 1.0
            if end - start == 1:
                work.own_lead[sample] += 2 * result - 1
                work.against[sample] = OVERRULED if work.own_lead[sample] > 0 else OWN_TEST
            elif not result and work.against[sample] == NOTHING:
                work.against[sample] = A_POOL
            work.draws_left[sample] -= assay.draws[end - start]


@kernel
def _run_batches(
    work: _Work,
    first_count: int,
    rounds: int,
    policy: Policy,
    assay: _Assay,
    batches: Batches,
    chosen: np.ndarray,
    outcomes: np.ndarray,
) -> None:
    starts, members, odds, largest = work.starts, work.members, work.odds, len(assay.misses) - 1
    for batch in chosen:
        for sample in range(len(odds)):
            odds[sample], work.draws_left[sample] = assay.odds[sample], assay.draws_held[sample]
            work.truth[sample] = work.against[sample] = work.own_lead[sample] = 0
        for sample in batches.positives[batches.starts[batch] : batches.starts[batch + 1]]:
            work.truth[sample] = 1
        # A literal 0 would have numba compile the callees twice.
        done, count, scale, beliefs = 0 * first_count, first_count, 1.0, odds
        for number in range(1, rounds + 1):
            _run_round(work, assay, batches.seeds[batch], done, count)
            done, ratios = count, work.ratios[:count]
            scale = propagate(starts, members, ratios, work.messages, odds, assay.expected, scale)
            beliefs = corrected_for_pairs(starts, members, ratios, work.messages, odds)
            for left in range(rounds - number, 0, -1):
                count = add_pools(
                    policy,
                    left,
                    beliefs,
                    work.against,
                    work.draws_left,
                    largest,
                    starts,
                    members,
                    done,
                )
                if count > done:
                    break
            if count == done:
                break
        outcomes[batch, TESTS], outcomes[batch, TRANSFERS] = count, starts[count]
        _score(policy, beliefs, work.against, work.truth, outcomes[batch])
