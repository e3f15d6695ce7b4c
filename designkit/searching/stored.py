"""Reading the JSON files that searches write."""

from pathlib import Path

from msgspec import Struct

from designkit.files import PathLike
from designkit.formats.limits import opening
from verifiers.documents import Document, from_json
from verifiers.errors import InputError


class _Label(Struct):
    format: str
    version: int


def read_document(path: PathLike, schema: type[Document], name: str, version: int) -> Document:
    with opening(path):
        return parse_document(Path(path).read_text("utf-8-sig", "replace"), schema, name, version)


def parse_document(text: str, schema: type[Document], name: str, version: int) -> Document:
    """Refuse another format or a newer version before looking at the rest."""
    label = from_json(text, _Label, f"this {name}")
    if label.format != name:
        raise InputError(f"this is not a {name}")
    if label.version != version:
        raise InputError(f"it has version {label.version}; upgrade designkit to read it")
    return from_json(text, schema, f"this {name}")
