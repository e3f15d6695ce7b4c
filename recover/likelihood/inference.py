"""The posterior over families of supports, from chains in several modes.

Modes are weighed by an approximate marginal likelihood. The confidence is the best family's
probability, less the risk of a further vector. See docs/likelihood.md.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from recover.likelihood import tuning
from recover.likelihood.chain import Sampler
from recover.likelihood.checks import PASSED, check_facts, check_model, seen_apart
from recover.likelihood.data import Data
from recover.likelihood.draws import Draws
from recover.likelihood.kinds import Assumptions, Check, Sizes
from recover.likelihood.model import BayesianModel, Parameters
from recover.likelihood.schedule import blind_budget
from recover.likelihood.search import ModeSearch
from recover.likelihood.unrelated import UnrelatedVectors
from recover.likelihood.variants import Variants, unseen_coefficients, weigh_variants


@dataclass(frozen=True)
class Belief:
    """The best draws, and each reason to doubt them. What was not worth checking is ``None``."""

    sampler: Sampler
    draws: Draws
    confidence: float = 0.0  # in the supports, if there is no further vector
    unseen: float = 0.0  # coefficients that are plainly missing
    uneven: bool = False  # whether only blind answers can be relied on
    apart: bool = False  # whether each vector was seen apart from the others
    unexplained: int = 0
    fit: Check | None = None
    facts: Check = PASSED
    unrelated_risk: float | None = None
    variants: Variants | None = None

    @property
    def misfit(self) -> bool:
        return self.fit is not None and self.fit[0] < tuning.MISFIT

    @property
    def contradicted(self) -> bool:
        return self.facts[0] < tuning.MISFIT

    @property
    def risk(self) -> float:
        """That there is a further vector."""
        if self.unrelated_risk is None or self.variants is None:
            return 1.0
        return min(1.0, max(self.unrelated_risk, self.variants.risk))

    def settled(self, level: float) -> bool:
        """Whether the mixture is known with this confidence, whatever was stated of it."""
        sound = self.apart and all(self.draws.family) and not (self.misfit or self.unexplained)
        return sound and min(self.confidence, 1 - self.risk) >= level


def sampler_for(
    assumed: Assumptions, data: Data, sizes: Sizes, random: np.random.Generator
) -> Sampler:
    model, deadline = assumed.model(data, sizes), assumed.problem.deadline
    return Sampler(model, data, random, deadline, thresholds=partial(assumed.thresholds, data))


def variant_share(assumed: Assumptions, components: int) -> float:
    """With equal weights stated, a near copy of a vector is sought only at an equal share."""
    share = assumed.problem.min_share
    return max(share, 1 / (components + 1)) if assumed.equal else share


def infer(
    assumed: Assumptions,
    data: Data,
    start: Parameters | None,
    final: bool,
    random: np.random.Generator,
) -> Belief:
    """A quick look is enough to aim the next round. A final or a confident one is challenged."""
    inquiry = _Inquiry(assumed, data, assumed.sizes(start), random)
    level = assumed.problem.confidence
    if not final and len(data) < inquiry.blind:
        rough = inquiry.scout(start)
        if rough and rough.unseen > tuning.FEW_UNSEEN:
            return rough
        start = rough.draws.solid() if rough else start
    inquiry.begin(start)
    if not final:
        if not inquiry.confirms(start):
            inquiry.search.regroup(agreeing=1, attempts=1)
            inquiry.resize(thoroughly=False)
        belief = inquiry.belief()
        if not belief.settled(1 - 1.5 * (1 - level)):
            return belief
    inquiry.search.regroup(agreeing=3, attempts=10)
    inquiry.resize(thoroughly=True)
    if final:
        inquiry.restart()
    if 1 - inquiry.search.best.confidence > (1 - level) / 100:
        inquiry.search.lengthen(8 if len(data) < 2 * inquiry.blind else 4)
    return inquiry.belief(checked=True)


class _Inquiry:
    """The steps of ``infer``, on one set of answers."""

    def __init__(
        self, assumed: Assumptions, data: Data, sizes: Sizes, random: np.random.Generator
    ) -> None:
        self.assumed, self.problem, self.data, self.sizes = assumed, assumed.problem, data, sizes
        self.blind = blind_budget(assumed, sizes)
        self.sampler = sampler_for(assumed, data, sizes, random)
        ample = len(data) > 2 * blind_budget(assumed, assumed.sizes(None))
        self.search = ModeSearch(self.sampler, self.problem.components, trusted=not ample)
        self._empty = assumed.starts(data, self.problem.components or 2)

    def scout(self, start: Parameters | None) -> Belief | None:
        """Rough draws, if a noiseless ``start`` lacks many coefficients, taken as outliers."""
        start = start or self._empty[0]
        unseen, outliers = self._unseen(start)
        plain = start.noiseless and not start.intercepts.any() and outliers <= 0.5
        if not plain or unseen <= tuning.FEW_UNSEEN:
            return None
        met = -np.expm1(-self.data.sizes / self.data.n * unseen / start.components)
        share = 0.6 * met  # less than all, since the chain may yet find some of them
        equal = np.ones(start.components) / start.components
        start = replace(start, outliers=outliers, weights=equal)
        draws = self._plain().chain(start, unexplained=share / (1 - share)).anneal(1).draw(2)
        return Belief(self.sampler, draws, unseen=self._unseen(draws.solid())[0])

    def begin(self, start: Parameters | None) -> None:
        if start is None and len(self.data) > max(self.blind, 100):
            # Chains move faster, and are trapped less, on fewer answers.
            few = self.data.first(max(math.ceil(0.5 * self.blind), 50))
            early = _Inquiry(self.assumed, few, self.sizes, self.sampler.random)
            early.begin(None)
            early.search.regroup(agreeing=2, attempts=4)
            early.resize(thoroughly=False)
            start = early.search.best.last()
        if start is not None:
            self.search.begin(start)
        if start is None or start.outliers > tuning.MANY_OUTLIERS or not start.coefficients.any():
            for empty in self._empty:
                if empty.noiseless and self._unseen(empty)[1] < 0.5:
                    empty = self._plain().chain(empty).anneal(4).parameters
                self.search.begin(empty)

    def confirms(self, start: Parameters | None) -> bool:
        """Whether many answers bear out the last round's supports, and call for no more."""
        best = self.search.best
        if start is None or len(self.data) < 0.5 * self.blind or best.confidence < 0.9:
            return False
        same = np.array_equal(start.coefficients != 0, best.last().coefficients != 0)
        if not same or best.components > max(2, self.problem.components or 3):
            return False
        if best.outliers.mean() < tuning.COLD:
            return True
        return not (self.search.grow_from_outliers() or self.search.grow())

    def resize(self, thoroughly: bool) -> None:
        """Try other numbers of components, and free or equal weights."""
        search, best = self.search, self.search.best
        expected = best.components == self.problem.components and self.assumed.equal
        if expected and best.confidence < 0.5 and len(self.data) < self.blind:
            return
        search.resize()
        search.insist(attempts=4 if thoroughly else 1)
        search.reweigh()
        many = search.best.components > 2 and search.best.components != self.problem.components
        if many and (thoroughly or self.sampler.model.observation.shows_scale()):
            search.rebuild(search.best.components // 3)
        if not thoroughly:
            return
        share = self.problem.min_share
        unrelated = UnrelatedVectors(self.assumed, self.sampler, search.best.last())
        hidden = unrelated.unnoticed(share) > 1 - self.problem.confidence
        if hidden and (search.grow(share, blocks=3) or search.grow(share, blocks=3)):
            search.resize()

    def restart(self) -> None:
        """Explore from nothing, for longer each time, while the best is in doubt."""
        for blocks, enough in tuning.RESTARTS:
            best = self.search.best
            noisy = not best.last().noiseless
            work = blocks * self.data.matrix.nnz * best.components * (4 if noisy else 1)
            # With few answers, a wrong vector can look sure beside outliers or noise of its making.
            excess = best.outliers.mean() - 1.5 * (self.assumed.stated_outliers or 0)
            trapped = len(self.data) < self.blind and (excess > tuning.COLD or noisy)
            if (self._confidence() > enough and not trapped) or work > tuning.RESTART_WORK:
                return
            empty = self._empty[0]
            sampler = self.sampler if noisy and not self.assumed.equal else self._plain()
            self.search.begin(sampler.chain(empty).explore(blocks).parameters)
            self.search.regroup(agreeing=1, attempts=2)

    def belief(self, checked: bool = False) -> Belief:
        """Rivals are weighed once the supports are nearly sure, and followed if likely."""
        belief = self._weighed(checked)
        if belief.variants and belief.variants.risk > 1:
            share = variant_share(self.assumed, belief.draws.components)
            start = belief.variants.likeliest(belief.draws.last(), share)
            if self.search.attempt(start, everywhere=True):
                self.search.resize()
                self.search.reweigh()
                return self._weighed(checked)
        return belief

    def _weighed(self, checked: bool) -> Belief:
        assumed, model, data, best = self.assumed, self.sampler.model, self.data, self.search.best
        last, confidence = best.last(), self._confidence()
        uneven = last.noiseless and best.spread > tuning.UNEVEN
        if uneven and len(data) < 0.8 * self.blind:
            confidence = min(confidence, 0.9 * self.problem.confidence)
        belief = Belief(self.sampler, best, confidence, self._unseen(best.solid())[0], uneven)
        if confidence < 0.5 and len(data) < self.blind and checked:
            return belief  # a poor fit would only blame the facts for a lack of answers
        if confidence < 0.5 and not checked:
            # Many components may be lines that trace a curve, which no more answers will settle.
            crowded = best.components > (self.problem.components or 3)
            return replace(belief, fit=check_model(assumed, model, data, best) if crowded else None)
        return replace(
            belief,
            apart=seen_apart(model, data, best),
            unexplained=assumed.unexplained(model, data, last),
            fit=check_model(assumed, model, data, best),
            facts=check_facts(assumed, model, data, best),
            unrelated_risk=UnrelatedVectors(assumed, self.sampler, last).risk(
                self.problem.min_share
            ),
            variants=weigh_variants(self.sampler, best, variant_share(assumed, best.components)),
        )

    def _confidence(self) -> float:
        search, best = self.search, self.search.best
        near = [draws for draws in search.found if search.merit(draws) > search.merit(best) - 20]
        agreeing = [draws.confidence for draws in near if draws.family == best.family]
        # Where the best chain never went, only the scores compare. Being rough, they count half.
        apart = {d.family: search.merit(d) for d in near if d.family not in best.families}
        rivals = sum(math.exp((merit - search.merit(best)) / 2) for merit in apart.values())
        return float(np.mean(agreeing)) / (1 + rivals)

    def _unseen(self, parameters: Parameters) -> tuple[float, float]:
        most = parameters.components * (self.problem.sparsity or min(20, self.problem.n // 8 + 2))
        most -= int(np.count_nonzero(parameters.coefficients)) * bool(self.problem.sparsity)
        outliers = self.assumed.stated_outliers or (0.0 if self.assumed.equal else None)
        return unseen_coefficients(self.sampler.model, self.data, parameters, most, outliers)

    def _plain(self) -> Sampler:
        """On the papers' model, in which unseen coefficients cannot be mistaken for noise."""
        never = -math.inf
        prior = self.sampler.model.prior._replace(intercept=never, tailed=never, equal_weights=0.0)
        prior = prior._replace(noisy=never) if prior.noisy < math.inf else prior
        return replace(self.sampler, model=BayesianModel(self.sampler.model.observation, prior))
