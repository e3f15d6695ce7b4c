"""``designkit plot``: pictures of designs, witnesses, decodes, success rates and sizes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import click

import designkit as dk
import recover
from designkit.cli.options import (
    KINDS,
    Command,
    claim_options,
    force_option,
    json_option,
    seed_option,
    time_limit_option,
)
from designkit.cli.output import named, progress_bar, report
from designkit.cli.reading import design_argument, results_argument
from recover.cli.decode import components_option, decoding_options

# A figure, and the facts that --json prints.
Drawn = tuple[Any, dict[str, Any]]


@click.group()
def plot() -> None:
    """Draw a design, a witness, a decode, success curves or sizes.

    \b
    Example:
      designkit plot witness cff design.csv -t 3 -o witness.png

    Exit status: 0 once the picture is written, whatever it shows.
    """


def _picture(draw: Command) -> Command:
    """Add the output options to a function that returns ``Drawn``, and save what it draws."""

    @click.option("-o", "--output", type=click.Path(), required=True, help="A .png, .svg or .pdf.")
    @force_option
    @json_option
    @functools.wraps(draw)
    def command(output: str, force: bool, as_json: bool, **arguments: Any) -> int:
        dk.plots.check_path(output, force)
        figure, facts = draw(**arguments)
        dk.plots.save(figure, output, force)
        status = f" ({facts['status']})" if "status" in facts else ""
        return report({"output": output, **facts}, f"Wrote {output}{status}.", as_json)

    return command


@plot.command("design")
@_picture
@design_argument
def plot_design(design: dk.Design) -> Drawn:
    """Draw a design's matrix.

    \b
    Example:
      designkit plot design design.csv -o design.png
    """
    return dk.plots.design(design), {"shape": design.shape}


@plot.command(short_help="Mark the samples that break a claim.", epilog=KINDS)
@_picture
@claim_options
@design_argument
@time_limit_option()
def witness(claim: dk.Claim, design: dk.Design, time_limit: float) -> Drawn:
    """Verify a claim and, if it fails, mark the samples that show it.

    \b
    Example:
      designkit plot witness cff design.csv -t 3 -o witness.png
    """
    with progress_bar("Verifying") as progress:
        verdict = dk.verify(design, claim, time_limit=time_limit, progress=progress)
    return dk.plots.design(design, verdict), {"status": verdict.status, "claim": claim}


@plot.command(short_help="Draw the calls of a decode.")
@_picture
@design_argument
@results_argument
@decoding_options
def decode(design: dk.Design, results: Any, rows: Sequence[str], **options: Any) -> Drawn:
    """Decode results, and draw the calls, the probabilities and the pools that disagree.

    \b
    Example:
      designkit plot decode design.csv plate.xlsx --ct 40 -o decode.png
    """
    with progress_bar("Proving (seconds)") as progress:
        found = recover.decode(design, results, progress=progress, **options)
    facts = {
        "status": found.status,
        "supports": [named(design.column_labels, support) for support in found.supports],
        "mismatches": named(rows, found.mismatches),
    }
    return dk.plots.decoding(design, results, found), facts


@plot.command(short_help="Draw the rate of success.")
@_picture
@design_argument
@click.option(
    "--positives",
    type=click.IntRange(1, 1000),
    required=True,
    help="Plant from 1 up to this many positives.",
)
@click.option(
    "--error-rate",
    "error_rates",
    type=click.FloatRange(0, 1),
    multiple=True,
    default=[0.0],
    help="The chance that a result is wrong; repeat it for more curves.  [default: 0]",
)
@click.option("-k", "sparsity", type=int, help="Decode exactly, with at most this many positives.")
@components_option
@click.option("--trials", type=int, default=200, show_default=True, help="Simulated runs a point.")
@seed_option
@time_limit_option()
def success(
    design: dk.Design,
    positives: int,
    error_rates: Sequence[float],
    time_limit: float,
    **options: Any,
) -> Drawn:
    """Draw how often the best answer is right, against the number of positives.

    \b
    Example:
      designkit plot success design.csv --positives 6 --error-rate 0 --error-rate 0.02 -o rates.png
    """
    from verifiers.deadline import Deadline

    points = [(rate, planted) for rate in error_rates for planted in range(1, positives + 1)]
    deadline, trials = Deadline(time_limit), []
    series: dict[str, list[tuple[float, ...]]] = {}
    # One trial first checks the options and loads compiled code, which no point should pay for.
    recover.estimate_success(design, 1, time_limit=time_limit / 2, **{**options, "trials": 1})
    with progress_bar("Simulating") as progress:
        for done, (rate, planted) in enumerate(points):
            progress(done, len(points))
            seconds = deadline.remaining / (len(points) - done)
            found = recover.estimate_success(design, planted, rate, time_limit=seconds, **options)
            line = series.setdefault(f"{100 * rate:g}% of results wrong", [])
            line.append((planted, found.right.rate, found.right.low, found.right.high))
            trials.append(found.trials)
    drawn = {name: dk.plots.Series(*zip(*line, strict=True)) for name, line in series.items()}
    title = "{} pools × {} samples; ".format(*design.shape)
    title += f"95% intervals from at least {min(trials):,} trials a point"
    return dk.plots.curves(drawn, xlabel="positives", title=title), _facts(drawn, trials=trials)


@plot.command(short_help="Draw our sizes against the lower bound.", epilog=KINDS)
@_picture
@claim_options
@click.option(
    "-n", type=click.IntRange(min=2), default=10_000, show_default=True, help="The most samples."
)
def sizes(claim: dk.Claim, n: int) -> Drawn:
    """Draw the pools that our designs need, against the proved lower bound.

    \b
    Example:
      designkit plot sizes cff -t 3 -n 100000 -o sizes.svg
    """
    from designkit.plots.lines import draw_sizes, size_series

    series = size_series(claim, n)
    return draw_sizes(claim, series), _facts(series, claim=claim)


def _facts(series: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"series": {name: line._asdict() for name, line in series.items()}, **more}
