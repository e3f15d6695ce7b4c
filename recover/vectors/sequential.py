"""Our own value learner: draw from the posterior and ask where it is unsure, round by round."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from recover.fitting.fit import fit_mixture
from recover.learning.asking import Unanswered
from recover.learning.problem import Problem
from recover.learning.results import LearnedSupports
from recover.likelihood.assumptions import assumptions_for
from recover.likelihood.data import Data
from recover.likelihood.model import Parameters
from recover.likelihood.tuning import LEAST_OUTLIERS, MISFIT
from recover.models import MLR
from recover.papers.signs import queries_on, union_of
from recover.vectors.auditing import BoundaryAudit
from recover.vectors.classifiers import ClassifierLearner
from recover.vectors.posterior import ValueDraws, ValueLearner
from recover.vectors.regressions import RegressionLearner
from verifiers.errors import InputError, OutOfTime

_EARLIER_ROWS = 3000  # of the supports' queries, the last ones, which were aimed best
_MOST_ROUNDS = 120
_CLEARLY = 6.0  # posterior deviations from 0, at which a coordinate joins a classifier's support
_NEARLY = 3.0  # times epsilon: the widest bound whose bearing out counts for the final one
_MOST_AUDITS = 6  # every second one that fails splits its vector in two
_CLOSE = 3.0  # times epsilon: nearer classifiers get no better bound than the audit gave
_RESOLVED = 3.0  # deviations of the noise, from which two regressions are told apart
_UNSEEN_TAIL = 1.5  # times the estimated length of a dense tail, which is itself uncertain


class _OverBudget(Exception):
    """A batch of an audit does not fit in the budget."""


class Values(NamedTuple):
    """Rows are in the order of the supports. ``note`` is the cause of a doubt."""

    vectors: np.ndarray
    bounds: np.ndarray
    intercepts: np.ndarray
    intercept_bounds: np.ndarray
    weights: np.ndarray
    note: str = ""
    resolution: float | None = None


class SequentialLearner:
    """Asks only for the ``found`` supports' coordinates, in at most so many ``rounds``."""

    def __init__(
        self, problem: Problem, found: LearnedSupports, epsilon: float, failure: float
    ) -> None:
        self.problem, self.found, self.failure = problem, found, failure
        self.union, self.epsilon = union_of(found.supports), epsilon
        self.tail = _UNSEEN_TAIL * found.tail * math.sqrt(problem.n)
        self.is_regression = isinstance(problem.model, MLR)
        self.members = np.array([np.isin(self.union, support) for support in found.supports])
        # Where a coefficient that matters may have been missed, a classifier is tried on the whole
        # union. A regression's sampler adds coordinates by itself.
        coarse = (found.smallest_coefficient or 0) > epsilon and not self.is_regression
        held = self.members | coarse
        kind = RegressionLearner if self.is_regression else ClassifierLearner
        self.learner: ValueLearner = kind(problem, held, np.random.default_rng([problem.seed, 2]))
        self.resolution: float | None = None
        self.X, self.y = np.zeros((0, len(self.union))), np.zeros(0)
        if found.coefficients and found.transcript:
            queries, answers = found.transcript.queries[:, self.union], found.transcript.answers
            useful = ~np.isnan(answers) & (self.is_regression | (np.diff(queries.indptr) > 0))
            rows = np.flatnonzero(useful)[-_EARLIER_ROWS * len(held) :]
            self.X, self.y = queries[rows].toarray(), answers[rows]

    def learn(self, rounds: int | None) -> Values:
        """Raises ``OutOfTime`` only if there is nothing to report yet."""
        self.start = self._estimate() if len(self.y) else self._blind_estimate()
        self.draws = self.learner.first_draws(self.X, self.y, self.start)
        try:
            note = self._refine(rounds)
            if rounds is None and isinstance(self.learner, ClassifierLearner):
                note = note or self._audit(self.learner)
        except OutOfTime:
            note = "time ran out"
        except _OverBudget:
            note = "the budget ran out before the vectors were audited"
        return self._values(self.draws, note)

    def _refine(self, rounds: int | None) -> str:
        """Ask until the bounds are as wanted. Gives the cause if they cannot be."""
        history: list[tuple[int, float]] = []
        confirmed = not self.learner.needs_confirming
        for number in range(_MOST_ROUNDS if rounds is None else rounds):
            excess = self._excess(self.draws)
            history.append((self.problem.ask.queries, float(excess.max())))
            if excess.max() <= 1 and confirmed:
                break
            if note := self._hopeless(history):
                return note
            left = math.log(max(excess.max(), 1)) / math.log(max(history[0][1], 2))
            self.problem.progress(max(0, round(100 - 100 * left)), 100)
            self.draws, confirmed = self._round(self.draws, last=number + 1 == rounds)
        return ""

    def _audit(self, learner: ClassifierLearner) -> str:
        """Test each classifier with fresh answers, and learn on where one fails."""
        for attempt in range(_MOST_AUDITS):
            audits, failed = self._audits(learner), None
            # A single coefficient has only one direction.
            for audit in (audit for audit in audits if learner.held[audit.target].sum() > 1):
                share = min(self._least_share, self.draws.weights[audit.target] / 2)
                passes = audit.passes(share, self.failure, self._ask_within_budget, outside=False)
                if passes is None:
                    return "the answers cannot rule out a further vector near one that was found"
                if not passes:
                    failed = audit.target
                    break
            before, self.draws = self.draws, learner.draws(self.X, self.y, self.draws, final=True)
            shift = np.linalg.norm((self.draws.mean - before.mean)[:, :-1], axis=1).max()
            if failed is None and shift < self.epsilon / 2 and self._excess(self.draws).max() <= 1:
                self.resolution = max(audit.radius for audit in audits)
                return self._audit_outside(learner)
            if failed is not None and attempt % 2:
                self._split(failed)
            if note := self._refine(None):
                return note
        return "the answers do not fit the model: further vectors lie near those that were found"

    def _audit_outside(self, learner: ClassifierLearner) -> str:
        """The search for the supports may have been too coarse for a coefficient that matters."""
        if self.found.smallest_coefficient == 0 or self.tail > self.epsilon / 3:
            return ""
        # The audit needs the boundary's place, and a single coefficient's bound says nothing of it.
        for _ in range(_MOST_ROUNDS // 4):
            room = min(audit.radius * audit.scale for audit in self._audits(learner))
            if self.draws.intercept_bounds(self.failure).max() <= room / 2:
                break
            self.draws = self._round(self.draws, last=False)[0]
        for audit in self._audits(learner):
            ask, share = partial(self._ask_densely, audit.scale), self.draws.weights[audit.target]
            # Its few answers are cheap, and a run of flips can fail it once.
            if not any(audit.passes(share, self.failure / 2, ask, outside=True) for _ in range(2)):
                return "coefficients larger than epsilon may be missing from the supports"
        return ""

    def _audits(self, learner: ClassifierLearner) -> list[BoundaryAudit]:
        """A second vector nearby passes for flips, so the supports' rate of them is the limit."""
        stated = getattr(self.problem.model, "flip", None) or 0.0
        interval = self.found.flip_interval
        most = 2 * interval[1] if interval else max(2 * stated, self.start.outliers)
        outliers = max(min(self.draws.last.outliers, most), LEAST_OUTLIERS)
        return [
            BoundaryAudit(learner, self.draws, j, self.epsilon, outliers)
            for j in range(len(learner.held))
        ]

    @property
    def _least_share(self) -> float:
        is_equal = self.problem.weights == "equal"
        return 1 / (len(self.members) + 1) if is_equal else self.problem.min_share

    def _split(self, target: int) -> None:
        """Let two vectors, ``epsilon`` to either side of this one, take its place."""
        learner, last = self.learner, self.draws.last
        both = [*range(last.components), target]
        self.members, learner.held = self.members[both], learner.held[both]
        start = last.with_copy(target, last.weights[target] / 2)
        step = learner.held[target] * learner.random.standard_normal(len(self.union))
        start.coefficients[[target, -1]] += np.outer(
            [1, -1], self.epsilon * step / np.linalg.norm(step)
        )
        noise = np.minimum(start.noise, self.start.noise.max())
        start = replace(start, noise=noise, outliers=self.start.outliers)
        self.draws = learner.first_draws(self.X, self.y, start)

    def _excess(self, draws: ValueDraws) -> np.ndarray:
        """Each bound over the bound wanted. Beside a tail, the rest need not be known well."""
        wanted = math.sqrt(max(self.epsilon**2 - self.tail**2, (self.tail / 3) ** 2))
        return draws.bounds(self.failure) / wanted

    def _round(self, before: ValueDraws, last: bool) -> tuple[ValueDraws, bool]:
        """The draws after more answers, and whether those bore out bounds near the ones wanted."""
        excess, learner = self._excess(before), self.learner
        self._ask(learner.queries(before, excess, self.problem.ask.queries, last))
        after = learner.draws(self.X, self.y, before, final=last)
        if not learner.needs_confirming or last:
            return after, True
        if self._excess(after).max() > 1 or excess.max() > _NEARLY:
            return after, False
        after = learner.draws(self.X, self.y, after, final=True)
        shifts = np.linalg.norm((after.mean - before.mean)[:, :-1], axis=1)
        return after, bool((shifts <= before.bounds(self.failure) / 4 + 1e-12).all())

    def _ask(self, queries: np.ndarray) -> None:
        if self.problem.budget is not None:
            left = self.problem.budget - self.problem.ask.queries
            queries = self.learner.random.permutation(queries)[:left]
        self._ask_within_budget(queries)

    def _ask_within_budget(self, queries: np.ndarray) -> np.ndarray:
        answers = self._answers(queries_on(self.union, queries.copy(), self.problem.n))
        given = ~np.isnan(answers)
        self.X, self.y = np.vstack([self.X, queries[given]]), np.append(self.y, answers[given])
        return answers

    def _ask_densely(self, scale: float, queries: np.ndarray) -> np.ndarray:
        """With random entries outside the supports too. The fit has no place for these answers."""
        dense = self.learner.random_queries(len(queries), scale, self.problem.n)
        dense[:, self.union] = queries
        return self._answers(sparse.csr_array(dense))

    def _answers(self, queries: sparse.csr_array) -> np.ndarray:
        problem = self.problem
        if problem.budget is not None and problem.ask.queries + queries.shape[0] > problem.budget:
            raise _OverBudget
        queries.eliminate_zeros()
        return problem.ask(queries, problem.deadline)

    def _hopeless(self, history: list[tuple[int, float]]) -> str:
        """Why more rounds would not help, if so. An entry is the queries so far and the excess."""
        (asked, excess), limits, most = history[-1], self.problem.limits, self.learner.most_queries
        if self.problem.budget is not None and asked >= self.problem.budget:
            return "the budget ran out"
        before = min((then for queries, then in history if queries <= asked / 4), default=math.inf)
        slow = asked > most / 20 and excess > before / 3  # at the pace of a root, or slower
        if asked < most and not (slow and asked * excess**2 > 2 * most):
            return ""
        cause = f"with {limits}, " if limits else ""
        if limits and excess > 0.8 * before:
            return f"{cause}the answers do not show the values any better"
        return f"{cause}reaching epsilon would take over {most:,} queries"

    def _estimate(self) -> Parameters:
        found, coefficients = self.found, np.zeros(self.learner.held.shape)
        coefficients[self.members] = np.concatenate(found.coefficients)
        noise = np.array(found.noise) * assumptions_for(self.problem).noise_per_deviation
        outliers = found.outliers or 2 * (found.flip or 0.0)
        rest = np.array(found.intercepts), np.array(found.weights), noise
        return Parameters(coefficients, *rest, outliers=outliers)

    def _blind_estimate(self) -> Parameters:
        """For a method that gives only supports."""
        model, learner = self.problem.model, self.learner
        scale = max(1.0, 30 * model.sigma) if isinstance(model, MLR) and model.sigma else 1.0
        self._ask(learner.random_queries(learner.blind_count(), scale))
        try:
            fit = fit_mixture(
                self.X,
                self.y,
                kind="regression" if self.is_regression else "classification",
                supports=[np.flatnonzero(own).tolist() for own in self.members],
                outliers=True,
                effort=3,
                seed=learner.random,
            )
        except InputError:  # such as answers of one sign only
            raise Unanswered("the answers are too few to show the values") from None
        noise = fit.sigma if self.is_regression else np.full(fit.components, 0.1)
        return Parameters(fit.coef, fit.intercept, fit.weights, noise, outliers=fit.outliers)

    def _values(self, draws: ValueDraws, note: str) -> Values:
        mean = draws.mean * ((draws.values != 0).mean(axis=0) > 0.5)
        if not self.is_regression:
            clear = np.abs(mean) > _CLEARLY * draws.values.std(axis=0)
            mean[:, :-1] *= self.members | clear[:, :-1]
            mean = mean / np.linalg.norm(mean[:, :-1], axis=1, keepdims=True)
        vectors = np.zeros((len(mean), self.problem.n))
        vectors[:, self.union] = mean[:, :-1]
        bounds = np.hypot(draws.bounds(self.failure), self.tail)
        if self.resolution:  # a chain can mix up the coordinates of close vectors; an audit cannot
            gaps = np.linalg.norm(vectors[:, None] - vectors, axis=2)
            is_close = (gaps < _CLOSE * self.epsilon).sum(axis=1) > 1
            bounds = np.maximum(bounds, self.epsilon * is_close)
        if self.tail > self.epsilon:
            note = note or "the vectors are only nearly sparse"
        intercepts = mean[:, -1], draws.intercept_bounds(self.failure)
        if self.is_regression:  # the larger queries show the most
            size = np.quantile(np.sqrt((self.X**2).mean(axis=1)), 0.75)
            self.resolution = float(_RESOLVED * draws.last.noise.max() / size) if size else None
        elif len(mean) > len(self.found.supports) and self.problem.components:
            note = note or f"the answers show {len(mean)} vectors, not {self.problem.components}"
        note = note or self._misfit(draws)
        return Values(vectors, bounds, *intercepts, draws.weights, note, self.resolution)

    def _misfit(self, draws: ValueDraws) -> str:
        """These queries are larger or finer than the supports' were, and may show more."""
        assumed, found, last = assumptions_for(self.problem), self.found, draws.last
        checks = assumed.answer_checks(draws.model, Data.of(self.X, self.y), last)
        p_value, cause = min(checks, default=(1.0, ""))
        if p_value * len(checks) < MISFIT:
            return f"the answers do not fit the model: {cause}"
        if found.coefficients:
            if last.outliers > 0.1 + 2 * self.start.outliers:
                return f"the answers do not fit the model: {last.outliers:.0%} fit no vector"
            most = 2 * np.array(found.noise_intervals)[:, 1] + 1e-6 * np.abs(self.y).max()
            if self.is_regression and not found.tail and (last.noise > most).any():
                return "the answers do not fit the model: their noise grows with the queries"
        return ""
