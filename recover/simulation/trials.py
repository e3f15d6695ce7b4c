"""``simulate``: success rates and query counts, with confidence intervals."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from designkit.design_like import DesignLike
from designkit.seeds import Seed, as_seed
from recover.intervals import confidence_interval
from recover.learning import Certainty
from recover.learning.asking import Ask, CheckedAsk
from recover.learning.limits import Entries
from recover.learning.problem import Weights
from recover.methods import DEFAULT_METHOD, Method, learn_supports
from recover.models import CLASSIFIERS, MLR, BrokenAssumption, Model, checked_model
from recover.oracles import Attack, Oracle
from recover.oracles.oracle import as_vectors
from recover.simulation.families import (
    MakeVectors,
    appendix_f,
    random_vectors,
    supports_of,
    vector_error,
)
from recover.simulation.settings import OPTIONS, Setting, settings_of
from recover.vectors import learn_vectors
from verifiers.deadline import Deadline, Progress
from verifiers.errors import InputError, whole_number

FAMILIES = ("appendix-f", "random")


class Outcome(Struct, frozen=True, kw_only=True):
    """How one method did at one budget, over the runs of a simulation.

    Attributes
    ----------
    method, budget, runs
    successes, success_rate, success_interval
        The runs that were right, their share, and a 95% interval for it.
    queries, queries_interval
        The mean number of queries, and a 95% interval for it.
    confident, confident_but_wrong
        The runs that called themselves confident, and those of them that were wrong.
    median_error
        Over the runs that gave vectors or coefficients.
    seconds
        The mean CPU time.
    note
        The commonest reason that the method gave for a doubt.

    Examples
    --------
    >>> import recover
    >>> study = recover.simulate(n=8, components=2, sparsity=1, methods="identifiable", runs=2)
    >>> study.outcomes[0].successes
    2
    """

    method: str
    budget: int | None
    runs: int
    successes: int
    success_rate: float
    success_interval: tuple[float, float]
    queries: float
    queries_interval: tuple[float, float]
    confident: int
    confident_but_wrong: int
    median_error: float | None
    seconds: float
    note: str


class Simulation(Struct, frozen=True, kw_only=True):
    """The result of ``simulate``: an ``Outcome`` for each method and budget.

    Attributes
    ----------
    n, components, sparsity, model, seed, epsilon
        What was simulated.
    complete : bool
        False if time ran out, so that the outcomes rest on fewer runs.
    outcomes : tuple of Outcome

    Examples
    --------
    >>> import recover
    >>> study = recover.simulate(n=8, components=2, sparsity=1, methods="identifiable", runs=2)
    >>> study.complete, list(study.series())
    (True, ['identifiable'])
    """

    n: int
    components: int
    sparsity: int
    model: Model
    seed: int
    epsilon: float | None
    complete: bool
    outcomes: tuple[Outcome, ...]

    def series(self) -> dict[str, tuple[Sequence[float], ...]]:
        """Success against mean queries, a line for each method, for ``designkit.plots.curves``."""
        points: dict[str, list[tuple[float, ...]]] = {}
        for outcome in self.outcomes:
            point = (outcome.queries, outcome.success_rate, *outcome.success_interval)
            points.setdefault(outcome.method, []).append(point)
        return {method: tuple(zip(*line, strict=True)) for method, line in points.items()}


class _Trial(NamedTuple):
    success: bool
    confident: bool
    queries: int
    error: float | None
    seconds: float
    note: str


def simulate(
    family: str | MakeVectors = "random",
    *,
    n: int | None = None,
    components: int | None = None,
    sparsity: int | None = None,
    model: Model = CLASSIFIERS,
    attack: Attack | str = Attack.COUNTS,
    oracle: Callable[[np.ndarray, np.random.Generator], Ask] | None = None,
    methods: str | Method | Iterable[str | Method] | Mapping[str, Mapping] = DEFAULT_METHOD,
    budgets: int | None | Iterable[int | None] = None,
    epsilon: float | None = None,
    runs: int = 100,
    seed: Seed = 0,
    time_limit: float | None = None,
    progress: Progress | None = None,
    true_weights: Sequence[float] | None = None,
    rounds: int | None = None,
    stages: int | None = None,
    confidence: float | None = None,
    weights: Weights = None,
    min_share: float | None = None,
    entries: Entries | None = None,
    max_entry: float | None = None,
    min_magnitude: float | None = None,
    max_magnitude: float | None = None,
    repeats: int | None = None,
    design: DesignLike | None = None,
    rows: int | None = None,
    density: float | None = None,
    single_design: DesignLike | None = None,
    single_rows: int | None = None,
    p: int | None = None,
    rank: int | None = None,
    prove: bool | None = None,
) -> Simulation:
    """Run each method at each budget on the same freshly drawn mixtures.

    Parameters
    ----------
    family : "random", "appendix-f" or callable
        A function takes a NumPy generator, and returns hidden vectors, one a row.
    n, components, sparsity : int, optional
        What the learners are told; by default, those of the first mixture.
    model : MLC or MLR
        What they are told of the answers, and how the default oracle gives them.
    attack, true_weights : optional
        The ``attack`` and ``weights`` of the default ``Oracle``.
    oracle : callable, optional
        In its place, ``oracle(vectors, generator)`` makes the function that answers.
    methods : str, callable, list or dict
        Methods, or labels with arguments, as in ``{"flat": {"rounds": 1}}``.
    budgets : int or list of int, optional
        For the supports.
    epsilon : float, optional
        With it, a run succeeds if ``learn_vectors`` comes so close; without, if supports are exact.
    runs : int
    seed : int or numpy.random.Generator
    time_limit : float, optional
    progress : callable, optional
    rounds, confidence, weights, min_share, entries, max_entry : optional
        As for ``learn_supports``.
    stages, min_magnitude, max_magnitude : optional
        As for ``learn_vectors``.
    repeats, design, rows, density, single_design, single_rows, p, rank, prove : optional
        Each goes to those of the papers' methods that take it.

    Returns
    -------
    Simulation

    Raises
    ------
    InputError
        If an argument is out of range, or no method takes it.

    Examples
    --------
    >>> import recover
    >>> study = recover.simulate(n=8, components=2, sparsity=1, methods="identifiable", runs=2)
    >>> study.outcomes[0].success_rate
    1.0
    """
    given = locals()
    options = {name: given[name] for name in OPTIONS if given[name] is not None}
    deadline = Deadline(time_limit)
    runs, seed = whole_number("runs", runs), as_seed(seed)
    make = _maker(family, n, components, sparsity, checked_model(model))
    first = as_vectors(make(np.random.default_rng([seed, 0])))
    if n not in (None, first.shape[1]):
        raise InputError(f"n is {n}, but the family's vectors have {first.shape[1]} entries")
    facts: dict[str, Any] = {
        "n": first.shape[1],
        "components": len(first) if components is None else components,
        "sparsity": max(map(len, supports_of(first))) if sparsity is None else sparsity,
        "model": model,
    }
    settings = settings_of(methods, budgets, epsilon, options)
    trials: list[list[_Trial]] = [[] for _ in settings]
    # Runs come outermost, so a method that refuses does so at once, and a time limit is fair.
    for step in range(runs * len(settings)):
        run, place = divmod(step, len(settings))
        random = np.random.default_rng([seed, run])
        vectors = as_vectors(make(random))
        ask = (
            oracle(vectors.copy(), random)
            if oracle
            else Oracle(vectors, model, random, attack, weights=true_weights)
        )
        told = {**facts, "seed": int(random.integers(2**32)), **settings[place].arguments}
        trial = _trial(ask, vectors, {**told, "time_limit": deadline.remaining})
        if deadline.expired:
            break
        trials[place].append(trial)
        if progress:
            progress(step + 1, runs * len(settings))
    outcomes = tuple(_outcome(*pair) for pair in zip(settings, trials, strict=True) if pair[1])
    complete = len(trials[-1]) == runs
    return Simulation(**facts, seed=seed, epsilon=epsilon, complete=complete, outcomes=outcomes)


def _maker(family: Any, n: Any, components: Any, sparsity: Any, model: Model) -> MakeVectors:
    if callable(family):
        return family
    if not isinstance(family, str) or family not in FAMILIES:
        raise InputError(f"family must be {', '.join(FAMILIES)} or a function, not {family!r}")
    if family == "appendix-f":
        make = partial(appendix_f, n=500 if n is None else n)
    elif None in (n, components, sparsity):
        raise InputError("a random family needs n, components (-l) and sparsity (-k)")
    else:
        make = partial(random_vectors, n=n, components=components, sparsity=sparsity)
    scale = (model.min_magnitude or 1) if isinstance(model, MLR) else 1
    return lambda random: scale * make(random)


def _trial(ask: Ask, vectors: np.ndarray, arguments: dict[str, Any]) -> _Trial:
    start = time.process_time()
    result: Any
    signs = not isinstance(arguments["model"], MLR)
    if "epsilon" in arguments:
        counted = CheckedAsk(ask, arguments["model"])
        try:
            result = learn_vectors(counted, **arguments)
        except BrokenAssumption as refusal:
            seconds = time.process_time() - start
            return _Trial(False, False, counted.queries, None, seconds, str(refusal))
        error = vector_error(result.vectors, vectors, signs) if len(result.vectors) else None
        success = error is not None and error <= arguments["epsilon"]
    else:
        result = learn_supports(ask, **arguments)
        error, success = None, result.supports == supports_of(vectors)
        if success and result.coefficients:
            found = np.zeros(vectors.shape)
            for vector, support, values in zip(
                found, result.supports, result.coefficients, strict=True
            ):
                vector[list(support)] = values
            error = vector_error(found, vectors, signs)
    confident = result.status == Certainty.CONFIDENT
    seconds = time.process_time() - start
    return _Trial(success, confident, result.queries, error, seconds, result.note)


def _outcome(setting: Setting, trials: list[_Trial]) -> Outcome:
    successes = sum(trial.success for trial in trials)
    queries = np.array([trial.queries for trial in trials], float)
    errors = [trial.error for trial in trials if trial.error is not None]
    notes = [trial.note for trial in trials if trial.note and not trial.confident]
    return Outcome(
        method=setting.label,
        budget=setting.budget,
        runs=len(trials),
        successes=successes,
        success_rate=successes / len(trials),
        success_interval=confidence_interval(successes, len(trials)),
        queries=float(queries.mean()),
        queries_interval=_mean_interval(queries),
        confident=sum(trial.confident for trial in trials),
        confident_but_wrong=sum(trial.confident and not trial.success for trial in trials),
        median_error=float(np.median(errors)) if errors else None,
        seconds=sum(trial.seconds for trial in trials) / len(trials),
        note=max(dict.fromkeys(notes), key=notes.count, default=""),
    )


def _mean_interval(values: np.ndarray) -> tuple[float, float]:
    """Student's interval; a single value gives only itself."""
    from scipy.special import stdtrit

    count = len(values)
    margin = stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5 if count > 1 else 0
    return max(0.0, float(values.mean() - margin)), float(values.mean() + margin)
