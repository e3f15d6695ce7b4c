import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import designkit as dk
from designkit.store.entry import SHIPPED, LowerBound, entry_text
from tests import brute

SAMPLES = Path(__file__).parent / "samples"
TWO = dk.CoverFree(t=2)
FANO = np.array([np.roll([1, 1, 0, 1, 0, 0, 0], shift) for shift in range(7)]).T


def rewritten(entry, body=None, **header):
    """What someone could do who also mends the checksums."""
    body = entry.read().partition("\n\n")[2].strip() if body is None else body
    Path(entry.path).write_text(entry_text(replace(entry, **header), body))


def status_of(name):
    (finding,) = dk.catalog.check([name], jobs=1)
    return finding.status


def test_an_added_design_comes_back_with_its_labels():
    design = dk.Design(FANO, "ABCDEFG", ["007", "=1", "é", "a\nb", "-", "generator 1", " "])
    entry = dk.catalog.add(design, TWO, "plate")
    assert dk.load("plate") == dk.catalog.get("plate") == design
    assert (entry.rows, entry.max_column_weight, entry.max_overlap) == (7, 3, 1)
    assert entry.optimal
    dk.catalog.remove("plate")
    assert not dk.catalog.has("plate")


def test_a_symmetric_design_is_stored_as_its_base_column():
    told = dk.Provenance(symmetries=((1, 2, 3, 4, 5, 6, 0), (1, 0, 2, 3, 4, 5, 6)))
    entry = dk.catalog.add(dk.Design(FANO, provenance=told), TWO, "fano")
    assert entry.read().partition("\n\n")[2] == "generator 1 2 3 4 5 6 0\n0 1 3\n"
    assert (entry.build().to_numpy() == FANO).all()


def test_only_a_claim_that_holds_is_added(own_catalog):
    with pytest.raises(dk.catalog.NotCertified) as refusal:
        dk.catalog.add(FANO, dk.CoverFree(t=3))
    assert refusal.value.verdict.witness
    assert not list(own_catalog.glob("*.entry"))


def test_a_name_is_never_taken_from_another_design():
    first = dk.catalog.add(FANO, TWO, "fano")
    assert dk.catalog.add(FANO, TWO, "fano") == first
    with pytest.raises(dk.InputError, match="--force"):
        dk.catalog.add(np.eye(7), TWO, "fano")
    with pytest.raises(dk.InputError, match="another design"):
        dk.catalog.add(FANO, TWO, "cff-t2-9x12", force=True)
    assert len({dk.catalog.add(matrix, TWO).name for matrix in (FANO, np.eye(7), FANO)}) == 2
    assert dk.catalog.add(np.eye(7), TWO, "fano", force=True).max_column_weight == 1


@pytest.mark.parametrize("name", ["../out", "a/b", "", ".hidden", "x" * 101])
def test_a_name_is_no_path(name):
    with pytest.raises(dk.InputError, match="must start with"):
        dk.catalog.add(FANO, TWO, name)
    assert not dk.catalog.has(name)


def test_the_planner_draws_on_the_users_catalog():
    claim = dk.Resolvable(components=5, sparsity=1, distance=2)
    design = dk.search(claim, n=9, method="local", rounds=1, jobs=1).design
    assert dk.plan(claim, n=9).rows > design.shape[0]
    dk.catalog.add(design, claim)
    assert dk.plan(claim, n=9).rows == design.shape[0]


@pytest.mark.parametrize(
    "claim",
    [dk.CoverFree(t=3, r=2), dk.RUFF(t=2, alpha=1), dk.Resolvable(components=2, sparsity=2)],
)
def test_a_claim_selects_entries_that_satisfy_it(claim):
    small = [entry for entry in dk.catalog.entries(claim, max_rows=60) if entry.columns <= 10]
    assert small
    assert all(brute.holds(entry.build().to_numpy(), claim) for entry in small[::3])


@pytest.mark.parametrize(("old", "new"), [('"t":2', '"t":3'), ("0 1 3", "0 1 4")])
def test_an_edit_is_noticed(old, new):
    path = Path(dk.catalog.add(FANO, TWO, "fano").path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(dk.InputError, match="changed after it was verified"):
        dk.load("fano")
    assert status_of("fano") == "fails"


def test_windows_line_ends_are_no_edit():
    path = Path(dk.catalog.add(FANO, TWO, "fano").path)
    path.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    assert status_of("fano") == "holds"


@pytest.mark.parametrize(
    "lie",
    [
        {"claim": dk.CoverFree(t=3)},
        {"lower_bound": LowerBound(8, "wishing")},
        {"lower_bound": LowerBound(7, "a lost proof", "0" * 16)},
        {"max_overlap": 0},
        {"max_row_weight": 2},
    ],
)
def test_check_finds_a_lie_under_good_checksums(lie):
    rewritten(dk.catalog.add(FANO, TWO, "fano"), **lie)
    assert status_of("fano") == "fails"


def test_a_check_that_runs_out_of_time_is_undecided():
    (finding,) = dk.catalog.check(["cff-t3-r3-490x50"], time_limit=0)
    assert finding.status == "undecided"


@pytest.mark.parametrize("columns", [100, 20_000_000])
def test_a_small_file_cannot_declare_a_huge_group(columns):
    """These generate all C(60, 30) columns of weight 30."""
    lines = [["generator", *range(1, 60), 0], ["generator", 1, 0, *range(2, 60)], range(30)]
    body = "\n".join(" ".join(map(str, line)) for line in lines)
    rewritten(dk.catalog.add(FANO, TWO, "fano"), body, rows=60, columns=columns)
    with pytest.raises(dk.InputError, match=r"more than 100 columns|the limit"):
        dk.load("fano")


def test_a_small_file_cannot_declare_a_huge_matrix():
    rewritten(dk.catalog.add(FANO, TWO, "fano"), rows=20_000_000)
    with pytest.raises(dk.InputError, match="limit"):
        dk.load("fano")


JUNK = st.sampled_from(["", "-", "-1", "9" * 30, "\n", "\n\n", "\0", "null", "[", "é", "generator"])


@given(st.data())
def test_damage_gives_a_clean_error_or_the_same_design(data):
    entry = dk.catalog.find("version-1", SAMPLES)
    folder, text, design = dk.catalog.user_folder(), entry.read(), entry.build()
    shutil.copytree(SAMPLES, folder, dirs_exist_ok=True)
    for _ in range(10):
        is_mended = data.draw(st.booleans())
        part = text.partition("\n\n")[2] if is_mended else text
        start = data.draw(st.integers(0, len(part)))
        damaged = part[:start] + data.draw(JUNK) + part[start + data.draw(st.integers(0, 3)) :]
        path = folder / "version-1.entry"
        path.write_text(entry_text(entry, damaged) if is_mended else damaged, "utf-8")
        try:
            assert dk.catalog.get("version-1").digest == design.digest
        except dk.InputError as error:
            assert "\n" not in str(error)


def test_a_damaged_entry_does_not_hide_the_others(own_catalog, caplog):
    dk.catalog.add(FANO, TWO, "fano")
    (own_catalog / "newer.entry").write_text("designkit-catalog-entry 2 x\n")
    assert "fano" in [entry.name for entry in dk.catalog.entries(TWO, max_rows=7)]
    assert "upgrade designkit" in caplog.text


def test_version_1_stays_readable():
    entry = dk.catalog.find("version-1", SAMPLES)
    assert entry.optimal
    assert brute.holds(entry.build().to_numpy(), entry.claim)
    assert dk.catalog.check(["version-1"], folder=SAMPLES)[0].status == "holds"


def test_the_shipped_catalog_is_out_of_a_users_reach():
    with pytest.raises(dk.InputError, match="no entry"):
        dk.catalog.remove("cff-t2-9x12")
    assert (SHIPPED / "cff-t2-9x12.entry").exists()


def test_a_false_claim_under_good_checksums_is_not_passed_on():
    claim = dk.CoverFree(t=3)
    rewritten(dk.catalog.add(dk.load("cff-t2-9x12"), TWO, "false"), claim=claim)
    for use in (lambda: dk.load("false"), lambda: dk.generate(claim, 12, verify=False)):
        with pytest.raises(dk.InputError, match=r"false\.entry.* is false"):
            use()


def test_an_entry_too_narrow_to_promise_anything_serves_no_other_claim():
    dk.catalog.add(np.ones((1, 4)), dk.Separable(t=4, exactly=True))
    for t, n in [(2, 4), (3, 4), (4, 5), (4, 6)]:
        claim = dk.Separable(t=t, exactly=True)
        assert dk.verify(dk.generate(claim, n, verify=False), claim)
