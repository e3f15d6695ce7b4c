"""``python -m benchmarks.score_planner FOLDER`` sets the planner's sizes beside other people's.

FOLDER holds libcfftables_fewest_rows.csv, libcfftables_most_columns.csv and published_records.csv,
each with the columns t, rows and columns. Without it only the random baseline is scored.
"""

import csv
import math
from collections import defaultdict
from itertools import product
from pathlib import Path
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


def score_against_random(sizes: tuple[int, ...]) -> None:
    lines, ratios = [], []
    for r, t, margin in product((2, 3), range(2, 7), (1, 3)):
        if t >= r:
            ours = [dk.plan(dk.CoverFree(r=r, t=t, margin=margin), n=n).rows for n in sizes]
            random = [union_bound_rows(r, t, margin, n) for n in sizes]
            ratios += (a / b for a, b in zip(ours, random, strict=True))
            cells = (f"{a} / {b}" for a, b in zip(ours, random, strict=True))
            lines.append([r, t, margin, *cells, f"{geometric_mean(ratios[-len(sizes) :]):.2f}"])
    click.echo(tabulate(lines, ["r", "t", "margin", *sizes, "ratio"], "github"))
    click.echo(f"\nOur rows over the union bound's, geometric mean: {geometric_mean(ratios):.3f}\n")


def score_table(path: Path, by_rows: bool, show_losses: bool) -> None:
    """A ratio above 1 is in our favour: fewer rows, or more columns."""
    ratios, losses = defaultdict(list), []
    for line in csv.DictReader(path.read_text().splitlines()):
        t, rows, columns = (int(line[name]) for name in ("t", "rows", "columns"))
        plan = dk.plan(dk.CoverFree(t=t), **({"m": rows} if by_rows else {"n": columns}))
        ratios[t].append(plan.columns / columns if by_rows else rows / plan.rows)
        if ratios[t][-1] < 1:
            losses.append(f"t={t}: {plan.rows} x {plan.columns} against {rows} x {columns}")
    ratios["all"] = [ratio for values in ratios.values() for ratio in values]
    lines = [
        [t, len(values), sum(v > 1 for v in values), sum(v < 1 for v in values)]
        + [sum(v >= 2 for v in values), f"{geometric_mean(values):.3f}"]
        for t, values in ratios.items()
    ]
    headers = ["t", "cells", "won", "lost", "doubled", "geometric mean"]
    click.echo(f"{path.name}\n\n{tabulate(lines, headers, 'github')}\n")
    for loss in losses if show_losses else ():
        click.echo(loss)


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("-n", "sizes", type=int, multiple=True, default=SIZES, help="Columns, for r > 1.")
@click.option("--losses", is_flag=True, help="List every cell in which we do worse.")
def main(folder: Path | None, sizes: tuple[int, ...], losses: bool) -> None:
    score_against_random(sizes)
    if folder:
        score_table(folder / "libcfftables_fewest_rows.csv", False, losses)
        score_table(folder / "libcfftables_most_columns.csv", True, losses)
        score_table(folder / "published_records.csv", True, losses)


if __name__ == "__main__":
    main()
