import pytest

SIMULATE = "mixture simulate -n 10 -l 2 -k 2 --runs 3 --method identifiable"


def test_comparison(cli, tmp_path):
    done = cli(SIMULATE, "--method jennrich -p 1 --flip 0.1 --plot curves.svg --json")
    assert done.status == 0 and (tmp_path / "curves.svg").exists()
    assert [(o["method"], o["successes"]) for o in done.json["outcomes"]] == [
        ("identifiable", 3),
        ("jennrich", 3),
    ]
    assert cli(SIMULATE, "--plot curves.svg").status == 2


def test_text(cli):
    assert "3/3      1.00 (0.29 to 1.00)" in cli(SIMULATE, "--model mlr --sigma 0.1").out
    assert "median error" in cli(SIMULATE, "--epsilon 0.1").out


def test_time_limit(cli):
    done = cli(SIMULATE, "--time-limit 0")
    assert done.status == 3 and "Time ran out" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-n 10000 -l 5 -k 10", "e+09 queries"),
        ("--sigma 1", "--model mlr"),
        ("--method guess", "must be one of"),
        ("--stages 2", "epsilon"),
        ("--flip 0.5", "below 0.5"),
        ("--design absent.csv", "absent.csv"),
    ],
)
def test_refusals(cli, arguments, message):
    done = cli(SIMULATE, arguments)
    assert done.status == 2 and message in done.err and done.err.count("\n") == 1
