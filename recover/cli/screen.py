"""``designkit screen``: what a lab should run, from its manifest to the report."""

from __future__ import annotations

import shlex
import textwrap
from typing import TYPE_CHECKING, Any

import click

import recover
from designkit.cli.options import force_option, json_option, seed_option
from designkit.cli.output import listed, named, notice, progress_bar, report, table
from designkit.cli.reading import results_options
from recover.cli.shares import SHARE

if TYPE_CHECKING:
    from recover.screening import ScreenFigures, ScreenPlan, ScreenResult, ScreenStep

_BENCH = ("plate", "fill", "negative_control", "positive_control", "robot")
_CONTROL = "Its well, 'none', or 'moving' for another well on each plate."
_LABWARE = ("source_labware", "pool_labware")


def _option(flag: str, kind: Any, default: Any, text: str, metavar: str | None = None) -> Any:
    return click.option(
        flag, type=kind, default=default, show_default=True, help=text, metavar=metavar
    )


@click.group(short_help="Plan a screen of samples, and read its results.")
def screen() -> None:
    """Screen a batch of samples with few tests: plan the rounds, then read their results.

    \b
    Example:
      designkit screen plan monday --samples rack.csv --prevalence 1%
      designkit screen solve monday export.xlsx --ct 40
    """


@screen.command(short_help="Choose a scheme, and write its first round.")
@click.argument("folder", type=click.Path(), required=False)
@_option("--samples", click.Path(), None, "A table of IDs, wells, risks, volumes.", "MANIFEST")
@click.option("-n", "n", type=int, help="The number of samples, if there is no manifest.")
@_option("--prevalence", SHARE, None, "The expected share of positives, as 0.01 or 1%.")
@_option("--rounds", int, 2, "The most rounds of tests.")
@_option(
    "--min-sensitivity",
    SHARE,
    None,
    "The least share of positives to be called so.  [default: that of Dorfman pooling]",
)
@_option("--min-specificity", SHARE, 0.999, "The least share of negatives to be called so.")
@_option("--false-negative", SHARE, 0.05, "The assay's rate of misses.")
@click.option(
    "--false-negative-at",
    type=(click.IntRange(min=2), SHARE),
    multiple=True,
    metavar="SIZE RATE",
    help="That rate in a pool of this size; may be repeated.",
)
@_option("--false-positive", SHARE, 0.01, "The assay's rate of false alarms.")
@_option("--max-pool-size", int, 32, "The most samples in a pool.")
@_option("--max-pools-per-sample", int, None, "The most pools that a sample is in, in one round.")
@_option("--transfer-volume", float, 10, "The least that is pipetted at once.", "UL")
@_option("--test-volume", float, 0, "The least that a pool must hold.", "UL")
@_option("--plate", int, 96, "The wells of a plate of pools.")
@_option("--fill", click.Choice(["rows", "columns"]), "rows", "How plates fill.")
@_option("--negative-control", str, "moving", _CONTROL, "WELL")
@_option("--positive-control", str, "moving", _CONTROL, "WELL")
@_option("--robot", click.Choice(["echo", "opentrons"]), None, "Also write its worklists.")
@click.option("--source-labware", default="", help="opentrons: the load name of the racks.")
@click.option("--pool-labware", default="", help="opentrons: the load name of the plates.")
@_option("--effort", float, 1, "Scales the simulations; 4 halves the intervals.")
@click.option("--dry-run", is_flag=True, help="Compare with the classical schemes; make no folder.")
@click.option("--plot", type=click.Path(), help="Draw tests against prevalence in this file.")
@seed_option
@force_option
@json_option
def plan(
    folder: str | None, dry_run: bool, plot: str | None, force: bool, as_json: bool, **given: Any
) -> int:
    """Choose the scheme with the fewest tests, and write its first round to a new FOLDER.

    \b
    Example:
      designkit screen plan -n 384 --prevalence 1% --dry-run --plot costs.png
      designkit screen plan monday --samples rack.csv --prevalence 1% --rounds 3
    """
    from recover.folders import RoundFolder

    if folder is None and not dry_run:
        raise click.UsageError("name a new FOLDER, or give --dry-run")
    bench = recover.screening.Bench(**{name: given.pop(name) for name in _BENCH + _LABWARE})
    if folder and not dry_run:
        RoundFolder(folder).refuse_used()
    if plot:
        from designkit.plots.figures import check_path, save

        check_path(plot, force)
    chosen = _planned(bench, **given)
    facts, text = _facts(chosen), _summary(chosen)
    if dry_run:
        facts |= _comparisons(chosen)
        text += _tables(chosen, facts)
    elif folder:
        step = recover.screening.start(folder, chosen, bench, given["seed"])
        facts, text = facts | _step_facts(step), f"{text}\n\n{_next_step(step, folder)}"
    if plot:
        save(recover.screening.plot_costs(chosen), plot, force)
        text += f"\nWrote {plot}."
    return report(facts, text, as_json)


def _planned(
    bench: recover.screening.Bench,
    samples: str | None,
    false_negative: float,
    false_negative_at: tuple[tuple[int, float], ...],
    **given: Any,
) -> ScreenPlan:
    from designkit.formats.manifest import read_manifest

    if (samples, given["n"]) == (None, None):
        raise click.UsageError("give --samples MANIFEST, or -n with the number of samples")
    manifest = None
    if samples:
        manifest, reading = read_manifest(samples)
        notice(reading)
    bench.check(manifest, given["transfer_volume"])
    rate = {1: false_negative, **dict(false_negative_at)} if false_negative_at else false_negative
    with progress_bar("Simulating") as progress:
        return recover.screening.plan_screen(
            samples=manifest, false_negative=rate, progress=progress, **given
        )


def _facts(chosen: ScreenPlan) -> dict[str, Any]:
    from msgspec.structs import asdict

    return {**asdict(chosen.figures), "n": chosen.setting.n, "note": chosen.note}


def _comparisons(chosen: ScreenPlan) -> dict[str, Any]:
    twice = min(2 * chosen.prevalence, 0.99)
    doubled = {"plan": chosen.figures_at(twice), **chosen.comparison_at(twice)}
    return {"comparison": chosen.comparison, "at_twice_the_prevalence": doubled}


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _summary(chosen: ScreenPlan) -> str:
    setting, figures = chosen.setting, chosen.figures
    misses = dict.fromkeys(map(_percent, (setting.false_negatives[0], setting.false_negatives[-1])))
    tests, sensitivity, specificity = _cells(figures)
    lines = [
        f"{setting.n:,} samples at {_percent(chosen.prevalence)}; the assay has "
        f"{' to '.join(misses)} false negatives and {_percent(setting.false_positive)} false "
        "positives.",
        *textwrap.wrap(f"Scheme:      {figures.scheme}", 100, subsequent_indent=" " * 13),
        f"Rounds:      at most {figures.rounds}",
        "Tests:       {}; nine batches in ten take {:,} to {:,}".format(
            tests, *figures.tests_range
        ),
        f"Sensitivity: {sensitivity}; {_percent(setting.min_sensitivity)} was asked",
        f"Specificity: {specificity}; {_percent(setting.min_specificity)} was asked",
        chosen.note,
    ]
    return "\n".join(lines).rstrip()


def _cells(figures: ScreenFigures) -> list[str]:
    """A simulated figure comes with its 95% interval."""
    cells = []
    for value, (low, high), scale, digits, unit in (
        (figures.expected_tests, figures.tests_interval, 1, 1, ""),
        (figures.sensitivity, figures.sensitivity_interval, 100, 1, "%"),
        (figures.specificity, figures.specificity_interval, 100, 2, "%"),
    ):
        shown, error = (
            f"{scale * it:,.{digits}f}" for it in (value, max(value - low, high - value))
        )
        cells.append(shown + unit + f" ±{error}" * (high - low > 1e-6))
    return cells


def _tables(chosen: ScreenPlan, facts: dict[str, Any]) -> str:
    def lines(schemes: dict[str, ScreenFigures]) -> str:
        rows = [
            [
                "this plan" if name == "plan" else figures.scheme,
                figures.rounds,
                _cells(figures)[0],
                "{:,}-{:,}".format(*figures.tests_range),
                *_cells(figures)[1:],
                f"{figures.transfers:,.0f}",
            ]
            for name, figures in schemes.items()
        ]
        columns = ["Rounds", "Tests", "9 in 10", "Sensitivity", "Specificity", "Transfers"]
        return table(rows, ["Scheme", *columns])

    return (
        f"\n\n{lines({'plan': chosen.figures, **facts['comparison']})}"
        f"\n\nIf the prevalence is twice as high:\n{lines(facts['at_twice_the_prevalence'])}"
        "\n\n± gives the 95% interval of a simulated figure. The others are exact."
    )


@screen.command(short_help="Read results, and write the next round or the report.")
@click.argument("folder", type=click.Path())
@click.argument("results", nargs=-1, type=click.Path())
@results_options
@click.option("--round", type=int, help="The round of RESULTS, which then replace any that it has.")
@click.option("--plate", type=int, help="The plate of RESULTS, if they do not name it.")
@click.option("--shared-plate", is_flag=True, help="Other work fills the plan's empty wells.")
@click.option("--withdraw", is_flag=True, help="Plan the awaited round anew, as it was not run.")
@click.option("--extra-round", is_flag=True, help="After the last round, retest the open samples.")
@click.option("-o", "--output", type=click.Path(), help="A copy of the report: .csv, .xlsx, .json.")
@force_option
@json_option
def solve(folder: str, output: str | None, as_json: bool, **arguments: Any) -> int:
    """Read a round's RESULTS, by well or by pool, and write the next round or the report.

    Without RESULTS, say where the screen stands.

    \b
    Example:
      designkit screen solve monday export.xlsx --ct 38

    Exit status: 0 if every sample has its call; 3 if a round awaits results, or a sample is
    unresolved.
    """
    step = recover.screening.solve(folder, report=output, **arguments)
    for reading in step.readings:
        notice(reading)
    if step.result is None:
        return report(_step_facts(step), _next_step(step, folder), as_json, "uncertain")
    facts = _step_facts(step) | _result_facts(step.result, step.samples)
    return report(facts, _final_text(facts, folder), as_json, facts["status"])


def _step_facts(step: ScreenStep) -> dict[str, Any]:
    return {name: getattr(step, name) for name in ("round", "pools", "awaited", "files")}


def _result_facts(result: ScreenResult, samples: tuple[str, ...]) -> dict[str, Any]:
    lists = ("positives", "unresolved", "doubtful")
    return {
        "status": "uncertain" if result.unresolved else "confident",
        "samples": samples,
        **vars(result),
        **{name: named(samples, getattr(result, name)) for name in lists},
    }


def _next_step(step: ScreenStep, folder: str) -> str:
    files = [f"  {path}" for path in step.files]
    files[8:-1] = [f"  and {len(files) - 9} more"] if len(files) > 10 else files[8:-1]
    plates = textwrap.shorten(", ".join(step.awaited), 120, placeholder=" ...")
    return "\n".join(
        [
            f"Round {step.round} has {step.pools:,} test{'s' * (step.pools > 1)}:",
            *files,
            f"Results are awaited for {plates}. Then run:",
            f"  designkit screen solve {shlex.quote(folder)} RESULTS",
        ]
    )


def _final_text(facts: dict[str, Any], folder: str) -> str:
    probabilities = dict(zip(facts["samples"], facts["probabilities"].tolist(), strict=True))

    def weighed(names: list[str]) -> str:
        # A probability is never rounded up to 1.
        return listed([f"{name} ({min(probabilities[name], 0.999):.3f})" for name in names])

    open_samples = facts["unresolved"] + facts["doubtful"]
    negatives = len(probabilities) - len(facts["positives"]) - len(facts["unresolved"])
    low, high = (f"{100 * share:.2g}%" for share in facts["prevalence_interval"])
    lines = [
        f"Finished: {len(probabilities):,} samples took {facts['tests']:,} tests in "
        f"{facts['rounds']} round{'s' * (facts['rounds'] > 1)}.",
        f"Positive:   {weighed(facts['positives'])}",
        f"Unresolved: {weighed(facts['unresolved'])}",
        f"Negative:   {negatives:,}",
        *[f"Doubtful:   {weighed(facts['doubtful'])}"] * bool(facts["doubtful"]),
        f"Prevalence: {100 * facts['prevalence']:.2f}% (95% interval {low} to {high})",
        *facts["notes"],
        f"Report:     {', '.join(map(str, facts['files']))}",
    ]
    if open_samples:
        command = f"designkit screen solve {shlex.quote(folder)} --extra-round"
        lines.append(f"To test the open samples again, where their volume allows: {command}")
    return "\n".join(lines)
