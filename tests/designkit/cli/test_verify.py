from pathlib import Path

import pytest

import designkit as dk
from tests.verifiers.cases import ENGINES, reed_solomon


@pytest.fixture
def design(cli):
    labels = [f"P{row}" for row in range(9)], [f"S{column}" for column in range(9)]
    dk.save(dk.Design(reed_solomon(3, 2), *labels), "design.csv")
    return "design.csv"


def test_exit_statuses_and_labels(cli, design):
    assert cli("verify cff", design, "-t 2").status == 0
    assert cli("verify cff", design, "-t 2 --engine sat --time-limit 0").status == 3
    failed = cli("verify cff", design, "-t 2 --margin 2 --json")
    assert (failed.status, failed.json["status"]) == (1, "fails")
    assert (failed.json["witness"]["columns"], len(failed.json["witness"]["rows"])) == (["S0"], 1)
    assert "column S0 are covered by columns S" in cli("verify cff", design, "-t 3").out
    assert "same result in every row" in cli("verify resolvable", design, "-l 3 -k 1").out
    assert "weight 3, not 4" in cli("verify ruff", design, "-t 1 --alpha 1/2 --weight 4").out


def test_check_gives_the_status_of_the_proved_verdict(cli, design):
    for t, status in [(2, 0), (3, 1)]:
        cli("verify cff", design, f"-t {t} --certificate {t}.cert")
        assert cli("check", design, f"{t}.cert").status == status
    assert "--force" in cli("verify cff", design, "-t 1 --certificate 2.cert").err
    Path("2.cert").write_text(Path("2.cert").read_text().replace('"t":2', '"t":3'))
    rejected = cli("check", design, "2.cert")
    assert (rejected.status, rejected.out) == (2, "")
    assert "rejected" in rejected.err


def test_inspect_and_export(cli, design):
    found = cli("inspect", design, "--json").json
    assert found["largest_t"] == {"low": 2, "high": 2}
    assert cli("export cff", design, "-t 2 -o holds").status == 0
    assert cli("export cff", design, "-t 3 -o fails").status == 1


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (None, "-t 1"),
        ("1,0,1\n0,1\n1,1,0\n", "-t 1"),
        ("1,0,1\n0,1,2\n", "-t 1"),
        ("1,0\n0,1\n", "-t 0"),
        ("1,0\n0,1\n", "-t 1 -r 3"),
        ("1,0\n0,1\n", "-t 1 -k 3"),
        ("1,0\n0,1\n", "-t 1 --time-limit nan"),
    ],
)
def test_bad_input_gets_one_line(cli, content, options):
    if content:
        Path("bad.csv").write_text(content)
    result = cli("verify cff bad.csv", options)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("engine", ENGINES)
def test_pbest(cli, real, engine):
    path = real / "pbest_48x384_matrix.mat"
    assert cli("verify cff", path, "-t 2 --engine", engine).status == 0
    witness = cli("verify cff", path, "-t 3 --json --engine", engine).json["witness"]
    matrix = dk.load(path).to_numpy()
    target, *others = (matrix[:, int(c) - 1] for c in witness["columns"] + witness["covering"])
    assert len(others) <= 3 and (target <= sum(others)).all()


@pytest.mark.parametrize(
    ("name", "disjunct", "separable"),
    [
        ("pbest_48x384_matrix.mat", 2, 2),
        ("hyper_48x384_q3_matrix.npy", 1, 1),
        ("poolpy_chinese_special_100x25_samples_as_rows.csv", 1, 2),
    ],
)
def test_published_designs(real, name, disjunct, separable):
    found = dk.inspect(dk.load(real / name, transpose="as_rows" in name))
    assert (found.largest_t.low, found.separable.low, found.exact) == (disjunct, separable, True)
