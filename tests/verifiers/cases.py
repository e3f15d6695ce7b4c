"""Small matrices, each with a claim that only just holds or only just fails."""

from fractions import Fraction
from itertools import product

import numpy as np

import designkit as dk
from tests import brute

ENGINES = ["auto", "search", "sat", "ilp"]


def constant_weight(random, rows, columns, weight):
    return random.random((rows, columns)).argsort(axis=0) < weight


def boundary_case(seed):
    random = np.random.default_rng(seed)

    def between(low, high):
        return int(random.integers(low, high + 1))

    kind, over = seed % 5, between(0, 1)
    rows = between(3, 40) if between(0, 4) else between(60, 200)
    columns = between(2, 9 if kind < 3 else 5)
    matrix = random.random((rows, columns)) < random.uniform(0.15, 0.6, columns)
    t, r = between(1, 4), between(1, min(3, columns))
    # Most random matrices fail any claim, so a case that is to hold gets rows until it can.
    while kind in (0, 2) and not over and not brute.least_margin(matrix, r, t):
        matrix = np.vstack([matrix, random.random((8, columns)) < r / min(r + t, columns)])
    rows = len(matrix)
    if kind == 0:
        margin = max(1, brute.least_margin(matrix, r, t) + over)
        return matrix, dk.CoverFree(t=t, r=r, margin=margin)
    if kind == 1:
        weight = between(1, rows // 2)
        matrix = constant_weight(random, rows, columns, weight)
        matrix[0, -1] ^= not between(0, 19)
        spare = min(max(0, brute.least_margin(matrix, 1, t) - 1 + over), weight - 1)
        return matrix, dk.RUFF(t=t, alpha=1 - Fraction(spare, weight))
    if kind == 2:
        spare = min(max(0, brute.least_margin(matrix, r, t) - 1 + over), rows - 1)
        return matrix, dk.RobustCoverFree(t=t, r=r, alpha=Fraction(spare, 2 * rows))
    if kind == 3:
        components, sparsity = [(1, 2), (2, 1), (3, 1), (4, 1), (2, 2), (2, 3), (3, 2)][
            between(0, 6)
        ]
        matrix = matrix[:12]
        while not (least := brute.least_distance(matrix, components, sparsity)) and not over:
            matrix = np.vstack([matrix, random.random((3, columns)) < 0.4])
        distance = max(1, int(least) + over)
        return matrix, dk.Resolvable(components=components, sparsity=sparsity, distance=distance)
    matrix = random.random((40, between(1, 9))) < 0.35
    fewest = next((m for m in range(2, 40) if brute.holds(matrix[:m], dk.Separable(t=t))), 40)
    return matrix[: fewest - over], dk.Separable(t=t)


def check_engines(seed):
    matrix, claim = boundary_case(seed)
    expected = "holds" if brute.holds(matrix, claim) else "fails"
    for engine in ENGINES:
        assert dk.verify(matrix, claim, engine).status == expected, (seed, engine, claim)
    return claim.kind, expected


def reed_solomon(prime, coefficients):
    """Every polynomial with this many coefficients, as its graph over the prime field."""
    powers = np.vander(np.arange(prime), coefficients)
    values = powers @ np.array(list(product(range(prime), repeat=coefficients))).T % prime
    return (values[:, None] == np.arange(prime)[:, None]).reshape(prime**2, -1)
