"""What a second core gains, beside what two copies of the one-core job gain on this machine."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import recover
from benchmarks.harness import Figure, command_cost
from tests.decoding_cases import planted_case

_PROOFS = [(10_000, 1, 20, 600, 15), (1_000, 3, 5, 250, 12)]
_REPEATS = 2


def measure(seed: int) -> Iterator[Figure]:
    for shape in _PROOFS:
        design, _, counts = planted_case(seed, *shape)
        job = "prove n={:,} l={} k={}, {:,} rows, {} wrong".format(*shape)
        prove = partial(recover.decode, design, counts, *shape[1:3])
        prove(time_limit=0.5)
        yield _compared(job, prove)
    command_cost("catalog", "check", repeats=1)
    yield _compared("command: catalog check", partial(command_cost, "catalog", "check", repeats=1))


def _compared(name: str, job: Callable[[], object]) -> Figure:
    first, second = sorted(os.sched_getaffinity(0))[:2]
    layouts = [{first, second}], [{first}], [{first}, {second}]
    runs = [[_on_cores(job, layout) for layout in layouts] for _ in range(_REPEATS)]
    shared, alone, copies = map(min, zip(*runs, strict=True))
    note = f"two copies, a core each, gain {2 * alone / copies:.2f}x"
    return Figure(name, shared, "on one core", alone, note=note)


def _on_cores(job: Callable[[], object], layout: list[set[int]]) -> float:
    """Run the job once for each set of cores, all at once. On Linux a thread has its own set."""

    def pinned(cores: set[int]) -> float:
        os.sched_setaffinity(0, cores)
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    with ThreadPoolExecutor(len(layout)) as pool:
        return sum(pool.map(pinned, layout)) / len(layout)
