"""Running a library's compiled parser where a damaged file cannot take Python down with it.

SciPy's MATLAB reader can crash on a damaged file, and calamine aborts when it cannot allocate.
"""

import faulthandler
import os
import signal
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

from msgspec import DecodeError, msgpack

from verifiers.errors import InputError


def isolated(parse: Callable[[], Any], kind: str) -> Any:
    """Return ``parse()``, computed in a child process where the system can fork one.

    The answer must be made of lists, text, bytes and numbers.
    """
    answer, complaint = _in_child(parse) if hasattr(os, "fork") else _attempt(parse)
    if answer is None:
        damaged = f"this is not a readable {kind} file: it is damaged or of another kind"
        raise InputError(complaint or damaged)
    return answer


def _attempt(parse: Callable[[], Any]) -> tuple[Any, str]:
    try:
        return parse(), ""
    except InputError as error:
        return None, str(error)
    except PermissionError:
        return None, "permission denied"
    except MemoryError:
        return None, "it is damaged, or needs more memory than the machine has"
    except Exception:
        # These parsers meet damage with whichever exception the failing line happens to raise.
        return None, ""


def _in_child(parse: Callable[[], Any]) -> tuple[Any, str]:
    receiving, sending = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child == 0:
        os.close(receiving)
        _serve(parse, sending)
    os.close(sending)
    try:
        with os.fdopen(receiving, "rb") as stream:
            return msgpack.decode(stream.read())
    except DecodeError:
        return None, ""
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _serve(parse: Callable[[], Any], sending: int) -> NoReturn:
    try:
        faulthandler.disable()
        warnings.simplefilter("ignore")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        with os.fdopen(sending, "wb") as stream:
            stream.write(msgpack.encode(_attempt(parse)))
    finally:
        os._exit(0)
