"""``designkit mixture plan`` and ``solve``: learn from an oracle outside Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import recover
from designkit.cli.options import json_option, seed_option, time_limit_option
from designkit.cli.output import report, table
from recover.cli.model_options import (
    confidence_option,
    learner_options,
    model_options,
    size_options,
)

if TYPE_CHECKING:
    from recover.experiments import Standing


@click.command(short_help="Write the first queries of an experiment.")
@click.argument("folder", type=click.Path())
@size_options()
@model_options
@learner_options
@click.option("--budget", type=int, help="The most queries.  [default: what the confidence needs]")
@click.option("--rounds", type=int, help="The most rounds of queries.  [default: no limit]")
@confidence_option
@click.option(
    "--sparse/--dense",
    default=None,
    help="Write a query as pairs such as 17:0.5, or as n cells.  [default: sparse if n > 10,000]",
)
@click.option("--dry-run", is_flag=True, help="State the number of queries and their size only.")
@seed_option
@json_option
def plan(folder: str, as_json: bool, **arguments: Any) -> int:
    """Write the first queries of an experiment, and a sheet for their answers, to a new FOLDER.

    Only -n is needed. What is left out is estimated, and what is given is checked.

    \b
    Example:
      designkit mixture plan study -n 500 -l 3 -k 8 --flip 0.1 --rounds 3
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    standing = recover.experiments.plan(folder, **given)
    size = f"about {standing.size / 1e6:,.1f} MB"
    text = f"The first round has {standing.next_queries:,} queries: {size}."
    text = _next_step(standing, folder) if standing.queries_file else text
    return report(_labelled(standing), text, as_json)


@click.command(short_help="Read the answers, and learn or ask on.")
@click.argument("folder", type=click.Path())
@click.argument("answers", nargs=-1, type=click.Path())
@click.option("--sheet", help="The sheet of ANSWERS to read, if a workbook has several.")
@click.option("--peek", is_flag=True, help="Judge the answers so far, but plan no further round.")
@click.option("-l", "components", type=int, help="Revise the number of hidden vectors.")
@click.option("-k", "sparsity", type=int, help="Revise the most non-zero entries in a vector.")
@click.option("--flip", type=float, help="mlc: revise the chance that an answer is flipped.")
@click.option("--sigma", type=float, help="mlr: revise the standard deviation of the noise.")
@click.option("--outliers", type=float, help="mlr: revise the largest share of outliers.")
@click.option(
    "--estimate",
    multiple=True,
    type=click.Choice(["components", "sparsity", "weights", "flip", "sigma", "outliers"]),
    help="Take a stated fact back, and estimate it; repeatable.",
)
@click.option("--min-share", type=float, help="Revise the share of a further vector to rule out.")
@click.option("--budget", type=int, help="Revise the most queries.")
@click.option("--rounds", type=int, help="Revise the most rounds.")
@time_limit_option(None)
@json_option
def solve(folder: str, peek: bool, as_json: bool, **arguments: Any) -> int:
    """Find the supports from an experiment's answers, or write the next round's queries.

    Reads the tables in FOLDER whose names begin with "answers", and any further ANSWERS, which it
    then keeps in FOLDER. Lines may come in any order, and a blank or absent line is a gap.

    \b
    Example:
      designkit mixture solve study monday.csv tuesday.xlsx

    Exit status: 0 if the result is confident, 3 if it is uncertain.
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    standing = recover.experiments.solve(folder, advance=not peek, **given)
    return report(_labelled(standing), _text(standing, folder), as_json, standing.status)


def _labelled(standing: Standing) -> dict[str, Any]:
    from msgspec.structs import asdict

    supports = [[str(position + 1) for position in support] for support in standing.supports]
    fields = {name: value for name, value in asdict(standing).items() if name != "transcript"}
    return {**fields, "supports": supports}


def _text(standing: Standing, folder: str) -> str:
    lines = [f"{standing.status.capitalize()}: {standing.note}".removesuffix(": ") + "."]
    for number, support in enumerate(_labelled(standing)["supports"], 1):
        lines.append(f"  support {number}: {' '.join(support) or 'none found'}")
    lines += _estimates(standing) if standing.weights and any(standing.supports) else []
    if standing.goodness_of_fit is not None:
        confidence = min(int(standing.confidence * 10_000), 9999) / 10_000  # never rounded up
        lines.append(
            f"Confidence {confidence:g}, goodness of fit {standing.goodness_of_fit:.2g}; "
            f"answers: {standing.queries:,}, gaps: {standing.gaps:,}, rounds: {standing.rounds}."
        )
    lines += _detection_limits(standing)
    if standing.next_queries:
        lines.append(_next_step(standing, folder))
    return "\n".join(lines)


def _estimates(standing: Standing) -> list[str]:
    rows = []
    for place, support in enumerate(standing.supports):
        own = [("weight", standing.weights[place], standing.weight_intervals[place])]
        values, intervals = standing.coefficients[place], standing.coefficient_intervals[place]
        own += zip((f"x{position + 1}" for position in support), values, intervals, strict=True)
        for name, value, (low, high) in (
            ("intercept", standing.intercepts[place], standing.intercept_intervals[place]),
            ("noise", standing.noise[place], standing.noise_intervals[place]),
        ):
            own += [(name, value, (low, high))] if low * high > 0 else []
        rows += [(place + 1, *line) for line in own]
    if (shares := standing.flip_interval or standing.outlier_interval) and shares[0]:
        name = "flips" if standing.flip else "outliers"
        rows.append(("all", name, standing.flip or standing.outliers, shares))  # type: ignore[arg-type]
    cells = [(*row[:2], f"{row[2]:.4g}", "{:.4g} to {:.4g}".format(*row[3])) for row in rows]
    return ["", table(cells, ["vector", "of", "estimate", "95% interval"]), ""]


def _detection_limits(standing: Standing) -> list[str]:
    seen = []
    if standing.smallest_share:
        seen.append(f"a further vector with {100 * standing.smallest_share:.2g}% of the answers")
    if standing.smallest_coefficient == 0:
        seen.append("a further coefficient of any size")
    elif standing.smallest_coefficient:
        seen.append(f"a further coefficient of size {standing.smallest_coefficient:.2g}")
    return [f"The answers would have shown {', or '.join(seen)}."] if seen else []


def _next_step(standing: Standing, folder: str) -> str:
    return (
        f"Ask each of the {standing.next_queries:,} queries in {standing.queries_file} once, "
        f"fill in {standing.answers_file},\nand run: designkit mixture solve {folder}"
    )
