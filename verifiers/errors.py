"""Exceptions, and the check that most parameters need."""

from numbers import Integral


class InputError(ValueError):
    """Bad parameters or a bad file. The message is one line that names the cause."""


class GaveUp(Exception):
    """An engine met a limit of size, which leaves the claim undecided. The message names it."""


class OutOfTime(Exception):
    """A deadline passed in the middle of a step."""


def whole_number(name: str, value: object, minimum: int = 1, maximum: int | None = None) -> int:
    """Return ``value`` as a plain int, or say why it cannot be the parameter ``name``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    if maximum is not None and int(value) > maximum:
        raise InputError(f"{name} must be at most {maximum:,}, not {int(value):,}")
    return int(value)
