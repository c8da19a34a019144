"""The speed and the memory of vector micro-ops, as ratios from one run on one thread.

python tests/benchmarks/micro_vector.py
"""

import tracemalloc
from pathlib import Path

import numpy as np
from executor import best, f32, random, report

import ptodialect as pto
from ptodialect.executor.api import compile_kernel

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "vector_scope.mlir"
ELEMENTS = 4_000_000
CHUNK = 8192


def silu_add(x, y, out, scale, n):
    for start in range(0, n, CHUNK):
        part = slice(start, min(start + CHUNK, n))
        a, b = x[part].copy(), y[part].copy()
        out[part] = a / (np.exp(-a) + f32(1)) * f32(scale) + b


def peak_memory(kernel, args):
    tracemalloc.start()
    kernel(args)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def elementwise_chain():
    kernel = compile_kernel(pto.parse(EXAMPLE.read_text()))
    x, y, out, expected = random(ELEMENTS, f32), random(ELEMENTS + 1, f32), *np.zeros((2, ELEMENTS), f32)
    args = [x, y, out, 0.5, ELEMENTS]
    kernel(args)
    silu_add(x, y, expected, 0.5, ELEMENTS)
    np.testing.assert_array_equal(out, expected)
    report(
        "an elementwise chain against NumPy by hand", *best(lambda: kernel(args), lambda: silu_add(*args)), 10
    )
    peaks = (peak_memory(kernel, [*args[:-1], n]) for n in (ELEMENTS, ELEMENTS // 16))
    report("its memory against a sixteenth of the elements", *peaks, 1.1, "MB", 1e-6)


if __name__ == "__main__":
    elementwise_chain()
