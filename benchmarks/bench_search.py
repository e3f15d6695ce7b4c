"""Searches and the catalog, beside a plain SAT model and the least that reading files can cost."""

import tempfile
import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from pysat.formula import IDPool
from pysat.solvers import Solver

import designkit as dk
from benchmarks.harness import Figure, best_time, command_cost, process_cost
from verifiers.deadline import Deadline
from verifiers.solvers import solve_sat

TWO = dk.CoverFree(t=2)
_PATIENCE = 10
_IMPORTS = "import numpy, scipy.sparse, numba"


def measure(seed: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        yield from _catalog(Path(name))
        yield from _exact()
        yield from _searches(seed, Path(name))


def plain_synthesis(claim: dk.CoverFree, rows: int, columns: int) -> tuple[float, str]:
    """The definition as clauses, given to the same solver: its seconds, and whether it finished."""
    start, name = time.perf_counter(), IDPool().id
    with Solver("cadical195") as solver:
        for chosen in combinations(range(columns), claim.r):
            for others in combinations(set(range(columns)) - set(chosen), claim.t):
                serving = [name((chosen, others, row)) for row in range(rows)]
                solver.add_clause(serving)
                for row, serves in enumerate(serving):
                    solver.append_formula([-serves, name((row, at))] for at in chosen)
                    solver.append_formula([-serves, -name((row, at))] for at in others)
        answer = solve_sat(solver, Deadline(_PATIENCE))
    return time.perf_counter() - start, "the baseline was stopped" if answer is None else ""


def _exact() -> Iterator[Figure]:
    for rows, columns, job in [
        (11, 17, "find 17 columns in 11"),
        (9, 13, "refute 13 columns in 9"),
    ]:
        options = {"n": columns, "m": rows, "method": "exact", "from_scratch": True}
        ours = best_time(lambda options=options: dk.search(TWO, **options), 1)
        theirs, note = plain_synthesis(TWO, rows, columns)
        yield Figure(f"exact: {job} rows", ours, "plain SAT model", theirs, note=note)


def _searches(seed: int, folder: Path) -> Iterator[Figure]:
    options = {"seed": seed, "from_scratch": True}
    for claim, method, rows, columns in [
        (TWO, "orbits", 13, 26),
        (dk.CoverFree(r=2, t=2), "local", 42, 16),
    ]:
        request = {"n": columns, "m": rows, "method": method, "jobs": 1, **options}
        ours = best_time(lambda claim=claim, request=request: dk.search(claim, **request), 1)
        theirs, note = plain_synthesis(claim, rows, columns)
        job = f"{method}: find {rows}x{columns}, {claim}"
        yield Figure(job, ours, "plain SAT model", theirs, note=note)
    for claim, size in [
        (TWO, {"m": 33}),
        (TWO, {"m": 48}),
        (dk.CoverFree(t=3), {"m": 43}),
        (dk.Resolvable(components=2, sparsity=2, distance=3), {"n": 16}),
    ]:
        result = dk.search(claim, time_limit=10, **size, **options)
        note = "reached {}x{}".format(*result.design.shape)
        yield Figure(f"search from scratch: {claim}", result.seconds, note=note)
    for rows in (33, 60):
        request = ["cff", "-t", 2, "-m", rows, "--rounds", 1, "--seed", seed, "--time-limit", 20]
        seconds, megabytes = command_cost(
            "search", *request, "-o", folder / "found.npz", "--force", repeats=1
        )
        yield Figure(f"command: one round, t=2 in {rows} rows", seconds, megabytes=megabytes)


def _catalog(folder: Path) -> Iterator[Figure]:
    entries = dk.catalog.entries()
    paths = [Path(entry.path) for entry in entries]
    reading = best_time(lambda: [path.read_bytes() for path in paths])
    ours = best_time(dk.catalog.entries)
    yield Figure(f"list {len(entries)} entries again", ours, "reading their files", reading)
    largest = max(entries, key=lambda entry: entry.columns)
    matrix, table = largest.build().to_numpy(), folder / "largest.csv"
    np.savetxt(table, matrix, "%d", ",")
    theirs = best_time(lambda: np.loadtxt(table, delimiter=","))
    yield Figure(f"load {largest.name}", best_time(largest.build), "numpy.loadtxt of it", theirs)
    ours = best_time(lambda: dk.catalog.add(matrix, largest.claim, "a", folder=folder, force=True))
    yield Figure(f"verify and add {largest.name}", ours)
    imports, _ = process_cost("-c", _IMPORTS, repeats=2)
    for words in ["list", "show cff-t2-9x12", "get cff-t2-9x12"]:
        seconds, megabytes = command_cost("catalog", *words.split())
        yield Figure(f"command: catalog {words}", seconds, _IMPORTS, imports, megabytes)
