"""From a claim and a size to a plan, or to the reason that there is none."""

from __future__ import annotations

import math

from designkit.bounds import Bound, Impossible, fewest_rows
from designkit.constructions.recipe import Need, Recipe, registered
from designkit.design import Basis, Design
from designkit.planner.plans import Alternative, Plan, Room, basis_of, describe, ingredients
from designkit.planner.search import MAX_COLUMNS, RecipeSearch
from designkit.seeds import Seed
from verifiers.claims import Claim
from verifiers.deadline import DEFAULT_TIME_LIMIT, Progress
from verifiers.errors import InputError, whole_number

MAX_ROWS = 10**12
_RUNNERS_UP = 4


class NoKnownRecipe(InputError):
    """We know no way to make such a design, though one may exist.

    Examples
    --------
    >>> import designkit as dk
    >>> try:
    ...     dk.plan(dk.CoverFree(t=2), n=267, m=23)
    ... except dk.NoKnownRecipe as error:
    ...     print(str(error).partition(": ")[0])
    no known recipe for cff t=2 r=1 margin=1 with 267 columns has at most 23 rows
    """


def methods() -> list[str]:
    """The names that ``method`` takes."""
    return sorted({found.method for found in registered() if found.method})


def plan(
    claim: Claim,
    n: int | None = None,
    m: int | None = None,
    *,
    method: str | None = None,
    max_pool_size: int | None = None,
    max_pools_per_sample: int | None = None,
) -> Plan:
    """Choose the design with the fewest rows for ``n`` columns, or the most columns in ``m`` rows.

    Nothing is built. A design that is only likely to work is chosen only if no proved one is known,
    or if ``method`` asks for it.

    Parameters
    ----------
    claim : Claim
        The property, such as ``CoverFree(t=2)``.
    n, m : int, optional
        The columns, and the most rows. Give either, or both.
    method : str, optional
        Use only this construction, such as "reed-solomon". An unknown name gets a list of all.
    max_pool_size, max_pools_per_sample : int, optional
        The most ones in a row, and in a column.

    Returns
    -------
    Plan

    Raises
    ------
    Impossible
        If it is proved that no such design exists.
    NoKnownRecipe
        If we know none, though one may exist.
    InputError
        If an argument is not valid.

    Examples
    --------
    >>> import designkit as dk
    >>> plan = dk.plan(dk.CoverFree(t=2), m=23)
    >>> plan.columns, plan.most_columns
    (253, 267)
    """
    if not isinstance(claim, Claim):
        raise InputError(f"the claim must be one such as CoverFree(t=2), not {claim!r}")
    if n is None and m is None:
        raise InputError("give the number of columns (n) or of rows (m)")
    if method is not None and method not in methods():
        raise InputError(f"there is no method {method!r}; choose from {', '.join(methods())}")
    pool = _optional("max_pool_size", max_pool_size)
    weight = _optional("max_pools_per_sample", max_pools_per_sample)
    rows = _optional("m", m) or MAX_ROWS
    least = getattr(claim, "r", 1)
    columns = least if n is None else whole_number("n", n, least, MAX_COLUMNS)
    search, need = (
        RecipeSearch(),
        Need(claim, columns, pool or math.inf, weight or math.inf, False, method),
    )
    if n is None:
        need = need._replace(columns=_most_columns(search, need, rows))
    bound = fewest_rows(claim, need.columns, pool, weight, own_proofs=True)
    if bound.rows > rows:
        shown = f"{_asked(need)} needs at least {bound.rows:,} rows, by {bound.reason}"
        if m is None:  # such a design may well exist
            raise NoKnownRecipe(f"{shown}, and planning stops at {MAX_ROWS:,} rows")
        raise Impossible(shown)
    offers = search.offers(need)
    chosen = next((offer for offer in offers if offer.rows <= rows), None)
    if chosen is None:
        raise NoKnownRecipe(_nothing_fits(need, offers, rows, bound))
    others = [offer for offer in offers if offer is not chosen]
    return _explained(
        need, chosen, others, bound, Room(chosen.rows if m is None else rows, pool, weight)
    )


def generate(
    claim: Claim,
    n: int | None = None,
    m: int | None = None,
    *,
    method: str | None = None,
    max_pool_size: int | None = None,
    max_pools_per_sample: int | None = None,
    seed: Seed = 0,
    verify: bool | None = None,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    progress: Progress | None = None,
) -> Design:
    """Build the smallest design that we know for a claim.

    Parameters
    ----------
    claim : Claim
        The property, such as ``CoverFree(t=2)`` for up to two positives.
    n, m : int, optional
        The columns (samples), and the most rows (pools). Give either, or both.
    method : str, optional
        Use only this construction.
    max_pool_size, max_pools_per_sample : int, optional
        The most ones in a row, and in a column.
    seed : int or numpy.random.Generator
        For the constructions that are random.
    verify, time_limit, progress
        Whether and for how long the design is verified, as for ``Plan.build``.

    Returns
    -------
    Design
        Its ``provenance`` says how it was made, and what its claim rests on.

    Raises
    ------
    Impossible, NoKnownRecipe, InputError
        As for ``plan``.
    OutOfTime
        If ``verify=True`` and the time does not suffice.

    Examples
    --------
    >>> import designkit as dk
    >>> dk.generate(dk.CoverFree(t=2), n=68).shape
    (17, 68)
    """
    chosen = plan(
        claim,
        n,
        m,
        method=method,
        max_pool_size=max_pool_size,
        max_pools_per_sample=max_pools_per_sample,
    )
    return chosen.build(seed, verify, time_limit, progress)


def _optional(name: str, value: int | None) -> int | None:
    return None if value is None else whole_number(name, value, maximum=MAX_ROWS)


def _most_columns(search: RecipeSearch, need: Need, rows: int) -> int:
    """If nothing fits, the fewest columns, so that the caller finds out why."""
    proved = search.most_columns(need, rows, lambda offer: offer.basis is not Basis.PROBABLE)
    if need.method or not proved:
        return search.most_columns(need, rows, lambda offer: True) or need.columns
    return proved


def _asked(need: Need) -> str:
    return f"{need.goal} with {need.columns:,} column{'s' * (need.columns > 1)}"


def _nothing_fits(need: Need, offers: list[Recipe], rows: int, bound: Bound) -> str:
    asked = _asked(need)
    asked += f" by the method {need.method}" if need.method else ""
    asked += " within these limits" if min(need.max_pool_size, need.max_weight) < math.inf else ""
    if offers and (known := min(offer.rows for offer in offers)) <= MAX_ROWS:
        return (
            f"no known recipe for {asked} has at most {rows:,} rows: "
            f"the smallest has {known:,}, and the lower bound is {bound.rows:,}"
        )
    if not need.method and need.max_pool_size == need.max_weight == math.inf:
        asked += f" in at most {rows:,} rows"
    return f"no known recipe gives {asked}, though we cannot prove it impossible"


def _explained(need: Need, chosen: Recipe, others: list[Recipe], bound: Bound, room: Room) -> Plan:
    others = sorted((o for o in others if o.rows <= MAX_ROWS), key=lambda offer: offer.rows)
    sources = dict.fromkeys(s for part in ingredients(chosen) for s in part.source.split("; ") if s)
    return Plan(
        claim=need.goal,
        rows=chosen.rows,
        columns=need.columns,
        method=chosen.method,
        recipe=describe(chosen),
        source="; ".join(sources),
        basis=basis_of(chosen),
        failure_probability=chosen.failure_probability,
        max_pool_size=min(chosen.pool_size, need.columns),
        max_pools_per_sample=chosen.weight,
        lower_bound=bound,
        runners_up=tuple(
            Alternative(other.method, other.rows, basis_of(other), describe(other))
            for other in others[:_RUNNERS_UP]
        ),
        note=_note(need, chosen, others, bound),
        _chosen=chosen,
        _room=room,
    )


def _note(need: Need, chosen: Recipe, others: list[Recipe], bound: Bound) -> str:
    notes = []
    if chosen.method == "identity" and not need.method:
        known = "" if chosen.rows == bound.rows else " that we know"
        notes.append(f"Testing each item alone is the best{known}: pooling saves no rows here.")
    elif chosen.rows == bound.rows:
        notes.append("No design has fewer rows.")
    if chosen.failure_probability == 1:
        notes.append("At this size nothing promises that the claim holds.")
    elif chosen.basis is Basis.PROBABLE:
        notes.append("This design is not proved to hold.")
    elif others and others[0].rows < chosen.rows:
        notes.append(f"The method {others[0].method} needs fewer rows, but is only likely to work.")
    if need.columns == MAX_COLUMNS:
        notes.append("Planning stops at this many columns.")
    return " ".join(notes)
