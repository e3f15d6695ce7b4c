"""Kills, full disks and other processes. Children are forked, so that they need not compile."""

import multiprocessing
import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest

import designkit as dk

TWO = dk.CoverFree(t=2)
FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


def exit_codes(*jobs):
    children = [FORK.Process(target=job) for job in jobs]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return [child.exitcode for child in children]


def own(folder):
    return sorted(path.stem for path in folder.glob("*.entry"))


def test_eight_adds_at_once_lose_nothing(own_catalog):
    dk.catalog.add(np.eye(4), TWO, "first")
    barrier = FORK.Barrier(8)

    def adder(shift):
        def add():
            barrier.wait()
            dk.catalog.add(np.roll(np.eye(8), shift, axis=0), TWO)
            dk.catalog.add(np.roll(np.eye(8), shift, axis=0), TWO, "contested")

        return add

    codes = exit_codes(*map(adder, range(8)))
    assert sorted(codes) == [0] + [1] * 7
    assert (dk.load("contested").to_numpy() == np.roll(np.eye(8), codes.index(0), axis=0)).all()
    assert len({dk.load(name).digest for name in own(own_catalog) if name.startswith("cff")}) == 8


@pytest.mark.parametrize(("owner", "step"), [(os, "fsync"), (Path, "replace")])
def test_a_kill_leaves_the_old_entry_and_frees_the_lock(own_catalog, owner, step):
    dk.catalog.add(np.eye(4), TWO, "plate")

    def add():
        setattr(owner, step, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        dk.catalog.add(np.eye(5), TWO, "plate", force=True)

    assert exit_codes(add) == [-signal.SIGKILL]
    assert dk.load("plate").shape == (4, 4)
    assert dk.catalog.add(np.eye(6), TWO, "plate", force=True).rows == 6
    assert own(own_catalog) == ["plate"]


def test_a_full_disk_leaves_the_old_entry(own_catalog):
    dk.catalog.add(np.eye(4), TWO, "plate")

    def add():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
        with pytest.raises(dk.InputError, match="cannot write"):
            dk.catalog.add(np.eye(5), TWO, "plate", force=True)

    assert exit_codes(add) == [0]
    assert dk.load("plate").shape == (4, 4)
    assert not list(own_catalog.glob("*.partial"))


def test_a_killed_search_resumes_to_the_same_design(tmp_path):
    options = {"m": 16, "method": "orbits", "from_scratch": True, "jobs": 1, "time_limit": None}
    whole, path, trials = (
        dk.search(TWO, rounds=2, **options),
        tmp_path / "state.json",
        iter(range(11)),
    )

    def die_in_the_second_round(*_):
        if next(trials, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)

    def search():
        dk.search(TWO, checkpoint=path, progress=die_in_the_second_round, **options)

    assert exit_codes(search) == [-signal.SIGKILL]
    resumed = dk.search(TWO, rounds=1, checkpoint=path, **options)
    assert (resumed.rounds, resumed.design) == (2, whole.design)


def test_a_disk_that_fills_does_not_cost_a_search_its_result(tmp_path, monkeypatch, caplog):
    def no_space(_):
        raise OSError(28, "No space left on device")

    def fill_disk(*_):
        monkeypatch.setattr(os, "fsync", no_space)

    options = {"m": 10, "method": "orbits", "from_scratch": True, "rounds": 1, "jobs": 1}
    path = tmp_path / "state.json"
    assert dk.search(TWO, checkpoint=path, progress=fill_disk, **options).design.shape[1] >= 12
    assert "No space left" in caplog.text
    monkeypatch.undo()
    assert dk.search(TWO, checkpoint=path, **options).rounds == 1
