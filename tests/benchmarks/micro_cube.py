"""The manual's `mad` GEMM on 4 million elements, beside NumPy chunk by chunk, on one thread.

python tests/benchmarks/micro_cube.py
"""

# ruff: noqa: E402
import os

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

import ptodialect as pto
from ptodialect.executor.api import compile_kernel

EXAMPLE = Path(__file__).parents[2] / "docs/examples/micro_gemm.mlir"
ROWS, CHUNK, K, N = 32768, 128, 128, 64
MOST_TIME, MOST_GROWTH = 10, 1.25


def by_hand(a, b, out, rows):
    right = b.astype(np.float32)
    for row in range(0, rows, CHUNK):
        out[row : row + CHUNK] = a[row : row + CHUNK].astype(np.float32) @ right


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    random = np.random.default_rng(0)
    a, b = (random.integers(-4, 5, shape).astype(np.float16) for shape in ((ROWS, K), (K, N)))
    ours, theirs = np.zeros((2, ROWS, N), np.float32)
    kernel = compile_kernel(pto.parse(EXAMPLE.read_text()))
    pairs = [
        (seconds(lambda: kernel([a, b, ours, ROWS])), seconds(lambda: by_hand(a, b, theirs, ROWS)))
        for _ in range(7)
    ]
    assert (ours == theirs).all()
    executor, numpy = map(min, zip(*pairs, strict=True))
    short, long = (peak_bytes(lambda rows=rows: kernel([a, b, ours, rows])) for rows in (ROWS // 16, ROWS))
    ratio, growth = executor / numpy, long / short
    print(f"mad GEMM: {executor * 1e3:.0f} ms, {ratio:.1f} times NumPy (at most {MOST_TIME})")
    print(f"peak memory at 16 times the trips: {growth:.2f} times (at most {MOST_GROWTH})")
    return ratio > MOST_TIME or growth > MOST_GROWTH


if __name__ == "__main__":
    sys.exit(main())
