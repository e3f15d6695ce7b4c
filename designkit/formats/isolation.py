"""Running a library's compiled parser where a damaged file cannot take Python down with it.

SciPy's MATLAB reader can crash on a damaged file, and calamine aborts when it cannot allocate.
"""

import faulthandler
import os
import pickle
import signal
import warnings
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from verifiers.errors import InputError

Parsed = TypeVar("Parsed")


def isolated(parse: Callable[[], Parsed], kind: str) -> Parsed:
    """Return ``parse()``, computed in a child process where the system can fork one."""
    outcome = _in_child(parse) if hasattr(os, "fork") else _attempt(parse)
    if isinstance(outcome, InputError):
        raise outcome
    if outcome is None:
        raise InputError(f"this is not a readable {kind} file: it is damaged or of another kind")
    return outcome


def _attempt(parse: Callable[[], Any]) -> Any:
    try:
        return parse()
    except InputError as error:
        return error
    except PermissionError as error:
        return InputError(error.strerror)
    except Exception:
        # These parsers meet damage with whichever exception the failing line happens to raise.
        return None


def _in_child(parse: Callable[[], Any]) -> Any:
    receiving, sending = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child == 0:
        os.close(receiving)
        _serve(parse, sending)
    os.close(sending)
    try:
        with os.fdopen(receiving, "rb") as stream:
            # This is our own child's answer. Nothing in the user's file is ever unpickled.
            return pickle.load(stream)
    except (EOFError, pickle.UnpicklingError):
        return None
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _serve(parse: Callable[[], Any], sending: int) -> NoReturn:
    try:
        faulthandler.disable()
        warnings.simplefilter("ignore")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        with os.fdopen(sending, "wb") as stream:
            pickle.dump(_attempt(parse), stream, pickle.HIGHEST_PROTOCOL)
    finally:
        os._exit(0)
