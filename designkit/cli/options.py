"""Options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

import designkit as dk

Command = Callable[..., Any]

_CLAIM_NAMES = {
    "cff": "CoverFree",
    "ruff": "RUFF",
    "robust-cff": "RobustCoverFree",
    "resolvable": "Resolvable",
    "separable": "Separable",
}
KIND = click.Choice(list(_CLAIM_NAMES), case_sensitive=False)
KINDS = """\b
The kinds:
  cff         cover-free family; -t d is d-disjunct, a superimposed code
  separable   the unions of up to t columns all differ
  ruff        robust union-free family
  robust-cff  cover-free, with a margin that is a share of the rows
  resolvable  l hidden sets of up to k items are known from their counts
"""
"""The end of the help of each command that takes a kind."""

CLAIM_OPTIONS = {
    "t": ("-t", int, "The most positives: the d of d-disjunct or d-separable."),
    "r": ("-r", int, "cff, robust-cff: columns that must share a row.  [default: 1]"),
    "margin": (
        "--margin",
        int,
        "cff: a sample's pools that any t others miss; 3 corrects one wrong test, 5 two.",
    ),
    "alpha": ("--alpha", str, "ruff, robust-cff, resolvable: robustness, as 0.25 or 1/4."),
    "weight": ("--weight", int, "ruff: the weight of every column."),
    "components": ("-l", int, "resolvable: the number of hidden sets."),
    "sparsity": ("-k", int, "resolvable: the most items in a set."),
    "distance": (
        "--distance",
        int,
        "resolvable, separable: rows that differ.  [default: 1]",
    ),
    "exactly": ("--exactly", bool, "separable: compare only the sets of exactly t columns."),
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
force_option = click.option("--force", is_flag=True, help="Replace an existing output file.")
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Random seed."
)
proof_format_option = click.option(
    "--format",
    "notation",
    type=click.Choice(["drat", "lrat"], case_sensitive=False),
    default="drat",
    show_default=True,
    help="Of the exported proofs.",
)


def time_limit_option(default: float | None = 60) -> Callable[[Command], Command]:
    return click.option(
        "--time-limit",
        type=click.FloatRange(min=0),
        default=default,
        show_default=True,
        metavar="SECONDS",
        help="Stop after this long and report what is known.",
    )


def claim_options(command: Command) -> Command:
    """Add the KIND argument and its options, and pass the command one ``claim``."""

    @functools.wraps(command)
    def with_claim(kind: str, **arguments: Any) -> Any:
        values = {name: arguments.pop(name) for name in CLAIM_OPTIONS}
        given = {name: value for name, value in values.items() if value is not None}
        return command(claim=to_claim(kind, given), **arguments)

    return click.argument("kind", type=KIND)(parameter_options()(with_claim))


def parameter_options(numbers: Any = int) -> Callable[[Command], Command]:
    """Add an option for each parameter of a claim. Whole numbers take the type ``numbers``."""

    def add(command: Command) -> Command:
        for name, (flag, value_type, text) in reversed(CLAIM_OPTIONS.items()):
            kind = numbers if value_type is int else value_type
            click.option(flag, name, type=kind, is_flag=kind is bool, default=None, help=text)(
                command
            )
        return command

    return add


def to_claim(kind: str, given: dict[str, Any]) -> dk.Claim:
    from msgspec.structs import fields

    claim_type = getattr(dk, _CLAIM_NAMES[kind])
    required = {field.name: field.required for field in fields(claim_type)}
    for name, (flag, *_) in CLAIM_OPTIONS.items():
        if name in given and name not in required:
            raise click.UsageError(f"{kind} does not take {flag}")
        if name not in given and required.get(name):
            raise click.UsageError(f"{kind} needs {flag}")
    return claim_type(**given)
