"""Planning a screen."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, command_cost

JOBS = [(384, 0.01, 2), (384, 0.01, 4), (10_000, 0.01, 4)]


def measure(seed: int) -> Iterator[Figure]:
    command_cost("screen", "plan", "-n", 96, "--prevalence", 0.02, "--effort", 0.01, "--dry-run")
    for n, prevalence, rounds in JOBS:
        with tempfile.TemporaryDirectory() as scratch:
            options = "-n", n, "--prevalence", prevalence, "--rounds", rounds, "--seed", seed
            folder = Path(scratch, "screen")
            seconds, megabytes = command_cost("screen", "plan", folder, *options, repeats=1)
        job = f"screen plan, {n:,} samples at {prevalence:.0%} in {rounds} rounds"
        yield Figure(job, seconds, megabytes=megabytes, note="with worklist and plate maps")
