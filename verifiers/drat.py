"""A proof checker that shares nothing with the SAT solver.

It takes DRAT proofs whose every lemma follows by unit propagation (the DRUP subset), as CaDiCaL's
and Glucose's do: assuming the lemma false must lead to a conflict. The last lemma is empty.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from verifiers.compiled import kernel, raised, stop_flag
from verifiers.deadline import Deadline, run_until

_INVALID, _VALID, _STOPPED = range(3)
_INSTANT_LITERALS = 20_000


class _Clauses(NamedTuple):
    """Variable v is literal 2v and its negation is 2v + 1. Clause c has watches 2c and 2c + 1."""

    literals: np.ndarray
    starts: np.ndarray
    deleted: np.ndarray
    first_watch: np.ndarray  # [literal] a linked list of watches, ended by -1
    next_watch: np.ndarray
    true: np.ndarray  # [literal]
    trail: np.ndarray  # the true literals, in order


def check_refutation(
    clauses: Sequence[Sequence[int]], proof: Sequence[str], deadline: Deadline
) -> bool | None:
    """Whether the lines of ``proof`` show ``clauses`` unsatisfiable; ``None`` if time ran out."""
    lines = [list(dict.fromkeys(clause)) for clause in clauses]
    variables = max(map(abs, chain.from_iterable(lines)), default=0)
    # A step adds clause number `step` or, if negative, deletes clause number `~step`.
    steps = list(range(len(lines)))
    lemmas: dict[frozenset[int], int] = {}
    for at, text in enumerate(proof):
        if at % 10_000 == 0 and deadline.expired:
            return None
        try:
            *literals, end = map(int, text.removeprefix("d").split())
        except ValueError:
            return False
        key = frozenset(literals)
        if end or 0 in key or max(map(abs, key), default=0) > variables:
            return False
        if not text.startswith("d"):
            lemmas[key] = len(lines)
            steps.append(len(lines))
            lines.append(list(key))
        elif key in lemmas:  # Deletions only save time, so ignoring one is sound.
            steps.append(~lemmas.pop(key))
    if frozenset() not in lemmas:
        return False

    stop, store = stop_flag(), _store(lines, variables)

    def replay() -> int:
        return _replay(store, np.array(steps), len(clauses), stop)

    instant = len(store.literals) < _INSTANT_LITERALS
    outcome = replay() if instant else run_until(deadline, [replay], lambda: stop.fill(1))[0]
    return None if outcome == _STOPPED else outcome == _VALID


def _store(lines: list[list[int]], variables: int) -> _Clauses:
    signed = np.fromiter(chain.from_iterable(lines), np.int32)
    return _Clauses(
        literals=2 * np.abs(signed) + (signed < 0),
        starts=np.cumsum([0, *map(len, lines)]),
        deleted=np.zeros(len(lines), bool),
        first_watch=np.full(2 * variables + 2, -1),
        next_watch=np.empty(2 * len(lines), np.int64),
        true=np.zeros(2 * variables + 2, bool),
        trail=np.empty(variables + 1, np.int64),
    )


@kernel
def _replay(store: _Clauses, steps: np.ndarray, given: int, stop: np.ndarray) -> int:
    literals, starts, true, trail = store.literals, store.starts, store.true, store.trail
    fixed = np.int64(0)
    for clause in steps:
        if raised(stop):
            return _STOPPED
        if clause < 0:
            store.deleted[~clause] = True
            continue
        # Move the literals that are not false to the front, where the watches go.
        start, free, satisfied = starts[clause], 0, False
        for at in range(start, starts[clause + 1]):
            satisfied |= true[literals[at]]
            if not true[literals[at] ^ 1]:
                literals[start + free], literals[at] = literals[at], literals[start + free]
                free += 1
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
                store.next_watch[2 * clause + side] = store.first_watch[literals[start + side]]
                store.first_watch[literals[start + side]] = 2 * clause + side
    return _INVALID


@kernel
def _is_implied(store: _Clauses, start: int, free: int, fixed: int) -> bool:
    height, conflict = fixed, False
    for at in range(start, start + free):
        literal = store.literals[at]
        if store.true[literal]:  # the lemma holds a variable and its negation
            conflict = True
            break
        store.true[literal ^ 1], store.trail[height] = True, literal ^ 1
        height += 1
    if not conflict:
        height, conflict = _propagate(store, fixed, height)
    for at in range(fixed, height):
        store.true[store.trail[at]] = False
    return conflict


@kernel
def _propagate(store: _Clauses, done: int, height: int) -> tuple[int, bool]:
    """Extend the trail by unit propagation; return its height and whether a clause is false."""
    literals, starts, deleted, first_watch, next_watch, true, trail = store
    while done < height:
        falsified = trail[done] ^ 1
        done += 1
        previous, watch = -1, first_watch[falsified]
        while watch >= 0:
            following, clause = next_watch[watch], watch >> 1
            start, end = starts[clause], starts[clause + 1]
            other = literals[start + 1 - (watch & 1)]
            stays = not deleted[clause]
            if stays and not true[other]:
                at = start + 2
                while at < end and true[literals[at] ^ 1]:
                    at += 1
                if at < end:
                    replacement = literals[at]
                    literals[start + (watch & 1)], literals[at] = replacement, falsified
                    next_watch[watch], first_watch[replacement] = first_watch[replacement], watch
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
                next_watch[previous] = following
            watch = following
    return height, False
