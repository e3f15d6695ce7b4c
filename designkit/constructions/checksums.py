"""Sets of one size with equal checksums: designs for one positive and a few wrong tests.

A matrix is 1-disjunct with margin e if its columns have one weight and distance 2e. So these are
constant-weight codes, each a class of a trellis: sums in a group, or cosets of a binary code.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count

import numpy as np

from designkit.bounds import sperner_rows
from designkit.constructions import sidon
from designkit.constructions.recipe import Need, Planner, Recipe, construction
from designkit.constructions.trellises import (
    MAX_COUNTS,
    MAX_ROWS,
    Section,
    Trellis,
    adding,
    subcode,
)
from designkit.fields import finite_field, next_prime_power, prime_power
from verifiers.conditions import Cover

_LARGEST_MARGIN = 4  # beyond it, the trellises have too many states
_GOLAY_POLYNOMIAL = 0b110001110101
_BEST_OVER_MEAN = 4
"""No class that we know is larger than the mean by more than this, but for tiny ones."""


@construction("checksums", Cover)
def equal_checksums(need: Need, planner: Planner) -> Iterator[Recipe]:
    """Sums in an abelian group (Graham and Sloane 1980)."""
    return _fewest_rows(need, planner, _group_sums)


@construction("subcodes", Cover)
def constant_weight_subcodes(need: Need, planner: Planner) -> Iterator[Recipe]:
    """The words of one weight in the best translate of a classical binary code."""
    return _fewest_rows(need, planner, _binary_codes)


def _fewest_rows(
    need: Need, planner: Planner, trellises: Callable[[int, int], list[Trellis]]
) -> Iterator[Recipe]:
    goal = need.goal
    if not (goal.r == goal.t == 1 < goal.margin <= _LARGEST_MARGIN):
        return
    for rows in range(max(sperner_rows(need.columns), 2 * goal.margin), MAX_ROWS + 1):
        weight = int(min(rows // 2, need.max_weight))
        if weight < goal.margin or not planner.promising(need, rows):
            return
        words = math.comb(rows, weight)
        recipes = [
            subcode(trellis, rows, weight)
            for trellis in trellises(rows, goal.margin)
            if rows * weight * trellis.states <= MAX_COUNTS
            and need.columns <= _BEST_OVER_MEAN * (words / trellis.states + 8)
        ]
        if enough := [recipe for recipe in recipes if recipe.columns >= need.columns]:
            yield from enough
            return


@cache
def _group_sums(rows: int, margin: int) -> list[Trellis]:
    """Two sets of one size and sum each have h + 1 elements of their own, if sums of h differ."""
    h, source = margin - 1, "Graham and Sloane (1980)"
    if h == 1:
        return [_sums(f"with one sum modulo {rows}", source, [rows], np.arange)]
    p = next(q for q in count(max(rows, margin)) if prime_power(q) == (q, 1))
    q, below = next_prime_power(rows), next_prime_power(rows - 1)
    points = (below ** (h + 1) - 1) // (below - 1)
    powers = f"that agree in {h} power sums modulo {p}"  # by Newton's identities
    residues = f"with one sum in a B_{h} set modulo"
    options = [
        _sums(powers, source, [p] * h, partial(_power_labels, p, h)),
        _sums(
            f"{residues} {q**h - 1}",
            f"{source}; Bose and Chowla (1962)",
            [q**h - 1],
            lambda rows: sidon.bose_chowla(q, h)[:rows],
        ),
        _sums(
            f"{residues} {points}",
            f"{source}; Singer (1938)",
            [points],
            lambda rows: sidon.singer(below, h)[:rows],
        ),
    ]
    return [min(options, key=lambda trellis: trellis.states)]


def _sums(name: str, source: str, shape: list[int], labels: Callable[[int], np.ndarray]) -> Trellis:
    return Trellis(name, source, math.prod(shape), lambda rows: adding(shape, labels(rows)))


def _power_labels(p: int, sums: int, rows: int) -> np.ndarray:
    powers = tuple(np.arange(rows) ** power % p for power in range(1, sums + 1))
    return np.asarray(np.ravel_multi_index(powers, [p] * sums))


@cache
def _binary_codes(rows: int, margin: int) -> list[Trellis]:
    """Codes of distance 2 margin, shortened. The weight stands in for the parity check."""
    degree = max(3, (rows - 1).bit_length())
    name = "Hamming" if margin == 2 else "BCH"
    codes = [
        _sums(
            f"in a coset of the extended {name} code of length {2**degree}",
            "Hamming (1950)"
            if margin == 2
            else "Bose and Ray-Chaudhuri (1960); Hocquenghem (1959)",
            [2] * degree * (margin - 1),
            partial(_bch_checks, degree, margin - 1),
        )
    ]
    if margin == 3 and degree % 2 == 0:
        name, source = "Preparata", "Preparata (1968)"
        if degree == 4:
            name, source = "Nordstrom-Robinson", "Nordstrom and Robinson (1967)"
        name = f"in a translate of the {name} code of length {2**degree}"
        codes = [
            Trellis(name, source, 2 ** (2 * degree - 1), partial(_preparata_steps, degree - 1))
        ]
    if margin == 3 and 16 < rows <= 20:
        name = "in a translate of the Nordstrom-Robinson code lengthened by Construction X"
        source = "Nordstrom and Robinson (1967); Sloane, Reddy and Chen (1972)"
        codes = [Trellis(name, source, 2**8, partial(_preparata_steps, 3))]
    if margin == 4 and 16 < rows <= 24:
        codes = [_sums("in a coset of the Golay code", "Golay (1949)", [2] * 11, _golay_checks)]
    return codes


def _bch_checks(degree: int, errors: int, rows: int) -> np.ndarray:
    """The odd powers x, x^3, ... of each element, side by side."""
    field = finite_field(2**degree)
    powers = (field.power(field.elements[:rows], 2 * i + 1) << degree * i for i in range(errors))
    return np.bitwise_or.reduce(list(powers))


def _golay_checks(rows: int) -> np.ndarray:
    """0 for the parity bit, and then the powers of x modulo the code's generator polynomial."""
    checks = [0, 1]
    while len(checks) < rows:
        checks.append(min(2 * checks[-1], 2 * checks[-1] ^ _GOLAY_POLYNOMIAL))
    return np.array(checks)


def _preparata_steps(degree: int, rows: int) -> list[Section]:
    """A word is two sets X and Y in a field of odd degree, of even sizes, with equal sums s, and
    whose sums of cubes differ by s^3 (Baker, van Lint and Wilson 1983).

    A state holds the sum, the sum of cubes and the parity of X. Where X ends, it gains s^3.
    Any further rows make a word of even weight that names the sum of cubes. Words that differ in
    that sum alone have distance 4, and gain 2 there.
    """
    field = finite_field(2**degree)
    cubes = field.power(field.elements, 3) << degree
    labels = field.elements | cubes
    tail = np.r_[0, 1 << np.arange(degree, 2 * degree)] | 2 << 2 * degree
    bits = 2 * degree + 1 + (rows > 2 * field.order)
    steps = adding([2] * bits, np.r_[labels | 1 << 2 * degree, labels, tail][:rows])
    if rows > field.order:
        same, one = steps[field.order]
        twist = same ^ cubes[same % field.order]
        steps[field.order] = twist, twist[one]
    return steps
