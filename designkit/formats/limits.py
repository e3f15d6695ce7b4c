"""What is too large to read, checked before the memory is spent."""

import math
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from designkit.files import PathLike
from verifiers.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_UNPACKED_BYTES = 2**30
MAX_SIDE = 20_000_000
MAX_CELLS = 2_000_000_000
MAX_SHEET_CELLS = 20_000_000
# A side or a sheet larger than this must be backed by entries, or a tiny file could declare it.
MAX_EMPTY = 1_000_000


def check_shape(shape: Sequence[int], stored: int | None = None) -> None:
    """``stored`` is the number of entries that a sparse matrix holds."""
    if len(shape) != 2 or min(shape) < 1:
        raise InputError(f"a matrix needs rows and columns, but the shape is {tuple(shape)}")
    if max(shape) > MAX_SIDE or (math.prod(shape) if stored is None else stored) > MAX_CELLS:
        raise InputError(
            f"a matrix of {shape[0]:,} x {shape[1]:,} is past the limit of "
            f"{MAX_SIDE:,} a side and {MAX_CELLS:,} stored entries"
        )
    if stored is not None:
        check_backed(shape, max(shape), stored)


def check_backed(shape: Sequence[int], size: int, entries: int) -> None:
    if size > max(MAX_EMPTY, 100 * entries):
        raise InputError(
            f"it declares {shape[0]:,} x {shape[1]:,} but holds only {entries:,} entries, "
            "which is past the limit on empty space"
        )


def check_unpacked(size: int, path: Path) -> None:
    if size > max(MAX_UNPACKED_BYTES, path.stat().st_size):
        raise InputError(f"it declares {size:,} bytes, past the limit of {MAX_UNPACKED_BYTES:,}")


def check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), path)


@contextmanager
def opening(source: PathLike) -> Iterator[Path]:
    """Check that ``source`` can be read, and put its name before every complaint about it."""
    path = Path(source)
    try:
        if path.is_dir():
            raise InputError("this is a folder, not a file")
        if path.is_char_device():
            raise InputError("this is a device, not a file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is past the limit of {MAX_BYTES:,} bytes")
        if path.is_file() and not path.stat().st_size:
            raise InputError("the file is empty")
        yield path
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
