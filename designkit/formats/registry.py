"""Every design format by its suffix, and the two functions that use them."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Literal

from designkit.design import Design, Reading
from designkit.design_like import DesignLike, as_design
from designkit.files import PathLike, atomic_write, opening, refuse_input_as_output
from designkit.formats import arrays, document, gap, matrix, members, pipetting, sheets, tabular
from designkit.formats.found import Found, Hints
from designkit.formats.manifest import ManifestLike, as_manifest
from designkit.formats.orientation import has_pools_as_rows
from designkit.formats.table import DELIMITERS
from designkit.limits import MAX_BYTES, check_shape
from verifiers.errors import InputError

TABLES = (*DELIMITERS, ".xlsx")
# Any other suffix is read as a table in text.
READERS: dict[str, Callable[[Path, Hints], Found]] = {
    **dict.fromkeys((*TABLES, *sheets.SUFFIXES, ".m", ".g", ".gap"), tabular.read_design_table),
    ".json": document.read_json,
    ".npy": arrays.read_npy,
    ".npz": arrays.read_npz,
    ".mat": arrays.read_mat,
    ".mtx": arrays.read_mtx,
}
WRITERS: dict[str, Callable[[Design, BinaryIO], None]] = {
    ".json": document.write_json,
    ".npy": arrays.write_npy,
    ".npz": arrays.write_npz,
    ".mat": arrays.write_mat,
    ".mtx": arrays.write_mtx,
    ".m": tabular.write_literal,
    **dict.fromkeys((".g", ".gap"), gap.write_gap),
}
_LAYOUTS = {
    "matrix": matrix.matrix_rows,
    "pools": members.pool_rows,
    "samples": members.sample_rows,
}


def load(
    source: PathLike,
    transpose: bool | None = None,
    *,
    labels: Literal["top", "left", "both", "none"] | None = None,
    layout: Literal["matrix", "list"] | None = None,
    sheet: str | None = None,
    variable: str | None = None,
    pool_column: str | int | None = None,
    sample_column: str | int | None = None,
) -> Design:
    """Read a design from a file or, if there is no such file, from the catalog.

    Parameters
    ----------
    source : path or catalog name
    transpose : bool, optional
        True if the file's rows are samples, False if they are pools.
    labels : str, optional
        Where a table has its labels.
    layout : str, optional
        Whether the file holds a matrix, or lines that list their members.
    sheet, variable : str, optional
        Which sheet of a workbook, or which matrix of a .mat, .npz or JSON file.
    pool_column, sample_column : str or int, optional
        The two columns that pair pools with samples, by heading or by number from 1.

    Returns
    -------
    Design
        Its ``reading`` says how the file was read.

    Raises
    ------
    InputError
        If a cell cannot be read, or the file leaves something open. The message names the option.

    Examples
    --------
    >>> import pathlib, tempfile, designkit as dk
    >>> path = pathlib.Path(tempfile.mkdtemp(), "design.txt")
    >>> _ = path.write_text("Pool 1: Ann, Bo\\nPool 2: Bo, Cy\\n")
    >>> dk.load(path).to_numpy().tolist()
    [[1, 1, 0], [0, 1, 1]]
    """
    _check_choice("labels", labels, (None, "top", "left", "both", "none"))
    _check_choice("layout", layout, (None, "matrix", "list"))
    if not os.path.lexists(source):
        return _oriented(_from_catalog(os.fspath(source)), source, transpose)
    hints = Hints(labels, layout, sheet, variable, pool_column, sample_column)
    with opening(source) as path:
        read = READERS.get(path.suffix.lower(), tabular.read_design_table)
        return _oriented(read(path, hints), source, transpose)


def _check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(filter(None, choices))}, not {value!r}")


def _from_catalog(name: str) -> Found:
    if Path(name).suffix.lower() in READERS:
        raise InputError(f"{name}: no such file")
    from designkit.catalog import store

    if not store.has(name):
        raise InputError(f"{name}: no such file or catalog entry")
    return Found(store.get(name), "catalog entry", pools_as_rows=True)


def _oriented(found: Found, source: PathLike, transpose: bool | None) -> Design:
    transposed = not has_pools_as_rows(found) if transpose is None else transpose
    design = found.design.transpose() if transposed else found.design
    reading = Reading(
        source=os.fspath(source),
        layout=found.layout,
        shape=design.shape,
        transposed=transposed,
        row_labels=design.has_row_labels,
        column_labels=design.has_column_labels,
        notes=found.notes,
        wells=() if transposed else found.wells,
    )
    return design.with_reading(reading)


def writable_format(path: PathLike) -> str:
    """The suffix by which ``save`` would go. Long jobs call this first, to fail early."""
    if (suffix := Path(path).suffix.lower()) not in (known := (*TABLES, *WRITERS)):
        raise InputError(f"cannot write {path}: its name must end in one of {' '.join(known)}")
    return suffix


def save(
    design: DesignLike,
    path: PathLike,
    force: bool = False,
    *,
    layout: Literal["matrix", "pools", "samples", "pipetting"] = "matrix",
    plate: int = 96,
    samples: ManifestLike | None = None,
    fill: Literal["rows", "columns"] = "rows",
    volume: float | None = None,
) -> None:
    """Write a design, whole or not at all, with its labels. Only .json keeps the provenance.

    Parameters
    ----------
    design : DesignLike
    path : path
        Its suffix names the format.
    force : bool
        Replace an existing file.
    layout : str
        For a table: the matrix, each pool's samples, each sample's pools, or one transfer a line.
    plate, samples, fill, volume
        For a pipetting list: the wells of a plate, the manifest that gives the source wells, the
        order in which pools fill a plate, and the microlitres of a transfer.

    Raises
    ------
    InputError
        If the file exists or cannot be written, or if ``load`` could not read it back.

    Examples
    --------
    >>> import tempfile, designkit as dk
    >>> path = tempfile.mkdtemp() + "/design.csv"
    >>> dk.save([[1, 1, 0], [0, 1, 1]], path, layout="pools")
    >>> dk.load(path).shape
    (2, 3)
    """
    _check_choice("layout", layout, (*_LAYOUTS, "pipetting"))
    design, suffix = as_design(design), writable_format(path)
    if layout != "matrix" and suffix not in TABLES:
        raise InputError(f"the layout {layout} needs a table, such as a .csv or .xlsx file")
    if layout == "pipetting":
        refuse_input_as_output(path, samples if isinstance(samples, str | os.PathLike) else None)
        manifest = None if samples is None else as_manifest(samples)
        rows = pipetting.pipetting_rows(design, plate, manifest, fill, volume)
    elif samples is not None or volume is not None or fill != "rows":
        raise InputError("a manifest, a fill order and a volume are for the layout pipetting")
    else:
        rows = _LAYOUTS[layout](design)
    _refuse_unreadable(design, path, suffix, layout)
    with atomic_write(path, force, MAX_BYTES) as stream:
        if suffix in TABLES:
            tabular.write_design_table(design, rows, stream, suffix)
        else:
            WRITERS[suffix](design, stream)


def _refuse_unreadable(design: Design, path: PathLike, suffix: str, layout: str) -> None:
    """Apply the limits of ``load`` before the time is spent."""
    is_dense = layout == "matrix" and suffix in (*TABLES, ".npy", ".m")
    try:
        check_shape(design.shape, None if is_dense else design.matrix.nnz)
        if is_dense and suffix == ".xlsx":
            sheets.check_extent(design.shape[0] + 1, design.shape[1] + 1)
    except InputError as error:
        advice = "; a .npz file stores only the ones" * is_dense
        raise InputError(
            f"cannot write {path}, which could not be read back: {error}{advice}"
        ) from None
