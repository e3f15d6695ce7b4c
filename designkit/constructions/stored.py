"""The catalog's designs, as they are and after derivations."""

from collections.abc import Iterator

from msgspec.structs import replace

from designkit import catalog
from designkit.constructions.goals import sperner_is_best
from designkit.constructions.recipe import Need, Planner, Recipe, Shelf, construction
from designkit.constructions.residuals import Parent, cut_down, derived
from designkit.design import Basis
from verifiers.conditions import Condition, Cover, Distance, serves

SOURCE = "designkit's catalog"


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


def _stock() -> list[tuple[catalog.Entry, Condition]]:
    return [(e, e.claim.condition(e.rows, e.max_column_weight)) for e in catalog.entries()]


def _parents(planner: Planner, r: int) -> list[Parent]:
    """The cover-free entries for this r, and those derived from the entries for r + 1."""
    parents = []
    for entry, known in planner.once(_stock):
        if isinstance(known, Cover) and known.r in (r, r + 1):
            parent = _as_parent(entry, known.capped(entry.columns))
            parents.append(parent if known.r == r else derived(parent))
    return parents


def _as_parent(entry: catalog.Entry, known: Cover) -> Parent:
    def margin_against(t: int) -> int:
        # A row with more than r ones is lost to one more covering column, so t - 1 frees a row.
        gained = (known.t - t) * (entry.min_row_weight > known.r)
        margin = known.margin + gained if t <= known.t else 0
        if known.r == 1 and entry.max_overlap is not None:
            return max(margin, entry.min_column_weight - t * entry.max_overlap)
        return margin

    return Parent(_as_recipe(entry), entry.min_row_weight, margin_against)


def _serving(planner: Planner, goal: Cover) -> list[Parent]:
    parents = planner.once(_parents, planner, goal.r)
    return [parent for parent in parents if parent.margin_against(goal.t) >= goal.margin]


def _with_spare(planner: Planner, goal: Condition) -> Shelf:
    if isinstance(goal, Cover):
        spares = [
            (p.recipe, p.margin_against(goal.t) - goal.margin) for p in _serving(planner, goal)
        ]
    else:
        spares = [
            (_as_recipe(entry), known.distance - goal.distance)
            for entry, known in planner.once(_stock)
            if isinstance(known, Distance) and serves(known, entry.columns, goal)
        ]
    return Shelf([replace(recipe, spare=spare) for recipe, spare in spares])


@construction("catalog", Cover | Distance, SOURCE)
def catalog_designs(need: Need, planner: Planner) -> Iterator[Recipe]:
    if isinstance(need.goal, Cover) and need.goal.r > 1:
        yield from cut_down(planner.once(_serving, planner, need.goal), need)
    elif need.method or not sperner_is_best(need):
        yield from planner.once(_with_spare, planner, need.goal).nearby(need)
