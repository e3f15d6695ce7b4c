"""``python -m benchmarks.vector_errors`` measures ``learn_vectors``: error against queries."""

from functools import partial
from itertools import product

import click
import numpy as np
from tabulate import tabulate

import designkit as dk
import recover
from designkit.cli.output import progress_bar

N, SPARSITY = 100, 4
STAGES = {"sequential": None, "two stages": 2, "one stage": 1}
TABULATED, ONLY_DRAWN = (0.1, 0.02), (0.4, 0.2, 0.05)
HEADERS = ["Stages", "ℓ", "ε", "Within ε", "Confident", "Median error", "Queries"]


def awkward_vectors(random: np.random.Generator, components: int) -> np.ndarray:
    """Overlapping, often nested supports. Entries are pairs +a and -a, with a from 0.1 to 1."""
    pool = random.choice(N, SPARSITY + 2, replace=False)
    while True:
        vectors = np.zeros((components, N))
        for vector in vectors:
            halves = random.choice([0.1, 1, random.uniform(0.1, 1)], random.choice([1, 2, 2]))
            vector[random.choice(pool, 2 * len(halves), replace=False)] = [*halves, *-halves]
        if len(np.unique(vectors != 0, axis=0)) == components:
            return vectors


@click.command()
@click.option("--runs", default=100, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--plot", type=click.Path(), help="Draw the curves into this file.")
def main(runs: int, seed: int, plot: str | None) -> None:
    """Print how often the vectors come within epsilon, and at what cost."""
    jobs = list(product(STAGES, (2, 3), TABULATED + (ONLY_DRAWN if plot else ())))
    lines, points = [], {}
    with progress_bar("Settings") as progress:
        for done, (name, components, epsilon) in enumerate(jobs):
            (outcome,) = recover.simulate(
                partial(awkward_vectors, components=components),
                sparsity=SPARSITY,
                epsilon=epsilon,
                stages=STAGES[name],
                min_magnitude=0.1,
                runs=runs if epsilon in TABULATED else max(1, runs // 10),
                seed=seed * len(jobs) + done,
            ).outcomes
            error, queries = outcome.median_error, outcome.queries
            points.setdefault(f"{name}, ℓ={components}", []).append((queries, error))
            if epsilon in TABULATED:
                figures = [f"{outcome.successes}/{runs}", outcome.confident, f"{error:.2g}"]
                lines.append([name, components, epsilon, *figures, f"{queries:,.0f}"])
            progress(done + 1, len(jobs))
    click.echo(tabulate(lines, HEADERS, tablefmt="github", disable_numparse=True))
    if plot:
        series = {name: tuple(zip(*line, strict=True)) for name, line in points.items()}
        title = f"learn_vectors, n={N}, k={SPARSITY}"
        figure = dk.plots.curves(series, ylabel="median error", title=title, log_x=True, log_y=True)
        dk.plots.save(figure, plot, True)


if __name__ == "__main__":
    main()
