"""A proof that no design has a size, which can be checked without a solver."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from designkit.files import PathLike, atomic_write, refuse_existing
from designkit.searching.constraints.kernels import MOST_SETS
from designkit.searching.exact.cases import MAX_SIDE, cases
from designkit.searching.exact.encoding import encode, is_constraint
from designkit.searching.stored import parse_document, read_document
from verifiers.claims import Claim
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline
from verifiers.documents import to_json
from verifiers.drat import check_refutation
from verifiers.errors import GaveUp, InputError, OutOfTime
from verifiers.verdict import Status

FORMAT, VERSION = "designkit-search-proof", 1
_Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]


class Refutation(Struct, frozen=True):
    """These constraints leave a case no solution, as the lines of a DRAT proof show."""

    constraints: list[tuple[int, ...]]
    drat: str


class Proof(Struct, frozen=True, kw_only=True):
    """No design with ``columns`` columns and at most ``rows`` rows satisfies ``claim``."""

    format: str = FORMAT
    version: int = VERSION
    claim: Claim
    rows: _Side
    columns: _Side
    refutations: list[Refutation]

    def __repr__(self) -> str:
        return f"<Proof: no {self.claim} of {self.rows} x {self.columns}>"

    def check(self, time_limit: float | None = DEFAULT_TIME_LIMIT) -> Status:
        """Build each case's formula anew, and replay its proof: "holds", "fails" or "undecided"."""
        deadline = Deadline(time_limit)
        try:
            for clauses, lemmas in self._formulas(deadline):
                if not (valid := check_refutation(clauses, lemmas, deadline)):
                    return Status.UNDECIDED if valid is None else Status.FAILS
        except (OutOfTime, GaveUp):
            return Status.UNDECIDED
        except InputError:
            return Status.FAILS
        return Status.HOLDS

    def export(self, folder: PathLike) -> None:
        """Write 1.cnf, 1.drat and so on to a new folder, for outside proof checkers."""
        refuse_existing(folder)
        Path(folder).mkdir()
        try:
            for number, (clauses, lemmas) in enumerate(self._formulas(Deadline()), 1):
                variables = max(abs(literal) for clause in clauses for literal in clause)
                lines = [f"p cnf {variables} {len(clauses)}"]
                lines += (" ".join(map(str, [*clause, 0])) for clause in clauses)
                for suffix, content in (("cnf", lines), ("drat", lemmas)):
                    with atomic_write(Path(folder, f"{number}.{suffix}")) as stream:
                        stream.write("\n".join([*content, ""]).encode())
        except GaveUp as limit:
            raise InputError(str(limit)) from None

    def _formulas(self, deadline: Deadline) -> Iterator[tuple[list[list[int]], list[str]]]:
        if getattr(self.claim, "r", 1) >= self.columns:
            raise InputError("the proof is about too few columns")
        if getattr(self.claim, "components", 1) > MOST_SETS:
            raise InputError(f"the proof is past the limit of {MOST_SETS} hidden sets")
        every = list(cases(self.claim, self.rows, self.columns))
        if len(every) != len(self.refutations):
            raise InputError("the proof does not have one part for each case")
        for case, refutation in zip(every, self.refutations, strict=True):
            if not all(is_constraint(case, constraint) for constraint in refutation.constraints):
                raise InputError("the proof assumes more than the claim asks")
            yield encode(case, refutation.constraints, deadline), refutation.drat.splitlines()

    def to_text(self) -> str:
        return to_json(self).decode() + "\n"

    @staticmethod
    def from_text(text: str) -> "Proof":
        return parse_document(text, Proof, FORMAT, VERSION)

    def save(self, path: PathLike, force: bool = False) -> None:
        with atomic_write(path, force) as stream:
            stream.write(self.to_text().encode())


def load_proof(path: PathLike) -> Proof:
    """Read a proof. It is not checked until ``check()`` is called."""
    return read_document(path, Proof, FORMAT, VERSION)
