"""Options that the ``mixture`` commands share."""

from __future__ import annotations

import functools
from typing import Any

import click

import recover
from designkit.cli.options import Command

_MODEL_OPTIONS = {
    "flip": ("mlc", "an upper bound on the probability that an answer is flipped."),
    "adversarial": ("mlc", "the share of answers that an adversary flips.  [default: 0]"),
    "sigma": ("mlr", "the most that the noise's standard deviation can be."),
    "min_magnitude": ("mlr", "the size of the smallest coefficient that must not be missed."),
    "outliers": ("mlr", "the largest share of answers that fit no vector."),
}

confidence_option = click.option(
    "--confidence",
    type=float,
    default=0.99,
    show_default=True,
    help="How sure a confident result must be.",
)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def model_options(command: Command) -> Command:
    """Add --model and its noise options, and pass the command one ``model``."""

    @functools.wraps(command)
    def with_model(model: str, **arguments: Any) -> Any:
        values = {name: arguments.pop(name) for name in _MODEL_OPTIONS}
        given = {name: value for name, value in values.items() if value is not None}
        for name in given:
            if (kind := _MODEL_OPTIONS[name][0]) != model:
                raise click.UsageError(f"{_flag(name)} goes with --model {kind}")
        return command(model=getattr(recover, model.upper())(**given), **arguments)

    for name, (kind, text) in reversed(_MODEL_OPTIONS.items()):
        click.option(_flag(name), type=float, help=f"{kind}: {text}")(with_model)
    return click.option(
        "--model",
        type=click.Choice(["mlc", "mlr"], case_sensitive=False),
        default="mlc",
        show_default=True,
        help="Classifiers answer with a sign, regressions with a number.",
    )(with_model)


def size_options(required: bool = True) -> Command:
    """Add -n, which may be ``required``, and -l and -k, as ``components`` and ``sparsity``."""

    def add(command: Command) -> Command:
        option = functools.partial(click.option, type=int)
        option("-k", "sparsity", help="The most non-zero entries in a vector.")(command)
        option("-l", "components", help="The number of hidden vectors.")(command)
        return option("-n", "n", required=required, help="The dimension.")(command)

    return add


def learner_options(command: Command) -> Command:
    """Add --weights, --min-share and the limits on queries. Those left out are ``None``."""
    for option in (
        click.option("--max-entry", type=float, help="The largest size of an entry in a query."),
        click.option(
            "--entries",
            type=click.Choice(["signed", "nonnegative", "binary"], case_sensitive=False),
            help="What a query may hold; binary is 0 or 1.  [default: signed]",
        ),
        click.option(
            "--min-share",
            type=float,
            help="Rule out a further vector with this share of the answers.  [default: 0.05]",
        ),
        click.option(
            "--weights",
            type=click.Choice(["equal"], case_sensitive=False),
            help="State that all vectors answer equally often.  [default: estimated]",
        ),
    ):
        option(command)
    return command
