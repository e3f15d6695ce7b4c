"""The command ``estimate``."""

from __future__ import annotations

import math
from typing import Any

import click

import designkit as dk
import recover
from designkit.cli.options import json_option, seed_option, time_limit_option
from designkit.cli.output import progress_bar, report, table
from designkit.cli.reading import design_argument
from recover.cli.decode import components_option, errors_option, prove_option
from recover.cli.shares import SHARE


@click.command(short_help="Simulate a design's accuracy.")
@design_argument
@click.option("--prevalence", type=SHARE, help="Each sample's chance of being positive.")
@click.option("--positives", type=int, help="Or the positives planted (in each set).")
@click.option("--error-rate", type=SHARE, help="The chance that a result is wrong.")
@click.option(
    "--false-positive",
    type=SHARE,
    help="That chance for a negative pool.  [default: 0.01 with --prevalence, else 0]",
)
@click.option(
    "--false-negative",
    type=SHARE,
    help="That chance for a positive pool.  [default: 0.05 with --prevalence, else 0]",
)
@click.option("-k", "sparsity", type=int, help="Decode exactly, with at most this many positives.")
@components_option
@errors_option
@prove_option
@click.option("--trials", type=int, default=1000, show_default=True, help="Simulated plates.")
@click.option("--level", type=float, default=0.95, show_default=True, help="Confidence level.")
@seed_option
@time_limit_option()
@json_option
def estimate(design: dk.Design, as_json: bool, **options: Any) -> int:
    """Estimate a design's sensitivity, specificity and retests, by simulation.

    \b
    Example:
      designkit estimate design.csv --prevalence 0.01
      designkit estimate design.csv --positives 4 --error-rate 0.01 -k 6

    Exit status: 0, or 3 if time ran out before the last trial.
    """
    if options["prevalence"] is None and options["positives"] is None:
        raise click.UsageError("give --prevalence, such as 1%, or --positives, such as 3")
    with progress_bar("Simulating") as progress:
        found = recover.estimate_success(design, progress=progress, **options)
    sure = "confident" if options["sparsity"] is None and options["errors"] is None else "unique"
    sure = sure if options["components"] == 1 else "unique"
    outcomes = {
        "positives called positive (sensitivity)": found.sensitivity,
        "positives called negative": found.missed,
        "negatives called negative (specificity)": found.specificity,
        "negatives called positive": found.false_alarms,
        "plates whose best answer is right": found.right,
        f"plates right and {sure}": found.settled,
        f"plates wrong yet {sure}": found.misled,
    }
    rows = [
        (name, f"{rate.count:,}", f"{rate.rate:.1%}", f"{rate.low:.1%} to {rate.high:.1%}")
        for name, rate in outcomes.items()
        if rate is not None and not math.isnan(rate.rate)
    ]
    lines = [table(rows, ["outcome", "count", "rate", f"{100 * found.level:g}% interval"])]
    if found.retests is not None:
        lines.append(
            f"A plate leaves {found.unresolved:.1f} samples unresolved, "
            f"for which it proposes {found.retests:.1f} retests."
        )
    lines.append(
        f"Ran {found.trials:,} of {found.requested:,} trials, with {100 * found.false_positive:g}% "
        f"false positives and {100 * found.false_negative:g}% false negatives; "
        f"{found.unproved:,} unproved."
    )
    finished = found.trials == found.requested
    return report(found, "\n".join(lines), as_json, "holds" if finished else "undecided")
