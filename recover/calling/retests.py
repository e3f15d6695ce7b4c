"""The further tests that are expected to settle the unresolved samples at least cost.

A pool costs one test and, if it is positive, one more for each of its samples. Among samples
sorted by probability the cheapest pools are runs of neighbours, so dynamic programming finds them.
"""

import numpy as np

Pool = tuple[int, ...]


def retest_pools(
    samples: np.ndarray, probabilities: np.ndarray, largest: int, false_positive: float
) -> tuple[Pool, ...]:
    """Split ``samples`` into pools of at most ``largest``, the likeliest first."""
    samples = samples[np.argsort(probabilities[samples], kind="stable")]
    log_clear = np.r_[0, np.log1p(-np.minimum(probabilities[samples], 1 - 1e-9)).cumsum()]
    costs, sizes = np.zeros(len(samples) + 1), np.zeros(len(samples) + 1, int)
    for end in range(1, len(samples) + 1):
        options = np.arange(1, min(largest, end) + 1)
        reads_positive = 1 - (1 - false_positive) * np.exp(
            log_clear[end] - log_clear[end - options]
        )
        totals = costs[end - options] + 1 + (options > 1) * options * reads_positive
        sizes[end], costs[end] = totals.argmin() + 1, totals.min()
    pools, end = [], len(samples)
    while end:
        pools.append(tuple(sorted(samples[end - sizes[end] : end].tolist())))
        end -= sizes[end]
    return tuple(pools)
