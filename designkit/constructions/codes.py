"""Linear codes, and how their words become columns.

Each position of the code gets its own group of rows, and each symbol a column of an inner design.
If two words agree in at most a positions, r words and t others have no symbol in common in all but
r * t * a positions, and there the inner design separates them.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from designkit.constructions.recipe import Job, Recipe
from designkit.fields import Field, finite_field
from verifiers.deadline import Deadline, cores, run_until
from verifiers.matrix import Matrix, column_weights, from_rows

_CHUNK = 2**16
_FEW_CHUNKS = 50
# Dropping symbols means listing every word first, which must stay in proportion to the job.
_MOST_WORDS_PER_COLUMN, _FEW_WORDS = 12, 2**20

Runs = Sequence[tuple[Recipe, int]]
"""Inner designs, each with the number of consecutive positions that use it."""


class Code(NamedTuple):
    """``generator()`` is dimension x length. ``balanced``: its first row has no zero."""

    name: str
    q: int
    dimension: int
    length: int
    generator: Callable[[], np.ndarray]
    balanced: bool = False

    @property
    def size(self) -> int:
        return self.q**self.dimension

    def can_drop_symbols(self, columns: int) -> bool:
        return columns < self.size <= max(_FEW_WORDS, _MOST_WORDS_PER_COLUMN * columns)

    def words_left(self, alphabets: Iterable[tuple[int, int]]) -> int:
        """The words that are sure to remain if each position keeps only its commonest symbols.

        ``alphabets`` pairs a number of symbols with the number of positions that keep so many.
        """
        words = self.size
        for alphabet, positions in alphabets:
            for _ in range(positions if alphabet < self.q else 0):
                words = -(-words * alphabet // self.q)
        return words

    def even_alphabet(self, columns: int) -> float:
        """The symbols that each position keeps if all drop as many."""
        return self.q * min(1, columns / self.size) ** (1 / self.length)

    def most_on_one_symbol(self, columns: int) -> int:
        """Among the first ``columns`` words."""
        return -(-columns // self.q) if self.balanced else min(columns, self.size // self.q)


def integer_root(number: int, degree: int) -> int:
    """The least integer whose power reaches ``number``."""
    root = max(1, math.floor(number ** (1 / degree)) - 1)
    while root**degree < number:
        root += 1
    return root


def least_dimension(q: int, words: int) -> int:
    return next(dimension for dimension in range(2, 64) if q**dimension >= words)


def concatenated(code: Code, runs: Runs, text: str, only: int = 0) -> Recipe:
    """Each position keeps only as many symbols as its inner design has columns.

    Taking ``only`` the first words, with every symbol kept, makes the pools smaller.
    """
    runs = [(inner, positions) for inner, positions in runs if positions]
    left = code.words_left((inner.columns, positions) for inner, positions in runs)
    sharing = code.most_on_one_symbol(only or code.size)

    def build(job: Job) -> Matrix:
        inners: list[Matrix] = []
        for inner, positions in runs:
            inners += [inner.matrix(job, min(inner.columns, code.q))] * positions
        return substitute(words(code, [inner.shape[1] for inner in inners], job.columns), inners)

    return Recipe(
        text=text,
        rows=sum(inner.rows * positions for inner, positions in runs),
        columns=min(only or left, left),
        weight=sum(inner.weight * positions for inner, positions in runs),
        pool_size=sharing * max(inner.pool_size for inner, _ in runs),
        regular=all(inner.regular for inner, _ in runs),
        build=build,
    )


def words(code: Code, alphabets: Sequence[int], count: int) -> np.ndarray:
    """``count`` words as a length x count array, with position i below ``alphabets[i]``."""
    field, generator = finite_field(code.q), code.generator()
    table = np.empty((code.length, count), np.min_scalar_type(code.q))
    if min(alphabets) == code.q:
        for position, coefficients in enumerate(generator.T):
            table[position] = symbols(field, coefficients, count)
        return table
    kept = _first_symbols(field, generator, alphabets)
    names = np.tile(field.elements, (code.length, 1))
    if len(kept) < count:
        kept, names = _commonest_symbols(field, generator, alphabets)
    kept = kept[:count]
    for position, coefficients in enumerate(generator.T):
        found = symbols(field, coefficients, kept[-1] + 1, names[position])
        found.take(kept, out=table[position], mode="clip")
    return table


def symbols(
    field: Field, coefficients: np.ndarray, count: int, names: np.ndarray | None = None
) -> np.ndarray:
    """One position of the first ``count`` words. Symbol s is given as ``names[s]``."""
    half = len(coefficients) // 2
    low = _span(field, coefficients[:half], count)
    high = _span(field, coefficients[half:], -(-count // len(low)))
    # There are few distinct shifts of `low`, so most of the work is copying them.
    shifts, which = np.unique(high, return_inverse=True)
    shifted = field.add(shifts[:, None], low)
    shifted = shifted if names is None else names[shifted]
    return shifted.astype(np.min_scalar_type(field.order))[which].reshape(-1)[:count]


def _span(field: Field, coefficients: np.ndarray, count: int) -> np.ndarray:
    values = np.zeros(1, np.int64)
    for coefficient in coefficients:
        digits = field.elements[: -(-count // len(values))]
        values = field.add(field.multiply(digits, coefficient)[:, None], values).reshape(-1)
    return values[:count]


def _first_symbols(field: Field, generator: np.ndarray, alphabets: Sequence[int]) -> np.ndarray:
    """The words that survive if the last symbols go. They are usually enough, and quick to find."""
    size = field.order ** len(generator)
    survives = np.ones(size, bool)
    for coefficients, alphabet in zip(generator.T, alphabets, strict=True):
        if alphabet < field.order:
            survives &= symbols(field, coefficients, size) < alphabet
    return np.flatnonzero(survives)


def _commonest_symbols(
    field: Field, generator: np.ndarray, alphabets: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The words that survive, and for each position the rank of each symbol."""
    size = field.order ** len(generator)
    kept = np.arange(size)
    ranks = np.tile(field.elements, (len(alphabets), 1))
    for position, alphabet in enumerate(alphabets):
        if alphabet < field.order:
            found = symbols(field, generator[:, position], size).take(kept)
            order = np.argsort(-np.bincount(found, minlength=field.order), kind="stable")
            ranks[position, order] = field.elements
            kept = kept[(ranks[position] < alphabet).take(found)]
    return kept, ranks


def substitute(table: np.ndarray, inners: Sequence[Matrix]) -> Matrix:
    """Replace the symbol s in position i by column s of ``inners[i]``."""
    length, count = table.shape
    weights = [column_weights(inner) for inner in inners]
    heaviest = max(int(weight.max()) for weight in weights)
    tops = np.cumsum([0] + [inner.shape[0] for inner in inners])
    firsts = np.cumsum([0] + [inner.shape[1] for inner in inners])[:-1]
    filled = np.arange(heaviest) < np.concatenate(weights)[:, None]
    lookup = np.full(filled.shape, -1, np.int32)
    lookup[filled] = np.concatenate([i.indices + top for i, top in zip(inners, tops, strict=False)])
    # If every word has its padding in the same places, slices remove it faster than a mask.
    spans = np.flatnonzero(np.diff(filled[firsts].ravel(), prepend=False, append=False))
    if regular := all(weight.min() == weight.max() for weight in weights):
        starts = np.arange(count + 1) * sum(int(weight[0]) for weight in weights)
    else:
        totals = sum(weight.take(position) for weight, position in zip(weights, table, strict=True))
        starts = np.append(0, np.cumsum(totals))
    rows, step = np.empty(starts[-1], np.int32), max(1, _CHUNK // (length * heaviest))

    def fill(stretch: np.ndarray) -> None:
        for start in stretch.tolist():
            chunk = np.add(table[:, start : start + step].T, firsts, order="C").ravel()
            place = rows[starts[start] : starts[min(start + step, count)]]
            if len(place) == len(chunk) * heaviest:
                lookup.take(chunk, axis=0, out=place.reshape(-1, heaviest), mode="clip")
            elif regular:
                padded = lookup.take(chunk, axis=0).reshape(-1, length * heaviest)
                slices = [padded[:, left:right] for left, right in spans.reshape(-1, 2)]
                np.concatenate(slices, axis=1, out=place.reshape(len(padded), -1))
            else:
                padded = lookup.take(chunk, axis=0).ravel()
                place[:] = padded[padded >= 0]

    chunk_starts = np.arange(0, count, step)
    if len(chunk_starts) <= _FEW_CHUNKS:
        fill(chunk_starts)
    else:
        # Each thread gets one stretch of the memory, since touching it first is half of the work.
        jobs = [partial(fill, stretch) for stretch in np.array_split(chunk_starts, cores())]
        run_until(Deadline(), jobs, stop=lambda: None)
    return from_rows(rows, starts, int(tops[-1]))
