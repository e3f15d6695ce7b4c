"""Porat and Rothschild's codes: linear, as good as random ones, and found without randomness."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from designkit.constructions.codes import Code, integer_root, least_dimension, symbols
from designkit.constructions.concatenation import around
from designkit.constructions.recipe import Need, Planner, Recipe, construction
from designkit.constructions.tails import least, log_choose, log_fewer_than
from designkit.fields import finite_field, next_prime_power
from verifiers.conditions import Cover

# Short of these, Reed–Solomon codes are long enough, and better.
_MANY_COLUMNS, _LARGE_MARGIN = 10**5, 8
_LONGEST, _LARGEST_FIELD = 10**5, 2**12


@construction("greedy", Cover, "Porat and Rothschild (2011)", late=True)
def porat_rothschild(need: Need, planner: Planner) -> Iterator[Recipe]:
    goal, n = need.goal, need.columns
    pairs = goal.r * goal.t
    if not pairs or not (need.method or n >= _MANY_COLUMNS or goal.margin >= _LARGE_MARGIN):
        return
    sizes = {integer_root(n, least_dimension(pairs * factor, n)) for factor in (3, 5)}
    sizes = {next_prime_power(max(size, 2 * pairs)) for size in [0, *sizes] if size < 8 * pairs}
    for q in sorted(sizes):
        if q <= _LARGEST_FIELD and (outer := planner.once(_code, q, least_dimension(q, n), goal)):
            yield from around(outer, Cover(goal.r, goal.t, 1), need, planner)


def _code(q: int, dimension: int, goal: Cover) -> Code | None:
    """The shortest length at which a random code is expected to have under one bad word."""
    log_words = math.log((q**dimension - 1) // (q - 1))

    def length(zeros: int) -> int:
        return goal.r * goal.t * zeros + goal.margin

    def enough(zeros: int) -> bool:
        return log_words + log_fewer_than(length(zeros) - zeros, length(zeros), 1 - 1 / q) < -1e-6

    if not (zeros := least(enough, limit=_LONGEST)) or length(zeros) > _LONGEST:
        return None
    name = f"greedy linear code of length {length(zeros)} and dimension {dimension} over GF({q})"
    return Code(
        name, q, dimension, length(zeros), partial(_generator, q, dimension, length(zeros), zeros)
    )


def _generator(q: int, dimension: int, length: int, most_zeros: int) -> np.ndarray:
    """Each entry in turn keeps the expected number of words with too many zeros from growing.

    Entry j of a position settles that position in the words whose last non-zero digit is a 1 at j.
    """
    field = finite_field(q)
    generator = np.zeros((dimension, length), np.int64)
    zeros = [np.zeros(q**digit, np.int32) for digit in range(dimension)]
    for position in range(length):
        harm = _harm_of_a_zero(length - position - 1, most_zeros, 1 / q)
        for digit, counts in enumerate(zeros):
            partial_sums = symbols(field, generator[:digit, position], len(counts))
            cancelled = np.bincount(partial_sums, harm[counts], minlength=q).argmin()
            generator[digit, position] = field.negate(cancelled)
            counts += partial_sums == cancelled
    # A position that no word needed may be all zeros, which would put every word in one pool.
    generator[0, ~generator.any(axis=0)] = 1
    if max(counts.max() for counts in zeros) > most_zeros:
        raise RuntimeError("the greedy code missed its distance")
    return generator


def _harm_of_a_zero(positions_left: int, most_zeros: int, chance: float) -> np.ndarray:
    """By a word's zeros so far, the probability that one more is what makes it bad."""
    harm = np.zeros(most_zeros + 2)
    for more in range(min(most_zeros, positions_left) + 1):
        log_ways = log_choose(positions_left, more) + more * math.log(chance)
        harm[most_zeros - more] = math.exp(log_ways + (positions_left - more) * math.log1p(-chance))
    return harm
