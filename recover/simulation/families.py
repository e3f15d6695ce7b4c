"""Hidden vectors to simulate with, one a row, and how to score what a learner finds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from recover.learning import Family, as_family
from recover.learning.problem import MAX_COMPONENTS, MAX_DIMENSION
from recover.oracles.oracle import as_vectors
from verifiers.errors import InputError, whole_number

Seed = int | np.random.Generator | None
MakeVectors = Callable[[np.random.Generator], Any]
_MAX_ENTRIES = 10**8


def appendix_f(seed: Seed = 0, n: int = 500) -> np.ndarray:
    """[GMP21] Appendix F: two supports of 5 that share 2 coordinates, and their union."""
    random = np.random.default_rng(seed)
    union = random.choice(whole_number("n", n, 8, MAX_DIMENSION), 8, replace=False)
    return _with_values([union[:5], union[3:], union], n, random)


def random_vectors(seed: Seed = 0, *, n: int, components: int, sparsity: int) -> np.ndarray:
    """Vectors on independent, uniform supports of exactly ``sparsity`` coordinates."""
    random = np.random.default_rng(seed)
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


def supports_of(vectors: Any) -> Family:
    """The supports of ``vectors``, in the form that ``learn_supports`` returns."""
    return as_family(np.flatnonzero(vector) for vector in as_vectors(vectors))


def vector_error(found: Any, hidden: Any) -> float:
    """The largest distance between directions, under the pairing that makes it least."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import structural_rank

    if np.shape(found) != np.shape(hidden):
        return float("inf")
    first, second = (
        vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        for vectors in (as_vectors(found), as_vectors(hidden))
    )
    distances = np.array([np.linalg.norm(second - vector, axis=1) for vector in first])
    return next(
        float(limit)
        for limit in np.unique(distances)
        if structural_rank(csr_array(distances <= limit)) == len(distances)
    )
