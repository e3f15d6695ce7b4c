"""The commands ``decode`` and ``estimate``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

import designkit as dk
import recover
from designkit.cli.options import json_option, seed_option, time_limit_option
from designkit.cli.output import named, progress_bar, report, table
from designkit.cli.reading import design_argument, results_argument

_MOST_NAMED = 40
_MEANINGS = {
    "unique": "no other answer {fits}",
    "ambiguous": "more than one answer {fits}",
    "inconsistent": "no answer {fits}; check the results, or allow more positives or errors",
    "unproved": "this is the best answer found, and another may fit as well or better",
}

components_option = click.option(
    "-l", "components", type=int, default=1, show_default=True, help="The number of hidden sets."
)
errors_option = click.option(
    "--errors",
    type=click.IntRange(min=0),
    help="Every answer with at most this many wrong results competes.  [default: only the best]",
)
prove_option = click.option(
    "--prove/--no-prove", default=True, help="Prove the answer best, or only search for it."
)


@click.command()
@design_argument
@results_argument
@click.option("-k", "sparsity", type=int, required=True, help="The most positives (in each set).")
@components_option
@errors_option
@prove_option
@click.option(
    "--retest",
    "retests",
    metavar="SAMPLES=COUNT",
    multiple=True,
    help="A further test and its result, as in 72=1 or 5+9=0; may be repeated.",
)
@click.option(
    "--loss",
    type=click.Choice(["wrong-rows", "absolute"]),
    default="wrong-rows",
    show_default=True,
    help="Count the wrong results, or add up how far off they are.",
)
@click.option("--false-positive", type=float, help="Weigh wrong results by this rate and the next.")
@click.option("--false-negative", type=float, help="The chance that a positive pool reads wrong.")
@click.option(
    "--engine",
    type=click.Choice(["auto", "search", "ilp", "plain-ilp", "enumeration"]),
    default="auto",
    show_default=True,
    help="What gives the proof. The last two are slow references.",
)
@click.option("--certificate", type=click.Path(), help="A certificate of the design's distance.")
@seed_option
@time_limit_option()
@json_option
def decode(
    design: dk.Design, results: Any, retests: Sequence[str], as_json: bool, **options: Any
) -> int:
    """Find the positives, or hidden sets, that explain the results.

    \b
    Example:
      designkit decode design.csv results.csv -k 3
      designkit decode design.csv plate.xlsx -k 5 --ct 40 --errors 1 --retest 72=1

    Exit status: 0 unique; 1 ambiguous or inconsistent; 3 unproved.
    """
    added = [_parse_retest(text, design.column_labels) for text in retests]
    with progress_bar("Proving (seconds)") as progress:
        found = recover.decode(design, results, retests=added, progress=progress, **options)
    rows = [*design.row_labels, *(f"retest {text}" for text in retests)]
    labelled = _labelled(found, rows, design.column_labels)
    return report(labelled, _describe(labelled, options["errors"]), as_json, found.status)


def _parse_retest(text: str, labels: Sequence[str]) -> tuple[list[int], int]:
    pool, _, count = text.rpartition("=")
    if not pool or not count.strip().isdecimal():
        raise click.UsageError(f"--retest takes SAMPLES=COUNT, as in 72=1 or 5+9=0, not {text!r}")
    names = [pool] if pool in labels else [name.strip() for name in pool.split("+")]
    if unknown := [name for name in names if name not in labels]:
        raise click.UsageError(f"--retest {text}: the design has no sample {unknown[0]!r}")
    return [labels.index(name) for name in names], int(count)


def _labelled(found: recover.Decoding, rows: Sequence[str], columns: Sequence[str]) -> dict:
    values = {name: getattr(found, name) for name in (*found.__struct_fields__, "unresolved")}
    values["mismatches"] = named(rows, found.mismatches)
    for name in ("certain", "possible", "unresolved"):
        values[name] = named(columns, values[name])
    for name in ("supports", "rival", "retests"):
        if values[name] is not None:
            values[name] = [named(columns, group) for group in values[name]]
    values["calls"] = dict(zip(columns, found.calls, strict=True))
    return values


def _describe(found: dict, errors: int | None) -> str:
    fits = "fits as well" if errors is None else f"is within --errors {errors}"
    status, pooled = found["status"], len(found["supports"]) == 1
    if status == "inconsistent" and errors is None:
        fits = "is possible at these error rates"
    lines = [f"{status}: {_MEANINGS[status].format(fits=fits)}."]
    if status == "inconsistent":
        lines.append(f"Closest fit, not to be acted on: {_sets(found['supports'])}")
    else:
        if status != "unique" or not pooled:
            lines.append(f"Best answer: {_sets(found['supports'])}")
        if found["rival"] is not None:
            lines.append(f"A rival: {_sets(found['rival'])}")
        lines.append(f"{'Positive' if pooled else 'In some set'}: {_all(found['certain'])}")
        if found["unresolved"]:
            lines.append(f"Unresolved: {_some(found['unresolved'])}")
        others = found["columns"] - len(found["possible"])
        lines.append(f"{'Negative' if pooled else 'In no set'}: the other {others:,}")
    lines.append(f"{'Pools' if pooled else 'Rows'} that disagree: {_some(found['mismatches'])}")
    if repeats := Counter("+".join(pool) for pool in found["retests"]):
        tests = [
            pool if times == 1 else f"{pool} ({times} times)" for pool, times in repeats.items()
        ]
        lines.append(f"Retests that settle it (+ joins a pool): {_some(tests)}")
    return "\n".join(lines + [f"Note: {note}" for note in found["notes"]])


def _all(labels: Sequence[str]) -> str:
    return ", ".join(labels) or "none"


def _some(labels: Sequence[str]) -> str:
    more = len(labels) - _MOST_NAMED
    return _all(labels[:_MOST_NAMED]) + (f" and {more:,} more (see --json)" if more > 0 else "")


def _sets(family: Sequence[Sequence[str]]) -> str:
    return _all(family[0]) if len(family) == 1 else " ".join(f"{{{_all(s)}}}" for s in family)


@click.command()
@design_argument
@click.option("--positives", type=int, required=True, help="Positives planted (in each set).")
@click.option("--error-rate", type=float, default=0.0, help="The chance that a result is wrong.")
@click.option("--false-positive", type=float, help="That chance for a truly negative pool.")
@click.option("--false-negative", type=float, help="That chance for a truly positive pool.")
@click.option("-k", "sparsity", type=int, help="The most positives allowed.  [default: as planted]")
@components_option
@errors_option
@prove_option
@click.option("--trials", type=int, default=1000, show_default=True, help="Simulated runs.")
@click.option("--level", type=float, default=0.95, show_default=True, help="Confidence level.")
@seed_option
@time_limit_option()
@json_option
def estimate(design: dk.Design, as_json: bool, **options: Any) -> int:
    """Estimate how often a design decodes right, by simulation.

    \b
    Example:
      designkit estimate design.csv --positives 4 --error-rate 0.01 -k 6

    Exit status: 0, or 3 if time ran out before the last trial.
    """
    with progress_bar("Simulating") as progress:
        found = recover.estimate_success(design, progress=progress, **options)
    outcomes = {
        "best answer is right": found.right,
        "right and proved unique": found.settled,
        "wrong yet proved unique": found.misled,
    }
    lines = [
        (name, rate.count, f"{rate.rate:.1%}", f"{rate.low:.1%} to {rate.high:.1%}")
        for name, rate in outcomes.items()
    ]
    text = table(lines, ["outcome", "trials", "rate", f"{100 * found.level:g}% interval"])
    text += f"\nRan {found.trials:,} of {found.requested:,} trials; {found.unproved:,} unproved."
    return report(found, text, as_json, "holds" if found.trials == found.requested else "undecided")
