"""``designkit classify`` and ``isomorphic``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

import designkit as dk
from designkit.cli.options import KINDS, claim_options, json_option, time_limit_option
from designkit.cli.output import named, notice, progress_bar, report, table

_MOST_SHOWN = 20


@click.command(short_help="List every design of a size.", epilog=KINDS)
@claim_options
@click.option("-n", type=int, required=True, help="Columns.")
@click.option("-m", type=int, required=True, help="Rows.")
@click.option("-o", "--output", type=click.Path(), help="A new folder, for a file of each design.")
@click.option("--checkpoint", type=click.Path(), help="A file to keep up to date, and resume from.")
@click.option("--jobs", type=int, help="Cores to use.  [default: all]")
@click.option("--scheduler", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
@time_limit_option()
@json_option
def classify(
    claim: dk.Claim,
    n: int,
    m: int,
    output: str | None,
    checkpoint: str | None,
    jobs: int | None,
    scheduler: str | None,
    time_limit: float,
    as_json: bool,
) -> int:
    """List every design of a size, up to the order of rows and columns.

    The exit status is 0 if there is one, 1 if there is none, and 3 if time ran out.

    \b
    Example:
      designkit classify cff -t 2 -m 12 -n 20 -o classes
    """
    from designkit.files import refuse_existing

    if output:
        refuse_existing(output)
    with progress_bar("Classifying") as progress:
        found = dk.classify(
            claim,
            n,
            m,
            time_limit=time_limit,
            checkpoint=checkpoint,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    count, classes = len(found.designs), [_described(design) for design in found.designs]
    amount = f"{'' if found.complete else 'at least '}{count:,} class{'es' * (count != 1)}"
    lines = [f"{amount} of {m} x {n} for {claim} ({found.seconds:.1f} s)"]
    if classes:
        shown = [
            (number, each["automorphisms"], _tally(each["column_weights"]))
            for number, each in enumerate(classes[:_MOST_SHOWN], 1)
        ]
        lines.append(table(shown, ["Class", "Automorphisms", "Column weights"]))
    lines += _remarks(found)
    if output:
        _save(found, output)
        notice(f"Wrote {count:,} designs to {output}.")
    status = "undecided" if not found.complete else "holds" if count else "fails"
    return report(vars(found) | {"designs": classes}, "\n".join(lines), as_json, status)


def _described(design: dk.Design) -> dict[str, Any]:
    columns = [named(design.row_labels, column.nonzero()[0]) for column in design.to_numpy().T]
    return {
        "automorphisms": dk.automorphisms(design).order,
        "column_weights": dict(sorted(Counter(map(len, columns)).items())),
        "columns": columns,
    }


def _tally(weights: dict[int, int]) -> str:
    return ", ".join(f"{count} of {weight}" for weight, count in weights.items())


def _remarks(found: dk.Classification) -> Iterator[str]:
    if len(found.designs) > _MOST_SHOWN:
        yield f"The other {len(found.designs) - _MOST_SHOWN:,} are given by -o and --json."
    if found.complements:
        yield "A class also holds the designs with some rows complemented."
    if found.resumed:
        yield f"{found.resumed} of the {found.cubes} cubes are taken at the checkpoint's word."
    if not found.complete:
        yield f"Time ran out after {found.cubes_done} cubes; --checkpoint lets a later run go on."


def _save(found: dk.Classification, output: str) -> None:
    from pathlib import Path

    Path(output).mkdir()
    digits = len(str(len(found.designs)))
    for number, design in enumerate(found.designs, 1):
        dk.save(design, Path(output, f"{number:0{digits}}.json"))


@click.command(short_help="Say whether two designs are isomorphic.")
@click.argument("first", type=click.Path())
@click.argument("second", type=click.Path())
@json_option
def isomorphic(first: str, second: str, as_json: bool) -> int:
    """Say whether two designs differ only in the order of their rows and columns.

    Each is a file or a catalog name. The exit status is 0 if they do, and otherwise 1.

    \b
    Example:
      designkit isomorphic design.csv cff-t2-9x12
    """
    one, other = _design(first), _design(second)
    if (moves := dk.isomorphism(one, other)) is None:
        result = {"isomorphic": False, "rows": None, "columns": None}
        return report(result, "not isomorphic", as_json, "fails")
    rows = dict(zip(one.row_labels, named(other.row_labels, moves.rows), strict=True))
    columns = dict(zip(one.column_labels, named(other.column_labels, moves.columns), strict=True))
    lines = ["isomorphic"]
    for axis, images in (("Rows", rows), ("Columns", columns)):
        lines.append(
            f"{axis}: {', '.join(f'{ours} > {theirs}' for ours, theirs in images.items())}"
        )
    return report({"isomorphic": True, "rows": rows, "columns": columns}, "\n".join(lines), as_json)


def _design(source: str) -> dk.Design:
    design = dk.load(source)
    notice(str(design.reading))
    return design
