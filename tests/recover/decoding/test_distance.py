"""A distance settles uniqueness only once it is established."""

import numpy as np
import pytest

import designkit as dk
import recover
from designkit.design import Basis, Provenance
from recover.decoding import proving
from recover.decoding.distance import Distances
from tests import brute
from tests.decoding_cases import TINY, promised, random_case
from verifiers.deadline import Deadline
from verifiers.uniqueness.ledger import Ledger
from verifiers.uniqueness.problem import FamilyProblem

TRIPLED = np.repeat(np.eye(5, dtype=int), 3, axis=0)
ROBUST = dk.CoverFree(t=2, margin=3)
ONE_WRONG = [1, 1, 0] + [0] * 12


@pytest.fixture
def no_head_start(monkeypatch):
    monkeypatch.setattr(proving, "settled_at_once", lambda *_: False)


def claiming(matrix, claim):
    return dk.Design(matrix, provenance=Provenance(claim=claim, basis=Basis.THEOREM))


def test_a_certificate_settles_it_at_once():
    certificate = dk.certify(TRIPLED, ROBUST).certificate
    found = recover.decode(TRIPLED, ONE_WRONG, sparsity=2, certificate=certificate)
    assert (found.status, found.method, found.supports) == ("unique", "distance", ((0,),))


@pytest.mark.parametrize(
    "counts, options",
    [(ONE_WRONG, {"errors": 2}), ([1, np.nan, 0] + [0] * 12, {}), ([np.nan] * 3 + [0] * 12, {})],
)
def test_errors_and_erasures_use_up_the_distance(counts, options):
    certificate = dk.certify(TRIPLED, ROBUST).certificate
    found = recover.decode(TRIPLED, counts, sparsity=2, certificate=certificate, **options)
    assert found.status == "ambiguous"


def test_a_certificate_of_another_design_is_refused():
    certificate = dk.certify(TRIPLED, ROBUST).certificate
    with pytest.raises(dk.Rejected):
        recover.decode(TRIPLED[:, [0, 0, 2, 3, 4]], ONE_WRONG, sparsity=2, certificate=certificate)


@pytest.mark.usefixtures("no_head_start")
def test_a_true_provenance_is_verified_and_then_used():
    found = recover.decode(claiming(TRIPLED, ROBUST), ONE_WRONG, sparsity=2, time_limit=None)
    assert (found.status, found.method) == ("unique", "distance")


@pytest.mark.usefixtures("no_head_start")
def test_a_false_provenance_proves_nothing():
    twins = claiming(TRIPLED[:, [0, 0, 2, 3, 4]], ROBUST)
    found = recover.decode(twins, ONE_WRONG, sparsity=2, time_limit=None)
    assert (found.status, found.possible) == ("ambiguous", (0, 1))


def test_the_true_distance_never_isolates_a_family_that_has_a_rival(monkeypatch):
    monkeypatch.setattr(dk, "verify", lambda *_, **__: True)  # brute force stands in for it
    isolated = 0
    for seed in range(400):
        matrix, arguments, table = random_case(seed, TINY)
        sets, size = arguments["components"], arguments["sparsity"]
        distance = brute.least_distance(matrix, sets, size)
        if not (sets > 1 and 0 < distance < np.inf and np.isfinite(table).all()):
            continue
        table = table - table.min(axis=1, keepdims=True)
        truth = promised(matrix, table, size, arguments["errors"])
        design = claiming(matrix, dk.Resolvable(components=sets, sparsity=size, distance=distance))
        for start in (min(truth.best), ((0,),) * sets):
            ledger = Ledger(FamilyProblem(design.matrix, table, size), arguments["errors"], start)
            if Distances(design, None, Deadline()).shown_to_isolate(ledger, Deadline()):
                assert truth.competing == {start}
                isolated += 1
    assert isolated > 10
