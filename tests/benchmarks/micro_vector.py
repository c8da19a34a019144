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
SOFTMAX = EXAMPLE.with_name("vmi_softmax.mlir")
WIDTH, HEIGHT = 256, 64


def silu_add(x, y, out, scale, n):
    for start in range(0, n, CHUNK):
        part = slice(start, min(start + CHUNK, n))
        a, b = x[part].copy(), y[part].copy()
        out[part] = a / (np.exp(-a) + f32(1)) * f32(scale) + b


def softmax(x, out, rows, cols):
    x, out = x.reshape(-1, WIDTH), out.reshape(-1, WIDTH)
    for start in range(0, rows, HEIGHT):
        part = np.s_[start : min(start + HEIGHT, rows), :cols]
        chunk = x[part].copy()
        exp = np.exp(chunk - chunk.max(axis=1, keepdims=True))
        out[part] = exp / exp.sum(axis=1, keepdims=True)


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


def row_softmax(cols):
    kernel, rows = compile_kernel(pto.parse(SOFTMAX.read_text())), ELEMENTS // WIDTH
    x, out, expected = random(ELEMENTS, f32), *np.zeros((2, ELEMENTS), f32)
    args = [x, out, rows, cols]
    kernel(args)
    softmax(x, expected, rows, cols)
    np.testing.assert_allclose(out, expected, rtol=1e-5)
    times = best(lambda: kernel(args), lambda: softmax(*args))
    report(f"a VMI softmax of {cols} columns against NumPy by hand", *times, 10)
    peaks = (peak_memory(kernel, [x, out, n, cols]) for n in (rows, rows // 16))
    report("its memory against a sixteenth of the rows", *peaks, 1.1, "MB", 1e-6)


if __name__ == "__main__":
    elementwise_chain()
    row_softmax(WIDTH)
    row_softmax(WIDTH - 6)
