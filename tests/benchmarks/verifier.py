"""The speed of reading, verifying and printing, as ratios from one run.

    python tests/benchmarks/verifier.py FOLDER_OF_KERNELS [--repeat N]

Needs pto-opt and mlir-opt-19 on the path. Each ratio is the median of N rounds, in each of which
both sides run.
"""

import argparse
import gc
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path
from statistics import median

from processes import SMALL, cost_of, in_turn, report

import ptodialect as pto
from ptodialect.parser.api import read_module
from ptodialect.verifiers.structure.walk import check_ops

CPU, WALL = 0, 1
PTO_OPT = ["pto-opt", "--verify"]
YARDSTICK = ["mlir-opt-19", "--allow-unregistered-dialect", "--mlir-disable-threading"]
IMPORTS = "import xdsl.parser, xdsl.dialects.func, xdsl.dialects.arith, xdsl.dialects.scf"
API = "import pathlib, sys, ptodialect as pto; pto.verify(pto.parse(pathlib.Path(sys.argv[1]).read_text()))"
# The cross-op rules find errors in a few production kernels.
timed = partial(cost_of, statuses=(0, 1))


def function(body, name="f"):
    return f"func.func @{name}(%a: i32, %c: i1) {{\n{body}return\n}}\n"


TILE, WINDOW = "!pto.tile_buf<vec, 1x8xf32>", "!pto.partition_tensor_view<1x8xf32>"


def flag(src, dst):
    return "".join(f"pto.{op}_flag[<PIPE_{src}>, <PIPE_{dst}>, <EVENT_ID0>]\n" for op in ("set", "wait"))


COPY = (
    f"pto.tload ins(%src : {WINDOW}) outs(%x : {TILE})\n{flag('MTE2', 'MTE3')}"
    f"pto.tstore ins(%x : {TILE}) outs(%dst : {WINDOW})\n{flag('MTE3', 'MTE2')}"
)
DRAIN = "pto.barrier <PIPE_ALL>\n"
CALL = f"call @copy(%src, %dst, %n) : ({WINDOW}, {WINDOW}, index) -> ()\n"


def kernel(body, name="f"):
    return (
        f"func.func @{name}(%src: {WINDOW}, %dst: {WINDOW}, %n: index) {{\n"
        f"%at = arith.constant 0 : i64\n%x = pto.alloc_tile addr = %at : {TILE}\n{body}{DRAIN}return\n}}\n"
    )


def condition(k):
    return f"%k{k} = arith.constant {k} : index\n%t{k} = arith.cmpi sgt, %n, %k{k} : index\n"


def guarded_copy(k):
    return f"{condition(k)}scf.if %t{k} {{\n{COPY}}}\n"


def chosen_tile(k):
    """A copy through a tile that is the last one chosen or a new one, so that it may be any of k + 2."""
    last = f"%x{k - 1}" if k else "%x"
    return (
        f"{condition(k)}%at{k} = arith.constant {32 * (k + 1)} : i64\n"
        f"%new{k} = pto.alloc_tile addr = %at{k} : {TILE}\n"
        f"%x{k} = scf.if %t{k} -> ({TILE}) {{\nscf.yield {last} : {TILE}\n}} "
        f"else {{\nscf.yield %new{k} : {TILE}\n}}\n{COPY.replace('%x', f'%x{k}')}"
    )


def scalar_copies(n):
    """Each block copies n elements of its own, one at a time."""
    copies = "".join(
        f"%k{k} = arith.constant {k} : index\n%i{k} = arith.addi %first, %k{k} : index\n"
        f"%v{k} = pto.load_scalar %src[%i{k}] : !pto.ptr<f32> -> f32\n"
        f"pto.store_scalar %v{k}, %dst[%i{k}] : !pto.ptr<f32>, f32\n"
        for k in range(n)
    )
    return (
        "func.func @f(%src: !pto.ptr<f32>, %dst: !pto.ptr<f32>) {\n%id = pto.get_block_idx\n"
        "%block = arith.index_cast %id : i64 to index\n%share = arith.constant 65536 : index\n"
        f"%first = arith.muli %block, %share : index\n{copies}return\n}}\n"
    )


# A size, and from it to a text with flags, which every cross-op rule has to walk.
KERNELS = {
    "sequential scf.if": (80, lambda n: kernel("".join(map(guarded_copy, range(n))))),
    "choices of a tile": (500, lambda n: kernel("".join(map(chosen_tile, range(n))))),
    "ops with flags": (20_000, lambda n: kernel(COPY * (n // 6))),
    "functions": (2_000, lambda n: "".join(kernel(COPY, f"f{i}") for i in range(n))),
    "calls": (2_000, lambda n: kernel(COPY, "copy") + kernel(CALL * n)),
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


def ratio(runs, others, clock=CPU):
    """The median over the rounds. A shared machine's speed drifts, but little within one round."""
    return median(run[clock] / other[clock] for run, other in zip(runs, others, strict=True))


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.suffix in (".pto", ".mlir"))


def command_ratios(folder, repeat):
    files = files_in(folder)
    with tempfile.TemporaryDirectory() as scratch:
        generic = Path(scratch, "generic.mlir")
        generic.write_text("".join(pto.to_mlir(pto.parse(path.read_bytes()), generic=True) for path in files))
        subprocess.run([*YARDSTICK, str(generic)], stdout=subprocess.DEVNULL, check=True)
        timings = [
            partial(timed, [*YARDSTICK, str(generic)]),
            partial(timed, [*PTO_OPT, "--checks", "ops", "--jobs", "1", str(folder)]),
            partial(timed, [*PTO_OPT, "--jobs", "1", str(folder)]),
            partial(timed, [*PTO_OPT, "--jobs", "2", str(folder)]),
            # On a shared machine two cores can give much less than twice the work of one.
            partial(timed, [*PTO_OPT, "--jobs", "1", str(folder)], copies=2),
        ]
        yardstick, ops, whole, parallel, twice = in_turn(timings, repeat)
    print(f"{len(files)} files; mlir-opt-19 takes {median(run[CPU] for run in yardstick):.2f} s of CPU")
    print(f"--checks ops, CPU against mlir-opt-19  {ratio(ops, yardstick):5.1f} x")
    print(f"all checks, CPU against mlir-opt-19    {ratio(whole, yardstick):5.1f} x")
    print(f"--jobs 2, wall time against --jobs 1   {ratio(whole, parallel, WALL):5.2f} x faster")
    print(f"  two --jobs 1 at once, for comparison {2 * ratio(whole, twice, WALL):5.2f} x the throughput")
    starts = [partial(timed, [sys.executable, "-c", IMPORTS]), partial(timed, [*PTO_OPT, str(SMALL)])]
    imports, small = in_turn(starts, 5 * repeat)
    print(f"one small file against importing xDSL  {ratio(small, imports):5.2f} x")


def command_memory(size=2_000):
    """pto-opt collects garbage less often than a program that calls the API."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "scalars.mlir")
        path.write_text(scalar_copies(size))
        peaks = [cost_of([*command, path]).memory for command in (PTO_OPT, [sys.executable, "-c", API])]
    report(f"memory on {size} scalar copies, pto-opt against the API", *peaks, 2, "MB", 1e-6)


def peak_memory(step):
    gc.collect()  # Empties CPython's free lists, whose objects tracemalloc does not count.
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def steps_on(text):
    module = pto.parse(text)
    return {
        "parse": lambda: pto.parse(text),
        "parse, no cache": lambda: read_module(text, cached=False),
        "verify ops": lambda: check_ops(module),
        "verify all": lambda: pto.verify(module),
        "to_mlir": lambda: pto.to_mlir(module),
        "to_python": lambda: pto.to_python(module),
    }


def growth(small, large, repeat):
    """How many times longer the large step takes. The small one runs ten times, so both are as noisy."""
    tenfold = lambda: [small() for _ in range(10)]  # noqa: E731
    return median(10 * seconds(large) / seconds(tenfold) for _ in range(repeat))


def seconds(step):
    gc.collect()
    start = time.process_time()
    step()
    return time.process_time() - start


def rules_over_parsing(texts):
    """The CPU time that the cross-op rules add to `verify`, over that of parsing."""
    rules = parsing = 0
    for text in texts:
        marks = [time.process_time()]
        module = pto.parse(text)
        for step in (check_ops, pto.verify):
            marks.append(time.process_time())
            step(module)
        parsing += marks[1] - marks[0]
        rules += (time.process_time() - marks[2]) - (marks[2] - marks[1])
    gc.collect()
    return rules / parsing


def cross_op_rules(folder, repeat):
    gc.disable()
    texts = [path.read_bytes() for path in files_in(folder)]
    first, *later = [rules_over_parsing(texts) for _ in range(1 + repeat)]
    print(f"cross-op rules, CPU against parsing    {first:5.2f} x; all caches warm {median(later):.2f} x")


def kernel_growth(repeat):
    print("ten times the size, as time (target 12):")
    gc.disable()
    for shape, (size, text) in KERNELS.items():
        small, large = (partial(pto.verify, pto.parse(text(n))) for n in (size // 10, size))
        found = large()
        if faults := [each for each in found if each.code != "not-checked"]:
            sys.exit(f"{shape}: {faults[0].message}")
        figure = f"{growth(small, large, repeat):5.1f} x"
        print(f"  verify, {size} {shape}".ljust(39) + figure, *(f"({each.message})" for each in found[:1]))


def scaling(repeat):
    print("ten times the size, as time / memory:")
    gc.disable()
    for shape, text in SHAPES.items():
        small, large = steps_on(text(9)), steps_on(text(90))
        times = {name: growth(small[name], large[name], repeat) for name in small}
        sizes = {name: peak_memory(large[name]) / peak_memory(small[name]) for name in small}
        print(f"  {shape + ':':11}{';  '.join(f'{k} {times[k]:.1f} / {sizes[k]:.1f}' for k in small)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeat", type=int, default=7)
    options = parser.parse_args()
    # While this process is still smaller than its children.
    command_memory()
    # While the caches are as cold as they are for a user.
    cross_op_rules(options.folder, options.repeat)
    command_ratios(options.folder, options.repeat)
    kernel_growth(options.repeat)
    # Short steps feel the machine's noise most, and cost little to repeat.
    scaling(3 * options.repeat)
