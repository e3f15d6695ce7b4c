"""From evidence to a belief: search with several chains, and judge what they agree on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from recover.likelihood.chain import Chain, Draws, P, shortlist
from recover.likelihood.counts import decode_counts, unseen_coefficients
from recover.likelihood.fit import Fit, check_fit
from recover.likelihood.schedule import blind_budget
from recover.likelihood.task import Evidence, Task
from verifiers.deadline import Deadline

MISFIT = 1e-3
"""The p-value below which the answers do not fit the model."""
_FEW = 2.0  # with more coefficients unseen, a rough chain is enough to aim by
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


def infer(
    task: Task,
    evidence: Evidence,
    start: np.ndarray | None,
    final: bool,
    random: np.random.Generator,
    deadline: Deadline,
) -> Belief:
    """A quick look is enough to aim the next round. A final or a confident one is challenged."""
    ample = math.ceil(0.6 * blind_budget(task))
    if not final and len(evidence.answers) < 2 * ample:
        vectors = np.zeros((task.components, task.n)) if start is None else start
        if (unseen := unseen_coefficients(task, evidence, vectors)) > _FEW:
            chain = Chain(task, evidence, vectors, random, deadline, unseen=unseen)
            draws = chain.cool(1).draw(2)
            start = draws.solid()
            if unseen_coefficients(task, evidence, start) > _FEW:
                return Belief(draws, 0.0, None)
    earlier = None
    if start is None and len(evidence.answers) > 1.3 * ample:
        # Chains move faster, and are trapped less, on fewer answers.
        earlier = infer(task, evidence.first(ample), None, True, random, deadline)
        start = earlier.draws.last()
    search = _Search(task, evidence, random, deadline)
    search.begin(start)
    belief = search.belief()
    if earlier and earlier.settles(task) and earlier.draws.family == belief.draws.family:
        if belief.settles(task):
            return belief
    if not final and (belief.misfit or belief.confidence < 1 - 2 * (1 - task.confidence)):
        search.regroup(agreeing=1, attempts=1)
        return replace(search.belief(), confidence=min(belief.confidence, task.confidence / 2))
    search.regroup(int(P("AG", 3)), int(P("AT", 10)))
    for restart in (search.count_start, lambda: None) if final else ():
        if search.belief().settles(task):
            break
        search.begin(restart())
        search.regroup(2, 4)
    search.lengthen()
    return search.belief()


class _Search:
    """Keeps the draws of every chain that came near the best."""

    def __init__(
        self, task: Task, evidence: Evidence, random: np.random.Generator, deadline: Deadline
    ) -> None:
        self.task, self.evidence, self.random, self.deadline = task, evidence, random, deadline
        self.found: list[Draws] = []
        self._nothing = np.zeros((task.components, task.n))

    @property
    def best(self) -> Draws:
        return max(self.found, key=lambda draws: draws.score)

    def begin(self, start: np.ndarray | None) -> None:
        if start is None:
            chain = self._chain(self._nothing).cool(int(P("C1", 4)))
        else:
            chain = self._chain(start).cool(1)
        self.found.append(chain.draw(int(P("DR", 2))))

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
            if self.task.components > 1 and attempt % 3 == 2:
                start[:, only[0]] = best.last()[:, only[0]]
                lost, copied = self.random.choice(self.task.components, 2, replace=False)
                start[lost] = start[copied]
            looseness = P("RH", 0.5)
            rival = self._chain(start, only).cool(2 + attempt // 2, looseness).draw(1)
            if rival.family == best.family:
                agreed += attempt % 3 != 2
            elif rival.score > best.score - _FAR_BEHIND * (attempts > 1):
                self.found.append(self._chain(rival.last()).draw(2))
                agreed = agreed + 1 if self.best.family == best.family else 0
            if agreed >= agreeing:
                return

    def count_start(self) -> np.ndarray:
        """Vectors on the family that the decoder finds, to which coefficients' sizes are nothing."""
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
            self.found.append(self._chain(best.last()).draw(int(P("LE", 8))))

    def belief(self) -> Belief:
        best = self.best
        agreeing = [draws.confidence for draws in self.found if draws.family == best.family]
        # Where the best chain never went, only the scores compare. Being rough, they count half.
        apart = {d.family: d.score for d in self.found if d.family not in best.families}
        rivals = sum(math.exp((score - best.score) / 2) for score in apart.values())
        fit = check_fit(self.task, self.evidence, best)
        return Belief(best, float(np.mean(agreeing)) / (1 + rivals + fit.recount), fit)

    def _chain(self, start: np.ndarray, only: np.ndarray | None = None) -> Chain:
        return Chain(self.task, self.evidence, start, self.random, self.deadline, only)
