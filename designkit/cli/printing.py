"""A design on standard output, for commands that were given no file to write it to."""

from __future__ import annotations

import sys
from typing import Any

import designkit as dk
from designkit.cli.output import named


def print_csv(design: dk.Design) -> None:
    from designkit.formats.registry import writable_format

    write: Any = writable_format("stdout.csv").write
    write(design, sys.stdout.buffer, layout="matrix", plate=96)


def pools(design: dk.Design) -> dict[str, list[str]]:
    """Each pool's samples, for JSON."""
    members = zip(design.row_labels, design.matrix.tolil().rows, strict=True)
    return {label: named(design.column_labels, columns) for label, columns in members}
