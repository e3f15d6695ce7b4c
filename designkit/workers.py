"""Running independent jobs on the local cores, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from designkit.startup import collect_garbage_seldom
from verifiers.deadline import cores
from verifiers.errors import InputError, whole_number

_CONNECT_SECONDS = 10


class Workers(NamedTuple):
    """``run(function, items)`` yields the results in the order of the items."""

    size: int
    run: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@contextmanager
def workers(jobs: int | None, scheduler: str | None, brief: bool) -> Iterator[Workers]:
    """Threads serve ``brief`` work, since a process takes a second to start."""
    count = cores() if jobs is None else whole_number("jobs", jobs, maximum=4096)
    if scheduler is not None:
        with _connect(scheduler) as client:
            yield Workers(_threads(client), partial(_on_cluster, client))
    elif count == 1:
        yield Workers(1, map)
    else:
        from joblib import Parallel, delayed

        backend = "threading" if brief else "loky"
        settings = {"return_as": "generator", "batch_size": 1, "pre_dispatch": "n_jobs"}
        if not brief:
            settings |= {"initializer": _start_worker, "initargs": (os.getpid(),)}
        # After Ctrl-C, joblib would advise the user on the results that were left unused.
        warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")
        try:
            with Parallel(count, backend, **settings) as parallel:
                if not brief:
                    with _deaf():
                        starting = parallel([delayed(int)()])
                    list(starting)
                yield Workers(count, lambda job, items: parallel(map(delayed(job), items)))
        except BrokenExecutor:
            raise InputError("a worker was killed, perhaps for memory; try fewer --jobs") from None


@contextmanager
def _deaf() -> Iterator[None]:
    """Processes started in here ignore Ctrl-C for good, and leave it to this one to answer."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _start_worker(parent: int) -> None:
    collect_garbage_seldom()

    def watch() -> None:
        """The workers of a killed search would otherwise wait minutes for their next trial."""
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: install designkit's extra [dask]") from None
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None


def _threads(client: Any) -> int:
    """Waits a little for a worker, so that a cluster without any is an error and not a hang."""
    try:
        client.wait_for_workers(1, _CONNECT_SECONDS)
    except TimeoutError:
        raise InputError("the Dask scheduler has no workers") from None
    return sum(client.nthreads().values())


def _on_cluster(client: Any, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Each item travels with its task, so that the scheduler can rerun a lost worker's tasks."""
    from distributed import KilledWorker

    try:
        for future in [client.submit(partial(function, item), pure=False) for item in items]:
            while True:
                with suppress(TimeoutError):
                    result = future.result(_CONNECT_SECONDS)
                    break
                _threads(client)
            yield result
    except (CancelledError, KilledWorker) as error:
        raise InputError(f"the Dask cluster failed: {error}") from None
