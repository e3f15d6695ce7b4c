"""Jennrich's algorithm beside TensorLy, the simulated oracle, and the papers' methods."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

import recover
from benchmarks.harness import Figure, best_time, command_cost, process_cost
from recover.simulation import appendix_f, random_vectors

# A plain function, so that every one of the answers is drawn and passed on singly.
_STREAM = """
import numpy as np, recover
oracle = recover.Oracle(recover.simulation.appendix_f({seed}, n=20), recover.MLC(flip=0.1))
recover.papers.estimate_counts(lambda x: oracle(x), np.eye(20), 3, 2_500_000, oracle.model)
assert oracle.queries == 10**8
"""


def _tensors(random: np.random.Generator) -> Iterator[Figure]:
    import tensorly
    from tensorly.decomposition import parafac

    real = random.standard_normal((100, 10))
    cases = {
        "exact, side 100, rank 10": (real, 0),
        "binary, side 100, rank 10": (1.0 * (random.random((100, 10)) < 0.3), 0),
        "0.1% noise, side 100, rank 10": (real, 1e-3),
        "nearly parallel factors, side 100, rank 10": (real[:, :1] + 0.1 * real, 0),
        "exact, side 8, rank 3": (real[:8, :3], 0),
    }
    for name, (factors, noise) in cases.items():
        clean = tensorly.cp_to_tensor((None, [factors] * 3))
        tensor = clean + noise * clean.std() * random.standard_normal(clean.shape)
        ours = partial(recover.jennrich, tensor)
        theirs = partial(parafac, tensor, factors.shape[1], random_state=0)
        found = ours()
        errors = [
            np.linalg.norm(tensorly.cp_to_tensor(terms) - clean) / np.linalg.norm(clean)
            for terms in ((found.weights, [found.factors] * 3), theirs())
        ]
        note = "relative error {:.1g} against {:.1g}".format(*errors)
        baseline = ("TensorLy CP-ALS, told the rank", best_time(theirs, warm=False))
        yield Figure(f"jennrich: {name}", best_time(ours, 5), *baseline, note=note)


def _oracles(random: np.random.Generator, seed: int) -> Iterator[Figure]:
    vectors = appendix_f(random)
    queries = sparse.random_array((20_000, 500), density=0.1, format="csr", rng=random)

    def plain() -> np.ndarray:
        met = vectors[random.integers(3, size=queries.shape[0])]
        return np.where((queries.toarray() * met).sum(axis=1) >= 0, 1, -1)

    for model in (recover.MLC(0.1), recover.MLC(adversarial=0.01), recover.MLR(0.1)):
        seconds = best_time(partial(recover.Oracle(vectors, model), queries))
        yield Figure(f"20,000 answers of {model}", seconds, "dense NumPy", best_time(plain))
    seconds, megabytes = process_cost("-c", _STREAM.format(seed=seed))
    yield Figure("stream 10^8 answers through a function", seconds, megabytes=megabytes)


def _learners(seed: int) -> Iterator[Figure]:
    jobs = {
        "identifiable": {"family": "appendix-f", "methods": "identifiable"},
        "jennrich": {"family": "appendix-f", "methods": "jennrich"},
        "resolvable": {"family": "appendix-f", "methods": "resolvable"},
    }
    small = {"family": partial(random_vectors, n=100, components=2, sparsity=4)}
    jobs["kruskal, n=100"] = {**small, "methods": "kruskal"}
    jobs["identifiable, MLR, n=100"] = {**small, "methods": "identifiable", "model": recover.MLR(1)}
    jobs["resolvable, adversary, n=100"] = {
        **small,
        "methods": "resolvable",
        "model": recover.MLC(adversarial=1e-4),
    }
    for stages in (None, 2, 1):
        jobs[f"vectors to 0.02, n=100, stages={stages}"] = {
            **small,
            "epsilon": 0.02,
            "stages": stages,
        }
    for name, arguments in jobs.items():
        recover.simulate(runs=1, seed=seed + 1, **arguments)  # loads compiled code and designs
        (outcome,) = recover.simulate(runs=3, seed=seed, **arguments).outcomes
        note = f"{outcome.successes} of 3 right, {outcome.queries:,.0f} queries"
        yield Figure(f"one run: {name}", outcome.seconds, note=note)


def _commands(seed: int) -> Iterator[Figure]:
    for arguments in (
        "-n 50 -l 2 -k 3 --method identifiable --runs 10",
        "--family appendix-f --method jennrich --runs 3",
    ):
        seconds, megabytes = command_cost("mixture", "simulate", *arguments.split(), "--seed", seed)
        yield Figure(f"mixture simulate {arguments}", seconds, megabytes=megabytes)


def measure(seed: int) -> Iterator[Figure]:
    random = np.random.default_rng(seed)
    yield from _tensors(random)
    yield from _oracles(random, seed)
    yield from _learners(seed)
    yield from _commands(seed)
