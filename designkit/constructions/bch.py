"""Columns whose sums are all different: resolvable designs for k = 1, and separable ones."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

import numpy as np

from designkit.constructions.matrices import above, complement, from_flags
from designkit.constructions.recipe import Job, Need, Planner, Recipe, construction
from designkit.fields import finite_field
from verifiers.claims import Resolvable
from verifiers.conditions import Distance
from verifiers.matrix import Matrix

SOURCE = "Bose and Ray-Chaudhuri (1960); Hocquenghem (1959)"
_MOST_COMPONENTS, _LARGEST_DISTANCE, _LARGEST_DEGREE = 1000, 1024, 16


@construction("bch", Distance, SOURCE)
def power_sums(need: Need, planner: Planner) -> Iterator[Recipe]:
    """The column of x holds the bits of x, x^3, ..., x^(2l-1), encoded to give the distance.

    Halve the difference of two multisets until some multiplicity is odd. Modulo 2 it is then a set
    of at most 2l elements, and their power sums do not all vanish.
    """
    goal, n = need.goal, need.columns
    if min(goal.sparsity, n) > 1:
        return
    if goal.components > _MOST_COMPONENTS or goal.distance > _LARGEST_DISTANCE:
        return
    degree = max(1, (n - 1 + goal.allow_empty).bit_length())
    exponents = [
        min(coset) or 2**degree - 1 for coset in _cosets(range(1, 2 * goal.components), degree)
    ]
    bits = degree * len(exponents)
    if not (check := _check_roots(bits, goal.distance)):
        return
    rows = bits + len(check[1])
    yield Recipe(
        text=f"the odd powers up to {2 * goal.components - 1} of the elements of GF(2^{degree})"
        + f", with {len(check[1])} check bits" * (goal.distance > 1),
        rows=rows,
        columns=2**degree - goal.allow_empty,
        weight=rows,
        pool_size=2**degree - goal.allow_empty,
        build=partial(_build, degree, exponents, check),
    )


@construction("bch", Resolvable, SOURCE)
def whole_codes(need: Need, planner: Planner) -> Iterator[Recipe]:
    """A large alpha is met only near the full length of a code, which a search could step over."""
    claim = need.goal
    for degree in range(3, _LARGEST_DEGREE) if claim.alpha else ():
        rows = 2**degree - 1
        recipe = next(iter(power_sums(need._replace(goal=claim.condition(rows)), planner)), None)
        if recipe and recipe.rows <= rows:
            yield recipe
            return


def _cosets(exponents: Iterable[int], degree: int) -> list[frozenset[int]]:
    """Doubling an exponent squares the power, which tells nothing new."""
    return sorted({_coset(exponent, degree) for exponent in exponents}, key=min)


@cache
def _coset(exponent: int, degree: int) -> frozenset[int]:
    return frozenset((exponent << shift) % (2**degree - 1) for shift in range(degree))


def _check_roots(bits: int, distance: int) -> tuple[int, list[int]] | None:
    """The field degree and the roots of the BCH code with this distance and room for ``bits``."""
    first = distance % 2
    for degree in range(max(2, (bits + distance - 1).bit_length()), _LARGEST_DEGREE + 1):
        cosets = _cosets(range(first, first + distance - 1), degree)
        roots = sorted(root for coset in cosets for root in coset)
        if bits + len(roots) < 2**degree:
            return degree, roots
    return None


def _build(degree: int, exponents: list[int], check: tuple[int, list[int]], job: Job) -> Matrix:
    # The element 0 is in no pool, so it is used last.
    elements = np.arange(1, job.columns + 1) % 2**degree
    powers = (elements if e == 1 else finite_field(2**degree).power(elements, e) for e in exponents)
    bits = np.array([(power >> place & 1) > 0 for power in powers for place in range(degree)])
    polynomial = _polynomial(*check)
    encoded = np.zeros((len(bits) + len(polynomial) - 1, job.columns), bool)
    for shift in np.flatnonzero(polynomial):
        encoded[shift : shift + len(bits)] ^= bits
    return from_flags(encoded.T)


def _polynomial(degree: int, roots: list[int]) -> np.ndarray:
    coefficients = np.ones(1, np.int64)
    for root in roots:
        field = finite_field(2**degree)
        scaled = field.multiply(coefficients, field.powers[root])
        coefficients = np.append(0, coefficients) ^ np.append(scaled, 0)
    return coefficients


@construction("bch", Distance, "Lindström (1969)")
def sums_from_unions(need: Need, planner: Planner) -> Iterator[Recipe]:
    """A row and its complement together show how many of two columns have a one in that row."""
    goal, n = need.goal, need.columns
    pairs = (goal.components, goal.sparsity) == (1, 2) and n > 1
    if pairs and (sums := planner.best(Need(Distance(2, 1, goal.distance), n))):

        def build(job: Job) -> Matrix:
            matrix = sums.matrix(job)
            return above([matrix, complement(matrix)])

        yield Recipe(
            text="a design with distinct sums of pairs, above its complement",
            rows=2 * sums.rows,
            columns=n,
            weight=sums.rows,
            pool_size=n,
            parts=(sums,),
            build=build,
        )
