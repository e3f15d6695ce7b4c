"""The ``designkit`` command: finds its subcommands, and turns errors into one line."""

import io
import logging
import os
import signal
import sys
from pkgutil import resolve_name

import click

from designkit.startup import collect_garbage_seldom
from verifiers.errors import InputError

# Command modules import only click at the top, so that listing them all stays quick.
COMMANDS = {
    "generate": "designkit.cli.generate:generate",
    "verify": "designkit.cli.verify:verify",
    "check": "designkit.cli.verify:check",
    "export": "designkit.cli.verify:export",
    "inspect": "designkit.cli.inspect:inspect",
    "classify": "designkit.cli.classify:classify",
    "isomorphic": "designkit.cli.classify:isomorphic",
    "search": "designkit.cli.search:search",
    "table": "designkit.cli.table:table",
    "catalog": "designkit.cli.catalog:catalog",
    "convert": "designkit.cli.convert:convert",
    "decode": "recover.cli.decode:decode",
    "estimate": "recover.cli.estimate:estimate",
    "mixture": "recover.cli.mixture:mixture",
    "screen": "recover.cli.screen:screen",
    "plot": "recover.cli.plot:plot",
}
BAD_INPUT = 2
INTERNAL_ERROR = 70
# As a shell reports the signals: 128 and their number.
INTERRUPTED = 130
BROKEN_PIPE = 141


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None


@click.group("designkit", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="designkit-cff")
def root() -> None:
    """Build, certify and decode pooling designs and other cover-free matrices.

    \b
    Example:
      designkit generate cff -t 3 -n 384 -o design.csv
      designkit verify cff design.csv -t 3
      designkit decode design.csv results.csv

    \b
    Exit status: 0 holds, unique or confident; 1 fails, ambiguous or
    inconsistent; 2 bad usage or input, or a failed control; 3 undecided,
    unproved or uncertain.
    """


def run(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status."""
    try:
        return root.main(arguments, "designkit", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        _complain(error.format_message())
    except SystemExit as ending:
        # click answers a broken pipe with status 1, which here would mean "the claim fails".
        if ending.code == 1:
            return BROKEN_PIPE
        raise
    except InputError as error:
        _complain(str(error))
    except OSError as error:
        _complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _complain("this job needs more memory than the machine has")
    except click.Abort:
        click.echo("Interrupted.", err=True)
        return INTERRUPTED
    return BAD_INPUT


def _complain(message: str) -> None:
    click.echo(f"Error: {' '.join(message.split())}", err=True)


def main() -> None:
    """The installed entry point."""
    # No command multiplies large dense matrices, and starting BLAS threads slows every one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_garbage_seldom()
    # Whatever keeps its work on Ctrl-C does so too when a scheduler ends the job.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("designkit").setLevel(logging.INFO)
    try:
        sys.exit(run())
    except Exception:
        # Python's own status for a crash is 1, which here would mean "the claim fails".
        logging.exception("This is a fault in designkit; please report it.")
        sys.exit(INTERNAL_ERROR)
