"""The catalog's designs, as they are and after one derivation."""

from collections.abc import Iterator

from msgspec.structs import replace

from designkit import catalog
from designkit.constructions.recipe import Need, Planner, Recipe, construction, nearby
from designkit.constructions.reductions import margin_of
from designkit.constructions.residuals import derived, residual
from designkit.design import Basis
from verifiers.conditions import Condition, Cover, implies


def _as_recipe(entry: catalog.Entry) -> Recipe:
    return Recipe(
        text=f"the catalog's {entry.name}",
        source=entry.source,
        rows=entry.rows,
        columns=entry.columns,
        weight=entry.max_column_weight,
        pool_size=entry.max_row_weight,
        regular=entry.min_column_weight == entry.max_column_weight,
        basis=Basis.COMPUTATION,
        build=lambda job: entry.build().matrix,
        symmetries=lambda: entry.build().provenance.symmetries,
    )


def _stock() -> dict[Condition, list[Recipe]]:
    stock: dict[Condition, list[Recipe]] = {}
    for entry in catalog.entries():
        for condition, recipe in _uses(entry):
            stock.setdefault(condition, []).append(recipe)
    return stock


def _uses(entry: catalog.Entry) -> Iterator[tuple[Condition, Recipe]]:
    recipe, known = _as_recipe(entry), entry.claim.condition(entry.rows, entry.max_column_weight)
    if not isinstance(known, Cover):
        yield known, recipe
        return
    known = known.capped(entry.columns)
    yield known, recipe
    if known.r > 1:
        yield replace(known, r=known.r - 1), derived(recipe)
    if known.t > 1:
        yield replace(known, t=known.t - 1), residual(recipe, 1, recipe.rows - recipe.weight)


def _serving(planner: Planner, goal: Condition) -> list[Recipe]:
    """A cover condition reaches a distance goal through the reductions, which check the width."""
    return [
        replace(recipe, spare=margin_of(known) - margin_of(goal))
        for known, recipes in planner.once(_stock).items()
        if type(known) is type(goal) and implies(known, goal)
        for recipe in recipes
    ]


@construction("catalog", Condition)
def catalog_designs(need: Need, planner: Planner) -> Iterator[Recipe]:
    yield from nearby(planner.once(_serving, planner, need.goal), need)
