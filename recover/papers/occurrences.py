"""From the counts of rows to the counts of small sets: [GMP21] Algorithms 4 and 5, and Lemma 2."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, pairwise
from statistics import median

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designkit.design_like import DesignLike, as_design
from recover.models import BrokenAssumption
from recover.papers.counting import rounded
from verifiers.errors import InputError, whole_number
from verifiers.verdict import Family

Coordinates = frozenset[int]


def subsets(items: Iterable[int], largest: int) -> Iterator[tuple[int, ...]]:
    """From the empty one upwards."""
    items = tuple(items)
    sizes = range(min(largest, len(items)) + 1)
    return chain.from_iterable(combinations(items, size) for size in sizes)


@dataclass(frozen=True)
class Occurrences:
    """``piercing`` says how many of ``components`` supports meet each small set in their ``union``.

    A set is small if it has at most ``size`` coordinates.

    Examples
    --------
    >>> import recover
    >>> table = recover.papers.Occurrences.of([[0, 1], [1, 4]], size=3)
    >>> table.occ([1, 4], [1, 0])
    1
    """

    components: int
    union: tuple[int, ...]
    size: int
    piercing: Mapping[Coordinates, int]

    @classmethod
    def of(cls, supports: Iterable[Iterable[int]], size: int) -> Occurrences:
        """The exact table of a known family."""
        family = [frozenset(map(int, support)) for support in supports]
        union = tuple(sorted(frozenset().union(*family)))
        sets = map(frozenset, subsets(union, size))
        table = {chosen: sum(not chosen.isdisjoint(s) for s in family) for chosen in sets}
        return cls(len(family), union, size, table)

    def occ(self, coordinates: Sequence[int], pattern: Sequence[int] | None = None) -> int:
        """How many supports show ``pattern``, by default all ones, on the ``coordinates``."""
        bits = [1] * len(coordinates) if pattern is None else pattern
        if len(bits) != len(coordinates):
            raise InputError(f"{len(coordinates)} coordinates need as long a pattern, not {bits}")
        ones = {c for c, bit in zip(coordinates, bits, strict=True) if bit}
        zeros = frozenset(c for c, bit in zip(coordinates, bits, strict=True) if not bit)
        if not ones.issubset(self.union):
            return 0
        zeros = zeros.intersection(self.union)
        self.require(len(zeros | ones))
        return sum(
            (-1) ** len(extra) * (self.components - self.piercing[zeros.union(extra)])
            for extra in subsets(ones, len(ones))
        )

    def require(self, size: int) -> None:
        """Raise ``InputError`` unless the sets of this size were counted."""
        if min(size, len(self.union)) > self.size:
            raise InputError(f"this needs the counts of sets of {size}, not only of {self.size}")

    def explained_by(self, family: Family) -> bool:
        """Whether these non-empty supports have exactly this table."""
        return all(family) and Occurrences.of(family, self.size) == self


def single_counts(design: DesignLike, counts: ArrayLike) -> np.ndarray:
    """Algorithm 5: how many supports hold each coordinate, from the counts of a RUFF's rows.

    It is the median count among the coordinate's rows, the larger one if there are two.

    Parameters
    ----------
    design : DesignLike
    counts : array_like
        One for each row of the design.

    Returns
    -------
    numpy.ndarray

    Raises
    ------
    BrokenAssumption
        If a coordinate is in no row.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> recover.papers.single_counts(np.eye(3), [2, 1, 0]).tolist()
    [2, 1, 0]
    """
    columns = sparse.csc_array(as_design(design).matrix)
    values = _checked_counts(counts, columns.shape[0])[columns.indices]
    weights = np.diff(columns.indptr)
    if not weights.all():
        raise BrokenAssumption(f"no row of the design holds the coordinate {weights.argmin()}")
    order = np.lexsort((values, np.repeat(np.arange(len(weights)), weights)))
    return rounded(values[order][columns.indptr[:-1] + weights // 2])


def union_counts(
    design: DesignLike, counts: ArrayLike, union: Iterable[int], components: int, size: int
) -> Occurrences:
    """Algorithm 4: the counts of all sets of at most ``size`` coordinates, from those of a CFF.

    A set takes the median count of the rows that meet ``union`` in just that set. ``union`` must
    hold every support; coordinates in it that prove to have a count of 0 are dropped.

    Parameters
    ----------
    design : DesignLike
    counts : array_like
        One for each row of the design.
    union : iterable of int
    components : int
        The number of hidden vectors.
    size : int
        Of the largest sets.

    Returns
    -------
    Occurrences

    Raises
    ------
    BrokenAssumption
        If no row isolates one of the sets.

    Examples
    --------
    >>> import recover
    >>> design = [[1, 0, 0], [0, 1, 0], [1, 1, 1]]
    >>> recover.papers.union_counts(design, [2, 1, 2], [0, 1], 2, size=2).occ([0, 1])
    1
    """
    matrix = as_design(design).matrix
    counts, size = _checked_counts(counts, matrix.shape[0]), whole_number("size", size)
    union = sorted({whole_number("a coordinate", c, 0, matrix.shape[1] - 1) for c in union})
    alone = _isolated_counts(matrix, counts, union, 1)
    union = [c for c in union if alone.get(frozenset([c])) != 0]
    table = _isolated_counts(matrix, counts, union, size)
    for chosen in subsets(union, size):
        if frozenset(chosen) not in table:
            raise BrokenAssumption(
                "the design is not cover-free enough: "
                f"no row isolates some {len(chosen)} of the {len(union)} coordinates in use"
            )
    return Occurrences(whole_number("components", components), tuple(union), size, table)


def _isolated_counts(
    matrix: sparse.sparray, counts: np.ndarray, union: list[int], size: int
) -> dict[Coordinates, int]:
    inside = sparse.csr_array(matrix[:, union])
    weights = np.diff(inside.indptr)
    useful = np.flatnonzero((weights > 0) & (weights <= size))
    inside = inside[useful]
    coordinates = np.array(union, int)[inside.indices].tolist()
    votes = defaultdict(list)
    spans = pairwise(inside.indptr.tolist())
    for (start, end), count in zip(spans, counts[useful].tolist(), strict=True):
        votes[frozenset(coordinates[start:end])].append(count)
    return {frozenset(): 0} | {chosen: round(median(cast)) for chosen, cast in votes.items()}


def _checked_counts(counts: ArrayLike, rows: int) -> np.ndarray:
    values = np.asarray(counts, float)
    if values.shape != (rows,) or not np.isfinite(values).all():
        raise InputError(f"counts must be {rows} finite numbers, one for each row of the design")
    return values
