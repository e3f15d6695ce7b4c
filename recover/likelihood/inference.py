"""From evidence to a belief: search with several chains, and judge what they agree on."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from recover.learning.results import Family
from recover.likelihood.chain import Chain, shortlist
from recover.likelihood.counts import decode_counts, unseen_coefficients
from recover.likelihood.draws import Draws
from recover.likelihood.fit import Fit, against_one_more, check_fit, log_likelihood
from recover.likelihood.schedule import blind_budget
from recover.likelihood.task import Evidence, Task
from verifiers.deadline import Deadline

MISFIT = 1e-3
"""The p-value below which the answers do not fit the model."""
_FEW = 2.0  # with more coefficients unseen, a rough chain is enough to aim by
# While the confidence is below the second number, a chain begins afresh and roams for as many
# blocks as the first says. The one with none begins at the decoder's family.
_RESTARTS = ((16, 0.8), (0, 0.8), (32, 0.3), (128, 0.2), (256, 0.05))
_LONG_ROAM = 32
_MOST_WORK = 10**8  # blocks times entries times vectors, for any longer roam
_FAR_BEHIND = 15.0  # a chain whose score is this much lower is no rival


@dataclass(frozen=True)
class Belief:
    draws: Draws
    confidence: float
    fit: Fit | None  # not checked while coefficients are plainly missing

    @property
    def misfit(self) -> bool:
        return self.fits_worse_than(MISFIT)

    def fits_worse_than(self, p_value: float) -> bool:
        return self.fit is not None and self.fit.p_value < p_value

    def settles(self, task: Task) -> bool:
        allowed = all(0 < len(support) <= task.sparsity for support in self.draws.family)
        return allowed and self.confidence >= task.confidence and not self.misfit


def needs_blind_answers(task: Task, draws: Draws) -> bool:
    """Whether the chain's doubts are too low to aim by or to stop on.

    Classifiers' coefficients far apart can be ranked in more ways than a chain visits. And a lone
    vector has no share of the answers to check, so only their number rules out a similar second.
    """
    return task.components == 1 or (not task.regression and draws.spread > 1000)


def infer(
    task: Task,
    evidence: Evidence,
    start: np.ndarray | None,
    final: bool,
    random: np.random.Generator,
    deadline: Deadline,
) -> Belief:
    """A quick look is enough to aim the next round. A final or a confident one is challenged."""
    search = _Search(task, evidence, random, deadline)
    answered, blind = len(evidence.answers), blind_budget(task)
    if not final and answered < blind:
        draws = search.scout(start)
        start = draws.solid() if draws else start
        if draws and unseen_coefficients(task, evidence, draws.solid()) > _FEW:
            return Belief(draws, 0.0, None)
    if start is None and answered > max(0.6 * blind, 10):
        # Chains move faster, and are trapped less, on fewer answers.
        early = infer(task, evidence.first(math.ceil(0.4 * blind)), None, True, random, deadline)
        start = early.draws.last()
        if early.settles(task):
            search.confirm(early.draws)
            belief = search.belief()
            if belief.settles(task) and belief.draws.family == early.draws.family:
                return belief
    search.begin(start)
    if not final:
        search.regroup(agreeing=1, attempts=1)
        belief = search.belief()
        if belief.misfit or 1 - belief.confidence > 2 * (1 - task.confidence):
            return belief
    search.regroup(agreeing=3, attempts=10)
    for blocks, enough in _RESTARTS if final else ():
        belief = search.belief()
        if belief.confidence > enough and not belief.misfit:
            break
        if blocks > max(_LONG_ROAM, _MOST_WORK / (evidence.queries.nnz * task.components + 1)):
            break
        search.begin(search.roaming_start(blocks) if blocks else search.count_start())
        search.regroup(agreeing=1, attempts=2)
    search.lengthen()
    return search.belief()


class _Search:
    """Keeps the draws of every chain that came near the best."""

    def __init__(
        self, task: Task, evidence: Evidence, random: np.random.Generator, deadline: Deadline
    ) -> None:
        self.task, self.evidence, self.random, self.deadline = task, evidence, random, deadline
        self.found: list[Draws] = []
        self._gains: dict[Family, float] = {}
        self._nothing = np.zeros((task.components, task.n))

    @property
    def best(self) -> Draws:
        return max(self.found, key=lambda draws: draws.score)

    def scout(self, start: np.ndarray | None) -> Draws | None:
        """Rough draws, if ``start`` lacks many coefficients, which then count as noise."""
        start = self._nothing if start is None else start
        if (unseen := unseen_coefficients(self.task, self.evidence, start)) <= _FEW:
            return None
        return self._chain(start, unseen=unseen).cool(1).draw(2)

    def begin(self, start: np.ndarray | None) -> None:
        chain = self._chain(self._nothing).cool(4) if start is None else self._chain(start).cool(1)
        self.found.append(chain.draw(2))

    def confirm(self, early: Draws) -> None:
        """Fit the values to all the answers, then weigh every coordinate once."""
        only = shortlist(self.task, early.chances.sum(axis=0))
        fitted = self._chain(early.last(), only).draw(1)
        self.found.append(self._chain(fitted.last()).draw(1))

    def regroup(self, agreeing: int, attempts: int) -> None:
        """Share out the likely coordinates anew, until so many attempts end at the best family.

        A chain can merge two similar vectors and fill the spare one with scraps. No single step
        undoes that, so attempts begin with no vectors, or with one copied over another.
        """
        agreed = 0
        for attempt in range(attempts):
            best = self.best
            only = shortlist(self.task, best.chances.sum(axis=0))
            start = self._nothing.copy()
            afresh = self.task.components == 1 or attempt % 3 < 2
            if not afresh:
                start[:, only[0]] = best.last()[:, only[0]]
                lost, copied = self.random.choice(self.task.components, 2, replace=False)
                start[lost] = start[copied]
            rival = self._chain(start, only).cool(2 + attempt // 2, power=0.5).draw(1)
            if rival.family == best.family:
                agreed += afresh
            elif rival.score > best.score - _FAR_BEHIND * (attempts > 1):
                self.found.append(self._chain(rival.last()).draw(2))
                agreed = agreed + 1 if self.best.family == best.family else 0
            if agreed >= agreeing:
                return

    def roaming_start(self, blocks: int) -> np.ndarray:
        return self._chain(self._nothing).roam(blocks).draw(1).last()

    def count_start(self) -> np.ndarray:
        """Vectors on the family that the decoder finds, which no odd coefficients mislead."""
        family = decode_counts(self.task, self.evidence, self.random, self.deadline)
        only = np.full((self.task.components, self.task.sparsity), -1)
        for columns, support in zip(only, family, strict=True):
            columns[: len(support)] = support
        return self._chain(self._nothing, only).cool(2).draw(1).last()

    def lengthen(self) -> None:
        """Replace the best draws by a longer run, unless they are far beyond doubt."""
        best = self.best
        if 1 - best.confidence > (1 - self.task.confidence) / 100:
            self.found = [draws for draws in self.found if draws.family != best.family]
            self.found.append(self._chain(best.last()).draw(8))

    def belief(self) -> Belief:
        best = self.best
        agreeing = [draws.confidence for draws in self.found if draws.family == best.family]
        # Where the best chain never went, only the scores compare. Being rough, they count half.
        apart = {d.family: d.score for d in self.found if d.family not in best.families}
        rivals = sum(math.exp((score - best.score) / 2) for score in apart.values())
        fit = check_fit(self.task, self.evidence, best)
        if np.mean(agreeing) > 0.5 and fit.p_value >= MISFIT and not self.task.regression:
            fit = against_one_more(fit, best, self._gain_of_one_more())
        confidence = float(np.mean(agreeing)) / (1 + rivals + fit.recount)
        blind = blind_budget(self.task)
        if needs_blind_answers(self.task, best) and len(self.evidence.answers) < 0.8 * blind:
            confidence = min(confidence, 0.9 * self.task.confidence)
        return Belief(best, confidence, fit)

    def _gain_of_one_more(self) -> float:
        """How much better one more classifier fits. Too few of them can pass every other check."""
        best, wider = self.best, replace(self.task, components=self.task.components + 1)
        if best.family not in self._gains:
            only, last = shortlist(wider, best.chances.sum(axis=0)), best.last()
            starts = np.zeros((2, wider.components, wider.n))
            starts[1][:, only[0]] = np.vstack([last, last.sum(axis=0)])[:, only[0]]
            chains = (
                Chain(wider, self.evidence, start, self.random, self.deadline, only)
                for start in starts
            )
            rivals = (chain.cool(2, power=0.5).draw(1) for chain in chains)
            most = max(log_likelihood(wider, self.evidence, rival) for rival in rivals)
            self._gains[best.family] = most - log_likelihood(self.task, self.evidence, best)
        return self._gains[best.family]

    def _chain(self, start: np.ndarray, only: np.ndarray | None = None, unseen: float = 0) -> Chain:
        return Chain(self.task, self.evidence, start, self.random, self.deadline, only, unseen)
