"""``python -m benchmarks.score_planner`` sets our sizes for r > 1 beside random matrices."""

import math
from itertools import product
from statistics import geometric_mean

import click
from tabulate import tabulate

import designkit as dk
from designkit.constructions.tails import least, log_choose, log_fewer_than

SIZES = (20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000)


def union_bound_rows(r: int, t: int, margin: int, n: int) -> int:
    """The rows at which a random matrix of the best density is expected to fail less than once."""
    chance = (r / (r + t)) ** r * (t / (r + t)) ** t
    events = log_choose(n, r) + log_choose(n - r, t)
    return least(lambda rows: events + log_fewer_than(margin, rows, chance) < 0) or math.inf


@click.command()
@click.option("-n", "sizes", type=int, multiple=True, default=SIZES, help="Columns.")
def main(sizes: tuple[int, ...]) -> None:
    lines, ratios = [], []
    for r, t, margin in product((2, 3), range(2, 7), (1, 3)):
        if t >= r:
            ours = [dk.plan(dk.CoverFree(r=r, t=t, margin=margin), n=n).rows for n in sizes]
            random = [union_bound_rows(r, t, margin, n) for n in sizes]
            ratios += (a / b for a, b in zip(ours, random, strict=True))
            cells = (f"{a} / {b}" for a, b in zip(ours, random, strict=True))
            lines.append([r, t, margin, *cells, f"{geometric_mean(ratios[-len(sizes) :]):.2f}"])
    click.echo(tabulate(lines, ["r", "t", "margin", *sizes, "ratio"], "github"))
    click.echo(f"\nOur rows over the union bound's, geometric mean: {geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
