"""[GMP21] Algorithms 2 and 3: the supports as the factors of a tensor of co-occurrences.

Each support's indicator is lifted to y, which has an entry for every set of at most ``degree``
coordinates of the union: 1 if the support holds that set. The empty set supplies a constant 1,
which does the work of the paper's search over flips.
"""

import math
from functools import cache

import numpy as np

from designkit.seeds import Seed, as_generator
from recover.models import BrokenAssumption
from recover.papers.occurrences import Coordinates, Occurrences, subsets
from verifiers.errors import whole_number
from verifiers.verdict import Family, as_family

_RANK_TOLERANCE = 1e-11  # the counts are integers, so only rounding gives eigenvalues this small


def flip_independent_supports(table: Occurrences, seed: Seed = 0) -> Family:
    """Algorithm 2: the supports, if complementing some coordinates makes them independent.

    ``table`` needs sets of 3.

    Parameters
    ----------
    table : Occurrences
    seed : int or numpy.random.Generator

    Returns
    -------
    tuple of tuples of int

    Raises
    ------
    BrokenAssumption
        If no such supports have these counts.

    Examples
    --------
    >>> import recover
    >>> table = recover.papers.Occurrences.of([[0, 1], [1, 4]], size=3)
    >>> recover.papers.flip_independent_supports(table)
    ((0, 1), (1, 4))
    """
    return _factorise(table, 1, seed, "the supports are not flip-independent")


def kruskal_supports(table: Occurrences, rank: int = 2, seed: Seed = 0) -> Family:
    """Algorithm 3: the supports, if any ``rank`` distinct ones are independent, as any 2 are.

    ``table`` needs sets of 2q + 1, where q is (components - 1) / (rank - 1), rounded up.

    Parameters
    ----------
    table : Occurrences
    rank : int
    seed : int or numpy.random.Generator

    Returns
    -------
    tuple of tuples of int

    Raises
    ------
    BrokenAssumption
        If no such supports have these counts.

    Examples
    --------
    >>> import recover
    >>> table = recover.papers.Occurrences.of([[0, 1], [1, 4]], size=3)
    >>> recover.papers.kruskal_supports(table)
    ((0, 1), (1, 4))
    """
    fault = f"the supports' Kruskal rank is below {rank}"
    return _factorise(table, lifting_degree(table.components, rank), seed, fault)


def lifting_degree(components: int, rank: int) -> int:
    """Powers of this degree of vectors with this Kruskal rank are linearly independent."""
    return max(1, math.ceil((components - 1) / (whole_number("rank", rank, minimum=2) - 1)))


def _factorise(table: Occurrences, degree: int, seed: Seed, fault: str) -> Family:
    table.require(2 * degree + 1)
    plain, weighted = _slices(table, degree, as_generator(seed))
    # The pencil is singular outside the range of the plain slice, so whiten on that range.
    values, vectors = np.linalg.eigh(plain)
    largest = slice(
        -min(table.components, int((values > _RANK_TOLERANCE * values[-1]).sum())), None
    )
    roots, basis = np.sqrt(values[largest]), vectors[:, largest]
    _, rotation = np.linalg.eigh((basis / roots).T @ weighted @ (basis / roots))
    supports = []
    # Each column is y times the square root of its multiplicity, up to sign.
    for factor in ((basis * roots) @ rotation).T:
        held = factor[1 : len(table.union) + 1] * factor[0] > factor[0] ** 2 / 2
        supports += [np.array(table.union, int)[held]] * round(factor[0] ** 2)
    if not table.explained_by(family := as_family(supports)):
        raise BrokenAssumption(fault)
    return family


def _slices(
    table: Occurrences, degree: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The sum of y y^T over the supports, and the same with a random weight on each support."""
    weights = dict(zip(table.union, random.standard_normal(len(table.union)), strict=True))

    @cache
    def holding(chosen: Coordinates) -> int:
        return table.occ(tuple(chosen))

    @cache
    def weighted(chosen: Coordinates) -> float:
        return sum(weight * holding(chosen | {c}) for c, weight in weights.items())

    sets = list(map(frozenset, subsets(table.union, degree)))
    return (
        np.array([[holding(row | column) for column in sets] for row in sets], float),
        np.array([[weighted(row | column) for column in sets] for row in sets], float),
    )
