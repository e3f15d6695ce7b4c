"""Settings for the processes that are ours alone: a command, and its workers."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """Collecting among numba's many objects, on import and on exit, slows short runs."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
