"""[P21] Theorem 1: count the rows of a resolvable design in one round, and decode the counts."""

import math
from fractions import Fraction

import numpy as np
from scipy import sparse

import designkit as dk
from designkit.constructions.tails import least
from designkit.design_like import DesignLike
from recover.decoding import Decoding, decode
from recover.learning import LearnedSupports
from recover.learning.problem import StatedProblem
from recover.learning.results import nothing_learned
from recover.models import MLR
from recover.papers import schemes
from recover.papers.counting import rounded
from recover.papers.scales import chance_of_at_least
from verifiers.errors import InputError
from verifiers.verdict import as_family

_PROOF_SECONDS = 5
_CHECK_ROWS = 20
# For each unit of log odds, where only rows that meet no support rule out a vector.
_IDLE_CHECKS = 12
_DOUBTS = {
    "unique": "",
    "ambiguous": "another family fits the counts as well as the errors allow",
    "inconsistent": "no family fits the counts: one is wrong by chance, or the stated facts are",
    "unproved": "it is not proved that only this family fits the counts",
}


def resolvable(
    problem: StatedProblem,
    *,
    repeats: int | None = None,
    design: DesignLike | None = None,
    rows: int | None = None,
    density: float | None = None,
    prove: bool = True,
) -> LearnedSupports:
    """Any family of supports, even against an adversary.

    The design is the planner's, or ``design``, or ``rows`` random rows of ``density``, each counted
    with ``repeats``. Only the first is known to tell all families apart. With the others the
    decoder has to prove that this family has no rival, which ``prove=False`` skips.
    """
    random = np.random.default_rng(problem.seed)
    spoilable = _spoilable_share(problem)
    schemes.refuse_both(design, rows=rows, density=density)
    claim = None
    if design is not None:
        draft = schemes.given(design, problem)
    else:
        if rows is None:
            sizes = {"components": problem.components, "sparsity": problem.sparsity}
            claim = dk.Resolvable(**sizes, alpha=spoilable or None)
            draft = _planned(claim, problem, random)
            rows = int(max(1, min(draft.rows, schemes.affordable_rows(problem, repeats))))
        if claim is None or rows < draft.rows or density is not None:
            density = 1 / (problem.sparsity + 1) if density is None else density
            claim, draft = None, schemes.drawn(schemes.coins(rows, density), problem, random)
    if not (repeats := schemes.choose_repeats(problem, draft.rows, repeats)):
        return nothing_learned(problem.ask.queries, "the budget is too small to ask each row once")
    built = draft.build()
    tally = schemes.count_rows(problem, built, repeats, random)

    counts = rounded(tally.estimates)
    spoiled = math.floor(spoilable * len(counts))
    unlucky, risk = _unlucky_rows(len(counts), tally.error, 1 - problem.confidence)
    found = _decoded(problem, built, counts, spoiled + unlucky, prove=False)
    # The planner's design corrects the spoiled rows, so a family within them has no rival.
    if claim and built.provenance.basis and not unlucky and found.cost <= spoiled:
        doubt, risk = "", risk + (built.provenance.failure_probability or 0)
    else:
        if prove:
            proved = _decoded(problem, built, counts, spoiled + unlucky, prove=True)
            found = proved if proved.cost <= found.cost else found
        doubt = _DOUBTS[found.status]
    return schemes.judged(
        problem, as_family(found.supports), built, tally, 1 - risk, doubt, spoiled
    )


def _planned(
    claim: dk.Resolvable, problem: StatedProblem, random: np.random.Generator
) -> schemes.Draft:
    """A tight design fits almost any counts, so a few random rows are added to test the facts."""
    try:
        draft = schemes.planned(claim, problem)
    except (dk.Impossible, dk.NoKnownRecipe) as error:
        raise InputError(f"this method needs a design that is {claim}: {error}") from None
    if claim.alpha:  # it has rows to spare, and more would raise the adversary's budget
        return draft

    surprise = -math.log(1 - problem.confidence)
    rows, density = max(_CHECK_ROWS, round(_CHECK_ROWS * surprise / 4)), 1 / (problem.sparsity + 1)
    if isinstance(problem.model, MLR) and problem.model.sigma:
        rows = math.ceil(_IDLE_CHECKS * surprise * problem.components / 2)
        density = 1.5 / (problem.components * problem.sparsity + 2)

    def build() -> dk.Design:
        design = draft.build()
        checks = schemes.coins(rows, density).draw(problem.n, random)
        kept = dk.Provenance(
            basis=design.provenance.basis,
            failure_probability=design.provenance.failure_probability,
        )
        return dk.Design(sparse.vstack([design.matrix, checks]), provenance=kept)

    return schemes.Draft(draft.rows + rows, build)


def _spoilable_share(problem: StatedProblem) -> Fraction:
    """Lemma 2: the adversary can spoil the counts of at most this share of the rows, alpha."""
    share = 16 * problem.components * Fraction(str(getattr(problem.model, "adversarial", 0)))
    if share >= Fraction(1, 2):
        most = 32 * problem.components
        raise InputError(f"this method needs an adversary who flips under 1/{most} of the answers")
    return share


def _unlucky_rows(rows: int, error: float, failure: float) -> tuple[int, float]:
    """The most counts that chance gets wrong, and the probability, within ``failure``, of more."""
    too_many = least(lambda wrong: bool(chance_of_at_least(wrong, rows, error) <= failure))
    too_many = too_many or rows + 1
    return too_many - 1, float(chance_of_at_least(too_many, rows, error))


def _decoded(
    problem: StatedProblem, design: dk.Design, counts: np.ndarray, errors: int, prove: bool
) -> Decoding:
    seconds = min(problem.deadline.remaining, _PROOF_SECONDS if prove else math.inf)
    return decode(
        design,
        counts,
        problem.components,
        problem.sparsity,
        errors=errors,
        prove=prove,
        time_limit=seconds,
        seed=problem.seed,
    )
