"""``designkit catalog``: list, show, get, add, remove and check certified designs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

import click

import designkit as dk
from designkit.cli.options import (
    KIND,
    KINDS,
    Command,
    claim_options,
    force_option,
    json_option,
    parameter_options,
    proof_format_option,
    time_limit_option,
)
from designkit.cli.output import progress_bar, report, table
from designkit.cli.printing import pools, print_csv
from designkit.cli.reading import design_argument
from designkit.cli.verify import report_verdict


def folder_option(exists: bool = True) -> Callable[[Command], Command]:
    """A mistyped folder must not pass for an empty catalog, in which everything holds."""
    return click.option(
        "--catalog",
        "folder",
        type=click.Path(exists, file_okay=False),
        help="Your catalog's folder.  [default: $DESIGNKIT_CATALOG, or one in your data folder]",
    )


def worker_options(command: Command) -> Command:
    jobs = click.option("--jobs", type=int, help="Local cores to use.  [default: all]")
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    return jobs(scheduler(command))


@click.group()
def catalog() -> None:
    """Certified designs: the shipped ones and your own.

    An entry's name serves wherever a design file does.

    \b
    Example:
      designkit catalog list cff -t 3 -n 384
      designkit catalog get cff-t2-9x12 -o design.csv
    """


@catalog.command("list", epilog=KINDS)
@click.argument("kind", type=KIND, required=False)
@parameter_options()
@click.option("-n", "min_columns", type=int, metavar="COLUMNS", help="At least this many.")
@click.option("-m", "max_rows", type=int, metavar="ROWS", help="At most this many.")
@click.option("--optimal", is_flag=True, help="Only those proved to have the fewest rows.")
@click.option("--mine", is_flag=True, help="Only those in your own catalog.")
@click.option("--superseded", is_flag=True, help="Also the shipped ones that another beats.")
@folder_option()
@json_option
def list_entries(
    kind: str | None,
    min_columns: int | None,
    max_rows: int | None,
    optimal: bool,
    mine: bool,
    superseded: bool,
    folder: str | None,
    as_json: bool,
    **parameters: object,
) -> int:
    """List the entries whose claims have these parameters.

    \b
    Example:
      designkit catalog list cff -t 3 -r 1 -n 384 -m 60
      designkit catalog list resolvable --optimal
    """
    wanted = {name: value for name, value in parameters.items() if value is not None}
    if "alpha" in wanted:
        wanted["alpha"] = dk.RUFF(t=1, alpha=wanted["alpha"]).alpha  # read as claims read it
    listed = dk.catalog.entries(
        kind=kind, min_columns=min_columns, max_rows=max_rows, folder=folder, superseded=superseded
    )
    chosen = [
        entry
        for entry in listed
        if all(getattr(entry.claim, name, None) == value for name, value in wanted.items())
        and (entry.optimal or not optimal)
        and not (mine and entry.is_shipped)
    ]
    if as_json:
        return report(list(map(_facts, chosen)), "", as_json)
    lines = [(e.name, e.claim, e.rows, e.columns, _bound(e)) for e in chosen]
    headers = ["Name", "Claim", "Pools", "Samples", "Lower bound"]
    return report(None, table(lines, headers) if lines else "No entry matches.", as_json)


def _facts(entry: dk.catalog.Entry) -> dict[str, Any]:
    from verifiers.documents import to_builtins

    return to_builtins(entry) | {"optimal": entry.optimal}


def _bound(entry: dk.catalog.Entry) -> str:
    return f"{entry.lower_bound.rows}" + ", optimal" * entry.optimal


@catalog.command(short_help="Explain an entry.")
@click.argument("name")
@folder_option()
@json_option
def show(name: str, folder: str | None, as_json: bool) -> int:
    """Explain what an entry promises, where it came from and how good it is.

    \b
    Example:
      designkit catalog show cff-t2-9x12
    """
    from designkit.store.listing import successors

    entry = dk.catalog.find(name, folder)
    better = successors(dk.catalog.entries(folder=folder, superseded=True)).get(name)
    generators = len(entry.build().provenance.symmetries)
    lines = [
        ("Size", f"{entry.rows:,} pools x {entry.columns:,} samples"),
        ("Claim", entry.claim),
        ("Meaning", _meaning(entry)),
        ("Samples a pool", _span(entry.min_row_weight, entry.max_row_weight)),
        ("Pools a sample", _span(entry.min_column_weight, entry.max_column_weight)),
        ("Recipe", entry.recipe),
        ("Source", entry.source),
        ("Symmetries", f"{generators} generator{'s' * (generators > 1)}" if generators else ""),
        (
            "Evidence",
            f"verified by {entry.evidence.method}, for the digest {entry.evidence.digest}",
        ),
        ("Lower bound", f"{_bound(entry)}, by {entry.lower_bound.reason}"),
        ("Proof", entry.proof_path),
        ("Superseded by", better and better.name),
        ("File", entry.path),
    ]
    facts = _facts(entry) | {"superseded_by": better and better.name}
    return report(facts, table(line for line in lines if line[1]), as_json)


def _span(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def _meaning(entry: dk.catalog.Entry) -> str:
    condition: Any = entry.claim.condition(entry.rows, entry.max_column_weight)
    if hasattr(condition, "margin"):
        chosen = "each sample has" if condition.r == 1 else f"any {condition.r} samples share"
        pools = "a pool" if condition.margin == 1 else f"{condition.margin} pools"
        return f"{chosen} {pools} that any {condition.capped(entry.columns).t} others miss"
    sets = (
        "two sets" if condition.components == 1 else f"two families of {condition.components} sets"
    )
    pools = "some pool" if condition.distance == 1 else f"{condition.distance} pools"
    size = f"{'exactly' if condition.exactly else 'at most'} {condition.sparsity}"
    outcome = "results" if condition.components == 1 else "counts"
    return f"any {sets} of size {size} give different {outcome} in {pools}"


@catalog.command(short_help="Write an entry's design.")
@click.argument("name")
@click.option("-o", "--output", type=click.Path(), help="The suffix chooses the format.")
@folder_option()
@force_option
@json_option
def get(name: str, output: str | None, folder: str | None, force: bool, as_json: bool) -> int:
    """Write an entry's design to a file, or as CSV to standard output.

    \b
    Example:
      designkit catalog get cff-t2-9x12 -o design.xlsx
    """
    entry = dk.catalog.find(name, folder)
    design, facts = entry.build(), _facts(entry) | {"output": output}
    if output:
        dk.save(design, output, force)
        return report(facts, f"Wrote {entry.name} to {output}.", as_json)
    if as_json:
        return report(facts | {"pools": pools(design)}, "", as_json)
    print_csv(design)
    return 0


@catalog.command(epilog=KINDS)
@claim_options
@design_argument
@click.option("--name", help="The entry's name.  [default: from the claim and the size]")
@folder_option(exists=False)
@time_limit_option()
@force_option
@json_option
def add(claim: dk.Claim, design: dk.Design, name: str | None, as_json: bool, **options: Any) -> int:
    """Verify a design and keep it in your catalog.

    Nothing is added if the claim fails (exit status 1) or stays undecided (3).

    \b
    Example:
      designkit catalog add cff design.csv -t 2 --name my-plate
    """
    try:
        with progress_bar("Verifying") as progress:
            entry = dk.catalog.add(design, claim, name, progress=progress, **options)
    except dk.catalog.NotCertified as refusal:
        click.echo("Nothing was added.", err=True)
        return report_verdict(refusal.verdict, design, as_json)
    return report(_facts(entry), f"The catalog has it as {entry.name}, in {entry.path}.", as_json)


@catalog.command()
@click.argument("name")
@folder_option()
@json_option
def remove(name: str, folder: str | None, as_json: bool) -> int:
    """Delete an entry of your catalog.

    \b
    Example:
      designkit catalog remove my-plate
    """
    dk.catalog.remove(name, folder)
    return report({"removed": name}, f"Removed {name}.", as_json)


@catalog.command()
@click.argument("names", nargs=-1)
@folder_option()
@worker_options
@time_limit_option()
@json_option
def check(names: tuple[str, ...], as_json: bool, **options: Any) -> int:
    """Verify the named entries anew, or all of them. The time limit is for each.

    \b
    Example:
      designkit catalog check
    """
    with progress_bar("Checking") as progress:
        findings = dk.catalog.check(names or None, progress=progress, **options)
    counts = Counter(str(finding.status) for finding in findings)
    status = next((status for status in ("fails", "undecided") if counts[status]), "holds")
    lines = [f"{f.status}: {f.name}: {f.problem}" for f in findings if f.problem]
    lines.append("{holds:,} hold, {fails:,} fail, {undecided:,} undecided.".format_map(counts))
    return report({"status": status, "findings": findings}, "\n".join(lines), as_json, status)


@catalog.command("check-proof", short_help="Check a proof that no design has some size.")
@click.argument("file", type=click.Path())
@click.option(
    "--export", type=click.Path(), metavar="FOLDER", help="Write formulas and SAT proofs."
)
@proof_format_option
@time_limit_option()
@json_option
def check_proof(
    file: str, export: str | None, notation: str, time_limit: float, as_json: bool
) -> int:
    """Replay a proof, from an exact search, that no design has some size.

    \b
    Example:
      designkit catalog check-proof none.proof --export formulas
    """
    from designkit.files import refuse_existing

    if export:
        refuse_existing(export)
    proof = dk.searching.load_proof(file)
    with progress_bar("Checking") as progress:
        status = proof.check(time_limit, progress)
    if export and status == "holds":
        proof.export(export, notation, time_limit)
    result = {"status": status, "claim": proof.claim, "rows": proof.rows, "columns": proof.columns}
    text = "{status}: the proof that {rows} rows cannot hold {columns} columns for {claim}"
    text = text.format_map(result) + f" (evidence: {proof.evidence})"
    if proof.evidence == "re-run":
        text += "\nThis was a re-run of the search: the file holds only its hash."
    return report(result | {"evidence": proof.evidence}, text, as_json, status)
