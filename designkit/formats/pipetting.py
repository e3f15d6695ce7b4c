"""The pipetting list: one transfer a line, from a sample's well to a pool's well."""

from collections.abc import Iterator
from string import ascii_uppercase

import numpy as np

from designkit.design import Design
from designkit.formats.found import Found
from designkit.formats.lists import from_lists, natural
from designkit.formats.tables import Cells, Row, clean
from verifiers.errors import InputError

HEADER = ["sample", "source plate", "source well", "pool", "destination plate", "destination well"]
WELLS_ACROSS = {24: 6, 48: 8, 96: 12, 384: 24}


def pipetting_rows(design: Design, plate: int = 96) -> Iterator[Cells]:
    """Plates fill row by row. An unused sample or an empty pool gets a half-blank line."""
    if plate not in WELLS_ACROSS:
        raise InputError(f"a plate has 24, 48, 96 or 384 wells, not {plate}")
    matrix, nowhere = design.matrix, ["", "", ""]
    pools = [[label, *_well(row, plate)] for row, label in enumerate(design.row_labels)]
    yield HEADER
    for column, label in enumerate(design.column_labels):
        rows = matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]
        for pool in [pools[row] for row in rows] or [nowhere]:
            yield [label, *_well(column, plate), *pool]
    for row in np.setdiff1d(np.arange(len(pools)), matrix.indices):
        yield [*nowhere, *pools[row]]


def _well(position: int, plate: int) -> tuple[int, str]:
    full_plates, place = divmod(position, plate)
    down, across = divmod(place, WELLS_ACROSS[plate])
    return full_plates + 1, f"{ascii_uppercase[down]}{across + 1}"


def read_pipetting(body: list[Row]) -> Found:
    """Pools and samples come in the order of their wells, however the lines were sorted."""
    pools: dict[str, str] = {}
    samples: dict[str, str] = {}
    members: dict[str, list[str]] = {}
    for row in body:
        cells = [*map(clean, row.cells), *[""] * len(HEADER)]
        sample, pool = cells[0], cells[3]
        if sample:
            samples[sample] = " ".join(cells[1:3])
        if pool:
            pools[pool] = " ".join(cells[4:6])
            members.setdefault(pool, []).extend([sample] if sample else [])
    rows, columns = (
        sorted(wells, key=lambda name: natural(wells[name])) for wells in (pools, samples)
    )
    design = from_lists(rows, [members[pool] for pool in rows], columns)
    return Found(design, "pipetting list", pools_as_rows=True)
