"""``designkit table``: the best known sizes over ranges of parameters."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import product
from math import prod
from pathlib import PurePath

import click

import designkit as dk
from designkit.cli.options import (
    CLAIM_OPTIONS,
    KIND,
    KINDS,
    force_option,
    json_option,
    parameter_options,
    to_claim,
)
from designkit.cli.output import progress_bar, report

_RANGE = re.compile(r"(\d{1,13})(?:(?:-|–|\.\.)(\d{1,13})(?::(\d{1,13}))?)?")
_SUFFIXES = {".csv": "csv", ".md": "markdown", ".tex": "latex"}
_MOST_VALUES = 10_000


class Numbers(click.ParamType):
    """Such as 3, 2-5, 10-100:10 or 96,384."""

    name = "numbers"

    def convert(self, value: str, option: click.Parameter | None, _: object) -> list[int]:
        numbers: list[int] = []
        for part in value.split(","):
            if not (found := _RANGE.fullmatch("".join(part.split()))):
                self.fail(
                    f"{part[:40]!r} is not a number or a range such as 2-5 or 10-90:20", option
                )
            first, last, step = int(found[1]), int(found[2] or found[1]), int(found[3] or 1)
            if last < first or not step:
                self.fail(f"the range {part} must rise", option)
            if len(numbers) + (last - first) // step >= _MOST_VALUES:
                self.fail(f"give at most {_MOST_VALUES:,} values", option)
            numbers += range(first, last + 1, step)
        return list(dict.fromkeys(numbers))


@click.command(epilog=KINDS, short_help="Tabulate the best known sizes and bounds.")
@click.argument("kind", type=KIND)
@parameter_options(Numbers())
@click.option("-n", "n", type=Numbers(), metavar="COLUMNS", help="The fewest rows for these.")
@click.option("-m", "m", type=Numbers(), metavar="ROWS", help="The most columns in these.")
@click.option("--max-pool-size", type=int, help="The most samples in a pool.")
@click.option("--max-pools-per-sample", type=int, help="The most pools that a sample goes into.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "csv", "markdown", "latex"], case_sensitive=False),
    help="[default: by the suffix of -o (.csv, .md, .tex), or else text]",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write the table here.")
@force_option
@json_option
def table(
    kind: str,
    n: list[int] | None,
    m: list[int] | None,
    max_pool_size: int | None,
    max_pools_per_sample: int | None,
    style: str | None,
    output: str | None,
    force: bool,
    as_json: bool,
    **parameters: list[int] | str | bool | None,
) -> int:
    """Tabulate the best known size, a bound, the recipe and its source.

    Each number may be a list or a range: 96,384 or 2-5, or 10-90:20 with a step.

    \b
    Example:
      designkit table cff -t 2-4 -n 96,384
      designkit table separable -t 2 -m 6-27 -o separable.tex
    """
    from designkit.files import atomic_write, refuse_existing

    if output:
        refuse_existing(output, force)
    given = {name: _values(value) for name, value in parameters.items() if value is not None}
    if prod(map(len, given.values())) > _MOST_VALUES:
        raise click.UsageError(f"a table may have at most {_MOST_VALUES:,} cells")
    names = [name for name in CLAIM_OPTIONS if name in given]
    choices = product(*(given[name] for name in names))
    claims = [to_claim(kind, dict(zip(names, values, strict=True))) for values in choices]
    with progress_bar("Planning") as progress:
        sizes = dk.table(
            claims,
            n,
            m,
            max_pool_size=max_pool_size,
            max_pools_per_sample=max_pools_per_sample,
            progress=progress,
        )
    text = sizes.to_text(style or _SUFFIXES.get(PurePath(output or "").suffix.lower(), "text"))
    if output:
        with atomic_write(output, force) as stream:
            stream.write(f"{text}\n".encode())
        text = f"Wrote {output}."
    return report(sizes, text, as_json)


def _values(value: list[int] | str | bool) -> Sequence[object]:
    if isinstance(value, str):
        return value.split(",")
    return value if isinstance(value, list) else [value]
