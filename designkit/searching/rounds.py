"""A round of trials keeps what the verifier accepts, until nothing better can exist."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from designkit.bounds import Bound, Impossible, fewest_rows
from designkit.design import Basis, Design, Provenance
from designkit.searching import starts
from designkit.searching.exact.proofs import Proof
from designkit.searching.exact.synthesis import synthesize
from designkit.searching.groups.permutations import Group
from designkit.searching.memory import Memory
from designkit.searching.result import SearchResult, SearchStatus
from designkit.searching.tactics import tactics
from designkit.searching.trials import (
    MAX_COLUMNS,
    MAX_ROWS,
    Candidate,
    Tactic,
    Trial,
    from_design,
    from_ones,
)
from designkit.workers import Workers
from verifiers.claims import Claim, Separable
from verifiers.deadline import Deadline
from verifiers.errors import GaveUp, InputError
from verifiers.verdict import Status
from verifiers.verify import verify

_TRIALS_A_ROUND = 8  # two for each of four cores, so that a seed means the same on most machines
_GRACE_SECONDS = 2  # to verify what the last trial found
_MOST_CELLS_FOR_EXACT = 160  # larger cases are seldom decided in seconds


def fewest_columns(claim: Claim) -> int:
    """The fewest on which the claim asks anything."""
    return (
        claim.t if isinstance(claim, Separable) and claim.exactly else getattr(claim, "r", 1)
    ) + 1


@dataclass
class Run:
    """``reason`` is set once it is proved that there is nothing more to find."""

    memory: Memory
    method: str
    seed: int
    group: Group | None
    from_scratch: bool
    deadline: Deadline
    cube_log: str | None = None
    start: Candidate | None = None
    start_basis: Basis | None = None
    proof: Proof | None = None
    reason: str = ""
    is_stuck: bool = False
    idle_rounds: int = 0
    neighbours: dict[int, dict[str, Candidate]] = field(default_factory=dict)

    def begin(self) -> None:
        """A checkpoint is not taken at its word. A known design is, as it may rest on a theorem."""
        memory = self.memory
        recalled, memory.best = memory.best, None
        known = None if self.from_scratch else starts.best_known(memory.claim, memory.n, memory.m)
        if known is not None and known.shape[1] >= fewest_columns(memory.claim):
            self.start = memory.best = from_design(known)
            self.start_basis = known.provenance.basis
        if recalled and self.consider(recalled) is Status.UNDECIDED:
            raise InputError("the time limit is too short to verify the checkpoint's design")

    def aim(self) -> tuple[int, int]:
        """The rows and columns of the least design that would be an improvement."""
        claim, n, m, best = self.memory.claim, self.memory.n, self.memory.m, self.memory.best
        if m:
            return m, n or (best.columns + 1 if best else fewest_columns(claim))
        columns = n or 0
        if best:
            return best.rows - 1, columns
        guess = fewest_rows(claim, columns).rows * 1.5 ** min(self.memory.rounds + 1, 40)
        return min(int(guess) + self.memory.rounds, MAX_ROWS), columns

    @property
    def is_met(self) -> bool:
        """Given both sizes, any design will do."""
        return bool(self.memory.n and self.memory.m and self.memory.best)

    def is_settled(self) -> bool:
        memory = self.memory
        if self.is_stuck or self.is_met:
            return True
        if memory.best and not self.aim()[0]:
            self.reason = "a design has at least one row"
        if self.method == "exact" and (memory.best or memory.m):
            return bool(self.reason)  # it gives a proof even where a bound would do
        try:
            rows, columns = self.aim()
            bound = fewest_rows(memory.claim, columns)
            if bound.rows > rows and (memory.best or memory.m):
                self.reason = f"{columns:,} columns need {bound.rows:,} rows, by {bound.reason}"
        except Impossible as error:
            self.reason = str(error)
        return bool(self.reason)

    def play_round(self, pool: Workers) -> Iterator[None]:
        """Yields after each trial."""
        before, (rows, columns) = self.memory.best, self.aim()
        if self.method != "exact":
            yield from self._run_trials(pool, rows, columns)
        elif limit := self._decide(self.deadline, pool):
            self._give_up(f"{rows} x {columns} is too large for an exact search: {limit}")
        self.idle_rounds = self.idle_rounds + 1 if self.memory.best is before else 0
        is_tiny = rows * columns <= _MOST_CELLS_FOR_EXACT and not self.group
        if self.method == "auto" and is_tiny and self.idle_rounds.bit_count() == 1:
            self._decide(self.deadline.share(0.6, at_most=3 * self.idle_rounds), pool)
        if not self.memory.m and self.aim()[0] != rows:
            self.memory.scores.clear()
        self.memory.rounds += 1

    def _give_up(self, why: str) -> None:
        """A search that outgrows its method still returns what it found."""
        if self.memory.best is self.start:
            raise InputError(why)
        self.is_stuck = True

    def _decide(self, deadline: Deadline, pool: Workers) -> GaveUp | None:
        rows, columns = self.aim()
        try:
            answer = synthesize(self.memory.claim, rows, columns, deadline, pool, self.cube_log)
        except GaveUp as limit:
            return limit
        if isinstance(answer, np.ndarray):
            self.consider(from_ones(answer, "exact search"))
        elif answer and (self.memory.best or self.memory.m):
            self.proof = answer
            self.reason = f"a proof shows that {rows} rows cannot hold {columns} columns"
        return None

    def _run_trials(self, pool: Workers, rows: int, columns: int) -> Iterator[None]:
        memory, claim = self.memory, self.memory.claim
        offered = tactics(claim, (rows, columns), self.method, self._parents(rows), self.group)
        if not offered or columns > MAX_COLUMNS:
            if memory.best or memory.m or rows == MAX_ROWS:  # or else the next round has more rows
                self._give_up(
                    f"{claim} at {rows:,} x {columns:,} is beyond the method {self.method}"
                )
            return
        odds = np.array([memory.odds(tactic, columns) for tactic in offered])
        random = np.random.default_rng([self.seed, memory.rounds])
        count = max(_TRIALS_A_ROUND, 2 * pool.size)
        # Evenly spaced draws cannot miss a tactic that deserves a whole trial.
        draws = (np.arange(count) + random.random()) * odds.sum() / count
        places = np.searchsorted(odds.cumsum()[:-1], random.permutation(draws))
        chosen = [offered[at] for at in places]
        records = [memory.record_of(tactic) for tactic in chosen]
        common = Trial(claim, rows, columns, bool(memory.m), 0, memory.rounds, (), 0)
        trials = (
            (tactic, common._replace(record=record, seed=seed, seconds=self.deadline.remaining))
            for at, (tactic, record) in enumerate(zip(chosen, records, strict=True))
            for seed in [(self.seed, memory.rounds, at)]
            if not (self.deadline.expired or self.is_met)
        )
        for found, tactic in zip(pool.run(_run_trial, trials), chosen, strict=False):
            memory.note(tactic, found, rows)
            self.consider(found)
            yield

    def _parents(self, rows: int) -> dict[str, Candidate]:
        if not self.from_scratch and rows not in self.neighbours:
            self.neighbours = {rows: starts.neighbours(self.memory.claim, rows)}
        best = {"best": self.memory.best} if self.memory.best else {}
        return self.neighbours.get(rows, {}) | self.memory.pool | best

    def consider(self, found: Candidate | None) -> Status | None:
        """Adopt ``found`` if it is an improvement and holds. Returns its verdict, if it got one."""
        memory, best = self.memory, self.memory.best
        if self.is_met or not found or found.columns < (memory.n or fewest_columns(memory.claim)):
            return None
        if memory.n:
            found = _cut_down(found, memory.n)
        if found.rows > (memory.m or MAX_ROWS):
            return None
        if best and (found.columns, -found.rows) <= (best.columns, -best.rows):
            return None
        seconds = self.deadline.remaining + _GRACE_SECONDS
        verdict = verify(found.matrix(), memory.claim, "auto", seconds, found.generators)
        if verdict:
            memory.best = found
        return verdict.status

    def result(self) -> SearchResult:
        claim, best, design, bound = self.memory.claim, self.memory.best, None, None
        if best:
            provenance = Provenance(
                recipe=best.recipe,
                source=best.source,
                claim=claim,
                basis=self.start_basis if best is self.start else Basis.COMPUTATION,
                seed=self.seed,
                symmetries=tuple(best.generators),
            )
            design = Design(best.matrix(), provenance=provenance, canonical=True)
            bound = fewest_rows(claim, best.columns)
            if self.proof and self.proof.columns == best.columns:
                bound = Bound(best.rows, self.reason)
            status = SearchStatus.OPTIMAL if self.reason else SearchStatus.FOUND
        else:
            status = SearchStatus.IMPOSSIBLE if self.reason else SearchStatus.UNDECIDED
        return SearchResult(
            status=status,
            claim=claim,
            design=design,
            improved=best is not self.start,
            lower_bound=bound,
            reason=self.reason,
            proof=self.proof,
            rounds=self.memory.rounds,
            seconds=self.deadline.elapsed,
        )


def _run_trial(pair: tuple[Tactic, Trial]) -> Candidate | None:
    return pair[0].run(pair[1])


def _cut_down(found: Candidate, columns: int) -> Candidate:
    """Spend surplus columns on deleting rows: a row can go together with the columns in it."""
    if found.columns == columns:
        return found
    ones = found.ones()
    while ones.shape[1] > 1 and len(ones) - (sizes := ones.sum(axis=0)).min() >= columns:
        ones = np.delete(ones[~ones[:, sizes.argmin()]], sizes.argmin(), axis=1)
    return from_ones(ones[:columns], f"{found.recipe}; cut down", found.source)
