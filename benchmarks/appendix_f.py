"""``python -m benchmarks.appendix_f`` reruns the table of [GMP21], Appendix F.

The paper fixes n = 500, the family and the batch sizes, but not the designs. Ours are random, drawn
anew for every run, and the same for both algorithms. The learners are told k = 8.
"""

import click
from tabulate import tabulate

import recover
from designkit.cli.output import progress_bar

# The accuracies printed in the paper, for each batch size T: Algorithm 1, and Jennrich's.
PRINTED = {
    5: (0.04, 0.0),
    10: (0.2, 0.14),
    15: (0.33, 0.19),
    20: (0.48, 0.5),
    25: (0.45, 0.62),
    30: (0.72, 0.8),
    35: (0.86, 0.9),
    40: (0.87, 0.96),
    45: (0.89, 0.99),
    50: (0.84, 0.99),
}
HEADERS = ["T", "Queries", "Algorithm 1", "printed", "Jennrich", "printed"]
DESIGNS = {"single_rows": 1080, "rows": 3000, "density": 1 / 3}


def outcomes(repeats: int, runs: int, seed: int, **designs: float) -> list:
    """Algorithm 1 with p = 2, and Jennrich's, on the same mixtures and answers."""
    return [
        recover.simulate(
            "appendix-f", runs=runs, seed=seed, repeats=repeats, **designs, **method
        ).outcomes[0]
        for method in ({"methods": "identifiable", "p": 2}, {"methods": "jennrich"})
    ]


@click.command()
@click.option("--runs", default=100, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--single-rows", default=DESIGNS["single_rows"], show_default=True)
@click.option("--rows", default=DESIGNS["rows"], show_default=True)
@click.option("--density", default=DESIGNS["density"], show_default="1/3")
def main(runs: int, seed: int, **designs: float) -> None:
    """Print our accuracies beside the paper's."""
    lines = []
    with progress_bar("Batch sizes") as progress:
        for repeats, printed in PRINTED.items():
            first, second = outcomes(repeats, runs, seed * 100 + repeats, **designs)
            rates = (first.success_rate, printed[0], second.success_rate, printed[1])
            lines.append([repeats, f"{first.queries:,.0f}", *(f"{rate:.2f}" for rate in rates)])
            progress(len(lines), len(PRINTED))
    click.echo(tabulate(lines, HEADERS, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
