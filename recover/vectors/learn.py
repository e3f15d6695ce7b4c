"""``learn_vectors``: first the supports, then the values on them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import Struct, structs

from designkit.design_like import DesignLike
from designkit.seeds import Seed
from recover.learning.asking import Ask, CheckedAsk, Unanswered
from recover.learning.limits import Entries
from recover.learning.problem import MIN_SHARE, Problem, StatedProblem, Weights, checked_problem
from recover.learning.results import Certainty, LearnedSupports
from recover.learning.transcript import Transcript
from recover.methods import DEFAULT_METHOD, Method, run_method
from recover.models import CLASSIFIERS, MLC, MLR, BrokenAssumption, Model, real_number
from recover.papers import values as theorems
from recover.vectors.sequential import SequentialLearner, Values
from verifiers.deadline import Progress
from verifiers.errors import InputError, OutOfTime, whole_number
from verifiers.verdict import Family

ValueMethod = Callable[[Family], theorems.UnitVectors]


class LearnedVectors(Struct, frozen=True, kw_only=True, eq=False):
    """The hidden vectors, each with a bound on its error.

    Attributes
    ----------
    vectors : ndarray
        One a row, in the order of ``supports``, and none if they were not found. A classifier is
        scaled to length 1, together with its intercept.
    supports : tuple of tuples of int
    error_bounds, intercept_bounds : tuple of float
        With probability ``confidence``, each vector lies within this distance of the hidden one.
        The same holds for the intercepts.
    intercepts, weights : tuple of float
    resolution : float or None
        Hidden vectors closer to each other than this may be returned as one, and the bounds are
        then those of their mean. None if that was not examined, as with ``stages``.
    queries, support_queries : int
        In all, and for the supports alone.
    status : Certainty
        "confident" if the supports are, and every error bound is at most ``epsilon``.
    confidence : float
    note : str
        The cause of a doubt.
    support_result : LearnedSupports
        It states the smallest share and coefficient that could have been detected.
    transcript : Transcript or None
        All queries and answers, unless they are too many to keep.

    Examples
    --------
    >>> import recover
    >>> oracle = recover.Oracle([[0, 3, 0, -4]])
    >>> recover.learn_vectors(oracle, n=4, epsilon=0.02).vectors.round(1).tolist()
    [[0.0, 0.6, 0.0, -0.8]]
    """

    vectors: np.ndarray
    supports: Family
    error_bounds: tuple[float, ...]
    intercepts: tuple[float, ...]
    intercept_bounds: tuple[float, ...]
    weights: tuple[float, ...]
    resolution: float | None
    queries: int
    support_queries: int
    status: Certainty
    confidence: float
    note: str
    support_result: LearnedSupports
    transcript: Transcript | None


def learn_vectors(
    ask: Ask,
    n: int,
    components: int | None = None,
    sparsity: int | None = None,
    *,
    epsilon: float = 0.1,
    min_magnitude: float = 0.01,
    max_magnitude: float = 1.0,
    stages: int | None = None,
    model: Model = CLASSIFIERS,
    weights: Weights = None,
    min_share: float = MIN_SHARE,
    entries: Entries = "signed",
    max_entry: float | None = None,
    method: str | Method = DEFAULT_METHOD,
    support_budget: int | None = None,
    value_budget: int | None = None,
    confidence: float = 0.99,
    resume: LearnedVectors | LearnedSupports | Transcript | None = None,
    seed: Seed = 0,
    time_limit: float | None = None,
    progress: Progress | None = None,
    repeats: int | None = None,
    design: DesignLike | None = None,
    rows: int | None = None,
    density: float | None = None,
    single_design: DesignLike | None = None,
    single_rows: int | None = None,
    p: int | None = None,
    rank: int | None = None,
    prove: bool | None = None,
) -> LearnedVectors:
    """Find the vectors of a mixture of sparse classifiers or regressions, each to ``epsilon``.

    Parameters
    ----------
    ask, n, components, sparsity, model, weights, min_share, entries, max_entry
        As for ``learn_supports``.
    epsilon : float
        The Euclidean distance allowed: between vectors for regressions, and between directions of
        length 1 for classifiers.
    min_magnitude, max_magnitude : float
        Limits on the sizes of non-zero entries. Only the masks of the papers' schemes read them.
    stages : int, optional
        With 1, no query depends on an answer. With more, the last stage asks for the values. Then
        classifiers of stated sizes, without limits on queries, get the papers' schemes. Without a
        limit on the stages far fewer queries are needed.
    method, repeats, design, rows, density, single_design, single_rows, p, rank, prove
        How the supports are found, as for ``learn_supports``.
    support_budget, value_budget : int, optional
        The most queries for the supports, and for the values.
    confidence : float
        How likely a confident result must be to be right.
    resume : LearnedVectors, LearnedSupports or Transcript, optional
        Earlier queries and answers to go on from.
    seed, time_limit, progress
        As for ``learn_supports``.

    Returns
    -------
    LearnedVectors

    Raises
    ------
    InputError
        If an argument or an answer is malformed, or the stages would take too many queries.

    Examples
    --------
    >>> import recover
    >>> hidden = [[0, 2, 0, -1], [0, 1, 0, 3]]
    >>> oracle = recover.Oracle(hidden, recover.MLR(sigma=0.1), weights=[0.7, 0.3])
    >>> found = recover.learn_vectors(oracle, n=4, model=recover.MLR(), epsilon=0.02)
    >>> sorted(found.vectors.round(1).tolist()), str(found.status)
    ([[0.0, 1.0, 0.0, 3.0], [0.0, 2.0, 0.0, -1.0]], 'confident')
    """
    if isinstance(model, MLC) and model.adversarial:
        raise InputError(f"learn_vectors needs a model without an adversary, not {model!r}")
    epsilon = real_number(
        "epsilon", epsilon, 2 if isinstance(model, MLC) else np.inf, positive=True
    )
    if isinstance(model, MLR) and model.min_magnitude is None and method == DEFAULT_METHOD:
        model = structs.replace(
            model, min_magnitude=epsilon
        )  # a missed coefficient is an error too
    stages = None if stages is None else whole_number("stages", stages)
    problem = checked_problem(
        ask,
        n=n,
        components=components,
        sparsity=sparsity,
        model=model,
        weights=weights,
        min_share=min_share,
        entries=entries,
        max_entry=max_entry,
        budget=support_budget,
        rounds=None if stages is None else max(1, stages - 1),
        confidence=confidence,
        resume=resume.transcript if isinstance(resume, LearnedVectors) else resume,
        seed=seed,
        time_limit=time_limit,
        progress=progress,
    )
    budget = None if value_budget is None else whole_number("value_budget", value_budget)
    for_values = replace(problem, ask=CheckedAsk(ask, model, budget), budget=budget)
    ratio, failure = _magnitude_ratio(min_magnitude, max_magnitude), (1 - problem.confidence) / 2
    goal = theorems.Goal(epsilon, ratio, getattr(model, "flip", None) or 0.0, failure)
    scheme = _papers_scheme(for_values, goal, stages)
    options = {"repeats": repeats, "design": design, "rows": rows, "density": density, "p": p}
    options |= {"single_design": single_design, "single_rows": single_rows, "rank": rank}
    given = {
        name: value for name, value in {**options, "prove": prove}.items() if value is not None
    }
    found = run_method(replace(problem, confidence=1 - failure), method, given)
    return _result(found, _values(for_values, found, goal, stages, scheme), for_values.ask, goal)


def _magnitude_ratio(smallest: float, largest: float) -> float:
    smallest = real_number("min_magnitude", smallest, positive=True)
    if real_number("max_magnitude", largest, positive=True) < smallest:
        raise InputError(f"min_magnitude is {smallest:g}, so max_magnitude cannot be {largest:g}")
    return largest / smallest


def _papers_scheme(problem: Problem, goal: theorems.Goal, stages: int | None) -> ValueMethod | None:
    stated = None not in (stages, problem.components, problem.sparsity)
    limited = problem.limits or problem.budget or len(problem.earlier)
    if not (stages and stated and isinstance(problem.model, MLC)) or limited:
        return None
    return theorems.prepare(StatedProblem.of(problem, "of the values"), goal, stages)


def _values(
    problem: Problem,
    found: LearnedSupports,
    goal: theorems.Goal,
    stages: int | None,
    scheme: ValueMethod | None,
) -> Values:
    nothing = Values(np.zeros((0, problem.n)), *np.zeros((4, 0)))
    departure = _departure(found, problem, goal)
    try:
        if scheme and stages == 1:  # its queries are asked whatever the answers were
            try:
                masked = _masked(scheme, found)
            except BrokenAssumption:
                if not departure:
                    raise
            if not departure:
                return masked
        elif scheme and not departure:
            return _masked(scheme, found)
        if not (found.supports and all(found.supports)):
            return nothing._replace(note="the supports were not found")
        if stages == 1 and not found.coefficients:
            return nothing._replace(note=departure or "one stage needs the method likelihood here")
        # Values on doubtful supports are not worth many queries.
        rounds = None if stages is None else min(1, stages - 1)
        rounds = rounds if found.status == Certainty.CONFIDENT or rounds == 0 else rounds or 5
        values = SequentialLearner(problem, found, goal.epsilon, goal.failure).learn(rounds)
    except OutOfTime:
        return nothing._replace(note="time ran out")
    except (theorems.Contradiction, Unanswered) as broken:
        return nothing._replace(note=str(broken))
    if scheme and values.bounds.max() > goal.epsilon:
        return values._replace(note=values.note or f"{departure}, which takes more stages")
    return values


def _masked(scheme: ValueMethod, found: LearnedSupports) -> Values:
    vectors, bounds = scheme(found.supports)
    zeros = np.zeros(len(vectors))
    return Values(vectors, np.array(bounds), zeros, zeros, zeros + 1 / len(vectors))


def _departure(found: LearnedSupports, problem: Problem, goal: theorems.Goal) -> str:
    """What the supports' answers showed that the papers' schemes cannot take."""

    def excludes(intervals: tuple[tuple[float, float], ...], value: float) -> bool:
        """With the intervals doubled, so that chance alone hardly ever does."""
        return any(abs(low + high - 2 * value) > 2 * (high - low) + 1e-9 for low, high in intervals)

    if len(set(found.supports)) < len(found.supports):
        return "two vectors have the same support"
    if excludes(found.weight_intervals, 1 / (problem.components or 1)):
        return "the weights are unequal"
    if excludes(found.intercept_intervals, 0) or excludes(found.noise_intervals, 0):
        return "a vector has an intercept, or noise before its sign"
    if found.flip_interval and found.flip_interval[0] > goal.flip + 0.01:
        return "more answers are flipped than was stated"
    return ""


def _result(
    found: LearnedSupports, values: Values, ask: CheckedAsk, goal: theorems.Goal
) -> LearnedVectors:
    notes = [values.note]
    if found.status != Certainty.CONFIDENT and values.note != "time ran out":
        notes = [f"the supports are uncertain: {found.note}".removesuffix(": ")]
    elif values.bounds.max(initial=0) > goal.epsilon:
        notes.insert(0, f"the error may reach {values.bounds.max():.3g}")
    note, transcript = "; ".join(filter(None, notes)), found.transcript
    if ask.queries:
        later = ask.transcript()
        earlier = transcript if found.queries else Transcript.empty(values.vectors.shape[1])
        kept = earlier is not None and later is not None
        transcript = earlier.extended(later.queries, later.answers) if kept else None  # type: ignore[union-attr]
    supports = [tuple(np.flatnonzero(vector).tolist()) for vector in values.vectors]
    order = sorted(range(len(supports)), key=supports.__getitem__)
    vectors, bounds, intercepts, intercept_bounds, weights = (part[order] for part in values[:5])
    trusted = len(bounds) and "do not fit" not in note
    return LearnedVectors(
        vectors=vectors,
        supports=tuple(sorted(supports)) or found.supports,
        error_bounds=tuple(bounds.tolist()),
        intercepts=tuple(intercepts.tolist()),
        intercept_bounds=tuple(intercept_bounds.tolist()),
        weights=tuple(weights.tolist()),
        resolution=values.resolution,
        queries=found.queries + ask.queries,
        support_queries=found.queries,
        status=Certainty.UNCERTAIN if note else Certainty.CONFIDENT,
        confidence=max(0.0, found.confidence - goal.failure) if trusted else 0.0,
        note=note,
        support_result=found,
        transcript=transcript,
    )
