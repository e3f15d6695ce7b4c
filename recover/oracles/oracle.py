"""The simulated oracle."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, ndtr

from designkit.seeds import Seed, as_generator
from recover.models import CLASSIFIERS, MLC, MLR, Model, checked_model
from recover.oracles.adversary import Adversary, Attack
from verifiers.errors import InputError, whole_number
from verifiers.matrix import MatrixLike

_OUTLIER_SPREAD = 3.0  # an outlier is this much larger than the answer of a typical vector


class Oracle:
    """A simulated mixture. Call it with a q x n NumPy or SciPy matrix to get q answers.

    Parameters
    ----------
    vectors : array_like
        The hidden vectors, one a row.
    model : MLC or MLR
        The kind of answer, and its noise. Noise that is not stated is absent.
    seed : int or numpy.random.Generator
    attack : {"counts", "rows", "decoy"}
        How the adversary of ``MLC(adversarial=...)`` spends its flips.
    weights : array_like, optional
        How often each vector answers, in proportion. Equally often by default.
    intercepts : array_like, optional
        A constant added to each vector's product.

    Attributes
    ----------
    queries, corrupted : int
        The answers given, and those of them that the adversary flipped.

    Raises
    ------
    InputError
        If the vectors, weights or intercepts are not finite numbers of matching sizes.

    Examples
    --------
    >>> import recover
    >>> oracle = recover.Oracle([[2, 0], [0, 1]], recover.MLR(), weights=[1, 0], intercepts=[5, 0])
    >>> oracle([[1, 1], [3, 0]]).tolist()
    [7.0, 11.0]
    """

    def __init__(
        self,
        vectors: MatrixLike,
        model: Model = CLASSIFIERS,
        seed: Seed | None = 0,
        attack: Attack | str = Attack.COUNTS,
        *,
        weights: ArrayLike | None = None,
        intercepts: ArrayLike | None = None,
    ) -> None:
        self.model = checked_model(model)
        self.queries = 0
        self._columns = np.ascontiguousarray(as_vectors(vectors).T)
        self.n, self.components = self._columns.shape
        self._intercepts = self._for_each("intercepts", intercepts, 0.0)
        self._weights = self._for_each("weights", weights, 1.0)
        if self._weights.min() < 0 or not self._weights.any():
            raise InputError("weights must be at least 0, and not all 0")
        self._weights /= self._weights.sum()
        # A stream of its own, so that a learner given the same seed is independent of the oracle.
        random = np.random.default_rng() if seed is None else as_generator(seed)
        self._random = random.spawn(1)[0].spawn(1)[0]
        self._adversary = None
        if isinstance(model, MLC) and model.adversarial:
            if model.sigma:
                raise InputError("the simulated adversary needs classifiers without sigma")
            self._adversary = Adversary(self._columns, model.adversarial, attack)

    @property
    def corrupted(self) -> int:
        return self._adversary.spent if self._adversary else 0

    def __call__(self, queries: MatrixLike) -> np.ndarray:
        """One answer for each row of ``queries``."""
        return self.sum_answers(queries, 1)

    def sum_answers(self, queries: MatrixLike, repeats: int) -> np.ndarray:
        """Ask each row ``repeats`` times and add up its answers, without drawing them singly."""
        repeats = whole_number("repeats", repeats)
        matrix = self._checked(queries)
        products = matrix @ self._columns + self._intercepts
        if not np.isfinite(products).all():
            raise InputError("queries must be finite")
        self.queries += len(products) * repeats
        if isinstance(self.model, MLR):
            return self._sums(products, repeats, self.model)
        return 2 * self._positives(matrix, products, repeats, self.model) - repeats

    def _sums(self, products: np.ndarray, repeats: int, model: MLR) -> np.ndarray:
        sigma = model.sigma or 0.0
        noise = self._random.normal(0, sigma * repeats**0.5, len(products))
        picks = self._picks(len(products), repeats)
        if model.outliers:
            outliers = self._random.binomial(picks, model.outliers)
            spread = _OUTLIER_SPREAD * np.sqrt(np.mean(products**2, axis=1) + 100 * sigma**2 + 1)
            noise += self._random.normal(0, spread * np.sqrt(outliers.sum(axis=1)))
            picks = picks - outliers
        return (picks * products).sum(axis=1) + noise

    def _positives(
        self, queries: MatrixLike, products: np.ndarray, repeats: int, model: MLC
    ) -> np.ndarray:
        """How many of each query's answers are +1."""
        flip, signs = model.flip or 0.0, products >= 0
        if self._adversary is None:
            link = expit if model.link == "logistic" else ndtr
            share = (link(products / model.sigma) if model.sigma else signs) @ self._weights
            rate = (flip + (1 - 2 * flip) * share).clip(0, 1)
            if repeats == 1:
                return (self._random.random(len(rate)) < rate).astype(np.int64)
            return self._random.binomial(repeats, rate)
        positives = self._adversary.answer(queries, signs, self._picks(len(signs), repeats))
        kept = self._random.binomial(positives, 1 - flip)
        return kept + self._random.binomial(repeats - positives, flip)

    def _picks(self, count: int, repeats: int) -> np.ndarray:
        """How often each query meets each vector."""
        if repeats == 1:
            met = self._random.choice(self.components, count, p=self._weights)
            return np.eye(self.components, dtype=np.int64)[met]
        return self._random.multinomial(repeats, self._weights, size=count)

    def _for_each(self, name: str, given: ArrayLike | None, default: float) -> np.ndarray:
        values = np.full(self.components, default) if given is None else _numbers(name, given)
        if values.shape != (self.components,) or not np.isfinite(values).all():
            raise InputError(
                f"{name} must be {self.components} finite numbers, one for each vector"
            )
        return values.copy()

    def _checked(self, queries: MatrixLike) -> sparse.sparray | np.ndarray:
        matrix: sparse.sparray = (
            queries if sparse.issparse(queries) else np.atleast_2d(_numbers("queries", queries))
        )
        if matrix.ndim != 2 or matrix.shape[1] != self.n:
            raise InputError(f"queries must have {self.n} columns, not the shape {matrix.shape}")
        return matrix

    def __repr__(self) -> str:
        return f"<Oracle of {self.components} vectors in R^{self.n}, {self.queries:,} queries>"


def as_vectors(vectors: MatrixLike) -> np.ndarray:
    """A dense copy of hidden vectors, one a row."""
    dense = sparse.csr_array(vectors).toarray() if sparse.issparse(vectors) else vectors
    matrix = np.array(_numbers("vectors", dense), ndmin=2)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise InputError("vectors must be a matrix of finite numbers, one hidden vector a row")
    return matrix


def _numbers(name: str, values: MatrixLike) -> np.ndarray:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold only numbers") from None
