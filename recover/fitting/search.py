"""Search for the mode of greatest evidence, for one number of components or over all of them.

Each attempt starts from an earlier fit whose components are split or added to, runs the sampler
from there if they are regressions, and climbs. Attempts end when several have reached the same
mode, and go on for long only on a wide table of which much is still unexplained.
"""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np

from recover.fitting.leaps import traded, with_joint_columns
from recover.fitting.newton import Mode, climb
from recover.fitting.sampling import explore
from recover.fitting.selection import select
from recover.fitting.starts import FEW_ROWS, SEEDED_COLUMNS, Starts, unfinished
from recover.fitting.task import FitTask
from recover.likelihood.model import Parameters

CLEAR = 3.0
"""A lead in log evidence that counts as clear: odds of 20 to 1."""
MOST_COMPONENTS = 12
# The rest were chosen on simulated tables with barely enough rows.
_LEAST_ATTEMPTS, _MOST_ATTEMPTS = 8, 400
_ROWS_FOR_HARD = {True: 27, False: 70}  # in a component, for each log n: of numbers, and of signs
_HARD = 0.1  # the hardness from which most attempts fail
_PASSES = (0.02, 0.08, 0.4)  # shares of the attempts, for each number of components
_AGREEING = 2  # attempts that end at the best mode, after which a better one is unlikely
_LOOKS = 4  # attempts before one more component is given up; a merger hides from about half
_GLANCE = 4  # Newton steps, within which a component that is needed shows a gain
_MOST_LEAPS = 3  # one for each of a few columns
_EAGERNESS = 4.0  # log odds; without a sampler, a classifier's search must try unlikely columns


class FitSearch:
    """Keeps the best mode for each number of components."""

    def __init__(self, task: FitTask) -> None:
        self.task, self.modes = task, dict[int, Mode]()
        self._tried, self._agreeing = Counter[int](), Counter[int]()
        self._starts = Starts(task)
        self.modes[1] = with_joint_columns(
            task, self._attempt(self._starts.pooled(), patient=False)
        )

    def best(self, components: int | None) -> Mode:
        """The best fit with so many components, or any number. A leap renews the search."""
        for _ in range(_MOST_LEAPS):
            mode = self._choose() if components is None else self._check(components)
            if mode.components == 1 or self.task.deadline.expired:
                return mode
            leaps = [with_joint_columns(self.task, mode), *(m for _, m in traded(self.task, mode))]
            if (leap := max(leaps, key=lambda leap: leap.evidence)).evidence < mode.evidence + 1:
                return mode
            self._record(mode := leap)
        return mode

    def _choose(self) -> Mode:
        """The best fit with any number of components.

        A hard table gets several passes, so that a wrong number does not use up the attempts. Where
        the evidence is about even, it is the prior that decides it, and so BIC decides instead.
        """
        best = self.modes[1]
        for share in _PASSES if self._hardness(3) > _HARD else (1.0,):
            best = self._ascend(share)
            if not unfinished(self.task, best).any() or self._is_settled(best):
                break
        while best.components > 1 and (fewer := self.one_fewer(best)).evidence > best.evidence:
            best = fewer
        even = (mode for mode in self.modes.values() if mode.evidence > best.evidence - CLEAR / 2)
        cost = math.log(self.task.table.rows * max(1, self.task.table.n / 2)) / 2
        return max(even, key=lambda mode: mode.log_likelihood - cost * len(mode.scores))

    def _ascend(self, share: float) -> Mode:
        """Add components until that has failed, and failed again if much is still unexplained."""
        best = max(self.modes.values(), key=lambda mode: mode.evidence)
        for components in range(2, min(MOST_COMPONENTS, self.task.table.rows // 3) + 1):
            unexplained = bool(unfinished(self.task, best).any())
            reach = (
                1
                + unexplained
                + (unexplained and self._hardness(3) > _HARD and best.components == 1)
            )
            if components > best.components + reach or self.task.deadline.expired:
                break
            if components >= best.components:
                far = 1 < best.components < components  # likelier to be a component too many
                mode = self.best_with(components, share * unexplained / (4 if far else 1), _LOOKS)
                best = mode if mode.evidence > best.evidence else best
        return best

    def _check(self, components: int) -> Mode:
        """The best fit with so many components, after a look at one fewer and one more."""
        mode = self.best_with(components)
        if self.task.each_support_stated:
            self.modes = {components: mode}
        elif not self.task.deadline.expired:
            if components > 1:
                self.one_fewer(mode)
            if components < self.task.table.rows:
                more = self.best_with(components + 1, share=0)
                if more.evidence > mode.evidence:  # perhaps only for having escaped a poor mode
                    mode = self.one_fewer(more)
        return mode

    def best_with(self, components: int, share: float = 1.0, least: int = 1) -> Mode:
        """Make up to this share of the attempts, but at least so many."""
        task = self.task
        if components == 1 and not task.outliers:
            return self.modes[1]
        for attempt in itertools.count(1):
            mode = self._attempt(
                self._starts.draw(components, self.modes, self._tried[components]),
                patient=share > 0,
            )
            self._record(mode)
            left = max(
                0, math.ceil(task.effort * max(least, share * self._budget(components))) - attempt
            )
            task.progress(self._tried.total(), self._tried.total() + left)
            if not left or task.deadline.expired or self._is_settled(self.modes[components]):
                break
        return self.modes[components]

    def _hardness(self, components: int) -> float:
        """From 0 to 1, by the rows of each component that is yet to be found, against the columns.

        With rows to spare a start hardly matters, and a short run finds the signal.
        """
        table, share = self.task.table, 1 / components
        if (mode := self.modes.get(components)) and (noisy := unfinished(self.task, mode)).any():
            share = mode.parameters.weights[noisy].mean()
        needed = _ROWS_FOR_HARD[self.task.noisy] * math.log1p(table.n / 20)
        return min(1.0, (needed / (share * table.rows)) ** 2) * min(1.0, table.n / 100)

    def _budget(self, components: int) -> float:
        rows = self.task.table.rows
        most = _MOST_ATTEMPTS * self._hardness(components) * min(1, 300 / rows)
        small = 3 if self.task.supports is None else 1.5  # selection adds modes of empty components
        return max(most, _LEAST_ATTEMPTS * (small if rows < FEW_ROWS else 1))

    def _record(self, mode: Mode) -> None:
        count = mode.components
        lead = mode.evidence - self.modes[count].evidence if count in self.modes else math.inf
        if lead > 0:
            self.modes[count] = mode
        self._agreeing[count] = 1 if lead > 1 else self._agreeing[count] + (lead > -1)
        self._tried[count] += 1

    def one_fewer(self, mode: Mode) -> Mode:
        """The best fit with a component less, trying without the one that overlaps most."""
        fewer = mode.components - 1
        if fewer > 1 or self.task.outliers:
            shares = mode.rows.responsibilities[: mode.components]
            overlaps = shares @ shares.T * (1 - np.eye(mode.components))
            empty = ~mode.parameters.coefficients.any(axis=1) & self.task.outliers
            lost = (overlaps.sum(axis=1) / (shares.sum(axis=1) + 1e-300) + empty).argmax()
            start = mode.parameters.select(np.delete(np.arange(mode.components), lost))
            if self.task.outliers:
                start = replace(
                    start, outliers=min(0.5, start.outliers + mode.parameters.shares[lost])
                )
            elif self.task.noisy:  # the others must take in its rows
                start = replace(start, noise=np.maximum(start.noise, 0.3))
            self._record(self._finish(start))
        return self.modes[fewer]

    def _is_settled(self, best: Mode) -> bool:
        task, agreeing = self.task, self._agreeing[best.components]
        if task.each_support_stated:
            return False  # each order of the components is then a mode of its own
        others = (mode.evidence for count, mode in self.modes.items() if count < best.components)
        if best.evidence < max(others, default=math.inf) + 10 * CLEAR:
            return False  # poor modes are then as easy to reach as the best
        doubt = self._hardness(best.components) ** 2 * unfinished(task, best).any()
        return bool(agreeing >= (_AGREEING + _MOST_ATTEMPTS / 4 * doubt) * task.effort)

    def _attempt(self, start: Parameters, patient: bool) -> Mode:
        task, components = self.task, start.components
        if not task.noisy or (components == 1 and task.table.n <= SEEDED_COLUMNS):
            return self._finish(start)
        hardness, best = self._hardness(components), self.modes.get(components)
        start = explore(task, start, self._starts.interest, hardness * (1 if patient else 0.3))
        if self.modes and (not patient or (best and hardness > _HARD)):
            # Most such starts would make for a long, flat climb to nothing.
            glance = climb(task, start, tolerance=0.3, steps=_GLANCE)
            needed = max(mode.log_likelihood for mode in self.modes.values()) + CLEAR
            rivals = patient and best and glance.evidence > best.evidence - 1
            if glance.log_likelihood < needed and not rivals:
                return glance
            start = glance.parameters
        return self._finish(start)

    def _finish(self, start: Parameters) -> Mode:
        task = self.task
        mode = select(task, climb(task, start), eagerness=0.0 if task.noisy else _EAGERNESS)
        if 0 < mode.parameters.outliers * task.table.rows < 3 * math.sqrt(task.table.rows):
            plain = climb(task, replace(mode.parameters, outliers=0.0))
            return plain if plain.evidence > mode.evidence else mode
        return mode
