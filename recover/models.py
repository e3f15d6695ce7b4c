"""How a mixture answers: each query meets one of the hidden vectors, chosen uniformly."""

import math
from numbers import Real

from msgspec import Struct
from msgspec.structs import force_setattr

from verifiers.errors import InputError


class BrokenAssumption(InputError):
    """The hidden vectors, or the answers, are not what a method needs. The message says how."""


def real_number(
    name: str, value: object, below: float = math.inf, *, positive: bool = False
) -> float:
    """Return ``value`` as a float in [0, below), or say why it cannot be the parameter ``name``."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 <= number < below and (number > 0 or not positive):
            return number
    limits = "above 0" if positive else "at least 0"
    limits += " and finite" if below == math.inf else f" and below {below:g}"
    raise InputError(f"{name} must be {limits}, not {value!r}")


class MLC(Struct, frozen=True, tag="mlc", tag_field="kind", forbid_unknown_fields=True):
    """A mixture of linear classifiers. The answer is the sign of <x, v>, and sign(0) is +1.

    Each answer is flipped with probability ``flip``. An adversary may flip a further share
    ``adversarial`` of all the answers.
    """

    flip: float = 0.0
    adversarial: float = 0.0

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            force_setattr(self, name, real_number(name, getattr(self, name), below=0.5))


class MLR(Struct, frozen=True, tag="mlr", tag_field="kind", forbid_unknown_fields=True):
    """A mixture of linear regressions. The answer is <x, v> plus N(0, sigma^2) noise.

    Every non-zero entry of a hidden vector has a magnitude of at least ``min_magnitude``.
    """

    sigma: float = 0.0
    min_magnitude: float = 1.0

    def __post_init__(self) -> None:
        force_setattr(self, "sigma", real_number("sigma", self.sigma))
        magnitude = real_number("min_magnitude", self.min_magnitude, positive=True)
        force_setattr(self, "min_magnitude", magnitude)


Model = MLC | MLR
NOISELESS = MLC()


def checked_model(model: object) -> Model:
    if not isinstance(model, MLC | MLR):
        raise InputError(f"model must be recover.MLC(...) or recover.MLR(...), not {model!r}")
    return model
