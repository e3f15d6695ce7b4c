"""``designkit mixture fit``: fit a mixture to a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

import designkit as dk
import recover
from designkit.cli.options import force_option, json_option, seed_option, time_limit_option
from designkit.cli.output import named, notice, progress_bar, report, table

if TYPE_CHECKING:
    from recover.fitting.result import FittedMixture, Kind
    from recover.fitting.tables import TableData

_WORTH_SHOWING = 0.1  # the inclusion probability from which a column outside a support is listed
_TABLES = (".csv", ".tsv", ".txt", ".xlsx")
_HEADERS = ["term", "estimate", "low", "high", "inclusion probability"]


@click.command(short_help="Fit a mixture to a table.")
@click.argument("path", metavar="TABLE", type=click.Path())
@click.option("--target", required=True, metavar="COLUMN", help="The column to explain.")
@click.option("-l", "components", type=int, help="The number of components.  [default: chosen]")
@click.option("-k", "sparsity", type=int, help="The most columns in one.  [default: chosen]")
@click.option("--column", "columns", multiple=True, help="Fit on this column only; repeatable.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave it out; repeatable.")
@click.option("--dense", is_flag=True, help="Keep every column in every component.")
@click.option(
    "--intercept/--no-intercept", default=True, show_default=True, help="One for each component."
)
@click.option(
    "--kind",
    type=click.Choice(["regression", "classification"]),
    help="[default: classification if the target has two values]",
)
@click.option(
    "--outliers/--no-outliers",
    default=None,
    help="Allow rows that belong to no component.  [default: only for classification]",
)
@click.option("--effort", default=1.0, show_default=True, help="Multiplies the starts and draws.")
@click.option("--sheet", metavar="NAME", help="The sheet with the table.")
@click.option("-o", "--output", type=click.Path(), help="Write the estimates: .csv, .tsv or .xlsx.")
@click.option(
    "--rows",
    type=click.Path(),
    help="Write each row's probability of each component: .csv, .tsv or .xlsx.",
)
@click.option("--plot", type=click.Path(), help="Draw the components: .png, .svg or .pdf.")
@force_option
@seed_option
@time_limit_option(None)
@json_option
def fit(
    path: str,
    target: str,
    columns: Sequence[str],
    ignore: Sequence[str],
    dense: bool,
    kind: Kind | None,
    sheet: str | None,
    output: str | None,
    rows: str | None,
    plot: str | None,
    force: bool,
    as_json: bool,
    **arguments: Any,
) -> int:
    """Fit a mixture of sparse regressions or classifiers to a table with one row an observation.

    \b
    Example:
      designkit mixture fit co2.csv --target CO2 --plot co2.png

    Exit status: 3 if the fit is uncertain.
    """
    from designkit.formats import write_table
    from recover.fitting.tables import read_observations

    _check_outputs(path, output, rows, plot, force)
    data = read_observations(path, target, columns, ignore, kind, sheet)
    if data.left_out:
        notice(f"Left out, as text or row numbers: {', '.join(data.left_out[:20])}.")
    arguments |= {"kind": data.kind, "names": data.names, "supports": "all" if dense else None}
    with progress_bar("Fitting") as progress:
        result = recover.fit_mixture(data.X, data.y, progress=progress, **arguments)
    status = report(
        as_json and _document(result, data), _text(result, data), as_json, result.status
    )
    numbers = range(1, result.components + 1)
    if output:
        lines = ([j, *line] for j in numbers for line in _estimates(result, j - 1, data.names))
        write_table(output, [["component", *_HEADERS], *lines], force)
    if rows:
        shares = zip(data.lines, result.responsibilities.round(6).tolist(), strict=True)
        header = ["line", *(f"component {j}" for j in numbers)]
        write_table(rows, [header, *([line, *share] for line, share in shares)], force)
    if plot:
        figure = recover.plot_mixture(result, data.X, data.y, data.names, data.target)
        dk.plots.save(figure, plot, force)
    return status


def _check_outputs(
    path: str, output: str | None, rows: str | None, plot: str | None, force: bool
) -> None:
    """Before the work, so that it is not lost."""
    from pathlib import Path

    from designkit.files import refuse_existing, refuse_input_as_output

    if output and rows and Path(output).resolve() == Path(rows).resolve():
        raise click.UsageError("--output and --rows name the same file")
    for written in filter(None, (output, rows, plot)):
        refuse_input_as_output(written, path)
        refuse_existing(written, force)
    for written in filter(None, (output, rows)):
        if Path(written).suffix.lower() not in _TABLES:
            raise click.UsageError(f"{written} must end in one of {' '.join(_TABLES)}")
    if plot:
        dk.plots.check_path(plot, force)


def _document(result: FittedMixture, data: TableData) -> dict[str, object]:
    from msgspec.structs import asdict

    about = {"target": data.target, "columns": data.names, "classes": data.classes}
    supports = [named(data.names, support) for support in result.supports]
    return {**about, "components": result.components, **asdict(result), "supports": supports}


def _estimates(result: FittedMixture, j: int, names: Sequence[str]) -> Iterator[list[Any]]:
    """One component's lines, under ``_HEADERS``."""
    yield ["(weight)", result.weights[j], *result.weights_interval[j], None]
    yield ["(sigma)", result.sigma[j], *result.sigma_interval[j], None]
    if result.intercept_interval[j].any():
        yield ["(intercept)", result.intercept[j], *result.intercept_interval[j], None]
    for column, chance in enumerate(result.inclusion_probabilities[j]):
        if result.coef[j, column] or chance >= _WORTH_SHOWING:
            yield [names[column], result.coef[j, column], *result.coef_interval[j, column], chance]


def _text(result: FittedMixture, data: TableData) -> str:
    def count(number: int, noun: str) -> str:
        return f"{number:,} {noun}{'s' * (number != 1)}"

    what = f"the log odds that {data.target} is {data.classes[1]}" if data.classes else data.target
    lines = [
        f"{result.status}: {count(result.components, 'component')} for {what}, from "
        f"{count(len(data.y), 'row')} and {count(len(data.names), 'column')}",
        *(f"  {cause}" for cause in result.note.split("; ") if cause),
        f"log-likelihood {result.log_likelihood:.3f} with {count(result.parameters, 'parameter')}",
    ]
    if result.outliers:
        low, high = result.outliers_interval
        lines.append(f"outliers: {result.outliers:.1%} of the rows ({low:.1%} to {high:.1%})")
    for j in range(result.components):
        cells = [
            [term, f"{value:.4g}", f"{low:.4g} to {high:.4g}", "" if p is None else f"{p:.2f}"]
            for term, value, low, high, p in _estimates(result, j, data.names)
        ]
        headers = [f"component {j + 1}", "estimate", "95% interval", "inclusion probability"]
        lines += ["", table(cells, headers)]
    return "\n".join(lines)
