"""Search for the posterior's main mode, and for the number of components, with many short chains.

No single step of a chain undoes a merger of two vectors or adds a component. So each attempt starts
a chain from the best draws so far, changed in one such way, and is compared with them by its score.
"""

import math
from dataclasses import replace

import numpy as np

from recover.likelihood import tuning
from recover.likelihood.chain import Sampler
from recover.likelihood.data import Data
from recover.likelihood.draws import Draws
from recover.likelihood.model import Parameters


class ModeSearch:
    """Keeps the draws of every chain that came near the best.

    A stated number of ``components`` is favoured, but gives way to strong evidence. Unless it is
    ``trusted``, it keeps no component that the answers do not call for.
    """

    def __init__(
        self,
        sampler: Sampler,
        components: int | None = None,
        most: int = tuning.MOST_SAMPLED_COMPONENTS,
        trusted: bool = True,
    ) -> None:
        self.sampler, self.stated, self.most = sampler, components, most
        self._trusted = trusted
        self.found: list[Draws] = []

    def merit(self, draws: Draws) -> float:
        excess = draws.components - (self.stated or draws.components)
        unstated = excess > 0 or (excess < 0 and self._trusted)
        costs = tuning.COMPONENT_COST * draws.components + tuning.STATED_ODDS * unstated
        return draws.score - costs - tuning.TWIN_COST * draws.twins

    @property
    def best(self) -> Draws:
        return max(self.found, key=self.merit)

    def begin(self, start: Parameters, blocks: int | None = None) -> None:
        """Anneal on all coordinates, for longer if ``start`` has no coefficient."""
        blocks = blocks or (1 if start.coefficients.any() else 4)
        self.found.append(self.sampler.chain(start).anneal(blocks).draw(2))

    def regroup(self, agreeing: int, attempts: int) -> None:
        """Share out the likely coordinates anew, until so many attempts end at the best family.

        Attempts begin with no vectors, or with one copied over another.
        """
        agreed = 0
        for attempt in range(attempts):
            best = self.best
            start, only = best.last(), self._shortlist(best.components)
            afresh = best.components == 1 or attempt % 3 < 2
            if afresh:
                start = replace(start, coefficients=0 * start.coefficients)
            else:
                lost, copied = self.sampler.random.choice(best.components, 2, replace=False)
                start.coefficients[lost] = start.coefficients[copied]
            rival = self.sampler.chain(start, only).anneal(2 + attempt // 2, power=0.5).draw(1)
            if (
                rival.family == best.family
                and self.merit(rival) < self.merit(best) + tuning.FAR_BEHIND
            ):
                agreed += afresh
            elif self._follow(rival, tuning.FAR_BEHIND * (attempts > 1)):
                agreed = agreed + 1 if self.best.family == best.family else 0
            if agreed >= agreeing:
                return

    def resize(self) -> None:
        """Add components, or else drop them, for as long as that is better."""
        while self.grow_from_outliers() or self.grow() or self.split():
            self.regroup(agreeing=1, attempts=1)
        while self.shrink():
            pass

    def grow(self, share: float = tuning.NEWBORN_SHARE, blocks: int = 2) -> bool:
        """Try one more component that begins empty, and takes its share from the outliers."""
        last = self.best.last()
        if last.components >= self.most:
            return False
        start = last.with_copy(int(last.weights.argmax()), share)
        start.coefficients[-1] = start.intercepts[-1] = 0
        start = replace(start, outliers=max(last.outliers - share, last.outliers / 2))
        return self.attempt(start, everywhere=True, blocks=blocks)

    def grow_from_outliers(self) -> bool:
        """Where answers show which rows are outliers, try one vector fitted to those rows alone."""
        sampler, last = self.sampler, self.best.last()
        if (
            not sampler.model.observation.shows_scale()
            or not last.outliers
            or last.components >= self.most
        ):
            return False
        densities = sampler.model.densities(sampler.data, last)
        rows = np.flatnonzero(densities[:, -1] > densities[:, :-1].sum(axis=1))[
            -tuning.MOST_OUTLYING_ROWS :
        ]
        if len(rows) < 2 * tuning.OWN_ANSWERS:
            return False
        outlying = Data(sampler.data.matrix[rows], sampler.data.answers[rows])
        alone = ModeSearch(replace(sampler, data=outlying))
        for noise, outliers in ((np.abs(outlying.answers).mean(), 0.0), (last.noise.min(), 0.5)):
            alone.begin(Parameters.empty(1, outlying.n, noise, outliers))
        found, share = alone.best.last(), min(len(rows) / len(sampler.data), last.outliers, 0.5)
        if found.noise[0] > 0.3 * np.median(np.abs(outlying.answers)) or found.outliers > 0.8:
            return False
        start = last.with_copy(int(last.weights.argmax()), share)
        start.coefficients[-1], start.intercepts[-1] = found.coefficients[0], found.intercepts[0]
        start.noise[-1] = max(found.noise[0], last.noise.min())
        return self.attempt(start, everywhere=True)

    def split(self) -> bool:
        """Try one component as two halves, which may have been merged into it."""
        last = self.best.last()
        if last.components >= self.most:
            return False
        parent = self.sampler.random.choice(last.components, p=last.weights)
        start = last.with_copy(parent, 0.45 * last.weights[parent])
        start.coefficients[[parent, -1]] *= self.sampler.random.random() < 0.5
        chain = self.sampler.chain(start, self._shortlist(start.components))
        return self._improves(chain.anneal(2, power=0.5).draw(1))

    def shrink(self) -> bool:
        """Try without the component that is missed least."""
        last = self.best.last()
        if last.components == 1:
            return False
        losses = losses_without(self.sampler.model.fits(self.sampler.data, last), last)
        least = int(losses.argmin())
        needed = tuning.PLAINLY_NEEDED * (1 + np.count_nonzero(last.coefficients[least]))
        if losses[least] > needed and not self.best.twins:
            return False
        return self.attempt(last.select(np.delete(np.arange(last.components), least)))

    def insist(self, attempts: int) -> None:
        """If the best has fewer components than stated, share its coordinates among that many."""
        for attempt in range(attempts):
            last = self.best.last()
            if last.components >= (self.stated or 0) or not self.stated:
                return
            start = last.select(np.resize(np.argsort(-last.weights), self.stated))
            weights = np.full(self.stated, 1 / self.stated)
            start = replace(start, coefficients=start.coefficients * (attempt % 2), weights=weights)
            self._improves(
                self.sampler.chain(start, self._shortlist(self.stated)).anneal(2, power=0.5).draw(1)
            )

    def rebuild(self, kept: int) -> None:
        """Keep so many of the heaviest components, and grow others in place of the rest.

        Several components can each explain a part of one vector's answers, and none is then spare.
        """
        last = self.best.last()
        heaviest = np.argsort(-last.weights)[:kept]
        outliers = min(1 - last.shares[heaviest].sum(), self.sampler.model.prior.most_outliers)
        anew = ModeSearch(self.sampler, self.stated, self.most, self._trusted)
        only = self._shortlist(kept)
        start = replace(last.select(heaviest), outliers=outliers)
        anew.found.append(self.sampler.chain(start, only).draw(1))
        while anew.best.components < last.components:
            if not (anew.grow_from_outliers() or anew.grow(min(anew.best.last().outliers, 0.4))):
                break
        if self._improves(anew.best):
            self.resize()

    def attempt(self, start: Parameters, everywhere: bool = False, blocks: int = 1) -> bool:
        """Whether a chain from ``start``, only gently annealed, becomes the best."""
        only = None if everywhere else self._shortlist(start.components, start.columns)
        rival = self.sampler.chain(start, only).anneal(blocks, outliers=tuning.WARM).draw(1)
        return self._improves(rival)

    def reweigh(self) -> None:
        """Where the prior favours equal weights, try free ones in their place, or the reverse."""
        last = self.best.last()
        if self.sampler.model.prior.equal_weights > -math.inf and last.components > 1:
            weights = np.ones(last.components)
            if last.equally_weighted:
                weights += np.linspace(0, 1e-6, last.components)
            self.attempt(replace(last, weights=weights / weights.sum()))

    def lengthen(self, blocks: int) -> None:
        """Replace the best draws by a longer run."""
        best = self.best
        self.found = [draws for draws in self.found if draws.family != best.family]
        self.found.append(self.sampler.chain(best.last()).draw(blocks))

    def _improves(self, rival: Draws) -> bool:
        before = self.best
        self._follow(rival, 0.0 if rival.components != before.components else 1.0)
        return self.best is not before and self.best.family != before.family

    def _follow(self, rival: Draws, slack: float) -> bool:
        """Keep a rival that is at most so far behind, after a run on all coordinates."""
        if near := self.merit(rival) > self.merit(self.best) - slack:
            self.found.append(self.sampler.chain(rival.last()).draw(2))
        return near

    def _shortlist(self, components: int, including: np.ndarray | None = None) -> np.ndarray:
        interest = self.best.inclusion.sum(axis=0)
        interest[self.best.last().columns if including is None else including] += 1
        return self.sampler.shortlist(interest, components)


def best_weights(fits: np.ndarray, weights: np.ndarray, steps: int = 20) -> np.ndarray:
    """The mixing weights of greatest likelihood, by so many steps of EM from ``weights``."""
    for _ in range(steps):
        weights = weights * ((1 / (fits @ weights + 1e-300)) @ fits) / len(fits)
    return weights


def losses_without(fits: np.ndarray, parameters: Parameters) -> np.ndarray:
    """How much log likelihood is lost without each component, if the weights are fitted anew."""
    weights = parameters.shares
    whole = np.log(fits @ weights + 1e-300).sum()
    losses = np.empty(parameters.components)
    for component in range(parameters.components):
        rest = weights.copy()
        rest[-1] += rest[component] / 4 * (parameters.outliers > 0)
        rest[component] = 0
        rest = best_weights(fits, rest / (rest.sum() + 1e-300))
        losses[component] = whole - np.log(fits @ rest + 1e-300).sum()
    return losses
