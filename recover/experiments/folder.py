"""An experiment's folder. Files are only ever added to it, each one whole or not at all."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock

from designkit.files import PathLike, atomic_write
from recover.experiments.records import Round, read_round, write_round
from recover.likelihood.task import UNIT
from verifiers.errors import InputError

_ANSWERS_HEADER = "query,answer"
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")


class Folder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)

    def plan_file(self, number: int) -> Path:
        return self.path / f"plan-{number}.json"

    def queries_file(self, number: int) -> Path:
        return self.path / f"queries-{number}.csv"

    def answers_file(self, number: int) -> Path:
        return self.path / f"answers-{number}.csv"

    def answers_files(self) -> list[Path]:
        named = self.path.glob("[Aa]nswers*")
        return sorted(path for path in named if path.suffix.lower() in _TABLES)

    def refuse_used(self) -> None:
        if self.path.is_file() or any(self.path.glob("[!.]*")):
            raise InputError(
                f"{self.path} is in use, and nothing in it is replaced; name a new folder"
            )

    def refuse_unplanned(self) -> None:
        if not self.plan_file(1).is_file():
            raise InputError(
                f"{self.path} is not a folder that 'mixture plan' made: no plan-1.json"
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make the folder if need be, and keep other commands out of it."""
        try:
            self.path.mkdir(exist_ok=True)
            lock = FileLock(self.path / ".lock").acquire()
        except OSError as error:
            raise InputError(f"cannot write to {self.path}: {error.strerror or error}") from None
        with lock:
            yield

    def rounds(self) -> list[Round]:
        """The folder must hold a plan for every round up to its last."""
        count = sum(path.stem[5:].isdecimal() for path in self.path.glob("plan-*.json"))
        rounds = [read_round(self.plan_file(number + 1)) for number in range(count)]
        for number, planned in enumerate(rounds, 1):
            if planned.number != number or planned.experiment != rounds[0].experiment:
                raise InputError(f"{self.plan_file(number)} belongs to another round or experiment")
        return rounds

    def add(self, planned: Round) -> None:
        """The plan goes first, so that no query is ever handed out without its record."""
        write_round(planned, self.plan_file(planned.number))
        self.hand_out(planned)

    def hand_out(self, planned: Round) -> None:
        """Write the round's queries and its blank sheet of answers, where they are missing."""
        if not (path := self.queries_file(planned.number)).exists():
            _write_lines(path, _query_lines(planned))
        if not (path := self.answers_file(planned.number)).exists():
            _write_lines(path, [_ANSWERS_HEADER, *(f"{name}," for name in planned.names)])

    def keep(self, answers: Mapping[str, float]) -> None:
        """Store answers that came from elsewhere, so that later rounds have them."""
        lines = [_ANSWERS_HEADER, *(f"{name},{value}" for name, value in answers.items())]
        digest = hashlib.sha256("".join(lines).encode()).hexdigest()[:12]
        _write_lines(self.path / f"answers-kept-{digest}.csv", lines)


def _query_lines(planned: Round) -> Iterator[str]:
    queries, task = planned.queries, planned.task
    yield ",".join(["query", *map(str, range(1, task.n + 1))])
    spelled = np.empty(2**16, object)  # a negative entry counts from the end
    for entry in np.unique(queries.data).tolist():
        spelled[entry] = str(entry * task.scale / UNIT)
    for row, name in enumerate(planned.names):
        part = slice(*queries.indptr[row : row + 2])
        cells = np.full(task.n, "0", object)
        cells[queries.indices[part]] = spelled[queries.data[part]]
        yield f"{name},{','.join(cells.tolist())}"


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with atomic_write(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)
