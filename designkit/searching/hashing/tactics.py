"""The orbit search for separable matrices and Sidon sets: try new groups, or extend a design."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TypeGuard

import numpy as np
from numpy.random import Generator

from designkit.searching.groups.families import random_group
from designkit.searching.groups.neighbours import neighbour_group
from designkit.searching.groups.permutations import Group, random_subgroup, trivial
from designkit.searching.hashing.collector import MAX_COMBINATIONS, Collector, combinations
from designkit.searching.restriction import restrict_rows
from designkit.searching.trials import Candidate, Tactic, Trial, from_ones, origin, under
from designkit.searching.words import MAX_WORD_ROWS, draw_words, to_ones, to_words
from verifiers.conditions import Condition, Distance
from verifiers.deadline import Deadline

_ORIGIN = "orbit search"
_USUAL_WORK = 10**8  # look-ups: about half a second
_MOST_WORDS = 2 * 10**6  # more could not be offered in a trial


def can_hash(condition: Condition, size: tuple[int, int]) -> TypeGuard[Distance]:
    """Whether the condition asks for distinct unions or sums, and few enough of them."""
    return size[0] <= MAX_WORD_ROWS and combinations(condition, size[1]) <= MAX_COMBINATIONS


def prescribed(condition: Distance, group: Group) -> Tactic:
    """Search under the user's group alone."""
    return Tactic("hashing", 1, partial(_explore, condition, group=group), steady=True)


def tactics(
    condition: Distance, size: tuple[int, int], parents: Mapping[str, Candidate]
) -> Iterator[Tactic]:
    """Fresh groups, and a new start from each parent."""
    rows, columns = size
    yield Tactic("hashing groups", 3, partial(_explore, condition), steady=True)
    for name, parent in parents.items():
        if parent.rows <= MAX_WORD_ROWS:
            expected = parent.columns * 0.75 ** max(parent.rows - rows, 0)
            share = (1.5 if name == "best" else 0.5) * min(1, expected / columns) ** 6
            run = partial(_extend, condition, parent)
            yield Tactic(f"hashing from {name}", share, run, steady=True)


def _work(condition: Distance, columns: int) -> float:
    """Filling the table takes 5 steps a key, and is to be a small part."""
    keys = combinations(condition, columns)
    return max(min(_USUAL_WORK, 10**6 + 20_000 * keys), 100 * keys)


def _explore(condition: Distance, trial: Trial, group: Group | None = None) -> Candidate | None:
    """Fill up greedily under several groups, and go on with swaps under the best few."""
    random, deadline = np.random.default_rng(trial.seed), Deadline(trial.seconds)
    columns = max(trial.columns, trial.record)
    work = _work(condition, columns)
    glance = max(work / 40, 25 * combinations(condition, columns))
    tried: list[tuple[Collector, np.ndarray]] = []
    for _ in range(math.ceil(work / 3 / (glance + 10**6))):
        chosen = group or _group(condition, trial.rows, columns, random)
        if not group and len(tried) == 3 and condition.components == 1 and random.random() < 0.4:
            chosen = neighbour_group(tried[0][0].group, trial.rows, 2, columns, random)
        collector = Collector(condition, trial.rows, chosen)
        words = _words(collector, _usual_weights(condition, trial.rows, random), glance, random)
        collector.start_from(words[:0], columns)
        collector.collect(words, glance / 2, False, random, deadline)
        collector.collect(words, glance / 2, True, random, deadline)
        tried = sorted([*tried, (collector, words)], key=lambda pair: -pair[0].size)[:3]
        if deadline.expired:
            break
    for collector, words in tried:
        for pace, share in ((0.75, 0.15), (0.88, 0.3), (0.95, 0.6)):
            if collector.size >= pace * max(trial.record, *(other.size for other, _ in tried)):
                collector.collect(words, work * share, True, random, deadline)
    best = max((collector for collector, _ in tried), key=lambda collector: collector.size)
    return _candidate(best, _ORIGIN + under(best.group.order))


def _extend(condition: Distance, parent: Candidate, trial: Trial) -> Candidate | None:
    """Fit a design to these rows, keep some of its symmetry, and swap words in."""
    random, deadline = np.random.default_rng(trial.seed), Deadline(trial.seconds)
    work, ones = _work(condition, trial.columns), parent.ones()
    moves = np.array(parent.generators, np.int32).reshape(-1, parent.rows)
    least = int(max(parent.order, 8) ** random.uniform(-0.4, 1.2))
    group = random_subgroup(moves, least, max(2 * least, 1), random)
    ones, group = restrict_rows(ones, group, trial.rows, random)
    collector = Collector(condition, trial.rows, group)
    collector.start_from(random.permutation(to_words(ones)), max(len(ones), trial.columns))
    usual = round(parent.ones().sum(axis=1).mean())
    lightest = 0 if random.random() < 0.5 else usual - 1
    words = _words(collector, range(lightest, usual + 2), work, random)
    collector.collect(words, work / 4, False, random, deadline)
    collector.collect(words, work, True, random, deadline)
    step = f"extended on {trial.rows} rows{under(group.order)}"
    return _candidate(collector, f"{origin(parent.recipe)}; {step}", parent.source)


def _group(condition: Distance, rows: int, columns: int, random: Generator) -> Group:
    """For sums, odd orders do best: under an involution g, the sums a + g(a) have few values."""
    if columns < 100 and random.random() < 0.1:
        return trivial(rows)
    adds = condition.components > 1
    most = max(columns // (4 if adds else 1), 8)
    least = max(2, min(columns // (120 if adds else 20), 2 * rows))
    for _ in range(30 if adds and (columns > 200 or random.random() < 0.6) else 1):
        if (group := random_group(rows, least, most, random)).order % 2:
            break
    return group


def _usual_weights(condition: Distance, rows: int, random: Generator) -> range:
    """A union of t columns tells most when it has about half the rows, or a little more."""
    middle = max(1, round(rows / (condition.sparsity + 1) * random.uniform(0.8, 1.1)))
    return range(middle - random.choice([0, 0, 1]), middle + random.choice([1, 1, 2]))


def _words(collector: Collector, weights: range, work: float, random: Generator) -> np.ndarray:
    """Sums do not care for weight, since complementing a row keeps them distinct."""
    rows, group = collector.rows, collector.group
    most = int(min(work / 15, _MOST_WORDS))
    if collector.condition.components > 1:
        if group.order == 1 and 2**rows <= most:
            return random.permutation(2**rows).astype(np.uint64)
        count = min(most, 4 * 2**rows // group.order + 50)
        return random.integers(2**rows, size=count, dtype=np.uint64)
    share = most // len(weights)
    parts = [draw_words(group, rows, min(weight, rows), share, random) for weight in weights]
    return random.permutation(np.concatenate(parts))


def _candidate(collector: Collector, recipe: str, source: str = "") -> Candidate | None:
    ones, group = to_ones(collector.words, collector.rows), collector.group
    return from_ones(ones, recipe, source, group.generators, group.order) if len(ones) else None
