"""``designkit verify``, ``check`` and ``export``."""

from __future__ import annotations

from typing import Any

import click

import designkit as dk
from designkit.cli.options import (
    KINDS,
    claim_options,
    force_option,
    json_option,
    proof_format_option,
    time_limit_option,
)
from designkit.cli.output import named, notice, progress_bar, report
from designkit.cli.reading import design_argument

_EVIDENCE = {
    "witness": "a witness",
    "bound": "a bound from weights and overlaps",
    "proofs": "SAT proofs",
    "search": "no proof, but a search to re-run",
}


@click.command(short_help="Prove or refute a property of a design.", epilog=KINDS)
@claim_options
@design_argument
@click.option(
    "--engine",
    type=click.Choice(["auto", "search", "sat", "ilp"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="What decides the claim; auto tries the quickest first.",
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
        if certificate is None:
            verdict = dk.verify(design, claim, engine, time_limit, progress)
            return report_verdict(verdict, design, as_json)
        verdict, made = dk.certify(
            design,
            claim,
            certificate,
            engine=engine,
            time_limit=time_limit,
            force=force,
            progress=progress,
        )
    wrote = f"Wrote {certificate}, with {_EVIDENCE[made.evidence]}." if made else ""
    notice(wrote or "An undecided claim has no certificate.")
    return report_verdict(verdict, design, as_json)


@click.command(short_help="Check a certificate.")
@design_argument
@click.argument("certificate", type=click.Path())
@click.option(
    "--export", "folder", type=click.Path(), help="A new folder for its proofs and their formulas."
)
@proof_format_option
@time_limit_option()
@json_option
def check(
    design: dk.Design,
    certificate: str,
    folder: str | None,
    notation: str,
    time_limit: float,
    as_json: bool,
) -> int:
    """Check a certificate, from verify or decode, against its design.

    The exit status is that of the verdict that it proves, or 2 if it is rejected.

    \b
    Example:
      designkit check design.csv design.cert
      designkit check design.csv design.cert --export proofs --format lrat
    """
    from designkit.exporting import export_certificate
    from designkit.verification import DecodingCertificate, as_certificate

    made = as_certificate(certificate)
    with progress_bar("Checking") as progress:
        verdict = dk.check(design, made, time_limit, progress)
        if verdict.status != "undecided":
            notice(f"The certificate is valid, with {_EVIDENCE[verdict.method]}.")
        if verdict.status != "undecided" and folder:
            index = export_certificate(design, made, folder, notation, None, progress)
            notice(f"Wrote {len(index.formulas):,} formulas with their proofs to {folder}.")
    if isinstance(made, DecodingCertificate):
        return _report_decoding(verdict, made, design, as_json)
    return report_verdict(verdict, design, as_json)


def _report_decoding(
    verdict: dk.Verdict, certificate: dk.DecodingCertificate, design: dk.Design, as_json: bool
) -> int:
    """The results are part of the certificate, so show which ones it is about."""
    from verifiers.documents import to_builtins

    result, labels = to_builtins(verdict), design.column_labels
    supports = [named(labels, chosen) for chosen in certificate.claim.supports]
    pools = [*design.row_labels, *("+".join(named(labels, row)) for row in certificate.extra_rows)]
    results = {}
    for pool, costs in zip(pools, certificate.costs, strict=True):
        least = min(cost for cost in costs if cost is not None)
        results[pool] = costs.index(least) if costs.count(least) == 1 else None
    result["claim"]["supports"], result["results"] = supports, results
    shown = (
        f"{pool}={'?' if count is None else count}" for pool, count in results.items() if count != 0
    )
    # Where nothing is within the errors, no family is proved best.
    claim = certificate.claim
    has_best = claim.errors is None or claim.status != "inconsistent"
    lines = [
        f"{verdict.status}: {verdict.claim} ({verdict.seconds:.2f} s)",
        *([f"Best answer: {_family(supports)}"] if has_best else []),
        f"Results other than 0: {', '.join(shown) or 'none'}",
    ]
    return report(result, "\n".join(lines), as_json, verdict.status)


@click.command(short_help="Write formulas for outside solvers and checkers.", epilog=KINDS)
@claim_options
@design_argument
@click.option("-o", "--output", required=True, type=click.Path(), help="A new folder.")
@click.option(
    "--format",
    "notation",
    type=click.Choice(["drat", "lrat", "dimacs", "lp", "mps"], case_sensitive=False),
    default="drat",
    show_default=True,
    help="drat and lrat are DIMACS with a proof beside each formula.",
)
@click.option(
    "--encoding",
    type=click.Choice(["plain", "reduced"], case_sensitive=False),
    default="plain",
    show_default=True,
    help="plain prunes nothing; reduced is far quicker to prove.",
)
@time_limit_option()
@json_option
def export(
    claim: dk.Claim,
    design: dk.Design,
    output: str,
    notation: str,
    encoding: str,
    time_limit: float,
    as_json: bool,
) -> int:
    """Write a claim's formulas for outside solvers and proof checkers.

    \b
    Example:
      designkit export cff design.csv -t 2 --format lrat -o proofs
    """
    with progress_bar("Exporting") as progress:
        index = dk.export(design, claim, output, notation, time_limit, progress, encoding=encoding)
    status, meaning = "holds", "The claim holds exactly if none has a solution."
    if index.satisfiable:
        status, meaning = "fails", f"The claim fails: {index.satisfiable[0]} has a solution."
    elif not index.complete:
        status, meaning = "undecided", "Time ran out, so they do not cover the whole claim."
        meaning += " --encoding reduced is quicker." * (encoding == "plain")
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
        first, second = _family(witness["first"]), _family(witness["second"])
        exception = f" but {rows}" if witness["rows"] else ""
        return f"{first} and {second} give the same result in every row{exception}."
    columns = _listed("column", witness["columns"])
    target = f"The rows {'of' if len(witness['columns']) == 1 else 'shared by'} {columns}"
    if not witness["covering"]:
        return f"{target} are too few: {', '.join(witness['rows']) or 'there are none'}."
    exception = f", except {rows}" if witness["rows"] else ""
    return f"{target} are covered by {_listed('column', witness['covering'])}{exception}."


def _family(sets: list[list[str]]) -> str:
    return " + ".join("{" + ", ".join(columns) + "}" for columns in sets)


def _listed(noun: str, labels: list[str]) -> str:
    return f"{noun}{'' if len(labels) == 1 else 's'} {', '.join(labels)}"
