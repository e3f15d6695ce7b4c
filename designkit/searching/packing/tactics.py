"""The orbit search for packings: try new groups, or start again from an old design."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
from numpy.random import Generator

from designkit.fields import prime_power
from designkit.searching.groups.families import random_group
from designkit.searching.groups.neighbours import neighbour_group
from designkit.searching.groups.permutations import Group, random_subgroup
from designkit.searching.packing.filling import fill
from designkit.searching.packing.geometries import geometries
from designkit.searching.packing.packer import Packer
from designkit.searching.packing.selecting import long_codes, select
from designkit.searching.packing.shapes import Shape
from designkit.searching.restriction import related_group, restrict
from designkit.searching.trials import Candidate, Tactic, Trial, origin, under
from designkit.store.orbits import Permutation
from verifiers.deadline import Deadline

_ORIGIN = "orbit search"
_MOST_WORK = 3 * 10**7  # table look-ups: about a tenth of a second
_MOST_ORDER = 5000


def tactics(
    options: list[Shape], columns: int, parents: Mapping[str, Candidate]
) -> Iterator[Tactic]:
    """Fresh groups and classical geometries for each shape, and a new start from each parent."""
    best = max(shape.promise for shape in options)
    for shape in options:
        share = (shape.promise / best) ** 2
        if share > 0.1 and shape.capacity >= 0.8 * columns:
            # A large space leaves time for few groups, and few groups are good.
            haste = min(1, _work(shape) / _setup(shape) / 8) ** 1.5
            yield Tactic(f"groups {shape}", 6 * share**2 * haste, partial(_explore, shape))
            for name, parent in parents.items():
                if parent.order > 8 and len(parent.base[0]) == shape.weight:
                    run = partial(_explore, shape, parent=parent)
                    yield Tactic(f"groups near {name} {shape}", 0.5 * share**2 * haste, run)
            q, rest = divmod(shape.rows, shape.weight)
            if (
                not rest
                and prime_power(q)
                and shape.weight <= q + 1
                and 2 * q**shape.strength > columns
            ):
                yield Tactic(f"filling {shape}", 2 * haste**0.5, partial(fill, shape, _work(shape)))
            for q in long_codes(shape):
                choose = partial(select, shape, q, _work(shape))
                yield Tactic(f"selecting {q} {shape}", 1.5 * haste**0.5, choose)
            for name, build, blocks in geometries(shape):
                reach = min(1.3, blocks / (0.65 * columns)) if blocks < math.inf else share**0.25
                yield Tactic(
                    f"{name} {shape}", 1.5 * reach**4 * haste**0.5, partial(_complete, shape, build)
                )
    for name, parent in parents.items():
        usual = np.median([len(column) for column in parent.base])
        if light := [shape for shape in options if shape.weight <= usual <= shape.weight + 2]:
            expected = parent.columns * min(1, light[-1].rows / parent.rows) ** usual
            share = 0.8 * min(1, 1.08 * expected / columns) ** 4
            yield Tactic(name, share, partial(_rework, light[-1], parent, False))


def prescribed(options: list[Shape], group: Group) -> Iterator[Tactic]:
    """Search under the user's group alone."""
    best = max(shape.promise for shape in options)
    for shape in options:
        yield Tactic(f"{shape}", (shape.promise / best) ** 2, partial(_under, shape, group))


def _work(shape: Shape) -> float:
    return min(_MOST_WORK, 5000 * shape.capacity * shape.subsets_of_block)


def _setup(shape: Shape) -> float:
    return 10 * math.comb(shape.rows, shape.strength)


def _under(shape: Shape, group: Group, trial: Trial) -> Candidate | None:
    random, packer = np.random.default_rng(trial.seed), Packer(shape, group)
    packer.anneal(_work(shape), random.uniform(0.1, 0.3), random, Deadline(trial.seconds))
    return packer.candidate(f"{_ORIGIN} under a prescribed group of order {group.order}")


def _explore(shape: Shape, trial: Trial, parent: Candidate | None = None) -> Candidate | None:
    """Glance at several groups, and stay with the best as long as they keep up with the record."""
    random, deadline, work = (
        np.random.default_rng(trial.seed),
        Deadline(trial.seconds),
        _work(shape),
    )
    setup = _setup(shape)
    glance = min(max(setup, 1000 * shape.capacity), work / 8)
    most = min(max(shape.capacity, 4 * shape.rows), _MOST_ORDER)
    least = min(shape.capacity // 50 + 2, most // 8)
    packers: list[Packer] = []
    for _ in range(math.ceil(work / (setup + glance + 5 * 10**5))):
        if len(packers) == 3 and (parent or random.random() < 0.4):
            group = neighbour_group(packers[0].group, shape.rows, least, most, random)
        elif parent:
            group = related_group(parent, shape.rows, least, most, random)
        else:
            group = random_group(shape.rows, least, most, random, loose=random.random() < 0.3)
        packer = Packer(shape, group)
        packer.anneal(glance, 0.15, random, deadline)
        packers = sorted([*packers, packer], key=lambda packer: -packer.size)[:3]
        if deadline.expired:
            break
    for packer in packers:
        for pace, share in ((0.8, 0.2), (0.9, 0.6), (0.97, 2)):
            if packer.size >= pace * max(trial.record, packers[0].size):
                packer.anneal(work * share, random.uniform(0.1, 0.25), random, deadline)
    best = max(packers, key=lambda packer: packer.size)
    return best.candidate(_ORIGIN + under(best.group.order))


def _complete(shape: Shape, build: Callable[[], Candidate], trial: Trial) -> Candidate | None:
    deadline, parent = Deadline(trial.seconds), build()
    return _rework(shape, parent, True, trial._replace(seconds=deadline.remaining))


def _rework(shape: Shape, parent: Candidate, classical: bool, trial: Trial) -> Candidate | None:
    """Fit a design to these rows, keep some of its symmetry, and anneal it while that pays."""
    random, deadline, work = (
        np.random.default_rng(trial.seed),
        Deadline(trial.seconds),
        _work(shape),
    )
    work = max(work, _setup(shape))
    ones, temperature = parent.ones(), random.uniform(0.05, 0.2)
    is_symmetric = bool(parent.generators) and random.random() < 0.85
    packers: list[Packer] = []
    for _ in range(int(np.clip(work / _setup(shape) / 2, 1, 6)) if is_symmetric else 1):
        blocks, group = _start(ones, parent.generators * is_symmetric, shape, classical, random)
        packer = None if deadline.expired else Packer(shape, group)
        if packer is None or deadline.expired:  # each of these steps may take seconds
            break
        packers.append(packer)
        packer.offer(blocks, lock=classical and random.random() < 0.7)
        packer.anneal(work / 8, temperature, random, deadline)
    if not packers:
        return None
    packer = max(packers, key=lambda packer: packer.size)
    group = packer.group
    packer.anneal(work / 4, temperature, random, deadline)
    for _ in range(10):
        before = packer.size
        packer.anneal(work / 2, temperature, random, deadline)
        if packer.size == before or packer.size + 6 * (packer.size - before) < trial.record:
            break
    step = f"annealed on {shape.rows} rows{under(group.order)}"
    return packer.candidate(f"{origin(parent.recipe)}; {step}", parent.source)


def _start(
    ones: np.ndarray, moves: list[Permutation], shape: Shape, classical: bool, random: Generator
) -> tuple[np.ndarray, Group]:
    """The blocks that survive the cut to size, under the best of a few subgroups."""
    generators = np.array(moves, np.int32).reshape(-1, ones.shape[1])
    most = max(shape.capacity // 30, 12)
    wanted = (most / 2) ** random.uniform(0.4 * classical, 1)
    starts = []
    for _ in range(3 if moves and ones.shape[1] > shape.rows else 1):
        group = random_subgroup(generators, math.ceil(wanted), most, random)
        starts.append(restrict(ones, group, shape.rows, shape.weight, random))
    return max(starts, key=lambda start: len(start[0]) * start[1].order ** 0.03)
