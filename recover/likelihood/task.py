"""What the method is told, and the units in which it reads queries and answers."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from scipy import sparse

from recover.learning.problem import Problem
from recover.models import MLC, MLR, Model

UNIT = 1000
"""Queries are stored as 16-bit whole numbers, of which this one is a typical size."""
_SIGNAL = 100  # the least non-zero product of a typical entry, in standard deviations of the noise
_QUIETEST = 1e-4  # regressions get this much room for rounding, relative to the least coefficient


class Task(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A ``Problem`` without its oracle and its clock, so that it can be stored."""

    n: int
    components: int
    sparsity: int
    model: Model
    budget: int | None
    rounds: int | None
    confidence: float
    seed: int

    @classmethod
    def of(cls, problem: Problem) -> "Task":
        return cls(**{name: getattr(problem, name) for name in cls.__struct_fields__})

    @property
    def regression(self) -> bool:
        return isinstance(self.model, MLR)

    @property
    def flip(self) -> float:
        """The share of wrong signs, with an adversary's flips taken as random ones."""
        if not isinstance(self.model, MLC):
            return 0.0
        flip, adversarial = self.model.flip, self.model.adversarial
        return flip + adversarial - 2 * flip * adversarial

    @property
    def scale(self) -> float:
        """The size of a typical query entry: the power of ten that lifts products above noise."""
        if not isinstance(self.model, MLR) or not self.model.sigma:
            return 1.0
        needed = math.log10(_SIGNAL * self.model.sigma) - math.log10(self.model.min_magnitude)
        return 10.0 ** max(0, math.ceil(needed - 1e-9))

    @property
    def noise(self) -> float:
        """The unit of a regression's answers."""
        if not isinstance(self.model, MLR):
            return 1.0
        return max(self.model.sigma, _QUIETEST * self.model.min_magnitude)

    def real_queries(self, stored: sparse.csr_array) -> sparse.csr_array:
        """Stored queries as the oracle gets them."""
        entries = stored.data * self.scale / UNIT
        return sparse.csr_array((entries, stored.indices, stored.indptr), shape=stored.shape)


@dataclass(frozen=True)
class Evidence:
    """Stored queries, one a row, and their answers. The first ``blind`` were not aimed.

    ``asked`` also counts the queries that got no answer, and so are left out.
    """

    queries: sparse.csc_array
    answers: np.ndarray
    blind: int
    asked: int

    @classmethod
    def none(cls, n: int) -> "Evidence":
        return cls(sparse.csc_array((0, n), dtype=np.int16), np.zeros(0), 0, 0)

    def first(self, count: int) -> "Evidence":
        return Evidence(self.queries[:count], self.answers[:count], min(count, self.blind), count)

    def extended(self, queries: sparse.csr_array, answers: np.ndarray) -> "Evidence":
        """With one more round, in which a missing answer is NaN."""
        asked, given = self.asked + len(answers), ~np.isnan(answers)
        if not given.all():
            queries, answers = queries[given], answers[given]
        joined = sparse.hstack([self.queries.T, queries.tocsc().T], format="csr").T
        return Evidence(joined, np.r_[self.answers, answers], self.blind or len(answers), asked)
