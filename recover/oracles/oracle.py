"""The simulated oracle."""

from typing import Any

import numpy as np
from scipy import sparse

from recover.models import MLC, MLR, NOISELESS, Model, checked_model
from recover.oracles.adversary import Adversary, Attack
from verifiers.errors import InputError, whole_number


class Oracle:
    """Answers queries about ``vectors``, one hidden vector a row, under ``model``.

    Call it with a q x n NumPy or SciPy matrix to get q answers. ``queries`` counts the answers
    given, and ``corrupted`` those that the adversary of ``MLC(adversarial=...)`` has flipped by
    its ``attack``.
    """

    def __init__(
        self,
        vectors: Any,
        model: Model = NOISELESS,
        seed: int | np.random.Generator | None = 0,
        attack: Attack | str = Attack.COUNTS,
    ) -> None:
        self.model = checked_model(model)
        self.queries = 0
        self._columns = np.ascontiguousarray(as_vectors(vectors).T)
        self.n, self.components = self._columns.shape
        # A stream of its own, so that a learner given the same seed is independent of the oracle.
        self._random = np.random.default_rng(seed).spawn(1)[0].spawn(1)[0]
        self._adversary = None
        if isinstance(model, MLC) and model.adversarial:
            self._adversary = Adversary(self._columns, model.adversarial, attack)

    @property
    def corrupted(self) -> int:
        return self._adversary.spent if self._adversary else 0

    def __call__(self, queries: Any) -> np.ndarray:
        """One answer for each row of ``queries``."""
        return self.sum_answers(queries, 1)

    def sum_answers(self, queries: Any, repeats: int) -> np.ndarray:
        """Ask each row ``repeats`` times and add up its answers, without drawing them singly."""
        repeats = whole_number("repeats", repeats)
        queries = self._checked(queries)
        products = queries @ self._columns
        if not np.isfinite(products).all():
            raise InputError("queries must be finite")
        self.queries += len(products) * repeats
        if isinstance(self.model, MLR):
            noise = self._random.normal(0, self.model.sigma * repeats**0.5, len(products))
            return (self._picks(len(products), repeats) * products).sum(axis=1) + noise
        return 2 * self._positives(queries, products >= 0, repeats, self.model.flip) - repeats

    def _positives(self, queries: Any, signs: np.ndarray, repeats: int, flip: float) -> np.ndarray:
        """How many of each query's answers are +1."""
        if self._adversary is None:
            share = signs @ np.ones(self.components) / self.components
            rate = flip + (1 - 2 * flip) * share
            if repeats == 1:
                return (self._random.random(len(rate)) < rate).astype(np.int64)
            return self._random.binomial(repeats, rate)
        positives = self._adversary.answer(queries, signs, self._picks(len(signs), repeats))
        kept = self._random.binomial(positives, 1 - flip)
        return kept + self._random.binomial(repeats - positives, flip)

    def _picks(self, count: int, repeats: int) -> np.ndarray:
        """How often each query meets each vector."""
        if repeats == 1:
            met = self._random.integers(self.components, size=count)
            return np.eye(self.components, dtype=np.int64)[met]
        uniform = np.full(self.components, 1 / self.components)
        return self._random.multinomial(repeats, uniform, size=count)

    def _checked(self, queries: Any) -> Any:
        matrix = (
            queries if sparse.issparse(queries) else np.atleast_2d(_numbers("queries", queries))
        )
        if matrix.ndim != 2 or matrix.shape[1] != self.n:
            raise InputError(f"queries must have {self.n} columns, not the shape {matrix.shape}")
        return matrix

    def __repr__(self) -> str:
        return f"<Oracle of {self.components} vectors in R^{self.n}, {self.queries:,} queries>"


def as_vectors(vectors: Any) -> np.ndarray:
    """A dense copy of hidden vectors, one a row."""
    dense = vectors.toarray() if sparse.issparse(vectors) else vectors
    matrix = np.array(_numbers("vectors", dense), ndmin=2)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise InputError("vectors must be a matrix of finite numbers, one hidden vector a row")
    return matrix


def _numbers(name: str, values: Any) -> np.ndarray:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a matrix of numbers") from None
