"""All that a search has learnt so far, which is also its checkpoint."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from designkit.files import PathLike, atomic_write, opening
from designkit.searching.trials import Candidate, Tactic
from verifiers.claims import Claim
from verifiers.documents import parse_document, to_json
from verifiers.errors import InputError

FORMAT, VERSION = "designkit-search-checkpoint", 1
_LEAST_ODDS = 0.004  # so that no tactic is given up for good
_Count = Annotated[int, Meta(ge=0, le=10**15)]


class Score(Struct):
    """How often a tactic was tried, and the most columns that it got."""

    tries: _Count = 0
    columns: _Count = 0


class Memory(Struct, kw_only=True):
    """``pool`` holds the best design for each rough order of group, since the most symmetric
    ones are seldom the largest but often the best to start from."""

    format: str = FORMAT
    version: int = VERSION
    claim: Claim
    n: int | None
    m: int | None
    group: list[list[int]] = []
    rounds: _Count = 0
    best: Candidate | None = None
    pool: dict[str, Candidate] = {}
    scores: dict[str, Score] = {}

    def note(self, tactic: Tactic, found: Candidate | None, rows: int) -> None:
        """Record a trial that was aimed at this many rows."""
        score = self.scores.setdefault(tactic.name, Score())
        score.tries += 1
        if found and found.rows <= rows:
            score.columns = max(score.columns, found.columns)
            key = f"pool {found.order.bit_length()}"
            held = self.pool.get(key)
            if not held or held.rows > rows or held.columns <= found.columns:
                self.pool[key] = found

    def record_of(self, tactic: Tactic) -> int:
        return self.scores.get(tactic.name, Score()).columns

    def odds(self, tactic: Tactic, columns: int) -> float:
        """A tactic loses its share as it proves to fall short of ``columns``."""
        if tactic.steady:
            return tactic.share
        score = self.scores.get(tactic.name, Score())
        reach = min(1, score.columns / max(columns - 1, 1))
        return tactic.share * (reach ** min(score.tries, 12) + _LEAST_ODDS)

    def save(self, path: PathLike) -> None:
        with atomic_write(path, force=True) as stream:
            stream.write(to_json(self))


def recall(path: PathLike | None, fresh: Memory) -> Memory:
    """The checkpoint at ``path``, if there is one yet. It must be of the same search."""
    if path is None or not Path(path).exists():
        return fresh
    with opening(path):
        text = Path(path).read_text("utf-8-sig", "replace")
        memory = parse_document(text, Memory, FORMAT, VERSION, "this checkpoint")
    if (memory.claim, memory.n, memory.m) != (fresh.claim, fresh.n, fresh.m):
        size = " ".join(f"{k}={v}" for k, v in (("n", memory.n), ("m", memory.m)) if v)
        raise InputError(f"{path} is the checkpoint of another search: {memory.claim}, {size}")
    if memory.group != fresh.group:
        raise InputError(f"{path} is the checkpoint of a search under another group")
    for candidate in filter(None, [memory.best, *memory.pool.values()]):
        if not candidate.is_well_formed():
            raise InputError(f"{path} is damaged: a design in it is not as it says")
    return memory
