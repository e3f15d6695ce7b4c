"""What every benchmark module uses. A module's ``measure(seed)`` yields ``Figure`` rows."""

import math
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """Our seconds on one job, beside a baseline's seconds on the same job."""

    job: str
    seconds: float
    baseline: str = ""
    baseline_seconds: float | None = None
    megabytes: float | None = None
    note: str = ""


def best_time(job: Callable[[], object], repeats: int = 3, warm: bool = True) -> float:
    """The least wall time of a few calls, after one that loads compiled code."""
    if warm:
        job()
    best = math.inf
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        best = min(best, time.perf_counter() - start)
    return best


# A child's peak counts the memory of the parent that forked it, so a small parent does the forking.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
seconds = time.perf_counter() - start
if done.returncode not in (0, 1, 3) or "Traceback" in done.stderr:
    sys.exit(done.stderr)
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def process_cost(*python_arguments: object, repeats: int = 1) -> tuple[float, float]:
    """Seconds and peak megabytes of a fresh ``python ARGUMENTS``, the best of ``repeats``."""
    command = [sys.executable, "-c", _WATCHER, sys.executable, *map(str, python_arguments)]
    runs = (subprocess.check_output(command).split() for _ in range(repeats))
    return min((float(seconds), float(megabytes)) for seconds, megabytes in runs)


def command_cost(*arguments: object, repeats: int = 2) -> tuple[float, float]:
    """Seconds and peak megabytes of ``designkit ARGUMENTS``."""
    return process_cost("-m", "designkit", *arguments, repeats=repeats)
