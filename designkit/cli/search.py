"""``designkit search``: look for a design that beats the best known one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import designkit as dk
from designkit.cli.catalog import folder_option, worker_options
from designkit.cli.options import (
    KINDS,
    claim_options,
    force_option,
    json_option,
    seed_option,
    time_limit_option,
)
from designkit.cli.output import progress_bar, report
from designkit.cli.printing import pools, print_csv

_FILE = click.Path(dir_okay=False)
_EXIT_AS = {"optimal": "holds", "found": "holds", "impossible": "fails", "undecided": "undecided"}


@click.command(short_help="Search for a better design, or prove there is none.", epilog=KINDS)
@claim_options
@click.option("-n", "n", type=int, metavar="COLUMNS", help="Find the fewest rows for these.")
@click.option("-m", "m", type=int, metavar="ROWS", help="Find the most columns in these.")
@click.option(
    "--method",
    type=click.Choice(["auto", "orbits", "local", "exact"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="auto mixes the others; exact proves its answer.",
)
@click.option("--from-scratch", is_flag=True, help="Do not start from known designs.")
@click.option(
    "--generator",
    "generators",
    multiple=True,
    metavar="'2 3 1 ...'",
    help="Prescribe a symmetry, as the images of rows 1 to m. May be repeated.",
)
@click.option(
    "--rounds",
    type=int,
    help="Stop after this many more rounds, with the same result on any machine.",
)
@click.option("--checkpoint", type=_FILE, help="Keep this file up to date, and resume it.")
@click.option("-o", "--output", type=_FILE, help="Write the design here.")
@click.option("--add", is_flag=True, help="Add the design to your catalog.")
@click.option("--proof", type=_FILE, help="Write the proof here, if there is one.")
@folder_option(exists=False)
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
    design, 1 if none can exist, and 3 if none was found. Ctrl-C keeps the best design so far.

    \b
    Example:
      designkit search cff -t 2 -m 33 --time-limit 600 --checkpoint t2.json -o best.csv
      designkit search resolvable -l 2 -k 2 -n 20 --add
      designkit search cff -t 2 -m 9 -n 13 --method exact --proof none.proof
    """
    if folder and not add:
        raise click.UsageError("--catalog goes with --add")
    _check_outputs(output, proof, choices["checkpoint"], force, choices["n"])
    if add:
        dk.catalog.prepare(folder)
    group = [_permutation(text) for text in generators] or None
    try:
        with progress_bar("Searching") as progress:
            result = dk.search(claim, group=group, progress=progress, **choices)
    except dk.searching.SearchInterrupted as interruption:
        _hand_over(interruption.result, output, add, proof, folder, force, as_json)
        raise click.Abort from None
    return _hand_over(result, output, add, proof, folder, force, as_json)


def _hand_over(
    result: dk.searching.SearchResult,
    output: str | None,
    add: bool,
    proof: str | None,
    folder: str | None,
    force: bool,
    as_json: bool,
) -> int:
    """One write that fails does not stop the others. A design kept nowhere else is printed."""
    design, lines = result.design, _summary(result)
    facts = vars(result) | dict.fromkeys(["rows", "columns", "recipe", "output", "entry", "proof"])
    del facts["design"]
    failures: list[str] = []
    if design is not None and output:
        with _noting(failures):
            dk.save(design, output, force)
            facts["output"] = output
            lines.append(f"Wrote {output}.")
    if proof and result.proof:
        with _noting(failures):
            result.proof.save(proof, force)
            facts["proof"] = proof
            lines.append(f"Wrote {proof}; `designkit catalog check-proof` replays it.")
    elif proof:
        lines.append("No proof was made, so none was written.")
    if design is not None and add:
        # What the search verified can be verified again, but a theorem's design may take for ever.
        patience: Any = {"time_limit": None} if result.improved or result.proof else {}
        with _noting(failures):
            entry = dk.catalog.add(
                design, result.claim, folder=folder, proof=result.proof, **patience
            )
            facts["entry"] = entry.name
            lines.append(f"The catalog has it as {entry.name}.")
    unkept = None if facts["output"] or facts["entry"] else design
    if design is not None:
        facts |= {"rows": design.shape[0], "columns": design.shape[1]}
        facts["recipe"] = design.provenance.recipe
    if unkept is None or as_json:
        facts |= {} if unkept is None else {"pools": pools(unkept)}
        status = report(facts, "\n".join(lines), as_json, _EXIT_AS[result.status])
    else:
        click.echo("\n".join(lines), err=True)
        print_csv(unkept)
        status = 0
    if failures:
        raise dk.InputError("; ".join(failures))
    return status


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except dk.InputError as error:
        failures.append(str(error))


def _check_outputs(
    output: str | None, proof: str | None, checkpoint: str | None, force: bool, n: int | None
) -> None:
    """Rehearse each write before the search, so that its work is not lost."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from designkit.files import refuse_existing
    from designkit.formats.registry import writable_format
    from designkit.searching.trials import MAX_COLUMNS

    paths = [Path(path).resolve() for path in (output, proof, checkpoint) if path]
    if len(set(paths)) < len(paths):
        raise click.UsageError("-o, --proof and --checkpoint must name different files")
    if output:
        writable_format(output)
    for path in filter(None, [output, proof]):
        refuse_existing(path, force)
        try:
            with TemporaryDirectory(prefix=".", dir=Path(path).resolve().parent) as scratch:
                (rehearsal := Path(scratch, Path(path).name)).touch()
                if path == output:  # a spreadsheet may be too narrow
                    dk.save([[1] * min(max(n or 1, 1), MAX_COLUMNS)], rehearsal, force=True)
        except OSError as error:
            raise dk.InputError(f"cannot write {path}: {error.strerror}") from None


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
