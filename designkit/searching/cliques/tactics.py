"""The orbit search for codes with heavy words, whose subsets are too many to tabulate."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from numpy.random import Generator

from designkit.searching.cliques.coder import Coder
from designkit.searching.groups.families import random_group
from designkit.searching.groups.neighbours import neighbour_group
from designkit.searching.groups.permutations import (
    Group,
    generate,
    random_subgroup,
)
from designkit.searching.packing.shapes import Shape
from designkit.searching.restriction import related_group, restrict_rows
from designkit.searching.trials import Candidate, Tactic, Trial, from_ones, origin, under
from designkit.searching.words import to_ones, to_words
from verifiers.deadline import Deadline

_ORIGIN = "orbit search"
_WORDS = 120_000  # drawn for a glance at a group: about 8 ms
_MOST_ORDER = 6000
_GLANCE, _WORK = 2 * 10**7, 10**8  # steps: about 3 and 15 ms
_GROUPS_A_TRIAL = 20
_MOST_SEARCHES = 40


def tactics(options: list[Shape], parents: Mapping[str, Candidate]) -> Iterator[Tactic]:
    """Fresh groups for each shape, and a new start from each parent."""
    for shape in options:
        yield Tactic(f"cliques {shape}", 2 / len(options), partial(_explore, shape, None))
        for name, parent in parents.items():
            if abs(np.median([len(column) for column in parent.base]) - shape.weight) <= 1:
                share = (0.6 if name == "best" else 0.15) / len(options)
                yield Tactic(f"cliques {shape} {name}", share, partial(_rework, shape, parent))
                if parent.order > 4:
                    run = partial(_explore, shape, parent)
                    yield Tactic(f"cliques {shape} near {name}", share, run)


def _explore(shape: Shape, parent: Candidate | None, trial: Trial) -> Candidate | None:
    """Glance at a few groups, climb from the best, and stay if it keeps up with the record."""
    random, deadline = np.random.default_rng(trial.seed), Deadline(trial.seconds)
    most = min(max(2 * trial.columns, 100), _MOST_ORDER)
    least = min(trial.columns // 30 + 2, most // 12)
    best = None
    for turn in range(_GROUPS_A_TRIAL):
        if best and turn >= _GROUPS_A_TRIAL // (4 if parent else 2):
            group = neighbour_group(best.group, shape.rows, least, most, random)
        else:
            group = _first_group(shape, parent, least, most, random)
        coder = Coder(shape, group)
        coder.draw(_WORDS, random)
        coder.improve(_GLANCE, random)
        best = best if best and best.size > coder.size else coder
        if deadline.expired:
            break
    assert best
    _persist(best, trial.record, 2, random, deadline)
    return _candidate(best, _ORIGIN + under(best.group.order))


def _first_group(
    shape: Shape, parent: Candidate | None, least: int, most: int, random: Generator
) -> Group:
    if parent:
        group = related_group(parent, shape.rows, least, most, random)
    else:
        group = random_group(shape.rows, least, most, random, loose=random.random() < 0.5)
    is_balanced = 2 * shape.weight == shape.rows
    return _with_complements(group, random) if is_balanced and random.random() < 0.6 else group


def _with_complements(group: Group, random: Generator) -> Group:
    """Complementing alone, or along with some generators: two further points record it."""
    rows = group.degree
    moves = np.vstack([group.generators, np.arange(rows)])
    flips = random.integers(2, size=len(moves)) * (random.random() < 0.3)
    flips[-1] = not flips[:-1].any()
    return generate(np.column_stack([moves, rows + flips, rows + 1 - flips])) or group


def _persist(
    coder: Coder, record: int, patience: int, random: Generator, deadline: Deadline
) -> None:
    """Search on while the code grows or keeps up with the record, and list more orbits."""
    idle, draws = 0, [3 * _WORDS, 10 * _WORDS]
    for _ in range(_MOST_SEARCHES):
        share = coder.size / max(record, 1)
        allowed = patience * (share > 0.7) + 2 * (share > 0.85) + 8 * (share > 0.93)
        if idle >= (min(allowed, 2) if coder.is_exhaustive else allowed) or deadline.expired:
            return
        if draws and (len(draws) == 2 or (share > 0.85 and not coder.is_exhaustive)):
            coder.draw(draws.pop(0), random)
        before = coder.size
        coder.improve(_WORK, random)
        idle = idle + 1 if coder.size == before else 0


def _rework(shape: Shape, parent: Candidate, trial: Trial) -> Candidate | None:
    """Fit a code to these rows, keep some of its symmetry, and search from it while that pays."""
    random, deadline = np.random.default_rng(trial.seed), Deadline(trial.seconds)
    moves = np.array(parent.generators, np.int32).reshape(-1, parent.rows)
    least = int(max(parent.order, 8) ** random.uniform(-0.1, 1))
    group = random_subgroup(moves, least, max(2 * least, 1), random)
    ones, group = restrict_rows(parent.ones(), group, shape.rows, random, shape.weight)
    coder = Coder(shape, group)
    coder.start_from(to_words(ones))
    coder.draw(_WORDS, random)
    coder.improve(_GLANCE, random)
    _persist(coder, trial.record, 1, random, deadline)
    step = f"extended on {shape.rows} rows{under(group.order)}"
    return _candidate(coder, f"{origin(parent.recipe)}; {step}", parent.source)


def _candidate(code: Coder, recipe: str, source: str = "") -> Candidate | None:
    """Only the symmetries that permute the rows, and do not complement, are recorded."""
    group, rows = code.group, code.shape.rows
    if not code.size:
        return None
    if group.degree > rows:
        plain = group.elements[group.elements[:, rows] == rows, :rows]
        group = random_subgroup(plain, len(plain), len(plain), np.random.default_rng(0))
    return from_ones(to_ones(code.words, rows), recipe, source, group.generators, group.order)
