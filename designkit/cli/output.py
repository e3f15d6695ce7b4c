"""Results go to standard output, and progress to standard error."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click

_EXIT_STATUS = {
    **dict.fromkeys(["holds", "unique", "confident"], 0),
    **dict.fromkeys(["fails", "ambiguous", "inconsistent"], 1),
    **dict.fromkeys(["undecided", "unproved", "uncertain"], 3),
}
_QUIET_SECONDS = 2
_MOST_LISTED = 40


def notice(text: str) -> None:
    """Keep ``text`` for standard error until there is output, so that an error stands alone."""
    click.get_current_context().meta.setdefault("notices", []).append(text)


def _show_notices() -> None:
    for text in click.get_current_context().meta.pop("notices", []):
        click.echo(text, err=True)


def report(result: object, text: str, as_json: bool, status: str = "holds") -> int:
    """Print ``result`` as JSON, or ``text``. A command returns what this does: its exit status."""
    from verifiers.documents import to_json

    _show_notices()
    if as_json:  # in ASCII, which every encoding of the output can carry
        text = re.sub(
            r"[^\0-\x7f]+", lambda run: json.dumps(run[0])[1:-1], to_json(result).decode()
        )
    click.echo(text)
    return _EXIT_STATUS[status]


def named(labels: Sequence[str], positions: Iterable[int]) -> list[str]:
    """Commands name rows and columns by their labels."""
    return [labels[position] for position in positions]


def listed(names: Sequence[str]) -> str:
    """The first few, for a line of text."""
    more = len(names) - _MOST_LISTED
    shown = ", ".join(names[:_MOST_LISTED]) or "none"
    return f"{shown} and {more:,} more (see --json)" if more > 0 else shown


def table(rows: Iterable[Sequence[object]], headers: Sequence[str] = ()) -> str:
    """Aligned columns. Labels such as 007 stay as they are."""
    from tabulate import tabulate

    style = "simple" if headers else "plain"
    return tabulate(list(rows), headers, tablefmt=style, disable_numparse=True)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a ``progress(done, total)`` callback, which draws on a terminal if the job is long."""
    start = time.monotonic()
    bar: Any = None

    def progress(done: int, total: int) -> None:
        nonlocal bar
        if time.monotonic() - start < _QUIET_SECONDS:
            return
        if bar is None:
            from tqdm import tqdm

            _show_notices()
            made = tqdm(
                desc=description,
                total=total,
                initial=done,
                leave=False,
                mininterval=1,
                disable=None,
            )
            bar = stack.enter_context(made)
        bar.total = total
        bar.update(done - bar.n)

    with ExitStack() as stack:
        yield progress
