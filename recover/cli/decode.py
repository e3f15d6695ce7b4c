"""The command ``decode``."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

import designkit as dk
import recover
from designkit.cli.options import (
    Command,
    force_option,
    json_option,
    seed_option,
    time_limit_option,
)
from designkit.cli.output import listed, named, progress_bar, report
from designkit.cli.reading import design_argument, results_argument
from recover.cli.shares import SHARE

_MOST_WEIGHED = 8
_RESULT_WORDS = {"positive": "1", "negative": "0", "undetermined": "0", "inf": "0"}

components_option = click.option(
    "-l", "components", type=int, default=1, show_default=True, help="The number of hidden sets."
)
errors_option = click.option(
    "--errors",
    type=click.IntRange(min=0),
    help="At most this many results are wrong. With 0, the calls are those of COMP and DD.",
)
prove_option = click.option(
    "--prove/--no-prove", default=True, help="Prove an exact answer best, or only search for it."
)


def decoding_options(command: Command) -> Command:
    """Add what a user may state, as keywords of ``decode``, and pass ``rows``: the rows' labels."""

    @click.option(
        "--prevalence", type=SHARE, help="The expected share of positives, as 0.01 or 1%."
    )
    @click.option("--priors", type=click.Path(), help="A table with the columns sample and prior.")
    @click.option(
        "--false-positive", type=SHARE, help="The chance that a negative pool reads wrong."
    )
    @click.option(
        "--false-negative", type=SHARE, help="The chance that a positive pool reads wrong."
    )
    @click.option(
        "--retest",
        "retests",
        metavar="SAMPLES=RESULT",
        multiple=True,
        help="A further test, as in 72=1, 5+9=0 or, with --ct, 72=31.4; may be repeated.",
    )
    @click.option("-k", "sparsity", type=int, help="The most positives of an exact answer.")
    @components_option
    @errors_option
    @prove_option
    @seed_option
    @time_limit_option()
    @functools.wraps(command)
    def with_options(design: dk.Design, priors: str | None, **arguments: Any) -> Any:
        texts = arguments["retests"]
        arguments["retests"] = [_parse_retest(text, design.column_labels) for text in texts]
        rows = [*design.row_labels, *(f"retest {text}" for text in texts)]
        stated = _read_priors(priors, arguments) if priors else None
        return command(design=design, rows=rows, priors=stated, **arguments)

    return with_options


def _parse_retest(text: str, labels: Sequence[str]) -> tuple[list[str], float]:
    pool, _, result = text.rpartition("=")
    word = _RESULT_WORDS.get(result.strip().lower(), result.strip())
    if not pool or not word.replace(".", "", 1).isdecimal():
        raise click.UsageError(
            "--retest takes SAMPLES=RESULT, as in 72=1, 5+9=0 or, with --ct, 72=31.4; "
            f"0 is also no amplification. It cannot read {text!r}"
        )
    return [pool] if pool in labels else [name.strip() for name in pool.split("+")], float(word)


def _read_priors(path: str, arguments: dict[str, Any]) -> dict[str, float]:
    from designkit.files import refuse_input_as_output

    for name in ("output", "proof"):
        refuse_input_as_output(arguments.get(name), path)
    manifest = dk.load_manifest(path)
    if not manifest.risks:
        raise click.UsageError(f"{path} has no column headed prior or risk")
    priors = zip(manifest.ids, manifest.risks, strict=True)
    return {sample: prior for sample, prior in priors if prior is not None}


@click.command(short_help="Call each sample from its pools' results.")
@design_argument
@results_argument
@decoding_options
@click.option(
    "--loss",
    type=click.Choice(["wrong-rows", "absolute"]),
    default="wrong-rows",
    show_default=True,
    help="Count the wrong results, or add up how far off they are.",
)
@click.option(
    "--engine",
    type=click.Choice(["auto", "search", "ilp", "plain-ilp", "enumeration"]),
    default="auto",
    show_default=True,
    help="What gives the proof. The last two are slow references.",
)
@click.option("--certificate", type=click.Path(), help="A certificate of the design's distance.")
@click.option("--proof", type=click.Path(), help="Write a certificate of the exact status.")
@click.option("-o", "--output", type=click.Path(), help="Write a report: .csv, .xlsx or .json.")
@force_option
@json_option
def decode(
    design: dk.Design,
    results: Any,
    rows: Sequence[str],
    proof: str | None,
    output: str | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Call each sample positive, negative or unresolved, or find hidden sets.

    Nothing has to be guessed. What you state is checked against the results. -k and --errors ask
    for an exact answer too, with a proof or a rival.

    \b
    Example:
      designkit decode design.csv plate.xlsx --ct 40 -o report.csv
      designkit decode design.csv results.csv -k 3 --errors 1 --retest 72=1

    Exit status: 0 confident or unique; 1 ambiguous or inconsistent; 3 uncertain or unproved,
    or the proof that was asked for is lacking.
    """
    if output:
        from recover.calling.report import check_report_path

        check_report_path(output, force)
        if options["components"] > 1:
            raise click.UsageError("a report is for one hidden set; --json serves for several")
    if proof:
        from designkit.files import refuse_existing, refuse_input_as_output

        refuse_existing(proof, force)
        refuse_input_as_output(proof, output, options["certificate"])
        if options["sparsity"] is None and options["errors"] is None:
            raise click.UsageError("--proof is for an exact answer, which needs -k or --errors")
    with progress_bar("Proving (seconds)") as progress:
        found = recover.decode(design, results, progress=progress, **options)
    labelled = _labelled(found, rows, design.column_labels)
    lines = [_headline(labelled, options["sparsity"], options["errors"]), *_describe(labelled)]
    if output:
        recover.save_report(found, design, output, force)
        lines.append(f"Wrote {output}.")
    status = str(found.status)
    if proof and (lack := _prove(found, design, proof, force, options["time_limit"])):
        status, labelled["notes"] = "undecided", (*found.notes, lack)
        lines.append(f"Note: {lack}")
    elif proof:
        lines.append(f"Wrote {proof}.")
    return report(labelled, "\n".join(lines), as_json, status)


def _prove(
    found: recover.Decoding, design: dk.Design, path: str, force: bool, time_limit: float
) -> str:
    """Write the proof, or say why not. The decode itself is still shown."""
    try:
        written = recover.save_proof(found, design, path, force, time_limit)
    except dk.InputError as error:
        return f"No proof was written: {error}."
    return "" if written else "No proof was written: time ran out."


def _labelled(found: recover.Decoding, rows: Sequence[str], columns: Sequence[str]) -> dict:
    values = {name: getattr(found, name) for name in found.__struct_fields__ if name[0] != "_"}
    values["mismatches"] = named(rows, found.mismatches)
    for name in ("certain", "possible", "unresolved"):
        values[name] = named(columns, getattr(found, name))
    for name in ("supports", "rival", "retests"):
        if (groups := getattr(found, name)) is not None:
            values[name] = [named(columns, group) for group in groups]
    values |= {"calls": dict(zip(columns, found.calls, strict=True)), "notes": found.notes}
    if len(found.supports) > 1:
        return values
    values["probabilities"] = dict(zip(columns, found.probabilities.tolist(), strict=True))
    measured = [at for at, ct in enumerate(found.ct.tolist()) if not math.isnan(ct)]
    for name in ("ct", "ct_intervals"):
        values[name] = {columns[at]: getattr(found, name)[at].tolist() for at in measured}
    plate = ("relies_on_sparsity", "prevalence", "false_positive", "false_negative", "ct_noise")
    return values | {name: getattr(found, name) for name in plate}


def _headline(found: dict, sparsity: int | None, errors: int | None) -> str:
    fits = "fits as well" if errors is None else f"is within --errors {errors}"
    meanings = {
        "confident": "every sample is positive or negative",
        "uncertain": "some samples are unresolved",
        "unique": f"no other answer {fits}",
        "ambiguous": f"more than one answer {fits}",
        "inconsistent": f"no answer {fits}; check the results, or allow more positives or errors",
        "unproved": "this is the best answer found, and another may fit as well or better",
    }
    if found.get("relies_on_sparsity"):
        meanings["unique"] = f"only thanks to -k {sparsity}; a larger answer {fits}"
    if errors is None:
        meanings["inconsistent"] = f"the results contradict -k {sparsity}"
        meanings["inconsistent"] += " at these error rates" * (found["cost"] == math.inf)
    return f"{found['status']}: {meanings[found['status']]}."


def _describe(found: dict) -> list[str]:
    status, pooled, lines = found["status"], len(found["supports"]) == 1, []
    called: dict[str, list[str]] = {"positive": [], "unresolved": [], "negative": []}
    for label, call in found["calls"].items():
        called[call].append(label)
    if status == "inconsistent":
        lines.append(f"Closest fit, not to be acted on: {_sets(found['supports'])}")
    elif status in ("ambiguous", "unproved") or (
        status == "unique" and found["supports"] != [called["positive"]]
    ):
        lines.append(f"Best answer: {_sets(found['supports'])}")
        lines += [f"A rival: {_sets(found['rival'])}"] if found["rival"] is not None else []
    if pooled or status != "inconsistent":
        lines.append(f"{'Positive' if pooled else 'In some set'}: {_all(called['positive'])}")
        lines += [f"Unresolved: {listed(called['unresolved'])}"] if called["unresolved"] else []
        lines.append(
            f"{'Negative' if pooled else 'In no set'}: the other {len(called['negative']):,}"
        )
    lines.append(f"{'Pools' if pooled else 'Rows'} that disagree: {listed(found['mismatches'])}")
    lines += _estimates(found) if pooled else []
    return lines + [f"Note: {note}" for note in found["notes"]]


def _estimates(found: dict) -> list[str]:
    lines, probabilities = [], found["probabilities"]
    if found["retests"] and (
        likeliest := sorted(found["unresolved"], key=probabilities.get, reverse=True)[
            :_MOST_WEIGHED
        ]
    ):
        weighed = [f"{label} ({probabilities[label]:.1%})" for label in likeliest]
        lines.append(f"Likeliest of the unresolved: {_all(weighed)}")
    if cycles := [
        "{} {:.1f} ({:.1f} to {:.1f})".format(label, ct, *found["ct_intervals"][label])
        for label, ct in found["ct"].items()
    ]:
        lines.append(f"Ct if tested alone: {listed(cycles)}")
    if repeats := Counter("+".join(pool) for pool in found["retests"]):
        tests = [pool + f" ({times} times)" * (times > 1) for pool, times in repeats.items()]
        lines.append(f"Retest next (+ joins a pool): {listed(tests)}")
    return lines


def _all(labels: Sequence[str]) -> str:
    return ", ".join(labels) or "none"


def _sets(family: Sequence[Sequence[str]]) -> str:
    return _all(family[0]) if len(family) == 1 else " ".join(f"{{{_all(s)}}}" for s in family)
