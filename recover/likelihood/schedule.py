"""How many queries each round gets."""

import math

from recover.likelihood.chain import P
from recover.likelihood.queries import blind_density
from recover.likelihood.task import Task

_PATIENCE = 4  # without a budget, rounds end at this many times what one blind round would ask


def blind_budget(task: Task) -> int:
    """The queries after which one blind round is nearly always confident.

    The hardest thing to settle is a faint coefficient. It shows only in a row that asks for it and
    for no other coordinate of its support, and only if that vector answers.
    """
    density, components = blind_density(task), task.components
    alone = density * (1 - density) ** min(task.sparsity, task.n - 1)
    surprise = math.log(task.n * components / (1 - task.confidence))
    if task.regression:
        return math.ceil(1.0 * components * surprise / alone)
    contrast = (1 - 2 * task.flip) ** 2 / components**2
    return math.ceil(3.0 * surprise / (alone * contrast))


def round_size(task: Task, asked: int, rounds: int) -> int:
    """The size of the next round after so many queries and rounds, or 0 if there is none."""
    blind = blind_budget(task)
    if task.rounds is not None:
        left = (task.budget or blind) - asked
        return math.ceil(left / (task.rounds - rounds)) if rounds < task.rounds else 0
    left = (task.budget or _PATIENCE * blind) - asked
    if not rounds:
        return min(math.ceil(left / 3), max(10, round(blind * (P("F", 0.15) if task.regression else P("F", 0.025)))))
    return min(left, max(10, round(asked * P("G", 0.15))))
