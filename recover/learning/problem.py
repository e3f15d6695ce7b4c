"""Everything that a method is told."""

from dataclasses import dataclass

from recover.learning.asking import Ask, CheckedAsk
from recover.models import Model, checked_model, real_number
from verifiers.deadline import Deadline, Progress
from verifiers.errors import whole_number

MAX_DIMENSION = 10**7
MAX_COMPONENTS = 1000


@dataclass(frozen=True, kw_only=True)
class Problem:
    """There are ``components`` hidden vectors in R^n, each with 1 to ``sparsity`` non-zeros.

    A method may ask ``budget`` queries in ``rounds`` rounds, where ``None`` sets no limit. It calls
    its result confident only if that is right with probability ``confidence``.
    """

    ask: CheckedAsk
    n: int
    components: int
    sparsity: int
    model: Model
    budget: int | None
    rounds: int | None
    confidence: float
    seed: int
    deadline: Deadline
    progress: Progress


def checked_problem(
    ask: Ask,
    *,
    n: int,
    components: int,
    sparsity: int,
    model: Model,
    budget: int | None = None,
    rounds: int | None = None,
    confidence: float = 0.99,
    seed: int = 0,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> Problem:
    """Turn a user's arguments into a ``Problem``, or say which one is wrong."""
    n = whole_number("n", n, maximum=MAX_DIMENSION)
    budget = None if budget is None else whole_number("budget", budget)
    return Problem(
        ask=CheckedAsk(ask, checked_model(model), budget),
        n=n,
        components=whole_number("components", components, maximum=MAX_COMPONENTS),
        sparsity=whole_number("sparsity", sparsity, maximum=n),
        model=model,
        budget=budget,
        rounds=None if rounds is None else whole_number("rounds", rounds),
        confidence=real_number("confidence", confidence, below=1, positive=True),
        seed=whole_number("seed", seed, minimum=0),
        deadline=Deadline(time_limit),
        progress=progress or (lambda done, total: None),
    )
