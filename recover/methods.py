"""``learn_supports``, and the table of its methods."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Unpack, get_args, get_origin

from msgspec.structs import replace

from designkit.design_like import DesignLike
from designkit.seeds import Seed
from recover.learning.asking import Ask, Unanswered
from recover.learning.limits import Entries
from recover.learning.problem import MIN_SHARE, Problem, StatedProblem, Weights, checked_problem
from recover.learning.results import LearnedSupports, nothing_learned
from recover.learning.transcript import Transcript
from recover.models import CLASSIFIERS, Model
from verifiers.deadline import Progress
from verifiers.errors import InputError, OutOfTime

Method = Callable[..., LearnedSupports]
"""Takes a ``Problem``, and any options of its own by keyword."""

DEFAULT_METHOD = "likelihood"
_PAPERS = {
    "identifiable": "recover.papers.gmp21:identifiable",
    "jennrich": "recover.papers.gmp21:flip_independent",
    "kruskal": "recover.papers.gmp21:kruskal",
    "resolvable": "recover.papers.p21:resolvable",
}
METHODS = {"likelihood": "recover.likelihood.learner:learn", **_PAPERS}


def learn_supports(
    ask: Ask | None,
    n: int,
    components: int | None = None,
    sparsity: int | None = None,
    *,
    model: Model = CLASSIFIERS,
    weights: Weights = None,
    min_share: float = MIN_SHARE,
    entries: Entries = "signed",
    max_entry: float | None = None,
    method: str | Method = DEFAULT_METHOD,
    budget: int | None = None,
    rounds: int | None = None,
    confidence: float = 0.99,
    resume: LearnedSupports | Transcript | None = None,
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
) -> LearnedSupports:
    """Find the supports of the hidden vectors of a mixture, by asking it queries.

    What is left out is estimated, and what is stated is checked against the answers.

    Parameters
    ----------
    ask : callable or None
        From a q x n SciPy sparse array of queries to q answers. NaN marks a gap, and a classifier
        may answer in 0/1 or Booleans. ``None`` only refits the answers of ``resume``.
    n : int
        The dimension.
    components : int, optional
        The number of hidden vectors.
    sparsity : int, optional
        The most non-zero entries in one of them.
    model : MLC or MLR
        The kind of answer, and upper bounds on its noise.
    weights : "equal", optional
        States that all vectors answer equally often, which saves queries.
    min_share : float
        A confident result rules out a further vector with this share of the answers.
    entries : {"signed", "nonnegative", "binary"}
        What the queries may hold.
    max_entry : float, optional
        The largest size of an entry.
    method : str or callable
        "likelihood", "resolvable", "identifiable", "jennrich", "kruskal", or a function from a
        ``recover.learning.Problem`` to a result. The papers' methods need ``components`` and
        ``sparsity``, and take neither limits on queries nor ``resume``.
    budget : int, optional
        The most queries, with those of ``resume``. Without it, what ``confidence`` needs.
    rounds : int, optional
        The most rounds. With 1, no query depends on an answer.
    confidence : float
        How likely a confident result must be to be right.
    resume : LearnedSupports or Transcript, optional
        Earlier queries and answers to go on from.
    seed : int or numpy.random.Generator
    time_limit : float, optional
        Seconds after which the result so far is returned, as uncertain.
    progress : callable, optional
        Called now and then with the steps done and the steps in all.
    repeats : int, optional
        For the papers' methods, as are all that follow: the batch size T of each count.
    design : DesignLike, optional
        The rows to count.
    rows, density : optional
        In its place, so many random rows of this density.
    single_design, single_rows : optional
        Not for "resolvable": the RUFF that finds the coordinates in use, or so many random rows.
    p : int, optional
        For "identifiable": the length of a pattern.
    rank : int, optional
        For "kruskal": the supports' Kruskal rank.
    prove : bool, optional
        For "resolvable": whether to prove the answer unique, if the design does not promise it.

    Returns
    -------
    LearnedSupports

    Raises
    ------
    InputError
        If an argument or an answer is malformed, or the problem is too large for the method.

    Examples
    --------
    >>> import recover
    >>> oracle = recover.Oracle([[0, 2, 0, -1, 0], [3, 0, 0, 0, 0]], weights=[0.8, 0.2])
    >>> found = recover.learn_supports(oracle, n=5)
    >>> found.supports, str(found.status), found.weights[0] < 0.4
    (((0,), (1, 3)), 'confident', True)
    """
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
        budget=budget,
        rounds=rounds,
        confidence=confidence,
        resume=resume,
        seed=seed,
        time_limit=time_limit,
        progress=progress,
    )
    options = {
        "repeats": repeats,
        "design": design,
        "rows": rows,
        "density": density,
        "single_design": single_design,
        "single_rows": single_rows,
        "p": p,
        "rank": rank,
        "prove": prove,
    }
    return run_method(problem, method, {k: v for k, v in options.items() if v is not None})


def run_method(
    problem: Problem, method: str | Method, options: Mapping[str, object]
) -> LearnedSupports:
    for option in options:
        if not takes_option(method, option):
            raise InputError(f"the method {method_name(method)} has no option {option}")
    learn = find_method(method)
    if isinstance(method, str) and method in _PAPERS:
        problem = StatedProblem.of(problem, method)
    try:
        found = learn(problem, **options)
    except OutOfTime:
        found = nothing_learned(problem.ask.queries, "time ran out")
    except Unanswered as gaps:
        found = nothing_learned(problem.ask.queries, str(gaps))
    if found.transcript is None:
        return replace(found, transcript=problem.ask.transcript())
    return found


def takes_option(method: str | Method, option: str) -> bool:
    _, *parameters = inspect.signature(find_method(method)).parameters.values()
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            listed = get_origin(parameter.annotation) is Unpack
            return not listed or option in get_args(parameter.annotation)[0].__annotations__
        if parameter.name == option:
            return True
    return False


def method_name(method: str | Method) -> str:
    return getattr(method, "__name__", str(method))


def find_method(method: str | Method) -> Method:
    if callable(method):
        return method
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    return resolve_name(METHODS[method])
