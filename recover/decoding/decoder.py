"""``decode``: check the input, search for a good family, then prove what can be proved."""

from collections.abc import Iterable
from enum import StrEnum
from functools import partial
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from designkit.design import as_design
from recover.decoding import observations, proving
from recover.decoding.conclusion import conclude
from recover.decoding.distance import Distances
from recover.decoding.ledger import Ledger
from recover.decoding.losses import Loss, loss_table
from recover.decoding.observations import LARGEST_COST, Observations, Retests
from recover.decoding.problem import Problem
from recover.decoding.proving import Engine
from recover.decoding.result import Decoding
from recover.decoding.search import Effort, greedy, search
from verifiers.deadline import DEFAULT_TIME_LIMIT, Deadline, Progress
from verifiers.errors import InputError, whole_number

MOST_COMPONENTS = 1000
_SMALL = 10_000
_FIRST_TRY = 0.1
_ROUNDING = 1e-14
Choice = TypeVar("Choice", bound=StrEnum)


def decode(
    design: Any,
    counts: Any = None,
    components: int = 1,
    sparsity: int | None = None,
    errors: float | None = None,
    prove: bool = True,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    *,
    rows: Any = None,
    costs: Any = None,
    retests: Retests = (),
    progress: Progress | None = None,
    **options: Any,
) -> Decoding:
    """Find the ``components`` sets of at most ``sparsity`` columns that best explain the counts.

    Parameters
    ----------
    counts
        For each row, how many of the sets meet it, with NaN or None where missing. Or a mapping
        from row labels, or the ``Results`` of ``designkit.load_results``.
    errors
        Every family that costs at most this is a rival. By default only ties with the best are.
    prove
        If false, stop once the heuristic search settles. The status is then ``unproved``.
    rows
        The position or label of each count's row. A replicate repeats a row.
    costs
        In place of counts, a table with the cost of each count from 0 to ``components`` in each
        row, such as negative log-likelihoods.
    retests
        Further pools and their counts, as in ``[((3, 7), 1), (5, 0)]``.
    **options
        ``loss`` is "wrong-rows" (the default) or "absolute". The rates ``false_positive`` and
        ``false_negative`` weigh wrong rows by their log odds instead, the likelier kind costing 1.
        ``engine`` is "auto", "search", "ilp", or a reference: "plain-ilp" or "enumeration".
        ``certificate`` is a certificate of the design's distance. ``seed`` seeds the annealing.
    """
    deadline = Deadline(time_limit)
    decoder = Decoder(design, components, sparsity, errors, prove, deadline=deadline, **options)
    return decoder.decode(decoder.observe(counts, rows, costs, retests), deadline, progress)


def decode_many(
    design: Any,
    counts: Iterable[Any],
    components: int = 1,
    sparsity: int | None = None,
    errors: float | None = None,
    prove: bool = True,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    *,
    rows: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Decoding]:
    """Decode each vector of counts as ``decode`` would. ``time_limit`` holds for each one.

    The lines of a DataFrame are matched to the design's rows by its headings, if those are text.
    All are checked before any is decoded, and the design's distance is verified at most once.
    """
    setup = Deadline(time_limit)
    decoder = Decoder(design, components, sparsity, errors, prove, deadline=setup, **options)
    observed = []
    if hasattr(counts, "iterrows"):
        counts = [line for _, line in counts.iterrows()]
    for number, vector in enumerate(counts):
        try:
            observed.append(decoder.observe(vector, rows))
        except InputError as error:
            raise InputError(f"in vector {number + 1}: {error}") from None
    decodings = []
    for one in observed:
        decodings.append(decoder.decode(one, Deadline(time_limit)))
        if progress:
            progress(len(decodings), len(observed))
    return decodings


class Decoder:
    """A design and the checked settings under which its results are decoded."""

    def __init__(
        self,
        design: Any,
        components: int,
        sparsity: int | None,
        errors: float | None = None,
        prove: bool = True,
        *,
        deadline: Deadline,
        loss: str = Loss.WRONG_ROWS,
        false_positive: float | None = None,
        false_negative: float | None = None,
        engine: str = Engine.AUTO,
        certificate: Any = None,
        seed: int = 0,
    ) -> None:
        self.design = as_design(design)
        self.components = whole_number("components", components, maximum=MOST_COMPONENTS)
        self.sparsity = min(whole_number("sparsity", sparsity), self.design.shape[1])
        if errors is not None and not (isinstance(errors, Real) and abs(errors) <= LARGEST_COST):
            raise InputError(
                f"errors must be a finite number, at most {LARGEST_COST:g}, not {errors!r}"
            )
        self.errors, self.prove = errors, prove
        self.losses = loss_table(components, _one_of(Loss, loss), false_positive, false_negative)
        self.engine = _one_of(Engine, engine)
        self.seed = whole_number("seed", seed, minimum=0)
        self.distances = Distances(self.design, certificate, deadline.share(0.5))

    def observe(
        self, counts: Any, rows: Any = None, costs: Any = None, retests: Retests = ()
    ) -> Observations:
        if (counts is None) == (costs is None):
            raise InputError("give either counts or costs")
        if costs is not None:
            observed = observations.from_table(self.design, costs, rows, self.components)
        elif self.errors is not None and self.errors < 0:
            raise InputError(f"errors must be at least 0, not {self.errors}")
        else:
            observed = observations.from_counts(self.design, counts, rows, self.losses)
        return observations.with_retests(observed, retests, self.losses)

    def decode(
        self,
        observed: Observations,
        deadline: Deadline,
        progress: Progress | None = None,
        plan_retests: bool = True,
    ) -> Decoding:
        ledger, method = self._solve(observed, deadline, progress)
        return conclude(ledger, method, observed, self.errors, deadline, plan_retests)

    def _solve(
        self, observed: Observations, deadline: Deadline, progress: Progress | None
    ) -> tuple[Ledger, str]:
        """The families found, and what proved that they are all: "" if nothing did."""
        problem, errors = self._normalised(observed)
        small = problem.matrix.nnz * self.components < _SMALL
        if self.prove and self.engine in (Engine.PLAIN_ILP, Engine.ENUMERATION):
            ledger = Ledger(problem, errors, ((0,),) * self.components)
            return proving.prove(ledger, self.engine, self.distances, deadline, progress)
        start = None
        if self.prove and self.engine is Engine.AUTO and self.components == 1 and small:
            # A plate's worth of pools seldom needs annealing, nor the time to compile it.
            ledger = Ledger(problem, errors, greedy(problem))
            if self.distances.known_to_isolate(ledger):
                return ledger, "distance"
            if proving.settled_at_once(ledger, deadline, _FIRST_TRY):
                return ledger, Engine.SEARCH.value
            start = ledger.best
        annealed = partial(search, problem, start=start, guide=observed.guide(), seed=self.seed)
        if not self.prove:
            return Ledger(problem, errors, annealed(effort=Effort(4), deadline=deadline)), ""
        # A proof mends a poor start, so a small problem is not worth a long search.
        effort = Effort(runs=2) if small else Effort(3)
        ledger = Ledger(problem, errors, annealed(effort=effort, deadline=deadline.share(0.5)))
        return proving.prove(ledger, self.engine, self.distances, deadline, progress)

    def _normalised(self, observed: Observations) -> tuple[Problem, float | None]:
        """The problem with finite costs whose least in each row is 0, and ``errors`` to match."""
        table = observed.table()
        if not np.isfinite(floors := table.min(axis=1)).all():
            label = self.design.row_labels[np.flatnonzero(~np.isfinite(floors))[0]]
            raise InputError(f"the costs given for row {label} together forbid every count")
        excess = table - floors[:, None]
        # Without its floor, a difference that is only rounding would pass for a real cost.
        excess[excess <= _ROUNDING * np.abs(floors)[:, None]] = 0
        allowed = np.isfinite(excess)
        most = float(np.where(allowed, excess, 0).max(axis=1).sum())
        problem = Problem(observed.matrix, np.where(allowed, excess, 2 * most + 1), self.sparsity)
        if self.errors is None:
            return problem, None
        return problem, min(self.errors - floors.sum() + _ROUNDING * np.abs(floors).sum(), most)


def _one_of(choices: type[Choice], value: str) -> Choice:
    if value not in list(choices):
        name = choices.__name__.lower()
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices(value)
