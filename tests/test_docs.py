"""Every ``python`` and ``sh`` block of the manual runs, page by page, in a scratch folder."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from designkit.cli.root import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def run_line(line):
    expected = int(marked[1]) if (marked := re.search(r"# exit (\d+)", line)) else 0
    words = shlex.split(line, comments=True)
    # Starting a process for every command would take most of this test's time.
    if words[:1] == ["designkit"] and not re.search(r"[|>;&$*]", line):
        assert run(words[1:]) == expected, line
    else:
        assert subprocess.run(["bash", "-c", line]).returncode == expected, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                run_line(line)
    prose = re.sub(r"```.*?```", "", text, flags=re.S)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
