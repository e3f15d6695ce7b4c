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


def _preference(recipe: Recipe) -> tuple[bool, int, bool, int, int]:
    """A design that is only likely to work comes after every proved one."""
    plainness = _PLAINEST.index(recipe.method) if recipe.method in _PLAINEST else len(_PLAINEST)
    return recipe.basis is Basis.PROBABLE, recipe.rows, plainness > 0, recipe.weight, plainness


def _named(recipe: Recipe, method: str | None, source: str) -> Recipe:
    sources = dict.fromkeys(filter(None, [*recipe.source.split("; "), *source.split("; ")]))
    return replace(recipe, method=method or recipe.method, source="; ".join(sources))


class Search:
    """Answers needs, and remembers the answers, since constructions share their ingredients."""

    def __init__(self) -> None:
        self._offers: dict[Need, list[Recipe]] = {}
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

    def _gather(self, need: Need) -> list[Recipe]:
        found = []
        for method, serves, source, offers in registered():
            wanted = method is None or need.method in (None, method)
            if wanted and isinstance(need.goal, serves):
                for offer in offers(need, self):
                    if recipe := fitted(offer, need, self):
                        found.append(_named(recipe, method, source))
        by_method: dict[str, Recipe] = {}
        for recipe in sorted(found, key=_preference):
            by_method.setdefault(recipe.method, recipe)
        return list(by_method.values())

    def most_columns(self, need: Need, rows: int, accept: Callable[[Recipe], bool]) -> int | None:
        """The most columns, from ``need.columns`` up, that an accepted recipe fits in ``rows``."""

        def fits(columns: int) -> bool:
            offers = self.offers(need._replace(columns=columns))
            return any(offer.rows <= rows and accept(offer) for offer in offers)

        if not fits(low := need.columns):
            return None
        high = MAX_COLUMNS
        while low < high:
            far = high > 4 * low
            middle = min(math.isqrt(low * high), 16 * low) if far else (low + high + 1) // 2
            low, high = (middle, high) if fits(middle) else (low, middle - 1)
        return low
