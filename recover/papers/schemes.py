"""What the papers' methods share: choosing designs and repeats, and judging the result."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from os import PathLike
from typing import NamedTuple

import numpy as np
from scipy import sparse

import designkit as dk
from designkit.constructions.sampling import Coins, Words
from designkit.design import Design
from designkit.design_like import DesignLike, as_design
from recover.learning import Certainty, Family, LearnedSupports
from recover.learning.problem import StatedProblem
from recover.models import MLR, real_number
from recover.papers.auditing import Audit, audit, audit_queries
from recover.papers.counting import Tally, count_repeats, queries_per_repeat, tally
from verifiers.errors import InputError, whole_number
from verifiers.matrix import counts as family_counts

ASTRONOMICAL = 10**9
"""A method that needs more queries than this refuses to start, unless a budget allows them."""

_MOST_ONES = 5 * 10**7
_THRIFTY_ERROR = 0.3  # on a tight budget, many rough counts tell more than a few sure ones
_POOR_FIT = 1e-4  # a p-value, so low that a sound run is seldom called uncertain
_CAUSES = "a further vector, more noise than stated, an intercept, or vectors that are not sparse"


class Draft(NamedTuple):
    """A design whose size is known before it is built."""

    rows: int
    build: Callable[[], Design]


def given(design: DesignLike, problem: StatedProblem) -> Draft:
    design = dk.load(design) if isinstance(design, str | PathLike) else as_design(design)
    if design.shape[1] != problem.n:
        raise InputError(f"the design has {design.shape[1]} columns, but n is {problem.n}")
    return Draft(design.shape[0], lambda: design)


@lru_cache(maxsize=4)
def _plan(claim: dk.Claim, n: int) -> tuple[dk.Plan, list[Design]]:
    """The plan, and a place for its design, which the runs of a simulation share."""
    return dk.plan(claim, n=n), []


def planned(claim: dk.Claim, problem: StatedProblem) -> Draft:
    plan, built = _plan(claim, problem.n)

    def build() -> Design:
        if not built:
            built.append(plan.build(verify=False, time_limit=problem.deadline.remaining))
        return built[0]

    return Draft(plan.rows, build)


def drawn(model: Coins | Words, problem: StatedProblem, random: np.random.Generator) -> Draft:
    def build() -> Design:
        if model.rows * problem.n * model.density > _MOST_ONES:
            raise InputError(f"a design of {model.rows:,} x {problem.n:,} is too large to build")
        return Design(model.draw(problem.n, random), canonical=True)

    return Draft(model.rows, build)


def coins(rows: int, density: float) -> Coins:
    return Coins(whole_number("rows", rows), checked_density(density))


def checked_density(density: float) -> float:
    return real_number("density", density, below=1, positive=True)


def refuse_both(design: DesignLike | None, **knobs: float | None) -> None:
    for name, value in knobs.items():
        if design is not None and value is not None:
            raise InputError(f"give either a design or {name}, not both")


def affordable_rows(problem: StatedProblem, repeats: int | None) -> float:
    """The most rows that the budget should be spread over."""
    if problem.budget is None:
        return float("inf")
    if repeats is None:
        repeats = count_repeats(problem.components, _THRIFTY_ERROR, problem.model)
    return problem.budget // (whole_number("repeats", repeats) * queries_per_repeat(problem.model))


def choose_repeats(problem: StatedProblem, rows: int, repeats: int | None) -> int:
    """Enough to get the counts right and rule out a further vector, or what the budget allows."""
    cost = rows * queries_per_repeat(problem.model)
    if repeats is not None:
        repeats = whole_number("repeats", repeats)
        if problem.budget is not None and cost * repeats > problem.budget:
            raise InputError(f"{repeats} repeats of {rows:,} rows exceed the budget")
    else:
        repeats = count_repeats(problem.components, 1 - problem.confidence, problem.model, rows)
        repeats = max(repeats, math.ceil(audit_queries(problem) / cost))
        repeats = repeats if problem.budget is None else min(repeats, problem.budget // cost)
    if problem.budget is None and cost * repeats > ASTRONOMICAL:
        raise InputError(
            f"this method would ask {cost * repeats:.2g} queries ({rows:,} rows, {repeats:,} "
            "repeats); give it a budget, or use the method likelihood"
        )
    return repeats


def count_rows(
    problem: StatedProblem, design: Design, repeats: int, random: np.random.Generator
) -> Tally:
    sizes = (problem.components, repeats, problem.model)
    return tally(problem.ask, design, *sizes, random, problem.deadline, problem.progress)


def judged(
    problem: StatedProblem,
    family: Family,
    design: Design,
    counted: Tally,
    confidence: float,
    doubt: str = "",
    spoiled: int = 0,
) -> LearnedSupports:
    """``confidence`` holds only if there is no other ``doubt``, and the answers fit the model.

    An adversary may have ``spoiled`` so many rows, and could hide a rare vector in them.
    """
    model, counts = problem.model, family_counts(design.matrix, family)
    checked = Audit(1.0, None)
    if not (attacked := getattr(model, "adversarial", 0)):
        densities = np.diff(sparse.csr_array(design.matrix).indptr) / problem.n
        checked = audit(problem, counted, counts, densities)
    fit = counted.fit(counts, spoiled)
    if max(map(len, family)) > problem.sparsity:
        doubt = f"a support has more than {problem.sparsity} coordinates"
    elif checked.unexplained < _POOR_FIT:
        doubt = (
            "rows that meet no support got answers that the model does not explain: look for "
            + _CAUSES
        )
    elif fit < _POOR_FIT:
        doubt = f"the counts do not fit these supports: look for unequal weights, {_CAUSES}"
    elif len(set(family)) < len(family):
        doubt = doubt or "counts cannot tell vectors with the same support from a commoner one"
    confidence = 0.0 if doubt else max(0.0, confidence)
    if not doubt and confidence < problem.confidence:
        doubt = "too few repeats to be sure of the counts"
    if not (doubt or attacked) and (checked.smallest_share or 1) > problem.min_share:
        doubt = (
            f"a further vector with {100 * problem.min_share:.2g}% of the answers is not ruled out"
        )
    noisy = isinstance(model, MLR) and model.sigma
    return LearnedSupports(
        supports=family,
        queries=problem.ask.queries,
        status=Certainty.UNCERTAIN if doubt else Certainty.CONFIDENT,
        confidence=confidence,
        goodness_of_fit=min(fit, checked.unexplained),
        note=doubt,
        smallest_share=checked.smallest_share,
        smallest_coefficient=(getattr(model, "min_magnitude", None) or 1.0) if noisy else 0.0,
    )
