"""The tactics that each method has for a claim and a size."""

from collections.abc import Mapping

from designkit.searching.constraints.scanning import scan_cost
from designkit.searching.covering import tactics as covering
from designkit.searching.groups.permutations import Group
from designkit.searching.local import tactics as local
from designkit.searching.packing import tactics as packing
from designkit.searching.packing.shapes import shapes
from designkit.searching.trials import Candidate, Tactic
from verifiers.claims import RUFF, Claim

METHODS = ("auto", "orbits", "local", "exact")

_DEAREST_SCAN = 10**9
_DEAREST_SCAN_BESIDE_PACKINGS = 3 * 10**6
_MOST_CELLS = 2 * 10**6
_MOST_COLUMNS_FOR_ROW_ORBITS = 200


def tactics(
    claim: Claim,
    size: tuple[int, int],
    method: str,
    parents: Mapping[str, Candidate],
    group: Group | None,
) -> list[Tactic]:
    """There are none if the size is beyond the method."""
    rows, columns = size
    found: list[Tactic] = []
    if method != "local" and (options := shapes(claim, rows)):
        if group:
            return list(packing.prescribed(options, group))
        found += packing.tactics(options, columns, parents)
    dearest = _DEAREST_SCAN_BESIDE_PACKINGS if found else _DEAREST_SCAN
    is_scannable = scan_cost(claim.condition(rows, 1), columns) <= dearest
    if not is_scannable or rows * columns > _MOST_CELLS:
        return found
    if method != "orbits":
        found += local.tactics(columns, parents)
    is_tall = columns <= min(rows * 1.25, _MOST_COLUMNS_FOR_ROW_ORBITS) or not found
    if method != "local" and is_tall and not isinstance(claim, RUFF):
        found += covering.tactics()
    return found
