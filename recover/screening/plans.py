"""A plan for a screen: its figures, and running it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designkit.design import Design
from designkit.formats.results import Results
from designkit.seeds import Seed, as_seed
from recover.screening.adaptive import Adaptive
from recover.screening.classical import Classical
from recover.screening.estimates import estimate
from recover.screening.families import classical_schemes
from recover.screening.figures import ScreenFigures
from recover.screening.history import History
from recover.screening.policy import solve_policy
from recover.screening.running import Scheme, ScreenResult, ScreenState
from recover.screening.setting import ScreenSetting, check_range
from recover.screening.simulation import draw_batches, simulate
from recover.screening.tuning import batch_count
from verifiers.errors import InputError

# Figures at another prevalence need no guarantee, so they get this share of the plan's effort.
_SIDE_EFFORT = 0.25
LEAST_SAVING = 0.05
"""Pooling that saves less is not worth its pipetting and its second round."""


@dataclass(frozen=True, eq=False)
class ScreenPlan:
    """What ``plan_screen`` chose.

    Attributes
    ----------
    figures : ScreenFigures
        Its cost and accuracy, with intervals.
    expected_tests, sensitivity, specificity : float
    rounds : int
        The main ones of those figures.
    prevalence : float
        The mean risk of the samples.
    design : Design
        The pools of the first round.
    comparison : dict of str to ScreenFigures
        "individual", "dorfman", "three_stage" and "square_array", each at its cheapest size.
    note : str
        Says so if pooling does not pay, or is empty.
    setting, scheme, effort
        What it was planned for, the rule that chooses each round, and the effort of the search.

    Examples
    --------
    >>> import recover
    >>> plan = recover.plan_screen(n=96, prevalence=0.02, effort=0.02)
    >>> plan.design.shape[1], plan.expected_tests < plan.comparison["individual"].expected_tests
    (96, True)
    """

    figures: ScreenFigures
    setting: ScreenSetting = field(repr=False)
    scheme: Scheme = field(repr=False)
    first: sparse.csr_array = field(repr=False)
    effort: float = field(repr=False)

    @property
    def expected_tests(self) -> float:
        return self.figures.expected_tests

    @property
    def sensitivity(self) -> float:
        return self.figures.sensitivity

    @property
    def specificity(self) -> float:
        return self.figures.specificity

    @property
    def rounds(self) -> int:
        return self.figures.rounds

    @property
    def prevalence(self) -> float:
        return float(self.setting.risks().mean())

    @cached_property
    def design(self) -> Design:
        return Design(self.first, column_labels=self.setting.manifest.ids)

    @property
    def note(self) -> str:
        if self.expected_tests < (1 - LEAST_SAVING) * self.setting.n:
            return ""
        return f"Pooling does not pay here: it cannot save {LEAST_SAVING:.0%} of a test a sample."

    @cached_property
    def comparison(self) -> dict[str, ScreenFigures]:
        return self.comparison_at(self.prevalence)

    @cached_property
    def _rivals(self) -> dict[str, Classical]:
        setting, risks = self.setting, self.setting.risks()
        return {
            name: min(schemes, key=lambda scheme: scheme.means(setting, risks).tests)
            for name, schemes in classical_schemes(setting).items()
        }

    def comparison_at(self, prevalence: float) -> dict[str, ScreenFigures]:
        """The schemes of ``comparison``, with their sizes kept, if the prevalence is another."""
        risks = self._risks_at(prevalence)
        return {name: rival.figures(self.setting, risks) for name, rival in self._rivals.items()}

    def figures_at(self, prevalence: float, seed: Seed = 0) -> ScreenFigures:
        """This plan's figures if the true prevalence is another than the one that it was made for.

        Parameters
        ----------
        prevalence : float
            The true mean risk. A manifest's risks are scaled to it.
        seed : int or Generator
            Of the simulation.
        """
        setting, risks = self.setting, self._risks_at(prevalence)
        if not isinstance(self.scheme, Adaptive):
            return self.scheme.figures(setting, risks)
        count = batch_count(risks, self.effort * _SIDE_EFFORT)
        batches = draw_batches(risks, count, np.random.default_rng(as_seed(seed)))
        outcomes = simulate(setting, self.first, solve_policy(setting, self.scheme.prices), batches)
        return estimate(outcomes, batches, setting.n).figures(self.figures.scheme, self.rounds)

    def _risks_at(self, prevalence: float) -> np.ndarray:
        check_range("prevalence", prevalence, 1e-9, 1)
        risks = self.setting.risks()
        return np.minimum(risks * (prevalence / risks.mean()), max(risks.max(), 0.99))

    def run(
        self,
        test: Callable[[sparse.csr_array], ArrayLike],
        seed: Seed = 0,
        *,
        ct: float | None = None,
    ) -> ScreenResult:
        """Screen one batch.

        Parameters
        ----------
        test : callable
            Called once a round with the pools, a q x n sparse array of 0 and 1. It returns q
            results: 0 or 1, or NaN for a test that failed.
        seed : int or Generator
            Of the decoder's sampler.
        ct : float, optional
            The results are Ct values instead, positive below this cutoff; inf is no amplification.

        Returns
        -------
        ScreenResult

        Raises
        ------
        InputError
            If ``test`` returns anything else.
        """
        if ct is not None:
            check_range("ct", ct, 1, 100)
        setting, history, seed = self.setting, History.empty(self.setting.n), as_seed(seed)
        pools: sparse.csr_array | None = self.first
        while pools is not None:
            answers = _answers(test(pools.astype(np.int64)), pools.shape[0], ct)
            history = history.extended(pools, answers)
            review = ScreenState(setting, self.scheme, history, seed)
            pools = review.next_round()
        return review.result()


def _answers(given: ArrayLike, count: int, cutoff: float | None) -> Results:
    try:
        values = np.array(given, float).ravel()
    except (TypeError, ValueError):
        raise InputError("test must return numbers, one for each pool") from None
    if len(values) != count:
        raise InputError(f"test was given {count} pools, and returned {len(values)} results")
    missing = np.isnan(values)
    if cutoff is None:
        if len(odd := values[~missing & (values != 0) & (values != 1)]):
            raise InputError(
                f"test returned {odd[0]:g}, which is not 0, 1 or NaN; for Ct values, give ct=CUTOFF"
            )
        return Results(np.arange(count), values)
    if (values <= 0).any():
        raise InputError("test returned a Ct of 0 or less; give inf for no amplification")
    counts = np.where(missing, np.nan, values < cutoff)
    return Results(np.arange(count), counts, ct=values, cutoff=cutoff)
