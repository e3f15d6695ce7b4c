"""Where entries are, and how they are listed and found."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from designkit.files import PathLike
from designkit.store.entry import SHIPPED, SUFFIX, Entry, read_entry
from verifiers.claims import RUFF, Claim
from verifiers.conditions import serves
from verifiers.errors import InputError

if TYPE_CHECKING:
    from designkit.design import Design

FOLDER_VARIABLE = "DESIGNKIT_CATALOG"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def user_folder(folder: PathLike | None = None) -> Path:
    """Where the user's entries are.

    Parameters
    ----------
    folder : path, optional
        By default $DESIGNKIT_CATALOG, or else ``designkit/catalog`` in the user's data folder.

    Returns
    -------
    pathlib.Path
        It need not exist.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.catalog.user_folder("lab").name
    'lab'
    """
    chosen = folder or os.environ.get(FOLDER_VARIABLE)
    return Path(chosen).expanduser() if chosen else user_data_path("designkit") / "catalog"


def entries(
    claim: Claim | None = None,
    *,
    kind: str | None = None,
    min_columns: int | None = None,
    max_rows: int | None = None,
    folder: PathLike | None = None,
    superseded: bool = False,
) -> list[Entry]:
    """The shipped entries and the user's, by claim and size. Nothing is built.

    A damaged entry is left out, with a warning.

    Parameters
    ----------
    claim : Claim, optional
        Keep those whose own claim implies it.
    kind : str, optional
        Keep those whose claim is of this kind, such as "cff".
    min_columns, max_rows : int, optional
    folder : path, optional
        Your catalog, as for ``user_folder``.
    superseded : bool
        Also list the shipped entries that another one beats. They stay, so that names last.

    Returns
    -------
    list of Entry

    Examples
    --------
    >>> import designkit as dk
    >>> [entry.name for entry in dk.catalog.entries(dk.CoverFree(t=2), kind="cff", max_rows=9)]
    ['cff-t2-9x12']
    """
    listed = list(filter(None, (_read_unless_damaged(*file) for file in entry_files(folder))))
    beaten = {} if superseded else successors(listed)
    chosen = [
        entry
        for entry in listed
        if entry.name not in beaten
        and kind in (None, entry.claim.kind)
        and entry.columns >= (min_columns or 0)
        and (max_rows is None or entry.rows <= max_rows)
        and (claim is None or _satisfies(entry, claim))
    ]
    return sorted(chosen, key=lambda e: (_claim_text(e.claim), e.rows, e.columns, e.name))


def successors(listed: Iterable[Entry]) -> dict[str, Entry]:
    """By name, for each shipped entry that is beaten, a shipped one that beats it and is not.

    It has the same claim, no more rows and no fewer columns.
    """
    widest: dict[Claim, Entry] = {}
    beaten = {}
    for entry in sorted((e for e in listed if e.is_shipped), key=lambda e: (e.rows, -e.columns)):
        widest_so_far = widest.get(entry.claim)
        if widest_so_far and widest_so_far.columns >= entry.columns:
            beaten[entry.name] = widest_so_far
        else:
            widest[entry.claim] = entry
    return beaten


def has(name: str, folder: PathLike | None = None) -> bool:
    """Whether there is an entry of this name.

    Parameters
    ----------
    name : str
    folder : path, optional
        Your catalog, as for ``user_folder``.

    Returns
    -------
    bool

    Examples
    --------
    >>> import designkit as dk
    >>> dk.catalog.has("cff-t2-9x12")
    True
    """
    return bool(_files_called(name, folder))


def find(name: str, folder: PathLike | None = None) -> Entry:
    """The entry of this name. Only its header is read.

    Parameters
    ----------
    name : str
    folder : path, optional
        Your catalog, as for ``user_folder``.

    Returns
    -------
    Entry

    Raises
    ------
    InputError
        If there is no such entry, or its file is damaged.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.catalog.find("cff-t2-9x12").max_row_weight
    4
    """
    return read_entry(locate(name, folder))


def get(name: str, folder: PathLike | None = None) -> "Design":
    """The design of this name. A name that was released always gives the same matrix.

    Parameters
    ----------
    name : str
    folder : path, optional
        Your catalog, as for ``user_folder``.

    Returns
    -------
    Design

    Raises
    ------
    InputError
        If there is no such entry, or its file is damaged, or its claim is false.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.catalog.get("cff-t2-9x12").shape
    (9, 12)
    """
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
    return serves(known, entry.columns, wanted)
