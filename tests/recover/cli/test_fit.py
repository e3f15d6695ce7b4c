import numpy as np
import pandas as pd
import pytest

from benchmarks.mixture_tables import draw

FIT = "mixture fit table.csv --target Y"


@pytest.fixture
def table(tmp_path):
    drawn = draw(0, 150, n=6, k=2, weights=(2, 1))
    frame = pd.DataFrame(drawn.X, columns=["a", "b", "c", "=d", "$e$", "f"]).assign(y=drawn.y)
    frame.to_csv(tmp_path / "table.csv", index=False)
    return frame, [list(frame.columns[:6][row != 0]) for row in drawn.coefficients]


def test_report_and_files(cli, table):
    done = cli(FIT, "-o estimates.csv --rows rows.csv --plot fit.svg --json")
    assert (done.status, done.json["supports"]) == (0, table[1])
    estimates = pd.read_csv("estimates.csv").query("term == '(weight)'")
    assert list(estimates.estimate) == pytest.approx(done.json["weights"])
    rows = pd.read_csv("rows.csv", index_col="line")
    assert rows.index[0] == 2 and np.allclose(rows, done.json["responsibilities"], atol=1e-6)
    assert cli(FIT, "--plot fit.svg").status == cli(FIT, "-o table.csv --force").status == 2
    wrong = cli(FIT, "-l 1")
    assert wrong.status == 3 and "favour 2 components" in wrong.out


def test_a_table_as_people_save_it(cli, table, tmp_path):
    clean = cli(FIT, "--json").json
    text = table[0].assign(site="north").to_csv(sep=";", decimal=",")
    (tmp_path / "table.csv").write_text(f"Trial 7\n\n{text}\n\n", encoding="utf-16")
    done = cli(FIT, "--json")
    assert done.json == clean and "column 1, site" in done.err


def test_logical_columns_count_as_0_and_1(cli, table):
    fits = []
    for kind in (int, bool):
        table[0].assign(f=(table[0].f > 0).astype(kind)).to_csv("table.csv", index=False)
        fits.append(cli(FIT, "--json").json)
    assert fits[0] == fits[1]


def test_a_table_without_a_header_loses_no_row(cli, table):
    table[0].to_csv("table.csv", index=False, header=False)
    assert "only numbers" in cli("mixture fit table.csv --target 7").err


def test_two_values_are_classes(cli, table):
    table[0].assign(y=np.where(table[0].a > 0, "Sick", "healthy")).to_csv("table.csv", index=False)
    done = cli(FIT, "--column a --column b --plot fit.svg")
    assert "1 component for the log odds that y is Sick" in done.out


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("x,y\n1,2\n,3\n4,5", "", "line 3: the value of 'x' is missing"),
        ("x,y\n1,2\n3,NA\n4,5", "", "line 3: the value of 'y' is missing"),
        ("x,y\n1,2\nhigh,3\n4,5", "", "line 3, column 'x' has 'high'"),
        ("x,y\nmaybe,2\nTRUE,3\nfalse,5", "", "line 2, column 'x' has 'maybe'"),
        ("x,y\nNA,2\nTRUE,3\nfalse,5", "", "line 2: the value of 'x' is missing"),
        ("x,y\n1,2\n2,3\n4,5", "--kind classification", "two values, not 3"),
        ("x,y\n1,2\n2,3\n4,5", "--column y", "both the target"),
        ("x,y\n1,2\n2,3\n4,5", "--ignore x", "no column holds numbers"),
        ("x,y\n1,2\n2,3\n4,5", "--rows rows.pdf", "must end in"),
        ("x,z\n1,2", "", "no column is headed"),
        ("x,y", "", "no rows"),
    ],
)
def test_bad_tables(cli, tmp_path, lines, options, message):
    (tmp_path / "table.csv").write_text(lines)
    done = cli(FIT, options)
    assert done.status == 2 and message in done.err and not done.out
