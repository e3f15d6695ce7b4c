"""The mixture model, and one setting of its parameters.

    p(y | x) = (1 - e) sum_c w_c f(y | b_c + <x, v_c>, s_c(x)) + e g(y)
    s_c(x)^2 = noise_c^2 + tail^2 |x|^2

The observation model gives f, and the density g of an outlier. A dense tail of small coefficients
is not learned one by one, but counts as noise that grows with the query's length.
"""

from dataclasses import dataclass, replace

import numpy as np

from recover.likelihood.data import Data
from recover.likelihood.observations import Observation, Prediction
from recover.likelihood.priors import Prior


@dataclass(frozen=True)
class Parameters:
    """``coefficients`` is [component, coordinate]. The other arrays have an entry a component."""

    coefficients: np.ndarray
    intercepts: np.ndarray
    weights: np.ndarray
    noise: np.ndarray
    tail: float = 0.0
    outliers: float = 0.0

    @classmethod
    def empty(cls, components: int, n: int, noise: float, outliers: float = 0.0) -> "Parameters":
        """Vectors without any coefficient, of equal weight."""
        ones = np.ones(components)
        return cls(
            np.zeros((components, n)), 0 * ones, ones / components, noise * ones, 0.0, outliers
        )

    @classmethod
    def unstacked(cls, values: np.ndarray, shares: np.ndarray, noise: np.ndarray) -> "Parameters":
        """The inverse of ``values`` and ``shares``."""
        weights = shares[:-1] / shares[:-1].sum()
        return cls(values[:, :-1], values[:, -1], weights, noise, 0.0, float(shares[-1]))

    @property
    def values(self) -> np.ndarray:
        """The coefficients, and the intercepts as a last column."""
        return np.column_stack([self.coefficients, self.intercepts])

    @property
    def shares(self) -> np.ndarray:
        """Each component's share of the answers, and last the outliers'."""
        return np.append((1 - self.outliers) * self.weights, self.outliers)

    @property
    def components(self) -> int:
        return len(self.weights)

    @property
    def columns(self) -> np.ndarray:
        """The coordinates that some vector has."""
        return np.flatnonzero(self.coefficients.any(axis=0))

    @property
    def noiseless(self) -> bool:
        return not (self.noise.any() or self.tail)

    @property
    def equally_weighted(self) -> bool:
        return bool(np.ptp(self.weights) == 0)

    def select(self, components: np.ndarray | list[int]) -> "Parameters":
        """These components, some perhaps twice, with their weights scaled to add up to 1."""
        return replace(
            self,
            coefficients=self.coefficients[components],
            intercepts=self.intercepts[components],
            weights=self.weights[components] / self.weights[components].sum(),
            noise=self.noise[components],
        )

    def with_copy(self, component: int, share: float) -> "Parameters":
        """With a last component that copies this one, and takes up to half its weight from it.

        Equal weights stay equal if that is the share that they leave it.
        """
        weights = np.r_[self.weights, 0.0]
        weights[component] -= min(share, weights[component] / 2)
        weights *= (1 - share) / weights.sum()
        weights[-1] = share
        if self.equally_weighted and share == 1 / len(weights):
            weights[:] = share
        return replace(self.select([*range(self.components), component]), weights=weights)

    def predict(self, data: Data) -> Prediction:
        columns = self.columns
        products = data.matrix[:, columns] @ self.coefficients[:, columns].T
        return self.predict_from(products, data.squared_lengths)

    def predict_from(self, products: np.ndarray, squared_lengths: np.ndarray) -> Prediction:
        noise = np.sqrt(self.noise**2 + self.tail**2 * squared_lengths[:, None])
        return Prediction(products + self.intercepts, noise, self.weights, self.outliers)


@dataclass(frozen=True)
class BayesianModel:
    observation: Observation
    prior: Prior

    def fits(self, data: Data, parameters: Parameters) -> np.ndarray:
        """[row, component]: each answer's density under each component, and last as an outlier."""
        mixture = parameters.predict(data)
        own = self.observation.density(data.answers[:, None], mixture.predictors, mixture.noise)
        return np.c_[own, self.observation.outlier_density(data.answers)]

    def densities(self, data: Data, parameters: Parameters) -> np.ndarray:
        """The fits times their weights. A row adds up to the likelihood of its answer."""
        return self.fits(data, parameters) * parameters.shares
