"""The design in an entry: labels, generators, and then one base column a line."""

from typing import Any

import numpy as np

from designkit.catalog import orbits
from designkit.catalog.entry import Entry
from designkit.design import Basis, Design, Provenance
from designkit.formats.limits import check_shape
from verifiers.documents import from_json, to_json
from verifiers.errors import InputError
from verifiers.matrix import Matrix, column_weights, row_weights

_NO_ROWS = "-"
_MOST_PAIRS_OF_ONES = 2**33


def weight_ranges(matrix: Matrix) -> dict[str, Any]:
    """The fields of a header that the planner chooses by."""
    weights, sizes = column_weights(matrix), row_weights(matrix)
    return {
        "min_column_weight": int(weights.min()),
        "max_column_weight": int(weights.max()),
        "min_row_weight": int(sizes.min()),
        "max_row_weight": int(sizes.max()),
    }


def max_overlap(matrix: Matrix) -> int | None:
    from verifiers.compiled import stop_flag
    from verifiers.overlaps import empty_planes, incidence, largest_overlaps

    if max(matrix.nnz, matrix.shape[0]) * matrix.shape[1] > _MOST_PAIRS_OF_ONES:
        return None
    ones, columns = incidence(matrix), np.arange(matrix.shape[1])
    return int(largest_overlaps(ones, columns, empty_planes(ones), stop_flag()).max())


def encode(design: Design) -> str:
    base, generators = orbits.compress(design.matrix, design.provenance.symmetries)
    lines = []
    if design.has_row_labels:
        lines.append(f"row_labels {to_json(design.row_labels).decode()}")
    if design.has_column_labels:
        lines.append(f"column_labels {to_json(design.column_labels).decode()}")
    lines += (f"generator {' '.join(map(str, moves))}" for moves in generators)
    lines += (" ".join(map(str, column)) or _NO_ROWS for column in base)
    return "\n".join(lines)


def decode(body: str, entry: Entry) -> Design:
    labels: dict[str, list[str] | None] = {"row_labels": None, "column_labels": None}
    base, generators = [], []
    for line in body.rstrip().split("\n"):
        key, _, rest = line.partition(" ")
        if key in labels:
            labels[key] = from_json(rest, list[str], f"its list of {key}")
        elif key == "generator":
            generators.append(_numbers(rest))
        else:
            base.append(() if line == _NO_ROWS else _numbers(line))
    matrix = orbits.to_matrix(_expand(base, generators, entry), entry.rows)
    check_shape(matrix.shape, matrix.nnz)
    provenance = Provenance(
        recipe=entry.recipe,
        source=entry.source,
        claim=entry.claim,
        basis=Basis.COMPUTATION,
        seed=entry.seed,
        symmetries=tuple(generators),
    )
    design = Design(
        matrix, labels["row_labels"], labels["column_labels"], provenance, canonical=True
    )
    stated = all(getattr(entry, name) == value for name, value in weight_ranges(matrix).items())
    if not stated or matrix.shape[1] != entry.columns or design.digest != entry.evidence.digest:
        raise InputError("its design is not the one that its header describes")
    return design


def _expand(
    base: list[orbits.Column], generators: list[orbits.Permutation], entry: Entry
) -> list[orbits.Column]:
    if not base or not all(orbits.are_rows(column, entry.rows) for column in base):
        raise InputError(f"it needs columns, each listing rows below {entry.rows:,} in order")
    if entry.columns * max(1, *map(len, base)) * len(generators) > orbits.MAX_STEPS:
        raise InputError(f"its ones times its generators pass the limit of {orbits.MAX_STEPS:,}")
    if not all(orbits.is_permutation(moves, entry.rows) for moves in generators):
        raise InputError("a generator is not a permutation of the rows")
    return orbits.expand(base, generators, entry.columns)


def _numbers(line: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, line.split()))
    except ValueError:
        raise InputError(f"the line {line[:40]!r} is not a list of rows") from None
