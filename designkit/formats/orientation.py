"""Whether a file's rows are pools or samples."""

import re
from collections.abc import Sequence

from designkit.formats.found import Found
from verifiers.errors import InputError

# The corner cell of the tables that we write.
CORNER = "pool\\sample"

_POOL = re.compile(r"(pool|test|query|queries)s?(?![a-z])", re.IGNORECASE)
_SAMPLE = re.compile(
    r"(sample|item|specimen|patient|subject|individual|compound)s?(?![a-z])", re.IGNORECASE
)


def names_pools(text: str) -> bool | None:
    """True for words such as "Pool 3", False for "sample_id", and None for any other."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:40])
    return True if _POOL.match(text) else False if _SAMPLE.match(text) else None


def has_pools_as_rows(found: Found) -> bool:
    """Go by the format, then the labels, the heading, and last the shape: pools are the fewer."""
    design = found.design
    if found.pools_as_rows is not None:
        return found.pools_as_rows
    rows = design.row_labels if design.has_row_labels else [""]
    columns = design.column_labels if design.has_column_labels else [""]
    by_rows, by_columns = _all_name_pools(rows), _all_name_pools(columns)
    if by_rows != by_columns:
        return not by_columns if by_rows is None else by_rows
    by_heading = names_pools(found.heading)
    if by_heading is not None and not _may_head_the_columns(found, by_heading):
        return by_heading
    if {initial := _initial(rows), _initial(columns)} == {"P", "S"}:
        return initial == "P"
    if design.shape[0] > design.shape[1] or by_heading is not None:
        raise InputError(
            "it has {} rows and {} columns, and does not say which are the pools; give --transpose "
            "if its rows are samples, or --no-transpose to read it as it is "
            "(transpose=True or False)".format(*design.shape)
        )
    return True


def _may_head_the_columns(found: Found, says_pools: bool) -> bool:
    """A corner cell "Sample" can also name the numbers beside it, and the shape suggests so."""
    design = found.design
    pools, samples = design.shape if says_pools else design.shape[::-1]
    over_numbers = found.layout == "matrix" and not design.has_column_labels
    fits_rows = _initial(design.row_labels) == found.heading[0].upper()
    return pools > samples and over_numbers and not fits_rows


def _all_name_pools(labels: Sequence[str]) -> bool | None:
    kinds = set(map(names_pools, labels[:100]))
    return kinds.pop() if len(kinds) == 1 else None


def _initial(labels: Sequence[str]) -> str:
    """The letter of labels such as P1, P2 and so on."""
    letters = {label.upper().rstrip("0123456789_- ") for label in labels[:100]}
    return letters.pop() if len(letters) == 1 else ""
