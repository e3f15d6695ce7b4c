"""Climb to a mode on fixed supports by damped Newton steps, with the rows' labels summed out.

The observed information is that of the labelled data less what the labels would have told (Louis's
identity). It gives quadratic convergence where EM crawls, the standard errors, and Laplace's
approximation of the evidence. The weights are free intensities exp(a), with the penalty
N sum(exp(a)) in place of a constraint; they add up to 1 at any mode, and each parameter belongs to
one component.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

from recover.fitting.priors import CONCENTRATION, NOISE_SPREAD, log_prior, prior_near, slab_width
from recover.fitting.rows import RowFits, fit_rows
from recover.fitting.task import TOKEN, FitTask
from recover.likelihood.model import Parameters

_LONGEST_STEP = 1.5  # in the logarithm of a weight or a noise level, where a quadratic is poor
_LABELLED_SHARE = 0.5
"""Where two components nearly coincide the information is singular, and Laplace's formula would
reward that without bound. So it takes this share of the labelled information, which changes nothing
for components that lie apart."""
_SLAB_DRIFT = 1.25  # a climb that widens the slab's estimate more than this is repeated under it
_LEAST_DAMPING, _MOST_DAMPING = 1e-3, 1e6  # in units of the labelled information's diagonal


@dataclass(frozen=True)
class Mode:
    """Where a climb ended. The free parameters are those of ``held``, then weights, then noise."""

    parameters: Parameters
    rows: RowFits
    held: tuple[np.ndarray, np.ndarray]  # the component and the column of each coefficient
    scores: np.ndarray  # [parameter, row]: each row's gradient
    factor: np.ndarray  # of the information, by Cholesky
    definite: bool  # if not, ``factor`` is of a damped information
    evidence: float  # the log of the posterior mass around here, up to a constant of the table

    @property
    def components(self) -> int:
        return self.parameters.components

    @property
    def log_likelihood(self) -> float:
        return float(self.rows.log_likelihoods.sum())

    @cached_property
    def covariance(self) -> np.ndarray:
        upper = dpotri(self.factor)[0]
        return upper + np.triu(upper, 1).T

    @cached_property
    def family(self) -> list[bytes]:
        """The supports, whatever their order."""
        return sorted(map(bytes, self.parameters.coefficients != 0))


def climb(
    task: FitTask,
    start: Parameters,
    *,
    tolerance: float = 0.05,
    steps: int = 30,
    penalised: bool = True,
) -> Mode:
    """The nearest mode of the posterior or, if not ``penalised``, of the likelihood.

    It stops where a full step promises less than ``tolerance`` in the log density.
    """
    surface = _Surface(task, start, penalised)
    point, damping = surface.start, 0.0
    height, rows = surface.height(point)
    for step in range(steps + 1):
        gradient, information, labelled, scores = surface.derivatives(point, rows)
        scale = labelled.diagonal() + 1e-9
        factor, least = _damped_factor(information, scale, 0.0)
        direction = dpotrs(factor, gradient)[0]
        if step == steps or direction @ gradient < 2 * tolerance:
            break
        while (damping := max(damping, least)) < _MOST_DAMPING:
            if damping > least:
                direction = dpotrs(_damped_factor(information, scale, damping)[0], gradient)[0]
            longest = np.abs(direction[surface.count :]).max()
            trial = point + direction / max(1, longest / _LONGEST_STEP)
            trial_height, trial_rows = surface.height(trial)
            if trial_height > height:
                point, height, rows = trial, trial_height, trial_rows
                damping = damping / 5 if damping > _LEAST_DAMPING else 0.0
                break
            damping = max(10 * _LEAST_DAMPING, 5 * damping)
        else:
            break
    parameters = surface.parameters(point)
    if penalised and slab_width(task, parameters) > _SLAB_DRIFT * slab_width(task, start):
        return climb(task, parameters, tolerance=tolerance, steps=steps)
    # The sum of the intensities is one parameter too many, with the variance 1 / total_count.
    volume = (len(point) - 1) * math.log(2 * math.pi) / 2 + math.log(surface.total_count) / 2
    blend = information + _LABELLED_SHARE * (labelled - information)
    volume -= np.log(_damped_factor(blend, scale, 0.0)[0].diagonal()).sum()
    rows = rows._replace(log_likelihoods=rows.log_likelihoods - surface.log_total(point))
    evidence = rows.log_likelihoods.sum() + log_prior(task, parameters) + volume
    return Mode(parameters, rows, surface.held, scores, factor, least == 0, float(evidence))


def _damped_factor(
    information: np.ndarray, scale: np.ndarray, damping: float
) -> tuple[np.ndarray, float]:
    """Add ``scale`` to the diagonal, at least ``damping`` times, until Cholesky succeeds."""
    while damping < _MOST_DAMPING:
        factor, failed = dpotrf(information + np.diag(damping * scale) if damping else information)
        if not failed:
            return factor, damping
        damping = max(_LEAST_DAMPING, 4 * damping)
    return np.diag(np.sqrt(damping * scale)), damping


class _Surface:
    """The objective at a point: the coefficients, the log intensities, and the log noise levels.

    The penalty is the log prior, plus the log noise once for each coefficient. That term is what
    integrating the coefficients out would leave, and takes away the reward for an exact fit.
    """

    def __init__(self, task: FitTask, start: Parameters, penalised: bool) -> None:
        table, components, values = task.table, start.components, start.values
        self.task, self.components = task, components
        free = values != 0
        free[:, -1] = table.intercept
        owners, columns = np.nonzero(free)
        self.held = owners, columns
        self.count, labels = len(owners), components + (start.outliers > 0)
        noisy = np.arange(components * task.noisy)
        self.weights = slice(self.count, self.count + labels)
        self.noise = slice(self.count + labels, None)
        self.owners = np.concatenate([owners, np.arange(labels), noisy])
        self.same = self.owners[:, None] == self.owners
        self.membership = (np.arange(components)[:, None] == owners).astype(float)
        self.design = table.columns(columns)
        # Kept between steps, as fresh memory would cost more than the arithmetic.
        self._labelled_scores, self._scores = np.ones((2, len(self.owners), table.rows))
        logs = np.log(np.append(start.shares[:labels], start.noise[noisy]))
        self.start = np.append(values[free], logs)
        self.total_count = table.rows + penalised * CONCENTRATION * labels
        # The penalty is linear @ point - point @ quadratic @ point / 2.
        self.linear, self.quadratic = np.zeros(len(self.owners)), np.zeros(self.same.shape)
        if penalised:
            prior = prior_near(task, start)
            widths = np.where(columns < table.n, prior.slab.width, prior.intercept_slab.width)
            np.fill_diagonal(self.quadratic[: self.count, : self.count], widths**-2)
            spread = (np.eye(len(noisy)) - 1 / components) / NOISE_SPREAD**2
            self.quadratic[self.noise, self.noise] = spread
            self.linear[self.weights] = CONCENTRATION
            sizes = np.minimum(free.sum(axis=1), 0.9 * table.rows * start.weights)
            self.linear[self.noise] = sizes[noisy]
        # As if every squared residual were larger by the least noise squared
        self.floor = (task.least_noise**2 * table.rows * start.weights)[noisy]

    def log_total(self, point: np.ndarray) -> float:
        return math.log(np.exp(point[self.weights]).sum())

    def parameters(self, point: np.ndarray) -> Parameters:
        values = np.zeros((self.components, self.task.table.n + 1))
        values[self.held] = np.where(point[: self.count] == 0, TOKEN, point[: self.count])
        shares = np.zeros(self.components + 1)
        shares[: len(point[self.weights])] = np.exp(point[self.weights] - self.log_total(point))
        return Parameters.unstacked(values, shares, self._levels(point))

    def _levels(self, point: np.ndarray) -> np.ndarray:
        return np.exp(point[self.noise]) if self.task.noisy else np.ones(self.components)

    def height(self, point: np.ndarray) -> tuple[float, RowFits]:
        predictors = (self.membership * point[: self.count]) @ self.design
        task, log_shares = self.task, point[self.weights]
        rows = fit_rows(task.observation, task.table.y, predictors, log_shares, self._levels(point))
        height = rows.log_likelihoods.sum() - self.total_count * np.exp(point[self.weights]).sum()
        height += (self.linear - self.quadratic @ point / 2) @ point
        return height - self.floor @ np.exp(-2 * point[self.noise]) / 2, rows

    def derivatives(self, point: np.ndarray, rows: RowFits) -> tuple[np.ndarray, ...]:
        """The gradient, the information, the same given the labels, and the rows' scores."""
        count, owners, shares = self.count, self.held[0], rows.responsibilities
        labelled_scores, scores = self._labelled_scores, self._scores
        np.take(rows.slopes, owners, 0, labelled_scores[:count], "clip")
        labelled_scores[:count] *= self.design
        if self.task.noisy:
            labelled_scores[self.noise] = rows.z**2 - 1
        information, weighted = np.zeros(self.same.shape), scores[:count]
        np.take(shares[: self.components] * rows.curvatures, owners, 0, weighted, "clip")
        weighted *= self.design
        information[:count, :count] = weighted @ self.design.T
        np.take(shares, self.owners, 0, scores, "clip")
        scores *= labelled_scores
        gradient = scores.sum(axis=1)
        intensities = self.total_count * np.exp(point[self.weights])
        diagonal = information.reshape(-1)[:: len(point) + 1]
        diagonal[self.weights] = intensities
        if self.task.noisy:
            floor = self.floor * np.exp(-2 * point[self.noise])
            information[self.noise, :count] = 2 * gradient[:count]
            information[:count, self.noise] = 2 * gradient[:count, None]
            squares = gradient[self.noise] + gradient[self.weights][: self.components]
            diagonal[self.noise] = 2 * (squares + floor)
            gradient[self.noise] += floor
        labelled = information * self.same + self.quadratic
        information = labelled - scores @ labelled_scores.T * self.same + scores @ scores.T
        gradient[self.weights] -= intensities
        return gradient + self.linear - self.quadratic @ point, information, labelled, scores
