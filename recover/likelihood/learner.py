"""Ask, infer and aim again, until the result is confident or the queries run out."""

import numpy as np

from recover.learning.problem import Problem
from recover.learning.results import Certainty, LearnedSupports
from recover.likelihood.inference import Belief, infer
from recover.likelihood.queries import aimed_queries, blind_queries
from recover.likelihood.schedule import round_size
from recover.likelihood.task import Evidence, Task


def learn(problem: Problem) -> LearnedSupports:
    task = Task(**{name: getattr(problem, name) for name in Task.__struct_fields__})
    random = np.random.default_rng(task.seed)
    evidence, belief, rounds = Evidence.none(task.n), None, 0
    while size := round_size(task, len(evidence.answers), rounds):
        if belief is None:
            queries = blind_queries(task, size, random)
        else:
            queries = aimed_queries(task, belief.draws, size, random)
        evidence = evidence.extended(queries, problem.ask(task.real_queries(queries)))
        rounds += 1
        final = not round_size(task, len(evidence.answers), rounds)
        start = belief.draws.last() if belief else None
        belief = infer(task, evidence, start, final, random, problem.deadline)
        result = _result(task, belief, len(evidence.answers), rounds)
        if result.status == Certainty.CONFIDENT:
            break
    return result


def _result(task: Task, belief: Belief, queries: int, rounds: int) -> LearnedSupports:
    note = belief.misfit or ("too few answers" if belief.confidence < task.confidence else "")
    return LearnedSupports(
        supports=belief.draws.family,
        queries=queries,
        status=Certainty.UNCERTAIN if note else Certainty.CONFIDENT,
        confidence=belief.confidence,
        rounds=rounds,
        goodness_of_fit=belief.goodness_of_fit,
        note=note,
    )
