"""What a command costs."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SMALL = Path(__file__).parents[2] / "docs" / "examples" / "vector_add.mlir"


class Cost(NamedTuple):
    cpu: float
    wall: float
    memory: int
    """The peak in bytes. It is never less than this process's own, which a child starts with."""


def cost_of(command, copies=1, statuses=(0,), **options):
    """The cost of a command, or of several copies of it at once. `options` are those of `Popen`."""
    start, cpu, memory = time.perf_counter(), 0, 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for process in [subprocess.Popen(command, **quiet, **options) for _ in range(copies)]:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            sys.exit(f"status {process.returncode} from: {' '.join(map(str, command))}")
        cpu += usage.ru_utime + usage.ru_stime
        memory = max(memory, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return Cost(cpu, time.perf_counter() - start, memory)


def in_turn(measures, repeat):
    """For each measure, its result in each round."""
    return zip(*([measure() for measure in measures] for _ in range(repeat)), strict=True)


def report(what, ours, theirs, target, unit="ms", scale=1e3):
    figures = f"{ours * scale:.3f} / {theirs * scale:.3f} {unit}"
    print(f"{what:<52}{figures:>24}{ours / theirs:7.2f} x  (target {target})", flush=True)
