"""Run one walk on all cores, by splitting its untried branches among copies of it.

The parts take turns in a queue, and are read in the queue's order. So the families come in an
order that depends on the number of cores, but not on which thread is faster.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from verifiers.bits import ONE
from verifiers.deadline import cores
from verifiers.uniqueness.branching import advance
from verifiers.uniqueness.problem import EMPTY
from verifiers.uniqueness.tree import FINISHED, Tree

_STEPS_PER_TURN = 10_000_000  # about 15 ms, after which the caller can look at the clock
_PARTS_PER_CORE = 4  # many parts end early in their turn, and no core should then wait

Part = tuple[Tree, np.ndarray]
"""A paused walk, with the tree that it alone changes."""


class Stretch(NamedTuple):
    """What one part found in one turn."""

    slots: np.ndarray
    costs: np.ndarray
    steps: int
    is_last: bool = False


def stretches(whole: Part, shape: tuple[int, int, int]) -> Iterator[Stretch]:
    """Walk to the end. ``shape`` is the most families in a stretch, their sets and their slots."""
    workers = cores()
    while True:
        stretch = _take_turn(whole, shape)
        yield stretch._replace(is_last=_is_finished(whole))
        if _is_finished(whole):
            return
        if workers > 1 and stretch.steps >= _STEPS_PER_TURN:  # shorter walks are not worth threads
            break
    pool = ThreadPoolExecutor(workers)
    queue: deque[tuple[Part, float, Future[Stretch]]] = deque()
    part = whole
    try:
        while True:
            parts = [] if _is_finished(part) else [part]
            # The shallowest open level holds the most work, so only a part that has it is split.
            shallowest = min((depth for _, depth, _ in queue), default=np.inf)
            while parts and len(queue) + len(parts) < _PARTS_PER_CORE * workers:
                depth = _open_depth(largest := min(parts, key=_open_depth))
                if depth == np.inf or (depth > shallowest and len(queue) >= workers):
                    break
                parts.append(_split(largest))
            queue += ((p, _open_depth(p), pool.submit(_take_turn, p, shape)) for p in parts)
            if not queue:
                return
            part, _, turn = queue.popleft()
            yield turn.result()._replace(is_last=_is_finished(part) and not queue)
    finally:
        pool.shutdown(cancel_futures=True)


def _take_turn(part: Part, shape: tuple[int, int, int]) -> Stretch:
    (tree, walk), before = part, int(part[1]["steps"][0])
    slots, costs = np.empty(shape, np.int32), np.empty(shape[0])
    found = advance(tree, walk, _STEPS_PER_TURN, slots, costs)
    return Stretch(slots[:found], costs[:found], int(walk["steps"][0]) - before)


def _is_finished(part: Part) -> bool:
    return bool(part[1]["depth"][0] == FINISHED)


def _open_depth(part: Part) -> float:
    """The shallowest level with branches to give away, or infinity."""
    tree, walk = part
    depths = np.flatnonzero(tree.levels["live"][: walk["depth"][0]] > 0)
    return float(depths[0]) if len(depths) else np.inf


def _split(part: Part) -> Part:
    """Hand untried branches of the shallowest open level to a copy, which resumes there.

    If the level is going through the candidates of a row, the original keeps half of those.
    Otherwise it keeps only the branch that it is in.
    """
    (tree, walk), depth = part, int(_open_depth(part))
    twin, twin_walk = Tree(*tree[:3], *(array.copy() for array in tree[3:])), walk.copy()
    twin_walk["depth"], level = depth, tree.levels[depth]
    live = twin.candidates[level["stage"], : level["live"]]
    in_row = live[:0]
    if level["row"] != EMPTY:
        word, place = divmod(int(level["row"]), 64)
        meets = tree.bits[live, word] >> np.uint64(place) & ONE > 0
        in_row = live[meets & (live < level["below"])]
    if kept := len(in_row) // 2:
        in_row.sort()
        level["below"] = in_row[kept]
        others = live[~np.isin(live, in_row[:kept])]
        live[: len(others)], twin.levels["live"][depth] = others, len(others)
    else:
        level["live"] = 0
    return twin, twin_walk
