"""The coarse view, in which only the number of supports that a query meets matters.

A vector that the query misses answers +1, or noise. One that it meets answers -1 half of the time,
since the query's signs are random, or a number far above the noise. That holds whatever the
coefficients are, and it is a cost table for the decoder.
"""

import math

import numpy as np
from scipy import sparse

from recover.decoding.problem import Problem
from recover.decoding.search import Effort, search
from recover.learning.results import Family
from recover.likelihood.assumptions import STRAY
from recover.likelihood.task import Evidence, Task
from verifiers.deadline import Deadline

_QUIET = 4.0  # a regression's answer below this many standard deviations is taken as noise


def decode_counts(
    task: Task, evidence: Evidence, random: np.random.Generator, deadline: Deadline
) -> Family:
    met = np.arange(task.components + 1) / task.components
    matrix = sparse.csc_array(evidence.queries != 0, dtype=np.uint8)
    problem = Problem(matrix, _costs(task, evidence.answers, met), task.sparsity)
    item_cost = math.log(task.n / task.sparsity)
    return search(
        problem, item_cost=item_cost, effort=Effort(runs=3), seed=random, deadline=deadline
    )


def unseen_coefficients(task: Task, evidence: Evidence, vectors: np.ndarray) -> float:
    """About how many coefficients ``vectors`` lack, judging by the queries that miss them all."""
    missed = np.ones(len(evidence.answers), bool)
    missed[evidence.queries[:, vectors.any(axis=0)].indices] = False
    room = max(1, task.components * task.sparsity - int(np.count_nonzero(vectors)))
    counts = np.geomspace(room, 0.25, 24)
    met = -np.expm1(-np.outer(evidence.densities[missed], counts / task.components))
    return float(counts[_costs(task, evidence.answers[missed], met).sum(axis=0).argmin()])


def _costs(task: Task, answers: np.ndarray, met: np.ndarray) -> np.ndarray:
    """Negative log likelihoods, a row for each answer, if these shares of the vectors are met."""
    if task.regression:
        shown, chance = np.abs(answers) > _QUIET * task.noise, met
    else:
        shown, chance = answers < 0, task.flip + (1 - 2 * task.flip) * met / 2
    chance = np.clip(chance, STRAY, 1 - STRAY)
    return -np.log(np.where(shown[:, None], chance, 1 - chance))
