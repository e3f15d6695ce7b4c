"""An audit of a classifier's direction that does not rest on the sampler having mixed.

Queries are placed just beside the classifier's boundary. A hidden vector that lies ``radius`` away
in some direction answers about a third of them the other way, and one that lies close hardly any.
Wald's sequential probability ratio test decides between the two.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, rel_entr

from recover.vectors.classifiers import ClassifierLearner
from recover.vectors.posterior import ValueDraws

_TOLERATED = 1 / 6  # of the radius: an error this large must not fail the audit
_NOISE_DEVIATION = math.pi / math.sqrt(3)  # of the logistic law
_ENTRY = 1 / 2  # the usual size of a query's entries, in units of its scale
_CANDIDATES, _CHOSEN = 4000, 400  # in one batch


@dataclass(frozen=True)
class BoundaryAudit:
    """Of the vector ``target``, where a share ``outliers`` of the answers are coin tosses."""

    learner: ClassifierLearner
    draws: ValueDraws
    target: int
    epsilon: float
    outliers: float

    @property
    def scale(self) -> float:
        """Large enough, if the limits allow, that noise cannot pass for a second vector."""
        wanted = max(self.learner.scale, self._drowned_below / self.epsilon)
        return min(wanted, self.learner.problem.limits.largest)

    @property
    def radius(self) -> float:
        return max(self.epsilon, self._drowned_below / self.scale)

    @property
    def _drowned_below(self) -> float:
        """The distance between two vectors that the noise hides from queries of scale 1."""
        return _NOISE_DEVIATION * float(self.draws.last.noise[self.target]) / _TOLERATED / _ENTRY

    def passes(
        self, share: float, failure: float, ask: Callable[[np.ndarray], np.ndarray], outside: bool
    ) -> bool | None:
        """Whether no vector with ``share`` of the answers lies ``radius`` from the target.

        With ``outside``, ``ask`` fills the coordinates outside the supports, and the vector is
        taken to differ there. None if the test would take more queries than the learner may ask.
        """
        log_odds, needed, left = 0.0, -math.log(failure), self.learner.most_queries
        while abs(log_odds) < needed:
            offsets = self.radius * self.scale * self.learner.random.uniform(-0.5, 0.5, _CANDIDATES)
            vector = np.tile(self.draws.mean[self.target], (_CANDIDATES, 1))
            vector[:, -1] += offsets
            pool = self.learner.problem.limits.nearest(self.learner.on_boundary(vector, self.scale))
            near, far = self._rates(pool, share, outside)
            gains = rel_entr(near, far) + rel_entr(1 - near, 1 - far)
            best = np.argsort(-gains)[:_CHOSEN]
            count = (needed + log_odds) / max(gains[best].mean(), 1e-300)
            if count > left:
                return None
            best = best[: math.ceil(count) + 4]
            answers, left = ask(pool[best]), left - len(best)
            log_odds += np.log(far[best] / near[best])[answers > 0].sum()
            log_odds += np.log((1 - far[best]) / (1 - near[best]))[answers < 0].sum()
        return log_odds < 0

    def _rates(self, pool: np.ndarray, share: float, outside: bool) -> tuple[np.ndarray, ...]:
        """The chance of +1 if every hidden vector is near one found, and if that share is not."""
        mean, held = self.draws.mean, self.learner.held
        predictors = pool @ mean[:, :-1].T + mean[:, -1]
        # The deviation of a query's product with a random unit vector at right angles to each one
        sizes = np.sqrt(pool**2 @ held.T / np.maximum(held.sum(axis=1) - 1, 1))
        if outside:
            sizes = np.maximum(sizes, _ENTRY * self.scale)
        reach = self.radius * sizes
        noise = np.hypot(_NOISE_DEVIATION * self.draws.last.noise, _TOLERATED * reach)
        own, moved = ndtr(predictors / noise), ndtr(predictors / np.hypot(noise, reach))
        near = own @ self.draws.weights
        far = near + share * (moved - own)[:, self.target]
        return tuple((1 - self.outliers) * rates + self.outliers / 2 for rates in (near, far))
