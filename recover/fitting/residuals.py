"""Test a fit against the ways in which a table may depart from the model.

Each is a score test: under the model, a residual of a component has mean 0 whatever the row's
columns, so its product with any function of them sums to about 0. Nothing is subtracted for the
parameters having been estimated, which errs toward passing.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from recover.fitting.newton import Mode
from recover.fitting.task import FitTask
from recover.likelihood.tuning import MISFIT

_EXACT = 1e-5  # noise below this share of y's spread is rounding, which follows no normal law
_MOST_COLUMNS = 40  # of the held ones, the strongest are tested


def goodness_of_fit(task: FitTask, mode: Mode, names: Sequence[str]) -> tuple[float, str]:
    """The least p-value times the number of tests, and what the two worst failures found."""
    tests = [(np.abs(z), findings) for z, findings in _tests(task, mode, names) if len(z)]
    count = sum(len(z) for z, _ in tests)
    worst = sorted((2 * count * float(ndtr(-z.max())), about[z.argmax()]) for z, about in tests)
    failures = (finding for p_value, finding in worst[:2] if p_value < MISFIT)
    return min(1.0, worst[0][0] if worst else 1.0), ", and ".join(failures)


def _tests(
    task: FitTask, mode: Mode, names: Sequence[str]
) -> Iterator[tuple[np.ndarray, list[str]]]:
    """z-scores, each with what it would mean."""
    rows, parameters = mode.rows, mode.parameters
    strengths = np.abs(parameters.coefficients).max(axis=0)
    columns = np.argsort(-strengths)[: min(np.count_nonzero(strengths), _MOST_COLUMNS)]
    labels, linear = [names[column] for column in columns], task.table.columns(columns)
    wild, tamed = task.table.tamed()
    for j in range(mode.components):
        share, label = rows.responsibilities[j], f"component {j + 1}"
        if mode.components > 1:
            findings = [f"the weight of {label} changes with {name}" for name in labels]
            yield _scores(share - parameters.shares[j], _centred(linear), 1.0), findings
        if task.noisy and parameters.noise[j] < _EXACT:
            continue
        predictor = _centred(rows.predictors[j : j + 1])
        own = task.table.columns(mode.held[1][mode.held[0] == j])
        features, about = np.vstack([predictor, linear]), ["its fitted value", *labels]
        squares, information = features**2, share * np.maximum(rows.curvatures[j], 0)
        bends = _beyond(np.vstack([squares, predictor * squares[0]]), own, information)
        findings = [f"{label} is not linear in {name}" for name in (*about, about[0])]
        yield _scores(share * rows.slopes[j], bends, share * information, not task.noisy), findings
        findings = [f"a few wild values of {names[column]} hide its effect" for column in wild]
        bulk = _beyond(tamed, own, information)
        yield _scores(share * rows.slopes[j], bulk, share * information, not task.noisy), findings
        if task.noisy:
            trends = _beyond(np.vstack([features, squares]), np.ones((1, len(share))), share)
            findings = [f"the noise of {label} changes with {name}" for name in about * 2]
            yield _scores(share * (rows.z[j] ** 2 - 1), trends, share**2), findings
            yield _shape_tests(share, rows.z[j], label)
    if task.noisy and parameters.noise.min() >= _EXACT and not parameters.outliers:
        tails = parameters.weights @ ndtr(-np.abs(rows.z))
        finding = (
            f"row index {tails.argmin()} is far from every component, so try allowing outliers"
        )
        yield -ndtri(np.clip([len(tails) * tails.min()], 1e-300, 0.5)), [finding]


def _shape_tests(share: np.ndarray, z: np.ndarray, label: str) -> tuple[np.ndarray, list[str]]:
    """Bounded scores for skew and for kurtosis, whose sums are near normal in a small table too.

    Each has its regression on z and z squared taken out, and is divided by its standard deviation.
    """
    near = z.clip(-5, 5)
    skew = share @ (np.sin(1.5 * z) - 1.5 * np.exp(-1.125) * near) / 0.51
    peak = share @ (np.cos(2 * z) - np.exp(-2) * (3 - 2 * near**2)) / 0.58
    tails = "heavier" if peak > 0 else "lighter"
    findings = [
        f"the noise of {label} is skewed",
        f"the noise of {label} has {tails} tails than normal",
    ]
    return np.array([skew, peak]) / np.sqrt(share @ share + 1e-300), findings


def _scores(
    residuals: np.ndarray, features: np.ndarray, spread: np.ndarray | float, skewed: bool = True
) -> np.ndarray:
    """Each sum over its standard error, where a residual's variance is in proportion to ``spread``.

    A sum of ``skewed`` residuals has a long tail, so it takes the observed error if that is larger.
    """
    squares, spread = residuals**2, np.broadcast_to(spread, residuals.shape)
    expected = spread * (squares.sum() / (spread.sum() + 1e-300))
    variances = (features**2 @ np.column_stack([squares * skewed, expected])).max(axis=1)
    # The second term keeps a feature that is all rounding from counting.
    return features @ residuals / np.sqrt(variances + 1e-6 * squares.sum() + 1e-300)


def _centred(features: np.ndarray) -> np.ndarray:
    centred = features - features.mean(axis=1, keepdims=True)
    return centred / (np.sqrt((centred**2).mean(axis=1, keepdims=True)) + 1e-9)


def _beyond(features: np.ndarray, basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What weighted least squares on ``basis`` leaves of each feature."""
    weighted = basis * weights
    gram = weighted @ basis.T
    gram += np.diag(1e-12 * gram.diagonal() + 1e-300)
    return features - np.linalg.solve(gram, weighted @ features.T).T @ basis
