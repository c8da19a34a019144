"""This tree's speed and memory against an earlier release's.

    python tests/benchmarks/release.py RELEASE FOLDER [--repeat N] [--only ROWS]

RELEASE is a checkout of the release, and FOLDER holds the production kernels, among them
Qwen3DecodeA3. The two trees run in turn under this Python, and each figure is the least of N runs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from functools import partial
from pathlib import Path

from processes import SMALL, cost_of, in_turn, report

HERE = Path(__file__).resolve().parent
QWEN3 = "Qwen3DecodeA3"


class Tree:
    """Runs one tree's code in child processes, with its bytecode compiled as an installation has it."""

    def __init__(self, root, scratch):
        self.scripts = tomllib.loads((root / "pyproject.toml").read_text())["project"]["scripts"]
        environment = os.environ | {"PYTHONPATH": str(root), "PYTHONPYCACHEPREFIX": scratch}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.options = {"env": environment | {"OPENBLAS_NUM_THREADS": "1"}, "cwd": scratch}
        compile_all = [sys.executable, "-m", "compileall", "-q", *(root / "ptodialect").glob("*/")]
        cost_of(compile_all, **self.options)
        for script in ("pto-opt", "pto-run"):  # The rest, and the libraries' own.
            self.cost_of(script, SMALL)

    def cost_of(self, script, *arguments, statuses=(0,)):
        module, function = self.scripts[script].split(":")
        start = f"import sys; from {module} import {function}; sys.exit({function}())"
        return cost_of([sys.executable, "-c", start, *arguments], statuses=statuses, **self.options)

    def executor_times(self, folder):
        command = [sys.executable, HERE / "executor.py", "--times", folder]
        return json.loads(subprocess.check_output(command, **self.options))


def verifying(checks, trees, folder, repeat):
    # The cross-op rules find errors in a few production kernels.
    arguments = ("pto-opt", "--verify", "--checks", checks, "--jobs", "1", folder)
    runs = list(in_turn([partial(tree.cost_of, *arguments, statuses=(0, 1)) for tree in trees], repeat))
    report(
        f"pto-opt --verify --checks {checks}", *(min(run.cpu for run in side) for side in runs), 0.8, "s", 1
    )
    report("  its peak memory", *(min(run.memory for run in side) for side in runs), 1.2, "MB", 1e-6)


def starting(trees, _, repeat):
    for command in (("pto-opt", "--verify"), ("pto-run",)):
        runs = in_turn([partial(tree.cost_of, *command, SMALL) for tree in trees], repeat)
        report(
            f"{' '.join(command)} on one small file", *(min(run.cpu for run in side) for side in runs), 1.0
        )


def executing(trees, folder, repeat):
    runs = list(in_turn([partial(tree.executor_times, folder / QWEN3) for tree in trees], repeat))
    for name in runs[0][0]:
        report(name, *(min(run[name] for run in side) for side in runs), 1.1)


ROWS = {
    "ops": partial(verifying, "ops"),
    "all": partial(verifying, "all"),
    "start": starting,
    "executor": executing,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeat", type=int, default=7, metavar="N")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS))
    options = parser.parse_args()
    if not (options.release / "ptodialect").is_dir():
        parser.error(f"{options.release} is no checkout of ptodialect")
    if "executor" in options.only and not (options.folder / QWEN3).is_dir():
        parser.error(f"{options.folder} has no {QWEN3}")
    with tempfile.TemporaryDirectory() as scratch:
        trees = [Tree(root, scratch) for root in (HERE.parents[1], options.release.resolve())]
        print(f"CPU time and memory, this tree / {options.release}; the least of {options.repeat} runs")
        for row in options.only:
            ROWS[row](trees, options.folder.resolve(), options.repeat)


if __name__ == "__main__":
    main()
