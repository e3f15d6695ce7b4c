"""[GMP21] Algorithm 1: single out one support at a time by a short pattern."""

from collections.abc import Sequence
from itertools import product

from recover.models import BrokenAssumption
from recover.papers.occurrences import Coordinates, Occurrences, subsets
from verifiers.errors import whole_number
from verifiers.verdict import Family, as_family


def sufficient_p(components: int) -> int:
    """Theorem 2: every family is p-identifiable at this p."""
    return components.bit_length() - 1


def identifiable_supports(table: Occurrences, p: int | None = None) -> Family:
    """The supports, if in some order each differs from all later ones on ``p`` coordinates.

    ``table`` needs sets of ``p + 1``. The default ``p`` suits every family.

    Parameters
    ----------
    table : Occurrences
    p : int, optional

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
    >>> recover.papers.identifiable_supports(table)
    ((0, 1), (1, 4))
    """
    enough = sufficient_p(table.components)
    p = enough if p is None else whole_number("p", p, minimum=0)
    table.require(p + 1)
    found: list[Coordinates] = []
    while len(found) < table.components and (copies := _next_support(table, p, found)):
        found += copies
    if len(found) < table.components and p < enough:
        raise BrokenAssumption(f"the supports are not {p}-identifiable")
    if not table.explained_by(family := as_family(found)):
        raise BrokenAssumption(f"no {table.components} supports have these counts")
    return family


def _next_support(table: Occurrences, p: int, found: list[Coordinates]) -> list[Coordinates]:
    """All copies of a support that some pattern sets apart from the others not yet ``found``."""

    def remaining(coordinates: Sequence[int], pattern: Sequence[int]) -> int:
        known = sum(tuple(c in support for c in coordinates) == pattern for support in found)
        return table.occ(coordinates, pattern) - known

    for chosen in subsets(table.union, p):
        for pattern in product((1, 0), repeat=len(chosen)):
            copies = remaining(chosen, pattern)
            if not 0 < copies <= table.components - len(found):
                continue
            holders = {c: remaining((*chosen, c), (*pattern, 1)) for c in table.union}
            if set(holders.values()) <= {0, copies}:
                return [frozenset(c for c, count in holders.items() if count)] * copies
    return []
