"""Typed JSON, the notation of every file that designkit stores."""

from fractions import Fraction
from pathlib import PurePath
from typing import Any, TypeVar

import msgspec

from verifiers.errors import InputError

Document = TypeVar("Document")


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Fraction | PurePath) else value.tolist()


def to_builtins(value: object) -> Any:
    """Turn structs, dataclasses, enums, fractions and NumPy values into dicts, lists and so on."""
    return msgspec.to_builtins(value, enc_hook=_plain)


def to_json(value: object) -> bytes:
    """Compact JSON of anything that ``to_builtins`` takes."""
    return msgspec.json.encode(value, enc_hook=_plain)


def from_json(data: bytes | str, schema: type[Document], what: str) -> Document:
    """Decode and type-check ``data``. ``what`` names the file in an error message."""
    try:
        return msgspec.json.decode(data, type=schema)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"{what} is not valid: {error}") from None
