"""The search over constructions, derivations and the catalog. It builds nothing."""

import math
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from designkit.constructions.fitting import fitted
from designkit.constructions.recipe import Need, Recipe, registered
from designkit.design import Basis
from verifiers.conditions import Cover

MAX_COLUMNS = 10**12
# Of recipes that are equally small, the plainer is named.
_PLAINEST = ["identity", "sperner", "all-subsets", "steiner", "reed-solomon"]


_RUNGS = [2**power for power in (0, 2, 3, 4, 5, 6, 7, 8, 10, 13, 16, 20, 26)]
_CLOSE = 1.1


def _merit(recipe: Recipe) -> tuple[bool, int, int, int]:
    """A design that is only likely to work comes after every proved one."""
    return recipe.basis is Basis.PROBABLE, recipe.rows, recipe.weight, -recipe.columns


def _preference(recipe: Recipe) -> tuple[int, ...]:
    plainness = _PLAINEST.index(recipe.method) if recipe.method in _PLAINEST else len(_PLAINEST)
    return *_merit(recipe)[:2], plainness > 0, recipe.weight, plainness


def _named(recipe: Recipe, method: str, source: str) -> Recipe:
    sources = dict.fromkeys(filter(None, [*recipe.source.split("; "), *source.split("; ")]))
    return replace(recipe, method=method, source="; ".join(sources))


class Search:
    """Answers needs, and remembers the answers, since constructions share their ingredients."""

    def __init__(self) -> None:
        self._offers: dict[Need, list[Recipe]] = {}
        self._fewest_so_far: dict[Need, int] = {}
        self._results: dict[tuple[Any, ...], Any] = {}

    def offers(self, need: Need) -> list[Recipe]:
        if isinstance(need.goal, Cover) and need.columns < need.goal.r + need.goal.t:
            need = need._replace(columns=need.goal.r + need.goal.t)
        if need not in self._offers:
            self._offers[need] = []  # no recipe is its own ingredient
            self._offers[need] = self._gather(need)
        return self._offers[need]

    def best(self, need: Need) -> Recipe | None:
        return next((o for o in self.offers(need) if o.basis is not Basis.PROBABLE), None)

    def once(self, function: Callable[..., Any], *arguments: Any) -> Any:
        key = (function, *arguments)
        if key not in self._results:
            self._results[key] = function(*arguments)
        return self._results[key]

    def at_least(self, need: Need) -> float:
        """The answer for fewer columns, at one of a few sizes that many needs share."""
        rung = max(rung for rung in _RUNGS if rung <= need.columns)
        recipe = self.best(need._replace(columns=rung))
        return recipe.rows if recipe else 0

    def promising(self, need: Need, rows: float) -> bool:
        return rows <= _CLOSE * self._fewest_so_far.get(need, math.inf)

    def _gather(self, need: Need) -> list[Recipe]:
        by_method: dict[str, Recipe] = {}
        for method, serves, source, offers, _ in registered():
            if not isinstance(need.goal, serves) or (method and need.method not in (None, method)):
                continue
            for offer in offers(need, self):
                if recipe := fitted(offer, need, self):
                    name = method or recipe.method
                    if name not in by_method or _merit(recipe) < _merit(by_method[name]):
                        by_method[name] = _named(recipe, name, source)
                    self._fewest_so_far[need] = min(each.rows for each in by_method.values())
        return sorted(by_method.values(), key=_preference)

    def most_columns(self, need: Need, rows: int, accept: Callable[[Recipe], bool]) -> int | None:
        """The most columns, from ``need.columns`` up, that an accepted recipe fits in ``rows``."""

        def reach(columns: int) -> int:
            offers = self.offers(need._replace(columns=columns))
            return max((o.columns for o in offers if o.rows <= rows and accept(o)), default=0)

        if not reach(low := need.columns):
            return None
        high = MAX_COLUMNS
        while low < high:
            far = high > 4 * low
            middle = min(math.isqrt(low * high), 16 * low) if far else (low + high + 1) // 2
            if not (widest := min(reach(middle), high)):
                high = middle - 1
                continue
            # A recipe that fills the rows is often the answer, which one more column confirms.
            low = widest if reach(widest) else middle
            if middle < low < high and not reach(low + 1):
                break
        return low
