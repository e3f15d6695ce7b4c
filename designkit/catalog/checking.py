"""Re-verifying entries from their files: checksums, claim and lower bound."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from designkit.bounds import fewest_rows
from designkit.catalog.body import max_overlap
from designkit.catalog.entry import Entry, checksum, read_entry
from designkit.catalog.store import entry_files, locate
from designkit.design import Design
from designkit.files import PathLike
from designkit.verification import verify
from designkit.workers import workers
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import InputError
from verifiers.verdict import Status

_ENTRIES_FOR_THREADS = 100
_SECONDS_TO_CONFIRM = 5
_confirmed: set[Entry] = set()


class Finding(Struct, frozen=True):
    """An entry holds, fails or is undecided. Unless it holds, ``problem`` says why."""

    name: str
    status: Status
    problem: str = ""
    seconds: float = 0.0


class _Job(NamedTuple):
    """Holds the files' content, since a cluster's workers need not see the files."""

    entry: Entry
    text: str
    proof: str
    time_limit: float | None


def check(
    names: Iterable[str] | None = None,
    *,
    folder: PathLike | None = None,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> list[Finding]:
    """Verify the named entries, or all, allowing ``time_limit`` seconds for each.

    The work is spread over ``jobs`` cores (all, by default) or the Dask cluster at ``scheduler``.
    """
    Deadline(time_limit)
    if names is None:
        paths = [Path(path) for path, _ in entry_files(folder)]
    else:
        paths = [locate(name, folder) for name in ([names] if isinstance(names, str) else names)]
    findings: list[Finding] = []
    with workers(jobs, scheduler, len(paths) <= _ENTRIES_FOR_THREADS) as pool:
        for finding in pool.run(_examine, (_load(path, time_limit) for path in paths)):
            findings.append(finding)
            if progress:
                progress(len(findings), len(paths))
    return sorted(findings, key=lambda finding: finding.name)


def confirm(entry: Entry, design: Design) -> None:
    """Anyone can rewrite checksums, so a user's entry is verified again when it is first used."""
    if entry in _confirmed:
        return
    status = _claim_status(entry, design, _SECONDS_TO_CONFIRM)
    if status is Status.FAILS:
        raise InputError(f"its claim, {entry.claim}, is false; remove the entry")
    if status is Status.UNDECIDED:
        logging.getLogger("designkit").warning(
            "Warning: %s is taken at its word; `designkit catalog check` verifies it.", entry.name
        )
    _confirmed.add(entry)


def _claim_status(entry: Entry, design: Design, time_limit: float | None) -> Status:
    if entry.max_overlap not in (None, max_overlap(design.matrix)):
        raise InputError("its columns do not overlap as its header says")
    return verify(design, entry.claim, "auto", time_limit).status


def _load(path: Path, time_limit: float | None) -> _Job | Finding:
    try:
        entry = read_entry(path)
        return _Job(entry, entry.read(), entry.read_proof(), time_limit)
    except InputError as error:
        return Finding(path.stem, Status.FAILS, str(error))


def _examine(job: _Job | Finding) -> Finding:
    if isinstance(job, Finding):
        return job
    deadline = Deadline(job.time_limit)
    try:
        status = _claim_status(job.entry, job.entry.parse(job.text), job.time_limit)
        problem = f"its claim, {job.entry.claim}"
        if status is Status.HOLDS:
            status, problem = _bound_status(job, deadline), "its lower bound"
    except InputError as error:
        return Finding(job.entry.name, Status.FAILS, str(error), deadline.elapsed)
    endings = {Status.FAILS: "is not borne out", Status.UNDECIDED: "was not decided in time"}
    problem = f"{problem}: {endings[status]}" if status in endings else ""
    return Finding(job.entry.name, status, problem, deadline.elapsed)


def _bound_status(job: _Job, deadline: Deadline) -> Status:
    entry, stated = job.entry, job.entry.lower_bound
    if not stated.proof:
        holds = stated.rows <= fewest_rows(entry.claim, entry.columns).rows
        return Status.HOLDS if holds else Status.FAILS
    from designkit.searching.exact.proofs import Proof

    proof = Proof.from_text(job.proof)
    if not checksum(job.proof).startswith(stated.proof):
        raise InputError("its proof was changed after it was checked")
    if proof.claim != entry.claim or proof.rows + 1 < stated.rows or proof.columns > entry.columns:
        return Status.FAILS
    return proof.check(deadline.remaining)
