"""From a belief to a result: the estimates with their intervals, and the cause of any doubt."""

import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from recover.learning.results import Certainty, ConfidenceInterval, LearnedSupports
from recover.learning.transcript import Transcript
from recover.likelihood.draws import Draws
from recover.likelihood.inference import Belief, variant_share
from recover.likelihood.kinds import Assumptions
from recover.likelihood.tuning import LEAST_OUTLIERS
from recover.likelihood.unrelated import UnrelatedVectors
from recover.likelihood.variants import lengths, smallest_coefficients, weigh_variants

_BLOCKS = 16  # of the chain behind the intervals
_DEVIATIONS = 2.2  # Student's 97.5% point for the dozen or more independent draws that it is worth


def verdict(
    assumed: Assumptions, belief: Belief, transcript: Transcript, rounds: int
) -> LearnedSupports:
    """The supports and their status."""
    note, refuted = _doubt(assumed, belief, len(transcript))
    confidence = 0.0 if refuted else min(belief.confidence, 1 - belief.risk)
    return LearnedSupports(
        supports=belief.draws.family,
        queries=len(transcript),
        status=Certainty.UNCERTAIN if note else Certainty.CONFIDENT,
        confidence=confidence,
        rounds=rounds,
        goodness_of_fit=min(belief.fit[0], belief.facts[0]) if belief.fit else None,
        note=note,
        transcript=transcript,
    )


def _doubt(assumed: Assumptions, belief: Belief, queries: int) -> tuple[str, bool]:
    """The weightiest doubt, and whether it is more than a lack of answers."""
    problem, found, level = assumed.problem, belief.draws.components, assumed.problem.confidence
    limit = f"; {assumed.limit_note()}" if problem.limits else ""
    if belief.contradicted:
        return f"the answers do not fit what was stated: {belief.facts[1]}", True
    if belief.fit and belief.misfit:
        return f"the answers do not fit the model: {belief.fit[1]}", True
    if belief.confidence < level:
        return f"there are too few answers to rule out other families{limit}", False
    if not all(belief.draws.family):
        return f"a vector seems to be zero{limit}", True
    if not belief.apart:
        return "a vector was not seen apart from the others", True
    if belief.unexplained:
        cause = "they may be outliers, which MLR(outliers=...) allows, or come from a rare vector"
        return f"{belief.unexplained} of the answers fit no vector; {cause}", True
    if found < (problem.components or 0):
        seen = "1 vector was" if found == 1 else f"{found} vectors were"
        return (
            f"only {seen} seen, not {problem.components}; the rest are copies, or rare{limit}",
            True,
        )
    if found > (problem.components or found):
        return f"the answers seem to come from {found} vectors, not {problem.components}", True
    if belief.draws.family and max(map(len, belief.draws.family)) > (problem.sparsity or problem.n):
        return f"a support seems to have more than {problem.sparsity} coordinates", True
    if belief.risk > 1 - level:
        share = f"{100 * problem.min_share:.2g}%"
        return (
            f"there are too few answers to rule out a further vector with {share} of them{limit}",
            False,
        )
    if getattr(problem.model, "adversarial", 0) * queries >= 1:
        return "an adversary can forge this evidence; the method resolvable withstands one", True
    return "", False


def with_estimates(
    result: LearnedSupports, assumed: Assumptions, belief: Belief
) -> LearnedSupports:
    """Add the values, from a longer chain on the supports, and what could have been detected."""
    sampler, last = belief.sampler, belief.draws.last()
    supports = [tuple(np.flatnonzero(own).tolist()) for own in last.coefficients]
    order = sorted(range(last.components), key=supports.__getitem__)
    only = np.full((last.components, max(1, *map(len, supports))), -1)
    for columns, support in zip(only, supports, strict=True):
        columns[: len(support)] = support
    draws = sampler.chain(last, only).draw(_BLOCKS)
    if len(set(supports)) < len(supports):
        draws = draws.relabelled()
    scales = lengths(sampler.model, draws.values)
    values = np.zeros((*scales.shape, len(last.columns)))
    values[:, :, np.searchsorted(last.columns, draws.columns)] = draws.values / scales[:, :, None]
    coefficients = [
        _estimates(values[:, c, np.searchsorted(last.columns, supports[c])]) for c in order
    ]
    weights = _estimates(draws.weights[:, order], 0, 1)
    intercepts = _estimates((draws.intercepts / scales)[:, order])
    noise = _estimates((draws.noise / scales / assumed.noise_per_deviation)[:, order], 0)
    result = replace(
        result,
        weights=weights[0],
        weight_intervals=weights[1],
        coefficients=tuple(each[0] for each in coefficients),
        coefficient_intervals=tuple(each[1] for each in coefficients),
        intercepts=intercepts[0],
        intercept_intervals=intercepts[1],
        noise=noise[0],
        noise_intervals=noise[1],
        tail=float(np.mean(draws.tail[:, None] / scales)) / assumed.noise_per_deviation,
        **_outliers(assumed, draws),
    )
    return _with_detection_limits(result, assumed, belief) if belief.variants else result


def _estimates(
    draws: np.ndarray, least: float = -math.inf, most: float = math.inf
) -> tuple[tuple[float, ...], tuple[ConfidenceInterval, ...]]:
    """The mean of each column and its interval."""
    means, margins = draws.mean(axis=0), _DEVIATIONS * draws.std(axis=0)
    ends = np.clip([means - margins, means + margins], least, most).T.tolist()
    return tuple(means.tolist()), tuple((low, high) for low, high in ends)


def _outliers(assumed: Assumptions, draws: Draws) -> dict[str, float | ConfidenceInterval]:
    """The chain always allows for a few, so an interval that comes near those begins at 0."""
    (mean,), ((low, high),) = _estimates(draws.outliers[:, None], 0, 1)
    low = low if low > LEAST_OUTLIERS else 0.0
    mean = mean if low or mean > 3 * LEAST_OUTLIERS else 0.0
    name, interval, part = assumed.outlier_fields
    return {name: part * mean, interval: (part * low, part * high)}


def _with_detection_limits(
    result: LearnedSupports, assumed: Assumptions, belief: Belief
) -> LearnedSupports:
    sampler, draws, level = belief.sampler, belief.draws, 1 - assumed.problem.confidence
    smallest = float(smallest_coefficients(sampler, draws, level).max())
    unrelated = UnrelatedVectors(assumed, sampler, draws.last())
    asked = variant_share(assumed, draws.components)

    def unrelated_risk(share: float) -> float | None:
        return (
            belief.unrelated_risk if share == assumed.problem.min_share else unrelated.risk(share)
        )

    def variant_risk(share: float) -> float:
        known = belief.variants if share == asked else None
        return (known or weigh_variants(sampler, draws, share)).risk

    return replace(
        result,
        smallest_coefficient=smallest if smallest < math.inf else None,
        smallest_share=_smallest_share(unrelated_risk, assumed.problem.min_share, level, 4),
        smallest_variant_share=_smallest_share(variant_risk, asked, level, 1),
    )


def _smallest_share(
    risk: Callable[[float], float | None], share: float, level: float, halvings: int
) -> float | None:
    """Halve ``share`` while it is ruled out, or else double it until it is."""

    def ruled_out(tried: float) -> bool:
        return (found := risk(tried)) is not None and found <= level

    if not ruled_out(share):
        return next(
            (s for s in (share * 2**step for step in range(1, 9)) if s <= 0.5 and ruled_out(s)),
            None,
        )
    for _ in range(halvings):
        if not ruled_out(share / 2):
            break
        share /= 2
    return share
