"""The heuristic step: a good family for any cost table, and its neighbours' costs.

Nothing here proves anything. The functions take a ``FamilyProblem`` and give families in the
canonical form of ``as_family``. ``item_cost`` is charged for each column of each set: with costs
that are negative log-likelihoods it is the prior's log odds against one more column.
"""

from dataclasses import dataclass, replace

import numpy as np

from recover.decoding.annealing import run_chain
from verifiers.deadline import Deadline
from verifiers.uniqueness.problem import (
    EMPTY,
    FamilyProblem,
    column_sums,
    items,
    single_changes,
    size,
)
from verifiers.verdict import Family, as_family

_SWEEPS = 12  # in the first run; later runs are longer, so that easy problems end early
_FIRST_SLOTS = 10  # sets grow from this size, so a generous sparsity costs nothing
_HEATS = (0.12, 0.06, 0.25)  # runs take these starting temperatures in turn, as none suits all


@dataclass(frozen=True)
class Effort:
    """The search has settled once ``agreeing`` runs end equally well, or after ``runs`` runs."""

    agreeing: int = 2
    runs: int = 12


def search(
    problem: FamilyProblem,
    *,
    start: Family | None = None,
    item_cost: float = 0.0,
    guide: np.ndarray | None = None,
    effort: Effort | None = None,
    seed: int | np.random.Generator = 0,
    deadline: Deadline | None = None,
) -> Family:
    """The cheapest family found by annealing, and never a costlier one than ``start``.

    Each run anneals on a shortlist of columns, prices all columns against the outcome, and goes
    on while that helps. The first run begins at ``start``; later ones begin afresh and cool more
    slowly. ``guide`` is a smoother table to anneal on, where the true one has plateaus.
    """
    effort, deadline = effort or Effort(), deadline or Deadline()
    annealer = _Annealer(problem, guide, item_cost, np.random.default_rng(seed), deadline)
    floor = problem.costs.min(axis=1).sum()
    best: Family = ()
    lowest, agreeing = np.inf, 0
    for run in range(effort.runs):
        family, energy = annealer.run(start if run == 0 else None, run)
        if np.isclose(energy, lowest, rtol=1e-12, atol=0):
            agreeing += 1
        elif energy < lowest:
            agreeing = 1
        if (energy, size(family)) < (lowest, size(best)):
            best, lowest = family, energy
        if agreeing >= effort.agreeing or floor == lowest or deadline.expired:
            break
    return best


def greedy(problem: FamilyProblem) -> Family:
    """For one set: add the best column while that helps. Rough, but it needs no annealer."""
    chosen: list[int] = []
    while len(chosen) < problem.sparsity:
        (changes,) = single_changes(problem, (tuple(chosen),))
        changes[chosen] = 0
        if changes.min() >= 0:
            break
        chosen.append(int(changes.argmin()))
    return as_family([chosen])


class _Annealer:
    def __init__(
        self,
        problem: FamilyProblem,
        guide: np.ndarray | None,
        item_cost: float,
        random: np.random.Generator,
        deadline: Deadline,
    ) -> None:
        self.problem, self.item_cost = problem, item_cost
        self.random, self.deadline = random, deadline
        self.guided = problem if guide is None else replace(problem, costs=guide)
        slopes = self.guided.costs[:, -1] - self.guided.costs[:, 0]
        informative = np.ptp(problem.costs, axis=1) > 0
        # Centred, so that a column does not look good merely for being heavy or light.
        centred = (slopes - slopes.sum() / max(informative.sum(), 1)) * informative
        self.scores = column_sums(problem.matrix, centred[None])[0]

    def run(self, start: Family | None, number: int) -> tuple[Family, float]:
        """One run's best family and its energy."""
        problem = self.problem
        family = as_family([()] * problem.components if start is None else start)
        energy = self._energy(family) if start and problem.admits(family) else np.inf
        sweeps, heat = _SWEEPS * (1 + number), _HEATS[number % len(_HEATS)]
        while True:
            # Spare slots fill with noise while it is hot, so a generous sparsity is approached.
            room = min(problem.sparsity, max(_FIRST_SLOTS, 2 * max(map(len, family))))
            columns = self._shortlist(family, (2 + number // 2) * problem.components * room + 16)
            found = self._anneal(family, columns, room, heat, sweeps)
            if (reached := self._energy(found)) >= energy:
                return family, energy
            family, energy = found, reached
            saw_all = len(columns) == problem.columns and room == problem.sparsity
            if self.deadline.expired or saw_all:
                return family, energy

    def _energy(self, family: Family) -> float:
        return self.problem.cost(family) + self.item_cost * size(family)

    def _shortlist(self, family: Family, width: int) -> np.ndarray:
        if self.problem.columns <= 3 * width:
            return np.arange(self.problem.columns)
        if not size(family):
            return np.sort(_lowest(self.scores, 2 * width))
        prices = single_changes(self.guided, family).min(axis=0)
        held = np.array(items(family))
        return np.unique(np.r_[held, _lowest(self.scores, width), _lowest(prices, width)])

    def _anneal(
        self, family: Family, columns: np.ndarray, sparsity: int, heat: float, sweeps: int
    ) -> Family:
        guided, slots = _narrowed(replace(self.guided, sparsity=sparsity), columns, family)
        cooling = heat * _noise(guided) * np.geomspace(1, 0.3, sweeps)
        slots = self._cheapest(guided, slots, cooling, self.item_cost)
        # The quench uses the true costs, and a slight charge that sheds columns of no use.
        narrow = replace(guided, costs=self.problem.costs)
        slight = 1e-6 * _noise(narrow)
        slots = self._cheapest(narrow, slots, np.full(3, slight / 100), self.item_cost + slight)
        return as_family(np.append(columns, EMPTY)[slots].tolist())

    def _cheapest(
        self, problem: FamilyProblem, slots: np.ndarray, temperatures: np.ndarray, item_cost: float
    ) -> np.ndarray:
        visited, energies = run_chain(
            problem, slots, temperatures, item_cost, self.random, self.deadline
        )
        return visited[energies.argmin()]


def _noise(problem: FamilyProblem) -> float:
    """How much the price of a typical column varies by chance: the scale of temperatures."""
    steps = np.abs(np.diff(problem.costs, axis=1)).mean(axis=1)
    return float(np.sqrt((steps[problem.matrix.indices] ** 2).sum() / problem.columns)) or 1.0


def _lowest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, min(count, len(values) - 1))[:count]


def _narrowed(
    problem: FamilyProblem, columns: np.ndarray, family: Family
) -> tuple[FamilyProblem, np.ndarray]:
    """The problem on some sorted columns, and the family's slots in it."""
    slots = problem.slots(family)
    if len(columns) == problem.columns:
        return problem, slots
    narrow = replace(problem, matrix=problem.matrix[:, columns])
    return narrow, np.where(slots == EMPTY, EMPTY, np.searchsorted(columns, slots))
