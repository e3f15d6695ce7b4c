"""``designkit mixture``: learn mixtures of sparse classifiers or regressions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import designkit as dk
import recover
from designkit.cli.options import force_option, json_option, seed_option, time_limit_option
from designkit.cli.output import progress_bar, report, table
from recover.cli.experiment import plan, solve
from recover.cli.fit import fit
from recover.cli.model_options import (
    confidence_option,
    learner_options,
    model_options,
    size_options,
)

if TYPE_CHECKING:
    from recover.simulation import Outcome, Simulation


@click.group(commands=[fit, plan, solve], short_help="Learn a mixture of sparse linear models.")
def mixture() -> None:
    """Learn a mixture of sparse classifiers or regressions from its answers.

    \b
    Example:
      designkit mixture simulate --family appendix-f --budget 12000 --rounds 1 --runs 20
    """


@mixture.command(short_help="Try the methods on simulated mixtures.")
@click.option(
    "--family",
    type=click.Choice(["random", "appendix-f"]),
    default="random",
    show_default=True,
    help="random needs -n, -l and -k; appendix-f is two overlapping supports and their union.",
)
@size_options(required=False)
@model_options
@learner_options
@click.option(
    "--true-weight",
    "true_weights",
    type=float,
    multiple=True,
    help="How often a vector really answers; once for each.  [default: equal]",
)
@click.option(
    "--attack",
    type=click.Choice(["counts", "rows", "decoy"]),
    default="counts",
    show_default=True,
    help="How the adversary spends its flips.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=["likelihood"],
    show_default=True,
    help="likelihood, identifiable, jennrich, kruskal or resolvable; repeat it to compare.",
)
@click.option(
    "--budget",
    "budgets",
    type=int,
    multiple=True,
    help="The most queries for the supports; repeatable.",
)
@click.option("--rounds", type=int, help="The most rounds of queries.  [default: no limit]")
@confidence_option
@click.option("--epsilon", type=float, help="Learn the vectors too, to within this distance.")
@click.option("--stages", type=int, help="With --epsilon: the most stages.  [default: no limit]")
@click.option("--repeats", type=int, help="Papers' methods: the batch size T of each count.")
@click.option("--design", help="Papers' methods: count the rows of this file or catalog entry.")
@click.option("--rows", type=int, help="Papers' methods: use so many random rows.")
@click.option("--density", type=float, help="Papers' methods: the density of those rows.")
@click.option("--single-rows", type=int, help="identifiable, jennrich, kruskal: rows of the RUFF.")
@click.option("-p", type=int, help="identifiable: the pattern length.  [default: log2 L]")
@click.option("--rank", type=int, help="kruskal: the supports' Kruskal rank.  [default: 2]")
@click.option("--runs", type=int, default=100, show_default=True, help="Mixtures to draw.")
@click.option("--plot", type=click.Path(), help="Draw success against queries: .png, .svg or .pdf.")
@force_option
@seed_option
@time_limit_option(None)
@json_option
def simulate(plot: str | None, force: bool, as_json: bool, **arguments: Any) -> int:
    """Run methods on simulated mixtures, and report success and queries with 95% intervals.

    \b
    Example:
      designkit mixture simulate -n 200 -l 2 -k 4 --flip 0.1 --runs 20 \\
          --method likelihood --method resolvable --budget 5000 --budget 50000

    Exit status: 3 if time ran out before all the runs.
    """
    if plot:
        dk.plots.check_path(plot, force)
    given = {name: value for name, value in arguments.items() if value not in (None, ())}
    with progress_bar("Simulating") as progress:
        result = recover.simulate(progress=progress, **given)
    status = report(result, _text(result), as_json, "holds" if result.complete else "undecided")
    if plot and result.outcomes:
        figure = dk.plots.curves(result.series(), title=_title(result), log_x=True)
        dk.plots.save(figure, plot, force)
    return status


def _title(result: Simulation) -> str:
    return f"n={result.n}, l={result.components}, k={result.sparsity}, {result.model}"


def _text(result: Simulation) -> str:
    headers = ["method", "budget", "right", "rate", "queries", "confident", "of them wrong"]
    headers += ["median error"] * any(o.median_error is not None for o in result.outcomes)
    lines = [_title(result), table([_row(o)[: len(headers)] for o in result.outcomes], headers)]
    lines += dict.fromkeys(f"{o.method}: {o.note}." for o in result.outcomes if o.note)
    lines += [] if result.complete else ["Time ran out before all the runs."]
    return "\n".join(lines)


def _row(outcome: Outcome) -> list[object]:
    low, high = outcome.queries_interval
    return [
        outcome.method,
        f"{outcome.budget:,}" if outcome.budget else "-",
        f"{outcome.successes}/{outcome.runs}",
        "{:.2f} ({:.2f} to {:.2f})".format(outcome.success_rate, *outcome.success_interval),
        f"{outcome.queries:,.0f}" + (f" ({low:,.0f} to {high:,.0f})" if low < high else ""),
        outcome.confident,
        outcome.confident_but_wrong,
        "-" if outcome.median_error is None else f"{outcome.median_error:.3g}",
    ]
