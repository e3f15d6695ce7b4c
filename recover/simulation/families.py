"""Hidden vectors to simulate with, one a row, and how to score what a learner finds."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from designkit.seeds import Seed, as_generator
from recover.learning import Family
from recover.learning.problem import MAX_COMPONENTS, MAX_DIMENSION
from recover.oracles.oracle import as_vectors
from verifiers.errors import InputError, whole_number
from verifiers.matrix import MatrixLike
from verifiers.verdict import as_family

MakeVectors = Callable[[np.random.Generator], MatrixLike]
_MAX_ENTRIES = 10**8


def appendix_f(seed: Seed = 0, n: int = 500) -> np.ndarray:
    """[GMP21] Appendix F: two supports of 5 that share 2 coordinates, and their union.

    Parameters
    ----------
    seed : int or numpy.random.Generator
    n : int
        The dimension.

    Returns
    -------
    numpy.ndarray
        One vector a row. Entries have random signs, and sizes from 1 to 2.

    Raises
    ------
    InputError
        If a size is out of range.

    Examples
    --------
    >>> import recover
    >>> sorted((recover.simulation.appendix_f() != 0).sum(axis=1).tolist())
    [5, 5, 8]
    """
    random = as_generator(seed)
    union = random.choice(whole_number("n", n, 8, MAX_DIMENSION), 8, replace=False)
    return _with_values([union[:5], union[3:], union], n, random)


def random_vectors(seed: Seed = 0, *, n: int, components: int, sparsity: int) -> np.ndarray:
    """Vectors on independent, uniform supports of exactly ``sparsity`` coordinates.

    Parameters
    ----------
    seed : int or numpy.random.Generator
    n, components, sparsity : int

    Returns
    -------
    numpy.ndarray
        One vector a row. Entries have random signs, and sizes from 1 to 2.

    Raises
    ------
    InputError
        If a size is out of range.

    Examples
    --------
    >>> import recover
    >>> recover.simulation.random_vectors(n=9, components=2, sparsity=3).shape
    (2, 9)
    """
    random = as_generator(seed)
    n = whole_number("n", n, maximum=MAX_DIMENSION)
    sparsity = whole_number("sparsity", sparsity, maximum=n)
    components = whole_number("components", components, maximum=MAX_COMPONENTS)
    if n * components > _MAX_ENTRIES:
        raise InputError(f"n times components must be at most {_MAX_ENTRIES:,}")
    supports = [random.choice(n, sparsity, replace=False) for _ in range(components)]
    return _with_values(supports, n, random)


def _with_values(supports: Sequence[np.ndarray], n: int, random: np.random.Generator) -> np.ndarray:
    """Entries have random signs, and magnitudes from 1 to 2."""
    vectors = np.zeros((len(supports), n))
    for vector, support in zip(vectors, supports, strict=True):
        vector[support] = random.uniform(1, 2, len(support)) * random.choice([-1, 1], len(support))
    return vectors


def supports_of(vectors: MatrixLike) -> Family:
    """The supports of ``vectors``, in the form that ``learn_supports`` returns.

    Parameters
    ----------
    vectors : array_like
        One a row.

    Returns
    -------
    tuple of tuples of int

    Examples
    --------
    >>> import recover
    >>> recover.simulation.supports_of([[0, 2, 1], [3, 0, 0]])
    ((0,), (1, 2))
    """
    return as_family(np.flatnonzero(vector) for vector in as_vectors(vectors))


def vector_error(found: MatrixLike, hidden: MatrixLike, directions: bool = True) -> float:
    """The largest distance between two vectors, under the pairing that makes it least.

    Parameters
    ----------
    found, hidden : array_like
        Vectors, one a row.
    directions : bool
        Whether to scale them to length 1 first, as suits classifiers.

    Returns
    -------
    float
        Infinite if the shapes differ.

    Examples
    --------
    >>> import recover
    >>> recover.simulation.vector_error([[0, 5], [1, 0]], [[2, 0], [0, 1]])
    0.0
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import structural_rank

    if np.shape(found) != np.shape(hidden):
        return float("inf")
    first, second = (
        vectors / np.linalg.norm(vectors, axis=1, keepdims=True) if directions else vectors
        for vectors in (as_vectors(found), as_vectors(hidden))
    )
    distances = np.array([np.linalg.norm(second - vector, axis=1) for vector in first])
    return next(
        float(limit)
        for limit in np.unique(distances)
        if structural_rank(csr_array(distances <= limit)) == len(distances)
    )
