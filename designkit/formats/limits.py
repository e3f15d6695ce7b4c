"""What is too large to read, checked before the memory is spent."""

import math
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from designkit.files import PathLike
from verifiers.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_SIDE = 20_000_000
MAX_CELLS = 2_000_000_000
MAX_SHEET_CELLS = 30_000_000


def check_shape(shape: Sequence[int], stored: int | None = None) -> None:
    """``stored`` is the number of entries that a sparse matrix holds."""
    if len(shape) != 2 or min(shape) < 1:
        raise InputError(f"a matrix needs rows and columns, but the shape is {tuple(shape)}")
    if max(shape) > MAX_SIDE or (math.prod(shape) if stored is None else stored) > MAX_CELLS:
        raise InputError(
            f"a matrix of {shape[0]:,} x {shape[1]:,} is past the limit of "
            f"{MAX_SIDE:,} a side and {MAX_CELLS:,} stored entries"
        )


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"its {size:,} bytes of data are past the limit of {MAX_BYTES:,}")


def check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))


@contextmanager
def opening(source: PathLike) -> Iterator[Path]:
    """Check that ``source`` can be read, and put its name before every complaint about it."""
    path = Path(source)
    try:
        if path.is_dir():
            raise InputError("this is a folder, not a file")
        if path.is_char_device():
            raise InputError("this is a device, not a file")
        check_bytes(path.stat().st_size)
        if path.is_file() and not path.stat().st_size:
            raise InputError("the file is empty")
        yield path
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
