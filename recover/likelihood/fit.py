"""Do the answers fit the stated model? Each check is a p-value, and names what it puts in doubt.

The checks take vectors drawn from the posterior. If the model is right, such a draw and the answers
have the same joint law as the hidden vectors and the answers, so fitting costs no correction.
"""

import numpy as np
from scipy.special import bdtr, bdtrc, chdtr, chdtrc

from recover.likelihood.chain import STRAY, Draws, strays
from recover.likelihood.task import Evidence, Task
from recover.models import MLR

_NOISE = "the noise level seems wrong"
_COMPONENTS = "the number of components seems wrong"
_SPARSITY = "a support seems larger than the sparsity, or there are more components"
_UNEXPLAINED = "too many answers fit no vector, so components, sparsity or the noise may be too low"


def goodness_of_fit(task: Task, evidence: Evidence, draws: Draws) -> tuple[float, str]:
    """The least p-value, corrected for the number of checks, and its likely cause."""
    queries = evidence.queries[:, draws.columns].astype(float)
    answers = evidence.answers / task.noise
    check = _check_numbers if task.regression else _check_signs
    worst = []
    for vectors in draws.typical(5):
        checks = check(task, answers, queries @ vectors.T)
        p_value, cause = min(checks)
        worst.append((min(1.0, float(p_value) * len(checks)), cause))
    return min(sorted(worst)[len(worst) // 2], _check_sizes(task, draws))


def _check_sizes(task: Task, draws: Draws) -> tuple[float, str]:
    """The chain may leave the stated sizes. This bounds the chance that it is wrong to."""
    sizes = (draws.values != 0).sum(axis=2)
    if (sizes.max(axis=1) <= task.sparsity).any():
        return 1.0, ""
    # For a vector to shrink, one of its members must go.
    leaving = draws.doubts[:, draws.columns] * (draws.values != 0).any(axis=0)
    return min(1.0, float(leaving[sizes.argmax(axis=1)[-1]].sum())), _SPARSITY


def _check_signs(task: Task, answers: np.ndarray, products: np.ndarray) -> list[tuple[float, str]]:
    negative = answers < 0
    votes = (products < 0).sum(axis=1)
    unanimous = votes % task.components == 0
    flipped = int((negative != (votes > 0))[unanimous].sum())
    total = int(unanimous.sum())
    checks = [
        (bdtrc(flipped - 1, total, max(task.flip, STRAY)), _UNEXPLAINED),
        (bdtr(flipped, total, getattr(task.model, "flip", 0.0)), _NOISE),
    ]
    for count in range(1, task.components):
        rate = task.flip + (1 - 2 * task.flip) * count / task.components
        seen, total = int(negative[votes == count].sum()), int((votes == count).sum())
        checks.append((2 * min(bdtr(seen, total, rate), bdtrc(seen - 1, total, rate)), _COMPONENTS))
    fits = (products < 0) == negative[:, None]
    return [*checks, _check_shares(fits + strays(task, answers)[:, None] / task.components)]


def _check_numbers(
    task: Task, answers: np.ndarray, products: np.ndarray
) -> list[tuple[float, str]]:
    assert isinstance(task.model, MLR)
    squares = np.minimum(np.abs(answers[:, None] - products), 1e3) ** 2
    unexplained = int((squares.min(axis=1) > 25).sum())
    checks = [(bdtrc(unexplained - 1, len(answers), STRAY), _UNEXPLAINED)]
    idle = squares[~products.any(axis=1), 0]
    idle = idle[idle <= 25]
    if len(idle):  # these answers are pure noise
        checks.append((chdtrc(len(idle), idle.sum()), _NOISE))
        if task.model.sigma == task.noise:
            checks.append((chdtr(len(idle), idle.sum()), _NOISE))
    fits = np.exp(-squares / 2) + strays(task, answers)[:, None] / task.components
    return [*checks, _check_shares(fits)]


def _check_shares(fits: np.ndarray) -> tuple[float, str]:
    """A likelihood ratio test that all the vectors answer equally often."""
    components = fits.shape[1]
    shares = np.full(components, 1 / components)
    for _ in range(25):
        shares *= (1 / (fits @ shares)) @ fits / len(fits)
    gain = np.log(fits @ shares / fits.mean(axis=1)).sum()
    return chdtrc(max(components - 1, 1), max(2 * gain, 0)), _COMPONENTS
