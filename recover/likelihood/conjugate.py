"""The sampler's block move for dense regressions: Gaussian noise under a normal slab.

The chain's other moves change one coefficient with the rows' labels summed out, which suits sparse
queries but hardly moves among correlated columns. This one draws the labels and integrates the
coefficients out instead. A sweep draws each row's component; then for each component its support
(``tableau``), its coefficients jointly, and its noise; and last the weights. Each step keeps the
posterior of the same ``BayesianModel``, with ``sparsity`` as a strict limit and no dense tail.
"""

import math
from typing import NamedTuple

import numpy as np

from recover.likelihood import tableau
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.priors import Prior, log_spread
from recover.likelihood.tableau import Tableau
from verifiers.compiled import kernel, subroutine


class Trace(NamedTuple):
    """The states of a run, the first being its start. The last column is the intercept."""

    values: np.ndarray  # [sweep, component, column]
    shares: np.ndarray  # [sweep, component], and last the share of outliers
    noise: np.ndarray  # [sweep, component]
    inclusion: np.ndarray  # like values: the inclusion probability given all else; 0 at the start

    def state(self, sweep: int) -> Parameters:
        return Parameters.unstacked(self.values[sweep], self.shares[sweep], self.noise[sweep])


class ConjugateRun(NamedTuple):
    trace: Trace
    log_likelihoods: np.ndarray  # of each state but the last
    slopes: np.ndarray  # [component, row]: responsibility times residual over noise, summed


class _Rows(NamedTuple):
    by_row: np.ndarray
    by_column: np.ndarray
    answers: np.ndarray
    log_outlier_densities: np.ndarray
    residuals: np.ndarray  # [component, row]
    members: np.ndarray  # [label, place]: the rows that have each label
    counts: np.ndarray  # [label]
    scratch: np.ndarray  # [2, label]


def run_conjugate(
    model: BayesianModel,
    columns: np.ndarray,
    answers: np.ndarray,
    start: Parameters,
    sweeps: int,
    moves: int,
    random: np.random.Generator,
) -> ConjugateRun:
    """Run on dense ``columns``, one a row, of which the last belongs to the intercept.

    Each sweep makes so many ``moves`` on each support. With none, the supports stay as they are.
    """
    prior, components, (width, count) = model.prior, start.components, columns.shape
    rows = _Rows(
        np.ascontiguousarray(columns.T),
        columns,
        answers,
        np.log(model.observation.outlier_density(answers) * math.sqrt(2 * math.pi)),
        np.zeros((components, count)),
        np.zeros((components + 1, count), np.int64),
        np.zeros(components + 1, np.int64),
        np.zeros((2, components + 1)),
    )
    shapes = (components, width), (components + 1,), (components,)
    values, shares, noise = (np.zeros((sweeps + 1, *shape)) for shape in shapes)
    values[0], shares[0], noise[0] = start.values, start.shares, start.noise
    trace = Trace(values, shares, noise, np.zeros(values.shape))
    run = ConjugateRun(trace, np.zeros(sweeps), np.zeros((components, count)))
    largest = max(prior.sparsity, np.count_nonzero(start.coefficients, axis=1).max())
    table = Tableau.empty(width, min(largest, width - 1) + (prior.intercept == math.inf))
    _sweeps(prior, rows, table, run, moves, random.integers(2**32))
    return run


@kernel
def _sweeps(
    prior: Prior, rows: _Rows, table: Tableau, run: ConjugateRun, moves: int, seed: int
) -> None:
    np.random.seed(seed)
    values, shares, noise, inclusion = run.trace
    for owner in range(values.shape[1]):
        _set_residuals(rows, values[0, owner], rows.residuals[owner])
    for sweep in range(1, len(values)):
        before = sweep - 1
        run.log_likelihoods[before] = _draw_labels(rows, shares[before], noise[before], run.slopes)
        for owner in range(values.shape[1]):
            noise[sweep, owner] = noise[before, owner]
            for column in range(values.shape[2]):
                values[sweep, owner, column] = values[before, owner, column]
        for owner in range(values.shape[1]):
            level = noise[sweep, owner]
            _draw_vector(
                prior, rows, table, values[sweep], owner, level, moves, inclusion[sweep, owner]
            )
            _set_residuals(rows, values[sweep, owner], rows.residuals[owner])
            _draw_noise(prior, rows, noise[sweep], owner)
        _draw_shares(prior, rows.counts, shares[before, -1], shares[sweep])


@subroutine
def _set_residuals(rows: _Rows, values: np.ndarray, residuals: np.ndarray) -> None:
    for row in range(len(residuals)):
        residuals[row] = rows.answers[row]
    for column in range(len(values)):
        if values[column] != 0:
            tableau.subtract(residuals, values[column], rows.by_column[column])


@subroutine
def _draw_labels(rows: _Rows, shares: np.ndarray, noise: np.ndarray, slopes: np.ndarray) -> float:
    """Returns the log likelihood, which comes free."""
    components, counts, residuals = len(noise), rows.counts, rows.residuals
    heights, posterior, labels = rows.scratch[0], rows.scratch[1], len(noise) + (shares[-1] > 0)
    for label in range(components + 1):
        counts[label], posterior[label] = 0, 0.0
        heights[label] = math.log(shares[label] / (noise[label] if label < components else 1.0))
    logs, product = -0.5 * math.log(2 * math.pi) * len(rows.answers), 1.0
    for row in range(len(rows.answers)):
        top = posterior[components] = heights[components] + rows.log_outlier_densities[row]
        for label in range(components):
            posterior[label] = heights[label] - 0.5 * (residuals[label, row] / noise[label]) ** 2
            top = max(top, posterior[label])
        total = 0.0
        for label in range(labels):
            posterior[label] = math.exp(posterior[label] - top)
            total += posterior[label]
        for label in range(components):
            slopes[label, row] += posterior[label] * residuals[label, row] / (total * noise[label])
        label = tableau.pick(posterior[: labels - 1], total)
        rows.members[label, counts[label]] = row
        counts[label] += 1
        logs, product = logs + top, product * total
        if product > 1e100:
            logs, product = logs + math.log(product), 1.0
    return logs + math.log(product)


@subroutine
def _draw_vector(
    prior: Prior,
    rows: _Rows,
    table: Tableau,
    values: np.ndarray,
    owner: int,
    noise: float,
    moves: int,
    inclusion: np.ndarray,
) -> None:
    members, last = rows.members[owner, : rows.counts[owner]], values.shape[1] - 1
    variance, new, shared = noise * noise, math.exp(prior.new), math.exp(prior.shared)
    ridge, kept = variance / prior.slab.width**2, np.int64(prior.intercept == math.inf)
    tableau.clear(table, rows.by_row, rows.answers, members, ridge)
    table.diagonal[last] += variance / prior.intercept_slab.width**2 - ridge
    size = np.int64(0)
    for column in range(last, -1, -1):
        table.odds[column] = new if column < last else 0.0
        for other in range(len(values)):
            if other != owner and values[other, column] != 0 and column < last:
                table.odds[column] = shared
        if kept > 0 if column == last else values[owner, column] != 0:
            tableau.hold(table, size, rows.by_row, members, column)
            size += 1
    for _ in range(moves):
        size = tableau.move(table, size, kept, rows.by_row, members, variance, ridge)
    tableau.set_inclusion(table, size, variance, ridge, inclusion)
    tableau.draw_coefficients(table, size, noise, values[owner])


@subroutine
def _draw_noise(prior: Prior, rows: _Rows, noise: np.ndarray, owner: int) -> None:
    """Propose from the posterior under a flat prior on the logarithm; accept by the true prior.

    A component without rows has no such posterior, and takes a random step instead.
    """
    count, squares = rows.counts[owner], 0.0
    for row in rows.members[owner, :count]:
        squares += rows.residuals[owner, row] ** 2
    old, odds = noise[owner], -log_spread(prior, noise)
    if count:
        noise[owner] = math.sqrt(squares / (2 * np.random.standard_gamma(count / 2)))
    else:
        noise[owner] *= math.exp(np.random.standard_normal())
    if 0 < noise[owner] < prior.least_noise < old:  # rejection would strand it far above the floor
        noise[owner] = prior.least_noise
    allowed = prior.least_noise <= noise[owner] <= prior.most_noise
    if not (allowed and math.log(np.random.random()) < odds + log_spread(prior, noise)):
        noise[owner] = old


@subroutine
def _draw_shares(prior: Prior, counts: np.ndarray, outliers: float, shares: np.ndarray) -> None:
    total = inliers = 0.0
    for owner in range(len(shares) - 1):
        shares[owner] = np.random.standard_gamma(counts[owner] + prior.concentration)
        total, inliers = total + shares[owner], inliers + counts[owner]
    if outliers > 0 and counts[-1] > prior.outlier_decay:
        drawn = np.random.standard_gamma(counts[-1] - prior.outlier_decay)
        drawn /= drawn + np.random.standard_gamma(inliers + 1)
        outliers = drawn if prior.least_outliers <= drawn <= prior.most_outliers else outliers
    for owner in range(len(shares) - 1):
        shares[owner] *= (1 - outliers) / total
    shares[-1] = outliers
