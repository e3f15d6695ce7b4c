"""``designkit verify``, ``check`` and ``export``."""

from __future__ import annotations

from typing import Any

import click

import designkit as dk
from designkit.cli.options import claim_options, force_option, json_option, time_limit_option
from designkit.cli.output import named, notice, progress_bar, report
from designkit.cli.reading import design_argument

_EVIDENCE = {
    "witness": "a witness",
    "bound": "a bound from weights and overlaps",
    "proofs": "SAT proofs",
    "search": "a search that check repeats",
}


@click.command()
@claim_options
@design_argument
@click.option(
    "--engine",
    type=click.Choice(["auto", "search", "sat", "ilp"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="What decides the claim; auto goes from cheap to dear.",
)
@click.option("--certificate", type=click.Path(), metavar="OUT", help="Write a certificate.")
@force_option
@time_limit_option()
@json_option
def verify(
    claim: dk.Claim,
    design: dk.Design,
    engine: str,
    certificate: str | None,
    force: bool,
    time_limit: float,
    as_json: bool,
) -> int:
    """Prove a property of a design, or show the columns that break it.

    \b
    Example:
      designkit verify cff design.csv -t 3 --certificate design.cert
    """
    with progress_bar("Verifying") as progress:
        options: Any = {"engine": engine, "time_limit": time_limit, "progress": progress}
        if certificate is None:
            return report_verdict(dk.verify(design, claim, **options), design, as_json)
        verdict, made = dk.certify(design, claim, certificate, force=force, **options)
    wrote = f"Wrote {certificate}, with {_EVIDENCE[made.evidence]}." if made else ""
    notice(wrote or "An undecided claim has no certificate.")
    return report_verdict(verdict, design, as_json)


@click.command()
@design_argument
@click.argument("certificate", type=click.Path())
@time_limit_option()
@json_option
def check(design: dk.Design, certificate: str, time_limit: float, as_json: bool) -> int:
    """Check a certificate against its design.

    The exit status is that of the verdict that it proves, or 2 if it is rejected.

    \b
    Example:
      designkit check design.csv design.cert
    """
    with progress_bar("Checking") as progress:
        verdict = dk.check(design, certificate, time_limit, progress)
    if verdict.status != "undecided":
        notice(f"The certificate is valid, with {_EVIDENCE[verdict.method]}.")
    return report_verdict(verdict, design, as_json)


@click.command()
@claim_options
@design_argument
@click.option("-o", "--output", required=True, type=click.Path(), help="A new folder.")
@click.option(
    "--format",
    "notation",
    type=click.Choice(["drat", "dimacs", "lp", "mps"], case_sensitive=False),
    default="drat",
    show_default=True,
    help="drat is DIMACS with a proof beside each formula.",
)
@time_limit_option()
@json_option
def export(
    claim: dk.Claim, design: dk.Design, output: str, notation: str, time_limit: float, as_json: bool
) -> int:
    """Write a claim's formulas for outside solvers and proof checkers.

    \b
    Example:
      designkit export cff design.csv -t 2 --format drat -o proofs
    """
    with progress_bar("Exporting") as progress:
        index = dk.export(design, claim, output, notation, time_limit, progress)
    status, meaning = "holds", "The claim holds exactly if none has a solution."
    if index.satisfiable:
        status, meaning = "fails", f"The claim fails: {index.satisfiable[0]} has a solution."
    elif not index.complete:
        status, meaning = "undecided", "Time ran out, so they do not cover the whole claim."
    text = f"Wrote {len(index.formulas):,} formulas and index.json to {output}. {meaning}"
    return report(index, text, as_json, status)


def report_verdict(verdict: dk.Verdict, design: dk.Design, as_json: bool) -> int:
    from verifiers.documents import to_builtins

    result = to_builtins(verdict)
    lines = [f"{verdict.status}: {verdict.claim} ({verdict.method}, {verdict.seconds:.2f} s)"]
    if verdict.witness:
        result["witness"] = _labelled(result["witness"], design)
        lines.append(_explanation(result["witness"]))
    if verdict.status == "undecided":
        settled = f"{verdict.settled:,} of {verdict.total:,} parts"
        lines.append(f"{settled} were shown to hold; a longer --time-limit may settle the rest.")
    if verdict.note:
        lines.append(f"Note: {verdict.note}.")
    return report(result, "\n".join(lines), as_json, verdict.status)


def _labelled(witness: dict[str, Any], design: dk.Design) -> dict[str, Any]:
    labels = design.column_labels
    for name, value in witness.items():
        if name in ("columns", "covering", "rows"):
            witness[name] = named(design.row_labels if name == "rows" else labels, value)
        elif name in ("first", "second"):
            witness[name] = [named(labels, columns) for columns in value]
        elif name == "column":
            witness[name] = labels[value]
    return witness


def _explanation(witness: dict[str, Any]) -> str:
    if witness["kind"] == "misweighted":
        return "Column {column} has weight {weight}, not {expected}.".format(**witness)
    rows = _listed("row", witness["rows"])
    if witness["kind"] == "confused":
        first, second = (
            " + ".join("{" + ", ".join(columns) + "}" for columns in witness[side])
            for side in ("first", "second")
        )
        exception = f" but {rows}" if witness["rows"] else ""
        return f"{first} and {second} give the same result in every row{exception}."
    columns = _listed("column", witness["columns"])
    target = f"The rows {'of' if len(witness['columns']) == 1 else 'shared by'} {columns}"
    if not witness["covering"]:
        return f"{target} are too few: {', '.join(witness['rows']) or 'there are none'}."
    exception = f", except {rows}" if witness["rows"] else ""
    return f"{target} are covered by {_listed('column', witness['covering'])}{exception}."


def _listed(noun: str, labels: list[str]) -> str:
    return f"{noun}{'' if len(labels) == 1 else 's'} {', '.join(labels)}"
