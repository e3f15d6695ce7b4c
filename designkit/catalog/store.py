"""Where entries are, and how they are listed and found."""

import logging
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from designkit.catalog.entry import SHIPPED, SUFFIX, Entry, read_entry
from designkit.files import PathLike
from verifiers.claims import RUFF, Claim
from verifiers.conditions import Cover, implies
from verifiers.errors import InputError

if TYPE_CHECKING:
    from designkit.design import Design

FOLDER_VARIABLE = "DESIGNKIT_CATALOG"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def user_folder(folder: PathLike | None = None) -> Path:
    """``folder``, or else $DESIGNKIT_CATALOG, or else one in the user's data folder."""
    chosen = folder or os.environ.get(FOLDER_VARIABLE)
    return Path(chosen).expanduser() if chosen else user_data_path("designkit") / "catalog"


def entries(
    claim: Claim | None = None,
    *,
    kind: str | None = None,
    min_columns: int | None = None,
    max_rows: int | None = None,
    folder: PathLike | None = None,
) -> list[Entry]:
    """The shipped entries and the user's, by claim and size. Nothing is built.

    ``claim`` keeps those whose own claim implies it. A damaged entry is left out, with a warning.
    """
    listed = (_read_unless_damaged(*file) for file in entry_files(folder))
    chosen = [
        entry
        for entry in listed
        if entry
        and kind in (None, entry.claim.kind)
        and entry.columns >= (min_columns or 0)
        and (max_rows is None or entry.rows <= max_rows)
        and (claim is None or _satisfies(entry, claim))
    ]
    return sorted(chosen, key=lambda e: (_claim_text(e.claim), e.rows, e.columns, e.name))


def has(name: str, folder: PathLike | None = None) -> bool:
    """Whether there is an entry of this name."""
    return bool(_files_called(name, folder))


def find(name: str, folder: PathLike | None = None) -> Entry:
    """The entry of this name."""
    return read_entry(locate(name, folder))


def get(name: str, folder: PathLike | None = None) -> "Design":
    """The design of this name."""
    return find(name, folder).build()


def locate(name: str, folder: PathLike | None) -> Path:
    if files := _files_called(name, folder):
        return files[0]
    from difflib import get_close_matches

    near = get_close_matches(name[:100], [Path(path).stem for path, _ in entry_files(folder)])
    hint = f"did you mean {' or '.join(near)}?" if near else "see `designkit catalog list`"
    raise InputError(f"there is no catalog entry {name!r}; {hint}")


def _files_called(name: str, folder: PathLike | None) -> list[Path]:
    """The user's entry comes first, so that a later release cannot change what its name means."""
    places = (user_folder(folder), SHIPPED) if NAME.fullmatch(name) else ()
    return [path for place in places if (path := place / (name + SUFFIX)).is_file()]


def entry_files(folder: PathLike | None) -> list[tuple[str, tuple[int, ...]]]:
    """The path of each entry, with numbers that change when the file does."""
    return list({**dict(_scan(SHIPPED)), **dict(_scan(user_folder(folder)))}.values())


def _scan(folder: Path) -> Iterator[tuple[str, tuple[str, tuple[int, ...]]]]:
    for file in os.scandir(folder) if folder.is_dir() else ():
        if (
            file.name.endswith(SUFFIX)
            and NAME.fullmatch(file.name[: -len(SUFFIX)])
            and file.is_file()
        ):
            try:
                facts = file.stat()
            except FileNotFoundError:  # another process has just removed it
                continue
            yield file.name, (file.path, (facts.st_ino, facts.st_mtime_ns, facts.st_size))


@lru_cache(maxsize=2**14)
def _read_unless_damaged(path: str, version: tuple[int, ...]) -> Entry | None:
    try:
        return read_entry(path)
    except InputError as error:
        logging.getLogger("designkit").warning("Warning: %s", error)
        return None


_claim_text = lru_cache(maxsize=1024)(str)


def _satisfies(entry: Entry, claim: Claim) -> bool:
    weight = entry.max_column_weight
    if isinstance(claim, RUFF) and {entry.min_column_weight, claim.weight or weight} != {weight}:
        return False
    known, wanted = entry.claim.condition(entry.rows, weight), claim.condition(entry.rows, weight)
    if isinstance(known, Cover):  # on few columns it promises less than it says
        return known == wanted or implies(known.capped(entry.columns), wanted)
    return known == wanted or (entry.columns > known.sparsity and implies(known, wanted))
