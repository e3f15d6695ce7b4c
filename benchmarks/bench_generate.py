"""Planning and building designs, beside libcfftables."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import designkit as dk
from benchmarks import peers
from benchmarks.harness import Figure, best_time, command_cost, process_cost

_GENERATE = "import sys, designkit as dk; dk.generate(dk.CoverFree(t=int(sys.argv[1])), 10**6)"
_IMPORTS = "import numpy, scipy.sparse, numba"
_CLAIMS = [
    dk.CoverFree(t=2),
    dk.CoverFree(t=25),
    dk.CoverFree(t=3, margin=3),
    dk.CoverFree(r=3, t=6, margin=3),
    dk.RUFF(t=6, alpha="1/2"),
    dk.RobustCoverFree(t=2, alpha=0.06),
    dk.Resolvable(components=3, sparsity=8),
    dk.Resolvable(components=2, sparsity=2, alpha=0.01),
]


def measure(seed: int) -> Iterator[Figure]:
    random = np.random.default_rng(seed)
    yield from _planning(int(random.integers(5 * 10**8, 10**9)))
    for t in (2, 5, 10):
        yield _beside_libcfftables(t, 10**6)
    for t in (2, 3, 6):
        yield _beside_libcfftables(t, int(random.integers(50_000, 500_000)))
    seconds, megabytes = process_cost("-c", _GENERATE, 25)
    yield Figure("generate t=25, n=1,000,000", seconds, megabytes=megabytes, note="with imports")
    yield from _other_kinds(int(random.integers(5_000, 10_000)), seed)
    yield from _commands()


def _planning(columns: int) -> Iterator[Figure]:
    for claim in _CLAIMS:
        yield Figure(f"plan {claim}, n={columns:,}", best_time(partial(dk.plan, claim, columns)))
    claim = dk.CoverFree(t=3, margin=3)
    yield Figure(f"plan {claim}, m=200", best_time(lambda: dk.plan(claim, m=200)))
    seconds = best_time(lambda: dk.plan(claim, 10_000, max_pool_size=32))
    yield Figure(f"plan {claim}, n=10,000, pools of 32", seconds)


def _beside_libcfftables(t: int, columns: int) -> Figure:
    """Both sides plan and build."""
    claim, job = dk.CoverFree(t=t), f"generate t={t}, n={columns:,}"
    seconds, rows = best_time(lambda: dk.generate(claim, columns)), dk.plan(claim, columns).rows
    if not peers.available():
        return Figure(job, seconds, note=f"{rows} rows")
    runs = [peers.build_cost(t, columns, 3 * rows // 2) for _ in range(2)]
    theirs, planning, building = min(runs, key=lambda run: run[1] + run[2])
    note = f"{rows} rows against {theirs}; its building alone takes {building:.2g} s"
    return Figure(job, seconds, "libcfftables", planning + building, note=note)


def _other_kinds(columns: int, seed: int) -> Iterator[Figure]:
    jobs = [
        (dk.CoverFree(r=2, t=3), columns, None),
        (dk.RUFF(t=6, alpha="1/2"), columns, None),
        (dk.RobustCoverFree(t=2, alpha=0.03), columns, None),
        (dk.Resolvable(components=2, sparsity=3), columns, None),
        (dk.Resolvable(components=5, sparsity=1), columns, None),
        (dk.CoverFree(t=3), columns, "greedy"),
        (dk.CoverFree(t=10), columns, "random"),
        (dk.CoverFree(r=2, t=2), 100, "random"),
    ]
    for claim, n, method in jobs:
        plan = dk.plan(claim, n, method=method)
        seconds = best_time(partial(plan.build, seed), repeats=2)
        note = f"{plan.rows:,} rows by {plan.method}; basis: {plan.basis}"
        yield Figure(f"build {claim}, n={n:,}", seconds, note=note)


def _commands() -> Iterator[Figure]:
    imports, _ = process_cost("-c", _IMPORTS, repeats=2)
    with tempfile.TemporaryDirectory() as folder:
        saved = ("-o", Path(folder) / "design.npz", "--force")
        for options, output in [
            ("cff -t 3 -n 384", ()),
            ("cff -t 3 -n 384 --margin 3", ()),
            ("cff -t 10 -n 1000000000 --dry-run", ()),
            ("cff -t 5 -n 100000", saved),
        ]:
            seconds, megabytes = command_cost("generate", *options.split(), *output)
            yield Figure(f"designkit generate {options}", seconds, _IMPORTS, imports, megabytes)
