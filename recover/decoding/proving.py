"""Which exact engine gets the time."""

from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from functools import partial

from recover.decoding import enumeration, ilp
from recover.decoding.distance import Distances
from verifiers.deadline import Deadline, Progress, run_until
from verifiers.errors import GaveUp, InputError, OutOfTime
from verifiers.uniqueness import exact
from verifiers.uniqueness.ledger import Ledger

_HEAD_START = 0.5


class DecodeEngine(StrEnum):
    AUTO = "auto"
    SEARCH = "search"
    ILP = "ilp"
    PLAIN_ILP = "plain-ilp"
    ENUMERATION = "enumeration"


_SETTLERS: dict[DecodeEngine, Callable[[Ledger, Deadline], None]] = {
    DecodeEngine.SEARCH: exact.settle,
    DecodeEngine.ILP: ilp.settle,
    DecodeEngine.PLAIN_ILP: partial(ilp.settle, plain=True),
    DecodeEngine.ENUMERATION: enumeration.settle,
}


def prove(
    ledger: Ledger,
    engine: DecodeEngine,
    distances: Distances,
    deadline: Deadline,
    progress: Progress | None = None,
) -> str:
    """Complete the ledger, and name what proved it complete: "" if nothing did in time.

    ``auto`` never asks the ILP solver, whose word cannot be checked.
    """
    if deadline.expired:
        return ""
    if engine is DecodeEngine.AUTO:
        if distances.known_to_isolate(ledger):
            return "distance"
        if distances.might_isolate(ledger):
            if settled_at_once(ledger, deadline, _HEAD_START):
                return DecodeEngine.SEARCH.value
            if distances.shown_to_isolate(ledger, deadline.share(0.1, at_most=10)):
                return "distance"
        engine = DecodeEngine.SEARCH
    return _settle(ledger, engine, deadline.share(1), progress)


def settled_at_once(ledger: Ledger, deadline: Deadline, seconds: float) -> bool:
    """Whether branch and bound, on its own, completes the ledger in a few ``seconds``."""
    exact.load()
    with suppress(OutOfTime):
        exact.settle(ledger, deadline.share(0.5, at_most=seconds))
        return True
    return False


def _settle(
    ledger: Ledger, engine: DecodeEngine, deadline: Deadline, progress: Progress | None
) -> str:
    def run() -> str:
        try:
            _SETTLERS[engine](ledger, deadline)
        except OutOfTime:
            return ""
        except GaveUp as limit:
            raise InputError(f"{limit}; use the engine auto") from None
        return engine.value

    def tick() -> None:
        if progress and (total := deadline.elapsed + deadline.remaining) < float("inf"):
            progress(int(deadline.elapsed), round(total))

    return run_until(deadline, [run], deadline.cancel, tick)[0]
