import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from designkit.cli.root import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture
def real():
    """Other people's published designs, which are not ours to ship."""
    folder = Path(__file__).parents[2] / "shared" / "real"
    if not folder.is_dir():
        pytest.skip("the published designs are not beside this checkout")
    return folder


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in a scratch folder: ``cli("verify cff", path, "-t 2")``."""
    monkeypatch.chdir(tmp_path)

    def invoke(*parts):
        words = [w for part in parts for w in (part.split() if type(part) is str else [str(part)])]
        status = run(words)
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in words and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return invoke


@pytest.fixture(autouse=True)
def own_catalog(tmp_path_factory, monkeypatch):
    """Tests never see or change the user's real catalog."""
    folder = tmp_path_factory.mktemp("catalog")
    monkeypatch.setenv("DESIGNKIT_CATALOG", str(folder))
    return folder
