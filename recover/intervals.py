"""Confidence intervals for success rates."""

from verifiers.errors import InputError, whole_number


def confidence_interval(successes: int, trials: int, level: float = 0.95) -> tuple[float, float]:
    """The exact (Clopper-Pearson) interval, which covers the true rate at least ``level`` often."""
    from scipy.special import betaincinv

    trials = whole_number("trials", trials, minimum=0)
    successes = whole_number("successes", successes, minimum=0, maximum=trials)
    if not 0 < level < 1:
        raise InputError(f"level must be above 0 and below 1, not {level!r}")
    failures, tail = trials - successes, (1 - level) / 2
    low = betaincinv(successes, failures + 1, tail) if successes else 0.0
    high = betaincinv(successes + 1, failures, 1 - tail) if failures else 1.0
    return float(low), float(high)
