"""``designkit generate``: the smallest design that we know for a claim."""

from __future__ import annotations

import textwrap
from typing import Any

import click

import designkit as dk
from designkit.cli.options import (
    KINDS,
    claim_options,
    force_option,
    json_option,
    seed_option,
    time_limit_option,
)
from designkit.cli.output import notice, progress_bar, report, table
from designkit.cli.printing import pools, print_csv
from verifiers.errors import InputError, OutOfTime

_MOST_JSON_ONES = 10**7


@click.command(short_help="Build the smallest known design.", epilog=KINDS)
@claim_options
@click.option("-n", "n", type=int, metavar="COLUMNS", help="The items (samples) to test.")
@click.option(
    "--samples",
    type=click.Path(),
    metavar="MANIFEST",
    help="A table of sample IDs, in place of -n.",
)
@click.option("-m", "m", type=int, metavar="ROWS", help="The most rows (pools) to use.")
@click.option("--max-pool-size", type=int, help="The most items in a pool.")
@click.option("--max-pools-per-sample", type=int, help="The most pools that an item is in.")
@click.option("--method", help="Use one construction, such as reed-solomon, random or paper.")
@click.option("--dry-run", is_flag=True, help="Explain the choice, and build nothing.")
@click.option(
    "--verify/--no-verify", default=None, help="Check the claim.  [default: if that is quick]"
)
@click.option("-o", "--output", type=click.Path(), help="The suffix chooses the format.")
@seed_option
@time_limit_option()
@force_option
@json_option
def generate(
    claim: dk.Claim,
    samples: str | None,
    dry_run: bool,
    verify: bool | None,
    output: str | None,
    seed: int,
    time_limit: float,
    force: bool,
    as_json: bool,
    **choices: Any,
) -> int:
    """Build the design with the fewest rows for -n, or the most columns for -m.

    Without -o the matrix goes to standard output as CSV, and its description to standard error.

    \b
    Example:
      designkit generate cff -t 3 -n 384 -o design.csv
      designkit generate cff -t 2 --samples rack.csv -o design.csv
      designkit generate cff -t 3 -n 384 --margin 3 --max-pool-size 32 --dry-run
      designkit generate resolvable -l 2 -k 2 -m 200 > design.csv
    """
    from designkit.files import refuse_existing, refuse_input_as_output
    from designkit.formats.registry import writable_format

    if output and not dry_run:
        writable_format(output)
        refuse_input_as_output(output, samples)
        refuse_existing(output, force)
    ids = _sample_ids(samples, choices["n"]) if samples else None
    choices["n"] = len(ids) if ids else choices["n"]
    plan = dk.plan(claim, **choices)
    facts = {name: value for name, value in vars(plan).items() if not name.startswith("_")}
    if choices["n"] is None:
        facts["most_columns"] = plan.most_columns
    if dry_run:
        return report(facts, _summary(facts) + _runners_up(plan), as_json)
    if as_json and not output and plan.columns * plan.max_pools_per_sample > _MOST_JSON_ONES:
        size = f"{plan.rows:,} x {plan.columns:,}"
        raise InputError(f"a design of {size} is too large to list in JSON; add -o FILE")
    try:
        with progress_bar("Verifying") as progress:
            design = plan.build(seed, verify, time_limit, progress)
    except OutOfTime as reason:
        click.echo(f"Undecided: {reason}; raise --time-limit.", err=True)
        return report({"status": "undecided"}, "Nothing was written.", as_json, "undecided")
    if ids:
        design = dk.Design(design.matrix, None, ids, design.provenance, canonical=True)
    facts |= _measured(design) | {"output": output}
    status = "holds" if design.provenance.basis else "unproved"
    if output:
        dk.save(design, output, force)
        return report(facts, f"{_summary(facts)}\nWrote {output}.", as_json, status)
    if as_json:
        return report(facts | {"pools": pools(design)}, "", as_json, status)
    click.echo(_summary(facts), err=True)
    print_csv(design)
    return 0 if design.provenance.basis else 3


def _sample_ids(path: str, n: int | None) -> tuple[str, ...]:
    from designkit.formats.manifest import read_manifest

    manifest, reading = read_manifest(path)
    if n not in (None, len(manifest.ids)):
        raise InputError(f"{path} lists {len(manifest.ids):,} samples, but -n is {n:,}")
    notice(reading)
    return manifest.ids


def _measured(design: dk.Design) -> dict[str, Any]:
    """What the plan only bounded, or the check may have changed."""
    from verifiers.matrix import column_weights, row_weights

    return {
        "rows": design.shape[0],
        "max_pool_size": int(row_weights(design.matrix).max()),
        "max_pools_per_sample": int(column_weights(design.matrix).max()),
        "basis": design.provenance.basis,
        "failure_probability": design.provenance.failure_probability,
        "seed": design.provenance.seed,
    }


def _summary(facts: dict[str, Any]) -> str:
    bound, failure = facts["lower_bound"], facts["failure_probability"]
    basis = facts["basis"] or "none: the claim is not known to hold"
    lines = [
        "{rows:,} pools x {columns:,} samples for {claim}",
        "Recipe:      {recipe}",
        "Source:      {source}",
        f"Basis:       {basis}"
        + (f"; fails with probability at most {failure:.2g}" if failure else ""),
        "Pool size:   at most {max_pool_size:,}; a sample is in at most {max_pools_per_sample:,}",
        f"Lower bound: {bound.rows:,} pools, by {bound.reason}",
        *["Upper bound: {most_columns:,} samples"] * bool(facts.get("most_columns")),
        "{note}",
    ]
    return "\n".join(lines).format_map(facts).rstrip()


def _runners_up(plan: dk.Plan) -> str:
    rows = [(o.method, f"{o.rows:,}", o.basis, _shortened(o.recipe)) for o in plan.runners_up]
    return "\n\n" + table(rows, ["Runner-up", "Pools", "Basis", "Recipe"]) if rows else ""


def _shortened(recipe: str) -> str:
    return textwrap.shorten(recipe, 70, placeholder=" ...")
