"""``designkit inspect``."""

from __future__ import annotations

from collections.abc import Sequence

import click

import designkit as dk
from designkit.cli.options import json_option, time_limit_option
from designkit.cli.output import named, progress_bar, report, table
from designkit.cli.reading import design_argument

_MOST_SHOWN = 12


@click.command(short_help="Measure how many positives and errors a design takes.")
@design_argument
@time_limit_option()
@json_option
def inspect(design: dk.Design, time_limit: float, as_json: bool) -> int:
    """Measure a design: how many positives and wrong tests it can take.

    \b
    Example:
      designkit inspect design.csv
    """
    from verifiers.documents import to_builtins

    with progress_bar("Inspecting") as progress:
        found = dk.inspect(design, time_limit, progress)
    result = to_builtins(found)
    facts: list[tuple[str, object]] = [
        ("Shape", "{} rows x {} columns".format(*found.shape)),
        ("Column weights", found.column_weights),
        ("Row weights", found.row_weights),
        ("Largest overlap", found.largest_overlap),
    ]
    for axis, labels in (("rows", design.row_labels), ("columns", design.column_labels)):
        empty = result[f"empty_{axis}"] = named(labels, result[f"empty_{axis}"])
        groups = [named(labels, group) for group in result[f"duplicate_{axis}"]]
        result[f"duplicate_{axis}"] = groups
        facts.append((f"Empty {axis}", _some(empty)))
        facts.append((f"Duplicate {axis}", _some([_some(group, " = ") for group in groups])))
    facts += [("Disjunct up to t", found.largest_t), ("Separable up to t", found.separable)]
    parts = [table(facts)]
    if found.margins:
        rows = [(each.t, each.margin, each.errors) for each in found.margins]
        parts.append(table(rows, ["t", "Margin", "Wrong tests corrected"]))
        if found.margins[-1].t < found.largest_t.low:
            parts.append("The last margin holds for every larger t.")
    if not found.exact:
        parts.append("Time ran out; a longer --time-limit may narrow the intervals.")
    return report(result, "\n\n".join(parts), as_json, "holds" if found.exact else "undecided")


def _some(names: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(names) - _MOST_SHOWN:,} more" if len(names) > _MOST_SHOWN else ""
    return separator.join(names[:_MOST_SHOWN]) + more or "none"
