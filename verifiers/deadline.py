"""Time limits and Ctrl-C for code that Python cannot interrupt."""

import math
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from numbers import Real
from typing import TypeVar

from verifiers.errors import InputError

DEFAULT_TIME_LIMIT = 60.0

Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""Called now and then with the steps done and the steps in all."""


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Deadline:
    """A moment ``seconds`` from now; ``None`` means never."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, Real) and seconds >= 0):
            raise InputError(f"time_limit must be at least 0 seconds, not {seconds!r}")
        self._start = time.monotonic()
        self._seconds = math.inf if seconds is None else float(seconds)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def remaining(self) -> float:
        return max(0.0, self._seconds - self.elapsed)

    @property
    def expired(self) -> bool:
        return self.remaining == 0

    def cancel(self) -> None:
        """Expire now."""
        self._seconds = 0.0

    def share(self, fraction: float, at_most: float = math.inf) -> "Deadline":
        """An earlier deadline, for one stage of a job."""
        return Deadline(min(self.remaining * fraction, at_most))


def run_until(
    deadline: Deadline,
    jobs: Sequence[Callable[[], Result]],
    stop: Callable[[], object],
    tick: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Run each job in its own thread and return their results.

    ``stop`` must make the jobs return soon. It is called at the deadline, on Ctrl-C and when a job
    raises, and again until they have returned, since a solver may miss a stop as it starts up.
    """
    with ThreadPoolExecutor(len(jobs)) as pool:
        futures: list[Future[Result]] = []
        try:
            futures += (pool.submit(job) for job in jobs)
            while not deadline.expired:
                done, running = wait(futures, min(deadline.remaining, 0.1), FIRST_EXCEPTION)
                if not running or any(future.exception() for future in done):
                    break
                tick()
        finally:
            while not all(future.done() for future in futures):
                stop()
                wait(futures, 0.02)
    return [future.result() for future in futures]
