"""What the learners return."""

from enum import StrEnum

from msgspec import Struct

from recover.learning.transcript import Transcript
from verifiers.verdict import Family

ConfidenceInterval = tuple[float, float]


class Certainty(StrEnum):
    """Whether a learner stands by its result.

    Examples
    --------
    >>> import recover
    >>> recover.Certainty.CONFIDENT == "confident"
    True
    """

    CONFIDENT = "confident"
    UNCERTAIN = "uncertain"


class LearnedSupports(Struct, frozen=True, kw_only=True, repr_omit_defaults=True):
    """The best family of supports found, and how well the answers bear it out.

    Whatever is given for each vector is in the order of ``supports``. Intervals are at 95%. A
    method that does not estimate something leaves it empty.

    Attributes
    ----------
    supports : tuple of tuples of int
        Sorted positions from 0. There are as many as there are vectors, and none if none was found.
    queries, rounds : int
        How many were asked.
    status : Certainty
        "confident" if each vector was seen apart from the others, no answers are left unexplained,
        a further vector with ``min_share`` of the answers is ruled out, and nothing that was stated
        is contradicted.
    note : str
        The cause of a doubt.
    confidence : float
        The probability that the supports are right, but for what is too small to detect.
    goodness_of_fit : float or None
        The p-value of the answers under the fitted model and the stated facts.
    smallest_share : float or None
        A further vector with this share of the answers, or more, would have been noticed.
    smallest_variant_share : float or None
        The same for a further vector that differs from one found in a single coefficient.
    smallest_coefficient : float or None
        A further coefficient of this size, or more, would have been noticed.
    weights, weight_intervals
        Each vector's share of the answers.
    coefficients, coefficient_intervals
        For each vector, its values on its support. A classifier is scaled to length 1, together
        with its intercept, its noise and ``smallest_coefficient``.
    intercepts, intercept_intervals
        The constant added to each vector's product.
    noise, noise_intervals
        For each vector, the standard deviation of the noise added to its product.
    tail : float
        The typical size of the coefficients outside the supports, for nearly sparse vectors.
    flip, flip_interval
        For classifiers, the chance that an answer is flipped.
    outliers, outlier_interval
        For regressions, the share of answers that have nothing to do with any vector.
    transcript : Transcript or None
        The queries and answers. The papers' methods keep at most 2 million non-zero entries.

    Examples
    --------
    >>> import recover
    >>> oracle = recover.Oracle([[0, 2, 0, -1], [3, 0, 0, 0]], recover.MLR(sigma=0.1))
    >>> found = recover.learn_supports(oracle, n=4, model=recover.MLR())
    >>> found.supports, [round(value) for value in found.coefficients[1]]
    (((0,), (1, 3)), [2, -1])
    """

    supports: Family
    queries: int
    status: Certainty
    confidence: float
    rounds: int = 1
    goodness_of_fit: float | None = None
    note: str = ""
    smallest_share: float | None = None
    smallest_variant_share: float | None = None
    smallest_coefficient: float | None = None
    weights: tuple[float, ...] = ()
    weight_intervals: tuple[ConfidenceInterval, ...] = ()
    coefficients: tuple[tuple[float, ...], ...] = ()
    coefficient_intervals: tuple[tuple[ConfidenceInterval, ...], ...] = ()
    intercepts: tuple[float, ...] = ()
    intercept_intervals: tuple[ConfidenceInterval, ...] = ()
    noise: tuple[float, ...] = ()
    noise_intervals: tuple[ConfidenceInterval, ...] = ()
    tail: float = 0.0
    flip: float | None = None
    flip_interval: ConfidenceInterval | None = None
    outliers: float | None = None
    outlier_interval: ConfidenceInterval | None = None
    transcript: Transcript | None = None

    @property
    def components(self) -> int:
        """The number of vectors."""
        return len(self.supports)

    @property
    def sparsity(self) -> int:
        """The size of the largest support."""
        return max(map(len, self.supports), default=0)


def nothing_learned(queries: int, note: str) -> LearnedSupports:
    return LearnedSupports(
        supports=(), queries=queries, status=Certainty.UNCERTAIN, confidence=0.0, note=note
    )
