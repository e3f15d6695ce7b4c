"""The pipetting list: one transfer a line, from a sample's well to a pool's well."""

from collections import Counter
from collections.abc import Iterator
from string import ascii_uppercase

import numpy as np

from designkit.design import Design
from designkit.formats.found import Found
from designkit.formats.members import from_lists
from designkit.formats.tables import Cells, Row, clean, natural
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


def is_pipetting_header(cells: list[str]) -> bool:
    return len(cells) < 50 and set(HEADER) <= {clean(cell).lower() for cell in cells}


def read_pipetting(header: list[str], body: list[Row]) -> Found:
    """Pools and samples come in the order of their wells, however the lines were sorted."""
    places = [[clean(cell).lower() for cell in header].index(name) for name in HEADER]
    sample_wells: dict[str, str] = {}
    pool_wells: dict[str, str] = {}
    members: dict[str, list[str]] = {}
    for row in body:
        cells = [clean(row.cells[place]) if row.cells[place:] else "" for place in places]
        sample = _locate(cells[:3], sample_wells, row.line)
        if pool := _locate(cells[3:], pool_wells, row.line):
            members.setdefault(pool, []).extend([sample] if sample else [])
    pools, samples = _by_well(pool_wells), _by_well(sample_wells)
    design = from_lists(pools, [members[pool] for pool in pools], samples)
    return Found(design, "pipetting list", pools_as_rows=True)


def _locate(cells: list[str], wells: dict[str, str], line: int) -> str:
    """Note the well of the sample or pool in ``cells``, and return its name."""
    name, plate, well = cells
    if any(cells) and not (all(cells) and well[-1].isdigit()):
        raise InputError(f"line {line} needs a name, a plate and a well, not {cells}")
    if name and wells.setdefault(name, f"{plate} {well}") != f"{plate} {well}":
        raise InputError(f"line {line} puts {name!r} in a second well")
    return name


def _by_well(wells: dict[str, str]) -> list[str]:
    for well, occupants in Counter(wells.values()).most_common(1):
        if occupants > 1:
            raise InputError(f"{occupants} names share the plate and well {well}")
    return sorted(wells, key=lambda name: natural(wells[name]))
