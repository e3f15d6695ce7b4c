"""What a result costs, as a table ``[count seen, true count]``."""

from enum import StrEnum
from numbers import Real

import numpy as np

from verifiers.errors import InputError


class Loss(StrEnum):
    WRONG_ROWS = "wrong-rows"
    ABSOLUTE = "absolute"


def loss_table(
    components: int, loss: Loss, false_positive: float | None, false_negative: float | None
) -> np.ndarray:
    """The table of a named loss or, if they are given, of two error rates."""
    every = np.arange(components + 1.0)
    distances = np.abs(every - every[:, None])
    if false_positive is None and false_negative is None:
        return distances if loss is Loss.ABSOLUTE else np.minimum(distances, 1)
    if false_positive is None or false_negative is None or loss is Loss.ABSOLUTE:
        raise InputError("give both the false-positive and false-negative rates, and no other loss")
    rates = np.where(
        every == 0,
        probability("false_positive", false_positive),
        probability("false_negative", false_negative),
    )
    if rates.max() >= 0.5:
        raise InputError(f"an error rate must be below 0.5 to decode by it, not {rates.max():g}")
    chances = np.where(distances == 0, 1 - rates, rates / components)
    with np.errstate(divide="ignore"):
        odds = np.log(chances.diagonal()[:, None] / chances)
    # The likeliest kind of error costs 1, so that ``errors`` still counts wrong results.
    cheapest = odds[distances > 0].min()
    return odds / cheapest if np.isfinite(cheapest) else odds


def probability(name: str, value: object) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise InputError(f"{name} must be a probability from 0 to 1, not {value!r}")
    return float(value)
