"""The search's part in a classification: choosing which candidates need a branch of their own.

As in Tomita's algorithm for cliques (2003), candidates are gathered greedily into classes that
exclude each other, for as long as one from each class is worth too little. The verifier's walk
checks every choice, so a mistake here can only end the search with an error.
"""

import hashlib

import numpy as np

from verifiers.compiled import inlined, kernel, popcount
from verifiers.nonexistence.definitions import Lists
from verifiers.nonexistence.extension import conflict, extend
from verifiers.nonexistence.levels import Level
from verifiers.nonexistence.walk import BRANCH, DONE, LABELS, OUT_OF_LABELS, USED_LABELS, Walk

_FIRST_ROOM = 2**22


class Greedy:
    """A labeller that hashes its labels, and keeps them unless there are over ``most``."""

    def __init__(self, most: int, stop: np.ndarray) -> None:
        self.hash, self.size = hashlib.sha256(), 0
        self._kept: list[bytes] = []
        self._most, self._stop, self._record = most, stop, np.empty(_FIRST_ROOM, np.uint8)

    @property
    def labels(self) -> bytes | None:
        return b"".join(self._kept) if self.size <= self._most else None

    def __call__(self, level: Level, lists: Lists, walk: Walk, parents: np.ndarray) -> int:
        while True:
            outcome = _search(level, lists, walk, parents, self._record, self._stop)
            if outcome != OUT_OF_LABELS:
                break
            self._record = np.empty(4 * len(self._record), np.uint8)
            walk.totals.fill(0)
        if outcome == DONE:
            labels = self._record[: walk.totals[USED_LABELS]].tobytes()
            self.hash.update(labels)
            self.size += len(labels)
            self._kept = [*self._kept, labels] if self.size <= self._most else []
        return outcome


@kernel
def _search(
    level: Level,
    lists: Lists,
    walk: Walk,
    parents: np.ndarray,
    record: np.ndarray,
    stop: np.ndarray,
) -> int:
    return int(extend(level, lists, walk, parents, record, stop, _label))


@inlined
def _label(level: Level, walk: Walk, depth: int, labels: np.ndarray) -> None:
    live, members, count = walk.live, walk.scratch, len(labels)
    for place in range(count):
        labels[place] = BRANCH
    label, room = 1, walk.lacking[depth]
    for first in range(count):
        value = level.values[popcount(walk.candidates[live[depth, first]])]
        if labels[first] != BRANCH or value >= room or label == LABELS:
            continue
        room -= value
        size = 0
        for place in range(first, count):
            members[size] = place
            size += labels[place] == BRANCH
        while size:  # label the first member, and keep the others that conflict with it
            labels[members[0]] = label
            member, before, size = live[depth, members[0]], size, 0
            for at in range(1, before):
                members[size] = place = members[at]
                size += conflict(walk, member, live[depth, place])
        label += 1
