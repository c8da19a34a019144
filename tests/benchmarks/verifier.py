"""The speed of reading, verifying and printing, as ratios from one run.

    python tests/benchmarks/verifier.py FOLDER_OF_KERNELS [--repeat N]

Needs pto-opt and mlir-opt-19 on the path. Each figure is the best of N alternating runs.
"""

import argparse
import gc
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import ptodialect as pto
from ptodialect.parser.api import read_module
from ptodialect.verifiers.walk import check_ops

PTO_OPT = ["pto-opt", "--verify"]
YARDSTICK = ["mlir-opt-19", "--allow-unregistered-dialect", "--mlir-disable-threading"]
IMPORTS = "import xdsl.parser, xdsl.dialects.func, xdsl.dialects.arith, xdsl.dialects.scf"
SMALL = Path(__file__).parents[2] / "docs" / "examples" / "vector_add.mlir"


def function(body, name="f"):
    return f"func.func @{name}(%a: i32, %c: i1) {{\n{body}return\n}}\n"


# From a size to a text of that size.
SHAPES = {
    "ops": lambda n: function("".join(f"%v{i} = arith.addi %a, %a : i32\n" for i in range(100 * n))),
    "functions": lambda n: "".join(function("", f"f{i}") for i in range(30 * n)),
    "calls": lambda n: "".join(
        function(f"call @f{i // 2}(%a, %c) : (i32, i1) -> ()\n", f"f{i}") for i in range(30 * n)
    ),
    "nesting": lambda n: function(("scf.if %c {\n" * n + "}\n" * n) * 30),
}


def timed(command):
    """The CPU time and the wall time of a command."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    if subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode > 1:
        sys.exit(f"failed: {' '.join(command)}")
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall


def best(commands, repeat):
    """The least CPU time and wall time of each command."""
    rounds = [[timed(command) for command in commands] for _ in range(repeat)]
    return [tuple(map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def command_ratios(folder, repeat):
    files = sorted(path for path in folder.rglob("*") if path.suffix in (".pto", ".mlir"))
    with tempfile.TemporaryDirectory() as scratch:
        generic = Path(scratch, "generic.mlir")
        generic.write_text("".join(pto.to_mlir(pto.parse(path.read_bytes()), generic=True) for path in files))
        subprocess.run([*YARDSTICK, str(generic)], stdout=subprocess.DEVNULL, check=True)
        commands = [
            [*YARDSTICK, str(generic)],
            [*PTO_OPT, "--checks", "ops", "--jobs", "1", str(folder)],
            [*PTO_OPT, "--jobs", "1", str(folder)],
            [*PTO_OPT, "--jobs", "2", str(folder)],
        ]
        yardstick, ops, whole, parallel = best(commands, repeat)
    print(f"{len(files)} files; mlir-opt-19 takes {yardstick[0]:.2f} s of CPU")
    print(f"--checks ops, CPU against mlir-opt-19  {ops[0] / yardstick[0]:5.1f} x")
    print(f"all checks, CPU against mlir-opt-19    {whole[0] / yardstick[0]:5.1f} x")
    print(f"--jobs 2, wall time against --jobs 1   {whole[1] / parallel[1]:5.2f} x faster")
    imports, small = best([[sys.executable, "-c", IMPORTS], [*PTO_OPT, str(SMALL)]], 3 * repeat)
    print(f"one small file against importing xDSL  {small[0] / imports[0]:5.2f} x")


def cost(step, repeat):
    """The least CPU time of a call, and the most memory that it holds."""
    times = []
    for _ in range(repeat + 1):
        gc.collect()
        start = time.process_time()
        step()
        times.append(time.process_time() - start)
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


def costs(text, repeat):
    module = pto.parse(text)
    steps = {
        "parse": lambda: pto.parse(text),
        "parse, no cache": lambda: read_module(text, cached=False),
        "verify ops": lambda: check_ops(module),
        "verify all": lambda: pto.verify(module),
        "to_mlir": lambda: pto.to_mlir(module),
        "to_python": lambda: pto.to_python(module),
    }
    return {name: cost(step, repeat) for name, step in steps.items()}


def scaling(repeat):
    print("ten times the size, as time / memory:")
    gc.disable()
    for shape, text in SHAPES.items():
        small, large = costs(text(9), repeat), costs(text(90), repeat)
        ratios = (f"{k} {large[k][0] / small[k][0]:.1f} / {large[k][1] / small[k][1]:.1f}" for k in small)
        print(f"  {shape + ':':11}{';  '.join(ratios)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    command_ratios(options.folder, options.repeat)
    scaling(options.repeat)
