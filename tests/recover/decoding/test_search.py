"""The heuristic search on cost tables."""

import numpy as np
import pytest

from recover.decoding.search import Effort, search
from tests.decoding_cases import planted_case
from verifiers.deadline import Deadline
from verifiers.uniqueness.problem import FamilyProblem, single_changes


@pytest.fixture(scope="module")
def weak_rows():
    """Each row is one coin, which comes up heads more often the higher its count."""
    design, family, counts = planted_case(0, 200, 3, 4, 3000, 0)
    chances = 0.1 + 0.8 * np.arange(4) / 3
    heads = np.random.default_rng(0).random(3000) < chances[counts]
    costs = -np.log(np.where(heads[:, None], chances, 1 - chances))
    return FamilyProblem(design.matrix, costs, 4), family


def test_likelihoods_lead_to_the_family(weak_rows):
    problem, family = weak_rows
    assert search(problem, item_cost=np.log(50)) == family


def test_a_start_is_never_made_worse(weak_rows):
    problem, family = weak_rows
    found = search(problem, start=family, effort=Effort(runs=1), deadline=Deadline(0))
    assert problem.cost(found) <= problem.cost(family)


def test_single_changes_match_the_definition(weak_rows):
    problem, family = weak_rows
    changes = single_changes(problem, family)
    for column in (0, 1, *family[0], *family[1]):
        changed = (tuple(set(family[0]) ^ {column}), *family[1:])
        assert changes[0, column] == pytest.approx(problem.cost(changed) - problem.cost(family))
