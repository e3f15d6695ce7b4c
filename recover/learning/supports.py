"""``learn_supports``, and the table of its methods."""

import inspect
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any, Unpack, get_args, get_origin

from recover.learning.asking import Ask
from recover.learning.problem import Problem, checked_problem
from recover.learning.results import Certainty, LearnedSupports
from recover.models import NOISELESS, Model
from verifiers.deadline import Progress
from verifiers.errors import InputError, OutOfTime

Method = Callable[..., LearnedSupports]
"""Takes a ``Problem``, and any options of its own by keyword."""

DEFAULT_METHOD = "likelihood"
METHODS = {
    "likelihood": "recover.likelihood:learn",
    "identifiable": "recover.papers.gmp21:identifiable",
    "jennrich": "recover.papers.gmp21:flip_independent",
    "kruskal": "recover.papers.gmp21:kruskal",
    "resolvable": "recover.papers.p21:resolvable",
}


def learn_supports(
    ask: Ask,
    n: int,
    components: int,
    sparsity: int,
    *,
    model: Model = NOISELESS,
    method: str | Method = DEFAULT_METHOD,
    budget: int | None = None,
    rounds: int | None = None,
    confidence: float = 0.99,
    seed: int = 0,
    time_limit: float | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> LearnedSupports:
    """Find the supports of ``components`` hidden vectors in R^n with at most ``sparsity`` entries.

    ``ask`` is any function from a q x n SciPy sparse array of queries to q answers. It gets at most
    ``budget`` queries; without a budget, the method asks what ``confidence`` needs. With
    ``rounds=1`` no query depends on an answer, and ``None`` sets no limit. ``method`` is a name in
    ``METHODS`` or a function of a ``Problem``, and gets the ``options``.
    """
    problem = checked_problem(
        ask,
        n=n,
        components=components,
        sparsity=sparsity,
        model=model,
        budget=budget,
        rounds=rounds,
        confidence=confidence,
        seed=seed,
        time_limit=time_limit,
        progress=progress,
    )
    return run_method(problem, method, options)


def run_method(
    problem: Problem, method: str | Method, options: Mapping[str, Any]
) -> LearnedSupports:
    for option in options:
        if not takes_option(method, option):
            raise InputError(f"the method {method_name(method)} has no option {option}")
    try:
        return find_method(method)(problem, **options)
    except OutOfTime:
        return nothing_learned(problem, "time ran out")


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


def nothing_learned(problem: Problem, note: str) -> LearnedSupports:
    return LearnedSupports(
        supports=(),
        queries=problem.ask.queries,
        status=Certainty.UNCERTAIN,
        confidence=0.0,
        note=note,
    )
