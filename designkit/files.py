"""Writing a file so that a kill or a full disk loses nothing."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from verifiers.errors import InputError

PathLike = str | os.PathLike[str]


def refuse_existing(path: PathLike, force: bool = False) -> None:
    """Long jobs call this first, so that they do not find out only once the work is done."""
    if not force and os.path.lexists(path):
        raise InputError(f"{path} exists; replace it with --force (force=True in Python)")
    if not Path(path).parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {Path(path).parent} does not exist")


@contextmanager
def atomic_write(path: PathLike, force: bool = False) -> Iterator[BinaryIO]:
    """Yield a binary stream whose content appears at ``path`` whole, or not at all."""
    refuse_existing(path, force)
    target = Path(path).resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        refuse_existing(path, force)
        partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        partial.unlink(missing_ok=True)
