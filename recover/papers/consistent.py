"""A vector from the signs of its products: [P21] Lemma 8, with a proved bound on the error."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from recover.models import BrokenAssumption
from verifiers.errors import InputError


def consistent_vector(draws: ArrayLike, signs: ArrayLike) -> tuple[np.ndarray, float]:
    """The unit vector whose products with ``draws`` have these ``signs`` by the widest margin.

    Parameters
    ----------
    draws : array_like
        One non-zero query a row.
    signs : array_like
        +1 or -1 for each.

    Returns
    -------
    vector : ndarray
    radius : float
        Every unit vector with these signs lies within this distance of it.

    Raises
    ------
    BrokenAssumption
        If no vector has these signs.
    InputError
        If the arguments are malformed.

    Examples
    --------
    >>> import recover
    >>> vector, radius = recover.papers.consistent_vector([[1, 1], [1, -1]], [1, 1])
    >>> round(float(vector[0]), 3), round(radius, 3)
    (1.0, 1.0)
    """
    from scipy.optimize import nnls

    draws, signs = np.asarray(draws, float), np.asarray(signs, float)
    if draws.ndim != 2 or signs.shape != draws.shape[:1] or not (np.abs(signs) == 1).all():
        raise InputError("each row of draws needs one sign, +1 or -1")
    lengths = np.linalg.norm(draws, axis=1)
    if not (draws.size and lengths.all() and np.isfinite(lengths).all()):
        raise InputError("draws must be finite, non-zero vectors")
    normals = draws * (signs / lengths)[:, None]
    # The widest margin is in the direction of the point of the normals' hull nearest to 0.
    system = np.vstack([normals.T, np.ones(len(normals))])
    centre = normals.T @ nnls(system, np.eye(len(system))[-1])[0]
    if not (normals @ centre > 0).all():
        raise BrokenAssumption("no vector has these signs")
    centre /= np.linalg.norm(centre)
    return centre, _radius(normals, centre)


def _radius(normals: np.ndarray, centre: np.ndarray) -> float:
    """Box in the cone's section with the plane that touches the sphere at ``centre``."""
    from scipy.linalg import null_space
    from scipy.optimize import linprog

    # Far walls hardly ever bind, and leaving them out can only widen the bound.
    walls = normals[np.argsort(normals @ centre)[: 20 + 10 * len(centre) ** 2]]
    slopes, heights = -walls @ null_space(centre[None]), walls @ centre
    unit = heights.mean()  # keeps the programs well above the solver's tolerances
    squares = 0.0
    for axis in np.eye(len(centre) - 1):
        ends = [linprog(way, slopes, heights / unit, bounds=(None, None)) for way in (axis, -axis)]
        if not all(end.success for end in ends):
            return 2.0
        squares += max(end.fun**2 for end in ends)
    return min(2.0, float(unit * math.sqrt(squares)))


def draws_needed(size: int, epsilon: float, failure: float) -> int:
    """Gaussian draws after which the proved bound is seldom above ``epsilon``.

    The constants are fitted to simulations. Too few draws show in the bound, so nothing rests on
    them.
    """
    free = size - 1
    spread = math.sqrt(free) * (2.5 * free + 1.5 * math.log(1 / failure) + 4)
    return max(1, math.ceil(spread / math.atan(epsilon)))
