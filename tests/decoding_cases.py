"""Seeded small decoding cases, and what ``decode`` promises for them, by plain enumeration."""

from types import SimpleNamespace

import numpy as np

from tests import brute

_SHAPES = [(1, 1, 9), (1, 2, 9), (1, 3, 9), (1, 5, 8), (2, 1, 8), (2, 2, 6), (2, 3, 5), (3, 1, 6)]
_SHAPES += [(3, 2, 4), (4, 1, 5), (1, 8, 8), (4, 2, 3)]


def random_case(seed):
    """Returns the matrix, ``decode``'s keyword arguments, and the cost table that they mean."""
    random = np.random.default_rng(seed)
    components, sparsity, most_columns = _SHAPES[seed % len(_SHAPES)]
    rows = int(random.choice([2, 5, 9, 14, 24, 70]))
    columns = int(random.integers(max(1, most_columns - 3), most_columns + 1))
    matrix = random.random((rows, columns)) < random.uniform(0.1, 0.6)
    if random.random() < 0.2:
        matrix[:, -1] = matrix[:, 0]
    counts = brute.counts(matrix, _family(random, components, sparsity, columns)).astype(float)
    wrong = random.random(rows) < random.choice([0, 0.1, 0.3])
    counts[wrong] = random.integers(0, components + 1, wrong.sum())
    if random.random() < 0.06:
        counts[:] = 0
    counts[random.random(rows) < random.choice([0, 0, 0.2])] = np.nan
    distances = np.nan_to_num(np.abs(np.arange(components + 1) - counts[:, None]))
    arguments = {"components": components, "sparsity": sparsity}
    arguments["errors"] = random.choice([None, None, None, 0, 1, 2, 4])
    kind = random.choice(["wrong-rows", "wrong-rows", "wrong-rows", "absolute", "tenths", "real"])
    if kind == "tenths":
        table = distances / 10 + random.integers(0, 3, distances.shape) / 10
    elif kind == "real":
        table = np.minimum(distances, 1) * random.exponential(size=distances.shape) - 0.01
    else:
        table = distances if kind == "absolute" else np.minimum(distances, 1)
        return matrix, arguments | {"counts": counts, "loss": str(kind)}, table
    return matrix, arguments | {"costs": table}, table


def _family(random, components, sparsity, columns):
    """Later sets often repeat the first, or lie inside it."""
    family = []
    for _ in range(components):
        style = random.random() if family else 1
        pool = family[0] if style < 0.4 else range(columns)
        size = random.integers(1, min(sparsity, len(pool)) + 1)
        family.append(family[0] if style < 0.2 else tuple(random.choice(pool, size, replace=False)))
    return family


def promised(matrix, table, sparsity, errors=None):
    components = table.shape[1] - 1
    families = brute.families(matrix.shape[1], components, sparsity, allow_empty=components == 1)
    rows = np.arange(len(table))
    costs = {tuple(sorted(f)): table[rows, brute.counts(matrix, f)].sum() for f in families}
    least = min(costs.values())
    tied = [family for family, cost in costs.items() if cost <= least + 1e-9]
    smallest = min(sum(map(len, family)) for family in tied)
    limit = least if errors is None else errors
    competing = [family for family, cost in costs.items() if cost <= limit + 1e-9]
    unions = [set().union(*family) for family in competing] or [set()]
    return SimpleNamespace(
        status=["inconsistent", "unique", "ambiguous"][min(len(competing), 2)],
        cost=least,
        best=[family for family in tied if sum(map(len, family)) == smallest],
        competing=competing,
        certain=tuple(sorted(set.intersection(*unions))),
        possible=tuple(sorted(set.union(*unions))),
    )


def broken_promises(found, truth):
    """The names of the parts of a proved decoding that differ from the truth."""
    rivals = [family for family in truth.competing if family != found.supports]
    kept = {
        "status": found.status == truth.status,
        "cost": abs(found.cost - truth.cost) < 1e-9,
        "supports": found.supports in truth.best,
        "rival": found.rival in (rivals or [None]),
        "certain": found.certain == truth.certain,
        "possible": found.possible == truth.possible,
    }
    return [name for name, is_kept in kept.items() if not is_kept]
