"""Options that the ``mixture`` commands share."""

from __future__ import annotations

import functools
from typing import Any

import click

import recover
from designkit.cli.options import Command

_MODEL_OPTIONS = {
    "flip": ("mlc", "the chance that an answer is flipped.  [default: 0]"),
    "adversarial": ("mlc", "the share of answers that an adversary flips.  [default: 0]"),
    "sigma": ("mlr", "the standard deviation of the noise.  [default: 0]"),
    "min_magnitude": ("mlr", "the least size of a non-zero entry.  [default: 1]"),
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
    """Add -n, -l and -k, as ``n``, ``components`` and ``sparsity``."""

    def add(command: Command) -> Command:
        option = functools.partial(click.option, type=int, required=required)
        option("-k", "sparsity", help="The most non-zero entries in a vector.")(command)
        option("-l", "components", help="The number of hidden vectors.")(command)
        return option("-n", "n", help="The dimension.")(command)

    return add
