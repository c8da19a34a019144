"""The speed and the memory of SIMT code, as ratios from one run on one thread.

python tests/benchmarks/micro_simt.py
"""

import numpy as np
from executor import best, f32, report
from micro_vector import ELEMENTS, EXAMPLE, peak_memory

import ptodialect as pto
from ptodialect.executor.api import compile_kernel

THREADS = 1024


def by_hand(x, y, counts, n):
    for start in range(0, n, THREADS):
        part = slice(start, min(start + THREADS, n))
        values = x[part].copy()
        y[part] = np.sqrt(values)
        np.add.at(counts, np.floor(values * f32(64)).astype(np.int32), np.int32(1))


def histogram():
    kernel = compile_kernel(pto.parse(EXAMPLE.with_name("simt_histogram.mlir").read_text()))
    x = np.random.default_rng(0).random(ELEMENTS, f32)
    ours, theirs = ([x, np.zeros_like(x), np.zeros(64, np.int32), ELEMENTS] for _ in range(2))
    kernel(ours)
    by_hand(*theirs)
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(found, expected)
    report(
        "a SIMT histogram against NumPy by hand", *best(lambda: kernel(ours), lambda: by_hand(*theirs)), 10
    )
    peaks = (peak_memory(kernel, [*ours[:-1], n]) for n in (ELEMENTS, ELEMENTS // 16))
    report("its memory against a sixteenth of the elements", *peaks, 1.1, "MB", 1e-6)


if __name__ == "__main__":
    histogram()
