"""Searching a case's tree, cube by cube, on cores or a cluster, with a log to resume from."""

import hashlib
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from designkit.canonical import canonical_ones
from designkit.files import PathLike
from designkit.searching.exact.labelling import Greedy
from designkit.workers import Workers
from verifiers.bits import pack, unpack
from verifiers.compiled import stop_flag
from verifiers.deadline import Deadline, Progress, run_until
from verifiers.documents import parse_document, to_json
from verifiers.errors import GaveUp, InputError, OutOfTime
from verifiers.nonexistence.cases import Case
from verifiers.nonexistence.levels import UNIT, Cuts, allows_complements, proved_cuts
from verifiers.nonexistence.proofs import MOST_LABELS, EmptyTree, tree_hash
from verifiers.nonexistence.tree import ResidualTree

FORMAT, VERSION = "designkit-search-cube", 1
MOST_CLASSES = 10**6
ONE_CORE = Workers(1, map)
# The penalty is the greatest under which the least massive columns keep a share of their worth.
# That share is given by how much of the chain bound they fill: with more room, no penalty pays.
# Tuned on 13 x 27, 14 x 28 and 15 x 43.
_WORTH_KEPT = {0.85: 0.93, 0.7: 0.96}

CanonicalDesign = tuple[int, ...]
"""A design in canonical form, with each column as a bit set of rows."""
Result = TypeVar("Result")


class Cube(Struct, frozen=True, kw_only=True):
    """A finished cube, and a line of the log. ``tree`` names the case, its cuts and its cubes."""

    format: str = FORMAT
    version: int = VERSION
    tree: str
    number: int
    sha256: str
    size: int
    labels: bytes | None
    designs: list[CanonicalDesign]


class _CubeJob(NamedTuple):
    case: Case
    cuts: Cuts
    tree: str
    number: int
    height: int
    matrices: np.ndarray
    first_only: bool
    most_labels: int
    ends_at: float  # by the calendar, which a cluster shares
    stop: np.ndarray


@dataclass
class Survey:
    """What the search of a tree found. ``resumed`` of the finished cubes came from the log."""

    cuts: Cuts
    trunk: Cube
    total: int
    cubes: dict[int, Cube] = field(default_factory=dict)
    resumed: int = 0

    @property
    def is_complete(self) -> bool:
        return len(self.cubes) == self.total

    @property
    def designs(self) -> set[CanonicalDesign]:
        return {design for cube in self.cubes.values() for design in cube.designs}

    @property
    def labels_left(self) -> int:
        """The room that is left in a proof."""
        parts = [self.trunk, *self.cubes.values()]
        is_whole = all(part.labels is not None for part in parts)
        return MOST_LABELS - sum(part.size for part in parts) if is_whole else -1

    def as_proof(self) -> EmptyTree:
        parts = [self.trunk, *(self.cubes[number] for number in range(self.total))]
        labels = [part.labels or b"" for part in parts] if self.labels_left >= 0 else []
        return EmptyTree(self.cuts, tree_hash(part.sha256 for part in parts), labels)


def survey(
    case: Case,
    deadline: Deadline,
    *,
    first_only: bool,
    cuts: Cuts | None = None,
    pool: Workers = ONE_CORE,
    log: PathLike | None = None,
    progress: Progress | None = None,
) -> Survey:
    """Search until the tree is finished, time runs out or, if ``first_only``, a design is found.

    Raises ``OutOfTime`` if even the trunk is unfinished, and ``GaveUp`` at a limit of size.
    """
    cuts, stop = cuts or _chosen_cuts(case), stop_flag()
    logged = _read_log(log)
    tree, greedy = ResidualTree(case, cuts), Greedy(MOST_LABELS, stop)
    height, cubes = _under(deadline, lambda: tree.trunk(greedy), stop)
    dealt = [hashlib.sha256(matrices.tobytes()).hexdigest() for matrices in cubes]
    name = hashlib.sha256(to_json([case, cuts, dealt])).hexdigest()
    found = Survey(cuts, _finished(name, -1, greedy, []), len(cubes))
    found.cubes = {
        cube.number: cube
        for cube in logged
        if cube.tree == name and cube.number in range(len(cubes))
    }
    found.resumed, ends_at = len(found.cubes), time.time() + deadline.remaining

    def jobs() -> Iterator[_CubeJob]:
        for number, matrices in enumerate(cubes):
            if number not in found.cubes and not deadline.expired:
                place = name, number, height, matrices
                yield _CubeJob(case, cuts, *place, first_only, found.labels_left, ends_at, stop)

    # Where the trunk is the whole tree, there is too little left to share out.
    run = map if height == case.rows else pool.run
    try:
        for cube in filter(None, run(_search_cube, jobs())):
            found.cubes[cube.number] = cube
            if first_only and cube.designs:
                break
            _append(log, cube)
            if sum(len(each.designs) for each in found.cubes.values()) > MOST_CLASSES:
                raise GaveUp(f"there are over {MOST_CLASSES:,} designs")
            if progress:
                progress(len(found.cubes), found.total)
    finally:
        stop.fill(1)
    return found


def as_ones(design: CanonicalDesign | np.ndarray, rows: int) -> np.ndarray:
    """Rows-by-columns booleans."""
    return unpack(np.array(design, np.uint64)[:, None], rows).T


def _chosen_cuts(case: Case) -> Cuts:
    """Where the chain bound is nearly tight, a penalty on mass rules out most mixed weights."""
    cuts = proved_cuts(case)
    filled = min(1, case.columns * min(cuts.masses, default=0) / UNIT)
    kept = next((share for least, share in _WORTH_KEPT.items() if filled > least), None)
    penalty = case.columns * (1 - kept) / (1 - kept * filled) if kept else 0
    return replace(cuts, penalty=min(int(penalty), case.columns - 1))


def _search_cube(job: _CubeJob) -> Cube | None:
    """None if time ran out."""
    stop = np.require(job.stop, requirements="W")  # a worker process gets a read-only copy
    tree, greedy = ResidualTree(job.case, job.cuts), Greedy(job.most_labels, stop)
    complements = allows_complements(job.case.condition)

    def classes() -> list[CanonicalDesign]:
        found: dict[CanonicalDesign, None] = {}
        designs = tree.designs(job.height, job.matrices, greedy)
        for design in islice(designs, 1 if job.first_only else None):
            ones = canonical_ones(as_ones(design, job.case.rows), complements)
            found[tuple(pack(ones.T).ravel().tolist())] = None
            if stop.any():
                raise OutOfTime
            if len(found) > MOST_CLASSES:
                raise GaveUp(f"there are over {MOST_CLASSES:,} designs")
        return list(found)

    with suppress(OutOfTime):
        designs = _under(Deadline(max(0, job.ends_at - time.time())), classes, stop)
        return _finished(job.tree, job.number, greedy, designs)
    return None


def _under(deadline: Deadline, work: Callable[[], Result], stop: np.ndarray) -> Result:
    if deadline.expired:
        raise OutOfTime
    return run_until(deadline, [work], lambda: stop.fill(1))[0]


def _finished(tree: str, number: int, greedy: Greedy, designs: list[CanonicalDesign]) -> Cube:
    labels = greedy.labels
    return Cube(
        tree=tree,
        number=number,
        sha256=greedy.hash.hexdigest(),
        size=greedy.size,
        labels=None if labels is None else zlib.compress(labels),
        designs=designs,
    )


def _read_log(log: PathLike | None) -> list[Cube]:
    """A last line that a kill left unfinished is cut off."""
    if log is None:
        return []
    try:
        with Path(log).open("a+b") as stream:
            stream.seek(0)
            *lines, unfinished = stream.read().split(b"\n")
            cubes = [parse_document(line, Cube, FORMAT, VERSION, str(log)) for line in lines]
            opening = b'{"format":"' + FORMAT.encode()
            if not opening.startswith(unfinished[: len(opening)]):
                raise InputError(f"{log} is not a checkpoint of an exact search")
            stream.truncate(stream.tell() - len(unfinished))
    except OSError as error:
        raise InputError(f"cannot use {log}: {error.strerror or error}") from None
    return cubes


def _append(log: PathLike | None, cube: Cube) -> None:
    if log is not None:
        try:
            with Path(log).open("ab") as stream:
                stream.write(to_json(cube) + b"\n")
        except OSError as error:
            raise InputError(f"cannot write {log}: {error.strerror or error}") from None
