"""``python -m benchmarks.vector_errors`` measures ``learn_vectors``: errors, bounds and queries."""

import time
from itertools import permutations

import click
import numpy as np
from tabulate import tabulate

import recover
from designkit.cli.output import progress_bar

N, SPARSITY = 100, 4
HEADERS = [
    "Mixture",
    "Confident",
    "Of them past a bound",
    "Median error",
    "Queries",
    "For supports",
]
PAPERS = {"min_magnitude": 0.1, "weights": "equal"}
LINES = {  # how the oracle answers, and what the learner is told besides n, ℓ and k
    "2 classifiers": ({}, {}),
    "3 classifiers": ({"weights": (1, 1, 1)}, {}),
    "2 classifiers, equal weights stated": ({}, PAPERS),
    "3 classifiers, equal weights stated": ({"weights": (1, 1, 1)}, PAPERS),
    "2 classifiers, 2 stages": ({}, {**PAPERS, "stages": 2}),
    "2 classifiers, 1 stage": ({}, {**PAPERS, "stages": 1}),
    "2 classifiers, ε=0.0001": ({}, {"epsilon": 1e-4}),
    "Weights 80/20, 5% flips": ({"weights": (4, 1), "flip": 0.05}, {}),
    "Equal supports": ({"equal": True}, {}),
    "Equal supports, 0.07 apart": ({"equal": True, "gap": 0.07}, {}),
    "Intercepts of ±0.03": ({"intercept": 0.03}, {}),
    "Intercepts of ±0.5, entries up to 1": ({"intercept": 0.5}, {"max_entry": 1}),
    "Noise of 0.1 before the sign": ({"sigma": 0.1}, {}),
    "2 regressions, σ=1": ({"sigma": 1, "signs": False}, {}),
    "Regressions 60/30/10, σ=0.1": ({"sigma": 0.1, "signs": False, "weights": (6, 3, 1)}, {}),
    "Regressions, equal supports, intercepts": (
        {"sigma": 0.1, "signs": False, "equal": True, "intercept": 0.5},
        {},
    ),
    "Regressions, σ=0.1, 0/1 queries": ({"sigma": 0.1, "signs": False}, {"entries": "binary"}),
}


def hidden_vectors(random, components, equal):
    """Overlapping, often nested supports. Entries are pairs +a and -a, with a from 0.1 to 1."""
    pool = random.choice(N, SPARSITY + 2 * (not equal), replace=False)
    while True:
        vectors = np.zeros((components, N))
        for vector in vectors:
            pairs = 2 if equal else random.choice([1, 2, 2])
            halves = random.choice([0.1, 1, random.uniform(0.1, 1)], pairs)
            halves = random.uniform(0.3, 1, 2) if equal else halves
            vector[random.choice(pool, 2 * pairs, replace=False)] = [*halves, *-halves]
        if len(np.unique(vectors if equal else vectors != 0, axis=0)) == components:
            return vectors


def trial(seed, told, weights=(1, 1), sigma=0, flip=0, intercept=0, equal=False, gap=0, signs=True):
    """The result, its largest error, and whether that is within the bounds."""
    random = np.random.default_rng(seed)
    hidden = hidden_vectors(random, len(weights), equal)
    if gap:
        step = (hidden[0] != 0) * random.standard_normal(N)
        step -= hidden[0] * (step @ hidden[0]) / (hidden[0] @ hidden[0])
        hidden[1] = hidden[0] + gap * np.linalg.norm(hidden[0]) * step / np.linalg.norm(step)
    hidden /= np.linalg.norm(hidden, axis=1, keepdims=True) if signs else 1
    offsets = intercept * random.choice([-1, 1], len(weights))

    def ask(queries):
        count = queries.shape[0]
        chosen = random.choice(len(weights), count, p=np.divide(weights, sum(weights)))
        answers = (queries @ hidden.T + offsets)[np.arange(count), chosen]
        answers += sigma * random.standard_normal(count)
        return (answers >= 0) != (random.random(count) < flip) if signs else answers

    model = recover.MLC() if signs else recover.MLR()
    told = {"epsilon": 0.02, "model": model, "seed": seed, **told}
    found = recover.learn_vectors(ask, N, len(weights), SPARSITY, **told)
    if len(found.vectors) != len(hidden):
        return found, np.inf, False
    order = min(
        map(list, permutations(range(len(hidden)))),
        key=lambda order: ((found.vectors - hidden[order]) ** 2).sum(),
    )
    errors = np.linalg.norm(found.vectors - hidden[order], axis=1)
    slips = np.abs(found.intercepts - offsets[order])
    within = (errors <= found.error_bounds).all() and (slips <= found.intercept_bounds).all()
    return found, errors.max(), within


@click.command()
@click.option("--runs", default=20, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--only", multiple=True, help="Run the lines that hold this text.")
@click.option("--notes", is_flag=True, help="Print why runs were uncertain or wrong.")
def main(runs: int, seed: int, only: tuple[str, ...], notes: bool) -> None:
    """Print how often the bounds hold, and at what cost."""
    names = [name for name in LINES if not only or any(part in name for part in only)]
    lines = []
    with progress_bar("Runs") as progress:
        for done, name in enumerate(names):
            oracle, told = LINES[name]
            start, trials = time.process_time(), []
            for run in range(runs):
                trials.append(trial(1000 * seed + run, told, **oracle))
                progress(done * runs + run + 1, len(names) * runs)
                if notes and (trials[-1][0].note or not trials[-1][2]):
                    found, error, _ = trials[-1]
                    click.echo(f"{name} {run}: {error:.2g} {found.error_bounds} {found.note}")
            sure = [within for found, _, within in trials if found.status == "confident"]
            medians = np.median([(e, f.queries, f.support_queries) for f, e, _ in trials], axis=0)
            figures = f"{medians[0]:.2g}", f"{medians[1]:,.0f}", f"{medians[2]:,.0f}"
            seconds = f"{(time.process_time() - start) / runs:.1f}"
            lines.append([name, f"{len(sure)}/{runs}", len(sure) - sum(sure), *figures, seconds])
    click.echo(tabulate(lines, [*HEADERS, "CPU seconds"], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
