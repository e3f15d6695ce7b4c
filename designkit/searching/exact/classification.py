"""Listing every design of a size, up to isomorphism."""

from dataclasses import dataclass

from designkit.design import Basis, Design, Provenance
from designkit.files import PathLike
from designkit.searching.exact.cubes import CanonicalDesign, Survey, as_ones, survey
from designkit.workers import workers
from verifiers.claims import Claim
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import GaveUp, InputError, OutOfTime, whole_number
from verifiers.matrix import as_binary
from verifiers.nonexistence.cases import cases
from verifiers.nonexistence.levels import MOST_COLUMNS, MOST_ROWS, allows_complements
from verifiers.nonexistence.proofs import has_distinct_columns, is_bounded
from verifiers.verify import verify


@dataclass(frozen=True)
class Classification:
    """The designs of one size.

    Attributes
    ----------
    claim : Claim
    rows, columns : int
    designs : tuple of Design
        One from each class that was found. Each has passed the verifier.
    complete : bool
        Whether these are all. False if time ran out.
    complements : bool
        Whether a class also holds the designs with some rows complemented. It does where
        each set is exactly one column, since that preserves the claim.
    cubes_done, cubes, resumed : int
        The parts of the search that are finished, in all, and taken from the checkpoint.
    seconds : float

    Examples
    --------
    >>> import designkit as dk
    >>> found = dk.classify(dk.CoverFree(t=2), n=13, m=9)
    >>> found.complete, found.designs
    (True, ())
    """

    claim: Claim
    rows: int
    columns: int
    designs: tuple[Design, ...]
    complete: bool
    complements: bool
    cubes_done: int
    cubes: int
    resumed: int
    seconds: float


def classify(
    claim: Claim,
    n: int,
    m: int,
    *,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    checkpoint: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Classification:
    """List the designs with ``m`` rows and ``n`` columns, one from each isomorphism class.

    Rows may be empty or repeated. The verifier checks each step of the search as it is made.

    Parameters
    ----------
    claim : Claim
        The property.
    n, m : int
        The columns, at most 250, and the rows, at most 20.
    time_limit : float or None
        Seconds.
    checkpoint : path, optional
        A file that keeps the finished cubes, and is resumed from if it exists.
    jobs : int, optional
        The cores to use; all, by default.
    scheduler : str, optional
        The address of a Dask scheduler, to use its workers instead.
    progress : callable, optional
        Called with the cubes done and in all.

    Returns
    -------
    Classification

    Raises
    ------
    InputError
        If the size is past a limit, or there are over a million designs.

    Examples
    --------
    >>> import designkit as dk
    >>> len(dk.classify(dk.CoverFree(t=2), n=12, m=9).designs)  # the affine plane alone
    1
    """
    deadline = Deadline(time_limit)
    if not isinstance(claim, Claim):
        raise InputError(f"the claim must be one such as CoverFree(t=2), not {claim!r}")
    n, m = whole_number("n", n, maximum=MOST_COLUMNS), whole_number("m", m, maximum=MOST_ROWS)
    if not has_distinct_columns(claim, n):
        raise InputError(f"{claim} compares no two columns when n is {n}")
    every = [] if is_bounded(claim, m, n) else [c for c in cases(claim, m, n) if c.rows == m]
    surveys: list[Survey] = []
    try:
        with workers(jobs, scheduler, brief=True) as pool:
            for case in every:
                surveys.append(
                    survey(
                        case,
                        deadline,
                        first_only=False,
                        pool=pool,
                        log=checkpoint,
                        progress=progress,
                    )
                )
    except OutOfTime:
        pass
    except GaveUp as limit:
        raise InputError(f"cannot classify {m} x {n}: {limit}") from None
    return Classification(
        claim=claim,
        rows=m,
        columns=n,
        designs=tuple(_verified(d, claim, m) for found in surveys for d in sorted(found.designs)),
        complete=len(surveys) == len(every) and all(found.is_complete for found in surveys),
        complements=allows_complements(claim.condition(m, 1)),
        cubes_done=sum(len(found.cubes) for found in surveys),
        cubes=sum(found.total for found in surveys),
        resumed=sum(found.resumed for found in surveys),
        seconds=deadline.elapsed,
    )


def _verified(columns: CanonicalDesign, claim: Claim, rows: int) -> Design:
    matrix = as_binary(as_ones(columns, rows))
    if not verify(matrix, claim, time_limit=None):
        raise InputError(f"a listed design does not satisfy {claim}; is the checkpoint damaged?")
    provenance = Provenance(
        recipe="exhaustive classification", claim=claim, basis=Basis.COMPUTATION
    )
    return Design(matrix, provenance=provenance, canonical=True)
