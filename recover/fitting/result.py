"""What a fit returns."""

from typing import Literal

import numpy as np
from msgspec import Struct

from recover.learning.results import Certainty, ConfidenceInterval

Kind = Literal["regression", "classification"]


class FittedMixture(Struct, frozen=True, kw_only=True, eq=False):
    """A mixture fitted to a table, in the table's units.

    Components come in order of weight, unless each one's support was stated. Intervals are at 95%,
    and have their two ends along a last axis.

    Attributes
    ----------
    kind : {"regression", "classification"}
    status : Certainty
        "confident" if the table identifies the mixture, settles its components and supports, and
        does not contradict the model or anything that was stated.
    note : str
        The causes of doubt.
    supports : tuple of tuples of int
        Each component's columns, as positions from 0.
    coef, coef_interval : ndarray
        [component, column]. For classifiers they are log odds. The interval of a column outside the
        support holds 0, and any coefficient that could have gone unnoticed.
    inclusion_probabilities : ndarray
        [component, column]: the probability that the coefficient is not 0.
    intercept, intercept_interval, weights, weights_interval : ndarray
        One entry a component. The weights add up to 1.
    sigma, sigma_interval : ndarray
        The standard deviation of each component's noise. For a classifier it is that of the noise
        before the sign, relative to the standard deviation of its predictor.
    outliers, outliers_interval
        The share of rows that belong to no component. For classifiers these are coin tosses, so
        labels are flipped at half this rate.
    outlier_units : tuple of float
        The centre and the scale of y, which the density of an outlier refers to.
    responsibilities : ndarray
        [row, component]: the probability that the row belongs to the component.
    log_likelihood : float
    parameters : int
        How many were estimated.
    log_evidence : dict
        For each number of components that was tried, its log posterior odds against this fit.
    goodness_of_fit : float
        The p-value of the residuals under the model.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> x = np.linspace(0, 1, 40)
    >>> fit = recover.fit_mixture(x[:, None], 3 * x + np.sin(99 * x) / 9)
    >>> fit.components, fit.supports, fit.coef.round().tolist()
    (1, ((0,),), [[3.0]])
    """

    kind: Kind
    status: Certainty
    note: str
    supports: tuple[tuple[int, ...], ...]
    coef: np.ndarray
    coef_interval: np.ndarray
    inclusion_probabilities: np.ndarray
    intercept: np.ndarray
    intercept_interval: np.ndarray
    weights: np.ndarray
    weights_interval: np.ndarray
    sigma: np.ndarray
    sigma_interval: np.ndarray
    outliers: float
    outliers_interval: ConfidenceInterval
    outlier_units: tuple[float, float]
    responsibilities: np.ndarray
    log_likelihood: float
    parameters: int
    log_evidence: dict[int, float]
    goodness_of_fit: float

    @property
    def components(self) -> int:
        """The number of components."""
        return len(self.weights)

    def __repr__(self) -> str:
        sizes = ", ".join(str(len(support)) for support in self.supports)
        return f"<FittedMixture, {self.status}: {self.kind} with supports of size {sizes}>"
