"""A proof checker that shares nothing with the SAT solver.

It takes DRAT proofs whose every lemma follows by unit propagation (the DRUP subset), as CaDiCaL's
and Glucose's do: assuming the lemma false must lead to a conflict. The last lemma is empty.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from verifiers.compiled import kernel, raised, stop_flag, subroutine
from verifiers.deadline import Deadline, run_until

_INVALID, _VALID, _STOPPED = range(3)
_INSTANT_LITERALS = 20_000
_DELETION = 2**40
_FALSE = 1


class _Clauses(NamedTuple):
    """Variable v is literal 2v and its negation is 2v + 1. Clause c has watches 2c and 2c + 1.

    Variable 0 is true, so a repeated literal can be overwritten with its negation.
    """

    literals: np.ndarray
    starts: np.ndarray  # [clause] each ends one before the next starts
    deleted: np.ndarray
    first_watch: np.ndarray  # [literal] a linked list of watches, ended by -1
    watches: np.ndarray  # [watch] the next one, and another literal of its clause
    true: np.ndarray  # [literal]
    trail: np.ndarray  # the true literals, in order


def check_refutation(
    clauses: Sequence[Sequence[int]], proof: Sequence[str], deadline: Deadline
) -> bool | None:
    """Whether the lines of ``proof`` show ``clauses`` unsatisfiable; ``None`` if time ran out."""
    given = np.fromiter(chain.from_iterable((*clause, 0) for clause in clauses), np.int64)
    variables = int(np.abs(given).max(initial=0))
    try:
        derived = np.fromstring(" ".join(proof).replace("d", f"{_DELETION} "), np.int64, sep=" ")
    except ValueError:
        return False
    numbers = np.concatenate([given, derived])
    starts = np.concatenate([[0], np.flatnonzero(numbers == 0) + 1])
    is_deletion = numbers[starts[:-1]] == _DELETION
    numbers[starts[:-1][is_deletion]] = 0
    in_range = numbers.min(initial=0) >= -variables and numbers.max(initial=0) <= variables
    if not in_range or 1 not in np.diff(starts[len(clauses) :]):
        return False

    stop = stop_flag()
    store = _Clauses(
        literals=(2 * np.abs(numbers) + (numbers < 0)).astype(np.int32),
        starts=starts,
        deleted=np.zeros(len(starts), bool),
        first_watch=np.full(2 * variables + 2, -1, np.int32),
        watches=np.empty((2 * len(starts), 2), np.int32),
        true=np.arange(2 * variables + 2) == 0,
        trail=np.empty(variables + 1, np.int32),
    )
    steps = _steps(store, is_deletion, len(clauses))

    def replay() -> int:
        return _replay(store, steps, len(clauses), stop)

    instant = len(numbers) < _INSTANT_LITERALS
    outcome = replay() if instant else run_until(deadline, [replay], lambda: stop.fill(1))[0]
    return None if outcome == _STOPPED else outcome == _VALID


def _steps(store: _Clauses, is_deletion: np.ndarray, given: int) -> np.ndarray:
    """A step adds clause number ``step`` or, if negative, deletes clause number ``~step``.

    Deleting a lemma only saves time, so matching it by a hash, or not at all, is sound.
    """
    mixed = store.literals.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    hashes = np.add.reduceat(mixed ^ mixed >> np.uint64(29), store.starts[:-1]).tolist()
    steps, lemmas = list(range(given)), {}
    for line, deletes in enumerate(is_deletion[given:].tolist(), given):
        if not deletes:
            lemmas[hashes[line]] = line
            steps.append(line)
        elif hashes[line] in lemmas:
            steps.append(~lemmas.pop(hashes[line]))
    return np.array(steps)


@kernel
def _replay(store: _Clauses, steps: np.ndarray, given: int, stop: np.ndarray) -> int:
    literals, starts, deleted, first_watch, watches, true, trail = store
    fixed, last_seen_in = np.int64(0), np.full(len(true), -1)
    for clause in steps:
        if raised(stop):
            return _STOPPED
        if clause < 0:
            deleted[~clause] = True
            continue
        # Move the literals that are not false to the front, where the watches go.
        start, free, satisfied = starts[clause], 0, False
        for at in range(start, starts[clause + 1] - 1):
            literal = literals[at]
            satisfied |= true[literal] or last_seen_in[literal ^ 1] == clause
            if last_seen_in[literal] == clause:
                literals[at] = _FALSE
            elif not true[literal ^ 1]:
                literals[at], literals[start + free] = literals[start + free], literal
                free += 1
            last_seen_in[literal] = clause
        if satisfied:
            continue
        if clause >= given and not _is_implied(store, start, free, fixed):
            return _INVALID
        if free == 0:
            return _VALID
        if free == 1:
            true[literals[start]], trail[fixed] = True, literals[start]
            fixed, conflict = _propagate(store, fixed, fixed + 1)
            if conflict:
                return _VALID
        else:
            for side in range(2):
                watch, literal = 2 * clause + side, literals[start + side]
                watches[watch, 0], first_watch[literal] = first_watch[literal], watch
                watches[watch, 1] = literals[start + 1 - side]
    return _INVALID


@subroutine
def _is_implied(store: _Clauses, start: int, free: int, fixed: int) -> bool:
    for at in range(free):
        negation = store.literals[start + at] ^ 1
        store.true[negation], store.trail[fixed + at] = True, negation
    height, conflict = _propagate(store, fixed, fixed + free)
    for at in range(fixed, height):
        store.true[store.trail[at]] = False
    return conflict


@subroutine
def _propagate(store: _Clauses, done: int, height: int) -> tuple[int, bool]:
    """Extend the trail by unit propagation; return its height and whether a clause is false."""
    literals, starts, deleted, first_watch, watches, true, trail = store
    while done < height:
        falsified = trail[done] ^ 1
        done += 1
        previous, watch = -1, first_watch[falsified]
        while watch >= 0:
            following, clause = watches[watch, 0], watch >> 1
            stays = not deleted[clause]
            if stays and not true[watches[watch, 1]]:
                start, end = starts[clause], starts[clause + 1] - 1
                other = watches[watch, 1] = literals[start + 1 - (watch & 1)]
                if not true[other]:
                    at = start + 2
                    while at < end and true[literals[at] ^ 1]:
                        at += 1
                    if at < end:
                        moved = literals[at]
                        literals[start + (watch & 1)], literals[at] = moved, falsified
                        watches[watch, 0], first_watch[moved] = first_watch[moved], watch
                        stays = False
                    elif true[other ^ 1]:
                        return height, True
                    else:
                        true[other], trail[height] = True, other
                        height += 1
            if stays:
                previous = watch
            elif previous < 0:
                first_watch[falsified] = following
            else:
                watches[previous, 0] = following
            watch = following
    return height, False
