"""From evidence to a belief: search with several chains, and judge what they agree on."""

import math
from dataclasses import dataclass

import numpy as np

from recover.likelihood.chain import Chain, Draws, P
from recover.likelihood.fit import goodness_of_fit
from recover.likelihood.schedule import blind_budget
from recover.likelihood.task import Evidence, Task
from verifiers.deadline import Deadline

MISFIT = 1e-3
"""The p-value below which the answers do not fit the model."""
_CHAINS = 6


@dataclass(frozen=True)
class Belief:
    draws: Draws
    confidence: float
    goodness_of_fit: float
    misfit: str  # why the answers do not fit the model, if they do not


def infer(
    task: Task,
    evidence: Evidence,
    start: np.ndarray | None,
    final: bool,
    random: np.random.Generator,
    deadline: Deadline,
) -> Belief:
    """A quick look is enough to aim the next round. A final or a confident one gets more chains."""
    nothing = np.zeros((task.components, task.n))
    power = min(1.0, P("PW", 0.2) * blind_budget(task) / len(evidence.answers))

    def explore(start: np.ndarray, cooling: int, drawing: int, power: float) -> Draws:
        chain = Chain(task, evidence, start, random, deadline)
        chain.cool(cooling, power)
        return chain.draw(drawing)

    if not final:
        draws = explore(nothing if start is None else start, 2, 2, 1.0)
        belief = _judged(task, evidence, [draws])
        if belief.confidence < 1 - 2 * (1 - task.confidence):
            return belief
        start = draws.last()
    found = [explore(nothing if start is None else start, int(P("C1", 6)), 6, power)]
    while len(found) < _CHAINS:
        best = max(found, key=lambda draws: draws.score)
        found.append(explore(nothing if len(found) % 2 and evidence.blind == len(evidence.answers) else best.last(), 4 + 2 * len(found), 6, power * P("RH", 0.7)))
        belief = _judged(task, evidence, found)
        agreeing = sum(draws.family == belief.draws.family for draws in found)
        if agreeing > 1 and not belief.misfit:
            break
    return belief


def _judged(task: Task, evidence: Evidence, found: list[Draws]) -> Belief:
    best = max(found, key=lambda draws: draws.score)
    agreeing = [draws for draws in found if draws.family == best.family]
    # Scores are rough, so another family gets the benefit of half its distance.
    rivals = sum(math.exp((d.score - best.score) / 2) for d in found if d.family != best.family)
    confidence = float(np.mean([draws.confidence for draws in agreeing])) / (1 + rivals)
    p_value, cause = goodness_of_fit(task, evidence, best)
    misfit = cause if p_value < MISFIT else ""
    return Belief(best, confidence, p_value, misfit)
