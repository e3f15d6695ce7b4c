"""One round's work: judge the answers so far, and choose the next queries or stop."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recover.learning.results import Certainty, LearnedSupports
from recover.likelihood.inference import Belief, infer, needs_blind_answers
from recover.likelihood.queries import aimed_queries, blind_queries
from recover.likelihood.schedule import blind_budget, check_size, round_size
from recover.likelihood.task import Evidence, Task
from verifiers.deadline import Deadline

_HOPELESS = 1e-9  # a fit so bad that more answers will not mend it


@dataclass(frozen=True)
class Review:
    """``vectors`` are where the next review's search begins. No ``queries`` means the end."""

    result: LearnedSupports
    vectors: np.ndarray
    queries: sparse.csr_array | None


def first_queries(task: Task) -> sparse.csr_array:
    check_size(task)
    return blind_queries(task, round_size(task, Evidence.none(task.n), 0), _random(task, 0))


def review(
    task: Task, evidence: Evidence, rounds: int, start: np.ndarray | None, deadline: Deadline
) -> Review:
    """The same evidence gives the same review, in Python and from an experiment's files."""
    random, answered = _random(task, rounds), len(evidence.answers)
    size = round_size(task, evidence, rounds)
    belief = infer(task, evidence, start, not size, random, deadline)
    if size and belief.fits_worse_than(_HOPELESS) and answered > blind_budget(task) / 2:
        belief = infer(task, evidence, belief.draws.last(), True, random, deadline)
        size *= not belief.fits_worse_than(_HOPELESS)
    queries = None
    if size and not belief.settles(task):
        if belief.confidence > task.confidence / 2 and needs_blind_answers(task, belief.draws):
            queries = blind_queries(task, size, random)
        else:
            queries = aimed_queries(task, evidence, belief, size, random)
    return Review(_result(task, belief, answered, rounds), belief.draws.solid(), queries)


def _result(task: Task, belief: Belief, queries: int, rounds: int) -> LearnedSupports:
    confidence, note = belief.confidence, ""
    if belief.fit and belief.misfit:
        confidence, note = 0.0, f"the answers do not fit the model: {belief.fit.cause}"
    elif not belief.settles(task):
        note = "there are too few answers to rule out other families"
    elif getattr(task.model, "adversarial", 0) * queries >= 1:
        confidence = 0.0
        note = "an adversary can forge this evidence; the method resolvable withstands one"
    return LearnedSupports(
        supports=belief.draws.family,
        queries=queries,
        status=Certainty.UNCERTAIN if note else Certainty.CONFIDENT,
        confidence=confidence,
        rounds=rounds,
        goodness_of_fit=belief.fit.p_value if belief.fit else None,
        note=note,
    )


def _random(task: Task, rounds: int) -> np.random.Generator:
    # Keyed, so that hidden vectors drawn from the same seed have nothing in common with it.
    return np.random.default_rng(np.random.SeedSequence(task.seed, spawn_key=(1, rounds)))
