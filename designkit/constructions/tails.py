"""Exact binomial tails, in logarithms, since union bounds multiply them by huge numbers."""

import math
from collections.abc import Callable

_NEGLIGIBLE = 1e-9
_LARGEST_EXACT = 1000


def log_choose(n: int, k: int) -> float:
    if (k := min(k, n - k)) <= _LARGEST_EXACT // 20:
        return math.log(math.comb(n, k))
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def log_fewer_than(successes: int, trials: int, chance: float) -> float:
    """The log of the probability of fewer than ``successes``; 0 if they are more than expected."""
    most = successes - 1
    if most >= trials * chance:
        return 0.0
    if chance == 1:
        return -math.inf
    last = log_choose(trials, most) + most * math.log(chance)
    last += (trials - most) * math.log1p(-chance)
    total = term = 1.0
    for count in range(most, 0, -1):
        ratio = count * (1 - chance) / ((trials - count + 1) * chance)
        if term < _NEGLIGIBLE or most - count > _LARGEST_EXACT:
            # The ratios only fall from here, so a geometric series bounds the rest.
            total += term * ratio / (1 - ratio)
            break
        term *= ratio
        total += term
    return last + math.log(total)


def least(enough: Callable[[int], bool], start: int = 1, limit: int = 10**12) -> int | None:
    """A number that is enough while the one before it is not."""
    low, high = start - 1, start
    while not enough(high):
        low, high = high, 2 * high
        if high > limit:
            return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
