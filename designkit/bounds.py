"""The best that is proved about a size: the theorems in ``verifiers.bounds``, and stored proofs."""

from contextlib import suppress
from functools import cache, lru_cache

from msgspec import Raw, Struct

from designkit.store.entry import PROOF_SUFFIX, SECONDS_TO_CONFIRM, SHIPPED, Entry
from designkit.store.listing import entries
from verifiers.bounds import sizes
from verifiers.bounds.bound import Bound, Impossible
from verifiers.bounds.covers import fewest_points, sperner_rows
from verifiers.bounds.families import count_families
from verifiers.claims import Claim
from verifiers.documents import from_json
from verifiers.errors import InputError, whole_number
from verifiers.verdict import Status

__all__ = [
    "Bound",
    "Impossible",
    "count_families",
    "fewest_points",
    "fewest_rows",
    "most_columns",
    "sperner_rows",
]

REFUTATIONS = SHIPPED / "refutations"


class _Tree(Struct, frozen=True):
    labels: list[Raw] = []


class _Refuted(Struct, frozen=True):
    """What a stored proof says: ``rows`` rows cannot hold ``columns`` columns."""

    claim: Claim
    rows: int
    columns: int
    trees: list[_Tree] = []

    @property
    def bound(self) -> Bound:
        size = f"{self.rows} rows cannot hold {self.columns} columns"
        is_whole = all(tree.labels for tree in self.trees)
        evidence = (
            "a stored proof" if is_whole else "a proof, of which the hash is stored for a re-run,"
        )
        return Bound(self.rows + 1, f"{evidence} that {size} for {self.claim}")


def fewest_rows(
    claim: Claim,
    n: int,
    max_pool_size: int | None = None,
    max_pools_per_sample: int | None = None,
    *,
    own_proofs: bool = False,
) -> Bound:
    """The best lower bound for ``n`` columns. ``own_proofs`` adds those in the user's catalog.

    Raises ``Impossible`` if no number of rows is enough.
    """
    n = whole_number("n", n, getattr(claim, "r", 1))
    best = sizes.claim_bound(claim, n, max_pool_size, max_pools_per_sample)

    def improves(refuted: _Refuted) -> bool:
        return refuted.rows >= best.rows and sizes.inherits(
            claim, n, refuted.claim, refuted.columns
        )

    for refuted in _shipped():
        best = refuted.bound if improves(refuted) else best
    for entry in _proved_entries(shipped=False) if own_proofs else ():
        if improves(_stated_by(entry)) and _is_confirmed(entry):
            best = _stated_by(entry).bound
    return best


def most_columns(
    claim: Claim,
    m: int,
    max_pool_size: int | None = None,
    max_pools_per_sample: int | None = None,
    *,
    own_proofs: bool = False,
) -> int | None:
    """No design with ``m`` rows has more columns. None if the bounds allow 10**18."""
    limits = max_pool_size, max_pools_per_sample
    most = sizes.most_columns(m, getattr(claim, "r", 1), lambda n: fewest_rows(claim, n, *limits))
    for entry in _proved_entries(shipped=False) if own_proofs and most else ():
        refuted = _stated_by(entry)
        applies = sizes.inherits(claim, refuted.columns, refuted.claim, refuted.columns)
        if (
            applies
            and m <= refuted.rows
            and refuted.columns <= (most or 0)
            and _is_confirmed(entry)
        ):
            most = refuted.columns - 1
    return most


@cache
def _shipped() -> list[_Refuted]:
    files = sorted(REFUTATIONS.glob("*" + PROOF_SUFFIX))
    alone = [from_json(path.read_bytes(), _Refuted, str(path)) for path in files]
    return alone + [_stated_by(entry) for entry in _proved_entries(shipped=True)]


def _proved_entries(shipped: bool) -> list[Entry]:
    every = entries(superseded=True)
    return [entry for entry in every if entry.lower_bound.proof and entry.is_shipped == shipped]


def _stated_by(entry: Entry) -> _Refuted:
    return _Refuted(entry.claim, entry.lower_bound.rows - 1, entry.columns)


@lru_cache(maxsize=256)
def _is_confirmed(entry: Entry) -> bool:
    """Anyone can rewrite an entry, so a user's proof is replayed before it is relied on."""
    from verifiers.nonexistence.proofs import Nonexistence

    with suppress(InputError):
        proof, stated = Nonexistence.from_text(entry.read_proof()), _stated_by(entry)
        covers = proof.rows >= stated.rows and proof.columns <= stated.columns
        return (
            proof.claim == stated.claim
            and covers
            and proof.check(SECONDS_TO_CONFIRM) is Status.HOLDS
        )
    return False
