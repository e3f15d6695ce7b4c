"""``plan`` and ``solve``: the rounds of the likelihood method, with files for an oracle."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from msgspec.structs import asdict, replace

from designkit.files import PathLike
from designkit.seeds import Seed
from recover.experiments.answers import Answers
from recover.experiments.folder import Folder
from recover.experiments.records import Facts, Round
from recover.folders import new_tag
from recover.learning.limits import Entries
from recover.learning.problem import MIN_SHARE, Weights, checked_problem, no_oracle
from recover.learning.results import Certainty, LearnedSupports
from recover.learning.transcript import Transcript
from recover.likelihood.assumptions import assumptions_for
from recover.likelihood.rounds import first_queries, review
from recover.likelihood.schedule import first_entries, first_round
from recover.models import CLASSIFIERS, MLC, Model
from verifiers.errors import InputError, OutOfTime

SPARSE_FROM = 10_000
"""Queries in more dimensions are written sparsely; a spreadsheet has only 16,384 columns."""
_ANNOUNCED_BYTES = 10**7
_REVISABLE = ["components", "sparsity", "weights", "min_share", "budget", "rounds", "confidence"]


class Standing(LearnedSupports, frozen=True, kw_only=True):
    """What the answers so far show: a ``LearnedSupports`` whose ``queries`` counts the answers.

    Attributes
    ----------
    gaps : int
        The queries that were passed over.
    next_queries : int
        How many queries await their answers, or 0 if the experiment is over.
    queries_file, answers_file : Path or None
        Where those queries are, and where their answers go.
    size : int
        After ``plan``, about how many bytes the first round's files take.

    Examples
    --------
    >>> import recover
    >>> recover.experiments.plan("unmade", n=50, budget=900, rounds=1, dry_run=True).next_queries
    900
    """

    gaps: int = 0
    next_queries: int = 0
    queries_file: Path | None = None
    answers_file: Path | None = None
    size: int = 0


def plan(
    folder: PathLike,
    n: int,
    components: int | None = None,
    sparsity: int | None = None,
    *,
    model: Model = CLASSIFIERS,
    weights: Weights = None,
    min_share: float = MIN_SHARE,
    entries: Entries = "signed",
    max_entry: float | None = None,
    budget: int | None = None,
    rounds: int | None = None,
    confidence: float = 0.99,
    seed: Seed = 0,
    sparse: bool | None = None,
    dry_run: bool = False,
) -> Standing:
    """Write the first round's plan, queries and blank answers to a new folder.

    A size above 10 MB is logged before anything is written.

    Parameters
    ----------
    folder : str or Path
    n, components, sparsity, model, weights, min_share, entries, max_entry
        As for ``recover.learn_supports``.
    budget, rounds, confidence, seed
        Likewise.
    sparse : bool, optional
        Whether a query is written as pairs of coordinate and value; by default, past n = 10,000.
    dry_run : bool
        Write nothing, and only work out the number of queries and their size.

    Returns
    -------
    Standing

    Raises
    ------
    InputError
        If an argument is out of range, or the folder is in use or cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> import recover
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     recover.experiments.plan(folder, n=20, entries="binary").queries_file.name
    'queries-1.csv'
    """
    problem = checked_problem(
        no_oracle,
        n=n,
        components=components,
        sparsity=sparsity,
        model=model,
        weights=weights,
        min_share=min_share,
        entries=entries,
        max_entry=max_entry,
        budget=budget,
        rounds=rounds,
        confidence=confidence,
        seed=seed,
    )
    facts, files = Facts.of(problem), Folder(folder)
    assumed, sparse = (
        assumptions_for(facts.problem()),
        n > SPARSE_FROM if sparse is None else sparse,
    )
    count, non_zero = first_round(assumed), first_entries(assumed)
    # An entry takes 8 bytes in the plan and 4 or 5 as text, to which a sparse file adds its place.
    size = 50 * count + 12 * non_zero + ((len(str(n)) + 2) * non_zero if sparse else 2 * count * n)
    waiting = replace(_nothing("no query has been answered"), next_queries=count, size=size)
    if dry_run:
        return waiting
    files.refuse_used()
    if size > _ANNOUNCED_BYTES:
        what = f"{count:,} queries with {non_zero:,} non-zero entries"
        logging.getLogger("designkit").warning("Writing %s: about %d MB.", what, size // 10**6)
    first = Round(1, new_tag(), facts, first_queries(problem), None, bool(sparse))
    with files.locked():
        files.refuse_used()
        files.add(first)
    return _awaiting(waiting, files, first)


def solve(
    folder: PathLike,
    answers: PathLike | Iterable[PathLike] = (),
    *,
    sheet: str | None = None,
    advance: bool = True,
    time_limit: float | None = None,
    components: int | None = None,
    sparsity: int | None = None,
    min_share: float | None = None,
    budget: int | None = None,
    rounds: int | None = None,
    confidence: float | None = None,
    flip: float | None = None,
    adversarial: float | None = None,
    sigma: float | None = None,
    min_magnitude: float | None = None,
    outliers: float | None = None,
    estimate: Iterable[str] = (),
) -> Standing:
    """Judge all the answers, and plan another round if one is needed and allowed.

    Parameters
    ----------
    folder : str or Path
        Made by ``plan``. Its tables whose names begin with "answers" are read.
    answers : path or iterable of paths
        Further tables of answers, whose content is then kept in the folder.
    sheet : str, optional
        The sheet of ``answers`` to read, if a workbook has several.
    advance : bool
        Whether a further round may be planned.
    time_limit : float, optional
    components, sparsity, min_share, budget, rounds, confidence : optional
        New values, which the next round's plan remembers.
    flip, adversarial, sigma, min_magnitude, outliers : float, optional
        The same for the fields of the model.
    estimate : iterable of str
        Stated facts to take back, such as "components", "weights" or "flip".

    Returns
    -------
    Standing

    Raises
    ------
    InputError
        If a plan is damaged, or an answer is malformed or belongs to another plan.

    Examples
    --------
    >>> import tempfile
    >>> import recover
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = recover.experiments.plan(folder, n=20)
    ...     recover.experiments.solve(folder).note
    'no query has been answered'
    """
    revised = {"components": components, "sparsity": sparsity, "min_share": min_share}
    revised |= {"budget": budget, "rounds": rounds, "confidence": confidence, "flip": flip}
    revised |= {"adversarial": adversarial, "sigma": sigma, "min_magnitude": min_magnitude}
    revised = {k: v for k, v in (revised | {"outliers": outliers}).items() if v is not None}
    revised |= dict.fromkeys([estimate] if isinstance(estimate, str) else estimate)
    return _solve(Folder(folder), answers, sheet, advance, time_limit, revised)


def _solve(
    files: Folder,
    answers: PathLike | Iterable[PathLike],
    sheet: str | None,
    advance: bool,
    time_limit: float | None,
    revised: Mapping[str, float | None],
) -> Standing:
    files.refuse_unplanned()
    with files.locked():
        rounds = files.rounds()
        last, facts = rounds[-1], _revised(rounds[-1].facts, revised)
        problem, collected = facts.problem(time_limit), _collect(files, rounds, answers, sheet)
        waiting = last if np.isnan(collected.to(last)).all() else None
        answered, transcript = rounds[:-1] if waiting else rounds, Transcript.empty(facts.n)
        for planned in answered:
            transcript = transcript.extended(planned.queries, collected.to(planned))
        standing, given = _nothing("no query has been answered"), len(transcript) - transcript.gaps
        if given:
            # From the last answered round's start, the same answers give the same result.
            start = answered[-1].estimate if facts == answered[-1].facts else None
            try:
                outcome = review(problem, transcript, len(answered), start, estimates=True)
            except OutOfTime:
                return replace(_nothing("time ran out"), queries=given)
            standing = Standing(
                **asdict(replace(outcome.result, queries=given)), gaps=transcript.gaps
            )
            if standing.status == Certainty.CONFIDENT:
                return standing
            if advance and not waiting and outcome.queries is not None:
                aimed = outcome.queries, outcome.estimate, last.sparse_file
                waiting = Round(len(answered) + 1, new_tag(rounds[0].tag), facts, *aimed)
                files.add(waiting)
        if waiting is None:
            return standing
        files.hand_out(waiting)
    return _awaiting(standing, files, waiting)


def _collect(
    files: Folder, rounds: list[Round], paths: PathLike | Iterable[PathLike], sheet: str | None
) -> Answers:
    """Nothing is kept unless every file is sound."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    collected = Answers(rounds)
    new: dict[str, float] = {}
    named = {Path(path).resolve() for path in paths}
    for own in files.answers_files():
        collected.read(own, sheet if own.resolve() in named else None)
    for path in paths:
        new |= collected.read(path, sheet)
    if new:
        files.keep(new)
    return collected


def _revised(facts: Facts, revised: Mapping[str, float | None]) -> Facts:
    stated, noise = asdict(facts), asdict(facts.model)
    unread = (
        {"sigma", "link"} if isinstance(facts.model, MLC) else set()
    )  # only a simulation reads it
    allowed = [*_REVISABLE, *(name for name in noise if name not in unread)]
    for name, value in revised.items():
        if name not in allowed:
            raise InputError(f"this plan can revise {', '.join(allowed)}, but not {name}")
        (noise if name in noise else stated)[name] = value
    stated["model"] = type(facts.model)(**noise)
    return Facts.of(Facts(**stated).problem())


def _nothing(note: str) -> Standing:
    return Standing(
        supports=(), queries=0, status=Certainty.UNCERTAIN, confidence=0.0, rounds=0, note=note
    )


def _awaiting(standing: Standing, files: Folder, planned: Round) -> Standing:
    return replace(
        standing,
        next_queries=planned.queries.shape[0],
        queries_file=files.queries_file(planned.number),
        answers_file=files.answers_file(planned.number),
    )
