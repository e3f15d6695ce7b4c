"""``designkit search``: look for a design that beats the best known one."""

from __future__ import annotations

from typing import Any

import click

import designkit as dk
from designkit.cli.catalog import folder_option, worker_options
from designkit.cli.options import (
    claim_options,
    force_option,
    json_option,
    seed_option,
    time_limit_option,
)
from designkit.cli.output import progress_bar, report
from designkit.cli.printing import pools, print_csv

_EXIT_AS = {"optimal": "holds", "found": "holds", "impossible": "fails", "undecided": "undecided"}


@click.command()
@claim_options
@click.option("-n", "n", type=int, metavar="COLUMNS", help="Find the fewest rows for these.")
@click.option("-m", "m", type=int, metavar="ROWS", help="Find the most columns in these.")
@click.option(
    "--method",
    type=click.Choice(["auto", "orbits", "local", "exact"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="auto mixes the others; exact uses SAT, and proves its answer.",
)
@click.option("--from-scratch", is_flag=True, help="Do not start from known designs.")
@click.option(
    "--generator",
    "generators",
    multiple=True,
    metavar="'2 3 1 ...'",
    help="Prescribe a symmetry, as the images of rows 1 to m. May be repeated.",
)
@click.option("--rounds", type=int, help="Stop after this many more rounds, as on any machine.")
@click.option("--checkpoint", type=click.Path(), help="Keep this file up to date, and resume it.")
@click.option("-o", "--output", type=click.Path(), help="Write the design here.")
@click.option("--add", is_flag=True, help="Add the design to your catalog.")
@click.option("--proof", type=click.Path(), help="Write the SAT proof here, if there is one.")
@folder_option
@worker_options
@seed_option
@time_limit_option()
@force_option
@json_option
def search(
    claim: dk.Claim,
    generators: tuple[str, ...],
    output: str | None,
    add: bool,
    proof: str | None,
    folder: str | None,
    force: bool,
    as_json: bool,
    **choices: Any,
) -> int:
    """Search for the fewest rows for -n, the most columns for -m, or a design of both sizes.

    Without -o or --add the matrix goes to standard output as CSV. The exit status is 0 for a
    design, 1 if none can exist, and 3 if none was found.

    \b
    Example:
      designkit search cff -t 2 -m 33 --time-limit 600 --checkpoint t2.json -o best.csv
      designkit search resolvable -l 2 -k 2 -n 20 --add
      designkit search cff -t 2 -m 9 -n 13 --method exact --proof none.proof
    """
    _check_outputs(output, proof, choices["checkpoint"], force)
    group = [_permutation(text) for text in generators] or None
    with progress_bar("Searching") as progress:
        result = dk.search(claim, group=group, progress=progress, **choices)
    design, lines = result.design, _summary(result)
    facts = {name: value for name, value in vars(result).items() if name != "design"}
    facts |= dict.fromkeys(["rows", "columns", "recipe", "output", "entry", "proof"])
    if design is not None:
        facts |= {"rows": design.shape[0], "columns": design.shape[1]}
        facts["recipe"] = design.provenance.recipe
        if output:
            dk.save(design, output, force)
            facts["output"] = output
            lines.append(f"Wrote {output}.")
        if add:
            options: Any = {"folder": folder, "proof": result.proof, "time_limit": None}
            facts["entry"] = dk.catalog.add(design, claim, **options).name
            lines.append(f"The catalog has it as {facts['entry']}.")
        if as_json and not (output or add):
            facts["pools"] = pools(design)
    if proof and result.proof:
        result.proof.save(proof, force)
        facts["proof"] = proof
        lines.append(f"Wrote {proof}; `designkit catalog check-proof` replays it.")
    elif proof:
        lines.append("No SAT proof was made, so none was written.")
    if design is not None and not (output or add or as_json):
        click.echo("\n".join(lines), err=True)
        print_csv(design)
        return 0
    return report(facts, "\n".join(lines), as_json, _EXIT_AS[result.status])


def _check_outputs(output: str | None, proof: str | None, checkpoint: str, force: bool) -> None:
    """Before the search, so that its work is not lost."""
    from pathlib import Path

    from designkit.files import refuse_existing
    from designkit.formats.registry import writable_format

    paths = [Path(path).resolve() for path in (output, proof, checkpoint) if path]
    if len(set(paths)) < len(paths):
        raise click.UsageError("-o, --proof and --checkpoint must name different files")
    if output:
        writable_format(output)
    for path in filter(None, [output, proof]):
        refuse_existing(path, force)


def _permutation(text: str) -> list[int]:
    try:
        return [int(row) - 1 for row in text.replace(",", " ").split()]
    except ValueError:
        raise click.UsageError(f"--generator takes row numbers, not {text[:40]!r}") from None


def _summary(result: dk.searching.SearchResult) -> list[str]:
    design, bound = result.design, result.lower_bound
    effort = f"{result.rounds:,} round{'s' * (result.rounds != 1)}, {result.seconds:.1f} s"
    if design is None or bound is None:
        why = result.reason or "nothing was found, though a design may exist"
        return [f"{result.status}: {result.claim}: {why} ({effort})"]
    return [
        "{}: {:,} pools x {:,} samples for {} ({})".format(
            result.status, *design.shape, result.claim, effort
        ),
        f"Recipe:      {design.provenance.recipe}",
        f"Lower bound: {bound.rows:,} pools" + ("" if result.reason else f", by {bound.reason}"),
        *([f"Optimal:     {result.reason}"] if result.reason else []),
        *([] if result.improved else ["The search did not improve on the best known design."]),
    ]
