"""The arguments that name a design or results and say how to read them."""

import functools
from typing import Any

import click

import designkit as dk
from designkit.cli.options import Command


def design_argument(command: Command) -> Command:
    """Add the DESIGN argument and its reading options, and pass the command a loaded ``design``."""

    @click.argument("design", type=click.Path())
    @click.option("--transpose", is_flag=True, help="The file has items as rows.")
    @functools.wraps(command)
    def with_design(design: str, transpose: bool, **arguments: Any) -> Any:
        return command(design=dk.load(design, transpose=transpose), **arguments)

    return with_design
