"""Small jobs from the command line, warm and on a first run, beside the cost of bare imports."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np

import designkit as dk
from benchmarks.harness import Figure, command_cost, process_cost

LIBRARIES = "import numpy, scipy.sparse, numba"
# The jobs with the most kernels. Each reports the seconds that numba spent compiling.
_COMPILING = {
    "learn classifiers": "recover.learn_supports(recover.Oracle([[0, 2, -1], [3, 0, 0]]), n=3)",
    "exact search": "dk.search(dk.CoverFree(t=2), n=21, m=12, method='exact')",
    "decode from Ct values, k=5": (
        "design = dk.generate(dk.CoverFree(t=2), n=68, verify=False); "
        "ct = [30 if held else float('inf') for held in design.to_numpy()[:, 0]]; "
        "recover.decode(design, ct=ct, sparsity=5).calls"
    ),
    "plan a screen": "recover.plan_screen(n=384, prevalence=0.01, effort=0.1)",
}
_TIMED = """
import designkit as dk, recover
from numba.core import event
with event.install_timer("numba:compile", print):
    {}
"""


def measure(seed: int) -> Iterator[Figure]:
    seconds, megabytes = command_cost("--help", repeats=10)
    bare = process_cost("-c", "import click", repeats=10)[0]
    yield Figure("`--help`", seconds, "`import click`", bare, megabytes)

    bare = process_cost("-c", LIBRARIES, repeats=5)[0]
    design = dk.generate(dk.CoverFree(t=2), n=384, method="reed-solomon")
    positives = np.random.default_rng(seed).choice(384, 2, replace=False)
    with tempfile.TemporaryDirectory() as scratch:
        matrix, results = Path(scratch, "design.mat"), Path(scratch, "results.csv")
        dk.save(design, matrix)
        np.savetxt(results, design.to_numpy()[:, positives].any(axis=1), fmt="%d")
        commands = {
            "generate cff -t 3 -n 384": [],
            "verify cff -t 2": [matrix],
            "verify cff -t 3": [matrix],
            "inspect": [matrix],
            "decode -k 5": [matrix, results],
        }
        for number, (command, files) in enumerate(commands.items()):
            words = [*command.split(), *files]
            with patch.dict(os.environ, NUMBA_CACHE_DIR=f"{scratch}/cache{number}"):
                first = command_cost(*words, repeats=1)[0]
                seconds, megabytes = command_cost(*words, repeats=4)
            note = f"first run {first:.1f} s"
            yield Figure(
                f"`{command}`, 384 samples", seconds, f"`{LIBRARIES}`", bare, megabytes, note
            )
    for job, code in _COMPILING.items():
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
            seconds = float(subprocess.check_output([sys.executable, "-c", _TIMED.format(code)]))
        yield Figure(f"compiling on a first run: {job}", seconds)
