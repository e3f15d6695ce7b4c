"""Do the answers fit the fitted model, and the stated facts? Each check names what it doubts.

The checks take vectors drawn from the posterior. If the model is right, such a draw and the answers
have the same joint law as the hidden vectors and the answers, so fitting costs no correction.
"""

import math

import numpy as np
from scipy.special import chdtrc, ndtr

from recover.likelihood import tuning
from recover.likelihood.data import Data
from recover.likelihood.draws import Draws
from recover.likelihood.kinds import Assumptions, Check, trend
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.search import best_weights, losses_without

PASSED: Check = (1.0, "")


def check_model(assumed: Assumptions, model: BayesianModel, data: Data, draws: Draws) -> Check:
    """The least p-value, corrected for the number of checks, at the median of a few draws."""
    worst = [
        _least([*assumed.answer_checks(model, data, drawn), *_check_choice(model, data, drawn)])
        for drawn in draws.typical(3)
    ]
    return sorted(worst)[len(worst) // 2]


def check_facts(assumed: Assumptions, model: BayesianModel, data: Data, draws: Draws) -> Check:
    """The first stated fact that the answers contradict, since it may explain the others."""
    problem, last = assumed.problem, draws.last()
    checks, fits = [], model.fits(data, last)
    if problem.components and draws.components > problem.components:
        gain = losses_without(fits, last).min()
        cause = f"they come from {draws.components} vectors, not {problem.components}"
        cause += f"; the rarest gives {draws.weights.mean(axis=0).min():.0%} of them"
        checks.append((math.exp(-max(gain / 2, 0)), cause))
    if assumed.equal and draws.components > 1:
        checks.append(_check_equal_weights(fits, last))
    if problem.sparsity and (largest := max(map(len, draws.family))) > problem.sparsity:
        held = last.coefficients != 0
        owner = held.sum(axis=1).argmax()
        cause = f"a support has {largest} coordinates, not at most {problem.sparsity}"
        checks.append((min(1.0, float(draws.inclusion_errors[owner, held[owner]].sum())), cause))
    checks.append(_least(assumed.noise_checks(model, data, draws)))
    return next((check for check in checks if check[0] < tuning.MISFIT), min(checks))


def seen_apart(model: BayesianModel, data: Data, draws: Draws) -> bool:
    """Whether each vector explains answers that the others cannot."""
    last = draws.last()
    if model.observation.shows_scale():
        values = np.count_nonzero(last.values, axis=1) + 1
        if (len(data) * last.shares[:-1] < tuning.OWN_ANSWERS * values).any():
            return False
    losses = losses_without(model.fits(data, last), last) if last.components > 1 else np.inf
    return not draws.twins and bool(np.min(losses) > tuning.SEEN_APART)


def _least(checks: list[Check]) -> Check:
    p_value, cause = min(checks, default=PASSED)
    return min(1.0, float(p_value) * max(len(checks), 1)), cause


def _check_choice(model: BayesianModel, data: Data, parameters: Parameters) -> list[Check]:
    """Which vector answers must not depend on the query, or one curve could pass for two lines."""
    if parameters.components == 1:
        return []
    densities, predictors = model.densities(data, parameters), parameters.predict(data).predictors
    shares = densities / densities.sum(axis=1, keepdims=True)
    excess = shares[:, :-1] - parameters.weights * (1 - shares[:, -1:])
    p_values = [
        trend(terms, feature)
        for terms, own in zip(excess.T, predictors.T, strict=True)
        for feature in (np.abs(own), own)
    ]
    asked = (data.columns(parameters.columns) != 0).astype(float)
    asked -= asked.mean(axis=0)
    scores = np.abs(asked.T @ excess) / np.sqrt((asked**2).T @ excess**2 + 1)
    p_values += (2 * ndtr(-scores)).ravel().tolist()
    return [(p_value, "which vector answers depends on the query") for p_value in p_values]


def _check_equal_weights(fits: np.ndarray, parameters: Parameters) -> Check:
    """A likelihood ratio test."""
    components, outliers = parameters.components, parameters.outliers
    mixed = (1 - outliers) * fits[:, :-1] + outliers * fits[:, -1:]
    weights = best_weights(mixed, parameters.weights)
    gain = np.log(mixed @ weights / mixed.mean(axis=1)).sum()
    shares = ", ".join(f"{weight:.0%}" for weight in sorted(weights, reverse=True))
    return float(chdtrc(components - 1, max(2 * gain, 0))), f"the weights are {shares}, not equal"
