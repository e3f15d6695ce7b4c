"""The search for the first round and the prices that need the fewest tests.

It is a race in three heats, each on more simulated batches and with fewer candidates (successive
halving). The first finds a number of pools for each weight, the second refines the best, and the
third sets the prices so that the constraints are met with confidence. The work is counted in
batches, never in seconds, so that a seed fixes the result.
"""

import math

import numpy as np
from msgspec.structs import replace

from recover.screening.first_rounds import FirstRounds
from recover.screening.policy import Prices
from recover.screening.setting import ScreenSetting
from recover.screening.simulation import draw_batches
from recover.screening.trials import Evaluation, Heat, are_close, next_prices
from verifiers.deadline import Progress

# The last heat simulates this many positives, which fixes a sensitivity to about 0.4 points.
_POSITIVES = 20_000
# Each heat's share of that; its penalty, which grows as the noise falls; and its usual trials.
_HEATS = ((1 / 24, 0.4, 70), (1 / 5, 0.8, 20), (1, 1.5, 4))
# The factors by which a walk changes the size of the first round: early, and for the leader.
_COARSE, _FINE = 1.2, 1.06
# A candidate stays in the race if its score is within this factor of the best.
_CLOSE = 1.15
# The candidates that reach the costly last heat, and the most adjustments that each gets there.
_FINALISTS, _LAST_STEPS = 3, 9


def batch_count(risks: np.ndarray, effort: float) -> int:
    """The batches of the last heat.

    Weighting gives nearly every batch a positive. At a high prevalence, more batches are needed to
    see enough false calls; at a low one, the samples are limited to keep within seconds.
    """
    n = len(risks)
    wanted = _POSITIVES / (min(risks.sum(), n / 60) + 1)
    return max(math.ceil(effort * min(wanted, 7e6 * max(n / 384, 1) ** 0.4 / n)), 16)


class Race:
    """``rival`` is the tests of a scheme that is known to meet the constraints, or infinite."""

    def __init__(
        self,
        setting: ScreenSetting,
        rival: float,
        effort: float,
        seed: int,
        progress: Progress | None,
    ) -> None:
        self.setting, self.rival, self.progress = setting, rival, progress
        self.firsts = FirstRounds(setting, seed)
        risks, random = setting.risks(), np.random.default_rng(seed)
        # Each round costs time, and so many rounds leave little to gain from finer prices.
        final = batch_count(risks, effort * min(1, 4 / setting.rounds))
        self.heats, self.done, self.usual = [], 0, 0
        for share, penalty, trials in _HEATS:
            count = max(round(share * final), 3)
            batches = draw_batches(risks, count, random)
            self.heats.append(Heat(setting, batches, final, penalty, self._report))
            self.usual += trials * count

    def _report(self, batches: int) -> None:
        self.done += batches
        if self.progress:
            self.progress(self.done, max(self.usual, int(1.1 * self.done)))

    def run(self) -> Evaluation | None:
        """The cheapest that meets the constraints, or the nearest. None concedes to the rival."""
        finished: list[Evaluation] = []
        candidates = self._second_heat(self._first_heat())
        for trial in candidates:
            best = min([self.rival, *(t.estimate.tests for t in finished if t.meets)])
            if trial.score < best * (0.99 if finished else 1.04):
                finished.append(self._finished(trial))
        nearest = min(finished, key=lambda trial: max(trial.excesses), default=None)
        return _cheapest(finished) or nearest

    def _first_heat(self) -> list[Evaluation]:
        heat, firsts, best = self.heats[0], self.firsts, self.rival
        trials: list[Evaluation] = []
        for weight in firsts.weights():
            if trials and firsts.fewest_pools(weight) > best * 1.05:
                break
            start = firsts.balanced(weight, firsts.likely_pools(weight))
            trials.append(self._walked(heat, heat.settled(start, self._opening(), 6), _COARSE))
            best = min(best, trials[-1].score * (1 if trials[-1].meets else _CLOSE))
            scores = [trial.score for trial in trials]
            if weight > 3 and min(scores[-2:]) > min(scores):
                break
        leader = min(trials, key=lambda trial: trial.score)
        for first in firsts.proved(leader.first.size / _COARSE**2, leader.score):
            trials.append(heat.settled(first, leader.prices, 4))
        return sorted(trials, key=lambda trial: trial.score)

    def _second_heat(self, trials: list[Evaluation]) -> list[Evaluation]:
        heat = self.heats[1]
        again: list[Evaluation] = []
        for trial in trials:
            # The penalty may have flattered those that were tried, so the next get their turn.
            best = min((other.score for other in again), default=math.inf)
            if trial.score < best * (_CLOSE if len(again) < _FINALISTS else 0.97):
                again.append(heat.settled(trial.first, trial.prices, 3))
        again.sort(key=lambda trial: trial.score)
        leader = self._walked(heat, again[0], _FINE)
        if self.setting.rounds > 2:
            # A dearer miss can save tests, since it is then looked for while pools still help.
            bolder = heat.trial(
                leader.first, replace(leader.prices, missed=1.7 * leader.prices.missed)
            )
            leader = min(leader, bolder, key=lambda trial: trial.score)
        return [leader, *again[1:_FINALISTS]]

    def _walked(self, heat: Heat, best: Evaluation, factor: float) -> Evaluation:
        """Add or take away pools for as long as that helps."""
        start = best
        for direction in (
            (factor, 1 / factor) if max(best.excesses) > 0.05 else (1 / factor, factor)
        ):
            while (first := self.firsts.scaled(best.first, direction)) is not None:
                if first.size > best.score:
                    break
                if (trial := heat.settled(first, best.prices, 3)).score >= best.score:
                    break
                best = trial
            if best is not start:
                break
        return best

    def _opening(self) -> Prices:
        """Near the prices that won in trials from 0.1% to 10%."""
        setting = self.setting
        missed = max(1 - setting.min_sensitivity, 1e-6)
        uncleared = max(1 - setting.min_specificity, 1e-7)
        return Prices(
            5 / missed**0.5, min(max(float(setting.risks().mean()) / uncleared, 4.0), 1e5)
        )

    def _finished(self, trial: Evaluation) -> Evaluation:
        """Meet the constraints with little to spare. Where prices cannot, more pools may."""
        first, prices, tried, one_round = trial.first, trial.prices, [], self.setting.rounds == 1
        for step in range(_LAST_STEPS):
            tried.append(self.heats[2].trial(first, prices))
            best = _cheapest(tried)
            if best and (one_round or _is_tight(best, tried)):
                break
            if not best and (one_round or step >= _LAST_STEPS - 4):
                shortfall = min(max(tried[-1].excesses), 1)
                first = self.firsts.scaled(first, 1.02 + shortfall / 8) or first
            prices = next_prices(tried, spare=0.005 * (1 + step * (not best)))
            if first is tried[-1].first and are_close(prices, tried[-1].prices, 0.01) and best:
                break
        return _cheapest(tried) or min(tried, key=lambda trial: trial.score)


def _cheapest(trials: list[Evaluation]) -> Evaluation | None:
    met = [trial for trial in trials if trial.meets]
    return min(met, key=lambda trial: trial.estimate.tests, default=None)


def _is_tight(best: Evaluation, tried: list[Evaluation]) -> bool:
    """Whether prices that fall short of the constraints save hardly any tests."""
    short = [trial.estimate.tests for trial in tried if not trial.meets]
    return min(best.excesses) > -0.03 or max(short, default=0) > 0.994 * best.estimate.tests
