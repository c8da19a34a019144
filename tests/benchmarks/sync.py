"""What `pto-insert-sync` writes, against what ptoas writes, and how long it takes.

    python tests/benchmarks/sync.py CONFORMANCE_FOLDER [--only REGEX] [--parts quality pipeline speed growth]

The folder holds kernels (files/), ptoas's output for them (sync.jsonl.gz), and recorded arguments
(runs.jsonl.gz, read by its numeric.py).

A chain is the longest series of ops that must run one after another on a core, each costing the bytes that
it touches. Flags, barriers and waits for other cores cost nothing. That is a model, and no device time.
"""

import argparse
import gc
import gzip
import json
import math
import re
import sys
import warnings
from collections import Counter, defaultdict, deque
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean, median
from unittest.mock import patch

import numpy as np
from verifier import TILE, WINDOW, seconds
from xdsl.context import Context

import ptodialect as pto
from ptodialect.executor.sanitizer.monitor import Monitor, Sanitizer
from ptodialect.transforms import PASSES

PLAN, INSERT = "pto-plan-memory", "pto-insert-sync"
PARTS = ("quality", "pipeline", "speed", "growth")
PIPELINE = Path(__file__).parents[2] / "docs" / "examples" / "three_slots.mlir"
COUNTED = {
    "flags": r"pto\.set_flag",
    "barriers on one pipe": r"barrier <PIPE_(?!ALL)",
    "PIPE_ALL": "PIPE_ALL",
}


class Stopwatch(Monitor):
    """Keeps the time at which each pipe of a core is free, in place of looking for races."""

    def __init__(self, sanitizer, core):
        super().__init__(sanitizer, core)
        self.free, self.raised = Counter(), defaultdict(deque)

    def finished(self, pipe):
        return max(self.free.values(), default=0) if pipe == "ALL" else max(self.free[pipe], self.free["S"])

    def hold(self, pipe, until):
        """The scalar pipe issues the others' work, so that holding it holds them all."""
        pipe = "S" if pipe == "ALL" else pipe
        self.free[pipe] = max(self.free[pipe], until)

    def work(self, site, size):
        self.hold(site.pipe, self.finished(site.pipe) + size)

    def rectangle(self, site, tile, row, col, rows, cols):
        self.work(site, rows * cols * tile.dtype.itemsize)

    def span(self, site, operand, offset, length, repeats):
        self.work(site, length * math.prod(count for count, _ in repeats))

    def touched(self, site, pointer):
        self.work(site, getattr(pointer.touched, "nbytes", 0))

    def overwrite(self, tile):
        pass

    def order(self, first, then):
        self.hold(then, self.finished(first))

    def set_flag(self, src, dst, id):
        self.raised[src, dst, id].append(self.finished(src))

    def wait_flag(self, src, dst, id):
        self.hold(dst, self.raised[src, dst, id].popleft())


def longest_chain(module, entry, arguments):
    watches = []

    def start(sanitizer, core):
        watches.append(Stopwatch(sanitizer, core))
        return watches[-1]

    with patch.object(Sanitizer, "monitor", start), warnings.catch_warnings(action="ignore"):
        pto.run(module, entry, arguments, sanitize=True)
    return max(watch.finished("ALL") for watch in watches)


def transformed(module, *names):
    for name in names:
        PASSES[name]()().apply(Context(), module)
    return module


def named_as(module, text):
    """ptoas drops the names of parameters, which say which of them hold the block's index."""
    other = pto.parse(text)
    functions = ([op for op in each.walk() if op.name == "func.func"] for each in (module, other))
    for ours, theirs in zip(*functions, strict=True):
        for a, b in zip(ours.args, theirs.args, strict=False):
            b.name_hint = a.name_hint
    return other


def rows(path):
    with gzip.open(path, "rt") as lines:
        return list(map(json.loads, lines))


def kernels(folder, only):
    """Each one's name, its text, and ptoas's."""
    cases = [case for case in rows(folder / "sync.jsonl.gz") if re.search(only, case["name"])]
    return [(case["name"], (folder / "files" / case["name"]).read_text(), case["text"]) for case in cases]


def quality(folder, only):
    sys.path.insert(0, str(folder))
    from numeric import arguments

    runs = {run["file"]: run for run in rows(folder / "runs.jsonl.gz")}
    ours, theirs, no_more, ratios = Counter(), Counter(), Counter(), {}
    for name, text, reference in (cases := kernels(folder, only)):
        module = transformed(pto.parse(text), INSERT)
        for what, pattern in COUNTED.items():
            a, b = (len(re.findall(pattern, each)) for each in (pto.to_mlir(module), reference))
            ours[what], theirs[what], no_more[what] = (
                ours[what] + a,
                theirs[what] + b,
                no_more[what] + (a <= b),
            )
            if a > b and what != "barriers on one pipe":
                print(f"  {name}: {what} {a} against {b}")
        if run := runs.get(name):
            run = {**run, "npz": folder / "runs" / f"{run['name']}.npz"}
            entry = run["entry"] if isinstance(run["entry"], str) else tuple(run["entry"])
            a, b = (
                longest_chain(each, entry, arguments(run)) for each in (module, named_as(module, reference))
            )
            ratios[name] = a / b if b else 1
            if a > b:
                print(f"  {name}: chain {a} against {b}, {a / b:.3f} x")
    for what in COUNTED:
        print(f"{what:21}{ours[what]:6} against {theirs[what]:5}; no more in {no_more[what]} of {len(cases)}")
    no_longer, shorter = sum(r <= 1 for r in ratios.values()), sum(r < 1 for r in ratios.values())
    print(f"longest chain: no longer in {no_longer} of {len(ratios)} runs, and shorter in {shorter}")
    print(f"  ratio {min(ratios.values()):.2f} to {max(ratios.values()):.2f}", end="")
    print(f", geometric mean {geometric_mean(ratios.values()):.3f}")


def pipeline():
    text = PIPELINE.read_text()
    modules = [
        transformed(pto.parse(each), INSERT) for each in (text, text.replace("%count, %c3", "%count, %c1"))
    ]
    loop = next(op for op in modules[0].walk() if op.name == "scf.for")
    barriers = sum(op.name == "pto.barrier" for op in loop.walk())
    three, one = (longest_chain(each, "double", [np.ones(1024 * 64, np.float32), 1024]) for each in modules)
    print(
        f"three slots in place: {barriers} barriers in the loop; chain {three / one:.2f} x that with one slot"
    )


def cost(text):
    """The CPU time of both passes on a kernel without its addresses, and of verifying it before and after."""
    module = pto.parse(re.sub(r"(?<=alloc_tile) addr = %[\w.$-]+", "", text))
    pto.verify(module)  # Fills the caches, which both sides use.
    gc.collect()
    gc.freeze()
    before = seconds(lambda: pto.verify(module))
    passes = seconds(lambda: transformed(module, PLAN, INSERT))
    return passes, before, seconds(lambda: pto.verify(module))


def speed(folder, only):
    costs, texts = [], [text for _, text, _ in kernels(folder, only)]
    cost(texts[0])  # Imports the passes.
    for text in texts:
        with suppress(pto.Error):  # The planner cannot place every kernel's tiles.
            costs.append(cost(text))
    passes, before, after = map(sum, zip(*costs, strict=True))
    print(f"both passes on {len(costs)} of {len(texts)} kernels, CPU against verifying")
    print(f"  their input {passes / before:.2f} x, their output {passes / after:.2f} x")


def kernel(body, name="f"):
    return (
        f"func.func @{name}(%src: {WINDOW}, %dst: {WINDOW}, %n: index, %c: i1) {{\n"
        f"%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n{body}return\n}}\n"
    )


def work(k):
    return (
        f"%x{k} = pto.alloc_tile : {TILE}\npto.tload ins(%src : {WINDOW}) outs(%x{k} : {TILE})\n"
        f"pto.tabs ins(%x{k} : {TILE}) outs(%x{k} : {TILE})\n"
        f"pto.tstore ins(%x{k} : {TILE}) outs(%dst : {WINDOW})\n"
    )


CALL = f"call @copy(%src, %dst, %n, %c) : ({WINDOW}, {WINDOW}, index, i1) -> ()\n"
SHAPES = {
    "tiles in a row": lambda n: kernel("".join(map(work, range(n)))),
    "branches": lambda n: kernel("".join(f"scf.if %c {{\n{work(k)}}}\n" for k in range(n))),
    "loops": lambda n: kernel(
        "".join(f"scf.for %i = %c0 to %n step %c1 {{\n{work(k)}}}\n" for k in range(n))
    ),
    "calls": lambda n: kernel(work(0), "copy") + kernel(CALL * n),
    "functions": lambda n: "".join(kernel(work(0), f"f{k}") for k in range(n)),
}


def growth(size=1000):
    def both(text):
        module = pto.parse(text)
        return seconds(lambda: transformed(module, PLAN, INSERT))

    print(f"both passes, {size} against a tenth:")
    for shape, text in SHAPES.items():
        small = median(both(text(size // 10)) for _ in range(5))
        print(f"  {shape:16}{both(text(size)) / small:5.1f} x")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="the kernels whose name matches")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    if "quality" in options.parts:
        quality(options.folder, options.only)
    if "pipeline" in options.parts:
        pipeline()
    gc.disable()
    if "speed" in options.parts:
        speed(options.folder, options.only)
    if "growth" in options.parts:
        growth()


if __name__ == "__main__":
    main()
