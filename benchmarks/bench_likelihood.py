"""The likelihood method on small, large and unfriendly mixtures, and experiments through files."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import recover
from benchmarks.harness import Figure, best_time, command_cost, process_cost
from recover.simulation import appendix_f, supports_of

_LARGE = """
import recover
from recover.simulation import random_vectors, supports_of
vectors = random_vectors({seed}, n=10_000, components=5, sparsity=10)
oracle = recover.Oracle(vectors)
found = recover.learn_supports(oracle, 10_000, 5, 10, weights="equal", budget=200_000)
exact = found.supports == supports_of(vectors)
open({report!r}, "w").write(f"{{found.queries:,}} queries, {{found.status}}, exact: {{exact}}")
"""


def _learning(seed: int) -> Iterator[Figure]:
    plain = appendix_f(seed)
    uneven = plain * 10 ** np.random.default_rng(seed).uniform(0, 6, plain.shape)
    flips, numbers = recover.MLC(flip=0.1), recover.MLR(sigma=0.1)
    jobs = {
        "adaptive": (plain, recover.MLC(), {}),
        "told only n": (plain, recover.MLC(), dict.fromkeys(["components", "sparsity", "weights"])),
        "one round": (plain, recover.MLC(), {"rounds": 1}),
        "10% flips, adaptive": (plain, flips, {}),
        "regressions, adaptive": (plain, numbers, {}),
        "coefficients from 1 to 10^6, adaptive": (uneven, recover.MLC(), {}),
        "far too few queries": (plain, recover.MLC(), {"budget": 300, "rounds": 1}),
        "told one vector too few": (plain, recover.MLC(), {"components": 2}),
    }
    for name, (vectors, model, options) in jobs.items():
        facts = {"n": 500, "components": 3, "sparsity": 8, "weights": "equal", **options}
        facts["model"] = model

        def learn(vectors=vectors, model=model, facts=facts):
            return recover.learn_supports(recover.Oracle(vectors, model, seed), **facts)

        found = learn()
        exact = found.supports == supports_of(vectors)
        note = f"{found.queries:,} queries, {found.status}, exact: {exact}"
        yield Figure(f"likelihood, Appendix F: {name}", best_time(learn, 1, False), note=note)


def _experiments(seed: int, scratch: Path) -> Iterator[Figure]:
    import pandas as pd

    for n, budget in ((500, 3000), (2000, 4000)):
        folder = scratch / f"study-{n}"
        options = f"-n {n} -l 3 -k 8 --rounds 1 --budget {budget}".split()
        seconds, megabytes = command_cost("mixture", "plan", folder, *options, repeats=1)
        queries = pd.read_csv(folder / "queries-1.csv", index_col="query")
        writing = best_time(partial(queries.to_csv, scratch / "copy.csv"), 1, False)
        job = f"{budget:,} queries in R^{n}"
        yield Figure(f"mixture plan: {job}", seconds, "pandas to_csv alone", writing, megabytes)
        answers = recover.Oracle(appendix_f(seed, n))(queries.to_numpy())
        pd.Series(answers, queries.index, name="answer").to_csv(folder / "answers-1.csv")
        seconds, megabytes = command_cost("mixture", "solve", folder, repeats=1)
        yield Figure(f"mixture solve: {job}", seconds, megabytes=megabytes)


def measure(seed: int) -> Iterator[Figure]:
    yield from _learning(seed)
    with tempfile.TemporaryDirectory() as scratch:
        yield from _experiments(seed, Path(scratch))
        report = Path(scratch, "report")
        seconds, megabytes = process_cost("-c", _LARGE.format(seed=seed, report=str(report)))
        job = "likelihood, n=10,000, l=5, k=10: adaptive"
        yield Figure(job, seconds, megabytes=megabytes, note=report.read_text())
