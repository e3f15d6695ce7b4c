"""Every ``python`` and ``sh`` block of the manual runs, page by page, in a scratch folder.

An ``output`` or ``stderr`` block is what the command or block before it printed there; ``...``
stands for any text. Python that prints must show its output.
"""

import doctest
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from designkit.cli.root import run

ROOT = Path(__file__).parents[1]
COMPILING = "Compiling for this machine; later runs skip this.\n"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def run_line(line):
    expected = int(marked[1]) if (marked := re.search(r"# exit (\d+)", line)) else 0
    words = shlex.split(line, comments=True)
    # Starting a process for every command would take most of this test's time.
    if words[:1] == ["designkit"] and not re.search(r"[|>;&$*]", line):
        assert run(words[1:]) == expected, line
    else:
        assert subprocess.run(["bash", "-c", line]).returncode == expected, line


def matches(shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown.strip(), printed.strip(), flags)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    block = r"^```(python|sh|output|stderr)\n(.*?)^```(?=(\s*```output)?)"
    for language, code, shows_output in re.findall(block, text, re.M | re.S):
        if language in ("output", "stderr"):
            printed = capfd.readouterr()[language == "stderr"].replace(COMPILING, "")
            assert matches(code, printed), f"the manual shows\n{code}\nin place of\n{printed}"
        elif language == "python":
            capfd.readouterr()
            exec(compile(code, page.name, "exec"), names)
            assert shows_output or not capfd.readouterr().out, f"no output is shown for\n{code}"
        else:
            for line in code.replace("\\\n", " ").splitlines():
                capfd.readouterr()
                run_line(line)
    prose = re.sub(r"```.*?```", "", text, flags=re.S)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
