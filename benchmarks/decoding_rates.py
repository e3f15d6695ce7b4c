"""``python -m benchmarks.decoding_rates``: the figures of docs/decoding.md that need no clock."""

from collections import Counter

import click

import recover
from tests.decoding_cases import TINY, check_case, planted_case

# Columns, sets, their size, rows and wrong rows, and the share of the trials that each gets.
INSTANCES = {
    (500, 3, 5, 250, 10): 1.0,
    (2_000, 4, 5, 500, 20): 1.0,
    (10_000, 5, 10, 2_000, 60): 0.1,
    (100_000, 5, 10, 3_000, 90): 0.01,
}


@click.command()
@click.option("--cases", default=5_000, help="Small cases to hold to brute force.")
@click.option("--trials", default=500, help="Planted families to search for.")
@click.option("--seed", default=0, help="The first seed.")
def main(cases: int, trials: int, seed: int) -> None:
    """Check the decoder against brute force, then count how often the search alone is right."""
    seen = Counter(check_case(seed + case) for case in range(cases))
    click.echo(f"auto agrees with brute force on {cases:,} cases: {dict(seen)}")
    for engine in ("search", "ilp", "plain-ilp", "enumeration"):
        seen = Counter(check_case(seed + case, engine, TINY) for case in range(cases // 10))
        click.echo(f"{engine} agrees on {cases // 10:,}: {dict(seen)}")
    for shape, share in INSTANCES.items():
        right, runs = 0, round(trials * share)
        for trial in range(runs):
            design, family, counts = planted_case(seed + trial, *shape)
            right += recover.decode(design, counts, *shape[1:3], prove=False).supports == family
        click.echo("n={:,} l={} k={}, {:,} rows, {} wrong: ".format(*shape) + f"{right} of {runs}")


if __name__ == "__main__":
    main()
