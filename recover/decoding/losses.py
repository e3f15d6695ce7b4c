"""What a result costs, as a table ``[count seen, true count]``."""

from enum import StrEnum
from numbers import Real

import numpy as np

from verifiers.errors import InputError


class Loss(StrEnum):
    WRONG_ROWS = "wrong-rows"
    ABSOLUTE = "absolute"


def loss_table(
    components: int,
    loss: Loss,
    false_positive: float | None,
    false_negative: float | None,
    counting: bool,
) -> np.ndarray:
    """The table of a named loss or, if both are given, of two error rates.

    If wrong results are being counted, each costs 1 unless its rate is 0, which forbids it.
    """
    every = np.arange(components + 1.0)
    distances = np.abs(every - every[:, None])
    given = (false_positive is not None) + (false_negative is not None)
    if given and (loss is Loss.ABSOLUTE or (given == 1 and components > 1)):
        raise InputError("give both the false-positive and false-negative rates, and no other loss")
    if given < 2:
        return distances if loss is Loss.ABSOLUTE else np.minimum(distances, 1)
    rates = np.where(every == 0, false_positive or 0.0, false_negative or 0.0)
    probabilities = np.where(distances == 0, 1 - rates, rates / components)
    if counting:
        return np.where(probabilities > 0, np.minimum(distances, 1), np.inf)
    with np.errstate(divide="ignore"):
        odds = np.log(probabilities.diagonal()[:, None] / probabilities)
    # The likeliest kind of error costs 1.
    cheapest = odds[distances > 0].min()
    return odds / cheapest if np.isfinite(cheapest) else odds


def probability(name: str, value: object) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise InputError(f"{name} must be a probability from 0 to 1, not {value!r}")
    return float(value)


def error_rate(name: str, value: float | None) -> float | None:
    if value is not None and probability(name, value) >= 0.5:
        raise InputError(f"an error rate must be below 0.5 to decode by it, not {value:g}")
    return value if value is None else float(value)
