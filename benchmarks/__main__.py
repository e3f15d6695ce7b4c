"""``python -m benchmarks [AREA ...]`` prints a Markdown table for each area."""

import importlib
import pkgutil
import secrets

import click
from tabulate import tabulate

import benchmarks
from benchmarks.harness import Figure

AREAS = [
    module.name.removeprefix("bench_")
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name.startswith("bench_")
]
HEADERS = ["Job", "Seconds", "Baseline", "Its seconds", "Speed-up", "Peak MB", "Note"]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _row(figure: Figure) -> list[str]:
    theirs = figure.baseline_seconds
    ratio = "" if theirs is None else f"{_number(theirs / figure.seconds)}x"
    times = [_number(figure.seconds), figure.baseline, _number(theirs), ratio]
    return [figure.job, *times, _number(figure.megabytes), figure.note]


@click.command()
@click.argument("areas", nargs=-1, type=click.Choice(AREAS))
@click.option("--seed", type=int, help="Repeat a run. The default is a fresh seed.")
def main(areas: tuple[str, ...], seed: int | None) -> None:
    """Time designkit beside its peers and baselines. Run this on an idle machine."""
    seed = secrets.randbelow(10**6) if seed is None else seed
    for area in areas or AREAS:
        rows = []
        for figure in importlib.import_module(f"benchmarks.bench_{area}").measure(seed):
            rows.append(_row(figure))
            click.echo(" | ".join(rows[-1]), err=True)
        table = tabulate(rows, HEADERS, tablefmt="github", disable_numparse=True)
        click.echo(f"## {area} (seed {seed})\n\n{table}\n")


main()
