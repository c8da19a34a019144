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


TILE, WINDOW = "!pto.tile_buf<vec, 16x16xf32>", "!pto.partition_tensor_view<16x16xf32>"


def flag(src, dst):
    return "".join(f"pto.{op}_flag[<PIPE_{src}>, <PIPE_{dst}>, <EVENT_ID0>]\n" for op in ("set", "wait"))


COPY = (
    f"pto.tload ins(%src : {WINDOW}) outs(%x : {TILE})\n{flag('MTE2', 'MTE3')}"
    f"pto.tstore ins(%x : {TILE}) outs(%dst : {WINDOW})\n{flag('MTE3', 'MTE2')}"
)


def kernel(body, name="f"):
    return (
        f"func.func @{name}(%src: {WINDOW}, %dst: {WINDOW}, %n: index) {{\n"
        f"%at = arith.constant 0 : i64\n%x = pto.alloc_tile addr = %at : {TILE}\n{body}return\n}}\n"
    )


def guarded_copy(k):
    test = f"%k{k} = arith.constant {k} : index\n%t{k} = arith.cmpi sgt, %n, %k{k} : index\n"
    return f"{test}scf.if %t{k} {{\n{COPY}}}\n"


# A size, and from it to a text with flags, which every cross-op rule has to walk.
KERNELS = {
    "sequential scf.if": (80, lambda n: kernel("".join(map(guarded_copy, range(n))))),
    "ops with flags": (20_000, lambda n: kernel(COPY * (n // 6))),
    "functions": (2_000, lambda n: "".join(kernel(COPY, f"f{i}") for i in range(n))),
}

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


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.suffix in (".pto", ".mlir"))


def command_ratios(folder, repeat):
    files = files_in(folder)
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


def seconds(step, *arguments):
    gc.collect()
    start = time.process_time()
    result = step(*arguments)
    return time.process_time() - start, result


def rules_and_parsing(texts, repeat):
    """The least CPU time that the cross-op rules add to `verify`, and that of parsing."""
    rounds = []
    for _ in range(repeat):
        parsing, modules = seconds(lambda: [pto.parse(text) for text in texts])
        ops, _ = seconds(lambda modules: [check_ops(module) for module in modules], modules)
        whole, _ = seconds(lambda modules: [pto.verify(module) for module in modules], modules)
        rounds.append((whole, ops, parsing))
    whole, ops, parsing = map(min, zip(*rounds, strict=True))
    return whole - ops, parsing


def cross_op_rules(folder, repeat):
    gc.disable()
    rules, parsing = rules_and_parsing([path.read_bytes() for path in files_in(folder)], repeat)
    print(f"cross-op rules, CPU against parsing    {rules / parsing:5.2f} x")
    for shape, (size, text) in KERNELS.items():
        small, large = (pto.parse(text(n)) for n in (size // 10, size))
        if found := pto.verify(small):
            sys.exit(f"{shape}: {found[0].message}")
        times = [min(seconds(pto.verify, module)[0] for _ in range(repeat)) for module in (small, large)]
        print(f"verify, {size} {shape} against a tenth".ljust(48) + f"{times[1] / times[0]:5.1f} x")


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
    cross_op_rules(options.folder, options.repeat)
    scaling(options.repeat)
