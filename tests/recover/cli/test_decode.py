import subprocess
import sys

import pytest


@pytest.fixture
def files(tmp_path):
    (tmp_path / "design.csv").write_text(
        "Pool,Ann,Bo,Cy,Di\nP1,1,1,0,0\nP2,1,0,1,0\nP3,0,0,1,1\nP4,0,0,0,1\n"
    )
    (tmp_path / "results.csv").write_text("pool,result\nP1,1\nP2,1\nP3,0\nP4,0\n")
    return [tmp_path / "design.csv", tmp_path / "results.csv"]


def test_unique(cli, files):
    done = cli("decode", *files, "-k 1")
    assert done.status == 0
    assert "Positive: Ann\nNegative: the other 3\nPools that disagree: none" in done.out


def test_ambiguous_until_retested(cli, files):
    done = cli("decode", *files, "-k 2 --json")
    assert (done.status, done.json["status"], done.json["retests"]) == (1, "ambiguous", [["Bo"]])
    assert list(done.json["calls"].values()) == ["positive", "unresolved", "negative", "negative"]
    done = cli("decode", *files, "-k 2 --retest Bo=1 --json")
    assert (done.status, done.json["supports"]) == (0, [["Ann", "Bo"]])


def test_inconsistent_calls_no_one_negative(cli, files):
    done = cli("decode", *files, "-k 2 --errors 0 --retest Ann+Bo=0")
    assert done.status == 1
    assert done.out.startswith("inconsistent") and "Negative" not in done.out


def test_unproved(cli, files):
    done = cli("decode", *files, "-k 1 --no-prove --json")
    assert (done.status, done.json["status"], done.json["supports"]) == (3, "unproved", [["Ann"]])


def test_several_sets(cli, files):
    files[1].write_text("pool,count\nP1,2\nP2,1\nP3,1\nP4,1\n")
    done = cli("decode", *files, "-k 1 -l 3 --loss absolute")
    assert (done.status, "{Ann} {Bo} {Di}" in done.out) == (0, True)


@pytest.mark.parametrize(
    "results, options, message",
    [
        ("P1,1\nP2,3\nP3,0\nP4,0", "-k 1", "P2"),
        ("P1,1\nP2,1\nP3,0", "-k 1", "P4"),
        ("P1,1\nP2,1\nP3,0\nP9,0", "-k 1", "P9"),
        ("P1,1\nP2,1\nP3,0\nP4,0", "-k 0", "at least 1"),
        ("P1,1\nP2,1\nP3,0\nP4,0", "-k 1 --retest Ed=1", "no sample 'Ed'"),
        ("P1,1\nP2,1\nP3,0\nP4,0", "-k 1 --retest Bo", "SAMPLES=COUNT"),
        ("P1,1\nP2,1\nP3,0\nP4,0", "-k 1 --certificate missing.json", "missing.json"),
    ],
)
def test_bad_input_gets_one_line(cli, files, results, options, message):
    files[1].write_text(f"pool,result\n{results}\n")
    done = cli("decode", *files, options)
    assert (done.status, done.out) == (2, "")
    (line,) = done.err.splitlines()
    assert line.startswith("Error:") and message in line


def test_estimate(cli, files):
    done = cli("estimate", files[0], "--positives 1 --trials 20 --json")
    assert (done.status, done.json["settled"]["count"]) == (0, 20)
    assert "83.2% to 100.0%" in cli("estimate", files[0], "--positives 1 --trials 20").out


def test_pbest(cli, real):
    files = [real / "pbest_48x384_matrix.mat", real / "pbest_two_carriers_ct.xlsx"]
    done = cli("decode", *files, "-k 5 --ct 40 --json")
    assert (done.status, done.json["certain"], done.json["mismatches"]) == (
        0,
        ["72", "142"],
        ["31"],
    )


def test_a_small_job_imports_nothing_heavy(files):
    script = (
        "import sys; from designkit.cli.root import run; assert run(sys.argv[1:]) == 0;"
        "assert not {'ortools', 'pandas', 'matplotlib', 'pysat', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "decode", *files, "-k", "1"], check=True)
