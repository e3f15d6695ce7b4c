"""``designkit mixture plan`` and ``solve``: learn from an oracle outside Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import recover
from designkit.cli.options import json_option, seed_option, time_limit_option
from designkit.cli.output import report
from recover.cli.model_options import confidence_option, model_options, size_options

if TYPE_CHECKING:
    from recover.experiments import Standing


@click.command()
@click.argument("folder", type=click.Path())
@size_options()
@model_options
@click.option("--budget", type=int, help="The most queries.  [default: what the confidence needs]")
@click.option("--rounds", type=int, help="The most rounds of queries.  [default: no limit]")
@confidence_option
@seed_option
@json_option
def plan(folder: str, as_json: bool, **arguments: Any) -> int:
    """Write the first queries of an experiment, and a sheet for their answers, to a new FOLDER.

    \b
    Example:
      designkit mixture plan study -n 500 -l 3 -k 8 --flip 0.1 --rounds 3
    """
    standing = recover.experiments.plan(folder, **arguments)
    return report(_labelled(standing), _next_step(standing, folder), as_json)


@click.command()
@click.argument("folder", type=click.Path())
@click.argument("answers", nargs=-1, type=click.Path())
@click.option("--sheet", help="The sheet of ANSWERS to read, if a workbook has several.")
@click.option("--peek", is_flag=True, help="Judge the answers so far, but plan no further round.")
@click.option("-l", "components", type=int, help="Revise the number of hidden vectors.")
@click.option("-k", "sparsity", type=int, help="Revise the most non-zero entries in a vector.")
@click.option("--flip", type=float, help="mlc: revise the chance that an answer is flipped.")
@click.option("--sigma", type=float, help="mlr: revise the standard deviation of the noise.")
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
    return {**asdict(standing), "supports": supports}


def _text(standing: Standing, folder: str) -> str:
    lines = [f"{standing.status.capitalize()}: {standing.note}".removesuffix(": ") + "."]
    for number, support in enumerate(_labelled(standing)["supports"], 1):
        lines.append(f"  support {number}: {' '.join(support) or 'none found'}")
    if standing.goodness_of_fit is not None:
        confidence = min(int(standing.confidence * 10_000), 9999) / 10_000  # never rounded up
        lines.append(
            f"Confidence {confidence:g}, goodness of fit {standing.goodness_of_fit:.2g}; "
            f"answers: {standing.queries:,}, gaps: {standing.gaps:,}, rounds: {standing.rounds}."
        )
    if standing.next_queries:
        lines.append(_next_step(standing, folder))
    return "\n".join(lines)


def _next_step(standing: Standing, folder: str) -> str:
    return (
        f"Ask each of the {standing.next_queries:,} queries in {standing.queries_file} once, "
        f"fill in {standing.answers_file},\nand run: designkit mixture solve {folder}"
    )
