import subprocess
import sys

import pytest

import designkit as dk

distributed = pytest.importorskip("distributed")
LOOPBACK = "127.0.0.1"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes."""
    settings = {"dashboard_address": f"{LOOPBACK}:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=0, host=LOOPBACK, protocol="tcp", **settings) as made:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", made.scheduler_address]
        command += ["--no-nanny", "--no-dashboard", "--nthreads=1", f"--host={LOOPBACK}"]
        command += [f"--dashboard-address={LOOPBACK}:0", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(command) for _ in range(2)]
        try:
            with distributed.Client(made, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield made, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_worker_gives_what_one_core_does(cluster):
    made, workers = cluster
    options = {"m": 14, "method": "orbits", "rounds": 2, "from_scratch": True, "time_limit": None}
    alone = dk.search(dk.CoverFree(t=2), jobs=1, **options)
    address = made.scheduler_address
    spread = dk.search(
        alone.claim, scheduler=address, progress=lambda *_: workers[0].kill(), **options
    )
    assert spread.design == alone.design
    assert workers[0].wait() < 0
    findings = dk.catalog.check(["cff-t2-9x12", "cff-t2-11x17"], scheduler=address)
    assert [finding.status for finding in findings] == ["holds"] * 2
