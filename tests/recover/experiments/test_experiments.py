import base64
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import recover
from designkit.formats.sheets import write_sheet
from recover.experiments import plan, solve
from recover.experiments.answers import Answers
from recover.experiments.records import _DocumentV1, read_round
from verifiers.documents import from_json
from verifiers.errors import InputError

VECTORS = np.array([[0, 2, 0, 0, -1, 0, 0, 0], [0, 0, 0, 0, 1.5, 0, 0, 3]])
SUPPORTS = ((1, 4), (4, 7))
NUMBERS = recover.MLR(sigma=0.1)
SAMPLE = Path(__file__).parents[2] / "samples" / "experiment-v1"


def answer(queries_file, oracle):
    """What an oracle outside Python does: it sees the CSV file alone."""
    rows = [line.split(",") for line in Path(queries_file).read_text().splitlines()[1:]]
    answers = oracle(np.array([row[1:] for row in rows], float))
    return [f"{row[0]},{value}" for row, value in zip(rows, answers, strict=True)]


def write(path, lines):
    Path(path).write_text("\n".join(["query,answer", *lines]))
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


@pytest.fixture
def study(tmp_path):
    """A folder, and the lines that answer its first round, which is too small to settle it."""
    standing = plan(tmp_path / "study", 8, 2, 2, model=NUMBERS, budget=12)
    return tmp_path / "study", answer(standing.queries_file, recover.Oracle(VECTORS, NUMBERS))


@pytest.mark.parametrize("model", [recover.MLC(0.05), NUMBERS], ids=str)
def test_files_give_what_a_function_gives(tmp_path, model):
    oracle, standing = recover.Oracle(VECTORS, model), plan(tmp_path, 8, 2, 2, model=model)
    while standing.next_queries:
        write(standing.answers_file, answer(standing.queries_file, oracle))
        standing = solve(tmp_path)
    direct = recover.learn_supports(recover.Oracle(VECTORS, model), 8, 2, 2, model=model)
    assert (standing.supports, standing.status) == (SUPPORTS, "confident")
    assert (standing.queries, standing.rounds) == (direct.queries, direct.rounds)


def test_commands_take_shuffled_answers_with_gaps_and_change_no_file(cli):
    oracle, before = recover.Oracle(VECTORS), {}
    step = cli("mixture plan study -n 8 -l 2 -k 2 --rounds 3 --json")
    assert step.status == 0
    assert "no query has been answered" in cli("mixture solve study").out
    while step.json["next_queries"]:
        lines = answer(step.json["queries_file"], oracle)
        random.Random(0).shuffle(lines)
        lines[0] = lines[0].split(",")[0] + ",NA"
        write("monday.csv", lines[:20])
        write("tuesday.csv", lines[18:-5])
        step = cli("mixture solve study monday.csv tuesday.csv --json")
        assert step.status == (3 if step.json["next_queries"] else 0)
        assert before.items() <= contents("study").items()
        before = contents("study")
    assert step.json["supports"] == [["2", "5"], ["5", "8"]]
    assert step.json["gaps"] == 6 * step.json["rounds"]
    assert "support 2: 5 8" in cli("mixture solve study").out
    assert cli("mixture plan study -n 8 -l 2 -k 2").status == 2
    assert cli("mixture solve nowhere").status == 2
    assert contents("study") == before


def test_the_same_answers_give_the_same_standing(tmp_path):
    oracle, standing = recover.Oracle(VECTORS), plan(tmp_path, 8)
    while standing.next_queries:
        write(standing.answers_file, answer(standing.queries_file, oracle))
        standing = solve(tmp_path)
        assert solve(tmp_path).confidence == standing.confidence


def test_a_round_is_planned_once_and_not_by_a_peek(study):
    folder, lines = study
    write(folder / "answers-1.csv", lines)
    assert solve(folder, advance=False).next_queries == 0
    assert solve(folder, time_limit=0).note == "time ran out"
    with ThreadPoolExecutor(4) as pool:
        files = {standing.queries_file for standing in pool.map(solve, [folder] * 4)}
    assert files == {folder / "queries-2.csv"}
    assert f"\n{read_round(folder / 'plan-2.json').names[0]}," in files.pop().read_text()


def test_wrong_facts_can_be_revised_without_new_answers(tmp_path):
    standing = plan(tmp_path, 8, 1, 2, weights="equal", budget=1500, rounds=1)
    oracle = recover.Oracle(VECTORS, recover.MLC(0.1))
    write(standing.answers_file, answer(standing.queries_file, oracle))
    assert "do not fit" in solve(tmp_path).note
    revised = solve(tmp_path, estimate=["components"], flip=0.1, min_share=0.25)
    assert (revised.supports, revised.status) == (SUPPORTS, "confident")
    with pytest.raises(InputError, match="not sigma"):
        solve(tmp_path, sigma=1)


def test_another_plans_files_are_refused_even_if_its_queries_are_the_same(study, tmp_path):
    folder, lines = study
    twin = tmp_path / "twin"
    plan(twin, 8, 2, 2, model=NUMBERS, budget=12)
    before = contents(twin)
    with pytest.raises(InputError, match="line 2: .* is not a query of this plan"):
        solve(twin, write(tmp_path / "theirs.csv", lines))
    assert contents(twin) == before
    solve(folder, tmp_path / "theirs.csv")
    shutil.copy(folder / "plan-2.json", twin)
    with pytest.raises(InputError, match="another round or experiment"):
        solve(twin)


def read(folder, text, encoding="utf-8"):
    first = read_round(folder / "plan-1.json")
    (path := folder / "typed.txt").write_bytes(text.format(*first.names).encode(encoding))
    answers = Answers([first])
    answers.read(path)
    return answers.to(first)[:3]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "{0},1.5\n{2},-20\n",
        "Mesures d'été\r\n\r\nQuery;Answer\r\n{2};-20\r\n{1};\r\n{0};1,5\r\n;\r\n",
        "day\tanswer\tquery\tremark\n3\t+1.5\t{0}\n4\tNA\t{1}\tspilt\n4\t-2e1\t{2}\n",
        '"query","answer"\n"{0}","1,5"\n{2},-20\n{2},-20.0\nend of run',
        "{0} 1.5\n{1}\n{2} -20",
        "{0},1.5\n{1}\n{2},-20\n{3}\n{4}\n{5}\n",
    ],
)
def test_answers_as_people_save_them(study, text, encoding):
    np.testing.assert_array_equal(read(study[0], text, encoding), [1.5, np.nan, -20])


def test_answers_in_a_workbook(study):
    folder, lines = study
    with (folder / "answers-lab.xlsx").open("wb") as stream:
        write_sheet([["query", "answer"], *(line.split(",") for line in lines)], stream)
    assert solve(folder).queries == len(lines)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{0},1\n{0},2", "line 2 answers .* but line 1"),
        ("query,answer\n{0},1,5", "decimal comma"),
        ("{0};1,234\n{1};7", "decimals or thousands"),
        ("{0},high", "not an answer"),
        ("{0},1e999", "not an answer"),
        ("{0},1\n,2", "line 2 does not name one query"),
        ("query,answer\nfirst,1\n{0},2", "line 2 does not name one query"),
        ("1\n-1\n1", "no line names a query"),
        ("{0}99,1", "not a query of this plan"),
    ],
)
def test_unclear_answers_are_refused(study, text, cause):
    with pytest.raises(InputError, match=cause):
        read(study[0], text)


def test_a_classifier_answers_in_signs_or_in_0_and_1(tmp_path):
    plan(tmp_path, 8, 2, 2)
    assert read(tmp_path, "{0},0\n{1},TRUE\n{2},False").tolist() == [-1, 1, -1]
    with pytest.raises(InputError, match="answers 1 or -1"):
        read(tmp_path, "{0},0\n{1},-1")


def test_version_1_stays_readable(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "copy")
    standing = solve(folder)
    assert (standing.supports, standing.status) == (SUPPORTS, "confident")
    assert standing.coefficients[0] == pytest.approx((2, -1), abs=0.02)
    path = folder / "plan-1.json"
    path.write_text(path.read_text().replace('"version":1', '"version":3'))
    with pytest.raises(InputError, match="has format version 3"):
        solve(folder)


def damaged(data, dice):
    at = dice.randrange(len(data))
    junk = dice.choice(
        [b"", b"0", b"-", b"9" * 30, b'"', b",", b"\n", b"[" * 9999, dice.randbytes(1)]
    )
    return data[:at] + junk + data[at + dice.choice([0, 1, 1, 5, len(data)]) :]


def forged(data, dice):
    """A plan with one field changed, whose checksum is right again."""
    document = json.loads(data)
    part = document[dice.choice(["task", "queries", "vectors"])]
    if "starts" in part:
        field = dice.choice(list(part))
        raw = bytearray(base64.b64decode(part[field]))
        raw[dice.randrange(len(raw))] = dice.choice([0, 1, 9, 127, 255])
        part[field] = base64.b64encode(raw[: dice.choice([None, None, None, -4, 0])]).decode()
    else:
        part[dice.choice(list(part))] = dice.choice([0, -1, 1, 3, 10**18, 1e308, 1e-308, None, "x"])
    document["checksum"] = from_json(json.dumps(document), _DocumentV1, "it").digest()
    return json.dumps(document).encode()


@pytest.mark.parametrize(
    ("name", "spoil"),
    [("plan-2.json", damaged), ("plan-2.json", forged), ("answers-1.csv", damaged)],
)
def test_fuzzing_finds_only_clean_errors(tmp_path, name, spoil):
    folder, dice, refused = shutil.copytree(SAMPLE, tmp_path / "copy"), random.Random(0), 0
    runs = int(os.environ.get("FUZZ_RUNS", 40))
    for _ in range(runs):
        try:
            (folder / name).write_bytes(spoil((SAMPLE / name).read_bytes(), dice))
            solve(folder, advance=False)
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused > runs / 3


_DIES_AT_A_WRITE = """
import itertools, os, signal, sys
from recover.experiments import plan
for fatal in range(3):
    if os.fork() == 0:
        writes = itertools.count()
        os.fsync = lambda _: next(writes) == fatal and os.kill(os.getpid(), signal.SIGKILL)
        plan(f"{sys.argv[1]}/{fatal}", 8, 2, 2)
        os._exit(0)
    print(os.wait()[1])
"""


def test_a_kill_at_any_write_leaves_a_folder_that_goes_on(tmp_path):
    statuses = subprocess.check_output([sys.executable, "-c", _DIES_AT_A_WRITE, tmp_path]).split()
    assert list(map(int, statuses)) == [signal.SIGKILL] * 3
    assert [len(contents(tmp_path / str(fatal))) for fatal in range(3)] == [0, 1, 2]
    for standing in plan(tmp_path / "0", 8, 2, 2), solve(tmp_path / "1"), solve(tmp_path / "2"):
        for path in standing.queries_file, standing.answers_file:
            assert len(path.read_text().splitlines()) == 1 + standing.next_queries


@pytest.mark.parametrize("room", range(4))
def test_a_full_disk_loses_nothing(study, tmp_path, monkeypatch, room):
    folder, lines = study
    before, writes = contents(folder), iter(range(9))

    def fsync(_):
        if next(writes) == room:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space left"):
        solve(folder, write(tmp_path / "lab.csv", lines))
    assert before.items() <= contents(folder).items()
    standing = solve(folder, tmp_path / "lab.csv")
    assert (standing.queries, standing.answers_file.name) == (len(lines), "answers-2.csv")
    assert standing.queries_file.exists()


def test_large_queries_are_written_sparsely_and_their_size_is_stated_first(cli, caplog):
    told = "-n 20000 -k 30 --budget 800 --rounds 1"
    size = cli("mixture plan study", told, "--dry-run --json").json["size"]
    assert not Path("study").exists()
    assert cli("mixture plan study", told).status == 0 and "Writing 800 queries" in caplog.text
    assert 0.7 < size / sum(map(len, contents("study").values())) < 1.3
    stored = read_round(Path("study/plan-1.json")).queries[[-1]]
    line = Path("study/queries-1.csv").read_text().splitlines()[-1]
    pairs = [pair.split(":") for pair in line.split(",")[1].split()]
    assert [(int(c) - 1, float(v)) for c, v in pairs] == list(
        zip(stored.indices, stored.data, strict=True)
    )


def test_only_the_dimension_is_needed_and_limits_last(cli):
    oracle = recover.Oracle(VECTORS, NUMBERS, weights=[3, 1])
    step = cli("mixture plan study -n 8 --model mlr --entries binary --rounds 3 --json")
    while step.json["next_queries"]:
        queries = np.loadtxt(
            step.json["queries_file"], delimiter=",", skiprows=1, usecols=range(1, 9)
        )
        assert set(queries.ravel()) == {0, 1}
        write(step.json["answers_file"], answer(step.json["queries_file"], oracle))
        step = cli("mixture solve study --json")
    assert (step.status, step.json["supports"]) == (0, [["2", "5"], ["5", "8"]])
    assert step.json["coefficients"][1] == pytest.approx([1.5, 3], abs=0.1)
    assert "95% interval" in cli("mixture solve study").out


def test_fuzzing_version_2_finds_only_clean_errors(study):
    folder, lines = study
    write(folder / "answers-1.csv", lines)
    solve(folder)
    path, dice, refused = folder / "plan-2.json", random.Random(0), 0
    sound = path.read_bytes()
    for _ in range(int(os.environ.get("FUZZ_RUNS", 40))):
        document = json.loads(sound)
        part = document[dice.choice(["facts", "estimate"])]
        part[dice.choice(list(part))] = dice.choice(
            [0, -1, 3, 10**18, 1e308, None, "x", [], [0, 1]]
        )
        path.write_text(json.dumps(document))
        try:
            solve(folder, advance=False)
        except InputError:
            refused += 1
    assert refused > 10
