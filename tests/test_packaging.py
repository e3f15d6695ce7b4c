import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numba
from hatchling.builders.wheel import WheelBuilder

import designkit as dk
from verifiers.compiled import kernel

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_by_itself_and_has_the_catalog(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    script = "import json, catalogs, designkit as dk, recover; recover.MLC()\n"
    script += "print(json.dumps([catalogs.__file__, [e.name for e in dk.catalog.entries()]]))"
    environment = os.environ | {"PYTHONPATH": str(site)}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=site, env=environment)
    location, names = json.loads(output)
    assert Path(location).is_relative_to(site)
    assert names == [entry.name for entry in dk.catalog.entries()] != []


def test_help_imports_no_heavy_library():
    script = "import sys, designkit.cli.root as c; c.run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "generate" in loaded and not {"numpy", "scipy", "numba", "pandas"} & set(loaded)


def test_kernels_work_with_nowhere_to_cache(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert kernel(lambda number: number + 1)(1) == 2
