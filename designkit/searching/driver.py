"""The search's front door: check the request, play rounds, and keep the checkpoint."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from designkit.files import PathLike, refuse_existing
from designkit.searching.groups.permutations import MAX_ORDER, Group, generate
from designkit.searching.hashing.tactics import can_hash
from designkit.searching.memory import Memory, recall
from designkit.searching.packing.shapes import shapes
from designkit.searching.result import SearchInterrupted, SearchResult
from designkit.searching.rounds import Run, fewest_columns
from designkit.searching.tactics import METHODS
from designkit.searching.trials import MAX_COLUMNS, MAX_ROWS
from designkit.seeds import Seed, as_seed
from designkit.store.orbits import is_permutation
from designkit.workers import workers
from verifiers.claims import Claim
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import InputError, whole_number

_SECONDS_FOR_THREADS = 4  # processes take a second or two to start
_SECONDS_BETWEEN_SAVES = 2


def search(
    claim: Claim,
    n: int | None = None,
    m: int | None = None,
    *,
    method: str = "auto",
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    rounds: int | None = None,
    seed: Seed = 0,
    group: Sequence[Sequence[int]] | None = None,
    from_scratch: bool = False,
    checkpoint: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> SearchResult:
    """Look for the fewest rows for ``n`` columns, or the most columns in ``m`` rows.

    Given both, stop at the first design of that size. The search ends after ``time_limit`` seconds,
    after ``rounds`` more rounds, or at a proved optimum. Whatever it finds has passed the verifier.

    Parameters
    ----------
    claim : Claim
    n, m : int, optional
        Columns and rows. At least one is needed.
    method : {"auto", "orbits", "local", "exact"}
        "auto" mixes the others.
    time_limit : float or None
    rounds : int, optional
        Unlike a time limit, this gives the same design on any machine.
    seed : int or numpy.random.Generator
    group : sequence of permutations of the ``m`` rows, optional
        They must permute the columns.
    from_scratch : bool
        Do not start from the best known design.
    checkpoint : path, optional
        A file to keep up to date, and to resume from if it exists.
    jobs : int, optional
        Local cores to use; by default all.
    scheduler : str, optional
        The address of a Dask cluster to use instead.
    progress : callable, optional
        Called with the seconds spent and allowed.

    Returns
    -------
    SearchResult

    Raises
    ------
    SearchInterrupted
        On Ctrl-C. It is a ``KeyboardInterrupt`` that holds the ``result`` so far.
    InputError
        If the size is beyond the method, or the checkpoint is of another search.

    Examples
    --------
    >>> import designkit as dk
    >>> result = dk.search(dk.CoverFree(t=1), n=20)
    >>> print(result.status, result.design.shape)
    optimal (6, 20)
    """
    deadline = Deadline(time_limit)
    n, m = _checked_size(claim, n, m)
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    prescribed = None if group is None else _checked_group(group, claim, m, n, method)
    if checkpoint is not None:
        refuse_existing(checkpoint, force=True)
    generators = prescribed.generators.tolist() if prescribed else []
    memory = recall(checkpoint, Memory(claim=claim, n=n, m=m, group=generators))
    last_round = None if rounds is None else memory.rounds + whole_number("rounds", rounds)
    scratch = from_scratch or prescribed is not None
    cube_log = None if checkpoint is None else f"{checkpoint}.cubes"
    run = Run(memory, method, as_seed(seed), prescribed, scratch, deadline, cube_log)
    run.begin()
    with _interruptible(run), _saving(memory, checkpoint) as save:
        _play(run, last_round, (jobs, scheduler), save, progress, time_limit)
    return run.result()


def _play(
    run: Run,
    last_round: int | None,
    where: tuple[int | None, str | None],
    save: Callable[[], None],
    progress: Progress | None,
    time_limit: float | None,
) -> None:
    """Threads start at once and compile only once. Processes take over if it goes on."""
    deadline, (jobs, scheduler) = run.deadline, where

    def is_over() -> bool:
        return run.is_settled() or deadline.expired or run.memory.rounds == last_round

    for brief in (not scheduler, False):
        with workers(jobs, scheduler, brief) as pool:
            while not (is_over() or (brief and _is_long(deadline))):
                for _ in run.play_round(pool):
                    if progress:
                        progress(int(deadline.elapsed), int(min(time_limit or 0, 10**9)))
                save()
        if is_over():
            return


@contextmanager
def _interruptible(run: Run) -> Iterator[None]:
    """Whatever ends a search early, what it has found is not lost."""
    begun_with = run.memory.best
    try:
        yield
    except KeyboardInterrupt:
        raise SearchInterrupted(run.result()) from None
    except (InputError, MemoryError) as error:
        if run.memory.best is begun_with:
            raise
        cause = error if isinstance(error, InputError) else "it ran out of memory"
        logging.getLogger("designkit").warning("Warning: the search ended early: %s", cause)


def _is_long(deadline: Deadline) -> bool:
    return deadline.elapsed > _SECONDS_FOR_THREADS and deadline.remaining > 3 * _SECONDS_FOR_THREADS


@contextmanager
def _saving(memory: Memory, path: PathLike | None) -> Iterator[Callable[[], None]]:
    """Only the first write may fail the search: a disk that fills later must not end it."""
    if path is None:
        yield lambda: None
        return
    memory.save(path)
    saved, pause = memory.best, Deadline(_SECONDS_BETWEEN_SAVES)

    def save(is_due: bool = False) -> None:
        nonlocal saved, pause
        if is_due or pause.expired or memory.best is not saved:
            try:
                memory.save(path)
            except InputError as error:
                logging.getLogger("designkit").warning("Warning: %s", error)
            saved, pause = memory.best, Deadline(_SECONDS_BETWEEN_SAVES)

    try:
        yield save
    finally:
        save(is_due=True)


def _checked_size(claim: Claim, n: int | None, m: int | None) -> tuple[int | None, int | None]:
    if not isinstance(claim, Claim):
        raise InputError(f"the claim must be one such as CoverFree(t=2), not {claim!r}")
    if n is None and m is None:
        raise InputError("give the number of columns (n) or of rows (m)")
    return (
        None if n is None else whole_number("n", n, fewest_columns(claim), MAX_COLUMNS),
        None if m is None else whole_number("m", m, 1, MAX_ROWS),
    )


def _checked_group(
    generators: Sequence[Sequence[int]], claim: Claim, m: int | None, n: int | None, method: str
) -> Group:
    if m is None or n is not None or method not in ("auto", "orbits"):
        raise InputError("a group goes with the method orbits, and with m but not n")
    if not (shapes(claim, m) or can_hash(claim.condition(m, 1), (m, m))):
        raise InputError(f"no search under a given group serves {claim} in {m} rows")
    if not len(generators) or not all(is_permutation(moves, m) for moves in generators):
        raise InputError(f"each generator of the group must be a permutation of the {m} rows")
    if not (group := generate(np.array(generators))):
        raise InputError(f"the group's order is past the limit of {MAX_ORDER:,}")
    return group
