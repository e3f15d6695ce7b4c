"""Drive the compiled sweeps: cool a chain towards the posterior, then draw from it."""

import numpy as np

from recover.likelihood.assumptions import STRAY, prior_for, strays
from recover.likelihood.draws import Draws
from recover.likelihood.pairs import redraw_pairs
from recover.likelihood.state import TRIALS, State
from recover.likelihood.sweeps import sweep
from recover.likelihood.task import Evidence, Task
from verifiers.deadline import Deadline
from verifiers.errors import OutOfTime

_BLOCK = 8  # sweeps of the shortlist for each sweep of all coordinates
_EAGERNESS = 2.0  # added to the log odds of a new coordinate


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
        self._stray = STRAY + 0.6 * met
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

    def roam(self, blocks: int) -> "Chain":
        """Look long for a faint signal, where the chain is loose and eager for new coordinates."""
        exact, self.prior = self.prior, self.prior._replace(new=self.prior.new + _EAGERNESS)
        for step, share in enumerate(np.geomspace(0.25, 0.1, blocks * _BLOCK)):
            self._set_strays(np.maximum(share, self._stray))
            self._sweep(step, trade_power=0.1 if self.task.regression else 0.7)
        self.prior = exact
        return self.cool(4, stray=0.1)

    def cool(self, blocks: int, power: float = 1.0, stray: float = 0.3) -> "Chain":
        """Begin with many stray answers, easy trades and the likelihood at ``power``; end exact."""
        steps = blocks * _BLOCK
        shares = np.geomspace(stray, 0.01, steps)
        powers = np.geomspace(power, 1, steps)
        trades = np.geomspace(0.1 if self.task.regression else 0.5, 1, steps)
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
        joint, paired = np.zeros((2, *state.values.shape))
        for step in range(steps):
            self._sweep(step)
            if step % _BLOCK == _BLOCK // 2 and not (state.regression or self._confined):
                redraw_pairs(state, self.prior, np.flatnonzero(state.values.any(axis=0)), paired)
                joint += paired
                paired.fill(0)
            sums += (state.chances, state.doubts, state.leans)
            held = np.flatnonzero(state.values.any(axis=0))
            drawn.append((held, state.values[:, held]))
            score += self._score(len(held))
        columns = np.unique(np.concatenate([held for held, _ in drawn]))
        values = np.zeros((steps, self.task.components, len(columns)))
        for target, (held, draw) in zip(values, drawn, strict=True):
            target[:, np.searchsorted(columns, held)] = draw
        chances, doubts, leans = sums / steps
        return Draws(
            columns, values, chances, np.maximum(doubts, joint / blocks), leans, score / steps
        )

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
