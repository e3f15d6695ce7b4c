"""A design and its checked settings: search for a good family, then prove what can be proved."""

from enum import StrEnum
from functools import partial
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from designkit.design_like import DesignLike, as_design
from designkit.seeds import Seed, as_seed
from recover.decoding import observations, proving
from recover.decoding.calling import Calling
from recover.decoding.conclusion import conclude, conclude_by_probability
from recover.decoding.distance import CertificateLike, Distances
from recover.decoding.losses import Loss, loss_table
from recover.decoding.observations import LARGEST_COST, Observations, Retests
from recover.decoding.proving import DecodeEngine
from recover.decoding.result import Decoding, ExactRequest
from recover.decoding.search import Effort, greedy, search
from recover.decoding.stated import SamplePriors, stated_priors
from verifiers.deadline import Deadline, Progress
from verifiers.errors import InputError, whole_number
from verifiers.uniqueness.ledger import Ledger

MOST_COMPONENTS = 1000
# Up to this many ones, about a plate's worth, the proof is tried for a moment before any annealing.
_SMALL, _FIRST_TRY = 10_000, 0.1
Choice = TypeVar("Choice", bound=StrEnum)


class Decoder:
    """The parameters are those of ``decode``."""

    def __init__(
        self,
        design: DesignLike,
        components: int,
        sparsity: int | None,
        errors: float | None,
        prove: bool,
        time_limit: float | None,
        *,
        prevalence: float | None = None,
        priors: SamplePriors | None = None,
        false_positive: float | None = None,
        false_negative: float | None = None,
        loss: str = Loss.WRONG_ROWS,
        engine: str = DecodeEngine.AUTO,
        certificate: CertificateLike | None = None,
        seed: Seed = 0,
    ) -> None:
        self.design, self.time_limit = as_design(design), time_limit
        self.components = whole_number("components", components, maximum=MOST_COMPONENTS)
        if components > 1 and sparsity is None:
            raise InputError("several hidden sets need a sparsity (-k), the most columns in each")
        if components > 1 and not (prevalence is None and priors is None):
            raise InputError("a prevalence and priors are for one hidden set")
        self.exact, columns = sparsity is not None or errors is not None, self.design.shape[1]
        self.sparsity = columns
        if sparsity is not None:
            self.sparsity = min(whole_number("sparsity", sparsity), columns)
        if errors is not None and not (isinstance(errors, Real) and abs(errors) <= LARGEST_COST):
            raise InputError(
                f"errors must be a finite number, at most {LARGEST_COST:g}, not {errors!r}"
            )
        self.errors, self.prove = errors, prove
        self.priors = stated_priors(self.design, prevalence, priors, false_positive, false_negative)
        rates = (false_positive, false_negative) if self.exact else (None, None)
        self.losses = loss_table(
            components, _one_of("loss", Loss, loss), *rates, errors is not None
        )
        self.engine, self.seed = _one_of("engine", DecodeEngine, engine), as_seed(seed)
        self.distances = Distances(self.design, certificate, Deadline(time_limit).share(0.5))

    def observe(
        self,
        counts: Any,
        rows: Any = None,
        costs: Any = None,
        ct: Any = None,
        cutoff: float | None = None,
        retests: Retests = (),
    ) -> Observations:
        if sum(given is not None for given in (counts, costs, ct)) != 1:
            raise InputError("give either counts or costs or ct")
        if cutoff is not None and (ct is None or not (isinstance(cutoff, Real) and cutoff > 0)):
            raise InputError("cutoff is a number above 0, and goes with ct")
        if costs is not None:
            observed = observations.from_table(self.design, costs, rows, self.components)
        elif self.errors is not None and self.errors < 0:
            raise InputError(f"errors must be at least 0, not {self.errors}")
        elif ct is None:
            observed = observations.from_counts(self.design, counts, rows, self.losses)
        elif self.components > 1:
            raise InputError("Ct values are for one hidden set")
        else:
            observed = observations.from_ct(self.design, ct, rows, cutoff or np.inf, self.losses)
        if np.isinf(observed.costs).any():
            for row in np.flatnonzero(np.isinf(observed.table()).all(axis=1)).tolist():
                label = self.design.row_labels[row]
                raise InputError(f"the costs given for row {label} together forbid every count")
        return observations.with_retests(observed, retests, self.losses, self.design)

    def decode(
        self, observed: Observations, deadline: Deadline, progress: Progress | None = None
    ) -> Decoding:
        calling = partial(Calling, observed, self.priors, self.errors, self.seed, self.time_limit)
        if not self.exact:
            return conclude_by_probability(calling(), deadline)
        ledger, method = self._solve(observed, deadline, progress)
        request = ExactRequest(observed, self.sparsity, self.errors)
        if self.components > 1:
            return conclude(ledger, method, request, None, deadline)
        complete = ledger if method and ledger.problem.any_size else None
        return conclude(ledger, method, request, calling(complete), deadline)

    def _solve(
        self, observed: Observations, deadline: Deadline, progress: Progress | None
    ) -> tuple[Ledger, str]:
        """The families found, and what proved that they are all: "" if nothing did."""
        problem, errors = observed.problem(self.sparsity, self.errors)
        small = problem.matrix.nnz * self.components < _SMALL
        if self.prove and self.engine in (DecodeEngine.PLAIN_ILP, DecodeEngine.ENUMERATION):
            ledger = Ledger(problem, errors, ((0,),) * self.components)
            return ledger, proving.prove(ledger, self.engine, self.distances, deadline, progress)
        start = None
        if self.prove and self.engine is DecodeEngine.AUTO and self.components == 1 and small:
            # A plate's worth of pools seldom needs annealing, nor the time to compile it.
            ledger = Ledger(problem, errors, greedy(problem))
            if self.distances.known_to_isolate(ledger):
                return ledger, "distance"
            if proving.settled_at_once(ledger, deadline, _FIRST_TRY):
                return ledger, DecodeEngine.SEARCH.value
            start = ledger.best
        annealed = partial(search, problem, start=start, guide=observed.guide(), seed=self.seed)
        if not self.prove:
            return Ledger(problem, errors, annealed(effort=Effort(4), deadline=deadline)), ""
        # A proof mends a poor start, so a small problem is not worth a long search.
        effort = Effort(runs=2) if small else Effort(3)
        ledger = Ledger(problem, errors, annealed(effort=effort, deadline=deadline.share(0.5)))
        return ledger, proving.prove(ledger, self.engine, self.distances, deadline, progress)


def _one_of(name: str, choices: type[Choice], value: str) -> Choice:
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices(value)
