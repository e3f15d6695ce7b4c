"""Everything that a method is told."""

from dataclasses import dataclass
from typing import Literal

from designkit.seeds import Seed, as_seed
from recover.learning.asking import Ask, CheckedAsk, SignLabels
from recover.learning.limits import Entries, QueryLimits
from recover.learning.results import LearnedSupports
from recover.learning.transcript import Transcript
from recover.models import MLC, Model, checked_model, real_number
from verifiers.deadline import Deadline, Progress
from verifiers.errors import InputError, whole_number

MAX_DIMENSION = 10**7
MAX_COMPONENTS = 1000
MIN_SHARE = 0.05

Weights = Literal["equal"] | None


@dataclass(frozen=True, kw_only=True)
class Problem:
    """There are ``components`` hidden vectors in R^n, each with 1 to ``sparsity`` non-zeros.

    A fact that is ``None`` is not stated. A method may ask ``budget`` queries in ``rounds`` rounds,
    where ``None`` sets no limit; the budget includes the ``earlier`` ones. It calls its result
    confident only if that is right with probability ``confidence``, and a further vector with
    ``min_share`` of the answers is ruled out. It asks through ``ask(queries)``, within ``limits``.

    Attributes
    ----------
    model, weights, seed, progress
        As for ``learn_supports``.
    deadline
        From its ``time_limit``.

    Examples
    --------
    >>> import numpy as np
    >>> import recover
    >>> def one_by_one(problem):
    ...     support = np.flatnonzero(problem.ask(np.eye(problem.n))).tolist()
    ...     sure = {"status": recover.Certainty.CONFIDENT, "confidence": 1.0}
    ...     return recover.LearnedSupports(supports=(tuple(support),), queries=problem.n, **sure)
    >>> oracle = recover.Oracle([[0, 2, 0]], recover.MLR())
    >>> recover.learn_supports(oracle, 3, model=oracle.model, method=one_by_one).supports
    ((1,),)
    """

    ask: CheckedAsk
    n: int
    components: int | None
    sparsity: int | None
    model: Model
    weights: Weights
    min_share: float
    limits: QueryLimits
    budget: int | None
    rounds: int | None
    confidence: float
    seed: int
    earlier: Transcript
    deadline: Deadline
    progress: Progress


@dataclass(frozen=True, kw_only=True)
class StatedProblem(Problem):
    """A problem as the papers pose it: the sizes are known, and any query may be asked."""

    components: int
    sparsity: int

    @classmethod
    def of(cls, problem: Problem, method: str) -> "StatedProblem":
        """Raises ``InputError`` if ``problem`` is not of this kind."""
        for lacking, what in (
            (None in (problem.components, problem.sparsity), "needs components and sparsity"),
            (problem.limits, "takes no limits on queries"),
            (len(problem.earlier), "cannot resume"),
        ):
            if lacking:
                raise InputError(f"the method {method} {what}; use the method likelihood")
        return cls(**vars(problem))


def checked_problem(
    ask: Ask | None,
    *,
    n: int,
    components: int | None = None,
    sparsity: int | None = None,
    model: Model,
    weights: Weights = None,
    min_share: float = MIN_SHARE,
    entries: Entries = "signed",
    max_entry: float | None = None,
    budget: int | None = None,
    rounds: int | None = None,
    confidence: float = 0.99,
    resume: LearnedSupports | Transcript | None = None,
    seed: Seed = 0,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> Problem:
    """Turn the arguments of ``learn_supports`` into a ``Problem``, or say which one is wrong."""
    n, model = whole_number("n", n, maximum=MAX_DIMENSION), checked_model(model)
    if not (weights is None or (isinstance(weights, str) and weights == "equal")):
        raise InputError(f'weights must be "equal", or left out to be estimated, not {weights!r}')
    earlier = _earlier(resume, n, model)
    budget = _stated("budget", budget)
    if ask is None and resume is not None:
        ask, budget = no_oracle, len(earlier)
    left = None if budget is None else max(0, budget - len(earlier))
    return Problem(
        ask=CheckedAsk(ask, model, left),  # type: ignore[arg-type]  # it refuses None
        n=n,
        components=_stated("components", components, MAX_COMPONENTS),
        sparsity=_stated("sparsity", sparsity, n),
        model=model,
        weights=weights,
        min_share=real_number("min_share", min_share, below=0.5, positive=True),
        limits=QueryLimits(entries, max_entry),
        budget=budget,
        rounds=_stated("rounds", rounds),
        confidence=real_number("confidence", confidence, below=1, positive=True),
        seed=as_seed(seed),
        earlier=earlier,
        deadline=Deadline(time_limit),
        progress=progress or (lambda done, total: None),
    )


def no_oracle(queries: object) -> list[float]:
    """Stands in for ``ask`` where the answers come from elsewhere."""
    raise InputError("there is no oracle to ask")


def _stated(name: str, value: int | None, maximum: int = 10**18) -> int | None:
    return None if value is None else whole_number(name, value, maximum=maximum)


def _earlier(resume: LearnedSupports | Transcript | None, n: int, model: Model) -> Transcript:
    if resume is None:
        return Transcript.empty(n)
    earlier = resume.transcript if isinstance(resume, LearnedSupports) else resume
    if not isinstance(earlier, Transcript):
        raise InputError("resume must be a Transcript, or a result that kept one")
    if earlier.queries.shape[1] != n:
        raise InputError(f"n is {n}, but the earlier queries are in R^{earlier.queries.shape[1]}")
    if isinstance(model, MLC):
        signs = SignLabels("the earlier answers hold").as_signs(earlier.answers)
        return Transcript(earlier.queries, signs)
    return earlier
