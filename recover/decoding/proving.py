"""Which exact engine gets the time."""

import threading
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from functools import partial

from recover.decoding import enumeration, exact, ilp
from recover.decoding.distance import Distances
from recover.decoding.ledger import Ledger
from verifiers.deadline import Deadline, Progress, run_until
from verifiers.errors import GaveUp, InputError, OutOfTime

_HEAD_START = 0.5
_ILP_DELAY = 2.0


class Engine(StrEnum):
    AUTO = "auto"
    SEARCH = "search"
    ILP = "ilp"
    PLAIN_ILP = "plain-ilp"
    ENUMERATION = "enumeration"


_SETTLERS: dict[Engine, Callable[[Ledger, Deadline], None]] = {
    Engine.SEARCH: exact.settle,
    Engine.ILP: ilp.settle,
    Engine.PLAIN_ILP: partial(ilp.settle, plain=True),
    Engine.ENUMERATION: enumeration.settle,
}


class _Race(Deadline):
    """A deadline that also falls when someone has won."""

    def __init__(self, deadline: Deadline) -> None:
        super().__init__(deadline.remaining)
        self.over = threading.Event()

    @property
    def remaining(self) -> float:
        return 0.0 if self.over.is_set() else super().remaining


def prove(
    ledger: Ledger,
    engine: Engine,
    distances: Distances,
    deadline: Deadline,
    progress: Progress | None = None,
) -> tuple[Ledger, str]:
    """The fullest ledger reached, and what proved it complete: "" if nothing did in time."""
    if deadline.expired:
        return ledger, ""
    if engine is not Engine.AUTO:
        return _race(ledger, {engine: 0.0}, deadline, progress)
    if distances.known_to_isolate(ledger):
        return ledger, "distance"
    if settled_at_once(ledger, deadline, _HEAD_START):
        return ledger, Engine.SEARCH.value
    if distances.shown_to_isolate(ledger, deadline.share(0.1, at_most=10)):
        return ledger, "distance"
    delay = deadline.share(0.1, at_most=_ILP_DELAY).remaining
    return _race(ledger, {Engine.SEARCH: 0.0, Engine.ILP: delay}, deadline, progress)


def settled_at_once(ledger: Ledger, deadline: Deadline, seconds: float) -> bool:
    """Whether branch and bound, on its own, completes the ledger in a few ``seconds``."""
    exact.load()
    with suppress(OutOfTime):
        exact.settle(ledger, deadline.share(0.5, at_most=seconds))
        return True
    return False


def _race(
    ledger: Ledger, delays: dict[Engine, float], deadline: Deadline, progress: Progress | None
) -> tuple[Ledger, str]:
    """Run the engines side by side, each on its own ledger, until one finishes."""
    race = _Race(deadline)

    def run(engine: Engine) -> tuple[Ledger, str]:
        own = ledger.copy()
        try:
            if not race.over.wait(delays[engine]):
                _SETTLERS[engine](own, race)
                race.over.set()
                return own, engine.value
        except OutOfTime:
            pass
        except GaveUp as limit:
            if len(delays) == 1:
                raise InputError(f"{limit}; use the engine auto") from None
        return own, ""

    def tick() -> None:
        if progress and (total := deadline.elapsed + deadline.remaining) < float("inf"):
            progress(int(deadline.elapsed), round(total))

    outcomes = run_until(race, [partial(run, engine) for engine in delays], race.over.set, tick)
    return min(outcomes, key=lambda outcome: (not outcome[1], outcome[0].cost))
