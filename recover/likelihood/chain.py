"""Drive the compiled sweeps: cool a chain towards the posterior, then draw from it."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recover.learning.results import Family, as_family
from recover.likelihood.state import TRIALS, Prior, State
from recover.likelihood.sweeps import sweep
from recover.likelihood.task import UNIT, Evidence, Task
from recover.models import MLR
from verifiers.deadline import Deadline
from verifiers.errors import OutOfTime

STRAY = 1e-3
"""The share of answers that may be anything at all, so that no single one decides."""
_BLOCK = 8  # sweeps of the shortlist for each sweep of all coordinates
import os
P = lambda name, default: float(os.environ.get(name, default))


@dataclass(frozen=True)
class Draws:
    """A chain's draws on the ``columns`` that any of them uses, and averages over its sweeps."""

    columns: np.ndarray
    values: np.ndarray  # [draw, vector, column]
    chances: np.ndarray  # [vector, coordinate], as in State
    doubts: np.ndarray
    leans: np.ndarray
    score: float  # roughly the log posterior mass of the region that the chain is in

    @cached_property
    def families(self) -> list[Family]:
        return [as_family(self.columns[held].tolist() for held in draw) for draw in self.values != 0]

    @cached_property
    def family(self) -> Family:
        """The commonest family."""
        return Counter(self.families).most_common(1)[0][0]

    @property
    def confidence(self) -> float:
        """The family's share of the draws, or less if rivals too rare to be drawn add up."""
        share = self.families.count(self.family) / len(self.families)
        return min(share, math.exp(-self.doubts.sum()))

    def typical(self, count: int) -> np.ndarray:
        """Up to so many draws of the commonest family, from last to first."""
        matching = np.flatnonzero([family == self.family for family in self.families])[::-1]
        return self.values[matching[:: math.ceil(len(matching) / count)]]

    def last(self) -> np.ndarray:
        """Vectors in R^n, from which another chain can go on."""
        vectors = np.zeros(self.chances.shape)
        vectors[:, self.columns] = self.typical(1)[0]
        return vectors

    def solid(self) -> np.ndarray:
        """The same without the coordinates that may be in no vector at all."""
        return self.last() * (self.chances.sum(axis=0) > P("SO", 0.98))


def prior_for(task: Task) -> Prior:
    centre, width, below, above = 0.0, P("W", 0.6), 15.0, 15.0
    if isinstance(task.model, MLR):
        least = task.model.min_magnitude * task.scale / UNIT / task.noise
        centre, width, below, above = math.log(least) + 0.5, 1.0, 2.5, 25.0
    least_angle = math.atan(-below / width)
    shared = min(0.5, 2 / (task.components * task.sparsity))
    return Prior(
        new=math.log(min(shared, P("NEW", 2) / task.n)),
        shared=math.log(shared),
        oversize=-3.0,
        sparsity=task.sparsity,
        centre=centre,
        width=width,
        least_angle=least_angle,
        angles=math.atan(above / width) - least_angle,
    )


def strays(task: Task, answers: np.ndarray, share: float | np.ndarray = STRAY) -> np.ndarray:
    """What each answer's likelihood has beside its fits, if ``share`` of the answers are stray."""
    if not task.regression:
        flip = task.flip + share * (0.5 - task.flip)
        return np.ones(len(answers)) * task.components * flip / (1 - 2 * flip)
    typical = UNIT * math.exp(prior_for(task).centre)
    density = 1 / (8 * (np.abs(answers) + typical))
    return task.components * share / (1 - share) * math.sqrt(2 * math.pi) * density


def shortlist(task: Task, interest: np.ndarray) -> np.ndarray:
    """The coordinates most worth a visit, once for each vector."""
    length = min(int((interest > 0.03).sum()), 3 * task.components * task.sparsity) + 4
    return np.tile(np.argsort(-interest)[:length], (task.components, 1))


class Chain:
    """A chain from the vectors ``start``, on all coordinates or ``only[vector]``, padded with -1.

    It allows for ``unseen`` further coefficients as noise, where an exact chain would invent some.
    Any step raises ``OutOfTime`` once the deadline has passed.
    """

    def __init__(
        self,
        task: Task,
        evidence: Evidence,
        start: np.ndarray,
        random: np.random.Generator,
        deadline: Deadline,
        only: np.ndarray | None = None,
        unseen: float = 0.0,
    ) -> None:
        self.task, self.random, self.deadline = task, random, deadline
        self.prior = prior_for(task)
        queries, answers = evidence.queries, evidence.answers / task.noise
        met = -np.expm1(-evidence.densities * unseen / task.components)
        self._stray = STRAY + P("BG", 0.6) * met
        by_row = (task.components, len(answers))
        self.state = State(
            regression=task.regression,
            starts=queries.indptr.astype(np.uint64),
            rows=queries.indices.astype(np.int32, copy=False).view(np.uint32),
            entries=queries.data,
            answers=answers,
            strays=strays(task, answers, self._stray),
            values=np.array(start, float, order="C"),
            chances=np.zeros(start.shape),
            doubts=np.zeros(start.shape),
            leans=np.zeros(start.shape),
            products=np.zeros(by_row),
            hits=np.zeros(by_row, np.int32),
            fits=np.zeros(by_row),
            sizes=np.zeros(task.components, np.int64),
            others=np.ones(len(answers)),
            gains=np.zeros(len(answers)),
            trials=np.zeros(TRIALS),
            scores=np.zeros(TRIALS),
            densities=np.zeros(TRIALS),
            residuals=np.zeros(len(answers)),
            appeals=np.zeros(len(answers)),
            crossings=np.zeros(len(answers), np.float32),
            weights=np.zeros(len(answers), np.int32),
        )
        self._confined = only is not None
        self._interest = np.zeros(task.n)
        self._shortlist = only

    def cool(self, blocks: int, looseness: float = 1.0) -> "Chain":
        """Begin with many answers taken as stray and with trades made easy, and end exact."""
        steps = blocks * _BLOCK
        shares = np.geomspace(P("SH", 0.3), 0.01, steps)
        powers = np.geomspace(looseness, 1, steps)
        trades = np.geomspace(P("LO", 0.1) if self.task.regression else P("LC", 0.5), 1, steps)
        for step in range(steps):
            self._set_strays(np.maximum(shares[step], self._stray))
            self._sweep(step, powers[step], powers[step] * trades[step])
        self._set_strays(self._stray)
        for step in range(1, _BLOCK // 2):
            self._sweep(step)
        return self

    def draw(self, blocks: int) -> Draws:
        state, steps = self.state, blocks * _BLOCK
        sums, score, drawn = np.zeros((3, *state.values.shape)), 0.0, []
        for step in range(steps):
            self._sweep(step)
            sums += (state.chances, state.doubts, state.leans)
            held = np.flatnonzero(state.values.any(axis=0))
            drawn.append((held, state.values[:, held]))
            score += self._score(len(held))
        columns = np.unique(np.concatenate([held for held, _ in drawn]))
        values = np.zeros((steps, self.task.components, len(columns)))
        for target, (held, draw) in zip(values, drawn, strict=True):
            target[:, np.searchsorted(columns, held)] = draw
        chances, doubts, leans = sums / steps
        return Draws(columns, values, chances, doubts, leans, score / steps)

    def _set_strays(self, shares: np.ndarray) -> None:
        self.state.strays[:] = strays(self.task, self.state.answers, shares)

    def _sweep(self, step: int, power: float = 1.0, trade_power: float = 1.0) -> None:
        if self.deadline.expired:
            raise OutOfTime
        everything = step % _BLOCK == 0 and not self._confined
        components = self.task.components
        columns = self._shortlist
        if everything:
            columns = np.tile(self.random.permutation(self.task.n), (components, 1))
        sweep(self.state, self.prior, columns, power, trade_power, self.random.integers(2**32))
        if everything:
            self._interest = self._interest / 2 + self.state.chances.sum(axis=0)
            self._shortlist = shortlist(self.task, self._interest)

    def _score(self, union: int) -> float:
        state, prior = self.state, self.prior
        value_cost = 7.0 if state.regression else 1.5  # about what pinning down one value costs
        return float(
            np.log(state.strays + state.fits.sum(axis=0)).sum()
            + union * (prior.new - prior.shared)
            + state.sizes.sum() * (prior.shared - value_cost)
            + np.maximum(state.sizes - prior.sparsity, 0).sum() * prior.oversize
        )
