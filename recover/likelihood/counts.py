"""The blind answers as a cost table for the decoder, which sees only how many supports a row meets."""

import math

import numpy as np
from scipy import sparse

from recover.decoding.problem import Problem
from recover.decoding.search import Effort, search
from recover.learning.results import Family
from recover.likelihood.chain import STRAY
from recover.likelihood.task import Evidence, Task
from verifiers.deadline import Deadline

_QUIET = 4.0  # a regression's answer below this many standard deviations is taken as noise


def decode_counts(
    task: Task, evidence: Evidence, random: np.random.Generator, deadline: Deadline
) -> Family:
    blind = evidence.first(evidence.blind)
    queries = blind.queries
    matrix = sparse.csc_array(queries != 0, dtype=np.uint8)
    problem = Problem(matrix, cost_table(task, blind.answers), task.sparsity)
    item_cost = math.log(task.n / task.sparsity)
    return search(
        problem, item_cost=item_cost, effort=Effort(runs=3), seed=random, deadline=deadline
    )


def cost_table(task: Task, answers: np.ndarray) -> np.ndarray:
    """``[row, count]``: the negative log likelihood of an answer, whatever the coefficients are.

    A vector that the row misses answers +1, or noise. One that it meets answers -1 half of the
    time, since the query's signs are random, or a number far above the noise.
    """
    met = np.arange(task.components + 1) / task.components
    if task.regression:
        shown, chance = np.abs(answers) > _QUIET * task.noise, met
    else:
        shown, chance = answers < 0, task.flip + (1 - 2 * task.flip) * met / 2
    chance = np.clip(chance, STRAY, 1 - STRAY)
    return -np.log(np.where(shown[:, None], chance, 1 - chance))
