"""Decoding, with and without proof, beside a plain CP-SAT model with its default settings."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
from ortools.sat.python import cp_model

import designkit as dk
import recover
from benchmarks.harness import Figure, best_time, command_cost, process_cost
from tests.decoding_cases import planted_case
from verifiers.deadline import cores
from verifiers.matrix import counts as family_counts

_IMPORTS = "import numpy, scipy.sparse, numba"
_PLAIN = "plain CP-SAT model"
_PLAIN_LIMIT = 30.0
_REAL = Path(__file__).parents[2] / "shared" / "real"
_LARGE = """
import sys, recover
from tests.decoding_cases import planted_case
design, family, counts = planted_case(*map(int, sys.argv[1:]))
assert recover.decode(design, counts, len(family), len(family[0]), prove=False).supports == family
"""


def measure(seed: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _plate(seed, Path(folder))
    for shape in [(500, 3, 5, 250, 10), (2_000, 4, 5, 500, 20)]:
        yield _search(seed, shape, beside_plain=True)
    for shape in [(10_000, 5, 10, 2_000, 60), (100_000, 5, 10, 3_000, 90)]:
        yield _search(seed, shape, beside_plain=False)
    yield _proof(seed, (500, 3, 5, 250, 10), 9)
    yield _proof(seed, (10_000, 1, 20, 600, 6), 9)
    yield _proof(seed, (10_000, 1, 20, 600, 12), 3)
    yield from _unfriendly(seed)


def _plain(design: dk.Design, counts: np.ndarray, components: int, sparsity: int) -> str:
    """Minimise the wrong rows, with no look for rivals. Says how far it came."""
    model, by_rows, wrong = cp_model.CpModel(), design.matrix.tocsr(), []
    sets = [[model.new_bool_var("") for _ in range(design.shape[1])] for _ in range(components)]
    for holds in sets:
        model.add_linear_constraint(sum(holds), int(components > 1), sparsity)
    for count, columns in zip(counts, np.split(by_rows.indices, by_rows.indptr[1:-1]), strict=True):
        meets = [model.new_bool_var("") for _ in sets]
        for holds, met in zip(sets, meets, strict=True):
            model.add_max_equality(met, [0, *(holds[column] for column in columns)])
        wrong.append(model.new_bool_var(""))
        model.add(sum(meets) == int(count)).only_enforce_if(~wrong[-1])
    model.minimize(sum(wrong))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = _PLAIN_LIMIT, cores()
    status = solver.solve(model)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return "finds nothing"
    proved = "optimal" if status == cp_model.OPTIMAL else "unproved"
    return f"ends at {solver.objective_value:.0f} wrong, {proved}"


def _plate(seed: int, folder: Path) -> Iterator[Figure]:
    """P-BEST's published run if its files are beside the checkout, else a design of its size."""
    random = np.random.default_rng(seed)
    if _REAL.is_dir():
        name, files = "P-BEST", ["pbest_48x384_matrix.mat", "pbest_two_carriers_ct.xlsx"]
        paths = [_REAL / file for file in files]
    else:
        name, paths = "a 48x384 plate", [folder / "design.csv", folder / "results.csv"]
        dk.save(made := dk.generate(dk.CoverFree(t=3), n=384), paths[0])
        np.savetxt(paths[1], 30 * family_counts(made.matrix, [(71, 141)]), "%d")
    design = dk.load(paths[0])
    results = dk.load_results(paths[1], design, ct=40)
    counts = np.asarray(results.counts)[np.argsort(results.rows)]
    ours = best_time(lambda: recover.decode(design, counts, 1, 5), 20)
    theirs = best_time(lambda: _plain(design, counts, 1, 5), 5)
    yield Figure(f"prove {name}, k=5", ours, f"{_PLAIN}, solved only", theirs)
    plates = [family_counts(design.matrix, [random.choice(384, 4)]) for _ in range(200)]
    plates = [plate ^ (random.random(len(plate)) < 0.02) for plate in plates]
    ours = best_time(lambda: recover.decode_many(design, plates, 1, 5), 1)
    theirs = 10 * best_time(
        lambda: [_plain(design, plate, 1, 5) for plate in plates[:20]], 1, False
    )
    note = "4 positives, 2% wrong; the baseline is timed on 20"
    yield Figure("prove 200 plates in one call", ours, f"{_PLAIN}, solved only", theirs, note=note)
    ours = best_time(lambda: recover.estimate_success(design, 4, 0.02, sparsity=5, seed=seed), 1)
    yield Figure("estimate from 1,000 plates, exact answers at k=5", ours)
    imports, _ = process_cost("-c", _IMPORTS, repeats=3)
    decode = ["decode", *paths, "-k", 5, "--ct", 40]
    seconds, megabytes = command_cost(*decode, repeats=3)
    yield Figure(f"command: decode {name}", seconds, _IMPORTS, imports, megabytes)
    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "empty")):
        seconds, megabytes = command_cost(*decode, repeats=1)
    yield Figure(f"command: decode {name}, first run", seconds, megabytes=megabytes)
    seconds, megabytes = command_cost("estimate", paths[0], "--positives", 4, "--error-rate", 0.02)
    yield Figure(
        "command: estimate from 1,000 plates, calls by probability", seconds, megabytes=megabytes
    )


def _name(shape: tuple[int, ...]) -> str:
    return "n={:,} l={} k={}, {:,} rows, {} wrong".format(*shape)


def _search(seed: int, shape: tuple[int, ...], beside_plain: bool) -> Figure:
    design, family, counts = planted_case(seed, *shape)
    found = recover.decode(design, counts, *shape[1:3], prove=False)
    ours = best_time(lambda: recover.decode(design, counts, *shape[1:3], prove=False), 2, False)
    job, note = f"search {_name(shape)}", "right" if found.supports == family else "WRONG"
    if not beside_plain:
        _, megabytes = process_cost("-c", _LARGE, seed, *shape)
        return Figure(job, ours, megabytes=megabytes, note=f"{note}; the peak includes the design")
    start = time.perf_counter()
    reached = _plain(design, counts, *shape[1:3])
    theirs = min(time.perf_counter() - start, _PLAIN_LIMIT)
    return Figure(job, ours, _PLAIN, theirs, note=f"{note}; the baseline {reached}")


def _proof(seed: int, shape: tuple[int, ...], runs: int) -> Figure:
    """Proof times vary widely from seed to seed, so this is a median."""
    cases = (planted_case(seed + run, *shape) for run in range(runs))
    found = [recover.decode(design, counts, *shape[1:3]) for design, _, counts in cases]
    seconds, proved = [one.seconds for one in found], sum(one.status != "unproved" for one in found)
    note = f"{proved} of {runs} proved; the median, and the slowest takes {max(seconds):.2g} s"
    return Figure(f"prove {_name(shape)}", float(np.median(seconds)), note=note)


def _unfriendly(seed: int) -> Iterator[Figure]:
    design, family, counts = planted_case(seed, 10_000, 1, 20, 600, 6)
    twins = dk.Design(design.matrix[:, [*range(10_000), *family[0]]])
    erased = np.where(np.random.default_rng(seed).random(600) < 0.2, np.nan, counts)
    jobs = {
        "every positive has a twin": (twins, counts, {"sparsity": 20}),
        "a fifth of the results missing": (design, erased, {"sparsity": 20}),
        "k=100 for 20 positives": (design, counts, {"sparsity": 100}),
        "errors=9": (design, counts, {"sparsity": 25, "errors": 9}),
        "unequal error rates": (
            design,
            counts,
            {"sparsity": 20, "false_positive": 0.005, "false_negative": 0.02},
        ),
    }
    for name, (matrix, seen, options) in jobs.items():
        found = recover.decode(matrix, seen, time_limit=10, **options)
        yield Figure(f"prove 600 pools of 10,000, {name}", found.seconds, note=found.status)
